"""Vectors, matrices, gradients and classes of functions: their operators and declarations."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from .._base.errors import InputError
from .._numbers.intervals import NONNEGATIVE
from .arithmetic import ONE
from .shapes import is_matrix, matched, matrix, shape, sized, square
from .tree import (
    DECLARATIONS,
    REAL,
    TRUTH,
    Declaration,
    Expr,
    Operator,
    Type,
    define,
    described,
    make,
    node,
    scalars,
)

if TYPE_CHECKING:
    from .reader import Scope
    from .syntax import Node


def _product(left: Expr, right: Expr) -> Expr:
    if not (is_matrix(left) and is_matrix(right)):
        return left * right
    left = sized(left, shape(right)[0])
    right = sized(right, shape(left)[1])
    if shape(left)[1] != shape(right)[0]:
        raise InputError(
            f"{left} is {described(left.type)} and {right} is {described(right.type)}, "
            "so they cannot be multiplied"
        )
    return node("matmul", left, right)


def _power(base: Expr, exponent: Expr) -> Expr:
    if not is_matrix(base):
        return base**exponent
    return make("inv", base) if exponent.value == -1 else node("matpow", base, exponent)


def _same(first: Expr, *_: Expr) -> Type:
    return matrix(*shape(first))


def _square(a: Expr, *_: Expr) -> Type:
    return matrix(square(a), square(a))


def _of_square(a: Expr) -> Type:
    square(a)
    return REAL


def _length(v: Expr) -> Expr:
    if shape(v)[1] != ONE:
        raise InputError(f"{v} is {described(v.type)}, where a vector is needed")
    return shape(v)[0]


def _flipped(a: Expr) -> Type:
    return matrix(*reversed(shape(a)))


def _entry_type(a: Expr, *indices: Expr) -> Type:
    if not is_matrix(a) or len(indices) != 1 + (shape(a)[1] != ONE):
        raise InputError(f"{a} is {described(a.type)}, and cannot take {len(indices)} indices")
    return scalars(*indices)


def _literal(columns: Expr, *entries: Expr) -> Expr:
    return node("entries", columns, *entries) if entries[1:] else entries[0]


def _show_literal(columns: Expr, *entries: Expr) -> str:
    width = int(columns.value)
    rows = [", ".join(map(str, entries[i : i + width])) for i in range(0, len(entries), width)]
    return "[{}]".format(", ".join(rows if width == 1 else (f"[{row}]" for row in rows)))


def _read_grad(scope: "Scope", args: "Sequence[Node]") -> Expr:
    point = scope(args[1])
    if args[0].kind == "name" and scope(args[0]).type.kind == "function":
        return make("gradient", scope(args[0]), point)
    return make("grad", *scope.bound(args[0], args[1], point.type), point)


def _paired(name: str) -> Callable[[Expr, Expr], Expr]:
    return lambda a, b: node(name, *matched([a, b], f"the arguments of {name}"))


define(
    Operator(
        name="matmul",
        arity=(2, 2),
        build=_product,
        result=lambda a, b: matrix(shape(a)[0], shape(b)[1]),
    ),
    Operator(name="matpow", arity=(2, 2), build=_power, result=_square),
    Operator(
        name="transpose",
        build=lambda a: node("transpose", a) if is_matrix(a) else a,
        result=_flipped,
    ),
    Operator(
        name="identity",
        synonyms=("eye",),
        whole=(0,),
        result=lambda n: matrix(n, n),
        show=lambda n: f"eye({n})",
    ),
    Operator(name="zeros", arity=(1, 2), whole=(0, 1), result=matrix),
    Operator(name="ones", arity=(1, 2), whole=(0, 1), result=matrix),
    Operator(
        name="entries",
        arity=(2, 10_000),
        build=_literal,
        result=lambda columns, *all: (
            scalars(*all) and matrix(len(all) // int(columns.value), columns)
        ),
        show=_show_literal,
    ),
    Operator(
        name="entry",
        arity=(2, 3),
        whole=(1, 2),
        result=_entry_type,
        show=lambda a, *indices: f"{a if a.name else f'({a})'}[{', '.join(map(str, indices))}]",
        domain=lambda a, *indices: [c for i, n in zip(indices, shape(a)) for c in (i >= 1, i <= n)],
    ),
    Operator(name="inv", result=_square, domain=lambda a: [make("!=", make("det", a), 0)]),
    Operator(name="pinv", result=_flipped),
    Operator(name="tr", synonyms=("trace",), result=_of_square),
    Operator(name="det", result=_of_square),
    Operator(name="logdet", result=_of_square, means=lambda a: make("log", make("det", a))),
    Operator(name="sqrtm", result=_square, domain=lambda a: [a >= 0]),
    Operator(name="diag", result=lambda v: matrix(_length(v), _length(v))),
    Operator(name="dot", arity=(2, 2), build=_paired("dot"), result=lambda *_: REAL),
    Operator(name="hadamard", arity=(2, 2), build=_paired("hadamard"), result=_same),
    Operator(name="norm", arity=(1, 2), infinite=(1,), result=lambda *_: REAL, range=NONNEGATIVE),
    Operator(name="fro", result=lambda a: REAL, range=NONNEGATIVE),
    Operator(name="lambda_min", result=_of_square),
    Operator(name="lambda_max", result=_of_square),
    Operator(
        name="grad",
        arity=(2, 2),
        binds=REAL,
        read=_read_grad,
        result=lambda body, x, point: scalars(body) and _same(x),
        show=lambda body, x, point: (
            f"grad({body}, {x})" if point == x else f"subs(grad({body}, {x}), {x}, {point})"
        ),
    ),
    Operator(
        name="gradient",
        arity=(2, 2),
        result=lambda f, x: make("apply", f, x) and _same(x),
        show=lambda f, x: f"grad({f}, {x})",
    ),
)


def _predicate(name: str, arity: int = 1) -> str:
    define(Operator(name=f"is_{name}", arity=(arity, arity), result=lambda *_: TRUTH))
    return f"is_{name}"


def _structured(name: str) -> Callable[[Expr], Declaration]:
    predicate = _predicate(name)
    return lambda n: (matrix(n, n), lambda a: [make(predicate, a)])


def _class(name: str, d: Expr, parameters: Sequence[Expr], *ranges: Expr) -> Declaration:
    return Type("function", (d,)), lambda f: [*ranges, make(f"is_{name}", f, *parameters)]


for _name, _arity in dict(
    convex=1, strongly_convex=2, smooth=2, smooth_convex=2, smooth_strongly_convex=3
).items():
    _predicate(_name, _arity)

DECLARATIONS.update(
    {
        name: _structured(name)
        for name in ("symmetric", "psd", "pd", "diagonal", "orthogonal", "projection")
    },
    vector=lambda n: (matrix(n), lambda v: []),
    matrix=lambda m, n: (matrix(m, n), lambda a: []),
    convex=lambda d: _class("convex", d, []),
    strongly_convex=lambda d, mu: _class("strongly_convex", d, [mu], mu > 0),
    smooth=lambda d, L: _class("smooth", d, [L], L > 0),
    smooth_convex=lambda d, L: _class("smooth_convex", d, [L], L > 0),
    smooth_strongly_convex=lambda d, mu, L: _class(
        "smooth_strongly_convex", d, [mu, L], mu > 0, mu <= L
    ),
)
