"""The search for points and coefficients whose quadratic form Arb shows to be negative."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from math import gcd
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from ..._base.arithmetic import Arithmetic, Array, Balls, Float64
from ..._base.budget import spend, within
from ..._base.errors import Undecided
from ..._base.result import Result
from ..._rkhs.formulas import to_text
from ..._rkhs.gram import Atom, Rationals, gram
from ..._rkhs.kernel import Kernel
from ..._rkhs.points import Coordinates
from ..._rkhs.variables import ATOMS, DIST2, index_of
from .domain import Domain
from .forms import Matrices, is_finite, quadratic_form
from .point_sets import PointSet, PointSets

# Round-off in float64 can suggest a witness on every large set; only so many are followed up.
_FALSE_LEADS = 4


class Search:
    """A refutation's certificate holds only its proof, until that has been replayed."""

    def __init__(self, kernel: Kernel, domain: Domain) -> None:
        self._kernel, self._domain = kernel, domain
        self._matrices = Matrices(kernel, domain.dimension)
        trees = self._matrices.trees
        self._steps = len({*sp.preorder_traversal(trees)}) + 100 * len(trees.atoms(sp.besselk))
        self.length = self._half_width()
        self.point_sets = PointSets(trees, domain, self.length)
        self.example: list[str] | None = None  # a point at which the formula has a value
        self.sets = self.largest = self._false_leads = 0

    def refutation(self, point_sets: Iterable[PointSet], work: int) -> Result | None:
        """The first witness on the sets that this much work reaches."""
        tried = (self._precisely(s) if s.precise else self._roughly(s) for s in point_sets)
        return within(work, lambda: next((found for found in tried if found is not None), None))

    def find_example(self) -> list[str] | None:
        for point_set in chain(self.point_sets.quick(), self.point_sets.thorough()):
            self._defined(point_set.coordinates(self._domain).take(np.s_[:12]), Balls(40))
            if self.example is not None:
                break
        return self.example

    def _precisely(self, point_set: PointSet) -> Result | None:
        points, digits = point_set.coordinates(self._domain), self.point_sets.digits
        balls = Balls(digits + (count := points.table.shape[1]) * digits // 65)
        entries = count * (4 if self._matrices.trees.free_symbols <= {DIST2} else count)
        spend((entries * self._steps / 8 + count**3 / 120) * (1 + balls.digits / 500))
        with balls.active():
            points, matrix = self._defined(points, balls)
            for pair in np.argwhere(matrix != matrix.T)[:1]:
                return self._asymmetric(points.take(pair), matrix[np.ix_(pair, pair)])
            direction = _negative_direction(matrix, balls)
            return None if direction is None else self._certified(points, matrix, direction, balls)

    def _roughly(self, point_set: PointSet) -> Result | None:
        points = point_set.coordinates(self._domain)
        spend(points.table.shape[1] ** 2 * (self._steps + len(points.table) + 40) / 8000)
        with np.errstate(all="ignore"):
            points, matrix = self._defined(points, Float64())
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
            points, matrix = self._defined(points.take(np.s_[:count]), balls)
            if len(matrix) < count:  # float64 gave a value where there is none
                return None
            self._false_leads += 1
            return self._certified(points, matrix, np.array(list(map(arb, direction))), balls)

    def _defined(self, points: Coordinates, arithmetic: Arithmetic) -> tuple[Coordinates, Array]:
        """As many of the points as have a finite Gram matrix, with that matrix."""
        matrix = self._matrices(points, arithmetic)
        finite = is_finite(matrix)
        kept = np.flatnonzero(finite.diagonal())
        faults = ~(finite & finite.T)[np.ix_(kept, kept)]
        counts = faults.sum(axis=1)
        while (counts > 0).any():
            worst = counts.argmax()
            counts -= faults[worst]
            counts[worst] = -1
        kept = kept[counts == 0]
        self.sets, self.largest = self.sets + bool(len(kept)), max(self.largest, len(kept))
        if self.example is None and len(kept) and arithmetic.dtype is object:
            (self.example,) = _texts(points.take(kept[:1]))
        return points.take(kept), matrix[np.ix_(kept, kept)]

    def _half_width(self) -> Fraction:
        """About how far from 0 the correlation with the value there has moved by a half."""
        balls, names = Balls(40), self._matrices.trees.free_symbols - {*ATOMS}
        width = 1 + max(map(index_of, names), default=0)
        for decade in range(-30, 31):
            for unit in (1, 2, 5):
                step = unit * Fraction(10) ** decade
                with balls.active():
                    ends = Coordinates.exactly([[Fraction(0)] * width, [step] * width])
                    (first, across), (_, second) = self._matrices(ends, balls)
                    if abs(across / (first * second).sqrt() - 1) > 0.45:
                        return step if (decade, unit) != (-30, 1) else Fraction(1)
        return Fraction(1)

    def _asymmetric(self, pair: Coordinates, matrix: Array) -> Result:
        x, z = map(self._written, texts := _texts(pair))
        there, back = matrix[0, 1], matrix[1, 0]
        values = {"K(x, z)": there.str(10), "K(z, x)": back.str(10)}
        return Result(
            verdict="refuted",
            basis="enclosure",
            evidence=("The formula is not symmetric.",),
            witness={"x": x, "z": z, **values, "difference": (there - back).str(6)},
            certificate={"rule": "asymmetry", "points": texts},
        )

    def _certified(
        self, points: Coordinates, matrix: Array, direction: Array, balls: Balls
    ) -> Result | None:
        """The shortest whole coefficients near this direction that make the form negative."""
        largest = max(entry.abs_upper() for entry in direction)
        long = (10 ** round(1.5**k) for k in range(1, 22) if 1.5**k < balls.digits)
        for scale in (1, 2, 3, 4, 6, 10, *long):
            whole = [
                int((c * scale / largest + 0.5).mid().floor().unique_fmpz()) for c in direction
            ]
            used, common = np.flatnonzero(whole), gcd(*whole)
            weights = np.array([whole[k] // common for k in used], dtype=object)
            if (form := quadratic_form(matrix[np.ix_(used, used)], weights, balls)) < 0:
                return self._refuted(points.take(used), weights, form)
        return None

    def _refuted(self, points: Coordinates, weights: Array, form: arb) -> Result:
        value, texts = self._exactly(points, weights), _texts(points)
        exact = value is not None and max(abs(value.numerator), value.denominator) < 10**20
        witness = {
            "points": f"[{', '.join(map(self._written, texts))}]",
            "coefficients": f"[{', '.join(map(str, weights))}]",
            "quadratic form": str(value) if exact else form.str(6),
        }
        where = "at this point" if len(texts) == 1 else f"on these {len(texts)} points"
        return Result(
            verdict="refuted",
            basis="exact" if exact else "enclosure",
            evidence=(f"Σ cᵢcⱼK(xᵢ, xⱼ) is negative {where}.",),
            witness=witness,
            certificate={"rule": "negative-form", "points": texts, "weights": [*map(str, weights)]},
        )

    def _exactly(self, points: Coordinates, weights: Array) -> Fraction | None:
        """The form on a few points, if the formula keeps to the rationals."""
        if len(weights) > 8 or abs(points.table).max() > 1000 * (points.denominator or 0):
            return None
        zeros = [Fraction(0)] * (self._domain.dimension - len(points.table))
        atoms = [Atom((*points.exact(k), *zeros)) for k in range(len(weights))]
        try:
            return weights @ gram(self._kernel, Rationals(0), atoms, atoms) @ weights
        except Undecided:
            return None

    def _written(self, point: list[str]) -> str:
        return f"[{', '.join([*point, *'0' * (self._domain.dimension - len(point))])}]"


def _texts(points: Coordinates) -> list[list[str]]:
    rows = map(points.exact, range(points.table.shape[1]))
    return [[to_text(c) if isinstance(c, sp.Expr) else str(c) for c in row] for row in rows]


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
