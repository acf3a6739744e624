"""Counterexamples to a statement that holds limits: those of the statement with their values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._expr import tree
from .._expr.arithmetic import INFINITY, infinite
from .._expr.logic import TRUE, negation
from .._expr.statement import Statement
from .._expr.tree import Expr, make, subtrees
from .._procedures.series.constants import ZERO
from .._procedures.series.limits import ends
from .._procedures.series.monomials import UNIT
from .._procedures.series.regimes import Split
from .candidates import SEARCHES, Candidate, Findings, search
from .readable import at_infinity, readable


@search
def with_limits_taken(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    goal = statement.goal
    while parts := [p for p in subtrees(goal, inside=False) if p.op in ("limit", "tends_to_oo")]:
        try:
            goal = tree.replace(goal, parts[0], _taken(parts[0], statement))
        except Inconclusive as reason:
            findings.skipped = str(reason)
            return
    if goal != statement.goal:
        for other in SEARCHES:
            for candidate in other(replace(statement, goal=goal), findings, level):
                yield replace(
                    candidate, values=None, shown={**candidate.shown, **_sides(goal, candidate)}
                )


def _sides(goal: Expr, candidate: Candidate) -> dict[str, str]:
    if candidate.values is None or len(goal.args) != 2 or not goal.args[0].type.is_scalar:
        return {}
    sides = (_value(tree.substitute(side, candidate.values)) for side in goal.args)
    return dict(zip(("left side", "right side"), sides, strict=True))


def _value(closed: Expr) -> str:
    with suppress(Inconclusive, Split):
        return str(readable(at_infinity([])(closed).terms.get(UNIT, ZERO).tree))
    return str(closed)


def _taken(part: Expr, statement: Statement) -> Expr:
    """A formula in the other symbols. It has no value where the limit is not a real number."""
    body, x, point, side = part.args

    def holds(formula: Expr) -> bool:
        *cases, claim = formula.args if formula.op == "or" else [formula]
        return Algebra([*statement.hypotheses, *map(negation, cases)], [claim]).holds(claim)

    by_case: dict[Expr, set[Expr]] = {}
    for regime, end in ends(body, x, point, int(side.value), holds):
        by_case.setdefault(make("and", *regime.conditions), set()).add(end)
    if part.op == "tends_to_oo":
        return make("or", *(case for case, found in by_case.items() if found == {INFINITY}))
    values = {case: found.pop() for case, found in by_case.items() if len(found) == 1}
    pairs = [(readable(value), case) for case, value in values.items() if not infinite(value)]
    if not pairs:
        each = " or to ".join(
            sorted({str(e) for f in by_case.values() for e in f} | set(map(str, values.values())))
        )
        raise Inconclusive(f"{body} has no real limit: it tends to {each}")
    return pairs[0][0] if pairs[0][1] == TRUE else make("piecewise", *(e for p in pairs for e in p))
