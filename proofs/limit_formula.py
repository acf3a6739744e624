"""The limit formula (8) of arXiv 2304.06326, and the cases listed under it.

The witness is the quadratic kernel on the line, with one sample and noise ±1. Larger problems are
measured by `theorem-1a` and `section-3.3/regimes`.
"""

import sympy as sp
from sympy import Matrix

import kernlemma as kl

from ._features import (
    UNIT,
    as_function,
    at_zero,
    augmented_in_the_limit,
    formula_8,
    mu,
    ridgeless,
    x,
)

x1 = sp.Symbol("x1", real=True, nonzero=True)
y1 = sp.Symbol("y1", real=True)
WITNESS = UNIT | {x1: 1, y1: 1}
SETTING = "Quadratic kernel with a₁ = a₂ = 1, one sample x = y = 1, noise ±1"
CORRECTION = (
    r"\big(P_\perp \Sigma P_\perp + \tfrac{\lambda}{\varepsilon^2}\big)^{-1}"
    r"P_\perp \Sigma P \hat f_\lambda"
)


def estimator() -> Matrix:
    return augmented_in_the_limit([x1], [y1])


def large_mu(f: Matrix) -> Matrix:
    return at_zero(f.subs(mu, 1 / mu), mu)


def on_witness(left: Matrix, right: Matrix, when: str) -> kl.Result:
    left, right = (sp.expand(as_function(f).subs(WITNESS)) for f in (left, right))
    story = f"{SETTING}, {when}: the estimator tends to {left}, where the paper has {right}."
    return kl.identity(left, right).noting(story.replace("**", "^"))


@kl.claim(
    "equation-8",
    expect="refuted",
    severity="misprint",
    error="The limit formulas (8) and (12) have the wrong sign.",
    fix="Subtract the correction from ridge, as the paper's own (21) does.",
    survives="Yes: Theorem 1(a) then holds.",
    latex=rf"g_\lambda = \hat f_\lambda + {CORRECTION}",
)
def as_printed() -> kl.Result:
    """The augmented estimator tends to ridge plus a correction, as ε → 0 with μ = λ/ε² fixed.

    The correction has the wrong sign. The paper's own (21) has the right one.
    """
    return on_witness(estimator().subs(mu, 1), formula_8(x1, y1, +1).subs(mu, 1), "λ = ε²")


@kl.claim(
    "equation-8/corrected", expect="proved", latex=rf"g_\lambda = \hat f_\lambda - {CORRECTION}"
)
def corrected() -> kl.Result:
    """For one sample of the quadratic kernel on the line, with noise ±1, (8) with a minus sign is
    the limit. This is exact for all a₁, a₂, x₁ ≠ 0, y₁ and μ.

    In general g_λ keeps ridge's values at the samples, and among such functions minimises ⟨f, Σf⟩ +
    μ‖f‖². The general statement is theorem-1a/corrected.
    """
    return kl.identity(estimator(), formula_8(x1, y1, -1))


@kl.claim(
    "equation-8/cases",
    expect="refuted",
    severity="misprint",
    error="The regimes λ ≪ ε² and λ ≫ ε² are swapped.",
    fix="Exchange them: the limit is g₀ for λ ≪ ε², and f̂₀ for λ ≫ ε².",
    survives="Yes: Section 3.3 has them right.",
    latex=r"g_0 = \hat f_0, \qquad g_\lambda = \hat f_0 + o(1)"
    r" \text{ if } \lambda = o(\varepsilon^2)",
    rests_on=["equation-8"],
)
def small_lambda_as_printed() -> kl.Result:
    """For λ ≪ ε² the limit is f̂₀, and g₀ = f̂₀.

    This case and the next, (9), are swapped. Section 3.3 has them the right way round.
    """
    return on_witness(at_zero(estimator(), mu), ridgeless([x1], [y1]), "λ ≪ ε²")


@kl.claim(
    "equation-8/cases/corrected",
    expect="proved",
    latex=r"g_\lambda = \hat f_0 + o(1) \text{ if } \varepsilon^2 \ll \lambda \ll 1",
    rests_on=["equation-8/corrected"],
)
def large_lambda() -> kl.Result:
    """For one sample of the quadratic kernel on the line, with noise ±1, it is for λ ≫ ε² that the
    limit is f̂₀.

    The general statement is section-3.3/regimes.
    """
    return kl.identity(large_mu(estimator()), ridgeless([x1], [y1]))


@kl.claim(
    "equation-9",
    expect="refuted",
    severity="misprint",
    cause="equation-8/cases",
    latex=r"g_\lambda = \hat f_\lambda + (P_\perp \Sigma P_\perp)^{-1}"
    r" P_\perp \Sigma P \hat f_\lambda + o(1) \text{ if } \lambda/\varepsilon^2 \to \infty",
    rests_on=["equation-8"],
)
def large_lambda_as_printed() -> kl.Result:
    """For λ ≫ ε² the limit is (8) without its term λ/ε², and is orthogonal to the tangents.

    That describes the opposite regime, whichever sign the formula is given.
    """
    return kl.any_of(
        {
            reading: on_witness(
                large_mu(estimator()), at_zero(formula_8(x1, y1, sign), mu), "λ ≫ ε²"
            )
            for reading, sign in (("with the printed sign", +1), ("with the sign mended", -1))
        }
    )


@kl.claim(
    "equation-9/corrected",
    expect="proved",
    latex=r"g_\lambda \to g_0 \text{ if } \lambda/\varepsilon^2 \to 0, \qquad g_0 \perp T_X",
    rests_on=["equation-8/corrected"],
)
def small_lambda() -> kl.Result:
    """For one sample of the quadratic kernel on the line, with noise ±1, it is for λ ≪ ε² that the
    limit g₀ meets the label with zero slope.

    In general the zero slope needs independent K_X and T_X, and noise of full rank; see
    `theorem-1b`.
    """
    g0 = at_zero(estimator(), mu)
    function = as_function(g0)
    return kl.all_of(
        {
            "the formula": kl.identity(g0, at_zero(formula_8(x1, y1, -1), mu)),
            "value and slope": kl.identity(
                [function.subs(x, x1), function.diff(x).subs(x, x1)], [y1, 0]
            ),
        }
    )
