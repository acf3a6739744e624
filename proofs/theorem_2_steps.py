"""The steps of Proof 7.4 in arXiv 2304.06326 that are settled exactly.

The witness is the quadratic kernel on the line, with one sample x = y = 1 and λ = ε². There the
proof's g, with its sign mended, is the function x, on which the attacks ±ε are both worst.
"""

from collections.abc import Callable

import sympy as sp
from sympy import Matrix

import kernlemma as kl

from ._features import FEATURES, UNIT, eps, formula_8, mu, x

SETTING = "Quadratic kernel, one sample x = y = 1, λ = ε², ε = 1/10"
SMALL = {eps: sp.Rational(1, 10)}

Feature = Callable[[sp.Expr], Matrix]


def attacked(delta: sp.Expr) -> Matrix:
    return FEATURES.subs(UNIT).subs(x, 1 + delta)


def tangent(delta: sp.Expr) -> Matrix:
    return attacked(0) + FEATURES.diff(x).subs(UNIT).subs(x, 1) * delta


def limit() -> Matrix:
    return formula_8(1, 1, -1).subs(UNIT).subs(mu, 1)


def residual(feature: Feature, delta: sp.Expr, f: Matrix) -> sp.Expr:
    return 1 - f.dot(feature(delta))


def gradient(feature: Feature, delta: sp.Expr) -> Matrix:
    """(28) and (29) at g, for one choice of the worst attack."""
    return -2 * residual(feature, delta, limit()) * feature(delta) + 2 * eps**2 * limit()


def is_differentiable(feature: Feature) -> kl.Result:
    """The loss at g + t·x² has the same slope on both sides of t = 0.

    Near g every function is monotone within ε of the sample, so the worst attack is ±ε.
    """
    t = sp.Symbol("t", real=True)
    f = limit() + t * Matrix([0, 1])
    losses = [(residual(feature, d, f) ** 2 + eps**2 * f.dot(f)).subs(SMALL) for d in (-eps, eps)]
    worst = max(loss.subs(t, 0) for loss in losses)
    slopes = [loss.diff(t).subs(t, 0) for loss in losses if loss.subs(t, 0) == worst]
    left, right = min(slopes), max(slopes)
    story = (
        f"{SETTING}: along x², the loss has slope {left} on one side of g, {right} on the other."
    )
    return kl.identity(left, right).noting(story)


@kl.claim(
    "equation-27",
    expect="proved",
    latex=r"\max_{\|\delta\| \le \varepsilon} (r - \nabla f \cdot \delta)^2"
    r" = (|r| + \varepsilon\|\nabla f\|)^2",
)
def worst_case_of_a_plane() -> kl.Result:
    """The worst linearised loss is (|r| + ε‖∇f‖)², for the residual r at the sample.

    With the first axis along ∇f, an attack changes the residual by c·s, where s = ε‖∇f‖ and c is
    any number from −1 to 1. By symmetry r ≥ 0.
    """
    known = ["r >= 0", "s >= 0"]
    return kl.all_of(
        {
            # c = (1 − u)/(1 + u) runs over (−1, 1] as u runs over [0, ∞).
            "no attack is worse": kl.identity(
                "(r - s*(1 - u)/(1 + u))^2 <= (abs(r) + s)^2", assume=[*known, "u >= 0"]
            ),
            "c = −1 attains it": kl.identity("(r - s*(-1))^2 = (abs(r) + s)^2", assume=known),
        }
    )


@kl.claim(
    "equation-28",
    expect="refuted",
    severity="gap",
    error="A loss with kinks is differentiated as if it were smooth.",
    fix="Use subgradients, averaged over the worst attacks.",
    survives="Yes: the proof's plan goes through.",
    latex=r"\nabla\hat{\mathcal L}(g) = -\frac2n \sum_i \big(y_i - g(x_i + \delta_i)\big)"
    r" K_{x_i + \delta_i} + 2\lambda g",
)
def gradient_as_printed() -> kl.Result:
    """The adversarial loss has a gradient at g, which each sample's worst attack gives.

    It has one only where that attack is unique. The estimator itself typically sits on a tie.
    """
    return is_differentiable(attacked)


@kl.claim(
    "equation-29",
    expect="refuted",
    severity="gap",
    cause="equation-28",
    latex=r"\nabla\tilde{\mathcal L}(g) = -\frac2n \sum_i \big(y_i - \langle g, K_i"
    r" + T_i\delta'_i\rangle\big)(K_i + T_i\delta'_i) + 2\lambda g",
)
def linearised_gradient_as_printed() -> kl.Result:
    """The linearised loss has a gradient at g, which each sample's worst attack gives.

    Since g interpolates, δ′ and −δ′ always tie, and the loss has a kink there unless g is flat at
    every sample. The formula's last factor is also misprinted, as Kδ′ for K + Tδ′.
    """
    return is_differentiable(tangent)


def right_side_of_33(delta: sp.Expr) -> Matrix:
    true, linear = (residual(feature, delta, limit()) for feature in (attacked, tangent))
    return 2 * ((true - linear) * attacked(delta) + linear * (attacked(delta) - tangent(delta)))


@kl.claim(
    "equation-33",
    expect="refuted",
    severity="gap",
    cause="equation-28",
    latex=r"-\nabla\hat{\mathcal L}(g) = \frac2n \sum_i (\hat r_i - \tilde r_i) K_{x_i + \delta_i}"
    r" + \tilde r_i \big(K_{x_i + \delta_i} - K_i - T_i\delta'_i\big)",
    rests_on=["equation-26", "equation-28", "equation-29"],
)
def difference_as_printed() -> kl.Result:
    """The gradient (28) is what the linearisation leaves over, since (29) is 0 at g.

    With one attack for each sample, (29) is of order ε, not 0: only an average over ±δ′ vanishes.
    In the witness the left side is of order ε and the right of order ε³, whichever attack is taken.
    """
    sides = {d: (-gradient(attacked, d), right_side_of_33(d)) for d in (-eps, eps)}
    readings = {
        f"δ = {d}": kl.identity(*(side.subs(SMALL) for side in pair)) for d, pair in sides.items()
    }
    return kl.any_of(readings).noting(f"{SETTING}.")


@kl.claim(
    "equation-33/corrected",
    expect="proved",
    latex=r"-\sum_\pm w_\pm \nabla\hat{\mathcal L}_\pm(g) = \sum_\pm w_\pm R_\pm",
)
def difference() -> kl.Result:
    """For the quadratic kernel on one sample x = y = 1, at λ = ε² and ε < 1/2, (33) holds once both
    sides are averaged over ±δ′. The weights are those that make (29) vanish.

    So the proof's plan survives, with subgradients in place of gradients.
    """
    w = sp.Symbol("w")
    # One equation fixes the weight; that the other coordinate vanishes too is part of the check.
    (weight,) = sp.solve((w * gradient(tangent, eps) + (1 - w) * gradient(tangent, -eps))[0], w)

    def mean(term: Callable[[sp.Expr], Matrix]) -> Matrix:
        return weight * term(eps) + (1 - weight) * term(-eps)

    return kl.all_of(
        {
            "the weights are positive": kl.identity(weight * (1 - weight) > 0, assume="eps < 1/2"),
            "(33)": kl.identity(-mean(lambda d: gradient(attacked, d)), mean(right_side_of_33)),
        }
    )
