"""Derivatives on a kink, and integrals across one."""

from fractions import Fraction

import mpmath
import pytest
import sympy as sp

import kernlemma as kl

DATA = {"x": [0, 1], "y": [1, 2], "eps": "1/2", "lam": "1/100", "at": [2], "digits": 10}


def linearised(kernel, **changes):
    problem = DATA | {"kernel": kernel, "estimator": "augmented-linearised"} | changes
    return kl.solve(problem).predictions


@pytest.mark.parametrize(
    "identity",
    ["(max(0, @) + min(0, @))", "(abs(2*max(@, 0)) - abs(@))", "(abs(@ + 1) - 1 + 0*abs(@))"],
)
def test_kinks_that_cancel_leave_the_derivative(identity):
    kernel = f"1 + {identity.replace('@', 'x')}*{identity.replace('@', 'z')}"
    assert linearised(kernel) == linearised("1 + x*z")


@pytest.mark.parametrize(
    "kernel",
    [
        "1 + abs(x - 1)*abs(z - 1)",
        "1 + max(0, x)*max(0, z)",
        "pullback(gaussian(), abs(x))",
        "1 + min(x, z)",
        "1 + min(x^2, z^2)",
        "1 + abs(sin(pi*x))*abs(sin(pi*z))",
    ],
)
@pytest.mark.parametrize("estimator", ["augmented-linearised", "adversarial-linearised"])
def test_a_sample_on_a_kink_has_no_tangent(kernel, estimator):
    with pytest.raises(kl.InputError, match="not smooth enough"):
        linearised(kernel, estimator=estimator)


def test_derivatives_that_survive_a_kink():
    assert kl.Kernel("max(0, x)^2*max(0, z)^2")(0, 1, dx=[0], dz=[0]) == 0
    spline = kl.Kernel("min(x, z)^2*max(x, z)/2 - min(x, z)^3/6")
    assert spline(2, 2, dx=[0], dz=[0]) == 2
    assert kl.Kernel("x1*z1 + abs(x2*z2)")([1, 0], [1, 1], dx=[0]) == 1
    with pytest.raises(kl.InputError, match="not smooth enough"):
        kl.fit({"kernel": "min(x, z)", "x": [1], "y": [1], "estimator": "ridge", "lam": 0})(
            1, dx=[0]
        )


@pytest.mark.parametrize(
    ("text", "feature", "cuts"),
    [
        ("max(0, @ - 0.95)", lambda t: max(0, t - mpmath.mpf("0.95")), ["0.95"]),
        ("max(0, sin(@) - 0.8)", lambda t: max(0, mpmath.sin(t) - mpmath.mpf("0.8")), ["asin"]),
        ("exp(90*(@ - 1))", lambda t: mpmath.exp(90 * (t - 1)), ["0.8", "0.95"]),
    ],
)
def test_noise_is_integrated_over_a_feature_that_small_rules_miss(text, feature, cuts):
    kernel = f"x*z + {text.replace('@', 'x')}*{text.replace('@', 'z')}"
    problem = {"x": [0], "y": [1], "eps": 1, "lam": "1/1000", "noise": "ball", "digits": 6}
    (found,) = kl.solve(problem | {"kernel": kernel}, estimator="augmented", at=[1]).predictions
    ends = [-1, *(mpmath.asin(0.8) if c == "asin" else mpmath.mpf(c) for c in cuts), 1]
    features = (lambda t: t, feature)
    moments = [[mpmath.quad(lambda t: f(t) * g(t), ends) / 2 for f in features] for g in features]  # noqa: B023
    means = [mpmath.quad(f, ends) / 2 for f in features]
    weights = mpmath.lu_solve(mpmath.matrix(moments) + mpmath.eye(2) / 1000, means)
    assert found == pytest.approx(weights[0] + weights[1] * feature(mpmath.mpf(1)), rel=1e-5)


@pytest.mark.parametrize(("x", "noise"), [([[0, 0]], "ball"), ([[-7]], "gaussian")])
def test_a_kink_that_no_rule_sees_is_not_ignored(x, noise):
    kernel = "1 + max(0, x1 - 0.99)*max(0, z1 - 0.99)"
    problem = {"kernel": kernel, "x": x, "y": [1], "eps": 1, "lam": 1, "noise": noise}
    with pytest.raises(kl.Inconclusive, match="kink"):
        kl.solve(problem, estimator="augmented")


def test_a_mean_squared_error_is_taken_across_kinks():
    ridge = {"y": [1], "estimator": "ridge", "lam": 0}
    line = kl.fit(ridge | {"kernel": "linear()", "x": [1]})
    assert line.mse("min(x, 0.999)", segment=(0, 1)) == pytest.approx(1e-9 / 3, rel=1e-13)
    ramp = kl.fit(ridge | {"kernel": "min(x, z)", "x": [Fraction(999, 1000)]})
    assert ramp.mse(segment=(0, 1)) == pytest.approx(0.334, rel=1e-13)


def test_the_steepest_slope_is_read_beside_a_kink():
    relu = {"kernel": "max(0, x)*max(0, z)", "x": [1], "y": [3], "estimator": "ridge", "lam": 0}
    assert kl.fit(relu).lipschitz(segment=(-1, 1)) == 3


def test_a_piecewise_formula_keeps_its_values_and_its_domain():
    x, z, w = sp.symbols("x1 z1 w", real=True)
    model = sp.Piecewise((w * x, (w * x >= 1) & (x < 2)), (w**2, (x <= -1) | (x > 3)), (0, True))
    ridge = {"x": [-1, 0.5, 2], "y": [1, 2, 3], "lam": 1, "estimator": "ridge", "at": [-1, 0, 1, 2]}
    found = kl.solve({"kernel": kl.Kernel.tangent(model, {"w": 2}), **ridge}).predictions
    weight = (4 * 1 + 0.5 * 2) / (4**2 + 0.5**2 + 3)
    assert list(map(float, found)) == pytest.approx([4 * weight, 0, weight, 0])
    assert kl.kernel(sp.Piecewise((1, x * z >= 0), (-2, True))).verdict == "refuted"
    # As a sum of steps this would have a value only where x·z >= 0, and be a kernel there.
    with pytest.raises(kl.InputError, match="Piecewise"):
        kl.kernel(sp.Piecewise((sp.sqrt(x * z), x * z >= 0), (-2, True)))
