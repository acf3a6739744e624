"""Recover the tightest bound from values alone.

Against the two depths, the logarithm of the error is piecewise linear. Each piece is a monomial,
whose exponents are the gradient there. A kink lies where two pieces cross, and a value off the
pieces found so far shows that one is missing.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import mpmath

from .evaluable import Evaluable, log10
from .monomials import law_text
from .paths import Sides, Trace, farthest, follow, ray
from .reach import Reach
from .statement import Point, Statement
from .summary import size_text
from .trend import simplest

_ROUNDS = 8
_OFF_THE_RAY = Fraction(23, 64)  # terms may cancel exactly on a power path itself


@dataclass(frozen=True)
class Piece:
    exponents: tuple[Fraction, ...]  # of X, Y, log X and log Y, where X and Y tend to infinity
    constant: float  # its logarithm

    def log_at(self, point: Point) -> float:
        a, b, c, d = self.exponents
        first, second = point
        return float(a * first + b * second) + c * math.log10(first) + d * math.log10(second)


@dataclass(frozen=True)
class Shape:
    kinks: tuple[Fraction, ...]  # the alphas at which pieces meet
    law: str | None


def line_law(statement: Statement, trace: Trace) -> str | None:
    """The law that one trace shows, in the parameter that leads it."""
    return (
        "0" if trace.vanishes else size_text(trace.error, statement.parameters[trace.path.leader])
    )


def simple_fractions(size: int) -> list[Fraction]:
    return sorted({Fraction(p, q) for p in range(1, size) for q in range(1, size + 1 - p)})


class Survey:
    """The pieces of one evaluable's values, as far as they have been probed."""

    def __init__(self, statement: Statement, evaluable: Evaluable, reach: Reach) -> None:
        self._statement, self._evaluable, self._reach = statement, evaluable, reach
        self._pieces: dict[Fraction, Piece | None] = {}

    def shape(self, hints: Sequence[Fraction] = ()) -> Shape:
        # On the steepest ray, the slower parameter must still get past the constants.
        widest = max(2, int(0.55 * math.log2(min(self._reach.of(0), self._reach.of(1)))))
        powers = sorted({0, 1, 2, widest // 2, widest})
        starts = {Fraction(9, 8) * Fraction(2) ** (side * k) for k in powers for side in (1, -1)}
        for alpha in sorted(starts):
            self._probe(alpha)
        cheap = not self._reach.costly
        tests = [*hints, *simple_fractions(0 if not cheap else 9 if self._evaluable.rounds else 24)]
        misses: list[Fraction] = []
        for _ in range(_ROUNDS):
            runs = self._runs()
            if not runs:
                return Shape((), None)
            kinks, gaps = self._kinks(runs)
            misses = gaps or self._misses(runs, kinks, kinks) or self._misses(runs, kinks, tests)
            known = len(self._pieces)
            for alpha in misses[:: math.ceil(len(misses) / 6) or 1]:
                self._probe_beside(alpha)
            if len(self._pieces) == known:
                break
        if misses:
            return Shape(tuple(sorted({*kinks, *misses[:8]})), None)
        pieces = [piece.exponents for _, _, piece in runs]
        return Shape(tuple(kinks), law_text(pieces, self._statement.parameters))

    def _runs(self) -> list[tuple[Fraction, Fraction, Piece]]:
        """Each piece, with the first and the last alpha at which it was seen."""
        runs: list[tuple[Fraction, Fraction, Piece]] = []
        for alpha, piece in sorted(self._pieces.items()):
            if piece and runs and runs[-1][2].exponents == piece.exponents:
                runs[-1] = runs[-1][0], alpha, piece
            elif piece:
                runs.append((alpha, alpha, piece))
        return runs

    @staticmethod
    def _kinks(
        runs: Sequence[tuple[Fraction, Fraction, Piece]],
    ) -> tuple[list[Fraction], list[Fraction]]:
        """Where neighbouring pieces cross, and the middles of gaps in which they do not."""
        kinks, gaps = [], []
        for (_, low, left), (high, _, right) in pairwise(runs):
            a, b = (right.exponents[i] - left.exponents[i] for i in (0, 1))
            if b and low <= -a / b <= high:
                kinks.append(-a / b)
            else:
                gaps.append(Fraction(math.sqrt(low * high)).limit_denominator(2**20))
        return kinks, gaps

    def _misses(
        self,
        runs: Sequence[tuple[Fraction, Fraction, Piece]],
        kinks: Sequence[Fraction],
        alphas: Iterable[Fraction],
    ) -> list[Fraction]:
        constants = [piece.constant for _, _, piece in runs]
        misses = []
        for alpha in alphas:
            point = self._deepest(alpha)
            if point is None or not (reading := self._evaluable.glance(point)).resolved:
                continue
            piece = runs[sum(kink < alpha for kink in kinks)][2]
            constant = log10(reading.size) - piece.log_at(point)
            slack = 1.5 + 2 * sum(abs(e) for _, _, p in runs for e in p.exponents[1:])
            if not min(constants) - slack < constant < max(constants) + slack:
                misses.append(alpha)
        return misses

    def _deepest(self, alpha: Fraction) -> Point | None:
        path = ray(self._statement, alpha)
        depth = farthest(self._reach, path)
        if self._evaluable.rounds:
            trace = follow(Sides(self._statement, self._evaluable), self._reach, path)
            depth = trace.depth(trace.read[-1]) if trace.read else 0
        first = Fraction(math.floor(15 * depth), 16)
        point = self._statement.point(
            first, alpha * first - _OFF_THE_RAY * min(Fraction(1), first / 16)
        )
        return point if min(point) >= 1 and self._statement.allows(point) else None

    def _probe_beside(self, alpha: Fraction) -> None:
        for side in (1, -1):
            for k in (13, 9, 6, 4, 3, 2):
                if 2**k < self._reach.of(0) and self._probe(alpha * (1 + Fraction(side, 2**k))):
                    break

    def _probe(self, alpha: Fraction) -> bool:
        if alpha not in self._pieces:
            point = self._deepest(alpha)
            self._pieces[alpha] = point and self._piece(point)  # type: ignore[assignment]
        return self._pieces[alpha] is not None

    def _piece(self, deepest: Point) -> Piece | None:
        """The monomial whose gradient the error has, at three depths on the way to this point."""
        if not self._evaluable(deepest).resolved:
            return None
        shares = (1, Fraction(7, 8), Fraction(3, 4))
        points = [self._statement.point(*(u * share for u in deepest)) for share in shares]
        powers, logs = [], []
        for index in (0, 1):
            slopes = [self._slope(point, index) for point in points]
            found = _exponents([s for s in slopes if s], self._evaluable(deepest).noise)
            if found is None:
                return None
            powers.append(found[0])
            logs.append(found[1])
        piece = Piece((*powers, *logs), 0.0)
        return Piece(piece.exponents, log10(self._evaluable(deepest).size) - piece.log_at(deepest))

    def _slope(self, point: Point, index: int) -> tuple[float, float] | None:
        """The slope of the logarithm in one depth, and what a factor log(X) would add to it."""
        step = min(Fraction(1, 2), point[index] / 4)
        nearby = self._statement.point(*(u - step * (i == index) for i, u in enumerate(point)))
        if not self._statement.allows(nearby):
            nearby = self._statement.point(*(u + step * (i == index) for i, u in enumerate(point)))
        here, there = self._evaluable.glance(point), self._evaluable.glance(nearby)
        run = float(point[index] - nearby[index])
        if not (run and here.resolved and there.resolved and here.size and there.size):
            return None
        with mpmath.workdps(20):
            rise = log10(here.size / there.size)
        return rise / run, math.log1p(run / nearby[index]) / math.log(10) / run


def _exponents(
    slopes: Sequence[tuple[float, float]], noise: float
) -> tuple[Fraction, Fraction] | None:
    """A power, and a power of its logarithm, that explain three slopes."""
    if len(slopes) < 3:
        return None
    (s0, b0), (s1, b1), (s2, b2) = slopes
    if b0 != b1 != b2 and abs(s0 - s1) > max(1e-11, noise):
        later, earlier = (s0 - s1) / (b0 - b1), (s1 - s2) / (b1 - b2)
        logs = simplest(later, 0.02) if abs(later - earlier) < 0.01 else None
        if logs:
            power = simplest(s0 - logs * b0, 0.03 * b0 + 1e-10)
            return None if power is None else (power, logs)
    doubt = 2 * abs(s0 - s2) + 8 * noise
    power = simplest(s0, doubt) if doubt < 0.03 else None
    return None if power is None else (power, Fraction(0))
