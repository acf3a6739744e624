"""The claims that ship, as a page of the manual: `python -m kernlemma._reports.ledger FILE`."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .._base.result import VERDICTS
from .._ledger.claim import Entry
from .._ledger.discovery import select, subject
from . import wording
from .outline import Outline, Root

_HEAD = """\
# Ledger

<!-- Generated: python -m kernlemma._reports.ledger docs/ledger.md -->

Every claim that ships, on {subject}.
There are {total}: {counts}.

The verdict shown is the one that the claim declares. `kernlemma verify` computes each one, and
fails if any differs. `kernlemma show ID` gives a claim's evidence or witness.
[Methods](methods.md) explains the verdicts and the severities.

A claim marked \\* also runs on your own `--problem`; one marked + runs only when it is named.
"""


def ledger() -> str:
    entries = select([], on_request=True).entries
    counts = Counter(entry.expected for entry in entries)
    outline = Outline.given({entry: entry.expected for entry in entries})
    head = _HEAD.format(
        subject=subject(),
        total=len(entries),
        counts=", ".join(f"{counts[v]} {v}" for v in VERDICTS if counts[v]),
    )
    refuted = [member for root in outline.roots for member in root.members]
    parts = [
        head,
        f"## What is wrong\n\n{wording.errors_tally(outline.roots)}\n\n{_errors(outline.roots)}",
        f"## Listed apart\n\n{wording.APART}\n\n{_table(outline.apart)}",
        f"## What holds\n\n{_table(outline.rest)}",
        f"## The refuted statements\n\n{_table(refuted)}",
    ]
    return "\n".join(parts)


def _errors(roots: Sequence[Root]) -> str:
    rows = [
        "| where | kind | what is wrong | the fix | survives? | also refutes |",
        "|---" * 6 + "|",
    ]
    for root in roots:
        entry = root.entry
        cells = [
            f"{entry.where}, `{entry.id}`",
            root.severity or "",
            *(_escaped(text or "") for text in (entry.error, entry.fix, entry.survives)),
            ", ".join(f"`{heir.id}`" for heir in root.heirs),
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows) + "\n"


def _table(entries: Sequence[Entry]) -> str:
    rows = ["| where | claim | verdict | statement |", "|---" * 4 + "|"]
    for entry in entries:
        marks = " \\*" * entry.takes_problem + " +" * entry.on_request
        verdict = wording.qualified(entry.expected or "holds", entry)
        statement = _escaped(entry.statement)
        rows.append(f"| {entry.where} | `{entry.id}`{marks} | {verdict} | {statement} |")
    return "\n".join(rows) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_|\[\]]", r"\\\g<0>", text).replace("<", "&lt;")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_text(ledger(), encoding="utf-8", newline="\n")
