"""The hunt finds a counterexample to a plausible false statement, without being given one."""

import tempfile
from dataclasses import replace
from functools import partial

import mpmath
import pytest
from kernlemma.numerics import _hypotheses as assuming
from kernlemma.numerics import _problems, theorem_1b, theorem_2a, theorem_2b, two_points
from kernlemma.numerics._estimators import augmented_limit, gradient
from kernlemma.numerics._hunt import Hunt, _is_round, witness
from kernlemma.numerics._measured import close, less

import kernlemma as kl


@pytest.fixture(autouse=True)
def witnesses_are_saved_here(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def has_few_samples(problem):
    return less(len(problem.x), 1.5, "samples")


def test_a_witness_is_shrunk_and_saved_as_a_problem_file():
    result = Hunt(has_few_samples).run(replay=False)
    saved = kl.Problem.read(result.witness["file"])
    assert (result.verdict, len(saved.x), saved.dimension) == ("refuted", 2, 1)
    assert saved.y == (0, 0)


def test_known_witnesses_are_replayed_first():
    result = Hunt(lambda problem: less(problem == witness("flat-sample"), 0.5, "")).run()
    assert "flat-sample.toml" in result.evidence[0]


def test_a_hunt_that_settles_nothing_is_no_pass():
    def gives_up(problem):
        raise kl.Inconclusive("the solver gave up")

    assert Hunt(gives_up, size=1).run(replay=False).verdict == "inconclusive"
    assert Hunt(has_few_samples, [lambda _: "never"], size=1).run().verdict == "inconclusive"


def test_the_coincidences_are_solved_for():
    drawn = [_problems.recipe(0, index) for index in range(30)]
    flat = [each.problem() for each in drawn if each.labels == "flat at a sample"]
    assert all(map(assuming.sloped, flat))  # which names the failure
    assert any(any(problem.y) for problem in flat)
    assert not any(assuming.centred_noise(each.problem()) for each in drawn)


def g0_is_flat(problem):
    g0 = augmented_limit(problem, mu=0, lam=0)
    return less(max(mpmath.norm(gradient(g0, x)) for x in problem.x), 1e-9, "the slope of g₀")


def has_the_limits_mse(problem):
    *_, d = two_points.geometry(problem)
    mse = two_points.mse(augmented_limit(problem, mu=0, lam=0), problem)
    return close(mse, 2 * d**2 / 105, 0.01, "MSE(g₀)")


FALSE = {
    "2(a) with only its sign mended": theorem_2a.SIGN_MENDED.hunt(),
    "2(a) at the rate ε⁴/λ + λ": replace(theorem_2a.SHARP, bound="eps^4/lam + lam").hunt(),
    "2(a) at that rate, for analytic kernels and no flat sample": replace(
        theorem_2a.SLOPED,
        bound="eps^4/lam + lam",
        hypotheses=(assuming.analytic_kernel, *theorem_2a.SLOPED.hypotheses),
    ).hunt(),
    "1(b) at λ/ε² + ε² for symmetric noise, without a third derivative": replace(
        theorem_1b.SYMMETRIC,
        hypotheses=(assuming.smooth_kernel, *theorem_1b.SYMMETRIC.hypotheses[1:]),
    ).hunt(),
    "2(b) at λ/ε² + ε², without a third derivative": replace(
        theorem_2b.SHARP, bound=theorem_2b.SMOOTH.bound
    ).hunt(),
    "MSE(f̂₀) ~ 8q²/15": replace(
        two_points.TAYLOR_TERMS,
        check=partial(
            two_points.as_they_close,
            partial(two_points.beyond_the_taylor_terms, cubic=False),
            "h^3",
        ),
    ),
    "the Gaussian's thresholds for every kernel": replace(
        two_points.BEST_LAMBDA,
        hypotheses=(assuming.analytic_kernel, *two_points.BEST_LAMBDA.hypotheses),
        setting=two_points.closed_in,
    ),
    "g₀ is flat at every sample": Hunt(g0_is_flat, theorem_1b.PRINTED.hypotheses),
    "MSE(g₀) = (y₂ − y₁)²/210 at any distance": replace(
        two_points.OVERFITTING, check=has_the_limits_mse, setting=partial(two_points.closed_in, h=1)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("statement", FALSE)
def test_a_false_statement_is_refuted_on_a_generated_problem(statement):
    hunt = FALSE[statement]
    result = hunt.run(thorough=True, replay=False)
    assert result.verdict == "refuted"
    assert hunt.check(kl.Problem.read(result.witness["file"])).verdict == "refuted"


@pytest.mark.parametrize(
    ("kernel", "x", "left_out"),
    [
        ("matern(nu=5/2)", [[1, 2], [1, 2]], True),
        ("matern(nu=5/2)", [[1, 2], [1, 3]], False),
        ("polynomial(degree=2)", [[1, 2], [1, 2]], False),
    ],
)
def test_a_problem_whose_worst_attacks_fill_a_circle_is_left_out(kernel, x, left_out):
    assert _is_round(kl.Problem(kernel=kernel, x=x, y=[1, 1])) == left_out
