"""The measured claims fail on wrong statements, and name a hypothesis that a problem breaks."""

from dataclasses import replace
from fractions import Fraction

import pytest
from kernlemma.numerics import (
    generic_kernel,
    section_3_3,
    theorem_1_steps,
    theorem_1a,
    theorem_1b,
    two_points,
)
from kernlemma.numerics._cases import LINE, PAIR
from kernlemma.numerics._estimators import augmented
from kernlemma.numerics._hunt import witness
from kernlemma.numerics._measured import close, less

import kernlemma as kl

ON_A_RAY, SKEWED = witness("dependent-tangents"), witness("skewed-noise")


@pytest.mark.parametrize(("problem", "bound"), [(ON_A_RAY, "eps^4/lam + eps"), (SKEWED, "eps^2")])
def test_a_rate_better_than_the_truth_is_refuted(problem, bound):
    assert replace(theorem_1a.CORRECTED, bound=bound).sweep(problem, [3]).verdict == "refuted"


def test_a_loose_rate_is_not_called_sharp():
    assert theorem_1b.CORRECTED.sweep(LINE, [3], sharp=True).verdict == "refuted"


def test_mpmath_confirms_arb_on_a_users_problem():
    assert any("mpmath against Arb" in line for line in theorem_1b.corrected(PAIR).evidence)

    def biased(problem, eps, lam, arithmetic="arb"):
        return eps * (1 if arithmetic == "arb" else 1.001)

    with pytest.raises(kl.Inconclusive, match="disagree"):
        replace(theorem_1b.CORRECTED, error=biased).on(PAIR)


def test_a_feature_with_a_kink_in_its_second_derivative_is_smooth_enough():
    assert theorem_1b.sharp(witness("kinked-feature")).verdict == "supported"


def test_wrong_steps_of_the_proof_are_refuted():
    steps = theorem_1_steps
    assert steps.least_singular_value_is("eps^2", PAIR).verdict == "refuted"
    assert replace(steps.UPPER, bound="eps^5 + lam^2").sweep(PAIR, [3]).verdict == "refuted"


def test_the_theorem_runs_on_a_users_problem():
    mine = kl.Problem(
        kernel="matern(nu=7/2)", x=[0, 2], y=[1, 3], noise={"atoms": [-2, -1, 3]}, lam=1, mu=2
    )
    assert theorem_1a.corrected(mine).verdict == "supported"
    assert theorem_1a.as_printed(mine).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "problem", "cause"),
    [
        (theorem_1a.as_printed, LINE.replace(noise={"atoms": [1, 2]}), "mean"),
        (theorem_1a.corrected, LINE.replace(kernel="matern(nu=3/2)"), "rough"),
        (theorem_1a.corrected, LINE.replace(kernel="quadratic"), "meets every label"),
        (theorem_1a.corrected, LINE.replace(x=[0, 0, 1]), "meets every label"),
        (theorem_1b.corrected, ON_A_RAY, "zero slope"),
        (theorem_1b.corrected, ON_A_RAY.replace(noise={"atoms": [[1, 1], [-1, -1]]}), "direction"),
    ],
)
def test_a_failed_hypothesis_is_named(claim, problem, cause):
    with pytest.raises(kl.Inconclusive, match=cause):
        claim(problem)


def test_swapped_regimes_are_refuted():
    assert section_3_3.approaches(augmented, section_3_3.f0, "3").probe(PAIR).verdict == "refuted"


def test_two_atoms_do_not_flatten_a_second_derivative():
    assert section_3_3.vanishing(augmented, 2).probe(PAIR).verdict == "refuted"


def test_overfitting_is_not_threefold():
    problem = two_points.two_points(Fraction(1, 10), 0, 1)
    assert two_points.overfits(problem, augmented, margin=1 / 3).verdict == "refuted"


def test_no_mu_helps_odd_labels():
    problem = two_points.two_points(two_points.H, 0, 1)
    assert two_points.improves(problem, "MSE", True).verdict == "refuted"


def test_a_far_larger_norm_ratio_is_refuted():
    problem = generic_kernel.on_the_interval(PAIR)
    assert generic_kernel.norm_ratio_exceeds(problem, power=1000).verdict == "refuted"


def test_measured_comparisons():
    verdicts = [less(1, right, "").verdict for right in (2, 1 + 1e-12, 0.5)]
    assert verdicts == ["supported", "inconclusive", "refuted"]
    assert [close(1, 1.01, within, "").verdict for within in (0.1, 0.001)] == [
        "supported",
        "refuted",
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"x": [0, 0.1, 0.2, 0.3, 0.4], "y": [1, 2, 0, 1, 3]},
        {"kernel": "1e-30*gaussian(gamma=1)"},
        {"x": [0, 12, 40]},
    ],
    ids=["dense", "tiny", "far apart"],
)
def test_a_late_limit_changes_no_verdict(changes):
    assert theorem_1b.corrected(LINE.replace(**changes)).verdict == "supported"


def test_a_false_theorem_stays_refuted_deep_down():
    assert theorem_1a.as_printed(LINE).verdict == "refuted"
