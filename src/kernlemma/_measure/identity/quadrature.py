"""Enclosures of definite integrals, by Arb's rigorous quadrature."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import Any

import flint
import sympy as sp
from flint import acb, arb

from .numbers import Unevaluable
from .trees import subtrees

_MOST_BITS = 200
_MEROMORPHIC = {
    getattr(sp, name): getattr(acb, name)
    for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma")
}


def integral(tree: sp.Integral, constant: Callable[[sp.Expr], arb]) -> arb:
    """Enclose an integral over a finite range. `constant` encloses what is free of its variable."""
    if len(tree.limits) > 1 or len(tree.limits[0]) != 3 or tree.has(sp.oo, -sp.oo):
        raise Unevaluable("only single integrals over a finite range have certified values")
    variable, low, high = tree.limits[0]
    steps = [part for part in subtrees(tree.function) if variable in part.free_symbols]
    operands = {operand for part in steps for operand in part.args} | {tree.function}
    fixed = {part: acb(constant(part)) for part in operands - set(steps)}

    def integrand(x: acb, analytic: bool) -> acb:
        values = fixed | {variable: x}
        for part in steps:
            if part != variable:
                values[part] = _apply(part, [values[operand] for operand in part.args], analytic)
        return values[tree.function]

    integrand(acb(1), False)  # An unknown function must be refused outside Arb's own loop.
    with flint.ctx.workprec(min(flint.ctx.prec, _MOST_BITS)):
        value = acb.integral(integrand, constant(low), constant(high), eval_limit=6000)
    if not (value.is_finite() and value.imag.contains(0)):
        raise Unevaluable("an integrand is singular or not real")
    return value.real


def _apply(tree: Any, operands: list[acb], analytic: bool) -> acb:
    if tree.is_Add or tree.is_Mul:
        return reduce(add if tree.is_Add else mul, operands)
    first = operands[0]
    if tree.is_Pow:
        if tree.exp.is_Integer:
            return first ** int(tree.exp)
        if tree.exp is sp.S.Half:
            return first.sqrt(analytic=analytic)
        return first.pow(operands[1], analytic=analytic)
    if isinstance(tree, sp.log):
        return first.log(analytic=analytic)
    if isinstance(tree, sp.Abs):
        return first.real_abs(analytic=analytic)
    if isinstance(tree, sp.atan):
        near_a_cut = analytic and first.real.contains(0) and not abs(first.imag) < 1
        return acb("nan") if near_a_cut else first.atan()
    if tree.func in _MEROMORPHIC:
        return _MEROMORPHIC[tree.func](first)
    raise Unevaluable(f"{tree.func.__name__} cannot be integrated with a certified error")
