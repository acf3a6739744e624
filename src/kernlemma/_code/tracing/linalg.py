"""Linear algebra on arrays of balls.

A factorisation is unique only up to signs, so the exact one takes them from the rounded one. The
symmetric eigenproblem is solved by Jacobi's rotations, started from the rounded eigenvectors, and
the singular values come from it at twice the precision. Both give estimates, not enclosures.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

from .balls import Ball, compare, is_zero, larger, root, sign, smaller
from .run import RUN, Escape, TooCoarse
from .values import each

Array = np.ndarray
_SWEEPS = 40
CUT_OFF = "singular values below the cutoff are dropped, on exact numbers too"


def as_balls(values: Any) -> Array:
    """Integers too, whose quotients Python would round."""
    return each(lambda v: arb(v + 0) if isinstance(v, int | float) else v, np.array(values, object))


def _matrix(array: Array) -> Any:
    return arb_mat(*array.shape, array.ravel().tolist())


def _array(matrix: Any) -> Array:
    return np.array(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


def _identity(size: int) -> Array:
    return as_balls(np.eye(size))


def matmul(a: Any, b: Any) -> Any:
    a, b = as_balls(a), as_balls(b)
    work = max(a.size * (b.shape[-1] if b.ndim > 1 else 1), b.size * a.shape[-2:][0] * (a.ndim > 1))
    if a.ndim == b.ndim == 2 and {type(x) for x in (*a.flat[:1], *b.flat[:1])} == {arb}:
        RUN.get().spend(work / 25)
        return _array(_matrix(a) * _matrix(b))
    RUN.get().spend(work / 5)
    return a @ b


def solve(a: Any, b: Any) -> Array:
    a, b = as_balls(a), as_balls(b)
    columns = b.reshape(len(a), -1)
    RUN.get().spend(a.size * (len(a) + columns.shape[1]) / 10)
    return _array(_matrix(a).solve(_matrix(columns), nonstop=True)).reshape(b.shape)


def inv(a: Any) -> Array:
    return solve(a, _identity(len(a)))


def det(a: Any) -> Ball:
    RUN.get().spend(len(a) ** 3 / 10)
    return _matrix(as_balls(a)).det()


def slogdet(a: Any) -> tuple[Ball, Ball]:
    value = det(a)
    return sign(value), arb.neg_inf() if is_zero(value) else abs(value).log()


def expm(a: Any) -> Array:
    RUN.get().spend(len(a) ** 3 * 2)
    return _array(_matrix(as_balls(a)).exp())


def sqrtm(a: Any) -> Array:
    """By the iteration of Denman and Beavers, on midpoints. The misfit estimates the error."""
    a = as_balls(a)
    RUN.get().enclosed = False
    y, z = _middles(a), _identity(len(a))
    for _ in range(3 * _SWEEPS):
        step = (inv(z) - y) / 2
        y, z = _middles(y + step), _middles((z + inv(y)) / 2)
        if _largest(step) < _largest(y) * arb(2) ** (-ctx.prec // 2 - 16):
            return y + arb(0, a.size * _largest(inv(y)) * _largest(matmul(y, y) - a))
    raise Escape("the matrix has no real square root that is invertible")


def _largest(array: Array) -> Ball:
    return max(x.abs_upper() for x in array.flat)


def matrix_power(a: Any, n: int) -> Array:
    RUN.get().spend(len(a) ** 3 * n.bit_length() / 12)
    return _array(_matrix(as_balls(a) if n >= 0 else inv(a)) ** abs(n))


def triangle(a: Any, lower: bool, unit_diagonal: bool = False) -> Array:
    part = (np.tril if lower else np.triu)(as_balls(a))
    return np.where(np.eye(len(part)), 1, part) if unit_diagonal else part


def symmetric(a: Any, lower: bool) -> Array:
    """LAPACK reads one triangle."""
    a = as_balls(a)
    return np.where(np.tri(len(a), dtype=bool) == lower, a, a.T)


def cholesky(a: Any, lower: bool = True) -> Array:
    a = symmetric(a, lower)
    RUN.get().spend(len(a) ** 3 / 30)
    factor = np.full(a.shape, arb(0))
    for j in range(len(a)):
        column = a[j:, j] - factor[j:, :j] @ factor[j, :j]
        if not compare(column[0], arb(0)) > 0:
            raise np.linalg.LinAlgError("the exact matrix is not positive definite")
        factor[j:, j] = column / column[0].sqrt()
    return factor if lower else factor.T


def cho_factor(low: Any, a: Any, lower: bool = False) -> tuple[Array, bool]:
    """The other triangle holds zeros, or what stood there."""
    rest = np.where(low[0] == 0, arb(0), as_balls(a)) if isinstance(low, tuple) else arb(0)
    inside = np.tri(len(a), dtype=bool)
    return np.where(inside if lower else inside.T, cholesky(a, lower), rest), lower


def solve_triangular(
    a: Any, b: Any, trans: Any = 0, lower: bool = False, unit_diagonal: bool = False
) -> Array:
    part = triangle(a, lower, unit_diagonal)
    return solve(part if trans in (0, "N") else part.T, b)


def cho_solve(c_and_lower: tuple[Array, bool], b: Any) -> Array:
    factor, lower = c_and_lower
    factor = triangle(factor if lower else factor.T, lower=True)
    return solve(matmul(factor, factor.T), b)


def lu_factor(low: Any, a: Any) -> tuple[Array, Array]:
    """With the pivots that the rounded factorisation chose."""
    a, pivots = as_balls(a), low[1]
    RUN.get().spend(len(a) ** 3 / 10)
    for j, pivot in enumerate(pivots):
        a[[j, pivot]] = a[[pivot, j]]
        a[j + 1 :, j] /= a[j, j]
        a[j + 1 :, j + 1 :] -= np.outer(a[j + 1 :, j], a[j, j + 1 :])
    return a, pivots


def lu_solve(lu_and_piv: tuple[Array, Array], b: Any) -> Array:
    (factors, pivots), b = lu_and_piv, as_balls(b)
    for j, pivot in enumerate(pivots):
        b[[j, pivot]] = b[[pivot, j]]
    return solve_triangular(factors, solve_triangular(factors, b, 0, True, True))


def _orthonormal(columns: Array, exact: Callable[[Array], Array] = lambda v: v) -> Array:
    """Gram and Schmidt."""
    RUN.get().spend(columns.size * columns.shape[1] / 3)
    basis = columns.copy()
    for j in range(basis.shape[1]):
        column = basis[:, j] - basis[:, :j] @ (basis[:, j] @ basis[:, :j])
        basis[:, j] = exact(column / root(column @ column))
    return basis


def _middles(array: Array) -> Array:
    return each(arb.mid, array)


def qr(low: Any, a: Any, mode: str = "reduced") -> Any:
    a = as_balls(a)
    if mode not in ("reduced", "economic", "r") and a.shape[0] > a.shape[1]:
        raise Escape("the columns that complete a QR factorisation are not unique")
    rounded_r = low[-1] if isinstance(low, tuple) else low
    q = _orthonormal(a[:, : min(a.shape)]) * np.where(np.diag(rounded_r) < 0, -1, 1).astype(object)
    r = np.triu(matmul(q.T, a))
    return r if mode == "r" else (q, r)


def _jacobi(a: Array, start: Array) -> tuple[Array, Array]:
    """The eigenvalues, rising, and eigenvectors that point the way of the start's columns."""
    size = len(a)
    RUN.get().spend(size**3 * 6)
    RUN.get().enclosed = False
    if not all(x.is_finite() for x in a.flat):
        raise TooCoarse("a matrix has no finite enclosure")
    vectors = _orthonormal(as_balls(start), _middles)
    work = _middles(matmul(vectors.T, matmul(a, vectors)))
    small = max(abs(x) for x in work.flat) * arb(2) ** (24 - ctx.prec)
    for _ in range(_SWEEPS):
        if not (pairs := [pq for pq in combinations(range(size), 2) if abs(work[pq]) > small]):
            break
        for p, q in pairs:
            gap, entry = (work[q, q] - work[p, p]).mid(), work[p, q].mid()
            if not abs(entry) > small:
                continue
            tangent = 2 * entry / (gap + (-1 if gap < 0 else 1) * root(gap**2 + 4 * entry**2))
            cos = (1 + tangent * tangent).rsqrt()
            cos, sin = cos.mid(), (tangent * cos).mid()
            for rows in (work, work.T, vectors.T):
                rows[p], rows[q] = rows[p] * cos - rows[q] * sin, rows[p] * sin + rows[q] * cos
        work, vectors = _middles(work), _middles(vectors)
    else:
        raise TooCoarse("the eigenvalues do not settle")
    order = sorted(range(size), key=lambda i: work[i, i])
    values, vectors = work.diagonal()[order], vectors[:, order]
    vectors = vectors * np.where((vectors.astype(float) * start).sum(0) < 0, -1, 1).astype(object)
    slack = size * (small + max(x.rad() for x in a.flat))
    gaps = [gap for gap in np.diff(values) if gap > 4 * slack]
    turn = slack / min(gaps, key=arb.mid) if gaps else arb(2) ** (24 - ctx.prec)
    return values + arb(0, slack), vectors + arb(0, turn)


def _warn_of_repeats(values: Array) -> None:
    if any(gap.contains(0) for gap in np.diff(values)):
        RUN.get().note("a repeated eigenvalue or singular value leaves its vectors open to choice")


def eigh(low: Any, a: Any, lower: bool = True) -> Any:
    a = symmetric(a, lower)
    with_vectors = isinstance(low, tuple)
    values, vectors = _jacobi(a, low[1] if with_vectors else np.linalg.eigh(a.astype(float))[1])
    if with_vectors:
        _warn_of_repeats(values)
    return (values, vectors) if with_vectors else values


def _svd(a: Array, start: Any = None) -> tuple[Array, Array, Array]:
    u, _, vh = start or np.linalg.svd(a.astype(float), full_matrices=False)
    if a.shape[0] < a.shape[1]:
        v, values, uh = _svd(a.T, (vh.T, None, u.T))
        return uh.T, values, v.T
    blur = a.size * (max(x.rad() for x in a.flat) + max(abs(x.mid()) for x in a.flat) / 2**ctx.prec)
    with ctx.workprec(2 * ctx.prec + 64):
        middle = _middles(a)
        v = _middles(_jacobi(matmul(middle.T, middle), vh[::-1].T)[1][:, ::-1])
        columns = matmul(middle, v)
        values = each(root, (columns * columns).sum(0)) + arb(0, blur)
        left = as_balls(u)
        known = np.flatnonzero([not value.contains(0) for value in values])
        left[:, known] = columns[:, known]
        left = _orthonormal(left, _middles)
    gaps = [gap for gap in -np.diff([*values, 0]) if gap > 0]
    turn = arb(0, blur / min(gaps, key=arb.mid)) if gaps else 0
    return left + turn, values, v.T + turn


def svd(low: Any, a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    if not isinstance(low, tuple):
        return _svd(as_balls(a))[1]
    factors = _svd(as_balls(a), tuple(low))
    _warn_of_repeats(factors[1])
    return factors


def _cutoff(low: Any, a: Any, rcond: Any) -> Ball:
    eps = float(np.finfo(np.result_type(next(iter(low)) if type(low) is tuple else low)).eps)
    return eps * max(np.shape(a)) if rcond is None else eps if rcond < 0 else rcond


def _pseudoinverse(a: Array, cutoff: Ball) -> tuple[Array, int, Array]:
    u, values, vh = _svd(a)
    rank = sum(compare(value, values[0] * cutoff) > 0 for value in values)
    if any(value > 0 for value in values[rank:]):
        RUN.get().note(CUT_OFF)
    return matmul(vh[:rank].T / values[:rank], u[:, :rank].T), rank, values


def pinv(low: Any, a: Any, rcond: Any = 1e-15, hermitian: bool = False) -> Array:
    return _pseudoinverse(symmetric(a, True) if hermitian else as_balls(a), _cutoff(low, a, rcond))[
        0
    ]


def lstsq(low: Any, a: Any, b: Any, rcond: Any = None) -> tuple[Any, ...]:
    inverse, rank, values = _pseudoinverse(as_balls(a), _cutoff(low, a, rcond))
    solution = matmul(inverse, b)
    misfit = matmul(a, solution) - b
    # Which of them the routine reports depends on the rounded rank.
    return solution, (misfit * misfit).sum(0) if np.size(low[1]) else np.array([]), rank, values


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = as_balls(x)
    order = ord if ord is None or isinstance(ord, str) else float(ord)
    if order in (None, "fro"):
        return each(root, np.sum(abs(x) * abs(x), axis, keepdims=keepdims))
    if x.ndim == 2 and axis is None:
        if order in (2, -2, "nuc"):
            values = _svd(x)[1]
            return sum(values) if order == "nuc" else values[0 if order == 2 else -1]
        x, order = abs(x).sum(0 if order in (1, -1) else 1), np.inf if ord > 0 else -np.inf
    elif isinstance(axis, tuple):
        raise Escape("this norm has no exact counterpart here")
    if order in (np.inf, -np.inf):
        return extreme(larger if ord > 0 else smaller, abs(x), axis, keepdims)
    if order == 2:
        return norm(x, None, axis, keepdims)
    powers = each(lambda v: arb(0) if is_zero(v) else abs(v) ** ord, x)
    return np.sum(powers, axis, keepdims=keepdims) ** (1 / arb(ord))


def extreme(pick: Any, x: Array, axis: Any = None, keepdims: bool = False) -> Any:
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis)
    for along in axes:
        x = np.frompyfunc(pick, 2, 1).reduce(x, along, keepdims=True)
    return x  # the caller gives it the rounded result's shape


def cond(x: Any, p: Any = None) -> Ball:
    if p is None or p == 2:
        values = _svd(as_balls(x))[1]
        return values[0] / values[-1]
    return norm(x, p) * norm(inv(x), p)


def stacked(function: Callable[..., Any], matrices: int = 1) -> Callable[..., Any]:
    """The function on each of a stack of matrices."""

    def apply(*arguments: Any, **options: Any) -> Any:
        arrays, rest = [as_balls(a) for a in arguments[:matrices]], arguments[matrices:]
        if not (stack := np.broadcast_shapes(*(a.shape[:-2] for a in arrays))):
            return function(*arguments, **options)
        arrays = [np.broadcast_to(a, stack + a.shape[-2:]) for a in arrays]
        results = [function(*(a[i] for a in arrays), *rest, **options) for i in np.ndindex(stack)]
        if isinstance(results[0], tuple):
            return tuple(np.array(part, dtype=object) for part in zip(*results, strict=True))
        return np.array(results, dtype=object)

    return apply
