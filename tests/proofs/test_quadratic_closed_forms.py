from dataclasses import replace

import pytest
import sympy as sp
from kernlemma.proofs import lemma_7_8, lemma_7_9, theorem_4
from kernlemma.proofs import theorem_4_steps as steps
from kernlemma.proofs._quadratic import (
    C1,
    UNIT,
    a1,
    a2,
    c,
    fit,
    fit_on_basis,
    m,
    mean_over_ball,
    mse,
    mu,
    n,
    rho,
    symbols,
    v,
)
from sympy import Matrix, Rational, diag, eye, oo

import kernlemma as kl


@pytest.mark.parametrize("ratio", [0, 3, oo])
def test_the_derived_fits_are_the_solvers(ratio):
    X, y, x = [[1, 2, 0], [0, -1, 3]], [2, -1], [Rational(1, 2), Rational(-1, 3), 2]
    options = (
        {"estimator": "ridge"} if ratio is oo else {"estimator": "adversarial-limit", "mu": ratio}
    )
    solved = kl.fit(kl.Problem(kernel="quadratic(a1=2, a2=3)", x=X, y=y, lam=0, **options))
    derived = fit(Matrix(X), Matrix(y), ratio)(Matrix(x)).subs({a1: 2, a2: 3})
    assert float(solved(x)) == pytest.approx(float(derived), rel=1e-13)


def test_means_over_the_disc_are_the_integrals():
    x, (r, angle) = symbols("x", 2), sp.symbols("r angle")
    polynomial = 1 + x[0] ** 2 * x[1] ** 2 + 3 * x[0] ** 4 - x[1] ** 3
    polar = polynomial.subs({x[0]: r * sp.cos(angle), x[1]: r * sp.sin(angle)})
    integral = sp.integrate(sp.expand(r * polar), (r, 0, 1), (angle, 0, 2 * sp.pi))
    assert mean_over_ball(polynomial, x) == integral / sp.pi


def test_the_printed_t2_is_right_for_equal_singular_values():
    assert lemma_7_8.is_flat_at_samples(lemma_7_8.printed_t2([3, 3]), diag(3, 3))


def test_a_wrong_constant_fit_is_refuted(monkeypatch):
    right = lemma_7_8.constant_fit
    monkeypatch.setattr(lemma_7_8, "constant_fit", lambda X, y: right(X, y / 2))
    assert lemma_7_8.part_a_corrected().verdict == "refuted"


def test_a_wrong_closed_form_is_refuted():
    right = lemma_7_8.closed_form(mu)
    for wrong in (lemma_7_8.closed_form(mu / n), replace(right, off_diagonal=-right.off_diagonal)):
        assert lemma_7_8.matches_the_fit(wrong, mu).verdict == "refuted"


def test_a_wrong_mean_square_is_refuted(monkeypatch):
    monkeypatch.setattr(lemma_7_9, "mean_square", lambda d, square, trace: C1 * d + 2 * c * square)
    assert lemma_7_9.in_every_dimension().verdict == "refuted"
    assert lemma_7_9.on_the_ball(2).verdict == "refuted"


def test_a_wrong_slope_is_refuted(monkeypatch):
    right = steps.slope_of_change
    monkeypatch.setattr(steps, "slope_of_change", lambda y, x, d: right(y, d, x))
    assert steps.equation_34_corrected().verdict == "refuted"


def test_a_wrong_error_is_refuted():
    without_trace = (1 - rho) ** 2 * (C1 + 2 * c) * n * (m**2 + v)
    sides = mse(fit_on_basis(oo)), steps.integrated_mse(steps.LABELS, oo)
    assert steps.holds(*sides, without_trace).verdict == "refuted"


def test_the_witnesses_have_their_known_values():
    y = Matrix([1, -1])
    assert (steps.integrated_mse(y, 0), steps.integrated_mse(y, oo)) == (0, Rational(1, 6))
    error = steps.integrated_mse(Matrix([1, -1, 0, 0, 0, 0, 0]), oo, 0)
    assert steps.first_slope(error) == Rational(13, 891)
    assert fit(eye(1), Matrix([1]), 0).coefficients.subs(UNIT) == Matrix([[2, -1]])


def test_the_papers_signs_are_right_for_equal_labels():
    assert steps.error_falls([1, 1], oo, 0)
    assert steps.errs_no_less([1, 1], 0, oo)


def test_some_mu_helps_for_few_samples():
    assert theorem_4.no_mu_helps(least_n=2).verdict == "refuted"


def test_limits():
    assert theorem_4.limit((rho * n**2 + 1) / (2 * n**2 - n)) == rho / 2
    assert theorem_4.limit(v / n) == theorem_4.limit(n - n) == 0
    assert theorem_4.limit(n**2 / (n + 1)) == oo


def test_a_wrong_lipschitz_constant_is_refuted():
    assert theorem_4.has_lipschitz_constant(fit_on_basis(mu), rho).verdict == "refuted"
