"""A formula's verdict: an exact argument where there is one, checked against Arb's values."""

from dataclasses import replace
from fractions import Fraction

import sympy as sp

from ..._base.errors import Inconclusive, InputError
from ..._base.formulas import symbol, to_text
from ..._base.result import Result
from ..._base.workers import call_with_deadline
from .evaluable import Formula
from .exact.argument import Argument, Witness, argue, problem_of
from .paths import Sides, Trace, follow, only_path, ray, ray_label
from .reach import reach_of
from .search import search
from .statement import Statement
from .summary import conclude, ratios

_MOST_PATHS_CHECKED = 12


def decide(statement: Statement, *, attained: bool, seconds: float) -> Result:
    try:
        argument = call_with_deadline(
            argue, problem_of(statement), statement.parameters, seconds=seconds
        )
    except Inconclusive as reason:
        raise Inconclusive(f"the exact argument was stopped: {reason}") from None
    if argument.holds is None or (attained and argument.holds and argument.sharp is None):
        measured = search(
            statement,
            attained=attained,
            seconds=seconds,
            hints=argument.alphas[:_MOST_PATHS_CHECKED],
        )
        note = "No exact argument was found, so the verdict rests on values."
        return replace(
            measured, evidence=(*measured.evidence, note), law=argument.law or measured.law
        )

    traces, shown = _values(statement, argument.alphas)
    result = replace(
        shown,
        verdict="proved",
        basis="exact",
        witness=None,
        law=argument.law,
        sharp=argument.sharp,
        order=argument.order,
    )
    if argument.partly_undefined:
        note = "points where a side has no real value are excluded"
        result = replace(result, conditions=(*result.conditions, note))
    if argument.violation:
        return _refuted(result, statement, argument.violation, "grows")
    if attained and argument.slack:
        return _refuted(result, statement, argument.slack, "falls")
    against = [t for t in traces if statement.bound is not None and _surely(t, "grows")]
    if against:
        return _disputed(result, against[0])
    result = replace(result, evidence=(*_proof(statement, argument), shown.evidence[1]))
    return result if argument.law else _with_measured_law(result, statement, seconds)


def _with_measured_law(result: Result, statement: Statement, seconds: float) -> Result:
    """The bound is proved, but no expansion gave the error's exact size, as when it oscillates."""
    try:
        measured = search(statement, attained=False, seconds=seconds / 4)
    except Inconclusive:
        return result
    if measured.law is None:
        return result
    return replace(
        result,
        evidence=(*result.evidence, "The law rests on values, not on that argument."),
        law=measured.law,
        sharp=measured.sharp if result.sharp is None else result.sharp,
        order=measured.order,
    )


def _proof(statement: Statement, argument: Argument) -> tuple[str, str]:
    if argument.law == "0":
        headline = "The error is exactly 0 near the limit."
    elif statement.bound is None:
        headline = f"The error is of the size of {argument.law}."
    else:
        ending = {True: ", and the bound is attained", False: "; the bound is not sharp", None: ""}
        headline = f"error/bound stays bounded{ending[argument.sharp]}."
    if len(statement.parameters) == 1:
        return headline, "An expansion with a bounded remainder shows it."
    regimes = f"each of the {argument.regimes} regimes in which the limit can be approached"
    return headline, f"An expansion with a bounded remainder shows it in {regimes}."


def _values(statement: Statement, alphas: tuple[Fraction, ...] = ()) -> tuple[list[Trace], Result]:
    """Arb's values along a path in each regime, and their tables and plots."""
    assert isinstance(statement.error, sp.Expr)
    sides = Sides(statement, Formula(statement, statement.error))
    reach = reach_of(statement, sides.error)
    if len(statement.parameters) == 1:
        paths = [only_path(statement)]
    else:
        simplest = sorted(alphas, key=lambda a: a.numerator + a.denominator)[:_MOST_PATHS_CHECKED]
        paths = [ray(statement, alpha) for alpha in sorted(simplest or [Fraction(1)])]
    traces = [follow(sides, reach, path) for path in paths]
    traces = [trace for trace in traces if trace.samples] or traces
    return traces, conclude(sides, traces)


def _surely(trace: Trace, *courses: str) -> bool:
    """Whether the values show one of these courses, at a depth past any constant one can type."""
    deep = bool(trace.read) and trace.depth(trace.read[-1]) > 10**5
    return deep and trace.ratio.slope is not None and trace.ratio.course in courses


def _disputed(result: Result, trace: Trace) -> Result:
    reason = f"The exact argument and Arb's values disagree along {trace.path.label}."
    return Result(verdict="inconclusive", evidence=(reason,), conditions=result.conditions)


def _refuted(result: Result, statement: Statement, found: Witness, course: str) -> Result:
    witness = {"path": only_path(statement).label} if found.follower is None else {}
    if found.follower is not None:
        leader = statement.parameters[found.leader]
        follower = statement.parameters[1 - found.leader]
        witness = {"path": f"{follower} = {to_text(found.follower)}"}
        if found.alpha is not None:
            witness = {"path": ray_label(statement, found.alpha), "alpha": str(found.alpha)}
        curve = found.follower.xreplace({s: symbol(str(s)) for s in found.follower.free_symbols})
        along = {follower.symbol: curve, **statement.along}
        statement = replace(statement, parameters=(leader,), along=along)
    try:
        (trace,), _ = _values(statement)
    except InputError:  # the path has a constant that Arb cannot evaluate
        return Result(verdict="inconclusive", evidence=("The witness could not be checked.",))
    if _surely(trace, *({"grows", "level", "falls"} - {course})):
        return _disputed(result, trace)
    if found.size is None:
        growth = "is infinite: the bound is 0" if course == "grows" else "is 0"
    else:
        growth = f"{'grows' if course == 'grows' else 'tends to 0'} like {found.size}"
    headline = f"Along {witness['path']}, error/bound {growth}."
    if course == "falls":
        headline = f"The bound is not attained. {headline}"
    evidence = [headline, "An expansion with a bounded remainder shows it."]
    if trace.ratio.course == course:
        evidence.append("Arb's values on that path agree.")
    witness = {**witness, "ratio": growth, **ratios(statement, trace)}
    return replace(result, verdict="refuted", evidence=tuple(evidence), witness=witness)
