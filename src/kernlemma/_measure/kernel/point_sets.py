"""The sets of points on which a formula is tried. None depends on a seed."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, islice, product
from math import comb, lcm
from typing import NamedTuple

import numpy as np
import sympy as sp

from ..._base.accuracy import decades, magnitude
from ..._base.arithmetic import Array
from ..._rkhs.points import Coordinates
from ..._rkhs.variables import ATOMS, DIST2, index_of
from .domain import Domain

Centre = Fraction | tuple[Fraction, ...]  # one number stands for each coordinate that is in use


class PointSet(NamedTuple):
    """The points centre + step·row, for rows of whole numbers. Further coordinates are 0."""

    rows: Array
    step: Fraction
    centre: Centre = Fraction(0)
    precise: bool = True  # False if it is searched in float64, before it is certified

    def coordinates(self, domain: Domain) -> Coordinates:
        """Those of the points that lie in the domain, after any move onto its surface."""
        centre = np.atleast_1d(np.array(self.centre, dtype=object))
        below = lcm(self.step.denominator, *(c.denominator for c in centre))
        rows = self.rows.astype(object) * int(self.step * below)
        if isinstance(self.centre, tuple):
            width = max(len(centre), rows.shape[1])
            rows = np.hstack([rows, np.zeros((len(rows), width - rows.shape[1]), dtype=object)])
            centre = np.array([*centre, *[0] * (width - len(centre))], dtype=object)
        found = Coordinates.whole(rows + [int(c * below) for c in centre], below)
        return domain.inside(found)


class PointSets:
    """Clusters show what is wrong with the derivatives; lattices, with the Fourier transform.

    A kernel is one on every subspace too, so the sets of lower dimensions are always among them.
    """

    def __init__(self, formula: sp.Expr, domain: Domain, length: Fraction) -> None:
        self._dimension, self._length = domain.dimension, length
        self._radial = formula.free_symbols <= {DIST2}
        self._named = 1 + max(map(index_of, formula.free_symbols - set(ATOMS)), default=-1)
        self._named = max(self._named, domain.width)
        self._inside = domain.examples(max(self._named, 1))
        if spread := max((max(c) - min(c) for c in zip(*self._inside, strict=True)), default=0):
            self._length = min(length, Fraction(spread, 4))
        # The formula's own constants say where else its behaviour may change.
        constants = [q for q in formula.atoms(sp.Rational) if q]
        sizes = sorted({round(float(sp.log(abs(q), 10))) for q in constants if decades(q)})
        self._scales = [
            Fraction(10) ** (k // d) for k in sizes[:2] + sizes[-2:] for d in (1, 2, -1, -2)
        ]
        self._places = sorted({Fraction(abs(q.p), q.q) for q in constants if magnitude(q) > 2})[-3:]
        height = max((len(str(max(abs(q.p), q.q))) for q in constants), default=1)
        self._tiny = Fraction(10) ** -min(height + 8, 400)
        # Bessel functions cost a hundred times what the others do.
        self.digits = (20 if formula.has(sp.besselk) else 120) + 10 * min(height, 400)

    def quick(self) -> Iterator[PointSet]:
        steps = [Fraction(1), Fraction(1, 2), Fraction(1, 10), Fraction(3), Fraction(1, 10**4)]
        steps += [self._length / 2, self._tiny, 1 / self._tiny, *self._scales]
        line = np.array([0, 1, -1, 2, -2, 3, -3, 4])[:, None]
        for centre, step in product(self._centres()[:3], dict.fromkeys(steps)):
            yield PointSet(self._padded(line), step, centre)
        for width, step in product(range(2, min(self._dimension, 3) + 1), steps[:3]):
            yield PointSet(self._scattered(12, width), step / 10, self._centres()[0])
        yield from self._lattices(70, 8)

    def thorough(self) -> Iterator[PointSet]:
        length, widest = self._length, max(self._named, min(self._dimension, 40))
        for centre, step in product(self._centres(), (length / 20, length / 1000, Fraction(1, 3))):
            yield PointSet(self._scattered(10, min(widest, max(self._named, 2))), step, centre)
        # Two clusters show a kink, or any roughness, that lies away from the diagonal.
        cluster = np.arange(12)[:, None]
        places = [*map(Fraction, (1, 5, 100)), *self._places]
        for place, count in product(places, (2**8, 2**14, 2**26)):
            rows = self._padded(np.vstack([cluster, count + cluster]))
            yield PointSet(rows, place / count)
        yield from self._lattices(500 if self._radial else 200, 12)
        for width, centre in product(self._widths(), self._centres()[:2]):
            for step in (length / 40, length / 10, length / 2):
                yield PointSet(self._scattered(150, width), step, centre, precise=False)
        for width, centre in product(self._widths(), self._centres()[:2]):
            rows = self._padded(_simplex(width, 85 if self._radial else 45))
            for step in (length / 1000, length / 3):
                yield PointSet(rows, step, centre)
        for step in (length / 2, length / 12) if self._radial else ():
            yield PointSet(self._padded(np.arange(110)[:, None]), step, self._centres()[0])

    def _centres(self) -> Sequence[Centre]:
        if self._inside:
            return self._inside[:: 1 + len(self._inside) // 10]
        if self._radial:
            return [Fraction(0)]
        places = [Fraction(1, 3), Fraction(5), Fraction(100), 1 / self._tiny, *self._places]
        return [
            Fraction(0),
            *(side * p for p in places + [2 * p for p in self._places] for side in (1, -1)),
        ]

    def _widths(self) -> list[int]:
        widths = {min(self._dimension, width) for width in (1, 2, 3, 5, 8, 40)}
        return sorted(widths | {self._named} - {0})

    def _lattices(self, size: int, steps: int) -> Iterator[PointSet]:
        for width in self._widths():
            shapes = [_ball(width, size if width > 1 else min(size, 300), False)]
            shapes += [_ball(width, size, True)] if width > 2 else []
            for rows, ratio in product(shapes, np.geomspace(3, 1 / 8, steps)):
                step = self._length * Fraction(f"{ratio:.2g}")
                yield PointSet(self._padded(rows), step, self._centres()[0], precise=False)

    def _scattered(self, count: int, width: int) -> Array:
        rows = np.random.default_rng(count).integers(-40, 41, (count, max(width, self._named)))
        return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]

    def _padded(self, rows: Array) -> Array:
        return np.pad(rows, ((0, 0), (0, max(0, self._named - rows.shape[1]))))


def _simplex(width: int, size: int) -> Array:
    """Points that determine the polynomials up to as high a degree as `size` allows."""
    degree = max(k for k in range(1, 41) if k == 1 or comb(width + k, k) <= size)
    chosen = (c for k in range(degree + 1) for c in combinations_with_replacement(range(width), k))
    return np.array(
        [np.bincount(np.array(c, dtype=int), minlength=width) for c in islice(chosen, size)]
    )


def _ball(width: int, size: int, even: bool) -> Array:
    """The lattice points nearest to 0; if `even`, of those with an even sum, which pack closer."""
    rows = np.zeros((1, 0), dtype=int)
    reach = int(size ** (1 / width)) // (1 if even else 2) + 1
    values = np.array(sorted(range(-reach, reach + 1), key=abs))
    for _ in range(width):
        rows = np.column_stack([np.tile(rows, (len(values), 1)), np.repeat(values, len(rows))])
        rows = rows[np.argsort((rows**2).sum(axis=1), kind="stable")[: 4 * size]]
    return (rows[rows.sum(axis=1) % 2 == 0] if even else rows)[:size]
