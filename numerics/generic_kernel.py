"""What remains of Theorem 5 and Remark 4.3 of arXiv 2304.06326, on the interval [0, 1]."""

import random
from fractions import Fraction

import mpmath
import sympy as sp

import kernlemma as kl

from ._estimators import augmented_limit, ridge
from ._hunt import Hunt
from ._hypotheses import analytic_kernel
from ._measured import less


def noiseless(kernel: str | kl.Kernel, points: list[Fraction], x0: Fraction) -> kl.Problem:
    """Samples of f* = K_x₀."""
    K = kl.Kernel(kernel)
    return kl.Problem(kernel=K, x=points, y=[K(x0, x) for x in points], lam=0)


def limits(problem: kl.Problem) -> tuple[kl.Function, kl.Function]:
    """g₀ and f̂₀: both estimators' limits for λ ≪ ε² and for λ ≫ ε²."""
    return augmented_limit(problem, mu=0), ridge(problem)


@kl.claim(
    "theorem-5/gaussian",
    expect="supported",
    latex=r"0.9\,\mathrm{Lip}(g_0) > \mathrm{Lip}(\hat f_0)",
    rests_on=["section-3.3/regimes"],
)
def theorem_5(seed: int = 0) -> kl.Result:
    """Too small a λ does raise the Lipschitz constant on three draws for the Gaussian kernel. There
    are 8 or 12 samples, uniform on [0, 1], and f* = K_x₀.
    """
    draws, parts = random.Random(seed), {}
    for gamma, n in ((1, 8), (1, 12), (10, 12)):
        points = [Fraction(k, 10**6) for k in draws.sample(range(10**6), n)]
        g0, f0 = (
            f.lipschitz(segment=(0, 1))
            for f in limits(noiseless(f"gaussian(gamma={gamma})", points, Fraction(1, 3)))
        )
        parts[f"γ = {gamma}, n = {n}"] = less(f0, 0.9 * g0, "Lip(f̂₀) against 0.9 Lip(g₀)")
    return kl.all_of(parts)


def on_the_interval(problem: kl.Problem) -> kl.Problem:
    """The same kernel on 12 to 15 even samples of K_x₀. The drawn points decide the rest."""
    n = 11 + len(problem.x)
    shift = Fraction(1 + int(2 * sum(problem.x[-1])) % 5, 6)
    points = [(k + shift) / n for k in range(n)]
    return noiseless(problem.kernel, points, points[int(7 * sum(problem.x[0])) % n])


def norm_ratio_exceeds(problem: kl.Problem, power: int = 1) -> kl.Result:
    g0, f0 = limits(problem)
    x, z = sp.symbols("x z", real=True)
    K = sp.lambdify((x, z), problem.kernel(x, z), "mpmath")
    mean = mpmath.quad(K, (0, 1), (0, 1), method="gauss-legendre")
    # x₀ is a sample, so f̂₀ = K_x₀, whose squared norm is K(x₀, x₀).
    bound = (f0.norm() ** 2 / mean) ** power
    return less(bound, g0.norm() / f0.norm(), "the bound against ‖g₀‖/‖f̂₀‖")


@kl.claim(
    "remark-4.3/corrected",
    expect="supported",
    latex=r"\liminf_{n \to \infty} \frac{\|g_0\|}{\|\hat f_0\|} "
    r"\ge \frac{K(x_0, x_0)}{E\,K(x, z)}",
    rests_on=["equation-9/corrected"],
)
def remark_4_3(seed: int = 0, thorough: bool = False) -> kl.Result:
    """For independent Taylor coefficients and many samples, ‖g₀‖/‖f̂₀‖ ≥ K(x₀, x₀)/E K(x, z), as
    printed. It is tried on 12 to 15 evenly spaced samples, one of which is x₀.

    Only the independence was missing. In fact the ratio grows without bound in n: a function of
    bounded norm cannot be flat at ever more points and still follow an f* that is not constant.
    """
    hunt = Hunt(norm_ratio_exceeds, (analytic_kernel,), 3, on_the_interval)
    return hunt.run(seed, thorough, replay=False)
