"""Whether a changed statement is still true, by plain evaluation that uses none of the checks.

Each oracle returns its reason for setting the statement aside, or None if it is wrong.
"""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from mpmath import mpf

from kernlemma._rkhs.formulas import parse_relations, symbol

from .calls import Call, relations

POINTS, SETS, DRAWS = 300, 60, 10**6
ALPHAS = ("1/8", "1/4", "1/3", "1/2", "2/3", "1", "3/2", "2", "3", "4", "8")
GROWTH = 0.02  # decades of error/bound in each decade of the parameter
UNDEFINED = (ArithmeticError, ValueError)


def still_true(call: Call) -> str | None:
    oracle = {"rate": _rate, "kernel": _kernel, "probability": _mean, "expectation": _mean}
    return oracle.get(call.check, _relations)(call)


def value(tree: Any, at: dict[Any, Any]) -> Any:
    if tree in at:
        return mpmath.mpmathify(at[tree])
    if tree.is_Atom:
        found = mpmath.mpmathify(tree.evalf(mpmath.mp.dps))
    else:
        names = {"Add": "fsum", "Mul": "fprod", "Pow": "power", "Abs": "fabs"}
        function = getattr(mpmath, names.get(tree.func.__name__, tree.func.__name__))
        parts = [value(part, at) for part in tree.args]
        found = function(parts) if tree.is_Add or tree.is_Mul else function(*parts)
    if not isinstance(found, mpf) or not mpmath.isfinite(found):
        raise ValueError("no real value")
    return found


def _holds(relation: Any, at: dict[Any, Any]) -> bool:
    """A gap that changes with the precision is round-off, and counts as 0."""
    with mpmath.workdps(mpmath.mp.dps + 60):
        rough = value(relation.lhs, at) - value(relation.rhs, at)
    with mpmath.workdps(mpmath.mp.dps + 120):
        gap = value(relation.lhs, at) - value(relation.rhs, at)
    return bool(relation.func(int(mpmath.sign(gap)) if abs(gap - rough) < abs(gap) / 2 else 0, 0))


def _relations(call: Call) -> str | None:
    if isinstance(call.args[0], sp.MatrixExpr):
        left, right = (sp.Matrix(side) for side in call.args)
        return None if any((left - right).expand()) else "the sides expand to the same entries"
    goals, held = relations(call), 0
    for at in islice(_points(goals, call.options["assume"]), POINTS):
        with suppress(*UNDEFINED):
            if not all(_holds(goal, at) for goal in goals):
                return None
            held += 1
    return f"it holds at {held} points" if held else "it is defined at no point tried"


def _points(goals: list[Any], assumed: list[Any]) -> Iterator[dict[Any, Any]]:
    rng = Random(0)
    names = sorted(set().union(*(r.free_symbols for r in goals + assumed)), key=str)
    for _ in range(20 * POINTS if names else 1):
        at: dict[Any, Any] = {}
        for name in names:
            sizes = rng.randint(0, 8) / 2, rng.uniform(0, 4), 10 ** rng.uniform(-4, 3)
            size = rng.randint(0, 12) if name.is_integer else rng.choice(sizes)
            signed = any(r.lhs == name and r.rhs == 0 and ">" in r.rel_op for r in assumed)
            at[name] = size if signed else rng.choice((size, -size))
        with suppress(*UNDEFINED):
            if all(_holds(relation, at) for relation in assumed):
                yield at


def parameters(call: Call) -> list[sp.Symbol]:
    """A rate's parameters, with the one that leads along each path first."""
    error, bound = call.args
    if not isinstance(error, sp.Expr):
        names = [symbol(name) for name in inspect.signature(error).parameters]
    else:
        names = sorted(error.free_symbols | bound.free_symbols, key=str)
    return sorted(names, key=lambda name: name in [r.lhs for r in _given(call, "along")])


def _given(call: Call, option: str) -> list[Any]:
    return parse_relations(call.options[option]) if call.options.get(option) else []


def _rate(call: Call) -> str | None:
    (error, bound), options = call.args, call.options
    names, along = parameters(call), _given(call, "along")
    depths, digits = ((10, 14), 60) if "decades" in options else ((40, 80), 2000)
    if "cap" in options:
        depths = (3, 4)
    growths = []
    for alpha in options.get("alphas", ALPHAS) if names[1:] and not along else [1]:
        ratios = []
        for depth in depths:
            with mpmath.workdps(digits):
                first = 10**depth if "limit" in options else mpf(10) ** -depth
                at = dict(zip(names, (first, first ** value(sp.S(alpha), {})), strict=False))
                at |= {path.lhs: value(path.rhs, at) for path in along}
                if all(_holds(relation, at) for relation in _given(call, "where")):
                    try:
                        allowed = abs(value(bound, at))
                    except UNDEFINED:  # A bound without a value bounds nothing.
                        return None
                    size = abs(_error(error, at))
                    if size > allowed * mpf(10) ** (digits // 2):  # The bound is 0 on this path.
                        return None
                    ratios.append(size and size / allowed)
        if ratios and all(ratios):
            growths.append(float(mpmath.log10(ratios[1] / ratios[0])) / (depths[1] - depths[0]))
    if max(growths, default=0) > GROWTH:
        return None
    return f"error/bound grows on none of {len(growths)} paths"


def _error(error: Any, at: dict[Any, Any]) -> Any:
    if isinstance(error, sp.Expr):
        return value(error, at)
    return error(*(at[symbol(name)] for name in inspect.signature(error).parameters))


def _kernel(call: Call) -> str | None:
    (formula,), rng, held = call.args, Random(0), 0
    x, z = symbol("x"), symbol("z")
    for _ in range(SETS):
        scale = 10 ** rng.uniform(-2, 1)
        points = [scale * rng.uniform(-1, 1) for _ in range(rng.randint(1, 6))]
        with mpmath.workdps(60), suppress(*UNDEFINED):
            gram = mpmath.matrix([[value(formula, {x: a, z: b}) for a in points] for b in points])
            noise = 1e-50 * mpmath.mnorm(gram, 1)
            if mpmath.mnorm(gram - gram.T, 1) > noise or min(mpmath.eigsy(gram)[0]) < -noise:
                return None
            held += 1
    return f"{held} Gram matrices are symmetric and semidefinite"


def _mean(call: Call) -> str | None:
    draws = np.asarray(call.args[0](np.random.default_rng(1 << 40), DRAWS), dtype=float)
    stated = call.options.get("equals")
    gap = draws.mean() - call.options["at_most"] if stated is None else abs(draws.mean() - stated)
    if gap > 4 * draws.std() / DRAWS**0.5:
        return None
    return f"the mean of {DRAWS} other draws is {draws.mean():.3g}"
