"""Make a goal with many symbols small: forget facts, and put bounds in the place of symbols."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .._base.budget import within
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.polynomials import coefficients, generators
from .._checker.signs import AT_LEAST_0
from .._expr.arithmetic import ONE
from .._expr.conditions import defined
from .._expr.logic import gap, is_comparison
from .._expr.tree import Expr, make, subtrees
from .._search.drawing import seems_true
from .drafts import Draft, capped, from_only, later
from .prover import ALGEBRAIC, by, evident, first, prove, up_to, view

_MOST_ADDENDS, _WORK = 40, 60_000


def slack(relation: Expr) -> Expr:
    """What an inequality says is positive, or at least 0."""
    left, right = relation.args
    return right - left if relation.op[0] == "<" else left - right


def addends(tree: Expr) -> list[Expr]:
    """With products multiplied out, but not powers."""
    if tree.op == "add":
        return [each for part in tree.args for each in addends(part)]
    found = [ONE]
    for factor in tree.args if tree.op == "mul" else ():
        found = [a * b for a in found for b in addends(factor)]
        if len(found) > _MOST_ADDENDS:
            return [tree]
    return found if tree.op == "mul" else [tree]


def tidied(tree: Expr) -> Expr:
    """In normal form, where it is defined."""
    algebra = Algebra([c for c in defined(tree) if c.op != "forall"], [tree])
    return algebra.tree(algebra(tree))


def ratio_of(algebra: Algebra, top: Expr, bottom: Expr) -> Expr | None:
    """With common factors cancelled, whether or not they may be 0."""
    (p, q), (r, s) = algebra(top), algebra(bottom)
    return None if r.is_zero() else algebra.tree(algebra.quotient(p * s, q * r))


def _guess(goal: Goal) -> bool | None:
    return within(8000, lambda: seems_true(goal))


def is_false(goal: Goal) -> bool:
    return _guess(goal) is False


def by_bounds(goal: Goal) -> Proof | None:
    draft = Draft(goal).keep(lambda fact: fact.op != "summable")
    while _defined_away(draft):
        pass
    guess, how = _guess(draft.goal), capped(_WORK, _without_sizes)
    return None if guess is False else draft.close((lambda g: later(g, how)) if guess else how)


def _defined_away(draft: Draft) -> bool:
    """Put in what an equation says that a symbol is."""
    for fact in draft.goal.facts:
        for x, value in (fact.args, fact.args[::-1]) if fact.op == "=" else ():
            defines = x.name and x.name not in value.free and x.type.kind != "integer"
            if defines and draft.step("rewrite", [from_only(fact, evident)], old=x, new=value):
                draft.without(x).forget(make("=", value, value))
                return True
    return False


def sized(relation: Expr) -> list[Expr]:
    """For abs(u) <= b, the same of u and of -u."""
    if relation.op in ("<", "<=", ">", ">="):
        size, bound = relation.args if relation.op[0] == "<" else relation.args[::-1]
        if size.op == "abs":
            return [make("<" + relation.op[1:], side * size.args[0], bound) for side in (1, -1)]
    return []


def _without_sizes(goal: Goal) -> Proof | None:
    """A bound on an absolute value is two linear bounds, and a bound on a square."""
    draft, sides = Draft(goal), sized(goal.claim)
    parts = set(subtrees(*sides) if sides else subtrees(goal.claim))
    for fact in goal.facts:
        if sized(fact) and not any(side.op == "abs" and side in parts for side in fact.args):
            u, bound = sized(fact)[0].args
            new = [*sized(fact), *[u**2 <= bound**2] * (u**2 in parts)]
            if draft.have(make("and", *new), from_only(fact, prove)):
                draft.forget(fact)
    if not sides or evident(draft.goal):
        return draft.close(_reduced)
    if not all(draft.have(side, _reduced) or side in draft.goal.facts for side in sides):
        return None
    draft.keep(sides.__contains__)
    return draft.close(lambda g: by(g, "cases", first(evident, prove), on=sides[0].args[0] >= 0))


def _reduced(goal: Goal) -> Proof | None:
    whole = {name for name, x in goal.symbols.items() if x.type.kind == "integer"}
    draft = Draft(goal).keep(lambda fact: fact.free <= goal.claim.free | whole)
    if draft.steps and (goal.claim.op == "!=" or not _guess(draft.goal)):
        draft = Draft(goal)
    small = draft.goal
    if proof := evident(small):
        return draft.close(lambda _: proof)
    options = sorted(islice(_bounded(small), 6), key=lambda each: _uses(small, each.symbol))
    for x, fact, stronger, terms in options[:4]:
        if not is_false(small.asking(stronger)):

            def without_it(case: Goal, used: Expr = fact) -> Proof | None:
                return Draft(case).keep(lambda f: used not in (f, *f.args)).close(_reduced)

            if not draft.have(stronger, without_it):
                return None
            return draft.finish("sign", terms=terms) or draft.close(
                capped(10_000, up_to(ALGEBRAIC))
            )
        alone = [each.symbol for each in options].count(x) == _uses(small, x) == 1
        if alone and fact.size > 3 and x.name and x**2 not in subtrees(fact):
            return None  # Nothing else bounds the symbol.
    return draft.close(prove)


def _uses(goal: Goal, x: Expr) -> int:
    return sum(x.free <= fact.free and fact.size > 3 for fact in goal.facts)


class _Bounded(NamedTuple):
    symbol: Expr
    fact: Expr
    stronger: Expr  # the claim, with the symbol at the bound that the fact gives
    terms: list[list[Expr]]  # of the sum by which the claim then follows


def _bounded(goal: Goal) -> Iterator[_Bounded]:
    """Where a symbol stands linearly in the claim and in a fact, with factors of evident sign."""
    claim, algebra = goal.claim, view(goal)
    if not is_comparison(claim):
        return
    sign = claim.op if claim.op in ("=", "!=") else ">" + claim.op[1:]
    facts = [f for f in algebra.literals if is_comparison(f) and f.op != "!="]
    facts = [f for f in facts if f in goal.facts or any(f in c.args for c in goal.facts)]
    for fact in sorted(facts, key=lambda f: (f.op != "=", -f.size)):
        if claim.op in ("=", "!=") and fact.op != "=":
            break
        for index in generators(algebra(gap(fact)).top):
            x = algebra.atoms[index]
            if x.op not in ("symbol", "abs") or x.type.kind == "integer":
                continue
            degree = int(algebra(gap(fact)).top.degrees()[index])
            slopes = [slope_of(algebra, slack(each), index, degree) for each in (claim, fact)]
            if slopes[0] is None or slopes[1] is None or 0 in algebra.signs(slopes[1]):
                continue
            weight = algebra.tree(algebra(slopes[0] / slopes[1]))
            if fact.op == "=" or algebra.signs(weight) <= AT_LEAST_0:
                rest = algebra.tree(algebra(slack(claim) - weight * slack(fact)))
                if (
                    fact.op == "="
                    or not (rest.free - claim.free)
                    or len(rest.free) <= len(claim.free)
                ):
                    side = -1 if claim.op[0] == "<" else 1
                    terms = [[side * rest], [side * weight, slack(fact)]]
                    yield _Bounded(x, fact, make(sign, rest, 0), terms)


def slope_of(algebra: Algebra, tree: Expr, index: int, degree: int = 1) -> Expr | None:
    """The factor of a power of an atom, if the tree is linear in that power."""
    (top, bottom), name = algebra(tree), algebra.atoms[index].name
    others = (algebra.atoms[i] for i in generators(top * bottom) if i != index)
    parts = coefficients(top, index) if not top.is_zero() else {}
    if (
        parts.keys() - {0} != {degree}
        or bottom.degrees()[index]
        or any(name and name in a.free for a in others)
    ):
        return None
    return algebra.tree(algebra.quotient(parts[degree], bottom))
