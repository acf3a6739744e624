"""What a precision study returns."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Row:
    """One computation at one point. Where it has several results, the worst one counts."""

    point: Mapping[str, str]
    formulation: str  # "plain", or "taylor" for the augmented estimator's stable one
    arithmetic: str
    working_digits: int
    correct_digits: int
    digits_lost: int
    condition: str | None  # to two digits


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """A stretch of one variable on which double precision has no correct digit."""

    formulation: str
    variable: str
    first: str
    last: str
    held: Mapping[str, str]  # the other variable of a grid


@dataclass(frozen=True, kw_only=True)
class Study:
    """Correct digits against working digits."""

    subject: str
    basis: str  # "enclosure", or "estimate" where the true value is not enclosed
    digits: int  # that were asked for
    recommended_digits: int  # an `mp.dps` that gave them at every point
    swept: tuple[str, ...]  # the variables that take several values
    rows: tuple[Row, ...]
    breakdowns: tuple[Breakdown, ...]
    advice: tuple[str, ...]
    notices: tuple[str, ...]


# mpmath at 15 digits has float64's 53 bits, and stands in where nothing runs in float64.
DOUBLE_DIGITS = 15


def double_precision(rows: tuple[Row, ...]) -> dict[str, list[Row]]:
    """The rows computed with 53 bits, by formulation."""
    chosen = [row for row in rows if row.arithmetic == "float64"]
    chosen = chosen or [row for row in rows if row.working_digits == DOUBLE_DIGITS]
    names = dict.fromkeys(row.formulation for row in chosen)
    return {name: [row for row in chosen if row.formulation == name] for name in names}
