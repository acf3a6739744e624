from fractions import Fraction

import flint
import numpy as np
import pytest
import sympy as sp
from sympy import Matrix, Rational, diag, eye

import kernlemma as kl
from kernlemma import matrices
from kernlemma.matrices import least_singular_value, loewner, norm

GENERIC = Matrix([[1, 2, 0], [3, -1, 4], [2, 2, 5]])  # its norm has degree 6
TINY = Rational(1, 10**80)


def holds(property, **strategies):
    return kl.for_all(property, examples=30, **strategies).verdict == "supported"


def test_singular_values_agree_with_numpy():
    def agree(A):
        values = np.linalg.svd(np.array(A, dtype=float), compute_uv=False)
        pairs = [(norm(A), values[0]), (least_singular_value(A), values[1])]
        return all(abs(ours - Fraction(theirs)) <= norm(A) / 10**12 for ours, theirs in pairs)

    assert holds(agree, A=matrices.rectangular(3, 4, rank=2, decades=0))


def test_ties_are_decided():
    assert norm(3 * GENERIC.T) == 3 * norm(GENERIC)
    assert norm(GENERIC.T * GENERIC) <= norm(GENERIC) ** 2
    assert not norm(GENERIC.T * GENERIC) < norm(GENERIC) ** 2
    assert norm(GENERIC.inv()) >= 1 / least_singular_value(GENERIC)
    assert norm([[1, 1], [0, 1]]) == (1 + sp.sqrt(5)) / 2
    assert (norm([1, 1]) ** 3) ** Fraction(1, 3) == sp.sqrt(2)


@pytest.mark.parametrize("gap", [TINY, TINY**20])
def test_near_ties_are_not_ties(gap):
    assert norm(GENERIC.T) < (1 + gap) * norm(GENERIC)
    assert norm(GENERIC.T) != norm(GENERIC) - gap
    assert not norm([1, gap]) <= 1
    assert ", by " in (norm([1, gap]) <= 1).detail


def test_exact_numbers_work_on_either_side():
    five = norm([3, 4])
    for half in (Rational(1, 2), Fraction(1, 2), 0.5, np.float64(0.5)):
        assert half * five + half == 3
        assert half - five == -4.5
        assert half / five <= half <= five
    assert max(2, five, Rational(9, 2)) is five
    assert sp.pi < five < sp.pi**2
    assert (five <= 10).ratio == (10 >= five).ratio == 0.5  # noqa: SIM300


def test_a_transcendental_tie_is_undecided():
    with pytest.raises(kl.Inconclusive):
        bool(norm([2]) * sp.pi <= 2 * sp.pi)


def test_ill_conditioning_loses_nothing():
    assert least_singular_value(GENERIC * diag(1, TINY, 0)) < 10 * TINY
    assert least_singular_value(diag(1, TINY, 0)) == TINY
    assert norm(sp.zeros(2, 3)) == 0


def test_the_loewner_order_is_exact():
    singular = Matrix([[1, 1], [1, 1]])
    assert loewner(0, singular)
    assert not loewner(TINY, singular)
    assert not loewner(0, diag(0, -1))  # its leading minors are all 0
    assert loewner(singular, 2).ratio == 1
    assert loewner(diag(1, 1), diag(4, 2)).ratio == 0.5
    assert not loewner(diag(1, 2), diag(2, 1))
    assert not loewner(diag(2, 1), diag(1, 2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: norm([[0.1, 1]]), "exact rationals"),
        (lambda: norm([[1, 2], [3]]), "equal rows"),
        (lambda: norm([]), "not a matrix"),
        (lambda: norm([1]) <= 1 / 3, "rounded float"),
        (lambda: norm([1]) <= sp.Rational(1, 3) * 1.0 * sp.sqrt(2), "rounded float"),
        (lambda: norm([1]) / norm([0]), "divides by zero"),
        (lambda: (norm([1]) - 2) ** 0.5, "negative"),
        (lambda: least_singular_value([0]), "zero matrix"),
        (lambda: loewner([[1, 2], [0, 1]], 3), "symmetric"),
        (lambda: loewner(eye(2), eye(3)), "one size"),
        (lambda: matrices.scales(0, 1), "0 < 0"),
        (lambda: matrices.sizes(3, 2), "largest size"),
        (lambda: holds(lambda A: True, A=matrices.rectangular(2, 3, rank=3)), "rank"),
        (lambda: holds(lambda A: True, A=matrices.orthogonal(1000)), "size"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(kl.InputError, match=cause):
        call()


def test_precision_is_left_alone():
    with flint.ctx.workprec(77):
        assert norm(GENERIC.T) == norm(GENERIC)
        assert flint.ctx.prec == 77


@pytest.mark.parametrize("rank", [0, 1, 3])
def test_rank_is_exact(rank):
    drawn = matrices.rectangular(4, 3, rank=rank, decades=30)
    assert holds(lambda A: A.shape == (4, 3) and A.to_DM().rank() == rank, A=drawn)


def test_structure_is_exact():
    size = matrices.sizes(1, 4)
    assert holds(lambda Q: eye(Q.rows) == Q.T * Q, Q=matrices.orthogonal(size))
    assert holds(lambda A: A.is_positive_definite, A=matrices.positive_definite(size, decades=9))
    assert holds(lambda A: loewner(0, A), A=matrices.positive_semidefinite(size))
    assert holds(lambda B: (GENERIC[:, :1].T * B).is_zero_matrix, B=perpendicular(GENERIC[:, :1]))
    assert holds(lambda B: sp.zeros(3, 2) == B, B=perpendicular(GENERIC))
    assert holds(
        lambda A, x: A.cols == x.rows, A=matrices.symmetric(size), x=matrices.rectangular(size, 1)
    )
    assert holds(lambda s: Rational(3, 200) <= s <= 45, s=matrices.scales(0.015, 45))


def perpendicular(A):
    return matrices.orthogonal_to(A, 2)


@pytest.mark.parametrize(
    ("strategy", "is_tame"),
    [
        (matrices.symmetric(2), lambda x: loewner(0, x) or loewner(x, 0)),
        (matrices.positive_semidefinite(2), lambda x: x.det() != 0),
        (matrices.orthogonal(3), lambda x: x.det() == 1),
        (matrices.orthogonal(3), lambda x: x == x.T),
        (perpendicular(GENERIC[:, :1]), lambda x: x.rank() < 2),
        (matrices.rectangular(3, 3, rank=3, decades=20), lambda x: norm(x) * norm(x.inv()) < 1e15),
        (matrices.scales(), lambda x: x > 1e-10),
    ],
)
def test_strategies_reach_the_awkward_cases(strategy, is_tame):
    assert kl.for_all(is_tame, x=strategy).verdict == "refuted"
