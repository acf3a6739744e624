"""How deep an error can be followed.

A function may slow down as it nears the limit, as one with 1/h steps does. Its work is counted, in
lines of Python and bytes of memory, so that the depth is the same on a slow machine as on a fast
one. Work that neither count sees can only make the verdict `inconclusive`.
"""

import math
import sys
import time
import tracemalloc
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from types import FrameType
from typing import Any, NamedTuple

from ..._base.errors import Inconclusive
from ..._base.settings import current_settings
from ..._numbers.refine import MOST_DIGITS
from .evaluable import LARGEST_LOG, Evaluable, Formula, log10
from .functions import MpmathFunction
from .statement import Point, Statement

DEEPEST = 2**20
_DEEPEST_WHOLE = 256
_DEEPEST_COSTLY = 32
_COSTLY_LINES = 40_000  # some milliseconds
_LONGEST_SECONDS = 5


class Work(NamedTuple):
    lines: int  # of Python that were run
    memory: int  # at its peak, in bytes


@dataclass(frozen=True)
class Reach:
    """The depth to which each parameter may be taken."""

    depths: tuple[float, ...]
    evaluable: Evaluable
    costly: bool = False  # whether a search in two parameters must save calls

    def of(self, index: int) -> float:
        digits = MOST_DIGITS / 3 if len(self.depths) == 1 else MOST_DIGITS / 12
        loss_rate = self.evaluable.loss_rate
        affordable = digits / (1.3 * loss_rate) if loss_rate else math.inf
        return min(self.depths[index], max(affordable, 4))

    def __contains__(self, point: Point) -> bool:
        return all(0 < depth <= self.of(i) + 1e-9 for i, depth in enumerate(point))


def reach_of(statement: Statement, evaluable: Evaluable) -> Reach:
    count = len(statement.parameters)
    usual = Work(0, 0)
    with suppress(Exception):
        usual = _work(evaluable, statement.point(*[Fraction(9, 8), Fraction(5, 4)][:count]))
    costly = count == 2 and usual.lines > _COSTLY_LINES
    if isinstance(evaluable, MpmathFunction):
        evaluable.frugal = costly
    depths = tuple(_depth(statement, evaluable, index, usual, costly) for index in range(count))
    reach = Reach(depths, evaluable, costly)
    if count == 2 and not evaluable.rounds and not costly:
        # Terms may cancel in some directions only. That must be seen before it is too deep to see.
        for deep, share, side in product((8, 64), (1, 3 / 8, 1 / 8), (1, -1)):
            point = statement.point(*(irregular(deep), irregular(deep * share))[::side])
            if point in reach and statement.allows(point):
                evaluable(point)
    return reach


def _depth(
    statement: Statement, evaluable: Evaluable, index: int, usual: Work, costly: bool
) -> float:
    """Go deeper in one parameter until a call takes far more work than the `usual`."""
    parameter, count = statement.parameters[index], len(statement.parameters)
    if parameter.cap:
        return math.log10(parameter.cap)
    deepest = _DEEPEST_WHOLE if parameter.whole else DEEPEST
    if evaluable.rounds:
        deepest = 300 if count == 1 else 40  # in eps^4/lam + eps^2, a term would underflow unseen
    if costly:
        deepest = _DEEPEST_COSTLY
    patience = _COSTLY_LINES * (8 if count == 1 else 1) * (4 if current_settings().thorough else 1)
    depth, previous, first_seconds = Fraction(1), math.inf, 0.0
    while depth < deepest:
        further = min(Fraction(deepest), depth + Fraction(1, 2) if depth < 8 else 2 * depth)
        if further > Reach((deepest,) * count, evaluable).of(0):  # The digits give out first.
            return float(further)
        point = statement.point(*(further if i == index else Fraction(1) for i in range(count)))
        started = time.process_time()
        try:
            lines, memory = _work(evaluable, point)
            # No array has 10^32 entries: memory then holds long numbers, whose products are slow.
            price = 16 if depth >= 32 and not evaluable.rounds else 0.02
            work = lines + price * max(0, memory - 2 * usual.memory)
            # An exponential is read no further, and only gets dearer.
            if count == 1 and LARGEST_LOG < abs(log10(evaluable.glance(point).size)) < math.inf:
                return float(further)
            if not evaluable.rounds and not costly and work <= max(patience, 2 * usual.lines):
                evaluable(point)  # learns how many digits are lost
        except Exception:
            if depth >= 16:
                break
            work = 0.0  # off the paths that matter, it may fail as it likes
        depth, seconds = further, time.process_time() - started
        # One costly call may only have filled a cache.
        if work > max(patience, 8 * usual.lines) and previous > patience / 5:
            break
        previous, first_seconds = work, first_seconds or seconds
        if seconds > max(_LONGEST_SECONDS, 30 * first_seconds):
            remedy = "cap" if parameter.grows else "decades"
            raise Inconclusive(f"each call takes longer than the last; set {remedy}")
    return float(depth)


def _work(evaluable: Evaluable, point: Point) -> Work:
    """What a glance at the point costs. A formula's precision is capped, so it costs little."""
    if isinstance(evaluable, Formula):
        evaluable.glance(point)
        return Work(0, 0)
    lines = 0

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += 1
        return count

    tracer, was_tracing = sys.gettrace(), tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before, _ = tracemalloc.get_traced_memory()
    sys.settrace(count)
    try:
        evaluable.glance(point)
    finally:
        sys.settrace(tracer)
        _, peak = tracemalloc.get_traced_memory()
        if not was_tracing:
            tracemalloc.stop()
    return Work(lines, peak - before)


def irregular(depth: float) -> Fraction:
    """A depth just short of this one. At powers of ten, sin(pi/h) would always be 0."""
    return Fraction(math.floor(16 * depth), 16) - Fraction(1, 64)
