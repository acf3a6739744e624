"""Results as plain JSON data: format 1."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from .._ledger.claim import FORMAT, Entry, Outcome

if TYPE_CHECKING:
    from .._ledger.baseline import Comparison
    from .._ledger.runner import Run
    from .._solvers.solve import Solution


def dumps(record: Any) -> str:
    return json.dumps({"format": FORMAT, **plain(record)}, indent=1, allow_nan=False)


def plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float):
        return value if value - value == 0 else None
    return value if value is None or isinstance(value, int) else str(value)


def entry_record(entry: Entry) -> dict[str, Any]:
    return _entry_record(entry, entry.expected)


def _entry_record(entry: Entry, verdict: str | None) -> dict[str, Any]:
    """Whatever is refuted has a cause: the error that it inherits, or else itself."""
    cause = (entry.cause or entry.id) if verdict == "refuted" else None
    return _applicable(plain(entry) | {"cause": cause}, "expected")


def comparison_record(comparison: "Comparison | None") -> dict[str, Any]:
    """A run that strengthens nothing has just the keys that it was released with."""
    if comparison is None:
        return {}
    record = plain(comparison)
    if not comparison.strengthened:
        del record["strengthened"]
    return {"baseline": record}


def outcome_record(outcome: Outcome) -> dict[str, Any]:
    result = _applicable(plain(outcome.result), "basis", "evidence")
    result.pop("plots", None)
    return _entry_record(outcome.entry, outcome.result.verdict) | result


def run_record(run: "Run") -> dict[str, Any]:
    return {
        "seed": run.settings.seed,
        "thorough": run.settings.thorough,
        "problem": run.problem,
        "claims": [outcome_record(outcome) for outcome in run.outcomes],
    }


def solution_record(solution: "Solution") -> dict[str, Any]:
    """High-precision numbers become decimal strings, with only the digits that are right."""
    from mpmath import nstr

    def decimal(value: Any, digits: int = solution.digits) -> str | None:
        return None if value is None else nstr(value, digits, strip_zeros=False) if value else "0"

    record = plain(solution) | {
        "predictions": [decimal(value) for value in solution.predictions],
        "norm": decimal(solution.norm),
        "objective": decimal(solution.objective),
        "gap": decimal(solution.gap, 2),
    }
    return _applicable(record, "predictions")


def _applicable(record: dict[str, Any], *always: str) -> dict[str, Any]:
    return {key: v for key, v in record.items() if key in always or v not in (None, [], {})}
