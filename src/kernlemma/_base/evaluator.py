"""Evaluate SymPy trees in any arithmetic.

`lambdify` would send 1/3 through a float, and take a branch that a ball does not decide.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy as sp

from .errors import InputError, Undefined

_OPERATIONS = {
    getattr(sp, name): name.lower()
    for name in (
        *("Add", "Mul", "Pow", "Abs", "Min", "Max", "sign", "DiracDelta"),
        *("exp", "log", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth"),
        *("asin", "acos", "atan", "asinh", "acosh", "atanh", "erf", "erfc", "gamma", "polygamma"),
        "besselk",
    )
}


class Program:
    """Trees compiled once into steps, with each common subexpression computed once."""

    def __init__(self, trees: Sequence[sp.Expr]) -> None:
        self._steps: list[tuple[str, Any]] = []
        self._slots: dict[sp.Expr, int] = {}
        self._outputs = [self._slot(tree) for tree in trees]
        self.symbols = [operand for kind, operand in self._steps if kind == "symbol"]

    def __call__(self, arithmetic: Any, values: Mapping[sp.Symbol, Any]) -> list[Any]:
        """The trees' values, for symbols bound to the arithmetic's numbers or to arrays of them.

        Where there is no real value, mpmath raises `Undefined`; balls and floats are not finite.
        """
        slots: list[Any] = []
        with arithmetic.active():
            for kind, operand in self._steps:
                if kind == "symbol":
                    value = values[operand]
                elif kind == "rational":
                    value = arithmetic.number(operand)
                elif kind == "power":
                    value = arithmetic.power(slots[operand[0]], operand[1])
                elif kind == "negative":
                    value = -slots[operand]
                elif kind in ("add", "mul", "min", "max"):
                    value = reduce(arithmetic.function(kind), [slots[i] for i in operand])
                else:
                    value = arithmetic.function(kind)(*[slots[i] for i in operand])
                slots.append(value)
        return [slots[i] for i in self._outputs]

    def _slot(self, tree: sp.Expr) -> int:
        if tree not in self._slots:
            self._steps.append(self._step(tree))
            self._slots[tree] = len(self._steps) - 1
        return self._slots[tree]

    def _step(self, tree: sp.Expr) -> tuple[str, Any]:
        if tree.is_Symbol:
            return "symbol", tree
        if tree.is_Rational:
            return "rational", Fraction(int(tree.p), int(tree.q))
        if tree is sp.pi:
            return "pi", ()
        if tree is sp.E:
            return "exp", [self._slot(sp.S.One)]
        if tree in (sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I):
            raise Undefined(f"{tree} is not a real number")
        if tree.is_Mul and len(tree.args) == 2 and tree.args[0] == -1:
            return "negative", self._slot(tree.args[1])
        if tree.is_Pow and tree.exp.is_Rational:
            return "power", (self._slot(tree.base), Fraction(int(tree.exp.p), int(tree.exp.q)))
        if isinstance(tree, sp.Heaviside):
            side, middle = sp.sign(tree.args[0]), tree.func(0, *tree.args[1:])
            return self._step(middle + side / 2 + (sp.S.Half - middle) * side * side)
        if tree.func not in _OPERATIONS or (tree.func is sp.log and len(tree.args) > 1):
            raise InputError(f"cannot evaluate {tree.func.__name__} numerically")
        operands = tree.args[:1] if tree.func is sp.DiracDelta else tree.args
        return _OPERATIONS[tree.func], [self._slot(operand) for operand in operands]


def evaluate(tree: sp.Expr, arithmetic: Any, values: Mapping[sp.Symbol, Any] | None = None) -> Any:
    """One tree's value. For many points, compile a `Program` once."""
    return Program([tree])(arithmetic, values or {})[0]
