"""One natural hypothesis, or one changed constant, with which a false statement can be proved."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._expr.logic import SIGNS
from .._expr.statement import Source, Statement, read
from .._expr.tree import Expr, make, number
from .._search.candidates import Candidate
from .._search.points import free_symbols
from .verdict import Effort, Inquiry, accepted, certified

# Each gives facts that may be missing, as text, the likeliest first.
HYPOTHESES: list[Callable[[Statement], Iterator[str]]] = []
_WORK, _MOST_PARTS = 150_000, 150


def repair(statement: Statement, counterexample: Candidate) -> str | None:
    if statement.goal.size > _MOST_PARTS:
        return None
    changes = chain(
        _weakened(statement),
        _assuming(statement, chain(*(each(statement) for each in HYPOTHESES), _signs(statement))),
        islice(_with_a_constant(statement), 40),
        _assuming(statement, _fractions(statement)),
    )
    return within(_WORK, lambda: next((w for w, s in changes if _holds(s, counterexample)), None))


def _holds(source: Source, counterexample: Candidate) -> bool:
    with suppress(InputError, Inconclusive):
        inquiry = Inquiry(read(source, typed=False))
        if accepted(inquiry.statement, counterexample, Effort(3000)) or inquiry.refutes(0):
            return False
        # A hypothesis that few values meet mends nothing.
        if inquiry.refutes(1) or inquiry.findings.inside < 8:
            return False
        if proof := inquiry.proof(Effort(50_000)):
            return bool(certified(inquiry.statement, "proved", proof))
    return False


def _assuming(statement: Statement, facts: Iterator[str]) -> Iterator[tuple[str, Source]]:
    source = statement.source
    for fact in dict.fromkeys(facts):
        if fact.replace(" ", "") != source.statement.replace(" ", ""):
            yield f"assume {fact}", replace(source, assume=(*source.assume, fact))


def _numbers(statement: Statement) -> list[Expr]:
    symbols = (s for s in free_symbols(statement.goal) if s.name in statement.symbols)
    sizes = {size for s in statement.symbols.values() for size in (s.type.entry or s.type).shape}
    return [x for x in symbols if x.type.is_scalar and x not in sizes]


def _signs(statement: Statement) -> Iterator[str]:
    numbers = _numbers(statement)
    for bound in (">= 0", "> 0"):
        yield from (f"{x} {bound}" for x in numbers if bound != "> 0" or x.type.kind == "real")
    for bound in (">= 1", ">= 2"):
        yield from (f"{x} {bound}" for x in numbers if x.type.kind == "integer")
    for bound in (">= 0", "> 0") if numbers[1:] else ():
        yield ", ".join(f"{x} {bound}" for x in numbers)


def _fractions(statement: Statement) -> Iterator[str]:
    """A rate or a probability is at most 1, and some other numbers at least."""
    for bound in ("<= 1", "< 1", ">= 1"):
        yield from (f"{x} {bound}" for x in _numbers(statement) if x.type.kind == "real")


def _weakened(statement: Statement) -> Iterator[tuple[str, Source]]:
    if statement.goal.op in ("<", ">"):
        yield _changed(statement, make(statement.goal.op + "=", *statement.goal.args))


def _with_a_constant(statement: Statement) -> Iterator[tuple[str, Source]]:
    if statement.goal.op in SIGNS:
        others = chain(_variants(statement.goal), _scaled(statement.goal))
        yield from (_changed(statement, other) for other in others)


def _changed(statement: Statement, goal: Expr) -> tuple[str, Source]:
    return f"change it to {goal}", replace(statement.source, statement=str(goal))


def _scaled(goal: Expr) -> Iterator[Expr]:
    left, right = goal.args
    if right.op not in ("number", "mul") or (right.op == "mul" and right.args[0].value is None):
        yield from (make(goal.op, left, c * right) for c in (2, number(1) / 2, 4, -1))


def _variants(expr: Expr) -> Iterator[Expr]:
    """The tree with one coefficient or one added number changed, those on the right first."""
    for place in reversed(range(len(expr.args))):
        arg = expr.args[place]
        if arg.value is None:
            others = _variants(arg)
        elif expr.op in ("add", "mul", *SIGNS) and arg.value:
            c = arg.value
            near = (2 * c, c / 2, -c, c + 1, c - 1, 4 * c, *[0 * c] * (expr.op == "add"))
            others = (number(v) for v in dict.fromkeys(near) if v or expr.op != "mul")
        else:
            continue
        for other in others:
            with suppress(InputError):
                yield make(expr.op, *expr.args[:place], other, *expr.args[place + 1 :])
