"""Scalar formulas as SymPy trees, for the kernels, solvers and studies that compute with those.

Text is parsed by the grammar of statements. Trees come back unevaluated, since SymPy would turn
`x/x` into 1 and decide some comparisons wrongly as it builds them. Only arithmetic on rationals is
carried out.
"""

import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Rational, Real
from typing import Any

import mpmath
import sympy as sp
from mpmath.libmp import to_rational
from sympy.core.relational import Relational
from sympy.printing.precedence import PRECEDENCE

from .._base.arithmetic import Balls, Exact
from .._base.errors import InputError, Undefined, unknown
from .._base.evaluator import evaluate
from .._expr import syntax
from .._expr.arithmetic import MAX_DIGITS, too_large
from .._expr.syntax import Node

FUNCTIONS: dict[str, Any] = {
    name: getattr(sp, name)
    for name in (
        *("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"),
        *("asin", "acos", "atan", "asinh", "acosh", "atanh", "erf", "erfc", "gamma"),
    )
} | {"ln": sp.log, "abs": sp.Abs, "min": sp.Min, "max": sp.Max}
_LARGEST_ARGUMENT = {"exp": 10**6, "sinh": 10**6, "cosh": 10**6, "gamma": 1400}
_OUT_OF_PLACE = {"index": "an index", "list": "a list", "tuple": "a list", "and": "a relation"}

Calls = Mapping[str, Callable[..., sp.Expr]]


def parse(text: str, calls: Calls | None = None) -> sp.Expr:
    """Read a formula. `calls` adds functions that only the caller's kind of formula has."""
    return _tree(syntax.parse(text), calls or {})


def parse_relations(text: str, calls: Calls | None = None) -> list[Relational]:
    """Read `a = b`, or several relations: `0 < x <= 1, y > 0` gives three."""
    return _relations(syntax.parse(text, relation=True), calls or {})


def symbol(name: str) -> sp.Expr:
    """What a name stands for, under any of its spellings."""
    return _named(syntax.spelling(name))


def _named(name: str) -> sp.Expr:
    return {"pi": sp.pi, "oo": sp.oo}.get(name) or sp.Symbol(name, real=True)


def expression(value: Any, calls: Calls | None = None) -> sp.Expr:
    """A tree from text, a number or a SymPy expression. A float means the decimal that it shows."""
    if isinstance(value, str):
        return parse(value, calls)
    if isinstance(value, sp.Expr):
        decimals = {number: parse(str(number)) for number in value.atoms(sp.Float)}
        return value.xreplace(decimals) if decimals else value
    return sp.Rational(exact(value))


def exact(value: Any) -> Exact:
    """A real constant, without rounding: a `Fraction` wherever it is rational."""
    # Tables are made of these two, so they skip the slow tests of type below.
    if type(value) is Fraction and type(value.numerator) is int:
        return value
    if type(value) is float and math.isfinite(value):
        return Fraction(*Decimal(repr(value)).as_integer_ratio())
    if isinstance(value, str | sp.Expr):
        tree = expression(value)
        if tree.is_Rational:
            return Fraction(int(tree.p), int(tree.q))
        if tree.free_symbols:
            raise InputError(f"{value!r} is not a number")
        if not evaluate(tree, Balls(MAX_DIGITS // 10)).is_finite():
            raise Undefined(f"{to_text(tree)} has no real value")
        tree = evaluated(tree)
        return exact(tree) if tree.is_Rational else tree
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise InputError(f"{value!r} is not a number")
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if value != value or abs(value) == math.inf:
        raise InputError(f"{value} is not a finite number")
    if isinstance(value, mpmath.mpf):
        return Fraction(*map(int, to_rational(value._mpf_)))
    return _decimal(str(value))


def evaluated(tree: sp.Basic) -> Any:
    """The tree as SymPy would have built it, which may forget where it is undefined."""
    return tree.func(*map(evaluated, tree.args)) if tree.args else tree


def to_text(tree: sp.Basic) -> str:
    """A tree in the input syntax."""
    if isinstance(tree, Relational):
        return f"{to_text(tree.lhs)} {tree.rel_op.replace('==', '=')} {to_text(tree.rhs)}"
    return _Printer().doprint(tree).replace("**", "^")


class _Printer(sp.StrPrinter):
    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"

    def _print_Mul(self, product: sp.Mul) -> str:
        if product.args[0] != 1 and not any(f.is_Number or f.is_Mul for f in product.args[1:]):
            return super()._print_Mul(product)
        # An unevaluated product reads best in the order in which it was typed.
        first, *rest = product.args
        text = self.parenthesize(first, PRECEDENCE["Add"]) if not first.is_Number else str(first)
        for factor in rest:
            divides = factor.is_Pow and factor.exp == -1
            if divides or (factor.is_Rational and factor.p == 1 and factor.q > 1):
                divisor = factor.base if divides else 1 / factor
                # SymPy prints some negative powers as quotients.
                level = "Pow" if divisor.is_Pow and divisor.exp.is_negative else "Mul"
                text += f"/{self.parenthesize(divisor, PRECEDENCE[level])}"
            else:
                shown = self.parenthesize(factor, PRECEDENCE["Add"])
                text = f"-{shown}" if text == "-1" else f"{text}*{shown}"
        return text

    def _print_Function(self, call: sp.Expr) -> str:
        name = call.func.__name__
        name = name.lower() if name.lower() in FUNCTIONS else name
        return f"{name}({self.stringify(call.args, ', ')})"

    _print_Min = _print_Max = _print_Function


def _relations(node: Node, calls: Calls) -> list[Relational]:
    if node.kind == "and":
        return [relation for part in node.parts for relation in _relations(part, calls)]
    if node.kind != "relation":
        raise InputError("expected relations such as 'x <= 1', joined by commas or 'and'")
    left, right = (_tree(side, calls) for side in node.parts)
    return [Relational(left, right, "==" if node.text == "=" else node.text, evaluate=False)]


def _tree(node: Node, calls: Calls) -> sp.Expr:
    if node.kind == "call" and node.parts[0].kind == "name":
        return _call(node.parts[0].text, node.parts[1:], calls)
    match node.kind, [_tree(part, calls) for part in node.parts]:
        case "number", _:
            return sp.Rational(_decimal(node.text))
        case "name", _:
            return _named(node.text)
        case "sum", terms:
            return _build(sp.Add, *terms)
        case "product", factors:
            return _build(sp.Mul, *factors)
        case "^", [base, exponent]:
            return _build(sp.Pow, base, exponent)
        case "divisor", [value]:
            return _build(sp.Pow, value, sp.S.NegativeOne)
        case "negative", [value]:
            return -value if value is sp.oo else _build(sp.Mul, sp.S.NegativeOne, value)
        case "bars", [value]:
            return _apply("abs", value)
    what = _OUT_OF_PLACE.get(node.kind) or repr(node.text or node.kind)
    raise InputError(f"syntax error, {what} has no place in a scalar formula")


def _call(name: str, arguments: tuple[Node, ...], calls: Calls) -> sp.Expr:
    known = {function: partial(_apply, function) for function in FUNCTIONS} | dict(calls)
    if name.lower() not in known:
        raise unknown("function", name, known)
    positional, keywords = [], {}
    for argument in arguments:
        if argument[:2] != ("relation", "=") or argument.parts[0].kind != "name":
            positional.append(_tree(argument, calls))
        elif (key := argument.parts[0].text) in keywords:
            raise InputError(f"{name} is given the same parameter twice")
        else:
            keywords[key] = _tree(argument.parts[1], calls)
    return known[name.lower()](*positional, **keywords)


def _decimal(text: str) -> Fraction:
    value = syntax.decimal(text)
    return Fraction(int(value.p), int(value.q))


def _digits(tree: sp.Expr) -> float:
    """About how long the numbers in the tree can grow when it is multiplied out."""
    if tree.is_Rational:
        return math.log10(max(abs(tree.p), tree.q))
    if tree.is_Pow:
        return max(_digits(tree.base) * max(1.0, _size(tree.exp)), _digits(tree.exp))
    parts = [_digits(part) for part in tree.args] or [math.log10(2)]
    return sum(parts) if tree.is_Mul else max(parts)


def _size(tree: sp.Expr) -> float:
    """A lower bound on the absolute value of a constant, and 0 for anything else."""
    if tree.free_symbols or tree.has(sp.oo):
        return 0.0
    ball = evaluate(tree, Balls(MAX_DIGITS // 10))
    return min(float(ball.abs_lower()), 1e300) if ball.is_finite() else 0.0


def _build(operation: Any, *parts: sp.Expr) -> sp.Expr:
    tree = operation(*parts, evaluate=False)
    if _digits(tree) > MAX_DIGITS:
        raise too_large()
    if all(part.is_Rational for part in parts):
        if operation is sp.Pow and parts[0] == 0 and parts[1] < 0:
            raise InputError("the formula divides by zero")
        if operation is not sp.Pow or parts[1].is_Integer:
            return operation(*parts)
    return tree


def _apply(name: str, /, *arguments: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
    several = name in ("min", "max")
    if keywords or (len(arguments) < 2 if several else len(arguments) != 1):
        raise InputError(f"{name} takes {'two or more arguments' if several else 'one argument'}")
    if name in _LARGEST_ARGUMENT and _size(arguments[0]) > _LARGEST_ARGUMENT[name]:
        limit = _LARGEST_ARGUMENT[name]
        raise InputError(f"the constant inside {name} is too large: the limit is {limit}")
    return FUNCTIONS[name](*arguments, evaluate=False)
