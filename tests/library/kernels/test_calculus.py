import math
import pickle

import mpmath
import pytest
import sympy as sp
from sklearn.gaussian_process.kernels import Matern

import kernlemma as kl
from kernlemma import Kernel

x1, x2, z1, z2 = sp.symbols("x1 x2 z1 z2", real=True)
GAUSSIAN, MATERN = Kernel("gaussian()"), Kernel("matern(nu=5/2)")
TYPED_MATERN = "(1 + sqrt(5)*{r} + 5*{r}^2/3)*exp(-sqrt(5)*{r})"


def same(left, right):
    return abs(sp.N(left - right, 40)) < 1e-30


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath", "float64"])
def test_distant_points_lose_no_digits(arithmetic):
    problem = kl.Problem(kernel="gaussian", x=[10**8], y=[1], lam=0, at=[10**8 + 1], digits=12)
    (value,) = kl.solve(problem, estimator="ridge", arithmetic=arithmetic).predictions
    assert value == pytest.approx(math.exp(-1), rel=1e-11)


@pytest.mark.parametrize(
    "text",
    [
        "matern(nu=5/2, length=1)",
        TYPED_MATERN.format(r="dist(x, z)"),
        TYPED_MATERN.format(r="sqrt((x1 - z1)^2 + (x2 - z2)^2)"),
    ],
)
def test_matern_on_the_diagonal(text):
    mixed = sp.Matrix(2, 2, lambda i, j: Kernel(text)([1, 2], [1, 2], dx=[i], dz=[j]))
    assert mixed == sp.eye(2) * 5 / 3


@pytest.mark.parametrize("text", ["matern()", TYPED_MATERN.format(r="abs(x - z)")])
def test_matern_on_the_line(text):
    assert float(Kernel(text)(1, 0, dx=[0])) == pytest.approx(-0.5764403879, abs=1e-10)
    assert Kernel(text)(0, 0, dx=[0, 0], dz=[0, 0]) == 25


@pytest.mark.parametrize("nu", [0.3, 1, 1.5, 2, 3.5, 4.2])
def test_matern_of_any_order_matches_scikit_learn(nu):
    expected = Matern(length_scale=2, nu=nu)([[0, 1]], [[1, 3]])[0, 0]
    assert float(Kernel(f"matern({nu}, 2)")([0, 1], [1, 3])) == pytest.approx(expected, rel=1e-12)
    assert Kernel(f"matern({nu}, 2)")(3, 3) == 1


@pytest.mark.parametrize("nu", ["2", "7/3", "7/2"])
def test_matern_derivatives_are_continuous_and_match_differences(nu):
    kernel, h = Kernel(f"matern(nu={nu})"), sp.Rational(1, 10**12)
    assert kernel(0, 0, dx=[0], dz=[0]) == sp.S(nu) / (sp.S(nu) - 1)
    assert abs(sp.N(kernel(h, 0, dx=[0], dz=[0]) - kernel(0, 0, dx=[0], dz=[0]), 40)) < 1e-15
    difference = (kernel(1 + h, 0) - kernel(1 - h, 0)) / (2 * h)
    assert abs(sp.N(difference - kernel(1, 0, dx=[0]), 40)) < 1e-20


@pytest.mark.parametrize("text", ["matern(1/2)", "matern(1)", "exp(-abs(x - z))", "min(x, z)"])
def test_rough_kernels_have_no_tangent(text):
    problem = kl.Problem(kernel=text, x=[1, 2], y=[0, 1], eps="1/10", lam=1)
    assert kl.solve(problem, estimator="ridge").norm > 0
    with pytest.raises(kl.InputError, match="not differentiable"):
        kl.solve(problem, estimator="augmented-linearised")


@pytest.mark.parametrize(
    ("text", "dim", "order"),
    [
        ("gaussian + inverse_multiquadric*quadratic", 3, math.inf),
        ("sin(x - z)/(x - z)", 1, math.inf),
        ("matern(1/2)", 1, 0),
        ("matern(3/2)", 2, 1),
        ("matern(2)", 2, 1),
        ("matern(5/2)*gaussian", 2, 2),
        ("matern(20.5)", 1, 20),
        ("max(0, 1 - dist(x, z))^4*(4*dist(x, z) + 1)", 3, 1),
        ("pullback(matern(7/2), x1)*pullback(matern(3/2), x2)", 2, 1),
        ("abs(x)*abs(z)", 1, 0),
        ("1 - dist(x, z)*atan(1/dist(x, z))", 2, 0),
        ("1 - dist2(x, z)/sqrt(dist2(x, z) + dist2(x, z)^2)", 2, 0),
        ("max(0, x)^3*max(0, z)^3", 1, 2),
    ],
)
def test_smoothness(text, dim, order):
    assert Kernel(text).smoothness(dim) == order


@pytest.mark.parametrize(
    ("text", "value"),
    [("min(1, 1/(x - z)^2)", 1), ("dist2(x, z)^(1/log(dist2(x, z)))", sp.E)],
)
def test_the_value_on_the_diagonal_is_a_limit(text, value):
    assert Kernel(text)(2, 2) == value


def test_sums_products_and_limits():
    built = (2 * GAUSSIAN + MATERN * Kernel("linear()") + 1).exp() ** 2
    assert same(built(1, 3), sp.exp(2 * (2 * sp.exp(-4) + 3 * MATERN(1, 3) + 1)))
    assert Kernel(str(built)) == built == pickle.loads(pickle.dumps(built))


def test_tensor_product_and_direct_sum():
    x, z = [0, 1, 2], [1, 3, 5]
    left, right = GAUSSIAN(x[:2], z[:2]), MATERN(x[2], z[2])
    assert same(GAUSSIAN.tensor(MATERN, dims=(2, 1))(x, z), left * right)
    assert same(GAUSSIAN.direct_sum(MATERN, dims=(2, 1))(x, z), left + right)


def test_derivatives_where_only_some_coordinates_agree():
    rough = Kernel("matern(nu=3/2)")
    product = MATERN.tensor(rough)
    assert same(product([0, 1], [0, 2], dx=[0], dz=[0]), rough(1, 2) * 5 / 3)
    assert product([0, 1], [0, 1], dx=[0, 1], dz=[0, 1]) == 5
    assert MATERN.pullback("x^2")(1, -1, dx=[0], dz=[0]) == -4 * sp.Rational(5, 3)


def test_tangent_kernel():
    a, w, x = sp.symbols("a w x")
    kernel = Kernel.tangent(a * sp.sin(w * x), {a: 3, w: 2})
    expected = sp.sin(2 * x1) * sp.sin(2 * z1) + 9 * x1 * z1 * sp.cos(2 * x1) * sp.cos(2 * z1)
    assert kernel(x1, z1) == expected
    assert Kernel(str(kernel)) == kernel == Kernel("tangent(a*sin(w*x1), a=3, w=2)")


BUILT = {
    "tensor": MATERN.tensor(Kernel("matern(nu=7/2)")),
    "direct sum": MATERN.direct_sum(GAUSSIAN) + GAUSSIAN,
    "pull-back": GAUSSIAN.pullback("sin(x1)", "x1 + x2"),
    "any order": Kernel("matern(nu=2.6)"),
    "tangent": Kernel.tangent("a*tanh(w*x1 + v*x2)", {"a": 1, "w": 1, "v": 2}) + GAUSSIAN,
}


@pytest.mark.parametrize("name", BUILT)
def test_built_kernels_work_in_the_solvers(name):
    # The samples share a coordinate. The linearisation needs derivatives; the estimator does not.
    x, y = [["1/3", 0], ["1/3", 1]], [1, -1]
    problem = kl.Problem(
        kernel=BUILT[name], x=x, y=y, eps="1e-4", lam="1e-8", at=[[1, 1]], digits=8
    )
    exact, linearised = (
        kl.solve(problem, estimator=estimator).predictions[0]
        for estimator in ("augmented", "augmented-linearised")
    )
    assert mpmath.almosteq(exact, linearised, 1e-5)
    assert kl.solve(problem, estimator="svm", at=x).predictions == (1, -1)


@pytest.mark.parametrize(
    ("text", "count"),
    [("polynomial(3, 2, 5)", 10), ("quadratic(2, 3)", 5), ("(x1 + x2)*(z1 + z2)", 1)],
)
def test_feature_maps(text, count):
    features = Kernel(text).features(2)
    product = sum(f * f.subs({x1: z1, x2: z2}) for f in features)
    assert len(features) == count
    assert sp.expand(product - Kernel(text)([x1, x2], [z1, z2])) == 0


def test_spectrum_has_only_right_digits():
    values = Kernel("min(x, z)").spectrum(0, 1)
    assert len(values) >= 5
    for k, value in enumerate(values):
        last_place = 10.0 ** -len(f"{value:.15f}".rstrip("0").split(".")[1])
        assert abs(value - ((k + 0.5) * math.pi) ** -2) <= last_place
    assert Kernel("x*z - 1").spectrum(-1, 1) == pytest.approx((2 / 3, -2), abs=1e-11)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Kernel("gaussian(gamma=-1)"), "gamma > 0"),
        (lambda: Kernel("polynomial(degree=-1)"), "degree"),
        (lambda: Kernel("polynomial(c=-1)"), "c >= 0"),
        (lambda: Kernel("inverse_multiquadric(c=0)"), "c != 0"),
        (lambda: Kernel("matern(nu=0)"), "0 < nu"),
        (lambda: Kernel("gausian"), "'gaussian'"),
        (lambda: Kernel("x*y"), "points are x and z"),
        (lambda: Kernel("pullback(gaussian, z1)"), "x alone"),
        (lambda: Kernel("tangent(a*x1, b=1)"), "no parameter b"),
        (lambda: Kernel("1/dist2(x, z)")(0, 0), "no finite value"),
        (lambda: Kernel("gaussian + 0^dist(x, z)"), "jump at x = z"),
        (lambda: Kernel("exp(-dist2(x, z)/sigma)"), "must be a number"),
        (lambda: Kernel("asin(2)"), "no real value"),
        (lambda: Kernel("max(1/(x - x), z)"), "no real value"),
        (lambda: Kernel("asin(x*z)")(2, 2), "undefined"),
        (lambda: Kernel("max(1, 1/x)*max(1, 1/z)")(0, 1), "undefined"),
        (lambda: Kernel.tangent("a*x1", ["a"]), "with their values"),
        (lambda: -1 * GAUSSIAN, ">= 0"),
        (lambda: GAUSSIAN**-1, "whole number"),
        (lambda: GAUSSIAN.features(), "finite sum"),
        (lambda: Kernel("x*z - 1").features(), "no feature map"),
        (lambda: GAUSSIAN.smoothness(0), "dimension"),
        (lambda: GAUSSIAN.spectrum(1, 0), "a < b"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(kl.InputError, match=message):
        attempt()


def test_a_verdict_on_the_line_comes_with_the_spectrum():
    (table,) = kl.kernel("3*x*z").tables
    assert table.rows == (("1", "2.0"),)
