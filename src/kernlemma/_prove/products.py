"""Contradictions among products of known signs, found by linear programming.

With the claim's negation among the facts, a positive combination of such products is 0 although
one of them is positive. That is the Positivstellensatz, with a few squares that the goal suggests.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, combinations_with_replacement, islice

from flint import fmpq

from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.polynomials import Key, Monomial, Polynomial, generators, monomial, product, terms
from .._checker.signs import AT_LEAST_0, AT_MOST_0, NONZERO, ZERO
from .._expr.logic import FALSE, is_comparison
from .._expr.tree import Expr, number, subtrees
from .._numbers.reals import midpoint, simplest_between
from .linear import combination
from .prover import ALGEBRAIC, DIRECT, by, effort, evident, tactic, view


@dataclass(frozen=True)
class Signed:
    """A product that is evidently at least 0."""

    value: Polynomial
    factors: tuple[tuple[Polynomial, int], ...]  # with their exponents
    strict: bool = False
    zero: bool = False


@tactic(DIRECT - 1, 8000)
def linear_facts(goal: Goal) -> Proof | None:
    return _contradicted(goal, 0)


@tactic(ALGEBRAIC - 10, 30_000)
def products_of_facts(goal: Goal) -> Proof | None:
    return _contradicted(goal, 1)


@tactic(ALGEBRAIC + 10, 40_000)
def longer_products(goal: Goal) -> Proof | None:
    return _contradicted(goal, 2)


def _contradicted(goal: Goal, rounds: int) -> Proof | None:
    def absurd(negated: Goal) -> Proof | None:
        if proof := evident(negated):
            return proof
        algebra = view(negated)
        known = known_signs(algebra, negated.facts)
        found = _products(algebra, known, rounds)
        columns = [
            {powers: c for c, powers in terms(each.value)}
            | ({"strict": fmpq(1)} if each.strict else {})
            for each in found
        ]
        weights = combination(columns, {"strict": fmpq(1)})
        if not weights:
            return None
        return by(
            negated, "sign", terms=[written(algebra, w, found[j]) for j, w in weights.items()]
        )

    if goal.claim == FALSE:
        return absurd(goal)
    if not is_comparison(goal.claim):
        return None
    if goal.claim.op == "=":
        return by(goal, "split", lambda side: by(side, "contradiction", absurd))
    return by(goal, "contradiction", absurd)


def written(algebra: Algebra, weight: fmpq, each: Signed) -> list[Expr]:
    """A term of the rule `sign`."""
    powers = [algebra.tree(p) ** e for p, e in each.factors if not p.is_one()]
    return [number(weight)] * (weight != 1 or not powers) + powers


def known_signs(algebra: Algebra, facts: Sequence[Expr]) -> list[Signed]:
    """What the facts, the atoms and the squares that are written in the facts make evident."""
    evidence = algebra.evidence
    squares = [
        algebra(part.args[0]).top
        for part in subtrees(*facts, inside=False)
        if part.op == "pow" and part.args[0].op == "add" and part.args[1].value == 2
    ]
    candidates = [note.polynomial for note in evidence.notes]
    for index, atom in algebra.atoms.items():
        x, span = algebra.ring.gen(index), evidence.ranges[index]
        candidates.append(x)
        if atom.op != "symbol":
            for end, side in (span.low, -1), (span.high, 1):
                if end.is_finite() and 1e-12 < abs(end) < 1e12:
                    candidates.append(x - _short(midpoint(end), side))
    found: dict[object, Signed] = {1: Signed(algebra.one, (), True)}
    for p in candidates:
        signs = evidence.of(p)
        if signs == NONZERO:
            squares.append(p)
        for side, wanted in (p, AT_LEAST_0), (-p, AT_MOST_0):
            if signs <= wanted:
                each = Signed(algebra.reduced(side), ((side, 1),), 0 not in signs, signs == ZERO)
                found.setdefault(Key(side), each)
    for p in squares:
        square = algebra.reduced(product(p, p))
        found.setdefault((Key(p), 2), Signed(square, ((p, 2),), 0 not in evidence.of(p)))
    return list(found.values())


def _short(bound: fmpq, side: int) -> fmpq:
    """A short rational, at the bound or a little to this side of it."""
    near = sorted([bound, bound + side * abs(bound) / 10**8])
    return bound if bound.height_bits() < 12 else simplest_between(*near)


def times(algebra: Algebra, *each: Signed) -> Signed:
    value = algebra.one
    for factor in each:
        value = algebra.reduced(product(value, factor.value))
    factors = tuple(factor for one in each for factor in one.factors)
    return Signed(value, factors, all(e.strict for e in each), any(e.zero for e in each))


def _signed(algebra: Algebra, powers: Monomial, anyway: bool) -> Signed | None:
    """The monomial or its negative, if one is evidently at least 0. An equation takes any."""
    p, signs = monomial(algebra.one, powers), algebra.evidence.termwise([(fmpq(1), powers)])
    if not (anyway or signs <= AT_LEAST_0 or signs <= AT_MOST_0):
        return None
    p = -p if signs <= AT_MOST_0 else p
    return Signed(p, ((p, 1),), 0 not in signs)


def _products(algebra: Algebra, known: list[Signed], rounds: int) -> list[Signed]:
    found = {(Key(each.value), each.strict): each for each in known}
    most = int(600 * rounds * min(effort(), 4))
    sums = [each for each in known if len(each.value) > 1 or each.zero]
    short = sorted(known[1:], key=lambda each: len(each.value))[:24]
    for done in range(rounds):
        present = list(dict.fromkeys(m for each in found.values() for _, m in terms(each.value)))
        pairs = (
            times(algebra, *some)
            for some in combinations_with_replacement(short[: 24 // (done + 1)], done + 2)
        )
        sources = (
            _multiples(algebra, sums, present),
            _squares(algebra, sums if not done else [], present),
            pairs,
        )
        for each in chain.from_iterable(islice(source, most // 2) for source in sources):
            found.setdefault((Key(each.value), each.strict), each)
    return list(found.values())


def _divided(top: Monomial, bottom: Monomial) -> Monomial | None:
    left = dict(top)
    for index, exponent in bottom:
        left[index] = left.get(index, 0) - exponent
    return (
        tuple((i, e) for i, e in left.items() if e) if min(left.values(), default=0) >= 0 else None
    )


def _multiples(algebra: Algebra, sums: list[Signed], present: list[Monomial]) -> Iterator[Signed]:
    """Each fact, times the monomials that make one of its terms meet a term that is there."""
    # A root meets its radicand only once it is squared.
    roots = [((index, degree - 1),) for index, (_, degree) in algebra.roots.items()]
    seen = set()
    for target in present:
        for place, each in enumerate(sums):
            own = [m for _, m in terms(each.value)] if len(each.value) <= 12 else []
            for powers in (*(_divided(target, m) for m in own), *roots):
                if powers and (place, powers) not in seen:
                    seen.add((place, powers))
                    if multiplier := _signed(algebra, powers, each.zero):
                        yield times(algebra, each, multiplier)


def _squares(algebra: Algebra, sums: list[Signed], present: list[Monomial]) -> Iterator[Signed]:
    """Monomials of evident sign, and squares of binomials that have two terms of a fact."""
    yield from filter(None, (_signed(algebra, powers, False) for powers in present))
    for each in sums:
        own = {m: c for c, m in _unreduced(algebra, terms(each.value)[:30])}
        for u, v in combinations(own, 2):
            common = tuple((i, min(e, dict(v).get(i, 0))) for i, e in u if i in dict(v))
            halves = [_divided(m, common) or () for m in (u, v)]
            weight = _signed(algebra, common, False)
            if not weight or any(e % 2 for half in halves for _, e in half):
                continue
            x, y = (monomial(algebra.one, tuple((i, e // 2) for i, e in half)) for half in halves)
            middle = own.get(terms(x * y * weight.value)[0][1], fmpq(0))
            ratios = [
                fmpq(1),
                fmpq(-1),
                *([middle / own[u] / 2, 2 * own[v] / middle] if middle else []),
            ]
            for ratio in dict.fromkeys(ratios):
                base = x + ratio * y
                yield times(algebra, weight, Signed(base * base, ((base, 2),)))


def _unreduced(
    algebra: Algebra, parts: Iterable[tuple[fmpq, Monomial]]
) -> Iterator[tuple[fmpq, Monomial]]:
    """With an atom that has a root written as a power of that root."""
    roots = {
        generators(p)[0]: (i, q)
        for i, (p, q) in algebra.roots.items()
        if algebra.index(p) is not None
    }
    for c, powers in parts:
        found: dict[int, int] = {}
        for index, exponent in powers:
            index, scale = roots.get(index, (index, 1))
            found[index] = found.get(index, 0) + exponent * scale
        yield c, tuple(sorted(found.items()))
