"""The rules for orders and limits that need no expansion."""

from collections.abc import Mapping
from dataclasses import replace

from .._expr import tree
from .._expr.arithmetic import INFINITY, infinite
from .._expr.conditions import defined, required
from .._expr.logic import negation
from .._expr.statement import Statement
from .._expr.tree import INTEGER, REAL, Expr, make, substitute
from .goal import Goal, hypothetical, need, opening, rule
from .openings import witness


def near(statement: Statement, within: int, claim: Expr) -> Goal:
    """The claim, once each symbol is past this number, or that number's inverse from its limit."""
    close = []
    for name, end in statement.limits.items():
        x = statement.symbols[name]
        if infinite(end):
            close.append(infinite(end) * x >= within)
        else:
            close += [within * (x - end) <= 1, within * (end - x) <= 1, make("!=", x, end)]
    wanted = make("and", *required(statement.goal), claim)
    return hypothetical(statement, wanted).supposing(*close)


@opening("proved", "constant")
def constant(statement: Statement, constant: str, within: int = 1) -> list[Goal]:
    """Near the limit, |error| <= constant*|bound|, and nothing that moves is in the constant."""
    need(statement.goal.op == "big_o", "the statement is no order")
    left, right, bound = statement.goal.args
    c = Goal(statement.symbols, (), statement.goal).number(constant)
    moves = not c.free.isdisjoint([*statement.limits, *statement.uniform])
    need(not moves and not c.type.random, f"{c} is no constant")
    return [near(statement, within, make("abs", left - right) <= c * make("abs", bound))]


@rule("squeeze")
def squeeze(goal: Goal, limit: str, value: str, bound: str, start: int = 0) -> list[Goal]:
    """A sequence has this limit, if its distance from it is at most a bound that tends to 0.

    The bound is written in a new whole number t, which stands for floor(x), from `start` on.
    """
    taken, end = goal.number(limit), goal.number(value)
    need(taken.op == "limit" and taken.args[2] == INFINITY, f"{taken} is no limit at infinity")
    body, x, *place = taken.args
    wider, t = goal.introducing("t", INTEGER)
    size = wider.number(bound)
    wider, y = wider.introducing("x", REAL)
    term = tree.replace(substitute(body, {x.name: y}), make("floor", y), t)
    need(
        not any(each.type.random for each in (body, end, size)), "a random sequence is not squeezed"
    )
    close = [*defined(term, size), *required(term), make("abs", term - end) <= make("abs", size)]
    vanishes = make("limit", substitute(size, {t.name: make("floor", y)}), y, *place)
    found = [*required(taken), make("=", taken, end), negation(make("tends_to_oo", *taken.args))]
    return [
        goal.asking(make("and", *required(vanishes), make("=", vanishes, 0))),
        wider.supposing(t >= start).asking(make("and", *close)),
        goal.knowing(*found),
    ]


@opening("refuted", "limit")
def no_such_limit(statement: Statement, values: Mapping[str, str]) -> list[Goal]:
    """To say that a limit equals a number is to say that it exists too."""
    goal = statement.goal
    limits = [side for side in goal.args if side.op == "limit"]
    need(goal.op == "=" and len(limits) == 1, "the statement does not give the value of a limit")
    need(not required(*(s for s in goal.args if s not in limits)), "both sides may be infinite")
    stronger = make("and", make("has_limit", *limits[0].args), goal)
    facts = (*statement.assumed, *defined(goal))
    return witness(replace(statement, assumed=facts, goal=stronger), values)
