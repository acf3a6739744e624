"""Singular values and the Loewner order of rational matrices, from characteristic polynomials."""

from numbers import Rational
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_poly

from .._base.errors import InputError, Undefined
from .comparisons import Comparison, Real, extreme_root, real


def norm(matrix: Any) -> Real:
    """The spectral norm, exactly; for a vector that is its Euclidean length.

    It takes `+ - * /`, rational powers and `abs`, and its comparisons are certain, ties included.

    Args:
        matrix: Rows of exact rationals, or a SymPy matrix of them.

    Example:
        >>> from kernlemma import matrices
        >>> bool(matrices.norm([[1, 1], [1, -1]]) ** 2 == 2)
        True
    """
    polynomial = _of_squared_singular_values(matrix)
    return extreme_root(polynomial, max) ** 0.5 if polynomial.degree() else real(0)


def least_singular_value(matrix: Any) -> Real:
    """The least singular value that is not 0, exactly.

    Args:
        matrix: Rows of exact rationals, or a SymPy matrix of them.

    Example:
        >>> from kernlemma import matrices
        >>> matrices.least_singular_value([[3, 0, 0], [0, 2, 0], [0, 0, 0]])
        2.00000
    """
    polynomial = _of_squared_singular_values(matrix)
    if not polynomial.degree():
        raise Undefined("the zero matrix has no singular value other than 0")
    return extreme_root(polynomial, min) ** 0.5


def loewner(lower: Any, upper: Any) -> Comparison:
    """Whether `lower` ⪯ `upper`: their difference is positive semidefinite.

    If `upper` is positive definite, the answer's `ratio` is the least r with `lower` ⪯ r·`upper`.

    Args:
        lower: A symmetric matrix of rationals, or a number for that multiple of the identity.
        upper: Likewise.

    Example:
        >>> from kernlemma import matrices
        >>> comparison = matrices.loewner([[2, 1], [1, 2]], 4)
        >>> bool(comparison), comparison.ratio
        (True, 0.75)
    """
    size = max(len(_rows(lower)), len(_rows(upper)))
    below, above = (_symmetric(side, size) for side in (lower, upper))
    gap = above - below
    ratio = None
    if _is_semidefinite(above) and above.det() != 0:
        ratio = (extreme_root(above.solve(below).charpoly().numer(), max) <= 1).ratio
    least = extreme_root(gap.charpoly().numer(), min)
    detail = f"the difference has least eigenvalue {least}"
    return Comparison(_is_semidefinite(gap), "exact", detail, ratio)


def _is_semidefinite(symmetric: fmpq_mat) -> bool:
    # det(t + S) has real roots; none is positive just when no coefficient is negative.
    return all(coefficient >= 0 for coefficient in (-symmetric).charpoly().coeffs())


def _of_squared_singular_values(matrix: Any) -> fmpz_poly:
    """The polynomial whose roots are the squares of the non-zero singular values."""
    exact = _rational(matrix)
    tall = exact if exact.nrows() > exact.ncols() else exact.transpose()
    gram = tall.transpose() * tall
    return gram.charpoly().numer().right_shift(gram.nrows() - gram.rank())


def _symmetric(matrix: Any, size: int) -> fmpq_mat:
    exact = _rational(np.diag([matrix] * size) if isinstance(matrix, Rational) else matrix)
    if (exact.nrows(), exact.ncols()) != (size, size) or exact != exact.transpose():
        raise InputError("the Loewner order compares symmetric matrices of one size")
    return exact


def _rows(matrix: Any) -> np.ndarray:
    entries = np.array(matrix.tolist() if hasattr(matrix, "tolist") else matrix, dtype=object)
    if entries.ndim > 2 or not entries.size:
        raise InputError(f"an array of shape {entries.shape} is not a matrix with entries")
    return np.atleast_2d(entries)


def _rational(matrix: Any) -> fmpq_mat:
    rows = _rows(matrix)
    for entry in rows.flat:
        if not isinstance(entry, Rational):
            raise InputError(f"a matrix needs equal rows of exact rationals, but holds {entry!r}")
    return fmpq_mat(*rows.shape, [fmpq(int(x.numerator), int(x.denominator)) for x in rows.flat])
