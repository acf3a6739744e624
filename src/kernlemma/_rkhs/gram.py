"""Inner products between the RKHS's value and derivative functionals."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple, Protocol

import numpy as np
import sympy as sp
from flint import arb

from .._base.arithmetic import Arithmetic, Array, Balls, Mpmath
from .._base.errors import InputError, Undecided, Undefined
from .._base.evaluator import Program
from .derivatives import Partial, coincidences, derivative
from .families import written_out
from .kinks import on_a_kink, switches
from .points import Coordinates, Point, describe
from .variables import with_distances

_SMALL, _BAND = 40 * 40, 500
_KINK = -1  # in place of a pair's bits of coincidence


class Atom(NamedTuple):
    """f ↦ ∂f(point), and equally the function that represents it: K_x, or T_x e_j, and so on."""

    point: Point
    partial: Partial = ()


class HasFormula(Protocol):
    """All that is needed of a `Kernel`."""

    _formula: sp.Expr


def partials(dimension: int, order: int) -> Iterator[Partial]:
    """Every partial derivative up to this order, the value first."""
    for k in range(order + 1):
        yield from combinations_with_replacement(range(dimension), k)


def gram(
    kernel: HasFormula, arithmetic: Arithmetic, rows: Sequence[Atom], columns: Sequence[Atom]
) -> Array:
    """The matrix of ⟨row, column⟩. Passing one list twice computes only a triangle.

    Recent matrices are kept: a norm needs the one that the solve used, and so does the next λ.
    """
    listed = tuple(rows), None if rows is columns else tuple(columns)
    if len(rows) * len(columns) <= _SMALL:
        return _small_gram(kernel._formula, arithmetic, *listed).copy()
    if rows is columns:
        return _large_gram(kernel._formula, arithmetic, *listed).copy()
    # In bands, since the table of coincidences is square in the number of points.
    bands = (rows[start : start + _BAND] for start in range(0, len(rows), _BAND))
    return np.vstack([_gram(kernel._formula, arithmetic, band, columns) for band in bands])


def _gram(
    formula: sp.Expr, arithmetic: Arithmetic, rows: Sequence[Atom], columns: Sequence[Atom] | None
) -> Array:
    symmetric, columns = columns is None, rows if columns is None else columns
    matrix: Array = np.empty((len(rows), len(columns)), dtype=arithmetic.dtype)
    if not matrix.size:
        return matrix
    numbering: dict[Point, int] = {}
    row_groups = _groups(rows, numbering)
    column_groups = row_groups if symmetric else _groups(columns, numbering)
    points = list(numbering)
    coordinates = Coordinates.of(points, arithmetic)
    # Coincidence is read from the exact inputs, never from rounded ones.
    vanishing = coincidences(formula, points)
    for left, right in product(row_groups, column_groups):
        i, j = np.indices((len(left.points), len(right.points))).reshape(2, -1)
        if symmetric:
            upper = left.points[i] <= right.points[j]
            i, j = i[upper], j[upper]
        coincide = vanishing[left.points[i], right.points[j]]
        if any(left.partials + right.partials) and switches(formula):
            coincide[_near_kinks(formula, points, left.points[i], right.points[j])] = _KINK
        for same in set(coincide.tolist()):
            a, b = i[coincide == same], j[coincide == same]
            x, z = left.points[a], right.points[b]
            if same == _KINK:
                pairs = [(points[s], points[t]) for s, t in zip(x, z, strict=True)]
                blocks = [
                    arithmetic.array([on_a_kink(formula, *pair, dx, dz) for pair in pairs])
                    for dx, dz in product(left.partials, right.partials)
                ]
            else:
                program = _program(formula, len(points[0]), left.partials, right.partials, same)
                if not (blocks := _run(program, arithmetic, coordinates, x, z)):
                    raise _diagnose(program, points, x, z)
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


def _near_kinks(formula: sp.Expr, points: list[Point], x: Array, z: Array) -> Array:
    """Which pairs a rough enclosure fails to place off every kink."""
    balls, near = Balls(30), np.zeros(len(x), dtype=bool)
    program = Program(switches(written_out(with_distances(formula, len(points[0])))))
    for switch in Coordinates.exactly(points).run(program, balls, x, z):
        near |= np.logical_not(switch != 0)
    return near


def _run(
    program: Program, arithmetic: Arithmetic, coordinates: Coordinates, x: Array, z: Array
) -> list[Any]:
    """The program's values, or none if any is not finite."""
    try:
        blocks = coordinates.run(program, arithmetic, x, z)
    except Undefined:
        return []
    if isinstance(arithmetic, Balls):
        finite = all(all(map(arb.is_finite, np.ravel(block).tolist())) for block in blocks)
    else:
        finite = arithmetic.dtype is object or all(np.isfinite(block).all() for block in blocks)
    return blocks if finite else []


def _diagnose(program: Program, points: list[Point], x: Array, z: Array) -> Exception:
    fine = Mpmath(500)
    for i, j in zip(x, z, strict=True):
        pair = Coordinates.exactly([points[i], points[j]])
        if not _run(program, fine, pair, np.array([0]), np.array([1])):
            where = f"x = {describe(points[i])}, z = {describe(points[j])}"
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
