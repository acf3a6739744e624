"""Any sum, product or integral that moves, in terms of those that `accumulation.py` expands.

Where one is cut into parts, each part is expanded, which shows that it exists. So the whole does.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import fmpq

from ..._base.errors import Undecided
from ..._expr.arithmetic import INFINITY, ONE, ZERO, infinite
from ..._expr.conditions import defined, required, smooth
from ..._expr.sequences import throughout
from ..._expr.tree import Expr, fresh, make, replace, substitute, subtrees, symbol
from .accumulation import accumulated
from .constants import Constant, normal, product
from .regimes import quietly, variables
from .series import Series, single

if TYPE_CHECKING:
    from .expansion import Expansion

_MOST_CORRECTIONS = 4  # of a Riemann sum


def reduced(at: Expansion, op: str, term: Expr, k: Expr, low: Expr, high: Expr) -> Series:
    own = _unused(at, k, make(op, term, k, low, high))
    term, k = substitute(term, {k.name: own}), own
    finite = not (infinite(low) or infinite(high))
    if op != "integral" and finite and at.truth(high < low):
        return single(int(op == "prod"))
    if op == "prod":
        if not (finite and all(map(at.truth, throughout([term > 0], k, low, high)))):
            raise Undecided(f"the product of {term} has no expansion here")
        return at(make("exp", make("sum", make("log", term), k, low, high)))
    if at.scale.moves(term):
        return _with_a_moving_term(at, op, term, k, low, high)
    if op == "sum":
        return accumulated(at, op, term, k, low, high)
    return _integral(at, term, k, low, high)


def _unused(at: Expansion, like: Expr, *trees: Expr) -> Expr:
    regime = at.scale.regime
    taken = {*regime.moving, *regime.values}.union(*(tree.free for tree in trees))
    taken = taken.union(*(condition.free for condition in regime.conditions))
    return symbol(fresh(like.name, taken), like.type) if like.name in taken else like


def _with_a_moving_term(
    at: Expansion, op: str, term: Expr, k: Expr, low: Expr, high: Expr
) -> Series:
    if term.op == "add":
        return at(make("add", *(make(op, part, k, low, high) for part in term.args)))
    factors = term.args if term.op == "mul" else (term,)
    if outside := [factor for factor in factors if k.name not in factor.free]:
        inside = make("mul", *(factor for factor in factors if factor not in outside))
        return at(make("mul", *outside, make(op, inside, k, low, high)))
    if op == "sum" and (riemann := _riemann(at, term, k, low, high)) is not None:
        return riemann
    if op == "sum" and low == ZERO:
        return at(substitute(term, {k.name: low}) + make(op, term, k, ONE, high))
    positive = all(e == INFINITY or (not infinite(e) and at.truth(e > 0)) for e in (low, high))
    parts = _separated(at, term, k, positive)
    if parts is None:
        raise Undecided(f"the term of the {op} of {term} moves too")
    return at(make("add", *(factor * make(op, part, k, low, high) for factor, part in parts)))


def _separated(
    at: Expansion, term: Expr, k: Expr, positive: bool = False
) -> list[tuple[Expr, Expr]] | None:
    """The term as a sum of products: a factor without k, and one in which nothing moves."""

    def sign(value: Constant) -> int | None:
        if k.name in value.tree.free:
            return 1 if positive and value.tree == k else None
        return quietly(lambda tree: at.sign(at(tree)), value.tree)

    found = []
    for q, powers in normal(term, sign).parts:
        inner = product(fmpq(1), [p for p in powers if k.name in product(q, [p]).tree.free])
        found.append(((product(q, powers) / inner).tree, inner.tree))
    return None if any(at.scale.moves(part) for _, part in found) else found


def _is_linear(part: Expr, k: Expr) -> bool:
    inner = [arg for arg in part.args if k.name in arg.free]
    is_plain = part.op == "add" or (part.op == "mul" and len(inner) == 1)
    return part == k or (is_plain and all(_is_linear(arg, k) for arg in inner))


def _riemann(at: Expansion, term: Expr, k: Expr, low: Expr, high: Expr) -> Series | None:
    """That of a smooth function at nodes whose spacing tends to 0, by Euler and Maclaurin."""
    if infinite(low) or infinite(high) or required(term):
        return None
    x = _unused(at, symbol("x"), term, low, high)
    nodes = [p for p in subtrees(term, inside=False) if k.name in p.free and _is_linear(p, k)]
    counts = [n for n in subtrees(high, inside=False) if n.op == "symbol" and at.scale.moves(n)]
    for node in [*nodes[::-1], *(k / n for n in counts if at.direction(n))]:
        origin, first, last = (substitute(node, {k.name: end}) for end in (ZERO, low, high))
        spacing = substitute(node, {k.name: ONE}) - origin
        if not (side := at.sign(at(spacing))):
            return at(make("sum", replace(term, node, origin), k, low, high))
        if _place(at, spacing) != ZERO or at.direction(first) or at.direction(last):
            continue
        parts = _separated(at, substitute(term, {k.name: (x - origin) / spacing}), x)
        ends = [_place(at, end) for end in (first, last)][::side]
        conditions = [c for _, g in parts or () for c in (*defined(g), *smooth(g, x))]
        if parts is None or not all(map(at.scale.holds, throughout(conditions, x, *ends))):
            continue
        each = (at.multiply(at(c), _corrected(at, g, x, first, last, spacing)) for c, g in parts)
        return at.add(*each)
    return None


def _corrected(at: Expansion, g: Expr, x: Expr, first: Expr, last: Expr, spacing: Expr) -> Series:
    def both(tree: Expr) -> list[Expr]:
        return [substitute(tree, {x.name: end}) for end in (first, last)]

    count = min(at.length // 2, _MOST_CORRECTIONS)
    terms = [make("add", *both(g)) / 2]
    for j in range(2, 2 * count + 1, 2):
        before, after = both(at.coefficient(g, x, j - 1))
        terms.append(fmpq.bernoulli(j) / j * spacing ** (j - 1) * (after - before))
    a, b = _place(at, first), _place(at, last)
    whole = single(at.normal(make("integral", g, x, a, b)))  # It exists, since g is smooth there.
    area = at.subtract(at.add(whole, _short(at, g, x, last)), _short(at, g, x, first))
    rest = at.approximated((make("add", *terms), spacing ** (2 * count + 1)))
    return at.add(at.multiply(area, at(1 / spacing)), rest)


def _place(at: Expansion, end: Expr) -> Expr:
    """Where it tends."""
    if side := infinite(end) or at.direction(end):
        return side * INFINITY
    place = at.parts(at(end))[1].tree
    if variables(place):
        raise Undecided(f"{end} tends to a number that has no name here")
    return place


def _short(at: Expansion, g: Expr, x: Expr, end: Expr) -> Series:
    """The integral of a smooth function up to the end, from the place to which that tends."""
    _, place, small = at.parts(at(end))

    def coefficient(k: int) -> Series:
        slope = at.coefficient(g, x, k - 1) / k if k else ZERO
        return single(at.normal(substitute(slope, {x.name: place.tree})))

    return at.taylor(coefficient, small)


def _integral(at: Expansion, g: Expr, x: Expr, low: Expr, high: Expr) -> Series:
    def over(start: Expr, stop: Expr) -> Expr:
        return make("integral", g, x, start, stop)

    if not any(infinite(end) or at.direction(end) for end in (low, high)):
        start, stop = (at.parts(at(end))[1] for end in (low, high))
        if start == stop and at.is_smooth(g, {x: start}):
            return at.subtract(_short(at, g, x, high), _short(at, g, x, low))
    a, b = _place(at, low), _place(at, high)
    if a != b and (infinite(low) or at.scale.moves(low)):
        if not (infinite(high) or at.scale.moves(high)):
            return at(-over(high, low))
        inner = [end + infinite(other) for end, other in ((a, b), (b, a)) if not infinite(end)]
        middle = make("add", *inner) / max(len(inner), 1)
        return at(over(low, middle) + over(middle, high))
    # Now the upper end tends to b, and the lower one is fixed or tends there too.
    if infinite(low):
        return at(-over(high, low))
    if infinite(b) > 0:
        return accumulated(at, "integral", g, x, low, high)
    if infinite(b) < 0:
        return at(-make("integral", substitute(g, {x.name: -x}), x, -low, -high))
    if at.is_smooth(g, {x: at.normal(b)}):
        return at.add(at(over(low, b)), _short(at, g, x, high))
    sides = [at.sign(at(end - b)) for end in (low, high)]
    side = sides[0] or sides[1]
    if not sum(sides):
        raise Undecided(f"{g} is not smooth at {b}")
    # The ends are on one side of b, so x = b + side/y takes b to infinity.
    ends = [side / (end - b) if s else INFINITY for end, s in zip((low, high), sides, strict=True)]
    return at(make("integral", -side * substitute(g, {x.name: b + side / x}) / x**2, x, *ends))
