"""Updates of an inverse or a determinant, and inequalities between determinants."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, permutations

from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._checker.matrices import EXTREMES
from ..._checker.matrix_laws import factors, identity, invertible
from ..._checker.polynomials import (
    generators,
)
from ..._checker.words import Words, words
from ..._expr.arithmetic import ONE
from ..._expr.shapes import shape
from ..._expr.tree import Expr, make, subtrees
from ..prover import DIRECT, by, evident, first, having, prove, tactic, up_to, view
from .common import (
    as_scalars,
    citing,
    is_about_matrices,
    is_scalar_inequality,
    parts_of,
    sides,
    with_premises,
)


def summands(w: Words, a: Expr) -> list[list[Expr]]:
    """The terms of a sum as it is written, and as it is multiplied out."""
    expanded = [w.tree({word: c}, *shape(a)) for word, c in w.expanded(a).items()]
    ways = [list(a.args)] * (a.op == "add") + [expanded]
    return [way for way in ways if way[1:]]


def updates(w: Words, a: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """The ways to write a matrix as B + UV, with B evidently invertible."""
    for terms in summands(w, a):
        for place, term in enumerate(terms):
            rest = make("add", *terms[:place], *terms[place + 1 :])
            if w.algebra.holds(invertible(rest)):
                *scale, last = term.args if term.op == "mul" else (term,)
                parts = [identity(shape(a)[0]), *factors(last), identity(shape(a)[0])]
                for cut in range(1, len(parts)):
                    u, v = parts[1:cut] or parts[:1], parts[cut:-1] or parts[-1:]
                    yield rest, make("mul", *scale, *u), make("mul", *v)


@tactic(5, nesting=4)
def rank_one_updates(goal: Goal) -> Proof | None:
    """Sherman and Morrison's formula, where both inverses exist."""
    if not is_about_matrices(goal):
        return None
    w = words(view(goal))
    for inverse in parts_of(goal, "inv"):
        a = inverse.args[0]
        if not any(w.rows(k) == ONE for word in w(a) for k in word):
            continue
        if w(inverse) != w.expanded(inverse) or not w.algebra.holds(invertible(a)):
            continue
        for b, u, v in updates(w, a):
            if shape(u)[1] == ONE:
                r = make("inv", b)
                below = 1 + v * r * u
                formula = partial(citing, instances=[("inverse", a, r - r * u * v * r / below)])
                lemma = partial(citing, instances=[("determinant lemma", b, u, v)], then=as_scalars)
                return having(goal, [make("!=", below, 0)], formula, first(evident, lemma))
    return None


@tactic(DIRECT + 4, 80_000, nesting=1)
def determinants(goal: Goal) -> Proof | None:
    """The determinant lemma, where it leads to a number or to a determinant that is known."""
    calls = parts_of(goal, "det", "logdet") if is_about_matrices(goal) else []
    if set(calls).isdisjoint(subtrees(goal.claim)) or all(
        len(words(view(goal))(c.args[0])) < 2 for c in calls
    ):
        return None
    algebra = Algebra(goal.facts, [goal.claim], 100)
    w, own = words(algebra), {i for i, atom in algebra.atoms.items() if atom.op == "det"}
    reached: dict[int, list[tuple[Expr, Expr, Expr, Expr]]] = {}
    for a in dict.fromkeys(call.args[0] for call in calls):
        start = set(generators(algebra(make("det", a)).top))
        for b, u, v in islice(updates(w, a), 12):
            small = algebra(make("det", identity(shape(v)[0]) + v * make("inv", b) * u))
            ends = [i for i in generators(small.top) if algebra.atoms[i].op == "det"]
            for end in set(ends) - start if ends else [-1]:
                reached.setdefault(end, []).append((a, b, u, v))
    useful = [
        way
        for end, ways in reached.items()
        if end in own or end < 0 or len({a for a, *_ in ways}) > 1
        for way in {way[0]: way for way in ways}.values()
    ]
    logs = any(part.op in ("log", "logdet") for part in subtrees(goal.claim))
    for name in ["logdet lemma"] * logs + ["determinant lemma"] if useful else ():
        if proof := citing(goal, [(name, *way[1:]) for way in useful], as_scalars):
            return proof
    return None


@tactic(DIRECT + 10, 100_000, nesting=1)
def determinants_and_order(goal: Goal) -> Proof | None:
    if not is_scalar_inequality(goal):
        return None
    own = subtrees(goal.claim, inside=False)
    if (
        any(p.op == "det" for p in own)
        and not any(p.op in ("log", "logdet") for p in own)
        and any(p.op in ("tr", *EXTREMES) for p in own)
        and view(goal).holds(*(s > 0 for s in goal.claim.args))
    ):
        lemma = make(goal.claim.op, *(make("log", side) for side in goal.claim.args))
        increasing = [["log increases", *sides(goal.claim)[::-1]]]
        return having(goal, [lemma], lambda g: by(g, "theorem", as_scalars, instances=increasing))
    each = list(dict.fromkeys(p.args[0] for p in parts_of(goal, "det", "logdet") if p in own))[:4]
    pairs = [(a, b) for a, b in permutations(each, 2) if shape(a) == shape(b)]
    for a, b in pairs:
        if prove(goal.asking(a <= b), DIRECT + 8) and (
            proof := with_premises(goal, ("determinants increase", a, b), as_scalars)
        ):
            return proof
    pairs += [pair for a in each for pair in permutations([a, identity(shape(a)[0])], 2)]
    tangents = [("logdet below its tangents", *pair) for pair in pairs]
    return (
        citing(goal, tangents, up_to(DIRECT + 9))
        if any(p.op in ("log", "logdet") for p in own) and pairs
        else None
    )
