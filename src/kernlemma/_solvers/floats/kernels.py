"""The library's kernels on arrays of floats, at the speed of BLAS in any dimension."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement, compress
from math import comb, factorial, prod

import numpy as np
import sympy as sp
from scipy.spatial.distance import cdist

from ..._base.arithmetic import Array, Float64
from ..._base.errors import InputError
from ..._base.evaluator import Program
from ..._rkhs.derivatives import derivative
from ..._rkhs.families import written_out
from ..._rkhs.kernel import Kernel
from ..._rkhs.profiles import profile_derivative
from ..._rkhs.variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    distances,
    index_of,
    value_of,
    with_distances,
)

BLOCK_ROWS = 256
MAX_POINTS = 20_000  # their Gram matrix takes 3.2 GB


class FloatKernel:
    """Points are the rows of arrays."""

    def __init__(self, kernel: str | sp.Expr | Kernel, dimension: int) -> None:
        self.kernel, self.dimension = Kernel(kernel), dimension
        self.kernel._require_dimension(dimension)
        self._with_distances = with_distances(self.kernel._formula, dimension)
        self._formula = written_out(self._with_distances)

    def __call__(self, x: Array, z: Array) -> Array:
        matrix = np.empty((len(x), len(z)))
        for rows, (values,) in self._blocks(x, z, (None,)):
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
        names = [
            s
            for s in sorted(self._formula.free_symbols, key=str)
            if s != DOT_ZZ and s.name[0] != "z"
        ]
        axes = {name: index_of(name) for name in names if name not in ATOMS}
        for axis in {0, *axes.values()}:  # refuses a kernel with a kink
            derivative(self.kernel._formula, self.dimension, (axis,), (), True)
        centre = z.mean(axis=0)
        centred = z - centre
        for rows, slopes in self._blocks(x, z, tuple(names)):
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
        self, x: Array, z: Array, by: tuple[sp.Symbol | None, ...]
    ) -> Iterator[tuple[slice, list[Array]]]:
        """For blocks of x, the formula's derivative by each of these symbols; None for K itself."""
        formula, to_z = self._with_distances, _Distances(z)
        lengths = tuple(length for length in distances(formula) if formula.has(length))
        measure = Program([written_out(length) for length in lengths])
        for start in range(0, len(x), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            shape = len(x[rows]), len(z)
            atoms = {name: _atom(name, x[rows], z, to_z) for name in self._formula.free_symbols}
            found = _program(formula, (), by)(Float64(), atoms)
            blocks = [np.array(np.broadcast_to(block, shape)) for block in found]
            zeros = [np.broadcast_to(length == 0, shape) for length in measure(Float64(), atoms)]
            i, j = np.nonzero(np.any(zeros, axis=0)) if zeros else ((), ())
            patterns = np.array([zero[i, j] for zero in zeros]).T
            for pattern in {*map(tuple, patterns.tolist())}:
                pairs = tuple(k[(patterns == pattern).all(axis=1)] for k in np.array([i, j]))
                there = {name: np.broadcast_to(atom, shape)[pairs] for name, atom in atoms.items()}
                limits = _program(formula, tuple(compress(lengths, pattern)), by)(Float64(), there)
                for block, limit in zip(blocks, limits, strict=True):
                    block[pairs] = limit
            if not all(np.isfinite(block).all() for block in blocks):
                raise InputError("the kernel is undefined on these points, or overflows float64")
            yield rows, blocks


@lru_cache(maxsize=256)
def _program(
    formula: sp.Expr, vanishing: tuple[sp.Expr, ...], by: tuple[sp.Symbol | None, ...]
) -> Program:
    """Where a squared distance vanishes, so does its gradient, and the formula may be 0/0."""
    for length in vanishing:
        formula = profile_derivative(formula, length, 0)
    formula = written_out(formula)
    return Program([formula if name is None else formula.diff(name) for name in by])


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


def _atom(name: sp.Symbol, x: Array, z: Array, to_z: _Distances) -> Array:
    if name == DIST2:
        return to_z(x)
    if name == DOT:
        return x @ z.T
    return value_of(name, list(x.T[:, :, None]), list(z.T[:, None, :]))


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
