"""The claims on the adversarial estimator fail on wrong statements, and name broken hypotheses."""

from dataclasses import replace
from functools import partial

import mpmath
import pytest
from kernlemma.numerics import other_balls, section_3_3, theorem_2_steps, theorem_2a, theorem_2b
from kernlemma.numerics._cases import HILL, PAIR, PLANE
from kernlemma.numerics._estimators import adversarial
from kernlemma.numerics._hunt import witness
from kernlemma.numerics._paths import critical

import kernlemma as kl

PARABOLA = kl.Problem(kernel="quadratic()", x=[1, 2], y=[1, 1])


@pytest.mark.parametrize(("bound", "alpha"), [("eps^5/lam + lam", 3), ("eps^4/lam", "3/2")])
def test_a_rate_better_than_the_truth_is_refuted(bound, alpha):
    assert replace(theorem_2a.SHARP, bound=bound).sweep(HILL, [alpha]).verdict == "refuted"


def test_the_printed_rates_are_not_sharp():
    assert theorem_2a.SIGN_MENDED.sweep(HILL, [3], sharp=True).verdict == "refuted"
    assert theorem_2b.CORRECTED.sweep(PAIR, [3], sharp=True).verdict == "refuted"


def test_a_flat_sample_moves_the_fit_by_eps():
    eps = mpmath.mpf(2) ** -64
    distance = theorem_2a.SIGN_MENDED.error(witness("flat-sample"), eps, eps**1.25)
    assert float(distance / eps) == pytest.approx((5 / 3) ** 0.5, rel=1e-3)


def test_the_path_on_which_a_slope_reverses_is_solved_for():
    (path,) = critical(witness("reversing-slope"), 2)
    with mpmath.workdps(70):
        e = mpmath.e
        assert abs(path.constant(80) - (1 + 4 * e - e**2) / (e**2 - 2 * e)) < 1e-60


slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "problem",
    [
        witness("flat-sample"),
        slow(PAIR.replace(y=[1, "exp(-1)"])),
        slow(witness("flat-sample").replace(y=["1e-9", "5e-10"])),
        slow(witness("flat-sample").replace(x=[0, "1/10", 3], y=[1, "100/101", "1/10"])),
        slow(kl.Problem(kernel="1/(1 + dist2(x, z))", x=[[0, 0], [1, 1]], y=[3, 1])),
    ],
)
def test_a_flat_sample_refutes_the_mended_sign_and_not_the_correction(problem):
    assert theorem_2a.sign_mended(problem).verdict == "refuted"
    assert theorem_2a.corrected(problem).verdict == "supported"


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
    assert section_3_3.vanishing(adversarial, 2).probe(one).verdict == "refuted"


def test_wrong_steps_of_the_proof_are_refuted():
    steps = theorem_2_steps
    assert steps.equal_exactly_if(lambda _, eps, lam: lam < eps, HILL).verdict == "refuted"
    assert steps.slope_of_the_loss(steps.RAMP, False, min).verdict == "refuted"
    assert steps.slope_of_the_loss(steps.STAIR, True, min).verdict == "refuted"
    assert replace(steps.LOSS, bound="eps^3").sweep(PAIR, [2]).verdict == "refuted"
    assert steps.attack_rate(lambda excess, **_: excess, "eps^3", [2]).verdict == "refuted"


@pytest.mark.slow
def test_on_the_line_the_adversarial_limit_is_additive():
    line = PLANE.replace(kernel="gaussian(gamma=1)", x=[0, 1], attack="inf")
    assert other_balls.is_not_additive(line).verdict == "refuted"
