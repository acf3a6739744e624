"""A statement: one relation, what is assumed, and where its sides are defined."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.relational import Relational

from ..._base.formulas import to_text
from .trees import minus, node, replaced, rewritten, subtrees

Signs = frozenset[int]
SIGNS: dict[str, Signs] = {
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
}
OPERATORS = {signs: operator for operator, signs in SIGNS.items()}
ANY_SIGN = frozenset({-1, 0, 1})
# What is inside these is not evaluated at every point, so it does not restrict the domain.
CONDITIONAL = (ExprWithLimits, sp.Piecewise, sp.Limit, sp.Subs)
JUMPS = (sp.sign, sp.Heaviside, sp.Piecewise)
BRANCHING = (sp.Abs, sp.Min, sp.Max, *JUMPS)


@dataclass(frozen=True)
class Relation:
    left: sp.Expr
    operator: str
    right: sp.Expr = sp.S.Zero

    @classmethod
    def of(cls, relation: Any) -> "Relation":
        return cls(relation.lhs, relation.rel_op.replace("==", "="), relation.rhs)

    @cached_property
    def gap(self) -> sp.Expr:
        return minus(self.left, self.right)

    @property
    def signs(self) -> Signs:
        """The signs of the gap for which the relation holds."""
        return SIGNS[self.operator]

    def negated(self) -> "Relation":
        return replace(self, operator=OPERATORS[ANY_SIGN - self.signs])

    def substituted(self, changes: dict[Any, Any]) -> "Relation":
        return Relation(replaced(self.left, changes), self.operator, replaced(self.right, changes))

    def rewritten(self, rule: Callable[[Any], Any]) -> "Relation":
        return Relation(rewritten(self.left, rule), self.operator, rewritten(self.right, rule))

    def __str__(self) -> str:
        return f"{to_text(self.left)} {self.operator} {to_text(self.right)}"


@dataclass(frozen=True)
class Statement:
    """The goal holds wherever the assumptions do and every formula has a real value."""

    goal: Relation
    assumed: tuple[Relation, ...] = ()

    @cached_property
    def gaps(self) -> list[sp.Expr]:
        return [relation.gap for relation in (self.goal, *self.assumed)]

    @cached_property
    def symbols(self) -> list[sp.Symbol]:
        return sorted(set().union(*(gap.free_symbols for gap in self.gaps)), key=str)

    @cached_property
    def guards(self) -> tuple[Relation, ...]:
        """What must hold for the formulas to be defined."""
        parts = subtrees(*self.gaps, opaque=CONDITIONAL)
        return tuple(dict.fromkeys(guard for part in parts for guard in guards_of(part)))

    @property
    def domain(self) -> tuple[Relation, ...]:
        return tuple(dict.fromkeys(self.assumed + self.guards))

    @property
    def positive_bases(self) -> tuple[Relation, ...]:
        """Where powers with variable exponents are smooth. Elsewhere they have stray values."""
        parts = filter(has_variable_exponent, subtrees(*self.gaps, opaque=CONDITIONAL))
        return tuple(dict.fromkeys(Relation(power.base, ">") for power in parts))

    def has(self, *parts: Any) -> bool:
        return any(gap.has(*parts) for gap in self.gaps)

    def asking(self, goal: Relation, *assumed: Relation) -> "Statement":
        """Another goal, on this statement's domain or a part of it."""
        return Statement(goal, self.domain + assumed)

    def substituted(self, changes: dict[Any, Any]) -> "Statement":
        return Statement(
            self.goal.substituted(changes), tuple(r.substituted(changes) for r in self.assumed)
        )


def has_variable_exponent(tree: sp.Basic) -> bool:
    """Whether this is a power whose exponent is neither a rational number nor always whole."""
    return bool(tree.is_Pow and not tree.exp.is_Rational and not _is_whole(tree.exp))


def _is_whole(tree: sp.Expr) -> bool:
    if tree.is_Add or tree.is_Mul:
        return all(map(_is_whole, tree.args))
    if tree.is_Pow:
        return bool(_is_whole(tree.base) and tree.exp.is_Integer and tree.exp >= 0)
    return bool(tree.is_Atom and tree.is_integer) or isinstance(tree, sp.floor | sp.ceiling)


def guards_of(tree: Any) -> Iterator[Relation]:
    """What the outermost operation asks of its operands."""
    one = sp.S.One
    if tree.is_Pow and tree.exp.is_Rational:
        if not tree.exp.is_Integer:
            yield Relation(tree.base, ">" if tree.exp < 0 else ">=")
        elif tree.exp < 0:
            yield Relation(tree.base, "!=")
    elif isinstance(tree, sp.log):
        yield Relation(tree.args[0], ">")
    elif isinstance(tree, sp.tan | sp.sec):
        yield Relation(node(sp.cos, *tree.args), "!=")
    elif isinstance(tree, sp.cot | sp.csc):
        yield Relation(node(sp.sin, *tree.args), "!=")
    elif isinstance(tree, sp.coth | sp.csch):
        yield Relation(tree.args[0], "!=")
    elif isinstance(tree, sp.asin | sp.acos | sp.atanh):
        closed = "" if isinstance(tree, sp.atanh) else "="
        yield Relation(tree.args[0], ">" + closed, -one)
        yield Relation(tree.args[0], "<" + closed, one)
    elif isinstance(tree, sp.acosh):
        yield Relation(tree.args[0], ">=", one)
    elif isinstance(tree, sp.Sum | sp.Product):
        _, low, high = tree.limits[-1]
        if (high - low).free_symbols and not (high - low).has(sp.oo, -sp.oo):
            yield Relation(high, ">=", low - 1)
        for end in (low, high):
            if not (end.is_infinite or end.is_integer or _is_whole(end)):
                yield Relation(node(sp.floor, end), "=", end)
    elif isinstance(tree, sp.Derivative):
        # At a kink or a jump SymPy gives a derivative that need not exist.
        for part in subtrees(tree.expr):
            for switch in switches(part):
                if switch.has(*tree.variables):
                    yield Relation(switch, "!=")


def switches(tree: Any) -> list[sp.Expr]:
    """The formulas whose signs choose among a node's branches."""
    if isinstance(tree, sp.Min | sp.Max):
        return [minus(*pair) for pair in combinations(tree.args, 2)]
    if isinstance(tree, sp.Piecewise):
        tests = (test for _, condition in tree.args for test in condition.atoms(Relational))
        return [Relation.of(test).gap for test in tests]
    return list(tree.args[:1]) if isinstance(tree, BRANCHING) else []
