"""Paths that follow the highest error/bound: on ridges, along edges, and over oscillations.

A violation can hide between the power paths: at lam = eps/3, at lam = eps/log(1/eps), just inside a
constraint, or in spikes that no grid meets.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise

from .paths import Path, Sides, Trace, farthest, ray_label
from .reach import Reach, irregular
from .statement import Point
from .trend import simplest

Height = Callable[[Fraction], float]

_FLAT = 1e-6
_MOST_HALVINGS = 400
_NEAR = tuple(Fraction(k, 4) + Fraction(1, 32) for k in range(-8, 9))
_FAR = tuple(Fraction(k) for k in (3, 4, 6, 9, 14, 22, 34))


def _halvings(sides: Sides, depth: Fraction) -> int:
    """How far to zoom in. At a pole this alone stops the climb, so it grows with the depth."""
    return 24 if sides.error.rounds else min(40 + int(10 * depth), _MOST_HALVINGS)


def _climb(
    height: Height, left: Fraction, top: Fraction, right: Fraction, halvings: int
) -> Fraction | None:
    """The local maximum in a bracket, or None if it is still rising when the halvings run out."""
    for _ in range(halvings):
        sides = [h for h in (height(left), height(right)) if h > -math.inf]
        if sides and height(top) - min(sides) < _FLAT:
            return top
        before, after = (left + top) / 2, (top + right) / 2
        if height(before) > max(height(top), height(after)):
            top, right = before, top
        elif height(after) > height(top):
            left, top = top, after
        else:
            left, right = before, after
    return top if halvings < _MOST_HALVINGS else None


def _peak(height: Height, grid: Sequence[Fraction], halvings: int) -> Fraction | None:
    """The best interior local maximum, or a spike that stands well clear of a slope."""
    triples = [t for t in zip(grid, grid[1:], grid[2:], strict=False) if height(t[1]) > -math.inf]

    def bulge(left: Fraction, middle: Fraction, right: Fraction) -> float:
        share = float((middle - left) / (right - left))
        return height(middle) - (1 - share) * height(left) - share * height(right)

    bulging = [t for t in triples if 1e-3 < bulge(*t) < math.inf]
    summits = [t for t in bulging if height(t[1]) >= max(height(t[0]), height(t[2]))]
    found = []
    if summits:
        found.append(_climb(height, *max(summits, key=lambda t: height(t[1])), halvings))
    close = [t for t in bulging if t[2] - t[0] <= 1 and t not in summits and bulge(*t) > 0.1]
    if close:
        left, middle, right = max(close, key=lambda t: bulge(*t))
        tilt = (height(right) - height(left)) / float(right - left)
        spike = _climb(
            lambda s: height(s) - tilt * float(s - middle), left, middle, right, halvings
        )
        if spike is None or height(spike) > max(height(left), height(right)) + 1:
            found.append(spike)
    if not found or None in found:
        return None
    return max(filter(None, found), key=height)


def _across(sides: Sides, reach: Reach, depth: Fraction, side: int = 1) -> Height:
    """error/bound against the second depth, with the first held; with side -1, the reverse."""

    @cache
    def height(other: Fraction) -> float:
        point = sides.statement.point(*(depth, other)[::side])
        return sides.glance(point) if point in reach else -math.inf

    return height


def ridge(sides: Sides, reach: Reach, path: Path) -> Path | None:
    """The ridge that runs beside a power path, if there is one."""
    statement, alpha = sides.statement, path.alpha
    assert alpha is not None

    heights = partial(_across, sides, reach)

    def grid(depth: Fraction) -> list[Fraction]:
        offsets = sorted([*_NEAR, *_FAR, *(-offset for offset in _FAR)])
        return [alpha * depth + s for s in offsets if abs(s) < max(1.0, float(alpha * depth / 8))]

    @cache
    def point(depth: Fraction) -> Point | None:
        second = _peak(heights(depth), grid(depth), _halvings(sides, depth))
        return None if second is None else statement.point(depth, second)

    end = farthest(reach, path) * 0.8
    deepest = Fraction(math.floor(16 * end), 16)
    if _peak(heights(deepest), grid(deepest), halvings=10) is None:
        return None
    return Path(f"a ridge near {ray_label(statement, alpha)}", point, limit=end, noise=10 * _FLAT)


def trough(sides: Sides, reach: Reach, path: Path) -> list[Path]:
    """Two multiples of a power path, side by side, on which error/bound is far below the rest."""
    statement, alpha = sides.statement, path.alpha
    assert alpha is not None
    depth = irregular(0.8 * farthest(reach, path))
    height = _across(sides, reach, depth)
    steps = 2 if reach.costly else 16
    shifts = [Fraction(k, steps) + Fraction(1, 64) for k in range(-2 * steps, 2 * steps)]
    points = {shift: statement.point(depth, alpha * depth + shift) for shift in shifts}
    shifts = [s for s in shifts if points[s] in reach and statement.allows(points[s])]
    heights = {shift: height(alpha * depth + shift) for shift in shifts}
    low = max(heights.values(), default=0) - 2

    def multiple(shift: Fraction) -> Path:
        second, power = ray_label(statement, alpha).split(" = ")
        factor = 10 ** float(shift if statement.parameters[1].grows else -shift)
        label = f"{second} = {factor:.3g}*{power}"
        return Path(label, lambda u: statement.point(u, alpha * u + shift), alpha)

    deep = {(a, b): top for a, b in pairwise(shifts) if (top := max(heights[a], heights[b])) < low}
    return [multiple(shift) for shift in min(deep, key=deep.__getitem__, default=())]


def humps(sides: Sides, reach: Reach) -> list[Fraction]:
    """The alphas of local maxima of error/bound that last to the end of the reach.

    A band too narrow for any grid to meet at depth is still a broad hump in the shallows.
    """
    found = []
    for side in (1, -1):
        heights = partial(_across, sides, reach, side=side)
        start = Fraction(12)
        grid = [start + Fraction(k, 2) - Fraction(67, 64) for k in range(100)]
        for top in _summits(heights(start), grid)[:3]:
            depth, drift = start, top / start
            while (4 * depth, 5 * top)[::side] in reach and depth < 2**16:
                height = heights(4 * depth)
                width = 24 if depth == start else 4
                around = [
                    top + 3 * depth * drift + Fraction(k, 2) for k in range(-width, width + 1)
                ]
                summits = _summits(height, around)
                if not summits:
                    break
                near = summits[0] - Fraction(1, 2), summits[0], summits[0] + Fraction(1, 2)
                peak = _climb(height, *near, halvings=4) or summits[0]
                depth, drift, top = 4 * depth, (peak - top) / (3 * depth), peak
            else:
                found.append(
                    simplest(float(drift**side), float(drift**side / depth)) or drift**side
                )
    return found


def _summits(height: Height, grid: Sequence[Fraction]) -> list[Fraction]:
    """The local maxima on a grid, the highest first."""
    tops = [
        middle
        for left, middle, right in zip(grid, grid[1:], grid[2:], strict=False)
        if height(middle) >= max(height(left), height(right))
        and -math.inf < min(height(left), height(right)) < height(middle) - 1e-9
    ]
    return sorted(tops, key=height, reverse=True)


def oscillates(sides: Sides, reach: Reach, trace: Trace) -> bool:
    """Whether error/bound bends to and fro on the path, on a short stretch or a long one."""
    end = min(farthest(reach, trace.path), 5 if sides.error.rounds else 40)
    if trace.read and not trace.samples[-1].resolved:
        end = min(end, trace.depth(trace.read[-1]))
    for step in (Fraction(1, 128), Fraction(math.floor(end * 4), 64) + Fraction(1, 128)):
        depths = [Fraction(math.floor(16 * end), 16) - k * step for k in range(1, 13)]
        points = sorted({p for depth in depths if depth > 0 and (p := trace.path.point(depth))})
        heights = [(float(point[trace.path.leader]), sides.glance(point)) for point in points]
        if sum(a != b for a, b in pairwise(math.isfinite(h) for _, h in heights)) >= 3:
            return True
        known = [pair for pair in heights if math.isfinite(pair[1])]
        rises = [(b - a) / (t - s) * step for (s, a), (t, b) in pairwise(known) if t != s]
        bends = [b - a for a, b in pairwise(rises) if abs(b - a) > 2e-3 + 1e-9 * abs(a)]
        if sum(a * b < 0 for a, b in pairwise(bends)) >= 3:
            return True
    return False


def envelope(sides: Sides, reach: Reach, path: Path) -> Path:
    """The path's points at which an oscillating error/bound peaks."""

    @cache
    def height(depth: Fraction) -> float:
        point = path.point(depth)
        return sides.glance(point) if point and point in reach else -math.inf

    @cache
    def point(depth: Fraction) -> Point | None:
        step = Fraction(1, 8) if depth > 12 else Fraction(1, 128)
        grid = [depth - k * step for k in reversed(range(25))]
        triples = list(zip(grid, grid[1:], grid[2:], strict=False))
        # Heights are compared with their neighbours', since the envelope itself may slope.
        summits = [t for t in triples if height(t[1]) >= max(height(t[0]), height(t[2]))]
        best = max(summits or triples, key=lambda t: height(t[1]))
        top = _climb(height, *best, _halvings(sides, depth))
        return None if top is None else path.point(top)

    limit = min(farthest(reach, path), 64 if len(reach.depths) == 1 else 8)
    label = f"{path.label}, at the peaks of an oscillation"
    return replace(path, peaks=True, label=label, point=point, limit=limit, noise=10 * _FLAT)


def edges(sides: Sides, reach: Reach) -> Iterator[Path]:
    """For each constraint, the points just inside it."""
    for relation in sides.statement.where:
        for leader in (0, 1):
            alone = replace(sides.statement, where=(relation,))
            label = f"the edge of {relation}"
            path = Path(label, _edge(sides, reach, alone.allows, leader), None, leader, noise=1e-5)
            if sum(path.point(Fraction(depth)) is not None for depth in (2, 3, 8, 64)) >= 2:
                yield path


def _edge(
    sides: Sides, reach: Reach, allows: Callable[[Point], bool], leader: int
) -> Callable[[Fraction], Point | None]:
    @cache
    def point(depth: Fraction) -> Point | None:
        def at(other: Fraction) -> Point:
            return sides.statement.point(*((other, depth) if leader else (depth, other)))

        # The parameter that leads is the shallower one, give or take a constant factor.
        most = Fraction(math.floor(16 * reach.of(1 - leader)), 16)
        grid = [other for k in range(24) if (other := depth * 2**k * Fraction(5, 8)) < most]
        crossings = (p for p in pairwise([*grid, most]) if allows(at(p[0])) != allows(at(p[1])))
        crossing = next(crossings, None)
        if crossing is None:
            return None
        inner, outer = crossing if allows(at(crossing[0])) else crossing[::-1]
        seen = -math.inf
        for halving in range(_halvings(sides, depth) + 24):
            middle = (inner + outer) / 2
            inner, outer = (middle, outer) if allows(at(middle)) else (inner, middle)
            if halving % 6 == 0 and abs(inner - outer) < 1e-3:
                seen, before = sides.glance(at(inner)), seen
                if seen > -math.inf and seen - before < _FLAT:
                    return at(inner)
        return at(inner) if _halvings(sides, depth) < _MOST_HALVINGS else None

    return point
