"""What a set of multipliers proves about the optimum. Nothing here trusts the search."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq

from ..._base.arithmetic import Array
from ..._base.errors import Undecided


class Certificate(NamedTuple):
    """What exactly feasible multipliers prove: in fmpq if K is rational, and otherwise in arb."""

    offset: Any
    margins: Array  # yᵢf(xᵢ)
    slackness: Any  # the largest product of a multiplier and its constraint's slack
    dual: Any
    gap: Any  # a feasible primal point's objective less `dual`; at least ½‖w - w*‖²


def certify(matrix: Array, y: Array, alpha: Array, penalty: Any) -> Certificate:
    inside = all(a >= 0 and (penalty is None or a <= penalty) for a in alpha)
    if not inside or y @ alpha != 0:
        raise Undecided("the multipliers are not feasible")
    support = np.flatnonzero(alpha != 0)
    values = matrix[:, support] @ (y * alpha)[support]
    square = (y * alpha) @ values
    # The total hinge loss is least for b between the n₊-th of these and the next.
    corners = sorted(y - values, key=fraction)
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


def details(
    matrix: Array, y: Array, alpha: Array, penalty: Any, found: Certificate, digits: int
) -> dict[str, Any]:
    exact = isinstance(found.offset, fmpq)

    def bound(value: Any) -> str:
        return (
            str(value)
            if exact
            else f"at most {(arb(value).abs_upper() * 1.1).str(2, radius=False)}"
        )

    values: Iterable[Fraction | str] = map(fraction, (*alpha, found.offset))
    if not exact:
        values = (
            "0" if ball.contains(0) else ball.str(digits, radius=False)
            for ball in _enclosed(matrix, y, alpha, penalty, found)
        )
    *multipliers, intercept = values
    violation = max(*map(_upper, 1 - found.margins), 0)
    return {
        "multipliers": tuple(multipliers),
        "support": tuple(np.flatnonzero(alpha != 0).tolist()),
        "intercept": intercept,
        "certificate": {
            "dual infeasibility": "0",  # `certify` has checked this exactly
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


def fraction(value: Any) -> Fraction:
    number = value.mid().fmpq() if isinstance(value, arb) else fmpq(value)
    return Fraction(int(number.p), int(number.q))
