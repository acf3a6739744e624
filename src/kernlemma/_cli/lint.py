"""`kernlemma lint`."""

from typing import Annotated

import typer

from .common import Exit, Json, emit


def lint(
    files: Annotated[list[str], typer.Argument(metavar="FILE.tex...", help="The main files.")],
    as_json: Json = False,
) -> None:
    """Look for false steps in a paper that has no marks."""
    from .._lint.papers import lint as examined
    from .._reports import diagnostics

    report = examined(files)
    emit(as_json, report, diagnostics.lint(report))
    raise typer.Exit(Exit.REFUTED if report.findings else Exit.HOLDS)
