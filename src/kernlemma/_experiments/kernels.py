"""The library's kernels on arrays of floats, at the speed of BLAS in any dimension."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from math import comb, factorial, prod

import numpy as np
import sympy as sp
from scipy.spatial.distance import cdist

from .._base.arithmetic import Array, Float64
from .._base.errors import InputError
from .._base.evaluator import Program
from .._rkhs.derivatives import derivative
from .._rkhs.kernel import Kernel, at_distance_zero, in_dimension
from .._rkhs.variables import ATOMS, DIST2, DOT, DOT_XX, DOT_ZZ, index_of, value_of

BLOCK_ROWS = 256
MAX_POINTS = 20_000  # their Gram matrix takes 3.2 GB


class FloatKernel:
    """Points are the rows of arrays."""

    def __init__(self, kernel: str | sp.Expr | Kernel, dimension: int) -> None:
        self.kernel, self.dimension = Kernel(kernel), dimension
        self._formula = in_dimension(self.kernel._formula, dimension)

    def __call__(self, x: Array, z: Array) -> Array:
        matrix = np.empty((len(x), len(z)))
        for rows, (values,) in self._blocks(x, z, [None]):
            matrix[rows] = values
        return matrix

    def gram(self, points: Array) -> Array:
        """K on these points, refused unless it is symmetric and positive semidefinite."""
        if len(points) > MAX_POINTS:
            raise InputError(
                f"{len(points)} points, counting perturbed copies, are past the limit of "
                f"{MAX_POINTS}: use fewer samples or perturbations"
            )
        matrix = self(points, points)
        if not self.kernel._known_positive:
            slack = 1e-10 * np.linalg.norm(matrix)
            if np.abs(matrix - matrix.T).max() > slack:
                raise InputError("the kernel is not symmetric on the data: K(x, z) != K(z, x)")
            if np.linalg.eigvalsh(matrix)[0] < -slack:
                raise InputError("the kernel is not positive semidefinite on the data")
        return matrix

    def gradients(self, x: Array, z: Array, coefficients: Array) -> Iterator[Array]:
        """For blocks of x, ∇ Σⱼ cⱼ K(x, zⱼ) for each row c, indexed by (c, point, coordinate)."""
        names = [s for s in self._formula.free_symbols if s != DOT_ZZ and s.name[0] != "z"]
        axes = {name: index_of(name) for name in names if name not in ATOMS}
        for axis in {0, *axes.values()}:  # refuses a kernel with a kink
            derivative(self.kernel._formula, self.dimension, (axis,), (), True)
        centre = z.mean(axis=0)
        centred = z - centre
        for rows, slopes in self._blocks(x, z, names):
            total = np.zeros((len(coefficients), *x[rows].shape))
            for name, slope in zip(names, slopes, strict=True):
                for gradient, c in zip(total, coefficients, strict=True):
                    sums = (slope @ c)[:, None]
                    if name == DIST2:
                        gradient += 2 * (sums * (x[rows] - centre) - (slope * c) @ centred)
                    elif name == DOT:
                        gradient += (slope * c) @ z
                    elif name == DOT_XX:
                        gradient += 2 * sums * x[rows]
                    else:
                        gradient[:, axes[name]] += sums[:, 0]
            yield total

    def monomials(self, most: int) -> "Monomials | None":
        """Explicit features, if K is a polynomial in x·z that has at most this many."""
        if self._formula.free_symbols != {DOT} or not self._formula.is_polynomial(DOT):
            return None
        terms = {k: float(a) for (k,), a in sp.Poly(self._formula, DOT).terms()}
        count = sum(comb(self.dimension + k - 1, k) for k in terms)
        usable = count <= most and min(terms.values()) > 0
        return Monomials(terms, self.dimension) if usable else None

    def _blocks(
        self, x: Array, z: Array, by: list[sp.Symbol | None]
    ) -> Iterator[tuple[slice, list[Array]]]:
        """For blocks of x, the formula's derivative by each of these symbols; None for K itself."""
        apart, together = (
            Program([formula if name is None else formula.diff(name) for name in by])
            # Where x = z the formula may be 0/0, and dist2 has no gradient.
            for formula in (self._formula, at_distance_zero(self.kernel._formula, self.dimension))
        )
        distances = _Distances(z)
        for start in range(0, len(x), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            atoms = {
                name: _atom(name, x[rows], z, distances) for name in self._formula.free_symbols
            }
            blocks = apart(Float64(), atoms)
            if DIST2 in atoms and (same := atoms[DIST2] == 0).any():
                limits = together(Float64(), atoms)
                blocks = [np.where(same, *pair) for pair in zip(limits, blocks, strict=True)]
            if not all(np.isfinite(block).all() for block in blocks):
                raise InputError("the kernel is undefined on these points, or overflows float64")
            yield rows, [np.broadcast_to(block, (len(x[rows]), len(z))) for block in blocks]


class _Distances:
    """Squared distances to the points z, each with a small relative error."""

    def __init__(self, z: Array) -> None:
        self._z, self._centre = z, z.mean(axis=0)
        self._centred = z - self._centre
        self._squares = _squared_lengths(self._centred)

    def __call__(self, x: Array) -> Array:
        if x.shape[1] <= 16:
            return cdist(x, self._z, "sqeuclidean")
        centred = x - self._centre
        squares = _squared_lengths(centred)[:, None] + self._squares
        found = squares - 2 * (centred @ self._centred.T)
        # The expanded square cancels for points that are close, so those are done directly.
        for point, row, close in zip(x, found, found <= squares / 8, strict=True):
            row[close] = cdist(point[None], self._z[close], "sqeuclidean")[0]
        return found


def _squared_lengths(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


def _atom(name: sp.Symbol, x: Array, z: Array, distances: _Distances) -> Array:
    if name == DIST2:
        return distances(x)
    if name == DOT:
        return x @ z.T
    return value_of(name, x.T[:, :, None], z.T[:, None, :])


class Monomials:
    """Features φ with φ(x)·φ(z) = Σₖ aₖ (x·z)ᵏ, by the multinomial theorem."""

    def __init__(self, terms: dict[int, float], dimension: int) -> None:
        products = [c for k in terms for c in combinations_with_replacement(range(dimension), k)]
        self._scales = np.sqrt(
            [
                terms[len(c)] * (factorial(len(c)) // prod(factorial(c.count(j)) for j in set(c)))
                for c in products
            ]
        )
        # Shorter products are filled up with an extra coordinate that is always 1.
        self._factors = np.array([c + (dimension,) * (max(terms) - len(c)) for c in products]).T

    def __call__(self, x: Array) -> Array:
        return self._product(x, self._factors).T

    def gradients(self, x: Array, coefficients: Array) -> Array:
        """∇ c·φ(x) for each row c, indexed by (c, point, coordinate)."""
        total = np.zeros((len(coefficients), *x.shape))
        for k, factor in enumerate(self._factors):
            rest = self._product(x, np.delete(self._factors, k, axis=0))
            for axis in range(x.shape[1]):
                total[:, :, axis] += coefficients[:, factor == axis] @ rest[factor == axis]
        return total

    def _product(self, x: Array, factors: Array) -> Array:
        coordinates = np.vstack([x.T, np.ones(len(x))])
        found = np.repeat(self._scales[:, None], len(x), axis=1)
        with np.errstate(all="ignore"):
            for factor in factors:
                found *= coordinates[factor]
        if not np.isfinite(found).all():
            raise InputError("the kernel overflows float64 on these points")
        return found
