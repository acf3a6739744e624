"""Inner products between the RKHS's value and derivative functionals."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import arb

from .._base.arithmetic import Arithmetic, Array, Balls, Exact, Mpmath
from .._base.errors import InputError, Undecided, Undefined
from .._base.evaluator import Program
from .._base.formulas import exact, to_text
from .kernel import Kernel, Partial, coincidences, coordinates_of, derivative, value_of

Point = tuple[Exact, ...]

_SMALL, _BAND = 40 * 40, 500


class Atom(NamedTuple):
    """f ↦ ∂f(point), and equally the function that represents it: K_x, or T_x e_j, and so on."""

    point: Point
    partial: Partial = ()


def as_point(value: Any, dimension: int | None = None) -> Point:
    point = tuple(map(exact, coordinates_of(value)))
    if not point or len(point) != (dimension or len(point)):
        raise InputError(
            f"{describe(point)} has dimension {len(point)}, where {dimension or 'at least 1'} "
            "is expected"
        )
    return point


def describe(point: Point) -> str:
    shown = [to_text(sp.S(coordinate)) for coordinate in point[:6]]
    return f"({', '.join(shown)}{', ...' if len(point) > 6 else ''})"


def partials(dimension: int, order: int) -> Iterator[Partial]:
    """Every partial derivative up to this order, the value first."""
    for k in range(order + 1):
        yield from combinations_with_replacement(range(dimension), k)


def gram(
    kernel: Kernel, arithmetic: Arithmetic, rows: Sequence[Atom], columns: Sequence[Atom]
) -> Array:
    """The matrix of ⟨row, column⟩. Passing one list twice computes only a triangle.

    Recent matrices are kept: a norm needs the one that the solve used, and so does the next λ.
    """
    listed = tuple(rows), None if rows is columns else tuple(columns)
    if len(rows) * len(columns) <= _SMALL:
        return _small_gram(kernel, arithmetic, *listed).copy()
    if rows is columns:
        return _large_gram(kernel, arithmetic, *listed).copy()
    # In bands, since the table of coincidences is square in the number of points.
    bands = (rows[start : start + _BAND] for start in range(0, len(rows), _BAND))
    return np.vstack([_gram(kernel, arithmetic, band, columns) for band in bands])


def _gram(
    kernel: Kernel, arithmetic: Arithmetic, rows: Sequence[Atom], columns: Sequence[Atom] | None
) -> Array:
    symmetric, columns = columns is None, rows if columns is None else columns
    matrix: Array = np.empty((len(rows), len(columns)), dtype=arithmetic.dtype)
    if not matrix.size:
        return matrix
    numbering: dict[Point, int] = {}
    row_groups = _groups(rows, numbering)
    column_groups = row_groups if symmetric else _groups(columns, numbering)
    points = list(numbering)
    coordinates = arithmetic.array(points).T
    # Coincidence is read from the exact inputs, never from rounded ones.
    vanishing = coincidences(kernel._formula, points)
    for left, right in product(row_groups, column_groups):
        i, j = np.indices((len(left.points), len(right.points))).reshape(2, -1)
        if symmetric:
            upper = left.points[i] <= right.points[j]
            i, j = i[upper], j[upper]
        coincide = vanishing[left.points[i], right.points[j]]
        for same in set(coincide.tolist()):
            a, b = i[coincide == same], j[coincide == same]
            x, z = left.points[a], right.points[b]
            program = _program(
                kernel._formula, len(coordinates), left.partials, right.partials, same
            )
            blocks = _run(program, arithmetic, coordinates[:, x], coordinates[:, z])
            if blocks is None:
                raise _diagnose(
                    program, [(points[s], points[t]) for s, t in zip(x, z, strict=True)]
                )
            slots = product(left.positions.T, right.positions.T)
            for (row, column), block in zip(slots, blocks, strict=True):
                matrix[row[a], column[b]] = block
                if symmetric:
                    matrix[column[b], row[a]] = block
    return matrix


_small_gram = lru_cache(maxsize=256)(_gram)
_large_gram = lru_cache(maxsize=2)(_gram)  # mpmath works at two precisions


class _Group(NamedTuple):
    """Points that carry the same derivatives, so that one compiled program serves them all."""

    partials: tuple[Partial, ...]
    points: Array
    positions: Array  # in the list of atoms, by point and partial


def _groups(atoms: Sequence[Atom], numbering: dict[Point, int]) -> list[_Group]:
    by_point: dict[int, list[int]] = {}
    for position, atom in enumerate(atoms):
        by_point.setdefault(numbering.setdefault(atom.point, len(numbering)), []).append(position)
    by_partials: dict[tuple[Partial, ...], list[int]] = {}
    for point, positions in by_point.items():
        by_partials.setdefault(tuple(atoms[k].partial for k in positions), []).append(point)
    return [
        _Group(signature, np.array(points), np.array([by_point[point] for point in points]))
        for signature, points in by_partials.items()
    ]


@lru_cache(maxsize=512)
def _program(
    formula: sp.Expr, dimension: int, dx: tuple[Partial, ...], dz: tuple[Partial, ...], same: int
) -> Program:
    return Program([derivative(formula, dimension, a, b, same) for a, b in product(dx, dz)])


def _run(program: Program, arithmetic: Arithmetic, x: Any, z: Any) -> list[Any] | None:
    """The program's values, or None if any is not finite."""
    try:
        with arithmetic.active():
            blocks = program(arithmetic, {name: value_of(name, x, z) for name in program.symbols})
    except Undefined:
        return None
    if isinstance(arithmetic, Balls):
        finite = all(all(map(arb.is_finite, np.ravel(block))) for block in blocks)
    else:
        finite = arithmetic.dtype is object or all(np.isfinite(block).all() for block in blocks)
    return blocks if finite else None


def _diagnose(program: Program, pairs: list[tuple[Point, Point]]) -> Exception:
    fine = Mpmath(500)
    for x, z in pairs:
        if _run(program, fine, fine.array(x), fine.array(z)) is None:
            where = f"x = {describe(x)}, z = {describe(z)}"
            return InputError(f"the kernel is undefined, or not smooth enough, at {where}")
    return Undecided("the kernel cannot be evaluated at this precision")


class Rationals(Arithmetic):
    """Exact arithmetic, for polynomial kernels on rational data."""

    name = "rational"

    active = Mpmath.active

    def _rational(self, numerator: int, denominator: int) -> Fraction:
        return Fraction(numerator, denominator)

    @staticmethod
    def function(name: str) -> Any:
        if name not in ("add", "mul", "whole_power"):
            raise Undecided(f"{name} leaves the rationals")
        return {"add": np.add, "mul": np.multiply, "whole_power": pow}[name]

    def matmul(self, left: Array, right: Array) -> Array:
        return left @ right

    def solve(self, matrix: Array, right: Array) -> Array:
        solved = sp.Matrix(matrix).solve(sp.Matrix(right))
        return self.array(solved.tolist())
