"""Counterexamples among random variables: small tables of weights and values, and parameters.

With unknowns in its tables, a statement is one about numbers. Named laws are averaged by the
checker's own table.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Literal, NamedTuple

from flint import fmpq

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._base.result import Table
from .._checker.expectations import means
from .._checker.finite import Block, Finite, value_type
from .._checker.means import has_means
from .._checker.variables import Model
from .._expr.arithmetic import ONE
from .._expr.evaluator import Evaluator
from .._expr.logic import conjuncts, is_comparison
from .._expr.reader import wanted_whole
from .._expr.statement import Statement
from .._expr.tree import INTEGER, REAL, Expr, fresh, make, number, substitute, subtrees, symbol
from .._numbers.reals import Unevaluable
from .._numbers.refine import refine
from .candidates import IN_THE_TABLE, SEARCHES, Candidate, Findings, search, written_value
from .climb import Climb, probed
from .points import domains, free_symbols

_WORK = 7000, 9000, 40_000  # for one shape, by level
_STEPS = (12, 1), (150, 12), (3000, 24)  # in floats, and how many of them in exact arithmetic


@dataclass(frozen=True)
class Reduced:
    """A statement without randomness, and the tables and sizes that it stands for."""

    statement: Statement
    sizes: dict[str, Expr]
    blocks: list[Block]


class Shape(NamedTuple):
    sizes: dict[str, Expr]
    rows: int  # of each table
    # The terms of a sequence may grow with the index, values may come with their negatives, or
    # three variables may be independent only in pairs.
    kind: Literal["plain", "growing", "symmetric", "pairwise"] = "plain"


@search
def laws(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    if statement.goal.op == "big_o" or not any(x.type.random for x in statement.symbols.values()):
        return

    def attempt(shape: Shape) -> list[Candidate]:
        try:
            reduced = _reduced(statement, shape)
            found = islice(_values(reduced, findings, level), 1)
            return [_candidate(statement, reduced, values) for values in found]
        except (ValueError, Inconclusive) as error:
            findings.skipped = findings.skipped or str(error)
            return []

    tried = 0
    for shape in _shapes(statement, level):
        start = findings.inside
        yield from within(_WORK[level] * 3, partial(attempt, shape)) or ()
        tried += findings.inside > start
        if tried >= (1, 4, 30)[level]:
            break
    if findings.held:
        findings.skipped = ""
    if _open(statement):
        findings.remarks.append("Only laws on a few points were tried.")


def _open(statement: Statement) -> list[Expr]:
    """The variables that need a table."""
    named, symbols = Model(statement.declared).laws, statement.symbols.values()
    random = (x for x in symbols if x.type.random and x.name not in statement.recurrences)
    return [x for x in random if x not in named]


def _shapes(statement: Statement, level: int) -> Iterator[Shape]:
    """The smallest first. With named laws alone, a length may stay a symbol."""
    open_, symbols = _open(statement), statement.symbols
    wanted = wanted_whole(statement.goal, *statement.assumed, *symbols.values())
    whole = [name for name in symbols if name in wanted and not symbols[name].type.random]
    if whole and not open_ and not any((x.type.entry or x.type).shape for x in symbols.values()):
        yield Shape({}, 0)
    tables = [Shape({}, rows) for rows in (range(2, 5 + level // 2) if open_ else [0])]
    if any(x.type.entry and x not in Model(statement.declared).iid for x in open_):
        tables += [table._replace(kind="growing") for table in tables]
    if sum(fact.op == "independent" for fact in statement.assumed) >= len(open_) == 3:
        tables.append(Shape({}, 4, "pairwise"))
    if open_ and any(
        p.op == "forall" and p.args[1].type != INTEGER for p in subtrees(*statement.assumed)
    ):
        tables = [Shape({}, rows, "symmetric") for rows in (2, 3)] + tables[:1]
    lengths = [2, 1, 3] + [4, 0, 6, -1] * (level == 2) + [12, 40] * (level == 2 and not open_)
    choices = islice(product(range(len(lengths)), repeat=len(whole)), 300)

    def rank(choice: tuple[Sequence[int], Shape]) -> float:
        return (
            sum(choice[0])
            + 0.9 * choice[1].rows
            + {"growing": 1, "pairwise": -2}.get(choice[1].kind, 0)
        )

    for choice, table in sorted(product(choices, tables), key=rank):
        sizes = {name: number(lengths[i]) for name, i in zip(whole, choice, strict=True)}
        own = [f for f in statement.hypotheses if f.free <= sizes.keys() and is_comparison(f)]
        with suppress(InputError, Inconclusive):
            if all(Evaluator({})(substitute(fact, sizes)) for fact in own):
                yield table._replace(sizes=sizes)


def _partition(statement: Statement, names: list[str]) -> list[list[str]]:
    """Variables share a table, unless they are said to be independent."""
    model = Model(statement.declared)
    groups = [[name] for name in names if statement.symbols[name] in model.termwise]
    facts = [fact for fact in statement.assumed if fact.op == "independent"]
    for name in (name for name in names if [name] not in groups):
        others = {
            other
            for fact in facts
            for own in fact.args
            for arg in fact.args
            for other in arg.free
            if name in own.free and arg != own
        }
        shared = (g for g in groups if statement.symbols[g[0]] not in model.termwise)
        group = next((g for g in shared if others.isdisjoint(g)), None)
        groups.append([name]) if group is None else group.append(name)
    return groups


def _tables(statement: Statement, shape: Shape, symbols: dict[str, Expr]) -> Iterator[Block]:
    """Their unknowns are added to the symbols."""

    def unknown(name: str = "") -> Expr:
        type = value_type(statement, statement.symbols[name], shape.sizes) if name else REAL
        x = symbol(fresh("x" if name else "w", [*symbols, *statement.symbols]), type.entry or type)
        symbols[x.name] = x
        return x

    def entry(name: str, value: Expr) -> Expr:
        t = symbol(fresh("t", [*statement.symbols, *symbols]), INTEGER)
        if value_type(statement, statement.symbols[name], shape.sizes).entry:
            return make("lambda", t * value if shape.kind == "growing" else value, t)
        return value

    names = [x.name for x in _open(statement)]
    for group in [names] if shape.kind == "pairwise" else _partition(statement, names):
        if shape.kind == "pairwise":  # The third tells whether the first two coins agree.
            faces = [(unknown(name), unknown(name)) for name in group]
            weights = [ONE / 4] * 4
            rows = [
                [f[k] for f, k in zip(faces, (i, j, i ^ j), strict=True)]
                for i in (0, 1)
                for j in (0, 1)
            ]
        elif shape.kind == "symmetric":
            w, row = unknown() if shape.rows > 2 else ONE / 2, list(map(unknown, group))
            weights, rows = [w, w, 1 - 2 * w], [[k * x for x in row] for k in (1, -1, 0)]
        else:
            weights = [unknown() for _ in range(shape.rows - 1)]
            weights.append(1 - make("add", *weights))
            rows = [list(map(unknown, group)) for _ in weights]
        table = ((w, *map(entry, group, row)) for w, row in zip(weights, rows, strict=True))
        yield Block(tuple(group), tuple(islice(table, shape.rows)))


def _reduced(statement: Statement, shape: Shape) -> Reduced:
    sizes = shape.sizes
    fixed = (x for x in statement.symbols.values() if not (x.type.random or x.name in sizes))
    symbols = {x.name: symbol(x.name, value_type(statement, x, sizes)) for x in fixed}
    values = {**sizes, **symbols}
    blocks = list(_tables(statement, shape, symbols))
    if shape.kind == "pairwise":
        assumed = tuple(fact for fact in statement.assumed if fact.op != "independent")
        statement = replace(statement, assumed=assumed)
    finite = Finite(statement, values, blocks)
    facts = [row[0] > 0 for block in blocks for row in block.rows]
    known = [substitute(f, values) for f in statement.hypotheses if f.free <= values.keys()]
    facts, goal = [*facts, *known, *finite.hypotheses], finite.goal
    if has_means(goal, *facts):
        whole = finite.laws.knowing(*facts).asking(goal)
        conditions, normal = means(whole, True)
        kept = [f for f in normal.facts if not (f.operator.averages or f.type.random)]
        plain = [f for f in facts if not has_means(f)]
        facts, goal = [*plain, conditions.claim, *kept], normal.claim
        if has_means(goal, *facts):
            raise Unevaluable("a mean has no numerical value here")
    facts = list(dict.fromkeys(part for fact in facts for part in conjuncts(fact)))
    own = replace(statement, symbols=symbols, declared=(), assumed=tuple(facts), goal=goal)
    rules = {name: rule for name, rule in statement.recurrences.items() if name in symbols}
    return Reduced(replace(own, recurrences=rules), sizes, blocks)


def _values(reduced: Reduced, findings: Findings, level: int) -> Iterator[dict[str, Expr]]:
    statement = reduced.statement
    if all(x.type.is_scalar for x in statement.symbols.values()):
        facts = [each for fact in statement.hypotheses for each in probed(fact)]
        symbols = free_symbols(*statement.symbols.values())
        weights = {
            row[0].name: len(b.rows) for b in reduced.blocks for row in b.rows[:-1] if row[0].name
        }
        for domain in (whole := domains(symbols, facts)[:2]):
            climb = Climb(domain, statement.goal, findings, weights)
            point = within(_WORK[level] / len(whole), partial(climb.run, *_STEPS[level]))
            if point is not None:
                free = {name: number(value) for name, value in climb.simplest(point).items()}
                solved = {name: substitute(v, free) for name, v in domain.chart.solved.items()}
                yield free | {name: _short(value) for name, value in solved.items()}
        return
    for other in SEARCHES:
        for found in other(statement, findings, level):
            if found.rule == "witness" and found.values is not None and found.sure:
                yield dict(found.values)


def _short(value: Expr) -> Expr:
    with suppress(Inconclusive):
        if value.type.is_scalar and isinstance(
            exact := refine(lambda: Evaluator({})(value), 30), fmpq
        ):
            return number(exact)
    return value


def _candidate(statement: Statement, reduced: Reduced, values: dict[str, Expr]) -> Candidate:
    own = {
        n: written_value(v) for n, v in (reduced.sizes | values).items() if n in statement.symbols
    }
    shown, tables, written = dict(own), [], []
    for block in reduced.blocks:
        merged: dict[tuple[str, ...], Expr] = {}
        for row in block.rows:
            weight, *rest = (_short(substitute(entry, values)) for entry in row)
            key = tuple(map(written_value, rest))
            merged[key] = weight + merged.get(key, 0)
        rows = [(str(weight), *key) for key, weight in merged.items()]
        written.append([block.names, *rows])
        if not any(
            value.op == "lambda" and value.args[1].name in value.args[0].free
            for row in block.rows
            for value in row
        ):
            rows = [tuple(cell.rpartition(" -> ")[2] for cell in row) for row in rows]
        termwise = statement.symbols[block.names[0]] in Model(statement.declared).termwise
        names = (f"{n}[t]" if statement.symbols[n].type.entry else n for n in block.names)
        subject = ", ".join(names) + (", drawn anew for each t" if termwise else "")
        tables.append(Table(f"The law of {subject}", ("probability", *block.names), tuple(rows)))
        shown |= (
            dict.fromkeys(block.names, IN_THE_TABLE)
            if block.names[1:] and rows[1:]
            else _in_words(block.names, rows)
        )
    parameters = {"values": own, "laws": written}
    return Candidate("laws", parameters, shown, values, tables, goal=reduced.statement.goal)


def _in_words(names: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, str]:
    if not rows[1:]:
        return dict(zip(names, rows[0][1:], strict=True))
    return {names[0]: " or ".join(f"{value} (probability {weight})" for weight, value in rows)}
