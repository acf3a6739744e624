"""Counterexamples at infinity: a divergent series, and a claim that fails at large lengths."""

from collections.abc import Mapping

from .._expr.conditions import required
from .._expr.logic import negation
from .._expr.sequences import over, term_at
from .._expr.statement import Statement
from .._expr.tree import INTEGER, make, substitute
from .convergence import as_it_grows, need_a_series, series_in
from .goal import Goal, need, opening
from .openings import valued
from .sums import in_range


def _numbers(statement: Statement) -> None:
    types = (each.type for each in statement.symbols.values())
    need(all(type.is_scalar and not type.random for type in types), "a symbol is no number")


@opening("refuted", "divergent series")
def divergent(statement: Statement, values: Mapping[str, str], floor: str = "") -> list[Goal]:
    """One side is a series, and is said to equal the other side, or to be at most that.

    Its partial sums have no limit, or its terms stay above a positive floor in size. In an
    inequality they are at least 0 too, so that the series is infinite.
    """
    _numbers(statement)
    known = valued(statement, values, {})
    need(known.keys() == statement.symbols.keys(), "a symbol has no value")
    claim = substitute(statement.goal, known)
    need(claim.op in ("=", "<", "<=", ">", ">="), "the claim is no equation or inequality")
    turned = claim.op[0] == ">" or (claim.op == "=" and not series_in(claim.args[0]))
    series, other = claim.args[::-1] if turned else claim.args
    need_a_series(series)
    facts = (substitute(fact, known) for fact in statement.hypotheses)
    goal = Goal({}, (), make("and", *facts, *required(other, *series.args[2:3])))
    inside, k = in_range(goal, series)
    term = term_at(series, k)
    each = [*required(term), *[term >= 0] * (claim.op != "=")]
    if floor:
        least = goal.number(floor)
        return [
            goal,
            inside.asking(make("and", *each, make("abs", term) >= least)),
            goal.asking(least > 0),
        ]
    partial = as_it_grows(inside, "has_limit", over(series, series.args[2], k), k)
    return [goal, inside.asking(make("and", *each)), goal.asking(negation(partial))]


@opening("refuted", "large lengths")
def large_lengths(
    statement: Statement, values: Mapping[str, str], start: str, endless: bool = False
) -> list[Goal]:
    """The one symbol without a value is whole, and the facts hold from the start on.

    As it grows, the side that should be smaller exceeds the other in the limit, or without end.
    """
    _numbers(statement)
    known = valued(statement, values, {})
    left = [each for name, each in statement.symbols.items() if name not in known]
    need([each.type for each in left] == [INTEGER], "one whole number must be left free")
    n, claim = left[0], substitute(statement.goal, known)
    need(claim.op in ("<", "<=", ">", ">="), "the claim is no inequality")
    small, large = claim.args if claim.op[0] == "<" else claim.args[::-1]
    facts = (substitute(f, known) for f in (*statement.hypotheses, *required(statement.goal)))
    closed = Goal({}, (), claim)
    later = Goal({n.name: n}, (n >= closed.number(start),), make("and", *facts))
    grows, exists, value = (
        as_it_grows(later, op, small - large, n) for op in ("tends_to_oo", "has_limit", "limit")
    )
    return [later, closed.asking(grows if endless else make("and", exists, value > 0))]
