"""Typed statements whose truth is known. A case is "statement; assumption; ..."."""

import pytest
import sympy as sp

import kernlemma as kl
from kernlemma._checker.goal import hypothetical
from kernlemma._expr.statement import Source, read
from kernlemma._procedures.cad import counterexample


def check(case):
    statement, *assumed = case.split(";")
    return kl.identity(statement, assume=assumed, time_limit=300)


TRUE = [
    "0.1 - 1/10 = 0",
    "2^3^2 = 512",
    "-2^2 = -4",
    "-abs(y) <= y",
    "E*I + N - S*gamma*lambda = N + I*E - λ*gamma*S",
    "sqrt(x^2) = x; x > 0",
    # Constants that floats, or SymPy's own comparisons, get wrong.
    "7 < 7 + log(1 + 1/10^45)",
    "(5 - exp(log(5)))^2 = 0",
    "atan(1/2) + atan(1/5) + atan(1/8) = pi/4",
    "(2 + sqrt(5))^(1/3) - (sqrt(5) - 2)^(1/3) = 1",
    "cos(pi/7) - cos(2*pi/7) + cos(3*pi/7) = 1/2",
    "exp(pi) > pi^exp(1)",
    # Laws, and branches under the assumptions that choose them.
    "sin(3*x) = 3*sin(x) - 4*sin(x)^3",
    "tanh(x) = 2/(1 + exp(-2*x)) - 1",
    "atan(x) + atan(1/x) = pi/2; x > 0",
    "acos(cos(x)) = x; 0 <= x <= pi",
    "sqrt(x + 2*sqrt(x - 1)) + sqrt(x - 2*sqrt(x - 1)) = 2; 1 <= x <= 2",
    # Equations among the assumptions.
    "a^2 + b^2 + c^2 = -2*(a*b + b*c + c*a); a + b + c = 0",
    "x + y <= sqrt(2); x^2 + y^2 = 1",
    "x = 0; exp(x) = 1",
    # The everyday inequalities.
    "sqrt(a*b) <= (a + b)/2; a >= 0; b >= 0",
    "(a*b*c)^(1/3) <= (a + b + c)/3; a > 0, b > 0, c > 0",
    "(a*c + b*d)^2 <= (a^2 + b^2)*(c^2 + d^2)",
    "a*b <= a^2/(2*eps) + eps*b^2/2; eps > 0",
    "a*b <= a^3/3 + 2*b^(3/2)/3; a >= 0, b >= 0",
    "(1 + x)^r >= 1 + r*x; x > -1; r >= 1",
    "log(1 + x) <= x",
    "sin(x) <= x; x >= 0",
    "cosh(x) <= exp(x^2/2)",
    "sin(x) <= 4*x*(pi - x)/pi^2; 0 <= x <= pi",
    "log(1 - p + p*exp(t)) <= p*t + t^2/8; 0 <= p <= 1",
    "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2*(p - q)^2; 0 < p < 1; 0 < q < 1",
    "log(cosh(x)) >= abs(x) - log(2)",
    "1 - normal_cdf(x) <= exp(-x^2/2)/2; x >= 0",
    "x^4 + y^4 + z^4 + w^4 >= 4*x*y*z*w",
    "|a + b| ≤ |a| + |b|",
]
FALSE = [
    # Branch cuts, and laws that hold on a part of the line.
    "abs(sin(x)) = sin(x); 0 < x < 3.1415926536",
    "sqrt(1 - cos(x)^2) = sin(x); x > 0",
    "asin(sin(x)) = x; abs(x) < 1.5708",
    "atan(2*x/(1 - x^2)) = 2*atan(x); 0 < x < 1.00001",
    "sqrt(x^2) = x; x > -1e-50",
    "(x^2)^y = x^(2*y)",
    "(1 + x)^5 >= 1 + 5*x; x >= -3",
    "sin(x) <= x",
    "x^(y + sqrt(2)) >= 0",
    "0^x = 0; x >= 0",
    # Differences below the reach of floats.
    "exp(pi*sqrt(163)) = 262537412640768744",
    "erf(40) = 1",
    "tanh(x) = 1; x > 1e5",
    "x + y <= 1.41421356237309504880; x^2 + y^2 = 1",
    "x*y*z <= 1/27 - 1e-30; x + y + z = 1; x > 0, y > 0, z > 0",
    # Failures at single points, in narrow places and far away.
    "(x^3 - 5)^2 > 0",
    "exp(x) > 1 + x",
    "log(x) < x/exp(1)",
    "(exp(x) - x - 2)^2 > 0",
    "15*x^2*y^2 <= 25*x^4*y^2 + 5*x^2*y^4 + 1 - 1e-35",
    "exp(-1e14*(x - 987.654321)^2) < 1/3",
    "exp(-1e8*((x - 3.3)^2 + (y - pi*x)^2)) < 0.9",
    "1/(x - pi)^2 < 1e60",
    "log(x) <= x^(1/100); x > 1000",
    "x = 0; sin(x) = 0",
]


@pytest.mark.parametrize("case", TRUE)
def test_a_true_statement_is_proved(case):
    assert check(case).verdict == "proved"


@pytest.mark.parametrize("case", FALSE)
def test_a_false_statement_is_refuted(case):
    result = check(case)
    assert result.verdict == "refuted"
    assert result.basis in ("exact", "enclosure")


@pytest.mark.parametrize("case", [case for case in TRUE if " = " in case.split(";")[0]])
@pytest.mark.parametrize("slip", ["{} = ({}) + 1e-40", "{} = 1 - ({})", "{} = 1.001*({}) + 0.001"])
def test_a_slip_in_a_true_equation_is_refuted(case, slip):
    statement, *assumed = case.split(";")
    left, right = statement.split(" = ")
    if right == "1/2":  # which is its own mirror image in the second slip
        left, right = f"2*({left})", "1"
    assert check(";".join([slip.format(left, right), *assumed])).verdict == "refuted"


@pytest.mark.parametrize(
    "case",
    [
        "x = x + 1; x^4 < 0",
        "x = 1; exp(x) < 0",
        "x = x; x > 1; x < 1",
        "log(-x^2) = 1",
        "(-8)^(1/3) = -2",
        "tan(pi/2) = 1",
        "gamma(-1) = gamma(-1)",
        "x < oo",
    ],
)
def test_an_empty_domain_is_bad_input(case):
    with pytest.raises(kl.InputError, match=r"domain is empty|no real value"):
        check(case)


def test_the_witness_is_negative_for_a_lost_absolute_value():
    assert sp.Rational(check("sqrt(x^2) = x").witness["x"]) < 0


def test_the_witness_meets_the_assumptions():
    witness = check("x*y <= 2; x + y = 3; x > y").witness
    x, y = (sp.Rational(witness[name]) for name in "xy")
    assert (x + y, x > y, x * y > 2) == (3, True, True)
    assert sp.Rational(witness["difference"]) == x * y - 2


def test_an_irrational_witness_is_exact():
    assert check("(x^2 - 3)^2 > 0").witness["x"] in ("sqrt(3)", "-sqrt(3)")


def test_a_symbol_does_not_displace_a_witnesss_own_entry():
    witness = check("difference = 0; difference > 5").witness
    assert witness["the symbol difference"] == witness["left side"]


@pytest.mark.parametrize(
    ("case", "conditions"),
    [
        ("x/x = 1", ("x != 0",)),
        ("x/x = 1; x > 0", ("x > 0",)),
        ("exp(log(x)) = x", ("x > 0",)),
        ("(x^3)^(1/3) = x", ("x^3 >= 0",)),
    ],
)
def test_points_that_are_left_out_are_reported(case, conditions):
    result = check(case)
    assert (result.verdict, result.conditions) == ("proved", conditions)


def test_numbers_alone_only_support():
    result = check("zeta(x) > 0; x > 1")
    assert result.verdict == "supported"
    assert "no proof was found" in result.evidence[0]


def test_a_difference_beyond_every_digit_is_not_support():
    assert not check("cos(exp(-100000)) = 1")


@pytest.mark.parametrize("size", ["abs(x)", "sqrt(x^2)"])
def test_cells_keep_a_root_where_a_radicand_is_a_square_on_half_the_line(size):
    # For x > 0 this is 2x(x - 70), and its norm vanishes identically.
    claim = f"(x - 70)*sqrt(x^2 + {size} - x) + ({size} - 70)*x <= 0"
    statement = read(Source(claim, assume=("x > 0",)))
    (value,) = counterexample(hypothetical(statement, statement.goal)).values()
    assert value > 70


@pytest.mark.parametrize(
    ("case", "remedy"),
    [
        ("e^2 >= 7", "write exp(1)"),
        ("ab = a*b", "write a*b"),
        ("I*x = x", "once a matrix is declared"),
        ("p*q < 1; 0 < p, q < 1", "write 0 < p < 1, 0 < q < 1"),
    ],
)
def test_a_refutation_names_the_other_reading(case, remedy):
    assert remedy in check(case).evidence[-1]


@pytest.mark.parametrize(
    ("case", "repair"),
    [
        ("exp(x) > 1 + x", "change it to exp(x) >= 1 + x"),
        ("sin(x) <= x", "assume x >= 0"),
        ("a*b <= (a^2 + b^2)/4", "change it to a*b <= (a^2 + b^2)/2"),
        ("exp(x) = sin(x)", None),
    ],
)
def test_a_repair_is_one_that_can_be_proved(case, repair):
    assert check(case).repair == repair
