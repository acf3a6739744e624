"""Theorem 5 and Remark 4.3 of arXiv 2304.06326, which are stated for every kernel."""

import sympy as sp
from sympy import Rational

import kernlemma as kl

from ._features import UNIT, as_function, augmented_in_the_limit, ridgeless, x

u, v = sp.symbols("u v", positive=True)


def lipschitz_on_unit_interval(f: sp.Expr) -> sp.Expr:
    """For a parabola, whose slope is greatest at an end."""
    return sp.Max(*(abs(f.diff(x).subs(x, end)) for end in (0, 1)))


@kl.claim(
    "theorem-5",
    expect="refuted",
    severity="gap",
    cause="theorem-1b",
    latex=r"0.9\,\mathrm{Lip}(\hat f^{(a)}_{\lambda_1}) > \mathrm{Lip}(\hat f_0)",
    rests_on=["theorem-1a", "theorem-2a", "theorem-3/lip-g0"],
)
def theorem_5() -> kl.Result:
    """For any kernel and enough noiseless samples, too small a λ raises the Lipschitz constant.

    The proof borrows Theorem 3, whose independence hypothesis is not repeated. With the quadratic
    kernel on the line, two samples already span the RKHS; so from n = 2 on, the estimator tends to
    f̂₀ = f* for every λ/ε². No general correction is known; `theorem-5/gaussian` has cases that
    hold.
    """
    truth = x + x**2
    samples = ([u, v], [truth.subs(x, u), truth.subs(x, v)])
    f, f0 = (as_function(fit(*samples)).subs(UNIT) for fit in (augmented_in_the_limit, ridgeless))
    left, right = Rational(9, 10) * lipschitz_on_unit_interval(f), lipschitz_on_unit_interval(f0)
    return kl.identity(sp.StrictGreaterThan(left, right, evaluate=False)).noting(
        f"Quadratic kernel, f* = x + x² on [0, 1], any two samples: both fits are {f} and {f0}."
    )


@kl.claim(
    "remark-4.3",
    expect="refuted",
    severity="gap",
    cause="theorem-1b",
    latex=r"\frac{\|\hat f^{\mathrm{aug}}_{\lambda_1}\|}{\|\hat f^{\mathrm{aug}}_{\lambda_2}\|}"
    r" \ge \frac{K(x_0, x_0)}{E\,K(x, z) + O(1/n)}",
    rests_on=["equation-9"],
)
def remark_4_3() -> kl.Result:
    """For f* = K_x₀ on [0, 1], too small a λ multiplies the norm by K(x₀, x₀)/E K(x, z) or more.

    The argument needs an interpolant with zero slope, which the remark does not ask for. For K = xz
    and x₀ = 1 the RKHS is a line, so every λ of order ε² or less has the same limit.
    """
    K = kl.Kernel("linear()")
    eps, mu, square = sp.symbols("eps mu s", positive=True)  # s: the samples' mean square
    slope = sp.Symbol("w")
    loss = (slope - 1) ** 2 * square + eps**2 * slope**2 + mu * eps**2 * slope**2
    norm = sp.solve(loss.diff(slope), slope)[0].subs(eps, 0)
    left = norm.subs(mu, 0) / norm
    right = K(1, 1) / sp.integrate(K(u, v), (u, 0, 1), (v, 0, 1))
    return kl.identity(sp.GreaterThan(left, right, evaluate=False)).noting(
        "K = xz, x₀ = 1, noise ±1, any samples, as ε → 0 and n → ∞."
    )


def mean_of_the_gaussian_is(at_zero: sp.Expr) -> kl.Result:
    """E K(x, z) ~ at_zero·σ as σ → 0, and E K(x, z) → 1 as σ → ∞. |x − z| has density 2(1 − u)."""
    sigma = sp.Symbol("sigma", positive=True)
    mean = sp.integrate(sp.expand(2 * (1 - u) * sp.exp(-(u**2) / sigma**2)), (u, 0, 1))
    return kl.identity(
        [sp.limit(mean / sigma, sigma, 0), sp.limit(mean, sigma, sp.oo)], [at_zero, 1]
    )


@kl.claim("remark-4.3/order", expect="proved", latex=r"E\,K(x, z) \asymp \min(\sigma, 1)")
def order_of_the_bound() -> kl.Result:
    """For K = exp(−(x − z)²/σ²) on [0, 1], the remark's bound 1/E K(x, z) is of order 1/min(σ, 1).

    The mean is positive and continuous in σ, so its two limits decide: √π·σ at 0, and 1 at ∞.
    """
    return mean_of_the_gaussian_is(sp.sqrt(sp.pi))
