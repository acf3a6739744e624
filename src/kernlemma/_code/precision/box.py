"""A box of inputs: how it is given, and how points are drawn from it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._expr.arithmetic import infinite
from ..._expr.reader import Scope
from ..._expr.syntax import NAME, parse
from .formats import Format
from .program import Program

MAX_VARIABLES = 30
_NEXT = re.compile(rf"[,;](?=\s*(?:{NAME})\s*=)")
_RANGE = re.compile(r"\.{2,3}|…")


@dataclass(frozen=True)
class Box:
    """Its ends are numbers of the format."""

    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    format: Format

    def clipped(self, points: np.ndarray) -> np.ndarray:
        return self.format.rounded(np.clip(np.nan_to_num(points), self.low, self.high)) + 0.0

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Evenly in value, evenly among the floats, evenly among those near 1, and at the ends."""
        shares = rng.random((count, len(self.names)))

        def spread(least: float) -> np.ndarray:
            """Logarithmic above the least size, and linear below it."""
            low, high = (
                np.sign(end) * (np.log(np.abs(end) + least) - np.log(least))
                for end in (self.low, self.high)
            )
            reach = min(-2 * np.log(least), 2000)
            is_vast = high - low > 2 * reach
            low, high = (np.where(is_vast, np.clip(e, -reach, reach), e) for e in (low, high))
            place = low + shares * (high - low)
            return np.sign(place) * (np.exp(np.abs(place) + np.log(least)) - least)

        ways = [
            self.low * (1 - shares) + self.high * shares,
            spread(2.0**self.format.least_exponent),
            spread(self.format.unit**1.25),
            spread(1e-3),
            np.where(shares < 0.5, self.low, self.high),
        ]
        way = rng.choice([0, 0, 0, 1, 2, 2, 3], (count, 1))
        mixed = np.where(rng.random(shares.shape) < 0.15, rng.integers(5, size=shares.shape), way)
        return self.clipped(np.choose(mixed, ways))


def read_box(pairs: Iterable[tuple[str, Any]], format: Format) -> Box:
    ranges: dict[str, tuple[float, float]] = {}
    for name, given in pairs:
        ends = _RANGE.split(given) if isinstance(given, str) else np.ravel(given).tolist()
        if len(ends) not in (1, 2) or given is None:
            raise InputError(f'{name} needs two ends, as in "{name} = 1e-9 .. 1"')
        if name in ranges:
            raise InputError(f"{name} is given twice")
        low, high = _end(ends[0], -np.inf), _end(ends[-1], np.inf)
        if ends[1:] and isinstance(given, str) and low > high:
            low, high = high, low  # as the ranges of a grid may run downwards
        if not low <= high or low > format.largest or high < -format.largest:
            raise InputError(f"the range of {name} holds no {format.name} number")
        ranges[name] = low, high
    if not 0 < len(ranges) <= MAX_VARIABLES:
        raise InputError(f"a box has 1 to {MAX_VARIABLES} variables, not {len(ranges)}")
    ends = np.clip(np.array([*ranges.values()]).T, -format.largest, format.largest)
    return Box(tuple(ranges), format.rounded(ends[0]), format.rounded(ends[1]), format)


def ranges_in(over: Any) -> Iterator[tuple[str, Any]]:
    """From `{"x": (0, 1)}`, `"x = 0 .. 1, y = 2"` or a list of such texts."""
    if isinstance(over, Mapping):
        yield from ((str(name), given) for name, given in over.items())
        return
    for text in over if isinstance(over, list | tuple) else [over]:
        for piece in _NEXT.split(str(text)):
            name, equals, given = piece.partition("=")
            if not (equals and re.fullmatch(NAME, name.strip())):
                raise InputError(f'expected a range such as "x = 1e-9 .. 1", not {text!r}')
            yield name.strip(), given


def _end(given: Any, unbounded: float) -> float:
    if given is None or isinstance(given, Real):
        return unbounded if given is None else float(given)
    tree = Scope({}, undeclared={})(parse(re.sub(r"(?i)\binf(inity)?\b", "oo", str(given))))
    if tree.free or not tree.type.is_scalar:
        raise InputError(f"the end of a range is a number, not {tree}; relate variables by a fact")
    return infinite(tree) * np.inf if infinite(tree) else float(Program.exact({}, tree))
