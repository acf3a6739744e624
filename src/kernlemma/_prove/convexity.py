"""The inequalities of Cauchy and Schwarz, Chebyshev and Jensen, at the sums of a goal."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, product

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._checker.folds import folded
from .._checker.goal import Goal, Proof
from .._expr.arithmetic import ONE
from .._expr.derivative import derivative
from .._expr.sequences import term_at
from .._expr.tree import INTEGER, REAL, Expr, make, replace, substitute, subtrees
from .bounds import ratio_of, tidied
from .drafts import Draft, capped
from .entries import (
    at_a_term,
    by_numbers,
    entries_in,
    folds_in,
    has_sequences,
    termwise,
)
from .induction import step_facts
from .potentials import far_apart
from .prover import Prover, by, evident, prove, view
from .sum_lemmas import FOR_A_TERM, by_range, is_known, sum_atoms, written_sums


def cauchy_schwarz(draft: Draft, how: Prover) -> bool:
    """For three sums whose terms are w, u and w^2/u."""
    goal, found = draft.goal, False
    given = written_sums(*(fact for fact in goal.facts if fact.op in ("=", "<=")))
    parts = subtrees(goal.claim, inside=False)
    curved = any(p.op in ("pow", "sqrt") and written_sums(p) for p in parts)
    if not (curved or given or _products(goal)) or any(map(_is_nested, folds_in(goal.claim))):
        return False
    for sums in by_range(written_sums(goal.claim) + given + sum_atoms(goal)):
        inner, k = at_a_term(goal, sums[0], sums)
        terms = list(dict.fromkeys([*(term_at(each, k) for each in sums[:7]), ONE]))
        for triple in islice(_triples(inner, terms, k), 4):
            each = (folded("sum", term, k, *sums[0].args[2:]) for term in triple)
            parameters = dict(zip(("mixed", "first", "second"), each, strict=True))
            found |= draft.step("cauchy_schwarz", [capped(FOR_A_TERM, prove)], **parameters)
    return found


def _is_nested(fold: Expr) -> bool:
    return any(fold.args[1].name in inner.free for inner in folds_in(fold.args[0]))


def _triples(algebra: Algebra, terms: list[Expr], k: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Up to a constant factor, among the terms; or else with a third that has no entries."""
    signed, seen = [u for u in terms if algebra.holds(u >= 0)], []
    for w in terms:
        for u, v in combinations([each for each in signed if each != w], 2):
            ratio, key = ratio_of(algebra, w**2, u * v), {str(algebra(each)) for each in (u, v)}
            if ratio and k.name not in ratio.free and key not in seen and len(key) == 2:
                seen.append(key)
                yield w, u, ratio * v
    for w, u in product(terms, signed) if not seen else ():
        v = min(tidied(w**2 / u), 1 / tidied(u / w**2), key=lambda each: each.size)
        if w != u and has_sequences(w) and has_sequences(u) and not has_sequences(v):
            yield w, u, v


def _products(goal: Goal) -> list[tuple[Expr, Expr]]:
    """Pairs of sums that are multiplied."""
    parts = (p for p in subtrees(goal.claim, inside=False) if p.op == "mul")
    return [pair for p in parts for pair in combinations([f for f in p.args if f.op == "sum"], 2)]


def chebyshev(draft: Draft, how: Prover) -> bool:
    """Of two monotone sequences, the products (u[i] - u[j])*(v[i] - v[j]) have one sign."""
    wider, i = draft.goal.introducing("i", INTEGER)
    j = wider.introducing("j", INTEGER)[1]
    linked = {s for *_, shifts in step_facts(draft.goal) for s, own in shifts.items() if own[1:]}

    def ordered(goal: Goal) -> Proof | None:
        own = Draft(goal)
        return own.close(by_numbers) if far_apart(own) else None

    def pair(goal: Goal) -> Proof | None:
        x, y = list(goal.symbols.values())[-2:]
        return by(goal, "cases", ordered, on=x <= y)

    for a, b in _products(draft.goal):
        if a.args[2:] == b.args[2:] and all(linked & set(subtrees(each)) for each in (a, b)):
            term = (term_at(a, i) - term_at(a, j)) * (term_at(b, i) - term_at(b, j))
            total = make("sum", make("sum", term, j, *a.args[2:]), i, *a.args[2:])
            return any(
                draft.have(each, termwise(termwise(pair))) for each in (total >= 0, total <= 0)
            )
    return False


def jensen(draft: Draft, how: Prover) -> bool:
    """Each term w*f(u) lies on one side of the tangent to f at the weighted mean of the u."""
    logarithms = []
    for fold in folds_in(draft.goal.claim) if _has_a_power(draft.goal.claim) else ():
        if fold.op == "prod" and draft.step("logarithms", [capped(15_000, by_numbers)], fold=fold):
            logarithms += written_sums(draft.goal.facts[-1])
    goal, found = draft.goal, False
    wider, k = goal.introducing("k", INTEGER)
    y = wider.introducing("y", REAL)[1]
    for fold in filter(has_sequences, written_sums(goal.claim) + logarithms):
        term = term_at(fold, k)
        readings = (each for each in _convex_readings(term, k, y) if entries_in(each[1]))
        for w, u, f in islice(readings, 0 if _is_nested(fold) else 8):
            weighted = tidied(w * u)
            total, moment = (folded("sum", each, k, *fold.args[2:]) for each in (w, weighted))
            if not is_known(goal, total, moment) or evident(goal.asking(make("=", moment, fold))):
                continue
            mean = {y.name: _valued(goal, moment) / _valued(goal, total)}
            with suppress(Inconclusive):
                value, slope = substitute(f, mean), substitute(derivative(f, y), mean)
                tangent = value * w + slope * (weighted - mean[y.name] * w)
                sides = fold, folded("sum", tangent, k, *fold.args[2:])
                lemmas = (make(sign, *sides) for sign in (">=", "<="))
                if any(draft.have(lemma, termwise(how)) for lemma in lemmas):
                    found = True
                    break
    return found


def _has_a_power(claim: Expr) -> bool:
    return any(
        p.op in ("pow", "log") and folds_in(p.args[0]) for p in subtrees(claim, inside=False)
    )


def _valued(goal: Goal, fold: Expr) -> Expr:
    """What a fact says that the sum is, or else its normal form."""
    algebra = view(goal)
    for fact in goal.facts:
        for side, value in (fact.args, fact.args[::-1]) if fact.op == "=" else ():
            if (
                side.op == "sum"
                and not folds_in(value)
                and algebra.equal(algebra(side), algebra(fold))
            ):
                return value
    return algebra.tree(algebra(fold))


def _convex_readings(term: Expr, k: Expr, y: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Ways to write the term as w*f(u), with f as a tree in y."""
    factors = list(term.args) if term.op == "mul" else [term]
    weights = [(ONE, term)] + [
        (w, make("mul", *factors[:i], *factors[i + 1 :]))
        for i, w in enumerate(factors)
        if k.name in w.free and factors[1:]
    ]
    for w, rest in weights:
        curved = [p for p in subtrees(rest, inside=False)[::-1] if p.op not in ("add", "mul")]
        inner = [arg for p in curved if p.op != "index" for arg in p.args if k.name in arg.free]
        for u in dict.fromkeys([*inner, *entries_in(rest)]):
            f = replace(rest, u, y) if u.type.is_scalar else rest
            if k.name not in f.free and f != y:
                yield w, u, f
                if any(p.op == "log" for p in curved):
                    yield w, 1 / u, replace(rest, u, 1 / y)
