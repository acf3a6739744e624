"""Check that an error is O(bound) as one or two parameters tend to 0 or to infinity."""

from typing import Any

from ..._base.errors import Inconclusive, InputError
from ..result import Result, inconclusive
from .statement import positive_numbers, read
from .sweep import sweep


def rate(
    error: Any,
    bound: Any = None,
    *,
    where: Any = (),
    along: Any = None,
    limit: Any = None,
    fixed: Any = None,
    alphas: Any = None,
    decades: Any = None,
    sharp: bool = False,
    cap: int | None = None,
    time_limit: float | None = None,
) -> Result:
    """Check that |error| <= C*|bound| near the limit."""
    statement = read(error, bound, where=where, along=along, limit=limit, fixed=fixed, cap=cap)
    if alphas is not None:
        alphas = positive_numbers(alphas, "alphas")
        if len(statement.parameters) != 2:
            raise InputError("alphas needs two free parameters")
    if decades is not None:
        decades = positive_numbers(decades, "decades")
        if len(decades) != 2 or decades[0] >= decades[1]:
            raise InputError("decades must be a pair such as (6, 14), the smaller first")
    try:
        return sweep(statement, alphas, decades, attained=sharp)
    except Inconclusive as reason:
        return inconclusive(f"The error could not be computed: {reason}")
