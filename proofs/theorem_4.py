"""Theorem 4 and Remark 4.2: the quadratic kernel on xᵢ = eᵢ, with many i.i.d. labels.

As ε → 0 with λ = με², both estimators tend to g_μ, which runs from g₀ to f̂₀. The labels enter
through their mean m and variance v, which converge almost surely; ρ = a₁²/(a₁² + a₂²).
"""

from dataclasses import replace

import sympy as sp
from sympy import Matrix, oo

import kernlemma as kl

from ._quadratic import (
    UNIT,
    A,
    B,
    OnBasis,
    a1,
    a2,
    fit_on_basis,
    m,
    mse,
    mu,
    n,
    rho,
    scoped,
    total,
    trace_of_square,
    uniform_on_ball,
    v,
    yi,
)

SETTING = (
    "ε → 0 first, at a fixed μ = λ/ε², with E δδᵀ = I",
    "x is uniform on the unit ball",
    "0 < E y² < ∞, so that max|yᵢ| = o(√n) almost surely",
)


def limit(rational: sp.Expr) -> sp.Expr:
    """As n → ∞, from the leading terms of numerator and denominator."""
    function = sp.QQ.frac_field(n, *rational.free_symbols - {n}).from_sympy(rational)
    if not function:
        return sp.S.Zero
    top, bottom = (sp.Poly(part.as_expr(), n) for part in (function.numer, function.denom))
    return sp.factor(top.LC() / bottom.LC()) * sp.limit(
        n ** (top.degree() - bottom.degree()), n, oo
    )


def in_the_setting(parts: dict[str, kl.Result]) -> kl.Result:
    return scoped(kl.all_of(parts), *SETTING)


def no_mu_helps(least_n: int) -> kl.Result:
    """Whether MSE(g_μ) > MSE(f̂₀) for all μ ≥ 0 and n = p ≥ `least_n`, for balanced labels ±1."""
    any_mu, more = sp.symbols("mu k", nonnegative=True)
    excess = mse(fit_on_basis(mu)) - mse(fit_on_basis(oo))
    excess = sp.factor(excess.subs({m: 0, v: 1, **UNIT, **uniform_on_ball(n)}))
    excess = excess.subs({mu: any_mu, n: least_n + more})
    return kl.identity(sp.Gt(excess, 0, evaluate=False))


@kl.claim(
    "theorem-4",
    expect="refuted",
    severity="false",
    cause="lemma-7.8a",
    latex=r"(1-c)\,\mathrm{MSE}(\hat f^{(a)}_{\lambda_1})>\mathrm{MSE}(\hat f^{(a)}_{\lambda_2})"
    r"\approx\mathrm{MSE}(\hat f_0)>\mathrm{MSE}(\hat f^{(a)}_{\lambda_3})\quad\text{a.s.}",
    rests_on=["theorem-1a", "theorem-2a", "lemma-7.8b", *(f"equation-{k}" for k in range(34, 38))],
)
def theorem_4() -> kl.Result:
    """For the quadratic kernel and large n, a well chosen λ beats f̂₀, and a tiny λ does worse. With
    xᵢ = eᵢ and i.i.d. labels, this holds for the Lipschitz constant (16) and, almost surely, for
    the MSE (17).

    As printed, λ₂ and λ₃ have changed places. Under either labelling, (17) needs some μ = λ/ε²
    with MSE(g_μ) < MSE(f̂₀). Take a₁ = a₂ = 1, p = n and labels ±1 from a fair coin. Almost surely
    they sum to 0 for infinitely many n, and then, from n = 8 on, every μ is worse than f̂₀.

    The larger MSE at a tiny λ survives, and so does the smaller Lipschitz constant at λ of order
    ε². For the first inequality of (16), see theorem-4/probability.
    """
    opposite = no_mu_helps(least_n=8)
    if opposite.verdict != "proved":
        raise kl.Inconclusive("it was not proved that every μ is worse than f̂₀")
    witness = {
        "y": "as many labels 1 as -1",
        "n = p": "any even number from 8 on",
        "a1 = a2": "1",
        "mu": "any",
    }
    return replace(
        opposite,
        verdict="refuted",
        witness=witness,
        evidence=("For balanced labels ±1, MSE(g_μ) > MSE(f̂₀) at every μ ≥ 0 and every n ≥ 8.",),
        conditions=SETTING[:2],
    )


def has_lipschitz_constant(f: OnBasis, factor: sp.Expr) -> kl.Result:
    """Whether Lip(f) ~ factor·‖y‖. It lies between ‖b‖ and ‖b‖ + 2‖M‖.

    ‖M‖ is o(‖y‖) if the diagonal is a bounded multiple of the labels and the rest is o(√n).
    """
    off_diagonal = trace_of_square(replace(f, diagonal=sp.S.Zero))
    found = [limit(total(f.b**2) / total(yi**2)), limit(f.diagonal), limit(off_diagonal / n)]
    return kl.identity(Matrix(found), Matrix([factor**2, (1 - factor) * yi, 0]))


@kl.claim(
    "theorem-4/corrected",
    expect="proved",
    latex=r"\frac{\mathrm{Lip}(g_\mu)}{\mathrm{Lip}(\hat f_0)}\to\theta=\frac{\mu}{\mu+\rho a_2^2},"
    r"\quad\frac{\mathrm{MSE}(g_\mu)}{\mathrm{MSE}(\hat f_0)}\to\Big(\frac{1-\theta\rho}{1-\rho}"
    r"\Big)^2,\quad\lim\frac{\mathrm{MSE}(g_0)}{\mathrm{MSE}(\hat f_0)}\ge\frac{1}{(1-\rho)^2}",
    rests_on=["lemma-7.8b/corrected", "lemma-7.9/corrected"],
)
def theorem_4_corrected() -> kl.Result:
    """For the quadratic kernel on xᵢ = eᵢ with many i.i.d. labels, g₀ has a larger MSE than f̂₀,
    and any fixed μ > 0 trades MSE for a smaller Lip. Here 0 < E y² < ∞, and x is uniform on the
    unit ball. With θ = μ/(μ + ρa₂²) and p/n fixed, almost surely Lip(g_μ)/Lip(f̂₀) → θ < 1 and
    MSE(g_μ)/MSE(f̂₀) → ((1 − θρ)/(1 − ρ))² > 1. The limit of MSE(g₀)/MSE(f̂₀) is at least 1/(1 −
    ρ)², with equality for labels of mean 0.
    """
    g0, g, f0 = (fit_on_basis(value) for value in (0, mu, oo))
    theta, k = mu / (mu + rho * B), sp.Symbol("k", positive=True)
    ball = uniform_on_ball(k * n)
    of_g0, of_g, of_f0 = (limit(mse(f).subs(ball)) for f in (g0, g, f0))
    surplus = 2 * m**2 / (k * (m**2 + v) + m**2)
    return in_the_setting(
        {
            "MSE of g₀": kl.identity(of_g0 / of_f0, (1 + surplus) / (1 - rho) ** 2),
            "MSE of g_μ": kl.identity(of_g / of_f0, ((1 - theta * rho) / (1 - rho)) ** 2),
            "Lip of f̂₀": has_lipschitz_constant(f0, rho),
            "Lip of g_μ": has_lipschitz_constant(g, theta * rho),
        }
    )


@kl.claim(
    "remark-4.2",
    expect="proved",
    latex=r"\frac{\mathrm{Lip}(g_0)}{\mathrm{Lip}(\hat f_0)}\sim\frac{2|\mathbb Ey|\sqrt n}"
    r"{\rho\sqrt{\mathbb Ey^2}},\quad\frac{\|g_0\|}{\|\hat f_0\|}\sim"
    r"\frac{|\mathbb Ey|\sqrt n}{\sqrt{(1-\rho)\mathbb Ey^2}}",
    rests_on=["lemma-7.8b"],
)
def remark_4_2() -> kl.Result:
    """For the quadratic kernel on xᵢ = eᵢ with i.i.d. labels of non-zero mean and finite variance,
    g₀'s Lipschitz constant and norm are of order √n times f̂₀'s.

    So the first inequality of (16) holds with probability 1, as the remark says. We read its λ₂ as
    (16) does, as a λ that gives f̂₀. The M of g₀ is −m11ᵀ, of norm n|m|, plus a part that, like b,
    is o(n); hence Lip(g₀) ~ 2n|m|, while Lip(f̂₀) ~ ρ‖y‖.
    """
    g0, f0 = fit_on_basis(0), fit_on_basis(oo)
    rest = OnBasis(g0.b, g0.diagonal + m, g0.off_diagonal + m)

    def norm_squared(f: OnBasis) -> sp.Expr:
        return total(f.b**2) / A + trace_of_square(f) / B

    return in_the_setting(
        {
            "Lip of g₀": kl.identity(limit(norm_squared(rest) / n**2), 0),
            "Lip of f̂₀": has_lipschitz_constant(f0, rho),
            "norms": kl.identity(
                limit(norm_squared(g0) / norm_squared(f0) / n), m**2 / ((1 - rho) * (m**2 + v))
            ),
        }
    )


def lipschitz_constants_are(of_f0: sp.Expr, of_g0: sp.Expr) -> kl.Result:
    """Whether Lip(f̂₀) ~ of_f0·‖y‖ and Lip(g₀) ~ of_g0·|Σy|, for labels of non-zero mean.

    The M of g₀ is of rank one but for o(n), so Lip(g₀) ~ 2‖M‖ ~ 2√(tr M²).
    """
    g0 = fit_on_basis(0)
    rest = OnBasis(g0.b, g0.diagonal + m, g0.off_diagonal + m)
    squares = [4 * trace_of_square(g0), total(rest.b**2) + trace_of_square(rest)]
    return kl.all_of(
        {
            "Lip of f̂₀": has_lipschitz_constant(fit_on_basis(oo), of_f0),
            "Lip of g₀": kl.identity([limit(s / n**2) for s in squares], [(of_g0 * m) ** 2, 0]),
        }
    )


@kl.claim(
    "proof-7.7/lipschitz",
    expect="refuted",
    severity="misprint",
    error="The slopes leave out the factors a₁ and a₂ of the feature map.",
    fix="Write Lip(f̂₀) ~ ρ‖y‖ and Lip(g₀) ~ 2|Σy|, where ρ = a₁²/(a₁² + a₂²).",
    survives="Yes: the orders in n are right.",
    latex=r"\mathrm{Lip}(0)\sim\frac{a_1\|y\|}{a_1^2+a_2^2},"
    r"\quad\mathrm{Lip}(1)\sim\frac{2|\sum_iy_i|}{a_2}",
)
def lipschitz_as_printed() -> kl.Result:
    """For large n, Lip(f̂₀) ~ a₁‖y‖/(a₁² + a₂²) and Lip(g₀) ~ 2|Σy|/a₂.

    Both are right for a₁ = a₂ = 1.
    """
    return lipschitz_constants_are(a1 / (A + B), 2 / a2)


@kl.claim(
    "proof-7.7/lipschitz/corrected",
    expect="proved",
    latex=r"\mathrm{Lip}(\hat f_0)\sim\rho\|y\|,\quad\mathrm{Lip}(g_0)\sim2\big|\sum_iy_i\big|",
    rests_on=["lemma-7.8b/corrected"],
)
def lipschitz() -> kl.Result:
    """For xᵢ = eᵢ and many i.i.d. labels of non-zero mean and finite variance, Lip(f̂₀) ~ ρ‖y‖ and
    Lip(g₀) ~ 2|Σy|.
    """
    return scoped(lipschitz_constants_are(rho, sp.S(2)), *SETTING)
