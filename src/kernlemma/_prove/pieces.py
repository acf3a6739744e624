"""Inequalities in one variable, piece by piece."""

from contextlib import suppress
from functools import partial

from flint import fmpq

from .._base.budget import within
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE
from .._expr.derivative import derivative
from .._expr.evaluator import Evaluator
from .._expr.logic import gap, is_comparison
from .._expr.tree import REAL, Expr, make
from .._search.points import free_symbols
from .boxes import intervals
from .derivatives import along, descent, meeting_points, vanishes
from .prover import ALGEBRAIC, Prover, by, effort, evident, first, having, tactic, up_to, view
from .structure import curved

_MOST_ORDER = 12  # to which two sides may touch


@tactic(ALGEBRAIC + 3, 100_000, nesting=1)
def bounded_pieces(goal: Goal) -> Proof | None:
    """On a segment this seldom fails, so it comes before the costlier `derivatives`."""
    return near_and_away(goal) if _is_bounded(goal) else None


@tactic(ALGEBRAIC + 6, 100_000, nesting=1)
def unbounded_pieces(goal: Goal) -> Proof | None:
    return None if _is_bounded(goal) else near_and_away(goal)


def _is_bounded(goal: Goal) -> bool:
    spans = (view(goal).range(view(goal)(x)) for x in free_symbols(goal.claim) if x.type == REAL)
    return len(goal.claim.free) == 1 and all(span.ball.is_finite() for span in spans)


def near_and_away(goal: Goal) -> Proof | None:
    """In one variable: Taylor's theorem near each point where the sides meet, boxes elsewhere."""
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!=") or len(goal.claim.free) != 1:
        return None
    (x,) = free_symbols(goal.claim)
    if x.type != REAL or not curved(view(goal), gap(goal.claim)):
        return None
    places = {}
    for anchor in meeting_points(goal, x):
        if not anchor.free:
            places[round(Evaluator({}, "float")(anchor), 9)] = anchor
    pieces: list[tuple[Expr, Prover]] = []
    for place, anchor in sorted(places.items()):
        room = min([1, *(abs(place - other) / 2 for other in places if other != place)])
        width = _width(goal, x, anchor, room)
        pieces += [
            (x <= anchor - width, _away),
            (x <= anchor, partial(_near, x=x, anchor=anchor, side=-1)),
            (x <= anchor + width, partial(_near, x=x, anchor=anchor, side=1)),
        ]

    def in_turn(rest: Goal, place: int = 0) -> Proof | None:
        if place == len(pieces) or evident(rest):
            return _away(rest)
        case, how = pieces[place]
        if view(rest).truth(case) is False:
            return in_turn(rest, place + 1)
        return by(rest, "cases", [how, partial(in_turn, place=place + 1)], on=case)

    return in_turn(goal)


def _width(goal: Goal, x: Expr, anchor: Expr, room: float) -> fmpq:
    """How far the first derivative that is not 0 at the anchor seems to keep its sign."""
    slope = gap(goal.claim)
    for _ in range(_MOST_ORDER):
        if not vanishes(goal, slope := derivative(slope, x), x, anchor):
            break
    width, centre = fmpq(1), Evaluator({}, "float")(anchor)
    for _ in range(12):
        with suppress(ValueError, ArithmeticError):
            points = (centre + k * float(width) / 4 for k in range(-4, 5))
            values = [Evaluator({x.name: point}, "float")(slope) for point in points]
            if float(width) <= room and min(value / values[4] for value in values) > 0.2:
                break
        width /= 2
    return width


def _near(goal: Goal, x: Expr, anchor: Expr, side: int, order: int = 0) -> Proof | None:
    if evident(goal) or order > _MOST_ORDER or not vanishes(goal, gap(goal.claim), x, anchor):
        return evident(goal) or intervals(goal)

    def slope(last: Goal) -> Proof | None:
        return _near(last, list(last.symbols.values())[-1], anchor, side, order + 1)

    return along(goal, x, anchor, side, slope)


def _away(goal: Goal) -> Proof | None:
    """On an unbounded piece, the terms that grow may cancel once it is written in 1/x."""
    if proof := evident(goal) or within(25_000 * effort(), lambda: intervals(goal)):
        return proof
    (x,), algebra = free_symbols(goal.claim), view(goal)
    span = algebra.range(algebra(x))
    for side, end in (1, span.high), (-1, span.low):
        if not end.is_finite() and algebra.truth(side * x >= 2) is None:
            return by(goal, "cases", _away, on=side * x >= 2)
    if span.ball.is_finite():
        return None

    def inverted(named: Goal) -> Proof | None:
        u = list(named.symbols.values())[-1]
        steps = [up_to(ALGEBRAIC), _tidied]
        sign = u > 0 if span.low > 0 else u < 0
        facts = [sign, u <= ONE / 2 if span.low > 0 else u >= -ONE / 2]
        return having(named, facts, lambda g: by(g, "rewrite", steps, old=x, new=1 / u), steps[0])

    attempts = first(lambda g: by(g, "name", inverted, term=1 / x, stem="u"), descent)
    return within(40_000 * effort(), lambda: attempts(goal))


def _tidied(goal: Goal) -> Proof | None:
    algebra = view(goal)
    tidy = make(goal.claim.op, algebra.tree(algebra(gap(goal.claim))), 0)
    return having(goal, [tidy], evident, intervals)
