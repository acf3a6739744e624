"""How the claims of a run bear on each other: corrections, and what each error touches."""

from .._ledger.claim import CORRECTED, Outcome
from .._ledger.runner import Run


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

    def related(self, id: str) -> tuple[str, ...]:
        """What holds under this id, or else corrects the statement above it."""
        holding = [other for other, outcome in self.outcomes.items() if outcome.result]
        above = f"{id.rpartition('/')[0]}/{CORRECTED}"
        under = [other for other in holding if other.startswith(f"{id}/")]
        return tuple(under or [other for other in holding if other == above])

    def surprises(self) -> list[Outcome]:
        """The claims that declared a verdict, and got another."""
        return [o for o in self.outcomes.values() if o.entry.expected and not o.as_expected]
