import math
from fractions import Fraction

import numpy as np
import pytest
from kernlemma.numerics import quadratic_kernel as measured
from kernlemma.proofs import _quadratic as exact
from sympy import Matrix, Rational, eye, oo


def test_the_formula_that_is_measured_is_the_one_that_is_proved():
    y, x = [3, -1, 2], [Fraction(1, 2), Fraction(-1, 3), 2, 5]
    derived = exact.fit(eye(3, 4), Matrix(y), 7)(Matrix(x)).subs({exact.a1: 2, exact.a2: 3})
    assert derived == Rational(measured.closed_form(y, 2, 3, 7, x))


def test_the_estimator_rejects_a_wrong_formula():
    def swapped(y, a1, a2, mu, x):
        return measured.closed_form(y, a2, a1, mu, x)

    assert measured.estimator_tends_to(swapped, [1, -1], 2, 1).verdict == "refuted"


def lipschitz(f):
    """The greatest ‖b + 2Mx‖ on the sphere, by ascent from many starts."""
    b, M = (np.array(part.subs(exact.UNIT), dtype=float) for part in (f.b, f.M))
    x = np.random.default_rng(0).normal(size=(len(b), 50))
    for _ in range(300):
        x = M @ (b + 2 * M @ x)
        x /= np.linalg.norm(x, axis=0)
    return np.linalg.norm(b + 2 * M @ x, axis=0).max()


@pytest.mark.parametrize("y", [[1, -1, 2], [1] * 15 + [-1] * 5, [1, -1] * 6])
def test_the_bounds_enclose_the_lipschitz_constants(y):
    bounds = measured.lipschitz_bounds(len(y), np.mean(y), np.var(y), max(y), 1 / 2)
    for mu, (low, high) in zip((0, oo), bounds, strict=True):
        assert low <= lipschitz(exact.fit_on_basis(mu).written_out(Matrix(y), len(y))) <= high


def test_a_wrong_probability_is_refuted():
    assert measured.has_probability(lambda rho: math.erfc(rho)).verdict == "refuted"


def test_vectors_in_few_dimensions_are_not_nearly_orthogonal():
    assert measured.is_nearly_orthonormal(3, np.random.default_rng(0), 100).mean() < 0.5


def test_the_secular_equation_gives_the_lipschitz_constant():
    y = [1, -1, 2]
    g0 = exact.fit_on_basis(0).written_out(Matrix(y), len(y))
    assert measured.lipschitz_on_the_way(np.array(y), 1 / 2, 1) == pytest.approx(lipschitz(g0))
