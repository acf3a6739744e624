"""Paths to the limit on which an order may fail: curves through a regime of the procedure."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from typing import TypeVar

from flint import fmpq

from .._base.errors import Inconclusive
from .._checker.goal import Goal
from .._expr.arithmetic import ONE, PI, ZERO, infinite
from .._expr.calculus import FUNCTION
from .._expr.derivative import derivative
from .._expr.functions import exp
from .._expr.logic import TRUE
from .._expr.recurrences import Recurrence
from .._expr.tree import (
    INTEGER,
    REAL,
    Expr,
    fresh,
    make,
    number,
    replace,
    substitute,
    subtrees,
    symbol,
)
from .._procedures.series.monomials import Log
from .._procedures.series.orders import Order
from .._procedures.series.regimes import Regime, Split, variables
from .points import Outcome, domains
from .readable import at_infinity, readable

Item = TypeVar("Item")
Values = dict[str, Expr]
_MOST_CHOICES = 40


@dataclass(frozen=True)
class Path:
    """Each symbol's value, in a parameter that tends to infinity."""

    parameter: Expr
    values: Mapping[str, Expr]

    @property
    def complexity(self) -> int:
        parts = [part for value in self.values.values() for part in subtrees(value)]
        return sum(1 if part.value is None else part.value.height_bits() for part in parts)


def solutions(rules: Iterable[Recurrence], taken: Iterable[str]) -> Values:
    """Those of the recurrences x[t] = a*x[t-1] + b, in which a is constant or b is 0."""
    found: Values = {}
    for rule in rules:
        name = rule.sequence.name
        t, start = symbol(fresh("j", taken), INTEGER), rule.first - 1
        if rule.step is None or start not in rule.initial or not rule.step.type.is_scalar:
            continue
        u, k = symbol("`previous"), symbol(fresh("k", {*taken, t.name}), INTEGER)
        step = substitute(rule.step, {**found, rule.variable.name: k})
        for entry in subtrees(step):
            if entry.op == "index" and entry.args[0] == rule.sequence:
                step = replace(step, entry, u) if readable(k - entry.args[1]) == ONE else step
        with suppress(Inconclusive):
            a, b = readable(derivative(step, u)), readable(substitute(step, {u.name: ZERO}))
            if name in step.free or u.name in a.free or (k.name in a.free and b != ZERO):
                continue
            growth = make("prod", a, k, start + 1, t) if k.name in a.free else a ** (t - start)
            growth = ONE if a == ONE else growth
            weighted = b if a == ONE else b / a ** (k - start)
            added = [make("sum", weighted, k, start + 1, t)] * (b != ZERO)
            found[name] = make("lambda", growth * make("add", rule.initial[start], *added), t)
    return found


def through(regime: Regime, order: Order, fixed: Goal, known: Values) -> Iterator[Path]:
    """The simplest first. Not all of them meet the facts."""
    t = symbol(fresh("t", fixed.symbols), REAL)
    general = {name: _resolved(x, regime) for name, x in order.moving.items()}
    everything = make("add", *(value for value in general.values() if value.type.is_scalar))
    large, ratios = variables(everything, "large"), variables(everything, "ratio")
    loose = [x for x in subtrees(everything) if x.name in order.moving]
    loose += variables(everything, "bounded")
    speeds = [_all(large, t), *(_all(large, t) | {u.name: t**2} for u in large)]
    choices = _by_rank(
        _unknowns(fixed),
        list(islice(_points(regime, order, fixed), 4)),
        [_all(ratios, number(z)) for z in (1, 2, fmpq(1, 2))[: 3 if ratios else 1]],
        [_all(loose, v) for v in (ONE, t, ZERO, ONE / 2, 1 / t)[: 5 if loose else 1]],
        speeds if large[1:] else speeds[:1],
    )
    for unknowns, point, *others in choices:
        chosen = {name: value for each in others for name, value in each.items()} | point
        values = {name: substitute(value, chosen) for name, value in general.items()}
        with suppress(Inconclusive, Split):
            unknowns = {name: substitute(value, point) for name, value in unknowns.items()}
            given = {name: substitute(value, point | unknowns) for name, value in known.items()}
            yield from _variants(order, t, point | values | unknowns | given)


def _all(symbols: Sequence[Expr], value: Expr) -> Values:
    return {x.name: value for x in symbols}


def _by_rank(*options: Sequence[Item]) -> list[tuple[Item, ...]]:
    ranks = sorted(product(*(range(len(each)) for each in options)), key=sum)
    return [
        tuple(each[i] for each, i in zip(options, row, strict=True))
        for row in ranks[:_MOST_CHOICES]
    ]


def _resolved(expr: Expr, regime: Regime) -> Expr:
    """In the variables that are left, and in the fixed symbols."""
    for name, value in regime.values.items():
        if name in regime.moving or name.startswith("`"):
            expr = substitute(expr, {name: value})
    return expr


def _certain(fixed: Goal) -> list[Expr]:
    return [x for x in fixed.symbols.values() if not x.type.random]


def _points(regime: Regime, order: Order, fixed: Goal) -> Iterator[Values]:
    """Values of the fixed numbers that meet the facts and the regime's cases."""
    numbers = [x for x in _certain(fixed) if x.type.is_scalar and x.name not in order.moving]
    names = {x.name for x in numbers}
    facts = [f for f in (*fixed.facts, *regime.conditions) if f.free <= names and f.op != "forall"]
    seen = []
    for domain in domains(numbers, facts)[:2]:
        for point in islice(domain.points(False), 80):
            with suppress(Inconclusive):
                if point not in seen and domain.outcome(TRUE, point) == Outcome.HOLDS:
                    seen.append(point)
                    free = {name: number(value) for name, value in point.items()}
                    yield free | {n: substitute(v, free) for n, v in domain.chart.solved.items()}


def _unknowns(fixed: Goal) -> list[Values]:
    """Simple functions, sequences and matrices, for the symbols that stand for them."""
    unknowns = [x for x in _certain(fixed) if not x.type.is_scalar]
    each = [_examples(x, rank, fixed) for rank, x in enumerate(unknowns)]
    if not each or not all(each):
        return [{}] * (not each)
    rows = [[own[i % len(own)] for own in each] for i in range(max(map(len, each)))]
    if [x.type for x in unknowns] == [FUNCTION] * 2:  # as a differential equation may need
        u = symbol(fresh("u", fixed.symbols))
        pair = [make("lambda", exp(u), u), make("lambda", u, u)]
        rows[1:1] = [pair, pair[::-1]]
    return [{x.name: value for x, value in zip(unknowns, row, strict=True)} for row in rows]


def _examples(f: Expr, rank: int, fixed: Goal) -> list[Expr]:
    taken = {*fixed.symbols, fresh("t", fixed.symbols)}
    if f.type.kind == "matrix":
        rows, columns = f.type.shape
        ones = make("ones", rows, columns)
        return [make("identity", rows)] * (rows == columns) + [ones, (rank + 2) * ones]
    if f.type == FUNCTION:
        calls = [part for part in subtrees(fixed.claim, *fixed.facts) if part.op == "apply"]
        count = max((len(c.args) - 1 for c in calls if f.name in c.args[0].free), default=1)
        xs = [symbol(fresh(stem, taken)) for stem in ("u", "v", "w", "z", "y")[:count]]
        u = make("add", *((i + 1) * x for i, x in enumerate(xs)), rank)
        bodies = [u**2, u**3, u**4, exp(u), u, u**5, make("sin", u), u**6]
    elif f.type.entry == REAL:
        xs = [k := symbol(fresh("k", taken), INTEGER)]
        bodies = [ONE, k, 1 / (k + 1), (-ONE) ** k, -ONE, (k + 1) ** fmpq(-1, 2), ONE / 2, ZERO]
    elif f.type.entry and f.type.entry.kind == "matrix":
        xs = [symbol(fresh("k", taken), INTEGER)]
        bodies = _examples(symbol(f.name, f.type.entry), rank, fixed)
    else:
        return []
    for x in reversed(xs):
        bodies = [make("lambda", body, x) for body in bodies]
    return bodies


def _variants(order: Order, t: Expr, values: Values) -> Iterator[Path]:
    """The curve in terms of a moving symbol, as it stands, and where an oscillation peaks."""

    def at(speed: Expr, whole: bool) -> Iterator[Path]:
        changed = {name: substitute(value, {t.name: speed}) for name, value in values.items()}
        return _typed(order, t, changed, whole)

    whole = any(x.type == INTEGER for x in order.moving.values())
    moving = [value for value in values.values() if t.name in value.free]
    speeds = [found for name in order.limits if (found := _inverted(order, name, values, t))]
    parts = subtrees(*(readable(value, [t]) for value in moving))
    powers = [part.args[1].value for part in parts if part.op == "pow"]
    whole_powers = t ** math.lcm(*(int(e.q) for e in powers if e is not None))
    for speed in dict.fromkeys([*speeds[:1], whole_powers, *speeds[1:2]]):
        yield from at(speed, whole)
    sides = [substitute(side, values) for side in (order.error, order.bound)]
    for speed in () if whole else peaks(sides, t):
        yield from at(speed, True)


def _inverted(order: Order, name: str, values: Values, t: Expr) -> Expr | None:
    end = substitute(order.limits[name], values)
    return _solved(values[name] if infinite(end) else 1 / (values[name] - end), t, t)


def _solved(expr: Expr, t: Expr, target: Expr) -> Expr | None:
    """The t at which the leading term of |expr|, a power of t or of a logarithm, is the target."""
    at = at_infinity([t])
    monomial, coefficient = at.lead(at(expr))
    if len(monomial.powers) != 1 or at.scale.growth(monomial) <= 0:
        return None
    ((generator, power),) = monomial.factors
    if not isinstance(generator, Log):
        return None
    found = (target / (at.scale.sign(coefficient) * coefficient.tree)) ** (1 / power.tree)
    for _ in range(generator.depth):
        found = exp(found)
    return found


def peaks(trees: Sequence[Expr], t: Expr) -> Iterator[Expr]:
    """Values of t, in a whole number, at and beside the peaks, zeros and jumps of a wave."""
    for part in subtrees(*trees, inside=False):
        if part.op in ("sin", "cos", "tan", "cot", "floor", "ceil") and t.name in part.free:
            period = ONE if part.op in ("floor", "ceil") else 2 * PI
            for offset, quarters in product((ZERO, 1 / t, -exp(-(t**2))), (1, 0, 3, 2)):
                if found := _solved(part.args[0], t, period * (t + fmpq(quarters, 4)) + offset):
                    yield found


def along_edges(order: Order, fixed: Goal) -> Iterator[Path]:
    """With two moving symbols, the curves on which a fact is just met."""
    if len(order.moving) != 2 or order.moving.keys() != fixed.symbols.keys():
        return
    t = symbol(fresh("t", fixed.symbols), REAL)
    for fact in (fact for fact in order.facts if fact.op in ("<=", ">=", "=")):
        for x, edge in (fact.args, fact.args[::-1]):
            if x.name in order.moving and edge.free and edge.free <= order.limits.keys() - {x.name}:
                (name,) = edge.free
                end = order.limits[name]
                values = {name: infinite(end) * t if infinite(end) else end + 1 / t}
                values[x.name] = substitute(edge, values)
                with suppress(Inconclusive, Split):
                    yield from _typed(order, t, values, order.moving[name].type == INTEGER)


def simpler(path: Path, order: Order) -> list[Path]:
    """With a factor or a term left out, or an exponent rounded. The simplest come first."""
    t, found = path.parameter, list[Path]()
    for name, value in path.values.items():
        for other in dict.fromkeys(_shortened(value)) if name in order.moving else ():
            with suppress(Inconclusive, Split):
                found += _typed(order, t, {**path.values, name: other}, t.type == INTEGER)
    found = [each for each in found if each.complexity < path.complexity]
    return sorted(found, key=lambda each: each.complexity)


def _shortened(value: Expr) -> Iterator[Expr]:
    if value.op == "pow" and (e := value.args[1].value) is not None:
        for most in (2**bits for bits in range(int(e.q).bit_length())):
            near = Fraction(int(e.p), int(e.q)).limit_denominator(most)
            for step in (0, 1, -1):
                yield value.args[0] ** fmpq(near.numerator + step, near.denominator)
    for place, arg in enumerate(value.args if value.op in ("add", "mul", "pow") else ()):
        before, after = value.args[:place], value.args[place + 1 :]
        if value.op != "pow":
            yield make(value.op, *before, *after)
        yield from (make(value.op, *before, other, *after) for other in _shortened(arg))


def _typed(order: Order, t: Expr, values: Values, whole: bool) -> Iterator[Path]:
    """Tidied, and rounded where a symbol is whole."""
    t = symbol(t.name, INTEGER if whole else REAL)
    tidy = {
        name: readable(substitute(value, {t.name: t}), [t]) if value.type.is_scalar else value
        for name, value in values.items()
    }
    broken = [n for n, x in order.moving.items() if x.type == INTEGER and tidy[n].type != INTEGER]
    for op in ("ceil", "floor")[: 1 + bool(broken)]:
        yield Path(t, tidy | {name: make(op, tidy[name]) for name in broken})
