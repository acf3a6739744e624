"""The adversarial estimators (6), (13) and (19), each with the duality gap that bounds its error.

The attacks are sought on Arb's midpoints whichever arithmetic is asked for. On Arb their gap is
then proved; on mpmath the gap over a ball is left as the search measured it.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..._base.arithmetic import Arithmetic, Balls, Exact, Float64
from ..._base.errors import InputError
from ..._rkhs.expansion import Expansion
from ..._rkhs.kernel import polynomial_degree
from .. import linear
from ..fitted import Fitted
from ..noise import Noise
from ..problem import Problem, required
from . import finite, whole_ball
from .attack import FiniteSets
from .dual import Bracket
from .task import Task

_SPARE_DIGITS = 15  # the ladder of precisions overshoots what is needed by about as many


def adversarial(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(6) and (19): the mean over the samples of the worst squared error."""
    return _fit(problem, arithmetic, linearised=False)


def adversarial_linearised(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(13): as (6), with f replaced by its tangent plane at each sample."""
    return _fit(problem, arithmetic, linearised=True)


def _fit(problem: Problem, arithmetic: Arithmetic, *, linearised: bool) -> Fitted:
    eps, lam = required(problem, "eps"), required(problem, "lam")
    if isinstance(arithmetic, Float64):
        raise InputError(f"{problem.estimator} needs more digits than float64: use arb or mpmath")
    if not any(problem.y):
        nothing = Expansion(problem.kernel, arithmetic, (), arithmetic.array([]))
        return Fitted(nothing, objective=(arithmetic.number(0), 0), gap=0)
    if not eps:
        origin = {"atoms": [[0] * problem.dimension]}
        problem = problem.replace(eps=1, attack=origin)
    if not lam:
        return _ridgeless(problem, arithmetic, linearised)
    task = Task(problem, linearised)
    accuracy = max(arithmetic.digits - task.lost_digits - _SPARE_DIGITS, arithmetic.digits // 4)
    if isinstance(problem.attack, FiniteSets):
        return _rounded(*finite.solve(task, accuracy), None, lam, arithmetic)
    # Questions that differ only in these keys share their searches.
    task = replace(task, problem=problem.replace(estimator=None, noise=None, at=(), digits=1))
    found = whole_ball.solve(task, accuracy, prove=isinstance(arithmetic, Balls))
    return _rounded(*found, lam, arithmetic)


def _rounded(
    function: Expansion, bounds: Bracket, notice: str | None, lam: Exact, arithmetic: Arithmetic
) -> Fitted:
    """The result in the arithmetic that was asked for. The objective is 2λ-strongly convex."""
    balls = function.arithmetic
    with balls.active():
        error = (bounds.gap / balls.number(lam)).sqrt().upper()
    convert: Any = (lambda ball: ball) if isinstance(arithmetic, Balls) else balls.midpoint
    coefficients = np.array(list(map(convert, function.coefficients)), dtype=object)
    rounded = replace(function, arithmetic=arithmetic, coefficients=coefficients)
    return Fitted(
        rounded.with_error(0 if error.is_zero() else convert(error), notice is None),
        objective=(convert(bounds.dual), convert(bounds.gap)),
        gap=balls.midpoint(bounds.gap),
        notices=(notice,) if notice else (),
    )


def _ridgeless(problem: Problem, arithmetic: Arithmetic, linearised: bool) -> Fitted:
    """The limit as λ → 0, which exists where the attacks span finitely many dimensions."""
    is_finite = isinstance(problem.attack, FiniteSets)
    if polynomial_degree(problem.kernel, problem.dimension) is None:
        if not (is_finite or linearised):
            raise InputError(
                "attacks over a ball need lam > 0, unless the kernel is a polynomial: as lam "
                "tends to 0 the norm in general grows without bound"
            )
        noise: Any = None
        if is_finite:
            sets = map(problem.attack.of, range(len(problem.x)))
            noise = [Noise(problem.dimension, s, (Fraction(1, len(s)),) * len(s)) for s in sets]
        solver = linear.augmented_linearised if linearised else linear.augmented
        mean = solver(problem.replace(noise=noise), arithmetic)
        # Independent functionals meet every label, and then the worst error is 0 like the mean.
        if mean.function.rigorous and not mean.notices:
            return replace(mean, objective=(arithmetic.number(0), 0), gap=0)
    # The norm loses twice the digits of 1/λ, and the limit is missed by about λ.
    depth = arithmetic.digits // 4
    coarse, fine = (
        _fit(problem.replace(lam=Fraction(1, 10**k)), arithmetic, linearised=linearised).function
        for k in (depth - 2, depth)
    )
    drift = (fine + coarse.scaled(-1)).norm()
    notice = "lam = 0 is taken as a limit, whose error is estimated from two small values of lam"
    return Fitted(fine.with_error(drift, False), notices=(notice,))
