"""Values at which an integral diverges, although the statement gives it a value or a bound."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from .._base.budget import within
from .._expr.evaluator import Evaluator
from .._expr.logic import TRUE, conjuncts, is_comparison
from .._expr.statement import Statement
from .._expr.tree import Expr, number, substitute, subtrees
from .._numbers.reals import Unevaluable
from .._prove.prover import opened
from .candidates import Candidate, Findings, search
from .points import Outcome, domains


@search
def divergent_integrals(
    statement: Statement, findings: Findings, level: int
) -> Iterator[Candidate]:
    symbols = list(statement.symbols.values())
    if not level or not all(x.type.is_scalar and not x.type.random for x in symbols):
        return
    relations = [(k, r) for k, r in enumerate(conjuncts(statement.goal)) if is_comparison(r)]
    if not any(_integrals(relation) for _, relation in relations):
        return
    for domain in domains(symbols, statement.hypotheses)[:2]:
        for point in islice(domain.points(False), 8 if level == 1 else 40):
            with suppress(ValueError, ArithmeticError):
                if domain.outcome(TRUE, point) != Outcome.HOLDS:
                    continue
                values = {name: number(value) for name, value in point.items()}
                values |= {name: substitute(v, values) for name, v in domain.chart.solved.items()}
                for place, relation in relations:
                    yield from _at(statement, values, place, substitute(relation, values))


def _integrals(relation: Expr) -> list[Expr]:
    return [part for part in subtrees(relation, inside=False) if part.op == "integral"]


def _at(
    statement: Statement, values: dict[str, Expr], place: int, relation: Expr
) -> Iterator[Candidate]:
    written = {name: str(value) for name, value in values.items()}
    for integral in _integrals(relation):
        with suppress(Unevaluable):
            if within(3000, lambda i=integral: Evaluator({})(i)) is not None:
                continue
        step = {"values": written, "integral": integral, "place": place}
        if within(30_000, lambda s=step: opened(statement, "refuted", "divergence", **s)):
            yield Candidate("divergence", step, written | {"reason": f"{integral} diverges"})
