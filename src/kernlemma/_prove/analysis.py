"""Tactics for transcendental inequalities: intervals away from equality, derivatives near it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice

from flint import fmpq

from .._base.budget import within
from .._checker.boxes import Cover, halves
from .._checker.goal import Goal, Proof
from .._checker.polynomials import coefficients, generators
from .._checker.signs import NEGATIVE, NONZERO, times
from .._expr.arithmetic import ONE, ZERO
from .._expr.derivative import derivative
from .._expr.evaluator import Evaluator
from .._expr.logic import gap, is_comparison
from .._expr.tree import REAL, Expr, make, substitute, subtrees
from .._search.equations import solutions
from .._search.points import free_symbols, looks_false
from .prover import (
    ALGEBRAIC,
    ANALYTIC,
    DIRECT,
    LAST,
    Prover,
    by,
    effort,
    evident,
    first,
    having,
    prove,
    tactic,
    up_to,
    view,
)

_MOST_HALVINGS = 40  # of one variable
_MOST_ORDER = 12  # to which two sides may touch


@tactic(ALGEBRAIC + 4, 25_000)
def intervals(goal: Goal) -> Proof | None:
    if not is_comparison(goal.claim) or goal.claim.op == "=" or not 0 < len(goal.claim.free) < 5:
        return None
    cover = Cover(goal)
    names, marks, waiting = list(cover.root), [], [(cover.root, 0)]
    while waiting:
        box, depth = waiting.pop()
        if cover.settles(box):
            marks.append(".")
        elif depth > _MOST_HALVINGS * len(names):
            return None
        else:
            marks.append(str(depth % len(names)))
            waiting += [(half, depth + 1) for half in halves(box, names[depth % len(names)])]
    return by(goal, "boxes", tree="".join(marks))


@tactic(ANALYTIC - 15, 100_000, nesting=2)
def logarithm_alone(goal: Goal) -> Proof | None:
    """Divide by the coefficient of a logarithm or an arc, which one derivative then removes."""
    if not is_comparison(goal.claim) or goal.claim.op == "!=":
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(goal.claim))
    arcs = [i for i in generators(top) if algebra.atoms[i].op in ("log", "atan", "asin", "erf")]
    arcs = [i for i in arcs if algebra.atoms[i].free]
    for index in arcs[:1]:
        atom, parts = algebra.atoms[index], coefficients(top, index)
        if max(parts) > 1 or any(top.derivative(i) % parts[1] for i in arcs):
            continue
        slope = algebra.tree(algebra.quotient(parts[1], bottom))
        if not slope.free & atom.free:
            continue
        if algebra.signs(slope) >= NONZERO or 0 in algebra.signs(slope):
            case = slope > 0 if algebra.truth(slope > 0) is None else slope < 0
            return by(goal, "cases", on=case)
        alone = algebra.tree(algebra.quotient(top, parts[1]))
        side = min(algebra.signs(slope))
        return having(goal, [make(goal.claim.op, side * alone, 0)], evident, derivatives)
    return None


@tactic(ANALYTIC - 14, 100_000, nesting=2)
def exponential_alone(goal: Goal) -> Proof | None:
    """Solve for an exponential, and compare the logarithms."""
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!="):
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(goal.claim))
    atoms = {i: algebra.atoms[i] for i in generators(top) if algebra.atoms[i].op == "exp"}
    for index in sorted(atoms, key=lambda i: -atoms[i].size)[:2]:
        parts, below = coefficients(top, index), algebra.evidence.of(bottom) - {0}
        if len(parts) != 2 or not atoms[index].free or len(below) != 1:
            continue
        low, high = sorted(parts)
        leading = algebra.evidence.of(parts[high])
        if len(leading) != 1 or algebra.evidence.of(parts[low]) != times(leading, NEGATIVE):
            continue
        exponent = (high - low) * atoms[index].args[0]
        value = make("log", algebra.tree(algebra.quotient(-parts[low], parts[high])))
        lemma = make(goal.claim.op, min(times(leading, below)) * (exponent - value), 0)
        cited = [["exp increases", exponent, value], ["exp increases", value, exponent]]

        def raised(known: Goal, cited: object = cited) -> Proof | None:
            return by(known, "theorem", up_to(ALGEBRAIC), instances=cited)

        if proof := having(goal, [lemma], raised, first(evident, derivatives)):
            return proof
    return None


@tactic(ANALYTIC - 10, 200_000, nesting=7)
def derivatives(goal: Goal) -> Proof | None:
    """The claim holds at an anchor, and the difference of its sides moves the right way from it."""
    if not is_comparison(goal.claim) or goal.claim.op == "!=":
        return None
    algebra = view(goal)
    atoms = [algebra.atoms[i] for i in generators(algebra(gap(goal.claim)).top)]
    curved = [a for a in atoms if a.args and a.op not in ("abs", "index", "sqrt")] or atoms
    moving = [s for s in subtrees(*curved, inside=False) if s.op == "symbol" and s.type.is_scalar]
    if not any(atom.args for atom in atoms):
        return None
    for x in sorted(moving, key=lambda x: sum(x.name in atom.free for atom in curved))[:3]:
        for anchor in islice(_anchors(goal, x), 4):
            if proof := _from_anchor(goal, x, anchor):
                return proof
    return None


def _anchors(goal: Goal, x: Expr) -> Iterator[Expr]:
    """Where the sides meet, and then the bounds on the variable."""
    algebra, difference = view(goal), gap(goal.claim)
    edges = [gap(f) for f in algebra.literals if is_comparison(f) and x.name in f.free]
    inner = [p.args[0] - (p.op == "log") for p in subtrees(difference) if p.op in ("log", "exp")]
    others = [s for s in subtrees(difference) if s.op == "symbol" and s != x and s.type.is_scalar]
    bounds = [value for edge in edges for value in solutions(edge, x, goal.facts)]
    lowest = solutions(derivative(difference, x), x, goal.facts)
    turning = [*(value for part in inner for value in solutions(part, x, goal.facts)), *lowest]
    middles = [(a + b) / 2 for a, b in combinations(bounds[:3], 2)]
    candidates = list(dict.fromkeys([ZERO, ONE, *bounds, *turning, *others, *middles]))
    tight = [a for a in candidates if _vanishes(goal, difference, x, a)]
    yield from tight
    yield from (a for a in dict.fromkeys(lowest) if a not in tight and goal.claim.op != "=")
    ends = (a for a in dict.fromkeys(bounds) if algebra.holds(x >= a) or algebra.holds(x <= a))
    yield from (a for a in ends if a not in tight)
    if goal.claim.op == "=":
        yield from (a for a in (ZERO, ONE) if a not in tight)


def _vanishes(goal: Goal, difference: Expr, x: Expr, anchor: Expr) -> bool:
    try:
        return bool(evident(goal.asking(make("=", substitute(difference, {x.name: anchor}), 0))))
    except ValueError:
        return False


def _from_anchor(goal: Goal, x: Expr, anchor: Expr) -> Proof | None:
    def slope(last: Goal) -> Proof | None:
        return None if looks_false(last) else _tidied(last)

    def on_side(side: int) -> Prover:
        return lambda case: evident(case) or _along(case, x, anchor, side, slope)

    for side, known in (1, x >= anchor), (-1, x <= anchor):
        if view(goal).holds(known):
            return on_side(side)(goal)
    return by(goal, "cases", [on_side(1), on_side(-1)], on=x >= anchor)


def _along(goal: Goal, x: Expr, anchor: Expr, side: int, slope: Prover) -> Proof | None:
    strict = goal.claim.op in ("<", ">") and _vanishes(goal, gap(goal.claim), x, anchor)
    easy = up_to(ANALYTIC - 16)
    steps = [easy, prove, easy, easy, slope]
    return by(goal, "monotone", steps, variable=x, anchor=anchor, side=side, strict=strict)


@tactic(ALGEBRAIC + 6, 120_000, nesting=1)
def near_and_away(goal: Goal) -> Proof | None:
    """In one variable: Taylor's theorem near each point where the sides meet, boxes elsewhere."""
    if not is_comparison(goal.claim) or goal.claim.op in ("=", "!=") or len(goal.claim.free) != 1:
        return None
    (x,) = free_symbols(goal.claim)
    if x.type != REAL or not any(atom.args for atom in view(goal).atoms.values()):
        return None
    places = {}
    for anchor in _anchors(goal, x):
        if not anchor.free and _vanishes(goal, gap(goal.claim), x, anchor):
            places[round(Evaluator({}, "float")(anchor), 9)] = anchor
    pieces: list[tuple[Expr, Prover]] = []
    for place, anchor in sorted(places.items()):
        room = min([1, *(abs(place - other) / 2 for other in places if other != place)])
        width = _width(goal, x, anchor, room)
        pieces += [
            (x <= anchor - width, _away),
            (x <= anchor, partial(_near, x=x, anchor=anchor, side=-1)),
            (x <= anchor + width, partial(_near, x=x, anchor=anchor, side=1)),
        ]

    def in_turn(rest: Goal, place: int = 0) -> Proof | None:
        if place == len(pieces) or evident(rest):
            return _away(rest)
        case, how = pieces[place]
        if view(rest).truth(case) is False:
            return in_turn(rest, place + 1)
        return by(rest, "cases", [how, partial(in_turn, place=place + 1)], on=case)

    return in_turn(goal)


def _width(goal: Goal, x: Expr, anchor: Expr, room: float) -> fmpq:
    """How far the first derivative that is not 0 at the anchor seems to keep its sign."""
    slope = gap(goal.claim)
    for _ in range(_MOST_ORDER):
        if not _vanishes(goal, slope := derivative(slope, x), x, anchor):
            break
    width, centre = fmpq(1), Evaluator({}, "float")(anchor)
    for _ in range(12):
        with suppress(ValueError, ArithmeticError):
            points = (centre + k * float(width) / 4 for k in range(-4, 5))
            values = [Evaluator({x.name: point}, "float")(slope) for point in points]
            if float(width) <= room and min(value / values[4] for value in values) > 0.2:
                break
        width /= 2
    return width


def _near(goal: Goal, x: Expr, anchor: Expr, side: int, order: int = 0) -> Proof | None:
    if evident(goal) or order > _MOST_ORDER or not _vanishes(goal, gap(goal.claim), x, anchor):
        return evident(goal) or intervals(goal)

    def slope(last: Goal) -> Proof | None:
        return _near(last, list(last.symbols.values())[-1], anchor, side, order + 1)

    return _along(goal, x, anchor, side, slope)


def _away(goal: Goal) -> Proof | None:
    """On an unbounded piece, the terms that grow may cancel once it is written in 1/x."""
    if proof := evident(goal) or within(25_000 * effort(), lambda: intervals(goal)):
        return proof
    (x,), algebra = free_symbols(goal.claim), view(goal)
    span = algebra.range(algebra(x))
    for side, end in (1, span.high), (-1, span.low):
        if not end.is_finite() and algebra.truth(side * x >= 2) is None:
            return by(goal, "cases", _away, on=side * x >= 2)
    if span.ball.is_finite():
        return None

    def inverted(named: Goal) -> Proof | None:
        u = list(named.symbols.values())[-1]
        steps = [up_to(ALGEBRAIC), lambda last: _tidied(last, intervals)]
        sign = u > 0 if span.low > 0 else u < 0
        facts = [sign, u <= ONE / 2 if span.low > 0 else u >= -ONE / 2]
        return having(named, facts, lambda g: by(g, "rewrite", steps, old=x, new=1 / u), steps[0])

    attempts = first(lambda g: by(g, "name", inverted, term=1 / x, stem="u"), derivatives)
    return within(40_000 * effort(), lambda: attempts(goal))


def _tidied(goal: Goal, then: Prover = prove) -> Proof | None:
    """Go on with the claim in normal form, without the factors of evident sign."""
    algebra = view(goal)
    tidy = make(goal.claim.op, algebra.tree(algebra(gap(goal.claim))), 0)
    return evident(goal) or (
        having(goal, [tidy], evident, then) if tidy != goal.claim else then(goal)
    )


@tactic(LAST - 5, 100_000)
def cells(goal: Goal) -> Proof | None:
    return by(goal, "cad") if is_comparison(goal.claim) or goal.claim.op == "or" else None


@tactic(DIRECT + 4, 15_000)
def few_cells(goal: Goal) -> Proof | None:
    """Procedures are allowed only once a proof without them has been sought."""
    return cells(goal)
