"""Norms, projections, slopes and mean squares of fitted functions."""

import mpmath
import pytest

import kernlemma as kl

LINE = kl.Problem(kernel="gaussian(gamma=1)", x=[0, 1], y=[1, 2], lam=0, estimator="ridge")
BUMP = LINE.replace(x=[0], y=[1])  # exp(-x²)
SADDLE = kl.Problem(kernel="quadratic", x=[[1, 0], [0, 1]], y=[1, -1], lam=0, estimator="ridge")


@pytest.fixture(params=["mpmath", "arb"])
def fit(request):
    return lambda problem, **changes: kl.fit(problem, arithmetic=request.param, **changes)


def near(value, expected, digits=14):
    return abs(value - expected) <= 10.0**-digits * abs(expected)


def test_values_and_derivatives_follow_the_callers_precision(fit):
    with mpmath.workdps(60):
        assert near(fit(BUMP)(1, dx=[0, 0]), 2 / mpmath.e, 59)


def test_a_distance_is_right_however_much_cancels(fit):
    distance = (fit(BUMP) - fit(BUMP, x=["1e-40"])).norm()
    assert near(distance, mpmath.sqrt(2) * 1e-40)


def test_the_inner_product_reproduces_values(fit):
    assert near(fit(LINE).inner(3 * fit(BUMP, x=[2])), 3 * fit(LINE)(2))


def test_a_projection_keeps_values_and_slopes_and_is_orthogonal(fit):
    f = fit(LINE)
    part = f.project([2], order=1)
    assert near(part(2), f(2))
    assert near(part(2, dx=[0]), f(2, dx=[0]))
    assert (f - part).inner(part) == 0


def test_projecting_on_dependent_tangents(fit):
    f = fit(SADDLE)
    assert (f - f.project(SADDLE.x, order=1)).norm() == 0


def test_functions_of_different_kernels_do_not_mix():
    with pytest.raises(kl.InputError, match="different spaces"):
        kl.fit(BUMP) - kl.fit(BUMP, kernel="gaussian(gamma=2)")


def test_the_steepest_slope_inside_a_segment_and_at_its_end(fit):
    assert near(fit(BUMP).lipschitz(segment=(-3, 0.2)), mpmath.sqrt(2 / mpmath.e), 9)
    assert near(fit(BUMP).lipschitz(segment=(0, 0.5)), mpmath.exp(-0.25), 9)


def test_the_steepest_slope_on_a_disc(fit):
    assert near(fit(SADDLE).lipschitz(ball=([0, 0], 1)), 1 + mpmath.sqrt(0.5), 9)


def test_a_narrow_bump_is_not_stepped_over():
    f = kl.fit(BUMP, kernel="gaussian(gamma=400)", x=[0.123])
    assert near(f.lipschitz(segment=(-1, 1)), 20 * mpmath.sqrt(2 / mpmath.e), 9)
    with mpmath.workdps(6):
        assert near(f.mse(segment=(-1, 1)), mpmath.sqrt(mpmath.pi / 800) / 2, 5)


def test_mean_squared_errors(fit):
    assert near(fit(SADDLE).mse("x1 - x2", ball=([0, 0], 1)), mpmath.mpf(1) / 6)
    assert fit(SADDLE).mse("(x1 + x1^2 - x2 - x2^2)/2", segment=([0, 0], [1, 2])) == 0


@pytest.mark.parametrize(
    "arguments", [{}, {"segment": (0, 1), "ball": (0, 1)}, {"ball": (0, -1)}, {"segment": (0,)}]
)
def test_a_bad_region_is_refused(arguments):
    with pytest.raises(kl.InputError):
        kl.fit(BUMP).lipschitz(**arguments)


@pytest.mark.parametrize("distance", [12, 30])
def test_small_terms_do_not_outlive_large_ones_that_cancel(distance):
    problem = kl.Problem(kernel="gaussian(gamma=1)", x=[0, distance], y=[1, 2])
    flat = kl.fit(problem, estimator="augmented-limit", lam=0, mu=0)
    assert [flat(x, dx=[0]) for x in problem.x] == [0, 0]


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
def test_a_distance_of_zero_is_zero_at_any_precision(arithmetic):
    eps = mpmath.mpf(2) ** -96
    problem = kl.Problem(kernel="1 + linear()", x=[0], y=[3], eps=eps, lam=eps**2)
    with mpmath.workdps(3):
        f = kl.fit(problem, estimator="augmented", arithmetic=arithmetic)
        assert (f - kl.fit(problem, estimator="augmented-limit")).norm() == 0
