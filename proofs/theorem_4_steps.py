"""Equations (34) to (37): the slopes and errors in the proof of Theorem 4.

The samples are xᵢ = eᵢ, the truth is f*(x) = y·x, and ρ = a₁²/(a₁² + a₂²). The proof often writes
f̂₀ and g₀ for each other, so a step is called wrong only if it is wrong under both namings.
"""

import sympy as sp
from sympy import Matrix, eye, oo

import kernlemma as kl

from ._quadratic import (
    C1,
    ON_BASIS,
    UNIT,
    A,
    B,
    OnBasis,
    a1,
    a2,
    at,
    c,
    fit,
    fit_on_basis,
    m,
    mean_over_ball,
    mse,
    n,
    rho,
    scoped,
    symbols,
    uniform_on_ball,
    v,
    yi,
    zi,
    zj,
)

theta = sp.Symbol("theta", real=True)
G0, F0 = 0, oo  # the values of μ
LABELS = symbols("y", 3)  # for a second derivation, written out in full


def integrated_mse(y: Matrix, start: sp.Expr, end: sp.Expr | None = None) -> sp.Expr:
    """The error over the unit ball of one fit, or of the function θ of the way to another."""
    x = symbols("x", len(y))
    f = fit(eye(len(y)), y, start)(x)
    if end is not None:
        f += theta * (fit(eye(len(y)), y, end)(x) - f)
    return mean_over_ball((f.subs(UNIT) - y.dot(x)) ** 2, x)


def on_the_ball(y: list[int], result: kl.Result) -> kl.Result:
    return at({"y": y, "a1 = a2": 1, "x": "uniform on the unit ball"}, result)


def holds(derived: sp.Expr, integrated: sp.Expr, formula: sp.Expr) -> kl.Result:
    """A formula in n, the mean m and the variance v, against two derivations of its quantity."""
    mean = sum(LABELS) / len(LABELS)
    variance = LABELS.dot(LABELS) / len(LABELS) - mean**2
    instance = {n: len(LABELS), m: mean, v: variance, **UNIT, **uniform_on_ball(len(LABELS))}
    parts = {
        "every n": kl.identity(derived, formula),
        f"n = {len(LABELS)}, by integration": kl.identity(integrated, formula.subs(instance)),
    }
    return scoped(kl.all_of(parts), ON_BASIS, "x is spherically symmetric", closed_form=formula)


@kl.claim(
    "equation-34",
    expect="refuted",
    severity="false",
    cause="lemma-7.8a",
    latex=r"\nabla_d(g_0-\hat f_0)(x)=\frac{\bar y}{a_1^2+a_2^2}\Big(-\big(a_1+\tfrac{2a_2^2}{a_1}"
    r"\big)d^T\mathbf 1+2\big(a_2+\tfrac{a_1^2}{a_2}\big)(d^T\mathbf 1)(x^T\mathbf 1)"
    r"+2a_2d^Tx\Big)",
    rests_on=["lemma-7.8b"],
)
def equation_34() -> kl.Result:
    """The slope of g₀ − f̂₀ is the mean label times a function of x and the direction d. It is
    ȳ(−(a₁ + 2a₂²/a₁)d·1 + 2(a₂ + a₁²/a₂)(d·1)(x·1) + 2a₂d·x)/(a₁² + a₂²).

    It inherits the term that Lemma 7.8(b) misses. It also leaves out the factors a₁ and a₂ of the
    feature map, which the witness avoids by taking both to be 1.
    """
    y, x, d = Matrix([1, -1]), symbols("x", 2), symbols("d", 2)
    bracket = -(a1 + 2 * B / a1) * sum(d) + 2 * (a2 + A / a2) * sum(d) * sum(x) + 2 * a2 * d.dot(x)
    printed = sum(y) / len(y) / (A + B) * bracket
    slope = (fit(eye(2), y, G0) - fit(eye(2), y, F0)).gradient(x).dot(d)
    return at({"y": list(y), "a1 = a2": 1}, kl.identity(slope.subs(UNIT), printed.subs(UNIT)))


def slope_of_change(y: Matrix, x: Matrix, d: Matrix) -> sp.Expr:
    mean = sum(y) / len(y)
    b = y.applyfunc(lambda label: 2 * mean + 4 * (label - mean) / (len(y) + 2))
    along_axes = (2 * rho * y - b).dot(d.multiply_elementwise(x))
    return (b - rho * y).dot(d) + along_axes - (b.dot(d) * sum(x) + sum(d) * b.dot(x)) / 2


@kl.claim(
    "equation-34/corrected",
    expect="proved",
    latex=r"\nabla_d(g_0-\hat f_0)(x)=(b-\rho y)^Td+\sum_i(2\rho y_i-b_i)d_ix_i"
    r"-\frac{(b^Td)(\mathbf 1^Tx)+(\mathbf 1^Td)(b^Tx)}{2}",
)
def equation_34_corrected() -> kl.Result:
    """The slope of g₀ − f̂₀ depends on every label. With bᵢ = 2ȳ + 4(yᵢ − ȳ)/(n + 2), it is
    (b − ρy)·d + Σ(2ρyᵢ − bᵢ)dᵢxᵢ − ((b·d)(1·x) + (1·d)(b·x))/2, all sums being over i ≤ n.
    """
    b = 2 * m + 4 * zi / (n + 2)
    # The formula's coefficients of dᵢ, dᵢxᵢ and dᵢxⱼ are b, 2Mᵢᵢ and 2Mᵢⱼ of the difference.
    formula = OnBasis(b - rho * yi, (2 * rho * yi - b - b) / 2, -(b + b.subs(zi, zj)) / 4)
    change = fit_on_basis(G0).coefficients - fit_on_basis(F0).coefficients
    x, d = symbols("x", 3), symbols("d", 3)
    whole = fit(eye(3), LABELS, G0) - fit(eye(3), LABELS, F0)
    parts = {
        "every n": kl.identity(change, formula.coefficients),
        "n = 3": kl.identity(whole.gradient(x).dot(d), slope_of_change(LABELS, x, d)),
    }
    return scoped(kl.all_of(parts), ON_BASIS)


@kl.claim(
    "equation-35",
    expect="refuted",
    severity="gap",
    cause="lemma-7.9",
    latex=r"\mathrm{MSE}(g_0)=(1-\rho)^2\Big((C_1+C_2)\|y\|^2+C_1^2\big(\textstyle\sum_iy_i\big)^2"
    r"\Big)",
    rests_on=["lemma-7.8b/f0", "lemma-7.9"],
)
def equation_35() -> kl.Result:
    """MSE(g₀) = (1 − ρ)²((C₁ + C₂)‖y‖² + C₁²(Σy)²), with the constants of Lemma 7.9.

    What is computed there is the error of f̂₀. For f̂₀ and Gaussian x it is right; on the ball it
    inherits the gap of Lemma 7.9.
    """
    y, x = Matrix([1, 1]), symbols("x", 2)
    first = mean_over_ball(x[0] ** 2, x)
    second = mean_over_ball(x[0] ** 4, x) - first**2
    printed = (1 - rho.subs(UNIT)) ** 2 * ((first + second) * y.dot(y) + first**2 * sum(y) ** 2)
    return kl.any_of(
        {
            name: on_the_ball(list(y), kl.identity(integrated_mse(y, which), printed))
            for name, which in [("read for f̂₀", F0), ("as printed", G0)]
        }
    )


@kl.claim(
    "equation-35/corrected",
    expect="proved",
    latex=r"\mathrm{MSE}(\hat f_0)=(1-\rho)^2\Big((C_1+2c)\|y\|^2+c\,\big(\textstyle\sum_iy_i"
    r"\big)^2\Big)",
    rests_on=["lemma-7.8b/f0", "lemma-7.9/corrected"],
)
def equation_35_corrected() -> kl.Result:
    """MSE(f̂₀) = (1 − ρ)²((C₁ + 2c)‖y‖² + c(Σy)²), with C₁ and c of the corrected Lemma 7.9."""
    formula = (1 - rho) ** 2 * ((C1 + 2 * c) * n * (m**2 + v) + c * (n * m) ** 2)
    return holds(mse(fit_on_basis(F0)), integrated_mse(LABELS, F0), formula)


def first_slope(error: sp.Expr) -> sp.Expr:
    return error.diff(theta).subs(theta, 0)


def error_falls(y: list[int], start: sp.Expr, end: sp.Expr) -> kl.Result:
    slope = first_slope(integrated_mse(Matrix(y), start, end))
    return on_the_ball(y, kl.identity(sp.Le(slope, 0, evaluate=False)))


@kl.claim(
    "equation-36",
    expect="refuted",
    severity="false",
    cause="lemma-7.8a",
    latex=r"\frac{d}{d\theta}\mathrm{MSE}\big((1-\theta)g_0+\theta\hat f_0\big)\Big|_{\theta=0}"
    r"\le 0",
    rests_on=["lemma-7.8b", "lemma-7.9"],
)
def equation_36() -> kl.Result:
    """A small step from one of g₀ and f̂₀ towards the other never raises the error.

    The argument needs the step from f̂₀ towards g₀. That does help for equal labels, the case that
    Lemma 7.8(b) describes; for labels of mean 0 it harms as soon as ρ(n + 2) > 4.
    """
    return kl.any_of(
        {
            "from f̂₀": error_falls([1, -1, 0, 0, 0, 0, 0], F0, G0),
            "from g₀, as printed": error_falls([1, -1, 0], G0, F0),
        }
    )


@kl.claim(
    "equation-36/corrected",
    expect="proved",
    latex=r"\frac{d}{d\theta}\mathrm{MSE}\big(\hat f_0+\theta(g_0-\hat f_0)\big)\Big|_{\theta=0}"
    r"=2n(1-\rho)\Big[v(C_1+2c)\Big(\rho-\frac{4}{n+2}\Big)-\bar y^2(2-\rho)\big(C_1+(n+2)c\big)"
    r"\Big]",
    rests_on=["lemma-7.8b/corrected", "lemma-7.9/corrected"],
)
def equation_36_corrected() -> kl.Result:
    """From f̂₀ towards g₀, the error's slope can have either sign. For labels of variance v it is
    2n(1 − ρ)[v(C₁ + 2c)(ρ − 4/(n + 2)) − ȳ²(2 − ρ)(C₁ + (n + 2)c)].
    """
    by_variance = v * (C1 + 2 * c) * (rho - 4 / (n + 2))
    by_mean = m**2 * (2 - rho) * (C1 + (n + 2) * c)
    derived = mse(fit_on_basis(F0).towards(fit_on_basis(G0), theta))
    integrated = integrated_mse(LABELS, F0, G0)
    return holds(
        first_slope(derived), first_slope(integrated), 2 * n * (1 - rho) * (by_variance - by_mean)
    )


def errs_no_less(y: list[int], worse: sp.Expr, better: sp.Expr) -> kl.Result:
    errors = integrated_mse(Matrix(y), worse), integrated_mse(Matrix(y), better)
    return on_the_ball(y, kl.identity(sp.Ge(*errors, evaluate=False)))


@kl.claim(
    "equation-37",
    expect="refuted",
    severity="gap",
    cause="lemma-7.8a",
    latex=r"\mathrm{MSE}(\hat f_0)-\mathrm{MSE}(g_0)\ge 0",
    rests_on=["lemma-7.8b", "lemma-7.9", "equation-36"],
)
def equation_37() -> kl.Result:
    """One of g₀ and f̂₀ has the larger error for all labels.

    The argument needs that to be g₀. But for y = (1, −1), g₀ is f* itself. The step is used only
    for large n, where g₀ is indeed the worse: see theorem-4/corrected.
    """
    return kl.any_of(
        {
            "g₀ is worse": errs_no_less([1, -1], G0, F0),
            "f̂₀ is worse, as printed": errs_no_less([1], F0, G0),
        }
    )


@kl.claim(
    "equation-37/corrected",
    expect="proved",
    latex=r"\mathrm{MSE}(g_0)=C_1n\Big(\bar y^2+v\frac{(n-2)^2}{(n+2)^2}\Big)"
    r"+c\,n^2\Big(3\bar y^2+2v\frac{n-2}{(n+2)^2}\Big)",
    rests_on=["lemma-7.8b/corrected", "lemma-7.9/corrected"],
)
def equation_37_corrected() -> kl.Result:
    """The error of g₀ has a closed form, to be set against the corrected (35). For labels of
    variance v it is C₁n(ȳ² + v(n − 2)²/(n + 2)²) + cn²(3ȳ² + 2v(n − 2)/(n + 2)²).
    """
    linear = C1 * n * (m**2 + v * (n - 2) ** 2 / (n + 2) ** 2)
    quadratic = c * n**2 * (3 * m**2 + 2 * v * (n - 2) / (n + 2) ** 2)
    return holds(mse(fit_on_basis(G0)), integrated_mse(LABELS, G0), linear + quadratic)
