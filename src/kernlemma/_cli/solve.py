"""`kernlemma solve`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Json, emit


def solve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A problem file.")],
    estimator: Annotated[str | None, typer.Option(metavar="NAME", help="Such as ridge.")] = None,
    eps: Annotated[str | None, typer.Option(metavar="E", help="The size of the noise.")] = None,
    lam: Annotated[str | None, typer.Option(metavar="L", help="The ridge penalty.")] = None,
    digits: Annotated[int | None, typer.Option(metavar="D", help="Significant digits.")] = None,
    arithmetic: Annotated[
        str, typer.Option(metavar="NAME", help="arb, mpmath or float64.")
    ] = "arb",
    as_json: Json = False,
) -> None:
    """Fit an estimator to a problem file, to any number of digits."""
    from .._reports import records, terminal
    from .._rkhs.gram import describe
    from .._solvers import solve as solvers

    options = {"estimator": estimator, "eps": eps, "lam": lam, "digits": digits}
    problem = solvers.as_problem(file, **{k: v for k, v in options.items() if v is not None})
    record = records.solution_record(solvers.solve(problem, arithmetic=arithmetic))
    emit(as_json, record, terminal.solution(record, [describe(point) for point in problem.at]))
