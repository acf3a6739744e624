"""Tactics that show that given sequences meet the facts of a statement."""

from .._checker.goal import Goal, Proof
from .._checker.recursion import recurrences_among
from .._expr.logic import conjuncts, is_comparison
from .._expr.tree import INTEGER, Expr, alike, subtrees
from .._search.continuation import clipped
from .._search.unrolling import is_endless
from .drafts import Draft
from .entries import is_quantified
from .prover import Settled, by, evident, prove, tactic


@tactic(0, nesting=1)
def given_sequences(goal: Goal) -> Proof | None:
    """Each part of the claim by itself: by evaluation, but for the tail of an endless one."""
    if not all(each.type.entry for each in goal.symbols.values()):
        return None
    given = {rule.sequence.name for rule in recurrences_among(goal.facts)}
    parts = subtrees(goal.claim)
    if given != goal.symbols.keys() or not (given or any(map(is_quantified, parts))):
        return None

    def part(own: Goal) -> Proof | None:
        if alike(own.claim) in map(alike, goal.facts):
            return Draft(own).keep(lambda fact: alike(fact) == alike(own.claim)).close(evident)
        cheap = (fact for fact in own.facts if any(p.op == "summable" for p in conjuncts(fact)))
        return Draft(own).keep({*goal.facts, *cheap}.__contains__).close(_part)

    proof = by(goal, "split", part) if goal.claim.op == "and" else part(goal)
    if not proof and not goal.facts and goal.claim.op == "and":
        raise Settled(None)
    return proof


def _evaluated(goal: Goal) -> Proof | None:
    return by(goal, "unroll") if goal.symbols else by(goal, "evaluate", digits=120)


def _part(goal: Goal) -> Proof | None:
    claim = goal.claim
    if not is_endless(claim):
        return _evaluated(goal) or prove(goal)
    if not is_quantified(claim) or is_endless(claim.args[0]):
        return prove(goal)
    firsts = (rule.first for rule in recurrences_among(goal.facts))
    last = max([0, *special_indices(claim, *goal.facts), *firsts]) + 2
    draft, head = Draft(goal), clipped(claim, last)
    if not draft.have(head, _evaluated):
        return prove(goal)
    t = draft.goal.introducing(claim.args[1].name, INTEGER)[1]
    draft.step("split")
    if draft.goal.claim.op == "or":
        draft.step("split")

    def early(case: Goal) -> Proof | None:
        return by(case, "use", lambda g: evident(g) or prove(g), instances=[[head, t]])

    draft.step("cases", [early], on=t <= last)
    return draft.keep(lambda fact: fact != head).close(prove)


def special_indices(*trees: Expr) -> list[int]:
    """Those that a table of entries names."""
    conditions = [c for p in subtrees(*trees) if p.op == "piecewise" for c in p.args[1::2]]
    sides = [side for c in conditions if is_comparison(c) for side in c.args]
    return [int(side.value) for side in sides if side.value is not None and side.type == INTEGER]
