"""Theorem 3 of arXiv 2304.06326: what the estimators themselves do on two close points.

Everything is measured at a tiny ε. At a moderate one, plain shrinkage imitates the theorem.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import kernlemma as kl

from ._measured import close, less

EPS = Fraction(1, 10**12)
SMALL_LAM, LARGE_LAM = EPS**2 / 10**10, EPS**2 * 10**4


def two_points(
    h: Fraction, m: object, d: object, kernel: str = "gaussian(gamma=1/2)"
) -> kl.Problem:
    m, d = Fraction(str(m)), Fraction(str(d))
    return kl.Problem(kernel=kernel, x=[-h, h], y=[m - d, m + d], lam=0)


def scores(f: kl.Function, problem: kl.Problem) -> dict[str, Any]:
    """On the segment between the samples, against the line through them."""
    (h,), (y1, y2) = problem.x[1], problem.y
    line = f"{(y1 + y2) / 2} + {(y2 - y1) / (2 * h)}*x"
    return {"Lip": f.lipschitz(segment=problem.x), "MSE": f.mse(line, segment=problem.x)}


def overfits(problem: kl.Problem, estimator: str, margin: float = 0.9) -> kl.Result:
    standard = scores(kl.fit(problem, estimator="ridge"), problem)
    small, large = (
        scores(kl.fit(problem, estimator=estimator, eps=EPS, lam=lam), problem)
        for lam in (SMALL_LAM, LARGE_LAM)
    )
    parts = {}
    for score, value in large.items():
        parts[score] = less(value, margin * small[score], f"at λ₃, below {margin} of it at λ₁")
        parts[f"{score} at λ₃"] = close(value, standard[score], 1e-3, "that of f̂₀")
    return kl.all_of(parts)


def picture(problem: kl.Problem) -> kl.Plot:
    (h,) = problem.x[1]
    positions = [Fraction(k, 25) for k in range(-32, 33)]
    fits = {
        "f̂₀, the standard fit": kl.fit(problem, estimator="ridge"),
        "g_λ, λ/ε² = h⁴": kl.fit(problem, estimator="augmented-limit", mu=h**4),
        "g₀, too little regularisation": kl.fit(problem, estimator="augmented-limit", mu=0),
    }
    curves = [
        kl.Curve(label, tuple(map(float, positions)), tuple(float(f(h * t)) for t in positions))
        for label, f in fits.items()
    ]
    samples = kl.Curve("samples", (-1.0, 1.0), tuple(map(float, problem.y)), "points")
    return kl.Plot(f"Fits to two samples at ±h, h = {h}", "x/h", "f(x)", (*curves, samples))


@kl.claim(
    "theorem-3/overfitting",
    expect="supported",
    latex=r"0.9\,S(\hat f^{(a)}_{\lambda_1}) > S(\hat f^{(a)}_{\lambda_3}) \approx S(\hat f_0),"
    r"\quad S = \mathrm{Lip},\ \mathrm{MSE}",
    rests_on=["theorem-1a", "theorem-2a", "theorem-3/lip-g0", "theorem-3/mse-g0"],
)
def overfitting() -> kl.Result:
    """Too small a λ raises both Lip and MSE on two close points with different labels. This is the
    first inequality of (14) and (15), for both estimators, and the paper's main point.

    Here ε = 10⁻¹², λ₁ = 10⁻¹⁰ε² and λ₃ = 10⁴ε².
    """
    tenth = Fraction(1, 10)
    cases = {
        "Gaussian, labels ∓1": two_points(tenth, 0, 1),
        "inverse multiquadric, labels 1 and 3": two_points(
            tenth / 2, 2, 1, "inverse_multiquadric()"
        ),
    }
    result = kl.all_of(
        {
            f"{name}, {estimator}": overfits(problem, estimator)
            for name, problem in cases.items()
            for estimator in ("augmented", "adversarial")
        }
    )
    return replace(result, plots=(picture(two_points(tenth, 0, 1)),))


def improves(score: str, d: str, expected: bool) -> kl.Result:
    """Whether some μ beats f̂₀ for the labels 1 ∓ d."""
    h = Fraction(1, 100)
    problem = two_points(h, 1, d)
    standard = scores(kl.fit(problem, estimator="ridge"), problem)[score]
    best = min(
        scores(kl.fit(problem, estimator="augmented-limit", mu=h**2 * ratio), problem)[score]
        for ratio in (Fraction(1, 100), 1, 10, 100)
    )
    if expected:
        return less(best, standard, "the best μ against f̂₀")
    return less(standard, best, "f̂₀ against the best μ")


@kl.claim(
    "theorem-3/best-lambda/corrected",
    expect="supported",
    latex=r"y = m \mp d:\quad \mathrm{MSE} \text{ can fall} \iff d^2 < 21m^2, \qquad"
    r"\mathrm{Lip} \text{ can fall} \iff d^2 < \tfrac73 m^2",
    rests_on=["theorem-1a/corrected"],
)
def best_lambda() -> kl.Result:
    """Some λ of order ε² beats f̂₀ only if the labels m ∓ d have a large enough mean. For the
    Gaussian kernel and small h, the MSE can fall if d² < 21m², and Lip if d² < 7m²/3.

    Regularising flattens the even part of the fit, which helps, and bends the odd part, which
    harms. Each threshold, √21 = 4.58 and √(7/3) = 1.53, is tried from both sides with m = 1 and h =
    1/100.
    """
    trials = [("MSE", "1", True), ("MSE", "4.3", True), ("MSE", "4.8", False)]
    trials += [("Lip", "1", True), ("Lip", "1.4", True), ("Lip", "1.7", False)]
    return kl.all_of({f"{score}, d = {d}": improves(score, d, falls) for score, d, falls in trials})
