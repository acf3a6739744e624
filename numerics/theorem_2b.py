"""Theorem 2(b) of arXiv 2304.06326: the adversarial estimator when λ is far below ε²."""

from dataclasses import replace

import kernlemma as kl

from ._cases import PAIR
from ._estimators import Distance, adversarial, adversarial_limit, at_zero, projected
from ._hunt import witness
from ._hypotheses import (
    analytic_kernel,
    flat_interpolant,
    on_the_line,
    round_attack,
    smooth_kernel,
    three_derivatives,
)
from ._rates import Rate

DISTANCE = r"\|P_{\mathrm{Span}(K_X, T_X)}\hat f^{\mathrm{adv}}_\lambda - g'_0\|"
THEOREM = rf"{DISTANCE} \le C\sqrt{{\varepsilon^2 + \lambda/\varepsilon^2}}"

CORRECTED = Rate(
    Distance(projected(adversarial), at_zero(adversarial_limit)),
    "sqrt(eps^2 + lam/eps^2)",
    alphas=(2, 4),
    hypotheses=(smooth_kernel, round_attack, flat_interpolant),
    attacked=True,
)
PRINTED = replace(CORRECTED, alphas=(2, 7), hypotheses=(smooth_kernel, round_attack))
SMALL_LAMBDA = replace(
    CORRECTED, alphas=(5, 7), hypotheses=(on_the_line, analytic_kernel, flat_interpolant)
)
SHARP = replace(CORRECTED, bound="lam/eps^2 + eps")
SMOOTH = replace(
    CORRECTED,
    bound="lam/eps^2 + eps^2",
    hypotheses=(three_derivatives, round_attack, flat_interpolant),
)
ATTAINING = (2, 3, 4)
AFFINE = kl.Problem(kernel="1 + linear()", x=[1], y=[1])


@kl.claim(
    "theorem-2b",
    expect="refuted",
    severity="gap",
    cause="theorem-1b",
    latex=THEOREM,
    rests_on=["theorem-1b"],
)
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """For λ ≤ cε², the adversarial estimator's projection on Span(K_X, T_X) is within
    O(√(ε² + λ/ε²)) of g′₀. The paper's "aug" is read as "adv".

    As in Theorem 1(b), the proof takes g′₀ to have zero slope at the samples, which dependent
    tangents forbid. In the witness, a cubic term of size 1/ε² hides three quarters of the slope at
    one sample, so for λ ≪ ε⁶ the two slopes are traded at another rate than g′₀'s.
    """
    if problem is not None:
        return PRINTED.on(problem)
    return replace(PRINTED, alphas=(7, 7)).hunt().on("hidden-slope")


@kl.claim("theorem-2b/corrected", expect="supported", latex=THEOREM)
def corrected(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """The bound holds for ε⁴ ≤ λ ≤ ε² and labels that some function meets with zero slope. The
    attacks fill an ℓ₂ ball, and the kernel is as smooth as Section 2 assumes.

    Such a function exists whenever K_X and T_X are independent. The lower limit on λ keeps the
    estimator's norm bounded.
    """
    return CORRECTED.judge(problem, seed, thorough)


@kl.claim("theorem-2b/small-lambda", expect="supported", latex=THEOREM)
def small_lambda(seed: int = 0, thorough: bool = False) -> kl.Result:
    """On the line, the bound holds on to λ = ε⁷ for independent Taylor coefficients of every order
    and labels that some function meets.
    """
    return SMALL_LAMBDA.judge(None, seed, thorough)


@kl.claim(
    "theorem-2b/sharp",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\lambda/\varepsilon^2 + \varepsilon)",
    rests_on=["theorem-2b/corrected"],
)
def sharp(problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False) -> kl.Result:
    """The sharp rate is λ/ε² + ε, for ε⁴ ≤ λ ≤ ε² and labels that some function meets with zero
    slope. The attacks fill an ℓ₂ ball, and the kernel is as smooth as Section 2 assumes.
    """
    attained = {
        "two Gaussian samples": (PAIR, ATTAINING[:2]),
        "a kinked feature": (witness("kinked-feature"), ATTAINING[1:]),
    }
    return SHARP.judge(problem, seed, thorough, attained)


@kl.claim(
    "theorem-2b/sharp/smooth",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\lambda/\varepsilon^2 + \varepsilon^2)",
    rests_on=["theorem-2b/sharp"],
)
def smooth(problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False) -> kl.Result:
    """If also the kernel has third Taylor coefficients, the rate is λ/ε² + ε². As before,
    ε⁴ ≤ λ ≤ ε², the attacks fill an ℓ₂ ball, and some function meets the labels with zero slope.

    Below λ = ε³ a curved fit does better, at ε²: the worst attack changes sides where the slope is
    0, and that kink holds the slope there. A fit with no curvature attains λ/ε² throughout.
    """
    attained = {
        "two Gaussian samples": (PAIR, ATTAINING[:2]),
        "an affine kernel": (AFFINE, (3, "7/2", 4)),
    }
    return SMOOTH.judge(problem, seed, thorough, attained)
