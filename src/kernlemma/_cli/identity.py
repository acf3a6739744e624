"""`kernlemma identity`."""

from typing import Annotated

import typer

from .common import Json, Require, TimeLimit, conclude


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
    from .._checks.identity import identity as check

    conclude(check(statement, assume=assume or (), time_limit=time_limit), as_json, require)
