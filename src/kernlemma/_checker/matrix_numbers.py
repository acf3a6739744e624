"""The laws of the numbers that come of matrices: traces, norms, determinants and entries."""

from functools import reduce

from .._expr.arithmetic import ONE
from .._expr.conditions import own_domain
from .._expr.functions import sqrt
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make, number
from .algebra import Algebra
from .laws import law
from .matrix_laws import definiteness, factors, identity, product_signs, similar, transpose
from .polynomials import Quotient, generators
from .signs import AT_LEAST_0, AT_MOST_0, NONZERO, ZERO
from .words import words


@law("matmul", "dot", "tr")
def _trace(algebra: Algebra, expr: Expr) -> Quotient:
    w, args = words(algebra), list(expr.args)
    args[0] = transpose(args[0]) if expr.op == "dot" else args[0]
    value = w.trace(w.product(*map(w.expanded, args)), shape(args[0])[0])
    parts = [part for arg in args for part in factors(arg)]
    signs = product_signs(w, parts) if parts[1:] else definiteness(w, parts[0])
    if signs <= AT_LEAST_0 or signs <= AT_MOST_0:
        algebra.note(value, signs)
    return value


@law("norm", "fro")
def _norm(algebra: Algebra, expr: Expr) -> Quotient | None:
    a, w = expr.args[0], words(algebra)
    if expr.args[1:]:
        c, b, flipped = similar(w, a)
        size = algebra.atom(make("norm", transpose(b) if flipped else b, expr.args[1]))
        algebra.note(size, AT_LEAST_0)
        return (
            algebra.product(size, algebra(make("abs", algebra.tree(c))))
            if w(a)
            else algebra.constant(0)
        )
    if not is_matrix(a):
        return algebra(make("abs", a))
    if expr.op == "fro" or ONE in shape(a) or not w(a):
        return _length(algebra, expr)
    (word, c), *others = w(a).items()
    if not others and (cut := next((i for i, k in enumerate(word) if w.rows(k) == ONE), 0)):
        u, v = (make("norm", w.word_tree(part, ONE)) for part in (word[:cut], word[cut:]))
        return algebra(make("abs", algebra.tree(c)) * u * v)
    c, b, _ = similar(w, a)
    if w.equal(transpose(b) * b, identity(shape(b)[1])):
        size = w.one
    else:
        size = algebra.atom(make("norm", b))
        algebra.note(size, AT_LEAST_0)
    return algebra.product(size, algebra(make("abs", algebra.tree(c))))


def _length(algebra: Algebra, expr: Expr) -> Quotient:
    """The root of an inner product. Where that is a constant times an atom, it names the atom."""
    value = algebra(sqrt(make("dot", *expr.args * 2)))
    own = [i for i in generators(value.top) if algebra.atoms[i].free]
    if len(own) == len(value.top) == 1 and value.bottom.is_one() and own[0] in algebra.roots:
        scale = algebra.tree(value.top / algebra.ring.gen(own[0]))
        if not scale.free and algebra.atoms[own[0]].op == "sqrt":
            algebra.aliases.setdefault(own[0], expr / scale)
    return value


@law("det")
def _determinant(algebra: Algebra, expr: Expr) -> Quotient:
    (a,), w = expr.args, words(algebra)
    n = shape(a)[0]
    if not is_matrix(a) or not w(a):
        return algebra(a) if not is_matrix(a) else algebra.constant(0)
    if a.op == "mul":
        value = algebra(make("mul", *a.args[:-1]) ** w.size(n) * make("det", a.args[-1]))
    elif (parts := factors(a))[1:] and all(shape(part) == shape(a) for part in parts):
        value = algebra.product(*(algebra(make("det", part)) for part in parts))
    elif a.op == "inv" and algebra.holds(*own_domain(a)):
        value = algebra.power(algebra(make("det", a.args[0])), -1)
    elif a.op == "sqrtm" and algebra.holds(*own_domain(a)):
        value = algebra(sqrt(make("det", a.args[0])))
    else:
        c, b, _ = similar(w, a)
        if b.op == "identity" or (b != a and b.op in ("matmul", "inv", "sqrtm")):
            value = w.one if b.op == "identity" else algebra(make("det", b))
        else:
            value = algebra.atom(make("det", b))
        if c.constant != 1:
            value = algebra.product(value, algebra(algebra.tree(c) ** w.size(n)))
    if (signs := definiteness(w, a)) <= AT_LEAST_0:
        algebra.note(value, signs)
    if w.rules and len(w(a)) == 1 and w.equal(transpose(a) * a, identity(n)):
        square = algebra.sum(algebra.product(value, value), algebra.constant(-1))
        algebra.note(value, NONZERO)
        algebra.note(square, ZERO)
        if algebra.index(value.top) is not None and value.bottom.is_one() and square.top != 0:
            algebra.relate(square.top)
    return value


@law("lambda_min", "lambda_max")
def _eigenvalue(algebra: Algebra, expr: Expr) -> Quotient | None:
    (a,), w = expr.args, words(algebra)
    if not is_matrix(a) or w(a).keys() <= {()}:
        return w(a).get((), algebra.constant(0))
    if not w.equal(a, transpose(a)):
        return None
    if shift := w(a).get(()):
        rest = w.tree({word: c for word, c in w(a).items() if word}, *shape(a))
        value = algebra.sum(shift, algebra(make(expr.op, rest)))
        algebra.note(value, definiteness(w, a))
        return value
    c, b, _ = similar(w, a)
    if len(algebra.sign(c)) > 1:
        c, b = w.one, w.standard(a)
    other = "lambda_min" if expr.op == "lambda_max" else "lambda_max"
    value = algebra.product(c, algebra.atom(make(other if -1 in algebra.sign(c) else expr.op, b)))
    algebra.note(value, definiteness(w, a))
    return value


@law("entry")
def _entry(algebra: Algebra, expr: Expr) -> Quotient | None:
    w, (a, i, j, *_) = words(algebra), (*expr.args, ONE)
    is_constant = any(
        not word or w.letters[word[0] & ~1].op == "ones" or w.letters[word[-1] & ~1].op == "ones"
        for word in w(a)
    )
    if is_constant and not algebra.holds(*own_domain(expr)):
        return None

    def at(word: tuple[int, ...], i: Expr, j: Expr) -> Quotient:
        if not word:
            return algebra(make("piecewise", 1, make("=", i, j), 0, make("and")))
        if cut := next((k for k in range(1, len(word)) if w.rows(word[k]) == ONE), 0):
            return algebra.product(at(word[:cut], i, ONE), at(word[cut:], ONE, j))
        ways = [
            (word, w.standard(i), w.standard(j)),
            (w.flipped(word), w.standard(j), w.standard(i)),
        ]
        word, i, j = min(ways, key=lambda way: (w.rows(way[0][0]) == ONE, way[0], str(way[1])))
        tree = w.word_tree(word, ONE)
        if tree.op == "ones":
            return w.one
        return algebra.atom(make("entry", tree, i, *[j] * (shape(tree)[1] != ONE)))

    return algebra.sum(*(algebra.product(c, at(word, i, j)) for word, c in w(a).items()))


@law("apply")
def _value_at_a_vector(algebra: Algebra, expr: Expr) -> Quotient | None:
    f, x, *_ = expr.args
    return algebra.atom(make("apply", f, words(algebra).standard(x))) if is_matrix(x) else None


@law("identity", "ones", "zeros", "diag", "hadamard", "inv", "pinv", "sqrtm")
def _of_size_one(algebra: Algebra, expr: Expr) -> Quotient:
    x = expr.args[0]
    if expr.op == "pinv":
        return algebra(make("piecewise", x**-1, make("!=", x, 0), 0, make("and")))
    meanings = {"zeros": number(0), "hadamard": reduce(Expr.__mul__, expr.args)}
    return algebra({**meanings, "inv": x**-1, "sqrtm": sqrt(x)}.get(expr.op, x))
