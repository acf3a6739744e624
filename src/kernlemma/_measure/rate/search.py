"""Search every way to the limit that the constraints allow, from values alone."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from ..._base.errors import InputError
from ..._base.formulas import parse, to_text
from ..._base.result import Result
from ..._base.settings import current_settings
from . import crests
from .constants import rounded_constant
from .functions import FloatGauge, error_gauge
from .gauges import FormulaGauge, Gauge
from .law import Shape, Survey, line_law, simple_fractions
from .statement import Statement
from .summary import conclude
from .tracks import Meter, Path, Track, only_path, ray
from .walk import DEEPEST, Reach, farthest, reach_of, walk

_USUAL_ALPHAS = tuple(map(Fraction, ("1/3", "1/2", "2/3", "1", "3/2", "2", "3")))


def search(
    statement: Statement, *, attained: bool, seconds: float, hints: Iterable[Fraction] = ()
) -> Result:
    expires = time.monotonic() + seconds
    shallow = statement.point(*[Fraction(77, 64), Fraction(85, 64)][: len(statement.parameters)])
    gauge = error_gauge(statement, shallow)
    result = _search(statement, gauge, attained, expires, hints)
    constant = rounded_constant(statement.error) if gauge.loss_rate else None
    if constant is None or (result and statement.bound is not None and result.sharp):
        return result
    # Past 16 digits of cancellation, what is left may be the constant's own rounding error.
    in_floats = _search(statement, FloatGauge(statement), attained, expires, hints)
    if not in_floats.law or in_floats.law == result.law:
        return result
    note = f"The function holds {constant}, so it was taken to be right to 16 digits."
    return replace(in_floats, evidence=(*in_floats.evidence, note))


def _search(
    statement: Statement, gauge: Gauge, attained: bool, expires: float, hints: Iterable[Fraction]
) -> Result:
    reach = reach_of(statement, gauge)
    gauge.expires = expires
    meter = Meter(statement, gauge)
    if len(statement.parameters) == 1:
        tracks = [_followed(meter, reach, only_path(statement))]
        _require_points(meter, tracks)
        law = line_law(statement, _of_error(meter, reach, tracks[0]))
        result = conclude(meter, tracks, attained=attained)
        return _with_law(result, statement, law)

    shape = _shape_of_error(meter, reach)
    kinks = {*shape.kinks, *hints}
    if statement.bound is not None:
        kinks |= set(_shape_of_bound(statement).kinks)
    tracks = _everywhere(meter, reach, kinks) if statement.bound is not None else []
    law, of_law = _checked_law(meter, reach, shape)
    if statement.bound is None:
        tracks = of_law or _everywhere(meter, reach, kinks)
    _require_points(meter, tracks)
    if all(track.vanishes for track in tracks):
        law = "0"
    elif (
        law is None
        and statement.where
        and not any(t.path.alpha and not t.path.on_kink for t in tracks)
    ):
        # The constraints leave only a thin band, across which the error may keep one size.
        laws = {line_law(statement, track) for track in tracks if track.path.leader == 0}
        law = laws.pop() if len(laws) == 1 else None
    result = replace(conclude(meter, tracks, attained=attained), order=None)
    return _with_law(result, statement, law)


def _with_law(result: Result, statement: Statement, law: str | None) -> Result:
    if statement.bound is not None or law == "0":
        attained = to_text(statement.bound) if result.sharp and statement.bound else None
        return replace(result, law=law or attained)
    if law is None and result.order is None:
        headline = "No law in powers and logarithms fits the error at the depth reached."
        evidence = headline, *result.evidence[1:]
        return replace(result, verdict="inconclusive", basis=None, evidence=evidence)
    headline = f"The error is of the size of {law}." if law else result.evidence[0]
    evidence = headline, *result.evidence[1:]
    return replace(result, verdict="supported", basis="measured", evidence=evidence, law=law)


def _require_points(meter: Meter, tracks: Sequence[Track]) -> None:
    samples = [sample for track in tracks for sample in track.samples]
    if not samples and meter.statement.where:
        raise InputError("no point near the limit meets the constraints")
    if samples and all(sample.error.size == math.inf for sample in samples):
        raise InputError("the error has no finite real value at any point tried")


def _of_error(meter: Meter, reach: Reach, track: Track) -> Track:
    """The track itself, unless it follows peaks, which may be the bound's and not the error's."""
    if not track.path.peaks or meter.bound is None:
        return track
    alone = Meter(replace(meter.statement, bound=None), meter.error)
    return _followed(alone, reach, only_path(meter.statement))


def _against(meter: Meter, law: str) -> Meter:
    return Meter(replace(meter.statement, bound=parse(law)), meter.error)


def _shape_of_error(meter: Meter, reach: Reach) -> Shape:
    survey = Survey(meter.statement, meter.error, reach)
    shape = survey.shape()
    if shape.law is None or reach.costly:
        return shape
    humps = set(crests.humps(_against(meter, shape.law), reach)) - set(shape.kinks)
    return survey.shape(sorted(humps)) if humps else shape


def _shape_of_bound(statement: Statement) -> Shape:
    assert statement.bound is not None
    gauge = FormulaGauge(statement, statement.bound)
    return Survey(statement, gauge, reach_of(statement, gauge)).shape()


def _checked_law(meter: Meter, reach: Reach, shape: Shape) -> tuple[str | None, list[Track]]:
    """The law, if it is itself a sharp bound: a pole or a missed piece would spoil it."""
    if shape.law is None:
        return None, []
    tracks = _everywhere(_against(meter, shape.law), reach, set(shape.kinks))
    courses = [track.ratio.course for track in tracks]
    wide = [t.ratio.course for t in tracks if t.path.alpha and not t.path.on_kink]
    rising = any(
        t.ratio.course == "unsettled"
        and len(t.read) > 1
        and t.read[-1].ratio > t.read[-2].ratio + 0.05
        for t in tracks
    )
    fits = not rising and "grows" not in courses and "falls" not in wide and "level" in courses
    return (shape.law if fits else None), tracks


def _followed(meter: Meter, reach: Reach, path: Path) -> Track:
    """The track along a path, or along its peaks if error/bound oscillates there."""
    track = walk(meter, reach, path)
    if reach.costly or not crests.oscillates(meter, reach, track):
        return track
    peaks = walk(meter, reach, crests.envelope(meter, reach, path))
    return peaks if len(peaks.read) >= 4 else track


def _everywhere(meter: Meter, reach: Reach, kinks: set[Fraction]) -> list[Track]:
    """A piecewise linear function is highest at a kink, at an edge, or at an end."""
    statement = meter.statement
    marks = sorted(kinks | {Fraction(1)})
    between = {
        (a.numerator + b.numerator) / Fraction(a.denominator + b.denominator)
        for a, b in pairwise(marks)
    }
    alphas = {*marks, *between, marks[0] / 2, marks[-1] + 1, *_USUAL_ALPHAS}
    if current_settings().thorough:
        alphas |= set(simple_fractions(12))
    rays = [replace(ray(statement, a), on_kink=a in marks) for a in sorted(alphas)]
    tracks = [_followed(meter, reach, path) for path in rays if _open(meter, reach, path)]
    # Terms may cancel exactly on a kink; its neighbours and its ridge speak for it.
    tracks = [t for t in tracks if _informative(t) and not (t.path.on_kink and t.vanishes)]
    wavy = {track.path.alpha for track in tracks if track.path.peaks}
    for path in _other_paths(meter, reach, [p for p in rays if p.alpha not in wavy]):
        if any(track.ratio.course == "grows" and track.ratio.slope for track in tracks):
            break
        if _informative(track := walk(meter, reach, path)) and len(track.samples) >= 4:
            tracks.append(track)
    else:
        tracks += _ends(meter, reach, tracks)
    levels = [track.read[-1].ratio for track in tracks if track.ratio.course == "level"]
    for track in tracks:
        track.plateau = max(levels, default=-math.inf)
    return tracks


def _roomy(reach: Reach, path: Path) -> bool:
    return farthest(reach, path) * min(1, float(path.alpha or 1)) >= 1.5


def _open(meter: Meter, reach: Reach, path: Path) -> bool:
    """Whether the path ends inside the constraints, and is long enough to show anything."""
    end = path.point(Fraction(math.floor(16 * farthest(reach, path)), 16))
    return _roomy(reach, path) and end is not None and meter.statement.allows(end)


def _informative(track: Track) -> bool:
    """Whether the path has points that are allowed, and at which both sides have values."""
    return any(math.inf not in (s.error.size, s.bound.size) for s in track.samples)


def _other_paths(meter: Meter, reach: Reach, rays: Sequence[Path]) -> Iterator[Path]:
    yield from crests.edges(meter, reach)
    for path in rays:
        wanted = path.on_kink or (path.alpha in _USUAL_ALPHAS and not reach.costly)
        if wanted and _roomy(reach, path) and (found := crests.ridge(meter, reach, path)):
            yield found


def _ends(meter: Meter, reach: Reach, others: Sequence[Track]) -> list[Track]:
    """Paths on which one parameter outruns every power of the other."""
    statement = meter.statement
    usual = max((sample.ratio for track in others for sample in track.read), default=-math.inf)
    tracks = []
    for fast in (1, 0):
        slow = 1 - fast
        shallow = min(4, reach.of(slow) / 2, max(1, reach.of(fast) / 32))
        paths = [_alone(statement, fast, k * shallow) for k in (1, 2)]
        if not _open(meter, reach, paths[0]):
            continue
        near, far = (_followed(meter, reach, path) for path in paths)
        if len(near.samples) < 4 or not _informative(near):
            continue
        # Growth that stays below the other paths' ratios may only be the way up to a plateau.
        tall = bool(near.read) and near.read[-1].ratio > usual + 1
        near.doubted = far.ratio.course != "grows" or not (tall or reach.of(fast) == DEEPEST)
        tracks.append(near)
        if reach.of(fast) == DEEPEST:
            track = walk(meter, reach, _exponential(statement, slow))
            track.doubted = not track.read or track.read[-1].ratio < usual + 1
            tracks += [track] if track.ratio.course == "grows" else []
    return tracks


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
