"""Replaying the certificates in a saved result. No claim file is run, and nothing is searched."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _procedures  # noqa: F401
from .._base.errors import Inconclusive, InputError
from .._base.files import read_json
from .._base.result import VERDICTS
from .._checker.goal import Rejected, need
from .._checker.replay import replay
from .claim import FORMAT


@dataclass
class Recheck:
    checked: int = 0  # results whose certificates were replayed, whether or not they held
    failed: list[str] = field(default_factory=list)
    uncertified: list[str] = field(default_factory=list)  # proved, with no certificate
    reasons: dict[str, str] = field(default_factory=dict)  # for each that failed
    statements: dict[str, list[str]] = field(default_factory=dict)  # for each that held
    trusts: list[str] = field(default_factory=list)


def recheck(path: Path) -> Recheck:
    found = Recheck()
    for id, record in _records(path):
        if record.get("certificate") is None:
            found.uncertified += [id] * (record["verdict"] == "proved")
            continue
        found.checked += 1
        try:
            parts = list(_parts(record["certificate"], record["verdict"]))
            trusts = {name for part in parts for name in _replayed(part)}
            named = record.get("trusts") or []
            need(
                isinstance(named, list) and all(t in named for t in trusts),
                "it trusts more than it says",
            )
        except (Rejected, RecursionError) as error:
            found.failed.append(id)
            found.reasons[id] = str(error)
        else:
            found.statements[id] = list(map(_sentence, parts))
            found.trusts = sorted({*found.trusts, *trusts})
    return found


def _records(path: Path) -> list[tuple[str, Mapping[str, Any]]]:
    def bad(cause: str) -> InputError:
        return InputError(f"{path} is not a result, which --json prints: {cause}")

    data = read_json(path, bad)
    if not isinstance(data, dict) or not (
        "verdict" in data or isinstance(data.get("claims"), list)
    ):
        raise bad('it has neither a "verdict" nor a list of "claims"')
    if data.get("format", FORMAT) != FORMAT:
        raise bad(f'its "format" is {json.dumps(data["format"])}, not {FORMAT}')
    records = data["claims"] if "verdict" not in data else [data]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or record.get("verdict") not in VERDICTS:
            raise bad(f"result {number} has no verdict")
    return [(str(record.get("id", path.name)), record) for record in records]


def _parts(certificate: Any, verdict: str) -> Iterator[Mapping[str, Any]]:
    need(isinstance(certificate, dict), "the certificate is not an object")
    need(certificate.get("verdict") == verdict, f"the certificate is not one of {verdict!r}")
    if "parts" not in certificate:
        yield certificate
        return
    parts = certificate["parts"]
    need(
        isinstance(parts, list) and parts and "statement" not in certificate, "its parts are amiss"
    )
    for part in parts:
        yield from _parts(part, verdict)


def _replayed(certificate: Mapping[str, Any]) -> tuple[str, ...]:
    if not str(certificate.get("statement")).startswith("is_kernel("):
        return replay(certificate)
    from .._measure.kernel.replay import replay as replay_kernel

    try:
        return replay_kernel(certificate)
    except (ValueError, Inconclusive) as error:
        raise Rejected(str(error)) from None


def _sentence(certificate: Mapping[str, Any]) -> str:
    context = (
        f"; {key} {'; '.join(certificate[key])}"
        for key in ("let", "assume", "limit", "uniform")
        if certificate.get(key)
    )
    return f"{certificate['verdict']}: {certificate['statement']}{''.join(context)}"
