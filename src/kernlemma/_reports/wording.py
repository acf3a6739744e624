"""Phrases that every kind of report shares."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from .._checks.result import VERDICTS
from .._claims.claim import Entry, Outcome
from .._claims.runner import Run


def headline(entry: Entry) -> str:
    """The statement's first sentence."""
    return re.split(r"(?<=[.?!])\s+(?=[A-Z])", entry.statement, maxsplit=1)[0]


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.result.verdict for outcome in outcomes)
    parts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    return f"{len(outcomes)} claim{'s' * (len(outcomes) != 1)}: {parts}."


def rerun_command(entry: Entry, run: Run) -> str:
    words = ["kernlemma", "show", *([entry.file] if entry.file else []), entry.id]
    words += ["--problem", run.problem] if run.problem else []
    words += ["--seed", str(run.settings.seed)] if run.settings.seed else []
    return shlex.join(words + ["--thorough"] * run.settings.thorough)
