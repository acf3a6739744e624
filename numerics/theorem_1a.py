"""Theorem 1(a) of arXiv 2304.06326: the augmented estimator is near its limit formula (8).

In each statement the kernel is as smooth as Section 2 assumes, and C may depend on the kernel, the
data and the noise.
"""

from dataclasses import replace

import kernlemma as kl

from ._cases import LINE
from ._estimators import Distance, augmented, augmented_limit, with_printed_sign
from ._hunt import witness
from ._hypotheses import centred_noise, flat_interpolant, interpolable, smooth_kernel
from ._rates import Rate

DISTANCE = r"\|\hat f^{\mathrm{aug}}_\lambda - g_\lambda\|"
LATEX = rf"{DISTANCE} \le C(\varepsilon^3/\lambda + \varepsilon)"

CORRECTED = Rate(
    Distance(augmented, augmented_limit),
    "eps^3/lam + eps",
    alphas=("1/2", 5),
    hypotheses=(smooth_kernel, centred_noise, interpolable),
)
PRINTED = Rate(
    Distance(augmented, with_printed_sign(augmented_limit)),
    CORRECTED.bound,
    alphas=(1, 3),
    hypotheses=(smooth_kernel, centred_noise),
)
SHARP = replace(CORRECTED, bound="eps^3/lam + eps^2")
INDEPENDENT = replace(
    CORRECTED,
    bound="eps^2 + eps^3/(lam + eps^2) + eps^4/lam",
    hypotheses=(smooth_kernel, centred_noise, flat_interpolant),
)
ATTAINING = ("1/2", 1, "3/2", 2, "5/2", 3, "7/2", 4)


@kl.claim(
    "theorem-1a",
    expect="refuted",
    severity="misprint",
    cause="equation-8",
    latex=LATEX,
    rests_on=["equation-8", "equation-20", "equation-21"],
)
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """For noise of mean 0, the augmented estimator is within O(ε³/λ + ε) of g_λ as (8) prints it.

    The sign in (8) is wrong, so along λ = ε² the distance does not tend to 0. With the sign mended,
    the theorem stands.
    """
    if problem is not None:
        return PRINTED.on(problem)
    return kl.all_of({"Gaussian, p = 1, noise ±1": PRINTED.sweep(LINE)})


@kl.claim(
    "theorem-1a/corrected",
    expect="supported",
    latex=LATEX,
    rests_on=["theorem-1a/operator-bound", "equation-8/corrected", "taylor-tangents"],
)
def corrected(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """With a minus sign in (8) the distance is O(ε³/λ + ε), for noise of mean 0 and labels that
    some function meets. The kernel is as smooth as Section 2 assumes.

    Some function meets the labels whenever K_X is independent, which the paper's proof assumes. C
    may depend on the kernel, the data and the noise.

    Its algebra is proved for every size, as theorem-1a/operator-bound. Three steps stay in words,
    so this claim is measured, not proved. The bound passes from matrices to the operators that take
    a function to its values and slopes, which noise with infinitely many values needs. Taylor's
    remainder is k = O(ε²), as the noise is bounded and the kernel smooth. And ‖g_λ‖ stays bounded
    in λ/ε², as the slopes have finite rank.
    """
    return CORRECTED.judge(problem, seed, thorough)


@kl.claim(
    "theorem-1a/labels",
    expect="refuted",
    severity="gap",
    error="Theorems 1(a) and 2(a) omit that some function must meet the labels.",
    fix="Assume that K_X is independent, as the proofs do.",
    survives="Yes, with that hypothesis.",
    latex=LATEX,
)
def without_interpolation() -> kl.Result:
    """The mended theorem holds even where no function meets the labels.

    The statement leaves out what its proof assumes. Every function of the quadratic kernel vanishes
    at 0, so a label there keeps a residual of order 1, and the distance is of order ε²/λ.
    """
    return CORRECTED.sweep(kl.Problem(kernel="quadratic()", x=[0], y=[1]), alphas=[2])


@kl.claim(
    "theorem-1a/sharp",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\varepsilon^3/\lambda + \varepsilon^2)",
    rests_on=["theorem-1a/corrected"],
)
def sharp(problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False) -> kl.Result:
    """The sharp rate is ε³/λ + ε², for noise of mean 0 and labels that some function meets. The
    kernel is as smooth as Section 2 assumes.

    So the printed ε is loose for λ ≫ ε², and the printed ε³/λ is not: skewed noise attains it where
    values and tangents are dependent, on every path down to λ = ε⁴.
    """
    attained = {"dependent tangents": (witness("dependent-tangents"), ATTAINING)}
    return SHARP.judge(problem, seed, thorough, attained)


@kl.claim(
    "theorem-1a/sharp/independent",
    expect="supported",
    latex=rf"{DISTANCE} \le C\Big(\varepsilon^2"
    r" + \frac{\varepsilon^3}{\lambda + \varepsilon^2} + \frac{\varepsilon^4}{\lambda}\Big)",
    rests_on=["theorem-1a/corrected"],
)
def sharp_for_independent_tangents(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """The rate is ε² + ε³/(λ + ε²) + ε⁴/λ, for noise of mean 0 and labels that some function meets
    with zero slope. The kernel is as smooth as Section 2 assumes.

    Such a function exists whenever K_X and T_X are independent. Then the limit formula holds down
    to λ ≫ ε⁴, not only λ ≫ ε³. For a smooth kernel the middle term takes a third moment of the
    noise, and the last takes more atoms than an affine function can fit.
    """
    attained = {"skewed noise": (witness("skewed-noise"), ATTAINING)}
    return INDEPENDENT.judge(problem, seed, thorough, attained)
