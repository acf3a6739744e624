"""A derivation: its links, each a statement of its own, and the verdict on the whole chain."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from .._base.errors import InputError
from .._base.result import Result, Step, all_of
from .._expr.logic import SIGNS
from .._expr.statement import Source, read
from .._expr.syntax import NAME, parse, spelling, split_at_relations
from .._search.candidates import Findings
from .verdict import Inquiry, decide, working
from .wording import conditions_of

NEXT_STEP = " ;; "  # between the steps, where they are one text


class Link(NamedTuple):
    left: str
    sign: str
    right: str

    def __str__(self) -> str:
        return " ".join(self)


def links(steps: Sequence[str]) -> list[Link]:
    found: list[Link] = []
    last = None
    for step in steps:
        for number, (terms, signs) in enumerate(split_at_relations(step)):
            if not terms[0] and last is None:
                raise InputError(f"the first step, {step.strip()!r}, has no left side")
            terms[0] = terms[0] or str(last)
            if last is not None and parse(terms[0], False) != parse(last, False):
                if number:
                    raise InputError(
                        "each step of a derivation must start where the last one ended"
                    )
                found.append(Link(last, "=", terms[0]))
            elif last is not None and not signs:
                found.append(Link(last, "=", terms[0]))
            found += [Link(a, sign, b) for (a, b), sign in zip(pairwise(terms), signs, strict=True)]
            last = terms[-1]
    if not found:
        raise InputError("a derivation needs at least one step from one formula to another")
    ways = [SIGNS[link.sign] - {0} for link in found if link.sign != "="]
    if len(ways) > 1 and len(frozenset().union(*ways)) > 1:
        raise InputError("the inequalities of a derivation must all point the same way")
    return found


def chained(context: Source, seconds: float) -> Result:
    """Each link in turn, up to the first that is false."""
    from .._latex.printer import typeset

    chain = links(context.statement.split(NEXT_STEP) if context.statement else [])
    reading = " ".join([chain[0].left, *(f"{link.sign} {link.right}" for link in chain)])
    plain = ", ".join(part for link in chain for part in _without_orders(link))
    whole = read(replace(context, statement=plain, limit=(), uniform=()), typed=False)
    for name in sorted(_uniform(context) - whole.symbols.keys()):
        raise InputError(f"uniform names {name}, which is in no step")
    # A name means in each link what it means in the whole.
    let = list(context.let)
    for name, s in whole.symbols.items():
        if s.type.is_scalar and not s.type.random and (s.type.kind == "integer" or name == "e"):
            let += [f"{s}: {s.type.kind}"] * (f"{s}: {s.type.kind}" not in let)
    results: dict[str, Result] = {}
    steps = []
    for number, link in enumerate(chain, 1):
        source = replace(context, statement=str(link), let=tuple(let))
        result = results[f"step {number}"] = _step(link, source, seconds)
        steps.append(Step(f"{link} ({result.verdict})", typeset(str(link), source.let)))
        if result.verdict == "refuted":
            wrong = result.noting(f"Step {number} is the first that is shown wrong: {link}.")
            witness = {"step": str(number), **(result.witness or {})}
            return replace(wrong, witness=witness, steps=tuple(steps), step=number, reading=reading)
    joined = replace(all_of(results), steps=tuple(steps), closed_form=None, reading=reading)
    if not joined:
        return joined
    if len({result.conditions for result in results.values()}) > 1:
        # Steps that hold on domains with no common point do not join the two ends.
        with working(seconds):
            Inquiry(whole, Findings()).refuse_an_empty_domain(1)
            joined = joined if context.limit else replace(joined, conditions=conditions_of(whole))
    if all(link.sign == "=" for link in chain) and not context.limit:
        last = whole.goal if whole.goal.op == "=" else whole.goal.args[-1]
        joined = replace(joined, closed_form=str(last.args[1]))
    return joined.noting(
        f"Each of the {len(chain)} steps holds." if chain[1:] else "The step holds."
    )


def _apart(side: str) -> tuple[str, str | None]:
    """The side without its last term, and the bound, if that term is O(bound)."""
    found = re.fullmatch(r"(?:(.*)[-+])?\s*O\((.*)\)\s*", side, re.DOTALL)
    depths = accumulate((c == "(") - (c == ")") for c in found[2]) if found else ()
    if not found or -1 in depths:
        return side, None
    return (found[1] or "").strip() or "0", found[2]


def _without_orders(link: Link) -> list[str]:
    (left, before), (right, after) = _apart(link.left), _apart(link.right)
    if before and not after:
        raise InputError(f"the step {link} drops O({before}): end its right side in O(...) too")
    return [f"{left} {link.sign} {right}", *(f"{bound} = 0" for bound in (before, after) if bound)]


def _uniform(source: Source) -> set[str]:
    return {spelling(name) for text in source.uniform for name in re.findall(NAME, text)}


def _step(link: Link, source: Source, seconds: float) -> Result:
    """`a + O(f) = b + O(g)` says that a = b + O(g), and that f = O(g)."""

    def order(text: str) -> Result:
        own = read(replace(source, statement=text, uniform=()), typed=False).symbols
        uniform = tuple(str(own[name]) for name in sorted(_uniform(source) & own.keys()))
        return decide(replace(source, statement=text, uniform=uniform), seconds)

    (left, before), (_, after) = _apart(link.left), _apart(link.right)
    if before:
        parts = f"{left} {link.sign} {link.right}", f"{before} = O({after})"
        results = {text: order(text) for text in parts}
        wrong = (r.noting(f"It needs {t}.") for t, r in results.items() if r.verdict == "refuted")
        return next(wrong, None) or all_of(results)
    if after:
        return order(str(link))
    everywhere = decide(replace(source, limit=(), uniform=()), seconds)
    if everywhere.verdict == "proved" or not source.limit:
        return everywhere
    near = order(f"piecewise((0, {link}), (1, true)) = O(0)")
    if near.verdict == "proved":
        return replace(near, evidence=("It holds near the limit.",))
    failed = near.verdict == "refuted"
    return everywhere if failed == (everywhere.verdict == "refuted") else near
