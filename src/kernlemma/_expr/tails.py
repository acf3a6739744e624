"""Bounds on an integrand near an end of its range, where quadrature cannot go.

The variable is `side*t` near an infinite end and `end + side/t` near a finite one, for all t from
some large number on. A tree is enclosed by an interval times a monomial in t, such as
exp(-t^2/2)*t^3/log(t). Whatever is enclosed has also been shown to be defined.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from flint import arb, fmpq

from .._base.budget import spend
from .._base.errors import Inconclusive, InputError
from .._numbers import reals
from .._numbers.intervals import INFINITY, NONNEGATIVE, Interval
from .._numbers.reals import Number, Unevaluable
from .conditions import continuous, defined, own_domain, smooth
from .derivative import derivative
from .evaluator import Evaluator
from .logic import SIGNS, branches, gap, is_comparison
from .tree import Expr, make

# A monomial's logarithm, by the coefficients of t^k for k > 0, of log(t), and of log(log(t)).
Monomial = Mapping[fmpq, fmpq]
POWER, LOGARITHM = fmpq(0), fmpq(-1)
_MOST_ZEROS = 4  # the order of a zero at a finite end


class Term(NamedTuple):
    factor: Interval
    monomial: Monomial
    exact: fmpq | None = None  # the factor, if it is one known rational


def _known(value: fmpq | int, monomial: Monomial) -> Term:
    return Term(Interval.of(value), monomial if value else {}, fmpq(value))


def _joined(m: Monomial, n: Monomial, exponent: fmpq | int = 1) -> Monomial:
    return {k: a for k in {*m, *n} if (a := m.get(k, fmpq(0)) + exponent * n.get(k, fmpq(0)))}


def _product(u: Term, v: Term) -> Term:
    monomial = _joined(u.monomial, v.monomial)
    if 0 in (u.exact, v.exact):
        return _known(0, {})
    if u.exact is None or v.exact is None:
        return Term(u.factor * v.factor, monomial)
    return _known(u.exact * v.exact, monomial)


class Tail:
    """Call it on a tree for its term. An `end` of None is infinite, and `start` is at least 8."""

    def __init__(self, at: Evaluator, x: Expr, end: Number | None, side: int, start: fmpq) -> None:
        self.at, self.x, self.end, self.side, self.start = at, x, end, side, arb(start)
        self.oscillates = False
        self._terms: dict[Expr, Term] = {}
        self._zeros = 0

    def area(self, body: Expr) -> arb:
        """A bound on the integral of |body| over the tail."""
        term = _product(self(body), _known(1, {} if self.end is None else {POWER: fmpq(-2)}))
        if term.exact == 0:
            return arb(0)
        size, slope = abs(term.factor).high, self._slope(term.monomial)
        if not (slope < -1 and size.is_finite()):
            raise Unevaluable("an integral may diverge")
        return (size * self.start * self._first(term.monomial) / (-1 - slope)).upper()

    def _first(self, m: Monomial) -> arb:
        t = self.start
        parts = (
            a * (t**k if k > 0 else t.log() if k == 0 else t.log().log()) for k, a in m.items()
        )
        return sum(parts, arb(0)).exp()

    def _slope(self, m: Monomial) -> arb:
        """If negative, t*m'/m stays below it; or just below 0, if m is a logarithm's power."""
        t, lead = self.start, max(m, default=None)
        if lead is None or m[lead] > 0:
            return INFINITY
        rates = {k: k * t**k if k > 0 else arb(1) if k == 0 else 1 / t.log() for k in m}
        slope = sum((a * rates[k] for k, a in m.items() if a > 0 or k == lead), arb(0))
        return slope.max(arb(-0.5)) if lead == LOGARITHM else slope

    def _range(self, term: Term, unit: Monomial) -> Interval:
        """Of the term over the unit."""
        m = _joined(term.monomial, unit, -1)
        if not m:
            return term.factor
        if self._slope(m) < 0:
            return term.factor * Interval.of(0, self._first(m))
        if self._slope(_joined({}, m, -1)) < 0:
            return term.factor * Interval.of(self._first(m), INFINITY)
        return term.factor * NONNEGATIVE

    def _sum(self, *terms: Term) -> Term:
        kept = [term for term in terms if term.exact != 0]
        if len(kept) < 2:
            return kept[0] if kept else _known(0, {})
        keys = sorted({k for term in kept for k in term.monomial}, reverse=True)
        lead = max((term.monomial for term in kept), key=lambda m: [m.get(k, 0) for k in keys])
        return Term(reduce(Interval.__add__, (self._range(term, lead) for term in kept)), lead)

    def holds(self, formula: Expr) -> bool:
        """Whether it holds throughout. If not, it fails throughout."""
        if self.x.name not in formula.free:
            return bool(self.at(formula))
        if is_comparison(formula):
            signs = self(gap(formula)).factor.signs
            if signs <= SIGNS[formula.op] or not signs & SIGNS[formula.op]:
                return signs <= SIGNS[formula.op]
        elif formula.op in ("and", "or"):
            return (all if formula.op == "and" else any)(map(self.holds, formula.args))
        raise Unevaluable(f"it is not known whether {formula} near an end of an integral")

    def __call__(self, part: Expr) -> Term:
        if part not in self._terms:
            spend(12)
            term = self._term(part)
            is_small = term.exact is None and not term.monomial and 0 in term.factor.signs
            if is_small and self.end is not None and self.x.name in part.free:
                term = self._vanishing(part) or term
            self._terms[part] = term
        return self._terms[part]

    def _term(self, part: Expr) -> Term:
        op, args, operator = part.op, part.args, part.operator
        if self.x.name not in part.free and part.type.is_scalar:
            return self._constant(self.at(part))
        if part == self.x:
            step = _known(self.side, {POWER: fmpq(1 if self.end is None else -1)})
            return step if self.end is None else self._sum(self._constant(self.end), step)
        if operator.binds or operator.averages or not all(map(self.holds, own_domain(part))):
            raise Unevaluable(f"{part} has no bound near an end of an integral")
        if op in ("add", "mul"):
            terms = list(map(self, args))
            return self._sum(*terms) if op == "add" else reduce(_product, terms)
        if op == "pow":
            return self._power(*args)
        if op in ("exp", "log"):
            return (self._exponential if op == "exp" else self._logarithm)(args[0])
        if op == "abs":
            return Term(abs(self(args[0]).factor), self(args[0]).monomial)
        if op == "sign":
            return Term(self(args[0]).factor.increasing(arb.sgn), {})
        if op == "piecewise":
            return next(self(value) for value, case in branches(*args) if self.holds(case))
        if op in ("min", "max") and not args[2:]:
            with suppress(Unevaluable):
                return self(args[self.holds(args[0] <= args[1]) == (op == "max")])
        if operator.means:
            return self(operator.means(*args))
        if "interval" not in operator.values:
            raise Unevaluable(f"{part} has no bound near an end of an integral")
        if operator.parity < 0 and self(args[0]).exact == 0:
            return _known(0, {})
        spans = [self._range(self(arg), {}) for arg in args]
        self.oscillates |= op in ("sin", "cos", "floor") and not abs(spans[0]).high.is_finite()
        return Term(operator.values["interval"](*spans) & operator.range, {})

    def _constant(self, value: Number) -> Term:
        return _known(value, {}) if isinstance(value, fmpq) else Term(Interval.of(value.ball), {})

    def _power(self, base: Expr, exponent: Expr) -> Term:
        u, r = self(base), self(exponent)
        if r.exact is None or r.monomial or r.exact.height_bits() > 60:
            return self._exponential(exponent * make("log", base))
        monomial = _joined({}, u.monomial, r.exact)
        if u.exact == 1 or (u.exact is not None and r.exact.q == 1 and abs(r.exact) < 100):
            return _known(u.exact ** int(r.exact.p) if u.exact != 1 else 1, monomial)
        return Term(u.factor**r.exact, monomial)

    def _exponential(self, argument: Expr) -> Term:
        u = self(argument)
        span = self._range(u, {})
        if abs(span).high.is_finite():
            return Term(span.increasing(arb.exp), {})
        if argument.op == "add":
            return reduce(_product, map(self._exponential, argument.args))
        k = u.monomial.get(POWER, POWER)
        for key in dict.fromkeys([max(k, POWER), fmpq(1), POWER]):
            unit = {POWER: key} if key else {LOGARITHM: fmpq(1)}
            if u.exact is not None and u.monomial == unit:
                return _known(1, {key: u.exact})
            most = self._range(u, unit).high
            if most.is_finite() and not most.is_zero() and 1e-300 < abs(most) < 1e300:
                return Term(Interval.of(0, 1), {key: reals.midpoint(most)})
        return Term(span.increasing(arb.exp) & NONNEGATIVE, {})

    def _logarithm(self, argument: Expr) -> Term:
        u = self(argument)
        if not u.factor.low > 0:
            raise Unevaluable(f"{argument} may not be positive near an end of an integral")
        parts = [] if u.exact == 1 else [Term(u.factor.increasing(arb.log), {})]
        for k, a in u.monomial.items():
            term = _known(a, {POWER: k} if k > 0 else {LOGARITHM: fmpq(1)})
            # 0 < log(log(t)) < log(t)
            parts.append(_product(term, Term(Interval.of(0, 1), {})) if k == LOGARITHM else term)
        return self._sum(*parts)

    def _vanishing(self, part: Expr) -> Term | None:
        """What is 0 at the end is the integral of its derivative from there."""
        there = self.at.at(self.x, self.end)
        self._zeros += 1
        try:
            with suppress(Inconclusive, InputError):
                if self._zeros > _MOST_ZEROS or there(part) != 0:
                    return None
                inner = [c for c in continuous(part, self.x) if self.x.name in c.free]
                if not all(map(there, [*defined(part), *inner])):
                    return None
                if all(map(self.holds, [*inner, *smooth(part, self.x)])):
                    slope = self(derivative(part, self.x))
                    p = slope.monomial.get(POWER, POWER)
                    if slope.monomial.keys() <= {POWER} and p < 1:
                        return Term(slope.factor * Interval.of(self.side / (1 - p)), {POWER: p - 1})
        finally:
            self._zeros -= 1
        return None
