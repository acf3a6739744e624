"""The claims on the adversarial estimator fail on wrong statements, and name broken hypotheses."""

import pytest
from kernlemma.numerics import _adversarial_cases as cases
from kernlemma.numerics import theorem_2_steps, theorem_2a, theorem_2b
from kernlemma.numerics._adversarial_cases import HILL, PAIR, PARABOLA
from kernlemma.numerics._distances import distance_rate

import kernlemma as kl


@pytest.mark.parametrize(("bound", "alpha"), [("eps^5/lam + lam", 3), ("eps^4/lam", "3/2")])
def test_a_rate_better_than_the_truth_is_refuted(bound, alpha):
    check = distance_rate(cases.adversarial, cases.limit, bound, alphas=[alpha])
    assert check(HILL).verdict == "refuted"


def test_the_printed_rates_are_not_sharp():
    bound = theorem_2a.PRINTED_BOUND
    check = distance_rate(cases.adversarial, cases.limit, bound, alphas=[3], sharp=True)
    assert check(HILL).verdict == "refuted"
    assert theorem_2b.rate(theorem_2b.PRINTED_BOUND, [3], sharp=True)(PAIR).verdict == "refuted"


def test_the_theorem_runs_on_a_users_problem():
    mine = kl.Problem(kernel="matern(nu=7/2)", x=[0, 2], y=[1, 3], lam=1, mu=2)
    assert theorem_2a.formula(mine).verdict == "supported"
    assert theorem_2a.as_printed(mine).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "problem", "cause"),
    [
        (theorem_2a.corrected, PAIR.replace(kernel="matern(nu=3/2)"), "rough"),
        (theorem_2a.corrected, PAIR.replace(kernel="quadratic"), "meets every label"),
        (theorem_2a.sharp, PAIR.replace(attack={"atoms": [1]}), "ℓ₂ ball"),
        (theorem_2b.corrected, PARABOLA, "zero slope"),
    ],
)
def test_a_failed_hypothesis_is_named(claim, problem, cause):
    with pytest.raises(kl.Inconclusive, match=cause):
        claim(problem)


def test_the_conjecture_fails_for_the_quadratic_kernel():
    one = kl.Problem(kernel="quadratic()", x=[2], y=[1])
    assert theorem_2b.derivatives_vanish(one, 2, 5).verdict == "refuted"


def test_wrong_steps_of_the_proof_are_refuted():
    steps = theorem_2_steps
    assert steps.equal_exactly_if(lambda _, eps, lam: lam < eps).verdict == "refuted"
    assert steps.slope_of_the_loss(steps.RAMP, False, min).verdict == "refuted"
    assert steps.slope_of_the_loss(steps.STAIR, True, min).verdict == "refuted"
    assert steps.loss_rate("eps^3").verdict == "refuted"
    assert steps.attack_rate(lambda excess, **_: excess, "eps^3", [2]).verdict == "refuted"
