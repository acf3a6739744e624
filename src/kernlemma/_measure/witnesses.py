"""A property's arguments as text, and back again without evaluating it."""

import ast
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy as sp

from .._base.errors import InputError, unknown


def written(case: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: f"Matrix({value.tolist()})" if isinstance(value, sp.MatrixBase) else repr(value)
        for name, value in case.items()
    }


def arguments(witness: Mapping[str, str], *names: str) -> dict[str, Any]:
    """The arguments that a witness of `for_all` shows: `lemma(**arguments(witness))` replays it.

    Matrices and exact numbers come back as SymPy's, and other Python literals as they were.

    Args:
        witness: That of a refuted result.
        *names: The entries to read; by default all but `case`, the label that `all_of` adds.

    Example:
        >>> from kernlemma import matrices
        >>> matrices.arguments({"A": "Matrix([[1, 2]])", "t": "1/3"})
        {'A': Matrix([[1, 2]]), 't': 1/3}
    """
    if not isinstance(witness, Mapping):
        raise InputError("there is no witness to read: only a refuted result has one")
    found = {}
    for name in names or [name for name in witness if name != "case"]:
        if name not in witness:
            raise unknown("entry of the witness", name, witness)
        try:
            found[name] = _value(ast.parse(witness[name].strip(), mode="eval").body)
        except (SyntaxError, ValueError, TypeError, ZeroDivisionError, RecursionError):
            raise InputError(f"the witness's {name} is no matrix, number or literal") from None
    return found


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="Matrix"), args=[ast.List(elts=rows)]):
            return sp.Matrix([_row(row) for row in rows])
        case ast.Call(func=ast.Name(id="Fraction"), args=[top, bottom]):
            return Fraction(ast.literal_eval(top), ast.literal_eval(bottom))
        case ast.BinOp(left=top, op=ast.Div(), right=bottom):
            return sp.Rational(Fraction(ast.literal_eval(top), ast.literal_eval(bottom)))
        case ast.List(elts=items):
            return [_value(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_value(item) for item in items)
    value = ast.literal_eval(node)
    # A whole scale must stay exact under division.
    return sp.Integer(value) if type(value) is int else value


def _row(node: ast.expr) -> list[sp.Expr]:
    row = _value(node)
    # SymPy would evaluate an entry that is text.
    if not isinstance(row, list) or not all(isinstance(x, sp.Rational | float) for x in row):
        raise ValueError("not a row of numbers")
    return row
