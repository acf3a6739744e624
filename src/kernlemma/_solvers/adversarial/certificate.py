"""A proof, in ball arithmetic, that no attack on a sample does more harm than the search found.

Branch and bound on Taylor models. A segment is one patch; a disc is its inside and eight arcs.
A cell is expanded about the peak that it holds, so concavity there closes the bound at once,
however many digits are asked for.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import flint
import numpy as np
from flint import arb, arb_mat, arb_series, fmpq, fmpq_mat

from ..._base.arithmetic import Array, Balls
from ..._base.evaluator import Program
from ..._rkhs.kernel import in_dimension, value_of
from .balls import Ball, Face
from .features import Attack, Mixture, Values, has_cusp

MAX_DIMENSION = 2
_MAX_CELLS = 10_000  # for each ball, counted in cells of the lowest order
_FIRST_ORDER = {1: 8, 2: 4}
_LAST_ORDER = {1: 256, 2: 16}
_OUTLINE_ORDER = 10

Terms = list[list[arb]]
Curves = list[list[arb_series]]
Box = tuple[tuple[arb, arb], ...]
Arc = tuple[int, int, int]  # the larger coordinate, and the signs of the larger and the smaller


class Cell(NamedTuple):
    box: Box
    arc: Arc | None  # None where the box's coordinates are the offset's own
    order: int


class OutOfReach(Exception):
    """No proof was found. `missed` is an attack that does more harm, if that was the reason."""

    def __init__(self, missed: Attack | None = None) -> None:
        self.missed = missed


class Residual:
    """y - f on one sample's ball. Use it while the features' arithmetic is active."""

    def __init__(
        self, features: Values, ball: Ball, f: Mixture, sample: int, peaks: Sequence[Attack]
    ) -> None:
        self.features, self.ball, self.f, self.sample = features, ball, f, sample
        self.peaks = [peak.offset for peak in peaks if peak.sample == sample]
        formula = features.problem.kernel._formula
        self.program = Program([in_dimension(formula, ball.dimension)])
        self.centres, self.coefficients = features.points(f.attacks).T, f.coefficients
        self.is_analytic = not has_cusp(formula, ball.dimension)
        self.outline: Terms | None = None
        if self.is_analytic:
            self.is_analytic = self._taylor([arb(0)] * ball.dimension, None, 3) is not None
        if self.is_analytic and ball.dimension == 2:
            self.outline = self._outline()

    def prove(self, level: arb) -> None:
        """Show that |y - f| ≤ level on the whole ball, or raise `OutOfReach`."""
        dimension = self.ball.dimension
        cells = [Cell(((arb(-1), arb(1)),) * dimension, None, _FIRST_ORDER[dimension])]
        if dimension == 2:
            arcs = product((0, 1), (1, -1), (1, -1))
            cells += [Cell(((arb(0), arb(1)),), arc, _FIRST_ORDER[1]) for arc in arcs]
        work = 0.0
        while cells:
            cell = cells.pop(0)
            work += cell.order / 4 if len(cell.box) == 2 else max(1, cell.order / 16)
            if work > _MAX_CELLS:
                raise OutOfReach
            cells += self._examine(cell, level)

    def _examine(self, cell: Cell, level: arb) -> list[Cell]:
        """Nothing if the cell is settled; otherwise the cells that take its place."""
        box, arc, order = cell
        if arc is None and self._is_outside(box):
            return []
        anchor = self._anchor(cell)
        terms = self._model(box, arc, anchor, order)
        if terms is None:
            return [] if arc and self._is_low_around(cell, level) else _split(cell)
        if abs(terms[0][0]) > level:
            offset = np.array(self._arc(anchor[0], arc) if arc else anchor)
            if arc or self.ball.norm(offset) <= 1:
                offset = self.ball.move(offset, Face(offset[:0]))
                raise OutOfReach(Attack(self.sample, 1 if terms[0][0] > 0 else -1, offset))
        reaches = [(low - a, high - a) for (low, high), a in zip(box, anchor, strict=True)]
        radius = max(end.abs_upper() for ends in reaches for end in ends)
        sizes = [sum(map(abs, row)) * radius**k for k, row in enumerate(terms)]
        if _height(terms, reaches, radius) <= level:
            return []
        # Inside a disc only a critical point can be a maximum; the arcs cover the rest.
        drift = sum(k * size for k, size in enumerate(sizes) if k > 1) / radius
        if len(box) == 2 and any(abs(slope) > drift for slope in terms[1]):
            return []
        # Where the remainder is all that stands in the way, a higher order beats a finer cut.
        is_flat = not sizes[-1].abs_upper() < sum(sizes[1:-1])
        is_small = box[0][1] - box[0][0] <= 0.25 * len(box)
        if self.is_analytic and is_flat and is_small and order < _LAST_ORDER[len(box)]:
            return [cell._replace(order=2 * order)]
        return _split(cell)

    def _is_outside(self, box: Box) -> bool:
        nearest = np.array([min(max(arb(0), low), high) for low, high in box])
        return self.ball.norm(nearest) > 1 + 1e-12

    def _is_low_around(self, cell: Cell, level: arb) -> bool:
        """For an arc that is not smooth at an end: bound the residual on the box around it."""
        assert cell.arc
        ends = zip(*(self._arc(t, cell.arc) for t in cell.box[0]), strict=True)
        around = Attack(self.sample, 1, np.array([a.union(b) for a, b in ends]))
        return abs(self.features.residuals(self.f, [around])[0]) <= level

    def _anchor(self, cell: Cell) -> list[arb]:
        """The point of the cell nearest to a peak in it or beside it, or else its centre."""
        centre = [((low + high) / 2).mid() for low, high in cell.box]
        spots: list[Any] = self.peaks
        if cell.arc:
            major, side, turn = cell.arc
            outer = [u for u in self.peaks if u[major] * side > 0 and self.ball.norm(u) > 0.999]
            spots = [[(u[1 - major] * turn / abs(u[major])).mid()] for u in outer]

        def distance(spot: Sequence[arb]) -> float:
            return max(abs(float(a - b)) for a, b in zip(spot, centre, strict=True))

        nearest = min(spots, key=distance, default=centre)
        if distance(nearest) > 0.55 * float(cell.box[0][1] - cell.box[0][0]):
            return centre
        return [min(max(a, low), high) for a, (low, high) in zip(nearest, cell.box, strict=True)]

    def _model(self, box: Box, arc: Arc | None, anchor: list[arb], order: int) -> Any:
        """Taylor coefficients at the anchor, by degree; the last are enclosed over the box."""
        order = order if self.is_analytic else 2
        along = self._along_outline if self.outline and order <= _OUTLINE_ORDER else None
        over = self._taylor([low.union(high) for low, high in box], arc, order, along)
        at = over and self._taylor(anchor, arc, order - 1)
        return at and [*at, over[-1]]

    def _outline(self) -> Terms | None:
        """One model for the whole ball, if it is tight.

        By Taylor's theorem its derivatives enclose the residual's, up to its order. The attacks'
        large terms have cancelled in its coefficients, which they would not do in a ball.
        """
        terms = self._model(((arb(-1), arb(1)),) * 2, None, [arb(0)] * 2, _OUTLINE_ORDER)
        if terms and 1000 * sum(map(abs, terms[-1])) < sum(map(abs, terms[1] + terms[2])):
            return terms
        return None

    def _along_outline(self, curves: Curves) -> list[arb_series]:
        assert self.outline
        found = []
        for first, second in curves:
            total = arb_series([])
            for j in reversed(range(len(self.outline))):
                column = arb_series([])
                for row in reversed(self.outline[j:]):
                    column = column * first + row[j]
                total = total * second + column
            found.append(total)
        return found

    def _taylor(
        self, centre: list[arb], arc: Arc | None, order: int, along: Any = None
    ) -> Terms | None:
        """Row k lists the coefficients of d₁ᵏ, d₁ᵏ⁻¹d₂, ... None if they are not finite."""
        slopes = _slopes(order) if len(centre) == 2 else [fmpq(0)]
        with _series_length(order + 1):
            try:
                lines = [
                    [arb_series([c, v]) for c, v in zip(centre, (1, s), strict=False)]
                    for s in slopes
                ]
                found = (along or self._along)([self._arc(lines[0][0], arc)] if arc else lines)
            except (ArithmeticError, ValueError, AttributeError):
                return None
        rows = [[series[k] for series in found[: k + 1]] for k in range(order + 1)]
        if not all(entry.is_finite() for row in rows for entry in row):
            return None
        # Along (1, s) the terms of degree k add up to a polynomial in s; interpolate it.
        return [
            (arb_mat(_interpolation(len(r) - 1)) * arb_mat(len(r), 1, r)).entries() for r in rows
        ]

    def _along(self, curves: Curves) -> list[arb_series]:
        """The residual along curves of offsets, which all start at one point."""
        features = self.features
        if not self.is_analytic:
            start = np.array([series[0] for series in curves[0]])
            jets = features.jets(self.f, [Attack(self.sample, 1, start)])
            value, slope, hessian = (jet[0] for jet in jets)
            moves = [_vector([arb_series([0, s[1], s[2]]) for s in curve]) for curve in curves]
            return [(hessian @ d / 2 + slope) @ d + value for d in moves]
        series, found = _Series(features.arithmetic.digits), []
        for curve in curves:
            x = (_vector(curve) * features.eps + features.x[self.sample])[:, None]
            names = {name: value_of(name, x, self.centres) for name in self.program.symbols}
            values = self.program(series, names)[0] * self.coefficients
            found.append(arb_series([features.y[self.sample]]) - values.sum())
        return found

    def _arc(self, t: Any, arc: Arc) -> list[Any]:
        """The point of the sphere in the direction (1, t), reflected into the arc's octant."""
        major, side, turn = arc
        larger = 1 + 0 * t
        if not self.ball.is_box:
            p = self.ball.exponent
            power = t ** int(p) if p.denominator == 1 else t ** (arb(p.numerator) / p.denominator)
            larger = ((1 + power).log() * -p.denominator / p.numerator).exp()
        return [side * larger, turn * t * larger][:: -1 if major else 1]


def _height(terms: Terms, reaches: list[tuple[arb, arb]], radius: arb) -> arb:
    """A bound on the model's absolute value, from c + gᵀd + q·‖d‖² on either side."""
    beyond = sum(sum(map(abs, row)) * radius ** (k + 1) for k, row in enumerate(terms[3:]))
    heights = []
    for sign in (1, -1):
        first, last = (sign * terms[2][0]).upper(), (sign * terms[2][-1]).upper()
        cross = terms[2][1].abs_upper() if len(reaches) == 2 else 0
        spread = ((first - last) * (first - last) + cross * cross).abs_upper().sqrt()
        bend = ((first + last + spread) / 2 + beyond).upper()
        rises = (_rise(sign * g, bend, *ends) for g, ends in zip(terms[1], reaches, strict=True))
        heights.append((sign * terms[0][0] + sum(rises)).upper())
    return max(heights)


def _rise(slope: arb, bend: arb, low: arb, high: arb) -> arb:
    """A bound on slope·d + bend·d², for low ≤ d ≤ high, where low ≤ 0 ≤ high."""
    rises = [arb(0)]
    for pull, reach in ((slope.upper(), high.abs_upper()), ((-slope).upper(), low.abs_upper())):
        if bend >= 0 or pull > -2 * bend * reach:
            rises.append(((pull + bend * reach) * reach).upper())
        elif pull > 0:
            rises.append((pull * pull / (-4 * bend)).upper())
    return max(rises)


def _split(cell: Cell) -> list[Cell]:
    halves = [((low, (cut := ((low + high) / 2).mid())), (cut, high)) for low, high in cell.box]
    return [cell._replace(box=box) for box in product(*halves)]


def _slopes(order: int) -> list[fmpq]:
    """0, 1, -1, 1/2, -1/2, 3/4, ...: every first few of them are well spread."""
    sizes = [fmpq(eighths, 8) for eighths in (8, 4, 6, 2, 7, 3, 5, 1)]
    return [fmpq(0), *(side * size for size in sizes for side in (1, -1))][: order + 1]


@cache
def _interpolation(degree: int) -> fmpq_mat:
    return fmpq_mat([[s**k for k in range(degree + 1)] for s in _slopes(degree)]).inv()


def _vector(entries: Sequence[arb_series]) -> Array:
    return np.fromiter(entries, dtype=object)


@contextmanager
def _series_length(length: int) -> Iterator[None]:
    before, flint.ctx.cap = flint.ctx.cap, length
    try:
        yield
    finally:
        flint.ctx.cap = before


class _Series(Balls):
    """Truncated power series with balls as coefficients. An operation that Arb lacks raises."""

    @staticmethod
    def function(name: str) -> Callable[..., Any]:  # type: ignore[override]
        if name in ("add", "mul", "pi"):
            return Balls.function(name)
        if name == "pow":
            return np.frompyfunc(lambda base, exponent: (base.log() * exponent).exp(), 2, 1)
        if name == "whole_power":
            return np.frompyfunc(_whole_power, 2, 1)
        return np.frompyfunc(
            lambda *operands: operator.methodcaller(name, *operands[1:])(operands[0]), 1, 1
        )


def _whole_power(base: Any, exponent: int) -> Any:
    if exponent < 0:
        return 1 / _whole_power(base, -exponent)
    return (
        Balls.function("whole_power")(base, exponent) if isinstance(base, arb) else base**exponent
    )
