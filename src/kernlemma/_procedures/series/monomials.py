"""Products of powers of quantities that tend to infinity, with constants as exponents.

A generator is a large variable, an iterated logarithm of one, or the exponential of a monomial
that tends to infinity. That monomial itself then stands for the generator.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from flint import fmpq

from ..._expr.tree import Expr, make
from . import constants
from .constants import Constant


class Log(NamedTuple):
    variable: Expr
    depth: int = 0  # how many times the logarithm is taken


Generator: TypeAlias = "Log | Monomial"


class Monomial:
    def __init__(self, powers: Mapping[Generator, Constant]) -> None:
        self.powers = {generator: e for generator, e in powers.items() if e}
        self._key = frozenset(self.powers.items())

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Monomial) and self._key == other._key

    def __mul__(self, other: Monomial) -> Monomial:
        return _times(self, other, constants.ONE)

    def __truediv__(self, other: Monomial) -> Monomial:
        return _times(self, other, _MINUS_ONE)

    def __pow__(self, exponent: Constant) -> Monomial:
        return _times(UNIT, self, exponent)

    def __repr__(self) -> str:
        return str(self.tree)

    @cached_property
    def factors(self) -> list[tuple[Generator, Constant]]:
        """In an order that is the same in every process."""
        return sorted(self.powers.items(), key=lambda pair: str(written(pair[0])))

    @cached_property
    def degrees(self) -> dict[str, list[int | fmpq]] | None:
        """The exponents of each variable and of its logarithms in turn, if all are rational."""
        found: dict[str, list[int | fmpq]] = {}
        for generator, e in self.powers.items():
            if (
                not isinstance(generator, Log)
                or e.rational is None
                or generator.depth >= len(_FLAT)
            ):
                return None
            found.setdefault(generator.variable.name, _FLAT.copy())[generator.depth] = _quick(
                e.rational
            )
        return found

    def is_plainly_below(self, other: Monomial) -> bool | None:
        """Whether it is the smaller, and the larger in no variable. None if it is not so plain."""
        if (mine := self.degrees) is None or (theirs := other.degrees) is None:
            return None
        for x in mine | theirs:
            if mine.get(x, _FLAT) > theirs.get(x, _FLAT):
                return False
        return mine != theirs

    @cached_property
    def tree(self) -> Expr:
        return make("mul", *(written(generator) ** e.tree for generator, e in self.factors))


UNIT = Monomial({})
_FLAT = [0] * 3
_MINUS_ONE = constants.rational(-1)


@lru_cache(maxsize=50_000)
def _times(left: Monomial, right: Monomial, exponent: Constant) -> Monomial:
    powers = dict(left.powers)
    for generator, e in right.powers.items():
        powers[generator] = powers.get(generator, constants.ZERO) + exponent * e
    return Monomial(powers)


def forget_products() -> None:
    """So that the work which an expansion counts does not depend on earlier ones."""
    _times.cache_clear()


def _quick(q: fmpq) -> int | fmpq:
    return int(q) if q.q == 1 else q


def generated(generator: Generator) -> Monomial:
    return Monomial({generator: constants.ONE})


def written(generator: Generator) -> Expr:
    if isinstance(generator, Monomial):
        return make("exp", generator.tree)
    return iterated("log", generator.depth, generator.variable)


def iterated(op: str, times: int, argument: Expr) -> Expr:
    return make(op, iterated(op, times - 1, argument)) if times else argument


def logarithm(generator: Generator) -> Monomial:
    if isinstance(generator, Monomial):
        return generator
    return generated(Log(generator.variable, generator.depth + 1))


def exponential(terms: Iterable[tuple[Monomial, Constant]]) -> Monomial:
    """The exponential of a combination of monomials that tend to infinity."""
    result = UNIT
    for monomial, coefficient in terms:
        (first, e), *others = monomial.factors
        if isinstance(first, Log) and first.depth and e == constants.ONE and not others:
            result *= Monomial({Log(first.variable, first.depth - 1): coefficient})
        else:
            result *= Monomial({monomial: coefficient})
    return result
