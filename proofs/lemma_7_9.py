"""Lemma 7.9: the mean square of g(x) = d·x + xᵀDx under a spherically symmetric distribution."""

from dataclasses import replace

import sympy as sp
from sympy import Matrix, eye

import kernlemma as kl

from ._quadratic import C1, Quadratic, at, c, generic, mean_over_ball, symbols, uniform_on_ball


@kl.claim(
    "lemma-7.9",
    expect="refuted",
    severity="gap",
    error="Moments of a Gaussian are used for every spherical distribution.",
    fix="Use C₁‖d‖² + c(2 tr D² + (tr D)²), with c = E‖x‖⁴/(p(p + 2)).",
    survives="Yes: only constants change.",
    latex=r"\mathbb E\,g(x)^2=C_1\|d\|^2+C_2\operatorname{tr}D^2+C_1^2(\operatorname{tr}D)^2,"
    r"\quad C_1=\mathbb E\,x_1^2,\quad C_2=\mathbb E\,x_1^4-C_1^2",
)
def printed() -> kl.Result:
    """For spherically symmetric x, E g(x)² = C₁‖d‖² + C₂ tr D² + C₁²(tr D)². Here
    g(x) = d·x + xᵀDx, C₁ = E x₁² and C₂ = E x₁⁴ − C₁².

    The proof treats Gaussians only, for which the formula is right. It needs E x₁²x₂² = C₁², which
    fails for the uniform distribution on the ball of Theorem 4.
    """
    x, g = symbols("x", 2), Quadratic(Matrix([0, 0]), eye(2))
    first = mean_over_ball(x[0] ** 2, x)
    second = mean_over_ball(x[0] ** 4, x) - first**2
    formula = first * g.b.dot(g.b) + second * (g.M**2).trace() + first**2 * g.M.trace() ** 2
    case = {"x": "uniform on the unit disc", "d": 0, "D": "I"}
    return at(case, kl.identity(mean_over_ball(g(x) ** 2, x), formula))


def mean_square(d_squared: sp.Expr, trace_of_square: sp.Expr, trace: sp.Expr) -> sp.Expr:
    return C1 * d_squared + c * (2 * trace_of_square + trace**2)


def in_every_dimension() -> kl.Result:
    """Turn the axes so that D is diagonal; then only E x₁², E x₁⁴ and E x₁²x₂² are needed."""
    p, radius2, radius4, d_squared, trace_of_square, trace = sp.symbols("p r2 r4 d2 trD2 trD")
    square, fourth, mixed = sp.symbols("square fourth mixed")
    moments = sp.solve(
        [
            p * square - radius2,
            p * fourth + p * (p - 1) * mixed - radius4,
            (2 * fourth + 6 * mixed) / 4 - fourth,  # (x₁ + x₂)/√2 is distributed as x₁ is
        ],
        [square, fourth, mixed],
    )
    expanded = square * d_squared + fourth * trace_of_square + mixed * (trace**2 - trace_of_square)
    constants = {C1: radius2 / p, c: radius4 / (p * (p + 2))}
    formula = mean_square(d_squared, trace_of_square, trace).subs(constants)
    return kl.identity(expanded.subs(moments), formula, assume=[p >= 1])


def on_the_ball(p: int) -> kl.Result:
    x, g = symbols("x", p), generic(p)
    formula = mean_square(g.b.dot(g.b), (g.M**2).trace(), g.M.trace())
    return kl.identity(mean_over_ball(g(x) ** 2, x), formula.subs(uniform_on_ball(p)))


@kl.claim(
    "lemma-7.9/corrected",
    expect="proved",
    latex=r"\mathbb E\,g(x)^2=C_1\|d\|^2+c\,\big(2\operatorname{tr}D^2+(\operatorname{tr}D)^2\big),"
    r"\quad C_1=\frac{\mathbb E\|x\|^2}{p},\quad c=\frac{\mathbb E\|x\|^4}{p(p+2)}",
)
def corrected() -> kl.Result:
    """For spherically symmetric x, E g(x)² = C₁‖d‖² + c(2 tr D² + (tr D)²). Here D is symmetric,
    C₁ = E‖x‖²/p and c = E‖x‖⁴/(p(p + 2)).

    It is derived for symbolic p from the symmetry, and compared with the integral over the ball
    for p ≤ 4. For Gaussians c = C₁², which gives the printed formula.
    """
    balls = {f"the ball, p = {p}": on_the_ball(p) for p in range(1, 5)}
    result = kl.all_of({"every p": in_every_dimension(), **balls})
    return replace(result, conditions=("E‖x‖⁴ is finite",), closed_form=None)
