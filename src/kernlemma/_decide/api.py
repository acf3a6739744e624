"""The public checks of statements. SymPy is imported only where the caller has used it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.errors import Inconclusive, InputError
from .._base.result import Result, all_of, inconclusive
from .._base.settings import checked_seconds
from .._expr.statement import Source
from .._expr.syntax import refuse_a_long
from .._latex import decided
from .chains import NEXT_STEP, chained
from .verdict import decide


def check(
    statement: Any,
    /,
    *,
    let: Any = (),
    assume: Any = (),
    limit: Any = (),
    uniform: Any = (),
    time_limit: float | None = None,
) -> Result:
    """Prove a statement with a certificate, or refute it with a counterexample.

    The statement is claimed for all values that the declarations and facts allow, wherever both
    sides are defined. Each other argument is one text or several, and `;` separates too.

    Args:
        statement: Plain text, LaTeX, or a SymPy relation.
        let: Declarations and definitions, such as `"A: psd(n)"` or `"h(u) = u*log(u)"`.
        assume: Facts, such as `"0 < x < 1"` or `"forall t: a[t] >= 0"`.
        limit: For an order, where each moving symbol tends, as in `"n -> oo"`.
        uniform: For an order, the symbols on which its constant may not depend.
        time_limit: Seconds, after which the verdict is `inconclusive`.

    Example:
        >>> import kernlemma as kl
        >>> kl.check("log(1 + x) <= x").verdict
        'proved'
        >>> kl.check("sqrt(x^2) = x").repair
        'assume x >= 0'
    """
    context = Source("", texts(let), (), texts(limit), texts(uniform))
    return _checked(statement, None, assume, context, checked_seconds(time_limit))


def identity(
    statement: Any, right: Any = None, /, *, assume: Any = (), time_limit: float | None = None
) -> Result:
    """`check` under its older name, which also takes the two sides of an equation.

    Args:
        statement: A relation as text or from SymPy, or else the left side of an equation.
        right: The right side. Sides are text, numbers, SymPy expressions, or matrices and
            sequences of them, which are compared entry by entry.
        assume: One relation or several. What SymPy symbols declare counts too.
        time_limit: Seconds, after which the verdict is `inconclusive`.

    Example:
        >>> import kernlemma as kl
        >>> kl.identity("(x^2 - 1)/(x - 1)", "x + 1").conditions
        ('x - 1 != 0',)
    """
    return _checked(statement, right, assume, Source(""), checked_seconds(time_limit))


def derivation(
    *steps: Any,
    assume: Any = (),
    time_limit: float | None = None,
    let: Any = (),
    limit: Any = (),
    uniform: Any = (),
) -> Result:
    """Check a chain of equalities and inequalities, and name the first step that is wrong.

    Args:
        steps: Each is a relation (`"a = b"`), the continuation of the one before (`"<= c"`), or
            a bare formula, which is claimed to equal the one before. They may be LaTeX.
        let: Declarations and definitions, as in `check`.
        assume: Facts, which hold for every step.
        limit: Where each moving symbol tends, if steps end in `O(...)`. Each step is then claimed
            near the limit.
        uniform: The symbols on which the constants of those orders may not depend.
        time_limit: Seconds for each step.

    Example:
        >>> import kernlemma as kl
        >>> kl.derivation("(a + b)^2", "= a^2 + 2*a*b + b^2", "<= a^2 + b^2").step
        2
    """
    seconds = checked_seconds(time_limit)
    assume = _listed(assume)
    _listed([step for step in steps if isinstance(step, str)])
    context = Source("", texts(let), (), texts(limit), texts(uniform))
    if _is_text([*steps, *assume]):
        written, context = list(steps), replace(context, assume=texts(assume))
    else:
        from .bridge import written_steps

        written, context = written_steps(steps, assume, context)
    return decided(written, NEXT_STEP, context, partial(chained, seconds=seconds))


def texts(given: Any) -> tuple[str, ...]:
    found = _listed(given)
    if not _is_text(found):
        raise InputError(f"{given!r} is not text, nor a list of texts")
    return tuple(found)


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, str):
        refuse_a_long(given)
    is_one = (
        isinstance(given, str | bytes) or not isinstance(given, Iterable) or hasattr(given, "shape")
    )
    return [given] if is_one else [each for part in given for each in _listed(part)]


def _is_text(given: Iterable[Any]) -> bool:
    return all(isinstance(each, str) for each in given)


def _checked(statement: Any, right: Any, assume: Any, context: Source, seconds: float) -> Result:
    assume = _listed(assume)
    _listed([side for side in (statement, right) if isinstance(side, str)])
    if right is None and not (statement := _listed(statement)):
        raise InputError("there is no statement to check")
    if _is_text([*(statement if right is None else [statement, right]), *assume]):
        typed, glue = (statement, ", ") if right is None else ([statement, right], " = ")
        context = replace(context, assume=tuple(assume))
        return decided(typed, glue, context, partial(decide, seconds=seconds))

    from .bridge import sources

    try:
        parts = sources(statement, right, assume, context)
    except Inconclusive as error:
        return inconclusive(f"Neither a proof nor a counterexample was found: {error}.")
    results = {}
    for label, source in parts.items():
        result = results[label] = decide(source, seconds)
        if result.verdict == "refuted":
            break
    if len(parts) == 1:
        return result
    whole = replace(all_of(results), closed_form=None)
    if right is not None and whole.verdict == "proved":
        return replace(whole, evidence=(f"All {len(parts)} entries are equal, each exactly.",))
    return whole
