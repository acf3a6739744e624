"""From a statement to its result: bounded work in this process, and the rest against a deadline."""

import pickle
from contextlib import suppress

import sympy as sp
from flint import arb

from ..._base.errors import Inconclusive, InputError, Undefined
from ..._base.result import Result
from ..._base.workers import call_with_deadline
from . import wording
from .cells import FULL, LIGHT, survey
from .closed_forms import OPERATIONS, carried_out, written_out
from .draws import SMALL
from .exploration import explore
from .numbers import ball
from .points import DEEP, DEEPEST, Point, at, value_at
from .prover import Prover
from .region import Region
from .ring import is_zero
from .search import Refutation, Search
from .statement import Relation, Statement
from .trees import packed, subtrees

_CROSS_CHECKS = 12
_ENOUGH_POINTS = 20
_FALSE = Relation(sp.S.One, "=")


def decide(statement: Statement, seconds: float | None) -> Result:
    """Without `seconds`, the caller keeps the deadline and all the work stays in this process."""
    try:
        if result := _quickly(written_out(statement), statement):
            return result
        if seconds is None:
            return _thoroughly(statement)
        return call_with_deadline(_in_the_worker, packed(statement), seconds=seconds)
    except Refutation as refutation:
        return wording.refuted(statement, refutation)
    except Inconclusive as error:
        return wording.undecided(statement, str(error))


def _quickly(statement: Statement, written: Statement) -> Result | None:
    if statement.has(sp.Integral):
        return None
    search = Search(statement)
    cancels = 0 in statement.goal.signs and is_zero(statement.goal.gap)
    search.scatter(1 if cancels else 4, 40)
    if not search.inside:
        search.cells(LIGHT)
    if search.inside and (argument := Prover(statement).quickly()):
        return wording.proved(written, argument)
    search.cells(LIGHT)
    if not search.inside and survey(statement.asking(_FALSE), LIGHT).complete:
        raise _empty(statement)
    return None


def _in_the_worker(data: bytes) -> Result:
    return decide(pickle.loads(data), None)


def _thoroughly(written: Statement) -> Result:
    statement = written_out(written)
    search = _begun(statement)
    if not statement.has(*OPERATIONS):
        return _settled(written, [statement], search)
    # A closed form for general values tends to be wrong at the simplest ones.
    for value in SMALL[:5]:
        search.attempt(dict.fromkeys(search.symbols, value))
    points = (search.inside or search.assumed)[-8:] + search.assumed[:1]
    closed = carried_out(statement, points)
    if closed == statement:
        return _settled(written, [statement], search)
    try:
        result = _settled(written, [closed, statement], _begun(closed))
    except Refutation as refutation:
        if carried_out(statement, [*points, refutation.point]) != closed:
            return wording.undecided(written, "SymPy's closed form disagrees with the numbers")
        result = wording.refuted(written, refutation)
    return wording.through_closed_forms(result, statement, closed)


def _begun(statement: Statement) -> Search:
    search = Search(statement)
    search.vanishes = lambda tree: bool(Prover(Statement(Relation(tree, "="))).by_algebra())
    search.scatter(_CROSS_CHECKS, 100)
    search.cells(LIGHT)
    return search


def _settled(written: Statement, forms: list[Statement], search: Search) -> Result:
    """Algebra, then the search, then analysis. The search is also the check on every proof."""
    statement = forms[0]
    prover = Prover(statement)
    _look_closely(search, prover, DEEP)
    if search.inside and (argument := prover.by_algebra()):
        return wording.proved(written, argument, statement.guards)
    explore(search)
    search.cells(FULL)
    region = Region(statement.domain)
    if not all(region.implies(Relation(linear.slope, "!=")) for linear in search.solved.values()):
        # Solving by a division left out the points where the divisor is 0.
        other = Search(statement, solve=False)
        other.cells(FULL)
        explore(other)
        search.inside += other.inside
    _look_closely(search, prover, DEEPEST)
    if not search.inside:
        if _is_empty(statement):
            raise _empty(statement)
        if not search.unevaluable and statement.symbols:
            return wording.undecided(written, "no point of the domain was found")
    if search.inside or _has_a_point(statement):
        for form in forms:
            region = Region(form.domain)
            bases = tuple(base for base in form.positive_bases if not region.implies(base))
            if bases and not any(_satisfies(point, bases) for point in search.inside):
                continue
            prover = Prover(form.asking(form.goal, *bases))
            if argument := prover.by_algebra() or prover.by_analysis():
                return wording.proved(written, argument, form.guards, bases)
    if search.unsettled or (
        search.inside and not statement.symbols and statement.goal.operator != "="
    ):
        return wording.undecided(
            written, f"{DEEP} digits do not tell the sides apart at some point"
        )
    if any(map(_is_beyond_the_digits, subtrees(statement.goal.gap))):
        return wording.undecided(written, f"a term may hide beyond the {DEEPEST} digits compared")
    if search.untested and search.inside:
        place = ", ".join(f"{symbol} = {value}" for symbol, value in search.untested.items())
        reason = f"it could not be tested at {place}, where it may diverge ({search.unevaluable})"
        return wording.undecided(written, reason)
    if len(search.inside) >= (_ENOUGH_POINTS if statement.symbols else 1):
        return wording.supported(written, len(search.inside), search.unevaluable)
    return wording.undecided(written, search.unevaluable or "too few points could be tested")


def _look_closely(search: Search, prover: Prover, digits: int) -> None:
    """Many digits at a few points, and the normal form, in which large terms have cancelled."""
    points = search.inside[-2:] or search.assumed[:1]
    for point in points:
        search.attempt(point, digits)
    with suppress(Inconclusive, Undefined):
        gap = prover.factored_gap
        for point in search.inside[:3] + points:
            search.attempt(point, gap=gap)


def _is_beyond_the_digits(part: sp.Basic) -> bool:
    if isinstance(part, sp.Expr) and not part.free_symbols:
        with suppress(Inconclusive, Undefined):
            size, most = abs(ball(value_at(part, {}))), arb(10) ** (DEEPEST // 2)
            return size > most or 0 < size < 1 / most
    return False


def _satisfies(point: Point, relations: tuple[Relation, ...]) -> bool:
    try:
        return at(point, lambda values: values.satisfy(relations))
    except Inconclusive:
        return False


def _has_a_point(statement: Statement) -> bool:
    """Whether the domain has a point, for a goal that has no numerical values to show one."""
    domain = Search(statement.asking(Relation(sp.S.Zero, "=")))
    domain.scatter(1, 100)
    domain.cells(LIGHT)
    return bool(domain.inside)


def _is_empty(statement: Statement) -> bool:
    if any(
        gap.has(sp.oo, -sp.oo, sp.zoo, sp.nan) and not gap.has(*OPERATIONS, sp.Piecewise)
        for gap in statement.gaps
    ):
        return True
    if not statement.symbols:
        try:
            at({}, lambda values: [values(gap) for gap in statement.gaps])
        except Undefined:
            return True
        except Inconclusive:
            pass
    for relation in statement.domain:
        rest = tuple(other for other in statement.domain if other != relation)
        prover = Prover(Statement(relation.negated(), rest))
        if prover.by_algebra() or prover.by_analysis():
            return True
    return False


def _empty(statement: Statement) -> InputError:
    if not statement.domain:
        return InputError(f"a side of {statement.goal} has no real value")
    conditions = " and ".join(map(str, statement.domain))
    return InputError(
        f"the domain is empty: no real point has {conditions}, with both sides finite"
    )
