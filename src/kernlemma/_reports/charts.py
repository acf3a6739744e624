"""The geometry of a plot for inline SVG. A report has hundreds, and these take 2 kB each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from .._base.result import Curve, Plot
from .palette import colours

WIDTH, HEIGHT = 420, 250
LEFT, RIGHT, TOP, BOTTOM = 56, 406, 8, 208
_LARGEST = 1e300  # so that a span is a float too
_NEUTRAL = "currentColor"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: int
    end: int

    def place(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """Three to seven round values, each with its place."""
        least = (self.high - self.low) / 7
        power = math.floor(math.log10(least))
        step = next(s for s in (m * 10.0**power for m in (1, 2, 5, 10)) if s >= least)
        values = [k * step for k in range(math.ceil(self.low / step), int(self.high // step) + 1)]
        return [(self.place(value), f"{value:.12g}".replace("-", "−")) for value in values]


@dataclass(frozen=True)
class Mark:
    """A curve's SVG path, or a legend's sample of it."""

    label: str
    style: str
    colour: str
    path: str = ""


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    legend: tuple[Mark, ...]


def chart(plot: Plot) -> Chart:
    points = [p for curve in plot.curves for p in zip(curve.x, curve.y, strict=True) if _finite(p)]
    x = _axis([p[0] for p in points], LEFT, RIGHT)
    y = _axis([p[1] for p in points], BOTTOM, TOP)
    marks = [
        Mark(curve.label, curve.style, colour, _path(curve, x, y))
        for curve, colour in zip(plot.curves, colours(plot), strict=True)
    ]
    return Chart(x, y, tuple(marks), _legend(marks))


def _finite(point: tuple[float, float]) -> bool:
    return all(abs(value) < _LARGEST for value in point)


def _axis(values: Sequence[float], start: int, end: int) -> Axis:
    low, high = min(values, default=0), max(values, default=0)
    size, margin = max(abs(low), abs(high)), (high - low) / 25
    # Values that agree to six digits are drawn level, so that no round-off fills the frame.
    if high - low <= max(1e-6 * size, 1 / _LARGEST):
        margin = size / 2 if size > 1 / _LARGEST else 1
    return Axis(low - margin, high + margin, start, end)


def _path(curve: Curve, x: Axis, y: Axis) -> str:
    """A line breaks where a value is missing. A lone point is a stroke of no length."""
    strokes = []
    for finite, run in groupby(zip(curve.x, curve.y, strict=True), _finite):
        if finite:
            places = [
                place for place, _ in groupby(f"{x.place(a):g} {y.place(b):g}" for a, b in run)
            ]
            lone = curve.style == "points" or len(places) == 1
            strokes += [f"M{place}h0" for place in places] if lone else ["M" + " ".join(places)]
    return "".join(strokes)


def _legend(marks: Sequence[Mark]) -> tuple[Mark, ...]:
    """Where labels pair a kind of line with a colour's group, name each kind and group once."""
    parts = [(mark, mark.label.split(", ", 1)) for mark in marks if ", " in mark.label]
    kinds = dict.fromkeys(Mark(kind, mark.style, _NEUTRAL) for mark, (kind, _) in parts)
    groups = dict.fromkeys(Mark(group, "line", mark.colour) for mark, (_, group) in parts)
    told_apart = len(kinds) == len({kind.style for kind in kinds})
    if len(parts) == len(marks) and told_apart and len(kinds) + len(groups) < len(marks):
        return (*kinds, *groups)
    return tuple(marks)
