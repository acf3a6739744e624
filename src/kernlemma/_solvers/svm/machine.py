"""The maximum-margin classifier, or a witness that there is none."""

from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from flint import arb, fmpq

from ..._base.accuracy import length
from ..._base.arithmetic import Arithmetic, Array, Balls, sign
from ..._base.errors import InputError, Undecided
from ..._rkhs.expansion import Expansion
from ..._rkhs.gram import Atom, Rationals, gram
from ..._rkhs.points import describe
from ..._rkhs.span import require_positive
from ..fitted import Fitted
from ..problem import Problem
from .certificate import certify, details, fraction
from .dual import ActiveSet, Unbounded

MAX_SAMPLES = 1000
# Hulls that still seem to meet at this precision, beyond the inputs' own, are refused.
_HULL_DIGITS = 500


def svm(problem: Problem, arithmetic: Arithmetic) -> Fitted:
    """(20)-(22): f = Σ αᵢyᵢK(xᵢ, ·) + b, with a hard margin, or a soft one if `penalty` is set."""
    y, notices = _labels(problem)
    # The gap bounds the square of the error, so the search takes twice the digits.
    balls = Balls(2 * arithmetic.digits + 20)
    atoms = [Atom(x) for x in problem.x]
    with balls.active():
        exact = _exactly(problem)
        matrix, alpha = exact or _approximately(problem, balls)
        penalty = _penalty(problem, balls)
        found = certify(matrix, y, alpha, penalty)
        gap = arb(found.gap).abs_upper()
        distance = (2 * gap).sqrt().abs_upper()
        # b is a mean of two order statistics of yᵢ - w(xᵢ), so it errs by no more than w(xᵢ) does.
        reach = max(arb(entry).abs_upper() for entry in matrix.diagonal()).sqrt()
        offset, dual = arb(found.offset), arb(found.dual)
        errors = distance, offset.rad() + distance * reach, dual.rad() + gap
        function_error, offset_error, dual_error = (
            arithmetic.number(fraction(error.abs_upper())) for error in errors
        )
        if exact:
            offset, dual, offset_error, dual_error = found.offset, found.dual, 0, 0
        shown = details(matrix, y, alpha, penalty, found, problem.digits)
    support = np.flatnonzero(alpha != 0)
    coefficients = arithmetic.array([fraction(y[i] * alpha[i]) for i in support])
    function = Expansion(
        problem.kernel, arithmetic, tuple(atoms[i] for i in support), coefficients, function_error
    )
    return Fitted(
        function,
        objective=(arithmetic.number(fraction(dual)), dual_error),
        gap=balls.midpoint(gap),
        offset=(arithmetic.number(fraction(offset)), offset_error),
        details=shown,
        notices=notices,
    )


def _labels(problem: Problem) -> tuple[Array, tuple[str, ...]]:
    classes = list(dict.fromkeys(problem.y))
    if len(classes) != 2:
        raise InputError(f"svm needs two classes, such as 1 and -1, but y has {len(classes)}")
    if len(problem.y) > MAX_SAMPLES:
        raise InputError(f"svm takes at most {MAX_SAMPLES} samples, not {len(problem.y)}")
    low, high = classes[:: sign(classes[1] - classes[0])]
    notice = f"the label {high} is taken as 1, and {low} as -1"
    y = np.array([1 if label == high else -1 for label in problem.y], dtype=object)
    return y, () if (low, high) == (-1, 1) else (notice,)


def _penalty(problem: Problem, balls: Balls) -> Any:
    if isinstance(problem.penalty, Fraction):
        return fmpq(*problem.penalty.as_integer_ratio())
    return problem.penalty and balls.number(problem.penalty)


@lru_cache(maxsize=4)
def _exactly(problem: Problem) -> tuple[Array, Array] | None:
    """K and α as rationals, if K is rational."""
    atoms = [Atom(x) for x in problem.x]
    if problem.penalty is None:
        labels: dict[Atom, int] = {}
        for k, atom in enumerate(atoms):
            if problem.y[first := labels.setdefault(atom, k)] != problem.y[k]:
                raise _inseparable(
                    f"points {first + 1} and {k + 1} are both {describe(atom.point)}"
                )
    require_positive(problem.kernel, atoms, 100 + 2 * _longest(problem))
    if not isinstance(problem.penalty, Fraction | None):
        return None
    try:
        fractions = gram(problem.kernel, Rationals(0), atoms, atoms)
    except (Undecided, ZeroDivisionError):
        return None
    matrix = np.frompyfunc(lambda entry: fmpq(*entry.as_integer_ratio()), 1, 1)(fractions)
    # Long denominators, as a rational function has, would make the exact answer pages long.
    if _common_denominator(fractions).bit_length() > 20 * max(100, len(atoms)):
        return None
    y, scale = _labels(problem)[0], max(abs(matrix.diagonal())) or fmpq(1)
    penalty = _penalty(problem, Balls(30))
    try:
        return matrix, ActiveSet(
            matrix / scale, y, penalty and penalty * scale, 0
        ).minimise() / scale
    except Unbounded as unbounded:
        raise _inseparable(_meeting(unbounded.ray, y, str)) from None


def _common_denominator(fractions: Array) -> int:
    common = 1
    for denominator in {entry.denominator for entry in fractions.ravel()}:
        common *= Fraction(common, denominator).denominator
        if common.bit_length() > 20 * MAX_SAMPLES:
            break
    return common


def _approximately(problem: Problem, balls: Balls) -> tuple[Array, Array]:
    """K in balls, and rational multipliers that are exactly feasible."""
    atoms, y = [Atom(x) for x in problem.x], _labels(problem)[0]
    matrix, penalty = gram(problem.kernel, balls, atoms, atoms), _penalty(problem, balls)
    scale = max(entry.abs_upper() for entry in matrix.diagonal()) or arb(1)
    scaled = np.frompyfunc(lambda entry: (entry / scale).mid(), 1, 1)(matrix)
    bound = None if penalty is None else (penalty * scale).mid()
    try:
        found = ActiveSet(scaled, y, bound, (arb(10) ** -(2 * balls.digits // 5)).mid()).minimise()
    except Unbounded as unbounded:
        raise _hulls_meet(problem, matrix, y, unbounded.ray, balls) from None
    top = penalty if isinstance(penalty, fmpq | None) else penalty.lower().fmpq()
    alpha = np.array([(max(a, arb(0)) / scale).mid().fmpq() for a in found], dtype=object)
    if top is not None:
        alpha[(found == bound) | (alpha > top)] = top
    for k in sorted(range(len(y)), key=lambda k: (alpha[k] == top, -alpha[k])):
        alpha[k] -= min(max(y[k] * (y @ alpha), 0), alpha[k])
    return matrix, alpha


def _hulls_meet(problem: Problem, matrix: Array, y: Array, ray: Array, balls: Balls) -> Exception:
    """Balls bound the distance between two means, but cannot show it to be 0."""
    beta = np.array([s * weight / ray[y == s].sum() for weight, s in zip(ray, y, strict=True)])
    square = beta @ matrix @ beta
    depth = _HULL_DIGITS + 4 * _longest(problem)
    if balls.digits < depth or not square.abs_upper() < arb(10) ** -(depth // 2) or square > 0:
        return Undecided("the two classes seem not to be separable")
    distance = (square.abs_upper().sqrt() * 10).str(1, radius=False)
    witness = _meeting(ray, y, lambda weight: weight.str(10, radius=False))
    return _inseparable(f"{witness}, to within {distance}", f" by a margin above {distance}")


def _longest(problem: Problem) -> int:
    """The most digits in a coordinate, or in a constant of the kernel."""
    return max(map(length, (problem.kernel._formula, *chain(*problem.x))))


def _meeting(ray: Array, y: Array, show: Any) -> str:
    """The point that the two classes' convex hulls share, as a mean over each."""
    weights = 2 * ray / ray.sum()
    sides = (
        " + ".join(
            f"{show(w)}·Φ(point {k + 1})" for k, w in enumerate(weights) if w != 0 and y[k] == s
        )
        for s in (1, -1)
    )
    return " = ".join(sides)


def _inseparable(witness: str, how: str = "") -> InputError:
    return InputError(
        f"the two classes cannot be separated{how}: {witness}; `penalty` softens the margin"
    )
