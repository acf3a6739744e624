"""Remark 3.2 of arXiv 2304.06326, and the end of Section 3.3: attacks over ℓ_p balls."""

from dataclasses import replace

from mpmath import mpf

import kernlemma as kl

from ._cases import PLANE
from ._estimators import Distance, adversarial, adversarial_linearised
from ._hypotheses import interpolable, polynomial_kernel, smooth_kernel
from ._rates import DECADES, Rate

REMARK = (
    r"\|\hat f^{\mathrm{adv}}_\lambda - \tilde f_\lambda\|"
    r" \le C(\varepsilon^3/\lambda + \varepsilon)"
)
BALLS = (4, "inf", 1, "3/2")


def remarks_limit(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    """The interpolant that minimises the mean of max (∇f(xᵢ)·δ)² plus λ‖f‖².

    It depends on λ/ε² alone, and is the limit of (13) as ε → 0 at that ratio. At ε² in place of ε
    the two differ by O(ε²), which is far below the bound.
    """
    return adversarial_linearised(problem, eps=eps**2, lam=lam * eps**2)


RATE = Rate(Distance(adversarial, remarks_limit), "eps^3/lam + eps", (1, 3))


@kl.claim(
    "remark-3.2",
    expect="refuted",
    severity="gap",
    error="The ℓ₄ ball does not meet the condition that it is given as an example of.",
    fix="Drop the condition.",
    survives="Yes: the bound held on every ℓ_p ball tried.",
    latex=r"\|x\|^2 - x^Tx' \ge c\,\|x - x'\|^2",
)
def as_printed() -> kl.Result:
    """Every ℓ_p ball with 1 < p < ∞ has ‖x‖² − xᵀx′ ≥ c‖x − x′‖², for x on its boundary and x′ in
    it. The remark gives this as the reason why Theorem 2 extends to such balls.

    For the ℓ₄ ball the left side can be negative. The remark's bound is not touched by that.
    """
    x, other = "(1^2 + 2^2)/17^(1/2)", "(1*1 + 2*1)/(17*2)^(1/4)"
    return kl.identity(f"{x} - {other} > 0").noting(
        "x = (1, 2)/17^(1/4) and x′ = (1, 1)/2^(1/4) lie on the unit ℓ₄ sphere."
    )


def in_the_plane(problem: kl.Problem) -> str | None:
    """The samples lie in the plane."""
    return None if problem.dimension == 2 else "on the line, all balls are one"


def on_another_ball(problem: kl.Problem) -> kl.Problem:
    return problem.replace(attack=BALLS[len(problem.x) % 3], noise=None)


@kl.claim("remark-3.2/corrected", expect="supported", latex=REMARK, rests_on=["theorem-2a/sharp"])
def corrected(seed: int = 0, thorough: bool = False) -> kl.Result:
    """Over ℓ_p balls in the plane, the estimator is within O(ε³/λ + ε) of the remark's f̃_λ, for
    λ ≤ ε and labels that some function meets. It is tried on polynomial kernels and one other.

    The remark's "aug" is read as "adv". No condition on the ball's shape is needed: the ℓ₁ and ℓ_∞
    balls are not strictly convex.
    """
    hypotheses = (in_the_plane, polynomial_kernel, smooth_kernel, interpolable)
    hunt = replace(RATE.hunt(), hypotheses=hypotheses, size=2, setting=on_another_ball)
    parts = {"the hunt": hunt.run(seed, thorough, replay=False)}
    for p in BALLS if thorough else BALLS[:1]:
        parts[f"inverse multiquadric plus linear, ℓ_{p}"] = RATE.probe(PLANE.replace(attack=p))
    return kl.all_of(parts)


def is_not_additive(problem: kl.Problem) -> kl.Result:
    """Whether the fit to a sum of labels stays a distance of order 1 from the sum of the fits."""

    def defect(eps: mpf) -> mpf:
        first, second, both = (
            adversarial(problem, y=y, eps=eps, lam=eps**2) for y in ([1, 0], [0, -2], [1, -2])
        )
        return (both - first - second).norm()

    return kl.rate(defect, "1", decades=DECADES, sharp=True)


@kl.claim("section-3.3/other-balls", expect="supported", aside="conjecture")
def limits_differ() -> kl.Result:
    """Over the ℓ_∞ ball, the adversarial limit differs from every augmented one, on two samples of
    the quadratic kernel in the plane.

    The paper expects this of every ℓ_p ball with p ≠ 2. An augmented limit is linear in the labels,
    whatever the noise, and this one is not.
    """
    return is_not_additive(PLANE.replace(kernel="quadratic()", attack="inf"))
