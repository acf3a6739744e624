"""What is wrong in a paper, as a compiler would say it: FILE:LINE, the cause, and that line."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .._base.result import CheckedStep
from .._ledger.claim import Outcome
from . import wording
from .terminal import Unwrapped

if TYPE_CHECKING:
    from .._lint.papers import Report

_MOST_SOURCE = 300  # characters; some authors write a paragraph on one line
_SHORT = 24
_SIDES = ("left side", "right side")


def failures(outcomes: Iterable[Outcome], strict: bool = False) -> Unwrapped:
    """The steps that do not hold, or if `strict` are not proved.

    A cause that several steps of a display share is given once.
    """
    found: dict[tuple[str, str], str] = {}
    for outcome in outcomes:
        id = outcome.entry.id
        for step in outcome.checked_steps:
            unreadable = step.verdict == "unreadable"
            details = {
                "cause" if unreadable else "reading": step.text,
                **remarks(step),
            }
            headline = step.headline + f" ({id})" * (not id.startswith(step.file))
            if step.verdict != "proved" and (strict or step.verdict != "supported"):
                cause = (step.add or step.text) if unreadable else step.headline
                found.setdefault((id, cause), _diagnostic(headline, step.source, details))
    return Unwrapped("".join(f"\n{each}\n" for each in found.values()).removesuffix("\n"))


def remarks(step: CheckedStep) -> dict[str, list[str]]:
    said = {"witness": _witness(step.witness), "repair": step.repair, "note": step.notes}
    return wording.labelled_lines({**said, "try": step.add})


def lint(report: "Report") -> Unwrapped:
    parts = [
        _diagnostic(
            f"{each.file}:{each.line}: {each.message}",
            each.source,
            {"reading": each.reading, "witness": _witness(each.witness)},
        )
        for each in report.findings
    ]
    parts += [f"Not found, so not read: {', '.join(report.missing)}."] * bool(report.missing)
    findings = wording.counted(len(report.findings), "finding")
    counts = f"{wording.counted(report.read, 'step')} read, {report.skipped} skipped"
    return Unwrapped("\n\n".join([*parts, f"{findings}; {counts}."]))


def _diagnostic(headline: str, source: str, details: Mapping[str, Any]) -> str:
    shown = source if len(source) <= _MOST_SOURCE else f"{source[:_MOST_SOURCE]} ..."
    lines = (
        f"  {'' if number else label:8} {line}"
        for label, said in wording.labelled_lines({"source": shown, **details}).items()
        for number, line in enumerate(said)
    )
    return "\n".join([headline, *lines])


def _witness(values: Mapping[str, str] | None) -> list[str]:
    """Short values share a line, and so do the two sides."""
    given = {name: value for name, value in (values or {}).items() if name != "difference"}
    sides = wording.witness_lines({name: given.pop(name) for name in _SIDES if name in given})
    point = wording.witness_lines(given)
    lines = [", ".join(line for line in point if len(line) <= _SHORT)]
    lines += [line for line in point if len(line) > _SHORT]
    lines += sides if any(len(line) > 2 * _SHORT for line in sides) else [", ".join(sides)]
    return [line for line in lines if line]
