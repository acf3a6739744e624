"""Instances of the table of theorems, at the terms of a goal."""

from collections.abc import Iterator
from itertools import islice, permutations, product

from .._base.budget import within
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.theorems import cited
from .._expr.arithmetic import ONE, PI, ZERO
from .._expr.logic import gap, is_comparison, negation
from .._expr.tree import Expr, make, subtrees
from .._search.points import looks_false
from .prover import ALGEBRAIC, ANALYTIC, by, evident, having, prove, tactic, up_to, view

_MOST = 60
Instance = tuple[str, *tuple[Expr, ...]]


@tactic(ALGEBRAIC + 2, 25_000, nesting=1)
def theorems(goal: Goal) -> Proof | None:
    return _citing(goal, False)


@tactic(ANALYTIC - 10, 80_000, nesting=1)
def theorems_with_premises(goal: Goal) -> Proof | None:
    return _citing(goal, True)


def _citing(goal: Goal, harder: bool) -> Proof | None:
    """Go on with the conclusions alone: an open premise would cost a case each."""
    instances = list(islice(dict.fromkeys(_theorem_instances(goal)), _MOST))
    facts = [cited(name, terms) for name, *terms in instances]
    if not facts:
        return None
    algebra = Algebra(goal.facts, [goal.claim, *facts])

    def concluded(premises: list[Expr]) -> Proof | None:
        algebra.assume(*premises)
        drawn = {
            each: new
            for each, fact in zip(instances, facts, strict=True)
            if (new := list(_conclusions(algebra, fact)))
        }
        if not drawn:
            return None
        lemma = make("and", *dict.fromkeys(c for new in drawn.values() for c in new))

        def citing(known: Goal) -> Proof | None:
            return by(known, "theorem", evident, instances=list(drawn))

        def shown(asked: Goal) -> Proof | None:
            return having(asked, premises, citing, up_to(ALGEBRAIC))

        return having(goal, [lemma], up_to(ALGEBRAIC - (0 if harder else 10)), shown)

    if not harder:
        return concluded([])
    open_ = dict.fromkeys(p for fact in facts for p in _open_premises(algebra, fact))
    likely = (p for p in islice(open_, 12) if not looks_false(goal.asking(p)))
    premises = [p for p in likely if within(5000, lambda p=p: prove(goal.asking(p), ALGEBRAIC))]
    return concluded(premises)


def _conclusions(algebra: Algebra, fact: Expr) -> Iterator[Expr]:
    if fact.op == "and":
        yield from (each for part in fact.args for each in _conclusions(algebra, part))
    elif fact.op == "or":
        if all(algebra.truth(part) is False for part in fact.args[:-1]):
            yield from _conclusions(algebra, fact.args[-1])
    elif not algebra.truth(fact):
        yield fact


def _open_premises(algebra: Algebra, fact: Expr) -> Iterator[Expr]:
    if fact.op not in ("and", "or") or algebra.truth(fact):
        return
    for part in fact.args[:-1] if fact.op == "or" else ():
        if is_comparison(part) and part.op != "=" and algebra.truth(part) is None:
            yield negation(part)
    yield from (each for part in fact.args for each in _open_premises(algebra, part))


def _theorem_instances(goal: Goal) -> Iterator[Instance]:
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
        if "log" not in (part.op for part in subtrees(v)):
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
        yield "sine is short", u, ZERO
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
    yield from (("tail of the error function", s * u) for u in arguments("erf") for s in (1, -1))
    yield from (
        ("Pascal", p.args[0] - 1, p.args[1] - 1)
        for p in parts
        if p.op == "binomial" and p.args[1].type.kind == "integer"
    )


@tactic(ALGEBRAIC + 3, 110_000, nesting=1)
def angles(goal: Goal) -> Proof | None:
    """Two angles less than a turn apart are equal if the cosine of their difference is 1."""
    if goal.claim.op != "=" or not is_comparison(goal.claim):
        return None
    algebra = view(goal)
    difference = algebra(gap(goal.claim))
    if not any(atom.op in ("atan", "asin") for atom in algebra.atoms.values()):
        return None
    for scale in (1, 2, 4, 6, 8):
        angle = algebra.tree(algebra.scaled(difference, scale))
        lemmas = [angle > -2 * PI, angle < 2 * PI, make("=", make("cos", angle), 1)]

        def cite(known: Goal, angle: Expr = angle) -> Proof | None:
            return by(known, "theorem", evident, instances=[["period of the cosine", angle]])

        if proof := within(60_000, lambda each=lemmas, how=cite: having(goal, each, how)):
            return proof
    return None
