"""The steps of Proof 7.4 in arXiv 2304.06326 that take a solver. Its g has the mended sign."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import mpmath
import sympy as sp
from mpmath import mpf

import kernlemma as kl

from ._cases import HILL, PAIR, PLANE
from ._estimators import (
    Distance,
    adversarial,
    adversarial_limit,
    adversarial_linearised,
    gradient,
    interpolating_limit,
)
from ._hunt import Hunt
from ._hypotheses import flat_interpolant, interpolable, smooth_kernel
from ._measured import close
from ._rates import DECADES, Rate
from .theorem_2a import SIGN_MENDED

ALPHAS = ("3/2", 2, "5/2", 3, 4)
EQUALITY = r"\tilde f^{\mathrm{adv}}_\lambda = g'_\lambda"
LINEARISED = replace(
    SIGN_MENDED,
    error=Distance(adversarial_linearised, interpolating_limit),
    bound="eps",
    alphas=("3/2", 3),
)


@kl.claim(
    "equation-26",
    expect="refuted",
    severity="gap",
    error="Theorem 2(a) fails where the fit is flat at a sample: slopes are taken as of order 1.",
    fix="Bound the distance by ε^2.5/λ + ε, not + λ. The sharp rate is ε³/λ + ε.",
    survives="The limit formula does; the printed rate does not.",
    latex=EQUALITY,
    rests_on=["equation-27"],
)
def equality_as_printed() -> kl.Result:
    """For λ = o(ε), the linearised estimator (13) equals g exactly.

    The proof takes g's slope at each sample to be of order 1. With one sample of the Gaussian
    kernel that slope is 0, and (13) is ridge: the two differ by λ/(1 + λ), whichever sign (12) has.
    """
    # A distance that ends at exactly 0 would be O(λ²), as it would be O of anything.
    result = replace(LINEARISED, bound="lam^2").sweep(PAIR.replace(x=[0], y=[1]), alphas=[2])
    return result.noting("The distance is not 0, nor even O(λ²).")


def unit_labels(problem: kl.Problem) -> list[kl.Problem]:
    return [problem.replace(y=row) for row in sp.eye(len(problem.x)).tolist()]


def independent_values(problem: kl.Problem) -> str | None:
    """No combination of K_X lies in Span(T_X)."""
    return next(filter(None, map(flat_interpolant, unit_labels(problem))), None)


def margin(problem: kl.Problem, eps: mpf, lam: mpf) -> mpf:
    """The least of ε‖∇g(xᵢ)‖ − nλ|aᵢ|, where g = Σ aᵢK_i + T_iβᵢ."""
    g, n = interpolating_limit(problem, eps, lam), len(problem.x)
    margins = []
    for x, unit in zip(problem.x, unit_labels(problem), strict=True):
        # The flat interpolant of the i-th unit vector reads off aᵢ.
        a = g.inner(adversarial_limit(unit, mu=0, lam=0))
        margins.append(eps * mpmath.norm(gradient(g, x)) - n * lam * abs(a))
    return min(margins)


def equal_exactly_if(condition: Callable[..., bool], problem: kl.Problem) -> kl.Result:
    for eps, lam in ((mpf(1) / 2, mpf(1) / 16), (mpf(1) / 64, mpf(1) / 65536)):
        predicted = condition(problem, eps, lam)
        with mpmath.workdps(5):
            apart = LINEARISED.error(problem, eps, lam)
        if predicted != (apart == 0):
            return kl.Result(
                verdict="refuted",
                basis="measured",
                evidence=(f"The condition is {predicted}, at a distance of {mpmath.nstr(apart)}.",),
                witness={"eps": str(eps), "lam": str(lam)},
            )
    return kl.Result(verdict="supported", basis="measured")


@kl.claim(
    "equation-26/corrected",
    expect="supported",
    latex=rf"{EQUALITY} \iff n\lambda|a_i| \le \varepsilon\|\nabla g(x_i)\| \text{{ for all }} i",
)
def equality(seed: int = 0, thorough: bool = False) -> kl.Result:
    """(13) equals g exactly when nλ|aᵢ| ≤ ε‖∇g(xᵢ)‖ at every sample, if no combination of K_X lies
    in Span(T_X). Here g = Σ aᵢK_i + T_iβᵢ. For any labels that some function meets, and λ ≤ ε, the
    two are within O(ε).

    The kink of |yᵢ − f(xᵢ)| must be sharp enough to hold the interpolation. Where it is not, the
    distance can be of order ε, which the printed theorem does not allow.
    """
    # A tie, which rounding could tip, counts as met.
    exactly = partial(equal_exactly_if, lambda *case: margin(*case) > -1e-14)
    return kl.all_of(
        {
            "equality": Hunt(exactly, (smooth_kernel, independent_values)).run(seed, thorough),
            "otherwise": LINEARISED.hunt().run(seed, thorough),
        }
    )


def slope_of_the_loss(problem: kl.Problem, tangent: bool, pick: Callable = max) -> kl.Result:
    """On the line, at g: the loss's difference quotient against the formula, in two directions.

    The penalty is smooth, and is left out of both sides.
    """
    eps, t = mpf(1) / 64, mpf(10) ** -15
    g, h = (
        interpolating_limit(problem, eps, eps**2),
        kl.fit(problem, estimator="ridge", lam=1, y=[3, 1, 1]),
    )

    def seen(f: kl.Function, x: mpf, delta: mpf) -> mpf:
        return f(x) + f(x, dx=[0]) * delta if tangent else f(x + delta)

    parts = {}
    with mpmath.workdps(40):
        # g is monotone within ε of each sample, so the worst attacks are among ±ε.
        attacks = [
            [(int(y) - seen(g, mpf(int(x)), d), seen(h, mpf(int(x)), d)) for d in (-eps, eps)]
            for (x,), y in zip(problem.x, problem.y, strict=True)
        ]
        for side in (1, -1):
            quotient = formula = mpf(0)
            for own in attacks:
                loss = max(r**2 for r, _ in own)
                quotient += (max((r - side * t * v) ** 2 for r, v in own) - loss) / t
                formula += pick(-2 * r * side * v for r, v in own if loss - r**2 < t**2)
            parts[f"direction {side:+}h"] = close(quotient, formula, 1e-10, "the slope of the loss")
    return kl.all_of(parts)


RAMP = HILL.replace(y=[-1, 0, 1])  # odd, so both attacks on the middle sample are worst
STAIR = HILL.replace(y=[1, 2, 4])


@kl.claim(
    "equation-28/corrected",
    expect="supported",
    latex=r"\hat{\mathcal L}'(g; h) = \frac2n \sum_i \max_{\delta \text{ worst}}"
    r" \big(g(x_i + \delta) - y_i\big) h(x_i + \delta) + 2\lambda\langle g, h\rangle",
)
def derivative() -> kl.Result:
    """The one-sided derivative of (6) takes the largest value of (28) over the worst attacks, on
    three Gaussian samples with and without a tie.

    In general this is Danskin's theorem. So (28) is the gradient where each worst attack is unique,
    and one subgradient among several elsewhere.
    """
    return kl.all_of(
        {"no tie": slope_of_the_loss(STAIR, False), "a tie": slope_of_the_loss(RAMP, False)}
    )


@kl.claim(
    "equation-29/corrected",
    expect="supported",
    latex=r"\tilde{\mathcal L}'(g; h) = \frac2n \sum_i \max_{\delta \text{ worst}}"
    r" \big(\langle g, K_i + T_i\delta\rangle - y_i\big)\langle h, K_i + T_i\delta\rangle"
    r" + 2\lambda\langle g, h\rangle",
)
def linearised_derivative() -> kl.Result:
    """The one-sided derivative of (13) takes the largest value over the worst attacks ±δ′, on three
    Gaussian samples. Each residual multiplies K + Tδ.
    """
    return slope_of_the_loss(STAIR, True)


@kl.claim(
    "equation-30",
    expect="supported",
    latex=r"\max_{\|\delta\| \le \varepsilon} (y_i - \langle g, K_i + T_i\delta\rangle)^2"
    r" = O(\varepsilon^2)",
)
def linearised_loss(seed: int = 0, thorough: bool = False) -> kl.Result:
    """At g, each sample's worst linearised loss is O(ε²), if some function meets the labels."""
    return LOSS.judge(None, seed, thorough)


def worst_loss(problem: kl.Problem, eps: mpf, lam: mpf) -> mpf:
    g = interpolating_limit(problem, eps, lam)
    with mpmath.extradps(int(-mpmath.log10(lam))):
        labels = (mpf(sp.N(y, mpmath.mp.dps)) for y in problem.y)
        pairs = zip(problem.x, labels, strict=True)
        return max(abs(y - g(x)) + eps * mpmath.norm(gradient(g, x)) for x, y in pairs) ** 2


LOSS = Rate(worst_loss, "eps^2", (1, 3), (smooth_kernel, interpolable))


@cache
def worst_attacks(eps: mpf, lam: mpf, digits: int) -> dict[str, mpf]:
    """How the worst attack on g differs from the nearer of the two on its tangent plane.

    This is at a sample in the plane. There g interpolates, and is taken to its cubic terms; the
    worst attack on it lies on the circle.
    """
    g, x = interpolating_limit(PLANE, eps, lam), PLANE.x[0]
    with mpmath.workdps(digits + int(-2 * mpmath.log10(eps))):
        powers = [(j, k - j) for k in (1, 2, 3) for j in range(k + 1)]
        taylor = {
            (j, k): g(x, dx=[0] * j + [1] * k) * eps ** (j + k) / mpmath.fac(j) / mpmath.fac(k)
            for j, k in powers
        }
        size = max(map(abs, taylor.values()))

        def rise(angle: mpf) -> mpf:
            cos, sin = mpmath.cos_sin(angle)
            return sum(c * cos**j * sin**k for (j, k), c in taylor.items()) / size

        def turn(angle: mpf) -> mpf:
            cos, sin = mpmath.cos_sin(angle)
            rates = ((c, j, k, k * cos / sin - j * sin / cos) for (j, k), c in taylor.items())
            return sum(c * cos**j * sin**k * rate for c, j, k, rate in rates) / size

        rough = max((mpf(2 * k + 1) / 20 for k in range(63)), key=lambda angle: abs(rise(angle)))
        # The opposite attack is nearly as bad, and may be the worst.
        tops = [mpmath.findroot(turn, (a, a + 0.01)) for a in (rough, rough + mpmath.pi)]
        angle = max(tops, key=lambda angle: abs(rise(angle)))
        slope = mpmath.mpc(taylor[1, 0], taylor[0, 1])
        return {
            "apart": eps * min(abs(mpmath.expj(angle) - s * slope / abs(slope)) for s in (1, -1)),
            "excess": abs(rise(angle)) * size - abs(slope),
            "slope": abs(slope) / eps,
        }


def attack_rate(measure: Callable[..., mpf], bound: str, alphas: object = ALPHAS) -> kl.Result:
    def error(eps: mpf, lam: mpf) -> mpf:
        return measure(eps=eps, **worst_attacks(eps, lam, mpmath.mp.dps))

    return kl.rate(error, bound, alphas=alphas, decades=DECADES)


@kl.claim(
    "equation-31",
    expect="refuted",
    severity="gap",
    cause="equation-26",
    latex=r"\delta_i(g) - \delta'_i(g) = O(\varepsilon^{1.5})",
)
def attacks_as_printed() -> kl.Result:
    """The worst attacks on g and on its tangent plane are within O(ε^1.5) of each other.

    The proof takes g's slope to be of order 1, but it is of order λ/ε² when that is small. For
    λ ≤ ε³ the curvature chooses the attack, and the two are a distance of order ε apart.
    """
    return attack_rate(lambda apart, **_: apart, "eps^(3/2)", [3])


@kl.claim(
    "equation-31/corrected",
    expect="supported",
    latex=r"\delta_i(g) \mp \delta'_i(g)"
    r" = O\big(\min(\varepsilon, \varepsilon^2/\|\nabla g(x_i)\|)\big)",
)
def attacks() -> kl.Result:
    """Up to sign, the two worst attacks are within O(min(ε, ε²/‖∇g(xᵢ)‖)), at a sample of one
    problem in the plane.

    So the printed bound holds there while the slope is at least √ε.
    """
    return attack_rate(lambda eps, apart, slope, **_: apart / min(eps, eps**2 / slope), "1")


@kl.claim(
    "equation-32",
    expect="supported",
    latex=r"|y_i - g(x_i + \delta_i)| - |y_i - \langle g, K_i + T_i\delta'_i\rangle|"
    r" = O(\varepsilon^2)",
    rests_on=["taylor-tangents"],
)
def residuals() -> kl.Result:
    """The worst residuals of g and of its tangent plane differ by O(ε²), at a sample of one problem
    in the plane.

    In general they differ by no more than the Taylor remainder. The paper's residuals have signs.
    Both ±δ′ are worst for the tangent plane, so one is read as the one that gives the same sign as
    δ.
    """
    return attack_rate(lambda excess, **_: excess, "eps^2")


def on_the_values(problem: kl.Problem, eps: mpf, lam: mpf) -> mpf:
    apart = adversarial(problem, eps=eps, lam=lam) - interpolating_limit(problem, eps, lam)
    return apart.project(problem.x).norm()


VALUES = replace(SIGN_MENDED, error=on_the_values, bound="eps^2 + lam")
PROJECTION = r"\|P_{K_X}(\hat f^{\mathrm{adv}}_\lambda - g)\|"


@kl.claim(
    "proof-7.4/conclusion",
    expect="refuted",
    severity="gap",
    cause="equation-26",
    latex=rf"{PROJECTION} = O(\varepsilon^2), \qquad"
    r" \|\hat f^{\mathrm{adv}}_\lambda - g\| = O(\varepsilon^{2.5}/\lambda)",
    rests_on=["equation-26", "equation-31", "equation-32", "equation-33"],
)
def conclusion_as_printed() -> kl.Result:
    """For λ = o(ε), the estimator is within O(ε²) of g on Span(K_X), and within O(ε^2.5/λ) in all.

    At a flat sample the first distance is of order λ, and the second of order ε.
    """
    values = replace(VALUES, bound="eps^2", alphas=("5/4", "5/4"))
    whole = replace(values, error=Distance(adversarial, interpolating_limit), bound="eps^(5/2)/lam")
    bounds = {"on Span(K_X)": values, "in all": whole}
    return kl.all_of({name: rate.hunt().on("flat-sample") for name, rate in bounds.items()})


@kl.claim(
    "proof-7.4/conclusion/corrected",
    expect="supported",
    latex=rf"{PROJECTION} = O(\varepsilon^2 + \lambda)",
)
def conclusion(seed: int = 0, thorough: bool = False) -> kl.Result:
    """On Span(K_X) the estimator is within O(ε² + λ) of g, for ε³ ≤ λ = O(ε) and labels that some
    function meets. The attacks fill an ℓ₂ ball, and the kernel is as smooth as Section 2 assumes.
    """
    return VALUES.judge(None, seed, thorough)
