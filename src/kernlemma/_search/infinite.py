"""Counterexamples to statements about sums of formulas that have no end, or a very far one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from .._checker.convergence import series_in
from .._expr.evaluator import Evaluator
from .._expr.logic import TRUE, conjuncts, is_comparison
from .._expr.sequences import term_at
from .._expr.statement import Statement
from .._expr.tree import Expr, make, number, substitute
from .._numbers.reals import Unevaluable
from .candidates import Candidate, Findings, at_values, search
from .continuation import clipped
from .points import Domain, Outcome, Rationals, domains
from .profiles import margin
from .unrolling import lengths_of


@search
def series_values(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    symbols = list(statement.symbols.values())
    if level == 0 or not all(x.type.is_scalar and not x.type.random for x in symbols):
        return
    if statement.goal.op == "big_o" or not series_in(statement.goal):
        return
    facts = [clipped(fact, 12) for fact in statement.hypotheses if fact.op != "summable"]
    for domain in domains(symbols, facts)[:2]:
        for point in islice(domain.points(False, level), 40 * level):
            with suppress(ValueError, ArithmeticError):
                if domain.outcome(TRUE, point) != Outcome.HOLDS:
                    continue
                findings.inside += 1
                yield from _at(statement, _values(domain, point))


def _values(domain: Domain, point: Rationals) -> dict[str, Expr]:
    values = {name: number(value) for name, value in point.items()}
    return values | {name: substitute(v, values) for name, v in domain.chart.solved.items()}


def _at(statement: Statement, values: Mapping[str, Expr]) -> Iterator[Candidate]:
    goal, at = substitute(statement.goal, values), Evaluator({}, "float")
    try:
        least = min(margin(relation, at, 1e-11) for relation in conjuncts(goal))
    except (Unevaluable, OverflowError):
        yield from _divergences(goal, values)
        return
    if least < -1e-11 or (least < 1e-11 and goal.op in ("<", ">", "!=")):
        yield replace(at_values(values), sure=least < -1e-6)


def _divergences(goal: Expr, values: Mapping[str, Expr]) -> Iterator[Candidate]:
    written = {name: str(value) for name, value in values.items()}
    for series in (side for side in goal.args if series_in(side) == [side]):
        shown, size = (
            written | {"reason": f"{series} diverges"},
            make("abs", term_at(series, series.args[2])),
        )
        for floor in ({"floor": size}, {}):
            yield Candidate("divergent series", {"values": written, **floor}, shown)


@search
def far_lengths(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    """Lengths that no sum can be followed to, by the limit of the difference of the sides."""
    symbols, lengths = list(statement.symbols.values()), lengths_of(statement)
    if level < 2 or not lengths or statement.goal.op not in ("<", "<=", ">", ">="):
        return
    if not all(x.type.is_scalar and not x.type.random for x in symbols):
        return
    n, (small, large) = lengths[0], statement.goal.args[:: 1 if statement.goal.op[0] == "<" else -1]
    facts = [f for f in statement.hypotheses if is_comparison(f) and n.name not in f.free]
    for domain in domains([x for x in symbols if x != n], facts)[:1]:
        inside = (
            p for p in islice(domain.points(False), 20) if domain.outcome(TRUE, p) == Outcome.HOLDS
        )
        for values in (_values(domain, point) for point in islice(inside, 3)):
            written = {name: str(value) for name, value in values.items()}
            shown = written | {n.name: "any large enough number"}
            for endless, how in (False, "in the limit"), (True, "by ever more"):
                step = {"values": written, "start": "1000", "endless": endless}
                reason = f"{substitute(small, values)} exceeds {substitute(large, values)} {how}"
                yield Candidate("large lengths", step, shown | {"reason": reason}, sure=False)
