"""The rules for derivatives: Taylor's theorem, the definition, and a formula for every order.

Where the chain rule applies, `Algebra` carries a derivative out, and no rule is needed.
"""

from math import factorial

from .._expr.arithmetic import ONE
from .._expr.calculus import MOST_DERIVATIVES, carried_out, regularity
from .._expr.conditions import required, smooth
from .._expr.derivative import derivative
from .._expr.logic import implies
from .._expr.tree import INTEGER, REAL, Expr, make, number, substitute
from .goal import Goal, need, rule
from .integrals import each, exists, plain


@rule("taylor")
def taylor(goal: Goal, function: str, start: str, end: str, order: int, side: int) -> list[Goal]:
    """Taylor's theorem with Lagrange's remainder; of order 1, it is the mean value theorem.

    The function is written in the new symbol u, which then stands for the point of the remainder.
    The end lies on this side of the start. On side 0, the function is smooth everywhere.
    """
    wider, u = goal.introducing("u", REAL)
    f, a, b = plain(wider, function), plain(goal, start), plain(goal, end)
    need(order in range(1, MOST_DERIVATIVES) and side in (-1, 0, 1), "no such order or side")
    between = wider.supposing(*[side * (u - a) >= 0, side * (b - u) >= 0] * abs(side))
    terms, slope = [], f
    for k in range(order + 1):
        there = substitute(slope, {u.name: a}) if k < order else slope
        terms.append(there * (b - a) ** k / factorial(k) if k else there)
        slope = derivative(slope, u) if k < order else slope
    return [
        goal.asking(side * (b - a) >= 0),
        between.asking(each(*exists(f), *smooth(f, u))),
        between.knowing(make("=", substitute(f, {u.name: b}), make("add", *terms))),
    ]


def _derivative(goal: Goal, text: str) -> Expr:
    found = plain(goal, text)
    need(found.op == "diff", f"{found} is no derivative")
    need(not required(found.args[0]), f"something in {found} may diverge")
    return found


@rule("difference_quotient")
def difference_quotient(goal: Goal, of: str) -> list[Goal]:
    """What a first derivative is."""
    taken = _derivative(goal, of)
    body, x, order, point = taken.args
    need(order == ONE, "only a first derivative is a limit of quotients")
    t = goal.introducing(x.name, REAL)[1]
    rise = substitute(body, {x.name: t}) - substitute(body, {x.name: point})
    has, limit = (make(op, rise / (t - point), t, point, 0) for op in ("has_limit", "limit"))
    claim = make("differentiable", *taken.args)
    there = [substitute(condition, {x.name: point}) for condition in exists(body)]
    learnt = implies([claim], has), implies([has], each(claim, make("=", taken, limit)))
    return [goal.asking(each(*there)), goal.knowing(*learnt)]


@rule("every_order")
def every_order(goal: Goal, of: str, formula: str, start: int = 0) -> list[Goal]:
    """A formula in the new symbols u and k is the derivative of order k at u, for k >= start.

    That is shown by induction, on the open set where the chain rule applies.
    """
    taken = _derivative(goal, of)
    body, x, order, point = taken.args
    wider, u = goal.introducing("u", REAL)
    wider, k = wider.introducing("k", INTEGER)
    g = plain(wider, formula)
    need(start in range(MOST_DERIVATIVES), "no such order")
    region = wider.supposing(*regularity(body, x, u))
    first = make(
        "=", substitute(g, {k.name: number(start)}), carried_out(body, x, number(start), u)
    )
    step = make("=", derivative(g, u), substitute(g, {k.name: k + 1}))
    return [
        goal.asking(each(order >= start, *regularity(body, x, point))),
        region.asking(first),
        region.supposing(k >= start).asking(each(*exists(g), *smooth(g, u), step)),
        goal.knowing(make("=", taken, substitute(g, {u.name: point, k.name: order}))),
    ]
