"""Replay a certificate: read its statement from the text, and follow each step of its proof."""

from collections.abc import Mapping

import flint

from .._base.budget import within
from .._expr.statement import Source, Statement, read
from .goal import OPENINGS, RULES, Goal, Json, Proof, Rejected, Rule, need

BITS = 128  # of interval arithmetic, while a proof is sought and while it is checked
MOST_WORK = 5e7
# What a step with senseless parameters ends in. No such step is accepted.
FAILURES = (ValueError, ArithmeticError, LookupError, TypeError, AttributeError, RecursionError)


def replay(certificate: Mapping[str, Json]) -> tuple[str, ...]:
    """The procedures that the verdict trusts. Raises `Rejected` unless it follows."""
    try:
        with flint.ctx.workprec(BITS):
            trusts = within(MOST_WORK, lambda: _followed(certificate))
    except Rejected:
        raise
    except FAILURES as error:
        raise Rejected(f"the certificate is malformed: {error}") from None
    if trusts is None:
        raise Rejected("the certificate takes more work than the limit")
    return trusts


def source_of(certificate: Mapping[str, Json]) -> Source:
    def texts(key: str) -> tuple[str, ...]:
        found = certificate.get(key, [])
        if not isinstance(found, list | tuple) or not all(isinstance(t, str) for t in found):
            raise Rejected(f"{key!r} is not a list of texts")
        return tuple(found)

    statement = certificate["statement"]
    if not isinstance(statement, str):
        raise Rejected("the statement is not text")
    return Source(statement, *map(texts, ("let", "assume", "limit", "uniform")))


def _followed(certificate: Mapping[str, Json]) -> tuple[str, ...]:
    statement = read(source_of(certificate), typed=False)
    openings = {name: rule for (v, name), rule in OPENINGS.items() if v == certificate["verdict"]}
    trusts: set[str] = set()
    waiting: list[tuple[Statement | Goal, Json]] = [(statement, certificate["proof"])]
    while waiting:
        goal, step = waiting.pop()
        if not isinstance(step, Mapping) or not isinstance(then := step.get("then", []), list):
            raise Rejected("a step is not a rule with its parameters")
        rule = _rule(step, RULES if isinstance(goal, Goal) else openings)
        left = rule.apply(goal, **{k: v for k, v in step.items() if k not in ("rule", "then")})
        need(len(left) == len(then), f"{step['rule']} leaves {len(left)} goals, not {len(then)}")
        trusts.update(rule.trusts)
        waiting += zip(left, then, strict=True)
    return tuple(sorted(trusts))


def _rule(step: Proof, table: Mapping[str, Rule]) -> Rule:
    name = step.get("rule")
    if not isinstance(name, str) or name not in table:
        raise Rejected(f"there is no rule {name!r} here")
    return table[name]
