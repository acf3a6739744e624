"""`rate`: an order for a formula, a function or a table of runs, with its law."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.budget import deadline
from .._base.errors import Inconclusive, InputError
from .._base.result import Result, inconclusive
from .._base.settings import current_settings
from .._expr.statement import Source
from .._expr.syntax import parse
from .._expr.tree import Expr
from .._latex import plain_option
from .._measure.rate.statement import Statement, listed, positive_numbers, read
from .._measure.rate_table import is_table, rate_from_table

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
        error: text, LaTeX, a SymPy expression, or a function whose parameters are the symbols. A
            function may use mpmath, whose precision the check sets, or float64. Or a table of runs
            with a column `error`: a mapping, a data frame or the name of a CSV file.
        bound: text, LaTeX or a SymPy expression. Without one, the result only gives the law.
        where: constraints, such as "lam <= eps".
        along: one path, such as "lam = eps^2".
        limit: such as "n -> oo". Every other symbol is positive and tends to 0.
        fixed: constants, such as "r = 1/2" or {"r": "1/2"}.
        alphas: try only the paths second = first^alpha, with few calls.
        decades: try only these depths of the first parameter: (6, 14) is 1e-6 to 1e-14.
        sharp: the statement also says that the bound is attained on every path.
        cap: the largest value of a parameter that tends to infinity, which is then an `int`.
        time_limit: seconds, after which the verdict is `inconclusive`. A function's search has no
            limit unless one is given.

    Example:
        >>> import kernlemma as kl
        >>> kl.rate("sin(h) - h", "h^2").law
        'h^3'
        >>> kl.rate("eps^2/lam", "eps^3/lam + eps").witness["path"]
        'lam = eps^2'
    """
    writer = _Writer()
    bound = None if bound is None else writer.text(bound)
    if bound and (node := parse(bound, typed=False)).kind == "call" and node.parts[0].text == "O":
        bound = bound.strip()[1:].strip()[1:-1]
    where, fixed, limit = writer.relations(where), writer.relations(fixed), _limits(limit)
    if is_table(error):
        paths = {"along": along, "alphas": alphas, "decades": decades, "cap": cap}
        return rate_from_table(error, bound, paths, limit, fixed, where, sharp)
    if hasattr(error, "free_symbols") or not callable(error):
        error = writer.text(error)
    statement = read(
        error,
        bound,
        along=writer.relations(along),
        where=[*where, *writer.parities],
        limit=limit,
        fixed=fixed,
        cap=cap,
        whole=writer.whole,
    )
    for name in sorted(writer.not_positive & {p.name for p in statement.parameters}):
        raise InputError(f"the parameters of a rate are positive, but {name} is not")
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
        result = _judged(statement, alphas, decades, sharp, time_limit)
    except Inconclusive as reason:
        result = replace(inconclusive(f"No verdict: {reason}."), conditions=statement.conditions())
    if isinstance(statement.error, Expr):
        order = f" = O({bound})" * (bound is not None)
        result = replace(result, reading=f"{error}{order}")
    return _noting_unasked(result, statement)


def _judged(
    statement: Statement, alphas: Any, decades: Any, sharp: bool, time_limit: float | None
) -> Result:
    if alphas or decades:
        from .._measure.rate.sweep import sweep

        return sweep(statement, alphas, decades, attained=sharp)
    if isinstance(statement.error, Expr):
        from .formula_rates import decide

        return decide(statement, sharp, time_limit or current_settings().time_limit)
    from .._measure.rate.search import search

    with deadline(time_limit or math.inf):
        return search(statement, attained=sharp)


@dataclass
class _Writer:
    """Writes whatever is given as plain text, and keeps what SymPy's symbols declare."""

    whole: set[str] = field(default_factory=set)
    not_positive: set[str] = field(default_factory=set)
    parities: list[str] = field(default_factory=list)

    def text(self, given: Any) -> str:
        if isinstance(given, str):
            return str(plain_option(given))
        from .bridge import written_steps

        try:
            (text,), source = written_steps([given], [], Source(""))
        except Inconclusive as error:
            raise InputError(str(error)) from None
        self.whole |= {t.partition(":")[0].strip("`") for t in source.let if t.endswith("integer")}
        for fact in source.assume:
            if found := re.fullmatch(r"(\w+) (<|<=|=) 0", fact):
                self.not_positive.add(found[1])
            self.parities += [fact] * fact.startswith("mod(")
        return text

    def relations(self, given: Any) -> list[str]:
        found = []
        for item in listed(given):
            if isinstance(item, Mapping):
                found += [f"{self.text(name)} = {self.text(value)}" for name, value in item.items()]
            elif str(item) != "True":  # For a positive symbol, SymPy has made `x > 0` that.
                found.append(self.text(plain_option(item, "assume")))
        return found


def _limits(given: Any) -> list[str]:
    found = []
    for item in listed(given):
        if isinstance(item, Mapping):
            found += [f"{name} -> {target}" for name, target in item.items()]
        else:
            found.append(str(plain_option(item, "limit")))
    return found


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
