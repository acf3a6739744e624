import subprocess
import sys
import warnings

import mpmath
import numpy as np
import pytest

pytest.importorskip("sklearn")

from scipy.optimize import minimize
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import kernlemma as kl
from kernlemma.estimators import AdversarialKernelRidge as Adversarial
from kernlemma.estimators import AugmentedKernelRidge as Augmented
from kernlemma.estimators import RoundOffWarning

pytestmark = pytest.mark.filterwarnings("error::kernlemma.estimators.RoundOffWarning")

RNG = np.random.default_rng(0)
X, AT = RNG.normal(size=(5, 2)).round(2), RNG.normal(size=(3, 2)).round(2)
Y = RNG.normal(size=5).round(2)
DELTAS = RNG.normal(size=(5, 3, 2)).round(2)
KERNELS = [
    *("gaussian(gamma=1/2)", "quadratic(a2=2)", "polynomial(degree=3)", "polynomial(degree=6)"),
    *("matern(nu=3/2)", "matern(nu=5/2)", "matern(nu=2)", "inverse_multiquadric() + linear()"),
    "exp(-(x1 - z1)^2) * (1 + x2*z2)",
    "pullback(matern(), x1) * pullback(matern(nu=2), x2)",
    "exp(dot(x, z) - dot(x, x) - dot(z, z))",
]


def precise(kernel, eps, lam, estimator="augmented"):
    noise = [{"atoms": atoms} for atoms in DELTAS]
    problem = kl.Problem(kernel=kernel, x=X, y=Y, noise=noise)
    return kl.fit(problem, estimator=estimator, eps=eps, lam=lam, arithmetic="arb")


@pytest.mark.parametrize(
    "model",
    [
        Augmented(perturbations=2),
        Adversarial(perturbations=2),
        Adversarial(perturbations=2, solver="descent", step_scale=10, max_iter=100),
    ],
    ids=repr,
)
def test_scikit_learns_checks(model):
    check_estimator(model, on_skip=None)


def test_pipeline_and_grid_search():
    x = np.linspace(0, 300, 30)[:, None]
    for model in (Augmented(), Adversarial()):
        pipeline = make_pipeline(StandardScaler(), model.set_params(perturbations=[[1], [-1]]))
        name = pipeline.steps[-1][0] + "__lam"
        search = GridSearchCV(
            pipeline, {name: [1e3, 1e-3]}, cv=[(np.arange(0, 30, 2), np.arange(1, 30, 2))]
        )
        assert search.fit(x, np.sin(x[:, 0] / 100)).best_params_ == {name: 1e-3}


@pytest.mark.parametrize("kind", [Augmented, Adversarial])
@pytest.mark.parametrize("dimension", [3, 784])
def test_without_noise_it_is_kernel_ridge(kind, dimension):
    x, at = np.random.default_rng(1).random((2, 40, dimension))
    peers = {
        f"gaussian(gamma=3/{dimension})": {"kernel": "rbf", "gamma": 3 / dimension},
        "polynomial(degree=2)": {"kernel": "poly", "degree": 2, "gamma": 1},
    }
    for kernel, options in peers.items():
        ours = kind(kernel, eps=0, lam=1e-3).fit(x, np.sin(x[:, 0]))
        peer = KernelRidge(alpha=40e-3, **options).fit(x, np.sin(x[:, 0]))
        assert ours.predict(at) == pytest.approx(peer.predict(at), abs=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_values_and_gradients_agree_with_the_high_precision_solver(kernel):
    model = Augmented(kernel, eps=0.25, lam=1e-3, perturbations=DELTAS).fit(X, Y)
    f = precise(kernel, 0.25, 1e-3)
    at = np.vstack([AT, X[0] + 0.25 * DELTAS[0, 0]])  # the last is one of the perturbed samples
    gradients = np.array([[float(f(x, dx=[j])) for j in (0, 1)] for x in at])
    assert model.predict(at) == pytest.approx([float(f(x)) for x in at], rel=1e-7)
    assert model.gradient(at) == pytest.approx(gradients, rel=1e-7)
    assert model.lipschitz(at) == pytest.approx(np.hypot(*gradients.T).max(), rel=1e-7)


@pytest.mark.parametrize("kernel", ["gaussian()", "quadratic()"])
@pytest.mark.parametrize("kind", [Augmented, Adversarial])
def test_a_path_is_the_single_fits(kind, kernel):
    model, lams = kind(kernel, perturbations=4, random_state=3), np.logspace(-6, 1, 8)
    for lam, fitted in zip(lams, model.path(X, Y, lams), strict=True):
        alone = kind(**model.get_params() | {"lam": lam}).fit(X, Y)
        assert fitted.lam == lam
        assert fitted.predict(AT) == pytest.approx(alone.predict(AT), rel=1e-7)
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize("eps", [1e-2, 1e-4, 1e-6, 1e-8])
def test_it_warns_when_and_only_when_round_off_matters(eps):
    lams = [0, 1e-18, 1e-16, 1e-14, 1e-12, 1e-8]
    model = Augmented(eps=eps, perturbations=DELTAS)
    with warnings.catch_warnings(record=True) as caught, mpmath.workdps(10):
        warnings.simplefilter("always")
        path = model.path(X, Y, lams)
        assert bool(caught) == (eps < 1e-5)
        for fitted in path + [model.path(X, Y, [lam])[0] for lam in lams]:
            f = precise("gaussian()", eps, fitted.lam)
            error = np.abs(fitted.predict(AT) - [float(f(x)) for x in AT]).max() / float(f.norm())
            assert min(error, 0.01) <= 3 * fitted.round_off_ + 1e-9
            assert fitted.round_off_ < 0.01 or error > 1e-5


def test_round_off_warnings_of_other_kinds():
    line = np.linspace(0, 1, 40)[:, None]
    with pytest.warns(RoundOffWarning, match="lam = 0"):
        Augmented(eps=0, lam=0).fit(line, np.sin(line[:, 0]))
    with pytest.warns(RoundOffWarning):
        Augmented("polynomial(degree=5)", eps=0, lam=0).fit(1e4 * line, np.sin(line[:, 0]))
    with pytest.warns(RoundOffWarning):
        Augmented(eps=1e-9).fit(X + 1e8, Y)
    with pytest.warns(RoundOffWarning):
        Adversarial(eps=1e-6, lam=1e-18, perturbations=DELTAS).fit(X, Y)


@pytest.mark.parametrize("dimension", [1, 784])
def test_far_from_the_origin(dimension):
    x = np.zeros((3, dimension))
    x[:, 0] = 0, 1e8, 1e8 + 1
    model = Augmented(eps=0, lam=0).fit(x[:2], [1, 1])
    assert model.predict(x[2:]) == pytest.approx(np.exp(-1), rel=1e-14)
    assert model.gradient(x[2:])[0, 0] == pytest.approx(-2 * np.exp(-1), rel=1e-7)


@pytest.mark.parametrize("kind", [Augmented, Adversarial])
def test_degenerate_data(kind):
    repeated = kind(eps=0, lam=0).fit([[0], [-0.0], [1]], [0, 2, 3])
    assert repeated.predict([[0], [1]]) == pytest.approx([1, 3])
    assert kind("linear()", eps=0, lam=0.5).fit([[1], [2]], [1, 2]).predict([[1]]) == pytest.approx(
        5 / 6
    )
    collinear = kind("linear()", eps=0, lam=0).fit([[1, 1], [2, 2], [3, 3]], [1, 2, 3])
    assert collinear.gradient([[0, 0]])[0] == pytest.approx([0.5, 0.5])
    for kernel in ("gaussian()", "linear()"):
        assert not kind(kernel, perturbations=3).fit(X, 0 * Y).predict(AT).any()
    assert kind(eps=0, lam=1).fit([[0]], [1e200]).predict([[0]]) == pytest.approx(5e199)


@pytest.mark.parametrize("lam", [1e-1, 1e-3])
def test_the_adversarial_fit_solves_the_primal_problem(lam):
    points, labels = (X[:, None] + 0.3 * DELTAS).reshape(-1, 2), np.repeat(Y, 3)
    root = np.linalg.cholesky(rbf_kernel(points, gamma=1))

    def margins(v):
        residuals, bounds = labels - root @ v[5:], np.repeat(v[:5], 3)
        return np.concatenate([bounds - residuals, bounds + residuals])

    primal = minimize(
        lambda v: np.mean(v[:5] ** 2) + lam * v[5:] @ v[5:],
        np.zeros(20),
        constraints={"type": "ineq", "fun": margins},
        options={"ftol": 1e-15, "maxiter": 1000},
    )
    model = Adversarial(eps=0.3, lam=lam, perturbations=DELTAS).fit(X, Y)
    assert model.predict(points) == pytest.approx(root @ primal.x[5:], abs=1e-5)


@pytest.mark.parametrize("kernel", ["gaussian()", "quadratic()", "matern(nu=1/2)"])
@pytest.mark.parametrize("lam", [1e-1, 1e-5])
def test_the_adversarial_fit_agrees_with_the_high_precision_solver(kernel, lam):
    model = Adversarial(kernel, eps=0.25, lam=lam, perturbations=DELTAS).fit(X, Y)
    attack = [{"atoms": atoms} for atoms in DELTAS]
    problem = kl.Problem(kernel=kernel, x=X, y=Y, attack=attack, eps=0.25, lam=lam, at=AT)
    solution = kl.solve(problem, estimator="adversarial")
    assert model.predict(AT) == pytest.approx(list(map(float, solution.predictions)), rel=1e-7)


def test_descent_takes_the_papers_steps_and_tends_to_the_minimiser():
    one = Adversarial(eps=0, lam=0, solver="descent", step_scale=1e-3, max_iter=10_500)
    left = np.prod([1 - 2e-3 * min(0.04, 4 / k**0.5) for k in range(1, 10_501)])
    assert one.fit([[0]], [1]).predict([[0]]) == pytest.approx(1 - left, rel=1e-9)
    exact = Adversarial(eps=0.3, lam=0.05, perturbations=DELTAS)
    descended = Adversarial(**exact.get_params() | {"solver": "descent", "max_iter": 3000})
    assert descended.fit(X, Y).predict(X) == pytest.approx(exact.fit(X, Y).predict(X), abs=5e-3)


def test_early_stopping_keeps_noise_out():
    rng = np.random.default_rng(2)
    x = rng.uniform(-3, 3, (80, 1))
    y = np.sin(x[:, 0]) + rng.normal(size=80)
    model = Adversarial("gaussian(10)", eps=0, lam=0, solver="descent", step_scale=50)
    late = model.set_params(max_iter=3000, random_state=0).fit(x, y).score(x, np.sin(x[:, 0]))
    early = model.set_params(early_stopping=True).fit(x, y).score(x, np.sin(x[:, 0]))
    assert model.n_iter_ < 300
    assert early > late


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Augmented(lam=-1), "lam must be"),
        (Augmented(eps=np.nan), "eps must be"),
        (Augmented(perturbations=0), "perturbations must be"),
        (Augmented(perturbations=np.ones((2, 3))), "shape"),
        (Augmented(perturbations=5000), "past the limit"),
        (Augmented("rbf"), "unknown .*'rbf'"),
        (Augmented("-dot(x, z)"), "not positive semidefinite"),
        (Augmented("x1*z2"), "not symmetric"),
        (Augmented("log(dot(x, z))"), "undefined"),
        (Adversarial(solver="decsent"), "'descent'"),
        (Adversarial(lam=0), "needs lam > 0"),
        (Adversarial(early_stopping=True), "needs solver"),
        (Adversarial(solver="descent", step_scale=1e4), "diverges"),
    ],
)
def test_bad_input(model, message):
    with pytest.raises(kl.InputError, match=message):
        model.fit(X, Y)


def test_a_kernel_with_a_kink_predicts_but_has_no_gradient():
    model = Augmented("matern(nu=1/2)", eps=0, lam=0).fit(X, Y)
    assert model.predict(X) == pytest.approx(Y)
    with pytest.raises(kl.InputError, match="not smooth enough"):
        model.gradient(X)


def test_without_the_extra_it_says_how_to_install_it():
    code = "import sys; sys.modules['sklearn'] = None; import kernlemma.estimators"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stderr.splitlines()[-1].endswith("pip install scikit-learn")
