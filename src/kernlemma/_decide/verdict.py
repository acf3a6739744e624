"""From a statement to its verdict: search, prove, and let the checker replay what was found."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import flint

from .._base.budget import deadline, within
from .._base.errors import Inconclusive, InputError
from .._base.result import Result
from .._checker.goal import Json, Proof, Rejected, hypothetical
from .._checker.replay import BITS, replay
from .._expr.conditions import required
from .._expr.logic import FALSE
from .._expr.statement import Source, Statement, read
from .._prove.prover import LAST, by, opened, prove, searching
from .._search.candidates import SEARCHES, Candidate, Findings
from . import wording

# Checks for a whole kind of statement, such as orders. Each gives None for other kinds.
DECIDERS: list[Callable[[Statement], Result | None]] = []
_SEARCH_WORK = 15_000, 60_000, 300_000  # by level
_one_at_a_time = threading.RLock()  # Arb's precision and the budget belong to the process.


@dataclass(frozen=True)
class Effort:
    work: float
    scale: float = 1  # of each tactic's own budget
    procedures: bool = True
    ceiling: int = LAST


GLANCE = Effort(400_000, ceiling=3)
PLAIN, USUAL, HARD = Effort(220_000, procedures=False), Effort(220_000), Effort(600_000, 5)
_GUESSES = {1: Effort(6000, ceiling=3), 2: Effort(30_000)}  # for a candidate that is not sure


@contextmanager
def working(seconds: float) -> Iterator[None]:
    limit = sys.getrecursionlimit()
    with _one_at_a_time, flint.ctx.workprec(BITS), deadline(seconds):
        sys.setrecursionlimit(max(limit, 5000))
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def decide(source: Source, seconds: float) -> Result:
    from .repair import repair

    statement, result = read(source, typed=False), None
    try:
        with working(seconds):
            result = next(filter(_is_result, (each(statement) for each in DECIDERS)), None)
            if result is None:
                inquiry = Inquiry(statement)
                result = inquiry.verdict()
                if inquiry.counterexample:
                    result = replace(result, repair=repair(statement, inquiry.counterexample))
    except Inconclusive as error:
        result = wording.undecided(statement, str(error)) if result is None else result
    return replace(result, reading=result.reading or source.statement.strip())


def _is_result(result: Result | None) -> bool:
    return result is not None


def certified(
    statement: Statement, verdict: str, proof: Proof
) -> tuple[dict[str, Json], tuple[str, ...]]:
    """The certificate, once the checker has replayed it from its text, and what it trusts."""
    source = statement.source
    certificate: dict[str, Json] = {
        "verdict": verdict,
        "statement": source.statement,
        "let": list(source.let),
        "assume": list(source.assume),
        **({"limit": list(source.limit), "uniform": list(source.uniform)} if source.limit else {}),
        "proof": proof,
    }
    try:
        return certificate, replay(certificate)
    except Rejected as error:
        raise Inconclusive(f"the checker refused the argument that was found: {error}") from None


def attempted(effort: Effort, attempt: Callable[..., Proof | None]) -> Proof | None:
    with searching(effort.scale, effort.procedures, effort.ceiling):
        return within(effort.work, attempt)


def accepted(statement: Statement, candidate: Candidate, effort: Effort) -> Proof | None:
    """The proof that a candidate is a counterexample."""
    return attempted(
        effort, lambda: opened(statement, "refuted", candidate.rule, **candidate.parameters)
    )


@dataclass
class Inquiry:
    statement: Statement
    findings: Findings = field(default_factory=Findings)
    counterexample: Candidate | None = None
    _refutation: Proof | None = None

    def verdict(self) -> Result:
        """A cheap search comes before each costly proof. It is also a check on the checker."""
        proof = None
        for level, efforts in enumerate([(GLANCE,), (PLAIN, USUAL), (HARD,)]):
            if self.refutes(level) and self.counterexample and self._refutation:
                evidence = certified(self.statement, "refuted", self._refutation)
                return wording.refuted(self.statement, self.counterexample, *evidence)
            if not self.findings.inside and level < 2:
                self.refuse_an_empty_domain(level)
            proof = proof or next(filter(None, map(self.proof, efforts)), None)
            if proof and (self.findings.inside or level):
                evidence = certified(self.statement, "proved", proof)
                return wording.proved(self.statement, self.findings, *evidence)
        for condition in required(self.statement.goal):
            goal = hypothetical(self.statement, condition)
            if not attempted(USUAL, lambda goal=goal: prove(goal)):
                return wording.undecided(self.statement, wording.divergence(condition))
        return wording.unproved(self.statement, self.findings)

    def proof(self, effort: Effort) -> Proof | None:
        then = prove if effort is GLANCE else lambda goal: by(goal, "reorder")
        return attempted(effort, lambda: opened(self.statement, "proved", "statement", then))

    def refutes(self, level: int) -> bool:
        def follow(candidates: Iterator[Candidate]) -> None:
            tried = set()
            for candidate in candidates:
                key = repr((candidate.rule, candidate.parameters))
                if key in tried or not (level or candidate.sure):
                    continue
                tried.add(key)
                effort = Effort(_SEARCH_WORK[level] * 2 / 3) if candidate.sure else _GUESSES[level]
                if proof := accepted(self.statement, candidate, effort):
                    self.counterexample, self._refutation = candidate, proof
                    return
                if candidate.sure:
                    self.findings.doubt = "it seems to fail at a point, but that was not certified"

        for search in SEARCHES:
            if not self._refutation:
                with searching(), suppress(OverflowError):  # Searches are steered by floats.
                    candidates = search(self.statement, self.findings, level)
                    within(_SEARCH_WORK[level], lambda found=candidates: follow(found))
        return bool(self._refutation)

    def refuse_an_empty_domain(self, level: int) -> None:
        goal = hypothetical(self.statement, FALSE)
        if goal.facts and attempted(
            Effort(20_000, ceiling=LAST if level else 3), lambda: prove(goal)
        ):
            raise InputError(wording.emptiness(self.statement))
