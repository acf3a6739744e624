"""Theorem 3 of arXiv 2304.06326: what the estimators themselves do on two close points.

The samples lie at ±h about a centre, with the labels m ∓ d. Everything is measured at a tiny ε. At
a moderate one, plain shrinkage imitates the theorem.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import mpmath
import sympy as sp
from mpmath import mpf

import kernlemma as kl

from ._estimators import Estimator, adversarial, augmented, augmented_limit, ridge
from ._hunt import Hunt
from ._hypotheses import analytic_kernel
from ._measured import close, less
from ._rates import DECADES

GAUSSIAN = "gaussian(gamma=1/2)"
H, EPS = Fraction(1, 100), Fraction(1, 10**20)
SMALL_LAM, LARGE_LAM = EPS**2 / 10**14, EPS**2 * 10**4
ESTIMATORS = {"augmented": augmented, "adversarial": adversarial}


def two_points(h: Any, m: Any, d: Any, kernel: Any = GAUSSIAN, centre: Any = 0) -> kl.Problem:
    return kl.Problem(kernel=kernel, x=[centre - h, centre + h], y=[m - d, m + d])


def closed_in(problem: kl.Problem, h: Any = H) -> kl.Problem:
    """Two samples at ±h about the first, with the first and last labels to the nearest tenth."""
    y1, y2 = (Fraction(round(10 * float(problem.y[i])), 10) for i in (0, -1))
    return two_points(h, (y1 + y2) / 2, (y2 - y1) / 2, problem.kernel, problem.x[0][0])


def geometry(problem: kl.Problem) -> tuple[Fraction, Fraction, Fraction, Fraction]:
    """The centre, h, m and d."""
    ((x1,), (x2,)), (y1, y2) = problem.x, problem.y
    return (x1 + x2) / 2, (x2 - x1) / 2, (y1 + y2) / 2, (y2 - y1) / 2


def different_labels(problem: kl.Problem) -> str | None:
    """The two labels differ."""
    return None if geometry(problem)[3] else "the labels are equal"


def lip(f: kl.Function, problem: kl.Problem) -> float:
    return f.lipschitz(segment=problem.x)


def mse(f: kl.Function, problem: kl.Problem) -> mpf:
    """On the segment between the samples, against the line through them."""
    centre, h, m, d = geometry(problem)
    return f.mse(f"{m} + ({d / h})*(x - ({centre}))", segment=problem.x)


SCORES: dict[str, Callable[[kl.Function, kl.Problem], Any]] = {"Lip": lip, "MSE": mse}


def overfits(problem: kl.Problem, estimator: Estimator, margin: float = 0.9) -> kl.Result:
    fits = [estimator(problem, eps=EPS, lam=lam) for lam in (SMALL_LAM, LARGE_LAM)]
    parts = {}
    for name, score in SCORES.items():
        small, large, standard = (score(f, problem) for f in (*fits, ridge(problem, lam=0)))
        parts[name] = less(large, margin * small, f"at λ₃, below {margin} of it at λ₁")
        parts[f"{name} at λ₃"] = close(large, standard, 1e-3, "that of f̂₀")
    return kl.all_of(parts)


def both_overfit(problem: kl.Problem) -> kl.Result:
    return kl.all_of({name: overfits(problem, each) for name, each in ESTIMATORS.items()})


def picture(problem: kl.Problem) -> kl.Plot:
    (h,) = problem.x[1]
    positions = [Fraction(k, 25) for k in range(-32, 33)]
    fits = {
        "f̂₀, the standard fit": ridge(problem, lam=0),
        "g_λ, λ/ε² = h⁴": augmented_limit(problem, mu=h**4, lam=0),
        "g₀, too little regularisation": augmented_limit(problem, mu=0, lam=0),
    }
    curves = [
        kl.Curve(label, tuple(map(float, positions)), tuple(float(f(h * t)) for t in positions))
        for label, f in fits.items()
    ]
    samples = kl.Curve("samples", (-1.0, 1.0), tuple(map(float, problem.y)), "points")
    return kl.Plot(f"Fits to two samples at ±h, h = {h}", "x/h", "f(x)", (*curves, samples))


OVERFITTING = Hunt(both_overfit, (analytic_kernel, different_labels), 4, closed_in)
FIRST_INEQUALITY = (
    r"0.9\,S(\hat f^{(a)}_{\lambda_1}) > S(\hat f^{(a)}_{\lambda_3}) \approx S(\hat f_0),"
    r"\quad S = \mathrm{Lip},\ \mathrm{MSE}"
)


@kl.claim(
    "theorem-3/overfitting",
    expect="supported",
    latex=FIRST_INEQUALITY,
    rests_on=["theorem-1a", "theorem-2a", "theorem-3/lip-g0", "theorem-3/mse-g0"],
)
def overfitting(seed: int = 0, thorough: bool = False) -> kl.Result:
    """Too small a λ raises both Lip and MSE on two close points with different labels, if the
    kernel's Taylor coefficients are independent. This is the first inequality of (14) and (15), for
    both estimators, and the paper's main point.

    Here h = 1/100, ε = 10⁻²⁰, λ₁ = 10⁻¹⁴ε² and λ₃ = 10⁴ε².
    """
    result = OVERFITTING.run(seed, thorough, replay=False)
    return replace(result, plots=(picture(two_points(Fraction(1, 10), 0, 1)),))


@kl.claim(
    "theorem-3/equal-labels",
    expect="refuted",
    severity="gap",
    error="The labels ∓1 are taken without loss of generality; equal ones reverse the result.",
    fix="Assume that the two labels differ.",
    survives="Yes, with that hypothesis.",
    latex=FIRST_INEQUALITY,
)
def equal_labels() -> kl.Result:
    """Too small a λ raises both Lip and MSE on two close points, also if their labels are equal.

    The theorem does not exclude them. Then f* is constant, so flattening the fit helps, and both
    inequalities are reversed. For different labels, see theorem-3/overfitting.
    """
    return both_overfit(two_points(H, 1, 0)).noting("Gaussian kernel, x = ±1/100, y = (1, 1).")


def improves(problem: kl.Problem, score: str, expected: bool) -> kl.Result:
    """Whether some μ beats f̂₀."""
    standard = SCORES[score](ridge(problem, lam=0), problem)
    best = min(
        SCORES[score](augmented_limit(problem, mu=H**2 * ratio, lam=0), problem)
        for ratio in (Fraction(1, 100), 1, 10, 100)
    )
    if expected:
        return less(best, standard, "the best μ against f̂₀")
    return less(standard, best, "f̂₀ against the best μ")


THRESHOLDS = {"MSE": Fraction(21), "Lip": Fraction(7, 3)}  # of d²/m²


def thresholds_decide(problem: kl.Problem) -> kl.Result:
    *_, m, d = geometry(problem)
    return kl.all_of(
        {score: improves(problem, score, d**2 < at * m**2) for score, at in THRESHOLDS.items()}
    )


def clear_of_the_thresholds(problem: kl.Problem) -> str | None:
    *_, m, d = geometry(problem)
    near = any(abs(d**2 - at * m**2) <= at * m**2 / 10 for at in THRESHOLDS.values())
    return "h = 1/100 is too large to tell so near a threshold" if near else None


BEST_LAMBDA = Hunt(
    thresholds_decide,
    (clear_of_the_thresholds,),
    size=3,
    setting=lambda problem: closed_in(problem).replace(kernel=GAUSSIAN),
)


@kl.claim(
    "theorem-3/best-lambda/corrected",
    expect="supported",
    latex=r"y = m \mp d:\quad \mathrm{MSE} \text{ can fall} \iff d^2 < 21m^2, \qquad"
    r"\mathrm{Lip} \text{ can fall} \iff d^2 < \tfrac73 m^2",
    rests_on=["theorem-1a/corrected"],
)
def best_lambda(seed: int = 0, thorough: bool = False) -> kl.Result:
    """For the Gaussian kernel on close points with labels m ∓ d, some λ of order ε² lowers the MSE
    just if d² < 21m², and Lip just if d² < 7m²/3. It is tried at γ = 1/2 and h = 1/100, with d²/m²
    more than a tenth away from each threshold.

    Regularising flattens the even part of the fit, which helps, and bends the odd part, which
    harms. Each threshold, √21 = 4.58 and √(7/3) = 1.53, is also tried from both sides. Other
    kernels differ: with exp(xz), even the labels ∓1 can be improved on.
    """
    trials = [
        ("MSE", "4.3", True),
        ("MSE", "4.8", False),
        ("Lip", "1.4", True),
        ("Lip", "1.7", False),
    ]
    parts = {
        f"{score}, m = 1, d = {d}": improves(two_points(H, 1, Fraction(d)), score, falls)
        for score, d, falls in trials
    }
    return kl.all_of({"the hunt": BEST_LAMBDA.run(seed, thorough, replay=False), **parts})


def as_they_close(error: Callable[[kl.Problem], mpf], bound: str, problem: kl.Problem) -> kl.Result:
    """error = O(bound) as h → 0, about the same centre and with the same labels."""
    centre, _, m, d = geometry(problem)

    def at(h: mpf) -> mpf:
        half = Fraction(*map(int, sp.Rational(sp.Float(h, 15)).as_numer_denom()))
        with mpmath.extradps(-4 * int(mpmath.log10(h))):  # the digits that will cancel
            return error(two_points(half, m, d, problem.kernel, centre))

    return kl.rate(at, bound, decades=DECADES)


def beyond_the_taylor_terms(problem: kl.Problem, cubic: bool = True) -> mpf:
    """f̂₀'s root mean square error, less what its terms qt² and kt³ give."""
    centre, h, *_ = geometry(problem)
    f = ridge(problem, lam=0)
    q, k = (f(centre, dx=[0] * j) * h**j / mpmath.factorial(j) for j in (2, 3))
    return mpmath.sqrt(mse(f, problem)) - mpmath.sqrt(8 * q**2 / 15 + cubic * 8 * k**2 / 105)


TAYLOR_TERMS = Hunt(
    partial(as_they_close, beyond_the_taylor_terms, "h^3"), (analytic_kernel,), 3, closed_in
)


@kl.claim(
    "theorem-3/mse-f0/any-kernel",
    expect="supported",
    latex=r"\sqrt{\mathrm{MSE}(\hat f_0)} = \sqrt{\tfrac{8}{15} q^2 + \tfrac{8}{105} k^2} + O(h^3)",
    rests_on=["theorem-3/mse-f0/corrected"],
)
def mse_f0(seed: int = 0, thorough: bool = False) -> kl.Result:
    """For independent Taylor coefficients, f̂₀'s root mean square error is √(8q²/15 + 8k²/105) +
    O(h³), where q and k are its coefficients of t² and t³.
    """
    return TAYLOR_TERMS.run(seed, thorough, replay=False)


def from_the_tangent(problem: kl.Problem) -> mpf:
    """‖f̂₀ − v‖/‖f̂₀‖, where v = P⊥u₁/‖P⊥u₁‖², with u₁ = hT and P⊥ taking away the part along K."""
    centre, h, *_ = geometry(problem)
    f = ridge(problem, lam=0)
    KK, KT, TT = (
        mpf(sp.N(problem.kernel(centre, centre, dx=dx, dz=dz), mpmath.mp.dps))
        for dx, dz in (((), ()), ((), (0,)), ((0,), (0,)))
    )
    square = (TT - KT**2 / KK) * h**2  # ‖P⊥u₁‖²
    inner = (f(centre, dx=[0]) - KT / KK * f(centre)) * h / square
    return mpmath.sqrt(abs(f.norm() ** 2 - 2 * inner + 1 / square)) / f.norm()


@kl.claim(
    "proof-7.6/standard-fit",
    expect="supported",
    latex=r"\Big\|\hat f_0 - \frac{P_{u_0^\perp}u_1}{\|P_{u_0^\perp}u_1\|^2}\Big\|"
    r" = O(r\|\hat f_0\|)",
)
def standard_fit(seed: int = 0, thorough: bool = False) -> kl.Result:
    """For labels ∓1 and independent Taylor coefficients, f̂₀ is P⊥u₁/‖P⊥u₁‖² to a relative O(r)."""

    def centred(drawn: kl.Problem) -> kl.Problem:
        """Only the kernel and the centre are free, so two points go into the centre."""
        return two_points(H, 0, 1, drawn.kernel, drawn.x[0][0] + drawn.x[-1][0] / 7)

    check = partial(as_they_close, from_the_tangent, "h")
    return Hunt(check, (analytic_kernel,), 3, centred).run(seed, thorough, replay=False)


@kl.claim(
    "proof-7.6/limit",
    expect="refuted",
    severity="gap",
    cause="theorem-3/best-lambda",
    latex=r"g_\lambda = \hat f_0 + P_\perp u_2u_2^TP\hat f_0 + O(r),"
    r" \quad \lambda = O(r^2\varepsilon^2)",
)
def limit_as_printed() -> kl.Result:
    """For λ = O(r²ε²), g_λ differs from f̂₀ by a multiple of ⟨f̂₀, u₂⟩, up to O(r).

    For the Gaussian kernel and labels ∓1 that multiple is 0, since f̂₀ is odd. Yet at λ = h²ε² the
    cubic term, which the proof drops, moves g_λ by as much as ‖f̂₀‖. So it fails even if O(r) is
    read as relative.
    """

    def moved(problem: kl.Problem) -> mpf:
        f0 = ridge(problem, lam=0)
        return (
            augmented_limit(problem, mu=geometry(problem)[1] ** 2, lam=0) - f0
        ).norm() / f0.norm()

    return as_they_close(moved, "h", two_points(H, 0, 1))
