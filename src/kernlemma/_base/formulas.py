"""Typed mathematics: the one grammar, read into SymPy trees without `eval`.

Trees come back unevaluated, since SymPy would turn `x/x` into 1 and decide some comparisons
wrongly as it builds them. Only arithmetic on rationals is carried out.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from numbers import Rational, Real
from typing import Any

import lark
import mpmath
import sympy as sp
from mpmath.libmp import to_rational
from sympy.core.relational import Relational
from sympy.printing.precedence import PRECEDENCE

from .arithmetic import Balls, Exact
from .errors import InputError, Undefined, unknown
from .evaluator import evaluate

MAX_LENGTH = 2000
MAX_NESTING = 40
MAX_DIGITS = 4000

FUNCTIONS: dict[str, Any] = {
    name: getattr(sp, name)
    for name in (
        *("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"),
        *("asin", "acos", "atan", "asinh", "acosh", "atanh", "erf", "erfc", "gamma"),
    )
} | {"ln": sp.log, "abs": sp.Abs, "min": sp.Min, "max": sp.Max}
_LARGEST_ARGUMENT = {"exp": 10**6, "sinh": 10**6, "cosh": 10**6, "gamma": 1400}

_GRAMMAR = r"""
relations: chain (("," | "and") chain)*
chain: sum (RELATION sum)+
?sum: product (SIGN product)*
?product: signed ((TIMES | OVER) signed)*
?signed: SIGN signed | power
?power: atom | atom ("^" | "**") signed | atom SUPERSCRIPT
?atom: NUMBER -> number
    | NAME -> name
    | NAME "(" (argument ("," argument)*)? ")" -> call
    | "(" sum ")"
    | "|" sum "|" -> bars
    | "√" atom -> root
?argument: sum | NAME "=" sum -> keyword
SIGN: /[-+−–]/
TIMES: /\*(?!\*)|[×·⋅∗]/
OVER: /[\/÷]/
RELATION: /[<>=!]=|[<>=≤≥⩽⩾≠]/
SUPERSCRIPT: /[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?/
NAME: /[A-Za-z][A-Za-z0-9_₀-₉]*|[Α-Ωα-ωϵϕµ][0-9₀-₉]*(_[A-Za-z0-9]+)?|∞/
%ignore /[\s\u200b]+/
"""
_RELATIONS = {"=": "==", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!="}
_SPELLINGS = {"epsilon": "eps", "lambda": "lam", "lamda": "lam", "∞": "oo"}

Calls = Mapping[str, Callable[..., sp.Expr]]


def parse(text: str, calls: Calls | None = None) -> sp.Expr:
    """Read a formula. `calls` adds functions that only the caller's kind of formula has."""
    return _read(text, "sum", calls or {})


def parse_relations(text: str, calls: Calls | None = None) -> list[Relational]:
    """Read `a = b`, or several relations: `0 < x <= 1, y > 0` gives three."""
    return _read(text, "relations", calls or {})


def symbol(name: str) -> sp.Expr:
    """What a name stands for, under any of its spellings."""
    name = unicodedata.normalize("NFKC", name)
    first, rest = name[0], name[1:]
    if unicodedata.name(first).startswith("GREEK"):
        letter = unicodedata.name(first).split()[-1].replace("LAMDA", "LAMBDA")
        first = letter.lower() if first.islower() else letter.title()
    name = _SPELLINGS.get(first + rest, first + rest)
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


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", start=["sum", "relations"])


def _read(text: str, start: str, calls: Calls) -> Any:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
    if not text.strip():
        raise InputError("the formula is empty")
    try:
        tree = _parser().parse(text, start=start)
    except lark.UnexpectedInput as error:
        raise _syntax_error(text, error) from None
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children if isinstance(child, lark.Tree)]
    if level:
        raise InputError(f"the formula is nested deeper than the limit of {MAX_NESTING}")
    try:
        return _Builder(calls).transform(tree)
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None


def _syntax_error(text: str, error: lark.UnexpectedInput) -> InputError:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        position, problem = len(text), "it ends too soon"
        if text.count("(") > text.count(")"):
            problem = "a ')' is missing"
        elif re.search(r"[\w)|]\s*$", text) and "RELATION" in getattr(error, "expected", ()):
            problem = "a relation such as '=' or '<=' is missing"
    else:
        position = error.pos_in_stream or 0
        problem = f"unexpected {str(token or text[position])!r}"
        if re.match(r"[^\W_]|\(", text[position:]) and re.search(r"[\w)]\s*$", text[:position]):
            problem += " (a product needs a '*')"
    before, after = text[max(0, position - 30) : position], text[position : position + 20]
    place = " ".join(f"{before}▸{after}".split())
    return InputError(f"syntax error at column {position + 1}, {problem}: {place}")


def _decimal(text: str) -> Fraction:
    digits, _, exponent = text.lower().replace("−", "-").partition("e")
    if len(exponent) > 9 or len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
        raise _too_large()
    return Fraction(digits) * Fraction(10) ** int(exponent or 0)


def _too_large() -> InputError:
    return InputError(f"a number or power is too large: the limit is {MAX_DIGITS} digits")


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
        raise _too_large()
    if all(part.is_Rational for part in parts):
        if operation is sp.Pow and parts[0] == 0 and parts[1] < 0:
            raise InputError("the formula divides by zero")
        if operation is not sp.Pow or parts[1].is_Integer:
            return operation(*parts)
    return tree


@lark.v_args(inline=True)
class _Builder(lark.Transformer):
    def __init__(self, calls: Calls) -> None:
        super().__init__()
        self._calls = {name: partial(_apply, name) for name in FUNCTIONS} | dict(calls)

    def relations(self, *chains: list[Relational]) -> list[Relational]:
        return [relation for chain in chains for relation in chain]

    def chain(self, *parts: Any) -> list[Relational]:
        return [
            Relational(left, right, _RELATIONS.get(sign, str(sign)), evaluate=False)
            for left, sign, right in zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True)
        ]

    def sum(self, first: sp.Expr, *rest: Any) -> sp.Expr:
        return _build(sp.Add, first, *map(self.signed, rest[::2], rest[1::2]))

    def product(self, first: sp.Expr, *rest: Any) -> sp.Expr:
        factors = [
            self.power(factor, sp.S.NegativeOne) if sign.type == "OVER" else factor
            for sign, factor in zip(rest[::2], rest[1::2], strict=True)
        ]
        return _build(sp.Mul, first, *factors)

    def signed(self, sign: str, value: sp.Expr) -> sp.Expr:
        if sign == "+":
            return value
        return -value if value is sp.oo else _build(sp.Mul, sp.S.NegativeOne, value)

    def power(self, base: sp.Expr, exponent: Any) -> sp.Expr:
        if isinstance(exponent, lark.Token):
            exponent = self.number(unicodedata.normalize("NFKC", exponent))
        return _build(sp.Pow, base, exponent)

    def number(self, text: str) -> sp.Expr:
        return sp.Rational(_decimal(text))

    def name(self, text: str) -> sp.Expr:
        return symbol(text)

    def bars(self, value: sp.Expr) -> sp.Expr:
        return _apply("abs", value)

    def root(self, value: sp.Expr) -> sp.Expr:
        return _apply("sqrt", value)

    def keyword(self, name: str, value: sp.Expr) -> tuple[str, sp.Expr]:
        return str(symbol(name)), value

    def call(self, name: str, *arguments: Any) -> sp.Expr:
        if name.lower() not in self._calls:
            raise unknown("function", str(name), self._calls)
        pairs = [argument for argument in arguments if isinstance(argument, tuple)]
        if len(dict(pairs)) < len(pairs):
            raise InputError(f"{name} is given the same parameter twice")
        positional = [argument for argument in arguments if not isinstance(argument, tuple)]
        return self._calls[name.lower()](*positional, **dict(pairs))


def _apply(name: str, /, *arguments: sp.Expr, **keywords: sp.Expr) -> sp.Expr:
    several = name in ("min", "max")
    if keywords or (len(arguments) < 2 if several else len(arguments) != 1):
        raise InputError(f"{name} takes {'two or more arguments' if several else 'one argument'}")
    if name in _LARGEST_ARGUMENT and _size(arguments[0]) > _LARGEST_ARGUMENT[name]:
        limit = _LARGEST_ARGUMENT[name]
        raise InputError(f"the constant inside {name} is too large: the limit is {limit}")
    return FUNCTIONS[name](*arguments, evaluate=False)
