"""The rules of sums, products, maxima and minima.

They hold for random terms too, since countably many events that are almost sure are so together.
The ends of a range are never random where a rule speaks of its terms one by one.
"""

from .._expr.arithmetic import ZERO, infinite
from .._expr.logic import ANY, RELATIONS, SIGNS, implies, is_comparison
from .._expr.sequences import FOLDS, is_finite, over, term_at, throughout
from .._expr.shapes import is_matrix
from .._expr.tree import INTEGER, Expr, alike, exposed, make, substitute, subtrees
from .algebra import Algebra
from .goal import Goal, need, rule
from .matrix_laws import definiteness
from .polynomials import Monomial, Polynomial, Quotient, monomial, terms
from .words import words


def convergence(*folds: Expr) -> list[Expr]:
    endless = [fold for fold in folds if not is_finite(fold)]
    need(all(fold.op == "sum" for fold in endless), "only a sum may have no end")
    return [make("summable", *fold.args) for fold in endless]


def in_range(goal: Goal, fold: Expr) -> tuple[Goal, Expr]:
    """With a new index that lies in the fold's range, and that index."""
    low, high = fold.args[2:]
    need(infinite(low) <= 0 <= infinite(high), "the range starts at oo or ends at -oo")
    wider, k = goal.introducing(fold.args[1].name, INTEGER)
    bounds = [k >= low] * (not infinite(low)) + [k <= high] * (not infinite(high))
    return wider.supposing(*bounds), k


def _fold(goal: Goal, text: str, *kinds: str) -> Expr:
    found = goal.read(text)
    need(found.op in kinds, f"{found} is no {' or '.join(kinds)}")
    return found


@rule("termwise")
def termwise(goal: Goal) -> list[Goal]:
    """The claim compares two folds of one kind and range, or a sum with 0, and so do their terms.

    The first goal is about the terms. The second has the side conditions.
    """
    claim = goal.claim
    need(claim.op in SIGNS and claim.op != "!=", "the claim is no equation or inequality")
    left, right = claim.args
    with_0 = right == ZERO or right.op == "zeros"
    need(left.op in FOLDS, "the left side is no sum, product, maximum or minimum")
    need(with_0 or (right.op, right.args[2:]) == (left.op, left.args[2:]), "the ranges differ")
    inside, k = in_range(goal, left)
    sides = term_at(left, k), right if with_0 else term_at(right, k)
    each, conditions = make(claim.op, *sides), convergence(left, *[right] * (not with_0))
    if left.op == "prod" and with_0:
        need(claim.op in (">", ">="), "a product is compared with 0 only from above")
        return [inside.asking(each), goal.asking(make("and", *conditions))]
    if left.op == "prod" and claim.op != "=":
        each = make("and", sides[claim.op[0] == ">"] >= 0, each)
    if is_finite(left) and (0 not in SIGNS[claim.op] or left.op in ("maximum", "minimum")):
        conditions.append(left.args[2] <= left.args[3])
    return [inside.asking(each), goal.asking(make("and", *conditions))]


@rule("telescope")
def telescope(goal: Goal, fold: str, sign: str, partial: str) -> list[Goal]:
    """Each term compares so with G(k) - G(k - 1), where G is a formula in the new index."""
    whole = _fold(goal, fold, "sum")
    need(sign in ("=", "<=", ">=") and is_finite(whole), "no weak relation, or no finite sum")
    (inside, k), (low, high) = in_range(goal, whole), whole.args[2:]
    now = inside.number(partial)
    before, first, last = (substitute(now, {k.name: at}) for at in (k - 1, low - 1, high))
    return [
        inside.asking(make(sign, term_at(whole, k), now - before)),
        goal.asking(low <= high + 1),
        goal.knowing(make(sign, whole, last - first)),
    ]


@rule("cut")
def cut(goal: Goal, fold: str, after: str) -> list[Goal]:
    """A sum or a product joins that of its terms up to an index with that of the later ones."""
    whole, m = _fold(goal, fold, "sum", "prod"), goal.number(after)
    low, high = whole.args[2:]
    need(m.type == INTEGER and is_finite(whole), "the cut is at no whole number of a finite range")
    head, tail = over(whole, low, m), over(whole, m + 1, high)
    joined = make("=", whole, make(FOLDS[whole.op], head, tail))
    return [goal.asking(make("and", low <= m + 1, m <= high)), goal.knowing(joined)]


@rule("logarithms")
def logarithms(goal: Goal, fold: str) -> list[Goal]:
    """A finite product of positive terms is exp of the sum of their logarithms."""
    whole = _fold(goal, fold, "prod")
    need(is_finite(whole), "the range has no end")
    inside, k = in_range(goal, whole)
    total = make("sum", make("log", whole.args[0]), *whole.args[1:])
    return [
        inside.asking(term_at(whole, k) > 0),
        goal.knowing(make("=", whole, make("exp", total))),
    ]


@rule("swap")
def swap(goal: Goal, old: str, new: str) -> list[Goal]:
    """Two finite double sums are equal if each has the other's terms, with the indices swapped."""
    sums = _fold(goal, old, "sum"), _fold(goal, new, "sum")
    wider, i = goal.introducing("i", INTEGER)
    wider, j = wider.introducing("j", INTEGER)
    regions, entries = [], []
    for outer, (first, second) in zip(sums, ((i, j), (j, i)), strict=True):
        inner = term_at(outer, first)
        need(inner.op == "sum" and is_finite(outer) and is_finite(inner), "no finite double sum")
        (a, b), (c, d) = outer.args[2:], inner.args[2:]
        regions.append([first >= a, first <= b, second >= c, second <= d])
        entries.append(alike(term_at(inner, second)))
    need(entries[0] == entries[1], "the terms differ")
    return [
        wider.supposing(*regions[0]).asking(make("and", *regions[1])),
        wider.supposing(*regions[1]).asking(make("and", *regions[0])),
        goal.knowing(make("=", *sums)),
    ]


@rule("cauchy_schwarz")
def cauchy_schwarz(goal: Goal, mixed: str, first: str, second: str) -> list[Goal]:
    """Of three finite sums, mixed^2 <= first*second if that is so of their terms."""
    sums = [_fold(goal, text, "sum") for text in (mixed, first, second)]
    need(len({each.args[2:] for each in sums}) == 1 and is_finite(sums[0]), "the ranges differ")
    need(not any(map(is_matrix, sums)), "the terms are no numbers")
    inside, k = in_range(goal, sums[0])
    w, u, v = (term_at(each, k) for each in sums)
    return [
        inside.asking(make("and", u >= 0, v >= 0, w**2 <= u * v)),
        goal.knowing(sums[1] >= 0, sums[2] >= 0, sums[0] ** 2 <= sums[1] * sums[2]),
    ]


@rule("extreme")
def extreme(goal: Goal, fold: str, attained: bool = False) -> list[Goal]:
    """A maximum is at least each of its terms, and is one of them. Which one may be random."""
    found = _fold(goal, fold, "maximum", "minimum")
    _, k, low, high = found.args
    need(is_finite(found), "the range has no end")
    wider, j = goal.introducing(k.name, INTEGER)
    each = make("<=" if found.op == "maximum" else ">=", term_at(found, j), found)
    bound = throughout([each], j, low, high)
    if not attained:
        return [goal.knowing(*bound)]
    need(not found.type.random, "the place of a random extreme is no one index")
    there = make("and", j >= low, j <= high, make("=", found, term_at(found, j)))
    return [wider.knowing(*bound, implies([low <= high], there))]


def is_discrete(part: Expr) -> bool:
    return part.op == "index" or part.op in FOLDS


@rule("abstract")
def abstract(goal: Goal) -> list[Goal]:
    """Put a new symbol for each entry of a sequence and each fold that the normal form has left.

    What holds for all values of these symbols holds for those that they stand for. Facts with
    `forall` over whole numbers are forgotten, and so are those that a law has made trivial.
    """
    kept = [f for f in goal.facts if not (f.op == "forall" and f.args[1].type == INTEGER)]
    parts = [p for p in subtrees(goal.claim, *kept, inside=False) if is_discrete(p)]
    asked = (make("=", part, 0) if is_matrix(part) else part for part in parts)
    algebra, definite = Algebra(kept, [goal.claim, *asked]), []
    wider, names, done = Goal(goal.symbols, (), goal.claim), {}, {}

    def named(part: Expr) -> Expr:
        nonlocal wider
        if alike(part) not in names:
            stem = part.args[0].name if part.op == "index" and part.args[0].name.isalpha() else "S"
            wider, names[alike(part)] = wider.introducing(stem, part.type)
        return names[alike(part)]

    def plain(part: Expr) -> Expr:
        if is_discrete(part) and part.type.is_scalar:
            form = _spread(algebra, algebra(part))
            return named(form) if is_discrete(form) else visit(form)
        if part.op == "index":
            index = algebra.tree(algebra(part.args[1]))
            return named(make("index", part.args[0], index))
        if part.op == "sum" and is_finite(part):
            form = words(algebra).tree(words(algebra).expanded(part), *part.type.shape)
            if form.op == "sum" and (signs := definiteness(words(algebra), form)) in RELATIONS:
                definite.append(make(RELATIONS[signs], named(form), 0))
            return named(form) if form.op == "sum" else visit(form)
        outer = exposed(part)
        args = (*part.args[: len(part.args) - len(outer)], *map(visit, outer))
        return part if args == part.args else make(part.op, *args)

    def visit(part: Expr) -> Expr:
        if part not in done:
            done[part] = plain(part)
        return done[part]

    claim, facts = visit(goal.claim), [*algebra.literals, *algebra.clauses]
    for fold in [
        p for p in (*parts, *algebra.atoms.values()) if p.op in FOLDS and p.type.is_scalar
    ]:
        signs, plain_to_see = (
            algebra.signs(fold),
            algebra.evidence.termwise(terms(algebra(fold).top)),
        )
        if signs in RELATIONS and (fold in algebra.atoms.values() or plain_to_see == ANY):
            facts.append(make(RELATIONS[signs], fold, 0))
    new = [visit(f) for f in facts if not (is_comparison(f) and _is_trivial(algebra, f))]
    absurd = [make("or")] * algebra.evidence.absurd
    return [wider.knowing(*absurd, *new, *definite).asking(claim)]


def _spread(algebra: Algebra, form: Quotient) -> Expr:
    """A tree for it in which the terms with a fold are not over one denominator with the rest."""
    folds = {i for i, atom in algebra.atoms.items() if atom.op in FOLDS}
    groups: dict[Monomial, Polynomial] = {}
    for c, powers in terms(form.top):
        key = tuple(p for p in powers if p[0] in folds and not form.bottom.degrees()[p[0]])
        groups[key] = groups.get(key, 0) + c * monomial(form.top, powers)
    return make(
        "add", *(algebra.tree(algebra.quotient(top, form.bottom)) for top in groups.values())
    )


def _is_trivial(algebra: Algebra, fact: Expr) -> bool:
    return algebra(fact.args[0] - fact.args[1]).constant is not None
