"""Budgets that count work, so that a verdict is the same on a slow machine as on a fast one.

A unit is some ten microseconds of work. The clock is read too, but it only ever ends the whole
check. Neither ending is an `Exception`, so code that tries several things cannot swallow it.
"""

import gc
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from .errors import Inconclusive

Value = TypeVar("Value")
_BETWEEN_READINGS = 200  # of the clock


class _Exhausted(BaseException):
    pass


class _Late(BaseException):
    pass


@dataclass
class _Meter:
    spent: float = 0
    allowed: float = math.inf
    next_reading: float = 0
    deadline: float = math.inf


_meter = _Meter()


def spend(work: float = 1) -> None:
    """Charge for work that is about to be done."""
    if _meter.spent + work > _meter.allowed:
        _meter.spent += min(work, _BETWEEN_READINGS)  # What is refused is not done.
        raise _Exhausted
    _meter.spent += work
    if _meter.spent > _meter.next_reading:
        _meter.next_reading = _meter.spent + _BETWEEN_READINGS
        if time.monotonic() > _meter.deadline:
            raise _Late


def within(work: float, attempt: Callable[..., Value]) -> Value | None:
    """The attempt's value, or None if it needs more work than this, or than is left."""
    outer = _meter.allowed
    if _meter.spent >= outer:
        raise _Exhausted
    _meter.allowed = min(outer, _meter.spent + work)
    try:
        return attempt()
    except _Exhausted:
        return None
    finally:
        _meter.allowed = outer


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise `Inconclusive` if the work inside takes longer."""
    outer, own = _meter.deadline, time.monotonic() + seconds
    _meter.deadline, _meter.next_reading = min(outer, own), 0
    try:
        yield
    except _Late:
        if outer < own:
            raise
        raise Inconclusive(f"no answer within the time limit of {seconds:g} s") from None
    finally:
        _meter.deadline = outer


def collect_seldom() -> None:
    """For a process of our own. Trees hold no cycles, and the search for cycles is costly."""
    gc.set_threshold(30_000)
