"""Vectors, matrices and gradients: their operators and declarations."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, get_args

from .._base.errors import InputError, Undefined
from .._numbers.intervals import NONNEGATIVE
from .._numbers.reals import Unevaluable
from .arithmetic import INFINITY, ONE
from .conditions import defined
from .differential import differential, written_norm
from .evaluator import Evaluator, Kind, Value
from .matrix_values import Algebra, Matrix, algebra, filled, transpose
from .sequences import whole_value
from .shapes import is_matrix, matched, matrix, shape, sized, square
from .tree import (
    DECLARATIONS,
    OPERATORS,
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
    substitute,
    symbol,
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
    if exponent.value is not None and exponent.value.q == 2:
        return make("sqrtm", base) ** (2 * exponent)
    if exponent == ONE:
        return base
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
    if len(indices) < 1 + (shape(a)[1] != ONE) or indices[2:]:
        raise InputError(f"{a} is {described(a.type)}, and cannot take {len(indices)} indices")
    return scalars(*indices)


def _literal(columns: Expr, *entries: Expr) -> Expr:
    return node("entries", columns, *entries) if entries[1:] else entries[0]


def _show_literal(columns: Expr, *entries: Expr) -> str:
    width = int(columns.value or 1)
    rows = [", ".join(map(str, entries[i : i + width])) for i in range(0, len(entries), width)]
    return "[{}]".format(", ".join(rows if width == 1 else (f"[{row}]" for row in rows)))


def _read_grad(scope: "Scope", args: "Sequence[Node]") -> Expr:
    point = scope(args[1])
    is_given = args[0].kind == "call" and args[0].parts[0].text == "interpolant"
    if is_given or (args[0].kind == "name" and scope(args[0]).type.kind == "function"):
        return make("gradient", scope(args[0]), point)
    return make("grad", *scope.bound(args[0], args[1], point.type), point)


def _paired(name: str) -> Callable[[Expr, Expr], Expr]:
    return lambda a, b: node(name, *matched([a, b], f"the arguments of {name}"))


def _norm(a: Expr, *order: Expr) -> Expr:
    shape(a)
    if not order or order[0].value == 2:
        return node("norm", a)
    _length(a)
    if order[0] != INFINITY and not (order[0].value or 0) >= 1:
        raise InputError("the order of a norm is oo, or a number from 1 up")
    if not is_matrix(a):
        return make("abs", a)
    return node("norm", a, *order)


def _norm_value(at: Evaluator, a: Expr, *order: Expr) -> Value:
    return at(written_norm(a, *order)) if order else algebra(at.kind).norm(_rows(at, a))


def _rows(at: Evaluator, a: Expr) -> Matrix:
    return at(a) if is_matrix(a) else ((at(a),),)


def _operator(name: str, value: Callable[..., Value] | None = None, **known: Any) -> Operator:
    """Its `value` takes the algebra, then matrices and ints; by default it is the algebra's own."""
    whole = known.get("whole", ())

    def evaluate(at: Evaluator, *args: Expr) -> Value:
        values = [(whole_value if i in whole else _rows)(at, arg) for i, arg in enumerate(args)]
        own = algebra(at.kind)
        found = value(own, *values) if value else getattr(own, name)(*values)
        is_number = OPERATORS[name].result(*args).is_scalar
        return found[0][0] if is_number and isinstance(found, tuple) else found

    return Operator(name=name, evaluate=evaluate, **known)


def _constant(value: int) -> Callable[..., Matrix]:
    return lambda own, m, n=1: filled(m, n, lambda i, j: own.at.number(value))


def _sizes(*sizes: Expr) -> list[Expr]:
    return [size >= 1 for size in sizes]


def _entry(_: Algebra, a: Matrix, i: int, j: int = 1) -> Value:
    if not (1 <= i <= len(a) and 1 <= j <= len(a[0])):
        raise Undefined("an index lies outside its matrix")
    return a[i - 1][j - 1]


def _grad_value(at: Evaluator, body: Expr, x: Expr, point: Expr) -> Value:
    """Each entry is the differential in the direction of a unit matrix."""
    here, rows = at.at(x, at(point)), _rows(at, point)
    here(body)  # so that it is defined
    h = symbol(f"`d{body.size}", x.type._replace(symmetric=False))  # no typed name has a backtick
    slope, m, n = differential(body, x, h), len(rows), len(rows[0])

    def partial(*place: int) -> Value:
        unit = filled(m, n, lambda *other: at.number(int(other == place)))
        try:
            return here.at(h, unit if is_matrix(x) else unit[0][0])(slope)
        except Undefined:
            raise Unevaluable("a gradient is taken at a kink, or at a singular matrix") from None

    found = filled(m, n, partial)
    if not is_matrix(x):
        return found[0][0]
    return algebra(at.kind).symmetric_part(found) if x.type.symmetric else found


def _on_values(name: str, value: Callable[..., Value]) -> Operator:
    """What the evaluator applies when the operands of a sum, product or relation are matrices."""
    kinds = {k: lambda *xs, k=k: value(algebra(k), *xs) for k in get_args(Kind)}
    return Operator(name=f"matrix {name}", values=kinds)


define(
    _on_values("add", Algebra.add),
    _on_values("mul", Algebra.mul),
    _on_values("=", lambda own, a, b: own.equal(a, b)),
    _on_values("!=", lambda own, a, b: not own.equal(a, b)),
    _on_values("<=", lambda own, a, b: own.excess(own.minus(b, a)) >= 0),
    _on_values("<", lambda own, a, b: own.excess(own.minus(b, a)) > 0),
    _on_values(">=", lambda own, a, b: own.excess(own.minus(a, b)) >= 0),
    _on_values(">", lambda own, a, b: own.excess(own.minus(a, b)) > 0),
    _operator(
        "matmul",
        arity=(2, 2),
        build=_product,
        result=lambda a, b: matrix(shape(a)[0], shape(b)[1]),
    ),
    _operator(
        "matpow",
        arity=(2, 2),
        whole=(1,),
        build=_power,
        result=_square,
        domain=lambda a, p: [make("or", p >= 0, make("!=", make("det", a), 0))],
    ),
    _operator(
        "transpose",
        lambda _, a: transpose(a),
        build=lambda a: node("transpose", a) if is_matrix(a) else a,
        result=_flipped,
    ),
    _operator(
        "identity",
        synonyms=("eye",),
        whole=(0,),
        result=lambda n: matrix(n, n),
        domain=_sizes,
        show=lambda n: f"eye({n})",
    ),
    _operator("zeros", _constant(0), arity=(1, 2), whole=(0, 1), result=matrix, domain=_sizes),
    _operator("ones", _constant(1), arity=(1, 2), whole=(0, 1), result=matrix, domain=_sizes),
    _operator(
        "entries",
        lambda _, n, *all: filled(len(all) // n, n, lambda i, j: all[i * n + j][0][0]),
        arity=(2, 10_000),
        whole=(0,),
        build=_literal,
        result=lambda columns, *all: (
            scalars(*all) and matrix(len(all) // int(columns.value), columns)
        ),
        show=_show_literal,
    ),
    _operator(
        "entry",
        _entry,
        arity=(2, 3),
        whole=(1, 2),
        result=_entry_type,
        show=lambda a, *indices: f"{a if a.name else f'({a})'}[{', '.join(map(str, indices))}]",
        domain=lambda a, *indices: [
            c for i, n in zip(indices, shape(a), strict=False) for c in (i >= 1, i <= n)
        ],
    ),
    _operator("inv", result=_square, domain=lambda a: [make("!=", make("det", a), 0)]),
    _operator("pinv", result=_flipped),
    _operator("tr", synonyms=("trace",), result=_of_square),
    _operator("det", result=_of_square),
    Operator(name="logdet", result=_of_square, means=lambda a: make("log", make("det", a))),
    _operator("sqrtm", result=_square, domain=lambda a: [a >= 0]),
    _operator("diag", result=lambda v: matrix(_length(v), _length(v))),
    _operator("dot", arity=(2, 2), build=_paired("dot"), result=lambda *_: REAL),
    _operator("hadamard", arity=(2, 2), build=_paired("hadamard"), result=_same),
    Operator(
        name="norm",
        arity=(1, 2),
        infinite=(1,),
        build=_norm,
        result=lambda *_: REAL,
        range=NONNEGATIVE,
        evaluate=_norm_value,
    ),
    Operator(
        name="fro",
        result=lambda a: scalars(*shape(a)),
        range=NONNEGATIVE,
        evaluate=lambda at, a: at(make("sqrt", make("dot", a, a))),
    ),
    _operator("lambda_min", result=_of_square),
    _operator("lambda_max", result=_of_square),
    Operator(
        name="grad",
        arity=(2, 2),
        binds=REAL,
        read=_read_grad,
        result=lambda body, x, point: _same(x) if is_matrix(x) and scalars(body) else _same(body),
        show=lambda body, x, point: (
            f"grad({body}, {x})" if point == x else f"subs(grad({body}, {x}), {x}, {point})"
        ),
        domain=lambda body, x, point: [substitute(c, {x.name: point}) for c in defined(body)],
        evaluate=_grad_value,
    ),
    Operator(
        name="gradient",
        arity=(2, 2),
        result=lambda f, x: _same(x, make("apply", f, x)),
        show=lambda f, x: f"grad({f}, {x})",
        evaluate=lambda at, f, x: at(f).gradient(at(x)),
    ),
)


# What each says of a matrix, its transpose and the identity.
_STRUCTURES: dict[str, Callable[[Expr, Expr, Expr], Expr]] = {
    "symmetric": lambda a, t, i: make("=", a, t),
    "psd": lambda a, t, i: a >= 0,
    "pd": lambda a, t, i: a > 0,
    "diagonal": lambda a, t, i: make("=", make("hadamard", a, i), a),
    "orthogonal": lambda a, t, i: make("=", t * a, i),
    "projection": lambda a, t, i: make("=", t * a, a),
}


def _structured(name: str) -> Callable[[Expr], Declaration]:
    def holds(at: Evaluator, a: Expr) -> Value:
        return at(_STRUCTURES[name](a, make("transpose", a), make("identity", square(a))))

    predicate, symmetric = f"is_{name}", name != "orthogonal"
    define(Operator(name=predicate, result=lambda *_: TRUTH, evaluate=holds))
    return lambda n: (
        matrix(n, n)._replace(symmetric=symmetric and n != ONE),
        lambda a: [make(predicate, a)],
    )


DECLARATIONS.update(
    {name: _structured(name) for name in _STRUCTURES},
    vector=lambda n: (matrix(n), lambda v: []),
    matrix=lambda m, n: (matrix(m, n), lambda a: []),
)
