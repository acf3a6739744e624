"""The estimators against known values, closed forms and their own optimality conditions."""

import tomllib
from fractions import Fraction
from pathlib import Path

import flint
import mpmath
import pytest
import sympy as sp
from mpmath import mpf

import kernlemma as kl

REFERENCE = tomllib.loads(Path(__file__).with_name("reference.toml").read_text(encoding="utf-8"))
LINEAR = ["ridge", "augmented", "augmented-linearised", "augmented-limit", "adversarial-limit"]
ARITHMETICS = ["arb", "mpmath"]


@pytest.fixture(autouse=True)
def forty_digits():
    with mpmath.workdps(40):
        yield


def solve(**keys):
    arithmetic = keys.pop("arithmetic", "arb")
    defaults = {"kernel": "gaussian", "estimator": "ridge", "lam": 0}
    return kl.solve(defaults | keys, arithmetic=arithmetic)


def agree(found, expected, digits=29):
    return all(
        abs(a - mpmath.mpmathify(b)) <= mpf(10) ** -digits * abs(mpmath.mpmathify(b))
        for a, b in zip(found, expected, strict=True)
    )


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize(
    ("name", "estimator"), [(name, e) for name, case in REFERENCE.items() for e in case["answers"]]
)
def test_reference_values(name, estimator, arithmetic):
    answer = REFERENCE[name]["answers"][estimator]
    found = kl.solve(REFERENCE[name]["problem"], estimator=estimator, arithmetic=arithmetic)
    assert agree([*found.predictions, found.norm], [*answer["predictions"], answer["norm"]], 28)
    assert "objective" not in answer or agree([found.objective], [answer["objective"]], 28)
    assert found.certified == (arithmetic == "arb")


def test_the_loss_is_a_mean():
    found = solve(kernel="linear()", x=[1, 2], y=[1, 2], lam="1/2", at=[1])
    assert agree(found.predictions, ["5/6"])


def test_a_repeated_point_is_fitted_by_its_mean_and_named():
    found = solve(x=[0, 0, 1], y=[0, 2, 3], at=[0, 1])
    assert found.predictions == (1, 3)
    assert "(0) is repeated" in found.notices[0]


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_more_points_than_features_give_least_squares(arithmetic):
    found = solve(kernel="linear()", x=[1, 2, 3], y=[1, 2, 4], at=[1], arithmetic=arithmetic)
    assert agree(found.predictions, ["17/14"])


def test_a_finite_rank_that_is_not_polynomial_is_measured_and_labelled():
    found = solve(kernel="cos(x - z)", x=[0, 1, 2], y=["sin(0)", "sin(1)", "sin(2)"], at=["pi/2"])
    assert found.predictions == (1,)
    assert not found.certified


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize("estimator", LINEAR)
def test_zero_labels_give_the_zero_function(estimator, arithmetic):
    found = solve(x=[0, 1], y=[0, 0], at=[0.5], eps=0.1, estimator=estimator, arithmetic=arithmetic)
    assert (found.predictions, found.norm) == ((0,), 0)


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_a_zero_by_symmetry_is_shown_as_zero(arithmetic):
    found = solve(x=[-1, 1], y=[-1, 1], at=[0], lam=0.1, arithmetic=arithmetic)
    assert found.predictions == (0,)


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_a_tiny_value_is_not_taken_for_zero(arithmetic):
    found = solve(x=[-1, 1], y=[-1, 1], at=["1e-200"], arithmetic=arithmetic)
    assert agree(found.predictions, [mpf("4e-200") / mpmath.e / (1 - mpmath.exp(-4))])


@pytest.mark.parametrize("arithmetic", [*ARITHMETICS, "float64"])
def test_far_points_do_not_lose_their_distance(arithmetic):
    found = solve(x=[10**8], y=[1], at=[10**8 + 1], arithmetic=arithmetic)
    assert found.digits >= 14
    assert agree(found.predictions, [mpmath.exp(-1)], found.digits - 1)


def test_mpmath_does_not_round_a_tiny_eps_away():
    keys = {"x": [0, 1], "y": [1, 2], "at": [0.5], "eps": "1e-150", "lam": "1e-300"}
    found = solve(estimator="augmented", arithmetic="mpmath", **keys)
    assert agree(found.predictions, solve(estimator="augmented-limit", **keys).predictions)


def test_float64_shows_only_its_right_digits_or_gives_up():
    keys = {"x": [0, 1], "y": [1, 2], "at": [0.5], "estimator": "augmented"}
    found = solve(eps=1e-4, arithmetic="float64", **keys)
    assert 2 <= found.digits <= 12
    assert agree(found.predictions, solve(eps=1e-4, **keys).predictions, found.digits - 1)
    with pytest.raises(kl.Inconclusive):
        solve(eps=1e-12, arithmetic="float64", **keys)


def test_enclosures_hold_the_value_when_read_back():
    found = solve(x=[0], y=[1], at=[1], digits=20)
    with flint.ctx.workdps(60):
        assert flint.arb(found.enclosures[0]).contains(flint.arb(-1).exp())


def test_the_linearisation_is_exact_for_a_linear_kernel_and_noise_with_a_mean():
    keys = {"kernel": "linear", "x": [[1, 0], [1, 2]], "y": [1, 3], "at": [[1, 1]], "eps": 0.3}
    keys["noise"] = {"atoms": [[1, 0], [2, 1], [0, 5], [1, 1]]}
    exact = solve(estimator="augmented", **keys).predictions
    assert agree(solve(estimator="augmented-linearised", **keys).predictions, exact)


def test_the_limit_is_the_operator_formula_with_a_minus_sign():
    x1, x2 = sp.symbols("x1 x2")
    features = sp.Matrix([x1, x2, x1**2, sp.sqrt(2) * x1 * x2, x2**2])
    points, y, lam, mu = [(1, 0), (1, 2)], sp.Matrix([1, -1]), sp.S(1) / 5, sp.S(1) / 3
    atoms = sp.Matrix([[2, 1], [-1, 1], [-1, -2]])
    K = sp.Matrix.hstack(*(features.subs({x1: a, x2: b}) for a, b in points))
    tangents = [features.jacobian([x1, x2]).subs({x1: a, x2: b}) for a, b in points]
    Sigma = sum((T * atoms.T * atoms * T.T / 6 for T in tangents), sp.zeros(5))
    off = sp.eye(5) - K * (K.T * K).inv() * K.T
    ridge = K * (K.T * K + 2 * lam * sp.eye(2)).inv() * y
    g = ridge - (off * Sigma * off + mu * sp.eye(5)).evalf(50).inv() * off * Sigma * ridge
    keys = {"x": points, "y": list(y), "lam": lam, "mu": mu, "noise": {"atoms": atoms.tolist()}}
    found = solve(kernel="quadratic", estimator="augmented-limit", at=[[3, 1]], **keys)
    assert agree(found.predictions, [g.dot(features.subs({x1: 3, x2: 1})).evalf(40)])


@pytest.mark.parametrize(
    ("noise", "density", "reach"),
    [("ball", lambda d: mpf(1) / 2, 1), ("gaussian", mpmath.npdf, 12)],
)
@pytest.mark.parametrize("kernel", ["gaussian", "polynomial(degree=2)"])
def test_continuous_noise_meets_its_optimality_condition(kernel, noise, density, reach):
    eps, lam, K = Fraction(1, 20), Fraction(1, 100), kl.Kernel(kernel)
    problem = kl.Problem(kernel=K, x=[1], y=[2], eps=eps, lam=lam, noise=noise)
    f, x = kl.fit(problem, estimator="augmented"), sp.Symbol("x")
    at_zero = sp.lambdify(x, K(x, 0), "mpmath")
    with mpmath.workdps(12):
        pull = mpmath.quad(
            lambda d: (2 - f(1 + d / 20)) * at_zero(1 + d / 20) * density(d),
            mpmath.linspace(-reach, reach, 2 + reach // 3),
            method="gauss-legendre",
        )
        assert agree([pull], [f(0) / 100], 9)


def test_a_circle_is_the_limit_of_its_polygons():
    keys = {"x": [[0, 0], [1, 0]], "y": [1, 2], "eps": 0.01, "lam": 1e-3, "estimator": "augmented"}
    corners = [[f"cos({k}*pi/6)", f"sin({k}*pi/6)"] for k in range(12)]
    circle = solve(noise="sphere", digits=15, **keys)
    assert not circle.certified
    assert agree([circle.norm], [solve(noise={"atoms": corners}, **keys).norm], 14)


def test_each_sample_may_have_its_own_noise():
    noises = [{"atoms": [1]}, {"atoms": [-2]}]
    found = solve(x=[0, 5], y=[1, 2], eps=1, noise=noises, estimator="augmented", at=[1, 3])
    assert found.predictions == (1, 2)


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_the_callers_precision_is_left_alone(arithmetic):
    with mpmath.workdps(7), flint.ctx.workprec(31):
        solve(x=[0, 1], y=[1, 2], at=[2], arithmetic=arithmetic)
        with pytest.raises(kl.InputError):
            solve(kernel="dist2(x, z)", x=[0, 1], y=[1, 2], arithmetic=arithmetic)
        assert (mpmath.mp.dps, flint.ctx.prec) == (7, 31)
