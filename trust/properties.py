"""Errors and rewritings of a `for_all` claim. Its statement is Python, so its source is edited."""

import ast
import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import hypothesis
from sympy.matrices.exceptions import MatrixError

from kernlemma._ledger.claim import REGISTER
from kernlemma.matrices import symmetric

from .calls import Call, recorded, true_claims
from .changes import COEFFICIENT, EXPONENT, HYPOTHESIS, REWRITING, SIGN, TERM, TRANSPOSE, Change


def changes(id: str, calls: list[Call]) -> Iterator[Change]:
    """Edits of each property, and of the transposes and hypotheses that the claim reaches."""
    claim = true_claims()[id].function
    module = ast.parse(inspect.getsource(inspect.getmodule(claim) or claim))
    used = list(_reached(module, claim.__name__))
    for index, call in enumerate(calls):
        line = call.args[0].__code__.co_firstlineno
        property = next(
            node
            for node in used
            if isinstance(node, ast.FunctionDef | ast.Lambda) and node.lineno == line
        )
        edits: list[Any] = [
            (node, *edit) for node in ast.walk(property) for edit in _arithmetic(node)
        ]
        around = used if len(calls) == 1 else ast.walk(property)
        edits += [(node, *edit) for node in around for edit in _structure(node)]
        seen: Counter[str] = Counter()
        for node, kind, new in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset)):
            what = f"{ast.unparse(node)} to {ast.unparse(ast.parse(new))}"
            seen[what] += 1
            what += f" (use {seen[what]})" * (seen[what] > 1)
            yield Change(kind, what, partial(_edited, id, index, node, new))


def _reached(module: ast.Module, name: str) -> Iterator[Any]:
    """The nodes of a definition, and of those in its module that it uses."""
    defined = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    names = [name]
    for each in names:
        for node in ast.walk(defined[each]):
            if isinstance(node, ast.Name) and node.id in defined and node.id not in names:
                names.append(node.id)
            yield node


def _arithmetic(node: ast.AST) -> Iterator[tuple[str, str]]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
            a, b = _texts(left, right)
            plus = isinstance(operator, ast.Add)
            yield SIGN, f"{a} {'-' if plus else '+'} {b}"
            yield TERM, a
            yield (TERM, b) if plus else (COEFFICIENT, f"{a} - 2*{b}")
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(power))):
            yield from ((EXPONENT, f"{_texts(base)[0]} ** {power + step}") for step in (1, -1))
        case ast.Compare(left, [ast.LtE()], [right]):
            a, b = _texts(left, right)
            yield COEFFICIENT, f"{a} <= {b} / 4"
            yield from ((REWRITING, new) for new in (f"{b} >= {a}", f"{a} - {b} <= 0"))
        case ast.Call(ast.Name("loewner"), [ast.Constant(0), matrix]):
            yield REWRITING, f"loewner(-{_texts(matrix)[0]}, 0)"


def _structure(node: ast.AST) -> Iterator[tuple[str, str]]:
    match node:
        case ast.BinOp(ast.Attribute(left, "T"), ast.Mult(), right):
            yield TRANSPOSE, "{} * {}".format(*_texts(left, right))
        case ast.BinOp(left, ast.Mult(), ast.Attribute(right, "T")):
            yield TRANSPOSE, "{} * {}".format(*_texts(left, right))
        case ast.Call(ast.Name("assume")):
            yield HYPOTHESIS, "None"
        case ast.Call(ast.Name("positive_semidefinite"), [size]):
            yield HYPOTHESIS, f"symmetric{_texts(size)[0]}"
        case ast.Call(ast.Name("systems"), [ast.Constant()]):
            yield HYPOTHESIS, "systems()"


def _texts(*nodes: ast.AST) -> list[str]:
    return [f"({ast.unparse(node)})" for node in nodes]


def _edited(id: str, index: int, old: ast.AST, new: str) -> Call:
    class Edit(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            same = ast.dump(node, include_attributes=True) == place
            return ast.parse(new, mode="eval").body if same else self.generic_visit(node)

    claim, place = true_claims()[id].function, ast.dump(old, include_attributes=True)
    module = Edit().visit(ast.parse(inspect.getsource(inspect.getmodule(claim) or claim)))
    names = claim.__globals__ | {REGISTER: [], "symmetric": symmetric}
    exec(compile(module, id, "exec"), names)
    call = [call for call in recorded(names[claim.__name__]) if call.check == "for_all"][index]
    return replace(call, args=(_where_defined(call.args[0]), *call.args[1:]))


def _where_defined(property: Callable[..., Any]) -> Callable[..., Any]:
    """An edit may leave a statement only about square matrices, say, or invertible ones."""

    @wraps(property)
    def restricted(**case: Any) -> Any:
        with suppress(MatrixError, ZeroDivisionError):
            return property(**case)
        return hypothesis.reject()

    return restricted
