"""A proof, in ball arithmetic, that no attack on a sample does more harm than the search found.

Branch and bound on Taylor models. A segment is one patch; a disc is its inside and eight arcs.
A cell is expanded about the peak that it holds, so concavity there closes the bound at once,
however many digits are asked for.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from .balls import Ball, Face
from .features import Attack, Mixture, Values
from .taylor import Arc, Box, Models, Terms

MAX_DIMENSION = 2
_MAX_CELLS = 10_000  # for each ball, counted in cells of the lowest order
_LEAST_WIDTH = 1e-12
_FIRST_ORDER = {1: 8, 2: 4}
_LAST_ORDER = {1: 256, 2: 16}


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
        self.models = Models(features, ball, f, sample)

    def prove(self, level: arb) -> None:
        """Show that |y - f| ≤ level on the whole ball, or raise `OutOfReach`."""
        dimension = self.ball.dimension
        cells = [Cell(((arb(-1), arb(1)),) * dimension, None, _FIRST_ORDER[dimension])]
        if dimension == 2:
            arcs = product((0, 1), (1, -1), (1, -1))
            cells += [Cell(((arb(0), arb(1)),), arc, _FIRST_ORDER[1]) for arc in arcs]
        work = 0.0
        while cells:
            cell = cells.pop()
            work += cell.order / 4 if len(cell.box) == 2 else max(1, cell.order / 16)
            if work > _MAX_CELLS or cell.box[0][1] - cell.box[0][0] < _LEAST_WIDTH:
                raise OutOfReach
            cells += self._examine(cell, level)

    def _examine(self, cell: Cell, level: arb) -> list[Cell]:
        """Nothing if the cell is settled; otherwise the cells that take its place."""
        box, arc, order = cell
        if arc is None and self._is_outside(box):
            return []
        anchor = self._anchor(cell)
        terms = self.models.expand(box, arc, anchor, order)
        if terms is None:
            return [] if arc and self._is_low_around(cell, level) else _split(cell)
        if abs(terms[0][0]) > level:
            offset = np.array(self.models.on_arc(anchor[0], arc) if arc else anchor)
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
        if self.models.is_analytic and is_flat and is_small and order < _LAST_ORDER[len(box)]:
            return [cell._replace(order=2 * order)]
        return _split(cell)

    def _is_outside(self, box: Box) -> bool:
        nearest = np.array([min(max(arb(0), low), high) for low, high in box])
        return self.ball.norm(nearest) > 1 + 1e-12

    def _is_low_around(self, cell: Cell, level: arb) -> bool:
        """For an arc that is not smooth at an end: bound the residual on the box around it."""
        assert cell.arc
        ends = zip(*(self.models.on_arc(t, cell.arc) for t in cell.box[0]), strict=True)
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
