"""Counterexamples in which some sequences are defined by recursion, and their evaluation."""

from collections.abc import Mapping, Sequence

from .._expr.reader import Scope, well_formed
from .._expr.recurrences import Recurrence, unrolled
from .._expr.sequences import FOLDS, sequence_entry, throughout
from .._expr.statement import Statement
from .._expr.syntax import parse
from .._expr.tree import INTEGER, Expr, make, number, substitute
from .._numbers.refine import DEEP_DIGITS, refine
from .goal import Goal, need, opening, rule
from .openings import failure, regular_function, typed_value, valued


@opening("refuted", "recursion")
def recursion(
    statement: Statement, values: Mapping[str, str], rules: Sequence[Sequence[str]]
) -> list[Goal]:
    """Like `witness`. Each rule has a sequence's name, its first terms, and `t -> next term`.

    Such sequences exist, because a term uses only those at smaller indices, or those at the same
    index in sequences that are listed earlier. That is the first goal.
    """
    known = valued(statement, values, {})
    order = [name for name, *_ in rules]
    need(sorted([*order, *known]) == sorted(statement.symbols), "each symbol needs one value")
    own = {name: substitute(statement.symbols[name], known) for name in order}
    facts, founded = [], []
    for place, (name, *first, later) in enumerate(rules):
        type = own[name].type
        need(type.entry, f"{name} is no sequence")
        assert type.entry
        start = [well_formed(typed_value(Scope(own), parse(t, False), type.entry)) for t in first]
        step, t = well_formed(typed_value(Scope(own), parse(later, False), type)).args
        facts += Recurrence(own[name], dict(enumerate(start)), t, step, len(start)).facts
        for i, value in enumerate(start):
            founded += _earlier(value, number(i), order, place)
        founded += throughout(_earlier(step, t, order, place), t, number(len(start)), make("oo"))
    smooth = [
        c
        for name, value in known.items()
        for c in regular_function(value, statement.symbols[name].type)
    ]
    claim = make("and", *smooth, substitute(failure(statement), known))
    return [Goal({}, (), make("and", *founded)), Goal(own, (), claim).knowing(*facts)]


def _earlier(expr: Expr, t: Expr, order: Sequence[str], place: int) -> list[Expr]:
    """Conditions under which the tree uses only terms that come before the one at t."""
    if expr.free.isdisjoint(order):
        return []
    if expr.op == "index":
        sequence, index = expr.args
        need(index.free.isdisjoint(order), "an index depends on a term")
        return [make("<=" if order.index(sequence.name) < place else "<", index, t)]
    if expr.op in FOLDS:
        term, k, low, high = expr.args
        need(k.name not in {*order, *t.free}, f"{k} is in use")
        need((low.free | high.free).isdisjoint(order), "a range depends on a term")
        return throughout(_earlier(term, t, order, place), k, low, high)
    need(expr.args and not expr.operator.binds, f"{expr} is not made of terms")
    return [condition for arg in expr.args for condition in _earlier(arg, t, order, place)]


def recurrences_among(facts: Sequence[Expr]) -> list[Recurrence]:
    """From the facts x[0] = ... and forall t: t < 1 or x[t] = ..."""
    initial: dict[Expr, dict[int, Expr]] = {}
    found = []
    for fact in facts:
        if fact.op == "=" and fact.args[0].op == "index":
            sequence, index = fact.args[0].args
            if index.value is not None:
                initial.setdefault(sequence, {})[int(index.value)] = fact.args[1]
    for body, t in (fact.args for fact in facts if fact.op == "forall"):
        guard, equation = body.args if body.op == "or" and len(body.args) == 2 else (body, body)
        if guard.op == "<" and equation.op == "=" and equation.args[0].op == "index":
            sequence, first = equation.args[0].args[0], guard.args[1]
            shaped = (guard.args[0], equation.args[0]) == (t, sequence_entry(sequence, t))
            if shaped and first.value is not None and t.type == first.type == INTEGER:
                own = initial.get(sequence, {})
                found.append(Recurrence(sequence, own, t, equation.args[1], int(first.value)))
    return found


@rule("unroll")
def unroll(goal: Goal) -> list[Goal]:
    """Evaluate the claim, with the terms that the recurrences among the facts give."""
    rules = recurrences_among(goal.facts)
    need(refine(lambda: unrolled(rules, {})(goal.claim), DEEP_DIGITS) is True, "the claim is false")
    return []
