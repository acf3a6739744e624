"""Comparing a run with the JSON of an earlier one."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.errors import Inconclusive, InputError
from .._base.files import read_json
from .._base.result import VERDICTS, Result
from .._base.settings import Settings, using
from .discovery import Selection, is_under
from .runner import Run

if TYPE_CHECKING:
    from .._base.workers import Pool

FORMAT = 1  # of all the JSON that the commands print
_PLACE = re.compile(r"(?i)\.(tex|ltx):\d+(/\d+)?$")


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """What a baseline holds of one claim. Witnesses and certificates vary, and are left out."""

    id: str
    verdict: str
    law: str | None
    closed_form: str | None
    file: str | None
    on_request: bool
    statement: str = ""


@dataclass(frozen=True)
class Difference:
    id: str
    field: str  # "claim" if it is missing, else "verdict", "law" or "closed_form"
    before: str | None
    after: str | None
    decided: bool = True  # False where this run could not tell


@dataclass(frozen=True)
class Comparison:
    compared: int
    differences: tuple[Difference, ...]
    new: tuple[str, ...]  # the ids that the baseline lacks
    strengthened: tuple[str, ...] = ()  # those that were supported, and are now proved


@dataclass(frozen=True)
class _Rewriting:
    id: str
    field: str
    before: str
    after: str
    conditions: tuple[str, ...]
    settings: Settings


def read(path: Path, problem: str | None) -> tuple[Earlier, ...]:
    def bad(cause: str) -> InputError:
        return InputError(f"{path} is not a baseline, which `verify --json` writes: {cause}")

    data = read_json(path, bad)
    if not isinstance(data, dict) or not isinstance(data.get("claims"), list):
        raise bad('it has no list of "claims"')
    if data.get("format") != FORMAT:
        raise bad(f'its "format" is {json.dumps(data.get("format"))}, not {FORMAT}')
    if bool(data.get("problem", problem)) != bool(problem):
        made = "without --problem" if problem else f"with --problem {data['problem']}"
        raise InputError(f"{path} was made {made}, so it cannot be compared with this run")
    claims: dict[str, Earlier] = {}
    for number, record in enumerate(data["claims"], start=1):
        if fault := _fault(record):
            raise bad(f"claim {number} {fault}")
        if record["id"] in claims:
            raise bad(f"it lists {record['id']!r} twice")
        texts = {key: record.get(key) for key in ("id", "verdict", "law", "closed_form", "file")}
        claims[record["id"]] = Earlier(
            **texts,
            on_request=record.get("on_request") is True,
            statement=str(record.get("statement")),
        )
    if not claims:
        raise bad("it lists no claims")
    return tuple(claims.values())


def compare(
    baseline: Sequence[Earlier], run: Run, selection: Selection, pool: "Pool"
) -> Comparison:
    now = {outcome.entry.id: outcome.result for outcome in run.outcomes}
    baseline = _moved(baseline, run)
    earlier = [old for old in baseline if old.id in now or _selected(old, baseline, selection)]
    differences, rewritings, strengthened = [], [], []
    for old in earlier:
        if old.id not in now:
            differences.append(Difference(old.id, "claim", old.verdict, None))
        elif (old.verdict, (new := now[old.id]).verdict) == ("supported", "proved"):
            strengthened.append(old.id)
        elif new.verdict != old.verdict:
            decided = new.verdict != "inconclusive"
            differences.append(Difference(old.id, "verdict", old.verdict, new.verdict, decided))
        if old.id not in now or now[old.id].verdict == "inconclusive":
            continue
        for field in ("law", "closed_form"):
            before, after = getattr(old, field), getattr(new, field)
            if before and not after:
                differences.append(Difference(old.id, field, before, None))
            elif before and before != after:
                rewritings.append(
                    _Rewriting(old.id, field, before, after, new.conditions, run.settings)
                )
    for each, same in pool.each(_equivalent, rewritings):
        if same is not True:
            differences.append(
                Difference(each.id, each.field, each.before, each.after, decided=same is False)
            )
    order = {old.id: number for number, old in enumerate(baseline)}
    differences.sort(key=lambda found: (order[found.id], found.field != "verdict", found.field))
    added = tuple(id for id in now if id not in order)
    return Comparison(len(earlier), tuple(differences), added, tuple(strengthened))


def _moved(baseline: Sequence[Earlier], run: Run) -> list[Earlier]:
    """A display with no label has its line for an id. After an edit, its reading finds it."""
    waiting = [o.entry for o in run.outcomes if o.entry.is_display and _PLACE.search(o.entry.id)]
    ids = {}
    for field in ("statement", "id"):
        for old in baseline:
            same = (entry for entry in waiting if getattr(entry, field) == getattr(old, field))
            if old.id not in ids and _PLACE.search(old.id) and (entry := next(same, None)):
                ids[old.id] = entry.id
                waiting.remove(entry)
    lost = {old.id: f"{old.id} (as it was)" for old in baseline if old.id in ids.values()}
    return [replace(old, id=(lost | ids).get(old.id, old.id)) for old in baseline]


def _fault(record: Any) -> str | None:
    if not isinstance(record, dict) or not isinstance(record.get("id"), str):
        return 'has no "id"'
    if record.get("verdict") not in VERDICTS:
        return f'has no "verdict" among {", ".join(VERDICTS)}'
    for key in ("law", "closed_form", "file"):
        if not isinstance(record.get(key), str | None):
            return f'has a "{key}" that is not text'
    return None


def _selected(old: Earlier, baseline: Sequence[Earlier], selection: Selection) -> bool:
    """Whether the command's arguments would have run this claim, were it still there."""
    if any(is_under(old.id, id) for id in selection.ids):
        return True
    if selection.narrowed or old.on_request:
        return False
    paths = [Path(path).resolve() for path in selection.paths]
    if not paths:
        return old.file is None or all(other.file for other in baseline)

    def covered(file: str | None) -> bool:
        return file is not None and any(Path(file).resolve().is_relative_to(p) for p in paths)

    if any(covered(other.file) for other in baseline):
        return covered(old.file)
    # The files have moved since. Know them by their claims; a folder may also have lost one.
    ids = {entry.id for entry in selection.entries}
    files = {other.file for other in baseline if other.id in ids}
    lost = old.file is not None and not Path(old.file).exists() and any(map(Path.is_dir, paths))
    return not files or old.file in files or lost


def _equivalent(each: _Rewriting) -> bool:
    """Whether the two say the same, under the claim's conditions; `Inconclusive` if undecided."""
    same = _same_law if each.field == "law" else _same_closed_form
    try:
        with using(each.settings):
            results = same(each.before, each.after, each.conditions)
    except InputError:  # What cannot be read as mathematics is compared as text.
        return False
    if any(result.verdict == "refuted" for result in results):
        return False
    if not all(results):
        raise Inconclusive("neither shown equal nor shown different")
    return True


def _same_closed_form(before: str, after: str, conditions: Sequence[str]) -> list[Result]:
    from .._decide.api import identity

    olds, news = _items(before), _items(after)
    if len(olds) != len(news):
        raise InputError("the lists differ in length")
    results = []
    for old, new in zip(olds, news, strict=True):
        if old != new:
            result = identity(old, new)
            if not result:
                with suppress(InputError):  # The conditions of several parts may conflict.
                    result = identity(old, new, assume=_relations(conditions))
            results.append(result)
    return results


def _same_law(before: str, after: str, conditions: Sequence[str]) -> list[Result]:
    """Each is O of the other, towards the limit that the claim's conditions name."""
    from .._decide.rates import rate
    from .._rkhs.formulas import expression

    def names(*trees: Any) -> set[str]:
        return {str(symbol) for tree in trees for symbol in tree.free_symbols}

    limits = [found for text in conditions if (found := re.match(r"(\w+) -> (0|oo)\b", text))]
    free = {limit[1] for limit in limits} or names(expression(before), expression(after))
    where = [
        text
        for text in _relations(conditions)
        if set(re.findall(r"\b[^\W\d]\w*\b(?!\()", text)) - {"pi"} <= free
    ]
    # A factor that is 1 keeps every parameter in the statement, though a law may lack it.
    one = "".join(f"*{name}^0" for name in sorted(free))
    options: dict[str, Any] = {"limit": [limit[0] for limit in limits] or None, "where": where}
    return [rate(f"({a}){one}", b, **options) for a, b in ((before, after), (after, before))]


def _relations(conditions: Sequence[str]) -> list[str]:
    """The conditions that are formulas, and not words."""
    from .._expr.statement import Source, read

    found = []
    for text in conditions:
        with suppress(InputError):
            found.append(read(Source(text)).source.statement)
    return found


def _items(text: str) -> list[str]:
    """Split a list of formulas at the commas that are outside all brackets."""
    depths = accumulate((c in "([") - (c in ")]") for c in text)
    marked = "".join("\n" if c == "," and not d else c for c, d in zip(text, depths, strict=True))
    return [item.strip() for item in marked.split("\n")]
