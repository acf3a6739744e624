"""What a search proposes, what it has seen, and the table of searches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from .._base.result import Table
from .._expr.recurrences import Recurrence
from .._expr.statement import Statement
from .._expr.tree import Expr

IN_THE_TABLE = "as in the table"  # what is shown of variables that have a joint law


@dataclass(frozen=True)
class Candidate:
    """A would-be counterexample: the first step of its certificate, and how to show it."""

    rule: str
    parameters: Mapping[str, object]
    shown: Mapping[str, str]  # the entries of the witness
    # Put into the statement's sides, these give numbers. Without them, `shown` has the sides.
    values: Mapping[str, Expr] | None = None
    tables: Sequence[Table] = ()
    goal: Expr | None = None  # to put the values into, if not the statement's own
    sure: bool = True  # if not, the numbers are silent here, and only algebra could decide
    recurrences: Sequence[Recurrence] = ()  # of the sequences that have no formula


@dataclass
class Findings:
    """The evidence that is left if no counterexample is found."""

    inside: int = 0  # points that meet the facts
    held: int = 0  # and at which the statement held, as far as the digits show
    exhausted: bool = False  # the domain has no other points
    doubt: str = ""  # why these points are no support for the statement
    skipped: str = ""  # why some points had no value
    remarks: list[str] = field(default_factory=list)  # on what kind of points were tried


# The level is 0 for a glance, 1 for a quick search and 2 for a long one. A search that is not
# meant for a statement yields nothing. It need not end by itself: its budget ends it.
Search: TypeAlias = Callable[[Statement, Findings, int], Iterator[Candidate]]
SEARCHES: list[Search] = []


def search(function: Search) -> Search:
    SEARCHES.append(function)
    return function


def at_values(values: Mapping[str, Expr], shown: Mapping[str, str] | None = None) -> Candidate:
    """For the rule `witness`. The value of a sequence or a function is a `lambda`."""
    written = {name: written_value(value) for name, value in values.items()}
    return Candidate("witness", {"values": written}, {**written, **(shown or {})}, values)


def written_value(value: Expr) -> str:
    return (
        f"{value.args[1]} -> {written_value(value.args[0])}" if value.op == "lambda" else str(value)
    )
