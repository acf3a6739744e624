"""Tactics that hand a limit to the `series` procedure."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from .._base.budget import within
from .._base.errors import Inconclusive
from .._checker.goal import RULES, Goal, Proof, Rule
from .._checker.replay import FAILURES
from .._expr.arithmetic import INFINITY, infinite
from .._expr.logic import conjuncts, negation
from .._expr.statement import Statement
from .._expr.tree import INTEGER, Expr, make, substitute, subtrees
from .._procedures.series import limit
from .._procedures.series.regimes import Split
from .._search.paths import peaks
from .._search.readable import readable
from .prover import ALGEBRAIC, DIRECT, Settled, by, prove, tactic, up_to

_WORK_FOR_A_SIGN = 30_000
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
    return None


def _is_settled(goal: Goal, taken: Expr) -> bool:
    grows = make("tends_to_oo", *taken.args)
    signs = {grows, negation(grows), negation(make("has_limit", *taken.args))}
    return any(fact in signs for fact in goal.facts)


def _steps(goal: Goal, taken: Expr) -> Iterator[dict[str, object]]:
    """First the value that the claim gives, which the procedure's own algebra can then compare."""
    for claim in conjuncts(goal.claim):
        if claim.op == "=" and taken in claim.args:
            yield from ({"value": str(side)} for side in claim.args if taken not in subtrees(side))
    body, x, point, side = taken.args
    with suppress(Inconclusive):
        value = limit(body, x, point, int(side.value), lambda f: follows(goal.asking(f)))
        if value != -INFINITY:
            yield {"value": str(readable(value))}
    yield {}
    # Where the body oscillates, its peaks and zeros may tend to different values.
    t = goal.introducing("t", INTEGER)[1]
    start = infinite(point) * t if infinite(point) else point + (int(side.value) or 1) / t
    with suppress(Inconclusive, Split):
        speeds = islice(peaks([substitute(body, {x.name: start})], t), 4)
        if along := [str(substitute(start, {t.name: speed})) for speed in speeds]:
            yield {"along": along}
