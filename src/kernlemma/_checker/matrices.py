"""The rules for matrices of any size: cofactors, sums of squares, gradients and eigenvalues."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined, own_domain, required
from .._expr.differential import differential
from .._expr.logic import RELATIONS, SIGNS, gap, implies, is_comparison
from .._expr.shapes import is_matrix, shape
from .._expr.tree import REAL, Expr, fresh, make, replace, substitute, subtrees
from .algebra import Algebra
from .goal import Goal, Rejected, need, rule
from .matrix_laws import definiteness, transpose
from .signs import AT_LEAST_0
from .words import Words, words


def associated(w: Words, left: Expr, middle: Expr, right: Expr) -> Expr:
    """(LM)R - L(MR) in normal form. It is 0, which the rules may not have known."""
    ways = w.product(w(left * middle), w(right)), w.product(w(left), w(middle * right))
    return w.tree(w.minus(*map(w.reduced, ways)), shape(left)[0], shape(right)[1])


@rule("cofactors")
def cofactors(goal: Goal, overlaps: Sequence[Sequence[str]]) -> list[Goal]:
    """Each overlap is L, M and R, where one rule rewrites LM and another MR."""
    triples = [list(map(goal.read, each)) for each in overlaps]
    need(all(is_matrix(part) for triple in triples for part in triple), "a cofactor is a number")
    algebra = Algebra(goal.facts, [goal.claim], 40 + 8 * len(triples))
    for triple in triples:
        goal = goal.knowing(fact := make("=", associated(words(algebra), *triple), 0))
        algebra.assume(fact)
    return [goal]


@rule("squares")
def squares(goal: Goal, terms: Sequence[Sequence[str]]) -> list[Goal]:
    """The larger side less the smaller is a sum of terms c W^T P W, with c and P at least 0.

    Between numbers a term is the trace of c W^T P W Q, with Q >= 0 too. Each of P and Q is left out
    where it is I, from the end. Of a strict inequality, the first term is positive.
    """
    claim = goal.claim
    need(claim.op in ("<", "<=", ">", ">="), "the claim is no inequality")
    parts, conditions = [], []
    for c, w, *weights in ([goal.read(text) for text in term] for term in terms):
        need(c.type.is_scalar and len(weights) <= 1 + is_comparison(claim), "a term is malformed")
        square = make("mul", transpose(w), *weights[:1], w, *weights[1:])
        parts.append(c * (make("tr", square) if is_comparison(claim) else square))
        conditions += [c >= 0, *(weight >= 0 for weight in weights)]
    conditions += [parts[0] > 0] if claim.op in "<>" else []
    excess = gap(claim) if claim.op in (">", ">=") else -gap(claim)
    total = make("=", excess, make("add", *parts))
    return [goal.asking(make("and", *conditions)), goal.asking(total)]


def slope(goal: Goal, term: Expr) -> tuple[Goal, Expr, Expr]:
    """A goal with a new direction, that direction, and the derivative along it."""
    need(term.op == "grad" and not required(term.args[0]), f"{term} is no gradient of a formula")
    body, x, point = term.args
    name = fresh("H", {*goal.symbols, *(part.name for part in subtrees(term))})
    wider, h = goal.introducing(name, x.type._replace(random=False, symmetric=False))
    wider = wider.knowing(make("=", h, transpose(h))) if x.type.symmetric else wider
    return wider, h, substitute(differential(body, x, h), {x.name: point})


@rule("gradient")
def gradient(goal: Goal, term: str, value: str) -> list[Goal]:
    """The chain rule holds at the point, and gives the inner product with the value."""
    old, new = goal.read(term), goal.read(value)
    wider, h, along = slope(goal, old)
    conditions = [
        *defined(old, along),
        make("=", along, make("dot", new, h) if is_matrix(h) else h * new),
    ]
    conditions += [make("=", new, transpose(new))] if old.args[1].type.symmetric else []
    rewritten = Goal(goal.symbols, (), replace(goal.claim, old, new))
    facts = (replace(fact, old, new) for fact in goal.facts)
    return [wider.asking(make("and", *conditions)), rewritten.knowing(*facts, make("=", old, new))]


Sides = frozenset[tuple[int, int]]  # from which a matrix takes a vector, and to which
_EVEN = frozenset({(0, 0), (1, 1)})
EXTREMES = ("norm", "lambda_min", "lambda_max")


class Spectrum:
    """What matrices that are functions of one matrix X do to its singular vectors.

    Let v run through an orthonormal basis of eigenvectors of X^T X, so that Xv = su and X^T u = sv
    with s >= 0; where s = 0, take u = 0. Each function of X takes v (side 0) or u (side 1) to a
    multiple of one of them, and its transpose takes that back. For a symmetric X take u = v, so
    that s is an eigenvalue.
    """

    def __init__(self, algebra: Algebra, x: Expr) -> None:
        need(is_matrix(x) and not x.type.random, f"{x} is no fixed matrix")
        self.algebra, self.words, self.x = algebra, words(algebra), x
        self.is_symmetric = self.words.equal(x, transpose(x))

    def _acting(self, a: Expr, s: Expr) -> tuple[Expr, Sides]:
        for x, pair in (self.x, (0, 1)), (transpose(self.x), (1, 0)):
            if self.words.equal(a, x):
                return s, frozenset([(0, 0) if self.is_symmetric else pair])
        if a.op in ("identity", "zeros"):
            return (ONE, _EVEN) if a.op == "identity" else (ZERO, _EVEN | {(0, 1), (1, 0)})
        known = ("add", "mul", "matmul", "transpose", "inv", "pinv", "sqrtm", "matpow")
        need(
            a.op in known and self.algebra.holds(*own_domain(a)), f"{a} is no function of {self.x}"
        )
        (m, sides), *rest = (self._acting(arg, s) for arg in a.args if is_matrix(arg))
        back = frozenset((j, i) for i, j in sides)
        match a.op:
            case "add":
                return make("add", m, *(n for n, _ in rest)), sides.intersection(
                    *(t for _, t in rest)
                )
            case "mul":
                return make("mul", *a.args[:-1], m), sides
            case "matmul":
                pairs = product(rest[0][1], sides)
                return m * rest[0][0], frozenset((i, k) for (i, j), (h, k) in pairs if j == h)
            case "transpose" | "inv":
                return m if a.op == "transpose" else m**-1, back
            case "pinv":
                return make("piecewise", m**-1, make("!=", m, 0), 0, make("and")), back
        return make("sqrt", m) if a.op == "sqrtm" else m ** a.args[1], sides & _EVEN

    def multiple(self, a: Expr, s: Expr, side: int = 0, square: bool = True) -> Expr:
        """Of the vector of this side, which is taken to itself; or if not `square`, to either."""
        need(is_matrix(a) and not a.type.random, f"{a} is no fixed matrix")
        m, sides = self._acting(a, s)
        fits = (side, side) in sides or (not square and (side, 1 - side) in sides)
        need(fits and shape(a)[1] == shape(self.x)[1 - side], f"{a} is no function of {self.x}")
        return m

    def extreme(self, term: Expr, s: Expr, side: int = 0) -> Expr:
        """The norm or eigenvalue is the largest or the least of this."""
        need(term.op in EXTREMES and len(term.args) == 1, f"{term} is no norm or eigenvalue")
        if term.op != "norm":
            return self.multiple(term.args[0], s, side)
        with suppress(Rejected):
            return make("abs", self.multiple(term.args[0], s, side, False))
        return make("abs", self.multiple(transpose(term.args[0]), s, side, False))

    def relation(self, formula: Expr, s: Expr, side: int = 0) -> Expr:
        """The formula holds if this does for every v, and only then."""
        if is_comparison(formula):
            is_regular = (
                formula.op == "!=" and formula.args[0].op == "det" and formula.args[1] == ZERO
            )
            need(is_regular, f"{formula} is no relation between matrices")
            return make("!=", self.multiple(formula.args[0].args[0], s, side, False), 0)
        need(formula.op in SIGNS and formula.op != "!=", f"{formula} is no equation or inequality")
        return make(formula.op, self.multiple(gap(formula), s, side, formula.op != "="), 0)

    def summand(self, term: Expr, s: Expr) -> Expr:
        """A trace or a `logdet` is the sum of this, if this is defined at each s."""
        need(term.op in ("tr", "logdet"), f"{term} is no sum over eigenvalues")
        m = self.multiple(term.args[0], s)
        return m if term.op == "tr" else make("log", m)

    def known(self, s: Expr, terms: Sequence[Expr]) -> list[Expr]:
        """What the facts and these terms say of each s."""
        signs = definiteness(self.words, self.x) if self.is_symmetric else AT_LEAST_0
        found = [make(RELATIONS[signs], s, 0)] if signs in RELATIONS else []
        for part in (*self.algebra.literals, *terms):
            for side in (0,) if self.is_symmetric else (0, 1):
                with suppress(Rejected):
                    found.append(implies([s > 0] * side, self._known(part, s, side)))
                    break
        return found

    def _known(self, part: Expr, s: Expr, side: int) -> Expr:
        if part.op in EXTREMES:
            return make(
                ">=" if part.op == "lambda_min" else "<=", self.extreme(part, s, side), part
            )
        if part.op == "tr" and definiteness(self.words, part.args[0]) <= AT_LEAST_0:
            return self.multiple(part.args[0], s, side) <= part
        return self.relation(part, s, side)


@rule("spectral")
def spectral(
    goal: Goal,
    matrix: str,
    attained: Sequence[str] = (),
    traces: Sequence[Sequence[str]] = (),
    bounds: Sequence[str] = (),
    near: str = "",
) -> list[Goal]:
    """Pass to singular values or eigenvalues of the matrix, of which the `bounds` are told too.

    Each norm or eigenvalue in `attained` is so at one of them. Without these, the claim holds at
    each: it is a relation between matrices, or left - right is the sum of the `traces`, each a
    coefficient and a term. By Weyl's inequality, each is as close to one of the matrix `near` as
    the two matrices are.
    """
    extremes, terms = list(map(goal.number, attained)), list(map(goal.number, bounds))
    pairs = [(goal.number(c), goal.number(term)) for c, term in traces]
    spectrum = Spectrum(Algebra(goal.facts, [goal.claim, *extremes, *terms]), goal.read(matrix))
    wider, claim = goal, goal.claim
    for term in extremes or [ZERO]:
        wider, s = wider.introducing("s", REAL)
        wider = wider.knowing(*spectrum.known(s, [*extremes, *terms]))
        wider = wider.knowing(make("=", term, spectrum.extreme(term, s))) if extremes else wider
        if near:
            other = Spectrum(spectrum.algebra, goal.read(near))
            need(other.is_symmetric == spectrum.is_symmetric, "only one of the two is symmetric")
            wider, r = wider.introducing("r", REAL)
            distance = make("norm", spectrum.x - other.x)
            wider = wider.knowing(*other.known(r, terms), s - r <= distance, r - s <= distance)
    if extremes:
        return [wider]
    if not pairs:
        return [wider.asking(spectrum.relation(claim, s))]
    need(is_comparison(claim) and claim.op != "!=", "the claim is no equation or inequality")
    summands = [spectrum.summand(term, s) for _, term in pairs]
    positive = [
        each.args[0] > 0 for each, (_, t) in zip(summands, pairs, strict=True) if t.op != "tr"
    ]
    each = make("add", *(c * summand for (c, _), summand in zip(pairs, summands, strict=True)))
    return [
        goal.asking(make("=", gap(claim), make("add", *(c * term for c, term in pairs)))),
        wider.asking(make("and", *positive, make(claim.op, each, 0))),
    ]
