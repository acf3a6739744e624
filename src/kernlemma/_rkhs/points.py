"""Exact points, and a compiled formula's values at pairs of them.

Rational points are whole multiples of one unit. Their distances and inner products are then whole
numbers, which are exact and much cheaper than rounded ones, and a formula in one of them is
evaluated once for each value that occurs.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from .._base.arithmetic import Arithmetic, Array, Exact
from .._base.errors import InputError
from .._base.evaluator import Program
from .formulas import exact, to_text
from .variables import ATOMS, DIST2, DOT, value_of

Point = tuple[Exact, ...]


class HashedPoint(tuple[Exact, ...]):
    """A point that keeps its hash: fractions are slow to hash, and points are keys throughout."""

    _hash = 0

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = tuple.__hash__(self)
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return HashedPoint, (tuple(self),)  # SymPy's hashes differ from process to process


def coordinates_of(point: Any) -> list[Any]:
    """A point's coordinates; a lone number is a point on the line."""
    is_number = isinstance(point, str) or not hasattr(point, "__len__")
    return [point] if is_number else list(point)


def as_point(value: Any, dimension: int | None = None) -> Point:
    is_read = isinstance(value, HashedPoint)
    point = value if is_read else HashedPoint(map(exact, coordinates_of(value)))
    if not point or len(point) != (dimension or len(point)):
        raise InputError(
            f"{describe(point)} has dimension {len(point)}, where {dimension or 'at least 1'} "
            "is expected"
        )
    return point


def moved(x: Point, eps: Exact, delta: Point) -> Point:
    return HashedPoint([_moved(a, eps, d) if d else a for a, d in zip(x, delta, strict=True)])


def _moved(a: Exact, eps: Exact, d: Exact) -> Exact:
    if type(a) is type(eps) is type(d) is Fraction:  # with one reduction in place of two
        below = eps.denominator * d.denominator
        top = a.numerator * below + eps.numerator * d.numerator * a.denominator
        return Fraction(top, a.denominator * below)
    return exact(a + eps * d)


def describe(point: Point) -> str:
    shown = [to_text(sp.S(coordinate)) for coordinate in point[:6]]
    return f"({', '.join(shown)}{', ...' if len(point) > 6 else ''})"


class Coordinates(NamedTuple):
    """Points as the columns of a table: whole numbers over a denominator, or else exact ones."""

    table: Array
    denominator: int | None = None

    @classmethod
    def exactly(cls, points: Sequence[Sequence[Exact]]) -> "Coordinates":
        entries = [entry for point in points for entry in point]
        if all(isinstance(entry, Fraction | int) for entry in entries):
            below = 1
            for denominator in {entry.denominator for entry in entries}:
                if (below := math.lcm(below, denominator)).bit_length() > 1000:
                    break
            else:
                whole = [entry.numerator * (below // entry.denominator) for entry in entries]
                return cls.whole(np.array(whole, dtype=object).reshape(len(points), -1), below)
        return cls(np.array(points, dtype=object).T)

    @classmethod
    def of(cls, points: Sequence[Point], arithmetic: Arithmetic) -> "Coordinates":
        # Float64 is there to show what plain floating point does, so nothing is exact for it.
        is_float = arithmetic.dtype is not object
        return cls(np.array(points, dtype=object).T) if is_float else cls.exactly(points)

    @classmethod
    def whole(cls, rows: Array, denominator: int) -> "Coordinates":
        fits = 4 * rows.shape[1] * int(abs(rows).max()) ** 2 < 2**63
        return cls(rows.T.astype(np.int64 if fits else object), denominator)

    def exact(self, index: int) -> Point:
        column = self.table[:, index].tolist()
        return tuple(Fraction(c, self.denominator) if self.denominator else c for c in column)

    def take(self, indices: Array | slice) -> "Coordinates":
        return self._replace(table=self.table[:, indices])

    def run(self, program: Program, arithmetic: Arithmetic, i: Array, j: Array) -> list[Any]:
        """The program's values at x = point i and z = point j, for arrays of such numbers."""
        with arithmetic.active():
            if self.denominator is None:
                table = arithmetic.array(self.table)
                x, z = table[:, i], table[:, j]
                return program(arithmetic, {name: value_of(name, x, z) for name in program.symbols})
            bound = {name: self._whole(name, i, j) for name in program.symbols}
            for name, whole in bound.items():
                distinct, places = _distinct(whole)
                rounded = arithmetic.ratios(distinct, self.denominator ** (1 + (name in ATOMS)))
                if len(bound) == 1:
                    values = program(arithmetic, {name: rounded})
                    return [v[places] if isinstance(v, np.ndarray) else v for v in values]
                bound[name] = rounded[places]
            return program(arithmetic, bound)

    def _whole(self, name: sp.Symbol, i: Array, j: Array) -> Array:
        table = self.table
        if name in (DIST2, DOT) and table.dtype != object and i.ndim == 2:
            products = table.T @ table  # for all the pairs, one product is much the quickest
            squares = products.diagonal()
            return products[i, j] if name == DOT else squares[i] + squares[j] - 2 * products[i, j]
        return value_of(name, table[:, i], table[:, j])


def _distinct(whole: Array) -> tuple[Array, Array]:
    """The different values, and each entry's place among them."""
    if whole.dtype != object:
        distinct, places = np.unique(whole, return_inverse=True)
        return distinct, places.reshape(whole.shape)
    numbering: dict[int, int] = {}
    found = [numbering.setdefault(value, len(numbering)) for value in whole.ravel().tolist()]
    return np.array(list(numbering), dtype=object), np.array(found, int).reshape(whole.shape)
