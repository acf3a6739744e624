"""Results for a terminal. Users' text is never read as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table as Grid
from rich.text import Text

from .._base.result import Result, Table
from .._ledger.claim import CONTROLS, Entry, Outcome
from . import wording
from .outline import Outline, Root

if TYPE_CHECKING:
    from .._ledger.baseline import Comparison
    from .._ledger.runner import Run

_COLOURS = {"proved": "green", "supported": "cyan", "refuted": "red", "inconclusive": "yellow"}
_LABEL_WIDTH = 12
_STATEMENT_WIDTH = 44  # the least in which sentences read well


def printable(text: str) -> str:
    """Text without the characters that a terminal would obey."""
    return CONTROLS.sub("", text)


class Unwrapped(str):
    """Lines that an editor parses or a user copies, so that none may be broken."""


class Trimmed:
    """A renderable without control characters, or the blanks with which a grid pads its lines."""

    def __init__(self, renderable: RenderableType) -> None:
        self._renderable = renderable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self._renderable, options, pad=False):
            text = Text.assemble(*((printable(part.text), part.style or "") for part in line))
            text.rstrip()
            yield from text.render(console)
            yield Segment.line()


class _Ledger:
    """A row for each claim. Where a third column would be cramped, statements go under ids."""

    def __init__(self, heading: str, rows: Sequence[tuple[Entry, Text]]) -> None:
        self._heading = heading
        self._rows = [(e.id, verdict, wording.headline(e)) for e, verdict in rows]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        widest = max(len(id) for id, _, _ in self._rows)
        if options.max_width - widest - len("  inconclusive  ") >= _STATEMENT_WIDTH:
            laid_out = grid(("claim", self._heading, "statement"), self._rows)
            laid_out.columns[0].no_wrap = laid_out.columns[1].no_wrap = True
        else:
            stacked = [(v, Text.assemble((id, "bold"), "\n", text)) for id, v, text in self._rows]
            laid_out = grid((self._heading, "claim and statement"), stacked)
            laid_out.columns[0].no_wrap, laid_out.leading = True, 1
        yield laid_out


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def as_text(renderable: RenderableType, width: int = 80) -> str:
    plain = Console(width=width, markup=False, highlight=False, emoji=False, color_system=None)
    lines = plain.render_lines(renderable, pad=False)
    text = "\n".join("".join(part.text for part in line).rstrip() for line in lines).rstrip()
    # It is bound for standard output, which may lack Greek letters.
    return printable(text).encode(plain.encoding, "backslashreplace").decode(plain.encoding)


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
    for label, lines in wording.labelled_lines(named).items():
        for number, line in enumerate(lines):
            laid_out.add_row("" if number else label, line if isinstance(line, Text) else str(line))
    return laid_out


def result(found: Result) -> Group:
    basis = f" ({found.basis})" if found.basis else ""
    lines = {
        "verdict": verdict_text(found.verdict) + Text(basis, style="default"),
        **wording.findings(found),
        "evidence": found.evidence,
        "conditions": found.conditions,
        "steps": [wording.numbered(step, number) for number, step in enumerate(found.steps, 1)],
    }
    return Group(fields(lines), *map(table, found.tables))


def claim(outcome: Outcome, run: "Run") -> Group:
    """All that is known of one claim."""
    entry = outcome.entry
    blame = {name: getattr(entry, name) for name in ("cause", "error", "fix", "survives")}
    about = {
        "where": entry.where,
        "statement": None if entry.is_display else entry.statement,  # That is its reading.
        "comment": entry.commentary,
        **(blame if outcome.result.verdict == "refuted" else {}),
        "rests on": ", ".join(entry.rests_on) or None,
        "run again": wording.rerun_command(entry, run),
        "expected": entry.expected and wording.qualified(entry.expected, entry),
    }
    return Group(Text(entry.id, style="bold underline"), fields(about), result(outcome.result), "")


def failure(outcome: Outcome) -> Group:
    """Why a claim fails as a test."""
    entry, found = outcome.entry, outcome.result
    heading = (
        f"{entry.id} is {found.verdict}, but should be {entry.expected or 'proved or supported'}"
    )
    return Group(heading, "", fields({"statement": entry.statement}), result(found))


def catalogue(entries: Sequence[Entry]) -> Group:
    def cell(entry: Entry) -> Text:
        marks = " *" * entry.takes_problem + " +" * entry.on_request
        return Text(_stacked(entry.expected or "holds", entry) + marks)

    notes = ["* runs on your own --problem"] * any(entry.takes_problem for entry in entries)
    notes += ["+ runs only when it is named"] * any(entry.on_request for entry in entries)
    return Group(_Ledger("expected", [(entry, cell(entry)) for entry in entries]), *notes)


def verdicts(outcomes: Sequence[Outcome]) -> RenderableType:
    """Root errors first, where claims declare them; otherwise one table."""
    outline = Outline.of(outcomes)
    if not any(root.entry.error or root.heirs for root in outline.roots):
        return _verdicts(outcomes) if outcomes else "No claim has that verdict."
    parts: list[RenderableType] = [wording.errors_tally(outline.roots), ""]
    parts.append(_errors(outline.roots))
    for heading, entries in ((wording.APART, outline.apart), ("The rest.", outline.rest)):
        if entries:
            parts += ["", heading, "", _verdicts([o for o in outcomes if o.entry in entries])]
    return Group(*parts)


def _errors(roots: Sequence[Root]) -> Grid:
    laid_out = Grid.grid(padding=(0, 1))
    laid_out.add_column(style=_COLOURS["refuted"], no_wrap=True)
    laid_out.add_column(overflow="fold")
    for root in roots:
        entry = root.entry
        text = Text.assemble(
            (entry.id, "bold"), f" ({entry.where})" * bool(entry.where), ": "
        ) + Text(wording.what_is_wrong(entry))
        heirs = ", ".join(heir.id for heir in root.heirs)
        more = {"\nFix": entry.fix, " Survives": entry.survives, "\nAlso refutes": heirs}
        for label, said in more.items():
            if said:
                text += Text.assemble((f"{label}: ", "bold dim"), said)
        laid_out.add_row(root.severity or "refuted", text)
    return laid_out


def _verdicts(outcomes: Sequence[Outcome]) -> _Ledger:
    def cell(outcome: Outcome) -> Text:
        entry, verdict = outcome.entry, outcome.result.verdict
        text = Text(_stacked(wording.shown_verdict(outcome), entry), style=_COLOURS[verdict])
        if entry.expected and not outcome.as_expected:
            text.append("\nUNEXPECTED", style="bold reverse")
        return text

    return _Ledger("verdict", [(outcome.entry, cell(outcome)) for outcome in outcomes])


def summary(run: "Run", unproved: Sequence[Outcome] = ()) -> Group:
    """The claims that need attention in full, and then the count."""
    surprises = [outcome for outcome in run.outcomes if not outcome.as_expected]
    lines = [*wording.notices(run.outcomes), wording.tally(run.outcomes)]
    if surprises:
        label = "Not established on this problem" if run.problem else "Not as expected"
        lines.append(f"{label}: {', '.join(outcome.entry.id for outcome in surprises)}.")
    elif not run.problem:
        lines.append("Every verdict is the expected one. `kernlemma show ID` gives the evidence.")
    if unproved:
        lines.append(f"Required to be proved, but only supported: {len(unproved)}.")
    # A display's steps have been reported in a compiler's form.
    in_full = (claim(outcome, run) for outcome in surprises if not outcome.checked_steps)
    return Group("", *in_full, *lines)


def comparison(found: "Comparison") -> Group:
    parts: list[RenderableType] = [""]
    for each in found.differences:
        change = f"{each.field.replace('_', ' ')} changed" if each.field != "claim" else "missing"
        if not each.decided and each.field != "verdict":
            change += " in writing; whether it is equivalent was not decided"
        parts += [Text(f"{each.id}: {change}", style="bold")]
        parts += [fields({"  baseline": each.before, "  now": each.after or "(none)"}), ""]
    compared = wording.counted(found.compared, "claim")
    differences = wording.counted(len(found.differences), "difference")
    parts.append(f"Baseline: {compared} compared, {differences}.")
    return Group(*parts, *[f"Not in the baseline: {', '.join(found.new)}."] * bool(found.new))


def solution(record: Mapping[str, Any], points: Sequence[str] = ()) -> Grid:
    return fields(wording.solution_fields(record, points))


def _stacked(verdict: str, entry: Entry) -> str:
    qualifier = wording.qualifier(verdict, entry)
    return f"{verdict}\n({qualifier})" if qualifier else verdict
