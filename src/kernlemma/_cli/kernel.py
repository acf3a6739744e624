"""`kernlemma kernel`."""

from typing import Annotated

import typer

from .common import Json, Require, TimeLimit, conclude


def kernel(
    formula: Annotated[
        str, typer.Argument(metavar="KERNEL", help='Such as "exp(-dist(x, z)^3)" or "matern()".')
    ],
    dim: Annotated[int, typer.Option(metavar="P", help="The points' dimension.")] = 1,
    require: Require = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Decide whether a formula is a positive semidefinite kernel."""
    from .._measure import kernel as check

    conclude(check.kernel(formula, dim=dim, time_limit=time_limit), as_json, require)
