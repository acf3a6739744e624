"""What the command line tells every check that a claim runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    thorough: bool = False
    time_limit: float = 20.0  # seconds for the symbolic work of one check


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
