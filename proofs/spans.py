"""The spans of K_X and T_X for the quadratic kernel, as Proofs 7.1, 7.7 and 7.11 count them.

A linear change of coordinates takes independent samples to e₁, ..., eₙ and keeps every dimension.
So do a₁ and a₂, which are taken as 1.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement

import sympy as sp
from sympy import Matrix, eye

import kernlemma as kl

from ._quadratic import at, symbols

SIZES = [(n, p) for p in range(1, 5) for n in range(1, p + 1)]


def dimensions(X: Matrix) -> tuple[int, int, int]:
    """Those of Span(K_X), of Span(T_X) and of their sum, for the samples in the rows of X."""
    x = symbols("x", X.cols)
    features = Matrix([*x, *map(sp.prod, combinations_with_replacement(x, 2))])
    K, T = (
        Matrix.hstack(*(part.xreplace(dict(zip(x, row, strict=True))) for row in X.tolist()))
        for part in (features, features.jacobian(x))
    )
    return K.rank(), T.rank(), K.row_join(T).rank()


def sum_has_dimension(n: int, p: int, claimed: sp.Expr) -> kl.Result:
    return at({"n": n, "p": p}, kl.identity(dimensions(eye(n, p))[2], claimed))


@kl.claim(
    "proof-7.1/singular-value",
    expect="refuted",
    severity="gap",
    cause="theorem-1b",
    latex=r"\sigma_{n(p+1)}\big(K_{x_i} + T_{x_i}\delta\big) = \Omega(\varepsilon)",
)
def singular_value() -> kl.Result:
    """The linearised samples K + Tδ have an n(p + 1)-th singular value of order ε.

    It is 0 unless K_X and T_X are independent. Theorem 1(a) does not need this step: it holds for
    dependent tangents too.
    """
    X = Matrix([1, 2])
    rank = kl.identity(dimensions(X)[2], X.rows * (X.cols + 1))
    return at({"kernel": "quadratic()", "x": list(X)}, rank).noting("The rank is below n(p + 1).")


@kl.claim(
    "proof-7.11/dimension",
    expect="refuted",
    severity="gap",
    error="Span(K_X, T_X) is miscounted, and taken as the whole RKHS.",
    fix="Its dimension is np + 1 − (n − 1)(n − 2)/2. It is the whole RKHS only if p = n.",
    survives="Yes where Theorems 1(a) and 2(a) apply, which need no projection.",
    latex=r"\dim(T_X + K_X) = n + (n + 1)/2 \quad (p \ge n)",
)
def dimension_as_printed() -> kl.Result:
    """For n ≤ p independent samples, Span(K_X, T_X) has dimension n + (n + 1)/2.

    Read as n + n(n + 1)/2, it is right for p = n, and too small for p > n.
    """
    return kl.any_of(
        {
            "as printed": sum_has_dimension(2, 2, 2 + sp.Rational(2 + 1, 2)),
            "read as n + n(n + 1)/2": sum_has_dimension(2, 3, 2 + sp.Rational(2 * (2 + 1), 2)),
        }
    )


def at_every_size(found: Callable[..., int], claimed: Callable[[int, int], int]) -> kl.Result:
    return kl.identity(
        [found(*dimensions(eye(n, p))) for n, p in SIZES], [claimed(n, p) for n, p in SIZES]
    )


@kl.claim(
    "proof-7.11/dimension/corrected",
    expect="proved",
    latex=r"\dim(T_X + K_X) = np + 1 - \tfrac12(n - 1)(n - 2)",
)
def dimension() -> kl.Result:
    """For n ≤ p ≤ 4 independent samples, Span(K_X, T_X) has dimension np + 1 − (n − 1)(n − 2)/2."""
    return at_every_size(lambda K, T, both: both, lambda n, p: n * p + 1 - (n - 1) * (n - 2) // 2)


@kl.claim("proof-7.11/intersection", expect="proved", latex=r"\dim(T_X \cap K_X) = n - 1")
def intersection() -> kl.Result:
    """For n ≤ p ≤ 4 independent samples, Span(K_X) and Span(T_X) share n − 1 dimensions."""
    return at_every_size(lambda K, T, both: K + T - both, lambda n, p: n - 1)


@kl.claim(
    "proof-7.7/full-space",
    expect="refuted",
    severity="gap",
    cause="proof-7.11/dimension",
    latex=r"\mathrm{Span}(K_X, T_X) = \mathcal H",
)
def full_space() -> kl.Result:
    """For xᵢ = eᵢ and n ≤ p, Span(K_X, T_X) is the whole RKHS.

    That has dimension p + p(p + 1)/2. With p > n, the function x_p² is orthogonal to the span.
    """
    return sum_has_dimension(2, 3, 3 + sp.Rational(3 * (3 + 1), 2))
