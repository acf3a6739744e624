"""Sums and integrals with an end that tends to infinity, in the manner of Euler and Maclaurin.

Write D for the backward difference or the derivative. Term by term we build G such that
term - DG = O(DH), where H is a monomial and DH keeps one sign. Comparison with DH then shows that
the sum or integral up to x is C + G(x) + O(H(x)), for some constant C. G and H are only guessed:
the expansions of term - DG and of DH are what the result rests on.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from flint import fmpq

from ..._base.errors import Undecided
from ..._expr.arithmetic import INFINITY, ONE, PI, ZERO, infinite
from ..._expr.conditions import continuous, defined, required
from ..._expr.derivative import derivative
from ..._expr.functions import log
from ..._expr.sequences import throughout
from ..._expr.tree import INTEGER, Expr, make, substitute, symbol
from .constants import Constant, normal, product
from .monomials import UNIT, Log, Monomial, generated
from .regimes import variable, variables
from .series import Series, single

if TYPE_CHECKING:
    from .expansion import Expansion

_X = variable("large", "end")
_MOST_TERMS = 12


def accumulated(at: Expansion, op: str, term: Expr, k: Expr, low: Expr, high: Expr) -> Series:
    """Only the ends move."""
    if required(term) or infinite(low) or at.direction(low) < 0:
        raise Undecided(f"the {op} of {term} has no expansion here")
    if high != INFINITY and at.direction(high) <= 0:
        raise Undecided(f"the upper end of the {op} of {term} does not grow")
    if op == "integral" and not all(map(at.truth, _continuity(at, term, k, low))):
        raise Undecided(f"{term} is not continuous")
    size = _unsigned(at, term, k) if op == "sum" else None
    main, error = _primitive(at, op, substitute(size or term, {k.name: _X}), size is not None)
    converges = all(at.is_below(m, UNIT) for m in at.bound(at.add(at(main), at(error))).rest)

    def up_to(end: Expr) -> Series:
        if end == INFINITY and not converges:
            raise Undecided(f"the {op} of {term} is not known to converge")
        if end == INFINITY:
            return Series()
        value, rest = (substitute(part, {_X.name: end}) for part in (main, error))
        return at.approximated((value if size is None else (-ONE) ** end * value, rest))

    if at.scale.moves(low):
        if at.direction(low) <= 0:
            raise Undecided(f"the lower end of the {op} of {term} does not grow")
        return at.subtract(up_to(high), up_to(low - 1 if op == "sum" else low))
    whole = make(op, term, k, low, INFINITY)
    if op == "sum" and size is None and (known := _known_constant(at, term, k, low)):
        return at.add(up_to(high), at(known))
    return at.add(up_to(high), single(at.normal(whole) if converges else at.scale.wave(whole)))


def _unsigned(at: Expansion, term: Expr, k: Expr) -> Expr | None:
    """(-1)^k times the term, if that has a factor such as (-2)^(k + 1)."""
    factors = list(term.args if term.op == "mul" else [term])
    for place, factor in enumerate(factors):
        if factor.op == "pow" and factor.args[1].type == INTEGER and k.name in factor.args[1].free:
            base, exponent = factor.args
            shift = normal(exponent - k, lambda _: None).tree
            if k.name not in base.free | shift.free and at.truth(base < 0):
                factors[place] = (-ONE) ** shift * (-base) ** exponent
                return make("mul", *factors)
    return None


def _continuity(at: Expansion, term: Expr, x: Expr, low: Expr) -> list[Expr]:
    conditions = [*defined(term), *continuous(term, x)]
    if at.scale.moves(low):
        return [substitute(condition, {x.name: _X}) for condition in conditions]
    return throughout(conditions, x, low, INFINITY)


def _primitive(at: Expansion, op: str, term: Expr, alternates: bool) -> tuple[Expr, Expr]:
    """G and H. Where the sum alternates, the term and G are without their factor (-1)^x."""

    def plain(g: Expr) -> Expr:
        return g - substitute(g, {_X.name: _X - 1}) if op == "sum" else derivative(g, _X)

    def step(g: Expr) -> Expr:
        return g + substitute(g, {_X.name: _X - 1}) if alternates else plain(g)

    main, longest = ZERO, min(at.length, _MOST_TERMS)
    for count in range(longest + 1):
        left = at(term - step(main))
        if not left:
            return main, ZERO
        top, *rivals = at.bound(left).rest
        for rival in rivals:
            at.scale.growth(top / rival)
            raise Undecided("two terms cannot be told apart")
        coefficient = left.terms.get(top)
        if coefficient is None or variables(coefficient.tree) or count == longest:
            break
        guess, slope = _inverse(at, step, top)
        main += (coefficient / slope).tree * guess.tree
    return main, _inverse(at, plain, top)[0].tree


def _inverse(
    at: Expansion, step: Callable[[Expr], Expr], wanted: Monomial
) -> tuple[Monomial, Constant]:
    """A monomial whose difference or derivative leads with the wanted one, and that coefficient."""
    x, *logs = (generated(Log(_X, depth)) for depth in range(4))
    for guess in (wanted * x, *logs):
        for _ in range(3):
            change = at(step(guess.tree))
            if not change or (guess != UNIT and not at.scale.growth(guess)):
                break
            found, slope = at.lead(change)
            if not at.scale.growth(wanted / found):
                return guess, slope
            guess *= wanted / found
    raise Undecided(f"no primitive of {wanted} was found")


def _known_constant(at: Expansion, term: Expr, k: Expr, low: Expr) -> Expr | None:
    """C, for a combination of powers of k, of log(k), and of geometric progressions."""
    if low.value not in range(100):
        return None
    x = symbol("`index")  # positive, so a term at 0 is taken from the tree

    def sign(value: Constant) -> int | None:
        return (1 if value.tree == x else None) if x.name in value.tree.free else known(value)

    known, first = at.scale.known_sign, max(1, int(low.value or 0))
    found = [substitute(term, {k.name: ZERO})] * (low.value == 0)
    for q, powers in normal(substitute(term, {k.name: x}), sign).parts:
        moving = product(fmpq(1), [p for p in powers if x.name in product(q, [p]).tree.free])
        piece, factor = moving.tree, (product(q, powers) / moving).tree
        ratio = normal(substitute(piece, {x.name: x + 1}) / piece, sign).tree
        if moving.factors[1].keys() <= {x}:
            e = moving.factors[1].get(x, fmpq(0))
            from_1 = make("euler_gamma") if e == -1 else make("zeta", -e) * int(e < 0 or e.q > 1)
        elif piece == log(x):
            from_1 = log(2 * PI) / 2
        elif x.name not in ratio.free and at.truth(make("!=", ratio, 1)):
            from_1 = substitute(piece, {x.name: ZERO + 1}) / (1 - ratio)
        else:
            return None
        skipped = (substitute(piece, {x.name: ZERO + j}) for j in range(1, first))
        found.append(factor * (from_1 - make("add", *skipped)))
    return make("add", *found)
