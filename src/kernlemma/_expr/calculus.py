"""Unknown functions, derivatives and limits.

`diff(f, x, n)` is a binder whose last argument is the point, at first x itself. So putting a value
for x changes the point and nothing else, and `subs` needs no node of its own.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from flint import fmpq_poly

from .._base.errors import InputError
from .._numbers import reals
from .._numbers.reals import Root, Unevaluable
from .arithmetic import ONE
from .conditions import defined, required, smooth
from .derivative import derivative
from .evaluator import Evaluator, Value
from .logic import FALSE
from .shapes import is_matrix, matrix, shape
from .tree import (
    DECLARATIONS,
    REAL,
    TRUTH,
    Expr,
    Operator,
    Type,
    define,
    described,
    fresh,
    make,
    node,
    number,
    scalars,
    substitute,
    subtrees,
    symbol,
)

if TYPE_CHECKING:
    from .reader import Scope
    from .syntax import Node

FUNCTION = Type("function")
MOST_DERIVATIVES = 60
_SIDES = {"left": -1, "right": 1}


def _apply(function: Expr, *args: Expr) -> Expr:
    if function.op != "lambda":
        return node("apply", function, *args)
    values = {}
    for arg in args:
        if function.op != "lambda":
            raise InputError("a function is given too many arguments")
        values[function.args[1].name], function = arg, function.args[0]
    return substitute(function, values)


def _apply_type(function: Expr, *args: Expr) -> Type:
    if function.type.kind != "function":
        raise InputError(f"{function} is {described(function.type)}, not a function")
    if not function.type.shape:
        return scalars(*args)
    wanted = matrix(*function.type.shape)
    if [matrix(*shape(arg)) for arg in args] != [wanted]:
        raise InputError(f"{function} takes one argument, {described(wanted)}")
    return REAL


def _derived(function: Expr, *places: Expr) -> Expr:
    """A partial derivative of a smooth function, by the places of its arguments."""
    if function.type != FUNCTION or any(
        p.value is None or p.value < 1 or p.value.q > 1 for p in places
    ):
        raise InputError(f"{function} is not declared as a function of real numbers")
    if function.op == "lambda":
        for place in places:
            function = _differentiated(function, int(place.value or 0))
        return function
    if function.op == "derived":
        function, places = function.args[0], function.args[1:] + places
    return node("derived", function, *sorted(places, key=lambda place: place.value or 0))


def _differentiated(function: Expr, place: int) -> Expr:
    body, x = function.args
    if place > 1:
        return make("lambda", _differentiated(body, place - 1), x)
    if body.op == "lambda":
        inner = _differentiated(make("lambda", body.args[0], x), 1).args[0]
        return make("lambda", make("lambda", inner, body.args[1]), x)
    return make("lambda", derivative(body, x), x)


def _apply_slopes(function: Expr, *args: Expr) -> list[Expr | None]:
    if function.type.shape:
        return [None, None]
    slopes = (make("apply", make("derived", function, i + 1), *args) for i in range(len(args)))
    return [None, *slopes]


def _show_apply(function: Expr, *args: Expr) -> str:
    if function.op == "interpolant":
        return f"apply({function}, {args[0]})"
    primes = function.op == "derived" and len(args) == 1 and set(function.args[1:]) == {ONE}
    head = f"{function.args[0]}" + "'" * len(function.args[1:]) if primes else f"{function}"
    return f"{head}({', '.join(map(str, args))})"


def _read_diff(scope: "Scope", args: "Sequence[Node]") -> Expr:
    body, x = scope.bound(args[0], args[1], REAL)
    if not args[2:] and any(is_matrix(part) and x.name in part.free for part in subtrees(body)):
        return make("grad", body, x, scope(args[1]))  # which knows the calculus of matrices
    return make("diff", body, x, scope(args[2]) if args[2:] else ONE, scope(args[1]))


def _read_subs(scope: "Scope", args: "Sequence[Node]") -> Expr:
    value = scope(args[2])
    body, x = scope.bound(args[0], args[1], REAL if value.type.is_scalar else value.type)
    return substitute(body, {x.name: value})


def _show_diff(body: Expr, x: Expr, order: Expr, point: Expr) -> str:
    y = symbol(fresh(x.name, body.free | order.free)) if x.name in order.free else x
    written = f"diff({substitute(body, {x.name: y})}, {y}{f', {order}' * (order != ONE)})"
    return written if point == y else f"subs({written}, {y}, {point})"


def regularity(body: Expr, x: Expr, point: Expr) -> list[Expr]:
    """Conditions on the point under which the chain rule gives the derivatives there."""
    return [substitute(c, {x.name: point}) for c in (*defined(body), *smooth(body, x))]


def carried_out(body: Expr, x: Expr, order: Expr, point: Expr) -> Expr:
    """The derivative by the chain rule, which is right under `regularity`."""
    if order.value is None or not 0 <= order.value <= MOST_DERIVATIVES:
        raise Unevaluable(f"a derivative of order {order} is not written out")
    for _ in range(int(order.value)):
        body = derivative(body, x)
    return substitute(body, {x.name: point})


def _diff_domain(body: Expr, x: Expr, order: Expr, point: Expr) -> list[Expr]:
    own = [substitute(condition, {x.name: point}) for condition in defined(body)]
    rest = [c for c in regularity(body, x, point) if c not in own]
    exists = make("or", make("and", *rest), make("differentiable", body, x, order, point))
    return [order >= 0, *own] + [exists] * bool(rest)


def _diff_requires(body: Expr, x: Expr, order: Expr, point: Expr) -> list[Expr]:
    """What has to converge must do so at the point, and be smooth there if that can be said."""
    own = [substitute(condition, {x.name: point}) for condition in required(body)]
    regular = regularity(body, x, point) if own else []
    return own if FALSE in regular else [*own, *regular]


def _diff_value(at: Evaluator, body: Expr, x: Expr, order: Expr, point: Expr) -> Value:
    if not all(map(at, regularity(body, x, point))):
        raise Unevaluable("a derivative is taken at a kink")
    if order.value is None and at.kind != "interval":
        order = number(round(at(order)) if at.kind == "float" else reals.whole(at(order)))
    return at(carried_out(body, x, order, point))


def _diff_smooth(variable: Expr, body: Expr, x: Expr, order: Expr, point: Expr) -> list[Expr]:
    if order.value is None:
        return [FALSE]
    jointly = [substitute(c, {x.name: point}) for c in smooth(body, variable) if variable != x]
    return [*regularity(body, x, point), *jointly]


def _read_limit(scope: "Scope", args: "Sequence[Node]") -> Expr:
    side = args[3].text.lower() if args[3:] else None
    if side is not None and side not in _SIDES:
        raise InputError("a one-sided limit is written limit(f, x, a, left) or (f, x, a, right)")
    return make("limit", *scope.tending(*args[:3]), _SIDES.get(side or "", 0))


def _show_limit(name: str, body: Expr, x: Expr, point: Expr, side: Expr) -> str:
    word = {-1: ", left", 0: "", 1: ", right"}[int(side.value or 0)]
    return f"{name}({body}, {x}, {point}{word})"


def _root(at: Evaluator, polynomial: Expr, x: Expr, place: Expr) -> Value:
    """A real root of an irreducible polynomial. Its place is counted from 0, and from the left."""
    if polynomial.free != {x.name} or place.value is None:
        raise Unevaluable("root takes a polynomial with rational coefficients")

    def expanded(part: Expr) -> fmpq_poly:
        if not part.args:
            return fmpq_poly([0, 1] if part.name else [part.value])
        if part.op == "pow" and part.args[1].value in range(1000):
            return expanded(part.args[0]) ** int(part.args[1].value or 0)
        if part.op not in ("add", "mul"):
            raise Unevaluable("root takes a polynomial with rational coefficients")
        first, *rest = map(expanded, part.args)
        for other in rest:
            first = first + other if part.op == "add" else first * other
        return first

    found = reals.roots(expanded(polynomial))
    if len({getattr(r, "coefficients", None) for r in found}) != 1 or place.value not in range(
        len(found)
    ):
        raise Unevaluable("root takes an irreducible polynomial that has such a root")
    root = found[int(place.value)]
    value = root.number() if isinstance(root, Root) else root
    if at.kind == "exact":
        return value
    return float(reals.ball(value)) if at.kind == "float" else at.number(reals.ball(value))


_LIMIT = Operator(
    name="limit",
    synonyms=("lim",),
    arity=(3, 4),
    binds=REAL,
    infinite=(2,),
    read=_read_limit,
    show=lambda *args: _show_limit("limit", *args),
    requires=lambda *args: [make("has_limit", *args)],
)


def _about_a_limit(name: str) -> Operator:
    return Operator(
        name=name,
        arity=_LIMIT.arity,
        binds=REAL,
        infinite=_LIMIT.infinite,
        result=lambda *_: TRUTH,
        read=lambda scope, args: make(name, *_read_limit(scope, args).args),
        show=lambda *args: _show_limit(name, *args),
    )


define(
    Operator(
        name="lambda",
        arity=(2, 2),
        binds=REAL,
        result=lambda body, x: (
            Type("sequence", entry=body.type) if x.type.kind == "integer" else FUNCTION
        ),
    ),
    Operator(
        name="apply",
        arity=(2, 20),
        build=_apply,
        result=_apply_type,
        show=_show_apply,
        slopes=_apply_slopes,
        evaluate=lambda at, function, *args: at(function)(*map(at, args)),
    ),
    Operator(name="derived", arity=(2, 60), build=_derived, result=lambda *_: FUNCTION),
    Operator(name="subs", arity=(3, 3), read=_read_subs),
    Operator(
        name="diff",
        synonyms=("derivative",),
        arity=(2, 3),
        binds=REAL,
        whole=(2,),
        read=_read_diff,
        show=_show_diff,
        domain=_diff_domain,
        requires=_diff_requires,
        smooth=_diff_smooth,
        slopes=lambda variable, *args: [derivative(carried_out(*args), variable)],
        evaluate=_diff_value,
    ),
    Operator(name="differentiable", arity=(4, 4), binds=REAL, result=lambda *_: TRUTH),
    _LIMIT,
    _about_a_limit("has_limit"),
    _about_a_limit("tends_to_oo"),
    Operator(name="root", arity=(3, 3), binds=REAL, evaluate=_root),
)
DECLARATIONS["function"] = lambda: (FUNCTION, lambda f: [])
