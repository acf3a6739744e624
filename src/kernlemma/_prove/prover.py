"""The search for a proof. Nothing here is trusted: each step is a rule of the checker.

A tactic takes a goal and gives a proof or None. It builds the proof with `by`, which applies one
rule and proves the goals that are left, by `prove` unless it is told how.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

from .._base.budget import spend, within
from .._checker.algebra import Algebra
from .._checker.goal import OPENINGS, RULES, Goal, Json, Proof, Rule
from .._checker.replay import FAILURES
from .._expr.statement import Statement
from .._expr.tree import Expr

Prover: TypeAlias = Callable[[Goal], Proof | None]
RING: Proof = {"rule": "ring"}
# The ranks of tactics. Those up to a rank are tried by `prove(goal, rank)`.
DIRECT, ALGEBRAIC, ANALYTIC, LAST = 10, 40, 80, 100
_DEEPEST = 40


@dataclass(frozen=True)
class Tactic:
    attempt: Prover
    rank: int
    work: float | None  # for one attempt, at the least effort; None is all that is left
    nesting: int  # how many attempts may be under way at once


@dataclass
class _Search:
    effort: float = 1
    procedures: bool = True
    ceiling: int = LAST
    under_way: list[tuple[Tactic, object]] = field(default_factory=list)
    proofs: dict[object, Proof] = field(default_factory=dict)
    failures: dict[object, tuple[int, int]] = field(default_factory=dict)
    views: dict[object, tuple[Algebra, bool]] = field(default_factory=dict)
    given_up: set[object] = field(default_factory=set)


class Settled(Exception):
    """Raised by a tactic whose reduction loses nothing, so that no other is tried after it."""

    def __init__(self, proof: Proof | None) -> None:
        self.proof = proof


TACTICS: list[Tactic] = []
_searches = [_Search()]


def tactic(
    rank: int, work: float | None = None, nesting: int = _DEEPEST
) -> Callable[[Prover], Prover]:
    def register(attempt: Prover) -> Prover:
        TACTICS.append(Tactic(attempt, rank, work, nesting))
        TACTICS.sort(key=lambda each: (each.rank, each.attempt.__name__))
        return attempt

    return register


@contextmanager
def searching(effort: float = 1, procedures: bool = True, ceiling: int = LAST) -> Iterator[None]:
    """A search that remembers nothing of earlier ones, so that they cannot change its outcome."""
    _searches.append(_Search(effort, procedures, ceiling))
    try:
        yield
    finally:
        _searches.pop()


@contextmanager
def unrestricted(procedures: bool) -> Iterator[None]:
    """For the conditions of a step that every proof of the goal has to take."""
    search = _searches[-1]
    outer = search.ceiling, search.procedures
    search.ceiling, search.procedures = LAST, procedures
    try:
        yield
    finally:
        search.ceiling, search.procedures = outer


def given_up() -> set[object]:
    """What tactics have noted as not worth a second attempt in this search."""
    return _searches[-1].given_up


def depth() -> int:
    """How many tactics are under way, in all searches."""
    return sum(len(search.under_way) for search in _searches)


def effort() -> float:
    return _searches[-1].effort


def ceiling() -> int:
    return _searches[-1].ceiling


def is_repeated(claim: Expr) -> bool:
    """Whether this claim was already the goal of an attempt that led to the present one."""
    earlier = _searches[-1].under_way[:-1]
    return any(isinstance(key, tuple) and key[-1] == claim for _, key in earlier)


def view(goal: Goal, *trees: Expr) -> Algebra:
    """The goal's normal forms, and those of any other trees, shared among the tactics."""
    return _viewed(goal, *trees)[0]


def _viewed(goal: Goal, *trees: Expr) -> tuple[Algebra, bool]:
    views, key = _searches[-1].views, (goal.facts, goal.claim, *trees)
    if key not in views:
        algebra = Algebra(goal.facts, [goal.claim, *trees])
        views[key] = algebra, algebra.holds(goal.claim)
    return views[key]


def evident(goal: Goal) -> Proof | None:
    return RING if _viewed(goal)[1] else None


def prove(goal: Goal, rank: int = LAST) -> Proof | None:
    search = _searches[-1]
    key, outer, depth = (
        (tuple(goal.symbols), goal.facts, goal.claim),
        search.ceiling,
        len(search.under_way),
    )
    rank = min(rank, outer)
    if key in search.proofs:
        return search.proofs[key]
    failed = search.failures.get((key, search.procedures), (-1, 0))
    circular = any(key == other for _, other in search.under_way)
    if circular or depth > _DEEPEST or (failed[0] >= rank and failed[1] <= depth):
        return None
    spend(5)
    search.ceiling = rank
    try:
        for each in TACTICS:
            if each.rank <= rank and sum(t is each for t, _ in search.under_way) < each.nesting:
                proof, last = _attempted(each, goal, key)
                if proof:
                    search.proofs[key] = proof
                    return proof
                if last:
                    break
    finally:
        search.ceiling = outer
    search.failures[key, search.procedures] = rank, depth
    return None


def _attempted(each: Tactic, goal: Goal, key: object) -> tuple[Proof | None, bool]:
    search = _searches[-1]
    search.under_way.append((each, key))
    try:
        if each.work is None:
            return each.attempt(goal), False
        return within(each.work * search.effort, lambda: each.attempt(goal)), False
    except Settled as settled:
        return settled.proof, True
    except (ValueError, ArithmeticError, RecursionError):  # Some tree has no such form or value.
        return None, False
    finally:
        search.under_way.pop()


def up_to(rank: int) -> Prover:
    return lambda goal: prove(goal, rank)


def by(
    goal: Goal, rule: str, then: Prover | Sequence[Prover] = prove, /, **parameters: object
) -> Proof | None:
    """Trees among the parameters are written as text, and read back by the rule."""
    return _step(RULES[rule], goal, rule, then, parameters)


def opened(
    statement: Statement,
    verdict: str,
    rule: str,
    then: Prover | Sequence[Prover] = prove,
    /,
    **parameters: object,
) -> Proof | None:
    """The proof of a certificate, from its first step."""
    return _step(OPENINGS[verdict, rule], statement, rule, then, parameters)


def _step(
    rule: Rule,
    start: Goal | Statement,
    name: str,
    then: Prover | Sequence[Prover],
    parameters: Mapping[str, object],
) -> Proof | None:
    if rule.trusts and not _searches[-1].procedures:
        return None
    written = {key: _written(value) for key, value in parameters.items()}
    try:
        left = rule.apply(start, **written)
    except FAILURES:
        return None
    proofs = []
    for goal, prover in zip(
        left, then if isinstance(then, Sequence) else [then] * len(left), strict=True
    ):
        if (proof := prover(goal)) is None:
            return None
        proofs.append(proof)
    return {"rule": name, **written, **({"then": proofs} if proofs else {})}


def _written(value: object) -> Json:
    if isinstance(value, Mapping):
        return {str(key): _written(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_written, value))
    return value if isinstance(value, int | None) else str(value)


def having(
    goal: Goal, lemmas: Sequence[Expr], then: Prover = prove, how: Prover = prove
) -> Proof | None:
    """Prove each lemma in turn, and then the goal with their help."""
    if not lemmas:
        return then(goal)
    return by(goal, "have", [how, lambda g: having(g, lemmas[1:], then, how)], fact=lemmas[0])


def first(*attempts: Prover) -> Prover:
    return lambda goal: next(filter(None, (attempt(goal) for attempt in attempts)), None)
