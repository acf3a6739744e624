"""Formulas as quotients of FLINT polynomials, in their symbols and whatever else they contain."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from ..._base.errors import Inconclusive, Undefined

Polynomial: TypeAlias = Any  # fmpq_mpoly
Quotient: TypeAlias = tuple[Polynomial, Polynomial]

_MOST_PRODUCTS = 3_000_000
_HIGHEST_DEGREE = 3000


class TooLarge(Inconclusive):
    """A method would exceed its fixed allowance of work; another may still succeed."""


def atoms_of(*trees: sp.Expr) -> list[sp.Expr]:
    """The largest subtrees that are not made by +, ×, ÷ from smaller ones."""
    found: dict[sp.Expr, None] = {}
    seen: set[sp.Expr] = set()
    waiting = list(trees)
    while waiting:
        tree = waiting.pop()
        if tree in seen or tree.is_Rational:
            continue
        seen.add(tree)
        if tree.is_Add or tree.is_Mul or (tree.is_Pow and tree.exp.is_Integer):
            waiting.extend(tree.args)
        else:
            found[tree] = None
    return list(found)


class Ring:
    """Polynomials in the given atoms, taken as independent: zero here is zero everywhere."""

    def __init__(self, atoms: Sequence[sp.Expr]) -> None:
        self.atoms = list(atoms)
        self.context = fmpq_mpoly_ctx.get(("v", max(1, len(atoms))), "lex")
        self.one = self.context.constant(1)
        self.generators = dict(zip(atoms, self.context.gens(), strict=False))
        self._known = {atom: (generator, self.one) for atom, generator in self.generators.items()}

    @classmethod
    def of(cls, *trees: sp.Expr) -> "Ring":
        return cls(atoms_of(*trees))

    def quotient(self, tree: sp.Expr) -> Quotient:
        """The numerator and denominator, in lowest terms."""
        if tree not in self._known:
            self._known[tree] = self._quotient(tree)
        return self._known[tree]

    def _quotient(self, tree: sp.Expr) -> Quotient:
        if tree.is_Rational:
            return self.one * fmpq(int(tree.p), int(tree.q)), self.one
        if tree.is_Pow:
            top, bottom = self.quotient(tree.base)
            if tree.exp < 0:
                if top.is_zero():
                    raise Undefined("the statement divides by zero at every point")
                top, bottom = bottom, top
            return power(top, abs(int(tree.exp))), power(bottom, abs(int(tree.exp)))
        return reduce(_add if tree.is_Add else multiply, map(self.quotient, tree.args))

    def tree(self, polynomial: Polynomial) -> sp.Expr:
        if len(polynomial) > 1500:
            raise TooLarge("the formula is too large to write out")
        return sp.Add(
            *(
                sp.Mul(
                    rational(coefficient),
                    *(a ** int(k) for a, k in zip(self.atoms, exponents, strict=False) if k),
                )
                for exponents, coefficient in polynomial.terms()
            )
        )

    def factors(self, quotient: Quotient) -> tuple[sp.Rational, list[tuple[sp.Expr, int]]]:
        """A constant, and irreducible factors with their exponents, negative in the denominator."""
        (top, above), (bottom, below) = map(factorised, quotient)
        found = [(self.tree(p), int(k)) for p, k in above]
        return rational(top / bottom), found + [(self.tree(p), -int(k)) for p, k in below]


def factorised(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """A constant and factors with their exponents. A very large polynomial is left whole."""
    if len(polynomial) > 1 and (len(polynomial) > 3000 or polynomial.total_degree() > 300):
        return fmpq(1), [(polynomial, 1)]
    return polynomial.factor()


def is_zero(tree: sp.Expr) -> bool:
    """Whether the formula is 0 by +, ×, ÷ alone."""
    try:
        return Ring.of(tree).quotient(tree)[0].is_zero()
    except TooLarge:
        return False


class Linear(NamedTuple):
    """The formula (slope·x + offset)/divisor."""

    slope: sp.Expr
    offset: sp.Expr
    divisor: sp.Expr

    @property
    def value(self) -> sp.Expr:
        """Where it is 0."""
        return -self.offset / self.slope


def solved_for(tree: sp.Expr, atom: sp.Expr) -> Linear | None:
    """The formula as linear in one atom, if it is, and no other atom contains that one."""
    ring = Ring.of(tree)
    if [other for other in ring.atoms if other.has(atom)] != [atom]:
        return None
    try:
        top, bottom = ring.quotient(tree)
    except (TooLarge, Undefined):
        return None
    parts = coefficients(top, ring.atoms.index(atom))
    if max(parts, default=0) != 1 or len(top) + len(bottom) > 500:
        return None
    return Linear(*map(ring.tree, (parts[1], parts.get(0, 0 * top), bottom)))


def rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def coefficients(polynomial: Polynomial, index: int) -> dict[int, Polynomial]:
    """The non-zero coefficient of each power of one generator."""
    groups: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for exponents, coefficient in polynomial.terms():
        rest = (*exponents[:index], 0, *exponents[index + 1 :])
        groups.setdefault(int(exponents[index]), {})[rest] = coefficient
    return {k: polynomial.context().from_dict(terms) for k, terms in groups.items()}


def times(first: Polynomial, second: Polynomial) -> Polynomial:
    if len(first) * len(second) > _MOST_PRODUCTS:
        raise TooLarge("the formula is too large to multiply out")
    return first * second


def power(base: Polynomial, exponent: int) -> Polynomial:
    if exponent < 2:
        return base**exponent
    degrees = [int(degree) for degree in base.degrees()]
    if (
        exponent * max(1, *degrees) > _HIGHEST_DEGREE
        or 30
        * min(
            math.comb(len(base) + exponent, exponent), math.prod(exponent * d + 1 for d in degrees)
        )
        > _MOST_PRODUCTS
    ):
        raise TooLarge("the formula is too large to multiply out")
    return base**exponent


def substituted(polynomial: Polynomial, index: int, value: Quotient, period: int = 1) -> Quotient:
    """The polynomial with a value put for one generator, or for its `period`-th power."""
    context = polynomial.context()
    total = (context.constant(0), context.constant(1))
    for exponent, coefficient in coefficients(polynomial, index).items():
        count, rest = divmod(exponent, period)
        above = times(coefficient * context.gen(index) ** rest, power(value[0], count))
        total = _add(total, (above, power(value[1], count)))
    return total


def _add(first: Quotient, second: Quotient) -> Quotient:
    (a, b), (c, d) = first, second
    common = b.gcd(d)
    top, bottom = times(a, d / common) + times(c, b / common), times(b, d / common)
    common = top.gcd(bottom)
    return top / common, bottom / common


def multiply(first: Quotient, second: Quotient) -> Quotient:
    (a, b), (c, d) = first, second
    one, other = a.gcd(d), c.gcd(b)
    return times(a / one, c / other), times(b / other, d / one)
