"""From a statement to its result: bounded work in this process, and the rest against a deadline."""

import pickle
from contextlib import suppress

import sympy as sp

from ..._base.errors import Inconclusive, InputError, Undefined
from ..._base.workers import call_with_deadline
from ..result import Result
from . import wording
from .cells import FULL, LIGHT, survey
from .closed_forms import OPERATIONS, carried_out, written_out
from .exploration import explore
from .points import DEEP, DEEPEST, Point, at
from .prover import Prover
from .region import Region
from .ring import is_zero
from .search import Refutation, Search
from .statement import Relation, Statement
from .trees import packed

_CROSS_CHECKS = 12
_ENOUGH_POINTS = 20
_FALSE = Relation(sp.S.One, "=")


def decide(statement: Statement, seconds: float) -> Result:
    try:
        return _quickly(written_out(statement), statement) or call_with_deadline(
            _in_the_worker, packed(statement), seconds=seconds
        )
    except Refutation as refutation:
        return wording.refuted(statement, refutation)
    except Inconclusive as error:
        return wording.undecided(statement, str(error))


def _quickly(statement: Statement, written: Statement) -> Result | None:
    if any(gap.has(sp.Integral) for gap in statement.gaps):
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
    written = pickle.loads(data)
    try:
        return _thoroughly(written)
    except Refutation as refutation:
        return wording.refuted(written, refutation)


def _thoroughly(written: Statement) -> Result:
    statement = written_out(written)
    search = _begun(statement)
    forms = [statement]
    if any(gap.has(*OPERATIONS) for gap in statement.gaps):
        points = search.inside[:6] or search.assumed[:3]
        closed = carried_out(statement, points)
        if closed != statement:
            forms.insert(0, closed)
    try:
        return _settled(written, forms, search if len(forms) == 1 else _begun(forms[0]))
    except Refutation as refutation:
        if len(forms) > 1 and carried_out(statement, [refutation.point]) != forms[0]:
            return wording.undecided(written, "SymPy's closed form disagrees with the numbers")
        raise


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
    if any(linear.slope.free_symbols for linear in search.solved.values()):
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
