"""The claims that ship, as a page of the manual: `python -m kernlemma._reports.ledger FILE`."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .._base.result import VERDICTS
from .._ledger.claim import SEVERITIES, Entry
from .._ledger.discovery import select, subject
from . import wording

_HEAD = """\
# Ledger

<!-- Generated: python -m kernlemma._reports.ledger docs/ledger.md -->

Every claim that ships, on {subject}.
There are {total}: {counts}.

The verdict shown is the one that the claim declares. `kernlemma verify` computes each one, and
fails if any differs. `kernlemma show ID` gives a claim's whole statement, with its hypotheses and
its evidence or witness. [Methods](methods.md) explains the verdicts and the severities.

A claim marked \\* also runs on your own `--problem`; one marked + runs only when it is named.
"""


def ledger() -> str:
    entries = select([], on_request=True).entries
    counts = Counter(entry.expected for entry in entries)
    parts = [
        _HEAD.format(
            subject=subject(),
            total=len(entries),
            counts=", ".join(f"{counts[v]} {v}" for v in VERDICTS if counts[v]),
        ),
        "## Errata\n",
    ]
    for severity in SEVERITIES:
        heading, meaning = wording.SEVERITY_MEANINGS[severity]
        ids = ", ".join(f"`{entry.id}`" for entry in entries if entry.severity == severity)
        parts += [f"**{heading}.** {meaning}\n{ids}.\n"] * bool(ids)
    return "\n".join([*parts, "## All claims\n", _table(entries)])


def _table(entries: Sequence[Entry]) -> str:
    rows = ["| claim | verdict | statement |", "|---|---|---|"]
    for entry in entries:
        marks = " \\*" * entry.takes_problem + " +" * entry.on_request
        verdict = wording.with_severity(entry.expected or "holds", entry)
        statement = re.sub(r"[\\`*_|\[\]]", r"\\\g<0>", wording.headline(entry))
        rows.append(f"| `{entry.id}`{marks} | {verdict} | {statement.replace('<', '&lt;')} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_text(ledger(), encoding="utf-8", newline="\n")
