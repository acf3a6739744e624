"""Theorem 1(b) of arXiv 2304.06326: the augmented estimator when λ is far below ε²."""

from mpmath import mpf

import kernlemma as kl

from ._augmented_cases import INDEPENDENT, SKEWED, SQUARE, SYMMETRIC
from ._distances import DECADES, Check, distance, distance_rate
from ._hypotheses import centred_noise, flat_interpolant, full_rank_noise, on_each, smooth_kernel

PRINTED_BOUND = "sqrt(eps^2 + lam/eps^2)"
LATEX = (
    r"\|P_{\mathrm{Span}(K_X, T_X)}\hat f^{\mathrm{aug}}_\lambda - g_0\|"
    r" \le C\sqrt{\varepsilon^2 + \lambda/\varepsilon^2}"
)
ALPHAS = (2, "5/2", 3, "7/2", 4)
HYPOTHESES = (smooth_kernel, centred_noise, full_rank_noise, flat_interpolant)


def projection(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    return kl.fit(problem, estimator="augmented", eps=eps, lam=lam).project(problem.x, order=1)


def g0(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    return kl.fit(problem, estimator="augmented-limit", mu=0, lam=0)


def rate(bound: str, alphas: object = ALPHAS, **options: object) -> Check:
    return distance_rate(projection, g0, bound, alphas=alphas, **options)


def ridgeless_rate(problem: kl.Problem) -> kl.Result:
    error = distance(problem, projection, g0)
    return kl.rate(lambda eps: error(eps, 0), "eps", decades=DECADES)


@kl.claim("theorem-1b", expect="refuted", severity="gap", latex=LATEX, rests_on=["equation-9"])
def as_printed(problem: kl.Problem | None = None) -> kl.Result:
    """For λ ≤ cε², the estimator's projection on Span(K_X, T_X) is near g₀. The distance is
    O(√(ε² + λ/ε²)).

    The proof takes g₀ to have zero slope at the samples, which dependent tangents forbid. In the
    witness the ridgeless estimator is x₂²/ε², whose projection is 0, while g₀ is x₁².
    """
    if problem is not None:
        check = rate(PRINTED_BOUND, alphas=(*ALPHAS, 5, 9))
        return on_each(check, {}, problem, smooth_kernel, centred_noise)
    witness = kl.Problem(kernel="quadratic()", x=[[1, 0], [-1, 0]], y=[1, 1], noise=SQUARE)
    return kl.all_of({"quadratic, samples ±e₁, noise {±1}², λ = 0": ridgeless_rate(witness)})


@kl.claim(
    "theorem-1b/corrected", expect="supported", latex=LATEX, rests_on=["equation-9/corrected"]
)
def corrected(problem: kl.Problem | None = None) -> kl.Result:
    """The bound holds for ε⁴ ≤ λ ≤ ε², given noise of full rank and independent K_X and T_X.

    It is enough that some interpolant has zero slope at every sample. The lower limit on λ keeps
    the estimator's norm bounded, which the proof uses without saying so.
    """
    return on_each(rate(PRINTED_BOUND), INDEPENDENT, problem, *HYPOTHESES)


@kl.claim("theorem-1b/ridgeless", expect="refuted", severity="gap", latex=LATEX)
def ridgeless_with_independent_tangents() -> kl.Result:
    """Independent K_X and T_X, and noise of full rank, are enough at λ = 0 too.

    Second derivatives can be dependent on the values as well. With the features 1 + x₁² − x₂², x₁,
    x₂ and ‖x‖², one sample at 0 and noise ±e₁, ±e₂, the only interpolant is ‖x‖²/ε², which is 0 at
    the sample.
    """
    kernel = "(1 + x1^2 - x2^2)*(1 + z1^2 - z2^2) + dot(x, z) + dot(x, x)*dot(z, z)"
    witness = kl.Problem(kernel=kernel, x=[[0, 0]], y=[1])
    return on_each(ridgeless_rate, {"four features, λ = 0": witness}, None, *HYPOTHESES)


@kl.claim("theorem-1b/ridgeless/corrected", expect="supported", latex=LATEX)
def ridgeless() -> kl.Result:
    """The bound holds down to λ = 0 if Taylor coefficients of every order are independent. They are
    for the Gaussian and inverse multiquadric kernels.
    """
    return kl.all_of(
        {
            "λ < ε⁴": on_each(rate(PRINTED_BOUND, alphas=(5, 7)), SKEWED, None),
            "λ = 0": on_each(ridgeless_rate, INDEPENDENT, None),
        }
    )


@kl.claim(
    "theorem-1b/sharp",
    expect="supported",
    latex=r"\|P_{\mathrm{Span}(K_X, T_X)}\hat f^{\mathrm{aug}}_\lambda - g_0\|"
    r" \le C(\lambda/\varepsilon^2 + \varepsilon)",
    rests_on=["theorem-1b/corrected"],
)
def sharp() -> kl.Result:
    """The sharp rate is λ/ε² + ε, with no root. For symmetric noise it is λ/ε² + ε²."""
    return kl.all_of(
        {
            "skewed": on_each(rate("lam/eps^2 + eps", sharp=True), SKEWED, None),
            "symmetric": on_each(rate("lam/eps^2 + eps^2", sharp=True), SYMMETRIC, None),
        }
    )
