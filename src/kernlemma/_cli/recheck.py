"""`kernlemma recheck`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Exit, Json, emit


def recheck(
    file: Annotated[Path, typer.Argument(metavar="RESULT.json", help="What --json printed.")],
    statements: Annotated[
        bool, typer.Option("--statements", help="Print every statement that was checked.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Replay the certificates in a saved result, with no search and no claim file."""
    from .._ledger import recheck as replaying
    from .._reports.wording import counted

    found = replaying.recheck(file)
    every = statements or sum(map(len, found.statements.values())) <= 10
    lines = [f"{id}: {text}" for id, each in found.statements.items() for text in each if every]
    lines += [f"{id}: FAILED: {reason}" for id, reason in found.reasons.items()]
    lines += [f"{id}: proved, but it has no certificate" for id in found.uncertified]
    summary = f"{counted(found.checked, 'certificate')} replayed, {len(found.failed)} failed"
    summary += f"; {len(found.uncertified)} proved without one" * bool(found.uncertified)
    trusts = f" They trust: {', '.join(found.trusts)}." * bool(found.trusts)
    emit(as_json, found, *lines, f"{summary}.{trusts}")
    raise typer.Exit(Exit.REFUTED if found.failed else Exit.HOLDS)
