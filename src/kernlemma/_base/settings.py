"""What the command line tells every check that a claim runs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Real
from typing import Any

from .errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    thorough: bool = False
    time_limit: float = 60.0  # seconds for the symbolic work of one check


_DEFAULTS = Settings()
_current = ContextVar("settings", default=_DEFAULTS)


def current_settings() -> Settings:
    return _current.get()


@contextmanager
def using(settings: Settings) -> Iterator[None]:
    token = _current.set(settings)
    try:
        yield
    finally:
        _current.reset(token)


def checked_seconds(time_limit: Any) -> float:
    """The caller's time limit, or else the current one."""
    if time_limit is None:
        return current_settings().time_limit
    if not isinstance(time_limit, Real) or not 0 < float(time_limit) < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {time_limit!r}")
    return min(float(time_limit), 1e6)
