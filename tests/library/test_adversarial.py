"""The adversarial estimators, against closed forms, another optimiser, and their own proofs."""

import itertools
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from flint import arb
from scipy.optimize import minimize
from scipy.spatial import KDTree

import kernlemma as kl
from kernlemma._base.arithmetic import Balls
from kernlemma._rkhs.gram import Atom
from kernlemma._solvers.adversarial import certificate, exchange, peaks, whole_ball
from kernlemma._solvers.adversarial.balls import Ball, grid
from kernlemma._solvers.adversarial.task import Task
from kernlemma._solvers.solve import fitted

COMMON = {"kernel": "gaussian(gamma=1)", "estimator": "adversarial", "eps": 0.1, "lam": 1e-3}
LINE = kl.Problem(x=[0, 1], y=[1, 2], at=[0.3], **COMMON)
PLANE = kl.Problem(x=[[0, 0], [1, 0.5], [-0.25, 1]], y=[1, 2, -1], at=[[0.3, 0.2]], **COMMON)
LINEARISED = "adversarial-linearised"
TRIANGLE = {"atoms": [[1, 0], [0, 1], [-1, -1]]}


def agree(first, second, digits=28):
    pairs = zip((*first.predictions, first.norm), (*second.predictions, second.norm), strict=True)
    with mpmath.workdps(60):
        return all(abs(a - b) <= mpmath.mpf(10) ** -digits * abs(b) for a, b in pairs)


def is_exactly(value, fraction):
    with mpmath.workdps(60):
        return abs(value - mpmath.mpf(fraction.numerator) / fraction.denominator) < 1e-29


def forget():
    for cache in (fitted, whole_ball._searched, whole_ball._certified):
        cache.cache_clear()


@pytest.mark.parametrize("arithmetic", ["arb", "mpmath"])
@pytest.mark.parametrize("estimator", ["adversarial", LINEARISED])
def test_a_line_through_the_origin(estimator, arithmetic):
    """The loss is (1 - 0.9w)² + λw² for w < 1, and has a kink at w = 1."""
    line = LINE.replace(kernel="linear()", x=[1], y=[1], at=[1], estimator=estimator)
    smooth, kinked = (kl.solve(line, lam=lam, arithmetic=arithmetic) for lam in (1, 0.01))
    assert is_exactly(smooth.predictions[0], Fraction(90, 181))
    assert is_exactly(smooth.objective, Fraction(100, 181))
    assert is_exactly(kinked.predictions[0], Fraction(1))
    assert smooth.certified == (arithmetic == "arb")


@pytest.mark.parametrize("estimator", ["adversarial", LINEARISED])
@pytest.mark.parametrize(
    ("attack", "dual"), [(2, 2), (4, 4 / 3), (1.5, 3), (1, np.inf), ("inf", 1)]
)
def test_a_linear_fit_meets_hoelders_inequality(estimator, attack, dual):
    x, y = np.array(PLANE.x, dtype=float), np.array(PLANE.y, dtype=float)

    def loss(w):
        return np.mean((abs(y - x @ w) + 0.1 * np.linalg.norm(w, dual)) ** 2) + 1e-3 * w @ w

    best = minimize(loss, [1, 1], method="Nelder-Mead", options={"xatol": 1e-11, "fatol": 1e-15})
    found = kl.solve(PLANE, kernel="linear()", attack=attack, estimator=estimator, digits=10)
    assert found.certified
    assert float(found.objective) == pytest.approx(best.fun, rel=1e-8)
    assert float(found.norm) == pytest.approx(np.linalg.norm(best.x), rel=1e-5)


HARD = {
    "constant labels": LINE.replace(y=[1, 1]),
    "one sample": LINE.replace(x=[0], y=[1], lam=1e-12),
    "a residual of 0": LINE.replace(x=[-1, 0, 1], y=[1, 0, -1]),
    "a repeated point": LINE.replace(x=[0, 0, 1], y=[0, 2, 3]),
    "overlapping balls": LINE.replace(x=[0, 0.1, 0.15], y=[0, 2, 3]),
    "wide balls": LINE.replace(eps=2, lam=0.01),
    "quadratic": LINE.replace(kernel="quadratic()", x=[1, 2]),
    "Matern": LINE.replace(kernel="matern(nu=3/2)"),
    "no series in Arb": LINE.replace(kernel="cosh(x*z) + x*z"),
    "irrational": LINE.replace(x=["sqrt(2)", "pi"], eps="1/pi", lam="exp(-5)"),
    "twenty samples": LINE.replace(x=np.arange(20) / 4, y=np.arange(20) % 3),
    "inverse multiquadric": PLANE.replace(kernel="inverse_multiquadric()"),
    "Matern in the plane": PLANE.replace(kernel="matern()", lam=0.01),
    "a box": PLANE.replace(attack="inf"),
    "a diamond": PLANE.replace(attack=1),
    "l4": PLANE.replace(attack=4),
}


@pytest.mark.parametrize("problem", HARD.values(), ids=HARD)
def test_a_grid_of_attacks_comes_close_from_below(problem):
    """Finitely many attacks are a weaker adversary, solved with no search for peaks."""
    if problem.dimension == 1:
        atoms = np.linspace(-1, 1, 101)[:, None]
    else:
        angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
        rim = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        rim /= np.linalg.norm(rim, float(problem.attack or 2), axis=1, keepdims=True) * (1 + 1e-9)
        atoms = np.concatenate([rim * scale for scale in (1, 0.75, 0.5, 0.25)])
    whole = kl.solve(problem)
    grid = kl.solve(problem, attack={"atoms": atoms.round(11)}, digits=8)
    assert whole.certified
    assert whole.gap < 1e-60
    assert -1e-7 < 1 - grid.objective / whole.objective < 3e-3
    assert agree(kl.solve(problem, arithmetic="mpmath"), whole)


def test_tiny_scales_reach_the_limit_formula():
    tiny = PLANE.replace(eps=1e-14, lam=1e-28)
    found = kl.solve(tiny)
    assert found.certified
    assert agree(found, kl.solve(tiny, estimator="adversarial-limit"), digits=25)


@pytest.mark.slow
def test_a_whole_circle_is_worst():
    """By symmetry the fit is the augmented one for noise on the circle, once λ is large enough."""
    one = PLANE.replace(x=[[0, 0]], y=[1], eps=0.01, lam=0.1, digits=12)
    found = kl.solve(one)
    assert found.certified
    assert agree(found, kl.solve(one, estimator="augmented", noise="sphere"), digits=11)


@pytest.mark.slow
def test_attacks_that_fill_a_region_give_few_digits_or_none():
    one = PLANE.replace(kernel="matern(nu=3/2)", x=[[0, 0]], y=[1], eps=0.001, lam=0.01)
    with pytest.raises(kl.Inconclusive, match="fewer digits"):
        kl.solve(one)
    few = kl.solve(one, digits=2, arithmetic="mpmath")
    assert agree(few, kl.solve(one, estimator="ridge"), digits=1)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_a_tangent_plane_with_no_slope_is_ridge(dimension):
    origin = [[0] * dimension]
    found = kl.solve(PLANE, x=origin, y=[1], at=origin, estimator=LINEARISED)
    assert found.certified
    assert is_exactly(found.predictions[0], Fraction(1000, 1001))


def test_a_tangent_plane_with_no_residual_is_the_limit_formula():
    limit = kl.solve(PLANE, estimator="adversarial-limit", mu=0.01, lam=0)
    assert agree(kl.solve(PLANE, estimator=LINEARISED, lam=1e-4), limit)


def test_a_tangent_plane_is_worst_at_a_corner_of_the_box():
    corners = {"atoms": list(itertools.product((1, -1), repeat=2))}
    box, finite = (kl.solve(PLANE, estimator=LINEARISED, attack=a) for a in ("inf", corners))
    assert agree(box, finite)


def test_each_sample_has_its_own_attacks():
    sets = [{"atoms": [2]}, {"atoms": [-1]}]
    ridge = kl.solve(LINE, estimator="ridge", x=[0.2, 0.9])
    assert agree(kl.solve(LINE, attack=sets), ridge)


def test_finite_attacks_need_no_tangents_and_no_floats():
    ends = {"atoms": [-1, 1]}
    assert kl.solve(LINE, kernel="matern(nu=1/2)", attack=ends).certified
    tiny = LINE.replace(eps=1e-20, lam=1e-40)
    assert agree(kl.solve(tiny, attack=ends), kl.solve(tiny))


def test_no_attack_is_ridge_and_no_label_is_zero():
    assert agree(kl.solve(PLANE, eps=0), kl.solve(PLANE, estimator="ridge"))
    nothing = kl.solve(PLANE, y=[0, 0, 0])
    assert (nothing.predictions, nothing.norm, nothing.objective) == ((0,), 0, 0)


@pytest.mark.parametrize(
    ("problem", "certified"),
    [
        (PLANE.replace(attack=TRIANGLE), True),
        (PLANE.replace(estimator=LINEARISED), True),
        (PLANE.replace(attack=TRIANGLE, kernel="quadratic()"), False),
        (LINE.replace(kernel="quadratic()", x=[1, 2], y=[1, 3]), False),
        (LINE.replace(x=[0, 0, 1], y=[0, 2, 3], estimator=LINEARISED), False),
    ],
)
def test_no_penalty_is_the_limit(problem, certified):
    found = kl.solve(problem, lam=0, digits=15)
    assert found.certified == certified
    assert agree(found, kl.solve(problem, lam=1e-25, digits=15), digits=13)


def test_three_dimensions_are_an_estimate():
    space = PLANE.replace(x=[[0, 0, 0], [1, 0, 0]], y=[1, 2], at=[[0.3, 0, 0]], eps=0.01)
    found = kl.solve(space)
    assert not found.certified
    assert "estimate" in found.notices[0]
    assert agree(found, kl.solve(LINE, eps=0.01))


@pytest.mark.parametrize("problem", [LINE, HARD["Matern"], PLANE], ids=["line", "Matern", "plane"])
def test_the_proof_fails_just_below_the_true_maximum(problem):
    task, cap = Task(problem, False), flint.ctx.cap
    found, balls = whole_ball._searched(task, 0), Balls(task.goal(36).digits)
    with balls.active():
        residual = certificate.Residual(task.features(balls), task.ball, found.f, 0, found.peaks)
        residual.prove(found.worst[0] + arb(10) ** -60)
        with pytest.raises(certificate.OutOfReach):
            residual.prove(found.worst[0] - arb(10) ** -60)
        # Told of no peak, it must still not pass over one.
        residual.peaks = []
        with pytest.raises(certificate.OutOfReach):
            residual.prove(found.worst[0] * (1 - 1e-9))
    assert flint.ctx.cap == cap


def test_the_proof_finds_what_the_search_misses(monkeypatch):
    """A search that sees only the balls' ends misses a worst attack inside one, until told."""
    problem, search, grid = LINE.replace(lam=1e-5), whole_ball._search, exchange.on_grid
    expected = kl.solve(problem)

    def blinkered(task, goal, start, *missed):
        with monkeypatch.context() as patch:
            if not missed:
                patch.setattr(exchange, "on_grid", lambda ball, i, _: grid(ball, i, 1)[::2])
                patch.setattr(exchange, "summits", lambda *_: [])
                patch.setattr(peaks, "_stepped", lambda ball, peak, *_: peak)
            return search(task, goal, start, *missed)

    forget()
    monkeypatch.setattr(whole_ball, "_search", blinkered)
    try:
        assert not agree(kl.solve(problem, arithmetic="mpmath"), expected, digits=5)
        assert agree(kl.solve(problem), expected)
    finally:
        forget()


def test_an_answer_does_not_depend_on_earlier_questions():
    forget()
    first = kl.solve(LINE, lam=1e-5)
    forget()
    kl.solve(LINE, lam=1e-5, digits=200)
    assert kl.solve(LINE, lam=1e-5) == first


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lam": 0}, "need lam > 0"),
        ({"arithmetic": "float64"}, "use arb or mpmath"),
        ({"kernel": "matern(nu=1/2)"}, "not smooth enough"),
        ({"kernel": "1 - 3*dist2(x, z)"}, "not positive semidefinite"),
        ({"kernel": "1 - 3*dist2(x, z)", "attack": {"atoms": [1]}}, "not positive semidefinite"),
        ({"kernel": "sqrt(x*z)", "x": [1, 2], "eps": 1.5}, "undefined"),
        ({"x": range(151), "y": [1] * 151}, "up to 300"),
        ({"attack": 0.5}, "from 1 to"),
        ({"attack": "l2"}, "from 1 to"),
        ({"attack": [1, -1]}, "atoms"),
        ({"attack": {"atoms": []}}, "no atoms"),
        ({"attack": {"atoms": [[1, 0]]}}, "dimension 2"),
        ({"attack": {"atoms": [1], "weights": [1]}}, "unknown key"),
        ({"attack": [{"atoms": [1]}] * 3}, "3 sets for 2 samples"),
    ],
)
def test_bad_input_is_named(changes, cause):
    with pytest.raises(kl.InputError, match=cause):
        kl.solve(LINE, **changes)


@pytest.mark.parametrize("problem", [LINE, PLANE.replace(attack=TRIANGLE)], ids=["ball", "finite"])
def test_the_gap_bounds_the_distance_from_the_optimum(problem):
    rough, fine = (fitted(problem, Balls(digits)) for digits in (40, 120))
    with Balls(120).active():
        (a,), (b,) = (found.function.values([Atom(problem.at[0])]) for found in (rough, fine))
        assert 0 < abs(a.mid() - b.mid()) <= rough.function.error < 1e-5


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_grids_neighbours_are_its_nearest_points(dimension):
    nodes, neighbours = grid(Ball(Fraction(2), dimension), 3)
    nearest, _ = KDTree(nodes).query(nodes, 2 * dimension + 1)
    assert np.allclose(np.linalg.norm(nodes[neighbours] - nodes[:, None], axis=2), nearest[:, 1:])


@pytest.mark.parametrize("attack", [2, {"atoms": [[1], [-1]]}], ids=["ball", "finite"])
def test_an_attack_far_below_the_digits_asked_for_still_counts(attack):
    tiny = LINE.replace(eps="1e-200", lam="1e-400")
    assert agree(kl.solve(tiny, attack=attack), kl.solve(tiny, estimator="adversarial-limit"))
