"""The value of a tree at a point: one fold, in any of three kinds of arithmetic.

- exact: rationals and Arb balls at the working precision. A sign that the balls leave open raises
  `Undecided`, and a point outside the domain `Undefined`.
- float: quick and unreliable, for searches. It raises `ArithmeticError` or `ValueError`.
- interval: encloses the values over a box, at the points of it where the tree is defined.
"""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import flint

from .._base.budget import spend
from .._numbers.intervals import Interval
from .._numbers.reals import Root, Unevaluable
from .tree import OPERATORS, Expr

Kind: TypeAlias = Literal["exact", "float", "interval"]
# A number of the kind, a truth value, a matrix, or a callable for a sequence or a function.
Value: TypeAlias = Any
Point: TypeAlias = Mapping[str, Value]


class Evaluator:
    def __init__(self, point: Point, kind: Kind = "exact") -> None:
        self.point, self.kind = point, kind
        self._known: dict[Expr, Value] = {}
        self._lists: dict[Expr, list[Value]] = {}
        self._outer: tuple[Evaluator, str] | None = None
        self._cost = {"float": 0.3, "interval": 1.5}.get(kind, 1 + (flint.ctx.prec / 1500) ** 1.5)

    def __call__(self, expr: Expr) -> Value:
        value = self._known.get(expr)
        if value is None:
            if self._outer and self._outer[1] not in expr.free:
                return self._outer[0](expr)
            spend(self._cost)
            value = self._known[expr] = self._value(expr)
        return value

    def _value(self, expr: Expr) -> Value:
        if expr.value is not None:
            return self.number(expr.value)
        if expr.op == "symbol":
            if expr.name not in self.point:
                raise Unevaluable(f"{expr} has no value here")
            value = self.point[expr.name]
            return value.number() if isinstance(value, Root) else value
        operator = expr.operator
        if operator.evaluate:
            return operator.evaluate(self, *expr.args)
        if operator.means and self.kind not in operator.values:
            return self(operator.means(*expr.args))
        return self.apply(expr.op, *map(self, expr.args))

    def number(self, value: flint.fmpq | int) -> Value:
        if self.kind == "float":
            return float(value)
        return flint.fmpq(value) if self.kind == "exact" else Interval.of(value)

    def apply(self, op: str, *values: Value) -> Value:
        function = OPERATORS[op].values.get(self.kind) if op in OPERATORS else None
        if function is None:
            raise Unevaluable(f"{op} has no numerical value here")
        return function(*values)

    def at(self, variable: Expr, value: Value) -> "Evaluator":
        """The evaluator for a binder's body. It shares what does not depend on the variable."""
        inner = Evaluator({**self.point, variable.name: value}, self.kind)
        inner._outer = self, variable.name
        return inner

    def name_of(self, expr: Expr) -> object:
        """A key that two values share only if they are equal."""
        return self._owner(expr), expr

    def running(self, expr: Expr) -> list[Value]:
        """A list that lasts while the tree's symbols keep their values, as for partial sums."""
        return self._owner(expr)._lists.setdefault(expr, [])

    def _owner(self, expr: Expr) -> "Evaluator":
        outer = self._outer
        return outer[0]._owner(expr) if outer and outer[1] not in expr.free else self
