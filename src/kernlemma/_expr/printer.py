"""A tree in the input syntax. Reading the text gives the same tree back."""

import re

from flint import fmpq

from .logic import is_comparison, negation
from .syntax import NAME, spelling
from .tree import Expr, Type, make, number

_FORMULA, _OR, _AND, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(8)


def text(expr: Expr) -> str:
    return _levelled(expr)[0]


def operand(expr: Expr, level: int = _ATOM) -> str:
    """In brackets, if it binds less tightly than the level asks."""
    written, own = _levelled(expr)
    return written if own >= level else f"({written})"


def name_text(name: str) -> str:
    return name if re.fullmatch(NAME, name) and spelling(name) == name else f"`{name}`"


def type_text(type: Type) -> str:
    if type.kind == "matrix":
        rows, columns = type.shape
        return f"vector({rows})" if columns.value == 1 else f"matrix({rows}, {columns})"
    return f"sequence({type_text(type.entry)})" if type.entry else type.kind


def _levelled(expr: Expr) -> tuple[str, int]:
    op, args = expr.op, expr.args
    if expr.value is not None:
        return str(expr.value), _ATOM if expr.value.q == 1 and expr.value >= 0 else _PRODUCT
    if op == "symbol":
        return name_text(expr.name), _ATOM
    if op == "add":
        first, *rest = (operand(term, _PRODUCT) for term in args)
        return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest), _SUM
    if op == "mul" or _is_divisor(expr):
        return _product(args if op == "mul" else (expr,)), _PRODUCT
    if op in ("pow", "matpow"):
        return f"{operand(args[0])}^{operand(args[1])}", _POWER
    if op == "transpose":
        return f"{operand(args[0])}^T", _POWER
    if op == "matmul":
        return f"{operand(args[0], _PRODUCT)}*{operand(args[1], _POWER)}", _PRODUCT
    if op in ("and", "or"):
        level = _AND if op == "and" else _OR
        written = f" {op} ".join(operand(part, level + 1) for part in args)
        return (written, level) if args else ("true" if op == "and" else "false", _ATOM)
    if op == "not":
        return f"not {operand(args[0])}", _RELATION
    if op == "forall":
        *guards, body = args[0].args if args[0].op == "or" and args[0].args else [args[0]]
        plain = guards and all(map(is_comparison, guards))
        shown = (
            f"{make('and', *map(negation, guards))} -> {operand(body, _OR)}" if plain else args[0]
        )
        return f"forall {args[1]} in {type_text(args[1].type)}: {shown}", _FORMULA
    if not op[0].isalpha():
        return f"{args[0]} {op} {args[1]}", _RELATION
    if expr.operator.show:
        return expr.operator.show(*args), _RELATION if op == "big_o" else _ATOM
    return op if op in ("pi", "oo") else f"{op}({', '.join(map(text, args))})", _ATOM


def _is_divisor(expr: Expr) -> bool:
    return expr.op == "pow" and expr.args[1].value == -1


def _product(factors: tuple[Expr, ...]) -> str:
    constant = fmpq(1) if factors[0].value is None else factors[0].value
    rest = factors if factors[0].value is None else factors[1:]
    written, below = str(abs(constant.p)), number(constant.q)
    for factor in rest:
        if _is_divisor(factor):
            divisor = factor.args[0]
            if divisor.op != "matmul" and not (
                divisor.value is not None
                or (divisor.op == "mul" and divisor.args[0].value is not None)
            ):
                divisor, below = make("mul", below, divisor), number(1)
            written += f"/{operand(divisor, _POWER)}"
        else:
            # A matrix product may go without brackets where no other matrix stands beside it.
            alone = factor.op == "matmul" and factor.type.kind == "matrix"
            shown = operand(factor, _PRODUCT if alone and "(" not in text(factor) else _POWER)
            written = shown if written == "1" else f"{written}*{shown}"
    return "-" * (constant < 0) + written + f"/{below}" * (below.value != 1)
