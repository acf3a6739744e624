"""A run as a referee reads it: what survives, what is wrong, and what each error touches."""

from dataclasses import dataclass

from .._ledger.claim import CORRECTED, SEVERITIES, Outcome, Severity
from .._ledger.runner import Run


@dataclass(frozen=True)
class Erratum:
    outcome: Outcome
    correction: Outcome | None  # only one that holds
    related: tuple[str, ...]  # what holds under its id, or else corrects the statement above it
    touches: tuple[str, ...]  # the ids that rest on it, directly or not


class Overview:
    def __init__(self, run: Run) -> None:
        self.outcomes = {outcome.entry.id: outcome for outcome in run.outcomes}

    def users(self, id: str) -> list[str]:
        """The claims that rest on this one directly."""
        return [other for other, outcome in self.outcomes.items() if id in outcome.entry.rests_on]

    def touches(self, id: str) -> tuple[str, ...]:
        reached, queue = {id}, [id]
        while queue:
            new = set(self.users(queue.pop())) - reached
            reached |= new
            queue += new
        return tuple(other for other in self.outcomes if other in reached - {id})

    def correction(self, id: str) -> Outcome | None:
        found = self.outcomes.get(f"{id}/{CORRECTED}")
        return found if found and found.result else None

    def _related(self, id: str) -> tuple[str, ...]:
        holding = [other for other, outcome in self.outcomes.items() if outcome.result]
        above = f"{id.rpartition('/')[0]}/{CORRECTED}"
        under = [other for other in holding if other.startswith(f"{id}/")]
        return tuple(under or [other for other in holding if other == above])

    def errata(self) -> dict[Severity | None, list[Erratum]]:
        """The refuted claims, the gravest kind first."""
        groups: dict[Severity | None, list[Erratum]] = {kind: [] for kind in (*SEVERITIES, None)}
        for id, outcome in self.outcomes.items():
            if outcome.result.verdict == "refuted":
                erratum = Erratum(outcome, self.correction(id), self._related(id), self.touches(id))
                groups[outcome.entry.severity].append(erratum)
        return {severity: group for severity, group in groups.items() if group}

    def standing(self) -> list[Outcome]:
        """What holds, but for the corrections of errata."""
        errata = [each for group in self.errata().values() for each in group]
        corrections = {each.correction.entry.id for each in errata if each.correction}
        return [o for id, o in self.outcomes.items() if o.result and id not in corrections]

    def mended(self) -> list[Outcome]:
        """The corrections that hold, of misprints and gaps: a false result does not survive."""
        slips = [each for kind, group in self.errata().items() if kind != "false" for each in group]
        corrections = {each.correction.entry.id for each in slips if each.correction}
        return [outcome for id, outcome in self.outcomes.items() if id in corrections]

    def undecided(self) -> list[Outcome]:
        return [o for o in self.outcomes.values() if o.result.verdict == "inconclusive"]

    def surprises(self) -> list[Outcome]:
        """The claims that declared a verdict, and got another."""
        return [o for o in self.outcomes.values() if o.entry.expected and not o.as_expected]
