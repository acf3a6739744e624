"""Hypothesis strategies for SymPy matrices of rationals.

Each matrix is a product of factors that give it its property exactly, so that no draw is rejected
and shrinking stays within the hypothesis. A size or rank is a number or a strategy for one.
Pivots range from 10^-decades to 10^decades, which makes matrices tiny, huge and ill-conditioned;
`decades=0` gives small integers.
"""

import math
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeAlias

import sympy as sp
from hypothesis import strategies as st

from .._base.errors import InputError
from .._rkhs.formulas import exact

Size: TypeAlias = int | st.SearchStrategy[int]

MAX_SIZE = 20
DECADES, MAX_DECADES = 4, 300
_ENTRIES = st.integers(-9, 9)
_POSITIVE = st.integers(1, 9)
_SIGNED = st.sampled_from([sign * size for size in range(1, 10) for sign in (1, -1)])


def sizes(smallest: int = 1, largest: int = 4) -> st.SearchStrategy[int]:
    """A size that is drawn once for each case, and is the same wherever it is used.

    Args:
        smallest: The least size.
        largest: The greatest, which is at most 20.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> n = matrices.sizes(1, 3)
        >>> both = {"A": matrices.symmetric(n), "B": matrices.symmetric(n)}
        >>> for_all(lambda A, B: A.shape == B.shape, examples=5, **both).verdict
        'supported'
    """
    least = _whole("the smallest size", smallest, 1, MAX_SIZE)
    return st.shared(st.integers(least, _whole("the largest size", largest, least, MAX_SIZE)))


def scales(smallest: Any = "1e-12", largest: Any = 1000) -> st.SearchStrategy[sp.Rational]:
    """Positive rationals, spread over all the decades between the two ends.

    Args:
        smallest: The lower end, as a number or as text.
        largest: The upper end.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> for_all(lambda t: t**2 <= t, t=matrices.scales("1e-9", 1), examples=5).verdict
        'supported'
    """
    low, high = exact(smallest), exact(largest)
    if not (isinstance(low, Fraction) and isinstance(high, Fraction) and 0 < low <= high):
        raise InputError(f"scales need rational ends with 0 < {smallest} <= {largest}")
    first, last = (math.log10(end.numerator) - math.log10(end.denominator) for end in (low, high))
    return st.builds(
        lambda decade, digit: sp.Rational(min(max(digit * Fraction(10) ** decade, low), high)),
        st.integers(math.floor(first), math.floor(last)),
        _POSITIVE,
    )


@st.composite
def rectangular(
    draw: st.DrawFn, rows: Size, columns: Size, *, rank: Size | None = None, decades: int = DECADES
) -> sp.Matrix:
    """A matrix of the given rank, or of any.

    Args:
        rows: A number, or a strategy for one such as `sizes()`.
        columns: Likewise.
        rank: A number or a strategy for one; by default any.
        decades: Pivots range from 10^-decades to 10^decades; 0 gives small integers.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> A = matrices.rectangular(2, 3, rank=1)
        >>> for_all(lambda A: (A * A.T).det() == 0, A=A, examples=5).verdict
        'supported'
    """
    rows, columns = _size(draw, rows), _size(draw, columns)
    rank = _rank(draw, rank, min(rows, columns))
    left, right = _full_rank(draw, rows, rank), _full_rank(draw, columns, rank)
    return left * _pivots(draw, _SIGNED, rank, decades) * right.T


@st.composite
def symmetric(
    draw: st.DrawFn, size: Size, *, rank: Size | None = None, decades: int = DECADES
) -> sp.Matrix:
    """A symmetric matrix with eigenvalues of either sign.

    Args:
        size: The number of rows and of columns, or a strategy for it such as `sizes()`.
        rank: A number or a strategy for one; by default any.
        decades: Pivots range from 10^-decades to 10^decades; 0 gives small integers.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> A = matrices.symmetric(2, decades=0)
        >>> for_all(lambda A: matrices.loewner(0, A * A), A=A, examples=5).verdict
        'supported'
    """
    return _congruent(draw, _SIGNED, size, rank, decades)


@st.composite
def positive_semidefinite(
    draw: st.DrawFn, size: Size, *, rank: Size | None = None, decades: int = DECADES
) -> sp.Matrix:
    """A symmetric matrix with no negative eigenvalue.

    Args:
        size: The number of rows and of columns, or a strategy for it such as `sizes()`.
        rank: A number or a strategy for one; by default any.
        decades: Pivots range from 10^-decades to 10^decades; 0 gives small integers.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> A = matrices.positive_semidefinite(2)
        >>> for_all(lambda A: matrices.norm(A) <= A.trace(), A=A, examples=5).verdict
        'supported'
    """
    return _congruent(draw, _POSITIVE, size, rank, decades)


@st.composite
def positive_definite(draw: st.DrawFn, size: Size, *, decades: int = DECADES) -> sp.Matrix:
    """A symmetric matrix with positive eigenvalues.

    Args:
        size: The number of rows and of columns, or a strategy for it such as `sizes()`.
        decades: Pivots range from 10^-decades to 10^decades; 0 gives small integers.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> for_all(lambda A: A.det() > 0, A=matrices.positive_definite(2), examples=5).verdict
        'supported'
    """
    size = _size(draw, size)
    return _congruent(draw, _POSITIVE, size, size, decades)


@st.composite
def orthogonal(draw: st.DrawFn, size: Size) -> sp.Matrix:
    """A matrix Q with QᵀQ = I, of either determinant: a product of reflections.

    Args:
        size: The number of rows and of columns, or a strategy for it such as `sizes()`.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> for_all(lambda Q: Q.det() == 1, Q=matrices.orthogonal(1)).witness
        {'Q': 'Matrix([[-1]])'}
    """
    size = _size(draw, size)
    product = sp.eye(size)
    for _ in range(draw(st.integers(0, size))):
        normal = draw(rectangular(size, 1, rank=1, decades=0))
        product -= product * normal * normal.T * (2 / normal.dot(normal))
    return product


@st.composite
def orthogonal_to(
    draw: st.DrawFn, matrix: sp.Matrix, columns: Size, *, decades: int = DECADES
) -> sp.Matrix:
    """A matrix B with `matrix`ᵀB = 0: the two column spaces are perpendicular.

    Args:
        matrix: A matrix of rationals, with as many rows as B.
        columns: B's number of columns, or a strategy for it.
        decades: Pivots range from 10^-decades to 10^decades; 0 gives small integers.

    Example:
        >>> from kernlemma import for_all, matrices
        >>> B = matrices.orthogonal_to([[1], [1]], 1)
        >>> for_all(lambda B: B[0] + B[1] == 0, B=B, examples=5).verdict
        'supported'
    """
    basis = sp.Matrix(matrix).T.to_DM().nullspace().to_Matrix().T
    if not basis.cols:
        return sp.zeros(basis.rows, _size(draw, columns))
    return basis * draw(rectangular(basis.cols, columns, decades=decades))


def _congruent(
    draw: st.DrawFn, pivots: st.SearchStrategy[int], size: Size, rank: Size | None, decades: int
) -> sp.Matrix:
    size = _size(draw, size)
    rank = _rank(draw, rank, size)
    factor = _full_rank(draw, size, rank)
    return factor * _pivots(draw, pivots, rank, decades) * factor.T


def _full_rank(draw: st.DrawFn, rows: int, columns: int) -> sp.Matrix:
    """The shuffled rows of a lower trapezoid with a unit diagonal."""
    order = draw(st.permutations(range(rows)))
    entries = [draw(_ENTRIES) if j < i else int(i == j) for i in order for j in range(columns)]
    return sp.Matrix(rows, columns, entries)


def _pivots(draw: st.DrawFn, digits: st.SearchStrategy[int], rank: int, decades: int) -> sp.Matrix:
    decades = _whole("decades", decades, 0, MAX_DECADES)
    powers = st.integers(-decades, decades)
    pivots = [draw(digits) * sp.Integer(10) ** draw(powers) for _ in range(rank)]
    return sp.Matrix(rank, rank, lambda i, j: pivots[i] if i == j else 0)


def _size(draw: st.DrawFn, size: Size) -> int:
    return _whole(
        "a size", draw(size) if isinstance(size, st.SearchStrategy) else size, 1, MAX_SIZE
    )


def _rank(draw: st.DrawFn, rank: Size | None, full: int) -> int:
    if rank is None:
        # Hypothesis favours the first choice, and the zero matrix tests little.
        return draw(st.sampled_from([*range(full, 0, -1), full, 0]))
    return _whole("the rank", draw(rank) if isinstance(rank, st.SearchStrategy) else rank, 0, full)


def _whole(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)
