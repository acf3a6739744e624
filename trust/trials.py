"""Choose changes by the seed, and put each to its oracle and then to its check."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from random import Random
from typing import NamedTuple

from kernlemma import Inconclusive, InputError
from kernlemma._base.settings import Settings, using

from . import changes, properties
from .calls import Call, statements
from .changes import ERRORS, REWRITING, Change
from .oracles import still_true
from .reasons import STILL_TRUE

EACH_ERROR, REWRITINGS = 1, 2  # for each claim


class Trial(NamedTuple):
    seed: int
    claim: str
    check: str
    kind: str
    what: str
    number: int  # among the claim's changes


class Outcome(NamedTuple):
    trial: Trial
    verdict: str
    evidence: str
    set_aside: str | None = None  # why the statement is not wrong after all

    @property
    def is_wrong(self) -> bool:
        """Whether the check gave a verdict that it must never give."""
        if self.trial.kind == REWRITING:
            return self.verdict == "refuted"
        return not self.set_aside and self.verdict in ("proved", "supported")


@cache
def candidates(seed: int, id: str) -> list[tuple[Call, Change]]:
    calls = statements(id)
    if rates := [call for call in calls if call.check == "rate"]:
        # One case, whose solves its changes share. The other calls only test hypotheses.
        calls = [Random(f"{seed} {id}").choice(rates)]
    if tried := [call for call in calls if call.check == "for_all"]:
        return [(tried[0], change) for change in properties.changes(id, tried)]
    return [(call, change) for call in calls for change in changes.changes(call)]


def plan(seed: int, id: str, every: bool = False) -> list[Trial]:
    """Some changes of each kind that a claim allows. No check runs, so no verdict has a say."""
    found = list(enumerate(candidates(seed, id)))
    Random(f"{seed} {id}").shuffle(found)

    def of_kind(kind: str) -> Iterator[Trial]:
        made: list[object] = []
        for number, (call, change) in found:
            if change.kind != kind:
                continue
            # Two edits of a source always differ, and building one takes long.
            if (new := number if call.check == "for_all" else change.made()) not in (call, *made):
                made.append(new)
                yield Trial(seed, id, call.check, kind, change.what, number)

    counts = dict.fromkeys(ERRORS, EACH_ERROR) | {REWRITING: REWRITINGS}
    return [t for kind in counts for t in islice(of_kind(kind), None if every else counts[kind])]


def set_aside(trial: Trial) -> str | None:
    if trial.kind == REWRITING:
        return None
    if trial.check == "for_all":
        return STILL_TRUE.get(trial.claim, {}).get(trial.what)
    return still_true(_statement(trial))


def run(trial: Trial) -> Outcome:
    reason = set_aside(trial)
    try:
        with using(Settings(seed=trial.seed)):
            result = _statement(trial)()
    except (InputError, Inconclusive) as error:
        return Outcome(trial, "inconclusive", str(error), reason)
    return Outcome(trial, result.verdict, "".join(result.evidence[:1]), reason)


def outcomes(id: str, seed: int, every: bool = False) -> list[Outcome]:
    return [run(trial) for trial in plan(seed, id, every)]


def _statement(trial: Trial) -> Call:
    return candidates(trial.seed, trial.claim)[trial.number][1].made()
