"""Put the findings of all regimes together into a proof, a refutation or neither."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import sympy as sp

from ...._base.errors import InputError, Undecided
from ...._base.formulas import MAX_DIGITS, parse
from ..monomials import ONE, Monomial, law_text, monomial_text
from ..statement import Parameter, Statement
from .regimes import Finding, Problem, around_power, in_plane_of, on_line
from .scales import X, Y
from .series import Node, node, substituted

_MAX_WITNESSES_TRIED = 12


@dataclass(frozen=True)
class Witness:
    """A path on which error/bound has a known size: one parameter as a formula in the other."""

    size: str | None  # None if one side is exactly 0
    leader: int = 0
    follower: sp.Expr | None = None
    alpha: Fraction | None = None


@dataclass(frozen=True)
class Argument:
    holds: bool | None = None  # None if the argument is incomplete
    violation: Witness | None = None
    slack: Witness | None = None  # a path on which the bound is not attained
    sharp: bool | None = None
    law: str | None = None
    order: float | None = None
    regimes: int = 0
    partly_undefined: bool = False
    alphas: tuple[Fraction, ...] = ()  # a power path in each regime that has one


def problem_of(statement: Statement) -> Problem:
    def converted(tree: Any) -> Node:
        given = {**statement.along, **statement.fixed}
        item = substituted(node(tree), {name: node(value) for name, value in given.items()})
        item = substituted(item, {name: node(value) for name, value in statement.fixed.items()})
        return _in_large_terms(item, statement.parameters)

    return Problem(
        converted(statement.error),
        None if statement.bound is None else converted(statement.bound),
        tuple(
            (r.func, (sp.Add, converted(r.lhs), (sp.Mul, sp.S.NegativeOne, converted(r.rhs))))
            for r in statement.where
        ),
    )


def _in_large_terms(item: Node, parameters: Sequence[Parameter]) -> Node:
    pairs = zip(parameters, (X, Y), strict=False)
    return substituted(item, {p.symbol: node(big if p.grows else 1 / big) for p, big in pairs})


def argue(problem: Problem, parameters: Sequence[Parameter]) -> Argument:
    """Runs in a worker, since SymPy's arithmetic on coefficients may not return."""
    try:
        return _argue(problem, parameters)
    except _Empty as error:
        raise InputError(str(error)) from None
    except (InputError, Undecided, RecursionError, sp.PolynomialError):
        return Argument()  # a coefficient that Arb or SymPy cannot handle


class _Empty(Exception):
    """The statement is about no points at all."""


def _findings(problem: Problem, parameters: Sequence[Parameter]) -> list[Finding]:
    return [replace(on_line(problem), wide=True)] if len(parameters) == 1 else in_plane_of(problem)


def _argue(problem: Problem, parameters: Sequence[Parameter]) -> Argument:
    findings = _findings(problem, parameters)
    ties = {alpha for f in findings if not f.wide and (alpha := _alpha(f.curve))}
    powers = sorted(ties, key=lambda alpha: alpha.numerator + alpha.denominator)
    partly_undefined = any(finding.status == "undefined" for finding in findings)
    findings = [finding for finding in findings if finding.status not in ("outside", "undefined")]
    if not findings:
        raise _Empty(
            "the error or the bound has no real value near the limit"
            if partly_undefined
            else "no point near the limit meets the constraints"
        )
    main = [f for f in findings if f.wide] or [f for f in findings if not f.nested] or findings
    law = _law(problem, parameters, main)
    argument = Argument(
        law=law,
        order=_order(main[0].lead) if len(parameters) == 1 else None,
        regimes=len(findings),
        partly_undefined=partly_undefined,
        alphas=tuple(sorted({a for f in findings if (a := _alpha(f.curve)) is not None})),
    )
    if problem.bound is None:
        return replace(argument, holds=True if law else None)
    if len(parameters) == 2 and not any(finding.status == "fails" for finding in findings):
        # A logarithm such as log(eps/lam) leaves the cells beside one tie open.
        for power in powers[:3] if any(f.status == "open" for f in main) else ():
            again = around_power(problem, sp.Rational(power))
            if _all_hold(again):
                findings, main = again, [f for f in again if f.wide and f.status == "holds"]
                break
            findings = findings + [f for f in again if f.status == "fails"]
    if _all_hold(findings):
        slack = [f for f in main if f.zero or f.ratio not in (None, ONE)]
        witness = _witness(problem, parameters, slack, "holds")
        sharp = False if witness else all(f.ratio == ONE for f in main) or None
        return replace(argument, holds=True, slack=witness, sharp=sharp)
    suspects = [finding for finding in findings if finding.status != "holds"]
    violation = _witness(problem, parameters, suspects, "fails")
    return replace(argument, holds=False if violation else None, violation=violation)


def _all_hold(findings: Sequence[Finding]) -> bool:
    settled = all(f.status in ("holds", "outside", "undefined") for f in findings)
    return settled and any(f.allowed for f in findings)


def _order(lead: Monomial | None) -> float | None:
    if lead is None or any(isinstance(generator, frozenset) for generator, _ in lead):
        return None
    return float(-dict(lead).get(0, 0))


def _law(problem: Problem, parameters: Sequence[Parameter], main: Sequence[Finding]) -> str | None:
    if all(finding.zero for finding in main):
        text = "0"
    elif len(parameters) == 1:
        lead = main[0].lead
        return monomial_text(lead, parameters) if lead is not None and main[0].allowed else None
    else:
        leads = [finding.lead for finding in main if finding.lead is not None]
        if not leads:
            return None
        text = law_text(leads if main[0].wide else leads[:1], parameters)
    # A pole between two cells would spoil it, so the law is itself checked as a bound.
    bound = _in_large_terms(node(parse(text)), parameters)
    checked = _findings(replace(problem, bound=bound), parameters)
    attained = all(f.zero or f.ratio == ONE for f in checked if f.wide and f.status == "holds")
    return text if attained and _all_hold(checked) else None


def _alpha(curve: tuple[sp.Expr, sp.Expr]) -> Fraction | None:
    factor, power = curve[1].as_coeff_exponent(X)
    if curve[0] != X or factor != 1 or not power.is_Rational:
        return None
    return Fraction(int(power.p), int(power.q))


def _witness(
    problem: Problem, parameters: Sequence[Parameter], suspects: Sequence[Finding], status: str
) -> Witness | None:
    """The simplest of the suspects' paths on which an expansion in one parameter confirms it."""

    def complexity(finding: Finding) -> tuple[Any, ...]:
        alpha = _alpha(finding.curve)
        size = (
            alpha.numerator + alpha.denominator if alpha else sum(map(sp.count_ops, finding.curve))
        )
        typeable = size < MAX_DIGITS  # so that it can be given back as `along`
        return finding.status == "open", not typeable, alpha is None, finding.curve[0] != X, size

    for suspect in sorted(suspects, key=complexity)[:_MAX_WITNESSES_TRIED]:
        if X not in suspect.curve or (suspect.nested and all(p.whole for p in parameters)):
            continue  # no formula gives the path, or it may miss every pair of whole numbers
        found = suspect if len(parameters) == 1 else on_line(problem.at(*suspect.curve))
        decided = found.zero or found.lead is not None
        if found.status != status or not found.allowed or not decided or found.ratio == ONE:
            continue
        leader = suspect.curve.index(X)
        parameter = parameters[leader]
        size = None if found.ratio is None else monomial_text(found.ratio, [parameter])
        if len(parameters) == 1:
            return Witness(size)
        small = sp.Symbol(str(parameter), positive=True)
        follower = suspect.curve[1 - leader] ** (1 if parameters[1 - leader].grows else -1)
        follower = follower.xreplace({X: small if parameter.grows else 1 / small})
        return Witness(size, leader, follower, _alpha(suspect.curve))
    return None
