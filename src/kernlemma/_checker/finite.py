"""A counterexample among random variables: a law on a few points for each whose law is open."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from itertools import combinations, product

from .._base.budget import spend
from .._expr.conditions import required
from .._expr.logic import TRUE, negation
from .._expr.probability import MEANS, indicator, mean, outer
from .._expr.shapes import is_matrix, matrix
from .._expr.statement import Statement
from .._expr.tree import REAL, Expr, Type, make, number, substitute, symbol
from .goal import Goal, Rejected, need, opening
from .moments import points
from .openings import regular_function, valued
from .variables import Model, owner, variables

_STEPS = {"sum": "add", "prod": "mul", "maximum": "max", "minimum": "min"}
_MOST_TERMS, _MOST_NAMED_TERMS = 64, 4


@dataclass(frozen=True)
class Block:
    """Variables that take the values of one row together, and are independent of all others.

    Each term of an independent sequence draws a row of its own.
    """

    names: tuple[str, ...]
    rows: tuple[tuple[Expr, ...], ...]  # a weight, and then the values


def value_type(statement: Statement, x: Expr, sizes: Mapping[str, Expr]) -> Type:
    """What stands for a symbol in a row."""
    type = substitute(x, {name: size for name, size in sizes.items() if name != x.name}).type
    entry = type.entry and _plain(type.entry)
    return (
        entry
        if entry and x in Model(statement.declared).iid
        else _plain(type)._replace(entry=entry)
    )


def _plain(type: Type) -> Type:
    is_number = type.kind == "matrix" and matrix(*type.shape) == REAL
    return REAL if is_number else type._replace(random=False)


class Finite:
    """The statement at given values and laws. Only the variables with named laws stay random."""

    def __init__(
        self, statement: Statement, values: Mapping[str, Expr], blocks: Sequence[Block]
    ) -> None:
        self.statement, self.blocks = statement, {n: b for b in blocks for n in b.names}
        random = [substitute(x, values) for x in statement.symbols.values() if x.type.random]
        self.symbols = {x.name: symbol(x.name, _sized(x.type)) for x in random}
        self.values = {**values, **self.symbols}
        own = [f for f in statement.declared if f.operator.averages]
        self.given = [substitute(fact, self.values) for fact in own]
        self.model = Model(self.given)
        self.rules = {n: r for n, r in statement.recurrences.items() if n in self.symbols}
        self._met = {*own, *(fact for rule in self.rules.values() for fact in rule.facts)}
        named = {x.name for x in self.model.laws}
        names = [*named, *self.rules, *(n for block in blocks for n in block.names)]
        need(sorted(names) == sorted(self.symbols), "each random variable needs one law")
        for x in self.model.termwise:
            need(x.name in named or self.blocks[x.name].names == (x.name,), f"{x} shares a law")

    @property
    def laws(self) -> Goal:
        """What is known by construction."""
        return Goal(self.symbols, tuple(self.given), TRUE)

    @property
    def hypotheses(self) -> list[Expr]:
        facts = [*self.statement.hypotheses, *required(self.statement.goal)]
        return [self.surely(substitute(f, self.values)) for f in facts if f not in self._met]

    @property
    def goal(self) -> Expr:
        return self.surely(substitute(self.statement.goal, self.values))

    def surely(self, formula: Expr) -> Expr:
        """That it holds almost surely, as a formula that is not random."""
        formula = self.written_out(formula)
        if not formula.type.random:
            return formula
        if formula.op == "forall":
            return make("forall", self.surely(formula.args[0]), formula.args[1])
        fixed = [part for part in formula.args if not part.type.random]
        if formula.op == "and" or (formula.op == "or" and len(fixed) == len(formula.args) - 1):
            return make(formula.op, *map(self.surely, formula.args))
        if any(map(self.model.law, variables(formula))):  # whose weights may be 0
            return make("=", self._mean(indicator(formula)), 1)
        return make("and", *(case for _, case in self._outcomes(formula)))

    def written_out(self, expr: Expr) -> Expr:
        """With each mean as a sum over the rows, and the sums that this needs term by term."""
        if not (expr.args and expr.free & self.symbols.keys()):
            return expr
        if expr.op in _STEPS and (terms := self._terms(expr)):
            return (
                make(_STEPS[expr.op], *map(self.written_out, terms))
                if terms[1:]
                else self.written_out(terms[0])
            )
        expr = make(expr.op, *map(self.written_out, expr.args))
        if expr.op == "index" and expr.args[0].name in self.rules:
            return self.written_out(self._recurred(*expr.args))
        if expr.op == "independent":
            need(expr.free.isdisjoint(self.rules), "a recurrence is not written out")
            draws = [{self._draw(x) for x in variables(arg)} for arg in expr.args]
            shared = [
                (a, b) for s, t in combinations(draws, 2) for a in s for b in t if a[0] == b[0]
            ]
            return TRUE if all(_differ(a[1], b[1]) for a, b in shared) else self._factors(expr.args)
        if expr.op == "has_mean":
            cases = (case for _, case in self._outcomes(expr.args[0]))
            return make("and", *(make("has_mean", c) for c in cases if c.type.random))
        if expr.op not in MEANS:
            return expr
        if (own := variables(*expr.args)) and not any(map(self._table, own)):
            return expr
        x, y = expr.args[0], expr.args[-1]
        if expr.op in ("E", "P"):
            return self._mean(indicator(x) if expr.op == "P" else x)
        return self._mean(outer(x, y)) - outer(self._mean(x), self._mean(y))

    def _factors(self, args: Sequence[Expr]) -> Expr:
        """That the joint law of some numbers is the product of their laws."""
        values = [list(dict.fromkeys(case for _, case in self._outcomes(arg))) for arg in args]
        need(not any(v.type.random for each in values for v in each), "a law has no table")
        equations = []
        for point in product(*values):
            events = [indicator(make("=", arg, v)) for arg, v in zip(args, point, strict=True)]
            each = make("mul", *map(self._mean, events))
            equations.append(make("=", self._mean(make("mul", *events)), each))
        return make("and", *equations)

    def _terms(self, binder: Expr) -> list[Expr]:
        body, k, *ends = binder.args
        low, high = (end.value for end in ends)
        if low is None or high is None:
            return []
        is_named = body.free.isdisjoint([*self.blocks, *self.rules])
        if high - low >= (_MOST_NAMED_TERMS if is_named else _MOST_TERMS):
            return []
        if high < low and binder.op in ("sum", "prod"):
            empty = (
                make("zeros", *body.type.shape) if is_matrix(body) else number(binder.op == "prod")
            )
            return [empty]
        return [substitute(body, {k.name: number(i)}) for i in range(int(low), int(high) + 1)]

    def _recurred(self, sequence: Expr, index: Expr) -> Expr:
        rule, place = self.rules[sequence.name], -1 if index.value is None else int(index.value)
        if place in rule.initial:
            return substitute(rule.initial[place], self.values)
        if not (rule.step and rule.first <= place < _MOST_TERMS):
            raise Rejected(f"{sequence}[{index}] is not written out")
        return substitute(rule.step, {**self.values, rule.variable.name: index})

    def _draw(self, x: Expr) -> tuple[Block | Expr, Expr | None]:
        """What is drawn, and for which index if the terms are drawn separately."""
        termwise = owner(x) in self.model.termwise and x.op == "index"
        return self._table(x) or owner(x), x.args[1] if termwise else None

    def _table(self, x: Expr) -> Block | None:
        """A named law on two points has one too, where it is clear which term is meant."""
        named = self.model.law(x)
        plain = x.type.is_scalar and all(index.value is not None for index in x.args[1:])
        if named and plain and len(rows := points(named) or ()) == 2:
            return Block((owner(x).name,), tuple(rows))
        return self.blocks.get(owner(x).name)

    def _outcomes(self, expr: Expr) -> Iterator[tuple[Expr, Expr]]:
        """Weights, and the tree with values for the variables that have a table."""
        every = variables(expr)
        unclear = {owner(x) for x in every if not self._table(x)}
        own = [x for x in every if owner(x) not in unclear]
        tables = {self._draw(x): table for x in own if (table := self._table(x))}
        for (a, i), (b, j) in combinations(tables, 2):
            need(a != b or _differ(i, j), "two terms of a sequence may be the same")
        need(not self.model.termwise & set(own), "a sum is not written out")
        for rows in product(*(table.rows for table in tables.values())):
            spend(expr.size / 2)
            chosen, values = dict(zip(tables, rows, strict=True)), {}
            for x, draw in zip(own, map(self._draw, own), strict=True):
                value = chosen[draw][1 + tables[draw].names.index(owner(x).name)]
                plain = x == owner(x) or owner(x) in self.model.iid
                values[x] = value if plain else make("index", value, x.args[1])
            yield make("mul", *(row[0] for row in rows)), _put(expr, values)

    def _mean(self, body: Expr) -> Expr:
        cases = self._outcomes(body)
        return make("add", *(w * (mean(case) if case.type.random else case) for w, case in cases))


def _put(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    if expr in values or not expr.type.random or not expr.args:
        return values.get(expr, expr)
    return make(expr.op, *(_put(arg, values) for arg in expr.args))


def _differ(i: Expr | None, j: Expr | None) -> bool:
    return bool(i and j and i.value is not None and j.value is not None and i != j)


def _sized(type: Type) -> Type:
    """A vector of length 1 is a number."""
    entry = type.entry and _sized(type.entry)
    return _plain(type)._replace(random=True, entry=entry)


@opening("refuted", "laws")
def under_laws(
    statement: Statement, values: Mapping[str, str], laws: Sequence[Sequence[Sequence[str]]] = ()
) -> list[Goal]:
    """The statement fails at these values. A table has names, then rows with a weight first."""
    known = valued(statement, values, {})
    fixed = {name for name, x in statement.symbols.items() if not x.type.random}
    need(known.keys() == fixed, "a symbol has no value")
    empty = Goal({}, (), TRUE)
    blocks, weights = [], []
    for names, *rows in laws:
        own = (statement.symbols[name] for name in names)
        types = {x.name: symbol(x.name, value_type(statement, x, known)) for x in own}
        table = changed(statement, symbols=types)
        read = []
        for weight, *texts in rows:
            row = valued(table, dict(zip(names, texts, strict=True)), {})
            read.append((empty.number(weight), *(row[name] for name in names)))
        blocks.append(Block(tuple(names), tuple(read)))
        weights += [make("=", make("add", *(row[0] for row in read)), 1), *(r[0] > 0 for r in read)]
    finite = Finite(statement, known, blocks)
    ranges = [substitute(f, known) for f in statement.declared if f.free <= fixed]
    ranges += [
        c for n in sorted(fixed) for c in regular_function(known[n], statement.symbols[n].type)
    ]
    return [
        empty.asking(make("and", *weights, *ranges)),
        finite.laws.asking(make("and", *finite.hypotheses, negation(finite.goal))),
    ]
