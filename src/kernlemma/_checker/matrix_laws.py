"""The laws by which `Words` takes matrices apart, and the signs that it sees in them.

Outside their domains, `inv` is read as `pinv`, and the root of a matrix as 0. A statement claims
nothing there, and so these two have their symmetries and their scaling without conditions.
"""

from collections.abc import Callable

from .._expr.arithmetic import ONE
from .._expr.logic import ANY, Signs
from .._expr.sequences import is_finite
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make, node
from .folds import generic
from .polynomials import Quotient, constant_term
from .signs import AT_LEAST_0, POSITIVE, ZERO, plus, times
from .words import MATRIX_LAWS, Form, Words, words

MatrixLaw = Callable[[Words, Expr], Form | None]
_MOST_POWER = 64


def matrix_law(*names: str) -> Callable[[MatrixLaw], MatrixLaw]:
    def register(function: MatrixLaw) -> MatrixLaw:
        MATRIX_LAWS.update(dict.fromkeys(names, function))
        return function

    return register


def transpose(a: Expr) -> Expr:
    return a.args[0] if a.op == "transpose" else make("transpose", a)


def identity(n: Expr) -> Expr:
    return ONE if n == ONE else make("identity", n)


def invertible(a: Expr) -> Expr:
    return make("!=", make("det", a), 0)


MATRIX_LAWS.update(
    add=lambda w, e: w.sum(part for term in e.args for part in w.expanded(term).items()),
    mul=lambda w, e: w.product(*map(w.expanded, e.args)),
    matmul=lambda w, e: w.product(*map(w.expanded, e.args)),
    transpose=lambda w, e: w.transposed(w.expanded(e.args[0])),
    identity=lambda w, e: w.product(),
    zeros=lambda w, e: {},
)


@matrix_law("ones")
def _ones(w: Words, expr: Expr) -> Form | None:
    if not expr.args[1:]:
        return None
    rows, columns = (make("ones", size) for size in expr.args)
    return w.expanded(rows * transpose(columns))


@matrix_law("entries")
def _literal(w: Words, expr: Expr) -> Form | None:
    return {} if all(entry.value == 0 for entry in expr.args[1:]) else None


@matrix_law("diag")
def _diagonal(w: Words, expr: Expr) -> Form:
    parts = []
    for word, c in w(expr.args[0]).items():
        each = make("diag", w.word_tree(word, ONE))
        if each.args[0].op != "ones":
            note_diagonal(w, w.letters[w.letter(each)], w.lone(each))
        parts.append((() if each.args[0].op == "ones" else (w.letter(each),), c))
    return w.sum(parts)


def note_diagonal(w: Words, a: Expr, form: Form) -> None:
    if a not in w.diagonal:
        others = [b for b in w.diagonal if shape(b) == shape(a)]
        w.diagonal.append(a)
        w.relate(w.minus(form, w.transposed(form)))
        for other in map(w.expanded, others):
            w.relate(w.minus(w.product(form, other), w.product(other, form)))


def similar(w: Words, a: Expr) -> tuple[Quotient, Expr, bool]:
    """c, B and whether B is transposed, where A = cB, c != 0, and B is the first such tree seen."""
    form, algebra = w(a), w.algebra
    if len(form) == 1:
        w.standard(w.word_tree(next(iter(form)), shape(a)[0]))
    for other in list(w.seen) if form else ():
        for flipped, b in (False, other), (True, transpose(other)):
            if shape(b) == shape(a) and (own := w(b)).keys() == form.keys():
                word = min(form, key=lambda u: (own[u].top.total_degree(), len(own[u].top)))
                if 0 not in algebra.sign(own[word]) | algebra.sign(form[word]):
                    c = algebra.product(form[word], algebra.power(own[word], -1))
                    if not w.minus(form, w.scaled(own, c)):
                        return c, other, flipped
    return w.one, w.standard(a), False


@matrix_law("inv", "pinv")
def _inverse(w: Words, expr: Expr) -> Form:
    parts = factors(expr.args[0])
    if (
        all(shape(part)[0] == shape(part)[1] for part in parts)
        and (parts[1:] or parts[0].op == "inv")
        and w.algebra.holds(*(invertible(p.args[0] if p.op == "inv" else p) for p in parts))
    ):
        undone = (p.args[0] if p.op == "inv" else make("inv", p) for p in reversed(parts))
        return w.product(*map(w.expanded, undone))
    c, a, flipped = similar(w, expr.args[0])
    m, is_square = w.expanded(a), shape(a)[0] == shape(a)[1]
    regular = is_square and w.algebra.holds(invertible(a))
    r = w.lone(make("inv" if regular else expr.op, a))
    if w.equal(a, transpose(a)):
        w.relate(w.minus(r, w.transposed(r)))
        signs = times(definiteness(w, expr.args[0]), w.algebra.sign(c)) & definiteness(w, a)
        note_signs(w, r, signs - ZERO if regular and signs != ANY else signs)
    for left, right in (m, r), (r, m):
        both = w.product(left, right)
        if regular:
            w.relate(w.minus(both, w.product()))
        elif expr.op == "pinv":  # Penrose's equations
            w.relate(w.minus(w.product(both, left), left))
            w.relate(w.minus(both, w.transposed(both)))
    return w.scaled(w.transposed(r) if flipped else r, w.algebra.power(c, -1))


@matrix_law("sqrtm")
def _root(w: Words, expr: Expr) -> Form:
    root, signs = w.lone(expr), definiteness(w, expr.args[0])
    w.relate(w.minus(root, w.transposed(root)))
    note_signs(w, root, signs if signs == POSITIVE else AT_LEAST_0)
    if signs <= AT_LEAST_0:
        w.relate(w.minus(w.product(root, root), w.expanded(expr.args[0])))
    return root


@matrix_law("matpow")
def _power(w: Words, expr: Expr) -> Form | None:
    (a, exponent), algebra = expr.args, w.algebra
    p = algebra(exponent)
    shift = constant_term(p.top)
    if exponent.type.kind != "integer" or not p.bottom.is_one() or abs(shift) > _MOST_POWER:
        return None
    if p.constant is not None:
        return w.product(*[w.expanded(a if shift >= 0 else make("inv", a))] * abs(int(shift)))
    if not algebra.holds(exponent >= 0):
        return None
    rest = algebra.tree(p.top - shift)
    least = algebra.agree(("matpow", w.standard(a), rest), shift, min)
    power, m = w.lone(node("matpow", a, rest + least)), w.expanded(a)
    w.relate(w.minus(w.product(power, m), w.product(m, power)))
    if w.equal(a, transpose(a)):
        w.relate(w.minus(power, w.transposed(power)))
        if (signs := definiteness(w, a)) <= AT_LEAST_0:
            note_signs(w, power, signs | POSITIVE)
    return w.product(power, *[m] * int(shift - least))


def note_signs(w: Words, form: Form, signs: Signs) -> None:
    if (
        len(form) == 1
        and len(word := next(iter(form))) == 1
        and 0 not in (own := w.algebra.sign(form[word]))
    ):
        w.definite[word[0]] = w.definite.get(word[0], ANY) & times(signs, own)


def definiteness(w: Words, a: Expr) -> Signs:
    """The signs of the eigenvalues, if it is evidently symmetric. `ANY` says nothing."""
    if not is_matrix(a):
        return w.algebra.signs(a)
    if shape(a)[0] != shape(a)[1]:
        return ANY
    found = _by_structure(w, a)
    for form in w.expanded(a), w(a):
        found &= plus(*(times(w.algebra.sign(c), w.word_signs(word)) for word, c in form.items()))
    for other, signs in w.ordered:
        if shape(other) == shape(a) and w(other).keys() == w(a).keys():
            (c, first, flipped), (d, *second) = similar(w, a), similar(w, other)
            if second == [first, flipped]:
                found &= times(signs, w.algebra.sign(c), w.algebra.sign(d))
    return found


def _by_structure(w: Words, a: Expr) -> Signs:
    if a.op in ("add", "mul"):
        return (plus if a.op == "add" else times)(*(definiteness(w, arg) for arg in a.args))
    if a.op == "sum" and is_finite(a):
        signs = definiteness(words(w.algebra.inner()), generic(a)[0])
        return plus(signs, signs) | ZERO
    return product_signs(w, factors(a)) if a.op in ("matmul", "matpow") else ANY


def product_signs(w: Words, parts: list[Expr]) -> Signs:
    """W^T P W has the signs of P, or 0."""
    inner = parts
    while inner[1:] and w.equal(inner[0], transpose(inner[-1])):
        inner = inner[1:-1]
    if inner == parts:
        return ANY
    return times(definiteness(w, make("mul", *inner)), AT_LEAST_0)


def factors(a: Expr) -> list[Expr]:
    """Those of a product of matrices, as it is written."""
    if a.op == "matmul":
        return [part for arg in a.args for part in factors(arg)]
    if a.op == "transpose":
        return [transpose(part) for part in reversed(factors(a.args[0]))]
    if a.op == "matpow" and a.args[1].value in range(2, 9):
        return factors(a.args[0]) * int(a.args[1].value or 0)
    return [a]
