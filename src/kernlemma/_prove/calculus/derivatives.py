"""Derivatives that hide something, that are taken at a kink, or whose order is a letter."""

from collections.abc import Iterator
from functools import partial

from ..._checker.goal import Goal, Proof
from ..._expr.arithmetic import ONE, PI
from ..._expr.calculus import carried_out, regularity
from ..._expr.derivative import derivative
from ..._expr.functions import log
from ..._expr.logic import is_comparison
from ..._expr.tree import INTEGER, REAL, Expr, make, replace, substitute, subtrees
from ..prover import DIRECT, Settled, by, prove, tactic, unrestricted, view
from .script import (
    Script,
    condition,
    holds,
    mentions,
    rewritten,
)


def _derivatives(goal: Goal) -> list[Expr]:
    parts = subtrees(goal.claim, *goal.facts, inside=False)
    found = (make("diff", *p.args) for p in parts if p.op in ("diff", "differentiable"))
    return [taken for taken in dict.fromkeys(found) if not taken.type.random]


@tactic(3, nesting=12)
def derivatives_written_out(goal: Goal) -> Proof | None:
    """So that the integrals, sums and calls in them come into the open."""
    if goal.claim.op in ("and", "or", "forall"):
        return None
    for taken in _derivatives(Goal({}, (), goal.claim)):
        body, x, order, point = taken.args
        hides = order.value is not None and mentions(body, ["integral", "apply", "sum"])
        script = Script(goal)
        if hides and taken in subtrees(goal.claim):
            rough = [c for c in regularity(body, x, point) if not view(goal).holds(c)]
            if holds(goal, *rough) and all(map(script.have, rough)):
                new = carried_out(*taken.args)
                raise Settled(script.close(partial(rewritten, old=taken, new=new)))
    return None


@tactic(DIRECT + 4, nesting=8)
def derivatives_at_kinks(goal: Goal) -> Proof | None:
    for taken in _derivatives(goal):
        body, x, order, point = taken.args
        rough = [c for c in regularity(body, x, point) if not view(goal).holds(c)]
        if not rough:
            continue
        for each in rough:
            if view(goal).truth(each) is None:
                if holds(goal, each):
                    raise Settled(by(goal, "have", [condition, prove], fact=each))
                if each.free and is_comparison(each):
                    raise Settled(by(goal, "cases", on=each))
        if order == ONE and not any(_defines(fact, taken) for fact in goal.facts):
            with unrestricted(True):  # There is no other way than by a limit.
                raise Settled(by(goal, "difference_quotient", of=taken))
    return None


def _defines(fact: Expr, taken: Expr) -> bool:
    parts = subtrees(fact, inside=False)
    return mentions(fact, ["has_limit"]) and make("differentiable", *taken.args) in parts


@tactic(DIRECT - 3, 100_000, nesting=4)
def derivatives_of_any_order(goal: Goal) -> Proof | None:
    for taken in subtrees(goal.claim, inside=False):
        if taken.op != "diff" or taken.args[2].value is not None:
            continue
        wider, u = goal.introducing("u", REAL)
        k = wider.introducing("k", INTEGER)[1]
        start = max((n for n in range(4) if holds(goal, taken.args[2] >= n)), default=0)
        for formula in _formulas(goal, taken, u, k):
            script = Script(goal)
            if script.step("every_order", of=taken, formula=formula, start=start):
                return script.put(taken)
    return None


def _formulas(goal: Goal, taken: Expr, u: Expr, k: Expr) -> Iterator[Expr]:
    """From a short table, term by term; and then what the claim says."""
    body, x, order, point = taken.args
    body = substitute(body, {x.name: u})
    known = [_of_order(term, u, k) for term in (body.args if body.op == "add" else [body])]
    if None not in known:
        yield make("add", *known)
    if goal.claim.op == "=" and taken in goal.claim.args and order.op == "symbol":
        other = goal.claim.args[goal.claim.args[0] == taken]
        yield replace(substitute(other, {order.name: k}), point, u) if point.free else other


def _of_order(term: Expr, u: Expr, k: Expr) -> Expr | None:
    factors = term.args if term.op == "mul" else [term]
    moving = [factor for factor in factors if u.name in factor.free]
    if len(moving) != 1 or moving[0].op not in ("exp", "sin", "cos", "pow"):
        return None
    part = moving[0]
    if part.op == "pow" and u.name in part.args[0].free:
        base, power = part.args
        falling = make("binomial", power, k) * make("factorial", k)
        if power.value is not None and power.value < 0:
            falling = (-ONE) ** k * make("gamma", k - power) / make("gamma", -power)
        speed, new = derivative(base, u), falling * base ** (power - k)
    elif part.op in ("sin", "cos"):
        speed, new = derivative(part.args[0], u), make(part.op, part.args[0] + k * PI / 2)
    else:
        speed, new = (
            derivative(part.args[-1] * (log(part.args[0]) if part.args[1:] else 1), u),
            part,
        )
    return (
        None
        if u.name in speed.free
        else replace(term, part, new if speed == ONE else speed**k * new)
    )
