"""Sums, products, integrals, derivatives and limits, carried out."""

from contextlib import suppress
from typing import Any

import flint
import sympy as sp
from flint import arb

from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._base.formulas import evaluated
from .numbers import Unevaluable, ball, sign
from .points import DEEPEST, Point, Values, at, formula
from .region import Region
from .ring import Ring, TooLarge, coefficients, rational
from .statement import Relation, Statement
from .trees import minus, node, replaced

OPERATIONS = (sp.Sum, sp.Product, sp.Integral, sp.Derivative, sp.Limit, sp.Subs)
_MOST_TERMS = 300
_NEGLIGIBLE = 1e-90
_SIGN_FACTS = {
    ">": "positive",
    "<": "negative",
    ">=": "nonnegative",
    "<=": "nonpositive",
    "!=": "nonzero",
}


def _changed(statement: Statement, rule: Any) -> Statement:
    if not statement.has(*OPERATIONS):
        return statement
    assumed = tuple(relation.rewritten(rule) for relation in statement.assumed)
    changed = Statement(statement.goal.rewritten(rule), assumed)
    guards = (guard.rewritten(rule) for guard in statement.guards)
    lost = [guard for guard in guards if guard not in changed.domain]
    return Statement(changed.goal, changed.assumed + tuple(lost))


def written_out(statement: Statement) -> Statement:
    """With short sums written out, and polynomials summed or integrated. This cannot hang."""

    def rule(tree: Any) -> Any:
        if not isinstance(tree, sp.Sum | sp.Product | sp.Integral):
            return tree
        body = tree.function
        for done, limit in enumerate(tree.limits):
            closed = _elementary(tree.func, body, limit)
            if closed is None:
                return tree.func(body, *tree.limits[done:]) if done else tree
            body = closed
        return body

    return _changed(statement, rule)


def _elementary(operation: Any, body: sp.Expr, limit: sp.Tuple) -> sp.Expr | None:
    if len(limit) != 3 or limit.has(sp.oo, -sp.oo) or body.has(*OPERATIONS):
        return None
    variable, low, high = limit
    counted = operation is not sp.Integral and low.is_Integer and high.is_Integer
    if counted and -1 <= high - low < _MOST_TERMS:
        each = (replaced(body, {variable: sp.Integer(k)}) for k in range(low, high + 1))
        return node(sp.Add if operation is sp.Sum else sp.Mul, *each)
    ring = Ring(list(dict.fromkeys([variable, *Ring.of(body).atoms])))
    divisors = [power.base for power in body.atoms(sp.Pow) if power.exp.is_negative]
    if operation is sp.Product or any(part.has(variable) for part in ring.atoms[1:] + divisors):
        return None
    with suppress(TooLarge):
        top, bottom = ring.quotient(body)
        terms = []
        for k, coefficient in coefficients(top, 0).items():
            if operation is sp.Sum:
                bernoulli = flint.fmpq_poly.bernoulli_poly(k + 1).coeffs()
                change = sum(
                    rational(b) * ((high + 1) ** j - low**j) for j, b in enumerate(bernoulli)
                )
            else:
                change = high ** (k + 1) - low ** (k + 1)
            terms.append(ring.tree(coefficient) * change / (k + 1))
        return sp.Add(*terms) / ring.tree(bottom)
    return None


def with_facts(tree: sp.Expr, region: Region) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """The tree in symbols that tell SymPy their signs, and the way back."""
    told = {}
    for symbol in tree.free_symbols:
        facts = [
            fact for sign, fact in _SIGN_FACTS.items() if region.implies(Relation(symbol, sign))
        ]
        if facts:
            kind = "integer" if symbol.is_integer else "real"
            told[symbol] = sp.Symbol(symbol.name, **{kind: True, facts[0]: True})
    return evaluated(replaced(tree, told)), {new: old for old, new in told.items()}


def carried_out(statement: Statement, points: list[Point]) -> Statement:
    """With SymPy's closed forms, each compared at the points with what it replaces."""
    region = Region(statement.domain)

    def rule(tree: Any) -> Any:
        if not isinstance(tree, OPERATIONS):
            return tree
        told, back = with_facts(tree, region)
        try:
            closed = told.doit().xreplace(back)
        except Exception:  # SymPy gives up with errors of many kinds.
            return tree
        closed = closed.replace(sp.Piecewise, lambda *pairs: _real_conditions(pairs))
        usable = [point for point in points if tree.free_symbols <= point.keys()]
        if closed.has(sp.I, sp.nan, sp.AccumBounds):
            return tree
        if isinstance(tree, sp.Limit):
            agrees = usable and all(tends_to(closed, tree, point) for point in usable)
        else:
            agrees = not any(_differ(tree, closed, point) for point in usable)
        return closed if agrees else tree

    return _changed(statement, rule)


def tends_to(value: sp.Expr, limit: sp.Limit, point: Point) -> bool:
    """Whether Arb finds the formula near this value, and nearing it, 10^-1000 from the end.

    SymPy takes wrong limits past a zero that it does not recognise.
    """
    tree, symbol, end, sides = limit.args

    def error(side: str, decades: int) -> arb:
        step = sp.Integer(int(f"{side}1")) * sp.Integer(10) ** decades
        near = end + 1 / step if not end.is_infinite else abs(step) * sp.sign(end)

        def measure(values: Values) -> arb:
            found = ball(values(tree))
            if value.is_infinite:
                miss = 1 / found if sign(values(tree)) == sp.sign(value) else arb(1)
            else:
                miss = (found - ball(values(value))) / (1 + abs(ball(values(value))))
            if not miss.rad() < _NEGLIGIBLE:
                raise Undecided("too few digits are known")
            return abs(miss)

        return at({**point, symbol: near}, measure, DEEPEST)

    try:
        pairs = [(error(side, 100), error(side, 1000)) for side in str(sides)]
    except (Inconclusive, Undefined):
        return False
    return all(
        last < 10 * _NEGLIGIBLE or (last < 0.01 and last < first / 2) for first, last in pairs
    )


def _real_conditions(pairs: tuple[Any, ...]) -> sp.Expr:
    # SymPy asks for a positive number by the angle of a complex one.
    def angle(u: sp.Expr) -> sp.Expr:
        return sp.pi * sp.Heaviside(-u, 0)

    return sp.Piecewise(*((branch, test.replace(sp.arg, angle)) for branch, test in pairs))


def _differ(operation: sp.Expr, closed: sp.Expr, point: Point) -> bool:
    try:
        return at(point, lambda values: not ball(values(minus(operation, closed))).contains(0), 30)
    except Unevaluable:
        pass
    except (Inconclusive, Undefined):
        return False
    if not isinstance(operation, sp.Sum | sp.Integral) or closed.has(*OPERATIONS):
        return False
    # Arb encloses no infinite range, so here the second opinion is mpmath's estimate.
    try:
        values = {symbol: formula(value) for symbol, value in point.items()}
        if not all(value == 0 or 0.05 < abs(value) < 20 for value in values.values()):
            return False  # where that estimate is slow, or wrong
        estimate, claimed = (t.subs(values).evalf(10, maxn=30) for t in (operation, closed))
    except Exception:
        return False
    reliable = all(value.is_Float and value._prec > 30 for value in (estimate, claimed))
    return reliable and bool(abs(estimate - claimed) > 1e-4 * (abs(estimate) + abs(claimed)))
