"""Bounds on log(E(exp(s*w))), where w is a sum of independent parts.

Each part has one from its law, from a fact, or from Hoeffding's or Bernstein's lemma.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .._base.errors import Inconclusive
from .._checker.context import Context, is_random, multiplied
from .._checker.expectations import context_of
from .._checker.goal import Goal, Proof
from .._checker.means import Means, has_means
from .._checker.variables import owner, variables
from .._checker.wick import multiplied_out
from .._expr.arithmetic import ONE, ZERO
from .._expr.functions import exp, log
from .._expr.logic import SIGNS, gap, implies, is_comparison
from .._expr.probability import mean
from .._expr.sequences import term_at
from .._expr.tree import INTEGER, Expr, make, replace, substitute, subtrees, symbol
from .averaging import Lemma, instantiated, lemma, outer_means, settle, theorem
from .drafts import Draft
from .prover import by, evident, prove

S = symbol("`s")
_KINDS = ("fact", "Bernstein", "Hoeffding", "Poisson", "exact")
# Takes the goal of a bound, and what it is at: the variable and s.
How = Callable[[Goal, Expr, Expr], Proof | None]


class Part(NamedTuple):
    """So many times a weight times a variable, or the sum of that over a range."""

    times: Expr
    weight: Expr
    variable: Expr
    over: tuple[Expr, ...] = ()


class Bound(NamedTuple):
    value: Expr  # in S
    how: How | None = None
    coin: Expr | None = None  # the p of a law whose generating function has 1 - p + p*exp(s)


class Cumulants(NamedTuple):
    value: Expr  # in S
    parts: Sequence[tuple[Part, Bound]]

    def lemmas(self, s: Expr) -> list[Lemma]:
        found = []
        for part, (value, how, coin) in self.parts:
            if coin:
                found.append(_lemma(part, 1 - coin + coin * exp(S) > 0, _positive(coin), s))
            if how:
                found.append(_lemma(part, log(mean(exp(S * part.variable))) <= value, how, s))
        return found


def cumulants(goal: Goal, w: Expr) -> Iterator[tuple[str, Cumulants]]:
    at = context_of(goal)
    constant, parts = _parts(w, at)
    each = [_bounds(goal, at, part.variable, at.sign(part.weight)) for part in parts]
    for kind in _KINDS:
        bounds = [bound for own in each if (bound := own.get(kind) or own.get("exact"))]
        if len(bounds) == len(parts) and any(kind in own for own in each):
            pairs, total = list(zip(parts, bounds, strict=True)), S * constant
            for part, bound in pairs:
                term = part.times * substitute(bound.value, {S.name: S * part.weight})
                total += make("sum", term, *part.over) if part.over else term
            centred = [owner(x) for part in parts for x in variables(part.variable)]
            yield kind, Cumulants(Means(centred=centred)(total, at), pairs)


def _parts(w: Expr, at: Context) -> tuple[Expr, list[Part]]:
    constant, parts = ZERO, []
    for term in multiplied_out(w, at.new):
        if term.ranges[1:]:
            raise Inconclusive("a double sum has no independent terms")
        over = term.ranges[0] if term.ranges else ()
        for c, factors in at.monomials(term.summand):
            x = one = multiplied(factors)
            for y in variables(x):
                if over and owner(y) in at.model.iid and y.args[1:] == over[:1]:
                    one = replace(one, y, make("index", owner(y), 1))
            if not factors:
                constant += make("sum", c, *over) if over else c
            elif over and over[0].name not in (c * one).free:
                parts.append(Part(over[2] - over[1] + 1, c, one))
            else:
                parts.append(Part(ONE, c, x, over))
    return constant, parts


def _facts_at(goal: Goal, x: Expr) -> Iterator[tuple[Expr, list[Expr], Expr]]:
    """Each fact, the terms that make it speak of x and of S, and an inequality that it then has."""

    def said(body: Expr, terms: list[Expr]) -> Iterator[tuple[list[Expr], Expr]]:
        for part in _conclusions(body):
            if part.op == "forall":
                term = x.args[1] if x.op == "index" and part.args[1].type == INTEGER else S
                yield from said(term_at(part, term), [*terms, term])
            elif is_comparison(part) and part.op != "!=":
                yield terms, part

    return ((fact, *each) for fact in goal.facts for each in said(fact, []))


def _conclusions(formula: Expr) -> list[Expr]:
    parts = {"and": formula.args, "or": formula.args[-1:]}.get(formula.op)
    return [formula] if parts is None else [c for part in parts for c in _conclusions(part)]


def as_given(goal: Goal, expr: Expr, relations: Sequence[str]) -> Expr:
    """With the values or bounds that the facts give for its means."""
    for average in outer_means(expr):
        x = variables(*average.args)[0]
        square = mean(average.args[0] ** 2) if average.op == "Var" else average
        for _, _, fact in _facts_at(goal, x):
            for left, right in [
                fact.args[:: -1 if fact.op == ">=" else 1],
                *[fact.args[::-1]] * (fact.op == "="),
            ]:
                if (
                    fact.op.replace(">", "<") in relations
                    and left in (average, square)
                    and not has_means(right)
                ):
                    expr = replace(expr, average, right)
    return expr


def both_signs(expr: Expr) -> list[Expr]:
    """With u and with -u in place of a random abs(u)."""
    sizes = [part for part in subtrees(expr, inside=False) if part.op == "abs" and is_random(part)]
    return [replace(expr, size, k * size.args[0]) for size in sizes[:1] for k in (1, -1)] or [expr]


def excess(inequality: Expr) -> Expr:
    """What it says is at least 0."""
    return gap(inequality) if 1 in SIGNS[inequality.op] else -gap(inequality)


def _ends(goal: Goal, at: Context, x: Expr) -> dict[int, Expr]:
    """A bound that holds almost surely below, at -1, and one above, at 1."""
    found: dict[int, Expr] = {}
    if x.op == "piecewise" and not any(map(is_random, x.args[::2])):
        return {-1: make("min", *x.args[::2]), 1: make("max", *x.args[::2])}
    facts = [fact for _, _, fact in _facts_at(goal, variables(x)[0])] + at.model.support(x)
    for fact in (fact for fact in facts if is_random(fact) and fact.op != "="):
        for side in both_signs(excess(fact)):
            line = at.line(side, x, is_random)
            if line and (slope := at.sign(line[0])):
                found.setdefault(-slope, at.simplified(-line[1] / line[0]))
    return found


def _bounds(goal: Goal, at: Context, x: Expr, sign: int) -> dict[str, Bound]:
    """By the kind of argument. The sign is that of s, or 0 if it is open."""
    found = dict(_from_facts(goal, at, x))
    named, ends = at.model.law(x) if variables(x) == [x] else None, _ends(goal, at, x)
    if named and named.name == "binomial":
        n, p = named.parameters
        how = _from_a_coin(lambda s: ["Hoeffding's lemma for a coin", p, s])
        found["Hoeffding"] = Bound(n * (p * S + S**2 / 8), how)
    elif len(ends) == 2:
        value = S * mean(x) + S**2 * (ends[1] - ends[-1]) ** 2 / 8
        found["Hoeffding"] = Bound(value, _cited("Hoeffding's lemma", x, 1, ends[-1], ends[1]))
    if named and named.name in ("bernoulli", "binomial"):
        p = named.parameters[-1]
        tangent = _from_a_coin(lambda s: ["log below its tangents", 1 - p + p * exp(s), ONE])
        found["Poisson"] = Bound(mean(x) * (exp(S) - 1), tangent)
    if all(map(at.model.law, variables(x))):
        own = context_of(goal)
        if not has_means(law := Means()(mean(exp(S * x)), own)):
            found["exact"] = Bound(own.inside(*own.conditions).simplified(log(law)))
    parts = subtrees(goal.claim, *goal.facts)
    if sign in ends and any(
        p.op == "Var" or (p.op == "E" and p.args[0].op == "pow") for p in parts
    ):
        b = at.simplified(as_given(goal, sign * (ends[sign] - mean(x)), ("=",)))
        value = S * mean(x) + S**2 * make("Var", x) / (2 - 2 * b * sign * S / 3)
        found["Bernstein"] = Bound(value, _cited("Bernstein's lemma", x, sign, b))
    coin = named.parameters[-1] if named and "Poisson" in found else None
    return {kind: bound._replace(coin=coin) for kind, bound in found.items()}


def _from_facts(goal: Goal, at: Context, x: Expr) -> Iterator[tuple[str, Bound]]:
    for fact, terms, said in _facts_at(goal, variables(x)[0]):
        small, large = said.args if -1 in SIGNS[said.op] else said.args[::-1]
        large, small = (large, small.args[0]) if small.op == "log" else (log(large), small)
        if S in terms and said.op != "=" and small.op == "E" and small.args[0].op == "exp":
            line = at.line(small.args[0].args[0], x, is_random)
            if line and line[0] == S:

                def how(
                    goal: Goal, y: Expr, s: Expr, fact: Expr = fact, terms: list[Expr] = terms
                ) -> Proof | None:
                    given = [s if term == S else _moved(term, x, y) for term in terms]
                    return by(
                        goal, "use", lambda g: settle(g, _by_a_fact), instances=[[fact, *given]]
                    )

                yield "fact", Bound(large - line[1], how)


def _by_a_fact(goal: Goal) -> Proof | None:
    """Take logarithms in the facts that bound an exponential."""
    draft = Draft(goal).keep(lambda fact: fact.op != "forall")
    for last in _conclusions(make("and", *draft.goal.facts)):
        if last.op in ("<=", ">=") and any(part.op == "exp" for part in subtrees(last)):
            draft.have(last, prove)
            draft.step(
                "theorem",
                instances=[["log increases", *last.args[:: 1 if last.op == "<=" else -1]]],
            )
    return draft.close(prove)


def _moved(term: Expr, old: Expr, new: Expr) -> Expr:
    """From one variable's index to another's."""
    a, b = variables(old)[0], variables(new)[0]
    return substitute(term, {a.args[1].name: b.args[1]}) if a.op == "index" else term


def _cited(name: str, x: Expr, sign: int, *ends: Expr) -> How:
    def how(goal: Goal, y: Expr, s: Expr) -> Proof | None:
        return theorem(name, sign * y, *(_moved(end, x, y) for end in ends), sign * s).add(
            goal, settle
        )

    return how


def _from_a_coin(instance: Callable[[Expr], list[object]]) -> How:
    return lambda goal, _, s: by(goal, "theorem", settle, instances=[instance(s)])


def _positive(p: Expr) -> How:
    """That 1 - p + p*exp(s) > 0."""
    return lambda goal, *_: settle(goal, lambda g: evident(g) or by(g, "cases", on=p > 0))


def _lemma(part: Part, said: Expr, how: How, s: Expr) -> Lemma:
    x, t = part.variable, s * part.weight
    fact = substitute(said, {S.name: t})
    if not part.over:
        return lemma(fact, lambda goal: instantiated(goal, lambda g: how(g, x, t)))
    k, low, high = part.over

    def term(goal: Goal) -> Proof | None:
        y, u = (substitute(each, {k.name: [*goal.symbols.values()][-1]}) for each in (x, t))
        return by(goal, "split", lambda inside: instantiated(inside, lambda g: how(g, y, u)))

    each = make("forall", implies([k >= low, k <= high], fact), k)
    return lemma(each, lambda goal: by(goal, "split", term))
