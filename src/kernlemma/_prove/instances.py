"""Instances of the facts with `forall`, at the terms of a goal."""

from collections.abc import Sequence
from itertools import islice, product

from .._checker.goal import Goal, Proof
from .._checker.logic import fits, instance
from .._expr.arithmetic import ZERO
from .._expr.logic import conjuncts
from .._expr.tree import Expr, substitute, subtrees
from .prover import DIRECT, by, tactic, view

_MOST = 60


@tactic(DIRECT + 5, nesting=2)
def quantified_facts(goal: Goal) -> Proof | None:
    found = forall_instances(goal)
    return by(goal, "use", instances=found) if found else None


def forall_instances(goal: Goal) -> list[list[Expr]]:
    """Those that are new, of the ones in which a sequence or a function meets the goal's terms."""
    ground = [part for part in subtrees(goal.claim, *goal.facts, inside=False) if _is_call(part)]
    found = []
    for fact in view(goal).literals:
        variables, body = _variables(fact)
        choices = [_matches(x, variables, body, ground, goal) for x in variables]
        for terms in islice(product(*choices), _MOST) if variables else ():
            if not set(conjuncts(instance(fact, terms))) <= set(goal.facts):
                found.append([fact, *terms])
    return found[:_MOST]


def _is_call(part: Expr) -> bool:
    return part.op in ("index", "apply", "entry")


def _variables(fact: Expr) -> tuple[list[Expr], Expr]:
    variables, body = [], fact
    while fact.op == "forall":
        variables.append(fact.args[1])
        fact = fact.args[0]
        while fact.op in ("or", "and") and fact.args:
            fact = fact.args[-1]
    return variables, body


def _matches(
    x: Expr, variables: Sequence[Expr], body: Expr, ground: Sequence[Expr], goal: Goal
) -> list[Expr]:
    algebra, found = view(goal), []
    bound = {variable.name for variable in variables}
    patterns = [part for part in subtrees(body) if _is_call(part) and x.name in part.free]
    for pattern, term in product(patterns, ground):
        if pattern.args[0] != term.args[0] or len(pattern.args) != len(term.args):
            continue
        for wanted, given in zip(pattern.args[1:], term.args[1:], strict=True):
            if wanted == x:
                found.append(given)
            elif wanted.free & bound == {x.name} and wanted.op == "add" and x in wanted.args:
                found.append(algebra.tree(algebra(given - substitute(wanted, {x.name: ZERO}))))
            elif x.name in wanted.free and wanted.op == given.op:
                found += given.args
    if not patterns:
        found = [s for s in subtrees(goal.claim, inside=False) if s.name in goal.claim.free]
    return [term for term in dict.fromkeys(found) if fits(term, x.type)]
