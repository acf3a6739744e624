"""What the commands share: options, output and exit codes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from .._base.result import Result


class Exit(IntEnum):
    HOLDS = 0
    REFUTED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    TERMINATED = 143  # as a shell reports SIGTERM


class Requirement(StrEnum):
    PROVED = "proved"


def _a_number(value: float | None) -> float | None:
    """No comparison is true of nan, so some versions of Typer find it within any range."""
    if value is not None and math.isnan(value):
        raise typer.BadParameter("nan is not a number")
    return value


def seconds_option(help: str) -> Any:
    return typer.Option(min=0.001, max=1e6, callback=_a_number, metavar="SECONDS", help=help)


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Require = Annotated[
    Requirement | None,
    typer.Option(case_sensitive=False, help="Exit 3 where a statement is only supported."),
]
TimeLimit = Annotated[float | None, seconds_option("For each check's symbolic work.")]
Seed = Annotated[int, typer.Option(min=0, metavar="S", help="Seeds every random choice.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=256, metavar="N", help="Processes; by default one a core.")
]


def emit(as_json: bool, record: Any, *renderables: Any) -> None:
    """Print the record as JSON, or else the renderables."""
    from .._reports import records, terminal

    if as_json:
        print(records.dumps(record))
    else:
        for renderable in renderables:
            if not isinstance(renderable, terminal.Unwrapped):
                terminal.console().print(terminal.Trimmed(renderable))
            elif renderable:
                print(terminal.printable(renderable.expandtabs(1)))


def conclude(result: "Result", as_json: bool, require: Requirement | None = None) -> NoReturn:
    """Print one check's result, and exit with its code."""
    from .._reports import terminal

    emit(as_json, result, terminal.result(result))
    if result.verdict == "refuted":
        raise typer.Exit(Exit.REFUTED)
    enough = result.verdict == "proved" if require else bool(result)
    raise typer.Exit(Exit.HOLDS if enough else Exit.INCONCLUSIVE)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `report(text, done, total)`: a bar on a terminal, and otherwise a line each."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    from .._reports import terminal

    console = terminal.console(stderr=True)
    if not console.is_terminal:
        yield lambda text, done, total: typer.echo(f"[{done}/{total}] {text}", err=True)
        return
    columns = BarColumn(20), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda text, done, total: bar.update(
            task, description=text, completed=done, total=total
        )
