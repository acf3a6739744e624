"""The `kernlemma` command. Each subcommand imports its work late, so that `--help` is quick."""

import io
import sys
from itertools import pairwise
from typing import Annotated

import typer

from .._base.budget import collect_seldom
from .._base.errors import Inconclusive, InputError
from .._base.files import outlive_readers
from .check import check
from .common import Exit
from .kernel import kernel
from .lint import lint
from .precision import precision
from .rate import rate
from .recheck import recheck
from .reproduce import reproduce
from .solve import solve
from .verify import list_claims, show, verify

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# A formula may start with a minus sign, and the h of "-sinh(x)" asks for no help.
_TAKES_FORMULA = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

app.command(context_settings=_TAKES_FORMULA)(check)
app.command()(verify)
app.command()(recheck)
app.command()(lint)
app.command("list")(list_claims)
app.command()(show)
app.command()(solve)
app.command()(reproduce)
app.command(context_settings=_TAKES_FORMULA)(rate)
app.command("identity", context_settings=_TAKES_FORMULA, help="The older name of check.")(check)
app.command(context_settings=_TAKES_FORMULA)(precision)
app.command(context_settings=_TAKES_FORMULA)(kernel)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Verify theorems symbolically and numerically.

    Exit codes: 0 holds, or is as expected; 1 refuted, or not as expected; 2 bad input;
    3 inconclusive.
    """
    if version:
        from importlib import metadata

        print(f"kernlemma {metadata.version('kernlemma')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(Exit.BAD_INPUT)


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # The process is ours.
        sys.stdout, sys.stderr = outlive_readers(sys.stdout), outlive_readers(sys.stderr)
        collect_seldom()
    words = sys.argv[1:] if arguments is None else arguments
    if words[1:] == ["-h"]:
        arguments = [words[0], "--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return int(app(arguments, prog_name="kernlemma", standalone_mode=False) or 0)
    except InputError as error:
        return _refuse(str(error), words)
    except Inconclusive as error:
        return _fail("inconclusive", str(error), Exit.INCONCLUSIVE)
    except Exception as error:
        if hasattr(error, "format_message"):  # Typer's usage errors have no public base class.
            return _refuse(error.format_message(), words)
        # Left to Python, a fault of ours would exit 1, which means "refuted".
        return _fail("internal error", f"{type(error).__name__}: {error}", Exit.INCONCLUSIVE)


def _refuse(message: str, words: list[str]) -> int:
    for flag, file in pairwise(words):
        is_stray = file in message and ("extra argument" in message or words[0] != "recheck")
        if flag == "--json" and file.lower().endswith(".json") and is_stray:
            message = f"--json prints to standard output, and takes no file: write --json > {file}"
    return _fail("error", message, Exit.BAD_INPUT)


def _fail(kind: str, message: str, code: Exit) -> int:
    from .._reports.terminal import printable

    print(f"kernlemma: {kind}: {printable(' '.join(message.split()))}", file=sys.stderr)
    return int(code)
