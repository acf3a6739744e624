"""Tactics that hand a limit to the `series` procedure."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice

from .._base.budget import within
from .._base.errors import Inconclusive
from .._checker.goal import RULES, Goal, Proof, Rule
from .._checker.recursion import recurrences_among
from .._checker.replay import FAILURES
from .._expr.arithmetic import INFINITY, ZERO, infinite
from .._expr.conditions import defined
from .._expr.logic import conjuncts, negation
from .._expr.statement import Statement
from .._expr.tree import INTEGER, Expr, make, replace, substitute, subtrees
from .._procedures.series import limit
from .._procedures.series.regimes import Split
from .._search.paths import peaks, solutions
from .._search.readable import readable
from .entries import has_sequences
from .majorants import bounded, majorant
from .prover import ALGEBRAIC, DIRECT, Prover, Settled, by, ceiling, prove, tactic, up_to

_WORK_FOR_A_SIGN, _WORK_FOR_A_SQUEEZE = 30_000, 200_000
ABOUT_LIMITS = ("limit", "has_limit", "tends_to_oo")


def follows(goal: Goal) -> bool:
    """The answer to the procedure's question about a sign."""
    return bool(within(_WORK_FOR_A_SIGN, lambda: _sign(goal)))


def _sign(goal: Goal) -> Proof | None:
    """Without the facts about limits, which no point can be tested against."""
    parts = ({part.op for part in subtrees(fact)} for fact in goal.facts)
    kept = [place for place, ops in enumerate(parts) if ops.isdisjoint(ABOUT_LIMITS)]
    if len(kept) == len(goal.facts):
        return prove(goal, ALGEBRAIC)
    return by(goal, "only", up_to(ALGEBRAIC), facts=kept)


def given(rule: Rule, start: Goal | Statement, **parameters: object) -> list[str] | None:
    """What a step must list as given, or None if it does not apply even so."""
    granted: dict[str, bool] = {}

    def grants(goal: Goal) -> bool:
        if str(goal.claim) not in granted:
            granted[str(goal.claim)] = follows(goal)
        return granted[str(goal.claim)]

    try:
        rule.apply(start, given=grants, **parameters)
    except FAILURES:
        return None
    return sorted(text for text, answer in granted.items() if answer)


@tactic(DIRECT + 2, 600_000, nesting=6)
def limits(goal: Goal) -> Proof | None:
    """Learn the value of a limit, or that it has none."""
    for part in subtrees(goal.claim, *goal.facts, inside=False):
        if part.op in ABOUT_LIMITS and not _is_settled(goal, taken := make("limit", *part.args)):
            for step in _steps(goal, taken):
                step = {"limit": str(taken), **step}
                if (granted := given(RULES["series"], goal, **step)) is not None:
                    steps = [*[_sign] * len(granted), prove]
                    raise Settled(by(goal, "series", steps, given=granted, **step))
            if proof := within(_WORK_FOR_A_SQUEEZE, partial(_squeezed, goal, taken)):
                return proof
    return None


@tactic(2, 600_000, nesting=6)
def limits_before_their_values(goal: Goal) -> Proof | None:
    """One step then serves both the claim that a limit exists and the claim about it."""
    both = goal.claim.op == "and" and any(part.op == "has_limit" for part in goal.claim.args)
    return limits(goal) if both and ceiling() > DIRECT + 2 else None


def _squeezed(goal: Goal, taken: Expr) -> Proof | None:
    """A sequence with entries in it, by its closed form or by a majorant."""
    body, x, point, _ = taken.args
    t = goal.introducing("t", INTEGER)[1]
    term = replace(body, make("floor", x), t)
    if point != INFINITY or x.name in term.free - {t.name} or not has_sequences(term):
        return None
    rules = recurrences_among(list(map(_as_declared, goal.facts)))
    form = substitute(term, solutions(rules, goal.symbols))
    if equal := not has_sequences(form):
        value = readable(limit(form, t, INFINITY, 0, lambda f: follows(goal.asking(f))))
        bound, start = form - value, max(rule.first for rule in rules) - 1
    else:
        value, bound, start = ZERO, majorant(form, goal.facts), 1
    start = max(start, int(bool(set(defined(term)) - {t >= 0})))
    close = partial(bounded, error=term - value, larger=bound, equal=equal)
    steps: list[Prover] = [prove, close, prove]
    return by(goal, "squeeze", steps, limit=taken, value=value, bound=bound, start=start)


def _as_declared(fact: Expr) -> Expr:
    """A recurrence's fact, whose sides and alternatives may have been reordered."""
    if fact.op == "forall":
        return make("forall", _as_declared(fact.args[0]), fact.args[1])
    if fact.op == "or":
        return make("or", *sorted(map(_as_declared, fact.args), key=lambda part: part.op == "="))
    if fact.op == ">" or (fact.op == "=" and fact.args[0].op != "index"):
        return make(fact.op.replace(">", "<"), *fact.args[::-1])
    return fact


def _is_settled(goal: Goal, taken: Expr) -> bool:
    grows = make("tends_to_oo", *taken.args)
    signs = {grows, negation(grows), negation(make("has_limit", *taken.args))}
    return any(fact in signs for fact in goal.facts)


def _steps(goal: Goal, taken: Expr) -> Iterator[Mapping[str, object]]:
    """First the value that the claim gives, which the procedure's own algebra can then compare."""
    for claim in conjuncts(goal.claim):
        if claim.op == "=" and taken in claim.args:
            yield from ({"value": str(side)} for side in claim.args if taken not in subtrees(side))
    body, x, point, side = taken.args
    with suppress(Inconclusive):
        value = limit(body, x, point, int(side.value or 0), lambda f: follows(goal.asking(f)))
        if value != -INFINITY:
            yield {"value": str(readable(value))}
    yield {}
    # Where the body oscillates, its peaks and zeros may tend to different values.
    t = goal.introducing("t", INTEGER)[1]
    start = infinite(point) * t if infinite(point) else point + (int(side.value or 0) or 1) / t
    with suppress(Inconclusive, Split):
        speeds = islice(peaks([substitute(body, {x.name: start})], t), 4)
        if along := [str(substitute(start, {t.name: speed})) for speed in speeds]:
            yield {"along": along}
