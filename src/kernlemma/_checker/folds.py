"""The laws of finite sums, products, maxima and minima.

A sum is taken apart by linearity into sums of monomials, and the index of each is shifted to a
standard place. Folds of the same terms whose ranges differ by a few terms share one atom, with the
terms at their ends split off. These laws hold for any values of the terms, random ones too.

A term is put in normal form with an index of which nothing is known. So that a constant can leave
a denominator, 1/0 is given the value 0 here, which makes 1/(a*b) = (1/a)*(1/b) hold throughout.
That is one choice of the unknown value, and no other law makes one.
"""

from collections.abc import Callable, Iterator

from flint import fmpq, fmpq_poly

from .._expr.arithmetic import ONE, ZERO
from .._expr.sequences import FOLDS, is_finite, over, term_at
from .._expr.tree import INTEGER, Expr, alike, fresh, make, number, substitute, subtrees, symbol
from .algebra import Algebra
from .laws import law
from .polynomials import Quotient, constant_term, factors, generators, monomial, terms
from .signs import AT_LEAST_0, AT_MOST_0, POSITIVE

_MOST_WRITTEN_OUT, _MOST_DEGREE = 24, 40
# Laws for the sum of a monomial that is linear in a vector. Each takes it, k, and the two ends.
PULLED_OUT: list[Callable[[Algebra, Expr, Expr, Expr, Expr], Quotient | None]] = []


def folded(op: str, term: Expr, k: Expr, low: Expr, high: Expr) -> Expr:
    """The binder, with a plain name for its variable."""
    plain = symbol(fresh("k", term.free | low.free | high.free), INTEGER)
    return make(op, substitute(term, {k.name: plain}), plain, low, high)


def generic(fold: Expr, *others: Expr) -> tuple[Expr, Expr]:
    """The term at an index that stands in no fact, and that index."""
    k = symbol(fresh("`k", fold.free.union(*(other.free for other in others))), INTEGER)
    return term_at(fold, k), k


def offset(algebra: Algebra, whole: Expr) -> tuple[Expr, int]:
    """A whole number as a tree without a constant term, plus a constant."""
    q = algebra(whole)
    shift = int(constant_term(q.top).floor()) if q.bottom.is_one() else 0
    return algebra.tree(algebra.sum(q, algebra.constant(-shift))), shift


def peeled(algebra: Algebra, fold: Expr) -> tuple[list[Expr], Expr | None]:
    """Terms from the ends of the range, and the fold of the others unless there are none."""
    low, high = fold.args[2:]
    length = algebra(high - low + 1).constant
    if length is not None and length <= _MOST_WRITTEN_OUT:
        return [term_at(fold, low + i) for i in range(int(length.floor()))], None
    (start, first), (stop, last) = offset(algebra, low), offset(algebra, high)
    key = alike(make(fold.op, *fold.args[:2], ZERO, ZERO)), start, stop
    surplus = (
        last - algebra.agree((*key, "last"), fmpq(last), min),
        algebra.agree((*key, "first"), fmpq(first), max) - first,
    )
    # A maximum of no terms has no value, so its last term is not split off.
    kept, ends = int(fold.op in ("maximum", "minimum")), []
    for side, wanted in enumerate(surplus):
        for _ in range(int(wanted) if wanted <= _MOST_WRITTEN_OUT else 0):
            if not algebra.holds(low + kept <= high):
                break
            ends.append(term_at(fold, low if side else high))
            low, high = (low + 1, high) if side else (low, high - 1)
    signs = algebra.signs(high - low)
    if signs <= AT_MOST_0 and len(signs) == 1:
        return ends + [term_at(fold, low)] * (0 in signs), None
    tidy = [algebra.tree(algebra(end)) for end in (low, high)]
    return ends, over(fold, *(tidy if all(e.type == INTEGER for e in tidy) else (low, high)))


@law("prod", "maximum", "minimum")
def _fold(algebra: Algebra, fold: Expr) -> Quotient | None:
    if not is_finite(fold):
        return None
    (term, k), (low, high), inner = generic(fold), fold.args[2:], algebra.inner()
    is_product = fold.op == "prod"
    if k.name not in term.free and algebra.holds(low <= high + int(is_product)):
        return algebra(term ** (high - low + 1) if is_product else term)
    ends, rest = peeled(algebra, folded(fold.op, inner.tree(inner(term)), k, low, high))
    if not (rest or is_product):
        return algebra(make(FOLDS[fold.op], *ends) if ends[1:] else ends[0]) if ends else None
    if not rest:
        return algebra(make("mul", *ends))
    atom, signs = algebra.atom(rest), inner.signs(term)
    if is_product and signs <= AT_LEAST_0:
        algebra.note(atom, signs | POSITIVE)
    if is_product or not ends:
        return algebra.product(atom, *map(algebra, ends))
    return algebra(make(FOLDS[fold.op], rest, *ends))


@law("sum")
def _sum(algebra: Algebra, fold: Expr) -> Quotient | None:
    if not is_finite(fold):
        return None
    (term, k), (low, high) = generic(fold), fold.args[2:]
    length = algebra(high - low + 1)
    if algebra.sign(length) <= AT_MOST_0:
        return algebra.constant(0)
    if length.constant is not None and length.constant <= _MOST_WRITTEN_OUT:
        return algebra(make("add", *peeled(algebra, fold)[0]))
    value = _by_linearity(algebra, term, k, low, high, True)
    _note_sign(algebra, value, term, low, high)
    return value


def _note_sign(algebra: Algebra, value: Quotient, term: Expr, low: Expr, high: Expr) -> None:
    signs = algebra.inner().signs(term)
    if signs <= AT_LEAST_0 or signs <= AT_MOST_0:
        algebra.note(value, signs if 0 in signs or algebra.holds(low <= high) else signs | {0})


def _by_linearity(
    algebra: Algebra, term: Expr, k: Expr, low: Expr, high: Expr, shifting: bool
) -> Quotient:
    found = []
    for coefficient, part in monomials(algebra.inner(), term, k):
        moved, *ends = anchored(algebra.inner(), part, k, low, high) if shifting else (part,)
        if moved == part:
            value = _of_monomial(algebra, part, k, low, high)
        else:
            value = _by_linearity(algebra, moved, k, ends[0], ends[1], False)
        found.append(algebra.product(algebra(coefficient), value))
    return algebra.sum(*found)


def monomials(inner: Algebra, term: Expr, k: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Pairs whose products add up to the term. The first of each is free of k."""
    if term.op == "add":
        yield from (pair for part in term.args for pair in monomials(inner, part, k))
        return
    parts = list(_factors(term, 1))
    constant = make("mul", *(part for part in parts if k.name not in part.free))
    moving = make("mul", *(part for part in parts if k.name in part.free))
    if moving.op == "add":
        yield from ((constant * c, part) for c, part in monomials(inner, moving, k))
        return
    top, bottom = inner(moving)
    moves = {index for index, atom in inner.atoms.items() if k.name in atom.free}
    scale, below = factors(bottom)
    divisors = [(inner.tree(p) ** -m, bool(moves & set(generators(p)))) for p, m in below]
    for c, powers in terms(top):
        own = [
            inner.tree(monomial(top, tuple(p for p in powers if (p[0] in moves) == side)))
            * make("mul", *(divisor for divisor, moved in divisors if moved == side))
            for side in (False, True)
        ]
        yield constant * (c / scale) * own[0], own[1]


def _factors(term: Expr, exponent: int) -> Iterator[Expr]:
    """Of this power of the term."""
    power = term.args[1].value if term.op == "pow" else None
    if term.op == "mul":
        yield from (factor for part in term.args for factor in _factors(part, exponent))
    elif power is not None and power.q == 1 and 0 < abs(power * exponent) <= _MOST_DEGREE:
        yield from _factors(term.args[0], int(power) * exponent)
    else:
        yield (term**-1) ** -exponent if exponent < 0 else term**exponent


def anchored(inner: Algebra, term: Expr, k: Expr, low: Expr, high: Expr) -> tuple[Expr, Expr, Expr]:
    """The term and the ends of the same sum, whose new index is slope*k + shift."""
    slope, shift = _anchor(inner, term, k)
    if (slope, shift) == (1, ZERO):
        return term, low, high
    low, high = [slope * end + shift for end in (low, high)][::slope]
    return substitute(term, {k.name: slope * (k - shift)}), low, high


def _anchor(inner: Algebra, part: Expr, k: Expr) -> tuple[int, Expr]:
    """The slope and the shift of the argument that is to become the index. Any choice is sound."""
    found = []
    for each in subtrees(part, inside=False):
        rank = {"index": 0, "entry": 0, "pow": 1, "sqrt": 1, "log": 1}.get(each.op)
        power = each.args[1].value if each.op == "pow" else None
        if rank is None or (power is not None and power.q == 1 and power > 0):
            continue
        for arg in each.args:
            if arg.type == INTEGER and k.name in arg.free:
                at_0 = substitute(arg, {k.name: ZERO})
                slope, (rest, c) = inner(arg - at_0), offset(inner, at_0)
                for side in (s for s in (1, -1) if inner.equal(slope, inner(s * k))):
                    name = "" if rank else each.args[0].name
                    found.append(((rank, name, -side, rest.size + bool(rest.free), -c), rest + c))
    key, shift = min(found, key=lambda each: each[0], default=((0, "", -1), ZERO))
    return (-key[2], shift) if shift.type == INTEGER else (1, ZERO)


def _of_monomial(algebra: Algebra, part: Expr, k: Expr, low: Expr, high: Expr) -> Quotient:
    base, power = part.args if part.op == "pow" else (k, ZERO) if part == ONE else (part, ONE)
    if base == k and power.value in range(_MOST_DEGREE) and algebra.holds(low <= high + 1):
        degree = int(power.value or 0)
        # Faulhaber: the Bernoulli polynomial B has B(k + 1) - B(k) = (degree + 1)*k^degree.
        coefficients = (fmpq_poly.bernoulli_poly(degree + 1) / (degree + 1)).coeffs()
        each = (number(c) * ((high + 1) ** j - low**j) for j, c in enumerate(coefficients) if j)
        return algebra(make("add", *each))
    if pulled := next(
        filter(None, (each(algebra, part, k, low, high) for each in PULLED_OUT)), None
    ):
        return pulled
    ends, rest = peeled(algebra, folded("sum", part, k, low, high))
    if rest:
        _note_sign(algebra, algebra.atom(rest), part, *rest.args[2:])
    return algebra.sum(*map(algebra, ends), *([algebra.atom(rest)] if rest else []))
