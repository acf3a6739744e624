"""Relations, connectives and `forall`. Connectives are read from the left, and stop early."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._base.errors import InputError, Undecided
from .._numbers import reals
from .evaluator import Evaluator, Value
from .shapes import is_matrix, matched, square
from .tree import REAL, TRUTH, Expr, Operator, Type, define, make, node, scalars

if TYPE_CHECKING:
    from .reader import Scope
    from .syntax import Node

Signs = frozenset[int]
ANY: Signs = frozenset({-1, 0, 1})
# The signs of left - right for which each relation holds.
SIGNS: dict[str, Signs] = {
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
}
RELATIONS = {signs: name for name, signs in SIGNS.items()}


def is_comparison(formula: Expr) -> bool:
    """Whether it is a relation between two numbers."""
    return formula.op in SIGNS and formula.args[0].type.is_scalar


def gap(relation: Expr) -> Expr:
    return relation.args[0] - relation.args[1]


def conjuncts(formula: Expr) -> tuple[Expr, ...]:
    return formula.args if formula.op == "and" else (formula,)


def negation(formula: Expr) -> Expr:
    if is_comparison(formula):
        return make(RELATIONS[ANY - SIGNS[formula.op]], *formula.args)
    if formula.op in ("and", "or"):
        return make("or" if formula.op == "and" else "and", *map(negation, formula.args))
    return formula.args[0] if formula.op == "not" else node("not", formula)


def implies(premises: Sequence[Expr], conclusion: Expr) -> Expr:
    return make("or", *map(negation, premises), conclusion)


def truths(*args: Expr) -> Type:
    for arg in args:
        if arg.type.kind != "truth":
            raise InputError(f"{arg} is not a relation such as 'a = b' or 'a <= b'")
    return TRUTH


def _relation(name: str) -> Operator:
    def build(left: Expr, right: Expr) -> Expr:
        left, right = matched([left, right], "compared")
        if not is_matrix(left):
            scalars(left, right)
        elif name not in ("=", "!="):
            square(left)
        return node(name, left, right)

    def evaluate(at: Evaluator, left: Expr, right: Expr) -> bool:
        if is_matrix(left):
            return at.apply(f"matrix {name}", at(left), at(right))
        x, y = at(left), at(right)
        if at.kind == "float":
            return (x > y) - (x < y) in SIGNS[name]
        if at.kind == "exact":
            return (0 if left == right else reals.compare(x, y)) in SIGNS[name]
        possible = (x + -y).signs
        if possible & SIGNS[name] and possible - SIGNS[name]:
            raise Undecided("an interval leaves a sign open")
        return bool(possible & SIGNS[name])

    return Operator(
        name=name, arity=(2, 2), build=build, result=lambda *_: TRUTH, evaluate=evaluate
    )


def _connective(name: str, decisive: bool) -> Operator:
    def build(*args: Expr) -> Expr:
        parts = dict.fromkeys(p for arg in args for p in (arg.args if arg.op == name else [arg]))
        truths(*parts)
        return next(iter(parts)) if len(parts) == 1 else node(name, *parts)

    def evaluate(at: Evaluator, *args: Expr) -> bool:
        undecided = None
        for arg in args:
            try:
                if at(arg) == decisive:
                    return decisive
            except Undecided as error:
                undecided = error
        if undecided:
            raise undecided
        return not decisive

    return Operator(name=name, build=build, result=truths, evaluate=evaluate)


def _piecewise_type(*args: Expr) -> Type:
    truths(*args[1::2])
    scalars(*args[::2])
    return args[0].type if len({arg.type for arg in args[::2]}) == 1 else REAL


def branches(*args: Expr) -> list[tuple[Expr, Expr]]:
    return list(zip(args[::2], args[1::2], strict=True))


def _piecewise_value(at: Evaluator, *args: Expr) -> Value:
    undecided: list[Value] = []
    for value, condition in branches(*args):
        try:
            if at(condition):
                return _hull([*undecided, at(value)])
        except Undecided:
            if at.kind != "interval":
                raise
            undecided.append(at(value))
    if not undecided:
        raise reals.Undefined("no branch of a piecewise applies")
    return _hull(undecided)


def _hull(values: list[Value]) -> Value:
    return values[0] | _hull(values[1:]) if values[1:] else values[0]


def _read_piecewise(read: "Scope", pairs: "Sequence[Node]") -> Expr:
    if not pairs or any(pair.kind != "tuple" or len(pair.parts) != 2 for pair in pairs):
        raise InputError("piecewise takes pairs, as in piecewise((-x, x < 0), (x, true))")
    return make(
        "piecewise", *(e for p in pairs for e in (read(p.parts[0]), read.formula(p.parts[1])))
    )


define(
    *map(_relation, SIGNS),
    _connective("and", False),
    _connective("or", True),
    Operator(name="not", build=negation, result=truths, evaluate=lambda at, a: not at(a)),
    Operator(name="forall", arity=(2, 2), binds=REAL, result=lambda body, _: truths(body)),
    Operator(
        name="piecewise",
        arity=(1, 200),
        read=_read_piecewise,
        show=lambda *args: "piecewise({})".format(
            ", ".join(map("({0[0]}, {0[1]})".format, branches(*args)))
        ),
        result=_piecewise_type,
        jumps=True,
        evaluate=_piecewise_value,
    ),
    # left = right + O(bound). The limits are the statement's.
    Operator(
        name="big_o",
        arity=(3, 3),
        result=lambda *args: scalars(*args) and TRUTH,
        show=lambda left, right, bound: f"{left} = {f'{right} + ' * (right.value != 0)}O({bound})",
    ),
)
TRUE, FALSE = node("and"), node("or")
