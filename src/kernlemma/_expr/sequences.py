"""Sequences, recurrences, and the binders over whole numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .._base.errors import InputError, Undefined
from .._numbers import reals
from .._numbers.reals import Unevaluable
from .arithmetic import closed, infinite
from .conditions import defined, required
from .evaluator import Evaluator, Kind, Point, Value
from .logic import FALSE, implies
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
    from .reader import Scope
    from .syntax import Node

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


def _extrapolated(at: Evaluator, term: Expr, k: Expr, low: int) -> float:
    """An estimate of a series: Aitken's method, repeated on the sums of 4, 8, 16, ... terms."""
    sums, total = [], 0.0
    for count in range(1, 1025):
        total += at.at(k, float(low + count - 1))(term)
        if count >= 4 and not count & (count - 1):
            sums.append(total)
            if sums[2:] and abs(total - sums[-2]) <= 1e-13 * abs(total):
                return total
    if abs(sums[-1] - sums[-2]) > 0.98 * abs(sums[-2] - sums[-3]):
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
        return [low <= high] * (empty is None and bounded) + throughout(defined(term), k, low, high)

    def requires(term: Expr, k: Expr, low: Expr, high: Expr) -> list[Expr]:
        inner = throughout(required(term), k, low, high)
        if infinite(low) or infinite(high):
            return [*inner, make("summable", term, k, low, high) if name == "sum" else FALSE]
        return inner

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


@dataclass(frozen=True)
class Recurrence:
    """`sequence[variable] = step` from the index `first` on. Earlier terms are given, or free."""

    sequence: Expr
    initial: Mapping[int, Expr]
    variable: Expr
    step: Expr | None
    first: int

    @property
    def facts(self) -> list[Expr]:
        found = [make("=", sequence_entry(self.sequence, i), v) for i, v in self.initial.items()]
        if self.step:
            t = self.variable
            rule = make("=", sequence_entry(self.sequence, t), self.step)
            found.append(make("forall", implies([t >= self.first], rule), t))
        return found


def unrolled(rules: Sequence[Recurrence], point: Point, kind: Kind = "exact") -> Evaluator:
    """The evaluator in which these sequences follow their recurrences."""
    values = dict(point)
    at = Evaluator(values, kind)

    def terms(rule: Recurrence) -> Value:
        later: list[Value] = []

        def term(i: int) -> Value:
            if i in rule.initial:
                return at(rule.initial[i])
            if i < rule.first or rule.step is None or i > MOST_TERMS:
                raise Unevaluable(f"{rule.sequence}[{i}] has no value here")
            while (t := rule.first + len(later)) <= i:
                later.append(at.at(rule.variable, at.number(t))(rule.step))
            return later[i - rule.first]

        return term

    values.update({rule.sequence.name: terms(rule) for rule in rules})
    return at


def recurrences(
    rules: "Sequence[Node]", scope: "Scope", symbols: dict[str, Expr]
) -> dict[str, Recurrence]:
    """Read equations such as m[0] = 0 and m[t+1] = ..., and declare their sequences."""
    names = list(dict.fromkeys(rule.parts[0].parts[0].text for rule in rules))
    for name in names:
        symbols.setdefault(name, symbol(name, Type("sequence", entry=REAL)))
    found = {}
    for name in names:
        initial, step, t, first = {}, None, symbol("t", INTEGER), 0
        for rule in (rule for rule in rules if rule.parts[0].parts[0].text == name):
            left, right = rule.parts
            variables = sorted(left.parts[-1].names())
            if not variables:
                initial[int(scope(left).args[1].value)] = scope(right)
                continue
            if step or variables[1:]:
                raise InputError(f"{name} needs one rule, such as {name}[t+1] = ..., in one index")
            equation, t = scope.bound(rule, rule.__class__("name", variables[0]), INTEGER)
            shift = substitute(equation.args[0].args[1], {t.name: make("add")})
            step = substitute(equation.args[1], {t.name: t - shift})
            indices = [part.args[1] for part in subtrees(step) if part.op == "index"]
            back = [substitute(index, {t.name: make("add")}).value for index in indices]
            first = int(max([shift.value, *(-value for value in back if value is not None)]))
        first = max([first, *(i + 1 for i in initial)])
        found[name] = Recurrence(symbols[name], initial, t, step, first)
        type = symbols[name].type
        if not type.random and any(fact.type.random for fact in found[name].facts):
            symbols[name] = symbol(name, DECLARATIONS["random"]((type, lambda _: []))[0])
            return recurrences(rules, scope, symbols)
    return found
