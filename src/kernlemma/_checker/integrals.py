"""The rules for integrals. Each leaves its conditions, and then the goal with what it has learnt.

Formulas in the variable of integration are written in the symbol `Span.t`. A function that a tree
denotes is measurable wherever it is defined, so that is never asked.
"""

from collections.abc import Mapping, Sequence

from .._expr.arithmetic import ONE, ZERO, infinite
from .._expr.conditions import continuous, defined, required, smooth
from .._expr.derivative import derivative
from .._expr.logic import SIGNS, conjuncts, gap, is_comparison, negation
from .._expr.statement import Statement
from .._expr.tree import REAL, Expr, make, replace, substitute
from .algebra import LAWS, Algebra
from .goal import Goal, need, opening, rule
from .openings import regular_function, valued
from .polynomials import Quotient


def integrable(integral: Expr) -> Expr:
    return make("integrable", *integral.args)


def exists(*trees: Expr) -> list[Expr]:
    return [*defined(*trees), *required(*trees)]


def each(*claims: Expr) -> Expr:
    return make("and", *claims)


def _empty(algebra: Algebra, expr: Expr) -> Quotient | None:
    low, high = expr.args[2:]
    same = not (infinite(low) or infinite(high)) and algebra.equal(algebra(low), algebra(high))
    return algebra.constant(0) if same else None


LAWS["integral"] = _empty


def plain(goal: Goal, text: str) -> Expr:
    found = goal.number(text)
    need(not (found.type.random or infinite(found)), f"{found} is random or infinite")
    return found


def _integral(goal: Goal, text: str) -> Expr:
    found = plain(goal, text)
    need(found.op == "integral", f"{found} is no integral")
    return found


class Span:
    """The range of an integral, which runs upwards. With `anywhere` it may run either way, and
    what is asked of the points of the range is asked of all real numbers.
    """

    def __init__(self, goal: Goal, integral: Expr, anywhere: bool = False) -> None:
        body, x, *self.ends = integral.args
        self.goal, self.integral, self.anywhere = goal, integral, anywhere
        self.wider, self.t = goal.introducing(x.name, REAL)
        self.f = substitute(body, {x.name: self.t})
        self.bounded = not any(map(infinite, self.ends))
        need(infinite(self.ends[0]) < 1 and infinite(self.ends[1]) > -1, "the range is reversed")
        need(self.bounded or not anywhere, "the range is infinite")

    def read(self, text: str) -> Expr:
        return plain(self.wider, text)

    def of(self, integrand: Expr) -> Expr:
        return make("integral", integrand, self.t, *self.ends)

    def integrand(self, other: Expr) -> Expr:
        need(other.args[2:] == self.integral.args[2:], "the ranges differ")
        return substitute(other.args[0], {other.args[1].name: self.t})

    def ordered(self, strictly: object = False) -> list[Expr]:
        need(not (self.anywhere and strictly), "the range may run either way")
        sign = "<" if strictly else "<="
        return [make(sign, *self.ends)] * (self.bounded and not self.anywhere)

    def within(self, open_ends: Sequence[object] = (True, True)) -> Goal:
        """The goal at a point of the range, which takes in the ends that are not open."""
        facts = []
        for end, is_open, sign in zip(self.ends, open_ends, "><", strict=True):
            need(is_open or not infinite(end), "an infinite end needs a limit")
            if not (infinite(end) or self.anywhere):
                facts.append(make(sign + "=" * (not is_open), self.t, end))
        return self.wider.supposing(*facts)

    def unbroken(self, tree: Expr, open_ends: Sequence[object]) -> Goal:
        return self.within(open_ends).asking(each(*exists(tree), *continuous(tree, self.t)))

    def near(self, op: str, tree: Expr, place: int) -> Expr:
        """A limit from inside the range, or a claim about one."""
        end = self.ends[place]
        return make(op, tree, self.t, end, ZERO if infinite(end) else (1 - 2 * place) * ONE)

    def tends(self, tree: Expr, place: int, value: Expr) -> list[Expr]:
        if infinite(value):
            return [self.near("tends_to_oo", infinite(value) * tree, place)]
        return [
            self.near("has_limit", tree, place),
            make("=", self.near("limit", tree, place), value),
        ]


@rule("pointwise")
@rule("antiderivative")
def antiderivative(
    goal: Goal,
    integral: str,
    primitive: str = "0",
    limits: Sequence[str] = ("", ""),
    terms: Sequence[Sequence[str]] = (),
    relation: str = "=",
    scale: str = "1",
    anywhere: bool = False,
) -> list[Goal]:
    """Integrate `scale*f = F' + c1*g1 + c2*g2 + ...`, or an inequality between the same sides.

    Each term is a coefficient and the integral of a g. At each end the primitive F is continuous,
    or else has the limit that is given. That is the fundamental theorem, with linearity, comparison
    and integration by parts. An equation with a scale of 1 shows that the integral converges.
    """
    span = Span(goal, _integral(goal, integral), anywhere)
    need(relation in SIGNS and relation != "!=", "the relation is no equation or inequality")
    need(relation == "=" or not anywhere, "an inequality turns with the range")
    whole, factor = span.read(primitive), plain(goal, scale)
    others = [(plain(goal, c), _integral(goal, other)) for c, other in terms]
    before = span.ordered(any(limits) or relation in "<>") + [integrable(g) for _, g in others]
    before += [integrable(span.integral)] * (relation != "=" or factor != ONE)
    goals, change = [], ZERO
    if whole != ZERO:
        goals = [span.unbroken(whole, limits), span.within().asking(each(*smooth(whole, span.t)))]
        values = [
            plain(goal, limit) if limit else substitute(whole, {span.t.name: end})
            for limit, end in zip(limits, span.ends, strict=True)
        ]
        before += [c for k in (0, 1) if limits[k] for c in span.tends(whole, k, values[k])]
        change = values[1] - values[0]
    slope = make("add", derivative(whole, span.t), *(c * span.integrand(g) for c, g in others))
    inside = span.within().knowing(*exists(whole), *smooth(whole, span.t))
    total = make("add", change, *(c * g for c, g in others))
    return [
        goal.asking(each(*before)),
        *goals,
        inside.asking(each(*exists(span.f), make(relation, factor * span.f, slope))),
        goal.knowing(integrable(span.integral), make(relation, factor * span.integral, total)),
    ]


@rule("adjacent")
def adjacent(goal: Goal, integral: str, at: str, inside: bool = False) -> list[Goal]:
    """Cut the range. The parts converge; or the whole does, and the cut is `inside` it."""
    whole, cut = _integral(goal, integral), plain(goal, at)
    body, x, low, high = whole.args
    parts = [make("integral", body, x, *ends) for ends in ((low, cut), (cut, high))]
    before = list(map(integrable, parts))
    if inside:
        Span(goal, whole)
        before = [integrable(whole), *(make("<=", *p.args[2:]) for p in parts if _is_bounded(p))]
    known = (*map(integrable, (whole, *parts)), make("=", whole, parts[0] + parts[1]))
    return [goal.asking(each(*before)), goal.knowing(*known)]


def _is_bounded(integral: Expr) -> bool:
    return not any(map(infinite, integral.args[2:]))


@rule("reverse")
def reverse(goal: Goal, integral: str) -> list[Goal]:
    """The integral converges, and so does its negative, whose ends have changed places."""
    given = _integral(goal, integral)
    other = make("integral", *given.args[:2], *given.args[:1:-1])
    return [
        goal.asking(integrable(given)),
        goal.knowing(integrable(given), integrable(other), make("=", other, -given)),
    ]


@rule("substitution")
def substitution(
    goal: Goal,
    integral: str,
    new: str,
    inner: str,
    side: int,
    limits: Sequence[bool],
    known: int = 1,
) -> list[Goal]:
    """The old variable is `inner`, a function of the new one that rises or, on side -1, falls.

    It reaches each end continuously or as a limit. One of the two integrals is known to converge.
    """
    old, span = _integral(goal, integral), Span(goal, _integral(goal, new))
    need(side in (-1, 1), "the side is 1 or -1")
    u, t = span.read(inner), span.t
    f, slope = substitute(old.args[0], {old.args[1].name: u}), side * derivative(u, t)
    before = [*span.ordered(any(limits)), integrable((old, span.integral)[known])]
    for place, end in enumerate(old.args[2:][::side]):
        if limits[place]:
            before += span.tends(u, place, end)
        else:
            need(not (infinite(end) or infinite(span.ends[place])), "an infinite end needs a limit")
            before.append(make("=", substitute(u, {t.name: span.ends[place]}), end))
    same = each(*smooth(u, t), slope > 0, *exists(f, span.f), make("=", span.f, f * slope))
    return [
        goal.asking(each(*before)),
        span.unbroken(u, limits),
        span.within().knowing(*exists(u)).asking(same),
        goal.knowing(integrable(old), integrable(span.integral), make("=", old, span.integral)),
    ]


@rule("converges")
def converges(
    goal: Goal, integral: str, powers: Sequence[str] = ("", ""), anywhere: bool = False
) -> list[Goal]:
    """The integrand is continuous. At an end with a power p it is O(distance^-p) instead."""
    span = Span(goal, _integral(goal, integral), anywhere)
    need(not (anywhere and any(powers)), "the range may run either way")
    before = span.ordered()
    for place, (power, end) in enumerate(zip(powers, span.ends, strict=True)):
        if power:
            p, weight = plain(goal, power), distance(span.t, end, 1 - 2 * place)
            before += [p > 1 if infinite(end) else p < 1]
            before += [span.near("has_limit", span.f * weight**p, place)]
    learnt = goal.knowing(integrable(span.integral))
    return [goal.asking(each(*before)), span.unbroken(span.f, powers), learnt]


def distance(t: Expr, point: Expr, side: int) -> Expr:
    """From the point, on this side of it; or from 0, near an infinite point."""
    return infinite(point) * t if infinite(point) else side * (t - point)


@rule("dominated")
def dominated(goal: Goal, integral: str, bound: str) -> list[Goal]:
    span = Span(goal, _integral(goal, integral))
    g = span.read(bound)
    return [
        goal.asking(each(*span.ordered(), integrable(span.of(g)))),
        span.within().asking(each(*exists(span.f), span.f <= g, -g <= span.f)),
        goal.knowing(integrable(span.integral)),
    ]


@rule("diverges")
def diverges(goal: Goal, integral: str, point: str, side: int, sign: int) -> list[Goal]:
    """On this side of a point, sign*f stays above a multiple of 1/distance.

    A point of "" is the infinite end from which this side leads into the range.
    """
    span = Span(goal, _integral(goal, integral))
    need(side in (-1, 1) and sign in (-1, 1), "a side or a sign is 1 or -1")
    behind, ahead = span.ends[::side]
    at = plain(goal, point) if point else behind
    need(point or infinite(at), "the point is not in the range")
    before = [side * (at - behind) >= 0] if point and not infinite(behind) else []
    before += [side * (ahead - at) > 0] if point and not infinite(ahead) else []
    args = sign * span.f * distance(span.t, at, side), span.t, at, side * ONE if point else ZERO
    stays = each(make("has_limit", *args), make("limit", *args) > 0)
    before.append(make("or", make("tends_to_oo", *args), stays))
    return [goal.asking(each(*before)), goal.knowing(negation(integrable(span.integral)))]


@rule("endless")
def endless(goal: Goal, integral: str, primitive: str, place: int) -> list[Goal]:
    """An antiderivative has no limit at the lower end, which is place 0, or at the upper."""
    span = Span(goal, _integral(goal, integral))
    need(place in (0, 1), "a range has two ends")
    whole = span.read(primitive)
    slope = make("=", span.f, derivative(whole, span.t))
    return [
        goal.asking(each(*span.ordered(True), negation(span.near("has_limit", whole, place)))),
        span.within().asking(each(*exists(whole), *smooth(whole, span.t), slope)),
        goal.knowing(negation(integrable(span.integral))),
    ]


@rule("cauchy_schwarz_integrals")
def cauchy_schwarz(goal: Goal, mixed: str, first: str, second: str) -> list[Goal]:
    """Of three integrands, h^2 <= f*g with f, g >= 0. Then so it is with their integrals."""
    integrals = [_integral(goal, text) for text in (mixed, first, second)]
    span = Span(goal, integrals[0])
    h, f, g = map(span.integrand, integrals)
    return [
        goal.asking(each(*span.ordered(), *map(integrable, integrals))),
        span.within().asking(each(f >= 0, g >= 0, h**2 <= f * g)),
        goal.knowing(integrals[0] ** 2 <= integrals[1] * integrals[2]),
    ]


@opening("refuted", "divergence")
def divergence(
    statement: Statement, values: Mapping[str, str], integral: str, place: int = 0
) -> list[Goal]:
    """At these values an integral diverges, although a relation gives it a value; or a bound on
    the side on which it is infinite. The relation is linear in it, and all else in it converges.
    """
    known = valued(statement, values, {})
    need(known.keys() == statement.symbols.keys(), "a symbol has no value")
    relation = substitute(conjuncts(statement.goal)[place], known)
    need(is_comparison(relation) and relation.op != "!=", "the claim is no equation or inequality")
    goal = Goal({}, (), relation)
    span = Span(goal, _integral(goal, integral))
    wider, s = goal.introducing("s", REAL)
    rest = replace(gap(relation), span.integral, s)
    slope = derivative(rest, s)
    need(not slope.free and not smooth(rest, s), "the relation is not linear in the integral")
    facts = [
        c for name, x in statement.symbols.items() for c in regular_function(known[name], x.type)
    ]
    facts += [substitute(fact, known) for fact in statement.hypotheses]
    fails = [*required(rest), make("!=", slope, 0), negation(integrable(span.integral))]
    goals = [wider.asking(each(*facts, *span.ordered(), *fails))]
    if relation.op != "=":
        wrong = slope * span.f * (1 if relation.op[0] == "<" else -1) >= 0
        goals.append(span.within().knowing(*defined(span.f)).asking(wrong))
    return goals
