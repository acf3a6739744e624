"""Kernels and samples for measuring the adversarial estimator, and the functions compared."""

from functools import partial

from mpmath import mpf

import kernlemma as kl

from ._distances import with_printed_sign

PAIR = kl.Problem(kernel="gaussian(gamma=1)", x=[0, 1], y=[1, 2])
# The middle sample is a summit, where the interpolant's slope is 0 and the loss has a kink.
HILL = kl.Problem(kernel="gaussian(gamma=1)", x=[-1, 0, 1], y=[1, 2, 1])
# Two samples of a radial kernel would be blind: every attack would lie on the line through them.
PLANE = kl.Problem(kernel="inverse_multiquadric() + linear()", x=[[1, 0], ["1/2", 1]], y=[1, -2])
PARABOLA = kl.Problem(kernel="polynomial(degree=2)", x=[0, 1], y=[1, 2])

ON_THE_LINE = {"Gaussian, p = 1, two samples": PAIR}
WITH_A_SUMMIT = {"Gaussian, p = 1, three samples": HILL}
IN_THE_PLANE = {"inverse multiquadric plus linear, p = 2": PLANE}
DEPENDENT = {"polynomial of degree 2, p = 1, dependent tangents": PARABOLA}

adversarial = partial(kl.fit, estimator="adversarial")
linearised = partial(kl.fit, estimator="adversarial-linearised")
limit = partial(kl.fit, estimator="adversarial-limit")
printed_limit = with_printed_sign(limit)


def interpolating_limit(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    """The g of Proof 7.4, with its sign mended: (12) built on f̂₀ instead of f̂_λ."""
    return limit(problem, mu=lam / eps**2, lam=0)


def round_attack(problem: kl.Problem) -> str | None:
    return None if problem.attack in (None, 2) else "the set of attacks is not the ℓ₂ ball"
