"""The rules that run the `series` procedure again: for a limit, and for or against an order.

The procedure asks about the signs of quantities that do not move. It is told yes only for the
formulas that the step lists as `given`, and those are goals that are left.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from ..._checker.goal import Goal, hypothetical, need, opening, rule
from ..._checker.openings import regular_function, valued
from ..._checker.orders import near
from ..._expr.arithmetic import INFINITY, infinite
from ..._expr.conditions import defined, required
from ..._expr.logic import negation
from ..._expr.probability import LAW_FACTS
from ..._expr.statement import Statement
from ..._expr.tree import INTEGER, REAL, Expr, make, substitute, symbol
from .limits import ends, ends_along, tends_to
from .orders import Order

# A tactic finds out what to list by passing a test in place of the list.
Given: TypeAlias = Sequence[str] | Callable[[Goal], bool]


class _Given:
    def __init__(self, goal: Goal, given: Given) -> None:
        self._goal, self._asked = goal, dict[Expr, None]()
        self._grants = given if callable(given) else lambda asked: str(asked.claim) in given

    def __call__(self, formula: Expr) -> bool:
        if self._grants(self._goal.asking(formula)):
            self._asked[formula] = None
        return formula in self._asked

    @property
    def goals(self) -> list[Goal]:
        return [self._goal.asking(formula) for formula in sorted(self._asked, key=str)]


@rule("series", "series")
def series(
    goal: Goal, limit: str, value: str = "", given: Given = (), along: Sequence[str] = ()
) -> list[Goal]:
    """The limit has this value, which may be oo. Without a value, learn that it has none.

    That may show `along` some sequences of points, which are written in a new whole number t.
    """
    taken, holds = goal.number(limit), _Given(goal, given)
    need(taken.op == "limit", f"{taken} is no limit")
    body, x, point, side = taken.args
    exists, grows = (make(op, *taken.args) for op in ("has_limit", "tends_to_oo"))
    if value:
        end = INFINITY if value == "oo" else goal.number(value)
        tends_to(end, body, x, point, int(side.value or 0), holds)
        if infinite(end):
            return [*holds.goals, goal.knowing(grows, negation(exists))]
        return [*holds.goals, goal.knowing(exists, make("=", taken, end), negation(grows))]
    wider, t = goal.introducing("t", INTEGER)
    every = [] if along else ends(body, x, point, int(side.value or 0), holds)
    for points in map(wider.number, along):
        every += ends_along(points, t, body, x, point, int(side.value or 0), holds)
    certain = [end for regime, end in every if not regime.cases]  # whatever the other symbols are
    unbounded = any(map(infinite, certain)) or all(infinite(end) for _, end in every)
    several = unbounded or any(a != b and holds(make("!=", a, b)) for a, b in pairwise(certain))
    found = [negation(exists)] * several + [negation(grows)] * bool(set(certain) - {INFINITY})
    return [*holds.goals, goal.knowing(*found)]


def order_of(statement: Statement) -> tuple[Order, Goal]:
    """The order, with the facts on what moves; and a goal that has the other facts."""
    need(statement.goal.op == "big_o", "the statement is no order")
    left, right, bound = statement.goal.args
    moving = {name: statement.symbols[name] for name in (*statement.limits, *statement.uniform)}
    whole = hypothetical(statement, statement.goal)
    fixed = tuple(fact for fact in whole.facts if fact.free.isdisjoint(moving))
    facts = tuple(fact for fact in whole.facts if fact not in fixed)
    order = Order(left - right, bound, facts, moving, statement.limits)
    return order, Goal(whole.symbols, fixed, whole.claim)


@opening("proved", "order", "series")
def order(
    statement: Statement,
    given: Given = (),
    held: Sequence[str] = (),
    majorant: str = "",
    within: int = 1,
    sharp: bool = False,
) -> list[Goal]:
    """The error is O(bound) in every regime; or a `majorant` of it near the limit is.

    With `sharp`, the bound is O(error) too, apart from the neighbourhoods of isolated curves.
    """
    claim, fixed = order_of(statement)
    holds, goals = _Given(fixed, given), []
    if majorant:
        need(not sharp, "a majorant shows no sharpness")
        larger = fixed.number(majorant)
        below = make("abs", claim.error) <= make("abs", larger)
        goals = [near(statement, within, make("and", *defined(larger), below))]
        claim = claim.of(larger)
    need(claim.holds(holds, held), "the bound may fail")
    need(not sharp or claim.is_sharp(holds, held), "the bound may not be attained")
    return [*goals, *holds.goals]


def _is_a_law(fact: Expr) -> bool:
    if fact.op in LAW_FACTS:
        return not any(parameter.type.random for parameter in fact.args[1:])
    return fact.op in ("is_iid", "is_independent", "is_apart")


@opening("refuted", "path", "series")
def path(
    statement: Statement,
    parameter: str,
    values: Mapping[str, str],
    whole: bool = False,
    given: Given = (),
    error: str = "",
    within: int = 1,
) -> list[Goal]:
    """As the parameter tends to infinity, these values approach the limits, the facts hold from
    some point on, and |error/bound| tends to infinity. `error` may be another form of the error.
    """
    claim, fixed = order_of(statement)
    t = symbol(parameter, INTEGER if whole is True else REAL)
    need(parameter not in statement.symbols, f"{parameter} is in use")
    known = valued(statement, values, {parameter: t})
    symbols = {name: x for name, x in statement.symbols.items() if not x.type.random}
    need(known.keys() > symbols.keys(), "a symbol has no value")
    still = symbols.keys() - claim.moving.keys()
    need(not any(known[name].free for name in still), "a fixed symbol moves")
    empty, goals = Goal({}, (), fixed.claim), []
    if error:
        other = fixed.number(error)
        same = make("and", *defined(other), make("=", claim.error, other))
        goals, claim = [near(statement, within, same)], claim.of(other)
    holds, facts = _Given(empty, given), []
    for name, x in symbols.items():
        facts += [*defined(known[name]), *regular_function(known[name], x.type)]
    # Random variables of the declared laws exist, so they need no values if nothing else has them.
    laws = [f for f in statement.declared if _is_a_law(f)]
    asked = [f for f in (*fixed.facts, *claim.facts, *required(*fixed.facts)) if f not in laws]
    used = make("and", *asked, claim.error <= claim.bound).free
    need(used <= symbols.keys(), "a random variable has no value")
    facts += [substitute(fact, known) for fact in asked]
    for name, end in statement.limits.items():
        tends_to(substitute(end, known), known[name], t, INFINITY, 0, holds)
        facts += [] if infinite(end) else [make("!=", known[name], substitute(end, known))]
    along = Order(
        substitute(claim.error, known),
        substitute(claim.bound, known),
        tuple(fact for fact in facts if fact.free),
        {parameter: t},
        {parameter: INFINITY},
    )
    need(along.diverges(holds), "error/bound may stay bounded on this path")
    closed = empty.asking(make("and", *(fact for fact in facts if not fact.free)))
    return [*goals, closed, *holds.goals]
