"""Lemma 7.8: the limits f̂₀, g₀ and g_μ for the quadratic kernel, in closed form.

Each formula is compared with the fit that `_quadratic` derives from the defining conditions. A
function is f(x) = b·x + xᵀMx, which the paper writes [b/a₁, M/a₂]; A = a₁², B = a₂², μ = λ/ε².
"""

from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Matrix, diag, eye, ones, oo

import kernlemma as kl

from ._quadratic import (
    ON_BASIS,
    UNIT,
    A,
    B,
    OnBasis,
    Quadratic,
    a1,
    a2,
    at,
    fit,
    fit_on_basis,
    m,
    mu,
    n,
    rho,
    scoped,
    symbols,
    yi,
    zi,
    zj,
)


def printed_t2(singular_values: list[int]) -> Quadratic:
    """For a diagonal X, where U = V = I."""
    size = len(singular_values)
    F = Matrix(size, size, lambda i, j: sp.S.One / (singular_values[i] + singular_values[j]))
    return Quadratic(ones(size, 1), -F)


def is_flat_at_samples(f: Quadratic, X: Matrix) -> kl.Result:
    gradients = Matrix.hstack(*(f.gradient(X.row(i).T) for i in range(X.rows)))
    return at({"X": X.tolist()}, kl.identity(gradients, sp.zeros(*gradients.shape)))


@kl.claim(
    "lemma-7.8a",
    expect="refuted",
    severity="false",
    error="Theorem 4 fails, because g₀ − f̂₀ is taken to have one direction for all labels.",
    fix="Use the closed form of lemma-7.8b/corrected.",
    survives="In part: a tiny λ does overfit, but a good λ need not lower the MSE.",
    latex=r"g_0-\hat f_0\parallel t_2=\Big[\frac{VU^T\mathbf 1}{a_1},-\frac{VFV^T}{a_2}\Big]"
    r"\perp T_X,\quad F_{ij}=\frac{(U^T\mathbf 1)_i(U^T\mathbf 1)_j}{\sigma_i+\sigma_j}",
)
def part_a() -> kl.Result:
    """For independent samples, g₀ − f̂₀ is a multiple of one function t₂, whatever y is. That t₂,
    given through the SVD of X, is orthogonal to the tangents T_X.

    The printed t₂ is right if X's singular values are equal, but not in general. No other t₂ mends
    the first sentence: g₀ − f̂₀ is linear in y, and already for n = 2 that map has rank 2. The
    statement also writes f̂₀ and g₀ for each other, which affects neither point.
    """
    X, y = diag(1, 2), symbols("y", 2)
    change = (fit(X, y, 0) - fit(X, y, oo)).b
    return kl.all_of(
        {
            "t₂ is orthogonal to T_X": is_flat_at_samples(printed_t2([1, 2]), X),
            "y ↦ g₀ − f̂₀ is singular": at(
                {"X": X.tolist()}, kl.identity(sp.factor(change.jacobian(y).det()), 0)
            ),
        }
    )


def constant_fit(X: Matrix, y: sp.Expr) -> Quadratic:
    """2y·t₂, for t₂(x) = u·x − (u·x)²/2."""
    u = (X.T * (X * X.T).inv() * ones(X.rows, 1)).applyfunc(sp.cancel)
    return Quadratic(2 * y * u, -y * u * u.T)


@kl.claim(
    "lemma-7.8a/corrected",
    expect="proved",
    latex=r"t_2=\Big[\frac{u}{a_1},-\frac{uu^T}{2a_2}\Big]\perp T_X,\quad u=X^+\mathbf 1,"
    r"\qquad g_0=2y\,t_2\ \text{if every}\ y_i=y",
)
def part_a_corrected() -> kl.Result:
    """For independent samples with one label y, g₀ = 2y·t₂. Here t₂ = [u/a₁, −uuᵀ/(2a₂)] with
    u = X⁺1, which is orthogonal to T_X.

    In any dimension t₂ is a function of s = u·x, and s = 1 at every sample. So 2y·t₂ interpolates
    with no slope. Any other such function adds an h that is 0, with its gradient, at the samples;
    then all b·xᵢ and xᵢᵀMxⱼ of h vanish, and h is orthogonal to t₂, since u is in the samples'
    span. Independently, g₀ is derived for symbolic X with n ≤ p ≤ 2, and for one X with n = 3.
    """
    s, y, b_xi, xi_M_xi, xi_M_xj = sp.symbols("s y b_i M_ii M_ij", real=True)
    t2 = s - s**2 / 2
    h_is_flat_zero = [b_xi + xi_M_xi, b_xi + 2 * xi_M_xi, b_xi + 2 * xi_M_xj]
    (h,) = sp.linsolve(h_is_flat_zero, [b_xi, xi_M_xi, xi_M_xj])
    parts = {
        "value and slope": kl.identity(Matrix([2 * y * t2, t2.diff(s)]).subs(s, 1), Matrix([y, 0])),
        "least norm": kl.identity(Matrix(h), sp.zeros(3, 1)),
    }
    samples = [symbols("x", rows * p).reshape(rows, p) for rows, p in [(1, 1), (1, 2), (2, 2)]]
    for X in [*samples, Matrix([[1, 2, 0], [0, 1, -1], [3, 0, 1]])]:
        parts[f"g₀ for n = {X.rows}, p = {X.cols}"] = kl.identity(
            fit(X, y * ones(X.rows, 1), 0).coefficients, constant_fit(X, y).coefficients
        )
    return scoped(kl.all_of(parts), "the samples are linearly independent")


def matches_the_fit(formula: OnBasis, mu: sp.Expr) -> kl.Result:
    """For symbolic n; and, written out, against the solution of the whole linear system."""
    parts = {"every n": kl.identity(fit_on_basis(mu).coefficients, formula.coefficients)}
    for size, p in [(1, 2), (2, 2), (3, 4)]:
        y = symbols("y", size)
        parts[f"n = {size}, p = {p}"] = kl.identity(
            fit(eye(size, p), y, mu).coefficients, formula.written_out(y, p).coefficients
        )
    return scoped(kl.all_of(parts), ON_BASIS, closed_form=formula.b)


@kl.claim(
    "lemma-7.8b/f0",
    expect="proved",
    latex=r"\hat f_0=\frac{[a_1y,\ a_2\operatorname{diag}(y)]}{a_1^2+a_2^2}",
)
def part_b_f0() -> kl.Result:
    """For xᵢ = eᵢ, the least-norm interpolant is f̂₀ = [a₁y, a₂ diag(y)]/(a₁² + a₂²)."""
    return matches_the_fit(OnBasis(a1 * a1 * yi / (A + B), a2 * a2 * yi / (A + B), sp.S.Zero), oo)


def changes(y: list[Any]) -> tuple[Matrix, Matrix]:
    """The coefficients of g₀ − f̂₀: as derived, and as printed."""
    X, one = eye(len(y)), ones(len(y), 1)
    factor = sum(y) / (len(y) * (A + B))
    printed = Quadratic(
        a1 * factor * -(a1 + 2 * B / a1) * one,
        a2 * factor * (a2 * X + (a2 + A / a2) * one * one.T),
    )
    change = fit(X, Matrix(y), 0) - fit(X, Matrix(y), oo)
    return change.coefficients, printed.coefficients


def has_printed_change(y: list[int]) -> kl.Result:
    derived, printed = changes(y)
    return at({"y": y, "a1 = a2": 1}, kl.identity(derived.subs(UNIT), printed.subs(UNIT)))


def has_one_theta(y: list[int]) -> kl.Result:
    """Whether b₁ and M₁₂ of g_μ lie equally far along the way from g₀ to f̂₀."""
    g0, g, f0 = (fit(eye(2), Matrix(y), value) for value in (0, 1, oo))
    thetas = Matrix([(g - g0).b[0] / (f0 - g0).b[0], (g - g0).M[0, 1] / (f0 - g0).M[0, 1]])
    return at({"y": y, "a1 = a2 = mu": 1}, kl.identity(*thetas.subs(UNIT)))


@kl.claim(
    "lemma-7.8b",
    expect="refuted",
    severity="false",
    cause="lemma-7.8a",
    latex=r"g_\lambda=(1-\theta)g_0+\theta\hat f_0,\quad g_0-\hat f_0=\frac{\bar y}{a_1^2+a_2^2}"
    r"\Big[-\Big(a_1+\frac{2a_2^2}{a_1}\Big)\mathbf 1,\ a_2I+\Big(a_2+\frac{a_1^2}{a_2}\Big)"
    r"\mathbf 1\mathbf 1^T\Big]",
    rests_on=["lemma-7.8a", "lemma-7.8b/f0"],
)
def part_b() -> kl.Result:
    """For xᵢ = eᵢ, g₀ − f̂₀ depends on the mean label alone, and g_λ lies between the two. That is,
    g₀ − f̂₀ = ȳ[−(a₁ + 2a₂²/a₁)1, a₂I + (a₂ + a₁²/a₂)11ᵀ]/(a₁² + a₂²), and
    g_λ = (1 − θ)g₀ + θf̂₀ for some θ(λ).

    For equal labels the formula is right but for its sign. For others it misses a whole term: it
    gives 0 for y = (1, −1), where g₀ ≠ f̂₀. And already for n = 2, g_λ leaves the segment.
    """
    return kl.all_of(
        {
            "labels of mean 0": has_printed_change([1, -1]),
            "one label": has_printed_change([1]),
            "one θ for all coefficients": has_one_theta([1, 1]),
        }
    )


WEIGHT = (
    r"g_\lambda=(1-a)\hat f_0+a\,g_0,\quad a=\frac{t\tan^2\theta}{t\tan^2\theta+\lambda/\epsilon^2}"
)


@kl.claim("lemma-7.8a/weight", expect="refuted", severity="false", cause="lemma-7.8a", latex=WEIGHT)
def weight() -> kl.Result:
    """For independent samples, g_λ = (1 − a)f̂₀ + ag₀, with a weight a given by the angle θ between
    t₁ and T_X.

    No weight will do: already for two samples, g_λ leaves the segment.
    """
    return has_one_theta([1, 1])


def has_weight(power: int) -> kl.Result:
    """For a = s/(s + μ), where s = t·tan^power θ. With one sample, t₁ is the direction of K_x."""
    x, y = sp.symbols("x y", positive=True)
    K = Matrix([a1 * x, a2 * x**2])
    T = K.diff(x)
    t = K.dot(T) ** 2 / K.dot(K)
    s = t * (T.dot(T) / t - 1) ** (power // 2)
    g0, g, f0 = (fit(Matrix([x]), Matrix([y]), value).coefficients for value in (0, mu, oo))
    return kl.identity(g, f0 + sp.factor(s / (s + mu)) * (g0 - f0))


@kl.claim("lemma-7.8a/weight/corrected", expect="proved", latex=WEIGHT)
def weight_for_one_sample() -> kl.Result:
    """For one sample x > 0 on the line, with a label y > 0, the printed weight a is right."""
    return has_weight(2)


def closed_form(mu: sp.Expr) -> OnBasis:
    nu = n * mu
    kappa, w = 1 / (4 + nu / B), nu / A + nu / B
    b = (2 + nu / B) * (m / (n - 4 * kappa * (n - 1) + w) + zi / (n - 2 * kappa * (n - 2) + w))
    return OnBasis(b, yi - b, -kappa * (b + b.subs(zi, zj)))


@kl.claim(
    "lemma-7.8b/corrected",
    expect="proved",
    latex=r"b_i=\Big(2+\frac{\nu}{a_2^2}\Big)\Big[\frac{\bar y}{n-4\kappa(n-1)+w}"
    r"+\frac{y_i-\bar y}{n-2\kappa(n-2)+w}\Big],\quad M_{ii}=y_i-b_i,\quad "
    r"M_{ij}=-\kappa(b_i+b_j)",
)
def part_b_corrected() -> kl.Result:
    """For xᵢ = eᵢ, g_μ(x) = b·x + xᵀMx has a closed form for every n, y, a₁, a₂ and μ. With ν = nμ,
    κ = 1/(4 + ν/a₂²) and w = ν/a₁² + ν/a₂², it is
    bᵢ = (2 + ν/a₂²)[ȳ/(n − 4κ(n − 1) + w) + (yᵢ − ȳ)/(n − 2κ(n − 2) + w)], Mᵢᵢ = yᵢ − bᵢ and
    Mᵢⱼ = −κ(bᵢ + bⱼ). For g₀, bᵢ = 2ȳ + 4(yᵢ − ȳ)/(n + 2).

    Coefficients beyond coordinate n are 0. For n = 1, g_μ does lie between g₀ and f̂₀, at
    θ = μ/(μ + a₁²a₂²/(a₁² + a₂²)). The closed form shown is bᵢ.
    """
    g0, g, f0 = (fit_on_basis(value) for value in (0, mu, oo))
    between = g0.towards(f0, mu / (mu + rho * B))
    one_label = symbols("y", 1)
    derived, printed = changes([m, m, m])
    result = kl.all_of(
        {
            "g_μ": matches_the_fit(closed_form(mu), mu),
            "g₀": matches_the_fit(closed_form(sp.S.Zero), 0),
            "b of g₀": kl.identity(g0.b, 2 * m + 4 * zi / (n + 2)),
            "θ for n = 1": kl.identity(
                g.written_out(one_label, 1).coefficients,
                between.written_out(one_label, 1).coefficients,
            ),
            "the printed formula, negated, for three equal labels": kl.identity(derived, -printed),
        }
    )
    steps = (
        kl.Step("Interpolation fixes the diagonal.", "M_{ii}=y_i-b_i"),
        kl.Step(
            "The objective is stationary in each entry off the diagonal.",
            rf"M_{{ij}}={sp.latex(sp.factor(g.off_diagonal.diff(zj) / g.b.diff(zi)))}(b_i+b_j)",
        ),
        kl.Step(
            "Stationarity in bᵢ, averaged over i, gives the mean of b.",
            rf"\bar b={sp.latex(g.b.diff(m))}\,\bar y",
        ),
        kl.Step(
            "With that known, it gives each bᵢ.",
            rf"b_i-\bar b={sp.latex(g.b.diff(zi))}(y_i-\bar y)",
        ),
    )
    return scoped(replace(result, steps=steps), ON_BASIS, closed_form=closed_form(mu).b)
