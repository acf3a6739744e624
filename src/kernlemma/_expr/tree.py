"""Typed expression trees, and the one table that says what their operators mean.

A tree never simplifies: only arithmetic on rationals is carried out as it is built, so `x/x`
remembers that it needs x != 0. Outside its domain an operator has some value that nothing is
known of. So every tree denotes something, and no proof can use a law where it does not hold.

A binder's arguments are its body, its variable, and then those outside its scope.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from flint import fmpq

from .._base.budget import spend
from .._base.errors import InputError
from .._numbers.intervals import LINE, Interval

if TYPE_CHECKING:
    from .evaluator import Kind, Value
    from .reader import Scope
    from .syntax import Node


class Type(NamedTuple):
    kind: Literal["real", "integer", "truth", "matrix", "sequence", "function"]
    shape: tuple[Expr, ...] = ()  # of a matrix, or of a function's argument if that is a vector
    entry: Type | None = None  # of a sequence
    random: bool = False
    symmetric: bool = False  # of a symbol that is declared so, as `grad` must know

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("real", "integer")


REAL, INTEGER, TRUTH = Type("real"), Type("integer"), Type("truth")
_NO_NAMES: frozenset[str] = frozenset()
Operand: TypeAlias = "Expr | int | fmpq"


class Expr:
    """Build one with `make`, `number`, `symbol` or Python's operators; `==` compares structure."""

    __slots__ = ("_hash", "args", "free", "name", "op", "size", "type", "value")

    def __init__(
        self, op: str, args: tuple[Expr, ...], type: Type, name: str = "", value: fmpq | None = None
    ) -> None:
        self.op, self.args, self.type, self.name, self.value = op, args, type, name, value
        size, free = 1, _NO_NAMES
        for arg in args:  # one plain loop, since trees are built by the million
            size += arg.size
            free = free | arg.free if free else arg.free
        if name:
            free = frozenset([name]).union(*(size.free for size in (type.entry or type).shape))
        elif args and OPERATORS[op].binds:
            body, variable, *outside = args
            free = ((body.free | variable.free) - {variable.name}).union(*(a.free for a in outside))
        self.size: int = size
        self.free: frozenset[str] = free
        numeral = value is not None and (int(value.p), int(value.q))
        self._hash: int = hash((op, name, numeral, *[arg._hash for arg in args]))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and (self.op, self.name, self.args) == (other.op, other.name, other.args)
            and (self.type == other.type and (self.value is None or self.value == other.value))
        )

    def __repr__(self) -> str:
        from .printer import text

        return text(self)

    @property
    def operator(self) -> Operator:
        return OPERATORS[self.op]

    def __add__(self, other: Operand) -> Expr:
        return make("add", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return make("add", other, self)

    def __neg__(self) -> Expr:
        return make("mul", -1, self)

    def __sub__(self, other: Operand) -> Expr:
        return make("add", self, -tree(other))

    def __rsub__(self, other: Operand) -> Expr:
        return make("add", other, -self)

    def __mul__(self, other: Operand) -> Expr:
        return make("mul", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return make("mul", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return self * make("pow", other, -1)

    def __rtruediv__(self, other: Operand) -> Expr:
        return tree(other) / self

    def __pow__(self, other: Operand) -> Expr:
        return make("pow", self, other)

    def __lt__(self, other: Operand) -> Expr:
        return make("<", self, other)

    def __le__(self, other: Operand) -> Expr:
        return make("<=", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return make(">", self, other)

    def __ge__(self, other: Operand) -> Expr:
        return make(">=", self, other)


def scalars(*args: Expr) -> Type:
    """The type of a real function of real numbers."""
    for arg in args:
        if not arg.type.is_scalar:
            raise InputError(f"{arg} is {described(arg.type)}, where a number is needed")
    return REAL


def described(type: Type) -> str:
    if type.kind == "matrix":
        return "a matrix of shape {} by {}".format(*type.shape)
    return {"truth": "a relation", "real": "a number", "integer": "a whole number"}.get(
        type.kind, f"a {type.kind}"
    )


Formulas: TypeAlias = Callable[..., Sequence[Expr]]
Slopes: TypeAlias = Callable[..., Sequence[Expr | None]]


@dataclass(frozen=True, kw_only=True)
class Operator:
    """All that is known of one operator. Each callable takes its arguments, unless noted."""

    name: str
    synonyms: tuple[str, ...] = ()
    arity: tuple[int, int] = (1, 1)
    binds: Type | None = None  # a binder's variable has this type
    averages: bool = False  # like E: the result is not random, and the inside is out of reach
    whole: tuple[int, ...] = ()  # the places of arguments that must be whole numbers
    infinite: tuple[int, ...] = ()  # and of those that may be oo or -oo

    result: Callable[..., Type] = scalars  # raises InputError where the types do not fit
    build: Callable[..., Expr] | None = None  # in place of `node`
    read: Callable[[Scope, Sequence[Node]], Expr] | None = None  # if it is no plain call
    show: Callable[..., str] | None = None

    means: Callable[..., Expr] | None = None  # a definition, for whatever is not given here
    domain: Formulas | None = None  # where it is defined, which a statement assumes
    requires: Formulas | None = None  # such as convergence, which a proof must show
    smooth: Formulas | None = None  # open conditions under which it is smooth near the point
    jumps: bool = False  # if not, it is continuous on its domain
    slopes: Slopes | None = None  # the partial derivatives, where it is smooth
    parity: int = 0  # -1 if it is odd, 1 if it is even
    sign_of: Callable[..., Expr] | None = None  # what has the same sign, on its domain
    range: Interval = LINE

    values: Mapping[Kind, Callable[..., Value]] = field(default_factory=dict)  # take values
    evaluate: Callable[..., Value] | None = None  # takes an Evaluator, then the arguments


OPERATORS: dict[str, Operator] = {}
# What may follow the colon of a declaration. Each takes its arguments, and gives the symbol's type
# and a function from the symbol to the facts that the declaration implies.
Declaration: TypeAlias = tuple[Type, Callable[[Expr], Sequence[Expr]]]
DECLARATIONS: dict[str, Callable[..., Declaration]] = {}


def define(*operators: Operator) -> None:
    OPERATORS.update({operator.name: operator for operator in operators})


define(Operator(name="number"), Operator(name="symbol"))


def number(value: int | fmpq) -> Expr:
    exact = fmpq(value)
    return Expr("number", (), INTEGER if exact.q == 1 else REAL, value=exact)


def symbol(name: str, type: Type = REAL) -> Expr:
    return Expr("symbol", (), type, name=name)


def tree(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else number(operand)


def make(op: str, *operands: Operand) -> Expr:
    args, build = map(tree, operands), OPERATORS[op].build
    return build(*args) if build else node(op, *args)


def node(op: str, *args: Expr) -> Expr:
    """The operator applied just as given."""
    spend(1.5 + len(args) / 4)
    operator = OPERATORS[op]
    type = operator.result(*args)
    type = type._replace(symmetric=False) if type.symmetric else type
    random = not operator.averages and (type.random or any(arg.type.random for arg in args))
    return Expr(op, args, type if type.random == random else type._replace(random=random))


def subtrees(*trees: Expr, inside: bool = True) -> list[Expr]:
    """Each part once, innermost first. Without `inside`, not what binders and means enclose."""
    seen: dict[Expr, None] = {}

    def visit(part: Expr) -> None:
        if part not in seen:
            for arg in part.args if inside else exposed(part):
                visit(arg)
            seen[part] = None

    for each in trees:
        visit(each)
    spend(len(seen) / 5)
    return list(seen)


def exposed(expr: Expr) -> tuple[Expr, ...]:
    """The arguments that mean inside what they mean outside."""
    operator = expr.operator
    return () if operator.averages else expr.args[2:] if operator.binds else expr.args


def fresh(stem: str, taken: Iterable[str]) -> str:
    used = set(taken)
    stem = stem.rstrip("0123456789") or "t"
    return next(name for name in _numbered(stem) if name not in used)


def _numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}{i}" for i in count(1))


def substitute(expr: Expr, changes: Mapping[str, Expr]) -> Expr:
    """Put trees in place of free symbols, all at once, renaming bound ones that are in the way."""
    done: dict[Expr, Expr] = {}

    def retyped(type: Type) -> Type:
        entry = type.entry and retyped(type.entry)
        shape = tuple(map(visit, type.shape))
        if type.kind == "matrix" and all(size.value == 1 for size in shape):
            return REAL._replace(random=type.random)
        return type._replace(shape=shape, entry=entry)

    def visit(part: Expr) -> Expr:
        if part.free.isdisjoint(changes):
            return part
        if part.op == "symbol":
            return changes.get(part.name) or symbol(part.name, retyped(part.type))
        if part not in done:
            done[part] = (
                bound(part) if part.operator.binds else make(part.op, *map(visit, part.args))
            )
        return done[part]

    def bound(part: Expr) -> Expr:
        body, old, *rest = part.args
        inner = {name: new for name, new in changes.items() if name in body.free - {old.name}}
        incoming = frozenset().union(*(new.free for new in inner.values()))
        name = fresh(old.name, incoming | body.free) if old.name in incoming else old.name
        new = symbol(name, retyped(old.type))
        return make(part.op, substitute(body, inner | {old.name: new}), new, *map(visit, rest))

    return visit(expr)


def replace(expr: Expr, old: Expr, new: Expr) -> Expr:
    """Put one tree for another, wherever no binder changes the meaning of either."""
    if not old.free <= expr.free or expr.size < old.size:
        return expr
    if expr.op == old.op and alike(expr) == alike(old):
        return new
    shadowed = expr.operator.binds and expr.args[1].name in old.free | new.free
    kept = 2 if shadowed else 0
    args = [*expr.args[:kept], *(replace(arg, old, new) for arg in expr.args[kept:])]
    return expr if tuple(args) == expr.args else make(expr.op, *args)


def alike(expr: Expr) -> Expr:
    """The same for two trees that differ only in the names of bound variables."""
    if not expr.args:
        return expr
    args = list(expr.args)
    if expr.operator.binds:
        # No name that can be typed has a backtick, and nested binders differ in size.
        standard = symbol(f"`{expr.size}", args[1].type)
        args[:2] = substitute(args[0], {args[1].name: standard}), standard
    return Expr(expr.op, tuple(map(alike, args)), expr.type)
