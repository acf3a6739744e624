"""The command's contract, the time limit, and the caller's precision."""

import flint
import mpmath
import pytest
import sympy as sp

import kernlemma as kl

ONLY_SUPPORTED = ("zeta(x) > 0", "--assume", "x > 1", "--time-limit", 300)


@pytest.mark.parametrize(
    ("arguments", "verdict", "code"),
    [
        (("sqrt(x^2) = x", "--assume", "x > 0"), "proved", 0),
        (("-abs(x) <= x",), "proved", 0),
        (("2·ε×λ ≤ ε² + λ² − 0",), "proved", 0),
        (("x*y > 0", "--assume", "-x < 0", "--assume", "y > 0"), "proved", 0),
        (("sqrt(x^2) = x",), "refuted", 1),
        (ONLY_SUPPORTED, "supported", 0),
        ((*ONLY_SUPPORTED, "--require", "proved"), "supported", 3),
    ],
)
def test_json_and_exit_codes(command, arguments, verdict, code):
    finished = command("identity", *arguments, "--json")
    assert {"format", "verdict", "basis", "witness", "conditions"} <= finished.json.keys()
    assert (finished.json["verdict"], finished.code) == (verdict, code)
    assert (finished.json["witness"] is not None) == (verdict == "refuted")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("(1 + x = 2",), "a ')' is missing"),
        (("E(X*Y) = E(X)*E(Y)",), '--let "X, Y: random"'),
        (("x + 1",), "a relation such as"),
        (("9^9^9 = 1",), "too large"),
        (("sqrt(9, 2) = 3",), "one argument"),
        (("x = 1", "--assume", "x^2 < 0"), "domain is empty"),
        (("x = x", "--time-limit", "nan"), "--time-limit"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(command, arguments, message):
    finished = command("identity", *arguments)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert len(finished.err.splitlines()) == 1


@pytest.mark.parametrize("statement", ["sin(x)^2 + cos(x)^2 = 1", "erf(9) = 1", "log(0) = 1", "("])
def test_the_callers_precision_is_kept(statement):
    with mpmath.workdps(7), flint.ctx.workprec(31):
        try:
            assert kl.identity(statement).verdict in ("proved", "refuted")
        except kl.InputError:
            assert statement in ("log(0) = 1", "(")
        assert (mpmath.mp.dps, flint.ctx.prec) == (7, 31)


@pytest.mark.parametrize("limit", [0, -1, float("inf"), float("nan"), "3"])
def test_a_time_limit_is_a_positive_number(limit):
    with pytest.raises(kl.InputError, match="time limit"):
        kl.identity("x = x", time_limit=limit)


def test_the_command_stops_at_its_time_limit(command):
    finished = command("identity", *ONLY_SUPPORTED[:3], "--time-limit", 0.001, "--json")
    assert (finished.code, finished.json["verdict"]) == (3, "inconclusive")
    assert finished.json["conditions"] == ["x > 1"]


def test_a_derivative_too_long_to_write_out_is_inconclusive():
    x = sp.Symbol("x")
    endless = sp.Derivative(sp.exp(x**2), (x, 10**6))
    result = kl.identity(endless, 1)
    assert result.verdict == "inconclusive"
    assert "order 1000000 is not written out" in result.evidence[0]


def test_huge_roots_exhaust_the_budget_and_not_the_clock():
    result = kl.check("x^4 + y^4 + z^4 + 10^400 >= x*y*z", time_limit=60)
    assert result.verdict in ("supported", "proved")
