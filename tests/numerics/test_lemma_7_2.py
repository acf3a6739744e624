from functools import partial

import pytest
from kernlemma.numerics import lemma_7_2 as lemma
from sympy import Matrix, Rational, diag

import kernlemma as kl
from kernlemma._base.settings import Settings, using
from kernlemma.matrices import arguments, least_singular_value, norm

SMALL = partial(lemma.systems, largest=3, decades=0)


def test_ridge_solves_a_known_problem():
    assert lemma.ridge(Matrix([1, 2]), 1) * Matrix([1, 2]) == Matrix([Rational(5, 6)])


@pytest.mark.parametrize("product", ["", "AᵀB", "ABᵀ"])
def test_the_draws_meet_the_hypotheses(product):
    def meets(A, B, y):
        vanishing = {"": 0 * A, "AᵀB": A.T * B, "ABᵀ": A * B.T}[product]
        rank = A.to_DM().rank()
        return vanishing.is_zero_matrix and 0 < rank == A.row_join(y).to_DM().rank() < A.rows

    assert kl.for_all(meets, lemma.systems(product), examples=40)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_any_seed_finds_a_small_divergent_case(seed):
    with using(Settings(seed=seed)):
        printed_b = lemma.stays_bounded(lemma.part_b_path, SMALL("ABᵀ", square=True))
        results = [lemma.part_a_uniformly(), printed_b]
    for result in results:
        assert result.verdict == "refuted"
        assert max(map(abs, arguments(result.witness, "A")["A"])) == 1


def test_the_corrected_part_b_does_not_diverge():
    path = partial(lemma.part_b_path, printed=False)
    assert lemma.stays_bounded(path, SMALL("AᵀB")).verdict == "supported"


def test_a_known_witness_leaves_an_error_of_a_half():
    A, B, y = diag(1, 0), Matrix([[0, 0], [1, 1]]), Matrix([1, 0])
    error, _ = lemma.part_b_path(A, B, y, Rational(1, 10**10))
    assert abs(norm(error) - 0.5) < 1e-15


@pytest.mark.parametrize(
    ("bound", "cases", "factor"),
    [
        (lambda **case: lemma.part_a_bounds(**case)["the explicit bound"], SMALL(), 4),
        (lambda **case: lemma.part_a_bounds(**case)["the tighter bound"], SMALL(), 1.5),
        (lemma.uniform_bound, SMALL(), 4),
        (lemma.part_b_bound, SMALL("AᵀB"), 1.5),
        (lemma.operator_bound, lemma.with_a_remainder(largest=3, decades=0), 8),
        (lemma.equation_25_bound, lemma.blocks(), 4),
    ],
)
def test_a_smaller_constant_is_refuted(bound, cases, factor):
    def improved(**case):
        return (bound(**case).ratio or 0) <= 1 / factor

    assert kl.for_all(improved, cases, **lemma.SCALES).verdict == "refuted"


def test_part_a_needs_its_term_in_lambda():
    def without(A, B, y, eps, lam):
        x_hat = lemma.ridge(A, lam) * y
        error = norm(lemma.ridge(A + eps * B, lam) * y - x_hat)
        return error <= 100 * norm(x_hat) * eps * norm(B) / least_singular_value(A)

    assert kl.for_all(without, SMALL(), examples=1000, **lemma.SCALES).verdict == "refuted"


def test_part_b_needs_its_hypothesis():
    assert kl.for_all(lemma.part_b_bound, SMALL(), **lemma.SCALES).verdict == "refuted"
