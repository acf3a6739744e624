"""An order, from an inequality with an explicit constant."""

from .._expr.arithmetic import infinite
from .._expr.conditions import required
from .._expr.statement import Statement
from .._expr.tree import Expr, make
from .goal import Goal, hypothetical, need, opening


def near(statement: Statement, within: int, claim: Expr) -> Goal:
    """The claim, once each symbol is past this number, or that number's inverse from its limit."""
    need(statement.goal.op == "big_o", "the statement is no order")
    need(isinstance(within, int) and within > 0, "a distance is a positive whole number")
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
