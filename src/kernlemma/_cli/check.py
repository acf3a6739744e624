"""`kernlemma check`, and `identity`, which is its older name."""

from typing import Annotated, Any

import typer

from .common import Json, Require, TimeLimit, conclude


def _repeated(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help}; may be repeated.")


def check(
    statement: Annotated[
        str, typer.Argument(metavar='"STATEMENT"', help="An equation or inequality, or LaTeX.")
    ],
    let: Annotated[
        list[str] | None, _repeated("DECLARATION", 'Such as "A: psd(n)" or "y = x^2"')
    ] = None,
    assume: Annotated[list[str] | None, _repeated("FACT", 'A hypothesis such as "x > 0"')] = None,
    limit: Annotated[list[str] | None, _repeated('"n -> oo"', "What moves in an O(...)")] = None,
    uniform: Annotated[
        list[str] | None, _repeated("NAME", "What the constant of an O(...) may not depend on")
    ] = None,
    time_limit: TimeLimit = None,
    require: Require = None,
    as_json: Json = False,
) -> None:
    """Prove a statement with a certificate, or refute it with a counterexample."""
    from .._decide import api

    result = api.check(
        statement, let=let, assume=assume, limit=limit, uniform=uniform, time_limit=time_limit
    )
    conclude(result, as_json, require)
