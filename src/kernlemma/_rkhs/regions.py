"""A function's steepest slope and mean squared error over a segment or a ball."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from .._base.accuracy import Reading
from .._base.arithmetic import Array, sign
from .._base.errors import Inconclusive, InputError, unknown
from .._base.evaluator import evaluate
from .expansion import Expansion
from .formulas import evaluated, exact, expression
from .gram import Atom, gram
from .kernel import in_dimension, polynomial_degree
from .kinks import switches
from .panels import Panels, panels, parts
from .points import Point, as_point
from .quadrature import rule
from .variables import at, coordinate, point

MAX_NODES = 20_000
_HAIR = Fraction(1, 2**80)


@dataclass(frozen=True)
class Region:
    """The image of a unit ball: centre + Σ tⱼ·axisⱼ with ‖t‖ ≤ 1. A segment has one axis."""

    centre: Point
    axes: tuple[Point, ...]

    def at(self, t: Sequence[Any]) -> Point:
        steps = zip(self.centre, *self.axes, strict=True)
        t = [Fraction(value) for value in t]
        return tuple(
            exact(c + sum(a * b for a, b in zip(t, rest, strict=True))) for c, *rest in steps
        )


def read_region(segment: Any, ball: Any, dimension: int) -> Region:
    if (segment is None) == (ball is None) or len(ball if segment is None else segment) != 2:
        raise InputError("give either segment=(start, end) or ball=(centre, radius)")
    if ball is None:
        ends = list(zip(*(as_point(end, dimension) for end in segment), strict=True))
        return Region(tuple((a + b) / 2 for a, b in ends), (tuple((b - a) / 2 for a, b in ends),))
    radius = exact(ball[1])
    if sign(radius) < 0:
        raise InputError("the ball's radius is negative")
    axes = tuple(tuple(radius * int(i == j) for j in range(dimension)) for i in range(dimension))
    return Region(as_point(ball[0], dimension), axes)


def read_target(target: Any, dimension: int) -> sp.Expr:
    formula = expression(target)
    names = {f"x{j + 1}": coordinate("x", j) for j in range(dimension)}
    names |= {"x": names["x1"]} if dimension == 1 else {}
    for found in formula.free_symbols:
        if found.name not in names:
            raise unknown("coordinate", found.name, names)
    return formula.xreplace({found: names[found.name] for found in formula.free_symbols})


def resolution(f: Expansion, region: Region) -> int:
    """How many nodes along an axis it takes not to step over a feature of the function."""
    degree = polynomial_degree(f.kernel, len(region.centre))
    if degree is not None:
        return degree + 1
    # The kernel's length scale, from how fast a function of norm 1 can change.
    atoms = [Atom(region.centre), *_gradient(f, region, [0] * len(region.axes))]
    try:
        height, *slopes = map(float, gram(f.kernel, f.arithmetic, atoms, atoms).diagonal())
    except InputError:  # a kernel with no tangents has no such scale
        return 4
    radius = math.hypot(*map(float, region.axes[0]))
    return 4 + math.ceil(min(3 * radius * math.sqrt(max(slopes) / (height or 1)), MAX_NODES))


def require_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise Inconclusive(f"the region would need more than {MAX_NODES} points")


def panels_for(f: Expansion, target: sp.Expr, region: Region, digits: int) -> Panels:
    """What a rule needs, so that it misses no part of the function or the target."""
    formula, dimension = f.kernel._formula, len(region.centre)
    whole, x = in_dimension(formula, dimension), point("x", dimension)
    is_kinked = switches(at(whole, x, point("z", dimension)))
    sections = [at(whole, x, z) for z in {atom.point for atom in f.atoms} if is_kinked]
    trees = parts(formula, dimension) + parts(evaluated(target), dimension)
    return panels(trees, "ball", region.centre, region.axes, digits, sections)


def mean_square(
    f: Expansion, target: sp.Expr, region: Region, order: int, cuts: tuple[Fraction, ...]
) -> Reading:
    """The mean of (f - target)² by a Gauss rule."""
    arithmetic = f.arithmetic
    chosen = rule("ball", len(region.axes), order, arithmetic.digits, cuts)
    nodes, weights = zip(*chosen, strict=True)
    points = [region.at(node) for node in nodes]
    coordinates = {coordinate("x", j): row for j, row in enumerate(arithmetic.array(points).T)}
    values, errors = np.array(f.readings([Atom(x) for x in points]), dtype=object).T
    misfits = np.subtract(values, evaluate(target, arithmetic, coordinates))
    shares = arithmetic.array(weights)
    return sum(shares * misfits * misfits), sum(shares * errors * (2 * abs(misfits) + errors))


def grid(f: Expansion, region: Region) -> Array:
    """Points that fill the unit ball and its boundary, several to each feature and each sample."""
    from scipy.stats import qmc

    rank = len(region.axes)
    count = (
        8 * rank * (len({atom.point for atom in f.atoms}) + resolution(f, region) ** min(rank, 3))
    )
    require_nodes(count)
    if rank == 1:
        return np.linspace(-1, 1, count + 1)[:, None]
    cube = 2 * qmc.Halton(rank, scramble=False).random(count) - 1
    return cube / np.maximum(1, np.linalg.norm(cube, axis=1))[:, None]


def steepest(f: Expansion, region: Region, nodes: Array) -> Reading:
    """The largest ‖∇f‖ at the nodes."""
    return max(_slopes(f, region, nodes), key=lambda slope: f.arithmetic.midpoint(slope[0]))


def climb(f: Expansion, region: Region, nodes: Array) -> Array:
    """Local maxima of ‖∇f‖, reached from each high node that tops its neighbours."""
    from scipy.optimize import minimize
    from scipy.spatial import KDTree

    def middles(places: Array) -> Array:
        return np.array([f.arithmetic.midpoint(value) for value, _ in _slopes(f, region, places)])

    def fold(angle: Array) -> Array:
        # Maps all of space on the ball, and makes a maximum on its boundary a smooth one.
        return angle * np.sinc(np.linalg.norm(angle) / np.pi)

    heights = middles(nodes)
    top = heights.max() or 1
    heights = (heights / top).astype(float)
    _, neighbours = KDTree(nodes).query(nodes, k=2 * nodes.shape[1] + 1)
    peaks = np.flatnonzero((heights >= heights[neighbours].max(axis=1)) & (heights >= 0.8))
    summits = [nodes[heights.argmax()]]
    for node in nodes[peaks[np.argsort(-heights[peaks])[:12]]]:
        radius = float(np.linalg.norm(node))
        # Start just inside: the boundary itself is always stationary.
        start = node * math.asin(min(radius, 0.9999)) / (radius or 1)
        found = minimize(
            lambda angle: -float(middles(fold(angle)[None])[0] / top),
            start,
            jac="3-point",
            tol=1e-8,
        )
        summits.append(fold(found.x))
    return np.array(summits)


def _gradient(f: Expansion, region: Region, t: Sequence[float]) -> list[Atom]:
    nodes = [Fraction(value) for value in t]
    if switches(f.kernel._formula):  # a slope is read beside a kink, never on it
        nodes = [
            value + _HAIR * (Fraction(1, 7) ** (j + 1) - value) for j, value in enumerate(nodes)
        ]
    x = region.at(nodes)
    return [Atom(x, (j,)) for j in range(len(x))]


def _slopes(f: Expansion, region: Region, nodes: Array) -> list[Reading]:
    readings = f.readings([atom for node in nodes.tolist() for atom in _gradient(f, region, node)])
    values, errors = np.array(readings, dtype=object).T.reshape(2, len(nodes), -1)
    squares = f.arithmetic.function("abs")((values * values).sum(axis=1))
    return list(zip(f.arithmetic.function("sqrt")(squares), errors.sum(axis=1), strict=True))
