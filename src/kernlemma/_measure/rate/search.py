"""Search every way to the limit that the constraints allow, from values alone."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from ..._base.errors import InputError
from ..._base.result import Result
from ..._base.settings import current_settings
from . import worst_paths
from .constants import rounded_constant
from .evaluable import Evaluable, Formula
from .functions import FloatFunction, evaluable_error
from .law import Shape, Survey, line_law, simple_fractions
from .paths import Path, Sides, Trace, farthest, follow, only_path, ray
from .reach import DEEPEST, Reach, reach_of
from .statement import Statement, formula
from .summary import conclude

_USUAL_ALPHAS = tuple(map(Fraction, ("1/3", "1/2", "2/3", "1", "3/2", "2", "3")))


def search(statement: Statement, *, attained: bool, hints: Iterable[Fraction] = ()) -> Result:
    shallow = statement.point(*[Fraction(77, 64), Fraction(85, 64)][: len(statement.parameters)])
    evaluable = evaluable_error(statement, shallow)
    result = _search(statement, evaluable, attained, hints)
    constant = rounded_constant(statement.error) if evaluable.loss_rate else None
    if constant is None or (result and statement.bound is not None and result.sharp):
        return result
    # Past 16 digits of cancellation, what is left may be the constant's own rounding error.
    in_floats = _search(statement, FloatFunction(statement), attained, hints)
    if not in_floats.law or in_floats.law == result.law:
        return result
    note = f"The function holds {constant}, so it was taken to be right to 16 digits."
    return replace(in_floats, evidence=(*in_floats.evidence, note))


def _search(
    statement: Statement, evaluable: Evaluable, attained: bool, hints: Iterable[Fraction]
) -> Result:
    reach = reach_of(statement, evaluable)
    sides = Sides(statement, evaluable)
    if len(statement.parameters) == 1:
        traces = [_followed(sides, reach, only_path(statement))]
        _require_points(sides, traces)
        law = line_law(statement, _of_error(sides, reach, traces[0]))
        result = conclude(sides, traces, attained=attained)
        return _with_law(result, statement, law)

    shape = _shape_of_error(sides, reach)
    kinks = {*shape.kinks, *hints}
    if statement.bound is not None:
        kinks |= set(_shape_of_bound(statement).kinks)
    traces = _everywhere(sides, reach, kinks) if statement.bound is not None else []
    law, of_law = _checked_law(sides, reach, shape)
    if statement.bound is None:
        traces = of_law or _everywhere(sides, reach, kinks)
    _require_points(sides, traces)
    if all(trace.vanishes for trace in traces):
        law = "0"
    elif (
        law is None
        and statement.where
        and not any(t.path.alpha and not t.path.on_kink for t in traces)
    ):
        # The constraints leave only a thin band, across which the error may keep one size.
        laws = {line_law(statement, trace) for trace in traces if trace.path.leader == 0}
        law = laws.pop() if len(laws) == 1 else None
    result = replace(conclude(sides, traces, attained=attained), order=None)
    return _with_law(result, statement, law)


def _with_law(result: Result, statement: Statement, law: str | None) -> Result:
    if statement.bound is not None or law == "0":
        attained = str(statement.bound) if result.sharp and statement.bound else None
        return replace(result, law=law or attained)
    if law is None and result.order is None:
        headline = "No law in powers and logarithms fits the error at the depth reached."
        evidence = headline, *result.evidence[1:]
        return replace(result, verdict="inconclusive", basis=None, evidence=evidence)
    headline = f"The error is of the size of {law}." if law else result.evidence[0]
    evidence = headline, *result.evidence[1:]
    return replace(result, verdict="supported", basis="measured", evidence=evidence, law=law)


def _require_points(sides: Sides, traces: Sequence[Trace]) -> None:
    samples = [sample for trace in traces for sample in trace.samples]
    if not samples and sides.statement.where:
        raise InputError("no point near the limit meets the constraints")
    if samples and all(sample.error.size == math.inf for sample in samples):
        raise InputError("the error has no finite real value at any point tried")


def _of_error(sides: Sides, reach: Reach, trace: Trace) -> Trace:
    """The trace itself, unless it follows peaks, which may be the bound's and not the error's."""
    if not trace.path.peaks or sides.bound is None:
        return trace
    alone = Sides(replace(sides.statement, bound=None), sides.error)
    return _followed(alone, reach, only_path(sides.statement))


def _against(sides: Sides, law: str) -> Sides:
    return Sides(replace(sides.statement, bound=formula(law)), sides.error)


def _shape_of_error(sides: Sides, reach: Reach) -> Shape:
    survey = Survey(sides.statement, sides.error, reach)
    shape = survey.shape()
    if shape.law is None or reach.costly:
        return shape
    humps = set(worst_paths.humps(_against(sides, shape.law), reach)) - set(shape.kinks)
    return survey.shape(sorted(humps)) if humps else shape


def _shape_of_bound(statement: Statement) -> Shape:
    assert statement.bound is not None
    evaluable = Formula(statement, statement.bound)
    return Survey(statement, evaluable, reach_of(statement, evaluable)).shape()


def _checked_law(sides: Sides, reach: Reach, shape: Shape) -> tuple[str | None, list[Trace]]:
    """The law, if it is itself a sharp bound: a pole or a missed piece would spoil it."""
    if shape.law is None:
        return None, []
    traces = _everywhere(_against(sides, shape.law), reach, set(shape.kinks))
    courses = [trace.ratio.course for trace in traces]
    wide = [t.ratio.course for t in traces if t.path.alpha and not t.path.on_kink]
    rising = any(
        t.ratio.course == "unsettled"
        and len(t.read) > 1
        and t.read[-1].ratio > t.read[-2].ratio + 0.05
        for t in traces
    )
    fits = not rising and "grows" not in courses and "falls" not in wide and "level" in courses
    return (shape.law if fits else None), traces


def _followed(sides: Sides, reach: Reach, path: Path) -> Trace:
    """The trace along a path, or along its peaks if error/bound oscillates there."""
    trace = follow(sides, reach, path)
    if reach.costly or not worst_paths.oscillates(sides, reach, trace):
        return trace
    peaks = follow(sides, reach, worst_paths.envelope(sides, reach, path))
    return peaks if len(peaks.read) >= 4 else trace


def _everywhere(sides: Sides, reach: Reach, kinks: set[Fraction]) -> list[Trace]:
    """A piecewise linear function is highest at a kink, at an edge, or at an end."""
    statement = sides.statement
    marks = sorted(kinks | {Fraction(1)})
    between = {
        (a.numerator + b.numerator) / Fraction(a.denominator + b.denominator)
        for a, b in pairwise(marks)
    }
    alphas = {*marks, *between, marks[0] / 2, marks[-1] + 1, *_USUAL_ALPHAS}
    if current_settings().thorough:
        alphas |= set(simple_fractions(12))
    rays = [replace(ray(statement, a), on_kink=a in marks) for a in sorted(alphas)]
    traces = [_followed(sides, reach, path) for path in rays if _open(sides, reach, path)]
    # Terms may cancel exactly on a kink; its neighbours and its ridge speak for it.
    traces = [t for t in traces if _informative(t) and not (t.path.on_kink and t.vanishes)]
    wavy = {trace.path.alpha for trace in traces if trace.path.peaks}
    for path in _other_paths(sides, reach, [p for p in rays if p.alpha not in wavy]):
        if any(trace.ratio.course == "grows" and trace.ratio.slope for trace in traces):
            break
        if _informative(trace := follow(sides, reach, path)) and len(trace.samples) >= 4:
            traces.append(trace)
    else:
        traces += _ends(sides, reach, traces)
    if all(t.ratio.course == "level" for t in traces if t.path.alpha and not t.path.on_kink):
        usual = [p for p in rays if p.on_kink or (p.alpha in _USUAL_ALPHAS and not reach.costly)]
        for path in usual:
            if path.alpha not in wavy and _roomy(reach, path):
                traces += _slack_wedge(sides, reach, path)
    levels = [trace.read[-1].ratio for trace in traces if trace.ratio.course == "level"]
    for trace in traces:
        trace.plateau = max(levels, default=-math.inf)
    return traces


def _slack_wedge(sides: Sides, reach: Reach, path: Path) -> list[Trace]:
    """A path beside a power path on which error/bound tends to 0, as it does on its neighbour."""
    edges = [follow(sides, reach, edge) for edge in worst_paths.trough(sides, reach, path)]
    return edges[:1] if all(edge.ratio.course == "falls" for edge in edges) else []


def _roomy(reach: Reach, path: Path) -> bool:
    return farthest(reach, path) * min(1, float(path.alpha or 1)) >= 1.5


def _open(sides: Sides, reach: Reach, path: Path) -> bool:
    """Whether the path ends inside the constraints, and is long enough to show anything."""
    end = path.point(Fraction(math.floor(16 * farthest(reach, path)), 16))
    return _roomy(reach, path) and end is not None and sides.statement.allows(end)


def _informative(trace: Trace) -> bool:
    """Whether the path has points that are allowed, and at which both sides have values."""
    return any(math.inf not in (s.error.size, s.bound.size) for s in trace.samples)


def _other_paths(sides: Sides, reach: Reach, rays: Sequence[Path]) -> Iterator[Path]:
    yield from worst_paths.edges(sides, reach)
    for path in rays:
        wanted = path.on_kink or (path.alpha in _USUAL_ALPHAS and not reach.costly)
        if wanted and _roomy(reach, path) and (found := worst_paths.ridge(sides, reach, path)):
            yield found


def _ends(sides: Sides, reach: Reach, others: Sequence[Trace]) -> list[Trace]:
    """Paths on which one parameter outruns every power of the other."""
    statement = sides.statement
    usual = max((sample.ratio for trace in others for sample in trace.read), default=-math.inf)
    traces = []
    for fast in (1, 0):
        slow = 1 - fast
        shallow = min(4, reach.of(slow) / 2, max(1, reach.of(fast) / 32))
        paths = [_alone(statement, fast, k * shallow) for k in (1, 2)]
        if not _open(sides, reach, paths[0]):
            continue
        near, far = (_followed(sides, reach, path) for path in paths)
        if len(near.samples) < 4 or not _informative(near):
            continue
        # Growth that stays below the other paths' ratios may only be the way up to a plateau.
        tall = bool(near.read) and near.read[-1].ratio > usual + 1
        near.doubted = far.ratio.course != "grows" or not (tall or reach.of(fast) == DEEPEST)
        traces.append(near)
        if reach.of(fast) == DEEPEST:
            trace = follow(sides, reach, _exponential(statement, slow))
            trace.doubted = not trace.read or trace.read[-1].ratio < usual + 1
            traces += [trace] if trace.ratio.course == "grows" else []
    return traces


def _alone(statement: Statement, fast: int, held: float) -> Path:
    moving, still = statement.parameters[fast], statement.parameters[1 - fast]
    depth = Fraction(math.ceil(2 * held), 2)
    label = (
        f"{moving} -> {'oo' if moving.grows else '0'} with {still} held at"
        f" 10^{float(depth if still.grows else -depth):g}"
    )
    return Path(label, lambda u: statement.point(*((depth, u) if fast else (u, depth))), None, fast)


def _exponential(statement: Statement, slow: int) -> Path:
    leader, follower = statement.parameters[slow], statement.parameters[1 - slow]
    label = f"{follower} = exp({'-' * (not follower.grows)}{'1/' * (not leader.grows)}{leader})"

    def point(depth: Fraction) -> tuple[Fraction, ...]:
        other = Fraction(10 ** float(depth) / math.log(10))
        return statement.point(*((other, depth) if slow else (depth, other)))

    return Path(label, point, None, slow, limit=math.log10(DEEPEST), noise=1e-8)
