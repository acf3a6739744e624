"""Say where a quantity is heading, from its logarithm at a few increasing depths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal

Course = Literal["grows", "level", "falls", "bounded", "unsettled"]


@dataclass(frozen=True)
class Trend:
    """The quantity behaves like 10^(slope * depth) * depth^logs, if `slope` has settled."""

    course: Course
    slope: float | None = None
    logs: float = 0.0
    doubt: float = 0.0  # in the slope


def trend(depths: Sequence[float], logs: Sequence[float], noise: float) -> Trend:
    if len(depths) < 4 or not all(map(math.isfinite, logs[-4:])):
        return Trend("unsettled")
    t, y = depths[-4:], logs[-4:]
    slopes = [(y[i + 1] - y[i]) / (t[i + 1] - t[i]) for i in range(3)]
    noise = 4 * (noise + 1e-14 * max(map(abs, y)))
    jitter = noise / min(b - a for a, b in pairwise(t))
    return (
        _logarithmic(t, slopes, jitter)
        or _power(t, slopes, jitter)
        or _irregular(depths, logs, slopes, noise)
    )


def _logarithmic(t: Sequence[float], slopes: Sequence[float], jitter: float) -> Trend | None:
    """A power times a power of the logarithm, if two overlapping fits give the same one."""
    bends = [math.log10(b / a) / (b - a) for a, b in pairwise(t)]
    earlier, later = ((slopes[i + 1] - slopes[i]) / (bends[i + 1] - bends[i]) for i in (0, 1))
    if abs(later) < 0.02 or abs(later - earlier) > 0.06 * abs(later):
        return None
    if abs(slopes[2] - slopes[1]) < 4 * jitter:
        return None
    slope = slopes[2] - later * bends[2]
    doubt = 3 * abs(later - earlier) * bends[1] + 20 * jitter
    leading = slope if abs(slope) > doubt else later
    return Trend("grows" if leading > 0 else "falls", slope, later, doubt)


def _power(t: Sequence[float], slopes: Sequence[float], jitter: float) -> Trend | None:
    """A pure power, if the slopes converge faster than a logarithm would let them."""
    before, change = slopes[1] - slopes[0], slopes[2] - slopes[1]
    bends = [math.log10(b / a) / (b - a) for a, b in pairwise(t)]
    slowest = 0.8 * (bends[2] - bends[1]) / (bends[1] - bends[0])
    if abs(change) <= 2 * jitter and abs(before) <= 200 * jitter:
        slope, doubt = slopes[2], 2 * jitter
    elif abs(change) <= min(slowest, 0.6) * abs(before) and abs(change) * t[3] < 0.1:
        shrink = change / before
        slope, doubt = slopes[2] + change * shrink / (1 - shrink), abs(change) + 2 * jitter
    else:
        return None
    course: Course = "level" if abs(slope) <= doubt else "grows" if slope > 0 else "falls"
    if course == "grows" and slope < 4 * doubt:
        return None
    return Trend(course, slope, 0.0, doubt)


def _irregular(
    depths: Sequence[float], logs: Sequence[float], slopes: Sequence[float], noise: float
) -> Trend:
    """No order has settled, but the course may be plain all the same."""
    rises = [b - a for a, b in pairwise(logs[-4:])]
    if slopes[2] <= slopes[1] <= slopes[0] and rises[0] < -noise and rises[2] < -0.3:
        return Trend("falls")
    if slopes[2] >= 1.2 * slopes[1] >= 1.44 * slopes[0] and rises[0] > 0.3:
        return Trend("grows")
    # The power of the logarithm that would give each rise.
    first, second, third = (
        rise / math.log10(b / a) for rise, (a, b) in zip(rises, pairwise(depths[-4:]), strict=True)
    )
    if abs(third) < min(0.15, 0.75 * abs(second)) and abs(second) < abs(first):
        return Trend("bounded")
    if len(logs) < 6 or not all(map(math.isfinite, logs[-6:])):
        return Trend("unsettled")
    if _is_turning_down(depths[-6:], logs[-6:]) and rises[2] > 0:
        return Trend("unsettled")
    # Far from the origin, a bounded factor hardly moves the slope of the chord.
    chords = [(y - logs[-6]) / (t - depths[-6]) for t, y in zip(depths[-3:], logs[-3:])]  # noqa: B905
    if abs(logs[-1] - logs[-6]) > 4 and max(chords) - min(chords) < 0.2 * abs(chords[-1]):
        return Trend("grows" if chords[-1] > 0 else "falls")
    half = len(logs) // 2
    turns = sum((b - a) * (c - b) < -(noise**2) for a, b, c in zip(logs, logs[1:], logs[2:]))  # noqa: B905
    if turns >= 2 and max(logs[half:]) <= max(logs[:half]) + 0.02:
        return Trend("bounded")
    if max(rises) < -0.1 and rises[2] <= 0.9 * rises[1]:
        return Trend("falls")
    return Trend("unsettled")


def _is_turning_down(depths: Sequence[float], logs: Sequence[float]) -> bool:
    """Whether the slope drops ever faster, as that of n²·0.999ⁿ does well before its summit."""
    slopes = [(b - a) / (t - s) for (s, a), (t, b) in pairwise(zip(depths, logs, strict=True))]
    drops = [a - b for a, b in pairwise(slopes)]
    return all(0 < a < b for a, b in pairwise(drops[-3:]))


def simplest(value: float, doubt: float) -> Fraction | None:
    """The fraction within `doubt` of the value, if one is so simple that chance is unlikely."""
    if abs(value) > 2000:  # the slope of an exponential
        return None
    for limit in (1, 2, 4, 6, 12, 10**2, 10**3, 10**4, 10**5, 10**6):
        if limit > 2 and 20 * doubt * limit**2 > 12:
            break
        fraction = Fraction(value).limit_denominator(limit)
        if abs(fraction - value) <= doubt < 0.1:
            return fraction
    return None
