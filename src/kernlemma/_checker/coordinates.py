"""The rules that pass between matrices and their entries.

Outside its matrix an entry is read as 0, so the formulas for sums and products hold at any index.
"""

from collections.abc import Callable, Sequence
from itertools import combinations, product

from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import own_domain
from .._expr.differential import written_norm
from .._expr.logic import SIGNS, TRUE, gap, is_comparison
from .._expr.shapes import is_matrix, matrix, shape
from .._expr.tree import (
    INTEGER,
    Expr,
    Type,
    fresh,
    make,
    number,
    replace,
    substitute,
    subtrees,
    symbol,
)
from .abstraction import has_matrices
from .algebra import Algebra
from .goal import Goal, need, rule
from .matrix_laws import transpose
from .words import words

MOST_WRITTEN_OUT = 4


def is_small(*sizes: Expr) -> bool:
    return all(size.value in range(1, MOST_WRITTEN_OUT + 1) for size in sizes)


def _indices(n: Expr) -> list[Expr]:
    return [number(i + 1) for i in range(int(n.value or 0))]


def _where_equal(i: Expr, j: Expr, value: Expr) -> Expr:
    if i == j or None not in (i.value, j.value):
        return value if i == j else ZERO
    return make("piecewise", value, make("=", i, j), 0, TRUE)


class _Entries:
    def __init__(self, goal: Goal) -> None:
        self.algebra = Algebra(goal.facts)
        self.diagonal = [fact.args[0] for fact in self.algebra.literals if fact.op == "is_diagonal"]
        self.taken = {*goal.symbols, *(part.name for part in subtrees(goal.claim, *goal.facts))}

    def total(self, n: Expr, term: Callable[[Expr], Expr]) -> Expr:
        if is_small(n):
            return make("add", *map(term, _indices(n)))
        k = self.new("i", INTEGER)
        return make("sum", term(k), k, 1, words(self.algebra).size(n))

    def new(self, stem: str, type: Type) -> Expr:
        """A variable of which no fact speaks."""
        self.taken.add(name := fresh(stem, self.taken))
        return symbol(name, type)

    def is_diagonal(self, a: Expr) -> bool:
        if a.op in ("add", "mul", "matmul", "transpose"):
            return all(map(self.is_diagonal, filter(is_matrix, a.args)))
        return a.op in ("diag", "identity") or a in self.diagonal

    def entry(self, a: Expr, i: Expr, j: Expr, inside: bool = True) -> Expr:
        """`inside` says that the indices are known to lie within the matrix."""
        args, is_given = a.args, inside and None not in (i.value, j.value)

        def at(b: Expr, row: Expr = i, column: Expr = j) -> Expr:
            return self.entry(b, row, column, inside) if is_matrix(b) else self(b)

        match a.op:
            case "add" | "mul" | "hadamard":
                return make("mul" if a.op == "hadamard" else a.op, *map(at, args))
            case "transpose":
                return at(args[0], j, i)
            case "matmul" if any(map(self.is_diagonal, args)):
                k = i if self.is_diagonal(args[0]) else j
                return at(args[0], i, k) * at(args[1], k, j)
            case "matmul":
                return self.total(
                    shape(args[0])[1], lambda k: at(args[0], i, k) * at(args[1], k, j)
                )
            case "matpow" if args[1].value in range(2, 9):
                return at(args[0] * args[0] ** (args[1] - 1))
            case "diag":
                return _where_equal(i, j, at(args[0], i, ONE))
            case "identity" | "ones" | "zeros" if inside:
                return _where_equal(i, j, ONE) if a.op == "identity" else number(a.op == "ones")
            case "entries" if is_given:
                return self(args[int(((i - 1) * args[0] + j).value or 0)])
            case "inv" if is_given and is_small(*shape(a)) and self.algebra.holds(*own_domain(a)):
                every = _indices(shape(a)[0])
                minor = self.minor(
                    args[0], [k for k in every if k != j], [k for k in every if k != i]
                )
                return number(-1) ** (i + j) * minor / self.minor(args[0], every, every)
        if not is_matrix(a):
            return self(a)
        found = make("entry", a, i, *[j] * (shape(a)[1] != ONE))
        return _where_equal(i, j, make("entry", a, i, i)) if a in self.diagonal else found

    def minor(self, a: Expr, rows: Sequence[Expr], columns: Sequence[Expr]) -> Expr:
        """By Laplace's expansion along the first row."""
        each = (
            (-1) ** k
            * self.entry(a, rows[0], j)
            * self.minor(a, rows[1:], [*columns[:k], *columns[k + 1 :]])
            for k, j in enumerate(columns)
        )
        return make("add", *each) if rows else ONE

    def __call__(self, expr: Expr) -> Expr:
        """The same number or formula. What has no form in entries stays as it is."""
        a, *rest = expr.args or [expr]
        if is_matrix(expr) or not has_matrices(expr):
            return expr
        if expr.operator.binds:
            k = self.new(rest[0].name, rest[0].type)
            return make(expr.op, self(substitute(a, {rest[0].name: k})), k, *map(self, rest[1:]))
        if not is_matrix(a):
            return make(expr.op, *map(self, expr.args))
        m, n = shape(a)
        match expr.op:
            case "entry":
                i, j, *_ = (*rest, ONE)
                inside = (
                    not (i.free or j.free)
                    and is_small(m, n)
                    and self.algebra.holds(*own_domain(expr))
                )
                return self.entry(a, i, j, inside)
            case "tr" if a.op == "matmul" and a.args[0].op == "transpose":
                return self(make("dot", transpose(a.args[0]), a.args[1]))
            case "tr":
                return self.total(m, lambda i: self.entry(a, i, i))
            case "dot" | "matmul":
                a = a if expr.op == "dot" else transpose(a)
                m, n = shape(a)
                return self.total(
                    m,
                    lambda i: self.total(
                        n, lambda j: self.entry(a, i, j) * self.entry(rest[0], i, j)
                    ),
                )
            case "norm" if rest:
                return self(written_norm(a, *rest)) if self.algebra.holds(m >= 1) else expr
            case "norm" | "fro" if expr.op == "fro" or ONE in (m, n):
                return make("sqrt", self(make("dot", a, a)))
            case "det" | "logdet" if is_small(n):
                found = self.minor(a, _indices(n), _indices(n))
                return found if expr.op == "det" else make("log", found)
        return self._relation(expr) if expr.op in SIGNS and is_small(m, n) else expr

    def _relation(self, formula: Expr) -> Expr:
        """For the order, by Sylvester's criterion on the principal minors."""
        a = -gap(formula) if formula.op[0] == "<" else gap(formula)
        rows, columns = map(_indices, shape(a))
        if formula.op in ("=", "!="):
            each = (make(formula.op, self.entry(a, i, j), 0) for i, j in product(rows, columns))
            return make("and" if formula.op == "=" else "or", *each)
        mirrored = (
            make("=", self.entry(a, i, j), self.entry(a, j, i)) for i, j in combinations(rows, 2)
        )
        chosen = (some for k in range(len(rows)) for some in combinations(rows, k + 1))
        minors = (make(">" + formula.op[1:], self.minor(a, some, some), 0) for some in chosen)
        return make("and", *mirrored, *minors)


@rule("coordinates")
def coordinates(goal: Goal) -> list[Goal]:
    """Write the claim in entries, and the facts too. Of an equation, any one entry is claimed."""
    written, claim, wider = _Entries(goal), goal.claim, goal
    if claim.op == "=" and not is_comparison(claim) and not is_small(*shape(claim.args[0])):
        place = []
        for size in shape(claim.args[0]):
            wider, k = (
                (wider, ONE)
                if size == ONE
                else wider.introducing(written.new("j", INTEGER).name, INTEGER)
            )
            wider = (
                wider.knowing(k >= 1, k <= words(written.algebra).size(size)) if k.free else wider
            )
            place.append(k)
        claim = make("=", *(written.entry(side, place[0], place[1]) for side in claim.args))
    facts = [written(fact) for fact in written.algebra.literals]
    return [wider.knowing(*facts).asking(written(claim))]


@rule("unit vectors")
def unit_vectors(goal: Goal) -> list[Goal]:
    """Each entry that is evidently within its matrix is u^T A v, for some unit vectors."""
    trees = [goal.claim, *goal.facts]
    algebra, wider, known = Algebra(goal.facts, [goal.claim]), goal, []
    units: dict[tuple[Expr, Expr], Expr] = {}
    for term in subtrees(*trees, inside=False):
        if term.op == "entry" and algebra.holds(*own_domain(term)):
            a, *indices = term.args
            need(not any(i.type.random for i in indices), "an index is random")
            places = list(zip(shape(a), indices, strict=False))
            for place in (place for place in places if place not in units):
                wider, units[place] = wider.introducing("e", matrix(place[0]))
                known.append(make("=", make("dot", units[place], units[place]), 1))
            value = make("mul", transpose(units[places[0]]), a, *map(units.__getitem__, places[1:]))
            trees = [replace(tree, term, value) for tree in trees]
    for (m, i), (n, j) in combinations(units, 2):
        if m == n and algebra.holds(make("!=", i, j)):
            known.append(make("=", make("dot", units[m, i], units[n, j]), 0))
    return [Goal(wider.symbols, (), trees[0]).knowing(*trees[1:], *known)]
