"""Integrals inside sums, limits, derivatives and other integrals, or beside a sum."""

from collections.abc import Iterator
from contextlib import suppress

from ..._checker.goal import Goal, Proof
from ..._checker.integrals import exists
from ..._expr.arithmetic import ONE, infinite
from ..._expr.calculus import regularity
from ..._expr.logic import FALSE, gap, is_comparison
from ..._expr.tree import INTEGER, REAL, Expr, alike, make, replace, substitute, subtrees
from ..prover import DIRECT, Settled, by, tactic
from .ranges import direction, tidy
from .script import Case, Script, holds, integrals_in, mentions, standing
from .values import valued

_CLAIMS = {"has_limit": "limit", "differentiable": "diff"}


def _worked_out(inside: Goal, body: Expr) -> Expr | None:
    with suppress(Case):
        for integral in integrals_in(body):
            if not (value := valued(inside, integral)):
                return None
            body = replace(body, integral, value.tree)
        return body
    return None


@tactic(DIRECT - 4, nesting=4)
def integrals_under_binders(goal: Goal) -> Proof | None:
    """Put their closed forms in."""
    for part in subtrees(goal.claim, inside=False):
        taken = make(_CLAIMS[part.op], *part.args) if part.op in _CLAIMS else part
        if taken.op not in ("sum", "diff", "limit") or not integrals_in(taken.args[0]):
            continue
        body, x, *rest = taken.args
        script = Script(goal)
        if taken.op == "sum":
            wider, k = goal.introducing(x.name, INTEGER)
            within = [k >= rest[0], *[k <= rest[1]] * (not infinite(rest[1]))]
            term = _worked_out(wider.knowing(*within), substitute(body, {x.name: k}))
            if term and not infinite(rest[1]):
                script.have(make("=", taken, make("sum", term, k, *rest)), _termwise)
        elif taken.op == "limit" or FALSE in regularity(body, x, rest[1]):
            _nearby(script, taken)
        if script.steps:
            raise Settled(script.put(taken))
    return None


def _termwise(goal: Goal) -> Proof | None:
    return by(goal, "termwise")


def _nearby(script: Script, taken: Expr) -> None:
    goal, (body, x, *rest) = script.goal, taken.args
    wider, u = goal.introducing("u", REAL)
    point = rest[taken.op == "diff"]
    for radius in _distances(goal, point):
        near = [infinite(point) * u > radius]
        if not infinite(point):
            near = [u - point < radius, point - u < radius]
            near += [rest[1] * (u - point) > 0] if taken.op == "limit" and rest[1].value else []
        formula = _worked_out(wider.knowing(*near), substitute(body, {x.name: u}))
        if formula and script.step("nearby", of=taken, formula=formula, distance=radius):
            return


def _distances(goal: Goal, point: Expr) -> Iterator[Expr]:
    """Halfway to where a fact about the point would fail, or else a number."""
    for fact in goal.facts:
        if fact.op in ("<", ">") and is_comparison(fact) and fact.free & point.free:
            yield tidy(goal, gap(fact) / (2 if fact.op == ">" else -2))
    yield 2 * ONE if infinite(point) else ONE / 2


@tactic(DIRECT - 3, nesting=3)
def exchanged(goal: Goal) -> Proof | None:
    """Where the claim has the two binders in the other order too, or has a sum beside."""
    if not is_comparison(goal.claim):
        return None
    parts = subtrees(goal.claim, inside=False)
    for integral in standing(goal):
        inner, ends = integral.args[0], integral.args[2:]
        others = [p for p in parts if p != integral and p.op in ("sum", "integral")]
        script = Script(goal)
        if inner.op == "sum" or (inner.op == "integral" and _is_crossed(integral, others)):
            anywhere = inner.op == "integral" and holds(goal, *exists(inner.args[0]))
            if anywhere or direction(goal, *ends) > 0:
                script.step("exchange", integral=integral, anywhere=anywhere)
        elif mentions(inner, ["apply"]) and all(end.type == INTEGER for end in ends):
            for last in (p.args[3] for p in others if p.op == "sum" and not infinite(p.args[3])):
                shift = tidy(goal, ends[1] - last - 1).value
                if shift in (-1, 0) and not script.steps:
                    script.step("unit_steps", integral=integral, shift=int(shift))
        if script.steps:
            raise Settled(script.put(integral))
    return None


def _is_crossed(integral: Expr, others: list[Expr]) -> bool:
    (body, y, *inner), x, *outer = integral.args[0].args, *integral.args[1:]
    return alike(make("integral", make("integral", body, x, *outer), y, *inner)) in map(
        alike, others
    )
