"""Classes of functions of a vector, and their members as a witness gives them.

`interpolant((a, b), (x, v, g), ...)` is some differentiable function with its curvature between a
and b, and with the value v and the gradient g at each x. There is one if and only if every two
rows meet one inequality (Taylor, Hendrickx and Glineur, 2017). If not, it has no values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING

from flint import fmpq

from .._base.errors import InputError
from .._numbers.reals import Unevaluable
from .evaluator import Evaluator, Value
from .matrix_values import entries
from .shapes import matched, shape
from .tree import DECLARATIONS, TRUTH, Declaration, Expr, Operator, Type, define, make, scalars

if TYPE_CHECKING:
    from .reader import Scope
    from .syntax import Node

Row = Sequence[Expr]


def curvatures(fact: Expr) -> tuple[Expr, Expr | None] | None:
    """The bounds that a function's class sets, if the fact names one."""
    match fact.op:
        case "is_convex" | "is_strongly_convex":
            return make("add", *fact.args[1:]), None
        case "is_smooth":
            return -fact.args[1], fact.args[1]
        case "is_smooth_convex" | "is_smooth_strongly_convex":
            return make("add", *fact.args[1:-1]), fact.args[-1]
    return None


def rows_of(interpolant: Sequence[Expr]) -> list[Row]:
    return [interpolant[i : i + 3] for i in range(2, len(interpolant), 3)]


def _type(*args: Expr) -> Type:
    rows = rows_of(args)
    vectors = matched([part for x, _, g in rows for part in (x, g)], "in one table")
    scalars(*args[:2], *(value for _, value, _ in rows))
    if (
        shape(vectors[0])[1].value != 1
        or len({shape(part) for part in args[2::3] + args[4::3]}) > 1
    ):
        raise InputError("the points and gradients of an interpolant are vectors of one length")
    return Type("function", shape(vectors[0])[:1])


def _read(scope: "Scope", args: "Sequence[Node]") -> Expr:
    if [len(arg.parts) * (arg.kind == "tuple") for arg in args] != [2, *[3] * len(args[1:])]:
        raise InputError("write interpolant((least, most), (point, value, gradient), ...)")
    return make("interpolant", *(scope(part) for arg in args for part in arg.parts))


def _fitting(low: Expr, high: Expr, here: Row, there: Row) -> list[Expr]:
    dx, df, dg = (b - a for a, b in zip(here, there, strict=True))
    excess = 2 * (df - make("dot", here[2], dx)) - low * make("dot", dx, dx)
    return [excess >= 0, (high - low) * excess >= make("dot", dg - low * dx, dg - low * dx)]


@dataclass(frozen=True)
class _Table:
    at: Evaluator
    rows: Sequence[Row]

    def __call__(self, x: Value) -> Value:
        return self.at(self._row(x)[1])

    def gradient(self, x: Value) -> Value:
        return self.at(self._row(x)[2])

    def _row(self, x: Value) -> Row:
        parts = entries(x) if isinstance(x, tuple) else [x]
        for row in self.rows if all(isinstance(part, fmpq) for part in parts) else ():
            if self.at(row[0]) == x:
                return row
        raise Unevaluable("an interpolant has no row for a point")


def _value(at: Evaluator, *args: Expr) -> _Table:
    (low, high), rows = args[:2], rows_of(args)
    conditions = [c for pair in permutations(rows, 2) for c in _fitting(low, high, *pair)]
    if at.kind != "exact" or not all(map(at, [low <= high, *conditions])):
        raise Unevaluable("no function fits the rows of an interpolant")
    return _Table(at, rows)


def _membership(name: str, arity: int) -> Operator:
    def evaluate(at: Evaluator, f: Expr, *parameters: Expr) -> bool:
        """An interpolant with wider bounds may be in the class or not."""
        low, high = curvatures(make(name, f, *parameters)) or (f, f)
        if f.op == "interpolant" and at(f):
            inside = [low <= f.args[0], *([f.args[1] <= high] if high else [])]
            if all(map(at, [*(parameter > 0 for parameter in parameters), *inside])):
                return True
        raise Unevaluable(f"the class of {f} is not known")

    return Operator(name=name, arity=(arity, arity), result=lambda *_: TRUTH, evaluate=evaluate)


define(
    Operator(
        name="interpolant",
        arity=(2, 200),
        read=_read,
        result=_type,
        show=lambda *args: "interpolant({})".format(
            ", ".join(f"({', '.join(map(str, part))})" for part in (args[:2], *rows_of(args)))
        ),
        evaluate=_value,
    ),
    _membership("is_convex", 1),
    _membership("is_strongly_convex", 2),
    _membership("is_smooth", 2),
    _membership("is_smooth_convex", 2),
    _membership("is_smooth_strongly_convex", 3),
)


def _class(name: str, d: Expr, parameters: Sequence[Expr], *ranges: Expr) -> Declaration:
    return Type("function", (d,)), lambda f: [*ranges, make(f"is_{name}", f, *parameters)]


DECLARATIONS.update(
    convex=lambda d: _class("convex", d, []),
    strongly_convex=lambda d, mu: _class("strongly_convex", d, [mu], mu > 0),
    smooth=lambda d, L: _class("smooth", d, [L], L > 0),
    smooth_convex=lambda d, L: _class("smooth_convex", d, [L], L > 0),
    smooth_strongly_convex=lambda d, mu, L: _class(
        "smooth_strongly_convex", d, [mu, L], mu > 0, mu <= L
    ),
)
