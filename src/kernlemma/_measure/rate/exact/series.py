"""Expand a formula in one regime, into a few terms and a remainder that is certain.

SymPy's own `series` and `limit` can be wrong past a hidden zero. Here no coefficient is divided by,
and no branch is taken, until its sign is known.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from heapq import nlargest
from typing import Any, TypeAlias

import sympy as sp

from ...._base.errors import Undecided, Undefined
from ..monomials import ONE, Monomial, monomial, times
from .scales import Line, Term, X, Y

# A leaf of SymPy's, or (function, *arguments). Unlike a tree, it is never evaluated unasked.
Node: TypeAlias = Any

_MAX_PRODUCTS = 30_000


def node(tree: sp.Expr) -> Node:
    return (tree.func, *map(node, tree.args)) if tree.args else tree


def substituted(item: Node, values: dict[sp.Symbol, Node]) -> Node:
    if isinstance(item, tuple):
        return (item[0], *(substituted(argument, values) for argument in item[1:]))
    return values.get(item, item)


@dataclass(frozen=True)
class Series:
    terms: tuple[Term, ...] = ()  # the largest first
    rest: Monomial | None = None  # what is left out is O(rest)

    @property
    def top(self) -> Monomial | None:
        """A monomial that bounds the whole; None for an exact zero."""
        return self.terms[0][0] if self.terms else self.rest


def _constant(value: Any) -> Series:
    return Series(((ONE, sp.sympify(value, strict=True)),) if value != 0 else ())


class Expansion:
    """Arithmetic on series of a given length, in a given regime."""

    def __init__(self, scale: Line, length: int) -> None:
        self._scale = scale
        self._length = length
        self._known: dict[Node, Series] = {}
        self._products = 0

    def __call__(self, item: Node) -> Series:
        if item not in self._known:
            self._known[item] = self._expand(item)
        return self._known[item]

    def sign(self, series: Series) -> int:
        if series.terms:
            return self._scale.sign(series.terms[0][1])
        if series.rest is not None:
            raise Undecided("every term that was kept has cancelled")
        return 0

    def _expand(self, item: Node) -> Series:
        if not isinstance(item, tuple):
            if item == X:
                return Series(((monomial({0: 1}), sp.S.One),))
            return Series((self._scale.second(),)) if item == Y else _constant(item)
        function, *arguments = item
        if function in _REWRITTEN:
            return self(substituted(_REWRITTEN[function], {_U: arguments[0]}))
        if function is sp.Pow:
            return self._raised(*arguments)
        parts = [self(argument) for argument in arguments]
        if function is sp.Add:
            return self._sum(*parts)
        if function is sp.Mul:
            return reduce(self._product, parts)
        if function in (sp.Max, sp.Min):
            return reduce(lambda a, b: self._extreme(a, b, 1 if function is sp.Max else -1), parts)
        special = {sp.exp: self._exp, sp.log: self._log, sp.Abs: self._abs}
        if function in special:
            return special[function](parts[0])
        if function in _ANALYTIC_WHERE:
            return self._analytic(function, arguments[0])
        raise Undecided(f"{function.__name__} has no expansion here")

    def _collect(self, terms: Iterable[Term], rests: Iterable[Monomial | None]) -> Series:
        key = self._scale.key
        rest = max((r for r in rests if r is not None), key=key, default=None)
        sums: dict[Monomial, sp.Expr] = {}
        for term, coefficient in terms:
            sums[term] = sums[term] + coefficient if term in sums else coefficient
        kept = {
            term: tidy
            for term, coefficient in sums.items()
            if (rest is None or key(term) > key(rest)) and (tidy := _tidied(coefficient)) != 0
        }
        largest = nlargest(self._length + 1, kept, key=key)
        if len(largest) > self._length:
            rest = largest.pop()
        return Series(tuple((term, kept[term]) for term in largest), rest)

    def _sum(self, *parts: Series) -> Series:
        return self._collect((t for part in parts for t in part.terms), (p.rest for p in parts))

    def _product(self, left: Series, right: Series) -> Series:
        if left.top is None or right.top is None:
            return Series()
        self._products += len(left.terms) * len(right.terms)
        if self._products > _MAX_PRODUCTS:
            raise Undecided("the expansion is too long")
        pairs = ((left.rest, right.top), (right.rest, left.top))
        return self._collect(
            ((times(m, n), a * b) for m, a in left.terms for n, b in right.terms),
            (times(rest, top) for rest, top in pairs if rest is not None),
        )

    def _scaled(self, series: Series, coefficient: Any, term: Monomial = ONE) -> Series:
        return self._product(series, Series(((term, sp.sympify(coefficient, strict=True)),)))

    def _taylor(self, coefficient: Callable[[int], Any], small: Series) -> Series:
        if small.top is None:
            return self._sum(_constant(coefficient(0)))
        parts, power = [_constant(coefficient(0))], _constant(1)
        for k in range(1, self._length + 1):
            power = self._product(power, small)
            parts.append(self._scaled(power, coefficient(k)) if coefficient(k) != 0 else Series())
        return self._sum(*parts, Series(rest=times(ONE, small.top, self._length + 1)))

    def _factored(self, series: Series) -> tuple[Monomial, sp.Expr, Series]:
        """m, c and s such that the series is c*m*(1 + s), with s small."""
        (term, coefficient), *others = series.terms
        tail = Series(tuple(others), series.rest)
        return term, coefficient, self._scaled(tail, 1 / coefficient, times(ONE, term, -1))

    def _raised(self, base: Node, exponent: Node) -> Series:
        series, power = self(base), self(exponent)
        if power.top is None:
            return _constant(1)
        if power.rest is None and power.top == ONE and len(power.terms) == 1:
            value = power.terms[0][1]
            if not value.free_symbols:
                return self._power(series, value)
        if series == _constant(-1):
            return _constant(_swing((sp.Pow, base, exponent)))
        if self.sign(series) <= 0:
            raise Undecided("a varying power of a base that is not positive")
        return self._exp(self._product(power, self._log(series)))

    def _power(self, series: Series, power: sp.Expr) -> Series:
        if power.is_Integer and power > 0:
            if power == 1:
                return series
            half = self._power(series, power // 2)
            square = self._product(half, half)
            return self._product(square, series) if power % 2 else square
        positive = self._scale.sign(power) > 0
        try:
            sign = self.sign(series)
        except Undecided:
            if not positive or series.top is None:
                raise
            return Series(rest=times(ONE, series.top, power))
        if sign == 0 and positive:
            return series
        if sign == 0 or (sign < 0 and not power.is_Integer):
            raise Undefined("a power has no real value")
        term, coefficient, small = self._factored(series)
        binomial = self._taylor(lambda k: sp.ff(power, k) / sp.factorial(k), small)
        return self._scaled(binomial, coefficient**power, times(ONE, term, power))

    def _log(self, series: Series) -> Series:
        if self.sign(series) <= 0:
            raise Undefined("a logarithm has no real value")
        term, coefficient, small = self._factored(series)
        logs = [(self._scale.logarithm(generator), power) for generator, power in term]
        return self._sum(
            Series(tuple((log, factor * power) for (log, factor), power in logs)),
            self._taylor(
                lambda k: sp.Rational(-((-1) ** k), k) if k else sp.log(coefficient), small
            ),
        )

    def _split(self, series: Series) -> tuple[list[Term], sp.Expr, Series]:
        """The terms that grow, the constant, and the part that tends to 0."""
        if series.rest is not None and self._scale.growth(series.rest) >= 0:
            raise Undecided("an argument is not known to within o(1)")
        small = tuple(t for t in series.terms if self._scale.growth(t[0]) < 0)
        large = [t for t in series.terms if self._scale.growth(t[0]) > 0]
        return large, dict(series.terms).get(ONE, sp.S.Zero), Series(small, series.rest)

    def _grows(self, series: Series) -> bool:
        return series.top is not None and self._scale.growth(series.top) > 0

    def _exp(self, series: Series) -> Series:
        try:
            large, constant, small = self._split(series)
            term = reduce(times, (self._exponential(*part) for part in large), ONE)
        except Undecided:
            if not self._grows(series) or self.sign(series) > 0:
                raise
            return Series(rest=times(ONE, series.terms[0][0], -4 * self._length))
        return self._scaled(
            self._taylor(lambda k: 1 / sp.factorial(k), small), sp.exp(constant), term
        )

    def _exponential(self, term: Monomial, coefficient: sp.Expr) -> Monomial:
        if not coefficient.free_symbols:
            (generator, power), *others = term
            if not others and power == 1 and generator == "log Y":
                return monomial({"Y": coefficient})
            if not others and power == 1 and isinstance(generator, int) and generator > 0:
                return monomial({generator - 1: coefficient})
            if self._scale.has_exponentials:
                return monomial({term: coefficient})
        raise Undecided("an exponential is not a monomial here")

    def _abs(self, series: Series) -> Series:
        try:
            return self._scaled(series, self.sign(series) or 1)
        except Undecided:
            if not series.terms or not series.terms[0][1].free_symbols:
                return Series(rest=series.top)
            (term, coefficient), *others = series.terms
            return Series(((term, sp.Abs(coefficient)),), Series(tuple(others), series.rest).top)

    def _extreme(self, left: Series, right: Series, side: int) -> Series:
        gap = self._sum(left, self._scaled(right, -1))
        try:
            return left if side * self.sign(gap) >= 0 else right
        except Undecided:
            return self._sum(left, Series(rest=gap.top))

    def _analytic(self, function: Any, argument: Node) -> Series:
        series = self(argument)
        if self._grows(series):
            if function in (sp.sin, sp.cos):
                return _constant(_swing((function, argument)))
            return self._at_infinity(function, argument, self.sign(series))
        _, constant, small = self._split(series)
        if function is sp.gamma and constant == 0:
            return self(substituted(node(sp.gamma(1 + _U) / _U), {_U: argument}))
        if self._scale.sign(_tidied(_ANALYTIC_WHERE[function].xreplace({_U: constant}))) < 0:
            raise Undecided(f"{function.__name__} is not expanded at {constant}")
        return self._taylor(lambda k: _derivative(function, k).xreplace({_U: constant}), small)

    def _at_infinity(self, function: Any, argument: Node, sign: int) -> Series:
        def at(tree: sp.Expr) -> Series:
            return self(substituted(node(tree), {_U: (sp.Mul, sp.Integer(sign), argument)}))

        orders = range(min(self._length, 6))
        unknown = Series(rest=at(_U ** (-2 * len(orders))).top)  # both series below stop there
        if function is sp.gamma and sign > 0:
            stirling = (_U - sp.S.Half) * sp.log(_U) - _U + sp.log(2 * sp.pi) / 2
            for k in (2 * i + 2 for i in orders):
                stirling += sp.bernoulli(k) / (k * (k - 1)) / _U ** (k - 1)
            return self._exp(self._sum(at(stirling), unknown))
        if function in (sp.erf, sp.erfc):
            terms = sp.Add(*(sp.factorial2(2 * k - 1) / (-2 * _U**2) ** k for k in orders))
            scale = at(sp.exp(-(_U**2)) / (_U * sp.sqrt(sp.pi)))
            tail = self._scaled(self._product(scale, self._sum(at(terms), unknown)), sign)
            if function is sp.erf:
                return self._sum(_constant(sign), self._scaled(tail, -1))
            return self._sum(_constant(1 - sign), tail)
        if function not in _ODD_AT_INFINITY:
            raise Undecided(f"{function.__name__} is not expanded at infinity")
        return self._scaled(at(_ODD_AT_INFINITY[function]), sign)


def _tidied(coefficient: sp.Expr) -> sp.Expr:
    """A form in which most zeros show. One that stays hidden is never used as non-zero."""
    if coefficient.is_Atom:
        return coefficient
    divides = any(p.base.is_Add and p.exp.is_negative for p in coefficient.atoms(sp.Pow))
    return sp.cancel(coefficient) if divides else sp.expand(coefficient)


@cache
def _swing(item: Node) -> sp.Symbol:
    """The value of an oscillating factor: an unknown in [-1, 1]."""
    return sp.Dummy("swing", real=True)


@cache
def _derivative(function: Any, order: int) -> sp.Expr:
    """The derivative of that order, over the order's factorial."""
    if order == 0:
        return function(_U)
    return sp.expand_mul(_derivative(function, order - 1).diff(_U) / order)


_U = sp.Dummy("u")
_REWRITTEN = {
    sp.tan: node(sp.sin(_U) / sp.cos(_U)),
    sp.cot: node(sp.cos(_U) / sp.sin(_U)),
    sp.coth: node(sp.cosh(_U) / sp.sinh(_U)),
    sp.cosh: node((sp.exp(_U) + sp.exp(-_U)) / 2),
    sp.acosh: node(sp.log(_U + sp.sqrt(_U - 1) * sp.sqrt(_U + 1))),
    sp.acos: node(sp.pi / 2 - sp.asin(_U)),
}
# Each function is analytic where its entry is positive.
_ANALYTIC_WHERE = {
    **dict.fromkeys((sp.sin, sp.cos, sp.sinh, sp.tanh, sp.atan, sp.asinh), sp.S.One),
    **dict.fromkeys((sp.erf, sp.erfc), sp.S.One),
    **dict.fromkeys((sp.asin, sp.atanh), 1 - _U**2),
    sp.gamma: _U,
}
_ODD_AT_INFINITY = {
    sp.sinh: (sp.exp(_U) - sp.exp(-_U)) / 2,
    sp.tanh: 1 - 2 * sp.exp(-2 * _U) / (1 + sp.exp(-2 * _U)),
    sp.atan: sp.pi / 2 - sp.atan(1 / _U),
    sp.asinh: sp.log(_U + sp.sqrt(_U**2 + 1)),
}
