"""Inequalities between norms: squares, the triangle, products, and Cauchy and Schwarz."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from .._checker.abstraction import has_matrices
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.matrix_laws import definiteness, factors, identity, similar, transpose
from .._checker.polynomials import generators, terms
from .._checker.signs import AT_LEAST_0, POSITIVE, ZERO
from .._checker.words import words
from .._expr.arithmetic import ONE
from .._expr.logic import gap, is_comparison
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make, subtrees
from .gram import INEQUALITIES, class_instances
from .matrices import (
    Instance,
    as_scalars,
    citing,
    is_about_matrices,
    parts_of,
    with_premises,
)
from .parametric import Program
from .prover import DIRECT, having, prove, tactic, up_to, view


def is_scalar_inequality(goal: Goal) -> bool:
    return is_about_matrices(goal) and goal.claim.op in INEQUALITIES and is_comparison(goal.claim)


def _has_lengths(algebra: Algebra, expr: Expr) -> bool:
    """Whether a root of inner products is left in its normal form."""
    used = (i for p in algebra(expr) for i in generators(p))
    return any(i in algebra.roots and has_matrices(algebra.atoms[i]) for i in used)


def _squared(algebra: Algebra, relation: Expr) -> Expr | None:
    if relation.op in (*INEQUALITIES, "=") and is_comparison(relation):
        low, high = relation.args[:: -1 if relation.op[0] == ">" else 1]
        if _has_lengths(algebra, gap(relation)) and not _has_lengths(algebra, high**2 - low**2):
            return make(relation.op.replace(">", "<"), low**2, high**2)
    return None


@tactic(DIRECT + 4, nesting=2)
def squared_facts(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal):
        return None
    algebra = view(goal)
    found = [
        square
        for fact in algebra.literals
        if (square := _squared(algebra, fact)) and not algebra.holds(square)
        if fact.op == "="
        or algebra.holds(
            square.args[0].args[0] >= 0 if square.args[0].args else square.args[0] >= 0
        )
    ]
    return having(goal, found, how=as_scalars) if found else None


@tactic(DIRECT + 6, 150_000, nesting=2)
def squared_claim(goal: Goal) -> Proof | None:
    """Both sides squared; or else, without a denominator or an absolute value."""
    if not is_about_matrices(goal) or not is_comparison(goal.claim):
        return None
    algebra, claim = view(goal), goal.claim
    top, bottom = algebra(gap(claim))
    low, high = claim.args[:: -1 if claim.op[0] == ">" else 1]
    below = algebra.evidence.of(bottom) - ZERO
    if low.op == "abs" and claim.op in INEQUALITIES and not _has_lengths(algebra, high):
        lemmas = [make(claim.op.replace(">", "<"), side * low.args[0], high) for side in (1, -1)]
    elif claim.op in INEQUALITIES and (high.op == "min" or low.op == "max"):
        pairs = [(low, h) for h in high.args] if high.op == "min" else [(x, high) for x in low.args]
        lemmas = [make(claim.op.replace(">", "<"), *pair) for pair in pairs]
        return having(goal, lemmas, as_scalars)
    elif square := _squared(algebra, claim):
        lemmas = [square]
    elif has_matrices(algebra.tree(bottom)) and len(below) == 1:
        lemmas = [make(claim.op, algebra.tree(top * min(below)), 0)]
    else:
        return None
    return having(goal, lemmas, as_scalars, up_to(DIRECT + 9))


class Bounds:
    """Upper bounds on norms, in terms of those that the goal has. Each comes with its theorems."""

    def __init__(self, goal: Goal) -> None:
        self.algebra = Algebra(goal.facts, [goal.claim], 120)
        self.words = words(self.algebra)
        self.given = [
            p for p in parts_of(goal, "norm", "fro") if not p.args[1:] and self.words(p.args[0])
        ]
        self.eigenvalues = parts_of(goal, "lambda_min")
        self.instances: list[Instance] = []
        self.lemmas: list[Expr] = []
        gaps = [gap(f) for f in (goal.claim, *self.algebra.literals) if is_comparison(f)]
        self.monomials = {self._norms_in(m) for g in gaps for _, m in terms(self.algebra(g).top)}

    def _norms_in(self, powers: Sequence[tuple[int, int]]) -> frozenset[int]:
        return frozenset(i for i, _ in powers if has_matrices(self.algebra.atoms[i]))

    def _same(self, a: Expr, b: Expr) -> bool:
        return similar(self.words, a)[1] == similar(self.words, b)[1]

    def is_given(self, a: Expr, kind: str, own: Expr | None) -> bool:
        if own and self._same(a, own):
            return False
        return any(
            self._same(a, p.args[0]) and (p.op == kind or ONE in shape(a)) for p in self.given
        )

    def of(self, a: Expr, kind: str, own: Expr | None) -> Expr:
        """By the way it is written. `own` is the matrix that must not bound itself."""
        if not is_matrix(a) or self.is_given(a, kind, own) or not self.words(a):
            return make(kind, a)
        if a.op == "mul":
            return make("abs", make("mul", *a.args[:-1])) * self.of(a.args[-1], kind, own)
        if kind == "norm" and (bound := self._constant(a, own)):
            return bound
        if a.op == "add":
            return self._joined(
                f"{kind} of a sum", make("add", *a.args[:-1]), a.args[-1], kind, kind, own
            )
        if (parts := factors(a))[1:]:
            if (
                kind == "fro"
                and not self._has_fro(parts[-1:], own)
                and self._has_fro(parts[:1], own)
            ):
                return self.of(transpose(a), kind, own)
            halves = [
                (make("mul", *parts[:i]), make("mul", *parts[i:])) for i in range(1, len(parts))
            ]
            left, right = max(
                halves,
                key=lambda h: (
                    2
                    * sum(
                        is_matrix(x) and self.is_given(x, k, own)
                        for x, k in zip(h, ("norm", kind), strict=True)
                    )
                    + (is_matrix(h[0]) and self._ridge(h[0]) is not None)
                ),
            )
            if (
                kind == "fro"
                and not self._has_fro(factors(right), own)
                and self._has_fro(factors(left), own)
            ):
                return self._joined(
                    "fro of a product", transpose(right), transpose(left), "norm", kind, own
                )
            return self._joined(f"{kind} of a product", left, right, "norm", kind, own)
        if kind == "norm" and self.is_given(a, "fro", None):
            self.instances.append(("norm and fro", a))
            return make("fro", a)
        return make(kind, a)

    def _has_fro(self, parts: Sequence[Expr], own: Expr | None) -> bool:
        return any(self.is_given(part, "fro", own) for part in parts)

    def _joined(self, name: str, a: Expr, b: Expr, left: str, right: str, own: Expr | None) -> Expr:
        bounds = self.of(a, left, own), self.of(b, right, own)
        if is_matrix(a) and is_matrix(b):
            self.instances.append((name, a, b, *bounds))
        return make("add" if "sum" in name else "mul", *bounds)

    def _ridge(self, a: Expr) -> Expr | None:
        """The lam of inv(X^T X + lam I) X^T."""
        parts, w = factors(a), self.words
        if len(parts) == 2 and parts[0].op == "inv" and (c := w(m := parts[0].args[0]).get(())):
            if w.equal(
                m, parts[1] * transpose(parts[1]) + self.algebra.tree(c) * identity(shape(m)[0])
            ):
                return self.algebra.tree(c) if self.algebra.sign(c) == POSITIVE else None
        return None

    def _constant(self, a: Expr, own: Expr | None) -> Expr | None:
        """For a projection, a ridge solver, and the inverse of what is bounded below."""
        w, algebra = self.words, self.algebra
        if w.equal(transpose(a) * a, a):
            self.lemmas.append(make("norm", a) <= 1)
            return ONE
        if (lam := self._ridge(a)) and not (own and self._same(a, own)):
            self.lemmas.append(make("norm", a) <= (bound := 1 / (2 * make("sqrt", lam))))
            return bound
        if a.op != "inv":
            return None
        m, zero = a.args[0], algebra.constant(0)
        shift = algebra.tree(w(m).get((), zero))
        floors = [e for e in self.eigenvalues if w(e.args[0]).keys() - {()} <= w(m).keys()]
        floors = [e + shift - algebra.tree(w(e.args[0]).get((), zero)) for e in floors]
        for b, signs in w.ordered:
            if () in w(b) and w(b).keys() - {()} <= w(m).keys():
                floors.append(shift + algebra.tree(w(b)[()]) * (-1 if signs <= AT_LEAST_0 else 1))
        for c in [*floors, shift]:
            lemma = m >= c * identity(shape(m)[0])
            if algebra.holds(c > 0) and (c is not shift or algebra.holds(lemma)):
                self.lemmas.append(lemma)
                self.instances.append(("norm of an inverse", m, c))
                return 1 / c
        return None

    def rewritten(self, a: Expr, kind: str) -> Iterator[Expr]:
        """The matrix as a sum of products L D R, with D a sum whose norm the goal has."""
        w, algebra = self.words, self.algebra
        others = [p.args[0] for p in self.given if not self._same(p.args[0], a)]
        others += map(transpose, list(others))
        letters = {k for word in (*w(a), *w.expanded(a)) for k in word}
        around = [*(w.letters[k] for k in sorted(letters)), *others]
        around = list({w.standard(x): x for x in around}.values())
        if not any(len(w(d)) > 1 for d in others) and len(w(a)) < 2:
            return
        longest = min(3, 1 + max(map(len, w(a))) + any(x.op == "inv" for x in around))
        chains = [[x] for x in around if shape(x)[0] == shape(a)[0]]
        for chain in chains:
            if len(chain) < longest + 1 - (len(around) > 6) and len(chains) < 400:
                chains += [[*chain, x] for x in around if shape(x)[0] == shape(chain[-1])[1] != ONE]
        fit = [
            c
            for c in chains
            if shape(c[-1])[1] == shape(a)[1] and sum(len(w(x)) > 1 for x in c) <= 1
        ]
        fit += [[identity(shape(a)[0])]] * (() in w(a))

        def is_likely(chain: Sequence[Expr]) -> bool:
            """Each factor has a bound, and their norms stand together somewhere in the goal."""
            given = [x for x in chain if any(self._same(x, d) for d in others)]
            sizes = algebra.product(
                *(algebra(make(kind if self.is_given(x, kind, a) else "norm", x)) for x in given)
            )
            rest = all(
                x.op in ("inv", "identity")
                or w.equal(transpose(x) * x, x)
                or w.equal(transpose(x) * x, identity(shape(x)[1]))
                for x in chain
                if x not in given
            )
            return rest and self._norms_in(terms(sizes.top)[0][1]) in self.monomials

        def has_a_sum(chain: Sequence[Expr]) -> bool:
            return any(len(w(x)) > 1 for x in chain)

        likely = list(filter(is_likely, fit))
        for some in list(filter(has_a_sum, likely)), likely, list(filter(has_a_sum, fit)):
            columns = [make("mul", side, *chain) for chain in some for side in (1, -1)]
            program = Program(algebra, [[[dict(w(c))]] for c in columns], dict(w(a)))  # type: ignore[arg-type]
            for sample in program.parameters.samples[:1] if columns else ():
                if found := program.by_diagonals(sample):
                    yield make("add", *(algebra.tree(c) * columns[b] for b, c, _ in found))
                    return

    def bound(self, term: Expr) -> None:
        a = term.args[0]
        for each in (a, *self.rewritten(a, term.op)):
            self.of(each, term.op, a)

    def inner_products(self, claim: Expr) -> None:
        """Those that are written, and those between two vectors whose lengths the goal has."""
        algebra, pairs = self.algebra, []
        for part in subtrees(claim, inside=False):
            parts = factors(part.args[0] if part.op == "tr" else part)
            if part.op == "dot":
                parts = [*factors(transpose(part.args[0])), *factors(part.args[1])]
            if part.op in ("dot", "tr", "matmul") and not is_matrix(part):
                parts = parts if parts[1:] else [*parts, identity(shape(parts[0])[0])]
                cuts = [
                    (transpose(make("mul", *parts[:i])), make("mul", *parts[i:]))
                    for i in range(1, len(parts))
                ]
                pairs += [cut for cut in cuts if is_matrix(cut[0]) and not self.words.equal(*cut)][
                    :3
                ]
        used = {i for p in algebra(gap(claim)) for i in generators(p)}
        used |= {k for i in used if i in algebra.roots for k in generators(algebra.roots[i][0])}
        vectors = [p.args[0] for p in self.given if p.op == "fro" or ONE in shape(p.args[0])]
        for u, v in combinations(dict.fromkeys(vectors), 2):
            if shape(u) == shape(v) and not self._same(u, v):
                pairs += [(u, v)] * (set(generators(algebra(make("dot", u, v)).top)) <= used)
        for u, v in list(dict.fromkeys(pairs))[:8]:
            self.instances.append(("Cauchy-Schwarz", u, v))
            for x in u, v:
                if not self.is_given(x, "fro", None):
                    self.of(x, "norm" if ONE in shape(x) else "fro", None)

    def weighted(self, claim: Expr) -> None:
        """For each two forms u^T P u and v^T P v, or u^T P u and v^T inv(P) v."""
        w, forms = self.words, []
        for part in subtrees(claim, inside=False):
            parts = factors(part) if part.op == "matmul" else []
            if part.op == "dot":
                parts = [*factors(transpose(part.args[0])), *factors(part.args[1])]
            if parts[1:] and not is_matrix(part) and w.equal(transpose(parts[0]), parts[-1]):
                p = make("mul", *parts[1:-1] or [identity(shape(parts[-1])[0])])
                forms += [(p, parts[-1])] * (is_matrix(p) and definiteness(w, p) <= AT_LEAST_0)
        for (p, u), (q, v) in permutations(forms[:4], 2):
            if w.equal(p, q) and p.op != "identity":
                self.instances.append(("weighted Cauchy-Schwarz", p, u, v))
            elif shape(p) == shape(q) and q.op == "inv" and w.equal(p * q, identity(shape(p)[0])):
                self.instances.append(("weighted Cauchy-Schwarz", p, u, q * v))


def _finished(goal: Goal, bounds: Bounds, more: Sequence[Instance] = ()) -> Proof | None:
    lemmas = [each for each in dict.fromkeys(bounds.lemmas) if prove(goal.asking(each), DIRECT + 9)]
    instances = [*bounds.instances, *more]
    if not instances:
        return None
    return having(goal, lemmas, lambda g: citing(g, instances, as_scalars), up_to(DIRECT + 9))


@tactic(DIRECT + 5, 25_000, nesting=1)
def one_norm(goal: Goal) -> Proof | None:
    """The commonest case: one side is a norm, and its bound is at once the other side."""
    if not is_scalar_inequality(goal):
        return None
    low = goal.claim.args[goal.claim.op[0] == ">"]
    low = low.args[0] if low.op == "pow" else low
    if low.op not in ("norm", "fro") or low.args[1:] or not is_matrix(low.args[0]):
        return None
    bounds = Bounds(goal)
    bounds.bound(low)
    return _finished(goal, bounds)


@tactic(DIRECT + 12, 150_000, nesting=1)
def norms(goal: Goal) -> Proof | None:
    if not is_scalar_inequality(goal):
        return None
    bounds, claim = Bounds(goal), goal.claim
    bounds.inner_products(claim)
    bounds.weighted(claim)
    own = subtrees(claim, inside=False)
    for term in [term for term in bounds.given if term in own][:6]:
        bounds.bound(term)
    lengths = [i for i in class_instances(goal) if i[0] in ("smooth", "strongly convex", "convex")]
    return _finished(goal, bounds, [*lengths[:6], *_between_norms(goal)])


def _between_norms(goal: Goal) -> Iterator[Instance]:
    w, sizes = words(view(goal)), parts_of(goal, "norm", "fro")
    for p, q in permutations(sizes, 2):
        a, b = p.args[0], q.args[0]
        if (p.op, q.op) == ("norm", "fro") and w.equal(a, b):
            yield "norm and fro", a
        if p.op == q.op == "norm" and ONE not in shape(a) + shape(b):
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
    yield from (("norms of a vector", x) for x in vectors)
    for x, y in permutations(vectors, 2):
        if shape(x) == shape(y):
            yield from (("Hölder", x, y), ("Minkowski", x, y), ("Minkowski", x, y - x))


@tactic(DIRECT + 10, 100_000, nesting=1)
def determinants_and_order(goal: Goal) -> Proof | None:
    if not is_scalar_inequality(goal):
        return None
    own = subtrees(goal.claim, inside=False)
    each = list(dict.fromkeys(p.args[0] for p in parts_of(goal, "det", "logdet") if p in own))[:4]
    pairs = [(a, b) for a, b in permutations(each, 2) if shape(a) == shape(b)]
    for a, b in pairs:
        if prove(goal.asking(a <= b), DIRECT + 8):
            if proof := with_premises(goal, ("determinants increase", a, b), as_scalars):
                return proof
    pairs += [pair for a in each for pair in permutations([a, identity(shape(a)[0])])]
    tangents = [("logdet below its tangents", *pair) for pair in pairs]
    return (
        citing(goal, tangents, up_to(DIRECT + 9))
        if any(p.op in ("log", "logdet") for p in own) and pairs
        else None
    )
