"""Follow given paths over given decades, with as few calls as a costly function allows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from ..._base.errors import Inconclusive, InputError
from ..._base.result import Result
from ..._base.settings import current_settings
from .constants import rounded_constant
from .functions import evaluable_error
from .paths import Path, Sides, Trace, only_path, ray
from .statement import Statement
from .summary import conclude

ALPHAS = tuple(map(Fraction, ("1/4", "1/2", "1", "3/2", "2", "3", "4")))
DECADES = (Fraction(6), Fraction(14))
_POINTS = 5
_EXTRA_POINTS = 8
_FLOAT_DIGITS = 12  # that may cancel before a float's rounding shows


def sweep(
    statement: Statement,
    alphas: Sequence[Fraction] | None,
    decades: Sequence[Fraction] | None,
    *,
    attained: bool,
) -> Result:
    start, stop = decades or DECADES
    points = _POINTS
    if current_settings().thorough:
        stop, points = stop + (stop - start), 2 * _POINTS - 1
    step = (stop - start) / (points - 1)
    if len(statement.parameters) == 1:
        paths = [only_path(statement)]
    else:
        chosen = sorted(set(alphas or ALPHAS))
        if current_settings().thorough:
            chosen = sorted([*chosen, *((a + b) / 2 for a, b in pairwise(chosen))])
        paths = [ray(statement, alpha) for alpha in chosen]
    allowed = [path for path in paths if _allowed(statement, path, stop)]
    if not allowed:
        raise InputError("no path of the sweep meets the constraints")
    shallow = allowed[0].point(min(start, Fraction(2)))
    assert shallow is not None
    sides = Sides(statement, evaluable_error(statement, shallow, frugal=True))
    depths = [start + step * i for i in range(points)]
    traces = [_follow(sides, path, depths) for path in allowed]
    result = conclude(sides, traces, attained=attained)
    deepest = max((max(sample.point) for trace in traces for sample in trace.samples), default=0)
    lost = sides.error.loss_rate * float(deepest)
    if result.witness and lost > _FLOAT_DIGITS and (constant := rounded_constant(statement.error)):
        raise Inconclusive(f"the function holds {constant}, whose rounding may be what is left")
    notes = [
        f"{p.label} is outside the constraints, and left out" for p in paths if p not in allowed
    ]
    if len(statement.parameters) == 2:
        notes.insert(0, f"only the paths with alpha = {', '.join(str(p.alpha) for p in allowed)}")
    return replace(result, conditions=(*result.conditions, *notes))


def _allowed(statement: Statement, path: Path, depth: Fraction) -> bool:
    point = path.point(depth)
    return point is not None and statement.allows(point)


def _follow(sides: Sides, path: Path, depths: Sequence[Fraction]) -> Trace:
    trace = Trace(path)

    def visit(depth: Fraction) -> None:
        point = path.point(depth)
        if point is not None and sides.statement.allows(point):
            trace.samples.append(sides(point))

    if not sides.error.rounds:
        # The deepest point goes first: if it loses no digits, the others need only one call.
        visit(depths[-1])
        trace.samples.clear()
    for depth in depths:
        visit(depth)
    if sides.error.rounds and trace.vanishes:
        # Zeros in float64 may be lost digits, which a value at a shallow point gives away.
        visit(min(depths[0] / 2, Fraction(1)))
        trace.samples.insert(0, trace.samples.pop())
    step = depths[-1] - depths[-2]
    for extra in range(1, _EXTRA_POINTS + 1):
        if _settled(sides, trace) or not all(s.resolved for s in trace.samples[-1:]):
            break
        visit(depths[-1] + extra * step)
    return trace


def _settled(sides: Sides, trace: Trace) -> bool:
    return trace.vanishes or None not in (trace.error.slope, trace.ratio.slope)
