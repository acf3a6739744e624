"""Points to try, within each symbol's bounds. The sequence is fixed, so verdicts need no seed."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import sympy as sp
from flint import fmpq

from ..._base.errors import Inconclusive, Undefined
from .numbers import ball, midpoint, simplest_between
from .points import Coordinate, Point, value_at
from .region import Region
from .statement import Relation
from .trees import node

SMALL = [fmpq(halves, 2) for halves in (2, 4, 0, -2, 1, 6, -4, -1)]
SCALES = (1, 2, 3, 4, 6, 9, 13, 20, 40, 100, 400)  # powers of ten
FAR = [
    node(sp.Pow, sp.Integer(base), sp.Integer(side * (10**k + 1)))
    for k in (3, 4, 6)
    for side in (1, -1)
    for base in (10, -10)
]


def approximation(value: Coordinate) -> fmpq | None:
    """The number if it is rational, and otherwise a rational near it, if its size is ordinary."""
    with suppress(Inconclusive, Undefined):
        number = value_at(name := sp.Symbol("value"), {name: value})
        if isinstance(number, fmpq):
            return number
        if 1e-300 < abs(ball(number)) < 1e300:
            return midpoint(ball(number))
    return None


class Draws:
    def __init__(self, symbols: list[sp.Symbol], domain: Iterable[Relation]) -> None:
        ends = Region(domain).ends
        self._spans = {s: tuple(map(approximation, ends.get(s, (-sp.oo, sp.oo)))) for s in symbols}
        self._random = random.Random(0)

    def points(self, small: int, scattered: int) -> Iterator[Point]:
        """The simplest point, then points of small numbers, then random ones of every size."""
        yield {symbol: self._simplest(symbol, rank) for rank, symbol in enumerate(self._spans)}
        for _ in range(small):
            yield {symbol: self._random.choice(SMALL) for symbol in self._spans}
        for _ in range(scattered):
            yield {symbol: self._scattered(symbol) for symbol in self._spans}

    def _simplest(self, symbol: sp.Symbol, rank: int) -> fmpq:
        low, high = self._spans[symbol]
        if high is None:
            return fmpq(max(0, (low or fmpq(0)).floor()) + 1 + rank)
        if low is None:
            return fmpq(min(0, high.ceil()) - 1 - rank)
        return simplest_between(low, high) if low < high and not symbol.is_integer else low

    def _scattered(self, symbol: sp.Symbol) -> fmpq:
        choice = self._random.choice
        size = fmpq(self._random.randint(1, 99), choice((7, 10, 13, 31)))
        if self._random.random() < 0.4:
            size *= fmpq(10) ** (choice((1, -1)) * choice(choice((SCALES[:3], SCALES))))
        low, high = self._spans[symbol]
        if low is not None and high is not None:
            value = (low * size + high) / (1 + size)
        elif low is None and high is None:
            value = choice((1, -1)) * size
        else:
            value = high - size if low is None else low + size
        return fmpq(value.floor()) if symbol.is_integer else value

    def grid(self, symbol: sp.Symbol, marks: list[Coordinate], dense: bool) -> list[fmpq]:
        """Rationals in order: evenly across the range, and closing in on 0 and on each mark."""
        centres = {fmpq(0), *(near for near in map(approximation, marks) if near is not None)}
        scales, count = (SCALES, 200) if dense else (SCALES[::3], 16)
        steps = [s * fmpq(10) ** (e * k) for k in scales for e in (1, -1) for s in (1, -1)]
        grid = {step + centre for centre in centres for step in steps}
        low, high = self._spans[symbol]
        first = (fmpq(-10) if high is None else high - 20) if low is None else low
        width = fmpq(20) if high is None else high - first
        grid |= {first + width * k / count for k in range(count + 1)}
        if symbol.is_integer:
            grid = {fmpq(value.floor() + k) for value in grid | centres for k in (0, 1)}
            grid |= {fmpq(k) + first.floor() for k in range(2 * count)}
        return sorted(grid)

    def floats(self, count: int) -> dict[sp.Symbol, np.ndarray]:
        """Many points at once, for a first look in float64."""
        generator = np.random.default_rng(0)
        columns = {}
        for symbol, span in self._spans.items():
            low, high = (None if e is None or abs(e) > 10**300 else float(e) for e in span)
            size = 10 ** (generator.uniform(-1, 1, count) * generator.choice([1, 2, 4, 8], count))
            if low is not None and high is not None:
                column = (low * size + high) / (1 + size)
            elif low is not None:
                column = low + size
            else:
                column = generator.choice([1, -1], count) * size if high is None else high - size
            columns[symbol] = np.round(column) if symbol.is_integer else column
        return columns
