"""A few digits of a linear system's solution, from BLAS alone, for refinement to build on.

A float64 inverse R of A has no digit right once A's condition number passes 1e16. But R·A is still
about 1e16 times better conditioned than A, provided that this product is formed accurately (Rump,
"Inversion of extremely ill-conditioned matrices in floating-point", 2009). It is formed by cutting
both factors into slices of so few bits that BLAS multiplies them without rounding (Ozaki, Ogita,
Oishi and Rump, 2012). Nothing here is a bound.
"""

from collections.abc import Callable

import numpy as np

_ONE_INVERSE, _TWO_INVERSES = 1e12, 1e28  # the condition numbers that these can serve
_LEFT_SLICES, _RIGHT_SLICES = 3, 5


def approximate_solver(
    matrix: np.ndarray, floor: float
) -> Callable[[np.ndarray], np.ndarray] | None:
    """For a symmetric matrix of balls with no eigenvalue below `floor`: from balls to floats."""
    high = matrix.astype(float)
    size = abs(high).sum(axis=1).max()
    try:
        first = np.linalg.inv(high + np.eye(len(high)) * (size * 2.0**-53))
        if size * abs(first).max() < _ONE_INVERSE:
            return lambda right: first @ right.astype(float)
        if not size < floor * _TWO_INVERSES:
            return None
        upper, low = np.triu_indices(len(high)), np.empty_like(high)
        low[upper] = low.T[upper] = (matrix[upper] - high[upper]).astype(float)
        times_first = _accurate_product(first.T)  # LAPACK's inverse is good from the right
        second = np.linalg.inv(times_first(high, low))
    except np.linalg.LinAlgError:
        return None

    def solve(right: np.ndarray) -> np.ndarray:
        rounded = right.astype(float)
        return second @ times_first(rounded, (right - rounded).astype(float))

    return solve


def _accurate_product(left: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """(high, low) ↦ left·(high + low), as if in twice the precision."""
    bits = (52 - (_LEFT_SLICES * len(left)).bit_length()) // 2
    rows = _slices(left, 0 * left, bits, _LEFT_SLICES, axis=1)

    def product(high: np.ndarray, low: np.ndarray) -> np.ndarray:
        columns = _slices(high, low, bits, _RIGHT_SLICES, axis=0)
        # Each level is exact, and the large ones cancel exactly when they are added first.
        total = np.zeros(high.shape)
        for level in range(_RIGHT_SLICES):
            total += sum(row @ columns[level - k] for k, row in enumerate(rows[: level + 1]))
        return total

    return product


def _slices(
    high: np.ndarray, low: np.ndarray, bits: int, count: int, axis: int
) -> list[np.ndarray]:
    """Terms that add up to high + low, each of `bits` bits on a scale that a line shares."""
    unit = np.ldexp(1.0, np.frexp(abs(high).max(axis=axis, keepdims=True))[1])
    slices = []
    for _ in range(count):
        unit = unit / 2**bits
        slices.append(cut := np.rint(high / unit) * unit)
        rest = high - cut
        high = rest + low
        low = low - (high - rest)
    return slices
