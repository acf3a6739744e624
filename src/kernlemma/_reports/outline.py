"""The order in which a referee reads: root errors, what is no error, and then the rest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .._ledger.claim import SEVERITIES, Entry, Outcome, Severity

_GRAVEST_FIRST = (*SEVERITIES, None)


@dataclass(frozen=True)
class Root:
    """An error, and the refuted statements that inherit it."""

    entry: Entry
    heirs: tuple[Entry, ...]

    @property
    def members(self) -> tuple[Entry, ...]:
        return (self.entry, *self.heirs)

    @property
    def severity(self) -> Severity | None:
        """An error is as grave as the worst that it does."""
        return min((each.severity for each in self.members), key=_GRAVEST_FIRST.index)


@dataclass(frozen=True)
class Outline:
    """Each claim is in just one part. Within a part, or a severity, the source's order is kept."""

    roots: tuple[Root, ...]
    apart: tuple[Entry, ...]
    rest: tuple[Entry, ...]

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> "Outline":
        return cls.given({outcome.entry: outcome.result.verdict for outcome in outcomes})

    @classmethod
    def given(cls, verdicts: Mapping[Entry, str | None]) -> "Outline":
        errors = {
            e.id: e for e, verdict in verdicts.items() if verdict == "refuted" and not e.aside
        }
        families: dict[Entry, list[Entry]] = {}
        for entry in errors.values():
            root = _root(entry, errors)
            families.setdefault(root, []).extend([entry] * (entry != root))
        roots = [Root(root, tuple(heirs)) for root, heirs in families.items()]
        return cls(
            tuple(sorted(roots, key=lambda root: _GRAVEST_FIRST.index(root.severity))),
            tuple(entry for entry in verdicts if entry.aside),
            tuple(entry for entry in verdicts if not entry.aside and entry.id not in errors),
        )


def _root(entry: Entry, errors: Mapping[str, Entry]) -> Entry:
    """The last of its chain of causes that is refuted here. A circle has no root but itself."""
    chain = [entry]
    while cause := errors.get(chain[-1].cause or ""):
        if cause in chain:
            return cause
        chain.append(cause)
    return chain[-1]
