"""The maximum-margin classifier, with a certificate that does not trust the search."""

from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq

from ..._base.arithmetic import Arithmetic, Array, Balls, sign
from ..._base.errors import InputError, Undecided
from ..._rkhs.expansion import Expansion
from ..._rkhs.gram import Atom, Rationals, describe, gram
from ..._rkhs.span import require_positive
from ..fitted import Fitted
from ..problem import Problem
from .dual import ActiveSet, Unbounded

MAX_SAMPLES = 1000
# Hulls that still seem to meet at this precision are taken to.
_HULL_DIGITS = 500


class Certificate(NamedTuple):
    """What exactly feasible multipliers prove: in fmpq if K is rational, and otherwise in arb."""

    offset: Any
    margins: Array  # yᵢf(xᵢ)
    slackness: Any  # the largest product of a multiplier and its constraint's slack
    dual: Any
    gap: Any  # a feasible primal point's objective less `dual`; at least ½‖w - w*‖²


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
        found = _certify(matrix, y, alpha, penalty)
        gap = arb(found.gap).abs_upper()
        distance = (2 * gap).sqrt().abs_upper()
        # b is a mean of two order statistics of yᵢ - w(xᵢ), so it errs by no more than w(xᵢ) does.
        reach = max(arb(entry).abs_upper() for entry in matrix.diagonal()).sqrt()
        offset, dual = arb(found.offset), arb(found.dual)
        errors = distance, offset.rad() + distance * reach, dual.rad() + gap
        function_error, offset_error, dual_error = (
            arithmetic.number(_fraction(error.abs_upper())) for error in errors
        )
        if exact:
            offset, dual, offset_error, dual_error = found.offset, found.dual, 0, 0
        details = _details(matrix, y, alpha, penalty, found, problem.digits)
    support = np.flatnonzero(alpha != 0)
    coefficients = arithmetic.array([_fraction(y[i] * alpha[i]) for i in support])
    function = Expansion(
        problem.kernel, arithmetic, tuple(atoms[i] for i in support), coefficients, function_error
    )
    return Fitted(
        function,
        objective=(arithmetic.number(_fraction(dual)), dual_error),
        gap=balls.midpoint(gap),
        offset=(arithmetic.number(_fraction(offset)), offset_error),
        details=details,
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
    require_positive(problem.kernel, atoms, 100)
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
        if balls.digits < _HULL_DIGITS:
            raise Undecided("the two classes seem not to be separable") from None
        beta = 2 * y * unbounded.ray / unbounded.ray.sum()
        distance = (beta @ matrix @ beta).abs_upper().sqrt() * 10
        witness = _meeting(unbounded.ray, y, lambda weight: weight.str(10, radius=False))
        raise _inseparable(f"{witness}, to within {distance.str(1, radius=False)}") from None
    top = penalty if isinstance(penalty, fmpq | None) else penalty.lower().fmpq()
    alpha = np.array([(max(a, arb(0)) / scale).mid().fmpq() for a in found], dtype=object)
    if top is not None:
        alpha[(found == bound) | (alpha > top)] = top
    for k in sorted(range(len(y)), key=lambda k: (alpha[k] == top, -alpha[k])):
        alpha[k] -= min(max(y[k] * (y @ alpha), 0), alpha[k])
    return matrix, alpha


def _certify(matrix: Array, y: Array, alpha: Array, penalty: Any) -> Certificate:
    inside = all(a >= 0 and (penalty is None or a <= penalty) for a in alpha)
    if not inside or y @ alpha != 0:
        raise Undecided("the multipliers are not feasible")
    support = np.flatnonzero(alpha != 0)
    values = matrix[:, support] @ (y * alpha)[support]
    square = (y * alpha) @ values
    # The total hinge loss is least for b between the n₊-th of these and the next.
    corners = sorted(y - values, key=_fraction)
    positives = int((y > 0).sum())
    offset = (corners[positives - 1] + corners[positives]) / 2
    if isinstance(offset, arb):
        offset += arb(0, max(corner.rad() for corner in corners))
    margins = y * (values + offset)
    losses = (abs(1 - margins) + (1 - margins)) / 2
    if penalty is None:
        least = 1 - max(map(_upper, losses))
        if least <= 0:
            raise Undecided("the classes are not separated at this precision")
        primal, products = square / least**2 / 2, alpha * (margins - 1)
    else:
        primal = square / 2 + penalty * losses.sum()
        products = np.append(alpha * (margins - 1 + losses), (penalty - alpha) * losses)
    dual = alpha.sum() - square / 2
    return Certificate(offset, margins, max(map(_upper, abs(products))), dual, primal - dual)


def _details(
    matrix: Array, y: Array, alpha: Array, penalty: Any, found: Certificate, digits: int
) -> dict[str, Any]:
    exact = isinstance(found.offset, fmpq)

    def bound(value: Any) -> str:
        return (
            str(value)
            if exact
            else f"at most {(arb(value).abs_upper() * 1.1).str(2, radius=False)}"
        )

    if exact:
        multipliers, intercept = tuple(map(_fraction, alpha)), _fraction(found.offset)
    else:
        *multipliers, intercept = (
            "0" if ball.contains(0) else ball.str(digits, radius=False)
            for ball in _enclosed(matrix, y, alpha, penalty, found)
        )
    violation = max(*map(_upper, 1 - found.margins), 0)
    return {
        "multipliers": tuple(multipliers),
        "support": tuple(np.flatnonzero(alpha != 0).tolist()),
        "intercept": intercept,
        "certificate": {
            "dual infeasibility": "0",  # `_certify` has checked this exactly
            "primal infeasibility": bound(violation) if penalty is None else "0",
            "complementary slackness": bound(found.slackness),
            "duality gap": bound(found.gap),
        },
    }


def _enclosed(matrix: Array, y: Array, alpha: Array, penalty: Any, found: Certificate) -> list[arb]:
    """α and b, with radii that hold the solution of the KKT equations on these support vectors."""
    top = penalty.lower().fmpq() if isinstance(penalty, arb) else penalty
    free = [k for k, a in enumerate(alpha) if a not in (0, top)]
    bordered = np.ones((len(free) + 1,) * 2, dtype=object)
    bordered[:-1, :-1], bordered[-1, -1] = matrix[np.ix_(free, free)], 0
    residual = [[y[k] * (1 - found.margins[k])] for k in free] + [[0]]
    errors = [arb(0)] * (len(y) + 1)
    if free:
        solved = arb_mat(bordered.tolist()).solve(arb_mat(residual), nonstop=True).entries()
        for k, error in zip([*free, len(y)], solved, strict=True):
            errors[k] = error
    if not all(error.is_finite() for error in errors):
        raise Undecided("the support vectors are dependent to working precision")
    values = (*alpha, found.offset)
    return [value + arb(0, e.abs_upper()) for value, e in zip(values, errors, strict=True)]


def _upper(value: Any) -> fmpq:
    return value.upper().fmpq() if isinstance(value, arb) else fmpq(value)


def _fraction(value: Any) -> Fraction:
    number = value.mid().fmpq() if isinstance(value, arb) else fmpq(value)
    return Fraction(int(number.p), int(number.q))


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


def _inseparable(witness: str) -> InputError:
    return InputError(
        f"the two classes cannot be separated: {witness}; `penalty` softens the margin"
    )
