"""Antiderivatives that SymPy proposes where our own method finds none. They are only guesses."""

import sys
from contextlib import suppress
from types import FrameType
from typing import Any

from ..._base.budget import spend
from ..._checker.integrals import Span
from ..._expr.functions import exp
from ..._expr.reader import Scope
from ..._expr.tree import Expr, number
from ..._search.points import free_symbols
from .script import holds

_WORK_OF_A_CALL = 0.08
_NAMES = {"add": "Add", "mul": "Mul", "pow": "Pow", "abs": "Abs", "si": "Si"}


def by_sympy(span: Span, f: Expr) -> Expr | None:
    """SymPy's function calls are charged as work, since nothing else bounds it."""
    import sympy

    letters = {f"v{k}": x for k, x in enumerate(free_symbols(span.t, f))}
    symbols = {
        x: sympy.Symbol(name, real=True, positive=holds(span.within(), x > 0) or None)
        for name, x in letters.items()
        if x.type.is_scalar
    }

    def written(part: Expr) -> Any:
        if part.value is not None:
            return sympy.Rational(int(part.value.p), int(part.value.q))
        if part.name:
            return symbols[part]
        own: Any = getattr(sympy, _NAMES.get(part.op, part.op), None)
        if own is None and part.operator.means:
            return written(part.operator.means(*part.args))
        return own(*map(written, part.args)) if part.args else own

    def charge(frame: FrameType, event: str, argument: object) -> None:
        if event == "call":
            spend(_WORK_OF_A_CALL)

    with suppress(Exception):  # SymPy may raise anything.
        integrand, outer = written(f), sys.getprofile()
        sys.setprofile(charge)
        try:
            found = sympy.integrate(integrand, symbols[span.t], conds="none")
        finally:
            sys.setprofile(outer)
        return Scope(letters | {"E": exp(number(1))}).read(str(found))
    return None
