"""The search of a box for the input with the largest error.

It samples the box, finds by bisection the places where a difference changes its sign, since digits
cancel there, and then climbs from the worst points by steps of every size.
"""

from collections.abc import Callable, Iterable

import numpy as np

from ..._base.budget import within
from .box import Box
from .formats import NOT_FINITE

_PAIRS = 120  # for bisection
_BROOD, _PARENTS = 40, 8


class Search:
    """`errors` gives each point's error in ulps, or NaN, and `signs` a row for each difference."""

    def __init__(
        self,
        box: Box,
        errors: Callable[[np.ndarray], Iterable[float]],
        signs: Callable[[np.ndarray], np.ndarray],
        seed: int,
    ) -> None:
        self._box, self._errors, self._signs = box, errors, signs
        self._rng = np.random.default_rng(seed)
        self.found: dict[tuple[float, ...], float] = {}

    def run(self, count: int, work: float) -> None:
        """Measure about `count` points, or as many as the work allows."""
        with np.errstate(all="ignore"):
            pool = self._box.sample(self._rng, 4 * count)
            within(work / 4, lambda: self.measure(pool[: count // 4]))
            if len(self.found) < count // 40:  # the facts leave little of the box
                within(work / 4, lambda: self.measure(pool[count // 4 :]))
            within(work / 4, lambda: self.measure(self._crossings(pool[:count], count // 4)))
            within(work / 2, lambda: self._climb(count // 2 // _BROOD))

    def measure(self, points: np.ndarray) -> None:
        fresh = [p for p in dict.fromkeys(map(tuple, points.tolist())) if p not in self.found]
        for point, error in zip(fresh, self._errors(np.array(fresh)) if fresh else (), strict=True):
            if error == error:
                self.found[point] = error

    def worst(self, count: int = 1, finite: bool = False) -> np.ndarray:
        """Of equally bad points, those of the least extreme size come first."""
        points = [p for p, error in self.found.items() if not finite or error < NOT_FINITE]
        points.sort(key=self.found.__getitem__, reverse=True)
        if points and self.found[points[0]] == NOT_FINITE:
            points.sort(key=lambda p: (-self.found[p], np.abs(np.frexp(p)[1]).sum()))
        return np.array(points[:count])

    def _crossings(self, pool: np.ndarray, count: int) -> np.ndarray:
        signs, rng = self._signs(pool), self._rng
        mixed = np.flatnonzero(signs.any(1) & ~signs.all(1))
        if not len(mixed):
            return pool[:0]
        rows = np.resize(rng.permutation(mixed), min(_PAIRS, count // 4))
        above, below = (
            pool[[rng.choice(np.flatnonzero(signs[row] == side)) for row in rows]]
            for side in (True, False)
        )
        steps = self._box.format.bits + 10
        for step in range(steps):
            middle = self._box.clipped(above / 2 + below / 2)
            is_above = self._signs(middle)[rows, np.arange(len(rows))][:, None]
            above, below = np.where(is_above, middle, above), np.where(is_above, below, middle)
            if step == steps // 2:
                halfway = [above, below]
        return rng.permutation(np.concatenate([above, below, *halfway]))

    def _climb(self, generations: int) -> None:
        for _ in range(generations):
            if len(parents := self.worst(_PARENTS, finite=True)):
                self.measure(self._brood(parents))

    def _brood(self, parents: np.ndarray) -> np.ndarray:
        box, rng = self._box, self._rng
        points = parents[rng.geometric(0.4, _BROOD) % len(parents) - 1]
        sizes = 2.0 ** -(box.format.bits * rng.random((_BROOD, 1)) ** 2)
        moved = points + points * sizes * rng.normal(size=points.shape)
        moved = np.where(rng.random((_BROOD, 1)) < 0.15, box.sample(rng, _BROOD), moved)
        chosen = np.arange(points.shape[1]) == rng.integers(points.shape[1], size=(_BROOD, 1))
        return box.clipped(np.where(chosen | (rng.random((_BROOD, 1)) < 0.3), moved, points))
