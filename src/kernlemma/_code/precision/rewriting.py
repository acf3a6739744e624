"""The standard rewritings that avoid a cancellation or an overflow.

They are only guesses. One is offered after `check` has proved it equal to the formula, and a search
has measured the gain. See Hamming, Numerical Methods for Scientists and Engineers, chapter 3.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product

from flint import fmpq

from ..._expr.arithmetic import ONE, ZERO
from ..._expr.functions import exp, log
from ..._expr.tree import Expr, make, replace, subtrees

_MOST_TERMS = 30


def rewritings(formula: Expr) -> list[Expr]:
    """The formulas that are one step away."""
    found = (replace(formula, part, new) for part in subtrees(formula) for new in _steps(part))
    return [each for each in dict.fromkeys(found) if each != formula]


def _steps(part: Expr) -> Iterator[Expr]:
    if part.op == "add" and len(part.args) <= _MOST_TERMS:
        yield _collected(part)
        for i, j in permutations(range(len(part.args)), 2):
            (c, a), (d, b) = _split(part.args[i]), _split(part.args[j])
            rest = [term for k, term in enumerate(part.args) if k not in (i, j)]
            if c == -d:
                yield from (make("add", c * new, *rest) for new in _differences(a, b))
            if a.op == "sqrt":
                yield from (make("add", new, *rest) for new in _conjugated(part.args[i], d * b))
    if part.op == "log":
        inner = part.args[0]
        yield make("log1p", _collected(inner - 1))
        if inner.op == "mul" and (below := _divisor(inner.args[-1])):
            yield make("log1p", _collected(make("mul", *inner.args[:-1]) - below) / below)
        if exponents := _exponents(inner):
            top, total = _shifted(exponents)
            gap = make("abs", exponents[0] - exponents[1])
            yield top + (log(total) if exponents[2:] else make("log1p", exp(-gap)))
    if part.op == "mul":
        for above, factor in permutations(part.args, 2):
            if above.op == "exp" and (below := _divisor(factor)) and (each := _exponents(below)):
                top, total = _shifted(each)
                rest = [other for other in part.args if other not in (above, factor)]
                yield make("mul", *rest, exp(above.args[0] - top)) / total


def _differences(a: Expr, b: Expr) -> Iterator[Expr]:
    """Other forms of a - b."""
    x = a.args[0] if a.args else a
    if b == ONE:
        match a.op:
            case "exp":
                yield make("expm1", x)
            case "cos":
                yield -2 * make("sin", x / 2) ** 2
            case "cosh":
                yield 2 * make("sinh", x / 2) ** 2
            case "erf":
                yield -make("erfc", x)
            case "pow":
                yield make("expm1", a.args[1] * make("log1p", _collected(x - 1)))
    if a.op != b.op or not a.args:
        return
    y = b.args[0]
    gap, mean = _collected(x - y), _collected((x + y) / 2)
    match a.op:
        case "exp":
            yield 2 * make("sinh", x) if mean == ZERO else b * make("expm1", gap)
        case "log":
            yield make("log1p", gap / y)
        case "sin":
            yield 2 * make("cos", mean) * make("sin", gap / 2)
        case "cos":
            yield -2 * make("sin", mean) * make("sin", gap / 2)
        case "pow" if a.args[1] == b.args[1] and a.args[1].value in (-1, 2):
            yield gap * (x + y) if a.args[1].value == 2 else -gap / (x * y)


def _conjugated(root: Expr, other: Expr) -> Iterator[Expr]:
    """The conjugate helps where the terms differ in sign, and harms elsewhere."""
    quotient = _collected(root**2 - other**2) / (root - other)
    yield quotient
    if other.free:
        cancels = other < 0 if _split(root)[0] > 0 else other > 0
        yield make("piecewise", quotient, cancels, root + other, make("and"))


def _split(term: Expr) -> tuple[fmpq, Expr]:
    """The rational factor, and the rest."""
    if term.value is not None:
        return term.value, ONE
    if term.op == "mul" and term.args[0].value is not None:
        return term.args[0].value, make("mul", *term.args[1:])
    return fmpq(1), term


def _divisor(factor: Expr) -> Expr | None:
    return factor.args[0] if factor.op == "pow" and factor.args[1].value == -1 else None


def _exponents(total: Expr) -> list[Expr]:
    """Those of a sum of exponentials, in which 1 is exp(0)."""
    if total.op != "add" or not all(term == ONE or term.op == "exp" for term in total.args):
        return []
    return [term.args[0] if term.args else ZERO for term in total.args]


def _shifted(exponents: list[Expr]) -> tuple[Expr, Expr]:
    top = make("max", *exponents)
    return top, make("add", *(exp(each - top) for each in exponents))


def _collected(expr: Expr) -> Expr:
    """Multiplied out, so that like terms cancel on paper."""
    sums: dict[tuple[Expr, ...], fmpq] = defaultdict(fmpq)
    for factor, monomial in _terms(expr):
        sums[tuple(sorted(monomial, key=str))] += factor
    return make("add", *(make("mul", c, *monomial) for monomial, c in sums.items() if c))


def _terms(expr: Expr) -> list[tuple[fmpq, tuple[Expr, ...]]]:
    if expr.value is not None:
        return [(expr.value, ())]
    if expr.op == "add":
        return [term for part in expr.args for term in _terms(part)]
    factors = expr.args if expr.op == "mul" else ()
    if expr.op == "pow" and expr.args[1].value in (2, 3, 4):
        factor, base = _split(expr.args[0])
        if base.op == "sqrt" and expr.args[1].value == 2:
            return _terms(factor**2 * base.args[0])
        factors = (expr.args[0],) * int(expr.args[1].value)
    found: list[tuple[fmpq, tuple[Expr, ...]]] = [(fmpq(1), ())]
    for part in factors:
        found = [(c * d, m + n) for (c, m), (d, n) in product(found, _terms(part))]
        if len(found) > _MOST_TERMS:
            break
    return found if factors and len(found) <= _MOST_TERMS else [(fmpq(1), (expr,))]
