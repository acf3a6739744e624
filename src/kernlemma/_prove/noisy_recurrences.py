"""The means of a random recurrence obey recurrences of their own."""

from functools import partial

from .._checker.goal import Goal, Proof
from .._checker.variables import owner, variables
from .._expr.probability import mean
from .._expr.sequences import term_at
from .._expr.tree import Expr, make, replace, subtrees
from .averaging import settle
from .drafts import Draft
from .prover import evident, prove


def recurring_means(goal: Goal) -> Proof | None:
    driven = {fact.args[0] for fact in goal.facts if fact.op == "is_driven"}
    bodies = [p.args[0] for p in subtrees(goal.claim) if p.op in ("E", "Var")]
    draft = Draft(goal)
    for fact in goal.facts if driven else ():
        rule = fact.args[0].args[-1] if fact.op == "forall" and fact.args[0].args else fact
        sides = [x for x in rule.args if rule.op == "=" and x.op == "index" and owner(x) in driven]
        if not sides:
            continue
        x = min(sides, key=lambda side: side.size)
        step = rule.args[rule.args[0] == x]
        own = [replace(b, y, x) for b in bodies for y in variables(b) if owner(y) == owner(x)]
        for body in dict.fromkeys([x, x**2, *own] if x.type.is_scalar else own):
            equation = make("=", mean(body), mean(replace(body, x, step)))
            said = replace(fact, rule, equation) if fact == rule else _like(fact, equation)
            draft.have(said, partial(_by_the_rule, fact, x, step))
    if not draft.steps:
        return None
    return draft.keep(lambda fact: not fact.type.random).close(lambda g: settle(g, prove))


def _like(fact: Expr, conclusion: Expr) -> Expr:
    body, t = fact.args
    return make("forall", make("or", *body.args[:-1], conclusion), t)


def _by_the_rule(fact: Expr, x: Expr, step: Expr, goal: Goal) -> Proof | None:
    draft = Draft(goal)
    if fact.op == "forall":
        draft.step("split")
        t = [*draft.goal.symbols.values()][-1]
        draft.step("split")
        draft.step("use", instances=[[fact, t]])
        x, step = (term_at(make("lambda", each, fact.args[1]), t) for each in (x, step))
    draft.step("rewrite", [evident], old=x, new=step, facts=False)
    return draft.close(evident)
