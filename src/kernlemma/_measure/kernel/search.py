"""The search for points and coefficients whose quadratic form Arb shows to be negative."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import gcd
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from ..._base.arithmetic import Arithmetic, Array, Balls, Float64
from ..._base.errors import Undecided, Undefined
from ..._base.evaluator import Program
from ..._base.result import Result
from ..._rkhs.derivatives import derivative
from ..._rkhs.gram import Atom, Rationals, gram
from ..._rkhs.kernel import Kernel, in_dimension
from ..._rkhs.points import Point
from ..._rkhs.variables import ATOMS, DIST2, index_of, on_diagonal, value_of
from .designs import Design, Designs

# Round-off in float64 can suggest a witness on every large set; only so many are followed up.
_FALSE_LEADS = 4


@dataclass
class Tally:
    sets: int = 0
    largest: int = 0


class Search:
    def __init__(self, kernel: Kernel, dimension: int) -> None:
        self._kernel, self._dimension = kernel, dimension
        apart, together = (derivative(kernel._formula, dimension, (), (), s) for s in (0, 1))
        # A root has no value where its radicand is negative, which leaves the point out.
        roots = [in_dimension(g, dimension) ** sp.S.Half for g in kernel._radicands]
        self._apart = Program([apart, *roots])
        self._together = Program([together, *map(on_diagonal, roots)])
        self._radial = {*self._apart.symbols} <= {DIST2}
        self.length = self._half_width()
        self.designs = Designs(sp.Tuple(apart, *roots), dimension, self.length)
        self.tally, self._false_leads = Tally(), 0

    def refutation(self, designs: Iterable[Design], seconds: float) -> Result | None:
        """The first witness. The budget is processor time, so that a busy machine is no worse."""
        end = time.process_time() + seconds
        for design in designs:
            found = self._precisely(design) if design.precise else self._roughly(design)
            if found is not None or (self.tally.sets and time.process_time() >= end):
                return found
        return None

    def _precisely(self, design: Design) -> Result | None:
        balls = Balls(self.designs.digits + len(design.rows) * self.designs.digits // 65)
        with balls.active():
            design, matrix = self._defined(design, balls)
            self._count(design)
            if (found := self._asymmetry(design, matrix)) is not None:
                return found
            direction = _negative_direction(matrix, balls)
            return None if direction is None else self._certified(design, matrix, direction, balls)

    def _roughly(self, design: Design) -> Result | None:
        with np.errstate(all="ignore"):
            design, matrix = self._defined(design, Float64())
            self._count(design)
            sizes = np.sqrt(abs(matrix.diagonal()))
            sizes[sizes == 0] = 1
            matrix = matrix / np.outer(sizes, sizes)
        if self._false_leads >= _FALSE_LEADS or not np.isfinite(matrix).all():
            return None
        count = _first_indefinite(matrix + 1e-12 * len(matrix) * np.eye(len(matrix)))
        if not count:
            return None
        direction = np.linalg.eigh(matrix[:count, :count])[1][:, 0] / sizes[:count]
        balls = Balls(40)
        with balls.active():
            design, matrix = self._defined(design._replace(rows=design.rows[:count]), balls)
            direction = np.array(list(map(arb, direction)))
            self._false_leads += 1
            return (
                self._certified(design, matrix, direction, balls) if len(matrix) == count else None
            )

    def _count(self, design: Design) -> None:
        self.tally.sets += len(design.rows) > 0
        self.tally.largest = max(self.tally.largest, len(design.rows))

    def _defined(self, design: Design, arithmetic: Arithmetic) -> tuple[Design, Array]:
        """As many of the points as have a finite Gram matrix, with that matrix."""
        matrix, kept = self._gram(design, arithmetic), np.arange(len(design.rows))
        finite = _is_finite(matrix)
        if not finite.all():
            kept = kept[finite.diagonal()]
            while (
                len(kept)
                and (faults := (~(finite & finite.T)[np.ix_(kept, kept)]).sum(axis=1)).any()
            ):
                kept = np.delete(kept, faults.argmax())
        return design._replace(rows=design.rows[kept]), matrix[np.ix_(kept, kept)]

    def _gram(self, design: Design, arithmetic: Arithmetic) -> Array:
        rows, unit = design.rows, arithmetic.number(design.step**2)
        squares = (rows**2).sum(axis=1)
        gaps = squares[:, None] + squares - 2 * rows @ rows.T
        matrix = np.empty(gaps.shape, dtype=arithmetic.dtype)
        if self._radial:
            # A lattice has few different distances.
            distinct = np.unique(gaps)
            values: Array = np.empty(len(distinct), dtype=arithmetic.dtype)
            bound = {DIST2: distinct.astype(arithmetic.dtype) * unit}
            values[:] = _values(self._apart, arithmetic, bound)
            values[0] = _values(self._together, arithmetic, {})
            return values[np.searchsorted(distinct, gaps)]
        x = rows.T.astype(arithmetic.dtype) * arithmetic.number(design.step)
        x = x + arithmetic.number(design.centre)
        across = x[:, :, None], x[:, None, :]
        bound = {name: value_of(name, *across) for name in self._apart.symbols if name != DIST2}
        bound[DIST2] = gaps.astype(arithmetic.dtype) * unit
        matrix[:] = _values(self._apart, arithmetic, bound)
        bound = {name: value_of(name, x, x) for name in self._together.symbols}
        np.fill_diagonal(matrix, _values(self._together, arithmetic, bound))
        return matrix

    def _half_width(self) -> Fraction:
        """About how far from 0 the correlation with the value there has moved by a half."""
        balls = Balls(40)
        width = 1 + max(map(index_of, {*self._apart.symbols} - {*ATOMS}), default=0)
        rows = np.outer([0, 1], np.ones(width, dtype=int))
        for decade in range(-30, 31):
            for unit in (1, 2, 5):
                step = unit * Fraction(10) ** decade
                with balls.active():
                    (first, across), (_, second) = self._gram(Design(rows, step), balls)
                    if abs(across / (first * second).sqrt() - 1) > 0.45:
                        return step if (decade, unit) != (-30, 1) else Fraction(1)
        return Fraction(1)

    def _asymmetry(self, design: Design, matrix: Array) -> Result | None:
        for i, j in np.argwhere(matrix != matrix.T)[:1]:
            x, z = (self._written(point) for point in design.points()[[i, j]])
            witness = {
                "x": x,
                "z": z,
                "K(x, z)": matrix[i, j].str(10),
                "K(z, x)": matrix[j, i].str(10),
            }
            witness["difference"] = (matrix[i, j] - matrix[j, i]).str(6)
            evidence = ("The formula is not symmetric.",)
            return Result(verdict="refuted", basis="enclosure", evidence=evidence, witness=witness)
        return None

    def _certified(
        self, design: Design, matrix: Array, direction: Array, balls: Balls
    ) -> Result | None:
        """The shortest whole coefficients near this direction that make the form negative."""
        count, largest = len(direction), max(entry.abs_upper() for entry in direction)
        scales = [
            1,
            2,
            3,
            4,
            6,
            10,
            *(10 ** round(1.5**k) for k in range(1, 22) if 1.5**k < balls.digits),
        ]
        for scale in scales:
            whole = [
                int((entry * scale / largest + 0.5).mid().floor().unique_fmpz())
                for entry in direction
            ]
            used = np.flatnonzero(whole)
            column = np.array([whole[k] // gcd(*whole) for k in used], dtype=object)[:, None]
            image = balls.matmul(matrix[:count, :count][np.ix_(used, used)], column)
            if (form := (column * image).sum()) < 0:
                return self._refuted(design.points()[used], column[:, 0], form)
        return None

    def _refuted(self, points: Array, coefficients: Array, form: arb) -> Result:
        value = self._exactly(points, coefficients)
        exact = (
            value is not None and value < 0 and max(-value.numerator, value.denominator) < 10**20
        )
        witness = {
            "points": f"[{', '.join(map(self._written, points))}]",
            "coefficients": f"[{', '.join(map(str, coefficients))}]",
            "quadratic form": str(value) if exact else form.str(6),
        }
        where = "at this point" if len(points) == 1 else f"on these {len(points)} points"
        return Result(
            verdict="refuted",
            basis="exact" if exact else "enclosure",
            evidence=(f"Σ cᵢcⱼK(xᵢ, xⱼ) is negative {where}.",),
            witness=witness,
        )

    def _exactly(self, points: Array, coefficients: Array) -> Fraction | None:
        """The form on a few points, if the formula keeps to the rationals."""
        if len(points) > 8 or abs(points).max() > 1000:
            return None
        atoms = [Atom(self._whole(point)) for point in points]
        try:
            return coefficients @ gram(self._kernel, Rationals(0), atoms, atoms) @ coefficients
        except Undecided:
            return None

    def _whole(self, point: Array) -> Point:
        return (*point, *[Fraction(0)] * (self._dimension - len(point)))

    def _written(self, point: Array) -> str:
        return f"[{', '.join(map(str, self._whole(point)))}]"


def _values(program: Program, arithmetic: Arithmetic, bound: dict[sp.Symbol, Any]) -> Any:
    """The first output, which is not finite wherever another is not."""
    try:
        value, *guards = program(arithmetic, bound)
    except Undefined:
        return arithmetic.function("sqrt")(arithmetic.number(-1))
    return sum((0 * guard for guard in guards), value)


def _is_finite(matrix: Array) -> Array:
    if matrix.dtype == object:
        return np.frompyfunc(arb.is_finite, 1, 1)(matrix).astype(bool)
    return np.isfinite(matrix)


def _first_indefinite(matrix: Array) -> int:
    """A size at which a leading block has a clearly negative eigenvalue, or 0 if none has."""
    from scipy.linalg import lapack

    failure = lapack.dpotrf(matrix)[1] if len(matrix) else 0
    return min(len(matrix), failure + failure // 8)


def _negative_direction(matrix: Array, balls: Balls) -> Array | None:
    """Cholesky on midpoints, with the diagonal raised above round-off, up to a negative pivot."""
    middle: Any = np.frompyfunc(arb.mid, 1, 1)
    size = len(matrix)
    lower, pivots = np.zeros((size, size), dtype=object), np.zeros(size, dtype=object)
    if (negative := matrix.diagonal() < 0).any():
        return np.array([arb(int(k == negative.argmax())) for k in range(size)])
    slack = balls.number(Fraction(10) ** (15 - balls.digits))
    for k in range(size):
        column = matrix[k:, k] - lower[k:, :k] @ (lower[k, :k] * pivots[:k])
        noise = (abs(matrix[k, k]) + slack**2) * slack + 1000 * size * matrix[k, k].rad()
        pivots[k] = (column[0] + noise).mid()
        if not pivots[k] > 0:
            direction = np.array([arb(1)] * (k + 1))
            for i in reversed(range(k)):
                direction[i] = -(lower[i + 1 : k + 1, i] @ direction[i + 1 :]).mid()
            return direction
        lower[k:, k] = middle(column / pivots[k])
    return None
