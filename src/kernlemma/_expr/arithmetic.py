"""Sums, products and powers of numbers and matrices, and the constants.

A difference is a sum with a factor -1, and a quotient a product with a power -1. A `mul` has its
rational factor first, and at most one matrix, last; a product of matrices is a `matmul`.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce

from flint import arb, fmpq

from .._base.errors import InputError, Undefined
from .._numbers import reals
from .._numbers.intervals import LINE, NONNEGATIVE, Interval
from .._numbers.reals import Number
from .evaluator import Evaluator, Value
from .shapes import is_matrix, matched, square
from .tree import (
    DECLARATIONS,
    INTEGER,
    REAL,
    Expr,
    Operator,
    Type,
    define,
    make,
    node,
    number,
    scalars,
)

MAX_DIGITS = 4000
ZERO, ONE = number(0), number(1)
Function = Callable[..., Value]


def too_large() -> InputError:
    return InputError(f"a number or power is too large: the limit is {MAX_DIGITS} digits")


def closed(*args: Expr) -> Type:
    """The type of an operation that keeps whole numbers whole, and matrices in their shape."""
    if is_matrix(args[-1]):
        return args[-1].type
    scalars(*args)
    return INTEGER if all(arg.type.kind == "integer" for arg in args) else REAL


def _flattened(op: str, args: Sequence[Expr]) -> list[Expr]:
    return [part for arg in args for part in (arg.args if arg.op == op else [arg])]


def _add(*args: Expr) -> Expr:
    terms = matched([term for term in _flattened("add", args) if term != ZERO], "added")
    if all(term.op == "number" for term in terms):
        return number(sum(term.value or 0 for term in terms))
    if not is_matrix(terms[0]):
        scalars(*terms)
    return node("add", *terms) if terms[1:] else terms[0]


def _multiply(*args: Expr) -> Expr:
    constant, factors, matrices = fmpq(1), [], []
    for factor in _flattened("mul", args):
        if factor.value is not None:
            constant *= factor.value
        elif is_matrix(factor):
            matrices.append(factor)
            if matrices[1:]:
                product = make("matmul", *matrices)
                matrices = [product] if is_matrix(product) else []
                factors += [] if matrices else [product]
        else:
            factors.append(factor)
    scalars(*factors)
    parts = [number(constant)] * (constant != 1) + factors + matrices
    return node("mul", *parts) if parts[1:] else parts[0] if parts else ONE


def _power(base: Expr, exponent: Expr) -> Expr:
    if is_matrix(base):
        square(base)
        return make("matpow", base, exponent)
    power = exponent.value
    if power is not None and power.q == 1:
        if base.value is not None and (base.value or power >= 0):
            if (base.value.height_bits() - 1) * abs(power) > 4 * MAX_DIGITS:
                raise too_large()
            return number(
                base.value
                ** int(power if base.value.height_bits() > 1 else power and 2 - power.p % 2)
            )
        if power == 1:
            return base
        if power == -1 and base.op == "mul" and base.args[0].value:
            return make("mul", 1 / base.args[0].value, make("mul", *base.args[1:]) ** -1)
    return node("pow", base, exponent)


def _power_type(base: Expr, exponent: Expr) -> Type:
    scalars(base, exponent)
    return closed(base, exponent) if exponent.value is not None and exponent.value >= 0 else REAL


def _is_positive(expr: Expr) -> bool:
    return expr.op in ("exp", "pi") or (expr.value is not None and expr.value > 0)


def _power_domain(base: Expr, exponent: Expr) -> list[Expr]:
    """A negative number has whole powers only, and 0^0 is 1."""
    power, whole = exponent.value, exponent.type.kind == "integer"
    if _is_positive(base):
        return []
    if power is not None:
        if whole:
            return [make("!=", base, 0)] * (power < 0)
        return [base > 0 if power < 0 else base >= 0]
    no_pole = make("or", make("!=", base, 0), exponent >= 0)
    is_whole = make("=", make("floor", exponent), exponent)
    return [no_pole] if whole else [make("or", base >= 0, is_whole), no_pole]


def _power_smooth(base: Expr, exponent: Expr) -> list[Expr]:
    if exponent.type.kind == "integer" and exponent.op not in ("floor", "ceil"):
        return _power_domain(base, exponent)
    return [] if _is_positive(base) else [base > 0]


def _power_slopes(base: Expr, exponent: Expr) -> list[Expr]:
    # For the exponent 0 the first is 0 times something, whatever 1/0 is.
    return [exponent * base ** (exponent - 1), base**exponent * make("log", base)]


def _power_value(at: Evaluator, base: Expr, exponent: Expr) -> Value:
    x = at(base)
    if at.kind == "float":
        return math.pow(x, at(exponent))
    if at.kind == "interval":
        if exponent.value is not None:
            return x**exponent.value
        if not x.low >= 0:
            return LINE
        return (at(exponent) * x.increasing(arb.log)).increasing(arb.exp) & NONNEGATIVE
    return _exact_power(x, at(exponent), at.name_of(base))


def _exact_power(x: Number, y: Number, name: object) -> Number:
    if isinstance(y, fmpq) and y.height_bits() < 64:
        return reals.power(x, y, name)
    side = reals.sign(x)
    if side < 0:
        size = _exact_power(reals.negative(x), y, None)
        return reals.negative(size) if reals.whole(y) % 2 else size
    if side == 0:
        if reals.sign(y) < 0:
            raise Undefined("division by zero")
        return fmpq(reals.sign(y) == 0)
    return reals.enclosed((reals.ball(x).log() * reals.ball(y)).exp())


def _folding(name: str, exact: Function, python: Function) -> Operator:
    def fold(function: Function) -> Function:
        return lambda *values: reduce(function, values)

    def evaluate(at: Evaluator, *args: Expr) -> Value:
        values = [at(arg) for arg in args]
        if is_matrix(args[-1]):
            return at.apply(f"matrix {name}", *values)
        return at.apply(name, *values)

    return Operator(
        name=name,
        build=_add if name == "add" else _multiply,
        result=closed,
        smooth=lambda *_: [],
        slopes=_add_slopes if name == "add" else _product_slopes,
        values={"exact": fold(exact), "float": fold(python), "interval": fold(python)},
        evaluate=evaluate,
    )


def _add_slopes(*terms: Expr) -> list[Expr]:
    return [ONE] * len(terms)


def _product_slopes(*factors: Expr) -> list[Expr]:
    return [make("mul", *factors[:i], *factors[i + 1 :]) for i in range(len(factors))]


def _no_value() -> Value:
    raise Undefined("oo is not a real number")


def _constant(name: str, value: Function, exact: Function | None = None) -> Operator:
    return Operator(
        name=name,
        arity=(0, 0),
        values={
            "exact": exact or (lambda: reals.enclosed(value())),
            "float": lambda: float(value()),
            "interval": lambda: Interval.of(value()),
        },
    )


define(
    _folding("add", reals.add, operator.add),
    _folding("mul", reals.multiply, operator.mul),
    Operator(
        name="pow",
        arity=(2, 2),
        build=_power,
        result=_power_type,
        domain=_power_domain,
        smooth=_power_smooth,
        slopes=_power_slopes,
        evaluate=_power_value,
    ),
    _constant("pi", arb.pi, reals.pi),
    _constant("euler_gamma", arb.const_euler),
    _constant("catalan", arb.const_catalan),
    Operator(name="oo", arity=(0, 0), evaluate=lambda _: _no_value()),
)
PI, INFINITY = make("pi"), make("oo")


def infinite(expr: Expr) -> int:
    """1 for oo, -1 for -oo, and otherwise 0."""
    return (expr == INFINITY) - (expr == -INFINITY)


DECLARATIONS.update(
    real=lambda: (REAL, lambda x: []),
    positive=lambda: (REAL, lambda x: [x > 0]),
    nonnegative=lambda: (REAL, lambda x: [x >= 0]),
    negative=lambda: (REAL, lambda x: [x < 0]),
    nonzero=lambda: (REAL, lambda x: [make("!=", x, 0)]),
    integer=lambda: (INTEGER, lambda n: []),
    natural=lambda: (INTEGER, lambda n: [n >= 0]),
    positive_integer=lambda: (INTEGER, lambda n: [n >= 1]),
)
