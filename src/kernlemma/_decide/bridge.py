"""SymPy objects as text in the statement language, which is then what is checked.

SymPy is asked to compute nothing here but the entries of matrices of a small given size.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from .._base.errors import InputError
from .._expr.statement import Source
from .._rkhs.formulas import expression
from .writer import Writer, is_abstract

_ARRAYS = (list, tuple, sp.Tuple, sp.MatrixBase, sp.NDimArray, np.ndarray)


def sources(
    statement: Any, right: Any, assume: Sequence[Any], context: Source
) -> dict[str, Source]:
    """The statement's parts by their labels. Without `right`, it is a list of relations."""
    if right is None:
        goals = [goal for given in statement for goal in _relations(given)]
        labels = [""] * len(goals)
    else:
        pairs = _entries(statement, right)
        goals = [(left, "=", other) for left, other in pairs.values()]
        labels = [f"entry {list(index)}" for index in pairs]
    facts = _facts(assume)
    found = {}
    for label, goal in zip(labels, goals, strict=True):
        writer = Writer([*goal, *(side for fact in facts for side in fact)])
        text = writer.relation(goal)
        found[label or text] = writer.source(replace(context, statement=text), facts)
    return found


def written_steps(
    steps: Sequence[Any], assume: Sequence[Any], context: Source
) -> tuple[list[str], Source]:
    facts = _facts(assume)
    given = [
        [(step,)]
        if isinstance(step, str)
        else _relations(step)
        if _is_relation(step)
        else [(_scalar(step),)]
        for step in steps
    ]
    writer = Writer([side for each in (*given, facts) for relation in each for side in relation])
    return [", ".join(map(writer.relation, step)) for step in given], writer.source(context, facts)


def _is_relation(step: Any) -> bool:
    return isinstance(step, bool | sp.logic.boolalg.Boolean) and not isinstance(step, sp.Symbol)


def _relations(given: Any) -> list[tuple[Any, ...]]:
    """Each is its sides with the sign between them, or else one text or one SymPy formula."""
    if isinstance(given, str | sp.Or | sp.Not):
        return [(given,)]
    if isinstance(given, sp.And):
        return [relation for part in given.args for relation in _relations(part)]
    if isinstance(given, Relational):
        pairs, sign = _entries(given.lhs, given.rhs).values(), given.rel_op.replace("==", "=")
        if len(pairs) > 1 and sign != "=":
            raise InputError("matrices can only be stated to be equal")
        return [(left, sign, right) for left, right in pairs]
    if isinstance(given, bool | sp.logic.boolalg.BooleanAtom):
        raise InputError(
            f"the relation had already become {given}: give it as text, as two sides, "
            "or as Eq(a, b, evaluate=False), Le(a, b, evaluate=False) and so on"
        )
    raise InputError(f"{given} is not a relation such as 'a = b' or 'a <= b'")


def _facts(assume: Iterable[Any]) -> list[tuple[Any, ...]]:
    """For a positive symbol, `x > 0` has become True; and `x < oo` says nothing."""
    found = [fact for given in assume if given is not sp.true for fact in _relations(given)]
    finite = {("<", sp.oo), ("<=", sp.oo), (">", -sp.oo), (">=", -sp.oo)}
    mirrored = str.maketrans("<>", "><")
    return [
        f
        for f in found
        if len(f) == 1 or finite.isdisjoint([f[1:], (f[1].translate(mirrored), f[0])])
    ]


def _entries(left: Any, right: Any) -> dict[tuple[int, ...], tuple[Any, Any]]:
    """The pairs of entries at each index. Two scalars, or two abstract matrices, are one pair."""
    matrices = (side for side in (left, right) if isinstance(side, sp.MatrixExpr | sp.Derivative))
    if any(map(is_abstract, matrices)):
        return {(): (sp.sympify(left, strict=True), sp.sympify(right, strict=True))}
    first, second = _array(left), _array(right)
    if first.shape != second.shape and first.ndim != second.ndim and first.size and second.size:
        # A list stands for a row or a column, and a scalar for a 1×1 matrix.
        first, second = first.squeeze(), second.squeeze()
    if first.shape != second.shape:
        raise InputError(f"the sides have different shapes, {first.shape} and {second.shape}")
    if not first.size:
        raise InputError("the sides have no entries to compare")
    return {i: (_scalar(first[i]), _scalar(second[i])) for i in np.ndindex(first.shape)}


def _scalar(entry: Any) -> Any:
    def explicit(tree: Any) -> Any:
        matrix = sp.Matrix(_array(tree.arg))
        return matrix.trace() if isinstance(tree, sp.Trace) else matrix.det(method="laplace")

    if isinstance(entry, str):
        return entry
    tree = expression(entry)
    wanted = [part for part in tree.atoms(sp.Trace, sp.Determinant) if not is_abstract(part)]
    with sp.evaluate(not wanted):
        return (
            tree.xreplace({part: _evaluated(explicit, part) for part in wanted}) if wanted else tree
        )


def _evaluated(function: Any, tree: Any) -> Any:
    with sp.evaluate(True):
        return function(tree)


def _array(side: Any) -> np.ndarray:
    if isinstance(side, sp.MatrixExpr):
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
