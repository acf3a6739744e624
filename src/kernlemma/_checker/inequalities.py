"""The rules that settle a comparison: by signs, by evaluation, and by a derivative."""

from collections.abc import Sequence

from .._expr.arithmetic import ONE, ZERO, infinite
from .._expr.conditions import continuous, defined, required, smooth
from .._expr.derivative import derivative
from .._expr.evaluator import Evaluator
from .._expr.logic import FALSE, SIGNS, gap, is_comparison
from .._expr.reader import Scope, well_formed
from .._expr.syntax import parse
from .._expr.tree import REAL, Expr, make, substitute
from .._numbers.refine import MOST_DIGITS, refine
from . import signs
from .algebra import Algebra
from .goal import Goal, need, rule


@rule("ring")
def ring(goal: Goal) -> list[Goal]:
    """The claim is evident once its sides are in normal form."""
    need(Algebra(goal.facts, [goal.claim]).holds(goal.claim), "the claim is not evident")
    return []


@rule("sign")
def sign(goal: Goal, terms: Sequence[Sequence[str]], times: Sequence[str] = ()) -> list[Goal]:
    """times * (left - right) is a sum of products whose factors have evident signs."""
    claim = make("!=", 0, 0) if goal.claim == FALSE else goal.claim
    need(is_comparison(claim), "the claim is no comparison of numbers")
    products = [list(map(goal.number, term)) for term in terms]
    scale = list(map(goal.number, times))
    algebra = Algebra(goal.facts, [gap(claim), *scale, *(f for term in products for f in term)])
    total = algebra.sum(*(algebra.product(*map(algebra, term)) for term in products))
    wanted = algebra.product(algebra(gap(claim)), *map(algebra, scale))
    if algebra.evidence.absurd:
        return []
    need(algebra.equal(total, wanted), "the terms do not add up to the difference of the sides")
    found = signs.plus(*(signs.times(*map(algebra.signs, term)) for term in products))
    scaling = signs.times(*map(algebra.signs, scale))
    possible = {s for s in algebra.signs(gap(claim)) if any(s * t in found for t in scaling)}
    need(possible <= SIGNS[claim.op], "the signs of the terms do not give the claim")
    return []


@rule("evaluate")
def evaluate(goal: Goal, digits: int = MOST_DIGITS) -> list[Goal]:
    """A claim about given numbers, in exact and ball arithmetic."""
    holds = refine(lambda: Evaluator({})(goal.claim), min(digits, MOST_DIGITS))
    need(holds is True, "the claim is false")
    return []


@rule("monotone")
def monotone(
    goal: Goal, variable: str, anchor: str, side: int, strict: bool = False, limit: bool = False
) -> list[Goal]:
    """The mean value theorem, between the anchor and the variable, which lies on this side of it.

    The claim holds at the anchor, or in the limit there, and the difference of the sides moves
    the right way. With `strict` it moves strictly, and may start from 0.
    """
    x, claim = goal.number(variable), goal.claim
    a = Scope(goal.symbols)(parse(anchor))
    a = a if infinite(a) else goal.number(anchor)
    need(is_comparison(claim) and claim.op != "!=", "the claim is no equation or inequality")
    need(x.op == "symbol" and not (claim.type.random or a.type.random), "a random variable moves")
    need(side in (-1, 1) and (not infinite(a) or limit), "an infinite anchor needs a limit")
    need(infinite(a) != side, "nothing lies beyond the anchor")
    wider, t = goal.introducing("u", REAL)
    g = well_formed(substitute(gap(claim), {x.name: t}))  # so x is no size or index
    weak = {"<": "<=", ">": ">="}.get(claim.op, claim.op)
    start, slope = (weak, claim.op) if strict else (claim.op, weak)

    def beyond(point: Expr, origin: Expr, strictly: bool) -> list[Expr]:
        sign = {1: ">", -1: "<"}[side] + "=" * (not strictly)
        return [] if infinite(origin) else [make(sign, point, origin)]

    if limit:
        end = make("limit", g, t, a, ZERO if infinite(a) else side * ONE)
        initial = make("and", *required(end), make(start, end, 0))
    else:
        initial = make(start, substitute(g, {t.name: a}), 0)
    closed = wider.supposing(*beyond(t, a, limit), *beyond(x, t, False))
    inside = wider.supposing(*beyond(t, a, True), *beyond(x, t, True)).knowing(*defined(g))
    return [
        goal.asking(make("and", *beyond(x, a, strict or limit))),
        goal.asking(initial),
        closed.asking(make("and", *defined(g), *required(g), *continuous(g, t))),
        inside.asking(make("and", *smooth(g, t))),
        inside.knowing(*smooth(g, t)).asking(make(slope, side * derivative(g, t), 0)),
    ]
