"""Counterexamples where quadrature fails: by an integral's closed form, or by its divergence."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace as changed
from functools import partial
from itertools import islice

from ..._base.budget import within
from ..._checker.goal import Goal
from ..._expr.evaluator import Evaluator
from ..._expr.logic import FALSE, TRUE, conjuncts
from ..._expr.statement import Statement
from ..._expr.tree import Expr, number, replace, substitute
from ..._numbers.reals import Unevaluable
from ..._search.candidates import Candidate, Findings, at_values, search
from ..._search.equations import Chart
from ..._search.points import Domain, Outcome, domains
from ..prover import opened
from .script import Case, integrals_in
from .values import valued

_WORK_FOR_A_VALUE, _WORK_FOR_A_PROOF = 2500, 50_000


@search
def hard_integrals(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    symbols = list(statement.symbols.values())
    plain = all(x.type.is_scalar and not x.type.random for x in symbols)
    if not (level and plain and integrals_in(statement.goal)) or statement.goal.op == "big_o":
        return
    for domain in domains(symbols, statement.hypotheses)[:2]:
        for point in islice(domain.points(False), 8 if level == 1 else 40):
            with suppress(ValueError, ArithmeticError, Case):
                if domain.outcome(TRUE, point) == Outcome.HOLDS:
                    values = {name: number(value) for name, value in point.items()}
                    values |= {n: substitute(v, values) for n, v in domain.chart.solved.items()}
                    yield from _at(statement, values, findings)


def _at(statement: Statement, values: dict[str, Expr], findings: Findings) -> Iterator[Candidate]:
    claim = given = substitute(statement.goal, values)
    for integral in integrals_in(claim):
        with suppress(Unevaluable):
            if within(_WORK_FOR_A_VALUE, lambda i=integral: Evaluator({})(i)) is not None:
                continue
        value = within(_WORK_FOR_A_PROOF, lambda i=integral: valued(Goal({}, (), FALSE), i))
        if value is None:
            yield from filter(None, [_divergent(statement, values, integral)])
            return
        claim = replace(claim, integral, value.tree)
    if claim != given:
        outcome = Domain([], [], Chart()).outcome(claim, {}, 120)
        findings.inside += 1
        findings.held += outcome in (Outcome.HOLDS, Outcome.CLOSE)
        if outcome == Outcome.FAILS:
            yield changed(at_values(values), goal=claim)


def _divergent(statement: Statement, values: dict[str, Expr], integral: Expr) -> Candidate | None:
    written = {name: str(value) for name, value in values.items()}
    for place, relation in enumerate(conjuncts(statement.goal)):
        step: dict[str, object] = {"values": written, "integral": integral, "place": place}
        attempt = partial(opened, statement, "refuted", "divergence", **step)
        stands = integral in integrals_in(substitute(relation, values))
        if stands and within(_WORK_FOR_A_PROOF / 4, attempt) is not None:
            return Candidate("divergence", step, written | {"reason": f"{integral} diverges"})
    return None
