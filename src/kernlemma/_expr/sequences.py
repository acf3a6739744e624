"""Sequences, recurrences, and the binders over whole numbers."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from .._base.errors import Inconclusive, InputError, Undefined
from .._numbers import reals
from .._numbers.reals import Unevaluable
from .arithmetic import closed, infinite
from .conditions import defined, required, smooth
from .derivative import derivative
from .evaluator import Evaluator, Value
from .logic import FALSE, conjuncts, implies
from .shapes import is_matrix
from .tree import (
    DECLARATIONS,
    INTEGER,
    OPERATORS,
    REAL,
    TRUTH,
    Declaration,
    Expr,
    Operator,
    Type,
    define,
    described,
    fresh,
    make,
    node,
    scalars,
    substitute,
    subtrees,
    symbol,
)

if TYPE_CHECKING:
    pass

MOST_TERMS = 200_000
# The binders over whole numbers, each with the operator that joins two of its terms.
FOLDS = {"sum": "add", "prod": "mul", "maximum": "max", "minimum": "min"}


def whole_value(at: Evaluator, expr: Expr) -> int:
    if at.kind == "interval":
        raise Unevaluable("a bound or an index has no single value on a box")
    return round(at(expr)) if at.kind == "float" else reals.whole(at(expr))


def _index(sequence: Expr, *indices: Expr) -> Expr:
    if len(indices) != 1:
        raise InputError(f"{sequence} is a sequence, and takes one index")
    if sequence.op == "lambda":
        return substitute(sequence.args[0], {sequence.args[1].name: indices[0]})
    return node("index", sequence, *indices)


def _index_type(sequence: Expr, index: Expr) -> Type:
    scalars(index)
    if sequence.type.entry is None:
        raise InputError(f"{sequence} is {described(sequence.type)}, not a sequence")
    return sequence.type.entry


def throughout(conditions: Sequence[Expr], k: Expr, low: Expr, high: Expr) -> list[Expr]:
    """Each condition, for every k from low to high."""
    j = symbol(
        fresh(
            k.name,
            low.free | high.free | frozenset().union(*(c.free - {k.name} for c in conditions)),
        ),
        k.type,
    )
    inside = [j >= low] * (not infinite(low)) + [j <= high] * (not infinite(high))
    return [make("forall", implies(inside, substitute(c, {k.name: j})), j) for c in conditions]


def apart(fact: Expr) -> list[Expr]:
    """A fact about all indices, as one for each of the relations that it joins."""
    if fact.op != "forall" or fact.args[1].type != INTEGER:
        return [fact]
    body, t = fact.args
    *guards, last = body.args if body.op == "or" and body.args else [body]
    parts = (each for part in conjuncts(last) for each in apart(part))
    return [make("forall", make("or", *guards, part), t) for part in parts]


def term_at(fold: Expr, index: Expr) -> Expr:
    return substitute(fold.args[0], {fold.args[1].name: index})


def over(fold: Expr, low: Expr, high: Expr) -> Expr:
    """The same terms, over another range."""
    return make(fold.op, *fold.args[:2], low, high)


def is_finite(fold: Expr) -> bool:
    return not any(map(infinite, fold.args[2:]))


def guarded(body: Expr, k: Expr) -> tuple[list[Expr], list[Expr]]:
    """Lower and upper bounds on k, outside which one of the body's alternatives plainly holds."""
    lows, highs = [], []
    for part in body.args if body.op == "or" else ():
        if part.op in ("<", "<=", ">", ">="):
            small, large = part.args if part.op[0] == "<" else part.args[::-1]
            weak = int(part.op[1:] == "=")
            if small == k and large.type == INTEGER and k.name not in large.free:
                lows.append(large + weak)
            if large == k and small.type == INTEGER and k.name not in small.free:
                highs.append(small - weak)
    return lows, highs


def _every(at: Evaluator, body: Expr, k: Expr) -> bool:
    lows, highs = guarded(body, k)
    if k.type != INTEGER or not lows or not highs:
        raise Unevaluable("a fact about infinitely many values cannot be evaluated")
    low, high = max(whole_value(at, e) for e in lows), min(whole_value(at, e) for e in highs)
    if high - low > MOST_TERMS:
        raise Unevaluable(f"a fact is about over {MOST_TERMS} values")
    return all(at.at(k, at.number(i))(body) for i in range(low, high + 1))


def _tightest(condition: Expr, k: Expr, low: Expr, high: Expr) -> Expr | None:
    """A condition such as k - 1 >= 0 holds throughout a range if it does at this end."""
    if condition.op != ">=" or k.name in condition.args[1].free:
        return None
    left = condition.args[0]
    moving = [part for part in (left.args if left.op == "add" else [left]) if k.name in part.free]
    return low if moving == [k] else high if moving == [-k] else None


def refuse_a_bad_start(tree: Expr, at: Mapping[str, Expr] = {}) -> None:
    """A negative index or a pole, where it is plain to see. `at` has the sums' first indices."""
    if tree.op == "index" and (substitute(tree.args[1], at).value or 0) < 0:
        value, names = substitute(tree.args[1], at), sorted(tree.args[1].free)
        where = "".join(f" at {name} = {at[name]}" for name in names)
        remedy = "start the sum later" if names else "shift the sequence"
        raise InputError(f"{tree} has the index {value}{where}, but indices start at 0: {remedy}")
    if tree.op in FOLDS:
        term, k, low, high = tree.args
        outer = {name: value for name, value in at.items() if name != k.name}
        if not infinite(low) and (infinite(high) or (substitute(high - low, at).value or 0) >= 0):
            refuse_a_bad_start(term, outer | {k.name: substitute(low, at)})
            _refuse_a_first_pole(term, k, low)
    elif not tree.operator.binds and tree.op not in ("piecewise", "or"):
        for arg in tree.args:
            refuse_a_bad_start(arg, at)


def _refuse_a_first_pole(term: Expr, k: Expr, low: Expr) -> None:
    """Such a sum is defined only when it is empty, where almost any claim holds."""
    for condition in defined(term) if low.value is not None else ():
        with suppress(Inconclusive, Undefined):
            if condition.free == {k.name} and not Evaluator({k.name: low.value})(condition):
                raise InputError(f"{term} is undefined at {k} = {low}: start the sum later")


def refuse_a_stray_index(facts: Sequence[Expr], others: Sequence[Expr]) -> None:
    """A fact such as a[k] >= 0, in which k stands for one index that nothing else speaks of."""
    entries = {fact: [p for p in subtrees(fact, inside=False) if p.op == "index"] for fact in facts}
    spoken = frozenset().union(*(t.free for t in (*others, *(f for f in facts if not entries[f]))))
    for fact in facts:
        for name in sorted(n for entry in entries[fact] for n in entry.args[1].free - spoken):
            raise InputError(f'{fact} is said of one {name} only: write "forall {name}: {fact}"')


def _extrapolated(at: Evaluator, term: Expr, k: Expr, low: int) -> float:
    """An estimate of a series: Aitken's method, repeated on the sums of 4, 8, 16, ... terms."""
    sums: list[float] = []
    terms: list[float] = []
    for count in (2**doublings for doublings in range(2, 11)):
        terms += [at.at(k, float(low + i))(term) for i in range(len(terms), count)]
        sums.append(math.fsum(terms))
        if sums[2:] and sum(map(abs, terms[count // 2 :])) <= 1e-13 * abs(sums[-1]):
            return sums[-1]
    shrinking = max(map(abs, terms[512:])) < 0.98 * max(map(abs, terms[256:512]))
    if not shrinking or abs(sums[-1] - sums[-2]) > 0.98 * abs(sums[-2] - sums[-3]):
        raise Unevaluable("a series seems to diverge")
    while sums[2:]:
        triples = zip(sums, sums[1:], sums[2:], strict=False)
        sums = [c - (c - b) ** 2 / (c - 2 * b + a) if c - b != b - a else c for a, b, c in triples]
    return sums[-1]


def _binder(name: str, empty: int | None, *synonyms: str) -> Operator:
    step = FOLDS[name]

    def result(term: Expr, k: Expr, low: Expr, high: Expr) -> Type:
        scalars(low, high, *[term] * (name != "sum" or not is_matrix(term)))
        return closed(term) if is_matrix(term) or not (infinite(low) or infinite(high)) else REAL

    def domain(term: Expr, k: Expr, low: Expr, high: Expr) -> list[Expr]:
        bounded = not (infinite(low) or infinite(high))
        found = [low <= high] * (empty is None and bounded)
        for condition in defined(term):
            end = _tightest(condition, k, low, high)
            if end is None or infinite(end):
                found += throughout([condition], k, low, high)
            else:
                found.append(implies([low <= high] * bounded, substitute(condition, {k.name: end})))
        return found

    def requires(term: Expr, k: Expr, low: Expr, high: Expr) -> list[Expr]:
        inner = throughout(required(term), k, low, high)
        if infinite(low) or infinite(high):
            return [*inner, make("summable", term, k, low, high) if name == "sum" else FALSE]
        return inner

    def regular(variable: Expr, term: Expr, k: Expr, low: Expr, high: Expr) -> list[Expr]:
        fixed = variable.name not in low.free | high.free and not (infinite(low) or infinite(high))
        if name != "sum" or not fixed or is_matrix(term):
            return [FALSE]
        return throughout(smooth(term, variable), k, low, high)

    def slopes(variable: Expr, term: Expr, k: Expr, low: Expr, high: Expr) -> list[Expr]:
        if regular(variable, term, k, low, high) == [FALSE]:
            raise Unevaluable(f"this {name} cannot be differentiated")
        return [make("sum", derivative(term, variable), k, low, high)]

    def evaluate(at: Evaluator, term: Expr, k: Expr, low: Expr, high: Expr) -> Value:
        if (name, at.kind, infinite(low), infinite(high)) == ("sum", "float", 0, 1):
            return _extrapolated(at, term, k, whole_value(at, low))
        if infinite(low) or infinite(high):
            raise Unevaluable(f"an infinite {name} has no numerical value here")
        indices = range(whole_value(at, low), whole_value(at, high) + 1)
        if indices[MOST_TERMS:]:
            raise Unevaluable(f"a {name} has over {MOST_TERMS} terms")
        if not indices:
            if empty is None:
                raise Undefined(f"the {name} of no terms")
            return at(make("zeros", *term.type.shape)) if is_matrix(term) else at.number(empty)
        op = f"matrix {step}" if is_matrix(term) else step
        # Sums that differ only in their upper end share their partial sums.
        partial = at.running(Expr(name, (term, k, low, low), term.type))
        for i in indices[len(partial) :]:
            value = at.at(k, at.number(i))(term)
            partial.append(at.apply(op, partial[-1], value) if partial else value)
        return partial[len(indices) - 1]

    return Operator(
        name=name,
        synonyms=synonyms,
        arity=(4, 4),
        binds=INTEGER,
        whole=(2, 3),
        infinite=(2, 3),
        result=result,
        domain=domain,
        requires=requires,
        smooth=regular,
        slopes=slopes,
        evaluate=evaluate,
    )


define(
    replace(OPERATORS["forall"], evaluate=_every),
    Operator(
        name="index",
        arity=(2, 2),
        whole=(1,),
        build=_index,
        result=_index_type,
        show=lambda sequence, index: f"{sequence}[{index}]",
        domain=lambda sequence, index: [index >= 0],
        evaluate=lambda at, sequence, index: at(sequence)(whole_value(at, index)),
    ),
    _binder("sum", 0),
    _binder("prod", 1, "product"),
    _binder("maximum", None),
    _binder("minimum", None),
    Operator(
        name="summable",
        arity=(4, 4),
        binds=INTEGER,
        whole=(2, 3),
        infinite=(2, 3),
        result=lambda *_: TRUTH,
    ),
)


def _sequence(entry: Declaration = (REAL, lambda _: [])) -> Declaration:
    type, facts = entry

    def each(sequence: Expr) -> list[Expr]:
        taken = sequence.free.union(*(fact.free for fact in facts(sequence_entry(sequence, 0))))
        t = symbol(fresh("t", taken), INTEGER)
        return [make("forall", implies([t >= 0], f), t) for f in facts(sequence_entry(sequence, t))]

    return Type("sequence", entry=type, random=type.random), each


def sequence_entry(sequence: Expr, index: Expr | int) -> Expr:
    return make("index", sequence, index)


DECLARATIONS["sequence"] = _sequence
