"""How deep a function can be followed, and the walk down one path to that depth."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from ..._base.settings import current_settings
from .functions import FunctionGauge
from .gauges import MAX_DIGITS, Gauge
from .statement import Point, Statement
from .tracks import Meter, Path, Sample, Track

DEEPEST = 2**20
COSTLY_SECONDS = 0.004
_DEEPEST_WHOLE = 256
_DEEPEST_COSTLY = 32


@dataclass(frozen=True)
class Reach:
    """The depth to which each parameter may be taken."""

    depths: tuple[float, ...]
    gauge: Gauge

    @property
    def costly(self) -> bool:
        return self.gauge.seconds > COSTLY_SECONDS

    def of(self, index: int) -> float:
        digits = MAX_DIGITS / 3 if len(self.depths) == 1 else MAX_DIGITS / 12
        affordable = digits / (1.3 * self.gauge.loss_rate) if self.gauge.loss_rate else math.inf
        return min(self.depths[index], max(affordable, 4))

    def __contains__(self, point: Point) -> bool:
        return all(0 < depth <= self.of(i) + 1e-9 for i, depth in enumerate(point))


def reach_of(statement: Statement, gauge: Gauge) -> Reach:
    """Go deeper in each parameter until a call grows slow, as one with 1/h steps does."""
    count = len(statement.parameters)
    depths = []
    for index, parameter in enumerate(statement.parameters):
        if parameter.cap:
            depths.append(math.log10(parameter.cap))
            continue
        deepest = _DEEPEST_WHOLE if parameter.whole else DEEPEST
        if gauge.rounds:
            # In eps^4/lam + eps^2, the first term would underflow unseen.
            deepest = 300 if count == 1 else 40
        if gauge.seconds > COSTLY_SECONDS:
            deepest = _DEEPEST_COSTLY
        patience = (0.03 if count == 1 else 0.004) * (4 if current_settings().thorough else 1)
        depth, previous = Fraction(1), math.inf
        while depth < deepest:
            further = min(Fraction(deepest), depth + Fraction(1, 2) if depth < 8 else 2 * depth)
            point = statement.point(*(further if i == index else Fraction(1) for i in range(count)))
            started = time.process_time()
            try:
                gauge.glance(point)
                spent = time.process_time() - started
                if not gauge.rounds and not gauge.seconds > COSTLY_SECONDS and spent < patience:
                    gauge(point)  # learns how many digits are lost
            except Exception:
                if depth < 16:
                    spent = 0.0  # off the paths that matter, it may fail as it likes
                else:
                    break
            depth = further
            # One slow call may be the garbage collector's.
            slow = spent > max(patience, 8 * gauge.seconds)
            if (slow and previous > patience / 5) or depth > Reach((deepest,) * count, gauge).of(0):
                break
            previous = spent
        depths.append(float(depth))
    if isinstance(gauge, FunctionGauge) and gauge.seconds > COSTLY_SECONDS:
        gauge.frugal = True
    reach = Reach(tuple(depths), gauge)
    if count == 2 and not gauge.rounds and not reach.costly:
        # Terms may cancel in some directions only. That must be seen before it is too deep to see.
        for deep, share, side in product((8, 64), (1, 3 / 8, 1 / 8), (1, -1)):
            point = statement.point(*(_irregular(deep), _irregular(deep * share))[::side])
            if point in reach and statement.allows(point):
                gauge(point)
    return reach


def _irregular(depth: float) -> Fraction:
    """A depth just short of this one. At powers of ten, sin(pi/h) would always be 0."""
    return Fraction(math.floor(16 * depth), 16) - Fraction(1, 64)


def _descent(small_steps: bool, start: float) -> Iterator[float]:
    depth = start
    while True:
        yield depth
        depth = (
            max(depth + start / 2, 1.2 * depth) if small_steps else depth * (2 if depth < 16 else 4)
        )


def sample_at(meter: Meter, reach: Reach, path: Path, depth: float) -> Sample | None:
    point = path.point(_irregular(depth))
    if point is None or point not in reach or not meter.statement.allows(point):
        return None
    return meter(point)


def farthest(reach: Reach, path: Path) -> float:
    """The greatest depth of the path's leader that is within reach."""
    depth = reach.of(path.leader)
    if path.alpha is not None:
        depth = min(depth, reach.of(1) / float(path.alpha))
    return min(depth, path.limit)


def walk(meter: Meter, reach: Reach, path: Path) -> Track:
    """Descend until the reach or round-off ends the path, then sample its last stretch evenly."""
    track = Track(path)
    start = 1 / min(1.0, float(path.alpha or 1))
    last_read = None
    stops = [] if reach.costly and not meter.error.rounds else _descent(meter.error.rounds, start)
    passed: list[Sample] = []
    for depth in stops:
        depth = min(depth, farthest(reach, path))
        sample = sample_at(meter, reach, path, depth) if depth >= 0.25 else None
        if sample is not None and sample.resolved:
            last_read = depth
        elif last_read is not None:
            last_read = _last_readable(meter, reach, path, last_read, depth)
            passed += [sample] if sample else []
            break
        passed += [sample] if sample else []
        if depth >= farthest(reach, path):
            break
    end = last_read or farthest(reach, path)
    shrink = 2 if end > 40 * start else 1.4 if end > 8 * start else 1.25
    depths = [end / shrink**k for k in reversed(range(5 if reach.costly else 6))]
    closing = [s for d in depths if d >= 0.25 and (s := sample_at(meter, reach, path, d))]
    if closing:
        first, last = track.depth(closing[0]), track.depth(closing[-1])
        earlier = [sample for sample in passed if track.depth(sample) < first / 1.15]
        later = [s for s in passed if track.depth(s) > last and not s.resolved]
        if later and (beyond := sample_at(meter, reach, path, 1.1 * track.depth(later[-1]))):
            later += [] if beyond.resolved else [beyond]
        passed = [*earlier, *closing, *later]
    by_depth = {track.depth(sample): sample for sample in passed}
    track.samples = [by_depth[depth] for depth in sorted(by_depth)]
    return track


def _last_readable(meter: Meter, reach: Reach, path: Path, good: float, bad: float) -> float:
    for _ in range(0 if meter.error.rounds else 3):
        middle = math.sqrt(good * bad)
        sample = sample_at(meter, reach, path, middle)
        good, bad = (middle, bad) if sample and sample.resolved else (good, middle)
    return good
