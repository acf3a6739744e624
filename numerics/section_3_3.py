"""Section 3.3 of arXiv 2304.06326: the regimes of λ, and the conjecture for augmentation."""

from itertools import combinations_with_replacement

import mpmath
from mpmath import mpf

import kernlemma as kl

from ._distances import DECADES
from ._measured import less

TWO_SAMPLES = kl.Problem(kernel="gaussian(gamma=1)", x=[0, 1], y=[1, 2], lam=0)
ONE_SAMPLE = kl.Problem(kernel="gaussian(gamma=1/2)", x=[[0, 0]], y=[1])


def approaches(
    estimator: str, mu: object, alpha: object, bound: str, project: bool = False
) -> kl.Result:
    """The estimator tends to g_μ along λ = ε^α; μ = None stands for ∞, where that is f̂₀."""
    target = kl.fit(TWO_SAMPLES, estimator="ridge" if mu is None else f"{estimator}-limit", mu=mu)

    def distance(eps: mpf, lam: mpf) -> mpf:
        f = kl.fit(TWO_SAMPLES, estimator=estimator, eps=eps, lam=lam)
        return ((f.project(TWO_SAMPLES.x, order=1) if project else f) - target).norm()

    return kl.rate(distance, bound, alphas=[alpha], decades=DECADES)


@kl.claim(
    "section-3.3/regimes",
    expect="supported",
    latex=r"\hat f^{(a)}_\lambda \to \begin{cases} g_0 & \varepsilon^{2.5} \ll \lambda"
    r" \ll \varepsilon^2"
    r"\\ g_\mu & \lambda = \mu\varepsilon^2 \\ \hat f_0 & \varepsilon^2 \ll \lambda \ll \varepsilon"
    r"\end{cases}",
    rests_on=["theorem-1a", "theorem-1b", "theorem-2a", "theorem-2b"],
)
def regimes() -> kl.Result:
    """Both estimators tend to g₀ for λ ≪ ε², to f̂₀ for λ ≫ ε², and in between at λ = με². Here g₀
    has its corrected sign, and K_X and T_X are independent.

    The first regime reaches down to λ ≫ ε⁴, further than the paper says; below that, only the
    projection on Span(K_X, T_X) tends to g₀. In the middle regime the limit lies between the other
    two in norm, though not in general on the segment that joins them.
    """
    parts: dict[str, kl.Result] = {}
    for estimator in ("augmented", "adversarial"):
        parts |= {
            f"{estimator}, regime 1": approaches(estimator, 0, "9/4", "lam/eps^2"),
            f"{estimator}, regime 1 extended": approaches(estimator, 0, "7/2", "eps^4/lam"),
            f"{estimator}, regime 2": approaches(estimator, None, "3/2", "eps^2/lam"),
            f"{estimator}, regime 3": approaches(estimator, 1, 2, "eps"),
            f"{estimator}, regime 4": approaches(estimator, 0, 5, "eps", project=True),
        }
    f0 = kl.fit(TWO_SAMPLES, estimator="ridge").norm()
    g1, g0 = (kl.fit(TWO_SAMPLES, estimator="augmented-limit", mu=mu).norm() for mu in (1, 0))
    parts |= {
        "regime 3, above": less(f0, g1, "‖f̂₀‖ < ‖g₁‖"),
        "regime 3, below": less(g1, g0, "‖g₁‖ < ‖g₀‖"),
    }
    return kl.all_of(parts)


def derivatives_vanish(problem: kl.Problem, k: int) -> kl.Result:
    def largest(eps: mpf, lam: mpf) -> mpf:
        # Quadrature nodes make large systems, which Arb solves in one pass where mpmath needs two.
        f = kl.fit(problem, estimator="augmented", eps=eps, lam=lam, arithmetic="arb")
        orders = list(combinations_with_replacement(range(problem.dimension), k))
        return mpmath.norm([f(x, dx=dx) for x in problem.x for dx in orders])

    return kl.rate(largest, f"lam/eps^{2 * k} + eps", alphas=[2 * k + 1], decades=DECADES)


@kl.claim(
    "section-3.3/conjecture/corrected",
    expect="supported",
    latex=r"\partial^k \hat f^{\mathrm{aug}}_\lambda(x_i)"
    r" = O(\lambda/\varepsilon^{2k} + \varepsilon)",
)
def conjecture() -> kl.Result:
    """The conjecture holds for k = 2 and 3 if no polynomial of degree k vanishes on the noise. The
    kernel's Taylor coefficients must be independent.

    On the line that means more than k atoms. Noise that fills a ball, or is normal, always
    qualifies; noise on a sphere never does.
    """
    triangle = [[i - 1, j - 1] for i in range(4) for j in range(4 - i)]
    off_centre = kl.Problem(kernel="exp(dot(x, z))", x=[[1, "1/2"]], y=[1])
    cases = {
        "k = 2, three atoms": (TWO_SAMPLES.replace(noise={"atoms": [-1, 0, 1]}), 2),
        "k = 3, four atoms": (TWO_SAMPLES.replace(noise={"atoms": [-3, 0, 1, 2]}), 3),
        "k = 2, uniform on an interval": (TWO_SAMPLES.replace(noise="ball"), 2),
        "k = 3, normal": (TWO_SAMPLES.replace(noise="gaussian"), 3),
        "k = 3, ten atoms in the plane": (ONE_SAMPLE.replace(noise={"atoms": triangle}), 3),
        "k = 2, uniform on a disc": (off_centre.replace(noise="ball"), 2),
    }
    return kl.all_of({name: derivatives_vanish(*case) for name, case in cases.items()})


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
        f = kl.fit(ONE_SAMPLE, estimator="augmented", noise="sphere", eps=eps, lam=lam)
        with mpmath.extradps(-2 * int(mpmath.log10(eps))):
            return f([0, 0], dx=(0, 0)) + f([0, 0], dx=(1, 1)) + 2

    return kl.rate(departure, "eps", alphas=[5, 7], decades=DECADES)
