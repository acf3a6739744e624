"""That an integral converges or diverges, where its value is not known or not wanted."""

from collections.abc import Iterator

from ..._checker.goal import Goal, Proof
from ..._checker.integrals import Span, distance, exists
from ..._expr.arithmetic import ONE, ZERO, infinite
from ..._expr.conditions import continuous, defined, smooth
from ..._expr.functions import log
from ..._expr.tree import Expr, make, subtrees
from ..prover import Settled, by, evident, tactic
from .primitives import primitive
from .ranges import cut, direction, end_value, is_proper, turning
from .script import Case, Script, holds, in_cases
from .values import lemma, valued


@tactic(3, 150_000, nesting=10)
def convergence(goal: Goal) -> Proof | None:
    claim = goal.claim.args[0] if goal.claim.op == "not" else goal.claim
    if claim.op != "integrable" or claim.type.random:
        return None
    integral = make("integral", *claim.args)
    attempt = _converging if claim is goal.claim else _diverging
    if proof := in_cases(goal, lambda goal: attempt(goal, integral)):
        return proof
    raise Settled(None)


def _converging(goal: Goal, integral: Expr) -> Proof | None:
    body, x, low, high = integral.args
    script, order = Script(goal), direction(goal, low, high)
    if order < 0:
        turned = script.step("reverse", integral=make("integral", body, x, high, low))
        return script.close(evident) if turned else None
    span = Span(goal, integral, not order)
    conditions = [*exists(span.f), *continuous(span.f, span.t)]
    if body.op == "sum" and script.step("exchange", integral=integral, anywhere=span.anywhere):
        return script.close(evident)
    proper = span.bounded and all(is_proper(span, conditions, place) for place in (0, 1))
    unbroken = proper and holds(span.within((False, False)), *conditions)
    if unbroken and script.step("converges", integral=integral, anywhere=span.anywhere):
        return script.close(evident)
    if not order:
        raise Case(low <= high)
    known = [make("integral", *fact.args) for fact in goal.facts if fact.op == "integrable"]
    beside = [other for other in known if other.args[2:] == integral.args[2:]]
    for wider in known:
        if wider.args[:2] == integral.args[:2] and _as_a_part(script, integral, wider):
            return script.close(evident)
    if at := cut(span, turning(span, conditions)):
        return script.close(evident) if script.step("adjacent", integral=integral, at=at) else None
    powers = ["" if is_proper(span, conditions, place) else _power(span, place) for place in (0, 1)]
    if None not in powers and script.step("converges", integral=integral, powers=powers):
        return script.close(evident)
    if value := valued(goal, integral, beside):
        return by(goal, "have", [lambda _: value.proof, evident], fact=lemma(integral, value.tree))
    for bound in _majorants(span, beside):
        if script.step("dominated", integral=integral, bound=bound):
            return script.close(evident)
    return None


def _as_a_part(script: Script, integral: Expr, wider: Expr) -> bool:
    low, high = integral.args[2:]
    if low != wider.args[2]:
        if infinite(low) or not script.step("adjacent", integral=wider, at=low, inside=True):
            return False
        wider = make("integral", *wider.args[:2], low, wider.args[3])
    return high == wider.args[3] or (
        not infinite(high) and script.step("adjacent", integral=wider, at=high, inside=True)
    )


def _power(span: Span, place: int) -> Expr | None:
    """One that lies between the integrand's order at this end and the order of 1/distance."""
    end = span.ends[place]
    weight = distance(span.t, end, 1 - 2 * place)

    def tried() -> Iterator[Expr]:
        yield ONE * 3 / 2 if infinite(end) else ONE * 3 / 4
        order = end_value(span, log(make("abs", span.f)) / log(weight), place)
        if order and not infinite(order):
            yield (1 - order) / 2
        elif infinite(end):
            yield ONE * 17 / 16

    for p in tried():
        if holds(span.goal, p > 1 if infinite(end) else p < 1):
            value = end_value(span, span.f * weight**p, place)
            if value and not infinite(value):
                return p
    return None


def _majorants(span: Span, beside: list[Expr]) -> Iterator[Expr]:
    """The integrands that are known to converge, and the integrand without a bounded factor."""
    if beside:
        total = make("add", *map(span.integrand, beside), *[ONE] * span.bounded)
        yield from (total, 2 * total)
    for part, bound in bounds(span):
        kept = [f for f in (span.f.args if span.f.op == "mul" else [span.f]) if f != part]
        if part in (span.f, *span.f.args):
            yield make("abs", bound) * make("abs", make("mul", *kept))


def bounds(span: Span) -> Iterator[tuple[Expr, Expr]]:
    """Parts of the integrand, each with what may bound it on one side or on both."""
    for part in subtrees(span.f, inside=False):
        if span.t.name in part.free and part.op in ("sin", "cos", "sign", "tanh", "erf"):
            yield from ((part, ONE), (part, -ONE))
        if span.t.name in part.free and part.op == "apply":
            for fact in span.goal.facts:
                if fact.op == "forall" and part.args[0].free <= fact.free:
                    yield from ((part, bound) for bound in _constants(fact))


def _constants(fact: Expr) -> Iterator[Expr]:
    """The sides of its relations that do not move, where the other side calls a function."""
    x = fact.args[1]
    for part in subtrees(fact.args[0], inside=False):
        if part.op in ("<", "<=", ">", ">="):
            for side, other in (part.args, part.args[::-1]):
                if x.name not in side.free and any(p.op == "apply" for p in subtrees(other)):
                    yield side
                    yield from [-side] * (other.op == "abs")


def _diverging(goal: Goal, integral: Expr) -> Proof | None:
    if direction(goal, *integral.args[2:]) < 1:
        return None
    span, script = Span(goal, integral), Script(goal)
    for piece in _pieces(span, 4):
        for place, end in enumerate(piece.ends):
            side = 1 - 2 * place
            value = end_value(piece, span.f * distance(span.t, end, side), place)
            if value and value != ZERO:
                sign = infinite(value) or (1 if holds(goal, value > 0) else -1)
                where = {"point": "" if infinite(end) else end, "side": side, "sign": sign}
                if script.step("diverges", integral=integral, **where):
                    return script.close(evident)
    if (found := primitive(goal, span.within(), span.t, span.f)) is None:
        return None
    for place in (0, 1):
        proper = is_proper(span, [*defined(found.whole), *smooth(found.whole, span.t)], place)
        if not proper and script.step(
            "endless", integral=integral, primitive=found.whole, place=place
        ):
            return script.close(evident)
    return None


def _pieces(span: Span, depth: int) -> Iterator[Span]:
    at = depth and cut(span, turning(span, defined(span.f)))
    if not at:
        yield span
        return
    for ends in (span.ends[0], at), (at, span.ends[1]):
        yield from _pieces(
            Span(span.goal, make("integral", *span.integral.args[:2], *ends)), depth - 1
        )
