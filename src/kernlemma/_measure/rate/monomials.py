"""Monomials in one or two parameters and their logarithms, and the laws that are made of them."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

from .statement import Parameter

# Those of X, Y, log X and log Y, where X and Y are the parameters or their inverses, and grow.
Exponents: TypeAlias = tuple[Fraction, ...]


def _times(left: Exponents, right: Exponents, power: int = 1) -> Exponents:
    return tuple(a + power * b for a, b in zip(left, right, strict=True))


def power_text(base: object, exponent: Fraction) -> str:
    if exponent == 1:
        return str(base)
    return f"{base}^{exponent}" if str(exponent).isdigit() else f"{base}^({exponent})"


def monomial_text(term: Exponents, parameters: Sequence[Parameter]) -> str:
    factors = [(str(p), e if p.grows else -e) for p, e in zip(parameters, term, strict=False)]
    factors += [
        (f"log({'1/' * (not p.grows)}{p})", e) for p, e in zip(parameters, term[2:], strict=False)
    ]
    above = "*".join(power_text(base, e) for base, e in factors if e > 0) or "1"
    below = [power_text(base, -e) for base, e in factors if e < 0]
    return f"{above}/({'*'.join(below)})" if below[1:] else "/".join([above, *below])


def law_text(pieces: Sequence[Exponents], parameters: Sequence[Parameter]) -> str:
    """A formula that behaves like each piece in turn, as the second parameter outruns the first.

    Where the larger of two pieces takes over, it joins a sum. Where the smaller does, their
    quotient joins a sum in the denominator.
    """
    above, below = [pieces[0]], [_times(pieces[0], pieces[0], -1)]
    for before, after in pairwise(pieces):
        if before == after:
            continue
        a, b, c, d = step = _times(after, before, -1)
        if (b or d or a or c) > 0:
            above.append(_times(above[-1], step))
        else:
            below.append(_times(below[-1], step, -1))
    if len(below) > 1:
        columns = zip(*below, strict=True)
        shrinks = [not p.grows for p in parameters] + [False, False]
        common = tuple(
            max(c) if small else min(c) for c, small in zip(columns, shrinks, strict=True)
        )
        above, below = ([_times(term, common, -1) for term in side] for side in (above, below))
    top, bottom = (
        " + ".join(monomial_text(term, parameters) for term in reversed(side))
        for side in (above, below)
    )
    if len(below) == 1:
        return top
    return f"({top})/({bottom})" if len(above) > 1 else f"{top}/({bottom})"
