"""The rate of a formula: an order with its certificate, its law, and Arb's values beside them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from .._base.budget import within
from .._base.errors import InputError, Undecided
from .._base.result import Result
from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined
from .._expr.statement import Source, read
from .._expr.tree import Expr, make
from .._measure.rate.evaluable import Formula
from .._measure.rate.paths import Sides, Trace, follow, only_path, ray
from .._measure.rate.reach import reach_of
from .._measure.rate.search import search
from .._measure.rate.statement import Statement
from .._measure.rate.summary import conclude
from .._procedures.series.expansion import Expansion, explore
from .._procedures.series.regimes import Split
from .._prove.orders import Outcome, Search
from .._prove.prover import searching
from .._search.paths import Path
from .orders import concluded, leader
from .rate_laws import Law, Polygon, law_of, polygon_of
from .verdict import working

_MOST_PATHS_SHOWN = 12
_WORK_FOR_A_LAW, _WORK_FOR_SHARPNESS, _WORK_FOR_VALUES = 400_000, 400_000, 300_000


def decide(statement: Statement, attained: bool, seconds: float) -> Result:
    with working(seconds), searching():
        error = statement.error
        assert isinstance(error, Expr)
        order = _search(statement, error, statement.bound or ONE)
        conditions = (*statement.conditions(), *_exclusions(statement, order))
        polygon = within(_WORK_FOR_A_LAW, lambda: polygon_of(order.order, statement.parameters))
        polygon = polygon or Polygon()
        found = within(
            _WORK_FOR_A_LAW, lambda: law_of(order.order, order.holds, statement.parameters, polygon)
        )
        law = found or Law()
        if statement.bound is None:
            result = _of_the_law(statement, error, law)
        else:
            result = _of_the_bound(statement, order, attained, law)
        alphas = _alphas(polygon.corners)
        if result is None:
            result = _by_values(statement, attained, alphas)
        else:
            result = _with_values(result, statement, alphas)
    if law.size is None:
        return replace(result, conditions=conditions)
    return replace(result, conditions=conditions, law=str(law.size), order=law.order)


def _search(statement: Statement, error: Expr, bound: Expr) -> Search:
    """For the same order, as `check` would be given it."""
    types = (f"{p}: positive{' integer' * p.whole}" for p in statement.parameters)
    source = Source(
        str(make("big_o", error, 0, bound)),
        let=(*types, *statement.equations()),
        assume=tuple(map(str, statement.where)),
        limit=tuple(f"{p} -> {'oo' if p.grows else '0'}" for p in statement.parameters),
    )
    return Search(read(source, typed=False))


def _exclusions(statement: Statement, search: Search) -> list[str]:
    """Raises if no point is left."""
    constraints = make("and", *search.statement.declared, *search.statement.assumed)
    domain = make("and", *defined(search.statement.goal))

    places: set[object] = set()

    def place(at: Expansion) -> str:
        if "undefined" in places and "in" in places:
            return "in"
        with suppress(Split, Undecided):
            if "in" in places and at.truth(domain):
                return "in"
        return "outside" if not at.truth(constraints) else "in" if at.truth(domain) else "undefined"

    def survey() -> bool:
        for _, found in explore(search.order.regimes(), search.holds, place):
            places.add(found)
        return True

    if not within(_WORK_FOR_A_LAW, survey):
        places.add("in")
    if places == {"outside"}:
        raise InputError("no point near the limit meets the constraints")
    if places <= {"outside", "undefined"}:
        raise InputError("the error or the bound has no real value near the limit")
    return ["points where a side has no real value are excluded"] * ("undefined" in places)


def _of_the_law(statement: Statement, error: Expr, law: Law) -> Result | None:
    if law.size is None:
        return None
    search = _search(statement, error, law.size)
    if (proof := search.proof(sharp=True, held=list(law.held))) is None:
        return None
    return _headed(
        concluded(search, Outcome(proof)), law, f"The error is of the size of {law.size}."
    )


def _headed(result: Result, law: Law, headline: str) -> Result:
    headline = "The error is exactly 0 near the limit." if law.size == ZERO else headline
    return replace(result, evidence=(headline, *result.evidence[1:]))


def _of_the_bound(statement: Statement, search: Search, attained: bool, law: Law) -> Result | None:
    outcome = search.outcome()
    if outcome.proof is None:
        return None
    if outcome.path:
        return _refuted(statement, search, outcome)
    held = [p.name for p in statement.parameters if outcome.proof.get("held") == [p.name]]
    widest = within(_WORK_FOR_SHARPNESS, lambda: search.order.widest(search.holds, held)) or []
    slack = [regime for regime, found in widest if found == "slack"]
    sharp = False if slack else {found for _, found in widest} == {"attained"} or None
    if attained and sharp:
        outcome = replace(outcome, proof=search.proof(sharp=True, held=held))
    elif attained:
        assert isinstance(statement.error, Expr)
        assert statement.bound is not None
        reverse = _search(statement, statement.bound, statement.error)
        found = reverse.refutation(slack)
        return _not_attained(_refuted(statement, reverse, found)) if found else None
    ending = {True: ", and the bound is attained", False: "; the bound is not sharp", None: ""}
    result = replace(concluded(search, outcome), sharp=sharp)
    return _headed(result, law, f"error/bound stays bounded{ending[sharp]}.")


def _refuted(statement: Statement, search: Search, outcome: Outcome) -> Result:
    result = concluded(search, outcome)
    assert result.witness
    assert outcome.path
    witness = dict(result.witness)
    if len(statement.parameters) == 1 and leader(search.order, outcome.path):
        witness["path"] = only_path(statement).label
    elif (alpha := _alpha(statement, outcome.path)) is not None:
        witness = {"path": witness.pop("path"), "alpha": alpha, **witness}
    headline = f"Along {witness['path']}, error/bound {witness['ratio']}."
    return replace(result, witness=witness, evidence=(headline, *result.evidence[1:]))


def _alpha(statement: Statement, path: Path) -> str | None:
    t = path.parameter
    sizes = [path.values[p.name] for p in statement.parameters]
    if len(sizes) != 2 or sizes[0] not in (t, 1 / t):
        return None
    second = sizes[1].args[0] if sizes[1].args[1:] == (-ONE,) else sizes[1]
    if second == t:
        return "1"
    is_power = second.op == "pow" and second.args[0] == t and second.args[1].value is not None
    return str(second.args[1]) if is_power else None


def _not_attained(reverse: Result) -> Result:
    """From the refutation of bound = O(error)."""
    assert reverse.witness
    growth = reverse.witness["ratio"].replace("the bound is 0", "the error is 0")
    witness = {key: text for key, text in reverse.witness.items() if not key.startswith("at ")}
    witness["ratio"] = "is 0" if "is infinite" in growth else "tends to 0"
    headline = f"The bound is not attained. Along {witness['path']}, bound/error {growth}."
    return replace(
        reverse, sharp=False, witness=witness, evidence=(headline, *reverse.evidence[1:])
    )


def _alphas(corners: Sequence[Fraction]) -> list[Fraction]:
    """The simplest corners, and an alpha between each two."""
    marks = sorted(corners or [Fraction(1)])
    between = [
        Fraction(a.numerator + b.numerator, a.denominator + b.denominator)
        for a, b in pairwise(marks)
    ]
    found = {marks[0] / 2, *marks, *between, marks[-1] + 1}
    return sorted(sorted(found, key=lambda a: (a.numerator + a.denominator, a))[:_MOST_PATHS_SHOWN])


def _by_values(statement: Statement, attained: bool, alphas: Sequence[Fraction]) -> Result:
    """Growth that no expansion confirms may end further down, so it refutes no formula."""
    measured = search(statement, attained=attained, hints=alphas)
    if measured.verdict == "refuted":
        note = "No expansion confirms that, and values alone do not refute a formula."
        evidence = (measured.evidence[0], note, *measured.evidence[1:])
        return replace(
            measured, verdict="inconclusive", basis=None, witness=None, evidence=evidence
        )
    note = "No exact argument was found, so the verdict rests on values."
    return replace(measured, evidence=(*measured.evidence, note))


def _with_values(result: Result, statement: Statement, alphas: Sequence[Fraction]) -> Result:
    """Arb's values give the table and the plots."""
    assert isinstance(statement.error, Expr)
    sides = Sides(statement, Formula(statement, statement.error))

    def traced() -> list[Trace]:
        reach = reach_of(statement, sides.error)
        two = len(statement.parameters) == 2
        paths = [ray(statement, alpha) for alpha in alphas] if two else [only_path(statement)]
        return [trace for path in paths if (trace := follow(sides, reach, path)).read]

    if not (traces := within(_WORK_FOR_VALUES, traced)):
        return result
    shown = conclude(sides, traces)
    evidence = (*result.evidence, *shown.evidence[1:] * (result.verdict == "proved"))
    return replace(result, evidence=evidence, tables=shown.tables, plots=shown.plots)
