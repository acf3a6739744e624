import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import kernlemma as kl
from kernlemma._solvers.svm import dual

XOR = kl.Problem(
    kernel="(dot(x, z) + 1)^2",
    estimator="svm",
    x=[[1, 1], [-1, -1], [1, -1], [-1, 1]],
    y=[-1, -1, 1, 1],
    at=[[2, 3], [0, 0]],
)
IRIS, SPECIES = load_iris(return_X_y=True)


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath", "float64"])
def test_xor_is_exact(arithmetic):
    solution = kl.solve(XOR, arithmetic=arithmetic)
    assert solution.details["multipliers"] == (Fraction(1, 8),) * 4
    assert set(solution.details["certificate"].values()) == {"0"}
    peer = SVC(kernel="poly", degree=2, gamma=1, coef0=1, C=1e6, tol=1e-9)
    peer.fit(np.array(XOR.x, dtype=float), np.array(XOR.y, dtype=int))
    assert solution.predictions == (-6, 0)
    assert peer.decision_function(np.array(XOR.at, dtype=float)) == pytest.approx([-6, 0], abs=1e-6)
    assert abs(peer.dual_coef_[0]) == pytest.approx([1 / 8] * 4, abs=1e-6)


def test_sixty_digits_against_a_closed_form():
    solution = kl.solve(XOR, kernel="gaussian()", digits=60)
    with mpmath.workdps(80):
        alpha = 1 / (1 - mpmath.exp(-4)) ** 2
        assert solution.details["multipliers"] == (mpmath.nstr(alpha, 60, strip_zeros=False),) * 4
        assert abs(solution.objective - 2 * alpha) < 1e-59
    assert solution.certified
    assert solution.gap < 1e-120


@pytest.mark.parametrize(
    ("rows", "kernel", "options", "penalty"),
    [
        (slice(0, 100), "linear()", {"kernel": "linear"}, None),
        (slice(0, 100), "gaussian(1/2)", {"gamma": 0.5}, None),
        (slice(50, 150), "linear()", {"kernel": "linear"}, 1),
        (slice(50, 150), "linear()", {"kernel": "linear"}, 0.001),
        (slice(50, 150), "gaussian(1/2)", {"gamma": 0.5}, 10),
    ],
)
def test_iris_agrees_with_scikit_learn(rows, kernel, options, penalty):
    x, y = IRIS[rows], SPECIES[rows]
    solution = kl.solve(XOR, kernel=kernel, x=x, y=y, penalty=penalty, at=IRIS[::10])
    peer = SVC(C=penalty or 1e8, tol=1e-9, **options).fit(x, y)
    ours = np.array(solution.predictions, dtype=float)
    assert ours == pytest.approx(peer.decision_function(IRIS[::10]), abs=1e-3)
    assert "taken as 1" in solution.notices[0]


POINTS = st.tuples(st.integers(-2, 2), st.integers(-2, 2))


@settings(max_examples=40)
@given(
    st.lists(POINTS, min_size=1, max_size=5),
    st.lists(POINTS, min_size=1, max_size=5),
    st.sampled_from([None, Fraction(1, 10), Fraction(7)]),
)
def test_degenerate_data_gives_the_kkt_conditions_or_a_witness(positives, negatives, penalty):
    x, y = np.array(positives + negatives), np.array([1] * len(positives) + [-1] * len(negatives))
    try:
        details = kl.solve(XOR, kernel="linear", x=x, y=y, penalty=penalty).details
    except kl.InputError as error:
        refusal = str(error)
    else:
        alpha = np.array(details["multipliers"])
        margins = y * (x @ ((alpha * y) @ x) + details["intercept"])
        assert alpha @ y == 0
        assert all((alpha >= 0) & (alpha <= (penalty or np.inf)))
        assert all((margins >= 1) | (alpha == penalty))
        assert all((margins <= 1) | (alpha == 0))
        return
    assert penalty is None
    if not set(positives) & set(negatives):
        weights = np.zeros(len(y), dtype=object)
        for weight, number in re.findall(r"([\d/]+)·Φ\(point (\d+)\)", refusal):
            weights[int(number) - 1] = Fraction(weight)
        assert (weights.sum(), weights @ y, *(weights * y) @ x) == (2, 0, 0, 0)


def test_the_float_guess_is_only_a_guess(monkeypatch):
    problem = XOR.replace(
        kernel="gaussian(1/3)", x=IRIS[60:120:3], y=SPECIES[60:120:3], at=IRIS[:1]
    )
    guided = kl.solve(problem, penalty=2)
    monkeypatch.setattr(dual, "_guess", lambda gram, y, penalty: (np.zeros(len(y)), [0]))
    assert kl.solve(problem, penalty=2, lam=0).predictions == guided.predictions


def test_a_search_that_stops_early_is_not_certified(monkeypatch):
    monkeypatch.setattr(dual.ActiveSet, "minimise", lambda self: self.alpha / 2)
    with pytest.raises(kl.Inconclusive):
        kl.solve(XOR, kernel="polynomial(2, 3)")


def test_a_margin_far_below_float64():
    solution = kl.solve(XOR, kernel="linear", x=[0, 1, "1 + 1e-40"], y=[-1, -1, 1], at=[1])
    assert solution.details["multipliers"] == (0, 2 * 10**80, 2 * 10**80)


@pytest.mark.parametrize(
    ("kernel", "x"), [("pi*linear", [0, 1, "1 + 1e-300"]), ("exp(x*z)", [50, 1, 30])]
)
def test_a_thin_margin_is_not_taken_for_none(kernel, x):
    assert kl.solve(XOR, kernel=kernel, x=x, y=[-1, -1, 1], at=x[1:]).predictions == (-1, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kernel": "linear"}, r"1/2·Φ\(point 3\) \+ 1/2·Φ\(point 4\) = 1/2·Φ\(point 1\)"),
        ({"kernel": "pi*linear"}, "cannot be separated.*to within"),
        ({"kernel": "gaussian", "x": [[0, 1]] * 4}, "points 1 and 3"),
        ({"y": [1, 1, 1, 1]}, "two classes"),
        ({"y": [0, 1, 2, 1]}, "two classes"),
        ({"penalty": 0}, "positive"),
        ({"kernel": "-dot(x, z)"}, "not positive semidefinite"),
        ({"kernel": "dot(x, z) - 1e-200", "penalty": 1}, "not positive semidefinite"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(kl.InputError, match=message):
        kl.solve(XOR, **changes)


def test_fit_does_not_drop_the_intercept():
    with pytest.raises(kl.InputError, match="intercept"):
        kl.fit(XOR)


def test_problem_file(command, tmp_path):
    path = tmp_path / "svm.toml"
    path.write_text('kernel = "linear()"\nestimator = "svm"\nx = [1, 4]\ny = [-1, 1]\nat = [7]\n')
    record = command("solve", path, "--digits", 3, "--json").json
    assert record["predictions"] == ["3.00"]
    assert record["details"]["multipliers"] == ["2/9", "2/9"]
    assert record["details"]["intercept"] == "-5/3"
