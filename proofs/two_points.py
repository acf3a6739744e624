"""Theorem 3 of arXiv 2304.06326: the closed forms of the two-point example."""

from dataclasses import replace

import sympy as sp
from sympy import Rational, oo

import kernlemma as kl

from ._two_points import PAPERS_LABELS, TRUTH, cubic, d, gaussian_fit, h, leading, m, mean, mu, t

y1, y2, q, k = sp.symbols("y1 y2 q k", real=True)


def with_steps(result: kl.Result, *steps: tuple[str, str, sp.Expr]) -> kl.Result:
    shown = (
        kl.Step(f"{words}: {str(value).replace('**', '^')}", f"{name} = {sp.latex(value)}")
        for words, name, value in steps
    )
    return replace(result, steps=tuple(shown))


def g0_is(printed: sp.Expr) -> kl.Result:
    gaussian = leading(gaussian_fit(0)[0], 0)
    result = kl.all_of(
        {
            "the cubic": kl.identity(cubic().subs(PAPERS_LABELS), printed),
            "the Gaussian kernel's g₀, for any labels": kl.identity(gaussian - cubic(), 0),
        }
    )
    return with_steps(
        replace(result, closed_form=kl.identity(printed, printed).closed_form),
        ("Meet the labels m ∓ d at t = ∓1 with zero slope", "g_0", cubic()),
        ("Solve the same four conditions with the Gaussian kernel, and let h → 0", "g_0", gaussian),
    )


@kl.claim(
    "theorem-3/g0",
    expect="proved",
    latex=r"g_0(ht) \to \frac{3t - t^3}{2} \quad (h \to 0)",
    rests_on=["equation-9/corrected", "taylor-tangents"],
)
def g0() -> kl.Result:
    """For the Gaussian kernel with γ = 1/2 and labels ∓1 at ±h, g₀ tends to the cubic (3t − t³)/2
    as h → 0, with t = x/h.

    This is the only cubic that meets the labels with zero slope.
    """
    return g0_is((3 * t - t**3) / 2)


def mse_of_g0() -> sp.Expr:
    return mean((cubic() - TRUTH) ** 2)


def mse_steps() -> list[tuple[str, str, sp.Expr]]:
    error = sp.factor((cubic() - TRUTH).subs(PAPERS_LABELS))
    in_labels = sp.factor(mse_of_g0().subs(d, (y2 - y1) / 2))
    (half_gap,) = (root for root in sp.solve(mse_of_g0() - Rational(8, 105), d) if root > 0)
    return [
        ("The error for labels ∓1", "g_0 - f^*", error),
        ("Its mean square", r"\mathrm{MSE}(g_0)", mean(error**2)),
        ("Losing the factor ½ gives the printed value", r"E(t - t^3)^2", mean((2 * error) ** 2)),
        ("For any labels", r"\mathrm{MSE}(g_0)", in_labels),
        ("The printed value is right for labels this far apart", "|y_2 - y_1|", 2 * half_gap),
    ]


@kl.claim(
    "theorem-3/mse-g0",
    expect="refuted",
    severity="misprint",
    error="MSE(g₀) is given as 8/105: a factor ½ is lost.",
    fix="It is 2/105.",
    survives="Yes.",
    latex=r"\mathrm{MSE}(g_0) = E\big(\tfrac32 t - \tfrac12 t^3 - t\big)^2 = \frac{8}{105}",
    rests_on=["theorem-3/g0"],
)
def mse_g0_as_printed() -> kl.Result:
    """MSE(g₀) = 8/105 for labels ∓1.

    The paper's own integral is 2/105; 8/105 is what comes out if its factor ½ is lost, and is right
    for labels ∓2. The conclusion survives: either constant dwarfs MSE(f̂₀), which tends to 0.
    """
    result = kl.identity(mse_of_g0().subs(PAPERS_LABELS), Rational(8, 105))
    return with_steps(result, *mse_steps())


@kl.claim(
    "theorem-3/mse-g0/corrected",
    expect="proved",
    latex=r"\mathrm{MSE}(g_0) \to \frac{(y_2 - y_1)^2}{210} \quad (h \to 0)",
    rests_on=["theorem-3/g0"],
)
def mse_g0() -> kl.Result:
    """For the cubic that g₀ tends to as h → 0, the MSE is (y₂ − y₁)²/210, which is 2/105 for labels
    ∓1.
    """
    result = kl.identity(mse_of_g0().subs(d, (y2 - y1) / 2), (y2 - y1) ** 2 / 210)
    return with_steps(result, *mse_steps())


def lipschitz_of_g0_is(printed: sp.Expr) -> kl.Result:
    slope = cubic().subs(PAPERS_LABELS).diff(t)
    ridge_slope = leading(gaussian_fit(oo)[0].subs(PAPERS_LABELS), 0).diff(t)
    at_centre = kl.identity(slope.subs(t, 0) / h, printed)
    result = kl.all_of(
        {
            "at the centre": at_centre,
            "nowhere steeper": kl.identity(
                slope**2 <= slope.subs(t, 0) ** 2, assume="-1 <= t <= 1"
            ),
            "h times the Gaussian kernel's Lip(f̂₀) tends to 1": kl.identity(ridge_slope, 1),
        }
    )
    result = replace(result, closed_form=at_centre.closed_form)
    return with_steps(result, ("The slope in x", "g_0'(ht)", slope / h))


@kl.claim(
    "theorem-3/lip-g0",
    expect="proved",
    latex=r"\mathrm{Lip}(g_0) \sim \frac{3}{2h}, \qquad \mathrm{Lip}(\hat f_0) \sim \frac1h",
    rests_on=["theorem-3/g0"],
)
def lip_g0() -> kl.Result:
    """For the Gaussian kernel with γ = 1/2 and labels ∓1 at ±h, Lip(g₀) ~ 3/(2h) as h → 0, half as
    much again as Lip(f̂₀).

    The paper writes 3/(2r). That is right with r the half-distance, as this part of its proof has
    it, though r was defined as the whole distance.
    """
    return lipschitz_of_g0_is(3 / (2 * h))


def mse_of_a_parabola() -> sp.Expr:
    """For the parabola with leading coefficient q that meets both labels."""
    c0, c1 = sp.symbols("c0 c1")
    error = c0 + c1 * t + q * t**2 - TRUTH
    return mean(error.subs(sp.solve([error.subs(t, -1), error.subs(t, 1)], (c0, c1))) ** 2)


@kl.claim(
    "theorem-3/mse-f0",
    expect="refuted",
    severity="misprint",
    error="MSE(f̂₀) is given as q²/3, from an error that does not vanish at the samples.",
    fix="It is 8q²/15 + 8k²/105, where k is the coefficient of t³.",
    survives="Yes: it still tends to 0.",
    latex=r"\mathrm{MSE}(\hat f_0) = \tfrac13 q^2, \quad q = \langle \hat f_0, u_2 \rangle",
)
def mse_f0_as_printed() -> kl.Result:
    """MSE(f̂₀) = q²/3, where q is f̂₀'s coefficient of t².

    The error vanishes at both samples, so a parabola's is q(t² − 1), not qt². The term in t³, which
    the proof drops, has the same order.
    """
    return kl.identity(mse_of_a_parabola(), q**2 / 3)


@kl.claim(
    "theorem-3/mse-f0/corrected",
    expect="proved",
    latex=r"\mathrm{MSE}(\hat f_0) \sim \tfrac{8}{15} q^2 + \tfrac{8}{105} k^2"
    r" \sim h^4\big(\tfrac{2}{15} m^2 + \tfrac{2}{105} d^2\big)",
)
def mse_f0() -> kl.Result:
    """For the Gaussian kernel with γ = 1/2 and labels m ∓ d at ±h, MSE(f̂₀) ~ 8q²/15 + 8k²/105 as
    h → 0, where q and k are f̂₀'s coefficients of t² and t³. That is h⁴(2m²/15 + 2d²/105).

    For other kernels, see theorem-3/mse-f0/any-kernel.
    """
    return mse_of_f0_is(8 * q**2 / 15 + 8 * k**2 / 105)


def mse_of_f0_is(formula: sp.Expr) -> kl.Result:
    error = leading(gaussian_fit(oo)[0] - TRUTH, 2)
    coefficients = {q: error.coeff(t, 2), k: error.coeff(t, 3)}
    return kl.all_of(
        {
            "in q and k": kl.identity(mean(error**2), formula.subs(coefficients)),
            "in the labels": kl.identity(mean(error**2), h**4 * (2 * m**2 / 15 + 2 * d**2 / 105)),
        }
    )


@kl.claim(
    "theorem-3/best-lambda",
    expect="refuted",
    severity="false",
    error="No λ of order ε² beats f̂₀, on Theorem 3's own labels and the Gaussian kernel.",
    fix="For the Gaussian kernel and labels m ∓ d, ask d² < 21m² (MSE) or d² < 7m²/3 (Lip).",
    survives="The overfitting does; the gain from a good λ depends on the labels.",
    latex=r"\mathrm{MSE}(\hat f_0) > (1 + c)\,\mathrm{MSE}(\hat f^{(a)}_{\lambda_2})"
    r"\ \text{ for some } \lambda_2 = O(\varepsilon^2)",
    rests_on=["theorem-1a", "theorem-2a", "theorem-3/mse-f0"],
)
def best_lambda() -> kl.Result:
    """Some λ of order ε² beats f̂₀ on two close points: the last inequality of (14) and (15).

    It fails for the Gaussian kernel on the very labels ∓1 that the proof takes without loss of
    generality. There g_μ = f̂₀ + θ·(g₀ − f̂₀) with θ > 0 for every μ. The MSE is convex in θ, so it
    can fall only if its slope at θ = 0 is negative; for small h that slope is positive.
    """
    f0, g0, g = (gaussian_fit(value)[0].subs(PAPERS_LABELS) for value in (oo, 0, mu))
    # θ = s/(s + μ), where s is the squared length of the odd tangent's part outside Span(K_X).
    s = sp.factor(mu * ((f0 - g0).diff(t) / (g - g0).diff(t) - 1).subs(t, 1))
    slope = 2 * mean(leading(f0 - t, 2) * leading(g0 - f0, 0))
    premises = kl.all_of(
        {
            "g_μ is on the segment": kl.identity(g, f0 + s / (s + mu) * (g0 - f0)),
            "θ > 0 for small h": kl.identity(
                sp.StrictGreaterThan(leading(s, 4), 0, evaluate=False)
            ),
        }
    )
    if premises.verdict != "proved":
        raise kl.Inconclusive(premises.evidence[0])
    return with_steps(
        kl.identity(sp.StrictLessThan(slope / h**2, 0, evaluate=False)),
        ("θ = s/(s + μ), where to leading order", "s", leading(s, 4)),
        ("The MSE's slope at θ = 0, to leading order", r"\partial_\theta \mathrm{MSE}", slope),
    ).noting(
        "The MSE's slope at θ = 0, over h², would have to be negative; it tends to the left side."
    )


@kl.claim(
    "remark-4.1",
    expect="proved",
    latex=r"\|g_0\| / \|\hat f_0\| \sim 2\sqrt6 / r^2",
    rests_on=["theorem-3/g0"],
)
def norm_ratio() -> kl.Result:
    """For the Gaussian kernel with γ = 1/2 and labels that differ, ‖g₀‖/‖f̂₀‖ ~ 2√6/r² as r → 0.

    The remark names λ₂ for the denominator; its words compare with the standard estimator f̂₀.
    """
    squares = [leading(h**power * gaussian_fit(value)[1], 0) for value, power in ((0, 6), (oo, 2))]
    r = sp.Symbol("r", positive=True)
    ratio = sp.sqrt(squares[0] / squares[1]) / (r / 2) ** 2
    return kl.identity(ratio, 2 * sp.sqrt(6) / r**2, assume=sp.Ne(d, 0))
