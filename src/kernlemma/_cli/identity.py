"""`kernlemma identity`."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from .._base.errors import Inconclusive
from .._base.settings import current_settings
from .common import Json, Require, TimeLimit, conclude

if TYPE_CHECKING:
    from .._base.result import Result

_LOADING_SECONDS = 300


def identity(
    statement: Annotated[
        str, typer.Argument(metavar='"LHS = RHS"', help="An equation or an inequality.")
    ],
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="RELATION", help='A hypothesis such as "x > 0"; may be repeated.'),
    ] = None,
    time_limit: TimeLimit = None,
    require: Require = None,
    as_json: Json = False,
) -> None:
    """Prove an identity or inequality, or refute it with a certified counterexample."""
    from .._base.result import Result
    from .._base.workers import call_with_deadline

    # All of it runs in the worker, so SymPy is imported once and the deadline covers every step.
    seconds = time_limit or current_settings().time_limit
    try:
        call_with_deadline(_load, seconds=_LOADING_SECONDS)
        result = call_with_deadline(_check, statement, assume or [], seconds=seconds)
    except Inconclusive as error:
        reason = f"Neither a proof nor a counterexample was found: {error}."
        result = Result(verdict="inconclusive", evidence=(reason,), conditions=tuple(assume or ()))
    conclude(result, as_json, require)


def _load() -> None:
    import_module("kernlemma._measure.identity")


def _check(statement: str, assume: list[str]) -> "Result":
    from .._measure.identity.api import checked

    return checked(statement, None, assume, None)
