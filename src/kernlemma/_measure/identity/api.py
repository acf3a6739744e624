"""The two public checks."""

import pickle
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy as sp

from ..._base.errors import Inconclusive, InputError
from ..._base.formulas import expression, to_text
from ..._base.result import Result, Step, all_of, inconclusive
from ..._base.settings import checked_seconds
from ..._base.workers import call_with_deadline
from . import reading
from .decision import decide
from .statement import Relation, Statement
from .trees import packed

_RELATION_SIGNS = "=<>!≤≥⩽⩾≠"
_LATEX = {"!=": r"\neq", "<=": r"\leq", ">=": r"\geq"}


def identity(
    statement: Any, right: Any = None, /, *, assume: Any = (), time_limit: float | None = None
) -> Result:
    """Prove or refute an equation or inequality between real formulas.

    `statement` is text or a SymPy relation. Or give the two sides of an equation: text, numbers,
    SymPy expressions, or matrices and sequences of them, which are compared entry by entry.
    `assume` is one relation or several; SymPy symbols' own assumptions count too. Points where a
    side is undefined are left out, and listed in the result's `conditions`. Symbolic work that
    takes more than `time_limit` seconds ends as `inconclusive`.
    """
    return checked(statement, right, assume, checked_seconds(time_limit))


def checked(statement: Any, right: Any, assume: Any, seconds: float | None) -> Result:
    """`identity`, with no deadline of its own if `seconds` is None."""
    sides = statement, right
    if seconds and any(isinstance(s, sp.Basic) and s.has(sp.MatrixSymbol) for s in sides):
        try:  # The entries of an inverse or a determinant can take hours to write out.
            goals, labels = pickle.loads(
                call_with_deadline(_packed_goals, packed(sides), seconds=seconds)
            )
        except Inconclusive as reason:
            return inconclusive(f"The matrices could not be written out: {reason}.")
    else:
        goals, labels = _goals(*sides)
    results = {}
    for label, each in zip(
        labels, reading.statements(goals, reading.assumptions(assume)), strict=True
    ):
        result = results[label] = decide(each, seconds)
        if result.verdict == "refuted":
            break
    if len(goals) == 1:
        equation = result and goals[0].operator == "="
        return replace(result, closed_form=to_text(goals[0].right)) if equation else result
    whole = all_of(results)
    if right is not None and whole.verdict == "proved":
        return replace(whole, evidence=(f"All {len(goals)} entries are equal, each exactly.",))
    return whole


def _goals(statement: Any, right: Any) -> tuple[list[Relation], list[str]]:
    if right is None:
        goals = reading.relations(statement)
        labels = [str(goal) for goal in goals] if len(goals) > 1 else [""]
        if not goals:
            raise InputError("there is no statement to check")
    else:
        pairs = reading.entries(statement, right)
        goals = [Relation(left, "=", other) for left, other in pairs.values()]
        labels = [f"entry {list(index)}" for index in pairs]
    return goals, labels


def _packed_goals(sides: bytes) -> bytes:
    return packed(_goals(*pickle.loads(sides)))


def derivation(*steps: Any, assume: Any = (), time_limit: float | None = None) -> Result:
    """Check a chain of equalities and inequalities, and name the first step that is wrong.

    A step is a relation (`"a = b"`), the continuation of the one before (`"<= c"`), or a bare
    formula, which is claimed to equal the one before. Each step must start where the last ended.
    `time_limit` is for each step.
    """
    seconds = checked_seconds(time_limit)
    links = _links(steps)
    checks = reading.statements(links, reading.assumptions(assume))
    results: dict[str, Result] = {}
    shown = []
    for number, (link, check) in enumerate(zip(links, checks, strict=True), 1):
        result = results[f"step {number}"] = decide(check, seconds)
        latex = f"{sp.latex(link.left)} {_LATEX.get(link.operator, link.operator)} "
        shown.append(Step(f"{link} ({result.verdict})", latex + sp.latex(link.right)))
        if result.verdict == "refuted":
            witness = {"step": str(number), **(result.witness or {})}
            wrong = result.noting(f"Step {number} is the first that is shown wrong: {link}.")
            return replace(wrong, witness=witness, steps=tuple(shown))
    whole = replace(all_of(results), steps=tuple(shown))
    if not whole:
        return whole
    # Steps that hold on domains with no common point do not join the two ends.
    domain = tuple(dict.fromkeys(relation for check in checks for relation in check.domain))
    if all(set(check.domain) != set(domain) for check in checks):
        common = decide(Statement(Relation(sp.S.Zero, "="), domain), seconds)
        if not common:
            reason = "Each step holds, but no point was found at which all are defined."
            return replace(whole, verdict="inconclusive", basis=None).noting(reason)
    if all(link.operator == "=" for link in links):
        whole = replace(whole, closed_form=to_text(links[-1].right))
    return whole.noting(
        f"Each of the {len(links)} steps holds." if links[1:] else "The step holds."
    )


def _links(steps: tuple[Any, ...]) -> list[Relation]:
    links: list[Relation] = []
    last: sp.Expr | None = None
    for step in steps:
        if isinstance(step, str) and step.lstrip()[:1] in tuple(_RELATION_SIGNS):
            if last is None:
                raise InputError(f"the first step, {step.strip()!r}, has no left side")
            first, *rest = reading.relations(f"0 {step}")
            new = [replace(first, left=last), *rest]
        elif _is_relation(step):
            new = reading.relations(step)
            if last is not None and new[0].left != last:
                new.insert(0, Relation(last, "=", new[0].left))
        else:
            new = [] if last is None else [Relation(last, "=", expression(step))]
        links += new
        last = new[-1].right if new else expression(step)
    if not links:
        raise InputError("a derivation needs at least one step from one formula to another")
    if any(before.right != after.left for before, after in pairwise(links)):
        raise InputError("each step of a derivation must start where the last one ended")
    signs = [link.signs - {0} for link in links if link.operator != "="]
    if len(signs) > 1 and len(frozenset().union(*signs)) > 1:
        raise InputError("the inequalities of a derivation must all point the same way")
    return links


def _is_relation(step: Any) -> bool:
    if isinstance(step, str):
        return any(sign in step for sign in _RELATION_SIGNS)
    return isinstance(step, bool | sp.logic.boolalg.Boolean) and not isinstance(step, sp.Symbol)
