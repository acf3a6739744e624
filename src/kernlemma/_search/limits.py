"""Counterexamples to a statement that holds limits: those of the statement with their values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._checker.goal import RULES, hypothetical
from .._expr import tree
from .._expr.arithmetic import INFINITY, infinite
from .._expr.conditions import defined
from .._expr.logic import TRUE, conjuncts
from .._expr.statement import Statement
from .._expr.tree import Expr, make, subtrees
from .._procedures.series.constants import ZERO
from .._procedures.series.limits import ends
from .._procedures.series.monomials import UNIT
from .._procedures.series.regimes import Split
from .candidates import SEARCHES, Candidate, Findings, search
from .paths import solutions
from .readable import at_infinity, readable

_NO_LIMIT = "there is no such limit"


@search
def with_limits_taken(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    goal, rule = statement.goal, "witness"
    used = make("and", goal, *statement.hypotheses).free
    while parts := [p for p in subtrees(goal, inside=False) if p.op in ("limit", "tends_to_oo")]:
        is_the_claim = goal == statement.goal and goal.op == "=" and parts[0] in goal.args
        rule = "limit" if is_the_claim and not parts[1:] else rule
        try:
            value = _taken(parts[0], statement)
        except Inconclusive as reason:
            findings.skipped = str(reason)
            if (
                rule == "limit" and level == 1 and _may_have_none(parts[0], reason)
            ):  # The prover may show that there is no limit.
                anywhere = _candidates(replace(statement, goal=make("=", 0, 1)), Findings(), level)
                for found in islice(anywhere, 2):
                    shown = {name: found.shown[name] for name in found.shown if name in used}
                    shown["reason"] = str(reason) if "no real limit" in str(reason) else _NO_LIMIT
                    yield replace(found, rule=rule, values=None, shown=shown)
            return
        goal = tree.replace(goal, parts[0], value)
        goal = make("and", *defined(value), goal) if rule == "limit" else goal
    if goal != statement.goal:
        for found in _candidates(replace(statement, goal=goal), findings, level):
            shown = {**found.shown, **_sides(conjuncts(goal)[-1], found)}
            same = found.rule == "witness" and "zero" not in found.parameters
            yield replace(found, rule=rule if same else found.rule, values=None, shown=shown)


def _may_have_none(limit: Expr, reason: Inconclusive) -> bool:
    waves = ("sin", "cos", "tan", "cot", "floor", "ceil")
    x = limit.args[1]
    parts = [p for p in subtrees(limit.args[0]) if x.name in p.free]
    is_plain = not any(p.operator.binds or p.op in ("index", "apply") for p in parts)
    return "no real limit" in str(reason) or (is_plain and any(p.op in waves for p in parts))


def _candidates(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    for other in SEARCHES:
        yield from other(statement, findings, level)


def _sides(goal: Expr, candidate: Candidate) -> dict[str, str]:
    if candidate.values is None or len(goal.args) != 2 or not goal.args[0].type.is_scalar:
        return {}
    sides = [tree.substitute(side, candidate.values) for side in goal.args]
    if Algebra([], sides).truth(make("and", *defined(*sides))) is False:
        return {"reason": _NO_LIMIT}
    return dict(zip(("left side", "right side"), map(_value, sides), strict=True))


def _value(closed: Expr) -> str:
    with suppress(Inconclusive, Split):
        return str(readable(at_infinity([])(closed).terms.get(UNIT, ZERO).tree))
    return str(closed)


def _taken(part: Expr, statement: Statement) -> Expr:
    """A formula in the other symbols. It has no value where the limit is not a real number."""
    closed = solutions(statement.recurrences.values(), statement.symbols)
    body, x, point, side = tree.substitute(part, closed).args

    def holds(formula: Expr) -> bool:
        goal = hypothetical(statement, formula)
        while goal.claim.op == "forall" or (goal.claim.op == "or" and goal.claim.args):
            (goal,) = RULES["split"].apply(goal)
        return Algebra(goal.facts, [goal.claim]).holds(goal.claim)

    by_case: dict[Expr, set[Expr]] = {}
    for regime, end in ends(body, x, point, int(side.value or 0), holds):
        by_case.setdefault(make("and", *regime.conditions), set()).add(end)
    if part.op == "tends_to_oo":
        return make("or", *(case for case, found in by_case.items() if found == {INFINITY}))
    values = {case: next(iter(found)) for case, found in by_case.items() if len(found) == 1}
    pairs = [(readable(value), case) for case, value in values.items() if not infinite(value)]
    if not pairs:
        every = {str(end) for found in by_case.values() for end in found}
        raise Inconclusive(f"{body} has no real limit: it tends to {' or to '.join(sorted(every))}")
    return pairs[0][0] if pairs[0][1] == TRUE else make("piecewise", *(e for p in pairs for e in p))
