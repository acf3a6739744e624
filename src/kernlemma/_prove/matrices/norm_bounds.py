"""Upper bounds on a norm in terms of those that a goal has, by the triangle and by products."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple

from ..._checker.abstraction import has_matrices
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal
from ..._checker.matrix_laws import definiteness, factors, identity, similar, transpose
from ..._checker.polynomials import (
    Quotient,
    terms,
)
from ..._checker.signs import AT_LEAST_0, POSITIVE
from ..._checker.words import Form, words
from ..._expr.arithmetic import ONE
from ..._expr.logic import gap, is_comparison
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, make, subtrees
from .common import Instance, parts_of
from .parametric import Program

_MOST_CHAINS = 300


class Bound(NamedTuple):
    value: Expr
    instances: tuple[Instance, ...] = ()  # of theorems, from which it is then evident
    lemmas: tuple[Expr, ...] = ()  # that these need
    strange: int = 0  # how many norms it has that the goal has not


def joined(name: str, a: Expr, b: Expr, left: Bound, right: Bound) -> Bound:
    value = make("add" if "sum" in name else "mul", left.value, right.value)
    own = [(name, a, b, left.value, right.value)] * (is_matrix(a) and is_matrix(b))
    instances = (*left.instances, *right.instances, *own)
    return Bound(value, instances, left.lemmas + right.lemmas, left.strange + right.strange)


class Bounds:
    """A `kind` is "norm" or "fro". `own` is the matrix that is not to be its own bound."""

    def __init__(self, goal: Goal) -> None:
        self.algebra = Algebra(goal.facts, [goal.claim], 60)
        self.words = words(self.algebra)
        sizes = parts_of(goal, "norm", "fro")
        self.given = [p for p in sizes if not p.args[1:] and self.words(p.args[0])]
        self.others = parts_of(goal, "lambda_min", "tr")
        self.line = cache(lambda a: similar(self.words, a)[1])
        gaps = [gap(f) for f in (goal.claim, *self.algebra.literals) if is_comparison(f)]
        own = subtrees(goal.claim, inside=False)
        ordered = [f.args[:: 1 if f.op[0] == "<" else -1] for f in goal.facts if f.op[0] in "<>"]
        self.ceilings = {low: high for low, high in ordered if low in self.given and low not in own}
        self.products = {own for g in gaps for own in self._products(self.algebra(g))}

    def _products(self, q: Quotient) -> Iterator[frozenset[int]]:
        for _, powers in terms(q.top):
            yield frozenset(i for i, _ in powers if has_matrices(self.algebra.atoms[i]))

    def is_given(self, a: Expr, kind: str) -> bool:
        fits = (p.args[0] for p in self.given if p.op == kind or ONE in shape(a))
        return self.line(a) in map(self.line, fits)

    def of(self, a: Expr, kind: str, own: Expr | None = None) -> Bound:
        """By the way it is written."""
        if not is_matrix(a) or not self.words(a):
            return Bound(make("abs", a) if not is_matrix(a) else make("add"))
        is_own = own is not None and self.line(a) == self.line(own)
        is_bare = a.op != "mul" or any(p.args[0] == a for p in self.given)
        if self.is_given(a, kind) and is_bare and not is_own:
            terms = (t for t in self.ceilings if t.op == kind or ONE in shape(a))
            same = (
                t for t in terms if any(self.words.equal(t.args[0], b) for b in (a, transpose(a)))
            )
            return Bound(next(map(self.ceilings.__getitem__, same), make(kind, a)))
        kind = "norm" if ONE in shape(a) else kind
        if a.op == "mul":
            inner = self.of(a.args[-1], kind, own)
            scale = Bound(make("abs", make("mul", *a.args[:-1])))
            name, c = f"{kind} of a multiple", make("mul", *a.args[:-1])
            found = joined(name, c, a.args[-1], scale, inner)
            return found._replace(instances=(*inner.instances, (name, c, a.args[-1], inner.value)))
        if bound := self._special(a, kind, is_own):
            return bound
        if a.op == "add":
            return self.of_terms(a.args, kind)
        if a.op == "matpow" and kind == "norm" and self.algebra.holds(a.args[1] >= 0):
            base = self.of(a.args[0], kind)
            instance = ("norm of a power", *a.args, base.value)
            return base._replace(
                value=base.value ** a.args[1], instances=(*base.instances, instance)
            )
        parts = factors(a)
        ways = [Bound(make(kind, a), strange=1)] * (len(parts) == 1)
        for cut in range(1, len(parts)) if len(parts) < 6 else [1]:
            left, right = make("mul", *parts[:cut]), make("mul", *parts[cut:])
            for u, v in [(left, right), (transpose(right), transpose(left))][: 1 + (kind == "fro")]:
                ways.append(
                    joined(f"{kind} of a product", u, v, self.of(u, "norm"), self.of(v, kind))
                )
        return min(ways, key=lambda way: (way.strange, len(way.instances)))

    def of_terms(self, parts: Sequence[Expr], kind: str, own: Expr | None = None) -> Bound:
        def more(so_far: tuple[Expr, Bound], part: Expr) -> tuple[Expr, Bound]:
            total, bound = so_far
            return total + part, joined(f"{kind} of a sum", total, part, bound, self.of(part, kind))

        return reduce(more, parts[1:], (parts[0], self.of(parts[0], kind, own)))[1]

    def _special(self, a: Expr, kind: str, is_own: bool) -> Bound | None:
        w, algebra, parts = self.words, self.algebra, factors(a)
        if kind == "norm" and self.is_given(a, "fro") and ONE not in shape(a):
            return Bound(make("fro", a), (("norm and fro", a),))
        if (
            any(other.op == "tr" and w.equal(other.args[0], a) for other in self.others)
            and definiteness(w, a) <= AT_LEAST_0
        ):
            return Bound(make("tr", a), (("trace bounds the norms", a),))
        if kind != "norm" or ONE in shape(a):
            return None
        if len(w(a)) <= 2 and w.equal(transpose(a) * a, identity(shape(a)[1])):
            return Bound(ONE)
        if len(w(a)) <= 2 and w.equal(transpose(a) * a, a):
            return Bound(ONE, (("norm of a projection", a),))
        if parts[0].op != "inv":
            return None
        m, zero = parts[0].args[0], algebra.constant(0)
        shift, one = algebra.tree(w(m).get((), zero)), identity(shape(m)[0])
        if (
            len(parts) == 2
            and not is_own
            and algebra.signs(shift) == POSITIVE
            and w.equal(m, parts[1] * transpose(parts[1]) + shift * one)
        ):  # the map of ridge regression
            bound = 1 / (2 * make("sqrt", shift))
            return Bound(bound, lemmas=(make("norm", a) <= bound,))
        # What is left of the matrix without its multiple of I may be bounded below.
        floors = [(e, w(e.args[0]), 1) for e in self.others if e.op == "lambda_min"]
        floors += [
            (make("add"), w(b), 1 if s <= AT_LEAST_0 else -1) for b, s in w.ordered if () in w(b)
        ]
        each = [
            shift + c - side * algebra.tree(form.get((), zero))
            for c, form, side in floors
            if form.keys() - {()} <= w(m).keys()
        ]
        for c in [*each, *[shift] * algebra.holds(m >= shift * one)] if not parts[1:] else ():
            if algebra.holds(c > 0):
                return Bound(1 / c, (("norm of an inverse", m, c),), (m >= c * one,))
        return None

    def rewritten(self, a: Expr, kind: str) -> Bound | None:
        """From a sum of products, each of matrices that have bounds, and of one sum at most."""
        w, algebra = self.words, self.algebra
        given = [
            p.args[0]
            for p in self.given
            if self.line(p.args[0]) != self.line(a) or p.args[0].op == "inv"
        ]
        letters = sorted({k for word in (*w(a), *w.expanded(a)) for k in word})
        has_inverse = any(w.letters[k].op == "inv" for k in letters)
        is_letter = sum(map(len, w(a))) == 1 and not has_inverse
        if is_letter and all(len(w(x)) == 1 for x in given):
            return None
        around = [*given, *(w.letters[k] for k in letters), *map(transpose, given)]
        bounds = {x: self.of(x, kind if self.is_given(x, kind) else "norm") for x in around}
        around = list(
            {w.standard(x): x for x in reversed(around) if not bounds[x].strange}.values()
        )
        longest = max(map(len, w(a))) + 1 + has_inverse
        chains: list[tuple[tuple[Expr, ...], Form]]
        chains = [((x,), w.expanded(x)) for x in around if shape(x)[0] == shape(a)[0]]
        for chain, form in chains:
            sums = any(len(w(x)) > 1 for x in chain)
            for x in around if len(chain) < min(longest, 4) and len(chains) < _MOST_CHAINS else ():
                if (
                    shape(x)[0] == shape(chain[-1])[1] != ONE
                    and not (sums and len(w(x)) > 1)
                    and (sums or len(w(x)) > 1 or len(chain) + 1 < longest)
                ):
                    chains.append(((*chain, x), w.product(form, w.expanded(x))))
        chains += [((identity(shape(a)[0]),), w.product())] * (shape(a)[0] == shape(a)[1])
        columns = {c: w.reduced(form) for c, form in chains if shape(c[-1])[1] == shape(a)[1]}
        near = {word for form in columns.values() if form.keys() & w(a).keys() for word in form}
        # The matrix itself, as it is written, is no news.
        same = {(a,), tuple(factors(a))}
        columns = {c: f for c, f in columns.items() if f.keys() & near and c not in same}

        def is_likely(chain: Sequence[Expr]) -> bool:
            """The norms of its factors stand together somewhere in the goal."""
            size = algebra.product(*(algebra(bounds[x].value) for x in chain if x in bounds))
            return set(self._products(size)) <= self.products

        likely = list(filter(is_likely, columns))
        for some in [c for c in likely if any(len(w(x)) > 1 for x in c)], likely, list(columns):
            signed = [(side, chain) for chain in some for side in (1, -1)]
            blocks = [
                [[w.scaled(columns[chain], algebra.constant(side))]] for side, chain in signed
            ]
            program = Program(algebra, blocks, w(a), samples=1)
            for sample in program.parameters.samples if some else ():
                if found := program.by_diagonals(sample):
                    parts = [
                        make("mul", algebra.tree(c), signed[b][0], *signed[b][1])
                        for b, c, _ in found
                    ]
                    return self.of_terms(parts, kind, a)
        return None
