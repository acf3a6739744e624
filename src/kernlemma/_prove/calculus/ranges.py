"""The range of an integral: which way it runs, where to cut it, and the signs along a piece."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from ..._base.budget import within
from ..._base.errors import Inconclusive
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._checker.integrals import Span
from ..._expr.arithmetic import PI, ZERO, infinite
from ..._expr.conditions import defined
from ..._expr.derivative import derivative
from ..._expr.evaluator import Evaluator
from ..._expr.logic import gap, is_comparison
from ..._expr.tree import Expr, make, number, substitute, subtrees
from ..._procedures.series import limit
from ..._search.equations import solutions
from ..._search.points import looks_false
from ..._search.readable import readable
from ..drafts import capped
from ..prover import Prover, by, evident, having, view
from .script import Case, condition, holds, settled

_MOST_CUTS, _WORK_FOR_A_SIGN = 60, 20_000


def tidy(goal: Goal, tree: Expr) -> Expr:
    if infinite(tree):
        return tree
    algebra = Algebra([*(f for f in goal.facts if is_comparison(f)), *defined(tree)], [tree])
    return algebra.tree(algebra(tree))


def direction(goal: Goal, low: Expr, high: Expr) -> int:
    """1 if the range runs upwards, -1 if downwards, and 0 if that is not known."""
    if infinite(low) or infinite(high):
        return 1 if infinite(low) < infinite(high) else -1
    return 1 if holds(goal, low <= high) else -1 if holds(goal, high <= low) else 0


def end_value(span: Span, tree: Expr, place: int) -> Expr | None:
    """The limit at an end of the range, which may be infinite."""
    _, t, end, side = span.near("limit", tree, place).args
    with suppress(Inconclusive):
        value = limit(tree, t, end, int(side.value or 0), lambda fact: holds(span.goal, fact))
        return value if infinite(value) else readable(value)
    return None


def is_proper(span: Span, conditions: Sequence[Expr], place: int) -> bool:
    end = span.ends[place]
    try:
        return not infinite(end) and holds(
            span.goal,
            *(substitute(c, {span.t.name: end}) for c in conditions if span.t.name in c.free),
        )
    except ValueError:  # It divides by 0.
        return False


def turning(span: Span, conditions: Sequence[Expr]) -> list[Expr]:
    """The trees at whose zeros these conditions may fail."""
    inside, found = span.within(), []
    for each in conditions:
        if span.t.name in each.free and not view(inside.asking(each)).holds(each):
            parts = [p for p in subtrees(each, inside=False) if is_comparison(p)]
            found += [gap(p) if p.args[0].op != "floor" else p.args[0] for p in parts]
    return [tree for tree in dict.fromkeys(found) if span.t.name in tree.free]


def cut(span: Span, trees: Sequence[Expr]) -> Expr | None:
    """A point strictly inside the range at which one of the trees turns."""
    goal, (low, high) = span.goal, span.ends
    points = list(dict.fromkeys(z for tree in trees for z in _zeros(span, tree)))
    if all(not z.free for z in points):  # From the middle out, so that the pieces nest little.
        sizes = {z: size for z in points if (size := _size(z)) is not None}
        first, last = (_size(end) for end in span.ends)
        first, last = -math.inf if first is None else first, math.inf if last is None else last
        points = sorted((z for z in sizes if first < sizes[z] < last), key=sizes.__getitem__)
        points = points[len(points) // 2 :] + points[: len(points) // 2]
    for z in points:
        sides = [low < z] * (not infinite(low)) + [z < high] * (not infinite(high))
        is_real = all(settled(goal, c) for c in defined(z))
        if is_real and not any(holds(goal, make(">=", *side.args)) for side in sides):
            if open_sides := [side for side in sides if not holds(goal, side)]:
                raise Case(open_sides[0])
            return z
    return None


def _size(tree: Expr, **point: float) -> float | None:
    with suppress(ValueError, ArithmeticError):
        return float(Evaluator(point, "float")(tree))
    return None


def _zeros(span: Span, tree: Expr) -> Iterator[Expr]:
    t = span.t
    if tree.op == "floor":
        sizes = (_size(substitute(tree.args[0], {t.name: end})) for end in span.ends)
        ends = [size for size in sizes if size is not None]
        steps = range(math.floor(min(ends)), math.ceil(max(ends))) if ends[1:] else range(0)
        for k in steps if not steps[_MOST_CUTS:] else ():
            yield from solutions(tree.args[0] - k, t)
        return
    found = solutions(tree, t)
    yield from found
    first, last = map(_size, span.ends)
    for part in subtrees(tree):
        if part.op in ("sin", "cos", "tan") and first is not None and last is not None:
            for start, share in (number(0), 12), *((z, 1) for z in found):
                step = PI / (share * derivative(part.args[0], t)) if t.name in part.free else ZERO
                for k in _periodic(tree, t, start, step, first, last):
                    yield tidy(span.goal, start + k * step)


def _periodic(tree: Expr, t: Expr, start: Expr, step: Expr, first: float, last: float) -> list[int]:
    """The numbers of steps from the start to the zeros between the ends."""
    origin, length = _size(start), _size(step)
    if origin is None or not length or last - first > 12 * _MOST_CUTS * abs(length):
        return []
    low, high = sorted(round((end - origin) / length) for end in (first, last))
    values = {k: _size(tree, **{t.name: origin + k * length}) for k in range(low, high + 1)}
    return [k for k, value in values.items() if value is not None and abs(value) < 1e-9]


def signs(span: Span, trees: Sequence[Expr]) -> list[Expr]:
    """What can be shown of the signs of these trees inside the range."""
    inside, found = span.within(), list[Expr]()
    for tree in trees:
        for op in (">", "<", ">=", "<=") if tree.op != "floor" else ():
            asked = inside.knowing(*found).asking(make(op, tree, 0))
            if capped(_WORK_FOR_A_SIGN, partial(_signed, span))(asked):
                found.append(asked.claim)
                break
    return found


def _signed(span: Span, goal: Goal) -> Proof | None:
    """A piece often ends where the tree vanishes, and the tree then moves away from 0."""
    if (proof := evident(goal)) or within(_WORK_FOR_A_SIGN / 8, lambda: looks_false(goal)):
        return proof
    for end, side in zip(span.ends, (1, -1), strict=True):
        with suppress(ValueError):
            if (
                not infinite(end)
                and tidy(span.goal, substitute(gap(goal.claim), {span.t.name: end})) == ZERO
            ):
                easy = capped(_WORK_FOR_A_SIGN / 4, condition)
                proof = proof or by(
                    goal, "monotone", easy, variable=span.t, anchor=end, side=side, strict=True
                )
    return proof or condition(goal)


def with_signs(span: Span, lemmas: Sequence[Expr]) -> Prover:
    """For the conditions of a rule, some of which are about the inside of the range."""

    def attempt(goal: Goal) -> Proof | None:
        if not (lemmas and set(span.within().facts[len(span.goal.facts) :]) <= set(goal.facts)):
            return condition(goal)
        if span.t.name not in goal.symbols:
            return condition(goal)
        return evident(goal) or having(goal, lemmas, condition, partial(_signed, span))

    return attempt
