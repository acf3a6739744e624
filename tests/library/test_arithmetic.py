"""The three arithmetics, their linear solves, and the loop that raises the precision."""

import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb, fmpq, fmpq_mat
from mpmath import mpf

import kernlemma as kl
from kernlemma._base.accuracy import Difficulty, Estimate, settle
from kernlemma._base.arithmetic import Balls, Float64, Mpmath, sign
from kernlemma._base.errors import Undecided, Undefined
from kernlemma._base.systems import solve_enclosed
from kernlemma._rkhs.gram import Atom, gram


def shifted_hilbert(size, shift):
    """The matrix, a right side, and the exact solution."""
    matrix = [[Fraction(1, i + j + 1) + shift * (i == j) for j in range(size)] for i in range(size)]
    right = [[Fraction((-1) ** i, 3)] for i in range(size)]
    a, b = (
        fmpq_mat([[fmpq(q.numerator, q.denominator) for q in row] for row in rows])
        for rows in (matrix, right)
    )
    return matrix, right, a.solve(b).entries()


@pytest.mark.parametrize("size", [3, 40])
@pytest.mark.parametrize("decades", [-400, 0, 3, 12, 25])
def test_a_residual_bound_encloses_the_exact_solution_tightly(size, decades):
    shift, balls = Fraction(10) ** -decades, Balls(80)
    matrix, right, exact = shifted_hilbert(size, shift)
    with balls.active():
        solved = solve_enclosed(balls.array(matrix), balls.array(right), balls.number(shift))
    with Balls(400).active():
        allowed = arb(max(map(abs, exact))) * arb(10) ** (max(decades, 0) - 75)
        for ball, value in zip(solved[:, 0], exact, strict=True):
            assert ball.contains(arb(value))
            assert ball.rad() < allowed


def test_mpmath_solves_to_its_precision():
    matrix, right, exact = shifted_hilbert(12, Fraction(1, 100))
    with (arithmetic := Mpmath(60)).active():
        solved = arithmetic.solve(arithmetic.array(matrix), arithmetic.array(right))
        for value, q in zip(solved[:, 0], exact, strict=True):
            assert abs(value * int(q.q) / int(q.p) - 1) < 1e-55


@pytest.mark.parametrize("exponent", [10**4, 2**29 + 2**28, 10**12, 10**30])
def test_mpmath_keeps_entries_of_any_smallness(exponent):
    tiny, one = mpf(2) ** -exponent, mpf(1)
    matrix = np.array([[one, tiny, 0], [tiny, one, tiny], [0, tiny, one]])
    with (arithmetic := Mpmath(30)).active():
        solved = arithmetic.solve(matrix, arithmetic.array([[1], [0], [0]]))
    assert list(solved[:, 0]) == [1, -tiny, tiny**2]


@pytest.mark.parametrize("arithmetic", [Mpmath(30), Balls(30), Float64()])
def test_a_singular_system_is_undecided(arithmetic):
    with arithmetic.active(), pytest.raises(Undecided):
        arithmetic.solve(arithmetic.array([[1, 1], [1, 1]]), arithmetic.array([[1], [2]]))


def test_a_ball_around_zero_has_powers():
    with (balls := Balls(30)).active():
        square = balls.power(arb(0, 1), Fraction(2))
    assert square.is_finite()
    assert square.contains(0)
    assert square.contains(1)


def test_mpmath_refuses_what_is_not_real():
    with pytest.raises(Undefined):
        Mpmath.function("log")(mpf(-1))
    with pytest.raises(Undefined):
        Mpmath.function("log")(mpf(0))


def test_the_sign_of_a_tiny_difference():
    assert sign(sp.log(1 + sp.Rational(1, 10**100))) == 1
    assert sign(sp.erf(30) - 1) == -1


@pytest.mark.parametrize("kind", [Mpmath, Balls])
def test_precision_rises_through_a_cancellation(kind):
    def measure(arithmetic):
        small = arithmetic.number(Fraction(1, 3 * 10**45))
        return [((1 + small) - 1, 0)]

    (estimate,), _ = settle(measure, kind, 30, Difficulty())
    with mpmath.workdps(60):
        assert abs(estimate.middle * 3 * 10**45 - 1) < 1e-30


def test_precision_stops_at_a_cap():
    with pytest.raises(kl.Inconclusive, match="out of reach"):
        settle(lambda _: [(arb(1, 0.1), 0)], Balls, 10, Difficulty())


def test_an_enclosure_survives_being_written():
    with mpmath.workdps(50), Balls(50).active():
        assert arb(Estimate(mpf(1) / 3, mpf("1e-40")).enclosure(20)).contains(arb(1) / 3)


@pytest.mark.parametrize("count", [2, 45])
def test_changing_a_gram_matrix_leaves_the_kept_one_alone(count):
    kernel, atoms = kl.Kernel("gaussian()"), [Atom((Fraction(k),)) for k in range(count)]
    gram(kernel, Float64(), atoms, atoms)[0, 0] = 7
    assert gram(kernel, Float64(), atoms, atoms)[0, 0] == 1


def test_a_tall_gram_matrix_keeps_its_rows_in_order():
    rows, columns = ([Atom((Fraction(k),)) for k in range(n)] for n in (1100, 3))
    matrix = gram(kl.Kernel("linear()"), Float64(), rows, columns)
    assert (matrix == np.outer(range(1100), range(3))).all()


@pytest.mark.parametrize("lam", ["1e-3", "1e-25"])
def test_the_arithmetics_agree_on_a_large_problem(lam):
    draw = random.Random(0)
    problem = kl.Problem(
        kernel="gaussian()",
        x=[Fraction(k, 7) for k in range(25)],
        y=[draw.randint(-9, 9) for _ in range(25)],
        estimator="augmented",
        eps="1e-3",
        lam=lam,
        at=["1/2"],
    )
    certified, rounded = kl.solve(problem), kl.solve(problem, arithmetic="mpmath")
    assert certified.certified
    assert (certified.predictions, certified.norm) == (rounded.predictions, rounded.norm)


def test_a_problem_that_is_too_large_is_refused():
    problem = {"kernel": "gaussian()", "estimator": "ridge", "lam": 1}
    with pytest.raises(kl.InputError, match="at most 1500"):
        kl.solve(problem | {"x": range(1501), "y": range(1501)}, arithmetic="mpmath")
    with pytest.raises(kl.Inconclusive, match="memory"):
        kl.solve(problem | {"x": range(1200), "y": range(1200), "digits": 1000})
