"""The shapes of matrices. `I` has an open size until it meets a matrix whose size is known."""

from collections.abc import Sequence

from .._base.errors import InputError
from .tree import INTEGER, REAL, Expr, Type, described, make, number, substitute, symbol

OPEN = symbol("?", INTEGER)


def matrix(rows: Expr | int, columns: Expr | int = 1) -> Type:
    """A 1 by 1 matrix is a scalar."""
    shape = tuple(number(size) if isinstance(size, int) else size for size in (rows, columns))
    return REAL if shape == (number(1), number(1)) else Type("matrix", shape)


def is_matrix(expr: Expr) -> bool:
    return expr.type.kind == "matrix"


def shape(expr: Expr) -> tuple[Expr, ...]:
    if not (is_matrix(expr) or expr.type.is_scalar):
        raise InputError(f"{expr} is {described(expr.type)}, where a matrix is needed")
    return expr.type.shape or (number(1), number(1))


def square(expr: Expr) -> Expr:
    """The size of a square matrix."""
    rows, columns = shape(expr)
    if rows != columns:
        raise InputError(f"{expr} is {described(expr.type)}, where a square one is needed")
    return rows


def sized(expr: Expr, size: Expr) -> Expr:
    return substitute(expr, {OPEN.name: size}) if OPEN in expr.type.shape else expr


def matched(parts: Sequence[Expr], verb: str) -> list[Expr]:
    """Operands that must share a shape, with `I` and 0 fitted to it."""
    known = sorted(filter(is_matrix, parts), key=lambda part: OPEN in part.type.shape)
    if not known:
        return list(parts)
    first, wanted = known[0], known[0].type.shape
    fitted = [make("zeros", *wanted) if p.value == 0 else sized(p, wanted[0]) for p in parts]
    for part in fitted:
        if is_matrix(first) and wanted != part.type.shape:
            hint = f" (write {part}*I)" if part.type.is_scalar and wanted[0] == wanted[1] else ""
            if not hint and part.op == "symbol" and part.type.is_scalar:
                kind = "vector({})" if wanted[1].value == 1 else "matrix({}, {})"
                hint = f' (for a {kind[:6]}, add --let "{part}: {kind.format(*wanted)}")'
            raise InputError(
                f"{first} is {described(first.type)} and {part} is {described(part.type)}, "
                f"so they cannot be {verb}{hint}"
            )
    return fitted
