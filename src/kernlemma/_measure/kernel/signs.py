"""Sufficient conditions for an expression to be >= 0, or free of zeros and jumps."""

from collections.abc import Sequence
from fractions import Fraction

import sympy as sp
from flint import arb

from ..._base.arithmetic import Balls, sign
from ..._base.evaluator import Program, evaluate
from ..._rkhs.families import Matern, written_out
from ..._rkhs.limits import ANALYTIC
from ..._rkhs.reading import Fact

_MAX_PIECES = 2000
_MAX_DERIVATIVES = 60


def evidently_nonnegative(tree: sp.Expr) -> bool:
    """By the signs of its parts, before or after it is factored."""
    if tree.is_number:
        return sign(tree) >= 0
    return bool(tree.is_nonnegative or _range(tree) >= 0 or sp.factor(tree).is_nonnegative)


def follows_from(facts: Sequence[Fact], tree: sp.Expr) -> bool:
    """Whether the tree is >= 0 wherever the facts hold."""
    signed = (g for g, relation in facts if relation != "!=")
    return evidently_nonnegative(tree) or any(evidently_nonnegative(tree - g) for g in signed)


def evidently_nonzero(tree: sp.Expr) -> bool:
    return bool(tree.is_nonzero or _range(tree) != 0 or sp.factor(tree).is_nonzero)


def evidently_smooth(tree: sp.Expr) -> bool:
    """For all values of its symbols. A derivative would not show the jump in atan(1/t), say."""
    critical = [p.base for p in tree.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    for call in tree.atoms(sp.Function, sp.Max, sp.Min):
        if isinstance(call, sp.log | Matern):
            critical.append(call.args[-1])
        elif isinstance(call, sp.asin | sp.acos | sp.atanh | sp.acosh):
            critical.append(1 - call.args[0] ** 2)
        elif not isinstance(call, ANALYTIC):
            return False
    return all(map(evidently_nonzero, critical))


def _range(tree: sp.Expr) -> arb:
    """A ball around all the values, which is finite if the symbols are only in sines, say."""
    everything = dict.fromkeys(tree.free_symbols, arb(0, arb.pos_inf()))
    return evaluate(written_out(tree), Balls(30), everything)


def nonnegative(tree: sp.Expr, t: sp.Symbol, end: sp.Expr = sp.oo) -> bool:
    """Whether the tree is shown to be >= 0 for 0 < t < end. `t` is a positive symbol."""
    if end != sp.oo:
        tree = tree.subs(t, end * t / (1 + t))
    if evidently_nonnegative(tree):
        return True
    top, bottom = sp.factor(tree).as_numer_denom()
    doubtful = [part for part in sp.Mul.make_args(top * bottom) if not part.is_nonnegative]
    numerator = sp.expand(sp.Mul(*doubtful))
    if numerator.is_polynomial(t) and all(c.is_Rational for c in sp.Poly(numerator, t).coeffs()):
        return _no_crossing(sp.Poly(numerator, t))
    terms = _exponential_polynomial(numerator, t)
    return terms is not None and any(
        _rises(terms, t, start) and _enclosed(numerator, t, start) for start in (0, 8, 128, 4096)
    )


def _no_crossing(polynomial: sp.Poly) -> bool:
    """By Sturm's theorem: the sign changes only at positive roots of odd multiplicity."""
    odd = [factor for factor, multiplicity in polynomial.sqf_list()[1] if multiplicity % 2]
    crossings = sum(factor.count_roots(0) - (factor.eval(0) == 0) for factor in odd)
    return not crossings and polynomial.LC() >= 0


def _exponential_polynomial(tree: sp.Expr, t: sp.Symbol) -> dict[sp.Expr, sp.Expr] | None:
    """Σ P(t)·exp(a·t), as each rate a with its polynomial."""
    terms: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(tree):
        growths = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.exp) and f.has(t)]
        rate, rest = sp.expand(sum(f.args[0] for f in growths) / t), term / sp.Mul(*growths)
        if rate.has(t) or not rest.is_polynomial(t):
            return None
        terms[rate] = terms.get(rate, 0) + rest
    return terms


def _rises(terms: dict[sp.Expr, sp.Expr], t: sp.Symbol, start: int) -> bool:
    """f >= 0 from `start` on if f(start) >= 0 and f·exp(-a·t) rises, for the least rate a."""
    for _ in range(_MAX_DERIVATIVES):
        if not terms:
            return True
        if sign(sp.Add(*(p.subs(t, start) * sp.exp(a * start) for a, p in terms.items()))) < 0:
            return False
        least = min(terms, key=float)
        slopes = {a: sp.expand(p.diff(t) + (a - least) * p) for a, p in terms.items()}
        terms = {a: p for a, p in slopes.items() if p != 0}
    return False


def _enclosed(tree: sp.Expr, t: sp.Symbol, end: int) -> bool:
    """Whether bisection shows the tree to be positive on [0, end], by the mean value theorem."""
    program, balls = Program([tree, tree.diff(t)]), Balls(50)
    pieces = [(Fraction(0), Fraction(end))] if end else []
    with balls.active():
        for _ in range(_MAX_PIECES):
            if not pieces:
                return True
            a, b = pieces.pop()
            middle, spread = balls.number((a + b) / 2), arb(0, balls.number((b - a) / 2))
            value = program(balls, {t: middle})[0]
            if not value > 0:
                return False
            if not value + program(balls, {t: middle + spread})[1] * spread > 0:
                pieces += [(a, (a + b) / 2), ((a + b) / 2, b)]
    return False
