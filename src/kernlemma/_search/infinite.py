"""Counterexamples to statements about series of formulas, from estimates of their sums in floats."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from .._checker.convergence import series_in
from .._expr.logic import TRUE, conjuncts
from .._expr.statement import Statement
from .._expr.tree import number, substitute
from .candidates import Candidate, Findings, at_values, search
from .points import Outcome, domains
from .profiles import margin


@search
def series_values(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    symbols = list(statement.symbols.values())
    if level == 0 or not all(x.type.is_scalar and not x.type.random for x in symbols):
        return
    if statement.goal.op == "big_o" or not series_in(statement.goal):
        return
    facts = [fact for fact in statement.hypotheses if fact.op not in ("forall", "summable")]
    for domain in domains(symbols, facts)[:2]:
        for point in islice(domain.points(False, level), 40 * level):
            with suppress(ValueError, ArithmeticError):
                if domain.outcome(TRUE, point) != Outcome.HOLDS:
                    continue
                at = domain.evaluator({name: float(v) for name, v in point.items()}, "float")
                least = min(margin(relation, at, 1e-11) for relation in conjuncts(statement.goal))
                findings.inside += 1
                if least < -1e-11 or (least < 1e-11 and statement.goal.op in ("<", ">", "!=")):
                    values = {name: number(value) for name, value in point.items()}
                    values |= {n: substitute(v, values) for n, v in domain.chart.solved.items()}
                    yield (
                        at_values(values)
                        if least < -1e-6
                        else replace(at_values(values), sure=False)
                    )
