"""Inequalities between matrices, traces and inner products, as sums of terms W^T P W.

P is I or is known to be semidefinite, and W is a sum of words, so the unknowns are Gram matrices.
A class of functions adds its inequalities between every two points.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from ..._checker.abstraction import has_matrices
from ..._checker.algebra import Algebra, Full
from ..._checker.goal import Goal, Proof
from ..._checker.matrix_laws import factors, identity, transpose
from ..._checker.polynomials import (
    Monomial,
    Polynomial,
    Quotient,
    generators,
    monomial,
    terms,
)
from ..._checker.polynomials import factors as divisors
from ..._checker.signs import AT_LEAST_0, AT_MOST_0, NONZERO
from ..._checker.words import Form, Word, words
from ..._expr.arithmetic import ONE
from ..._expr.interpolants import curvatures
from ..._expr.logic import gap, is_comparison
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, make, subtrees
from ..prover import (
    DIRECT,
    by,
    evident,
    first,
    having,
    prove,
    tactic,
    view,
)
from .classes import class_instances
from .common import (
    INEQUALITIES,
    Instance,
    as_scalars,
    citing,
    conclusions,
    excess,
    has_lengths,
    is_about_matrices,
    lengths,
    parts_of,
)
from .identities import by_cofactors
from .parametric import Formulas, Program, Square

_LINEAR = ("tr", "matmul", "apply", "sum", "E")  # the atoms that are unknowns, and no parameters
_MOST_WORDS = 14


def _bounds_on_matrices(goal: Goal) -> Iterator[Instance]:
    w = words(view(goal))
    for part in parts_of(goal, "norm", "lambda_min", "lambda_max"):
        a = part.args[0]
        if ONE not in shape(a):
            if part.op != "norm" and w.equal(a, transpose(a)):
                yield "Rayleigh", a
            if part.op == "norm":
                yield from [("numerical range", a)] * (shape(a)[0] == shape(a)[1])
                yield from (("norm bounds the Gram matrix", b) for b in (a, transpose(a)))


def _gradients(*trees: Expr) -> list[Expr]:
    return [part for part in subtrees(*trees, inside=False) if part.op == "gradient"]


class Part(NamedTuple):
    """A block of the program: its terms are c W^T P W Q, with W in the span of the basis."""

    basis: Sequence[Expr]
    weights: Sequence[Expr] = ()  # P and Q
    source: Instance | None = None


class Gram:
    def __init__(self, goal: Goal, room: int, thorough: bool) -> None:
        """Only a `thorough` one has longer words, and gradients that the goal has not."""
        self.thorough = thorough
        self.goal, self.is_scalar = goal, is_comparison(goal.claim)
        self.algebra = Algebra(goal.facts, [goal.claim], room)
        self.words = words(self.algebra)
        self.target = self.words(excess(goal.claim))
        cited = [
            *_bounds_on_matrices(goal),
            *(class_instances(goal, thorough) if self.is_scalar else ()),
        ]
        said = [(c, (*i, k)) for i in cited for k, c in enumerate(conclusions(i))]
        slopes = set(map(self.words.standard, _gradients(goal.claim, *goal.facts)))
        said = [(c, i) for c, i in said if c.op in INEQUALITIES]
        if not thorough:
            said = [
                (c, i) for c, i in said if slopes >= set(map(self.words.standard, _gradients(c)))
            ]
        self.facts: list[tuple[Expr, Instance | None]] = [
            (excess(c), i)
            for c, i in said
            if is_comparison(c) and c.args[0].op != "norm" != c.args[1].op
        ]
        self.facts += [(h, None) for h in self._noted()]
        self.positive: list[tuple[Expr, Instance | None]] = [(p, None) for p in self._positive()]
        self.positive += [(excess(c), i) for c, i in said if not is_comparison(c)]
        if self.is_scalar and has_lengths(self.algebra, gap(goal.claim)):
            for u, v in combinations(lengths(parts_of(goal, "norm", "fro"))[:4], 2):
                if shape(u) == shape(v):
                    instance = ("inner product", u, v, make("fro", u), make("fro", v))
                    self.facts += [(excess(c), instance) for c in conclusions(instance)]

    def is_unknown(self, index: int) -> bool:
        atom = self.algebra.atoms[index]
        return atom.op in _LINEAR or (atom.op == "log" and has_matrices(atom))

    def _noted(self) -> Iterator[Expr]:
        evidence = self.algebra.evidence
        atoms = [
            self.algebra.ring.gen(i)
            for i, atom in self.algebra.atoms.items()
            if atom.op in _LINEAR[3:]
        ]
        for p in [*(note.polynomial for note in evidence.notes), *atoms]:
            has_unknowns = any(map(self.is_unknown, generators(p)))
            # A fact on the parameters alone may be the positive term of a strict inequality.
            is_wanted = self.goal.claim.op in ("<", ">") or has_matrices(self.algebra.tree(p))
            if self.is_scalar if has_unknowns else is_wanted:
                for side, signs in (p, AT_LEAST_0), (-p, AT_MOST_0):
                    yield from [self.algebra.tree(side)] * (evidence.of(p) <= signs)

    def _positive(self) -> Iterator[Expr]:
        w, seen = self.words, list[Expr]()
        known = [*w.ordered, *((w.letters[k], signs) for k, signs in w.definite.items())]
        for a, signs in known:
            if signs <= AT_LEAST_0 or signs <= AT_MOST_0:
                p = a if signs <= AT_LEAST_0 else -a
                if w(p) and not any(w.equal(p, other) for other in seen):
                    seen.append(p)
                    yield p

    def rows(self, form: Form) -> Formulas:
        """Of a number, the coefficient of each product of unknowns."""
        if not self.is_scalar or not form:
            return form
        (top, bottom), found = form[()], dict[Monomial, Polynomial]()
        for c, powers in terms(top):
            row = tuple(power for power in powers if self.is_unknown(power[0]))
            rest = c * monomial(top, tuple(power for power in powers if power not in row))
            found[row] = found.get(row, 0) + rest
        return {row: self.algebra.quotient(p, bottom) for row, p in found.items()}

    def _ends(self) -> list[Word]:
        """The ends of the words in the claim and the facts; or these, with one letter more."""
        w, whole = self.words, []
        for form in (self.target, *(w(h) for h, _ in self.facts)) if self.is_scalar else ():
            for atom in (self.algebra.atoms[i] for q in form.values() for i in generators(q.top)):
                if atom.op in ("tr", "matmul"):
                    parts = factors(atom.args[0] if atom.op == "tr" else atom)
                    word = tuple(k for part in parts for k in next(iter(w.expanded(part)), ()))
                    whole += [
                        word[i:] + word[:i] for i in range(len(word) if atom.op == "tr" else 1)
                    ]
        whole += [] if self.is_scalar else self.target
        whole += map(w.flipped, list(whole))
        ends = {word[i:] for word in whole for i in range(len(word))}
        if self.thorough and (self.positive or w.rules):
            letters = {k for word in whole for k in word} | {
                k for p, _ in self.positive for word in w(p) for k in word
            }
            letters |= {k for letter in letters for k in w.flipped((letter,))}
            ends |= {(k,) for k in letters}
            ends |= {
                (k, *end) for k in letters for end in ends if w.columns(k) == w.rows(end[0]) != ONE
            }
        plain = (end for end in ends if w.reduced({end: w.one}).keys() == {end})
        return sorted(plain, key=lambda end: (len(end), end))

    def parts(self) -> list[Part]:
        w, groups = self.words, dict[tuple[Expr, ...], list[Expr]]()
        trees = [w.word_tree(end, ONE) for end in self._ends()]
        sizes = [
            n for tree in trees if is_matrix(tree) and ONE not in shape(tree) for n in shape(tree)
        ]
        size = shape(self.goal.claim.args[0])[0]
        for tree in [*map(identity, dict.fromkeys(sizes if self.is_scalar else [size])), *trees]:
            if is_matrix(tree) and (
                shape(tree)[0] != ONE if self.is_scalar else shape(tree)[1] == size
            ):
                groups.setdefault(shape(tree), []).append(tree)
        found = [Part([ONE])] if self.is_scalar else []
        found += [Part([identity(size)], [h], source) for h, source in self.facts]
        written = [
            arg
            for part in subtrees(
                self.goal.claim, *self.goal.facts, *(h for h, i in self.facts if i), inside=False
            )
            if part.op in ("dot", "norm", "fro") and self.is_scalar
            for arg in part.args
            if is_matrix(arg) and len(w(arg)) > 1
        ]
        found += [Part([v]) for v in dict.fromkeys(written)]
        for (m, n), basis in groups.items():
            inner = [(p, i) for p, i in [(identity(m), None), *self.positive] if shape(p)[0] == m]
            outer = [q for q, i in self.positive if shape(q)[0] == n and not i and self.is_scalar]
            for (p, source), q in product(inner, [None, *outer]):
                weights = [p, q] if q else [p] * (p != identity(m))
                found.append(Part(basis[: _MOST_WORDS if not q else 5], weights, source))
        return found

    def block(self, part: Part) -> list[list[Formulas]]:
        w, half = self.words, self.algebra(ONE / 2)
        forms, weights = list(map(w.expanded, part.basis)), list(map(w.expanded, part.weights))
        size = shape(part.basis[0])[1]

        def entry(u: Form, v: Form) -> Formulas:
            form = w.product(w.transposed(u), *weights[:1], v, *weights[1:])
            if self.is_scalar:
                return self.rows(w.sum([((), w.trace(form, size))]))
            return self.rows(
                w.reduced(w.scaled(w.sum([*form.items(), *w.transposed(form).items()]), half))
            )

        return [
            [entry(u, v) if i <= j else {} for j, v in enumerate(forms)]
            for i, u in enumerate(forms)
        ]

    def is_linear(self) -> bool:
        if not self.is_scalar or not self.target:
            return bool(self.target)
        is_whole = not any(map(self.is_unknown, generators(self.target[()].bottom)))
        return is_whole and all(sum(e for _, e in row) <= 1 for row in self.rows(self.target))

    def proof(self, splits: int) -> Proof | None:
        """Where a weight changes its sign, take cases, so many times at most."""
        parts, blocks, seen, turning = [], [], set[str](), None
        for part in self.parts():
            block = self.block(part)
            key = str([[sorted(map(str, entry.items())) for entry in row] for row in block])
            if key not in seen and block[0][0]:
                seen.add(key)
                parts.append(part)
                blocks.append(block)
        program = Program(self.algebra, blocks, self.rows(self.target))
        for squares, negative in program.solutions():
            if negative is None and (proof := self._by(program, parts, squares)):
                return proof
            turning = turning or negative
        if not (turning and splits):
            return None
        case = self.algebra.tree(turning.top * turning.bottom) >= 0
        return by(self.goal, "cases", first(evident, partial(_by_gram, splits=splits - 1)), on=case)

    def _by(
        self, program: Program, parts: Sequence[Part], squares: Sequence[Square]
    ) -> Proof | None:
        algebra, written = self.algebra, []
        for b, weight, vector in squares:
            tree = make("add", *(algebra.tree(c) * parts[b].basis[i] for i, c in vector.items()))
            written.append([algebra.tree(weight), tree, *parts[b].weights])
        if self.goal.claim.op in ("<", ">"):
            written.sort(
                key=lambda t: (
                    not algebra.holds(make("mul", t[0], transpose(t[1]), *t[2:3], t[1]) > 0)
                )
            )
        numbers = [q for _, weight, vector in squares for q in (weight, *vector.values())]
        below = {str(p): p for q in numbers for p, _ in divisors(q.bottom)[1]}
        poles = [algebra.tree(p) for p in below.values() if 0 in algebra.evidence.of(p)]
        lemmas = dict.fromkeys(c for _, weight, _ in squares for c in self._signs(program, weight))
        sources = [source for b, *_ in squares if (source := parts[b].source)]

        def summed(rest: Goal) -> Proof | None:
            return by(rest, "squares", [evident, by_cofactors], terms=written)

        def regular(rest: Goal, left: Sequence[Expr] = poles) -> Proof | None:
            if not left:
                return having(rest, list(lemmas), lambda g: citing(g, sources, summed), _plainly)
            elsewhere = partial(regular, left=left[1:])
            return by(rest, "cases", [elsewhere, prove], on=make("!=", left[0], 0))

        return regular(self.goal)

    def _signs(self, program: Program, weight: Quotient) -> list[Expr]:
        """Lemmas that make a weight evidently at least 0: the signs of its factors, if fixed."""
        algebra, parameters, found = self.algebra, program.parameters, []
        for p, power in (each for side in weight for each in divisors(side)[1]):
            if power % 2 and algebra.evidence.of(p) >= NONZERO:
                signs = {parameters.value(algebra.quotient(p), s) > 0 for s in parameters.samples}
                if len(signs) > 1:
                    return [algebra.tree(weight) >= 0]
                found.append(algebra.tree(p if signs.pop() else -p) >= 0)
        return found


def _plainly(goal: Goal) -> Proof | None:
    kept = [
        i for i, fact in enumerate(goal.facts) if is_comparison(fact) and not has_matrices(fact)
    ]
    return as_scalars(goal) if has_matrices(goal.claim) else by(goal, "only", facts=kept)


@tactic(DIRECT + 8, 120_000, nesting=3)
def gram_matrices(goal: Goal) -> Proof | None:
    if not is_about_matrices(goal) or goal.claim.op not in INEQUALITIES:
        return None
    algebra = view(goal)
    if is_comparison(goal.claim):
        atoms = [algebra.atoms[i] for i in generators(algebra(gap(goal.claim)).top)]
        if not any(atom.op in _LINEAR or atom.op == "log" for atom in atoms):
            return None
        kinds = {atom.op for atom in atoms if has_matrices(atom)}
        if "abs" in kinds or ("sqrt" in kinds and not kinds & {"apply", "sum"}):
            return None
    return _by_gram(goal, 2)


def _by_gram(goal: Goal, splits: int) -> Proof | None:
    for thorough in False, True:
        for room in 30, 100, 400:
            with suppress(Full):
                gram = Gram(goal, room, thorough)
                if not gram.is_linear():
                    return None
                if proof := gram.proof(splits):
                    return proof
                if not (gram.positive or gram.words.rules or any(map(curvatures, goal.facts))):
                    return None
                break
    return None
