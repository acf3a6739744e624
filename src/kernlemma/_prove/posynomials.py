"""An order between sums of products, with an explicit constant and no procedure.

In logarithms, each product is linear, and so is each fact that compares two. A linear program then
finds weights with which the facts, and the terms of the bound, add up to a term of the error. That
is the weighted inequality of the means.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from flint import fmpq

from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.orders import near
from .._checker.polynomials import monomial, terms
from .._expr.arithmetic import ONE
from .._expr.functions import exp, log
from .._expr.logic import TRUE, is_comparison
from .._expr.statement import Statement
from .._expr.tree import Expr, make, subtrees
from .linear import combination
from .prover import ALGEBRAIC, Prover, by, evident, having, opened, prove

_WITHIN = 3  # where a logarithm has passed 1
_MOST_TERMS = 12
_PLAIN = ("symbol", "number", "add", "mul", "pow", "sqrt", "log", "abs")
Pair = tuple[Expr, Expr]  # the first is positive, and at most the second


@dataclass(frozen=True)
class _Comparison:
    """term <= constant*bound, since the logarithms of the pairs add up to that with the weights."""

    term: Expr
    constant: Expr
    weights: dict[Pair, fmpq]


def by_means(statement: Statement) -> Proof | None:
    left, right, bound = statement.goal.args
    if any(part.op not in _PLAIN and part.free for part in subtrees(left, right, bound)):
        return None
    facts = near(statement, _WITHIN, TRUE).facts
    algebra = Algebra(facts, [left - right, bound])
    sizes = [algebra.tree(algebra(make("abs", term))) for term in _terms(algebra, left - right)]
    if len(sizes) > _MOST_TERMS or not algebra.holds(*(size > 0 for size in (*sizes, bound))):
        return None
    pairs = [(a, b) for a, b in dict.fromkeys(_pairs(algebra, bound, sizes)) if a != b]
    pairs = [(a, b) for a, b in pairs if algebra.holds(a > 0, b > 0, a <= b)]
    algebra = Algebra(facts, map(log, [*sizes, bound, *(side for pair in pairs for side in pair)]))
    moving = {*statement.limits, *statement.uniform}
    columns = [_exponents(algebra, log(b) - log(a), moving) for a, b in pairs]
    comparisons = []
    for size in sizes:
        target = _exponents(algebra, log(bound) - log(size), moving)
        if (found := combination(columns, target) if target else {}) is None:
            return None
        weights = {pairs[place]: weight for place, weight in found.items()}
        room = make("add", *(w * (log(b) - log(a)) for (a, b), w in weights.items()))
        constant = algebra.tree(algebra(exp(room + log(size) - log(bound))))
        comparisons.append(_Comparison(size, constant, weights))
    total = algebra.tree(algebra(make("add", *(each.constant for each in comparisons))))

    def then(goal: Goal) -> Proof | None:
        return _compared(goal, comparisons, bound)

    return opened(statement, "proved", "constant", then, constant=total, within=_WITHIN)


def _terms(algebra: Algebra, tree: Expr) -> list[Expr]:
    top, bottom = algebra(tree)
    return [algebra.tree(algebra.quotient(c * monomial(top, m), bottom)) for c, m in terms(top)]


def _pairs(algebra: Algebra, bound: Expr, sizes: Sequence[Expr]) -> Iterator[Pair]:
    parts = subtrees(bound, *sizes)
    for whole in (bound, *(part for part in parts if part.op == "add")):
        yield from ((term, whole) for term in _terms(algebra, whole))
    for fact in algebra.literals:
        if is_comparison(fact) and fact.op != "!=":
            a, b = fact.args
            yield from ((a, b), (b, a))
    for part in (part for part in parts if part.op == "log"):
        yield from ((ONE, part), (ONE, -part))


def _exponents(algebra: Algebra, logarithm: Expr, moving: set[str]) -> dict[Hashable, fmpq]:
    """The coefficients of those logarithms in it that move."""
    return {
        powers: c
        for c, powers in terms(algebra(logarithm).top)
        if any(algebra.atoms[index].free & moving for index, _ in powers)
    }


def _compared(goal: Goal, comparisons: Sequence[_Comparison], bound: Expr) -> Proof | None:
    if proof := evident(goal):
        return proof
    if not comparisons:
        return prove(goal, ALGEBRAIC)
    each, *rest = comparisons
    larger = each.constant * bound
    parts = [[str(weight), log(a) - log(b)] for (a, b), weight in each.weights.items()]

    def citing(instances: list[list[object]], then: Prover) -> Prover:
        return lambda goal: by(goal, "theorem", then, instances=instances)

    adding = citing(
        [["log increases", *pair] for pair in each.weights], lambda g: by(g, "sign", terms=parts)
    )
    raising = citing([["exp increases", log(each.term), log(larger)]], evident)

    def lemma(goal: Goal) -> Proof | None:
        return evident(goal) or having(goal, [log(each.term) <= log(larger)], raising, adding)

    return having(goal, [each.term <= larger], lambda goal: _compared(goal, rest, bound), lemma)
