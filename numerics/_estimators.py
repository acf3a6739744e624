"""The functions that the theorems compare, and the RKHS distance between two of them.

The linear estimators run on Arb. An adversarial one runs on mpmath, because on Arb each fit would
also prove its duality gap, which a sweep does not need. A difference is computed in the arithmetic
of its left side.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import mpmath
from mpmath import mpf

import kernlemma as kl

Estimator = Callable[..., kl.Function]  # of a problem, eps, lam, and any options of `kl.fit`

_linear = partial(kl.fit, arithmetic="arb")
ridge = partial(_linear, estimator="ridge")
augmented = partial(_linear, estimator="augmented")
augmented_linearised = partial(_linear, estimator="augmented-linearised")
augmented_limit = partial(_linear, estimator="augmented-limit")
adversarial = partial(kl.fit, estimator="adversarial")
adversarial_linearised = partial(kl.fit, estimator="adversarial-linearised")
adversarial_limit = partial(_linear, estimator="adversarial-limit")


def interpolating_limit(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
    """The g of Proof 7.4, with its sign mended: (12) built on f̂₀ instead of f̂_λ."""
    with mpmath.extradps(-3 * int(mpmath.log10(eps))):  # a rounded μ would move g
        return adversarial_limit(problem, mu=lam / eps**2, lam=0)


def with_printed_sign(limit: Estimator) -> Estimator:
    """(8) and (12) as printed add to ridge the term that the corrected formulas subtract."""
    return lambda problem, eps, lam: 2 * ridge(problem, lam=lam) - limit(problem, eps=eps, lam=lam)


def at_zero(limit: Estimator) -> Estimator:
    """g₀, whatever ε and λ are."""
    return lambda problem, eps, lam: limit(problem, mu=0, lam=0)


def projected(estimator: Estimator) -> Estimator:
    """Its projection on Span(K_X, T_X)."""
    return lambda problem, **options: estimator(problem, **options).project(problem.x, order=1)


def gradient(f: kl.Function, x: tuple[Any, ...]) -> list[mpf]:
    return [f(x, dx=[j]) for j in range(len(x))]


@dataclass(frozen=True)
class Distance:
    left: Estimator
    right: Estimator

    def __call__(self, problem: kl.Problem, eps: mpf, lam: mpf, **options: str) -> mpf:
        left = self.left(problem, eps=eps, lam=lam, **options)
        return (left - self.right(problem, eps=eps, lam=lam)).norm()
