"""Monomials in the parameters and their logarithms, and the laws that are made of them.

Every generator tends to infinity. Generator 0 is X, the first parameter or its reciprocal, and
generator k is its k-fold logarithm. "Y" and "log Y" belong to the second parameter. A monomial
used as a generator stands for its own exponential.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

import sympy as sp

from ..._base.arithmetic import Exact
from ..._base.formulas import to_text
from .statement import Parameter

Monomial: TypeAlias = frozenset[tuple[Any, Any]]

ONE: Monomial = frozenset()
PLANE = (0, "Y", 1, "log Y")


def monomial(exponents: Mapping[Any, Exact | int]) -> Monomial:
    tidied = ((generator, _tidied(exponent)) for generator, exponent in exponents.items())
    return frozenset(pair for pair in tidied if pair[1] != 0)


def _tidied(exponent: Exact | int) -> Exact:
    if not isinstance(exponent, sp.Expr):
        return Fraction(exponent) if isinstance(exponent, int) else exponent
    exponent = sp.expand(exponent)
    return Fraction(int(exponent.p), int(exponent.q)) if exponent.is_Rational else exponent


def times(left: Monomial, right: Monomial, power: Exact | int = 1) -> Monomial:
    """left * right^power."""
    exponents = dict(left)
    for generator, exponent in right:
        exponents[generator] = exponents.get(generator, 0) + exponent * power
    return monomial(exponents)


def in_plane(term: Monomial) -> tuple[Fraction, ...]:
    """The exponents of X, Y, log X and log Y."""
    exponents = dict(term)
    return tuple(exponents.get(generator, Fraction(0)) for generator in PLANE)


def from_plane(exponents: Sequence[Fraction | int]) -> Monomial:
    return monomial(dict(zip(PLANE, exponents, strict=True)))


def power_text(base: object, exponent: Exact) -> str:
    if exponent == 1:
        return str(base)
    text = to_text(sp.sympify(exponent, strict=True))
    return f"{base}^{text}" if text.isalnum() else f"{base}^({text})"


def monomial_text(term: Monomial, parameters: Sequence[Parameter]) -> str:
    above: list[str] = []
    below: list[str] = []
    for generator, exponent in sorted(term, key=_place):
        if isinstance(generator, frozenset):
            inside = exponent * _tree(generator, parameters[0])
            above.append(f"exp({to_text(inside)})")
            continue
        parameter = parameters[isinstance(generator, str)]
        logs = {"Y": 0, "log Y": 1}.get(generator, generator)
        if logs:
            base = "log(" * logs + "1/" * (not parameter.grows) + str(parameter) + ")" * logs
        else:
            base, exponent = str(parameter), exponent if parameter.grows else -exponent
        (above if exponent > 0 else below).append(power_text(base, abs(exponent)))
    text = "*".join(above) or "1"
    if below:
        text += f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
    return text


def _place(pair: tuple[Any, Any]) -> tuple[int, str]:
    generator = pair[0]
    if generator in PLANE:
        return PLANE.index(generator), ""
    return 4 + isinstance(generator, frozenset), str(generator)


def _tree(term: Monomial, parameter: Parameter) -> sp.Expr:
    small = sp.Symbol(str(parameter), positive=True)
    factors = []
    for generator, exponent in term:
        if isinstance(generator, frozenset):
            base = sp.exp(_tree(generator, parameter))
        else:
            base = small if parameter.grows else 1 / small
            for _ in range(generator):
                base = sp.log(base, evaluate=False)
        factors.append(base**exponent)
    return sp.Mul(*factors)


def law_text(pieces: Sequence[Monomial], parameters: Sequence[Parameter]) -> str:
    """A formula that behaves like each piece in turn, as the second parameter outruns the first.

    Where the larger of two pieces takes over, it joins a sum. Where the smaller does, their
    quotient joins a sum in the denominator.
    """
    above, below = [pieces[0]], [ONE]
    for before, after in pairwise(pieces):
        if before == after:
            continue
        step = times(after, before, -1)
        a, b, c, d = in_plane(step)
        if (b or d or a or c) > 0:
            above.append(times(above[-1], step))
        else:
            below.append(times(below[-1], step, -1))
    if len(below) > 1:
        columns = zip(*map(in_plane, below), strict=True)
        shrinks = [not p.grows for p in parameters] + [False, False]
        common = from_plane(
            [max(c) if small else min(c) for c, small in zip(columns, shrinks, strict=True)]
        )
        above, below = ([times(term, common, -1) for term in side] for side in (above, below))
    top, bottom = (
        " + ".join(monomial_text(term, parameters) for term in reversed(side))
        for side in (above, below)
    )
    if len(below) == 1:
        return top
    return f"({top})/({bottom})" if len(above) > 1 else f"{top}/({bottom})"
