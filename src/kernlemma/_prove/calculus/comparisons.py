"""Inequalities for integrals, from inequalities for their integrands."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product

from ..._base.budget import within
from ..._checker.goal import Goal, Proof
from ..._checker.integrals import Span
from ..._checker.logic import instance
from ..._checker.polynomials import coefficients, generators, terms
from ..._expr.arithmetic import ONE, ZERO, infinite
from ..._expr.conditions import defined
from ..._expr.derivative import derivative
from ..._expr.logic import gap, implies, is_comparison
from ..._expr.tree import Expr, alike, fresh, make, replace, substitute, subtrees, symbol
from ..._search.equations import solutions
from ..._search.points import looks_false
from ..instances import forall_instances
from ..prover import DIRECT, Settled, by, effort, evident, prove, tactic, view
from .convergence import bounds
from .ranges import direction, tidy
from .script import (
    Case,
    Script,
    as_numbers,
    condition,
    holds,
    in_cases,
    integrals_in,
    mentions,
    standing,
)
from .values import concluded, end_limits, replaced, valued

_WORK_FOR_A_BOUND = 50_000
Weighted = Sequence[tuple[Expr, Expr]]  # coefficients, with their integrals


def _span(goal: Goal, integral: Expr) -> Span:
    if direction(goal, *integral.args[2:]) < 1:
        raise Case(make("<=", *integral.args[2:]))
    return Span(goal, integral)


@tactic(DIRECT + 4, 300_000, nesting=4)
def integrands(goal: Goal) -> Proof | None:
    """The claim is linear in integrals over one range. Compare their integrands with the rest."""
    if not is_comparison(goal.claim) or goal.claim.op == "!=" or not integrals_in(goal.claim):
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(goal.claim))
    weighted = []
    for index in generators(top):
        if (atom := algebra.atoms[index]).op == "integral" and not atom.type.random:
            parts = coefficients(top, index)
            weighted.append((algebra.tree(algebra.quotient(parts.get(1, 0 * top), bottom)), atom))
            top = parts.get(0, 0 * top) if max(parts) == 1 else top
    rest = algebra.tree(algebra.quotient(top, bottom))
    if not weighted or integrals_in(rest, *(c for c, _ in weighted)):
        return None
    ranges = [integral.args[2:] for _, integral in weighted]
    if len(set(ranges)) > 1:
        rarest = min(ranges, key=ranges.count)
        return _apart(goal, make("add", *(c * p for c, p in weighted if p.args[2:] == rarest)))
    return in_cases(goal, lambda goal: _compared(_span(goal, weighted[0][1]), weighted, rest))


def _apart(goal: Goal, part: Expr) -> Proof | None:
    """The integrals over one range have the right sign by themselves."""
    script, claim = Script(goal), goal.claim
    rest = tidy(goal, gap(claim) - part)
    weak = {"<": "<=", ">": ">="}.get(claim.op, claim.op)
    if script.have(make(claim.op, rest, 0), prove) and script.have(make(weak, part, 0), prove):
        return script.close(lambda g: by(g, "sign", terms=[[part], [rest]]))
    return None


def _compared(span: Span, weighted: Weighted, rest: Expr) -> Proof | None:
    goal, relation = span.goal, span.goal.claim.op
    weak = {"<": "<=", ">": ">="}.get(relation, relation)
    total = make("add", *(c * span.integrand(integral) for c, integral in weighted))
    others = [(-c, integral) for c, integral in weighted[1:]]
    tries: list[tuple[Expr, Weighted]] = [(whole, []) for whole in _primitives(span, rest)]
    if relation != "=":
        tries += [(ZERO, more) for more in _multipliers(span, weighted)]
        tries += [(ZERO, [(ONE, span.of(g))]) for g in islice(_simpler(span, total), 12)]
    for (whole, more), op in product(tries, dict.fromkeys([relation, weak])):

        def attempt(whole: Expr = whole, more: Weighted = more, op: str = op) -> Proof | None:
            slope = derivative(whole, span.t) + make(
                "add", *(c * span.integrand(g) for c, g in more)
            )
            if _is_hopeless(span.within().asking(make(op, total, slope))):
                return None
            script, limits = Script(goal), end_limits(span, whole)
            parameters = {"integral": span.integral, "relation": op, "scale": weighted[0][0]}
            parameters |= {"terms": [*others, *more]} if others or more else {}
            parameters |= {"primitive": whole, "limits": limits} if whole != ZERO else {}
            if limits and script.step("pointwise", **parameters):
                return script.close(partial(_from_the_last_fact, standing(goal)))
            return None

        with suppress(ValueError, ArithmeticError):
            if proof := within(_WORK_FOR_A_BOUND * effort(), attempt):
                return proof
    return None


def _multipliers(span: Span, weighted: Weighted) -> Iterator[Weighted]:
    """The integrals of which only the facts speak, such as the masses of two densities."""
    own = [alike(integral) for _, integral in weighted]
    known = [
        p for p in standing(span.goal) if list(p.args[2:]) == span.ends and alike(p) not in own
    ]
    for signs in product((ZERO, ONE, -ONE), repeat=len(known[:2])):
        if more := [(c, p) for c, p in zip(signs, known, strict=False) if c != ZERO]:
            yield more


def _is_hopeless(goal: Goal) -> bool:
    """With each call of an unknown function taken for a number, of which the facts are known."""
    facts = [fact for fact in goal.facts if not mentions(fact, ["integral", "integrable"])]
    calls = [p for p in subtrees(goal.claim, inside=False) if p.op == "apply"]
    if any(mentions(fact, ["diff", "derived"]) for fact in facts):
        return False
    facts += [instance(fact, terms) for fact, *terms in forall_instances(goal)] if calls else []
    trees = [goal.claim, *(fact for fact in facts if fact.op != "forall")]
    for k, call in enumerate(calls):
        trees = [replace(tree, call, symbol(f"call {k}")) for tree in trees]
    undefined = any(not c.free and not holds(goal, c) for c in defined(goal.claim))
    return undefined or looks_false(Goal(goal.symbols, tuple(trees[1:]), trees[0]))


def _from_the_last_fact(found: Sequence[Expr], goal: Goal) -> Proof | None:
    """What is left once the fact is taken from the claim has no integral of the claim in it."""
    claim, fact = goal.claim, goal.facts[-1]
    if proof := evident(goal):
        return proof
    left = tidy(goal, gap(claim) - gap(fact))
    op = claim.op if claim.op != fact.op or claim.op not in "<>" else claim.op + "="

    def summed(known: Goal) -> Proof | None:
        return evident(known) or by(known, "sign", terms=[[gap(fact)], [left]])

    def alone(asked: Goal) -> Proof | None:
        kept = [place for place, other in enumerate(asked.facts) if other != fact]
        return by(asked, "only", lambda g: _arithmetic(g, found), facts=kept)

    return by(goal, "have", [alone, summed], fact=make(op, left, 0))


def _primitives(span: Span, rest: Expr) -> Iterator[Expr]:
    """Functions whose change over the range may be minus the rest of the claim."""
    t, (low, high) = span.t, span.ends
    if rest == ZERO:
        yield ZERO
        return
    for end, other, side in (high, low, -1), (low, high, 1):
        for x in (part for part in subtrees(end) if part.name in rest.free - other.free):
            for value in solutions(end - t, x)[:1] if x.type.kind == "real" else ():
                yield side * substitute(rest, {x.name: value})
    if span.bounded:
        length = tidy(span.goal, high - low)
        height = tidy(span.goal, -rest / length)
        if holds(span.goal, *defined(height)):
            yield height * t
        elif holds(span.goal, low <= high):
            raise Case(low < high)
    yield ZERO


def _simpler(span: Span, total: Expr) -> Iterator[Expr]:
    """The integrand with a bound for one of its parts, or with one factor taken at an end."""
    whole = Span(span.goal, span.of(total))
    for part, bound in bounds(whole):
        yield replace(total, part, bound)
        signed = [f for f in span.f.args if span.f.op == "mul" and f != part]
        yield replace(total, span.f, bound * make("abs", make("mul", *signed)))
    factors = [f for f in span.f.args if span.f.op == "mul" and span.t.name in f.free]
    for factor, end in product(factors if factors[1:] else (), span.ends):
        with suppress(ValueError):
            if not infinite(end):
                yield replace(total, factor, substitute(factor, {span.t.name: end}))


@tactic(DIRECT + 7, 200_000, nesting=3)
def integral_inequalities(goal: Goal) -> Proof | None:
    """Learn the signs of the integrals, and what Cauchy-Schwarz and Jensen say of them."""
    found = standing(goal)
    if (
        not found
        or not is_comparison(goal.claim)
        or goal.claim.op in ("=", "!=")
        or any(a.op == "abs" and integrals_in(a) for a in view(goal).atoms.values())
    ):
        return None

    def attempt(goal: Goal) -> Proof | None:
        script = Script(goal)
        spans = [_span(goal, integral) for integral in found[:6]]
        for span in spans:
            _sign(script, span)
        for span in spans:
            _cauchy_schwarz(script, span, [p for p in found if list(p.args[2:]) == span.ends])
        if script.goal is not goal and (proof := script.close(lambda g: _arithmetic(g, found))):
            return proof
        for span, other in product(spans, found):
            if list(other.args[2:]) == span.ends and (proof := _jensen(script, span, other, found)):
                return proof
        return None

    return in_cases(goal, attempt)


def _arithmetic(goal: Goal, found: Sequence[Expr]) -> Proof | None:
    """The integrals that were brought in have values, and the others are numbers like any."""
    for integral in standing(goal):
        beside = [other for other in found if other.args[2:] == integral.args[2:]]
        if alike(integral) not in map(alike, found) and (value := valued(goal, integral, beside)):
            return replaced(goal, integral, value, lambda g: _arithmetic(g, found))
    return within(_WORK_FOR_A_BOUND * effort(), lambda: as_numbers(goal, "integral"))


def _sign(script: Script, span: Span) -> None:
    ops = (">", "<") * holds(span.goal, *span.ordered(True)) + (">=", "<=")
    inside = span.within().knowing(*defined(span.f))
    for op in ops:
        if not _is_hopeless(inside.asking(make(op, span.f, 0))) and holds(
            inside, make(op, span.f, 0)
        ):
            script.step("pointwise", integral=span.integral, relation=op)
            return


def _cauchy_schwarz(script: Script, span: Span, beside: Sequence[Expr]) -> None:
    """With this integral as one of the squares."""
    inside = span.within().knowing(*defined(*map(span.integrand, beside)))
    if not holds(inside, span.f >= 0):
        return
    for mixed in (*beside, *[span.of(ONE)] * span.bounded):
        g = tidy(inside, span.integrand(mixed) ** 2 / span.f)
        same = [p for p in beside if tidy(inside, span.integrand(p) - g) == ZERO]
        if mixed == span.integral or (mentions(g, ["apply"]) and not same):
            continue
        if not same or beside.index(same[0]) > beside.index(span.integral):
            second = same[0] if same else span.of(g)
            if holds(inside, *defined(g)):
                script.step(
                    "cauchy_schwarz_integrals", mixed=mixed, first=span.integral, second=second
                )


def _jensen(script: Script, span: Span, mean: Expr, found: Sequence[Expr]) -> Proof | None:
    """The integrand is a weight times a function of another, and lies on one side of a tangent."""
    t, y = span.t, span.wider.introducing("y", span.t.type)[1]
    weights = [p for p in found if list(p.args[2:]) == span.ends and p not in (mean, span.integral)]
    for weight in (*[span.of(ONE)] * span.bounded, *weights) if mean != span.integral else ():
        w = span.integrand(weight)
        inner = tidy(span.within(), span.integrand(mean) / w)
        outer = replace(span.f if w == ONE else _without(span.f, w), inner, y)
        if (
            t.name in outer.free
            or y.name not in outer.free
            or y.name not in derivative(outer, y).free
        ):
            continue
        mass = span.ends[1] - span.ends[0] if w == ONE else weight
        if w == ONE and not holds(span.goal, mass > 0):
            raise Case(make("<", *span.ends))
        for lemma in _tangents(script.goal, outer, y):
            own, m = Script(script.goal), mean / mass
            value, slope = (substitute(tree, {y.name: m}) for tree in (outer, derivative(outer, y)))

            def use(goal: Goal, instance: Sequence[Expr] = (lemma, inner, m)) -> Proof | None:
                if t.name not in goal.symbols:
                    return condition(goal)
                return by(goal, "use", condition, instances=[instance])

            line = [(slope, mean), (value - slope * m, weight)]
            body = lemma.args[0].args[0]
            op = (body.args[-1] if body.op == "or" else body).op
            if own.have(lemma) and own.step(
                "pointwise", use, integral=span.integral, relation=op, terms=line
            ):
                proof = own.close(partial(_arithmetic, found=found))
                return script.close(lambda _: proof)  # noqa: B023
    return None


def _tangents(goal: Goal, outer: Expr, y: Expr) -> Iterator[Expr]:
    """That the function lies above its tangents or below them, everywhere or for y >= 0."""
    m = symbol(fresh("m", {*goal.symbols, y.name}))
    line = substitute(outer + (m - y) * derivative(outer, y), {y.name: m, m.name: y})
    for signs, op in product(([], [y >= 0, m >= 0]), (">=", "<=")):
        premises, claim = [*signs, *defined(outer, line)], make(op, outer, line)
        if not looks_false(
            Goal({}, tuple(f for f in goal.facts if f.free <= outer.free), claim)
            .knowing(*premises)
            .asking(claim)
        ):
            yield make("forall", make("forall", implies(premises, claim), m), y)
            return


def _without(f: Expr, factor: Expr) -> Expr:
    return make("mul", *(part for part in f.args if part != factor)) if f.op == "mul" else f


@tactic(DIRECT + 7, nesting=4)
def expanded_integrands(goal: Goal) -> Proof | None:
    """Take apart an integrand that is a sum of products of unknown functions."""
    for integral in standing(goal) if is_comparison(goal.claim) else ():
        order = direction(goal, *integral.args[2:])
        if order < 0 or not mentions(integral.args[0], ["apply"]):
            continue
        span = Span(goal, integral, not order)
        algebra = view(span.within().asking(span.f >= 0))
        top, bottom = algebra(span.f)
        parts: dict[Expr, Expr] = {}
        for c, powers in terms(top) if bottom.is_one() else ():
            each = [algebra.atoms[index] ** e for index, e in powers]
            moving = make("mul", *(f for f in each if span.t.name in f.free))
            still = make("mul", c, *(f for f in each if span.t.name not in f.free))
            parts[moving] = parts.get(moving, ZERO) + still
        script, weighted = Script(goal), [(c, span.of(f)) for f, c in parts.items()]
        if (
            weighted[1:]
            and script.step("pointwise", integral=integral, terms=weighted, anywhere=not order)
            and (value := concluded(script, integral, []))
        ):
            raise Settled(replaced(goal, integral, value))
    return None
