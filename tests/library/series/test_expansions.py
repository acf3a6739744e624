"""Expansions against Arb's values: what is left after the terms must be as small as promised."""

import random

import flint
import pytest
from flint import arb, fmpq

from kernlemma._base.errors import Inconclusive, InputError, Undefined
from kernlemma._expr.conditions import defined
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read
from kernlemma._expr.tree import INTEGER, REAL, make, substitute
from kernlemma._numbers.reals import ball
from kernlemma._procedures.series.expansion import Expansion
from kernlemma._procedures.series.regimes import Regime, Scale, variable, variables

UNARY = [
    *("exp", "log", "sqrt", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh", "acosh"),
    *("asin", "acos", "atanh", "erf", "erfc", "erfi", "si", "abs", "gamma", "lgamma", "digamma"),
    *("lambertw", "log1p", "expm1", "floor", "ceil", "sign", "zeta", "normal_cdf"),
]
LEAVES = ["x", "1/x", "1/x", "x^2", "log(x)", "1/log(x)", "1/sqrt(x)", "1", "2", "1/2", "-1", "pi"]


def formula(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    a, b = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    if rng.random() < 0.45:
        return f"{rng.choice(UNARY)}({a})"
    shape = rng.choice(
        ["{} + {}", "{} - {}", "{}*{}", "{}/{}", "{}^{}", "max({}, {})", "min({}, {})"]
    )
    return shape.format(f"({a})", f"({b})")


def quotients(text, length, points, whole=False):
    """|value - terms|/remainder at each point."""
    x = variable("large", 0, INTEGER if whole else REAL)
    source = Source(text, let=("x: integer",) * whole)
    tree = substitute(read(source, formula=False).goal, {"x": x})
    at = Expansion(Scale(Regime({}), lambda _: True), length)
    if not whole and not at.truth(make("and", *defined(tree))):
        raise Undefined(text)
    series = at(tree)
    terms = {m: c for m, c in series.terms.items() if not variables(c.tree)}
    main = make("add", *(c.tree * m.tree for m, c in terms.items()))
    rest = make("add", *(m.tree for m in (*series.rest, *(series.terms.keys() - terms))))
    with flint.ctx.workdps(40 if "integral" in str(main) + text else 700):
        for point in points:
            value = Evaluator({x.name: fmpq(point) + (0 if whole else fmpq(1, 7))})
            left, size = abs(ball(value(tree)) - ball(value(main))), ball(value(rest))
            if size.is_zero():
                assert left.contains(0), text
            elif left.rad() < size / 1000:
                yield left.mid() / size


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(s, marks=pytest.mark.slow) for s in range(3, 30))]
)
def test_random_formulas(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(60):
        text = formula(rng, 3)
        try:
            found = list(quotients(text, rng.choice([1, 2, 3]), [10**12, 10**30, 10**60]))
        except (Inconclusive, InputError):
            continue
        compared += 1
        if len(found) == 3:
            assert found[2] < max(arb(50), 1.3 * found[1]), text
    assert compared >= 20


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}(x)" for name in ["lgamma", "digamma", "erfc", "erfi", "si", "lambertw", "zeta"]),
        *(f"bessel{letter}(1/3, x)" for letter in "jyik"),
        *(f"{name}(-x)" for name in ["atan", "erf", "asinh", "tanh"]),
        *("polygamma(2, x)", "binomial(3*x, x)", "gamma(1/x - 2)", "digamma(1/x - 1)"),
        *("asin(1 - 1/x)", "si(1/x)", "zeta(1 + 1/x)", "zeta(2 + 1/x)", "gamma(5/2 + 1/x)"),
        *("digamma(3 + 1/x)", "cos(3*pi/2 + 1/x)", "besselj(2, 1/x)", "lambertw(1/x)"),
    ],
)
def test_special_functions(text):
    near, far = quotients(text, 4, [12, 36])
    assert far < max(arb(2), 2 * near)


@pytest.mark.parametrize(
    "term",
    [
        "1/k",
        "k^2",
        "sqrt(k)",
        "1/k^2",
        "log(k)",
        "1/k^(3/2) - 3/k",
        "(9/10)^k",
        "2^k",
        "k^3*log(k)",
    ],
)
@pytest.mark.parametrize("ends", ["1, x", "3, x^2", "x, 2*x"])
def test_sums(term, ends):
    found = list(quotients(f"sum({term}, k, {ends})", 4, [12, 36], whole=True))
    assert not found[1:] or found[1] < max(arb(2), 2 * found[0])


@pytest.mark.parametrize(
    "text",
    [
        "sum(1/(x + k), k, 1, x) - integral(1/(1 + u), u, 0, 1)",
        "sum(x/(x^2 + k^2), k, 0, 2*x - 1)",
        "sum(exp((1 - 2*k)/x), k, -x, x)",
        "sum((1/2)^(x - k)/k, k, x, 3*x)",
        "sum((-1)^(k + 1)/k, k, 2*x, 4*x)",
        "sum((-2)^k*k, k, 2*x + 1, 4*x)",
        "sum(1/(1 + k^4/x^2), k, 2, x)",
        "integral(exp(u), u, 1/x, 1 - 2/x)",
        "integral(exp(u)/u^2, u, 1/x, 2/x)",
        "integral(exp(u)/u, u, -1/x, -3/x)",
        "integral(1/(1 + u^2), u, -2*x, -x)",
        "integral(1/(1 + x*u^2), u, 1, 2)",
    ],
)
def test_sums_and_integrals_that_are_reduced_to_others(text):
    near, far = quotients(text, 3, [12, 36], whole=True)
    assert far < max(arb(2), 2 * near)
