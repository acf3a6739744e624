"""The quadratic kernel on xᵢ = eᵢ: Lemma 7.8(b) against the solver, and Lipschitz constants.

A function is f(x) = b·x + xᵀMx; μ = λ/ε² and ρ = a₁²/(a₁² + a₂²).
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import mpmath
import numpy as np
from scipy.optimize import minimize_scalar

import kernlemma as kl

from ._estimators import augmented
from ._hunt import Hunt
from ._measured import less


def closed_form(y: list[Any], a1: Any, a2: Any, mu: Any, x: list[Any]) -> Any:
    """g_μ(x), by the corrected Lemma 7.8(b)."""
    n, mean = len(y), Fraction(sum(y), len(y))
    nu = Fraction(n * mu)
    kappa, w = 1 / (4 + nu / a2**2), nu / a1**2 + nu / a2**2
    shared = mean / (n - 4 * kappa * (n - 1) + w)
    b = [(2 + nu / a2**2) * (shared + (yi - mean) / (n - 2 * kappa * (n - 2) + w)) for yi in y]
    on_axes = sum(b[i] * x[i] + (y[i] - b[i]) * x[i] ** 2 for i in range(n))
    pairs = sum((b[i] + b[j]) * x[i] * x[j] for i in range(n) for j in range(i))
    return on_axes - 2 * kappa * pairs


def estimator_tends_to(formula: Callable[..., Any], y: list[Any], p: int, mu: Any) -> kl.Result:
    """Compare at a point off all axes. The noise ±eⱼ has E δδᵀ = I/p, so λ = με²/p."""
    a1, a2 = 2, 3
    samples = np.eye(len(y), p, dtype=int).tolist()
    problem = kl.Problem(kernel=f"quadratic(a1={a1}, a2={a2})", x=samples, y=y)
    x = [Fraction(1, prime) for prime in (2, -3, 5, 7, -11)[:p]]
    expected = formula(y, a1, a2, mu, x)

    def error(eps: mpmath.mpf) -> mpmath.mpf:
        f = augmented(problem, eps=eps, lam=eps**2 * mpmath.mpmathify(mu) / p)
        with mpmath.extradps(int(-2 * mpmath.log10(eps))):  # the digits that will cancel
            return f(x) - expected

    return kl.rate(error, bound="eps^2", decades=(6, 14))


@kl.claim(
    "lemma-7.8b/corrected/estimator",
    expect="supported",
    latex=r"\hat f^{(aug)}_{\mu\epsilon^2}(x)=b^Tx+x^TMx+O(\epsilon^2)",
    rests_on=["lemma-7.8b/corrected"],
)
def against_the_estimator(seed: int = 0, thorough: bool = False) -> kl.Result:
    """For xᵢ = eᵢ and noise ±eⱼ, the augmented estimator (7) tends to the corrected closed form of
    Lemma 7.8(b), at a fixed μ > 0. If p = n it does so at λ = 0 too.

    The solver knows only the kernel and the noisy samples: no tangents, limits or symmetry. For p >
    n the ridgeless estimator has another limit, since x_p²/ε² can meet labels: see
    theorem-1b/ridgeless.
    """

    def tends_to_it(problem: kl.Problem) -> kl.Result:
        y, p = list(problem.y), problem.dimension
        mus = (0 if p == len(y) else Fraction(1, 100), 2)
        return kl.all_of({f"μ = {mu}": estimator_tends_to(closed_form, y, p, mu) for mu in mus})

    return Hunt(tends_to_it, size=4, setting=on_the_basis).run(seed, thorough, replay=False)


def on_the_basis(problem: kl.Problem) -> kl.Problem:
    """The same labels, to a tenth, at e₁, ..., eₙ; a problem in the plane gets p = n + 1."""
    n, y = len(problem.x), [Fraction(round(10 * float(label)), 10) for label in problem.y]
    samples = np.eye(n, n + problem.dimension - 1, dtype=int).tolist()
    return kl.Problem(kernel="quadratic(a1=2, a2=3)", x=samples, y=y)


@kl.claim("section-4.2/orthogonal", expect="supported")
def nearly_orthogonal() -> kl.Result:
    """For p = 400, two independent standard normal vectors are nearly orthogonal and nearly of one
    length. With probability at least 0.99 their cosine is within 0.2 of 0, and each length is
    within 20% of √p.
    """
    return kl.probability(partial(is_nearly_orthonormal, 400), at_least=0.99, samples=10_000)


def is_nearly_orthonormal(p: int, rng: np.random.Generator, size: int) -> Any:
    x, z = pair = rng.normal(size=(2, size, p)) / math.sqrt(p)
    lengths = np.linalg.norm(pair, axis=2)
    return (abs((x * z).sum(1)) < 0.2 * lengths.prod(0)) & (abs(lengths - 1) < 0.2).all(0)


def lipschitz_on_the_way(y: Any, rho: float, theta: float) -> float:
    """The largest ‖b + 2Mx‖ on the unit ball for (1 − θ)f̂₀ + θg₀, by the secular equation."""
    flat = 2 * y.mean() + 4 * (y - y.mean()) / (len(y) + 2)
    of_g0 = np.diag(y - flat / 2) - np.add.outer(flat, flat) / 4
    b = (1 - theta) * rho * y + theta * flat
    values, vectors = np.linalg.eigh(2 * ((1 - theta) * (1 - rho) * np.diag(y) + theta * of_g0))
    pulls, top = (values * (vectors.T @ b)) ** 2, (values**2).max()
    # Maximising a quadratic on a ball has no duality gap, and its dual has one variable.
    dual = minimize_scalar(
        lambda s: s + (pulls / (s - values**2)).sum(),
        bounds=(top, top + 2 * math.sqrt(pulls.sum())),
        options={"xatol": 1e-11},
    )
    return math.sqrt(b @ b + dual.fun)


@kl.claim(
    "proof-7.7/first-step",
    expect="supported",
    latex=r"\frac{d}{d\theta}\mathrm{Lip}\big(\hat f_0+\theta(g_0-\hat f_0)\big)\Big|_{\theta=0}<0",
    rests_on=["lemma-7.8b/corrected"],
)
def first_step(seed: int = 0) -> kl.Result:
    """A small step from f̂₀ towards g₀ lowers the Lipschitz constant, on draws of 200 normal labels
    of mean 0 and of mean 1, with a₁ = a₂.
    """
    parts = {}
    for mean in (0, 1):
        y = np.random.default_rng(seed).normal(mean, size=200)
        stepped, start = (lipschitz_on_the_way(y, 1 / 2, theta) for theta in (1e-4, 0))
        parts[f"mean {mean}"] = less(stepped, start, "Lip at θ = 0.0001 against Lip(f̂₀)")
    return kl.all_of(parts)


def lipschitz_bounds(n: int, mean: Any, variance: Any, largest: float, rho: float) -> Any:
    """Lower and upper bounds on Lip(g₀), then on Lip(f̂₀), for labels with |yᵢ| ≤ `largest`.

    On the unit ball, Lip lies between max(‖b‖, 2‖M‖) and ‖b‖ + 2‖M‖. For f̂₀, b = ρy and
    M = (1 − ρ)diag(y). For g₀, bᵢ = 2ȳ + 4(yᵢ − ȳ)/(n + 2) and
    M = diag(y − b/2) − (b1ᵀ + 1bᵀ)/4, whose second part has norm (|b·1| + √n‖b‖)/4.
    """
    b = np.sqrt(n * (4 * mean**2 + 16 * variance / (n + 2) ** 2))
    rank_two, diagonal = (2 * n * np.abs(mean) + math.sqrt(n) * b) / 4, largest + b / 2
    y = np.sqrt(n * (mean**2 + variance))
    of_g0 = 2 * (rank_two - diagonal), b + 2 * (rank_two + diagonal)
    return of_g0, (rho * y, rho * y + 2 * (1 - rho) * largest)


N = 10**12  # so large that the bounds all but meet


def gaussian_labels(rng: np.random.Generator, size: int) -> tuple[Any, Any, float]:
    """The mean, variance and a bound of N labels; that one exceeds 15 has probability < 1e-38."""
    return rng.normal(0, N**-0.5, size), rng.chisquare(N - 1, size) / N, 15


def coin_labels(rng: np.random.Generator, size: int) -> tuple[Any, Any, float]:
    mean = (2 * rng.binomial(N, 0.5, size) - N) / N
    return mean, 1 - mean**2, 1


def overfits(labels: Callable[..., Any], rho: float, *, surely: bool) -> Callable[..., Any]:
    """The event that 0.5·Lip(g₀) > Lip(f̂₀) surely, or possibly, given the bounds."""

    def event(rng: np.random.Generator, size: int) -> Any:
        mean, variance, largest = labels(rng, size)
        (g_low, g_high), (f_low, f_high) = lipschitz_bounds(N, mean, variance, largest, rho)
        return g_low / 2 > f_high if surely else g_high / 2 > f_low

    return event


@kl.claim(
    "theorem-4/probability",
    expect="refuted",
    severity="false",
    error="The probability 1 − 6.33·10⁻⁵ rests on a false inequality and the wrong tail.",
    fix="For labels of mean 0 it is 2(1 − Φ(ρ)), which is 0.62 for a₁ = a₂.",
    survives="Only for labels of non-zero mean.",
    latex=r"\lim_{n\to\infty}\Pr\big(0.5\,\mathrm{Lip}(g_0)>\mathrm{Lip}(\hat f_0)\big)"
    r"\ge 1-6.33\times10^{-5}",
    rests_on=["lemma-7.8b", "equation-34"],
)
def printed_probability() -> kl.Result:
    """For large n, 0.5·Lip(g₀) > Lip(f̂₀) with probability at least 1 − 6.33·10⁻⁵.

    For Gaussian labels and a₁ = a₂ it is about 0.62. The event is then |Z| > 1/2, for a standard
    normal Z. The proof puts the threshold at 1/4, by an inequality that fails, and then takes the
    probability of |Z| < 4. The event does become certain for labels of non-zero mean, as Remark
    4.2 says.
    """
    result = kl.probability(overfits(gaussian_labels, 1 / 2, surely=False), at_least="1 - 6.33e-5")
    return kl.all_of({f"Gaussian labels, a₁ = a₂, n = {N:.0e}": result})


def has_probability(limit: Callable[[float], float]) -> kl.Result:
    cases = [("Gaussian", gaussian_labels, 1 / 2), ("±1", coin_labels, 9 / 10)]
    return kl.all_of(
        {
            f"{name} labels, ρ = {rho}, {'lower' if surely else 'upper'} bound": kl.probability(
                overfits(labels, rho, surely=surely),
                equals=limit(rho),
                within=0.02,
                samples=200_000,
            )
            for name, labels, rho in cases
            for surely in (True, False)
        }
    )


@kl.claim(
    "theorem-4/probability/corrected",
    expect="supported",
    latex=r"\lim_{n\to\infty}\Pr\big(0.5\,\mathrm{Lip}(g_0)>\mathrm{Lip}(\hat f_0)\big)"
    r"=2\big(1-\Phi(\rho)\big),\quad\rho=\frac{a_1^2}{a_1^2+a_2^2}",
    rests_on=["lemma-7.8b/corrected"],
)
def corrected_probability() -> kl.Result:
    """For labels of mean 0, the probability that 0.5·Lip(g₀) > Lip(f̂₀) tends to 2(1 − Φ(ρ)).

    That is because Lip(f̂₀) ~ ρ‖y‖ and Lip(g₀) ~ 2|Σy|, and Σy/‖y‖ is asymptotically normal. It is
    sampled at n = 10¹², through the labels' mean and variance.
    """
    return has_probability(lambda rho: math.erfc(rho / math.sqrt(2)))
