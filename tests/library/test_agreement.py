"""Seeded properties that every solver must have, on random problems."""

from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import kernlemma as kl

LINEAR = ["ridge", "augmented", "augmented-linearised", "augmented-limit", "adversarial-limit"]
ESTIMATORS = [*LINEAR, "adversarial", "adversarial-linearised"]
RADIAL = ["gaussian(gamma=1/2)", "inverse_multiquadric()", "matern(nu=7/2)"]
ATOMS = [(2, 0), (-1, 1), (-1, -1)]

quarters = st.integers(-8, 8).map(lambda k: Fraction(k, 4))
few = settings(max_examples=3, phases=[Phase.generate])


@st.composite
def problems(draw, kernels=(*RADIAL, "quadratic(a1=2, a2=1/2)")):
    x = draw(st.lists(st.tuples(quarters, quarters), min_size=2, max_size=3, unique=True))
    return kl.Problem(
        kernel=draw(st.sampled_from(kernels)),
        x=x,
        y=[draw(quarters.filter(bool)) for _ in x],
        eps=Fraction(1, 10 ** draw(st.integers(1, 3))),
        lam=Fraction(1, 10 ** draw(st.integers(1, 5))),
        noise={"atoms": ATOMS},
        at=[("1/3", "1/7")],
        digits=20,
    )


def same(first, second):
    digits = min(first.digits, second.digits)
    pairs = zip((*first.predictions, first.norm), (*second.predictions, second.norm), strict=True)
    with mpmath.workdps(40):
        return all(abs(a - b) <= mpmath.mpf(10) ** (1 - digits) * abs(b) for a, b in pairs)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@few
@given(problems())
def test_the_arithmetics_agree_to_their_stated_digits(estimator, problem):
    enclosed = kl.solve(problem, estimator=estimator)
    for arithmetic in ["mpmath", "float64"] if estimator in LINEAR else ["mpmath"]:
        assert same(kl.solve(problem, estimator=estimator, arithmetic=arithmetic), enclosed)


@pytest.mark.parametrize(
    "estimator",
    [pytest.param(e, marks=[pytest.mark.slow] * (e == "adversarial")) for e in ESTIMATORS],
)
@few
@given(problems(RADIAL), quarters)
def test_a_radial_fit_follows_a_permutation_shift_and_rotation(estimator, problem, shift):
    def moved(points, by):
        return [
            ((3 * a - 4 * b) / Fraction(5) + by, (4 * a + 3 * b) / Fraction(5)) for a, b in points
        ]

    other = problem.replace(
        x=moved(problem.x[::-1], shift),
        y=problem.y[::-1],
        at=moved(problem.at, shift),
        noise={"atoms": moved(ATOMS, 0)},
    )
    assert same(kl.solve(other, estimator=estimator), kl.solve(problem, estimator=estimator))


@pytest.mark.parametrize("estimator", ["ridge", "augmented", "augmented-linearised"])
@few
@given(problems())
def test_the_gradient_of_the_loss_vanishes(estimator, problem):
    """Tested against K_z, the optimality condition is λ·f(z) = mean of residual·K(·, z)."""
    f, K, (z,), eps = kl.fit(problem, estimator=estimator), problem.kernel, problem.at, problem.eps

    def seen(g, x, delta):
        if estimator == "augmented-linearised":
            return g(x, ()) + sum(g(x, [j]) * sp.S(eps * step) for j, step in enumerate(delta))
        size = 0 if estimator == "ridge" else eps
        return g([a + size * step for a, step in zip(x, delta, strict=True)], ())

    with mpmath.workdps(40):
        pull = sum(
            (y - seen(lambda p, dx: sp.S(f(p, dx=dx)), x, delta))
            * seen(lambda p, dx: K(p, z, dx=dx).evalf(40), x, delta)
            for x, y in zip(problem.x, problem.y, strict=True)
            for delta in ATOMS
        )
        assert abs(pull / (len(problem.x) * len(ATOMS)) - sp.S(f(z)) * problem.lam) < 1e-30
