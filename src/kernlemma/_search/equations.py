"""Solve equations for symbols, as far as formulas allow. The solutions are guesses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from flint import fmpq, fmpq_poly

from .._checker.algebra import Algebra
from .._checker.polynomials import Polynomial, coefficients, factors, generators, terms
from .._expr.arithmetic import PI, ZERO
from .._expr.conditions import defined
from .._expr.functions import exp, log, sqrt
from .._expr.tree import Expr, make, number, replace, substitute, subtrees, symbol
from .._numbers import reals
from .._numbers.reals import Root

_MOST_CHARTS = 8


def exactly(value: fmpq | Root) -> Expr:
    """A formula for an algebraic number."""
    if not isinstance(value, Root):
        return number(value)
    *lower, leading = value.coefficients
    degree, last = len(lower), len(reals.real_roots(value.coefficients, 128)) - 1
    if degree == 2:
        middle = fmpq(-lower[1], 2 * leading)
        return middle + (2 * value.index - 1) * sqrt(number(middle**2 - fmpq(lower[0], leading)))
    if not any(lower[1:]):
        radicand = fmpq(-lower[0], leading)
        side = 1 if radicand > 0 and value.index == last else -1
        return side * number(abs(radicand)) ** fmpq(1, degree)
    t = symbol("t")
    powers = (c * t**k if k else number(c) for k, c in enumerate(value.coefficients) if c)
    return make("root", make("add", *reversed(list(powers))), t, value.index)


def solutions(zero: Expr, x: Expr, facts: Sequence[Expr] = (), depth: int = 3) -> list[Expr]:
    """Formulas in the other symbols at which the tree may vanish."""
    if x.name not in zero.free or not depth or zero.size > 400:
        return []
    for part in subtrees(zero, inside=False):
        if part.op == "abs" and x.name in part.free:
            sides = (replace(zero, part, side * part.args[0]) for side in (1, -1))
            return list(dict.fromkeys(s for side in sides for s in solutions(side, x, (), depth)))
    try:
        algebra = Algebra([c for c in defined(zero) if c.op != "forall"], [zero])
        parts = factors(algebra(zero).top)[1]
        found = [value for factor, _ in parts for value in _solved(algebra, factor, x, depth)]
    except (ValueError, ArithmeticError):
        return []
    return list(dict.fromkeys(found))


def _solved(algebra: Algebra, p: Polynomial, x: Expr, depth: int) -> Iterator[Expr]:
    moving = [index for index in generators(p) if x.name in algebra.atoms[index].free]
    roots = [index for index in moving if index in algebra.roots]
    if len(moving) > 1 and roots:
        radicand, degree = algebra.roots[roots[0]]
        if degree == 2 and len(p) < 30:
            norm = p.resultant(algebra.ring.gen(roots[0]) ** 2 - radicand, roots[0])
            yield from solutions(algebra.tree(norm), x, (), depth - 1)
    if len(moving) != 1:
        return
    atom = algebra.atoms[moving[0]]
    for value in _roots(algebra, p, moving[0]):
        if atom == x:
            yield value
        for inner, wanted in _inverted(atom, value):
            yield from solutions(inner - wanted, x, (), depth - 1)


def _roots(algebra: Algebra, p: Polynomial, index: int) -> list[Expr]:
    parts = coefficients(p, index)
    degree, trees = max(parts), {k: algebra.tree(part) for k, part in parts.items()}
    if generators(p) == [index] and degree <= 60:
        known = {sum(e for _, e in powers): c for c, powers in terms(p)}
        return list(
            map(exactly, reals.roots(fmpq_poly([known.get(k, 0) for k in range(degree + 1)])))
        )
    if parts.keys() <= {0, degree}:
        power = algebra.tree(algebra.quotient(-parts.get(0, 0 * p), parts[degree]))
        if degree == 1:
            return [power]
        root = power ** fmpq(1, degree) if degree > 2 else sqrt(power)
        return [root, -((-power) ** fmpq(1, degree)) if degree % 2 else -root]
    if degree == 2:
        a, b, c = (trees.get(k, ZERO) for k in (2, 1, 0))
        return [(side * sqrt(b**2 - 4 * a * c) - b) / (2 * a) for side in (1, -1)]
    return []


def _inverted(atom: Expr, value: Expr) -> list[tuple[Expr, Expr]]:
    """An argument of the atom, with values of it for which the atom has this value."""
    if atom.op == "pow" and atom.args[1].value is not None:
        return [(atom.args[0], value ** (1 / atom.args[1].value))]
    arc = make("asin", value) if value != ZERO else ZERO
    inverses = {
        "exp": [log(value)],
        "log": [exp(value)],
        "sqrt": [value**2],
        "atan": [make("tan", value)],
        "asin": [make("sin", value)],
        "sin": [arc, PI - arc, -PI - arc, 2 * PI + arc],
        "cos": [PI / 2 - arc, arc - PI / 2, 3 * PI / 2 + arc],
        "floor": [value],
    }
    return [(atom.args[0], wanted) for wanted in inverses.get(atom.op, [])]


@dataclass(frozen=True)
class Chart:
    """Some symbols as formulas in the rest, and the equations that this does not meet."""

    solved: dict[str, Expr] = field(default_factory=dict)
    unsolved: tuple[Expr, ...] = ()


def charts(zeros: Sequence[Expr], symbols: Sequence[Expr], start: Chart) -> list[Chart]:
    """Ways to make all of these trees vanish."""
    if not zeros:
        return [start]
    found: list[Chart] = []
    zero = substitute(zeros[0], start.solved)
    options = [(x, solutions(zero, x)) for x in reversed(symbols) if x.name in zero.free]
    # A real symbol can take any value, and a plain formula has fewer exceptions.
    options = sorted(
        (option for option in options if option[1]),
        key=lambda o: (o[0].type.kind == "integer", len(o[1]), bool(defined(*o[1]))),
    )
    for x, values in options[: 1 + bool(options and defined(*options[0][1]))]:
        for value in values[:4]:
            try:
                solved = {name: substitute(v, {x.name: value}) for name, v in start.solved.items()}
                found += charts(zeros[1:], symbols, Chart(solved | {x.name: value}, start.unsolved))
            except ValueError:
                continue
    if not options:
        found = charts(zeros[1:], symbols, Chart(start.solved, (*start.unsolved, zeros[0])))
    return found[:_MOST_CHARTS]
