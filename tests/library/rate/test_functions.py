"""Rates of functions, from values alone."""

import itertools
import math
import time

import flint
import mpmath
import numpy as np
import pytest
from mpmath import exp, log, mpf, sin

import kernlemma as kl
from kernlemma._base.settings import Settings, using


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def euler(h):
    steps = round(1 / h)
    value = 1.0
    for _ in range(steps):
        value += value / steps
    return value - math.e


@pytest.mark.parametrize(
    ("error", "law", "too_good"),
    [
        (lambda h: exp(h) - 1 - h, "h^2", "h^2.01"),
        (lambda h: exp(h**20) - 1 - h**20, "h^40", "h^41"),
        (lambda h: h**2 / (h + mpf(10) ** -60), "h^2", "h^3"),
        (lambda h: h**2 + h / 10**200, "h", "h^2"),
        (lambda h: h * log(h), "h*log(1/h)", "h"),
        slow(lambda h: h * sin(mpmath.pi / h), "h", "h^1.1"),
        (lambda h: math.exp(h) - 1 - h, "h^2", "h^2.2"),
        (lambda h: math.sin(math.tan(h)) - math.tan(math.sin(h)), "h^7", "h^8"),
        slow(lambda h: (1 + h) ** (1 / h) - math.e, "h", "h^2"),
        slow(euler, "h", "h^2"),
    ],
)
def test_one_parameter(error, law, too_good):
    result = kl.rate(error, law)
    assert (result.verdict, result.basis, result.sharp) == ("supported", "measured", True)
    result = kl.rate(error, too_good)
    assert (result.verdict, result.law) == ("refuted", law)


def test_any_power_beats_a_logarithm():
    assert kl.rate(lambda h: h * log(h) ** 50, "h^(99/100)").verdict == "supported"


def test_zero_and_exponentially_small_errors():
    for zero in (lambda h: 0, lambda h: sin(h) ** 2 + mpmath.cos(h) ** 2 - 1):
        result = kl.rate(zero, "h^9")
        assert (result.verdict, result.law, result.order) == ("supported", "0", None)
    assert kl.rate(lambda h: exp(-1 / h), "h^100").verdict == "supported"
    assert kl.rate(lambda h: log(1 + exp(-1 / h)), "exp(-2/h)").verdict == "refuted"
    assert kl.rate(lambda h: math.log(1 + math.exp(-1 / h)), "exp(-2/h)").verdict == "refuted"


@pytest.mark.parametrize(
    ("error", "bound", "where", "path"),
    [
        (lambda eps, lam: eps**7 * lam**5, "eps^14.01 + lam^10", (), "eps^(1401/1000)"),
        slow(lambda eps, lam: 1 + eps**7 * lam**5 / (eps**14.01 + lam**10), "1", (), "eps^(1401/"),
        slow(lambda eps, lam: eps**1000 * lam, "lam^1.001", "lam <= eps", "with eps held"),
        slow(lambda eps, lam: eps + lam, "abs(eps - 3*lam) + eps^2", (), "ridge near lam = eps"),
        slow(lambda eps, lam: lam, "eps^2", "lam <= eps^2*log(1/eps)", "the edge of"),
        slow(lambda eps, lam: eps * log(lam), "sqrt(eps)", "lam <= eps", "exp(-1/eps)"),
    ],
)
def test_a_violation_that_hides_between_paths(error, bound, where, path):
    result = kl.rate(error, bound, where=where)
    assert result.verdict == "refuted"
    assert path in result.witness["path"]


@pytest.mark.slow
def test_a_constraint_keeps_its_constant():
    result = kl.rate(lambda eps, lam: eps**2 / (eps - lam), "eps", where="lam <= eps/2")
    assert (result.verdict, result.law) == ("supported", "eps")


@pytest.mark.parametrize("number", [mpf, float])
def test_the_law_from_values(number):
    result = kl.rate(lambda eps, lam: 3 * number(eps) ** 4 / number(lam) + number(eps) ** 2)
    assert result.law == "eps^4/lam + eps^2"


def test_whole_numbers_up_to_a_cap():
    seen = []

    def tail(n):
        seen.append(n)
        return mpmath.zeta(2) - sum(mpf(1) / k**2 for k in range(1, n + 1))

    assert kl.rate(tail, limit="n -> oo", cap=1000).law == "1/n"
    assert {type(n) for n in seen} == {int}
    assert max(seen) <= 1000
    assert kl.rate(lambda n: (1 + (-1) ** n) / n, "1/n^2", limit="n -> oo").verdict == "refuted"


def solver(eps, lam):
    return 3 * eps**4 / lam + eps**2 * (1 + eps**0.25)


def test_a_sweep_reports_each_path_with_few_calls():
    calls = []
    result = kl.rate(
        lambda eps, lam: calls.append(eps) or solver(eps, lam),
        "eps^3/lam + eps^2",
        alphas=["1/2", 1, "5/2"],
    )
    assert (result.verdict, result.sharp) == ("supported", False)
    rows = (("1/2", "2", "2", "yes"), ("1", "2", "2", "yes"), ("5/2", "1.5", "0.5", "no"))
    assert result.tables[0].rows == rows
    assert len(result.plots) == 2
    assert len(calls) < 30


def test_a_sweep_refutes():
    assert kl.rate(solver, "eps^2", alphas=[1, "9/4"]).witness["path"] == "lam = eps^(9/4)"
    assert kl.rate(solver, "eps^2", alphas=[1, "9/4"], where="lam >= eps^2", sharp=True)
    assert kl.rate(solver, "eps", alphas=[1], sharp=True).verdict == "refuted"


def test_a_thorough_sweep_looks_between_the_paths():
    arguments = {
        "error": lambda eps, lam: eps * lam,
        "bound": "eps^3.2 + lam^1.6",
        "alphas": [1, 3],
    }
    assert kl.rate(**arguments).verdict == "supported"
    with using(Settings(thorough=True)):
        assert kl.rate(**arguments).verdict == "refuted"


def test_a_sweep_stays_off_the_round_off_floor():
    assert kl.rate("h^3", decades=(1, 13)).order == 3
    assert kl.rate(lambda h: exp(h) - 1 - h, decades=(1, 13)).order == 2
    assert kl.rate(lambda h: math.exp(h**3) - 1, "h^4", decades=(6, 14)).verdict == "inconclusive"


def test_the_callers_precision_survives():
    def fails(h):
        raise kl.Inconclusive("the solver gave up")

    with mpmath.workdps(7), flint.ctx.workprec(31):
        assert kl.rate(lambda h: exp(h) - 1, "h").order == 1
        assert kl.rate(fails, "h").verdict == "inconclusive"
        assert (mpmath.mp.dps, flint.ctx.prec) == (7, 31)


@pytest.mark.parametrize(
    ("error", "options", "message"),
    [
        (lambda h: None, {}, "must return a number"),
        (lambda h: math.nan, {}, "no finite real value"),
        (lambda h: h, {"bound": "eps"}, "unknown symbol 'eps'"),
        (lambda h: h, {"where": "h > 1"}, "no point near the limit"),
        (solver, {"alphas": [1], "where": "lam <= eps^2"}, "no path"),
    ],
)
def test_bad_input(error, options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.rate(error, **options)


def slope_at_one():
    return math.cos(1)


@pytest.mark.parametrize(
    ("error", "law"),
    [
        (lambda h: (sin(1 + h) - sin(1 - h)) / (2 * h) - math.cos(1), "h^2"),
        (lambda h: (sin(1 + h) - sin(1 - h)) / (2 * h) - slope_at_one(), "h^2"),
        (lambda h: mpmath.sqrt(3 + h) - np.sqrt(3), "h"),
        (lambda h: (0.1 + h) ** 2 - 0.01, "h"),
        (lambda h: (0.1 + h) + 0.2 - 0.3, "h"),
    ],
)
def test_a_constants_rounding_refutes_nothing(error, law):
    assert kl.rate(error, law).verdict == "supported"
    assert kl.rate(error, law, decades=(6, 20)).verdict != "refuted"
    assert kl.rate(error, f"h*{law}").verdict == "refuted"


def test_a_whole_number_from_math_hides_no_tiny_term():
    result = kl.rate(lambda h: sin(h) - h + h**3 / math.factorial(3) + h**4 / 10**40, "h^5")
    assert result.verdict == "refuted"


def test_a_slope_that_is_turning_down_refutes_nothing():
    result = kl.rate(lambda n: n**2 * 0.999**n, "1/n", cap=1000, limit="n -> oo")
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("bound", ["abs(cos(pi*n/2))", "abs(sin(pi*n/3))"])
def test_a_bound_with_ever_more_zeros_is_not_supported(bound):
    assert not kl.rate("1/n", bound, limit="n -> oo")


def test_a_ratio_that_falls_wherever_it_is_read_is_no_witness():
    result = kl.rate(lambda h: h / log(h) ** 110, "h^(5/4)", decades=(6, 14))
    assert result.verdict == "inconclusive"


def test_a_witness_gives_the_ratio_at_its_points():
    witness = kl.rate(lambda h: 3 * h, "h^2", decades=(2, 6)).witness
    assert [witness[f"at h = {h}"] for h in ("1.0e-3", "1.0e-4")] == ["3.0e+3", "3.0e+4"]


def test_a_thorough_sweep_is_twice_as_long():
    with using(Settings(thorough=True)):
        assert "1.0e-10" in kl.rate(lambda h: h, "h", decades=(2, 6)).evidence[1]


@pytest.mark.parametrize("alphas", [[], [1, 0], [-1]])
def test_paths_need_positive_powers(alphas):
    with pytest.raises(kl.InputError, match="alphas"):
        kl.rate(lambda eps, lam: eps + lam, "eps", alphas=alphas)


def test_a_slow_machine_gets_the_same_verdict(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "process_time", lambda: next(ticks) / 10)
    assert kl.rate(lambda h: h**2 + h / 10**60, "h^2").verdict == "refuted"
    assert kl.rate(lambda h: math.exp(h) - 1 - h, "h^2", decades=(1, 4)).order == 2


def test_work_that_only_a_clock_sees_is_inconclusive(monkeypatch):
    steps = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: steps[0] / 1e6)

    def error(h):
        steps[0] += float(1 / h)
        return h

    result = kl.rate(error, "h")
    assert result.verdict == "inconclusive"
    assert "decades" in result.evidence[0]


def test_a_growing_array_ends_the_descent():
    def left_sum(h):
        return np.linspace(0, 1, round(1 / h), endpoint=False).mean() - 0.5

    assert kl.rate(left_sum, "h").verdict == "supported"


def test_a_bound_that_is_slack_on_a_wedge_is_not_sharp():
    def error(h, k):
        return max(0, 3 * h - k) + max(0, k - 4 * h) + h**3

    result = kl.rate(error, "h + k", sharp=True)
    assert (result.verdict, result.sharp) == ("refuted", False)
    assert 3 < float(result.witness["path"].removeprefix("k = ").removesuffix("*h")) < 4
    assert kl.rate(lambda h, k: 3 * h - k, "h + k", sharp=True).verdict == "supported"


def test_a_refutation_says_which_limits_it_assumed():
    assert '--fixed "c = 1"' in kl.rate(lambda h, c: h / c, "h").evidence[-1]
    assert "No limit" not in kl.rate(lambda h: h, "h^2", limit="h -> 0").evidence[-1]
