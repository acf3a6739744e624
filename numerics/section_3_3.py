"""Section 3.3 of arXiv 2304.06326: the regimes of λ, and the conjecture on higher derivatives."""

from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

import mpmath
from mpmath import mpf

import kernlemma as kl

from . import theorem_1a, theorem_2a
from ._cases import PAIR
from ._estimators import (
    Distance,
    Estimator,
    adversarial,
    adversarial_limit,
    at_zero,
    augmented,
    augmented_limit,
    ridge,
)
from ._hunt import Hunt
from ._hypotheses import analytic_kernel, interpolable, on_the_line, sees_degree
from ._measured import less
from ._rates import DECADES, Rate

ONE_SAMPLE = kl.Problem(kernel="gaussian(gamma=1/2)", x=[[0, 0]], y=[1])


def f0(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    return ridge(problem, lam=0)


def approaches(estimator: Estimator, target: Estimator, alpha: str) -> Rate:
    return Rate(Distance(estimator, target), "sqrt(eps)", (alpha, alpha))


REGIMES = {
    "augmented, to g₀": approaches(augmented, at_zero(augmented_limit), "5/2"),
    "augmented, to f̂₀": approaches(augmented, f0, "3/2"),
    "adversarial, to g′₀": approaches(adversarial, at_zero(adversarial_limit), "5/2"),
    "adversarial, to f̂₀": approaches(adversarial, f0, "3/2"),
}


def in_each_regime(problem: kl.Problem) -> kl.Result:
    return kl.all_of({name: rate.probe(problem) for name, rate in REGIMES.items()})


@kl.claim(
    "section-3.3/regimes",
    expect="supported",
    latex=r"\hat f^{(a)}_\lambda \to \begin{cases} g_0 & \varepsilon^{2.5} \ll \lambda"
    r" \ll \varepsilon^2"
    r"\\ g_\mu & \lambda = \mu\varepsilon^2 \\ \hat f_0 & \varepsilon^2 \ll \lambda \ll \varepsilon"
    r"\end{cases}",
    rests_on=["theorem-1a", "theorem-1b", "theorem-2a", "theorem-2b"],
)
def regimes(seed: int = 0, thorough: bool = False) -> kl.Result:
    """Both estimators tend to g₀ for ε^2.5 ≤ λ ≪ ε², and to f̂₀ for ε² ≪ λ ≪ ε, for noise of mean 0
    and labels that some function meets. Here g₀ has its corrected sign, the attacks fill an ℓ₂
    ball, and the kernel is as smooth as Section 2 assumes.

    The other two regimes are the corrected Theorems 1 and 2. At λ = με² the limit lies between f̂₀
    and g₀ in norm, as two Gaussian samples show here, but not in general on the segment that joins
    them.
    """
    hypotheses = dict.fromkeys((*theorem_1a.CORRECTED.hypotheses, *theorem_2a.CORRECTED.hypotheses))
    standard = ridge(PAIR, lam=0).norm()
    g1, g0 = (augmented_limit(PAIR, mu=mu, lam=0).norm() for mu in (1, 0))
    return kl.all_of(
        {
            "the hunt": Hunt(in_each_regime, tuple(hypotheses)).run(seed, thorough),
            "between, above": less(standard, g1, "‖f̂₀‖ < ‖g₁‖"),
            "between, below": less(g1, g0, "‖g₁‖ < ‖g₀‖"),
        }
    )


def derivatives(estimator: Estimator, k: int, problem: kl.Problem, eps: mpf, lam: mpf) -> mpf:
    f = estimator(problem, eps=eps, lam=lam)
    orders = list(combinations_with_replacement(range(problem.dimension), k))
    return mpmath.norm([f(x, dx=dx) for x in problem.x for dx in orders])


def vanishing(estimator: Estimator, k: int, floor: str = "eps") -> Rate:
    """The k-th derivatives at the samples tend to 0 along λ = ε^(2k + 1)."""
    error = partial(derivatives, estimator, k)
    return Rate(error, f"lam/eps^{2 * k} + {floor}", (2 * k + 1, 2 * k + 1))


def rich_noise(k: int, problem: kl.Problem) -> str | None:
    return None if sees_degree(problem, k) else f"a polynomial of degree {k} vanishes on the noise"


@kl.claim(
    "section-3.3/conjecture/corrected",
    expect="supported",
    latex=r"\partial^k \hat f^{\mathrm{aug}}_\lambda(x_i)"
    r" = O(\lambda/\varepsilon^{2k} + \varepsilon)",
)
def conjecture(seed: int = 0, thorough: bool = False) -> kl.Result:
    """The conjecture holds for k = 2 and 3, if the kernel's Taylor coefficients are independent,
    some function meets the labels, and no polynomial of degree k vanishes on the noise.

    On the line that means more than k atoms. Noise that fills a ball, or is normal, always
    qualifies; noise on a sphere never does.
    """
    triangle = [[i - 1, j - 1] for i in range(4) for j in range(4 - i)]
    cases = {
        "k = 2, uniform on an interval": (PAIR.replace(noise="ball"), 2),
        "k = 3, normal": (PAIR.replace(noise="gaussian"), 3),
        "k = 3, ten atoms in the plane": (ONE_SAMPLE.replace(noise={"atoms": triangle}), 3),
    }
    if thorough:
        off_centre = kl.Problem(kernel="exp(dot(x, z))", x=[[1, "1/2"]], y=[1], noise="ball")
        cases["k = 2, uniform on a disc"] = (off_centre, 2)
    parts = {name: vanishing(augmented, k).probe(case) for name, (case, k) in cases.items()}
    for k in (2, 3):
        hypotheses = (analytic_kernel, partial(rich_noise, k), interpolable)
        hunt = Hunt(vanishing(augmented, k).probe, hypotheses)
        parts[f"k = {k}, the hunt"] = replace(hunt.run(seed, thorough), conditions=())
    return kl.all_of(parts)


@kl.claim(
    "section-3.3/conjecture-adversarial",
    expect="supported",
    aside="conjecture",
    latex=r"\partial^k \hat f^{\mathrm{adv}}_\lambda(x_i)"
    r" = O(\lambda/\varepsilon^{2k} + \varepsilon^2)",
)
def conjecture_for_attacks(seed: int = 0, thorough: bool = False) -> kl.Result:
    """On the line, the adversarial estimator's k-th derivatives at the samples tend to 0 for
    λ ≪ ε^2k and k = 2, 3, if the kernel's Taylor coefficients are independent and some function
    meets the labels.

    No condition on the attacks is needed, since no polynomial vanishes on a whole ball. One on the
    kernel is: no function of the quadratic kernel is flat at a sample whose label is not 0.
    """
    hypotheses = (on_the_line, analytic_kernel, interpolable)
    hunts = {k: Hunt(vanishing(adversarial, k, "eps^2").probe, hypotheses, 2) for k in (2, 3)}
    return kl.all_of({f"k = {k}": hunt.run(seed, thorough) for k, hunt in hunts.items()})


@kl.claim(
    "section-3.3/conjecture/sphere",
    expect="supported",
    latex=r"\Delta \hat f^{\mathrm{aug}}_\lambda(0) \to -2",
)
def continuous_noise_is_not_enough() -> kl.Result:
    """Continuous noise is not enough: on a circle, the Laplacian at the sample tends to −2.

    The kernel is Gaussian with γ = 1/2, and there is one sample, with label 1. On a circle ‖δ‖² is
    a constant, so the loss cannot tell the Laplacian from the value.
    """

    def departure(eps: mpf, lam: mpf) -> mpf:
        f = augmented(ONE_SAMPLE, noise="sphere", eps=eps, lam=lam)
        with mpmath.extradps(-2 * int(mpmath.log10(eps))):
            return f([0, 0], dx=(0, 0)) + f([0, 0], dx=(1, 1)) + 2

    return kl.rate(departure, "eps", alphas=[5], decades=DECADES)
