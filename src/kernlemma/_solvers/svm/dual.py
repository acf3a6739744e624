"""The dual problem: min ½βᵀKβ - yᵀβ with Σβ = 0 and 0 ≤ yᵢβᵢ ≤ C, where βᵢ = yᵢαᵢ.

SciPy finds the support vectors in float64. An active-set method then corrects that guess, in
exact rationals or on the midpoints of Arb's balls.
"""

from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from ..._base.arithmetic import Array
from ..._base.errors import Undecided

_FLOAT_RANK = 1e-9


class Unbounded(Exception):
    """The objective falls for ever along `ray`, so the two classes' convex hulls meet."""

    def __init__(self, ray: Array) -> None:
        self.ray = ray


class ActiveSet:
    """For K in fmpq (with tolerance 0) or in arb, scaled so that its entries are at most about 1.

    The `basis` holds the multipliers that move. Their vectors (Φ(xᵢ), 1) stay independent, so
    every system is regular, however singular K is.
    """

    def __init__(self, gram: Array, y: Array, penalty: Any, tolerance: Any) -> None:
        self._gram, self._y, self._penalty, self._tolerance = gram, y, penalty, tolerance
        self._exact = not tolerance
        self._flint = self._matrix(gram)
        guess, self.basis = _guess(gram.astype(float), y, penalty)
        self.alpha = self._feasible(guess)

    def minimise(self) -> Array:
        """The multipliers α."""
        stalled = False
        for _ in range(50 * len(self._y) + 100):
            slopes = self._descend()
            entering = self._entering(slopes, first=stalled)
            if entering is None:
                return self.alpha
            stalled = not self._enter(entering, slopes[entering])
        raise Undecided("the set of support vectors does not settle")

    def _descend(self) -> Array:
        """Minimise over the basis, dropping what meets a bound. Returns each yᵢf(xᵢ) - 1."""
        while True:
            residual = self._y - self._times(self._y * self.alpha)
            step, offset = self._solve(residual[self.basis], 0)
            move = np.zeros(len(self._y), dtype=object)
            if len(self.basis) > 1:
                move[self.basis] = self._y[self.basis] * step
            _, blocking = self._advance(move, self._number(1))
            if blocking is None:
                values = self._times(self._y * self.alpha) + offset
                return self._round(self._y * values - 1)
            self.basis.remove(blocking)

    def _entering(self, slopes: Array, first: bool) -> int | None:
        """The multiplier furthest from optimal; or the first, which is Bland's rule on cycling."""
        slack = self._tolerance * (1 + self.alpha.sum())
        wrong = [
            i
            for i in sorted(set(range(len(slopes))) - set(self.basis))
            if (self.alpha[i] != 0 or slopes[i] < -slack)
            and (self.alpha[i] != self._penalty or slopes[i] > slack)
        ]
        return max(wrong, key=lambda i: 0 if first else float(abs(slopes[i])), default=None)

    def _enter(self, i: int, slope: Any) -> bool:
        """Move one more multiplier, keeping the basis optimal. Returns whether anything moved."""
        direction = 1 if slope < -self._tolerance * (1 + self.alpha.sum()) else -1
        beta = np.zeros(len(self._y), dtype=object)
        beta[i] = self._number(direction * self._y[i])
        beta[self.basis], _ = self._solve(-self._gram[self.basis, i] * beta[i], -beta[i])
        size = max(abs(beta))
        beta[abs(beta) <= self._tolerance * size] = 0
        curvature = self._round(beta @ self._times(beta))
        flat = curvature <= (self._tolerance * size) ** 2
        best = None if flat else self._round(max(-direction * slope, 0 * slope) / curvature)
        length, blocking = self._advance(self._y * beta, best)
        self.basis = [k for k in (*self.basis, i) if k != blocking]
        return length > 0

    def _advance(self, move: Array, length: Any) -> tuple[Any, int | None]:
        """Go this far along `move`, or to the first bound; also returns whose bound that is."""
        blocking, bound = None, 0
        for k in np.flatnonzero(move != 0):
            limit = self._penalty if move[k] > 0 else self._number(0)
            if limit is not None:
                room = self._round((limit - self.alpha[k]) / move[k])
                if length is None or room < length:
                    length, blocking, bound = room, int(k), limit
        if length is None:
            raise Unbounded(move)
        self.alpha = self._round(self.alpha + move * length)
        if blocking is not None:
            self.alpha[blocking] = bound
        return length, blocking

    def _solve(self, values: Array, total: Any) -> tuple[Array, Any]:
        """β on the basis, and b, with Kβ + b = values there and Σβ = total."""
        bordered = np.ones((len(self.basis) + 1,) * 2, dtype=object)
        bordered[:-1, :-1], bordered[-1, -1] = self._gram[np.ix_(self.basis, self.basis)], 0
        right = self._matrix(np.append(values, total)[:, None])
        try:
            options = {} if self._exact else {"algorithm": "approx"}
            solved = self._entries(self._matrix(bordered).solve(right, **options))
        except ZeroDivisionError:
            raise Undecided("the support vectors are dependent to working precision") from None
        return solved[:-1], solved[-1]

    def _feasible(self, guess: Array) -> Array:
        """The guess in this arithmetic, with the heavier class lowered until Σyᵢαᵢ = 0."""
        alpha = np.array([self._number(fmpq(*a.as_integer_ratio())) for a in guess], dtype=object)
        full = guess >= _bound(self._penalty) * (1 - _FLOAT_RANK)
        alpha[full] = self._penalty
        for k in np.argsort(full, kind="stable"):
            excess = self._round(self._y[k] * (self._y @ alpha))
            if excess > 0:
                alpha[k] = self._round(alpha[k] - min(excess, alpha[k]))
        return alpha

    def _times(self, vector: Array) -> Array:
        return self._entries(self._flint * self._matrix(vector[:, None]))

    def _matrix(self, array: Array) -> Any:
        return (fmpq_mat if self._exact else arb_mat)(*array.shape, array.ravel().tolist())

    def _entries(self, column: Any) -> Array:
        return self._round(np.fromiter(column.entries(), dtype=object))

    def _number(self, value: Any) -> Any:
        return fmpq(value) if self._exact else arb(value).mid()

    def _round(self, values: Any) -> Any:
        return np.frompyfunc(self._number, 1, 1)(values)


def _bound(penalty: Any) -> float:
    return np.inf if penalty is None else float(arb(penalty))


def _guess(gram: Array, y: Array, penalty: Any) -> tuple[Array, list[int]]:
    """Rough multipliers, and an independent set of those strictly between their bounds."""
    from scipy.linalg import cholesky, lapack, solve_triangular
    from scipy.optimize import lsq_linear, nnls

    signs, upper = y.astype(float), _bound(penalty)
    # As bounded least squares: a ridge makes K regular, and a heavy weight holds Σyᵢαᵢ near 0.
    ridge = np.eye(len(y)) * _FLOAT_RANK * len(y)
    try:
        factor = cholesky((gram + 1e4) * np.outer(signs, signs) + ridge)
        target = solve_triangular(factor, np.ones(len(y)), trans="T")
        if upper == np.inf:
            alpha = nnls(factor, target)[0]
        else:
            alpha = lsq_linear(factor, target, (0, upper), method="bvls").x.clip(0, upper)
    except (RuntimeError, ValueError):
        return np.zeros(len(y)), [0]
    alpha[alpha < _FLOAT_RANK * alpha.max()] = 0
    free = np.flatnonzero((alpha > 0) & (alpha < upper * (1 - _FLOAT_RANK)))
    if not len(free):
        return alpha, [int(alpha.argmax())]
    _, order, rank, _ = lapack.dpstrf(gram[np.ix_(free, free)] + 1, tol=_FLOAT_RANK)
    return alpha, free[order[:rank] - 1].tolist()
