"""Any sum, product or integral that moves, in terms of those that `accumulation.py` expands.

Where one is cut into parts, each part is expanded, which shows that it exists. So the whole does.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from flint import fmpq

from ..._base.errors import Undecided
from ..._expr.arithmetic import INFINITY, ONE, ZERO, infinite
from ..._expr.conditions import defined, required, smooth
from ..._expr.logic import implies
from ..._expr.sequences import throughout
from ..._expr.tree import Expr, fresh, make, replace, substitute, subtrees, symbol
from .accumulation import accumulated
from .constants import Atom, Constant, alone, normal, product
from .regimes import quietly, variable, variables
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
    # An integral does not depend on the value at an end.
    positive = all(_is_positive(at, e) or (op == "integral" and e == ZERO) for e in (low, high))
    parts = _separated(at, term, k, positive)
    if parts is not None:
        return at(make("add", *(factor * make(op, part, k, low, high) for factor, part in parts)))
    x = _unused(at, symbol("x"), term, low, high)
    for scale in _scales(at, term, k):
        parts = _separated(at, substitute(term, {k.name: x / scale}), x, positive)
        ends = [end if end == ZERO or infinite(end) else scale * end for end in (low, high)]
        if parts is not None and op == "integral":
            return at(make("add", *(c / scale * make(op, g, x, *ends) for c, g in parts)))
        if parts is not None and op == "sum" and positive and not at.scale.moves(low):
            each = (at.multiply(at(c), _spread(at, g, x, scale, ends[1])) for c, g in parts)
            return at.add(*each)
    raise Undecided(f"the {op} of {term} has no expansion here")


def _is_positive(at: Expansion, end: Expr) -> bool:
    return end == INFINITY or (not infinite(end) and at.truth(end > 0))


def _scales(at: Expansion, term: Expr, k: Expr) -> Iterator[Expr]:
    """Guesses at a positive s such that the term is a multiple of a function of s*k."""
    parts = [part for part in subtrees(term, inside=False) if k.name in part.free]
    powers = [p.args[1] for p in parts if p.op == "pow" and p.args[0] == k != p.args[1]]
    for part in parts:
        others = [arg for arg in part.args if k.name not in arg.free and at.scale.moves(arg)]
        if others and part.op in ("add", "mul") and at.sign(at(c := make(part.op, *others))):
            for power in dict.fromkeys([*powers, ONE]):
                if k.name not in power.free and at.sign(at(power)):
                    yield (at.sign(at(c)) * c) ** ((1 if part.op == "mul" else -1) / power)


def _spread(at: Expansion, g: Expr, x: Expr, spacing: Expr, last: Expr) -> Series:
    """The sum of g over ever closer nodes on the half-line, if g has a bounded variation there.

    It has one if it is smooth, and monotone and bounded near each end.
    """
    far, conditions = variable("large", "far"), [*defined(g), *smooth(g, x)]
    if required(g) or _place(at, spacing) != ZERO or _place(at, last) != INFINITY:
        raise Undecided(f"the sum of {g} has no expansion here")
    is_smooth = make("forall", implies([x > 0], make("and", *conditions)), x)
    if not at.scale.holds(is_smooth):
        raise Undecided(f"{g} is not known to be smooth")
    for end in (far, 1 / far):
        at.sign(at(substitute(at.coefficient(g, x, 1), {x.name: end})))
        if at.direction(substitute(g, {x.name: end})):
            raise Undecided(f"{g} is not bounded")
    tail = at(make("integral", g, x, far if last == INFINITY else last, INFINITY))  # It converges.
    whole = single(at.normal(make("integral", g, x, ZERO, INFINITY)))
    area = whole if last == INFINITY else at.subtract(whole, tail)
    return at.add(at.multiply(area, at(1 / spacing)), at.bound(single(1)))


def _separated(
    at: Expansion, term: Expr, k: Expr, positive: bool = False
) -> list[tuple[Expr, Expr]] | None:
    """The term as a sum of products: a factor without k, and one in which nothing moves."""

    def sign(value: Constant) -> int | None:
        if k.name not in value.tree.free:
            return quietly(lambda tree: at.sign(at(tree)), value.tree)
        each = (q > 0 and all(is_positive(atom) for atom, _ in ps) for q, ps in value.parts)
        return 1 if all(each) else None

    def is_positive(atom: Atom) -> bool:
        if isinstance(atom, Constant) or k.name not in atom.free:
            return sign(alone(atom)) == 1
        return atom.op == "exp" or (positive and atom == k)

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
