"""Proofs that are a run of steps, each of which leaves conditions and adds to the facts."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from ..._base.budget import within
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._expr.logic import negation
from ..._expr.tree import Expr, make, subtrees
from ..drafts import Draft
from ..limits import ABOUT_LIMITS
from ..prover import RING, Prover, Settled, by, effort, evident, prove, unrestricted, view

ABOUT_INTEGRALS = ("integral", "integrable")
_TOPICS = {
    **dict.fromkeys(ABOUT_INTEGRALS, "integrals"),
    **dict.fromkeys(ABOUT_LIMITS, "limits"),
    **dict.fromkeys(("apply", "diff", "differentiable"), "functions"),
}
_WORK_FOR_A_QUESTION = 12_000


class Case(Exception):
    """No headway can be made until it is known whether this formula holds."""

    def __init__(self, formula: Expr) -> None:
        self.formula = formula


def in_cases(goal: Goal, attempt: Prover) -> Proof | None:
    try:
        return attempt(goal)
    except Case as case:
        known = {case.formula, negation(case.formula)} & set(goal.facts)
        if known:
            return None
        raise Settled(by(goal, "cases", on=case.formula)) from None


def mentions(tree: Expr, ops: Iterable[str]) -> bool:
    return not set(ops).isdisjoint(part.op for part in subtrees(tree))


def integrals_in(*trees: Expr) -> list[Expr]:
    """Those that stand in the open, or whose convergence does; the innermost first."""
    parts = (p for p in subtrees(*trees, inside=False) if p.op in ABOUT_INTEGRALS)
    return list(dict.fromkeys(make("integral", *p.args) for p in parts if not p.type.random))


def standing(goal: Goal) -> list[Expr]:
    """The integrals whose values the goal speaks of."""
    parts = subtrees(goal.claim, *goal.facts, inside=False)
    return [part for part in parts if part.op == "integral" and not part.type.random]


def forgetting(goal: Goal, unwanted: Callable[[Expr], bool], then: Prover = prove) -> Proof | None:
    kept = [place for place, fact in enumerate(goal.facts) if not unwanted(fact)]
    return then(goal) if len(kept) == len(goal.facts) else by(goal, "only", then, facts=kept)


def rewritten(goal: Goal, old: Expr, new: Expr, then: Prover = prove) -> Proof | None:
    """By an equation that is evident, and is then forgotten."""
    stale = make("=", old, new), make("=", new, new)

    def rest(after: Goal) -> Proof | None:
        return forgetting(after, lambda fact: fact in stale or fact is after.facts[-1], then)

    return by(goal, "rewrite", [evident, rest], old=old, new=new)


def as_numbers(goal: Goal, op: str, then: Prover = prove) -> Proof | None:
    """Go on with a symbol for each such part, and with the facts that are about numbers alone."""
    facts = [fact for fact in goal.facts if fact.op not in ("forall", "integrable")]
    parts = [p for p in subtrees(goal.claim, *facts, inside=False) if p.op in (op, "diff")]
    algebra = Algebra([f for f in facts if not _topics(f)], parts)
    changes = [(part, algebra.tree(algebra(part))) for part in reversed(parts)]
    changes = [(old, new) for old, new in changes if old != new]
    atoms = [atom for atom in algebra.atoms.values() if atom.op == op and not atom.type.random]

    def changed(goal: Goal, k: int) -> Proof | None:
        if changes[k:]:
            return rewritten(goal, *changes[k], lambda g: changed(g, k + 1))
        return named(goal, sorted(atoms, key=lambda atom: -atom.size))

    def named(goal: Goal, terms: Sequence[Expr]) -> Proof | None:
        if terms:
            return by(goal, "name", lambda g: unnamed(g, terms[1:]), term=terms[0], stem="z")
        return forgetting(goal, lambda fact: not _topics(fact) <= _topics(goal.claim), then)

    def unnamed(goal: Goal, terms: Sequence[Expr]) -> Proof | None:
        return forgetting(goal, lambda fact: fact is goal.facts[-1], lambda g: named(g, terms))

    return changed(goal, 0)


def condition(goal: Goal) -> Proof | None:
    """A rule's condition. Facts on other topics seldom help, and keep points from being tested."""
    if goal.claim.op == "and" and goal.claim.args:
        return evident(goal) or by(goal, "split", condition)
    with unrestricted(effort() > 1 or mentions(goal.claim, ABOUT_LIMITS)):
        return forgetting(goal, lambda f: _is_a_value(f) or not _topics(f) <= _topics(goal.claim))


def _is_a_value(fact: Expr) -> bool:
    """Of an integral that an earlier step has worked out."""
    return fact.op == "=" and fact.args[0].op == "integral" and not mentions(fact, ["apply"])


@lru_cache(maxsize=4096)
def _topics(tree: Expr) -> frozenset[str]:
    found = frozenset([_TOPICS[tree.op]] if tree.op in _TOPICS else []).union(
        *map(_topics, tree.args)
    )
    return found | {"functions"} if "integrals" in found else found


def holds(goal: Goal, *formulas: Expr) -> bool:
    for formula in formulas:
        own = _topics(formula)
        facts = tuple(fact for fact in goal.facts if _topics(fact) <= own)
        truth = view(asked := Goal(goal.symbols, facts, formula)).truth(formula)
        if truth is None:
            truth = bool(within(_WORK_FOR_A_QUESTION * effort(), lambda g=asked: condition(g)))
        if not truth:
            return False
    return True


def settled(goal: Goal, formula: Expr) -> bool:
    """Whether it holds or fails. If that is open, it is a case to be taken."""
    if holds(goal, formula):
        return True
    if not formula.free or holds(goal, negation(formula)):
        return False
    raise Case(formula)


class Script(Draft):
    """A draft whose steps leave conditions that are all proved in one way."""

    def step(self, rule: str, how: Prover = condition, /, **parameters: object) -> bool:  # type: ignore[override]
        """For a rule that keeps the claim in its last goal."""
        left = []

        def route(goal: Goal) -> Proof | None:
            if goal.claim is not self.goal.claim:
                return how(goal)
            left.append(goal)
            return RING  # until the draft is closed

        if proof := by(self.goal, rule, route, **parameters):
            self.goal = left[-1]
            self.steps.append(proof)
        return bool(proof)

    def put(self, old: Expr) -> Proof | None:
        """Go on with what the last fact says that the tree is equal to."""
        return self.close(lambda goal: rewritten(goal, old, goal.facts[-1].args[1]))

    def have(self, lemma: Expr, how: Prover = condition) -> bool:
        return lemma in self.goal.facts or self.step("have", how, fact=lemma)
