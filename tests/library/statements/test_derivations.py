import pytest
import sympy as sp

import kernlemma as kl

STEPS = ["(a + b)^2", "= a^2 + 2*a*b + b^2", "<= a^2 + (a^2 + b^2) + b^2", "= 2*(a^2 + b^2)"]


def test_a_right_chain_is_proved_step_by_step():
    result = kl.derivation(*STEPS)
    assert (result.verdict, len(result.steps), result.closed_form) == ("proved", 3, None)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_first_wrong_step_is_named(number):
    steps = [*STEPS[:number], *(f"{step} - 1e-40" for step in STEPS[number:])]
    result = kl.derivation(*steps)
    assert (result.verdict, result.witness["step"]) == ("refuted", str(number))
    assert result.evidence[0].startswith(f"Step {number} ")
    assert len(result.steps) == number


def test_two_slips_that_cancel_are_still_caught():
    assert kl.derivation("(x + 1)^2", "x^2 + 1", "x^2 + 2*x + 1").witness["step"] == "1"


def test_a_symbol_may_be_called_step():
    witness = kl.derivation("step", "step + 0", "2*step", assume="step > 6").witness
    assert (witness["step"], sp.Rational(witness["the symbol step"]) > 6) == ("2", True)


def test_a_chain_of_equalities_has_a_closed_form():
    x = sp.Symbol("x")
    result = kl.derivation((x**2 - 1) / (x - 1), "(x - 1)*(x + 1)/(x - 1) = x + 1")
    assert (result.verdict, result.closed_form) == ("proved", "x + 1")
    assert result.conditions == ("x - 1 != 0",)


def test_assumptions_hold_for_every_step():
    steps = ("sqrt(x^2)", "= x", "< 2*x")
    assert kl.derivation(*steps, assume="x > 0").verdict == "proved"
    assert kl.derivation(*steps, assume="x >= 0").witness["step"] == "2"


def test_steps_with_no_common_point_prove_nothing():
    with pytest.raises(kl.InputError, match="domain is empty"):
        kl.derivation("abs(x)", "x + 0*log(x)", "x", "x + 0*log(-x)", "-abs(x)")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ((), "at least one step"),
        (("x",), "at least one step"),
        (("= x",), "no left side"),
        (("x", "<= x + 1", ">= x - 1"), "point the same way"),
        (("x = x, y = y",), "start where the last"),
    ],
)
def test_bad_chains(steps, message):
    with pytest.raises(kl.InputError, match=message):
        kl.derivation(*steps)
