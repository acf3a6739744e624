"""Rates of formulas, which get an exact verdict wherever they have an expansion."""

import json

import pytest
import sympy as sp

import kernlemma as kl
from kernlemma._checker.replay import replay
from kernlemma._cli.app import main


@pytest.mark.parametrize(
    ("error", "bound", "where", "law"),
    [
        ("(1 + h)^(1/h^2)*exp(-1/h) - exp(-1/2)", "h", (), "h"),
        ("(2*exp(3/h)/(exp(2/h) + 1))^h - exp(1)", "h", (), "h"),
        ("sin(tan(h)) - tan(sin(h))", "h^7", (), "h^7"),
        ("h^2/(h + 1/10^60)", "h^2", (), "h^2"),
        ("h*log(1/h)^50", "h^(99/100)", (), "h*log(1/h)^50"),
        ("erfc(1/h)", "exp(-1/h^2)", (), "h*exp(-1/h^2)"),
        ("gamma(1/h + 1)*(exp(1)*h)^(1/h)*sqrt(h/(2*pi)) - 1", "h", (), "h"),
        ("h^pi*(2 + sin(1/h))", "h^3", (), "h^pi"),
        ("h - h", "exp(-1/h)", (), "0"),
        ("ε⁴/λ + ε² + ε³", "eps^3/lam + eps", (), "eps^4/lam + eps^2"),
        ("erf(eps*lam)/erf(eps) - lam", "eps^2*lam", (), "eps^2*lam"),
        ("eps^2/(eps - lam)", "eps", "lam <= eps/2", "eps"),
        ("eps^2 - lam^2", "abs(eps - lam)", (), "eps^2 + lam^2"),
        ("eps*lam/(eps + lam)", "sqrt(eps*lam)", (), "eps*lam/(eps + lam)"),
        ("eps + lam", "eps", "2*eps <= lam <= 3*eps", "eps"),
        ("eps*lam*log(1/eps)", "(eps*log(eps))^2 + lam^2", (), "eps*lam*log(1/eps)"),
        ("lam*log(1 + eps/lam)", "eps", (), None),
    ],
)
def test_proved(error, bound, where, law):
    result = kl.rate(error, bound, where=where)
    assert (result.verdict, result.basis, result.law) == ("proved", "exact", law)


@pytest.mark.parametrize(
    ("error", "bound", "where", "path"),
    [
        ("eps*log(1/eps)", "eps", (), "eps -> 0"),
        ("h*log(log(1/h))", "h", (), "h -> 0"),
        ("log(1 + exp(-1/h))", "exp(-2/h)", (), "h -> 0"),
        ("h^2 + h/10^500", "h^2", (), "h -> 0"),
        ("eps^2/lam", "eps^3/lam + eps", (), "lam = eps^2"),
        ("eps + lam", "abs(eps - 3*lam) + eps^2", (), "lam = eps/3"),
        ("eps*log(1/lam)", "sqrt(eps)", "lam <= eps", "lam = exp(-1/eps)"),
        ("eps^7*lam^5", "eps^14.01 + lam^10", (), "lam = eps^(178/127)"),
        ("eps^1000*lam", "lam^(1001/1000)", "lam <= eps", "lam = eps^1000001"),
        ("eps^2/(eps - lam)", "eps", "lam < eps", "lam = eps - eps^2"),
        ("lam", "eps^2", "lam <= eps^2*log(1/eps)", "lam = eps^2*log(1/eps)"),
    ],
)
def test_refuted_on_a_path_that_can_be_run_again(error, bound, where, path):
    result = kl.rate(error, bound, where=where)
    assert (result.verdict, result.basis, result.witness["path"]) == ("refuted", "exact", path)
    if "=" in path:
        assert kl.rate(error, bound, where=where, along=path).verdict == "refuted"


@pytest.mark.parametrize(
    ("error", "bound", "limit"),
    [("h^2/(1 + sin(1/h) + h)", "h^2", None), ("(1 + (-1)^n)/n", "1/n^2", "n -> oo")],
)
def test_spikes_are_refuted(error, bound, limit):
    result = kl.rate(error, bound, limit=limit)
    assert (result.verdict, result.basis) == ("refuted", "exact")


@pytest.mark.parametrize(
    ("error", "options", "verdict"),
    [
        ("eps*min(log(log(1/lam)), 20)", {}, "proved"),
        ("eps^2/lam", {}, "refuted"),
        ("max(0, eps - lam)", {"where": "lam <= 2*eps", "sharp": True}, "refuted"),
        ("r*lam", {"along": "lam = eps^2", "fixed": "r = 2"}, "proved"),
    ],
)
def test_a_verdict_has_a_certificate(error, options, verdict):
    result = kl.rate(error, "eps", **options)
    assert result.verdict == result.certificate["verdict"] == verdict
    assert replay(json.loads(json.dumps(result.certificate))) == result.trusts


def test_terms_in_one_parameter_may_cancel_to_every_order():
    result = kl.rate("exp(eps + lam) - exp(lam)")
    assert (result.verdict, result.law) == ("proved", "eps")


def test_sharpness():
    assert kl.rate("2*eps^2 + lam", "eps^2 + lam", sharp=True).verdict == "proved"
    assert kl.rate("eps^2", "eps^2 + lam").sharp is False
    assert kl.rate("eps^2", "eps^2 + lam", sharp=True).verdict == "refuted"


def test_paths_limits_and_constants():
    assert kl.rate("eps^4/lam + eps^2", along="lam = eps^3").order == 1
    assert kl.rate("(1 + r/n)^n - exp(r)", limit="n → ∞", fixed="r = 1/2").law == "1/n"
    assert kl.rate("h^(2*r)", "h", fixed={"r": 0.4}).verdict == "refuted"
    assert "excluded" in kl.rate("sqrt(eps - lam)", "sqrt(eps)").conditions[-1]


def test_sympy_input():
    eps, lam = sp.symbols("epsilon lambda", positive=True)
    assert kl.rate(eps + lam, eps, where=lam <= eps).verdict == "proved"
    assert kl.rate(eps + lam, "eps").verdict == "refuted"


@pytest.mark.parametrize(
    ("error", "options", "message"),
    [
        ("1/eps", {"where": "1 < eps"}, "no point near the limit"),
        ("sqrt(-h)", {}, "no real value"),
        ("1/n", {}, "say where n tends"),
        ("a*b*c", {}, "one or two"),
        ("3", {}, "nothing tends"),
        ("eps", {"where": "lamm <= eps"}, "unknown symbol 'lamm'"),
        ("h", {"limit": "h -> 1"}, "a limit reads"),
        ("h*r", {"fixed": "r = h"}, "at a number"),
        ("h", {"alphas": [1]}, "two free parameters"),
        ("h", {"decades": (14, 6)}, "rising pair"),
        ("h", {"cap": 100}, "tends to oo"),
    ],
)
def test_bad_input(error, options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.rate(error, **options)


def test_the_command(capsys):
    assert main(["rate", "-h^2", "--bound", "h", "--require", "proved"]) == 0
    assert main(["rate", "1/n"]) == 2
    capsys.readouterr()
    assert main(["rate", "eps^2/lam", "--bound", "eps^3/lam + eps", "--json"]) == 1
    record = json.loads(capsys.readouterr().out)
    assert (record["law"], record["witness"]["alpha"]) == ("eps^2/lam", "2")


def test_the_time_limit():
    result = kl.rate("(sin(eps) + tan(lam))^2/cos(eps - lam)^3 - lam^2", "eps", time_limit=0.001)
    assert result.verdict == "inconclusive"
    assert "time limit" in result.evidence[0]


@pytest.mark.parametrize(
    ("error", "law"),
    [
        ("tan(h) - h", "h^3"),
        ("cosh(h) - 1 - h^2/2", "h^4"),
        ("acos(h) - pi/2 + h", "h^3"),
        ("acosh(1/h) - log(2/h)", "h^2"),
        ("asinh(1/h) - log(2/h)", "h^2"),
        ("atan(1/h) - pi/2 + h", "h^3"),
        ("tanh(1/h) - 1", "exp(-2/h)"),
        ("2*sinh(1/h) - exp(1/h)", "exp(-1/h)"),
    ],
)
def test_each_function_is_expanded_rightly(error, law):
    assert kl.rate(error, law, sharp=True).verdict == "proved"


@pytest.mark.parametrize("error", ["h*log(h - 1)", "h*(h - 2)^(pi*h)", "h*sqrt(h^2 - h)"])
def test_an_error_without_real_values_is_not_proved_small(error):
    with pytest.raises(kl.InputError, match="real value"):
        kl.rate(error, "sqrt(h)")
