"""The limit formula (12) of arXiv 2304.06326, and Theorem 2(a).

In each statement the attacks fill an ℓ₂ ball, the kernel is as smooth as Section 2 assumes, and C
may depend on the kernel and the data.
"""

from dataclasses import replace

import mpmath
from mpmath import mpf

import kernlemma as kl

from ._cases import PAIR
from ._estimators import Distance, adversarial, adversarial_limit, with_printed_sign
from ._hunt import witness
from ._hypotheses import interpolable, round_attack, sloped, smooth_kernel
from ._rates import DECADES, Rate

DISTANCE = r"\|\hat f^{\mathrm{adv}}_\lambda - g'_\lambda\|"
THEOREM = rf"{DISTANCE} \le C(\varepsilon^{{2.5}}/\lambda + \lambda)"
CORRECTION = (
    r"\big(P_\perp \Sigma' P_\perp + \tfrac{\lambda}{\varepsilon^2}\big)^{-1}"
    r"P_\perp \Sigma' P \hat f_\lambda"
)

# The estimator's loss is at most g's, so its norm is O(1 + ε/√λ). That alone gives ε^2.5/λ below
# λ = ε³, and ε³/λ below λ = ε⁴, so the paths end there.
SIGN_MENDED = Rate(
    Distance(adversarial, adversarial_limit),
    "eps^(5/2)/lam + lam",
    alphas=(1, 3),
    hypotheses=(smooth_kernel, round_attack, interpolable),
    attacked=True,
)
LIMIT = replace(SIGN_MENDED, bound="eps", alphas=(2, 2))
PRINTED = replace(
    SIGN_MENDED, error=Distance(adversarial, with_printed_sign(adversarial_limit)), alphas=(2, 2)
)
CORRECTED = replace(SIGN_MENDED, bound="eps^(5/2)/lam + eps")
SLOPED = replace(SIGN_MENDED, hypotheses=(*SIGN_MENDED.hypotheses, sloped))
SHARP = replace(SIGN_MENDED, bound="eps^3/lam + eps", alphas=(1, 4))


@kl.claim(
    "equation-12",
    expect="refuted",
    severity="misprint",
    cause="equation-8",
    latex=rf"g'_\lambda = \hat f_\lambda + {CORRECTION}",
    rests_on=["equation-8"],
)
def formula_as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """The adversarial estimator tends to ridge plus a correction, as ε → 0 with λ/ε² fixed.

    The correction has the wrong sign, as in (8). Its second factor is also printed with Σ, which
    is not defined for an attack; it is read here as Σ′.
    """
    case, vanishing = problem or PAIR, replace(PRINTED, bound="eps")
    result = vanishing.sweep(case) if problem is None else vanishing.on(case)
    if result.verdict != "refuted":
        return result
    if not replace(PRINTED, bound="1").sweep(case, sharp=True):
        raise kl.Inconclusive("The distance is neither O(ε) nor bounded away from 0.")
    eps = mpf(10) ** -DECADES[1]
    apart = PRINTED.error(case, eps, eps**2)
    return result.noting(f"The distance tends to {mpmath.nstr(apart, 3)}.")


@kl.claim(
    "equation-12/corrected",
    expect="supported",
    latex=rf"g'_\lambda = \hat f_\lambda - {CORRECTION}",
)
def formula(problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False) -> kl.Result:
    """With a minus sign and Σ′ in both factors, (12) is the limit, for labels that some function
    meets. The attacks fill an ℓ₂ ball, and the kernel is as smooth as Section 2 assumes.

    Then g′_λ keeps ridge's values at the samples, and among such functions minimises the mean of
    ‖∇f(xᵢ)‖² plus (λ/ε²)‖f‖².
    """
    return LIMIT.judge(problem, seed, thorough)


@kl.claim(
    "theorem-2a",
    expect="refuted",
    severity="misprint",
    cause="equation-8",
    latex=THEOREM,
    rests_on=["equation-12", "equation-26", "proof-7.4/conclusion"],
)
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """For λ ≤ cε, the adversarial estimator is within O(ε^2.5/λ + λ) of g′_λ as (12) prints it.

    The sign in (12) is wrong, so along λ = ε² the distance does not tend to 0. Mending the sign is
    not enough: see theorem-2a/sign-mended.
    """
    if problem is not None:
        return PRINTED.on(problem)
    return kl.all_of({"Gaussian, p = 1, two samples": PRINTED.sweep(PAIR)})


@kl.claim(
    "theorem-2a/sign-mended",
    expect="refuted",
    severity="false",
    cause="equation-26",
    latex=THEOREM,
    rests_on=["equation-12/corrected", "equation-26", "proof-7.4/conclusion"],
)
def sign_mended(problem: kl.Problem | None = None) -> kl.Result:
    """With a minus sign in (12) the distance is O(ε^2.5/λ + λ), for λ ≤ cε and labels that some
    function meets.

    It fails where f̂₀ is flat at a sample. Nothing holds the fit to its label there, so a residual
    of order λ is left. The cross term of (27) then charges λε for a unit of slope, against a
    penalty of λ, and moves the fit by ε. That exceeds the bound for ε^1.5 ≪ λ ≪ ε.
    """
    return SIGN_MENDED.on(problem) if problem else SIGN_MENDED.hunt().on("flat-sample")


@kl.claim(
    "theorem-2a/corrected",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\varepsilon^{{2.5}}/\lambda + \varepsilon)",
    rests_on=["equation-12/corrected", "equation-26/corrected"],
)
def corrected(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """With a minus sign in (12) the distance is O(ε^2.5/λ + ε), for λ = O(ε) and labels that some
    function meets. The attacks fill an ℓ₂ ball, and the kernel is as smooth as Section 2 assumes.

    The last term is ε, where the paper has λ. The distance still tends to 0 on the paper's whole
    range of λ, which is all that Section 4 uses. C may depend on the kernel and the data.
    """
    return CORRECTED.judge(problem, seed, thorough)


@kl.claim("theorem-2a/sloped", expect="supported", latex=THEOREM, rests_on=["theorem-2a/corrected"])
def with_slopes(
    problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False
) -> kl.Result:
    """With a minus sign in (12), the printed bound holds for λ = O(ε) if f̂₀ meets the labels with a
    non-zero slope at every sample. The attacks fill an ℓ₂ ball, and the kernel is as smooth as
    Section 2 assumes.

    This is the case that the paper's proof has in mind.
    """
    return SLOPED.judge(problem, seed, thorough)


@kl.claim(
    "theorem-2a/labels", expect="refuted", severity="gap", cause="theorem-1a/labels", latex=THEOREM
)
def without_interpolation() -> kl.Result:
    """The mended theorem holds even where no function meets the labels.

    The statement leaves out what its proof assumes. A point that is repeated with two labels keeps
    a residual of order 1, so a slope there costs ε, not ε², and is driven to 0.
    """
    return CORRECTED.sweep(PAIR.replace(x=[0, 0, 1], y=[0, 2, 3]), alphas=[2])


@kl.claim(
    "theorem-2a/sharp",
    expect="supported",
    latex=rf"{DISTANCE} \le C(\varepsilon^3/\lambda + \varepsilon)",
    rests_on=["theorem-2a/corrected"],
)
def sharp(problem: kl.Problem | None = None, seed: int = 0, thorough: bool = False) -> kl.Result:
    """The sharp rate is ε³/λ + ε, for λ = O(ε) and labels that some function meets. The attacks
    fill an ℓ₂ ball, and the kernel is as smooth as Section 2 assumes.

    The worst residual is of order ε, and multiplies a remainder of order ε², which gives ε³/λ. A
    flat sample attains the term ε. A feature like x|x| attains the other, at a sample whose slope
    no fit can remove. Many problems do better, down to ε⁴/λ + λ, because the remainders of opposite
    attacks cancel; but even the Gaussian kernel on two samples is a distance of order ε away on the
    path where a slope reverses.
    """
    attained = {
        "a flat sample": (witness("flat-sample"), (1, "5/4", "3/2")),
        "a kinked feature": (witness("kinked-slope"), (2, 3, 4)),
    }
    return SHARP.judge(problem, seed, thorough, attained)
