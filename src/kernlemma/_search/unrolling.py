"""A statement at given lengths, with its sums written out and a symbol for each entry."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._expr.evaluator import Evaluator
from .._expr.logic import FALSE, TRUE, conjuncts, is_comparison
from .._expr.sequences import FOLDS, guarded, is_finite, term_at, whole_value
from .._expr.statement import Statement
from .._expr.tree import INTEGER, Expr, make, number, substitute, subtrees, symbol
from .._numbers.reals import Unevaluable

_MOST_PARTS, _MOST_TERMS = 1500, 40
Entry = tuple[str, int]


def is_endless(fact: Expr) -> bool:
    """Whether it speaks of infinitely many whole numbers."""
    return any(
        part.op == "forall" and part.args[1].type == INTEGER and not all(guarded(*part.args))
        for part in subtrees(fact)
    )


def own_facts(statement: Statement) -> list[Expr]:
    """The hypotheses, but for the recurrences."""
    rules = {fact for rule in statement.recurrences.values() for fact in rule.facts}
    return [part for fact in statement.hypotheses if fact not in rules for part in conjuncts(fact)]


def lengths_of(statement: Statement) -> list[Expr]:
    """The symbols in indices and in the ends of ranges, those of the goal first."""
    rules = [r.step for r in statement.recurrences.values() if r.step]
    parts = subtrees(statement.goal, *statement.hypotheses, *rules)
    places = [
        a for p in parts if p.op in (*FOLDS, "index") for a in p.args[1 + (p.op != "index") :]
    ]
    found = [p for p in subtrees(*places[::-1]) if p.name and statement.symbols.get(p.name) == p]
    return sorted(
        (n for n in found if n.type == INTEGER), key=lambda n: n.name not in statement.goal.free
    )


class Unrolling:
    """An infinite sum is cut after `horizon` terms, as if the later ones were 0."""

    def __init__(self, statement: Statement, lengths: Mapping[str, Expr], horizon: int = 0) -> None:
        self.statement, self.lengths, self.horizon = statement, lengths, horizon
        self.entries: dict[Entry, Expr] = {}  # those that no recurrence gives
        self.last = 0  # the largest index so far
        self._done: dict[Expr, Expr] = {}

    def flat(self) -> Statement | None:
        """None if the lengths fail a fact. Of an endless fact, the instances that matter."""
        facts = [substitute(fact, self.lengths) for fact in own_facts(self.statement)]
        found: list[Expr] = []
        for fact in sorted((f for f in facts if not is_endless(f)), key=lambda f: f.size):
            found += conjuncts(self(fact))
            if FALSE in found:
                return None
        goal = self(substitute(self.statement.goal, self.lengths))
        last, used = self.last, {entry.name for entry in self.entries.values()}
        waiting = [c for fact in facts if is_endless(fact) for c in self._instances(fact, last)]
        names = {entry.name: index for (_, index), entry in self.entries.items()}
        waiting = [c for c in waiting if all(names.get(name, 0) <= last for name in c.free)]
        while ready := [c for c in waiting if c.free & used or c.free.isdisjoint(names)]:
            found += ready
            used = used.union(*(c.free & names.keys() for c in ready))
            waiting = [c for c in waiting if c not in ready]
        if FALSE in found:
            return None
        self.entries = {key: entry for key, entry in self.entries.items() if entry.name in used}
        symbols = {
            name: substitute(each, self.lengths)
            for name, each in self.statement.symbols.items()
            if name not in self.lengths and not each.type.entry
        }
        return replace(
            self.statement,
            symbols=symbols | {entry.name: entry for entry in self.entries.values()},
            declared=(),
            assumed=tuple(dict.fromkeys(found)),
            goal=goal,
            recurrences={},
        )

    def _instances(self, fact: Expr, last: int) -> Iterator[Expr]:
        if not is_endless(fact):
            yield from conjuncts(self(fact))
        elif fact.op == "forall":
            body, t = fact.args
            for i in range(last + 1):
                yield from self._instances(substitute(body, {t.name: number(i)}), last)
        elif fact.op == "and":
            yield from (each for part in fact.args for each in self._instances(part, last))
        elif fact.op == "or" and not any(map(is_endless, fact.args[:-1])):
            guard = self(make("or", *fact.args[:-1]))
            rest = self._instances(fact.args[-1], last) if guard != TRUE else ()
            yield from (make("or", guard, each) for each in rest)

    def __call__(self, expr: Expr) -> Expr:
        if expr.args and expr not in self._done:
            self._done[expr] = found = self._written_out(expr)
            if found.size > _MOST_PARTS:
                raise Unevaluable("a sum or a recurrence is too long to be written out")
        return self._done.get(expr, expr)

    def _written_out(self, expr: Expr) -> Expr:
        if expr.op == "index":
            return self._entry(expr.args[0], self._whole(expr.args[1]))
        if expr.op in FOLDS and (is_finite(expr) or self.horizon):
            low = self._whole(expr.args[2])
            high = self._whole(expr.args[3]) if is_finite(expr) else low + self.horizon - 1
            terms = [self(term_at(expr, i)) for i in _indices(low, high)]
            if not terms and expr.type.shape:
                return make("zeros", *expr.type.shape)
            return terms[0] if len(terms) == 1 else make(FOLDS[expr.op], *terms)
        if expr.op == "summable" and self.horizon:
            return TRUE
        if expr.op == "forall" and expr.args[1].type == INTEGER and all(guarded(*expr.args)):
            (body, t), (lows, highs) = expr.args, guarded(*expr.args)
            every = _indices(max(map(self._whole, lows)), min(map(self._whole, highs)))
            return self._connected("and", (substitute(body, {t.name: i}) for i in every))
        if expr.op in ("and", "or"):
            return self._connected(expr.op, iter(expr.args))
        found = make(expr.op, *map(self, expr.args))
        if is_comparison(found) and all(side.value is not None for side in found.args):
            return TRUE if Evaluator({})(found) else FALSE
        return found

    def _connected(self, op: str, parts: Iterator[Expr]) -> Expr:
        decisive, found = FALSE if op == "and" else TRUE, []
        for part in parts:
            found.append(self(part))
            if found[-1] == decisive:
                return decisive
        return make(op, *found)

    def _whole(self, expr: Expr) -> int:
        return whole_value(Evaluator({}), self(expr))

    def _entry(self, sequence: Expr, i: int) -> Expr:
        if not 0 <= i <= 10 * _MOST_TERMS:
            raise Unevaluable(f"{sequence}[{i}] is out of reach")
        self.last = max(self.last, i)
        rule = self.statement.recurrences.get(sequence.name)
        if rule and i in rule.initial:
            return self(substitute(rule.initial[i], self.lengths))
        if rule and rule.step and i >= rule.first:
            return self(substitute(rule.step, {**self.lengths, rule.variable.name: number(i)}))
        assert sequence.type.entry
        new = symbol(f"{sequence.name}[{i}]", sequence.type.entry)
        return self.entries.setdefault((sequence.name, i), new)


def _indices(low: int, high: int) -> list[Expr]:
    if high - low > _MOST_TERMS:
        raise Unevaluable("a sum is too long to be written out")
    return list(map(number, range(low, high + 1)))
