"""The augmented estimator (18), for many λ from one factorisation."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from ..._base.arithmetic import Array
from .fits import UNIT_ROUND_OFF, Fits, Samples
from .kernels import FloatKernel

MAX_FEATURES = 5000
# A reduction to tridiagonal form costs as much as this many Cholesky factorisations, or more.
_FEW = 4


def augmented(kernel: FloatKernel, samples: Samples, lams: Array) -> Fits:
    """Minimise the mean of (y − f)² over the perturbed samples, plus λ‖f‖², for each λ."""
    points, labels, weights = _merged(samples)
    shifts = len(samples.flat) * np.asarray(lams, dtype=float)
    # The fit is linear in y, so y is scaled to keep its squares within range.
    scale = np.abs(labels).max() or 1.0
    targets = labels / scale * weights
    if monomials := kernel.monomials(min(len(points), MAX_FEATURES)):
        coefficients, errors = _by_features(monomials(points) * weights[:, None], targets, shifts)
    else:
        gram = kernel.gram(points)
        gram *= weights
        gram *= weights[:, None]
        coefficients, errors = _by_gram(gram, targets, shifts)
        coefficients *= weights
    return Fits(kernel, monomials or points, coefficients * scale, errors + samples.round_off)


def _merged(samples: Samples) -> tuple[Array, Array, Array]:
    """The distinct points, the mean label of each, and the root of how often it occurs."""
    numbering: dict[bytes, int] = {}
    group = [numbering.setdefault(point.tobytes(), len(numbering)) for point in samples.flat + 0.0]
    _, first, counts = np.unique(group, return_index=True, return_counts=True)
    sums = np.bincount(group, np.repeat(samples.y, samples.points.shape[1]))
    return samples.flat[first], sums / counts, np.sqrt(counts)


def _by_features(features: Array, targets: Array, shifts: Array) -> tuple[Array, Array]:
    width = features.shape[1]
    triangle = np.asarray(np.linalg.qr(np.column_stack([features, targets]), mode="r"))
    square, beyond = triangle[:width, :width], np.linalg.norm(triangle[width:, width])
    left, values, right = np.linalg.svd(square)
    along = left.T @ triangle[:width, width]

    # The rank is read from columns of equal length, so that a small feature is not taken for none.
    lengths = np.linalg.norm(square, axis=0)
    rank = np.linalg.matrix_rank(square / np.where(lengths, lengths, 1), rtol=1e-13)
    beyond = np.hypot(beyond, np.linalg.norm(along[rank:]))
    if not along[:rank].any():
        return np.zeros((len(shifts), width)), np.zeros(len(shifts))
    noise = UNIT_ROUND_OFF * values[0]
    values, along = np.maximum(values[:rank], noise), along[:rank]
    inverse = 1 / (values**2 + shifts[:, None])
    solutions = along * values * inverse
    residuals = np.hypot(beyond, np.linalg.norm(along * shifts[:, None] * inverse, axis=1))
    # The two terms of the perturbation bound for least squares.
    errors = (values * inverse).max(axis=1) + inverse[:, -1] * _ratio(residuals, solutions)
    return solutions @ right[:rank], noise * errors


def _ratio(sizes: Array, vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1)
    return sizes / np.where(lengths, lengths, np.inf)


def _by_gram(gram: Array, targets: Array, shifts: Array) -> tuple[Array, Array]:
    """Solve (G + sI)c = y for each shift s. A random right side shows what noise in G does to c."""
    size, largest = len(gram), gram.diagonal().max()
    if not largest or not targets.any():
        return np.zeros((len(shifts), size)), np.zeros(len(shifts))
    gram /= largest
    noise = UNIT_ROUND_OFF * np.linalg.norm(gram)
    sides = np.column_stack([targets, np.random.default_rng(0).standard_normal(size)])
    sides[:, 1] /= np.linalg.norm(sides[:, 1])
    factorise = _tridiagonal if min(len(shifts), size) > _FEW else _cholesky
    sides, solve, restore = factorise(gram, sides)

    solutions, errors = [], []
    for asked in shifts / largest:
        shift = asked
        while (solved := solve(shift)) is None:
            shift = 10 * max(shift, noise)
        lengths = np.linalg.norm(solved, axis=0)
        norm, response = np.sqrt(np.abs((sides * solved).sum(axis=0) - shift * lengths**2))
        # Eigenvalues below the noise are unknown, unless the shift drowns them.
        lost = shift != asked or noise * lengths[1] > 0.1
        error = noise * lengths[0] * (response + size**-0.5) / (norm or np.inf)
        solutions.append(solved[:, 0])
        errors.append(max(error, float(lost)))
    return restore(np.array(solutions).T).T / largest, np.array(errors)


# The right sides in a new basis, a solver there (None if not positive definite), and the way back.
_Factorised = tuple[Array, Callable[[float], Array | None], Callable[[Array], Array]]


def _cholesky(gram: Array, sides: Array) -> _Factorised:
    def solve(shift: float) -> Array | None:
        shifted = gram.copy().T
        np.fill_diagonal(shifted, gram.diagonal() + shift)
        _, solved, failed = lapack.dposv(shifted, sides, lower=True, overwrite_a=True)
        return None if failed else solved

    return sides, solve, lambda solutions: solutions


def _tridiagonal(gram: Array, sides: Array) -> _Factorised:
    """G = QTQᵀ is the first third of an eigendecomposition, and then a shift costs O(n)."""
    work = 64 * len(gram)
    packed, diagonal, beside, scales, _ = lapack.dsytrd(
        gram.T, lower=True, lwork=work, overwrite_a=True
    )
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotate(columns: Array, transpose: str = "N") -> Array:
        room = work + 64 * columns.shape[1]
        rest = lapack.dormqr("L", transpose, reflectors, scales, columns[1:], room)[0]
        return np.vstack([columns[:1], rest])

    rotated = rotate(sides, "T")

    def solve(shift: float) -> Array | None:
        *_, solved, failed = lapack.dptsv(diagonal + shift, beside, rotated)
        return None if failed else solved

    return rotated, solve, rotate
