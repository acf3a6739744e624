"""From a problem to its estimator, with the digits that were asked for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import mpmath
import sympy as sp
from flint import fmpq
from mpmath import mpf

from .._base.accuracy import Difficulty, Estimate, Reading, decades, length, magnitude, settle
from .._base.arithmetic import Arithmetic, Balls, Exact, Float64, Mpmath, arithmetic_named
from .._base.display import Displayed
from .._base.errors import Inconclusive, InputError
from .._rkhs.formulas import exact
from .._rkhs.function import Function
from .._rkhs.gram import Atom
from . import linear
from .adversarial.estimators import adversarial, adversarial_linearised
from .fitted import Fitted
from .problem import Problem, from_table, required
from .svm.machine import svm

Source = Problem | Mapping[str, Any] | str | PathLike[str]

_SOLVERS: dict[str, Callable[[Problem, Arithmetic], Fitted]] = {
    "ridge": linear.ridge,
    "augmented": linear.augmented,
    "augmented-linearised": linear.augmented_linearised,
    "augmented-limit": linear.augmented_limit,
    "adversarial": adversarial,
    "adversarial-linearised": adversarial_linearised,
    "adversarial-limit": linear.adversarial_limit,
    "svm": svm,
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Solution(Displayed):
    """An estimator's values, as `kl.solve` returns them.

    Args:
        estimator: Its name.
        predictions: One for each point of `at`.
        norm: In the RKHS.
        digits: The significant digits of each value.
        objective: The minimum, for the estimators that are found by a search.
        gap: Their duality gap, rounded up.
        certified: Whether the digits rest on an enclosure, and not on an estimate.
        enclosures: Balls around the predictions, where they are certified.
        arithmetic: "arb", "mpmath" or "float64".
        working_digits: The precision that it took.
        details: What is particular to the estimator, such as the support vectors.
        notices: Sentences on what was estimated or merged.

    Example:
        >>> import kernlemma as kl
        >>> line = kl.Problem(kernel="dot(x, z)", x=[1], y=[1], lam=2, at=[1], estimator="ridge")
        >>> solution = kl.solve(line, digits=5)
        >>> solution.certified, str(solution.norm)
        (True, '0.33333')
    """

    estimator: str
    predictions: tuple[mpf, ...]
    norm: mpf
    digits: int
    objective: mpf | None = None
    gap: mpf | None = None
    certified: bool
    enclosures: tuple[str, ...] = ()
    arithmetic: str
    working_digits: int
    details: Mapping[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()


def as_problem(source: Source, **changes: Any) -> Problem:
    if isinstance(source, str | PathLike):
        source = Problem.read(source)
    elif isinstance(source, Mapping):
        source = from_table(source, Path())
    elif not isinstance(source, Problem):
        raise InputError(f"expected a problem or a problem file's path, not {source!r}")
    return source.replace(**changes) if changes else source


def fit(problem: Source, /, *, arithmetic: str = "mpmath", **changes: Any) -> Function:
    """The problem's estimator as a `Function` in the RKHS.

    Args:
        problem: A `Problem`, a mapping of its keys, or the path of a problem file.
        arithmetic: "mpmath", or "arb" for digits that rest on an enclosure.
        **changes: Keys that replace the problem's.

    Example:
        >>> import kernlemma as kl
        >>> line = kl.Problem(kernel="dot(x, z)", x=[1], y=[1], lam=2, at=[1], estimator="ridge")
        >>> print(kl.fit(line, lam=1)(3))
        1.5
    """
    posed, kind = as_problem(problem, **changes), arithmetic_named(arithmetic)
    if kind is Float64:
        raise InputError("fit needs an arithmetic whose precision can rise: mpmath or arb")
    if required(posed, "estimator") == "svm":
        raise InputError("an SVM has an intercept, so it is no function of the RKHS: use solve")
    return Function(
        posed.kernel, posed.dimension, kind, difficulty(posed), lambda a: fitted(posed, a).function
    )


def solve(problem: Source, /, *, arithmetic: str = "arb", **changes: Any) -> Solution:
    """The estimator's predictions and norm, as a `Solution` whose digits are all right.

    Args:
        problem: A `Problem`, a mapping of its keys, or the path of a problem file.
        arithmetic: "arb" certifies the digits, "mpmath" estimates them from two precisions, and
            "float64" keeps those of its own that Arb finds right.
        **changes: Keys that replace the problem's.

    Example:
        >>> import kernlemma as kl
        >>> line = kl.Problem(kernel="dot(x, z)", x=[1], y=[1], lam=2, at=[1], estimator="ridge")
        >>> print(kl.solve(line, digits=10).predictions[0])
        0.3333333333
    """
    posed, kind = as_problem(problem, **changes), arithmetic_named(arithmetic)
    digits = min(posed.digits, 16) if kind is Float64 else posed.digits
    estimates, used = settle(
        lambda a: readings(posed, a), Balls if kind is Float64 else kind, digits, difficulty(posed)
    )
    final = fitted(posed, used)
    certified = kind is Balls and final.function.rigorous
    notices = [*final.notices]
    if kind is Float64:
        used = Float64()
        estimates, digits = _judged(posed, estimates, digits)
        notices.append(f"float64 has {digits} digits right, as judged by Arb")
    if not final.function.rigorous and not final.notices:
        notices.append("the kernel's rank on the data was measured, not proved")
    if zeros := [e.radius for e in estimates if e.may_be_zero and e.radius]:
        notices.append(f"a value shown as 0 is below {mpmath.nstr(_rounded_up(2 * max(zeros)), 2)}")
    values, count = [estimate.rounded(digits) for estimate in estimates], len(posed.at)
    return Solution(
        estimator=posed.estimator,
        predictions=tuple(values[:count]),
        norm=values[count],
        digits=digits,
        objective=values[-1] if final.objective else None,
        gap=None if final.gap is None else _rounded_up(mpf(final.gap)),
        certified=certified,
        enclosures=tuple(e.enclosure(digits) for e in estimates[:count] if certified),
        arithmetic=used.name,
        working_digits=used.digits,
        details=final.details,
        notices=tuple(notices),
    )


@lru_cache(maxsize=256)
def fitted(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    with arithmetic.active():
        return _SOLVERS[required(problem, "estimator")](problem, arithmetic)


def readings(problem: Problem, arithmetic: Arithmetic) -> list[Reading]:
    """The predictions, the norm and any objective, at one working precision."""
    found = fitted(problem, arithmetic)
    function, (offset, offset_error) = found.function, found.offset
    with arithmetic.active():
        values = function.readings([Atom(point) for point in problem.at])
        return [
            *((value + offset, error + offset_error) for value, error in values),
            function.norm_reading(),
            *([found.objective] if found.objective else []),
        ]


def difficulty(problem: Problem) -> Difficulty:
    """The digits that the problem's scales can be expected to cost."""
    lost = decades(problem.lam) + 2 * decades(problem.eps) + decades(problem.mu)
    lost += max(map(decades, problem.kernel._formula.atoms(sp.Rational)), default=0)
    # Coordinates that agree in their leading digits cost those digits.
    rough = Mpmath(lost + 30)
    for values in zip(*problem.x, *problem.at, strict=True):
        ordered = _sorted(values, rough)
        span = max(fmpq(1), abs(ordered[0]), abs(ordered[-1]))
        least = min(filter(None, (b - a for a, b in pairwise(ordered))), default=span)
        lost = max(lost, rough.digits - 30 + int(mpmath.log10(_size(span / least))))
    labels, inputs = _sorted(problem.y, rough), chain(problem.y, *problem.x, *problem.at)
    return Difficulty(lost, _size(max(-labels[0], labels[-1])), max(map(length, inputs)))


def _sorted(values: Iterable[Exact], rough: Mpmath) -> list[fmpq]:
    """As FLINT's rationals, which compare and subtract many times faster."""
    ratios = (v if isinstance(v, Fraction) else exact(rough.number(v)) for v in values)
    return sorted(fmpq(*ratio.as_integer_ratio()) for ratio in ratios)


def _size(value: fmpq) -> mpf:
    return magnitude(Fraction(int(value.p), int(value.q)))


def _judged(problem: Problem, truths: list[Estimate], digits: int) -> tuple[list[Estimate], int]:
    """Float64's own values, and how many of their digits are right."""
    values = [mpf(float(value)) for value, _ in readings(problem, Float64())]
    estimates = [
        truth if truth.may_be_zero else Estimate(value, abs(value - truth.middle) + truth.radius)
        for value, truth in zip(values, truths, strict=True)
    ]
    judged = [e for e, truth in zip(estimates, truths, strict=True) if e is not truth]
    # A relative error of 10^-d can be several units in the d-th digit.
    right = min((estimate.correct_digits - 1 for estimate in judged), default=digits)
    if not all(map(mpmath.isfinite, values)) or right < 1:
        raise Inconclusive("float64 gets no digit of this problem right; use arb or mpmath")
    return estimates, int(min(right, digits))


def _rounded_up(bound: mpf) -> mpf:
    return mpf(mpmath.nstr(bound * 1.06, 2), dps=30)
