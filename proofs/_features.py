"""The quadratic kernel on the line, whose RKHS is the plane of features (a₁x, a₂x²).

Here the estimator (7) and the operator formula (8) can both be written out, apart from each other.
"""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy import Matrix, eye

a1, a2, eps, mu, lam = sp.symbols("a1 a2 eps mu lam", positive=True)
x = sp.Symbol("x", real=True)
FEATURES = Matrix([a1 * x, a2 * x**2])
UNIT = {a1: 1, a2: 1}


def ridge(points: Sequence[Any], labels: Sequence[Any], penalty: sp.Expr) -> Matrix:
    """The minimiser of the mean squared error plus penalty·‖f‖²."""
    K = Matrix.hstack(*(FEATURES.subs(x, point) for point in points))
    return _solve(K * K.T + len(points) * penalty * eye(2), K * Matrix(labels))


def augmented_in_the_limit(points: Sequence[Any], labels: Sequence[Any]) -> Matrix:
    """(7) with noise ±1 and λ = με², as ε → 0."""
    moved = [point + side * eps for side in (-1, 1) for point in points]
    return at_zero(ridge(moved, [*labels, *labels], mu * eps**2), eps)


def ridgeless(points: Sequence[Any], labels: Sequence[Any]) -> Matrix:
    return at_zero(ridge(points, labels, lam), lam)


def formula_8(point: Any, label: Any, sign: int) -> Matrix:
    """f̂₀ + sign·(P⊥ΣP⊥ + μ)⁻¹P⊥ΣPf̂₀, for one sample and noise ±1."""
    K, T = FEATURES.subs(x, point), FEATURES.diff(x).subs(x, point)
    P = K * K.T / K.dot(K)
    off, Sigma, f0 = eye(2) - P, T * T.T, ridgeless([point], [label])
    return f0 + sign * _solve(off * Sigma * off + mu * eye(2), off * Sigma * P * f0)


def as_function(f: Matrix) -> sp.Expr:
    return sp.factor(f.dot(FEATURES))


def at_zero(f: Matrix, small: sp.Symbol) -> Matrix:
    """The limit of rational functions, once what vanishes in both halves is cancelled."""
    return f.applyfunc(lambda entry: sp.factor(sp.cancel(entry).subs(small, 0)))


def _solve(matrix: Matrix, right: Matrix) -> Matrix:
    matrix = matrix.applyfunc(sp.cancel)
    return (matrix.adjugate() * right / matrix.det()).applyfunc(sp.cancel)
