"""Inequalities between norms: squares, the triangle, products, and Cauchy and Schwarz."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from ..._checker.abstraction import has_matrices
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._checker.matrix_laws import definiteness, factors, identity, similar, transpose
from ..._checker.polynomials import (
    generators,
)
from ..._checker.signs import AT_LEAST_0
from ..._checker.words import words
from ..._expr.arithmetic import ONE
from ..._expr.interpolants import curvatures
from ..._expr.logic import gap, is_comparison
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, make, replace, subtrees
from ..prover import (
    DIRECT,
    Settled,
    by,
    evident,
    first,
    having,
    prove,
    tactic,
    up_to,
    view,
)
from .classes import class_instances
from .common import (
    INEQUALITIES,
    Instance,
    as_scalars,
    citing,
    has_lengths,
    is_about_matrices,
    is_scalar_inequality,
    lengths,
    parts_of,
    sides,
)
from .norm_bounds import Bound, Bounds, joined


def _squared(algebra: Algebra, relation: Expr) -> Expr | None:
    if relation.op in (*INEQUALITIES, "=") and is_comparison(relation):
        low, high = sides(relation)
        if has_lengths(algebra, gap(relation)) and not has_lengths(algebra, high**2 - low**2):
            return make(relation.op.replace(">", "<"), low**2, high**2)
    return None


@tactic(DIRECT + 3, nesting=1)
def roots_as_lengths(goal: Goal) -> Proof | None:
    """A root of inner products is a length, if their Gram matrix has rank one."""
    claim, squares = goal.claim, []
    for root in subtrees(claim, inside=False) if is_about_matrices(goal) else ():
        if root.op == "sqrt" and (found := _as_a_square(view(goal), root.args[0])):
            c, v = found
            claim = replace(claim, root, make("sqrt", c) * make("norm", v))
            squares.append(make("dot", v, v) >= 0)
    if squares:
        raise Settled(having(goal, [make("and", *squares), claim], evident))
    return None


def _as_a_square(algebra: Algebra, form: Expr) -> tuple[Expr, Expr] | None:
    """The c and v with form = c*dot(v, v)."""
    (top, bottom), shares = algebra(form), {}
    for index in generators(top):
        if len(parts := factors(algebra.atoms[index])) == 2:
            share = algebra.quotient(top.derivative(index), bottom)
            shares[transpose(parts[0]), parts[1]] = algebra.tree(share)
    for x, c in ((u, c) for (u, v), c in shares.items() if u == v and algebra.holds(c > 0)):
        others = [(v if u == x else u, d) for (u, v), d in shares.items() if (u == x) != (v == x)]
        v = make("add", x, *(d / (2 * c) * y for y, d in others))
        if algebra.holds(make("=", form, c * make("dot", v, v))):
            return c, v
    return None


@tactic(DIRECT + 7, nesting=2)
def squared_facts(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal):
        return None
    algebra, found = view(goal), []
    for fact in algebra.literals:
        if (square := _squared(algebra, fact)) and not algebra.holds(square):
            for low, high in [sides(fact), sides(fact)[::-1]][: 1 + (fact.op == "=")]:
                found += [["powers increase", low, high, 2 * ONE]] * algebra.holds(low >= 0)
    return by(goal, "theorem", up_to(DIRECT + 9), instances=found) if found else None


@tactic(DIRECT + 6, 150_000, nesting=2)
def squared_claim(goal: Goal) -> Proof | None:
    """Both sides squared; or else, without a denominator or an absolute value."""
    if not is_about_matrices(goal) or not is_comparison(goal.claim):
        return None
    algebra, claim = view(goal), goal.claim
    top, bottom = algebra(gap(claim))
    low, high = sides(claim)
    below = [side for side in (1, -1) if algebra.evidence.of(bottom) <= {0, side}]
    is_linear = any(p.op == "apply" for p in subtrees(low)) or not has_lengths(algebra, high)
    if low.op == "abs" and claim.op in INEQUALITIES and is_linear:
        lemmas = [make(claim.op.replace(">", "<"), side * low.args[0], high) for side in (1, -1)]
    elif claim.op in INEQUALITIES and (high.op == "min" or low.op == "max"):
        pairs = [(low, h) for h in high.args] if high.op == "min" else [(x, high) for x in low.args]
        lemmas = [make(claim.op.replace(">", "<"), *pair) for pair in pairs]
        return having(goal, lemmas, as_scalars)
    elif square := _squared(algebra, claim):
        increasing = [["powers increase", high, low, 2 * ONE]]
        rooted = first(lambda g: by(g, "theorem", evident, instances=increasing), as_scalars)
        return having(goal, [square], rooted, up_to(DIRECT + 9))
    elif has_matrices(algebra.tree(bottom)) and not has_lengths(algebra, gap(claim)) and below:
        lemmas = [make(claim.op, algebra.tree(top * min(below)), 0)]
    else:
        return None
    return having(goal, lemmas, as_scalars, up_to(DIRECT + 9))


def _inner_products(claim: Expr) -> Iterator[list[Expr]]:
    """The factors of each, as it is written."""
    for part in subtrees(claim, inside=False):
        if part.op == "dot" and is_matrix(part.args[0]):
            yield [*factors(transpose(part.args[0])), *factors(part.args[1])]
        elif part.op == "tr" and is_matrix(part.args[0]):
            parts = factors(part.args[0])
            yield parts if parts[1:] else [*parts, identity(shape(parts[0])[0])]
        elif part.op == "matmul" and not is_matrix(part):
            yield factors(part)


def _cauchy_schwarz(bounds: Bounds, claim: Expr) -> Iterator[tuple[Expr, Bound]]:
    """For the inner products that are written, and those of two vectors that have lengths."""
    algebra, w, pairs = bounds.algebra, bounds.words, []
    for parts in _inner_products(claim):
        cuts = [
            (transpose(make("mul", *parts[:i])), make("mul", *parts[i:]))
            for i in range(1, len(parts))
        ]
        pairs.append(
            [(u, v) for u, v in cuts if is_matrix(u) and (ONE not in shape(u) or not w.equal(u, v))]
        )
    used = {i for p in algebra(gap(claim)) for i in generators(p)}
    used |= {k for i in used if i in algebra.roots for k in generators(algebra.roots[i][0])}
    for u, v in combinations(lengths(bounds.given), 2):
        if shape(u) == shape(v) and bounds.line(u) != bounds.line(v):
            pairs += [[(u, v)]] * (set(generators(algebra(make("dot", u, v)).top)) <= used)
    for cuts in list(filter(None, pairs))[:6]:
        ways = [
            joined("inner product", u, v, bounds.of(u, "fro"), bounds.of(v, "fro")) for u, v in cuts
        ]
        way = min(ways, key=lambda way: (way.strange, len(way.instances)))
        u, v = cuts[ways.index(way)]
        if way.strange:  # The lengths are then roots of inner products, which may be in the claim.
            way = joined("inner product", u, v, Bound(make("fro", u)), Bound(make("fro", v)))
        yield from ((side * make("dot", u, v), way) for side in (1, -1))


def _weighted(bounds: Bounds, claim: Expr) -> Iterator[Instance]:
    """For each two forms u^T P u and v^T P v, or u^T P u and v^T inv(P) v."""
    w, forms = bounds.words, []
    for parts in _inner_products(claim):
        if parts[2:] and shape(parts[-1])[1] == ONE and w.equal(transpose(parts[0]), parts[-1]):
            p = make("mul", *parts[1:-1])
            forms += [(p, parts[-1])] * (is_matrix(p) and definiteness(w, p) <= AT_LEAST_0)
    for (i, (p, u)), (j, (q, v)) in permutations(enumerate(forms[:4]), 2):
        if w.equal(p, q) and i < j:
            yield "weighted Cauchy-Schwarz", p, u, v
        elif shape(p) == shape(q) and q.op == "inv" and w.equal(p * q, identity(shape(p)[0])):
            yield "weighted Cauchy-Schwarz", p, u, q * v


def _finished(
    goal: Goal, found: Sequence[tuple[Expr, Bound]], more: Sequence[Instance] = ()
) -> Proof | None:
    """The steps between stay within one lemma, so that the tactics for numbers see few facts."""
    needed = dict.fromkeys(lemma for _, bound in found for lemma in bound.lemmas)
    shown = [lemma for lemma in needed if prove(goal.asking(lemma), DIRECT + 9)]
    found = [(term, bound) for term, bound in found if set(bound.lemmas) <= set(shown)]
    instances = [instance for _, bound in found for instance in bound.instances]

    def bounded(start: Goal) -> Proof | None:
        return having(start, shown, lambda g: citing(g, instances, evident), up_to(DIRECT + 9))

    lemma = [make("and", *(term <= bound.value for term, bound in found))] if found else []
    return (
        having(goal, lemma, lambda g: citing(g, more, as_scalars), bounded)
        if found or more
        else None
    )


def _above(bounds: Bounds, term: Expr) -> Iterator[tuple[Expr, Bound]]:
    a = term.args[0]
    written = bounds.of(a, term.op, a)
    yield from [(term, written)] * (not written.strange)
    if (other := bounds.rewritten(a, term.op)) and not other.strange:
        yield term, other


@tactic(DIRECT + 5, 100_000, nesting=1)
def one_norm(goal: Goal) -> Proof | None:
    """The commonest case: one side is the norm of a product, and the other a bound on it."""
    if not is_scalar_inequality(goal):
        return None
    low = goal.claim.args[goal.claim.op[0] == ">"]
    low, is_power = (low.args[0], True) if low.op == "pow" else (low, False)
    if low.op not in ("norm", "fro") or low.args[1:] or not is_matrix(low.args[0]):
        return None
    if all(ONE in shape(part) for part in subtrees(low, inside=False) if is_matrix(part)) and (
        is_power or any(map(curvatures, goal.facts))
    ):  # Gram matrices do better.
        return None
    return next(filter(None, (_finished(goal, [each]) for each in _above(Bounds(goal), low))), None)


@tactic(DIRECT + 12, 150_000, nesting=1)
def norms(goal: Goal) -> Proof | None:
    if not is_scalar_inequality(goal):
        return None
    instances = [i for i in class_instances(goal, False) if "and" not in str(i[0])]
    if any(part.op == "apply" for part in subtrees(goal.claim)):
        return citing(goal, [(*i, 0) for i in instances[:4]], first(_by_norms, as_scalars))
    # A class bounds the length of a difference of gradients, which may then bound others.
    pairs = {(*i[:2], frozenset(i[2:4])): i for i in instances if i[0] != "convex"}
    return citing(goal, [(*i, 2) for i in pairs.values()][:3], _by_norms)


def _by_norms(goal: Goal) -> Proof | None:
    bounds, claim = Bounds(goal), goal.claim
    own = [term for term in bounds.given if term in subtrees(claim, inside=False)]
    triangles = [each for term in own[:6] for each in _above(bounds, term)]
    angles = list(_cauchy_schwarz(bounds, claim))
    more = [*_weighted(bounds, claim), *_between_norms(goal)]
    if any(instance[0] == "weighted Cauchy-Schwarz" for instance in more) and not own:
        angles = []
    if triangles and angles and not any(_inner_products(claim)):
        return _finished(goal, triangles, more) or _finished(goal, angles)
    return _finished(goal, triangles + angles, more)


def _between_norms(goal: Goal) -> Iterator[Instance]:
    w, sizes = words(view(goal)), parts_of(goal, "norm", "fro")
    for p, q in permutations(sizes, 2):
        a, b = p.args[0], q.args[0]
        if (p.op, q.op) == ("norm", "fro") and w.equal(a, b):
            yield "norm and fro", a
        if p.op == q.op == "norm" and ONE not in shape(a) + shape(b):
            if shape(a)[1] == shape(b)[0] and w(a * b).keys() == {()}:
                yield "norm of a product", a, b, p, q
            if w.equal(b, transpose(a) * a) or w.equal(b, a * transpose(a)):
                yield "norm of a Gram matrix", a
                continue
            # a^T a is symmetric, and turned round it may be b.
            parts = factors(transpose(a) * a)
            for u, v in (
                (make("mul", *parts[:i]), make("mul", *parts[i:])) for i in range(1, len(parts))
            ):
                if (
                    shape(v * u) in (shape(b), shape(b)[::-1])
                    and similar(w, v * u)[1] == similar(w, b)[1]
                ):
                    yield from (("norm of a Gram matrix", a), ("spectral radius", u, v))
    vectors = list(dict.fromkeys(p.args[0] for p in sizes if p.args[1:]))[:4]
    yield from (each for x in vectors for each in (("norms of a vector", x), ("Hölder", x, x)))
    for x, y in permutations(vectors, 2):
        if shape(x) == shape(y):
            yield from (("Hölder", x, y), ("Minkowski", x, y), ("Minkowski", x, y - x))


@tactic(DIRECT + 13, 60_000, nesting=1)
def three_vectors(goal: Goal) -> Proof | None:
    if not is_scalar_inequality(goal):
        return None
    letters = words(view(goal)).letters[::2]
    if len(letters) == 3 and {shape(x) for x in letters} == {(shape(letters[0])[0], ONE)}:
        return citing(goal, [("Gram determinant", *letters)], as_scalars)
    return None
