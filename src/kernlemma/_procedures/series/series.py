"""Arithmetic on a few terms and a remainder that is certain.

A series stands for c1*m1 + c2*m2 + ... + O(r1 + r2 + ...), with bounded coefficients. Monomials
in several variables are only partly ordered, so a regime is split only when one term must lead.
No coefficient is divided by, and no branch is taken, until its sign is known.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from math import factorial

from flint import fmpq

from ..._base.budget import spend
from ..._base.errors import Undecided
from ..._expr.tree import make
from . import constants
from .constants import ONE, ZERO, Constant, rational, total
from .monomials import UNIT, Monomial, exponential, logarithm
from .regimes import Scale

Term = tuple[Monomial, Constant]
_MOST_PRODUCTS = 30_000


class Short(Undecided):
    """A longer series may settle the question."""


@dataclass(frozen=True)
class Series:
    terms: Mapping[Monomial, Constant] = field(default_factory=dict)
    rest: tuple[Monomial, ...] = ()

    def __bool__(self) -> bool:
        """False only for an exact 0."""
        return bool(self.terms or self.rest)

    @property
    def value(self) -> Constant | None:
        """The constant that it is, if it is one."""
        return None if self.rest or self.terms.keys() - {UNIT} else self.terms.get(UNIT, ZERO)


def single(coefficient: Constant | fmpq | int, monomial: Monomial = UNIT) -> Series:
    value = coefficient if isinstance(coefficient, Constant) else rational(coefficient)
    return Series({monomial: value} if value else {})


class Arithmetic:
    """In one regime, keeping chains of at most `length` ever smaller terms."""

    def __init__(self, scale: Scale, length: int) -> None:
        self.scale, self.length = scale, length
        self.rough = False  # whether something was only bounded that a longer series may expand
        self._products = 0

    @property
    def is_long(self) -> bool:
        """Whether series of twice the length would cost too much."""
        return self._products > _MOST_PRODUCTS / 12

    def is_below(self, small: Monomial, large: Monomial) -> bool:
        spend(0.3)
        plain = small.is_plainly_below(large)
        return self.scale.known_growth(small / large) == -1 if plain is None else plain

    def largest(self, monomials: Iterable[Monomial]) -> list[Monomial]:
        kept: list[Monomial] = []
        for new in dict.fromkeys(monomials):
            if not any(self.is_below(new, old) for old in kept):
                kept = [old for old in kept if not self.is_below(old, new)] + [new]
        return kept

    def bound(self, series: Series) -> Series:
        """O of the series."""
        return Series(rest=tuple(self.largest([*series.terms, *series.rest])))

    def _collected(self, terms: Iterable[Term], rests: Iterable[Monomial]) -> Series:
        rest = self.largest(rests)
        groups: dict[Monomial, list[Constant]] = {}
        for monomial, coefficient in terms:
            groups.setdefault(monomial, []).append(coefficient)
        left = {
            monomial: coefficient
            for monomial, group in groups.items()
            if not any(monomial == r or self.is_below(monomial, r) for r in rest)
            and (coefficient := total(group) if group[1:] else group[0])
        }
        if len(left) <= self.length:
            return Series(left, tuple(rest))
        kept = {m: left.pop(m) for _ in range(self.length) for m in self.largest(left)}
        return Series(kept, tuple(self.largest([*rest, *left])))

    def add(self, *parts: Series) -> Series:
        terms = (term for part in parts for term in part.terms.items())
        return self._collected(terms, (r for part in parts for r in part.rest))

    def subtract(self, left: Series, right: Series) -> Series:
        return self.add(left, self.multiply(right, single(-1)))

    def multiply(self, left: Series, right: Series) -> Series:
        spend(5 + 6 * len(left.terms) * len(right.terms))
        self._products += len(left.terms) * len(right.terms)
        if self._products > _MOST_PRODUCTS:
            raise Undecided("the expansion is too long")
        pairs = ((left, right), (right, left))
        return self._collected(
            ((m * n, a * b) for m, a in left.terms.items() for n, b in right.terms.items()),
            (r * m for one, other in pairs for r in one.rest for m in self.bound(other).rest),
        )

    def leaders(self, series: Series) -> dict[Monomial, int]:
        """The terms that nothing else in the series outgrows, with their signs, which are not 0."""
        terms = dict(series.terms)
        while True:
            signs = {m: self.scale.sign(terms[m]) for m in self.largest(terms)}
            if all(signs.values()):
                break
            terms = {m: c for m, c in terms.items() if signs.get(m) != 0}
        if not all(any(self.is_below(r, m) for m in signs) for r in series.rest):
            raise Short("every term that was kept has cancelled")
        return signs

    def _choose(self, rivals: Collection[Monomial]) -> None:
        """Split the regime, unless there is at most one."""
        if len(rivals) > 1:
            first, second, *_ = rivals
            self.scale.growth(first / second)
            raise Undecided("two terms cannot be told apart")

    def sign(self, series: Series) -> int:
        """If it is not 0, the series is of the size of the sum of its leaders."""
        by_sign = {sign: monomial for monomial, sign in self.leaders(series).items()}
        self._choose(by_sign.values())
        return sum(by_sign)

    def lead(self, series: Series) -> Term:
        leaders = self.leaders(series)
        self._choose(leaders)
        if not leaders:
            raise Undecided("a term is 0 that must not be")
        return next((monomial, series.terms[monomial]) for monomial in leaders)

    def _factored(self, series: Series) -> tuple[Monomial, Constant, Series]:
        """m, c and a small s such that the series is c*m*(1 + s)."""
        monomial, coefficient = self.lead(series)
        tail = {
            m: c
            for m, c in series.terms.items()
            if m != monomial and (self.is_below(m, monomial) or self.scale.known_sign(c) != 0)
        }
        inverse = single(ONE / coefficient, UNIT / monomial)
        return monomial, coefficient, self.multiply(Series(tail, series.rest), inverse)

    def parts(self, series: Series) -> tuple[dict[Monomial, Constant], Constant, Series]:
        """The terms that grow, the constant, and what tends to 0."""
        growth = {m: self.scale.growth(m) for m in series.terms}
        if not all(self.is_below(r, UNIT) for r in series.rest):
            raise Short("an argument is not known to within o(1)")
        large, level, small = (
            {m: c for m, c in series.terms.items() if growth[m] == side} for side in (1, 0, -1)
        )
        return large, total(level.values()), Series(small, series.rest)

    def taylor(self, coefficient: Callable[[int], Series], small: Series) -> Series:
        """A smooth function, from its Taylor coefficients, which are bounded."""
        if not small:
            return coefficient(0)
        order = rational(self.length + 1)
        result = self.add(
            coefficient(0), Series(rest=tuple(m**order for m in self.bound(small).rest))
        )
        power = single(1)
        for k in range(1, self.length + 1):
            power = self.multiply(power, small)
            result = self.add(result, self.multiply(power, coefficient(k)))
        return result

    def power(self, series: Series, e: fmpq) -> Series:
        if e == 0 or e == 1:
            return series if e else single(1)
        if e.q == 1 and e > 0:
            half = self.power(series, fmpq(e.p // 2))
            square = self.multiply(half, half)
            return self.multiply(square, series) if e.p % 2 else square
        try:
            sign = self.sign(series)
        except Undecided:
            if e < 0:
                raise
            return Series(rest=tuple(m ** rational(e) for m in self.bound(series).rest))
        if sign == 0 and e > 0:
            return Series()
        if sign < 0 and e.q > 1:
            raise Undecided("a root has no real value")
        monomial, c, small = self._factored(series)
        binomials = [fmpq(1)]
        for k in range(self.length):
            binomials.append(binomials[k] * (e - k) / (k + 1))
        scale = single(constants.power(c, e, self.scale.known_sign), monomial ** rational(e))
        return self.multiply(self.taylor(lambda k: single(binomials[k]), small), scale)

    def log(self, series: Series) -> Series:
        if self.sign(series) <= 0:
            raise Undecided("a logarithm has no real value")
        monomial, c, small = self._factored(series)
        return self.add(
            *(single(e, logarithm(generator)) for generator, e in monomial.factors),
            single(constants.log(c, self.scale.known_sign)),
            self.taylor(lambda k: single(fmpq(-((-1) ** k), k) if k else 0), small),
        )

    def exp(self, series: Series) -> Series:
        try:
            large, constant, small = self.parts(series)
        except Short:
            return self._rough_exp(series)
        scale = single(constants.exp(constant, self.scale.known_sign), exponential(large.items()))
        return self.multiply(self.taylor(lambda k: single(fmpq(1, factorial(k))), small), scale)

    def _rough_exp(self, series: Series) -> Series:
        self.rough = True
        if all(self.scale.known_growth(r) in (-1, 0) for r in series.rest):
            unknown = single(self.scale.wave(object()))
            return self.multiply(self.exp(Series(series.terms)), self.exp(unknown))
        monomial, c = self.lead(series)
        if self.scale.growth(monomial) <= 0:
            raise Short("an exponent is not known to within O(1)")
        generous = c * rational(2 if self.scale.sign(c) > 0 else fmpq(1, 2))
        return Series(rest=(exponential([(monomial, generous)]),))

    def absolute(self, series: Series) -> Series:
        try:
            return self.multiply(series, single(self.sign(series)))
        except Undecided:
            tops = self.bound(series).rest
        if tops[1:] or tops[0] not in series.terms:
            return Series(rest=tops)
        others = Series({m: c for m, c in series.terms.items() if m != tops[0]}, series.rest)
        size = constants.alone(make("abs", series.terms[tops[0]].tree))
        return self.add(single(size, tops[0]), self.bound(others))
