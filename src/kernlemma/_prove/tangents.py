"""Logarithms and powers against their tangents, as the step from one index to the next needs."""

from itertools import permutations, product

from .._checker.goal import Goal, Proof
from .._checker.polynomials import generators
from .._checker.theorems import cited
from .._expr.arithmetic import ONE
from .._expr.conditions import defined
from .._expr.logic import gap, is_comparison, negation
from .._expr.tree import make, subtrees
from .bounds import is_false, ratio_of, slack, slope_of
from .drafts import Draft
from .prover import ALGEBRAIC, evident, prove, tactic, up_to, view


@tactic(ALGEBRAIC - 13, 40_000, nesting=1)
def logarithm_of_a_ratio(goal: Goal) -> Proof | None:
    """Join the logarithms into one, and use 1 - 1/r <= log(r) <= r - 1."""
    claim, algebra = goal.claim, view(goal)
    if not is_comparison(claim) or claim.op in ("=", "!="):
        return None
    used = generators(algebra(slack(claim)).top)
    logs = [index for index in used if algebra.atoms[index].op == "log"]
    slopes = [slope_of(algebra, slack(claim), index) for index in logs]
    if not logs or len(logs) > 6 or not all(slopes) or not any(algebra.atoms[i].free for i in logs):
        return None
    for unit in dict.fromkeys(s if algebra.holds(s >= 0) else -s for s in slopes if s):
        powers = [algebra(slope / unit).constant for slope in slopes if slope]
        if not algebra.holds(unit > 0) or not all(p in range(-3, 4) for p in powers):
            continue
        ratio = make(
            "mul", *(algebra.atoms[i].args[0] ** p for i, p in zip(logs, powers, strict=True))
        )
        rest = algebra.tree(algebra(slack(claim) - unit * make("log", ratio)))
        stronger = make(">" + claim.op[1:], rest + unit * (1 - 1 / ratio), 0)
        draft, side = Draft(goal), -1 if claim.op[0] == "<" else 1
        if not is_false(goal.asking(stronger)) and draft.have(stronger, prove):
            draft.step("theorem", instances=[["log below its tangents", 1 / ratio, ONE]])
            terms = [
                [side * stronger.args[0]],
                [side * unit, 1 / ratio - 1 - make("log", 1 / ratio)],
            ]
            return draft.finish("sign", terms=terms)
    return None


@tactic(ALGEBRAIC - 11, 30_000, nesting=1)
def logarithms_of_the_sides(goal: Goal) -> Proof | None:
    """Where a side is an exponential and the facts speak of logarithms."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op in ("=", "!="):
        return None
    powers = (s.op == "exp" or (s.op == "pow" and s.args[1].free) for s in claim.args)
    if not any(powers) or not any(part.op == "log" for part in subtrees(*goal.facts)):
        return None
    small, large = (make("log", side) for side in claim.args[:: 1 if claim.op[0] == "<" else -1])
    draft, lemma = Draft(goal), make("<" + claim.op[1:], small, large)
    if view(goal).holds(*defined(lemma)) and draft.have(lemma, up_to(ALGEBRAIC - 10)):
        draft.step("theorem", instances=[["exp increases", small, large]])
        return draft.close(evident)
    return None


@tactic(ALGEBRAIC - 11, 20_000, nesting=1)
def tangent_of_a_power(goal: Goal) -> Proof | None:
    """Two bases with one unknown exponent, as a sum of powers has at neighbouring indices."""
    claim, algebra = goal.claim, view(goal)
    if not is_comparison(claim) or claim.op not in ("<=", ">="):
        return None
    atoms = (algebra.atoms[i] for p in algebra(gap(claim)) for i in generators(p))
    logs = [p for a in atoms if a.op == "exp" for p in subtrees(a) if p.op == "log" and p.free]
    exponents = [p.args[1] for p in subtrees(claim) if p.op == "pow" and p.args[1].free]
    bases = list(dict.fromkeys(each.args[0] for each in logs))
    for (x, y), z in product(permutations(bases[:2], 2), list(dict.fromkeys(exponents))[:3]):
        for name in ("concave power", "convex power", "negative power"):
            *failures, tangent = cited(name, [x, y, z]).args
            if algebra.holds(*map(negation, failures)) and not algebra.holds(
                make("=", *tangent.args)
            ):
                weight = ratio_of(algebra, slack(claim), slack(tangent)) or -ONE
                side = -1 if claim.op == "<=" else 1
                draft = Draft(goal)
                if algebra.holds(weight >= 0) and draft.step(
                    "theorem", instances=[[name, x, y, z]]
                ):
                    terms = [[side * weight, slack(tangent)]]
                    return draft.finish("sign", terms=terms)
    return None
