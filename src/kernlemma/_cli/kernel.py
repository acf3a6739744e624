"""`kernlemma kernel`."""

from typing import Annotated

import typer

from .common import Json, Require, TimeLimit, conclude


def kernel(
    formula: Annotated[
        str, typer.Argument(metavar="KERNEL", help='Such as "exp(-dist(x, z)^3)" or "matern()".')
    ],
    dim: Annotated[int, typer.Option(metavar="P", help="The points' dimension.")] = 1,
    assume: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RELATION", help='What both points meet, such as "x >= 0"; may be repeated.'
        ),
    ] = None,
    require: Require = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Decide whether a formula is a positive semidefinite kernel."""
    from .._measure import kernel as check

    result = check.kernel(formula, dim=dim, assume=assume or (), time_limit=time_limit)
    conclude(result, as_json, require)
