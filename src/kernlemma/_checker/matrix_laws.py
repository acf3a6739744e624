"""The laws by which `Words` takes matrices apart, and `Algebra` the numbers that come of them.

Outside their domains, `inv` is read as `pinv`, and the root of a matrix as 0. A statement claims
nothing there, and so these two have their symmetries and their scaling without conditions.
"""

from collections.abc import Callable
from functools import reduce
from itertools import product

from .._expr.arithmetic import ONE
from .._expr.conditions import own_domain
from .._expr.functions import sqrt
from .._expr.logic import ANY, RELATIONS, SIGNS, Signs, gap
from .._expr.sequences import is_finite
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make, node, number
from .algebra import JUDGES, LISTENERS, Algebra
from .folds import generic
from .laws import law
from .polynomials import Quotient, constant_term, generators
from .signs import AT_LEAST_0, AT_MOST_0, NONZERO, POSITIVE, ZERO, plus, times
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
            _note_diagonal(w, w.letters[w.letter(each)], {(w.letter(each),): w.one})
        parts.append((() if each.args[0].op == "ones" else (w.letter(each),), c))
    return w.sum(parts)


def _note_diagonal(w: Words, a: Expr, form: Form) -> None:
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
    if all(shape(part)[0] == shape(part)[1] for part in parts) and (
        parts[1:] or parts[0].op == "inv"
    ):
        if w.algebra.holds(*(invertible(p.args[0] if p.op == "inv" else p) for p in parts)):
            undone = (p.args[0] if p.op == "inv" else make("inv", p) for p in reversed(parts))
            return w.product(*map(w.expanded, undone))
    c, a, flipped = similar(w, expr.args[0])
    m, is_square = w.expanded(a), shape(a)[0] == shape(a)[1]
    regular = is_square and w.algebra.holds(invertible(a))
    letter = w.letter(make("inv" if regular else "pinv" if expr.op == "pinv" else "inv", a))
    r = {(letter,): w.one}
    if w.equal(a, transpose(a)):
        w.relate(w.minus(r, w.transposed(r)))
        signs = times(definiteness(w, expr.args[0]), w.algebra.sign(c)) & definiteness(w, a)
        _note_signs(w, r, signs - ZERO if regular and signs != ANY else signs)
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
    root, signs = {(w.letter(expr),): w.one}, definiteness(w, expr.args[0])
    w.relate(w.minus(root, w.transposed(root)))
    _note_signs(w, root, signs if signs == POSITIVE else AT_LEAST_0)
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
    power, m = {(w.letter(node("matpow", a, rest + least)),): w.one}, w.expanded(a)
    w.relate(w.minus(w.product(power, m), w.product(m, power)))
    if w.equal(a, transpose(a)):
        w.relate(w.minus(power, w.transposed(power)))
        if (signs := definiteness(w, a)) <= AT_LEAST_0:
            _note_signs(w, power, signs | POSITIVE)
    return w.product(power, *[m] * int(shift - least))


def _note_signs(w: Words, form: Form, signs: Signs) -> None:
    if len(form) == 1 and len(word := next(iter(form))) == 1:
        if 0 not in (own := w.algebra.sign(form[word])):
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
    return _of_product(w, factors(a)) if a.op in ("matmul", "matpow") else ANY


def _of_product(w: Words, parts: list[Expr]) -> Signs:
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


@law("matmul", "dot", "tr")
def _trace(algebra: Algebra, expr: Expr) -> Quotient:
    w, args = words(algebra), list(expr.args)
    args[0] = transpose(args[0]) if expr.op == "dot" else args[0]
    value = w.trace(w.product(*map(w.expanded, args)), shape(args[0])[0])
    parts = [part for arg in args for part in factors(arg)]
    signs = _of_product(w, parts) if parts[1:] else definiteness(w, parts[0])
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


def meaning(fact: Expr) -> Expr:
    """What a matrix's declaration says, other than that it is diagonal."""
    a, name = fact.args[0], fact.op.removeprefix("is_")
    t, one = transpose(a), identity(shape(a)[0])
    equations = {
        "orthogonal": [(t * a, one), (a * t, one)],
        "projection": [(t, a), (a * a, a)],
    }.get(name, [(t, a)])
    order = {"psd": [a >= 0], "pd": [a > 0], "projection": [a >= 0, one - a >= 0]}.get(name, [])
    return make("and", *(make("=", *sides) for sides in equations), *order)


def _learn_a_structure(algebra: Algebra, fact: Expr) -> bool:
    algebra.assume(meaning(fact))
    if fact.op == "is_diagonal" and is_matrix(a := fact.args[0]):
        _note_diagonal(words(algebra), a, words(algebra).expanded(a))
    return False


def _learn(algebra: Algebra, fact: Expr) -> bool:
    w, difference = words(algebra), gap(fact)
    form = w.expanded(difference)
    if fact.op == "!=":
        algebra.note(algebra(make("dot", difference, difference)), POSITIVE)
        algebra.evidence.absurd |= not w(difference)
    elif fact.op == "=":
        lone = (next(iter(f)) for f in map(w, fact.args) if len(f) == 1)
        alone = [word for word in lone if len(word) == 1] if w(fact.args[1]) else []
        w.relate(form, alone[0] if alone else None)
    else:
        w.relate(w.minus(form, w.transposed(form)))
        for (other, signs), side in product(w.ordered, (1, -1)):
            total = w(difference + side * other) if shape(other) == shape(difference) else {}
            both = plus(SIGNS[fact.op], times(signs, frozenset([side])))
            if total.keys() == {()} and both in RELATIONS:  # as mu I <= A <= L I has mu <= L
                algebra.assume(make(RELATIONS[both], algebra.tree(total[()]), 0))
        w.ordered.append((difference, SIGNS[fact.op]))
        own = dict(w(difference))
        shift = times(algebra.sign(own.pop((), algebra.constant(0))), SIGNS["<"])
        _note_signs(w, own, plus(SIGNS[fact.op], shift))
    w.forget()
    return any(is_matrix(arg) for atom in algebra.atoms.values() for arg in atom.args)


def _is_evident(algebra: Algebra, formula: Expr) -> bool:
    w, difference = words(algebra), gap(formula)
    if formula.op == "!=":
        return algebra.holds(make("dot", difference, difference) > 0)
    if formula.op == "=":
        return not w.minus(w(difference), {})
    return definiteness(w, difference) <= SIGNS[formula.op]


LISTENERS.update(dict.fromkeys(SIGNS, _learn))
JUDGES.update(dict.fromkeys(SIGNS, _is_evident))
for _name in ("symmetric", "psd", "pd", "orthogonal", "projection"):
    LISTENERS[f"is_{_name}"] = _learn_a_structure
    JUDGES[f"is_{_name}"] = lambda algebra, formula: algebra.holds(meaning(formula))
LISTENERS["is_diagonal"] = _learn_a_structure
