"""Theorem 1(b) of arXiv 2304.06326: the augmented estimator when λ is far below ε²."""

from dataclasses import replace

import kernlemma as kl

from ._cases import LINE
from ._estimators import Distance, at_zero, augmented, augmented_limit, projected
from ._hunt import Hunt, witness
from ._hypotheses import (
    analytic_kernel,
    centred_noise,
    finite_noise,
    flat_interpolant,
    full_rank_noise,
    smooth_kernel,
    symmetric_noise,
    three_derivatives,
)
from ._rates import DECADES, Rate

DISTANCE = r"\|P_{\mathrm{Span}(K_X, T_X)}\hat f^{\mathrm{aug}}_\lambda - g_0\|"
LATEX = rf"{DISTANCE} \le C\sqrt{{\varepsilon^2 + \lambda/\varepsilon^2}}"

CORRECTED = Rate(
    Distance(projected(augmented), at_zero(augmented_limit)),
    "sqrt(eps^2 + lam/eps^2)",
    alphas=(2, 4),
    hypotheses=(smooth_kernel, centred_noise, full_rank_noise, flat_interpolant),
)
PRINTED = replace(CORRECTED, alphas=(2, 9), hypotheses=(smooth_kernel, centred_noise))
SHARP = replace(CORRECTED, bound="lam/eps^2 + eps")
SYMMETRIC = replace(
    CORRECTED,
    bound="lam/eps^2 + eps^2",
    hypotheses=(three_derivatives, symmetric_noise, full_rank_noise, flat_interpolant),
)
ATTAINING = (2, "5/2", 3, "7/2", 4)


def ridgeless_rate(problem: kl.Problem) -> kl.Result:
    return kl.rate(lambda eps: CORRECTED.error(problem, eps, 0), "eps", decades=DECADES)


@kl.claim(
    "theorem-1b",
    expect="refuted",
    severity="gap",
    error="Theorems 1(b), 2(b) and 5 take the kernel's Taylor coefficients as independent.",
    fix="Assume it, with noise of full rank. The root in the rate can then go.",
    survives="Yes for kernels such as the Gaussian; not for every kernel.",
    latex=LATEX,
    rests_on=["equation-9", "proof-7.1/losses"],
)
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """For λ ≤ cε², the estimator's projection on Span(K_X, T_X) is within O(√(ε² + λ/ε²)) of g₀.

    The proof takes g₀ to have zero slope at the samples, which dependent tangents forbid. In the
    witness the ridgeless estimator is x₂²/ε², whose projection is 0, while g₀ is x₁².
    """
    if problem is not None:
        return PRINTED.on(problem)
    return Hunt(ridgeless_rate, PRINTED.hypotheses).on("opposite-samples")


@kl.claim(
    "theorem-1b/corrected", expect="supported", latex=LATEX, rests_on=["equation-9/corrected"]
)
def corrected(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """The bound holds for ε⁴ ≤ λ ≤ ε², centred noise of full rank, and labels that some function
    meets with zero slope. The kernel is as smooth as Section 2 assumes.

    Such a function exists whenever K_X and T_X are independent. The lower limit on λ keeps the
    estimator's norm bounded, which the proof uses without saying so.
    """
    return CORRECTED.judge(problem, seed, thorough)


@kl.claim("theorem-1b/ridgeless", expect="refuted", severity="gap", cause="theorem-1b", latex=LATEX)
def ridgeless_with_independent_tangents() -> kl.Result:
    """Independent K_X and T_X, and centred noise of full rank, are enough at λ = 0 too.

    Second derivatives can be dependent on the values as well. With the features 1 + x₁² − x₂², x₁,
    x₂ and ‖x‖², one sample at 0 and noise ±e₁, ±e₂, the only interpolant is ‖x‖²/ε², which is 0 at
    the sample.
    """
    return Hunt(ridgeless_rate, CORRECTED.hypotheses).on("dependent-curvature")


def down_to_zero(problem: kl.Problem) -> kl.Result:
    below = replace(CORRECTED, alphas=(5, 7))
    return kl.all_of({"λ < ε⁴": below.probe(problem), "λ = 0": ridgeless_rate(problem)})


@kl.claim("theorem-1b/ridgeless/corrected", expect="supported", latex=LATEX)
def ridgeless(seed: int = 0, thorough: bool = False) -> kl.Result:
    """The bound holds down to λ = 0 for independent Taylor coefficients of every order, labels that
    some function meets, and centred noise of full rank on finitely many atoms.

    The coefficients are independent for the Gaussian, inverse multiquadric and exponential kernels.
    """
    hypotheses = (analytic_kernel, finite_noise, *CORRECTED.hypotheses[1:])
    return Hunt(down_to_zero, hypotheses).run(seed, thorough)


@kl.claim(
    "theorem-1b/sharp",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\lambda/\varepsilon^2 + \varepsilon)",
    rests_on=["theorem-1b/corrected"],
)
def sharp(problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False) -> kl.Result:
    """The sharp rate is λ/ε² + ε, for ε⁴ ≤ λ ≤ ε², centred noise of full rank, and labels that some
    function meets with zero slope. The kernel is as smooth as Section 2 assumes.
    """
    attained = {"skewed noise": (witness("skewed-noise"), ATTAINING)}
    return SHARP.judge(problem, seed, thorough, attained)


@kl.claim(
    "theorem-1b/sharp/symmetric",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\lambda/\varepsilon^2 + \varepsilon^2)",
    rests_on=["theorem-1b/sharp"],
)
def symmetric(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """If also the noise is symmetric and the kernel has third Taylor coefficients, the rate is
    λ/ε² + ε². As before, ε⁴ ≤ λ ≤ ε², the noise has full rank, and some function meets the labels
    with zero slope.

    The smoothness of Section 2 is not enough: the feature x|x| has an odd remainder of order δ².
    """
    return SYMMETRIC.judge(problem, seed, thorough, {"noise ±1": (LINE, ATTAINING)})
