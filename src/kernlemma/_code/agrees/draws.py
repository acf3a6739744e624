"""Inputs that meet the declarations and the facts exactly, as floats.

Each variable is drawn in one of several styles, some plain and some degenerate. While a fact
fails, one of its variables is drawn again, as WalkSAT does with a clause.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._base.errors import Undefined
from ..._expr.tree import Expr, subtrees
from ..._numbers import reals
from .specification import Inputs, Specification

_REPAIRS = 60
_MOST_TERMS = 64  # of a sequence
_MOST_ENTRIES = 400
Shape = tuple[int, ...]
Style = Callable[[np.random.Generator, Shape], np.ndarray]


def _short(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    """With so few bits that their products and sums are exact."""
    return np.round(256 * rng.normal(size=shape)) / 256


def _probabilities(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    count = int(np.prod(shape))
    return (1 + rng.multinomial(4096 - count, rng.dirichlet(np.ones(count)))).reshape(shape) / 4096


def _reflector(rng: np.random.Generator, n: int) -> np.ndarray:
    """The projection onto a line, exact in binary: the squared length is a power of 2."""
    rows = rng.integers(-4, 5, size=(200, n))
    v = next((v for v in rows if v.any() and (v @ v).item().bit_count() == 1), np.eye(n)[0])
    return np.outer(v, v) / (v @ v)


def _orthogonal(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    n = max(shape)
    q = rng.permutation(np.eye(n)) * rng.choice([-1, 1], n)
    for _ in range(2):
        q = q - 2 * q @ _reflector(rng, n)
    return q[: shape[0], : shape[1]]


def _projection(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    if rng.random() < 0.3:
        return _reflector(rng, shape[0])
    basis = _orthogonal(rng, shape)[:, : rng.integers(shape[0] + 1)]
    return basis @ basis.T


def _gram(rng: np.random.Generator, shape: Shape, extra: int) -> np.ndarray:
    factor = _short(rng, (shape[0], max(1, shape[0] + extra)))
    return factor @ factor.T


_SCALED: list[Style] = [
    *[lambda rng, shape: rng.normal(size=shape)] * 4,
    *[lambda rng, shape: rng.uniform(size=shape)] * 2,
    lambda rng, shape: -rng.uniform(size=shape),
]
_SPECIAL: list[Style] = [
    *[lambda rng, shape: rng.integers(-2, 4, shape) / rng.choice([1, 2])] * 2,
    lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    lambda rng, shape: rng.choice([0.0, 1.0], shape),
    lambda rng, shape: rng.uniform(size=shape),
    lambda rng, shape: 1 - 10 ** rng.uniform(-6, 0, shape),
]
_OF_ARRAYS: list[Style] = [
    _probabilities,
    lambda rng, shape: np.sort(rng.normal(size=shape), axis=0)[:: rng.choice([-1, 1])],
    lambda rng, shape: np.sort(rng.uniform(size=shape), axis=0)[:: rng.choice([-1, 1])],
    lambda rng, shape: _orthogonal(rng, (shape[0], int(np.prod(shape[1:])))).reshape(shape),
]
_STRUCTURES: dict[str, Style] = {
    "is_symmetric": lambda rng, shape: (a := _short(rng, shape)) + a.T,
    "is_psd": lambda rng, shape: _gram(rng, shape, int(rng.integers(-2, 2))),
    "is_pd": lambda rng, shape: _gram(rng, shape, int(rng.integers(3))),
    "is_diagonal": lambda rng, shape: np.diag(np.diag(_short(rng, shape))),
    "is_orthogonal": _orthogonal,
    "is_projection": _projection,
}


class Draws:
    def __init__(self, specification: Specification, thresholds: Sequence[float], seed: int):
        """The thresholds are the code's constants, near which its branches may lie."""
        self._spec, self._rng = specification, np.random.default_rng(seed)
        facts = specification.facts
        self._structures = {f.args[0].name: f.op for f in facts if f.op in _STRUCTURES}
        self._constants = [*thresholds, *_numbers(specification.goal), *_numbers(*facts), 1.0]
        self._wild = False
        self._styles: dict[str, Style] = {}  # the special ones of the draw in hand
        self._lucky: dict[str, Style] = {}  # and those that once mended a fact
        self.unmet: Expr | None = None  # the fact at which the last failed draw ended

    def draw(self, wild: bool) -> Inputs | None:
        """If `wild`, with large sizes and extreme scales too."""
        self._wild, inputs = wild, dict[str, Any]()
        names, fact = list(self._spec.symbols), None
        for repairs in range(_REPAIRS):
            try:
                self._redraw(inputs, names, fact)
            except Undefined:
                names = list(self._spec.symbols)
                continue
            if (fact := self._spec.unmet(inputs)) is None:
                self._lucky |= {n: self._styles[n] for n in names if repairs and n in self._styles}
                return inputs
            self.unmet = fact
            free = sorted(fact.free & inputs.keys())
            values = [name for name in free if name not in self._spec.counts]
            if not free:
                break
            names = [str(self._rng.choice(values if values and self._chance(0.9) else free))]
        return None

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability

    def _pick(self, options: Sequence[Any]) -> Any:
        return options[int(self._rng.integers(len(options)))]

    def _redraw(self, inputs: dict[str, Any], names: list[str], fact: Expr | None) -> None:
        symbols = self._spec.symbols
        if fact and fact.op == "=" and len(names) == 1 and symbols[names[0]].type.is_scalar:
            for left, right in (fact.args, fact.args[::-1]):
                if left.name == names[0] and left.name not in right.free:
                    value = float(reals.ball(self._spec.evaluator(inputs, {})(right)))
                    is_whole = left.type.kind == "integer"
                    inputs[left.name], names = round(value) if is_whole else value, []
        for name in names:
            if symbols[name].type.kind == "integer":
                inputs[name] = self._whole(name, fact)
        terms = 4 + 2 * max((v for v in inputs.values() if isinstance(v, int)), default=0)
        for name, symbol in symbols.items():
            type = symbol.type.entry or symbol.type
            shape = self._spec.shape(type, inputs)
            if symbol.type.entry:
                shape = (min(max(terms, 12), _MOST_TERMS), *shape)
            if min(shape, default=1) < 1 or np.prod(shape) > _MOST_ENTRIES:
                raise Undefined("no array has this shape")
            if symbol.type.kind != "integer" and (name in names or np.shape(inputs[name]) != shape):
                value = self._real(symbol, shape, fact)
                inputs[name] = value.round().astype(int) if type.kind == "integer" else value

    def _whole(self, name: str, fact: Expr | None) -> int:
        rng = self._rng
        near = _numbers(fact) if fact else self._constants * self._wild
        if (near := [c for c in near if 4 < abs(c) < 1e6]) and self._chance(0.5 if fact else 0.2):
            return round(self._pick(near)) * self._pick([1, 1, -1]) + int(rng.integers(-2, 4))
        if name in self._spec.counts:
            large = self._wild and self._chance(0.15)
            return int(rng.integers(7, 40) if large else rng.choice([0, 1, 2, 2, 3, 3, 4, 5, 6]))
        if self._wild and self._chance(0.4):
            return int(10 ** rng.uniform(1, 3)) * self._pick([1, 1, -1])
        return int(rng.integers(-3, 13))

    def _real(self, symbol: Expr, shape: Shape, fact: Expr | None) -> Any:
        rng, scale = self._rng, self._scale(fact)
        structure = self._structures.get(symbol.name)
        if not structure and len(shape) == 2 and shape[0] == shape[1] and not symbol.type.entry:
            structure = self._pick(list(_STRUCTURES)) * self._chance(0.5 if fact else 0.1)
        if structure:
            fixed = structure in ("is_orthogonal", "is_projection")
            return _STRUCTURES[structure](rng, shape) * (
                1 if fixed else 2 ** np.log2(scale).round()
            )
        if self._chance(0.6 if fact and shape else 0.2):
            style = self._pick(_SPECIAL + _OF_ARRAYS * 2 * bool(shape))
            style = self._lucky.get(symbol.name, style) if fact and self._chance(0.6) else style
            value, self._styles[symbol.name] = style(rng, shape), style
        else:
            self._styles.pop(symbol.name, None)
            value = self._pick(_SCALED)(rng, shape) * scale
            if fact and (ends := _numbers(fact)) and self._chance(0.6):
                value = self._pick(ends) + value * self._pick([1, abs(self._pick(ends)) / 10])
            elif self._wild and self._chance(0.1):
                value = self._pick(self._constants) * self._pick([-1, 1]) * (1 + value / scale / 8)
        return np.asarray(value, float) + 0.0 if shape else float(value)

    def _scale(self, fact: Expr | None) -> float:
        if not ((self._wild and self._chance(0.6)) or (fact and self._chance(0.2))):
            return self._pick([1.0, 1.0, 4.0])
        if self._chance(0.25):
            return abs(self._pick(self._constants)) * 10 ** self._rng.uniform(-1, 1)
        return 10 ** self._rng.uniform(*self._pick([(-3, 3), (-10, 7)]))


def _numbers(*trees: Expr) -> list[float]:
    values = (part.value for part in subtrees(*trees) if part.value)
    return [float(value) for value in values if value.height_bits() < 300]
