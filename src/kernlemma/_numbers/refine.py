"""The precision loop: try again with more digits until every sign is settled, up to a cap."""

from collections.abc import Callable
from typing import TypeVar

import flint

from .._base.errors import Undecided

Value = TypeVar("Value")
FIRST_DIGITS, DEEP_DIGITS, MOST_DIGITS = 30, 1000, 12_000


def refine(
    attempt: Callable[..., Value], most: int = DEEP_DIGITS, first: int = FIRST_DIGITS
) -> Value:
    """The value of the first attempt that does not raise `Undecided`."""
    digits = min(first, most)
    while True:
        try:
            with flint.ctx.workdps(digits):
                return attempt()
        except Undecided:
            if digits >= most:
                raise
        digits = min(4 * digits, most)
