"""Formulas at one point, exactly or in balls, with more precision until a sign is certain."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any, TypeAlias, TypeVar

import flint
import sympy as sp
from flint import fmpq
from sympy.core.relational import Relational

from ..._base.errors import Undecided, Undefined
from . import numbers
from .functions import BALL_FUNCTIONS, CONSTANTS, EXACT_FUNCTIONS, HALF_TURNS, MOST_TERMS, whole
from .numbers import Crossing, Number, Real, Root, Unevaluable, ball, compare, enclosed, sign
from .quadrature import integral
from .ring import rational
from .statement import Relation, guards_of

Coordinate: TypeAlias = fmpq | Root | Crossing | sp.Expr
Point: TypeAlias = Mapping[sp.Symbol, Coordinate]
Answer = TypeVar("Answer")

SHALLOW, MEDIUM, DEEP, DEEPEST = 120, 480, 1200, 12000  # decimal digits
_ONE = fmpq(1)


def at(point: Point, question: Callable[["Values"], Answer], digits: int = DEEP) -> Answer:
    """Answer a question about values, with up to so many digits; else raise `Undecided`."""
    for working in (30, SHALLOW, MEDIUM, DEEP, 4000, DEEPEST):
        try:
            with flint.ctx.workdps(working):
                return question(Values(point))
        except Undecided:
            if working >= digits:
                break
    raise Undecided(f"{digits} digits do not settle it")


def sign_at(tree: sp.Expr, point: Point, digits: int = DEEP) -> int:
    return at(point, lambda values: sign(values(tree)), digits)


def value_at(tree: sp.Expr, point: Point) -> Number:
    """The value, exactly or in a ball of whatever width."""
    return at(point, lambda values: values(tree), SHALLOW)


def is_simple(value: Coordinate, bits: int) -> bool:
    return isinstance(value, fmpq) and value.height_bits() < bits


def formula(value: Coordinate) -> sp.Expr:
    """A coordinate as a tree."""
    tree = value.radical() if isinstance(value, Root) else value
    if tree is None or isinstance(tree, Crossing):
        raise Unevaluable("a root has no formula")
    return rational(tree) if isinstance(tree, fmpq) else tree


class Values:
    """The value of any tree at one point, at the current precision. Raises `Undefined` if none."""

    def __init__(self, point: Point, terms: list[int] | None = None) -> None:
        self.point = point
        crossings = [value for value in point.values() if isinstance(value, Crossing) and not terms]
        self._known: dict[sp.Expr, Number] = {crossing.tree: fmpq(0) for crossing in crossings}
        self._terms = terms or [MOST_TERMS]  # left to nested sums, which share the list

    def __call__(self, tree: sp.Expr) -> Number:
        if tree not in self._known:
            self._known[tree] = self._value(tree)
        return self._known[tree]

    def holds(self, relation: Relation) -> bool:
        return sign(self(relation.gap)) in relation.signs

    def satisfy(self, relations: Iterable[Relation]) -> bool:
        """Whether all are defined and hold. One that fails outweighs one that is undecided."""
        undecided = None
        for relation in relations:
            try:
                if not self.holds(relation):
                    return False
            except Undefined:
                return False
            except Undecided as error:
                undecided = error
        if undecided:
            raise undecided
        return True

    def _value(self, tree: Any) -> Number:
        if tree.is_Rational:
            return fmpq(int(tree.p), int(tree.q))
        if tree.is_Symbol:
            value = self.point[tree]
            if isinstance(value, Root | Crossing):
                return value.number()
            return value if isinstance(value, fmpq) else self(value)
        if tree.is_Add or tree.is_Mul:
            return reduce(numbers.add if tree.is_Add else numbers.multiply, map(self, tree.args))
        if tree.is_Pow:
            return self._power(tree)
        if tree is sp.pi:
            return numbers.pi()
        if tree is sp.GoldenRatio:
            return self((1 + sp.sqrt(5)) / 2)
        if tree in CONSTANTS:
            return Real(CONSTANTS[tree]())
        if tree in (sp.oo, -sp.oo, sp.zoo, sp.nan):
            raise Undefined(f"{tree} is not a real number")
        if isinstance(tree, sp.Piecewise):
            for branch, condition in tree.args:
                if self._truth(condition):
                    return self(branch)
            raise Undefined("no branch applies")
        if isinstance(tree, sp.Sum | sp.Product):
            return self._series(tree)
        if isinstance(tree, sp.Integral):
            if flint.ctx.dps > SHALLOW:
                raise Undecided("more digits do not narrow an integral")
            return enclosed(integral(tree, lambda part: ball(self(part))))
        if tree.func in BALL_FUNCTIONS:
            return self._analytic(tree)
        if tree.func in EXACT_FUNCTIONS:
            return EXACT_FUNCTIONS[tree.func](*map(self, tree.args))
        raise Unevaluable(f"{tree.func.__name__} has no certified numerical value")

    def _power(self, tree: sp.Pow) -> Number:
        base, exponent = self(tree.base), self(tree.exp)
        if isinstance(exponent, fmpq):
            # Inside a sum one tree has many values, so it names a root only with its point.
            return numbers.power(base, exponent, (tree.base, *self.point.items()))
        if sign(base) > 0:
            return enclosed(ball(base) ** exponent.ball)
        if sign(base) == 0 and sign(exponent) > 0:
            return base
        if sign(base) < 0 and exponent.ball.contains_integer():
            raise Undecided("an exponent may be whole")
        raise Undefined("a power of a negative number")

    def _analytic(self, tree: Any) -> Number:
        operand = self(tree.args[0])
        for guard in guards_of(tree):
            if not self.holds(guard):
                raise Undefined(f"{tree.func.__name__} has no real value there")
        if isinstance(operand, Real) and operand.height:
            # An algebraic operand may be exactly where the function is 0 or its domain ends.
            for special in (_ONE, -_ONE):
                operand = special if compare(operand, special) == 0 else operand
        if isinstance(operand, fmpq) and (tree.func, operand) in HALF_TURNS:
            return numbers.multiply(HALF_TURNS[tree.func, operand], numbers.pi())
        return enclosed(BALL_FUNCTIONS[tree.func](ball(operand)))

    def _truth(self, condition: Any) -> bool:
        if isinstance(condition, Relational):
            return self.holds(Relation.of(condition))
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self._truth, condition.args))
        if condition in (sp.true, sp.false):
            return bool(condition)
        raise Unevaluable(f"the condition {condition} cannot be tested")

    def _series(self, tree: Any) -> Number:
        *inner, (index, low, high) = tree.limits
        if low.is_infinite or high.is_infinite:
            raise Unevaluable("an infinite series has no certified numerical value")
        first, last = whole(self(low)), whole(self(high))
        if last < first - 1:
            raise Undefined("a sum runs backwards")
        self._terms[0] -= last - first + 1
        if self._terms[0] < 0:
            raise Unevaluable("a sum has too many terms to add up")
        body = tree.func(tree.function, *inner) if inner else tree.function
        terms = (
            Values({**self.point, index: fmpq(k)}, self._terms)(body)
            for k in range(first, last + 1)
        )
        if isinstance(tree, sp.Sum):
            return reduce(numbers.add, terms, fmpq(0))
        return reduce(numbers.multiply, terms, _ONE)
