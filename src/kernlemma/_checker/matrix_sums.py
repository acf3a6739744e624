"""The laws of finite sums of matrices: what does not depend on the index stands outside.

A sum of vectors is taken out of an inner product, as in u^T sum(x[k]). A sum of other matrices is
taken into it, as in sum(u^T A[k] v). So each such number has one normal form.
"""

from .._expr.arithmetic import ONE
from .._expr.logic import ANY
from .._expr.sequences import is_finite
from .._expr.shapes import shape
from .._expr.tree import Expr, make
from .algebra import Algebra
from .folds import PULLED_OUT, anchored, folded, generic, monomials, peeled
from .matrix_laws import definiteness, factors, matrix_law, transpose
from .polynomials import Quotient
from .signs import AT_MOST_0, ZERO, plus
from .words import TRACE_LAWS, Form, Words, words


@matrix_law("sum")
def _sum(w: Words, fold: Expr) -> Form | None:
    if not is_finite(fold):
        return None
    (term, k), (low, high), inner = generic(fold), fold.args[2:], words(w.algebra.inner())
    if w.algebra.signs(high - low + 1) <= AT_MOST_0:
        return {}
    found: list[Form] = []
    for word, c in inner.expanded(term).items():
        letters = [inner.letters[letter] for letter in word]
        moving = [i for i, letter in enumerate(letters) if k.name in letter.free] or [0, -1]
        before, core, after = (
            letters[: moving[0]],
            letters[moving[0] : moving[-1] + 1],
            letters[moving[-1] + 1 :],
        )
        for fixed, part in monomials(inner.algebra, inner.algebra.tree(c), k):
            own = make("mul", part, *core)
            middle = (
                _of_core(w, own, k, low, high)
                if core
                else w.expanded(folded("sum", own, k, low, high))
            )
            found.append(
                w.product(*map(w.expanded, [fixed, *before]), middle, *map(w.expanded, after))
            )
    return w.sum(item for form in found for item in form.items())


def _of_core(w: Words, term: Expr, k: Expr, low: Expr, high: Expr) -> Form:
    *scale, core = term.args if term.op == "mul" else (term,)
    flipped = make("mul", *scale, *map(transpose, reversed(factors(core))))
    if (shape(flipped)[1] != ONE, len(str(flipped)), str(flipped)) < (
        shape(term)[1] != ONE,
        len(str(term)),
        str(term),
    ):
        return w.transposed(_of_core(w, flipped, k, low, high))
    moved, first, last = anchored(w.algebra.inner(), term, k, low, high)
    if moved != term:
        return w.expanded(folded("sum", moved, k, first, last))
    ends, rest = peeled(w.algebra, folded("sum", term, k, low, high))
    found = [item for end in ends for item in w.expanded(end).items()]
    if rest:
        letter, inner = w.letter(rest), words(w.algebra.inner())
        found.append(((letter,), w.one))
        if inner.equal(term, transpose(term)):
            w.relate({(letter,): w.one, (letter + 1,): w.algebra.constant(-1)})
            signs = definiteness(inner, term)
            w.definite[letter] = w.definite.get(letter, ANY) & (plus(signs, signs) | ZERO)
    return w.sum(found)


def _vector_sum(algebra: Algebra, term: Expr, k: Expr, low: Expr, high: Expr) -> Quotient | None:
    """For a multiple of one inner product, of which one side does not depend on the index."""
    parts = list(term.args) if term.op == "mul" else [term]
    products = [part for part in parts if part.op == "matmul"]
    if len(products) != 1:
        return None
    parts.remove(products[0])
    written = factors(products[0])
    for chain in written, list(map(transpose, reversed(written))):
        if k.name in chain[-1].free - chain[0].free:
            return algebra(chain[0] * folded("sum", make("mul", *parts, *chain[1:]), k, low, high))
    return None


def _trace_of_a_sum(w: Words, letters: list[Expr]) -> Quotient | None:
    """Where one sum stands in the word, and is no vector."""
    places = [i for i, letter in enumerate(letters) if "sum" in (letter.op, transpose(letter).op)]
    if len(places) != 1 or ONE in shape(own := letters[places[0]]):
        return None
    fold = own if own.op == "sum" else transpose(own)
    if not is_finite(fold):
        return None
    term, k = generic(fold, *letters)
    letters[places[0]] = term if own.op == "sum" else transpose(term)
    return w.algebra(folded("sum", make("tr", make("mul", *letters)), k, *fold.args[2:]))


PULLED_OUT.append(_vector_sum)
TRACE_LAWS.append(_trace_of_a_sum)
