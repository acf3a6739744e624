"""The RKHS distance between two estimators, and its rate in ε and λ."""

from collections.abc import Callable
from typing import Any

from mpmath import mpf

import kernlemma as kl

DECADES = (6, 14)
# On ill-conditioned data a bounded ratio can grow for dozens of decades before it levels off.
DEEPER = ((50, 90), (240, 400))

Estimator = Callable[..., kl.Function]
Check = Callable[..., kl.Result]  # of a problem, and optionally of the decades to sweep


def with_printed_sign(limit: Estimator) -> Estimator:
    """(8) and (12) as printed add to ridge the term that the corrected formulas subtract."""

    def printed(problem: kl.Problem, eps: mpf, lam: mpf) -> kl.Function:
        ridge = kl.fit(problem, estimator="ridge", lam=lam)
        return ridge + (ridge - limit(problem, eps=eps, lam=lam))

    return printed


def distance(problem: kl.Problem, left: Estimator, right: Estimator) -> Callable[[mpf, mpf], mpf]:
    return lambda eps, lam: (
        left(problem, eps=eps, lam=lam) - right(problem, eps=eps, lam=lam)
    ).norm()


def distance_rate(left: Estimator, right: Estimator, bound: str, **options: Any) -> Check:
    return lambda problem, decades=DECADES: kl.rate(
        distance(problem, left, right), bound, decades=decades, **options
    )
