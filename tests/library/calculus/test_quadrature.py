"""The enclosures of integrals, against closed forms and against each other."""

import random

import mpmath
import pytest
from flint import arb, fmpq

from kernlemma._base.errors import Inconclusive, InputError
from kernlemma._checker.classical import CLASSICAL, entry
from kernlemma._expr.derivative import derivative
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read
from kernlemma._expr.tails import Tail
from kernlemma._expr.tree import make, symbol
from kernlemma._numbers.reals import Unevaluable, ball
from kernlemma._numbers.refine import refine


def tree(text):
    return read(Source(text), formula=False).goal


def value(expr, digits=30):
    return refine(lambda: ball(Evaluator({})(expr)), digits, digits)


@pytest.mark.parametrize(
    ("integral", "closed_form"),
    [
        ("x^3*exp(-x), x, 0, 1", "6 - 16/exp(1)"),
        ("1/(1 + x^2), x, 1, 0", "-pi/4"),
        ("log(x) + sqrt(x) + 2^x, x, 1, 4", "4*log(4) - 3 + 14/3 + 14/log(2)"),
        ("abs(x - 1/3) + max(x, 0), x, -1, 1", "10/9 + 1/2"),
        ("abs(sin(x)), x, 0, 3*pi", "6"),
        ("floor(x) + sign(x^2 - 2), x, 0, 3", "6 - 2*sqrt(2)"),
        ("piecewise((x, x^2 < 2 and x > 1), (1, true)), x, 0, 2", "7/2 - sqrt(2)"),
        ("log(abs(x)), x, -1, 1", "-2"),
        ("1/sqrt(1 - x^2), x, -1, 1", "pi"),
        ("(1 - cos(x))/x^2, x, 0, 1", "cos(1) - 1 + si(1)"),
        ("log(cos(x)), x, 0, pi/2", "-pi*log(2)/2"),
        ("x^2*exp(-(x - 9)^2/2), x, -oo, oo", "82*sqrt(2*pi)"),
        ("exp(x)/(1 + exp(x))^2, x, oo, -oo", "-1"),
        ("log(x)/x^2, x, 1, oo", "1"),
        ("min(1, 2*exp(-x)), x, 0, oo", "1 + log(2)"),
        ("exp(-1/x)/x^2, x, 0, 1", "exp(-1)"),
        ("sum(x^k, k, 0, 2) + prod(x, k, 1, 2), x, 0, 1", "13/6"),
        ("diff(x*sin(x), x), x, 0, 1", "sin(1)"),
        ("integral(x*y, y, 0, x), x, 0, 1", "1/8"),
    ],
)
def test_the_enclosure_is_narrow_and_holds_the_value(integral, closed_form):
    found = value(tree(f"integral({integral})"))
    assert found.overlaps(value(tree(closed_form)))
    assert found.rad() < 1e-7


def test_more_precision_gives_more_digits():
    found = value(tree("integral(exp(-x^2), x, -oo, oo) - sqrt(pi)"), 480)
    assert found.contains(0)
    assert found.rad() < 1e-45


@pytest.mark.parametrize(
    "integral",
    [
        "1/x^2, x, -1, 1",
        "1/x, x, -1, 1",
        "1/x, x, 1, oo",
        "1/(x*log(x)), x, 2, oo",
        "tan(x), x, 0, 2",
        "1/(1 - cos(x)), x, 0, 1",
        "x*exp(-x), x, -oo, 0",
        "sin(x), x, 0, oo",
        "sqrt(x)^2, x, -1, 1",
        "0*log(x), x, -2, -1",
        "sqrt(x^2 - 1e-30), x, -1, 1",
        "piecewise((1, x < 1/2)), x, 0, 1",
        "diff(abs(x^2 - 2), x, 2), x, 0, 2",
        "integral(abs(x - y), y, 0, 1), x, 0, 1",
        "integral(1/(x - y)^2, y, 0, 1), x, 0, 1",
        "1/x, x, 10^900, 10^900 + 1",
    ],
)
def test_what_diverges_or_cannot_be_enclosed_is_refused(integral):
    with pytest.raises(Unevaluable):
        value(tree(f"integral({integral})"))


def formula(rng, depth):
    """Smooth for x > 0, and often singular at 0 or at infinity."""
    if not depth:
        return rng.choice(["x", "x", "(1/x)", "sqrt(x)", "(x/3)", "(x^2)", "2", "(pi*x)"])
    u, v = formula(rng, depth - 1), formula(rng, depth - 1)
    forms = "({0} + {1})", "({0}*{1})", "({0}/{1})", "exp(-{0})", "log(1 + {0})", "atan({0})"
    return rng.choice([*forms, "{0}^(1/3)", "tanh({0})", "(1 - exp(-{0}))"]).format(u, v)


def test_the_integral_of_a_derivative_is_the_change_between_the_ends():
    """Both primitives vanish at 0, and tend to 1 and to 0 at infinity, whatever is drawn."""
    rng, enclosed = random.Random(0), 0
    for _ in range(10):
        u = formula(rng, 2)
        whole, change = rng.choice([(f"x*exp(-x)/(1 + {u})", 0), (f"x/(x + 1/(1 + {u}))", 1)])
        slope = derivative(tree(whole), symbol("x"))
        try:
            found = value(make("integral", slope, symbol("x"), 0, make("oo")))
        except Unevaluable:
            continue
        enclosed += 1
        assert found.contains(change), whole
    assert enclosed >= 2


def signed(rng, depth):
    if not depth:
        return rng.choice(["x", "x", "(x - 1)", "(1 - x^2)", "(x/3)", "(-2)", "(pi*x)", "abs(x)"])
    u, v = signed(rng, depth - 1), signed(rng, depth - 1)
    forms = "({0} + {1})", "({0} - {1})", "({0}*{1})", "({0}/{1})", "min({0}, {1})", "abs({0})^{1}"
    calls = "exp", "log", "sin", "atan", "sqrt", "sign", "expm1", "cosh", "floor", "erf"
    return rng.choice([*forms, *forms, "{0}^(-2)", *(name + "({0})" for name in calls)]).format(
        u, v
    )


def test_a_bound_near_an_end_holds_at_points_there():
    rng, x, bounded = random.Random(0), symbol("x"), 0
    for _ in range(200):
        body, end, side = (
            tree(signed(rng, 3).replace("(-2)", "(-2*pi)")),
            rng.choice([None, 0, 1]),
            rng.choice([1, -1]),
        )
        try:
            term = Tail(Evaluator({}), x, end if end is None else fmpq(end), side, fmpq(8))(body)
        except (Inconclusive, InputError):
            continue
        bounded += 1
        for t in map(fmpq, (8, 9, 20, 70)):
            point = {"x": side * t if end is None else end + side / t}
            try:
                found = refine(lambda b=body, p=point: ball(Evaluator(p)(b)), 120)
            except Inconclusive:  # It must not be undefined.
                continue
            scales = {k: arb(t) ** k if k > 0 else arb(t).log() for k in term.monomial}
            scales[fmpq(-1)] = arb(t).log().log()
            ratio = found / sum((a * scales[k] for k, a in term.monomial.items()), arb(0)).exp()
            outside = ratio < term.factor.low or ratio > term.factor.high
            assert not outside, (body, end, side)
    assert bounded > 70


WAVES = {
    "Dirichlet": ({"p": "-2"}, lambda t: mpmath.sin(-2 * t) / t),
    "Laplace": ({"p": "-2", "c": "3"}, lambda t: mpmath.cos(2 * t) / (3 + t**2)),
    "Laplace, with a sine": ({"p": "-2", "c": "3"}, lambda t: t * mpmath.sin(-2 * t) / (3 + t**2)),
}


@pytest.mark.parametrize("name", [n for n in CLASSICAL if n not in (*WAVES, "Fresnel")])
def test_each_entry_of_the_table_has_its_value(name):
    letters = {"s": "5/2", "c": "3/2", "p": "4/3", "q": "7/2"}
    own = tree(f"integral({CLASSICAL[name][0]})").free
    integral, conditions, closed_form = entry(name, {k: tree(letters[k]) for k in own})
    assert Evaluator({})(conditions)
    assert value(integral).overlaps(value(closed_form))


def test_the_entries_that_converge_slowly_agree_with_mpmath():
    for name, (letters, integrand) in WAVES.items():
        closed_form = entry(name, {k: tree(v) for k, v in letters.items()})[2]
        expected = mpmath.quadosc(integrand, [0, mpmath.inf], omega=2)
        assert float(value(closed_form)) == pytest.approx(float(expected))


def test_fresnels_entry_is_the_limit_of_mpmaths_functions():
    scale = mpmath.sqrt(mpmath.pi / 6)
    cosine, sine = scale * mpmath.fresnelc(mpmath.inf), scale * mpmath.fresnels(mpmath.inf)
    closed_form = entry("Fresnel", {"c": tree("3"), "p": tree("1")})[2]
    expected = cosine * mpmath.cos(1) - sine * mpmath.sin(1)
    assert float(value(closed_form)) == pytest.approx(float(expected))
