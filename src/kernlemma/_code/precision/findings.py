"""What a precision study returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal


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
class Culprit:
    """A line of the user's code, and what round-off does there."""

    file: str
    line: int
    source: str  # empty where Python keeps none
    operation: str  # NumPy's name for it
    # "cancellation", "amplification", "accumulation", "overflow", "underflow", "invalid value",
    # or, where the exact numbers go another way, "branch" or "exception"
    cause: str


@dataclass(frozen=True, kw_only=True)
class Worst:
    """The worst input that a search of a box found."""

    point: Mapping[str, float]
    ulps: float  # the largest float stands for any more, and for a result that is not finite
    bound: float | None = None  # in ulps, proven for the whole box


@dataclass(frozen=True, kw_only=True)
class Rewriting:
    """A formula that was proved equal to the subject, and measured to be more accurate."""

    formula: str
    worst: Worst


@dataclass(frozen=True, kw_only=True)
class Study:
    """Correct digits against working digits. It is false only if its verdict is `refuted`."""

    subject: str
    basis: str  # "enclosure", or "estimate" where the true value is not enclosed
    digits: int  # that were asked for
    recommended_digits: int | None  # an `mp.dps` that gave them at every point, if one was sought
    swept: tuple[str, ...]  # the variables that take several values
    rows: tuple[Row, ...]
    breakdowns: tuple[Breakdown, ...]
    advice: tuple[str, ...]
    notices: tuple[str, ...]
    verdict: Literal["supported", "refuted"] | None = None  # on "these digits are right"
    culprit: Culprit | None = None
    flips: tuple[Culprit, ...] = ()
    worst: Worst | None = None
    rewriting: Rewriting | None = None

    def __bool__(self) -> bool:
        return self.verdict != "refuted"

    def __str__(self) -> str:
        # The report layer lies above this one.
        return import_module("kernlemma._reports.precision").as_text(self)


# mpmath at 15 digits has float64's 53 bits, and stands in where nothing runs in float64.
DOUBLE_DIGITS = 15


def double_precision(rows: tuple[Row, ...]) -> dict[str, list[Row]]:
    """The rows computed with 53 bits, or in the one format studied, by formulation."""
    chosen = [row for row in rows if row.arithmetic == "float64"]
    chosen = chosen or [row for row in rows if row.working_digits == DOUBLE_DIGITS] or list(rows)
    names = dict.fromkeys(row.formulation for row in chosen)
    return {name: [row for row in chosen if row.formulation == name] for name in names}
