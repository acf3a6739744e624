"""SymPy trees kept as they were written, since evaluation forgets where they are undefined."""

import io
import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sympy as sp
from sympy.core.function import Application
from sympy.core.relational import Relational

from ..._base.errors import Inconclusive

_EAGER = (sp.Add, sp.Mul, sp.Pow, Application, Relational)


def node(operation: Any, *parts: Any) -> Any:
    if issubclass(operation, _EAGER):
        return operation(*parts, evaluate=False)
    return operation(*parts)


def minus(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    if right is sp.S.Zero:
        return left
    return node(sp.Add, left, -right if right.is_Rational else node(sp.Mul, -1, right))


def rewritten(tree: Any, rule: Callable[[Any], Any]) -> Any:
    """The tree with the rule applied to each node, leaves first, and nothing evaluated."""
    done: dict[Any, Any] = {}

    def visit(part: Any) -> Any:
        if part not in done:
            args = tuple(map(visit, part.args))
            done[part] = rule(part if args == part.args else node(part.func, *args))
        return done[part]

    return visit(tree)


def replaced(tree: Any, changes: Mapping[Any, Any]) -> Any:
    """The tree with these subtrees exchanged, and nothing evaluated."""
    if tree in changes:
        return changes[tree]
    if tree.is_Derivative and not all(changes.get(v, v).is_Symbol for v in tree.variables):
        raise Inconclusive("a derivative has no value at a point until it is carried out")
    args = tuple(replaced(part, changes) for part in tree.args)
    return tree if args == tree.args else node(tree.func, *args)


def subtrees(*trees: Any, opaque: tuple[type, ...] = ()) -> Iterator[Any]:
    """Each distinct subtree once, leaves first, without looking inside the opaque kinds."""
    seen: set[Any] = set()

    def visit(tree: Any) -> Iterator[Any]:
        if tree not in seen:
            seen.add(tree)
            for part in () if isinstance(tree, opaque) else tree.args:
                yield from visit(part)
            yield tree

    for tree in trees:
        yield from visit(tree)


def packed(value: Any) -> bytes:
    """A pickle whose trees come back unevaluated."""
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _EAGER):
            return node, (value.func, *value.args)
        return NotImplemented
