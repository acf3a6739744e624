"""Events as polynomials in the indicators of u >= c and u > c, where only u is random."""

from itertools import permutations

from .._expr.arithmetic import ONE, ZERO
from .._expr.functions import exp, log, sqrt
from .._expr.logic import SIGNS, TRUE, branches, gap, is_comparison, negation
from .._expr.probability import indicator
from .._expr.tree import Expr, make
from .context import Context, Factors, multiplied
from .variables import variables

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def event_of(expr: Expr) -> Expr | None:
    """The event of which it is the indicator."""
    return expr.args[1] if expr.op == "piecewise" and expr == indicator(expr.args[1]) else None


def by_indicators(expr: Expr, at: Context) -> Expr:
    """The same number, with indicators in place of its outer branches."""
    if not expr.type.random:
        return expr
    if expr.op == "piecewise" and expr.args[-1] == TRUE:
        found, open_ = ZERO, ONE
        for value, condition in branches(*expr.args):
            taken = _indicator(condition, at)
            found += open_ * taken * by_indicators(value, at)
            open_ *= 1 - taken
        return found
    if expr.op in ("add", "mul") or (expr.op == "pow" and expr.args[1].value in range(99)):
        return make(expr.op, *(by_indicators(arg, at) for arg in expr.args))
    return expr


def _indicator(event: Expr, at: Context) -> Expr:
    if event.op == "and":
        return make("mul", *(_indicator(part, at) for part in event.args))
    if event.op == "or":
        return 1 - make("mul", *(1 - _indicator(part, at) for part in event.args))
    if not (is_comparison(event) and event.type.random):
        return indicator(event)
    op, (left, right) = event.op, event.args
    if op in _MIRRORED and (
        solved := _solved(op, left, right, at) or _solved(_MIRRORED[op], right, left, at)
    ):
        return _indicator(solved, at)
    if at.holds(event) or at.holds(negation(event)):
        return ONE if at.holds(event) else ZERO
    parts = at.monomials(gap(event))
    side = at.sign(parts[0][0])
    scale = parts[0][0] if side else ONE
    u = make("add", *(c / scale * multiplied(each) for c, each in parts if each))
    c = make("add", *(-c / scale for c, each in parts if not each))
    u, c = (at.familiar(at.simplified(each)) for each in (u, c))
    if op in _MIRRORED and (solved := _solved(op if side >= 0 else _MIRRORED[op], u, c, at)):
        return _indicator(solved, at)
    weak, strict = indicator(u >= c), indicator(u > c)
    if op not in _MIRRORED and any(law.law.whole for x in variables(u) if (law := at.model.law(x))):
        return indicator(make("=", u, c)) if op == "=" else 1 - indicator(make("=", u, c))
    by_sign = dict(zip((-1, 0, 1)[:: side or 1], (1 - weak, weak - strict, strict), strict=True))
    return make("add", *(by_sign[sign] for sign in sorted(SIGNS[op])))


def _solved(op: str, u: Expr, c: Expr, at: Context) -> Expr | None:
    """An inequality, in terms of what stands inside its left side."""
    if not (u.args and u.type.random):
        return None
    inner = u.args[0]
    if u.op in ("max", "min", "abs"):
        each = (inner, -inner) if u.op == "abs" else u.args
        some = (u.op != "min") == (1 in SIGNS[op])
        return make("or" if some else "and", *(make(op, part, c) for part in each))
    if c.type.random:
        return None
    if u.op == "log" and at.holds(inner > 0):
        return make(op, inner, exp(c))
    if u.op == "exp" and at.holds(c > 0):
        return make(op, inner, log(c))
    if u.op == "pow" and u.args[1].value == 2 and inner.op != "norm" and at.holds(c >= 0):
        return make(op, make("abs", inner), sqrt(c))
    return None


def without_implied(factors: Factors, at: Context) -> Factors:
    """Each indicator once, and none of u >= c beside one of u with a higher bound."""
    kept = [(base, 1 if times > 0 and event_of(base) else times) for base, times in factors]
    events = {(base, 1): event for base, times in kept if times == 1 and (event := event_of(base))}
    for (strong, e), (weak, f) in permutations(events.items(), 2):
        if {e.op, f.op} <= {">", ">="} and e.args[0] == f.args[0] and {strong, weak} <= {*kept}:
            higher = ">" if (e.op, f.op) == (">=", ">") else ">="
            if at.holds(make(higher, e.args[1], f.args[1])):
                kept.remove(weak)
    return kept
