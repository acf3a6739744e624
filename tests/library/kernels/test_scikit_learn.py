"""scikit-learn's kernels in kernlemma, and kernlemma's in the estimators."""

import numpy as np
import pytest

import kernlemma as kl

sk = pytest.importorskip("sklearn.gaussian_process.kernels")
from kernlemma.estimators import AdversarialKernelRidge, AugmentedKernelRidge  # noqa: E402

RNG = np.random.default_rng(0)
X, AT = RNG.uniform(0.1, 1, (6, 2)).round(2), RNG.uniform(0.1, 1, (3, 2)).round(2)
Y, LAM = np.arange(6.0) % 3, 0.125
FOREIGN = [
    sk.RBF(0.7310585786300049),
    2.5 * sk.RBF([0.5, 2.0]) + sk.DotProduct(0.5) ** 2,
    sk.Matern([0.3, 1.5], nu=1.5) * sk.Matern(2, nu=np.inf),
    sk.Matern(0.8, nu=0.7) + sk.RationalQuadratic(1.25, alpha=0.7310585786300049),
    sk.RBF(np.array([1.0, 3.0])) ** 0.5 * sk.ExpSineSquared(2.0, 30.0),
]


@pytest.mark.parametrize("kernel", FOREIGN, ids=str)
def test_foreign_kernels_give_scikit_learns_own_fit(kernel):
    expected = kernel(AT, X) @ np.linalg.solve(kernel(X) + 6 * LAM * np.eye(6), Y)
    solved = kl.solve({"kernel": kernel, "x": X, "y": Y}, estimator="ridge", lam=LAM, at=AT)
    assert np.array(solved.predictions, dtype=float) == pytest.approx(expected, rel=1e-7)
    model = AugmentedKernelRidge(kernel, eps=0, lam=LAM).fit(X, Y)
    assert model.predict(AT) == pytest.approx(expected, rel=1e-7)


def test_a_foreign_kernel_is_judged():
    assert "matern" in kl.kernel(FOREIGN[2], dim=2).certificate["statement"]
    assert kl.kernel(sk.ExpSineSquared(), dim=2).verdict == "refuted"


class Shifted(sk.RBF):
    pass


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (sk.RBF() + sk.WhiteKernel(), "use lam"),
        (Shifted(), "Shifted has no formula"),
        (sk.RBF(-1.0), "positive"),
        (2 * sk.RBF([1.0, 2.0]), "2 length scales"),
    ],
)
def test_what_would_be_another_function_is_refused(kernel, cause):
    with pytest.raises(kl.InputError, match=cause):
        AugmentedKernelRidge(kernel).fit(np.eye(3), [1, 2, 3])
    with pytest.raises(kl.InputError, match=cause):
        kl.Problem(kernel=kernel, x=np.eye(3), y=[1, 2, 3])


MATERN = kl.Kernel("matern(nu=3/2)")


@pytest.mark.parametrize(
    "kernel",
    [
        MATERN.tensor(kl.Kernel("matern(nu=2)")),
        MATERN.pullback("x1 + sin(x2)").exp(),
        MATERN.direct_sum(kl.Kernel("linear()")) ** 2,
        kl.Kernel.tangent("a*max(0, w*x1 - x2)^2 + gamma(a + x1)", {"a": 2, "w": 1}),
        kl.Kernel("sin(dist(x, z))/dist(x, z) + max(0, x1 - 0.505)*max(0, z1 - 0.505)"),
        kl.Kernel(FOREIGN[2]) + FOREIGN[0],
        kl.Kernel("2"),
    ],
    ids=str,
)
@pytest.mark.parametrize("estimator", [AugmentedKernelRidge, AdversarialKernelRidge])
def test_every_kernel_works_in_the_estimators(kernel, estimator):
    steps, name = [[1, 0], [0, -1]], estimator.__name__.removesuffix("KernelRidge")
    problem = {"kernel": kernel, "x": X, "y": Y, "eps": 0.05, "lam": LAM, "estimator": name}
    sets = {"noise" if name == "Augmented" else "attack": {"atoms": steps}}
    f = kl.fit(problem | sets, arithmetic="arb")
    model = estimator(kernel, eps=0.05, lam=LAM, perturbations=steps).fit(X, Y)
    at = np.array([AT[0], [X[0, 0], 0.333]])
    assert model.predict(at) == pytest.approx([float(f(x)) for x in at], rel=1e-6)
    slopes = [[float(f(x, dx=[j])) for j in (0, 1)] for x in at]
    assert model.gradient(at) == pytest.approx(np.array(slopes), rel=1e-5, abs=1e-8)
