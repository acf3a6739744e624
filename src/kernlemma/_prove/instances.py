"""Instances of the facts with `forall`, and of the table of theorems, at the terms of a goal."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product

from .._checker.goal import Goal, Proof
from .._checker.logic import fits, instance
from .._checker.theorems import cited
from .._expr.arithmetic import ONE, PI, ZERO
from .._expr.logic import conjuncts, gap, is_comparison
from .._expr.tree import Expr, make, substitute, subtrees
from .prover import ALGEBRAIC, ANALYTIC, DIRECT, by, evident, having, tactic, up_to, view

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


@tactic(ALGEBRAIC + 2, 80_000, nesting=1)
def theorems(goal: Goal) -> Proof | None:
    found = list(islice(dict.fromkeys(_theorem_instances(goal)), _MOST))
    found = [each for each in found if not view(goal).holds(cited(each[0], each[1:]))]
    return by(goal, "theorem", up_to(ALGEBRAIC), instances=found) if found else None


def _theorem_instances(goal: Goal) -> Iterator[tuple]:  # type: ignore[type-arg]
    algebra = view(goal)
    written = subtrees(goal.claim, *algebra.literals, inside=False)
    parts = [
        p
        for p in dict.fromkeys([*written, *algebra.atoms.values()])
        if p.type.is_scalar and not p.type.random
    ]

    def arguments(op: str) -> list[Expr]:
        return [part.args[0] for part in parts if part.op == op][:5]

    powers = [part.args for part in parts if part.op == "pow" and part.args[1].value is None]
    exponents = (
        arguments("exp") + [e * make("log", b) for b, e in powers if algebra.holds(b > 0)][:3]
    )
    for u in exponents:
        yield from (("exp above its tangents", u, ZERO), ("exp above its tangents", ZERO, u))
    for u in arguments("log"):
        yield from (("log below its tangents", u, ONE), ("log below its tangents", ONE, u))
    for u, v in permutations(exponents, 2):
        yield from (("exp increases", u, v), ("exp above its tangents", u, v))
    for u, v in permutations(arguments("log"), 2):
        yield from (("log increases", u, v), ("log below its tangents", u, v))
    for u, v in product(arguments("log"), exponents):
        yield from (("log increases", make("exp", v), u), ("log increases", u, make("exp", v)))
    for base, exponent in powers:
        if exponent.type.kind == "integer":
            yield "Bernoulli", base, exponent
            if not algebra.holds(base >= 0):
                yield "size of a power", base, exponent
        yield from (("convex power", base, ONE, exponent), ("concave power", base, ONE, exponent))
    roots = [part.args for part in parts if part.op == "pow" and part.args[1].type.kind == "real"]
    roots += [(u, ONE / 2) for u in arguments("sqrt") if goal.claim.op != "="]
    for (u, p), (v, q) in permutations(dict.fromkeys([*powers, *roots]), 2):
        if p == q:
            yield "powers increase", u, v, p
    for u in arguments("sin"):
        yield from (("sine is positive", u), ("sine is short", u, ZERO))
    for u in arguments("cos"):
        yield "sine is positive", u + PI / 2
    for u, v in permutations(arguments("sin"), 2):
        yield "sine is short", u, v
    for u, v in permutations(arguments("cos"), 2):
        yield "sine is short", u + PI / 2, v + PI / 2
    for u, v in permutations(arguments("gamma"), 2):
        if algebra.holds(make("=", u + v, 1)):
            yield "reflection of gamma", u
        if algebra.holds(make("=", v - u, ONE / 2)):
            yield "duplication of gamma", u
    yield from (("Lambert's equation", u) for u in arguments("lambertw"))
    yield from (("tail of the error function", u) for u in arguments("erfc"))
    yield from (
        ("Pascal", p.args[0] - 1, p.args[1] - 1)
        for p in parts
        if p.op == "binomial" and p.args[1].type.kind == "integer"
    )


@tactic(ANALYTIC - 20, 60_000, nesting=1)
def equal_angles(goal: Goal) -> Proof | None:
    """Two angles are equal if the sine of their difference is 0, and they are less than pi apart."""
    if goal.claim.op != "=" or not is_comparison(goal.claim):
        return None
    algebra = view(goal)
    difference = algebra(gap(goal.claim))
    if not any(atom.op in ("atan", "asin") for atom in algebra.atoms.values()):
        return None
    for scale in (1, 2, 3, 4):
        angle = algebra.tree(algebra.scaled(difference, scale))
        lemmas = [make("=", make("sin", angle), 0), angle > -PI, angle < PI]

        def cite(known: Goal, angle: Expr = angle) -> Proof | None:
            return by(known, "theorem", evident, instances=[["zeros of the sine", angle]])

        if proof := having(goal, lemmas, cite):
            return proof
    return None
