"""Counterexamples with short sequences: at small lengths, the statement is one about numbers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._expr.conditions import required
from .._expr.evaluator import Evaluator
from .._expr.logic import FALSE
from .._expr.sequences import FOLDS
from .._expr.statement import Statement
from .._expr.tree import INTEGER, Expr, number, subtrees
from .._numbers.reals import Unevaluable
from .candidates import SEARCHES, Candidate, Findings, at_values, search
from .continuation import continued
from .drawing import points
from .points import SIMPLE, Outcome, outcome
from .profiles import is_about_sequences, long_sequences
from .unrolling import Unrolling, lengths_of, own_facts

# By level: how many sets of lengths are tried, and the work and the draws for each.
_EFFORT = (4, 2000, 4), (5, 5000, 12), (9, 15_000, 30)


@search
def sequences(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    if not is_about_sequences(statement):
        return
    count, work, _ = _EFFORT[level]
    for flat, unrolling in islice(_flat_statements(statement, findings), count):
        own = Findings()
        found = within(work, lambda f=flat, own=own: _first_failure(f, own, level))
        findings.inside += own.inside
        findings.held += own.held * (not unrolling.horizon)
        findings.skipped = own.skipped or findings.skipped
        if found and found.values is not None:
            values = {**_simplest(flat, found.values), **unrolling.lengths}
            tables: dict[str, dict[int, Expr]] = {}
            for (name, i), entry in unrolling.entries.items():
                tables.setdefault(name, {})[i] = values.pop(entry.name)
            with suppress(InputError):
                for each in islice(continued(statement, values, tables), 1 + level):
                    yield replace(each, sure=found.sure and not unrolling.horizon)
            if found.sure and not unrolling.horizon:
                findings.doubt = "it fails for some first terms, which may or may not continue"
    if level:
        yield from long_sequences(statement, findings, level)


def _flat_statements(
    statement: Statement, findings: Findings
) -> Iterator[tuple[Statement, Unrolling]]:
    lengths = lengths_of(statement)
    is_series = any(
        part.op == "summable" for part in subtrees(*required(statement.goal), *statement.hypotheses)
    )
    for rank, point in enumerate(islice(_small_lengths(statement, lengths), 40)):
        for horizon in [0] if not is_series else [rank + 1] if lengths else [1, 2, 3]:
            unrolling = Unrolling(statement, point, horizon)
            try:
                if flat := unrolling.flat():
                    yield flat, unrolling
            except (Unevaluable, InputError, RecursionError):
                continue


def _small_lengths(statement: Statement, lengths: list[Expr]) -> Iterator[dict[str, Expr]]:
    """The shortest first. A negative length comes after a few others."""
    facts = [f for f in own_facts(statement) if not any(p.op in FOLDS for p in subtrees(f))]

    def allowed(point: Mapping[str, Expr]) -> bool:
        due = [fact for fact in facts if fact.free and fact.free <= point.keys()]
        with suppress(Inconclusive):
            at = Evaluator({name: value.value for name, value in point.items()})
            return outcome(due, FALSE, at) != Outcome.OUTSIDE
        return True

    order = [number(i) for i in (0, 1, 2, 3, -1, 4, 5, -2, 6, 8, 7, *range(9, 34))]
    each = [list(islice((v for v in order if allowed({n.name: v})), 9)) for n in lengths]
    ranks = sorted(islice(product(*(range(len(values)) for values in each)), 7000), key=sum)
    for rank in ranks:
        point = {n.name: values[i] for n, values, i in zip(lengths, each, rank, strict=True)}
        if allowed(point):
            yield point


def _first_failure(flat: Statement, findings: Findings, level: int) -> Candidate | None:
    """By a few quick draws, and then by the searches for numbers and matrices."""
    symbols = list(flat.symbols.values())
    with suppress(Unevaluable):
        plain = all(x.type.is_scalar for x in symbols)
        tries = _EFFORT[level][2]
        for at in (
            points(symbols, flat.hypotheses, flat.goal, "exact", tries, level) if plain else ()
        ):
            found = outcome([], flat.goal, at)
            findings.inside += 1
            findings.held += found in (Outcome.HOLDS, Outcome.CLOSE)
            if found == Outcome.FAILS:
                return at_values({name: number(value) for name, value in at.point.items()})
        if findings.inside and level < 2:
            return None
    others = (each for each in SEARCHES if each is not sequences)
    candidates = (c for each in others for c in each(flat, findings, level))
    return next(
        (c for c in candidates if c.sure and c.rule == "witness" and c.values is not None), None
    )


def _simplest(flat: Statement, values: Mapping[str, Expr]) -> dict[str, Expr]:
    """Put a small number for each value, as long as the statement still fails."""
    point = {name: value.value for name, value in values.items()}
    if not all(each.type.is_scalar for each in flat.symbols.values()) or None in point.values():
        return dict(values)
    facts = flat.hypotheses
    for name, value in list(point.items()):
        for simple in SIMPLE[: SIMPLE.index(value) if value in SIMPLE else None]:
            if simple.q == 1 or flat.symbols[name].type != INTEGER:
                with suppress(Inconclusive):
                    if (
                        outcome(facts, flat.goal, Evaluator(point | {name: simple}))
                        == Outcome.FAILS
                    ):
                        point[name] = simple
                        break
    return {name: number(value) for name, value in point.items()}
