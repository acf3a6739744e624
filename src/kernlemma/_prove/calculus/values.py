"""Integrals in closed form, or in terms of the goal's other integrals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._base.budget import within
from ..._checker.classical import entry
from ..._checker.goal import Goal, Proof
from ..._checker.integrals import Span, each, exists, integrable
from ..._expr.arithmetic import INFINITY, ONE, PI, ZERO, infinite
from ..._expr.conditions import continuous, defined, smooth
from ..._expr.derivative import derivative
from ..._expr.logic import conjuncts, gap
from ..._expr.tree import Expr, alike, make, replace, substitute, subtrees
from ..._search.equations import solutions
from ..prover import DIRECT, Prover, Settled, by, effort, evident, given_up, prove, tactic
from . import guesses
from .primitives import Primitive, primitive
from .proposals import by_sympy
from .ranges import cut, direction, end_value, is_proper, signs, tidy, turning, with_signs
from .script import (
    Case,
    Script,
    forgetting,
    holds,
    in_cases,
    integrals_in,
    mentions,
    rewritten,
    settled,
    standing,
)

_WORK, _MOST_CHANGES = 120_000, 3
_SPECIAL = "erf", "erfc", "erfi", "normal_cdf", "si"


class Value(NamedTuple):
    tree: Expr
    proof: Proof  # of `lemma`


def lemma(integral: Expr, value: Expr) -> Expr:
    return each(integrable(integral), make("=", integral, value))


@tactic(3, nesting=16)
def closed_forms(goal: Goal) -> Proof | None:
    """Put its value in place of an integral."""
    return _in_closed_form(goal, any(part.op in ("=", "!=") for part in conjuncts(goal.claim)[-1:]))


@tactic(DIRECT + 8, nesting=16)
def error_functions(goal: Goal) -> Proof | None:
    """An inequality is seldom easier with them, so integrands are compared first."""
    return _in_closed_form(goal, True)


def _in_closed_form(goal: Goal, special: bool) -> Proof | None:
    if not (found := standing(goal)):
        return None
    special = special or mentions(goal.claim, _SPECIAL)

    def attempt(goal: Goal) -> Proof | None:
        for integral in sorted(found, key=lambda part: -part.size):
            others = [p for p in found if p != integral and _may_serve(p, integral)]
            key = alike(integral), *map(alike, others)
            if key not in given_up() and (special or (key, "for now") not in given_up()):
                value = within(_WORK * effort(), lambda i=integral, o=others: valued(goal, i, o))
                if value and (special or not mentions(value.tree, _SPECIAL)):
                    raise Settled(replaced(goal, integral, value))
                given_up().add((key, "for now") if value else key)
        return None

    return in_cases(goal, attempt)


def _may_serve(other: Expr, integral: Expr) -> bool:
    return any(other.args[2:] == p.args[2:] for p in (integral, *integrals_in(integral.args[0])))


def replaced(goal: Goal, integral: Expr, value: Value, then: Prover | None = None) -> Proof | None:
    """Go on with the value in its place."""
    steps = [
        lambda _: value.proof,
        lambda g: rewritten(g, integral, value.tree, then or _unburdened),
    ]
    return by(goal, "have", steps, fact=lemma(integral, value.tree))


def _unburdened(goal: Goal) -> Proof | None:
    """Without the facts on convergence, once they have served."""
    if any(mentions(tree, ["integral"]) for tree in (goal.claim, *goal.facts)):
        return prove(goal)
    if goal.claim.op == "and":
        return by(goal, "split", _unburdened)
    if mentions(goal.claim, ["integrable"]):
        return prove(goal)
    return forgetting(goal, lambda fact: fact.op == "integrable")


def valued(
    goal: Goal, integral: Expr, others: Sequence[Expr] = (), changes: int = _MOST_CHANGES
) -> Value | None:
    """Raises `Case` where the answer depends on one."""
    body, x, low, high = integral.args
    order = direction(goal, low, high)
    if order < 0:
        script, turned = Script(goal), make("integral", body, x, high, low)
        if learnt(script, turned, changes) and script.step("reverse", integral=turned):
            return concluded(script, integral, [(-ONE, turned)])
        return None
    span = Span(goal, integral, not order)
    f = _without_integrals(span, others)
    others = [other for other in others if other.args[2:] == (low, high)]
    rough = turning(span, [*defined(f), *smooth(f, span.t)])
    if rough and not order:
        raise Case(low <= high)
    if rough and (at := cut(span, rough)):
        value = _in_two(goal, integral, at, changes)
        return value or (_by_a_primitive(span, f, [], others) if others else None)
    lemmas = signs(span, rough)
    if value := _by_a_primitive(span, f, lemmas, others):
        return value
    if mentions(f, ["apply", "integral"]) or not (order and changes):
        return None
    if changes >= _MOST_CHANGES - 1 and (value := _by_symmetry(span, f)):
        return value
    for at in _centres(span, f):
        return _in_two(goal, integral, at, changes - 1)
    for inner, ends, side in _changes(span, f):
        script = Script(goal)
        new = changed(span, inner, ends, side)
        if learnt(script, new, changes - 1) and substituted(script, integral, new, inner, side, 1):
            return concluded(script, integral, [(ONE, new)])
    if effort() > 1 and changes == _MOST_CHANGES and (whole := by_sympy(span, f)):
        return _integrated(Script(goal), span, Primitive(whole, []), [], lemmas)
    return None


def learnt(script: Script, integral: Expr, changes: int = _MOST_CHANGES) -> bool:
    value = valued(script.goal, integral, (), changes)
    if value is None:
        return False
    return script.step("have", lambda _: value.proof, fact=lemma(integral, value.tree))


def concluded(script: Script, integral: Expr, parts: Sequence[tuple[Expr, Expr]]) -> Value | None:
    """The last fact gives the integral in terms of these parts. Their known values are put in."""
    equations = [fact for fact in script.goal.facts if fact.op == "="]
    own = [fact for fact in equations if alike(fact.args[0]) == alike(integral)][-1]
    value, terms = own.args[1], [[gap(own)]]
    equations.remove(own)  # The integral may be one of the table's as it stands.
    for weight, part in parts:
        for fact in [fact for fact in equations if alike(fact.args[0]) == alike(part)][-1:]:
            value = replace(value, part, fact.args[1])
            terms.append([weight, gap(fact)])
    short = tidy(script.goal, value)
    value = short if short.size <= value.size and holds(script.goal, *defined(value)) else value

    def last(goal: Goal) -> Proof | None:
        return evident(goal) or by(goal, "split", [evident, lambda g: by(g, "sign", terms=terms)])

    # No step has looked at the claim, so another may take its place.
    proof = script.close(lambda goal: last(goal.asking(lemma(integral, value))))
    return Value(value, proof) if proof else None


def _without_integrals(span: Span, others: Sequence[Expr]) -> Expr:
    f = span.f
    for inner in integrals_in(f):
        try:
            value = valued(span.within().knowing(*defined(f)), inner, others)
        except Case as case:
            if span.t.name not in case.formula.free:
                raise
            if span.anywhere:
                raise Case(make("<=", *span.ends)) from None
            continue
        f = replace(f, inner, value.tree) if value else f
    return f


def _in_two(goal: Goal, integral: Expr, at: Expr, changes: int) -> Value | None:
    body, x, low, high = integral.args
    script, parts = Script(goal), [make("integral", body, x, *e) for e in ((low, at), (at, high))]
    known = all(learnt(script, part, changes) for part in parts)
    if known and script.step("adjacent", integral=integral, at=at):
        return concluded(script, integral, [(ONE, part) for part in parts])
    return None


def _by_a_primitive(
    span: Span, f: Expr, lemmas: Sequence[Expr], others: Sequence[Expr]
) -> Value | None:
    table = [] if span.anywhere else guesses.classical(span, f)
    key = "primitive", f, *lemmas, *span.goal.facts
    if not (table or others) and key in given_up():
        return None
    integrals = [*(entry(*guess)[0] for guess in table), *others]
    inside = span.within().knowing(*lemmas)
    first = 0 if span.bounded else len(table)  # An entry spares the limits at infinity.
    found = primitive(span.goal, inside, span.t, f, list(map(span.integrand, integrals)), first)
    if found is None:
        given_up().add(key)
        return None
    script = Script(span.goal)
    for (name, values), weight in zip(table, found.weights, strict=False):
        if weight != ZERO and not script.step("classical", name=name, values=values):
            return None
    return _integrated(script, span, found, integrals, lemmas)


def _integrated(
    script: Script, span: Span, found: Primitive, others: Sequence[Expr], lemmas: Sequence[Expr]
) -> Value | None:
    whole, t = found.whole, span.t
    terms = [(w, other) for w, other in zip(found.weights, others, strict=True) if w != ZERO]
    if not all(
        settled(span.goal, c) for c in defined(whole, *found.weights) if t.name not in c.free
    ):
        return None
    if span.anywhere and not holds(span.within(), *defined(whole), *smooth(whole, t)):
        raise Case(make("<=", *span.ends))
    limits = end_limits(span, whole)
    options: dict[str, object] = {"primitive": whole, "limits": limits} if whole != ZERO else {}
    options |= {"terms": terms} if terms else {}
    options |= {"anywhere": True} if span.anywhere else {}
    rule = "antiderivative" if whole != ZERO else "pointwise"
    if limits and script.step(rule, with_signs(span, lemmas), integral=span.integral, **options):
        return concluded(
            script, span.integral, [term for term in terms if _has_value(script, term[1])]
        )
    return None


def _has_value(script: Script, integral: Expr) -> bool:
    return any(fact.op == "=" and fact.args[0] == integral for fact in script.goal.facts)


def end_limits(span: Span, whole: Expr) -> list[Expr | str] | None:
    """For each end, nothing if the primitive is continuous there, and otherwise its limit."""
    limits: list[Expr | str] = []
    for place in (0, 1):
        if whole == ZERO or is_proper(span, [*exists(whole), *continuous(whole, span.t)], place):
            limits.append("")
        elif (value := end_value(span, whole, place)) and not infinite(value):
            limits.append(value)
        else:
            return None
    if any(limits) and span.bounded and not settled(span.goal, make("<", *span.ends)):
        return None
    return limits


def changed(span: Span, inner: Expr, ends: Sequence[Expr], side: int) -> Expr:
    """The integral in a new variable, which has the old one's name."""
    t = span.t
    integrand = substitute(span.f, {t.name: inner}) * (side * derivative(inner, t))
    inside = Span(span.goal, make("integral", integrand, t, *ends)).within()
    return make("integral", _simplified(inside, integrand, t), t, *ends)


def _simplified(inside: Goal, tree: Expr, t: Expr) -> Expr:
    """Part by part, so that a product of powers is still seen to be one."""
    if t.name not in tree.free or not tree.args or tree.operator.binds or not tree.type.is_scalar:
        return tree
    if tree.op not in ("mul", "pow", "sqrt") and (short := tidy(inside, tree)).size <= tree.size:
        return short
    return make(tree.op, *(_simplified(inside, arg, t) for arg in tree.args))


def substituted(script: Script, old: Expr, new: Expr, inner: Expr, side: int, known: int) -> bool:
    span = Span(script.goal, new)
    conditions = [*defined(inner), *continuous(inner, span.t)]
    limits = [not is_proper(span, conditions, place) for place in (0, 1)]
    if any(limits) and span.bounded and not settled(span.goal, make("<", *span.ends)):
        return False
    options = {"inner": inner, "side": side, "limits": limits, "known": known}
    return script.step("substitution", integral=old, new=new, **options)


def _centres(span: Span, f: Expr) -> list[Expr]:
    """Where to cut the range so that its parts are those of the table."""
    if span.ends == [-INFINITY, INFINITY] or (
        span.ends[0] == -span.ends[1] and _has_roots(span, f)
    ):
        return [ZERO]
    waves = mentions(f, ["sin", "cos"]) and mentions(f, ["pow", "sqrt"])
    return [PI / 2] * (waves and span.ends == [ZERO, PI])


def _has_roots(span: Span, f: Expr) -> bool:
    """Whether it may be a beta integral."""
    parts = [part for part in subtrees(f, inside=False) if span.t.name in part.free]
    powers = (
        p.op == "sqrt" or (p.op == "pow" and p.args[1].value not in range(-9, 99)) for p in parts
    )
    return any(powers) and not mentions(f, ["sin", "cos", "exp"])


def _changes(span: Span, f: Expr) -> Iterator[tuple[Expr, list[Expr], int]]:
    """The old variable in terms of the new, the new range, and whether the one rises or falls."""
    t, (low, high), goal = span.t, span.ends, span.goal
    parts = [part for part in subtrees(f, inside=False) if t.name in part.free]
    if infinite(low) or (infinite(high) and low != ZERO):
        yield (high - t, [ZERO, INFINITY], -1) if infinite(low) else (low + t, [ZERO, INFINITY], 1)
        return
    if span.ends == [PI / 2, PI]:
        yield PI - t, [ZERO, PI / 2], -1
    if (
        _has_roots(span, f)
        and span.bounded
        and span.ends != [ZERO, ONE]
        and settled(goal, low < high)
    ):
        length = tidy(goal, high - low)
        yield (-length * t, [ZERO, ONE], -1) if high == ZERO else (low + length * t, [ZERO, ONE], 1)
    w = span.wider.introducing("w", t.type)[1]
    for part in [p for p in parts if p.op in ("sqrt", "log", "exp") and p.size < 9][:2]:
        ends = [end for place in (0, 1) if (end := end_value(span, part, place))]
        inverses = solutions(part - w, t)
        if ends[1:] and len(inverses) == 1 and (side := direction(goal, *ends)):
            yield substitute(inverses[0], {w.name: t}), ends[::side], side


def _by_symmetry(span: Span, f: Expr) -> Value | None:
    """The integrand and its mirror image add up to something simpler."""
    t, (low, high), goal = span.t, span.ends, span.goal
    if not span.bounded and span.ends != [-INFINITY, INFINITY]:
        return None
    mirror = tidy(goal, low + high - t) if span.bounded else -t
    image = span.of(substitute(span.f, {t.name: mirror}))
    total = tidy(span.within(), f + substitute(f, {t.name: mirror}))
    if total.size > f.size + 6 or tidy(span.within(), total - 2 * f) == ZERO:
        return None
    script, both = Script(goal), span.of(total)
    if not (learnt(script, both, 0) and script.have(integrable(span.integral))):
        return None
    if not substituted(script, span.integral, image, mirror, -1, 0):
        return None
    value, same = script.goal.facts[-1], [(ONE, span.integral), (ONE, image)]
    if not script.step("pointwise", integral=both, terms=same):
        return None
    terms = [[ONE / 2, gap(value)], [-ONE / 2, gap(script.goal.facts[-1])]]
    known = next(fact for fact in script.goal.facts if fact.op == "=" and fact.args[0] == both)
    half = make("=", span.integral, known.args[1] / 2)
    if script.step(
        "have", lambda g: by(g, "sign", terms=[*terms, [ONE / 2, gap(known)]]), fact=half
    ):
        return concluded(script, span.integral, [])
    return None
