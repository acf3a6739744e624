"""What the caller gives, text or SymPy, as relations between real symbols."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from ..._base.errors import InputError
from ..._base.formulas import expression, parse_relations, symbol
from .closed_forms import written_out
from .statement import Relation, Statement
from .trees import node, replaced, rewritten, subtrees

_ARRAYS = (list, tuple, sp.Tuple, sp.MatrixBase, sp.NDimArray, np.ndarray)
_SIGN_FACTS = {
    "zero": "=",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


def relations(given: Any) -> list[Relation]:
    """The relations in text, in a SymPy relation, or in a conjunction or collection of them."""
    if isinstance(given, str):
        return [Relation.of(relation) for relation in parse_relations(given)]
    if isinstance(given, Relational):
        written = Relation.of(given)
        pairs = entries(written.left, written.right).values()
        if len(pairs) > 1 and written.operator != "=":
            raise InputError("matrices can only be stated to be equal")
        return [Relation(left, written.operator, right) for left, right in pairs]
    if isinstance(given, sp.And):
        return relations(given.args)
    if isinstance(given, Iterable) and not isinstance(given, sp.MatrixBase | bytes):
        return [relation for part in given for relation in relations(part)]
    if isinstance(given, bool | sp.logic.boolalg.BooleanAtom):
        raise InputError(
            f"the relation had already become {given}: give it as text, as two sides, "
            "or as Eq(a, b, evaluate=False), Le(a, b, evaluate=False) and so on"
        )
    raise InputError(f"{given} is not a relation such as 'a = b' or 'a <= b'")


def assumptions(given: Any) -> list[Relation]:
    """Like `relations`, but `x > 0` may have become True, as it does for a positive symbol."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | sp.MatrixBase):
        return [relation for part in given for relation in assumptions(part)]
    if given is sp.true:
        return []
    return [relation for relation in relations(given) if not _is_finiteness(relation)]


def _is_finiteness(relation: Relation) -> bool:
    """Whether it only says that a symbol is below oo or above -oo."""
    for side, other, direction in (
        (relation.right, relation.left, -1),
        (relation.left, relation.right, 1),
    ):
        if side in (sp.oo, -sp.oo) and other.is_Symbol:
            return (direction if side is sp.oo else -direction) in relation.signs
    return False


def entries(left: Any, right: Any) -> dict[tuple[int, ...], tuple[sp.Expr, sp.Expr]]:
    """The pairs of entries at each index. Two scalars are one pair, at the index ()."""
    first, second = _array(left), _array(right)
    if first.shape != second.shape and first.ndim != second.ndim and first.size and second.size:
        # A list stands for a row or a column, and a scalar for a 1×1 matrix.
        first, second = first.squeeze(), second.squeeze()
    if first.shape != second.shape:
        raise InputError(f"the sides have different shapes, {first.shape} and {second.shape}")
    if not first.size:
        raise InputError("the sides have no entries to compare")
    return {i: (_scalar(first[i]), _scalar(second[i])) for i in np.ndindex(first.shape)}


def _scalar(entry: Any) -> sp.Expr:
    def explicit(tree: Any) -> Any:
        if not isinstance(tree, sp.Trace | sp.Determinant):
            return tree
        matrix = sp.Matrix(_array(tree.arg))
        return matrix.trace() if isinstance(tree, sp.Trace) else matrix.det(method="laplace")

    return rewritten(expression(entry), explicit)


def _array(side: Any) -> np.ndarray:
    if isinstance(side, sp.MatrixExpr):
        if not all(isinstance(size, int | sp.Integer) for size in side.shape):
            raise InputError("a matrix needs a definite size to be compared entry by entry")
        side = side.as_explicit()
    if isinstance(side, _ARRAYS):
        listed = side.tolist() if hasattr(side, "tolist") else side
        if not isinstance(listed, _ARRAYS):
            return _array(listed)
        parts = [_array(part) for part in listed]
        if len({part.shape for part in parts}) > 1:
            raise InputError("the entries of a side differ in shape")
        return np.stack(parts) if parts else np.empty(0, dtype=object)
    scalar = np.empty((), dtype=object)
    scalar[()] = side.as_expr() if isinstance(side, sp.Poly) else side
    return scalar


def statements(goals: list[Relation], assumed: list[Relation]) -> list[Statement]:
    """Each goal as a statement in plain symbols, whose own assumptions become relations."""
    apart = _bound_apart(_sides(goals + assumed))
    goals, assumed = ([_with_entries(r.rewritten(apart)) for r in rs] for rs in (goals, assumed))
    sides = _sides(goals + assumed)
    plain = _plain_symbols(sides)

    def cleaned(relation: Relation) -> Relation:
        return relation.substituted(plain).rewritten(_usual)

    free = sorted(set().union(*(side.free_symbols for side in sides)) & set(plain), key=str)
    facts = [fact for old in free for fact in _facts(old, plain[old])]
    given = [cleaned(relation) for relation in assumed]
    shared = set().union(*(relation.gap.free_symbols for relation in given))
    found = []
    for goal in map(cleaned, goals):
        used = shared | goal.gap.free_symbols
        own = [fact for fact in facts if fact.gap.free_symbols <= used]
        found.append(Statement(goal, tuple(dict.fromkeys(own + given))))
    return found


def _sides(relations: list[Relation]) -> list[sp.Expr]:
    return [side for relation in relations for side in (relation.left, relation.right)]


def _with_entries(relation: Relation) -> Relation:
    """A short sum of A[k] written out, so that each entry can be a symbol."""
    if not relation.gap.has(sp.Indexed, MatrixElement):
        return relation
    return written_out(Statement(relation)).goal


def _bound_apart(sides: list[sp.Expr]) -> Callable[[Any], Any]:
    """A rule that renames a bound symbol whose name has another use, so no facts pass between."""
    free = {str(symbol) for side in sides for symbol in side.free_symbols}
    series = (part for part in subtrees(*sides) if isinstance(part, sp.Sum | sp.Product))
    counters = {str(symbol) for part in series for symbol in part.variables}
    fresh = cache(lambda name, _: sp.Dummy(name, real=True))

    def renamed(tree: Any, old: sp.Symbol) -> sp.Symbol:
        counts = isinstance(tree, sp.Sum | sp.Product)
        clashes = old.name in free or (not counts and (old.name in counters or old.is_integer))
        return fresh(old.name, counts) if clashes else old

    def rule(tree: Any) -> Any:
        if isinstance(tree, sp.Limit | sp.Subs):
            body, bound, *rest = tree.args
            changes = {old: renamed(tree, old) for old in bound.free_symbols}
            return tree.func(replaced(body, changes), replaced(bound, changes), *rest)
        if not isinstance(tree, ExprWithLimits):
            return tree
        body, limits = tree.function, sp.Tuple()
        for old, *ends in tree.limits:
            if len(ends) != 2:
                raise InputError(f"{tree} has no single value: give both of its limits")
            changes = {old: renamed(tree, old)}
            body = replaced(body, changes)
            limits = sp.Tuple(*replaced(limits, changes), sp.Tuple(changes[old], *ends))
        return tree if limits == sp.Tuple(*tree.limits) else tree.func(body, *limits)

    return rule


def _plain_symbols(sides: list[sp.Expr]) -> dict[sp.Basic, sp.Symbol]:
    """One real or integer symbol for each name, however often and however it was declared."""
    parts = list(subtrees(*sides, opaque=(sp.Indexed, MatrixElement)))
    names = {part: str(part) for part in parts if _is_variable(part)}
    for count, part in enumerate([part for part in names if part.is_Dummy], 1):
        names[part] = f"{part.name}__{count}"
    for part, name in names.items():
        if part.is_commutative is False or part.is_real is False:
            raise InputError(f"{name} is declared not to be a real number")
        if part.is_complex and not part.is_real:
            raise InputError(f"{name} is declared complex, but values are real")
    # Text has one spelling of each name, such as lam, for SymPy's lambda or λ.
    for part, name in names.items():
        spelt = symbol(name) if name.isidentifier() else part
        rivals = [n for n in set(names.values()) if n.isidentifier() and symbol(n) == spelt]
        if spelt in names and len(rivals) == 2:
            names[spelt] = name if name != str(spelt) else names[spelt]
    counters = [
        limit for part in parts if isinstance(part, sp.Sum | sp.Product) for limit in part.limits
    ]
    counted = set().union(*(limit.free_symbols for limit in counters))
    counted -= {s for limit in counters for f in limit.atoms(sp.Function) for s in f.free_symbols}
    whole = {name for part, name in names.items() if part.is_integer or part in counted}
    return {
        part: sp.Symbol(name, integer=True) if name in whole else sp.Symbol(name, real=True)
        for part, name in names.items()
    }


def _is_variable(tree: Any) -> bool:
    if isinstance(tree, sp.Indexed | MatrixElement):
        return all(index.is_Integer for index in tree.args[1:])
    return isinstance(tree, sp.Symbol)


def _facts(declared: Any, plain: sp.Symbol) -> Iterator[Relation]:
    for fact, operator in _SIGN_FACTS.items():
        if getattr(declared, f"is_{fact}"):
            yield Relation(plain, operator)
            break
    if declared.is_even or declared.is_odd:
        yield Relation(node(sp.Mod, plain, sp.Integer(2)), "=", sp.Integer(bool(declared.is_odd)))
    for fact in ("prime", "composite", "irrational", "transcendental", "noninteger"):
        if getattr(declared, f"is_{fact}"):
            raise InputError(f"{plain} is declared {fact}, which cannot be assumed")
    if (declared.is_rational or declared.is_algebraic) and not declared.is_integer:
        raise InputError(f"{plain} is declared rational or algebraic, which cannot be assumed")


def _usual(tree: Any) -> Any:
    if tree is sp.I:
        raise InputError("values are real: compare the real and imaginary parts separately")
    if isinstance(tree, sp.log) and len(tree.args) == 2:
        above, below = (node(sp.log, part) for part in tree.args)
        return node(sp.Mul, above, node(sp.Pow, below, sp.S.NegativeOne))
    if isinstance(tree, sp.conjugate | sp.re | sp.UnevaluatedExpr):
        return tree.args[0]
    return tree
