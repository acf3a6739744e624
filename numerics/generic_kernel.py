"""What remains of Theorem 5 and Remark 4.3 of arXiv 2304.06326: the Gaussian kernel on [0, 1]."""

import random
from fractions import Fraction

import sympy as sp

import kernlemma as kl

from ._measured import less


def noiseless(gamma: int, points: list[Fraction], x0: Fraction) -> kl.Problem:
    """Samples of f* = K_x₀."""
    K = kl.Kernel(f"gaussian(gamma={gamma})")
    return kl.Problem(kernel=K, x=points, y=[K(x0, x) for x in points], lam=0)


def limits(problem: kl.Problem) -> tuple[kl.Function, kl.Function]:
    """g₀ and f̂₀: both estimators' limits for λ ≪ ε² and for λ ≫ ε²."""
    return kl.fit(problem, estimator="augmented-limit", mu=0), kl.fit(problem, estimator="ridge")


@kl.claim(
    "theorem-5/gaussian",
    expect="supported",
    latex=r"0.9\,\mathrm{Lip}(g_0) > \mathrm{Lip}(\hat f_0)",
    rests_on=["section-3.3/regimes"],
)
def theorem_5(seed: int = 0) -> kl.Result:
    """For the Gaussian kernel, too small a λ does raise the Lipschitz constant. The samples are
    uniform on [0, 1], and f* = K_x₀.
    """
    draws, parts = random.Random(seed), {}
    for gamma, n in ((1, 8), (1, 12), (10, 12)):
        points = [Fraction(k, 10**6) for k in draws.sample(range(10**6), n)]
        g0, f0 = (
            f.lipschitz(segment=(0, 1)) for f in limits(noiseless(gamma, points, Fraction(1, 3)))
        )
        parts[f"γ = {gamma}, n = {n}"] = less(f0, 0.9 * g0, "Lip(f̂₀) against 0.9 Lip(g₀)")
    return kl.all_of(parts)


def norm_ratio_exceeds(gamma: int, n: int, power: sp.Expr) -> kl.Result:
    x0, x = Fraction(1, 2), sp.Symbol("x", real=True)
    problem = noiseless(gamma, [Fraction(2 * k + 1, 2 * n) for k in range(n)], x0)
    g0, f0 = limits(problem)
    # The mean of K(x, z) over the square, through the law of |x - z|.
    mean = sp.Integral(2 * (1 - x) * problem.kernel(x, 0), (x, 0, 1))
    bound = sp.N((problem.kernel(x0, x0) / mean) ** power, 20)
    return less(bound, g0.norm() / f0.norm(), "the bound against ‖g₀‖/‖f̂₀‖")


@kl.claim(
    "remark-4.3/corrected",
    expect="supported",
    latex=r"\liminf_{n \to \infty} \frac{\|g_0\|}{\|\hat f_0\|} "
    r"\ge \sqrt{\frac{K(x_0, x_0)}{E\,K(x, z)}}",
    rests_on=["equation-9/corrected"],
)
def remark_4_3() -> kl.Result:
    """With independent K_X and T_X and many samples, ‖g₀‖/‖f̂₀‖ ≥ √(K(x₀, x₀)/E K(x, z)).

    As the samples fill the interval, K_x₀ less the mean of K_x comes near Span(T_X), to which g₀ is
    orthogonal. The remark's conclusion survives: the ratio grows without bound as the kernel
    narrows.
    """
    cases = ((1, 10), (10, 10), (100, 20))
    return kl.all_of({f"γ = {g}, n = {n}": norm_ratio_exceeds(g, n, sp.S.Half) for g, n in cases})
