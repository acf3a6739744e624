"""The error and the bound along one path to the limit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import mpmath

from .evaluable import LARGEST_LOG, Evaluable, Formula, Reading, log10
from .monomials import power_text
from .reach import Reach, irregular
from .statement import Point, Statement
from .trend import Trend, trend


@dataclass(frozen=True)
class Path:
    label: str
    point: Callable[[Fraction], Point | None]  # at a depth; None where it has no point
    alpha: Fraction | None = None
    leader: int = 0  # the parameter whose depth counts along the path
    limit: float = math.inf  # the depth at which it ends
    noise: float = 0.0  # in the logarithms, from the choice of its points
    peaks: bool = False  # whether it keeps to the peaks of an oscillation
    on_kink: bool = False  # whether terms may cancel on it, though not beside it


def ray_label(statement: Statement, alpha: Fraction) -> str:
    first, second = statement.parameters
    return f"{second} = {'' if first.grows == second.grows else '1/'}{power_text(first, alpha)}"


def ray(statement: Statement, alpha: Fraction) -> Path:
    return Path(
        ray_label(statement, alpha), lambda depth: statement.point(depth, alpha * depth), alpha
    )


def only_path(statement: Statement) -> Path:
    """The path of a statement that has one free parameter."""
    (parameter,) = statement.parameters
    given = statement.equations()[: len(statement.along)]
    label = ", ".join(given) or f"{parameter} -> {'oo' if parameter.grows else '0'}"
    return Path(label, statement.point)


@dataclass(frozen=True)
class Sample:
    point: Point
    error: Reading
    bound: Reading

    @cached_property
    def resolved(self) -> bool:
        return all(
            side.resolved and not LARGEST_LOG < abs(log10(side.size)) < math.inf
            for side in (self.error, self.bound)
        )

    @property
    def bound_vanishes(self) -> bool:
        """Whether the bound cannot be told from 0, though the error can."""
        return (
            self.error.resolved
            and not (self.bound.resolved and self.bound.size)
            and log10(self.bound.size) < log10(self.error.size) - 1000
        )

    @cached_property
    def ratio(self) -> float:
        """The logarithm of error/bound, or of a ceiling on it."""
        if not self.error.size:
            return -math.inf
        if not (self.bound.resolved and self.bound.size):
            return math.inf
        return log10(mpmath.fdiv(self.error.size, self.bound.size, prec=70))


class Sides:
    """Both sides of a statement. Without a bound, the error is compared with 1."""

    def __init__(self, statement: Statement, error: Evaluable) -> None:
        self.statement = statement
        self.error = error
        self.bound = None if statement.bound is None else Formula(statement, statement.bound)
        self.zeros: set[Point] = set()  # of the bound alone, which no trend takes in

    def __call__(self, point: Point) -> Sample:
        return self._sample(point, self.error(point))

    def _sample(self, point: Point, error: Reading) -> Sample:
        sample = Sample(point, error, self.bound(point) if self.bound else Reading(mpmath.mpf(1)))
        if sample.bound_vanishes and self.statement.allows(point):
            self.zeros.add(point)
        return sample

    def glance(self, point: Point) -> float:
        """The logarithm of error/bound, unchecked; -inf where it has none or is not allowed."""
        if not self.statement.allows(point):
            return -math.inf
        sample = self._sample(point, self.error.glance(point))
        return sample.ratio if sample.resolved else -math.inf


@dataclass
class Trace:
    path: Path
    samples: list[Sample] = field(default_factory=list)  # by increasing depth
    plateau: float = -math.inf  # a level at which error/bound has settled on another path
    doubted: bool = False  # whether growth on it may be a passing one

    def depth(self, sample: Sample) -> float:
        return float(sample.point[self.path.leader])

    @property
    def read(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.resolved]

    @property
    def vanishes(self) -> bool:
        """Whether the error cannot be told from 0 anywhere on the path."""
        return len(self.samples) >= 3 and all(
            s.error.nothing
            or not s.error.size
            or (not s.error.resolved and log10(s.error.size) < -100)
            for s in self.samples
        )

    @property
    def bound_vanishes(self) -> bool:
        return len(self.samples) >= 3 and all(s.bound_vanishes for s in self.samples[-3:])

    def _trend(self, value: Callable[[Sample], float]) -> Trend:
        read = self.read
        noise = self.path.noise + max((sample.error.noise for sample in read[-4:]), default=0)
        depths, logs = [self.depth(s) for s in read], [value(s) for s in read]
        found = trend(depths, logs, noise)
        if found.course == "unsettled" and read and read[-1].error.noise > 1e-7:
            return trend(depths[:-1], logs[:-1], noise)  # the last is too near the round-off floor
        return found

    @property
    def error(self) -> Trend:
        return self._trend(lambda sample: log10(sample.error.size))

    @property
    def bound(self) -> Trend:
        return self._trend(lambda sample: log10(sample.bound.size))

    @property
    def ratio(self) -> Trend:
        ends = [sample.ratio for sample in self.read[-3:]]
        if self.vanishes or ends == [-math.inf] * 3:
            return Trend("falls")
        if ends == [math.inf] * 3 or self.bound_vanishes:
            return Trend("grows")
        found = self._trend(lambda sample: sample.ratio)
        ceilings = [s.ratio for s in self.samples[-3:] if not s.resolved]
        highest = max((s.ratio for s in self.read), default=0.0)
        if found.course != "grows" and len(ceilings) >= 2 and max(ceilings) < highest - 20:
            return Trend("falls")  # the error has dropped out of sight, far below the bound
        if found.course == "unsettled" and len(self.read) >= 4:
            before, last = (sample.ratio for sample in self.read[-2:])
            if last < min(before + 0.1, self.plateau + 0.1):
                return Trend("bounded")
        # A fit may promise growth further down, but a witness must show it.
        unseen = len(self.read) >= 4 and self.read[-1].ratio <= self.read[-4].ratio
        return Trend("unsettled") if (self.doubted or unseen) and found.course == "grows" else found


def _descent(small_steps: bool, start: float) -> Iterator[float]:
    depth = start
    while True:
        yield depth
        depth = (
            max(depth + start / 2, 1.2 * depth) if small_steps else depth * (2 if depth < 16 else 4)
        )


def sample_at(sides: Sides, reach: Reach, path: Path, depth: float) -> Sample | None:
    point = path.point(irregular(depth))
    if point is None or point not in reach or not sides.statement.allows(point):
        return None
    return sides(point)


def farthest(reach: Reach, path: Path) -> float:
    """The greatest depth of the path's leader that is within reach."""
    depth = reach.of(path.leader)
    if path.alpha is not None:
        depth = min(depth, reach.of(1) / float(path.alpha))
    return min(depth, path.limit)


def follow(sides: Sides, reach: Reach, path: Path) -> Trace:
    """Descend until the reach or round-off ends the path, then sample its last stretch evenly."""
    trace = Trace(path)
    start = 1 / min(1.0, float(path.alpha or 1))
    last_read = None
    stops = [] if reach.costly and not sides.error.rounds else _descent(sides.error.rounds, start)
    passed: list[Sample] = []
    for depth in stops:
        depth = min(depth, farthest(reach, path))
        sample = sample_at(sides, reach, path, depth) if depth >= 0.25 else None
        if sample is not None and sample.resolved:
            last_read = depth
        elif last_read is not None:
            last_read = _last_readable(sides, reach, path, last_read, depth)
            passed += [sample] if sample else []
            break
        passed += [sample] if sample else []
        if depth >= farthest(reach, path):
            break
    end = last_read or farthest(reach, path)
    shrink = 2 if end > 40 * start else 1.4 if end > 8 * start else 1.25
    depths = [end / shrink**k for k in reversed(range(5 if reach.costly else 6))]
    closing = [s for d in depths if d >= 0.25 and (s := sample_at(sides, reach, path, d))]
    if closing:
        first, last = trace.depth(closing[0]), trace.depth(closing[-1])
        earlier = [sample for sample in passed if trace.depth(sample) < first / 1.15]
        later = [s for s in passed if trace.depth(s) > last and not s.resolved]
        if later and (beyond := sample_at(sides, reach, path, 1.1 * trace.depth(later[-1]))):
            later += [] if beyond.resolved else [beyond]
        passed = [*earlier, *closing, *later]
    by_depth = {trace.depth(sample): sample for sample in passed}
    trace.samples = [by_depth[depth] for depth in sorted(by_depth)]
    return trace


def _last_readable(sides: Sides, reach: Reach, path: Path, good: float, bad: float) -> float:
    for _ in range(0 if sides.error.rounds else 3):
        middle = math.sqrt(good * bad)
        sample = sample_at(sides, reach, path, middle)
        good, bad = (middle, bad) if sample and sample.resolved else (good, middle)
    return good
