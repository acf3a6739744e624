"""Bring the integrals that have no closed form to common ranges, where they can be compared."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from ..._checker.goal import Goal, Proof
from ..._checker.integrals import Span
from ..._checker.polynomials import generators
from ..._expr.arithmetic import infinite
from ..._expr.conditions import defined
from ..._expr.derivative import derivative
from ..._expr.logic import gap, is_comparison
from ..._expr.tree import Expr, alike, make, substitute, subtrees
from ..prover import DIRECT, Settled, tactic, view
from .primitives import primitive
from .ranges import direction, end_value, is_proper, tidy
from .script import Case, Script, holds, in_cases, standing
from .values import Value, concluded, replaced, substituted


@tactic(DIRECT - 2, nesting=10)
def common_ranges(goal: Goal) -> Proof | None:
    found = standing(goal)
    if found and is_comparison(goal.claim):  # Not those that cancel.
        algebra = view(goal)
        atoms = (algebra.atoms[i] for p in algebra(gap(goal.claim)) for i in generators(p))
        left = standing(goal.asking(make("=", make("add", *atoms), 0)))
        found = [integral for integral in found if integral in left]

    def attempt(goal: Goal) -> Proof | None:
        for method in _turned, _divided, _moved:
            for integral, value in method(goal, found):
                if value:
                    raise Settled(replaced(goal, integral, value))
        return None

    return in_cases(goal, attempt) if found else None


Found = Iterator[tuple[Expr, Value | None]]


def _over(integral: Expr, low: Expr, high: Expr) -> Expr:
    return make("integral", *integral.args[:2], low, high)


def _same(goal: Goal, a: Expr, b: Expr) -> bool:
    return a == b or (not (infinite(a) or infinite(b)) and tidy(goal, a - b).value == 0)


def _turned(goal: Goal, found: Sequence[Expr]) -> Found:
    for integral in found:
        low, high = integral.args[2:]
        order, script, turned = direction(goal, low, high), Script(goal), _over(integral, high, low)
        mirrored = not order and any(other.args[2:] == (high, low) for other in found)
        if (order < 0 or mirrored) and script.step("reverse", integral=turned):
            yield integral, concluded(script, integral, [])


def _divided(goal: Goal, found: Sequence[Expr]) -> Found:
    """At an end of another, which lies inside or leaves that other as one part."""
    pairs = list(permutations(found, 2))
    for inside in (True, False):
        for integral, other in pairs:
            low, high = integral.args[2:]
            for at in other.args[2:]:
                if infinite(at) or _same(goal, at, low) or _same(goal, at, high):
                    continue
                if inside:
                    fits = direction(goal, low, at) == direction(goal, at, high) == 1
                    fits = (
                        fits and _shares_a_function(integral, other) and _is_plain(integral, other)
                    )
                else:
                    fits = alike(other) in (
                        alike(_over(integral, *e)) for e in ((low, at), (at, high))
                    )
                script = Script(goal)
                if fits and script.step("adjacent", integral=integral, at=at, inside=inside):
                    yield integral, concluded(script, integral, [])


def _calls(integral: Expr) -> list[Expr]:
    return [part for part in subtrees(integral.args[0]) if part.op == "apply"]


def _shares_a_function(*integrals: Expr) -> bool:
    first, second = ({call.args[0].free for call in _calls(each)} for each in integrals)
    return bool(first & second) or alike(_over(integrals[1], *integrals[0].args[2:])) == alike(
        integrals[0]
    )


def _is_plain(*integrals: Expr) -> bool:
    """No function is called at a moved point, for which a substitution is the better means."""
    return all(each.args[1] in call.args for each in integrals for call in _calls(each))


def _moved(goal: Goal, found: Sequence[Expr]) -> Found:
    """A substitution in one integral, after which it is a multiple of another, up to parts."""
    for target, old in permutations(found, 2):
        order = direction(goal, *target.args[2:])
        if order < 0 or (
            target.args[2:] == old.args[2:] and _calls(old) and _is_plain(target, old)
        ):
            continue
        span = Span(goal, target, not order)
        for inner in _inner_functions(span, old):
            ends = [_reached(span, inner, place) for place in (0, 1)]
            sides = [
                side
                for side in (1, -1)
                if all(
                    a and _same(goal, a, b) for a, b in zip(ends, old.args[2:][::side], strict=True)
                )
            ]
            if not sides:
                continue
            slope = sides[0] * derivative(inner, span.t)
            new = span.of(substitute(old.args[0], {old.args[1].name: inner}) * slope)
            if primitive(goal, span.within(), span.t, new.args[0], [span.f]):
                yield old, _substituted(span, old, new, inner, sides[0])


def _reached(span: Span, inner: Expr, place: int) -> Expr | None:
    if is_proper(span, defined(inner), place):
        return substitute(inner, {span.t.name: span.ends[place]})
    return None if span.anywhere else end_value(span, inner, place)


def _inner_functions(span: Span, old: Expr) -> Iterator[Expr]:
    t, (a, b), (c, d) = span.t, span.ends, old.args[2:]
    parts = [part for part in subtrees(span.f, inside=False) if t.name in part.free]
    found = [arg for part in parts if part.op == "apply" for arg in part.args[1:]]
    if not any(map(infinite, (a, b, c, d))) and holds(span.goal, make("!=", a, b)):
        slope = tidy(span.goal, (d - c) / (b - a))
        found += [c + slope * (t - a), d - slope * (t - a)]
    if not _calls(old):
        found += [part.args[0] for part in parts if part.op in ("exp", "sin", "cos", "log")]
        found += [-t, 1 / t, t**2, *(p for p in parts if p.op in ("exp", "log", "sqrt"))]
    found += [t] * ((a, b) != (c, d))
    for inner in dict.fromkeys(found):
        if t.name in inner.free and ((a, b) != (c, d) or not _same(span.wider, inner, t)):
            yield inner


def _substituted(span: Span, old: Expr, new: Expr, inner: Expr, side: int) -> Value | None:
    """A smooth integrand has an antiderivative, so the inner function need not be monotone."""
    script, goal = Script(span.goal), span.goal
    if span.bounded and not any(map(infinite, old.args[2:])):
        whole = side * _over(old, old.args[2], inner)
        done = script.step("antiderivative", integral=new, primitive=whole, anywhere=span.anywhere)
        if done and script.have(make("=", old, new)):
            return concluded(script, old, [])
    if span.anywhere:
        raise Case(make("<=", *span.ends))
    script = Script(goal)
    if any(substituted(script, old, new, inner, side, known) for known in (0, 1)):
        return concluded(script, old, [])
    return None
