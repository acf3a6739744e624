"""Write a term as a combination of those in the table of series. The checker verifies the guess."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from .._checker.algebra import Algebra
from .._checker.convergence import known_series
from .._checker.polynomials import coefficients, factors, generators
from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined
from .._expr.derivative import derivative
from .._expr.sequences import term_at
from .._expr.tree import INTEGER, Expr, make, number, substitute, subtrees
from .bounds import addends, ratio_of, tidied

_MOST_DEGREE = 8


class Part(NamedTuple):
    """The factor times a table's series, from its term at `start` on."""

    factor: Expr
    name: str
    terms: tuple[Expr, ...]
    start: int = 0


class Term:
    """A formula in the index k, in normal form where k is large and nothing in it is 0."""

    def __init__(self, tree: Expr, k: Expr, *facts: Expr) -> None:
        self.tree, self.k = tree, k
        powers = [p for p in subtrees(tree) if p.op == "pow" and k.name in p.args[1].free]
        self.bases = list(dict.fromkeys(p.args[0] for p in powers if k.name not in p.args[0].free))
        generic = [base > 0 for base in self.bases if base.free]
        shifted = substitute(tree, {k.name: k + 1})
        conditions = [c for c in defined(tree, shifted) if c.op not in ("forall", "or")]
        self.algebra = Algebra([k >= 20, *facts, *generic, *conditions], [tree, shifted], 60)
        self.ratio = self.divided(shifted, tree)

    def divided(self, top: Expr, bottom: Expr) -> Expr | None:
        """The quotient, if it is a rational function of k."""
        found = ratio_of(self.algebra, top, bottom)
        parts = (p for p in subtrees(found or ZERO) if p.op not in ("add", "mul") and p != self.k)
        moving = (p for p in parts if self.k.name in p.free)
        whole = (
            p.op == "pow" and p.args[1].value is not None and p.args[1].type == INTEGER
            for p in moving
        )
        return found if all(whole) else None

    def growth(self) -> tuple[int, Expr] | None:
        """The ratio of neighbouring terms is about c*k^d. Gives d and c."""
        if self.ratio is None or self.ratio == ZERO:
            return None
        top, bottom = (coefficients(p, self._index) for p in self.algebra(self.ratio))
        leading = self.algebra.quotient(top[max(top)], bottom[max(bottom)])
        return max(top) - max(bottom), self.algebra.tree(leading)

    @property
    def _index(self) -> int:
        return generators(self.algebra(self.k).top)[0]

    def newton(self, rational: Expr | None) -> list[Expr] | None:
        """The factors of binomial(k, 0), binomial(k, 1), ... in a polynomial."""
        if rational is None or self.algebra(rational).bottom.degrees()[self._index] > 0:
            return None
        degree = max(int(self.algebra(rational).top.degrees()[self._index]), 0)
        if degree > _MOST_DEGREE:
            return None
        values = [substitute(rational, {self.k.name: number(i)}) for i in range(degree + 1)]
        steps = (
            make("add", *((-1) ** (n - i) * math.comb(n, i) * values[i] for i in range(n + 1)))
            for n in range(degree + 1)
        )
        return list(map(tidied, steps))

    def fractions(self, rational: Expr) -> list[tuple[Expr, Expr, int]] | None:
        """Each c, a and m, where a proper rational function is the sum of the c/(k + a)^m."""
        algebra, k, found = self.algebra, self.k, []
        top, bottom = algebra(rational)
        if top.degrees()[self._index] >= bottom.degrees()[self._index]:
            return None
        for factor, times in factors(bottom)[1]:
            parts = coefficients(factor, self._index)
            if max(parts) > 1 or times > _MOST_DEGREE:
                return None
            if max(parts):
                a = algebra.tree(algebra.quotient(parts.get(0, 0 * top), parts[1]))
                rest = algebra.tree(algebra(rational * (k + a) ** times))
                for i in range(times):
                    c = tidied(substitute(rest, {k.name: -a}) / math.factorial(i))
                    found += [(c, a, times - i)] * (c != ZERO)
                    rest = derivative(rest, k)
        return found


def decomposed(tree: Expr, k: Expr) -> list[Part] | None:
    """Parts whose terms add up to this one, at k = 0, 1, 2, ..."""
    if found := _of_one_kind(Term(tree, k)):
        return found
    each = [_of_one_kind(Term(part, k)) for part in addends(tree)] if addends(tree)[1:] else [None]
    return [part for own in each if own for part in own] if all(each) else None


def _of_one_kind(term: Term) -> list[Part] | None:
    k, (degree, x) = term.k, term.growth() or (None, ONE)
    if degree == 0 and (rational := term.divided(term.tree, ONE if x == ONE else x**k)):
        if (newton := term.newton(rational)) is not None:
            return [Part(c, "geometric", (x, number(n))) for n, c in enumerate(newton) if c != ZERO]
        if x.value in (1, -1) and (poles := term.fractions(rational)):
            return [_pole(c, a, m, x) for c, a, m in poles]
    for start in range(3) if degree == -1 else ():
        moved = substitute(term.tree, {k.name: k - start})
        newton = term.newton(term.divided(moved, x**k / make("factorial", k)))
        if newton is not None:
            each = enumerate(newton)
            return [Part(c, "exponential", (x, number(n)), start) for n, c in each if c != ZERO]
    for name, y, start in _single(term, degree, x):
        schema = term_at(known_series(name, [y])[0], k + start)
        if (c := term.divided(term.tree, schema)) and k.name not in c.free:
            return [Part(c, name, (y,), start)]
    return None


def _pole(c: Expr, a: Expr, m: int, x: Expr) -> Part:
    if x != ONE:
        return Part(c, "alternating", (a, number(m - 1)))
    return Part(c, "polygamma", (a, number(m - 1))) if m > 1 else Part(-c, "digamma", (a,))


def _single(term: Term, degree: int | None, x: Expr) -> Iterator[tuple[str, Expr, int]]:
    """The series of the table that one term may be a multiple of."""
    roots = [b for b in term.bases if b != -ONE] or [ONE]
    roots += [1 / b for b in roots if b.value] + [make("sqrt", make("abs", x))] * (not x.free)
    names = {
        0: ("arc tangent", "area tangent"),
        -2: ("cosine", "sine", "hyperbolic cosine", "hyperbolic sine"),
    }
    for start in range(4):
        yield from [("logarithm", x, start)] * (degree == 0)
        yield from (
            (name, root, start)
            for name in names.get(degree or 0, ())
            for root in roots
            if degree is not None
        )
        for power in (p for p in subtrees(term.tree) if p.op == "pow" and degree is None):
            if term.k.name in power.args[0].free - power.args[1].free and power.args[1] != -ONE:
                for s in (power.args[1], -power.args[1]):
                    yield from (("zeta", s, start), ("eta", s, start))
        yield from [("zeta", number(3) / 2, start)] * (degree is None)


def binomial_parts(tree: Expr, k: Expr, m: Expr) -> list[Part] | None:
    """Likewise for a sum from 0 to m with binomial coefficients."""
    choices = [p for p in subtrees(tree) if p.op == "binomial" and k.name in p.args[1].free]
    if not choices:
        return None
    term = Term(tree, k, m - k >= 20, *(p.args[0] - p.args[1] >= 20 for p in choices))
    tops = [p.args[0] for p in choices] * 2
    c = term.divided(tree, term_at(known_series("Vandermonde", [*tops[:2], m])[0], k))
    if c and k.name not in c.free:
        return [Part(c, "Vandermonde", (*tops[:2], m))]
    sides = [ONE, ONE]
    for power in (p for p in subtrees(tree) if p.op == "pow" and p.args[0] in term.bases):
        exponent = power.args[1]
        slope = term.algebra(substitute(exponent, {k.name: k + 1}) - exponent).constant
        if slope is not None:
            sides[slope < 0] *= power.args[0] ** abs(slope)
    for x, y in (sides, (1 / sides[0], sides[1])):
        newton = term.newton(term.divided(tree, make("binomial", m, k) * x**k * y ** (m - k)))
        if newton is not None:
            each = enumerate(newton)
            return [Part(c, "binomial", (x, y, m, number(n))) for n, c in each if c != ZERO]
    return None


def antidifference(tree: Expr, k: Expr, any_kind: bool = False) -> Expr | None:
    """A guess at G with G(k + 1) - G(k) = the term."""
    parts = addends(tree)
    for part in parts if any_kind else ():  # It may be written as a difference.
        for g in (-part, substitute(part, {k.name: k - 1})):
            if tidied(substitute(g, {k.name: k + 1}) - g - tree) == ZERO:
                return g
    if found := _gosper(Term(tree, k)):
        return found
    each = [_gosper(Term(part, k)) for part in parts] if parts[1:] else [None]
    return make("add", *filter(None, each)) if all(each) else None


def _gosper(term: Term) -> Expr | None:
    """For a polynomial times a power, and for the simplest case of Gosper's method."""
    k, (degree, x) = term.k, term.growth() or (None, ONE)
    rational = term.divided(term.tree, x**k) if degree == 0 and x != ONE else None
    if rational is not None and (newton := term.newton(rational)) is not None:
        found = []
        for j in range(len(newton)):
            found.append((-x) ** j * rational / (x - 1) ** (j + 1) if j else rational / (x - 1))
            rational = tidied(substitute(rational, {k.name: k + 1}) - rational)
        return x**k * make("add", *found)
    if term.ratio is None:
        return None
    # With the ratio p(k)/q(k), try G = c*q(k - 1)*term, for q or for one of its factors left out.
    bottom = term.algebra(term.ratio).bottom
    below = substitute(term.algebra.tree(bottom), {k.name: k - 1})
    for y in (
        below,
        *(below / term.algebra.tree(f) for f, _ in factors(term.algebra(below).top)[1]),
    ):
        c = term.divided(ONE, substitute(y, {k.name: k + 1}) * term.ratio - y)
        if c is not None and k.name not in c.free:
            return tidied(c * y) * term.tree
    return None
