"""Integrands on complex balls, for Arb's rigorous quadrature (Johansson, 2018).

The method bounds the integrand on ellipses around the path. Asked whether it is `analytic`, an
integrand is finite only on a ball where it is. Otherwise it encloses its values at the real points
of the ball, and is finite only if it is defined at all of them.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import add, mul

from flint import acb, arb, fmpq

from .._base.budget import spend
from .._numbers import reals
from .._numbers.reals import Unevaluable
from .arithmetic import infinite
from .calculus import carried_out
from .evaluator import Evaluator
from .logic import SIGNS, branches, gap, is_comparison
from .tree import Expr, make, number, substitute, subtrees

Integrand = Callable[[Mapping[str, acb], bool], acb]
_NAN = acb(arb.nan(), arb.nan())
_MOST_VALUES, _MOST_TERMS, _SLICES = 30_000, 200, 8
_KINKS = {"abs", "min", "max", "sign", "floor", "ceil", "piecewise"}
_MEROMORPHIC = "exp", "expm1", "sin", "cos", "sinh", "cosh", "tanh", "gamma", "zeta"


def _entire(name: str) -> Callable[[acb, bool], acb]:
    """Or with poles only, where Arb's value is not finite."""
    return lambda z, analytic: getattr(z, name)()


_UNARY: dict[str, Callable[[acb, bool], acb]] = {
    **{name: _entire(name) for name in (*_MEROMORPHIC, "erf", "erfc", "erfi", "si")},
    "abs": lambda z, analytic: z.real_abs(analytic=analytic),
    "sign": lambda z, analytic: z.real_sgn(analytic=analytic),
    "floor": lambda z, analytic: z.real_floor(analytic=analytic),
    "log": lambda z, _: z.log() if z.real > 0 else _NAN,
    "lambertw": lambda z, _: z.lambertw() if z.real > -0.36 else _NAN,
    "asin": lambda z, _: z.asin() if abs(z.real) < 1 else _NAN,
    "atan": lambda z, _: z.atan() if abs(z.imag) < 1 or not z.real.contains(0) else _NAN,
}


def quadrature(
    function: Callable[[acb, bool], acb], low: acb, high: acb, cost: float, bits: int, scale: arb
) -> acb:
    """To about so many bits, of the value or else of the scale. It may not be finite."""
    stopped: list[BaseException | None] = []
    tiny = abs(high - low).upper() / 2**50

    def guarded(z: acb, analytic: bool) -> acb:
        # Arb's loop cannot be left early, but it is soon done with zeros.
        if stopped:
            return acb(0)
        try:
            spend(cost)
            value = function(z, analytic)
        except BaseException as error:
            stopped.append(error)
            return acb(0)
        if not (analytic or value.is_finite() or z.rad() > tiny):
            stopped.append(None)
        return value

    error = arb(2) ** -bits
    value = acb.integral(
        guarded, low, high, rel_tol=error, abs_tol=error * scale, eval_limit=_MOST_VALUES
    )
    if stopped and stopped[0]:
        raise stopped[0]
    return _NAN if stopped else value


def continued(at: Evaluator, part: Expr, moving: frozenset[str], bits: int) -> Integrand:
    """The tree as a function of the moving symbols. The others have their values."""
    op, args = part.op, part.args

    def of(tree: Expr) -> Integrand:
        return continued(at, tree, moving, bits)

    spend(2)
    if moving.isdisjoint(part.free) and part.type.is_scalar:
        constant = acb(reals.ball(at(part)))
        return lambda z, analytic: constant
    if op == "symbol":
        return lambda z, analytic: z[part.name]
    if op in ("add", "mul"):
        step, parts = add if op == "add" else mul, list(map(of, args))
        return lambda z, analytic: reduce(step, [each(z, analytic) for each in parts])
    if op in _UNARY:
        outer, inner = _UNARY[op], of(args[0])
        return lambda z, analytic: outer(inner(z, analytic), analytic)
    if op == "pow":
        exponent = None if moving & args[1].free else at(args[1])
        return _power(args[0], of(args[0]), of(args[1]), exponent)
    if op == "piecewise":
        return _piecewise([(of(value), _test(case, of)) for value, case in branches(*args)])
    if op.startswith("bessel") and moving.isdisjoint(args[0].free):
        order, method, inner = at(args[0]), getattr(acb, f"bessel_{op[-1]}"), of(args[1])
        entire = op[-1] in "ji" and isinstance(order, fmpq) and order.q == 1
        return lambda z, analytic: (
            method(w, reals.ball(order)) if (w := inner(z, analytic)).real > 0 or entire else _NAN
        )
    if op == "diff":
        body, x, order, point = args
        own = of(substitute(body, {x.name: point}))
        slope = of(carried_out(body, x, number(reals.whole(at(order))), point))
        if point.op == "symbol" and point.name in moving and moving.isdisjoint(order.free):
            return lambda z, analytic: slope(z, analytic) if own(z, True).is_finite() else _NAN
    bounded = op in ("sum", "prod", "integral") and not (infinite(args[2]) or infinite(args[3]))
    # A kink that moves with the outer variable would take too long to follow.
    if bounded and op == "integral" and _KINKS.isdisjoint(p.op for p in subtrees(args[0])):
        integrand = continued(at, args[0], moving | {args[1].name}, bits)
        return _nested(part, integrand, of(args[2]), of(args[3]), bits)
    if bounded and op != "integral" and moving.isdisjoint(args[2].free | args[3].free):
        indices = range(reals.whole(at(args[2])), reals.whole(at(args[3])) + 1)
        if not indices[_MOST_TERMS:]:
            terms = (substitute(args[0], {args[1].name: number(k)}) for k in indices)
            return of(make("add" if op == "sum" else "mul", *terms))
    if part.operator.means is None:
        raise Unevaluable(f"{part} cannot be integrated with a certified error")
    return of(part.operator.means(*args))


def _power(tree: Expr, base: Integrand, exponent: Integrand, value: object) -> Integrand:
    if isinstance(value, fmpq) and value.q == 1:
        return lambda z, analytic: base(z, analytic) ** value.p
    rises = isinstance(value, fmpq) and value > 0
    is_size = tree.op == "abs" or (tree.op == "pow" and tree.args[1].value in range(2, 100, 2))

    def power(z: Mapping[str, acb], analytic: bool) -> acb:
        w = base(z, analytic)
        if w.real > 0:
            return w ** exponent(z, analytic)
        if rises and is_size and not analytic:
            return acb(arb(0).union(abs(w).upper() ** exponent(z, analytic).real))
        return _NAN

    return power


# The truth values that a condition may have on a ball: none, if it may be undefined there.
Test = Callable[[Mapping[str, acb], bool], set[bool]]


def _test(case: Expr, of: Callable[[Expr], Integrand]) -> Test:
    if is_comparison(case):
        difference = of(gap(case))

        def compare(z: Mapping[str, acb], analytic: bool) -> set[bool]:
            w = difference(z, analytic)
            signs = (
                [0] if w.is_zero() else [1] if w.real > 0 else [-1] if w.real < 0 else [-1, 0, 1]
            )
            return {sign in SIGNS[case.op] for sign in signs if w.is_finite()}

        return compare
    if case.op not in ("and", "or"):
        raise Unevaluable(f"{case} cannot be followed along an integral")
    parts, decisive = [_test(part, of) for part in case.args], case.op == "or"

    def connect(z: Mapping[str, acb], analytic: bool) -> set[bool]:
        found = {not decisive}
        for part in parts:
            truths = part(z, analytic)
            if truths <= {decisive}:
                return truths
            found |= truths
        return found

    return connect


def _piecewise(pairs: list[tuple[Integrand, Test]]) -> Integrand:
    def piecewise(z: Mapping[str, acb], analytic: bool) -> acb:
        values = []
        for value, test in pairs:
            truths = test(z, analytic)
            if not truths or (analytic and len(truths) > 1):
                return _NAN
            values += [value(z, analytic)] if True in truths else []
            if truths == {True}:
                return reduce(acb.union, values) if all(v.is_finite() for v in values) else _NAN
        return _NAN

    return piecewise


def _nested(part: Expr, body: Integrand, low: Integrand, high: Integrand, bits: int) -> Integrand:
    """An integral inside an integrand, taken over a fixed range from 0 to 1."""
    name, cost = part.args[1].name, part.size / 8
    slices = [acb(arb(k + 0.5, 0.5) / _SLICES) for k in range(_SLICES)]

    def integral(z: Mapping[str, acb], analytic: bool) -> acb:
        start = low(z, analytic)
        length = high(z, analytic) - start

        def inner(s: acb, also: bool) -> acb:
            return body({**z, name: start + s * length}, analytic or also)

        if analytic or any(w.rad() > arb(2) ** -bits for w in z.values()):
            spend(_SLICES * cost)
            return length * sum(inner(s, False) for s in slices) / _SLICES
        return length * quadrature(inner, acb(0), acb(1), cost, bits, arb(1))

    return integral
