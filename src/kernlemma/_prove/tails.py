"""Chernoff's method, and bounds on generating functions.

The exponent is a sum of independent parts. Each part has a bound on the logarithm of its
generating function: from its law, from a fact, or from Hoeffding's or Bernstein's lemma.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from .._base.errors import Inconclusive
from .._checker.algebra import Algebra
from .._checker.context import Context, multiplied
from .._checker.expectations import context_of
from .._checker.goal import Goal, Proof
from .._checker.means import Means, has_means
from .._checker.variables import owner, variables
from .._checker.wick import multiplied_out
from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined
from .._expr.derivative import derivative
from .._expr.functions import exp, log
from .._expr.logic import SIGNS, gap, implies, is_comparison
from .._expr.probability import indicator, mean
from .._expr.tree import INTEGER, Expr, make, replace, substitute, subtrees, symbol
from .._search.equations import solutions
from .averaging import Lemma, adding, bounded, instantiated, lemma, outer_means, settle, theorem
from .prover import ALGEBRAIC, by, evident, having, prove, up_to, view

_S = symbol("`s")


class Part(NamedTuple):
    """A weight times a variable, or the sum of that over a range."""

    weight: Expr
    variable: Expr
    over: tuple[Expr, ...] = ()


class Bound(NamedTuple):
    """On log(E(exp(s*variable))), with how to prove it for a variable and an s."""

    value: Expr
    how: Callable[[Goal, Expr, Expr], Proof | None] | None = None


def by_logarithms(goal: Goal) -> Proof | None:
    """Compare two positive products by their logarithms."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op not in ("<=", ">="):
        return None
    small, large = claim.args if claim.op == "<=" else claim.args[::-1]
    if not any(part.op in ("exp", "prod") for part in subtrees(claim)) or "log" in (
        small.op,
        large.op,
    ):
        return None

    def cite(known: Goal) -> Proof | None:
        return by(known, "theorem", _absurd, instances=[["log increases", large, small]])

    return having(goal, [large > 0, small > 0, log(small) <= log(large)], cite)


def normal_tails(goal: Goal) -> Proof | None:
    """Cite the bounds on the tail of the error function."""
    points = [atom.args[0] for atom in view(goal).atoms.values() if atom.op == "erf"]
    points = [side * x for x in points for side in (1, -1) if view(goal).holds(side * x >= 0)]
    for name in ("tail of the error function", "Mills' ratio") if points else ():
        if proof := by(goal, "theorem", up_to(ALGEBRAIC), instances=[[name, x] for x in points]):
            return proof
    return None


def _absurd(goal: Goal) -> Proof | None:
    return evident(goal) or by(goal, "contradiction", evident)


def _parts(w: Expr, at: Context) -> tuple[Expr, list[Part]]:
    constant, parts = ZERO, []
    for term in multiplied_out(w, at.new):
        if term.ranges[1:] or term.traces:
            raise Inconclusive("no sum of independent parts")
        for c, factors in at.monomials(term.summand):
            over = term.ranges[0] if term.ranges else ()
            if factors:
                parts.append(Part(c, multiplied(factors), over))
            else:
                constant += make("sum", c, *over) if over else c
    return constant, parts


def _facts_at(goal: Goal, x: Expr) -> Iterator[tuple[Expr, list[Expr], Expr]]:
    """Each fact, the terms that make it speak of x and of the exponent, and what it then says."""
    for fact in goal.facts:
        terms, body = [], fact
        while body.op == "forall":
            own = x.args[1] if x.op == "index" and body.args[1].type == INTEGER else _S
            terms.append(own)
            body = substitute(body.args[0], {body.args[1].name: own})
            while (
                body.op in ("or", "and") and body.args and (body.op == "or" or not body.type.random)
            ):
                body = body.args[-1]
        for part in body.args if body.op == "and" else [body]:
            if is_comparison(part) and part.op in ("<", "<=", ">", ">="):
                yield fact, terms, part


def _ends(goal: Goal, at: Context, x: Expr) -> tuple[list[Expr], list[Expr]]:
    """Lower and upper bounds that hold almost surely."""
    found: dict[int, list[Expr]] = {1: [], -1: []}
    own = variables(x)
    facts = [f for _, _, f in _facts_at(goal, own[0])] + at.model.support(x)
    for fact in (f for f in facts if f.type.random and f.op != "="):
        side = gap(fact) if 1 in SIGNS[fact.op] else -gap(fact)
        sizes = [part for part in subtrees(side, inside=False) if part.op == "abs"]
        for each in [replace(side, a, k * a.args[0]) for a in sizes[:1] for k in (1, -1)] or [side]:
            line = at.line(each, x, lambda part: part.type.random)
            if line and (slope := at.sign(line[0])):
                found[slope].append(-line[1] / line[0])
    return found[1], found[-1]


def _bounds(goal: Goal, at: Context, x: Expr, sign: int) -> dict[str, Bound]:
    """By the kind of argument. The sign is that of s."""
    found: dict[str, Bound] = {}
    named = at.model.law(x) if variables(x) == [x] else None
    for fact, terms, said in _facts_at(goal, variables(x)[0]):
        small, large = said.args if -1 in SIGNS[said.op] else said.args[::-1]
        large, small = (large, small.args[0]) if small.op == "log" else (log(large), small)
        if _S in terms and small.op == "E" and small.args[0].op == "exp":
            line = at.line(small.args[0].args[0], x, lambda part: part.type.random)
            if line and line[0] == _S:
                found["fact"] = Bound(large - line[1], _from_fact(fact, terms, x))
    lows, highs = _ends(goal, at, x)
    if named and named.name == "binomial":
        n, p = named.parameters
        coin = _from_scalar("Hoeffding's lemma for a coin", lambda s: [p, s])
        found["Hoeffding"] = Bound(n * (p * _S + _S**2 / 8), coin)
    elif lows and highs:
        a, b = lows[0], highs[0]
        value = _S * mean(x) + _S**2 * (b - a) ** 2 / 8
        found["Hoeffding"] = Bound(value, _from_theorem("Hoeffding's lemma", x, 1, a, b))
    if named and named.name in ("bernoulli", "binomial"):
        p = named.parameters[-1]
        tangent = _from_scalar("log below its tangents", lambda s: [1 - p + p * exp(s), ONE])
        found["Poisson"] = Bound(mean(x) * (exp(_S) - 1), tangent)
    if named and not has_means(exact := Means()(mean(exp(_S * x)), at)):
        found["exact"] = Bound(log(exact))
    ends = highs if sign > 0 else lows
    if (
        ends
        and sign
        and any(
            m.op == "Var" or m.args[0].op == "pow"
            for m in subtrees(goal.claim, *goal.facts)
            if m.op in ("E", "Var")
        )
    ):
        b = sign * (ends[0] - mean(x))
        spread = make("Var", x)
        value = _S * mean(x) + _S**2 * spread / (2 - 2 * b * sign * _S / 3)
        found["Bernstein"] = Bound(value, _from_theorem("Bernstein's lemma", x, sign, b))
    return found


def _moved(term: Expr, old: Expr, new: Expr) -> Expr:
    """From one index to another."""
    a, b = variables(old)[0], variables(new)[0]
    if a.op != "index" or not a.args[1].name:
        return term
    return substitute(term, {a.args[1].name: b.args[1]})


def _from_theorem(name: str, own: Expr, sign: int, *ends: Expr) -> Callable[..., Proof | None]:
    def how(goal: Goal, x: Expr, s: Expr) -> Proof | None:
        cited = theorem(name, sign * x, *(_moved(end, own, x) for end in ends), sign * s)
        return cited.add(goal, settle)

    return how


def _from_scalar(name: str, terms: Callable[[Expr], list[Expr]]) -> Callable[..., Proof | None]:
    def how(goal: Goal, x: Expr, s: Expr) -> Proof | None:
        positive = make("=", 0, 0)
        p = terms(s)[0] if name.startswith("Hoeff") else None
        base = 1 - p + p * exp(s) if p else terms(s)[0]
        return having(
            goal, [base > 0], lambda g: by(g, "theorem", settle, instances=[[name, *terms(s)]])
        )

    return how


def _from_fact(fact: Expr, terms: Sequence[Expr], own: Expr) -> Callable[..., Proof | None]:
    def how(goal: Goal, x: Expr, s: Expr) -> Proof | None:
        given = [s if term == _S else _moved(term, own, x) for term in terms]
        return by(goal, "use", lambda g: settle(g, _with_logarithms), instances=[[fact, *given]])

    return how


def _with_logarithms(goal: Goal) -> Proof | None:
    """Take logarithms in the facts that bound an exponential."""
    facts = [f for f in view(goal).literals if is_comparison(f) and f.op in ("<=", ">=")]
    sides = [f.args if f.op == "<=" else f.args[::-1] for f in facts]
    found = [
        ["log increases", *pair] for pair in sides if any(p.op == "exp" for p in subtrees(*pair))
    ]
    return by(goal, "theorem", instances=found) if found else prove(goal)


class Cumulants(NamedTuple):
    """A bound in s on log(E(exp(s*w))), and the lemmas that give it at some s."""

    value: Expr
    lemmas: Callable[[Expr], list[Lemma]]


def _cumulants(goal: Goal, w: Expr) -> Iterator[tuple[str, Cumulants]]:
    at = context_of(goal)
    constant, parts = _parts(Means()(w, at), at)
    plain = []
    for weight, x, over in parts:
        k = over[0] if over else None
        if k and k.name not in weight.free and all(owner(y) in at.model.iid for y in variables(x)):
            if k.name not in (one := _first(x, k)).free:
                plain.append((over[2] - over[1] + 1, Part(weight, one)))
                continue
        plain.append((ONE, Part(weight, x, over)))
    each = [_bounds(goal, at, part.variable, at.sign(part.weight)) for _, part in plain]
    for kind in ("fact", "Bernstein", "Hoeffding", "Poisson", "exact"):
        bounds = [own.get(kind) or own.get("exact") for own in each]
        if not (all(bounds) and any(kind in own for own in each)):
            continue
        terms = []
        for (count, part), bound in zip(plain, bounds, strict=True):
            term = substitute(bound.value, {_S.name: _S * part.weight})
            terms.append(make("sum", term, *part.over) if part.over else count * term)

        def lemmas(s: Expr, bounds: list[Bound] = bounds) -> list[Lemma]:
            pairs = zip(plain, bounds, strict=True)
            return [_lemma(part, bound, s) for (_, part), bound in pairs if bound.how]

        yield kind, Cumulants(Means()(make("add", _S * constant, *terms), at), lemmas)


def _first(x: Expr, k: Expr) -> Expr:
    for y in variables(x):
        x = replace(x, y, make("index", owner(y), 1)) if y.args[1:] == (k,) else x
    return x


def _lemma(part: Part, bound: Bound, s: Expr) -> Lemma:
    weight, x, over = part
    fact = log(mean(exp(s * weight * x))) <= substitute(bound.value, {_S.name: s * weight})
    if not over:
        return lemma(fact, lambda goal: instantiated(goal, lambda g: bound.how(g, x, s * weight)))
    k, low, high = over

    def term(goal: Goal) -> Proof | None:
        j = list(goal.symbols.values())[-1]
        y, t = (substitute(each, {k.name: j}) for each in (x, s * weight))
        return by(goal, "split", lambda inside: instantiated(inside, lambda g: bound.how(g, y, t)))

    each = make("forall", implies([k >= low, k <= high], fact), k)
    return lemma(each, lambda goal: by(goal, "split", term))


def _simplified(expr: Expr, facts: Sequence[Expr]) -> Expr:
    algebra = Algebra([*facts, *defined(expr)], [expr])
    return algebra.tree(algebra(expr))


def _best(goal: Goal, value: Expr) -> Iterator[Expr]:
    """Values of s at which the bound may be small enough."""
    facts = [f for f in goal.facts if is_comparison(f) and not (f.type.random or has_means(f))]
    averages = {m: symbol(f"`{i}") for i, m in enumerate(outer_means(value))}
    value = _simplified(value, facts)
    for average, mark in averages.items():
        value = replace(value, average, mark)
    slopes = [value]
    for _ in range(3):
        slopes.append(derivative(slopes[-1], _S))
    t, v, skew = (substitute(slope, {_S.name: ZERO}) for slope in slopes[1:])
    found = [
        s
        for s in solutions(slopes[1], _S)
        if not any(p.op == "sqrt" and p.size > 8 for p in subtrees(s))
    ]
    found.append(-t / (v - t * skew / (3 * v)))
    back = {mark.name: average for average, mark in averages.items()}
    for s in found:
        with suppress(ValueError):
            yield substitute(_simplified(s, facts), back)


def _sides(event: Expr) -> list[Expr]:
    """The event implies that one of these is at least 0."""
    if event.op == "or":
        return [w for part in event.args for w in _sides(part)]
    if not is_comparison(event) or event.op in ("=", "!="):
        raise Inconclusive("no tail")
    w = gap(event) if 1 in SIGNS[event.op] else -gap(event)
    sizes = [part for part in subtrees(w, inside=False) if part.op == "abs" and part.type.random]
    return [replace(w, size, k * size.args[0]) for size in sizes[:1] for k in (1, -1)] or [w]


def exponential_lemmas(goal: Goal) -> Iterator[list[Lemma]]:
    with suppress(Inconclusive):
        for average in outer_means(goal.claim)[:3]:
            body = average.args[0]
            if average.op == "E" and body.op == "exp":
                for _, found in _cumulants(goal, body.args[0]):
                    yield from [lemmas] if (lemmas := found.lemmas(ONE)) else ()
            elif average.op == "P" and _is_exponential(goal.claim):
                yield from _chernoff(goal, body)


def _is_exponential(claim: Expr) -> bool:
    inside = subtrees(claim)
    powers = [part for part in inside if part.op == "pow" and part.args[1].value is None]
    return any(part.op in ("exp", "log") and not part.type.random for part in inside) or bool(
        powers
    )


def _chernoff(goal: Goal, event: Expr) -> Iterator[list[Lemma]]:
    """An event that is claimed to be likely has an unlikely complement."""
    claim, chance = goal.claim, make("P", event)
    own = indicator(event)
    if claim.args[0 if 1 in SIGNS[claim.op] else 1] == chance:
        event, own, chance = make("not", event), 1 - own, 1 - chance
    sides = _sides(event)
    union = bounded(
        chance <= make("add", *(make("P", w >= 0) for w in sides)),
        own <= make("add", *(indicator(w >= 0) for w in sides)),
    )
    each = [dict(_cumulants(goal, w)) for w in sides]
    for kind in (kind for kind in each[0] if all(kind in own for own in each)):
        choices = [list(dict.fromkeys(_best(goal, own[kind].value))) for own in each]
        for chosen in zip(*choices, strict=False):
            tails = zip(sides, each, chosen, strict=True)
            yield [union, *(_tail(goal, w, own[kind], s) for w, own, s in tails)]


def _tail(goal: Goal, w: Expr, cumulants: Cumulants, s: Expr) -> Lemma:
    facts = [f for f in goal.facts if is_comparison(f) and not (f.type.random or has_means(f))]
    bound = substitute(cumulants.value, {_S.name: s})

    def how(logarithm: Goal) -> Proof | None:
        return adding(logarithm, cumulants.lemmas(s), settle)

    return theorem("Chernoff", w, bound, s, how=how)
