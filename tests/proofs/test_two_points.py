"""Wrong variants of the two-point and limit claims fail, and the right ones match the solver."""

import pytest
import sympy as sp
from kernlemma.proofs import conjecture, limit_formula, taylor_tangents, two_points
from kernlemma.proofs._features import formula_8
from kernlemma.proofs._two_points import d, gaussian_fit, h, leading, m, t

import kernlemma as kl


def test_another_cubic_is_refuted():
    assert two_points.g0_is((3 * t + t**3) / 2).verdict == "refuted"


def test_another_lipschitz_constant_is_refuted():
    assert two_points.lipschitz_of_g0_is(3 / h).verdict == "refuted"


def test_the_printed_mse_is_right_for_labels_two_away_from_their_mean():
    assert two_points.mse_of_g0().subs(d, 1) == sp.Rational(2, 105)
    assert two_points.mse_of_g0().subs(d, 2) == sp.Rational(8, 105)


@pytest.mark.parametrize("mu", [0, sp.Rational(1, 7)])
def test_the_symbolic_gaussian_fit_is_the_solvers(mu):
    function, squared_norm = (
        part.subs({h: sp.Rational(1, 10), m: 2, d: 1, t: sp.S.Half}) for part in gaussian_fit(mu)
    )
    problem = kl.Problem(kernel="gaussian(gamma=1/2)", x=[-0.1, 0.1], y=[1, 3], lam=0, mu=mu)
    f = kl.fit(problem, estimator="augmented-limit")
    assert float(f(0.05)) == pytest.approx(float(function.evalf(30)), rel=1e-13)
    assert float(f.norm() ** 2) == pytest.approx(float(squared_norm.evalf(30)), rel=1e-13)


def test_leading_terms_survive_a_vanishing_denominator():
    f = (sp.exp(h**2) - 1 - h**2) / (sp.exp(h**2) - 1) ** 2
    assert leading(f, 2) == sp.series(f, h, 0, 3).removeO()


def test_a_wrong_tangent_leaves_a_first_order_remainder():
    wrong = taylor_tangents.remainder_is_second_order(kl.Kernel("gaussian"), 1, scale=2)
    assert wrong.verdict == "refuted"


def test_a_rough_kernel_fails_the_hypothesis_and_not_the_theorem():
    with pytest.raises(kl.Inconclusive, match="hypothesis"):
        taylor_tangents.taylor_tangents(kl.Problem(kernel="matern(nu=3/2)", x=[0], y=[1]))


def test_the_limit_formula_fails_with_its_sign_flipped():
    flipped = formula_8(limit_formula.x1, limit_formula.y1, +1)
    assert kl.identity(limit_formula.estimator(), flipped).verdict == "refuted"


def test_the_conjectures_witness_is_the_solvers_limit():
    problem = kl.Problem(kernel="gaussian(gamma=1/2)", x=[0], y=[1], eps=1e-10, lam=1e-50)
    measured = kl.fit(problem, estimator="augmented")(0, dx=[0, 0])
    assert float(measured) == pytest.approx(conjecture.second_derivative_in_the_limit([-1, 1], 5))


def test_the_error_of_f0_is_not_that_of_a_parabola():
    assert two_points.mse_of_f0_is(8 * two_points.q**2 / 15).verdict == "refuted"
