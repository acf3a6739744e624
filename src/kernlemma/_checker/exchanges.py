"""The rules for an integral together with a sum, a limit, a derivative or another integral."""

from .._expr.arithmetic import ZERO, infinite
from .._expr.conditions import smooth
from .._expr.logic import implies
from .._expr.tree import INTEGER, REAL, Expr, make, substitute
from .goal import Goal, need, rule
from .integrals import Span, each, exists, integrable, plain


def _binder(goal: Goal, text: str, *ops: str) -> Expr:
    found = plain(goal, text)
    need(found.op in ops, f"{found} is no {' or '.join(ops)}")
    return found


@rule("nearby")
def nearby(goal: Goal, of: str, formula: str, distance: str) -> list[Goal]:
    """The body of a derivative or a limit is a formula in the new symbol u, near the point.

    That is, within this distance of a finite point, or this far out towards an infinite one.
    """
    taken, radius = _binder(goal, of, "diff", "limit"), plain(goal, distance)
    wider, u = goal.introducing("u", REAL)
    body, x, *rest = taken.args
    f, g = substitute(body, {x.name: u}), plain(wider, formula)
    point = rest[1] if taken.op == "diff" else rest[0]
    near = [u - point < radius, point - u < radius]
    if infinite(point):
        near = [infinite(point) * u > radius]
    elif taken.op == "limit":
        near.append(make("!=", u, point) if rest[1] == ZERO else rest[1] * (u - point) > 0)
    claim = {"diff": "differentiable", "limit": "has_limit"}[taken.op]
    same = [*exists(f, g), make("=", f, g), *smooth(g, u) * (taken.op == "diff")]
    before = [radius > 0, *[make(claim, g, u, *rest)] * (taken.op == "limit")]
    return [
        goal.asking(each(*before)),
        wider.supposing(*near).asking(each(*same)),
        goal.knowing(make(claim, *taken.args), make("=", taken, make(taken.op, g, u, *rest))),
    ]


@rule("exchange")
def exchange(goal: Goal, integral: str, anywhere: bool = False) -> list[Goal]:
    """Of a finite sum, term by term; or of an integral of a smooth function over a rectangle."""
    span = Span(goal, _binder(goal, integral, "integral"), anywhere)
    need(span.f.op in ("sum", "integral"), "the integrand is no sum or integral")
    body, y, low, high = span.f.args
    fixed = span.t.name not in low.free | high.free
    need(fixed and not (infinite(low) or infinite(high)), "an inner bound moves or is infinite")
    wider, s = span.wider.introducing(y.name, y.type)
    f = substitute(body, {y.name: s})
    if span.f.op == "sum":
        conditions = [wider.supposing(s >= low, s <= high).asking(integrable(span.of(f)))]
    else:
        box = [s >= low, s <= high] * (not anywhere)
        inside = Goal(wider.symbols, span.within((False, False)).facts, goal.claim).supposing(*box)
        conditions = [
            goal.asking(each(*span.ordered(), *[low <= high] * (not anywhere))),
            inside.asking(each(*exists(f), *smooth(f, s), *smooth(f, span.t))),
        ]
    other = make(span.f.op, span.of(f), s, low, high)
    return [*conditions, goal.knowing(integrable(span.integral), make("=", span.integral, other))]


@rule("unit_steps")
def unit_steps(goal: Goal, integral: str, shift: int) -> list[Goal]:
    """Between whole numbers, an integral is the sum of those from k + shift to k + shift + 1."""
    whole = _binder(goal, integral, "integral")
    body, x, low, high = whole.args
    need(low.type == high.type == INTEGER and shift in (-1, 0), "a bound or the shift is not whole")
    k = goal.introducing("k", INTEGER)[1]
    step = make("integral", body, x, k + shift, k + shift + 1)
    first, last = low - shift, high - shift - 1
    parts = make("forall", implies([k >= first, k <= last], integrable(step)), k)
    return [
        goal.asking(each(low <= high, integrable(whole))),
        goal.knowing(parts, make("=", whole, make("sum", step, k, first, last))),
    ]
