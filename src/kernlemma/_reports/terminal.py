"""Results for a terminal. Users' text is never read as markup."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from .._checks.result import Result, Table
from .._claims.claim import Entry, Outcome
from .._claims.runner import Run
from .wording import headline, rerun_command, tally

_COLOURS = {"proved": "green", "supported": "cyan", "refuted": "red", "inconclusive": "yellow"}
_LABEL_WIDTH = 12


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def as_text(renderable: RenderableType, width: int = 80) -> str:
    plain = Console(width=width, markup=False, highlight=False, emoji=False, color_system=None)
    with plain.capture() as captured:
        plain.print(renderable)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def verdict_text(verdict: str) -> Text:
    return Text(verdict, style=_COLOURS[verdict])


def grid(header: Sequence[str], rows: Iterable[Sequence[RenderableType]]) -> Grid:
    laid_out = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in header:
        laid_out.add_column(title, overflow="fold")
    for row in rows:
        laid_out.add_row(*row)
    return laid_out


def table(data: Table) -> Group:
    return Group("", Text(data.title, style="bold"), grid(data.header, data.rows))


def fields(named: Mapping[str, Any]) -> Grid:
    """Labelled lines. A list takes a line for each entry; what is None or empty is left out."""
    laid_out = Grid.grid(padding=(0, 1))
    laid_out.add_column(style="dim", min_width=_LABEL_WIDTH, no_wrap=True)
    laid_out.add_column(overflow="fold")
    for label, value in named.items():
        lines = value if isinstance(value, list | tuple) else [] if value is None else [value]
        for number, line in enumerate(lines):
            laid_out.add_row("" if number else label, line if isinstance(line, Text) else str(line))
    return laid_out


def result(found: Result) -> Group:
    basis = f" ({found.basis})" if found.basis else ""
    lines = {
        "verdict": verdict_text(found.verdict) + Text(basis, style="default"),
        "witness": [f"{name} = {value}" for name, value in (found.witness or {}).items()],
        "closed form": found.closed_form,
        "law": found.law,
        "order": None if found.order is None else f"{found.order:g}",
        "sharp": {None: None, True: "yes", False: "no"}[found.sharp],
        "smoothness": found.smoothness,
        "evidence": found.evidence,
        "conditions": found.conditions,
        "steps": [f"{number}. {step.text}" for number, step in enumerate(found.steps, start=1)],
    }
    return Group(fields(lines), *map(table, found.tables))


def claim(outcome: Outcome, run: Run) -> Group:
    """All that is known of one claim."""
    entry = outcome.entry
    about = {
        "statement": entry.statement,
        "comment": entry.commentary,
        "rests on": ", ".join(entry.rests_on) or None,
        "run again": rerun_command(entry, run),
        "expected": entry.expected and _with_severity(entry.expected, entry),
    }
    return Group(Text(entry.id, style="bold underline"), fields(about), result(outcome.result), "")


def catalogue(entries: Sequence[Entry]) -> Grid:
    def notes(entry: Entry) -> Iterator[str]:
        yield _with_severity(entry.expected or "holds", entry)
        yield from ["on request"] * entry.on_request + ["takes --problem"] * entry.takes_problem

    return _ledger("expected", [(entry, Text("\n".join(notes(entry)))) for entry in entries])


def verdicts(outcomes: Sequence[Outcome]) -> Grid:
    def cell(outcome: Outcome) -> Text:
        verdict = outcome.result.verdict
        text = Text(_with_severity(verdict, outcome.entry), style=_COLOURS[verdict])
        if outcome.entry.expected and not outcome.as_expected:
            text.append(f"\nnot {outcome.entry.expected}!", style="bold reverse")
        return text

    return _ledger("verdict", [(outcome.entry, cell(outcome)) for outcome in outcomes])


def summary(run: Run) -> Group:
    """The claims that need attention in full, and then the count."""
    surprises = [outcome for outcome in run.outcomes if not outcome.as_expected]
    closing = tally(run.outcomes)
    if surprises:
        label = "Not established on this problem" if run.problem else "Not as expected"
        closing += f"\n{label}: {', '.join(outcome.entry.id for outcome in surprises)}."
    elif not run.problem:
        closing += "\nEvery verdict is the expected one. `kernlemma show ID` gives the evidence."
    return Group("", *(claim(outcome, run) for outcome in surprises), closing)


def solution(record: Mapping[str, Any], points: Sequence[str]) -> Grid:
    basis = "certified" if record["certified"] else "an estimate, not certified"
    if record["arithmetic"] != "float64":
        basis += f"; {record['arithmetic']} at {record['working_digits']} digits"
    return fields(
        {
            "estimator": record["estimator"],
            "predictions": [
                f"f{x} = {y}" for x, y in zip(points, record["predictions"], strict=True)
            ],
            **{key: record.get(key) for key in ("norm", "objective", "gap")},
            **record.get("details", {}),
            "digits": f"{record['digits']} ({basis})",
            "notice": record.get("notices"),
        }
    )


def _with_severity(verdict: str, entry: Entry) -> str:
    return f"{verdict}: {entry.severity}" if verdict == "refuted" and entry.severity else verdict


def _ledger(heading: str, rows: Sequence[tuple[Entry, Text]]) -> Grid:
    laid_out = grid(("claim", heading, "statement"), ((e.id, v, headline(e)) for e, v in rows))
    laid_out.columns[0].width = min(26, max(5, *(len(entry.id) for entry, _ in rows), 5))
    laid_out.columns[1].no_wrap = True
    return laid_out
