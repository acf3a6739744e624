"""Check that an error is O(bound) as one or two parameters tend to 0 or to infinity."""

import math
from dataclasses import replace
from typing import Any

import sympy as sp

from ..._base.errors import Inconclusive, InputError
from ..._base.result import Result, inconclusive
from ..._base.settings import current_settings
from .proof import decide
from .search import search
from .statement import Statement, positive_numbers, read
from .sweep import sweep

_MOST_DECADES = 10**4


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
    """Check that |error| <= C*|bound| near the limit, with one C, and find the tightest bound.

    Args:
        error: text, a SymPy expression, or a function whose parameters are the symbols. A function
            may use mpmath, whose precision the check sets, or float64. Or a table of runs with a
            column `error`: a mapping, a data frame or the name of a CSV file.
        bound: text or a SymPy expression. Without one, the result only gives the law.
        where: constraints, such as "lam <= eps".
        along: one path, such as "lam = eps^2".
        limit: such as "n -> oo". Every other symbol is positive and tends to 0.
        fixed: constants, such as "r = 1/2" or {"r": "1/2"}.
        alphas: try only the paths second = first^alpha, with few calls.
        decades: try only these depths of the first parameter: (6, 14) is 1e-6 to 1e-14.
        sharp: the statement also says that the bound is attained on every path.
        cap: the largest value of a parameter that tends to infinity, which is then an `int`.
        time_limit: seconds for a formula's exact argument, and again for a search by values.
            A function's search has no limit unless one is given.
    """
    from ..rate_table import is_table, rate_from_table  # It reads its statement with this package.

    if is_table(error):
        paths = {"along": along, "alphas": alphas, "decades": decades, "cap": cap}
        return rate_from_table(error, bound, paths, limit, fixed, where, sharp)
    statement = read(error, bound, where=where, along=along, limit=limit, fixed=fixed, cap=cap)
    if sharp and bound is None:
        raise InputError("sharp needs a bound")
    if time_limit is not None and not time_limit > 0:
        raise InputError("time_limit must be a positive number of seconds")
    if alphas is not None:
        alphas = positive_numbers(alphas, "alphas")
        if len(statement.parameters) != 2:
            raise InputError("alphas needs two free parameters")
    if decades is not None:
        decades = positive_numbers(decades, "decades")
        if len(decades) != 2 or not decades[0] < decades[1] <= _MOST_DECADES:
            raise InputError(
                f"decades must be a rising pair such as (6, 14), up to {_MOST_DECADES}"
            )
    try:
        if alphas or decades:
            return sweep(statement, alphas, decades, attained=sharp)
        if isinstance(statement.error, sp.Expr):
            seconds = time_limit or current_settings().time_limit
            result = decide(statement, attained=sharp, seconds=seconds)
        else:
            result = search(statement, attained=sharp, seconds=time_limit or math.inf)
    except Inconclusive as reason:
        return replace(inconclusive(f"No verdict: {reason}."), conditions=statement.conditions())
    return _noting_unasked(result, statement)


def _noting_unasked(result: Result, statement: Statement) -> Result:
    """A refutation may come from taking a constant for a parameter."""
    unasked = [str(p) for p in statement.parameters if not p.asked]
    if result.verdict != "refuted" or not unasked:
        return result
    name = unasked[-1]
    remedy = (
        f'If {name} is a constant, fix it, as in --fixed "{name} = 1".'
        if len(statement.parameters) > 1
        else f'If it grows, say so with --limit "{name} -> oo".'
    )
    note = f"No limit was given for {' and '.join(unasked)}, so the default of 0 was used. {remedy}"
    return replace(result, evidence=(*result.evidence, note))
