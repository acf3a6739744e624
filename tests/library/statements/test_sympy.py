"""Statements given as SymPy expressions: integers, sums, integrals, limits and matrices."""

from functools import partial

import pytest
import sympy as sp
from sympy import Derivative, Integral, Limit, Product, Sum, cos, exp, oo, pi, sin

import kernlemma as kl
from kernlemma._decide import repair

x, y, a = sp.symbols("x y a", real=True)
k, m = sp.symbols("k m", integer=True)
n = sp.Symbol("n", integer=True, positive=True)
p = sp.Symbol("p", positive=True)
f, g = sp.symbols("f g", cls=sp.Function)
A, B = sp.MatrixSymbol("A", 2, 2), sp.MatrixSymbol("B", 2, 2)
entry = sp.IndexedBase("u")
at_most = partial(sp.Le, evaluate=False)
identity = partial(kl.identity, time_limit=300)
HIDDEN_ZERO = 4 * sp.atan(sp.Rational(1, 5)) - sp.atan(sp.Rational(1, 239)) - pi / 4


@pytest.fixture(autouse=True)
def without_repairs(monkeypatch):
    """They take most of a refutation's time, and have tests of their own."""
    monkeypatch.setattr(repair, "repair", lambda *_: None)


EQUAL = [
    (Sum(k**3, (k, 1, n)), Sum(k, (k, 1, n)) ** 2),
    (Sum(1 / k**2, (k, 1, oo)), pi**2 / 6),
    (Sum(x**k / sp.factorial(k), (k, 0, oo)), exp(x)),
    (Sum(entry[k], (k, 1, 2)), entry[1] + entry[2]),
    (Product(1 + 1 / k, (k, 1, n)), n + 1),
    (Integral(exp(-p * x**2), (x, -oo, oo)), sp.sqrt(pi / p)),
    (Integral(x**2 + y, (x, 2, a)), (a**3 - 8) / 3 + y * (a - 2)),
    (Integral(sin(x), (x, 0, x)), 1 - cos(x)),
    (Derivative(p**p, p), p**p * (sp.log(p) + 1)),
    (Limit(sin(x) / x, x, 0), 1),
    (sp.Determinant(A * B), sp.Determinant(A) * sp.Determinant(B)),
    (0.1 * x, x / 10),
]


@pytest.mark.parametrize(("left", "right"), EQUAL, ids=str)
def test_equal_sides_are_proved_and_a_tiny_change_is_refuted(left, right):
    assert identity(left, right).verdict == "proved"
    assert identity(left, right + sp.Rational(1, 10**40)).verdict == "refuted"


def test_matrices_are_compared_entry_by_entry():
    assert identity((A * B).T, B.T * A.T).verdict == "proved"
    assert identity(sp.Matrix([x, y**2]), [x, y]).witness["case"] == "entry [1]"
    with pytest.raises(kl.InputError, match="different shapes"):
        identity(sp.eye(2), sp.eye(3))


def test_what_a_symbol_declares_is_assumed():
    assert identity(at_most(k, k**2)).conditions == ("k is an integer",)
    assert identity(at_most(k, k**2)).verdict == "proved"
    assert identity(at_most(x, x**2)).verdict == "refuted"
    assert identity(at_most(1 - p, 1)).conditions == ("p > 0",)


def test_induction_needs_its_base_case():
    assert identity(at_most(2**n, sp.factorial(n)), assume="n >= 4").verdict == "proved"
    assert identity(at_most(2**n, sp.factorial(n)), assume="n >= 3").witness["n"] == "3"
    assert identity(at_most(1 + n * x, (1 + x) ** n), assume="x >= -1").verdict == "proved"


@pytest.mark.slow
def test_a_sum_may_fail_only_far_out():
    assert int(identity(at_most(Sum(1 / k, (k, 1, n)), 10)).witness["n"]) >= 12367


def test_a_sum_has_whole_limits():
    result = identity(Sum(1, (k, 1, n / 2)), sp.floor(n / 2))
    assert result
    assert "floor(n/2) = n/2" in result.conditions


def test_the_exception_to_a_closed_form_is_found():
    assert identity(Integral(cos(m * x), (x, 0, 2 * pi)), 0).witness["m"] == "0"


def test_what_is_assumed_of_a_symbol_does_not_reach_a_bound_one():
    assert identity(Limit(abs(x) / x, x, 0, "-") + x, x - 1, assume="x > 0").verdict == "proved"
    assert identity(Integral(sin(x), (x, 0, x)), 1 - cos(1), assume="x = 1").verdict == "proved"


@pytest.mark.slow
def test_a_limit_past_a_hidden_zero_is_not_taken_on_trust():
    limit = Limit(x / (HIDDEN_ZERO + x), x, 0)  # It is 1; SymPy 1.14 says 0.
    assert identity(limit, 0).verdict in ("refuted", "inconclusive")
    assert identity(limit, 1).verdict in ("proved", "inconclusive")


def test_a_limit_with_a_parameter_is_taken_at_its_special_values_too():
    assert identity(Limit(x / (x + a - 17), x, 0), 0).witness["a"] == "17"
    assert identity(Limit((1 + x / p) ** p, p, oo), exp(x)).verdict == "proved"


def test_an_equation_is_not_put_inside_a_partial_derivative():
    sides = Derivative(f(x, y), x), Derivative(f(x, y), y)
    assert identity(*sides, assume="x = y").verdict == "refuted"


def test_a_derivative_in_a_matrix_is_a_gradient():
    v = sp.MatrixSymbol("v", 2, 1)
    assert identity(Derivative(v.T * A * v, v), (A + A.T) * v).verdict == "proved"
    assert identity(Derivative(v.T * A * v, v), 2 * A * v).verdict == "refuted"


def test_what_a_function_declares_is_assumed():
    h, whole = sp.Function("limit", positive=True), sp.Function("w", integer=True)
    assert identity(at_most(h(x), h(x) + h(y))).verdict == "proved"
    assert identity(at_most(f(x), f(x) + f(y))).verdict == "refuted"
    assert identity(at_most(whole(x), whole(x) ** 2)).verdict == "inconclusive"


def test_unknown_functions_obey_the_product_rule():
    expanded = f(x).diff(x) * g(x) + f(x) * g(x).diff(x)
    assert identity(Derivative(f(x) * g(x), x), expanded).verdict == "proved"


def test_a_kink_is_left_out_of_a_derivatives_domain():
    result = identity(Derivative(abs(x), x) ** 2, 1)
    assert (result.verdict, result.conditions) == ("proved", ("diff(abs(x), x) exists",))


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ((Integral(2 * x, x), x**2 + 1), "both of its limits"),
        ((p > 0,), "already become True"),
        ((x + 1,), "not a relation"),
        ((sp.I * x, x), "values are real"),
        ((sp.Symbol("q", prime=True), 2), "cannot be assumed"),
    ],
    ids=str,
)
def test_bad_input(sides, message):
    with pytest.raises(kl.InputError, match=message):
        identity(*sides)


def test_a_complex_symbol_is_not_taken_for_real():
    z = sp.Symbol("z", complex=True)
    with pytest.raises(kl.InputError, match="declared complex"):
        identity(abs(z) ** 2, z**2)


@pytest.mark.parametrize(
    ("left", "right", "converges"),
    [
        (Integral(sin(a * x) / x, (x, 0, oo)), pi / 2, "a > 0"),
        (Integral(exp(-a * x), (x, 0, oo)), 1 / a, "a > 0"),
    ],
    ids=str,
)
def test_a_missing_condition_is_not_passed_over(left, right, converges):
    assert identity(left, right).verdict == "refuted"
    assert identity(left, right, assume=converges).verdict == "proved"


def test_a_divergent_series_has_no_sum():
    assert "diverge" in identity(Sum(2**k, (k, 0, oo)), -1).evidence[0]
    assert identity(Sum(x**k, (k, 0, oo)), 1 / (1 - x), assume="abs(x) < 1").verdict == "proved"


def test_matrices_too_large_to_write_out_are_taken_as_letters():
    A, B = sp.MatrixSymbol("A", 8, 8), sp.MatrixSymbol("B", 8, 8)
    assert identity((A * B).I, B.I * A.I).verdict == "proved"
