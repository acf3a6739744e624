"""The state of one traced run: its precision, its budget, and what it has seen."""

import sys
from contextvars import ContextVar
from dataclasses import dataclass, field
from random import Random
from types import FrameType
from typing import NamedTuple

MAX_WORK = 5_000_000  # in operations on single numbers
_CALL = 10  # what a call costs, beside its elements
TAKEN_AS_EXACT = "taken as exact"  # ends the notice of numbers whose own error is unknown
# Marks the globals of the user's own functions, as against those of a library.
USERS = "__kernlemma_user__"


class Site(NamedTuple):
    file: str
    line: int


class Step(NamedTuple):
    """An operation at a line, and how it loses digits."""

    site: Site
    operation: str
    cause: str


Blame = dict[Step, float]  # the bits that each step has cost


class Stop(BaseException):
    """Ends a run. It is no `Exception`, so that the user's own handlers let it pass."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.site = here()
        if run := RUN.get(None):
            run.stopped = run.stopped or self  # even if a bare `except` swallows it


class Escape(Stop):
    """The code does something whose exact result is unknown."""


class TooCoarse(Stop):
    """The balls are too wide to go on."""


class TooLong(Stop):
    """The budget is spent."""


@dataclass
class Run:
    bits: int
    exact_branches: bool = False  # whose answer counts where the two values of a test differ
    budget: float = MAX_WORK
    shake: Random | None = None  # moves the code's constants by their own rounding errors
    flips: dict[Step, Blame] = field(default_factory=dict)  # with the blame for what was tested
    notices: dict[str, None] = field(default_factory=dict)
    forecast: int = 0  # if not 0, no exact values are kept, and it ends after so many operations
    spent: float = 0
    tied: bool = False  # whether two values that could not be told apart were taken as equal
    enclosed: bool = True
    stopped: Stop | None = None

    def spend(self, work: float) -> None:
        self.spent += work * max(1, self.bits / 1280) + _CALL
        if self.spent > self.budget:
            raise TooLong("too much work")
        if self.forecast == 1:
            raise Stop("the forecast ends here")
        self.forecast -= bool(self.forecast)

    def note(self, sentence: str) -> None:
        self.notices[f"line {here().line}: {sentence}"] = None


RUN: ContextVar[Run] = ContextVar("run")


def here() -> Site:
    """The innermost line of the user's code that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not frame.f_globals.get(USERS):
        frame = frame.f_back
    return Site(frame.f_code.co_filename, frame.f_lineno) if frame else Site("", 0)
