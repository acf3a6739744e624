"""Phrases that every kind of report shares."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from .._base.result import VERDICTS, CheckedStep, Result, Step
from .._ledger.claim import Entry, Outcome

if TYPE_CHECKING:
    from .._ledger.runner import Run
    from .outline import Root

VERDICT_MEANINGS = {
    "proved": "an exact argument covers the whole statement as scoped",
    "supported": "it held on every case tried, which is evidence and no proof",
    "refuted": "there is a witness, which can be run again",
    "inconclusive": "neither shown nor refuted, for the reason given",
}
BASIS_MEANINGS = {
    "exact": "rational or symbolic arithmetic, with no rounding",
    "enclosure": "ball arithmetic, which bounds its own error",
    "measured": "computed values or samples, with no rigorous bound",
}
SEVERITY_MEANINGS = {
    "false": "the statement fails, and no small change mends it",
    "gap": "the statement needs a hypothesis or a step that it lacks",
    "misprint": "a slip, such as a sign or a factor; what was meant can be restored",
}
APART = (
    "Conjectures, loose remarks and experiments. One that fails here is no error of the authors."
)
_TRUSTED = {
    "cad": "cad (cylindrical decomposition, which the checker runs again)",
    "series": "series (asymptotic expansion, which the checker runs again)",
}
_UNCERTIFIED = "none, so `kernlemma recheck` cannot replay this proof"
_LIBRARIES = ("kernlemma", "sympy", "mpmath", "python-flint", "numpy", "scipy", "hypothesis")


def headline(entry: Entry) -> str:
    """The statement's first sentence."""
    abbreviations = r"(?<!e\.g\.)(?<!i\.e\.)(?<!\bcf\.)(?<!\bal\.)"
    return re.split(rf"(?<=[.?!]){abbreviations}\s+(?=[A-Z])", entry.statement, maxsplit=1)[0]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(map(shown_verdict, outcomes))
    parts = ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in (*VERDICTS, "unreadable") if counts[verdict]
    )
    return f"{counted(len(outcomes), 'claim')}: {parts}." if outcomes else "No claims."


def errors_tally(roots: Sequence["Root"]) -> str:
    nouns = {"false": "false result", "gap": "gap", "misprint": "misprint"}
    counts = Counter(root.severity for root in roots)
    kinds = ", ".join(counted(count, nouns[kind]) for kind, count in counts.items() if kind)
    refuted = counted(sum(len(root.members) for root in roots), "refuted statement")
    return f"{counted(len(roots), 'root error')}, behind {refuted}{': ' * bool(kinds)}{kinds}."


def what_is_wrong(entry: Entry) -> str:
    """Of a refuted statement that heads a list of errors; its own cause may be outside the run."""
    inherited = f" Its cause is {entry.cause}." * (entry.cause not in (None, entry.id))
    return entry.error or f"Refuted: {headline(entry)}{inherited}"


def shown_verdict(outcome: Outcome) -> str:
    verdict = outcome.result.verdict
    return "unreadable" if outcome.unreadable and verdict != "refuted" else verdict


def numbered(step: Step, number: int) -> str:
    if isinstance(step, CheckedStep):
        return f"{step.number}. {step.text} (line {step.line}: {step.verdict})"
    return f"{number}. {step.text}"


def qualifier(verdict: str, entry: Entry) -> str | None:
    return entry.aside or (entry.severity if verdict == "refuted" else None)


def qualified(verdict: str, entry: Entry) -> str:
    return ": ".join(filter(None, (verdict, qualifier(verdict, entry))))


def rerun_command(entry: Entry, run: "Run") -> str:
    words = ["kernlemma", "show", *([entry.file] if entry.file else []), entry.id]
    words += ["--problem", run.problem] if run.problem else []
    words += ["--seed", str(run.settings.seed)] if run.settings.seed else []
    return shlex.join(words + ["--thorough"] * run.settings.thorough)


def about(run: "Run") -> str:
    """What was checked: the subject of the claims that ship, or the user's files."""
    from .._ledger.discovery import subject

    sources = dict.fromkeys(outcome.entry.file or subject() for outcome in run.outcomes)
    return "; ".join(sources) + (f", on the problem in {run.problem}" if run.problem else "")


def provenance(run: "Run") -> dict[str, str]:
    """What it takes to repeat a run."""
    from importlib import metadata
    from platform import python_version

    versions = [f"{name} {metadata.version(name)}" for name in _LIBRARIES]
    return {
        "versions": ", ".join([*versions, f"Python {python_version()}"]),
        "seed": str(run.settings.seed),
        "search": "thorough" if run.settings.thorough else "standard",
        "precision": "Exact checks round nothing. Enclosures are Arb balls. For measured values "
        "the working precision rises until the digits that are used are right; each claim's "
        "evidence says how deep it looked.",
        "time limit": f"{run.settings.time_limit:g} s for the symbolic work of one check",
    }


def lacks_certificate(result: Result) -> bool:
    return result.verdict == "proved" and not result.certificate


def notices(outcomes: Sequence[Outcome]) -> list[str]:
    """What a reader of the verdicts alone would miss."""
    kinds = {
        "Proved, though only support was expected": [o for o in outcomes if o.surpasses],
        "Proved with no certificate": [o for o in outcomes if lacks_certificate(o.result)],
    }
    return [
        f"{kind}: {', '.join(outcome.entry.id for outcome in found)}."
        for kind, found in kinds.items()
        if found
    ]


def findings(result: Result) -> dict[str, list[str]]:
    """The lines of a result between its verdict and its evidence, by label."""
    return labelled_lines(
        {
            "reading": result.reading,
            "witness": witness_lines(result.witness or {}),
            "repair": result.repair,
            "certificate": _UNCERTIFIED if lacks_certificate(result) else None,
            "trusts": ", ".join(_TRUSTED.get(name, name) for name in result.trusts) or None,
            "closed form": result.closed_form,
            "law": result.law,
            "order": None if result.order is None else f"{result.order:g}",
            "interval": result.order_interval and "{:g} to {:g}".format(*result.order_interval),
            "sharp": None if result.sharp is None else "yes" if result.sharp else "no",
            "smoothness": result.smoothness,
        }
    )


def witness_lines(witness: Mapping[str, str]) -> list[str]:
    """A line for each value, or for each part where names have the form "part: name"."""
    lines = []
    for part, names in groupby(witness, lambda name: name.rpartition(": ")[0]):
        values = [_equated(name.rpartition(": ")[2], witness[name]) for name in names]
        lines += [f"{part}: {'; '.join(values)}"] if part else values
    return lines


def _equated(name: str, value: str) -> str:
    in_words = name == "case" or "=" in value or name.startswith("at ")
    return f"{name}: {value}" if in_words else f"{name} = {value}"


def solution_fields(record: Mapping[str, Any], points: Sequence[str] = ()) -> dict[str, list[str]]:
    basis = "certified" if record["certified"] else "an estimate, not certified"
    if record["arithmetic"] != "float64":
        basis += f"; {record['arithmetic']} at {record['working_digits']} digits"
    values = record["predictions"]
    return labelled_lines(
        {
            "estimator": record["estimator"],
            "predictions": [f"f{x} = {y}" for x, y in zip(points, values, strict=False)] or values,
            **{key: record.get(key) for key in ("norm", "objective", "gap")},
            **record.get("details", {}),
            "digits": f"{record['digits']} ({basis})",
            "notice": record.get("notices"),
        }
    )


def labelled_lines(named: Mapping[str, Any]) -> dict[str, list[Any]]:
    """A list or mapping takes a line for each entry; what is None or empty is left out."""
    lists = {label: _lines(value) for label, value in named.items()}
    return {label: lines for label, lines in lists.items() if lines and lines[0] is not None}


def _lines(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [f"{name}: {entry}" for name, entry in value.items()]
    return list(value) if isinstance(value, list | tuple) else [value]
