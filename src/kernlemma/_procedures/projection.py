"""The polynomials on whose signs an algebraic statement depends, one variable after another.

Roots are eliminated first. Then comes Lazard's projection, whose validity McCallum, Parusiński
and Paunescu proved.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from .._base.budget import spend
from .._checker.polynomials import Polynomial, coefficients, generators

Radical = tuple[Polynomial, int]  # a radicand and a degree


def projection(
    polynomials: Sequence[Polynomial], variables: int, roots: Sequence[Radical], sectors_only: bool
) -> list[list[Polynomial]]:
    """For each variable, irreducible polynomials in it and those before it.

    The generators are the variables, then the roots, then a spare one. With `sectors_only` the
    polynomials are enough for the open cells, and far fewer.
    """
    levels: list[list[Polynomial]] = [[] for _ in range(variables + len(roots))]
    sectors_only = sectors_only or variables == 1

    def keep(found: Iterable[Polynomial]) -> None:
        for p in found:
            spend(2 + len(p) * int(p.total_degree()) ** 2 / 500)
            for factor, _ in p.factor()[1]:
                if factor not in (level := levels[generators(factor)[-1]]):
                    level.append(factor)

    keep([*polynomials, *(radicand for radicand, _ in roots)])
    for index in reversed(range(variables, len(levels))):
        for p in levels[index]:
            keep(_without_root(p, index, roots[index - variables], variables, sectors_only))
    for index in reversed(range(1, variables)):
        keep(_projected(levels[index], index, sectors_only))
    return levels[:variables]


def _without_root(
    p: Polynomial, index: int, root: Radical, variables: int, sectors_only: bool
) -> Iterator[Polynomial]:
    """The value of p is a continuous root of its norm, which is a polynomial in the spare variable.

    So p keeps its sign on a cell where the multiplicity of the norm's root 0 does not change.
    """
    ring, (radicand, degree) = p.context(), root
    spare = ring.nvars() - 1
    norm = resultant(ring.gen(index) ** degree - radicand, ring.gen(spare) - p, index)
    for _, part in sorted(coefficients(norm, spare).items()):
        yield part
        # A coefficient in the variables alone is 0 on no open cell; one such as |x| - x can be.
        if sectors_only and not any(part.degrees()[variables:]):
            break


def _projected(level: Sequence[Polynomial], index: int, sectors_only: bool) -> Iterator[Polynomial]:
    for p in level:
        parts = coefficients(p, index)
        yield parts[max(parts)]
        if not sectors_only:
            yield parts[min(parts)]
        if max(parts) > 1:
            yield resultant(p, p.derivative(index), index)
    for p, q in combinations(level, 2):
        yield resultant(p, q, index)


def resultant(first: Polynomial, second: Polynomial, index: int) -> Polynomial:
    ps, qs = ([int(d) for d in p.degrees()] for p in (first, second))
    m, n = ps[index], qs[index]
    degrees = [p * n + q * m for i, (p, q) in enumerate(zip(ps, qs, strict=True)) if i != index]
    degrees = [degree for degree in degrees if degree]
    total = int(first.total_degree() * second.total_degree())
    size = min(
        math.prod(degree + 1 for degree in degrees),
        math.comb(total + len(degrees), len(degrees)),
        math.comb(len(first) + n, n) * math.comb(len(second) + m, m),
    )
    bits = max(c.height_bits() for p in (first, second) for c in p.coeffs())
    spend(2 + min(size, 10**12) * (m + n) ** 2 * (1 + bits * (m + n) / 500) / 100)
    return first.resultant(second, index)
