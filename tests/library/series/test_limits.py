"""The limits that the trusted procedure finds, and those that it must refuse."""

import subprocess
import sys

import pytest

from kernlemma._base.errors import Inconclusive
from kernlemma._expr.statement import Source, read
from kernlemma._procedures.series import limit, tends_to


def term(text):
    return read(Source(text, let=("f: function",)), formula=False).goal


def arguments(text):
    body, x, point, side = term(f"limit({text})").args
    return body, x, point, int(side.value)


def unsure(formula):
    return False


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(1 + a/x)^x, x, oo", "exp(a)"),
        ("x*log(x), x, 0", "0"),
        ("(sin(tan(x)) - tan(sin(x)))/x^7, x, 0", "-1/30"),
        ("t*log(exp(a/t) + exp(b/t)), t, 0, right", "max(a, b)"),
        ("(3^x + 5^x)^(1/x), x, oo", "5"),
        ("gamma(x + 1)/(sqrt(x)*(x/exp(1))^x), x, oo", "sqrt(2*pi)"),
        ("gamma(x + a)/(gamma(x)*x^a), x, oo", "1"),
        ("(f(a + h) - 2*f(a) + f(a - h))/h^2, h, 0", "diff(f(a), a, 2)"),
        ("(-1/2)^floor(x), x, oo", "0"),
        ("floor(x), x, 1, left", "0"),
        ("x*exp(x^2)*integral(exp(-t^2), t, x, oo), x, oo", "1/2"),
        ("integral(exp(t^2), t, 0, x)/x, x, 0", "1"),
        ("gamma(x) - 1/x, x, 0", "-euler_gamma()"),
        ("tan(x)*(pi/2 - x), x, pi/2", "1"),
        ("sin(x)^2 + cos(x)^2, x, oo", "1"),
        ("x*sin(sin(1/x)), x, 0", "0"),
        ("(x^2 - a^2)/(x - a), x, a", "2*a"),
        ("(exp(x*exp(-x)/(exp(-x) + exp(-2*x^2/(x + 1)))) - exp(x))/x, x, oo", "-exp(2)"),
    ],
)
def test_a_limit_is_found_and_no_other_accepted(text, value):
    tends_to(term(value), *arguments(text), unsure)
    tends_to(limit(*arguments(text)), *arguments(text), unsure)
    with pytest.raises(Inconclusive):
        tends_to(term(f"{value} + 1/10^40"), *arguments(text), unsure)


def test_infinite_limits():
    assert str(limit(*arguments("x*(2 + sin(x)), x, oo"))) == "oo"
    assert str(limit(*arguments("1/x, x, 0, left"))) == "-oo"


@pytest.mark.parametrize(
    "text",
    [
        "abs(x)/x, x, 0",
        "1/x, x, 0",
        "sin(x), x, oo",
        "x*(1 + sin(x)), x, oo",
        "exp(-x)/sin(x), x, oo",
        "(-1)^floor(x), x, oo",
        "cos(pi*x), x, oo",
        "x^a, x, oo",
        "x/(x + a), x, 0, right",
        "sqrt(-1 - x^2)*0, x, 0",
        "x - floor(x), x, oo",
        "f(x), x, oo",
        "integral(1/t, t, x, oo), x, oo",
        "integral(1/t^2, t, -1, x), x, oo",
    ],
)
def test_what_has_no_single_limit_gets_none(text):
    for value in ("0", "1", "-1"):
        with pytest.raises(Inconclusive):
            tends_to(term(value), *arguments(text), unsure)


def test_signs_are_asked_of_the_caller():
    assert str(limit(*arguments("x^a, x, oo"), holds=lambda f: str(f) == "a < 0")) == "0"


def test_the_procedure_loads_neither_sympy_nor_mpmath():
    code = "import sys, kernlemma._procedures.series.orders\n"
    code += "print({'sympy', 'mpmath'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
