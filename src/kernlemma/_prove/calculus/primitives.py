"""Antiderivatives by undetermined coefficients, after Risch and Norman.

The integrand is a quotient of polynomials in atoms. It is matched with a combination of the
derivatives of likely monomials over its own denominator, of a few logarithms and arcs, and of
other integrands whose integrals are known. So integration by parts needs no method of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from ..._base.budget import spend
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal
from ..._checker.polynomials import (
    Monomial,
    Polynomial,
    Quotient,
    coefficients,
    factors,
    generators,
    monomial,
    terms,
)
from ..._checker.polynomials import product as times
from ..._expr.arithmetic import PI, ZERO
from ..._expr.conditions import defined
from ..._expr.derivative import derivative
from ..._expr.functions import exp, log, sqrt
from ..._expr.tree import Expr, make, replace, subtrees
from .combinations import combination
from .script import ABOUT_INTEGRALS, holds, mentions, settled

_MOST_MONOMIALS = 400
Pair = tuple[Quotient, Callable[[], Expr]]  # a derivative, and how to write its antiderivative


class Primitive(NamedTuple):
    """The integrand is the derivative of `whole` plus the others times their weights."""

    whole: Expr
    weights: list[Expr]


def primitive(
    goal: Goal, inside: Goal, t: Expr, f: Expr, others: Sequence[Expr] = (), first: int = 0
) -> Primitive | None:
    """`inside` is the goal at a point t of the range. The `first` few others are preferred."""
    facts = [c for c in inside.facts if not mentions(c, (*ABOUT_INTEGRALS, "forall"))]
    algebra = Algebra([*facts, *defined(f)], [f, *others, t])
    return _Field(goal, inside, algebra, t, f).solved(list(map(algebra, others)), first)


class _Field:
    def __init__(self, goal: Goal, inside: Goal, algebra: Algebra, t: Expr, f: Expr) -> None:
        self.goal, self.inside, self.algebra, self.t, self.tree = goal, inside, algebra, t, f
        self.f = algebra(f)
        self.slopes: dict[int, Quotient] = {}
        self.own = self._moving(*self.f, algebra(t).top)
        self._families: dict[int, list[int]] = {}
        waiting = [(index, 0) for index in self.own]
        for index, depth in waiting:
            atom = algebra.atoms[index]
            if index not in self.slopes and not (atom.op == "apply" and depth):
                self.slopes[index] = algebra(derivative(atom, t))
                waiting += [(i, depth + 1) for i in self._moving(*self.slopes[index]) if depth < 3]
                if atom.op == "apply" and not atom.args[2:]:
                    self._families[index] = self._moving(*(algebra(a).top for a in _lower(atom)))
                    waiting += [(i, 0) for i in self._families[index]]

    def _moving(self, *polynomials: Polynomial) -> list[int]:
        found = {index for p in polynomials for index in generators(p)}
        return sorted((i for i in found if self.t.name in self.algebra.atoms[i].free), reverse=True)

    def _is(self, index: int, *ops: str) -> bool:
        return self.algebra.atoms[index].op in ops

    def slope(self, p: Polynomial) -> Quotient:
        algebra = self.algebra
        parts = (
            algebra.product(algebra.quotient(p.derivative(i)), self.slopes[i])
            for i in self._moving(p)
        )
        return algebra.sum(*parts)

    def solved(self, others: Sequence[Quotient], first: int) -> Primitive | None:
        algebra, pairs = self.algebra, list(self._pairs())
        common, below = self.f.bottom, self.f.bottom
        for q in self.slopes.values():
            common = _multiple(common, times(q.bottom, times(below, below)))
        for q in (*others, *(slope for slope, _ in pairs)):
            common = _multiple(common, q.bottom)
        early = sum(part.op == "pow" for part in self._powers())
        named = [
            *((("other", k), q) for k, q in enumerate(others[:first])),
            *((("pair", k), q) for k, (q, _) in enumerate(pairs[:early])),
        ]
        late = [
            *((("pair", k), q) for k, (q, _) in enumerate(pairs) if k >= early),
            *((("other", k), q) for k, q in enumerate(others) if k >= first),
        ]
        rational: list[Quotient] = []

        def monomials() -> Iterator[tuple[tuple[str, int], Quotient]]:
            for q in islice(self._candidates(), _MOST_MONOMIALS):
                rational.append(q)
                rise = algebra.product(self.slope(q.top), algebra.quotient(q.bottom))
                fall = algebra.product(self.slope(q.bottom), algebra.quotient(-q.top))
                square = algebra.quotient(algebra.one, times(q.bottom, q.bottom))
                yield (
                    ("rational", len(rational) - 1),
                    algebra.product(algebra.sum(rise, fall), square),
                )

        def cleared(q: Quotient) -> Polynomial:
            return algebra.reduced(times(q.top, common // q.bottom))

        columns = ((key, cleared(q)) for key, q in chain(named, monomials(), late))
        moving = [index for index, atom in algebra.atoms.items() if self.t.name in atom.free]
        weights = combination(algebra, moving, columns, cleared(self.f))
        if weights is None:
            return None
        parts = [
            algebra.product(w, rational[k]) for (kind, k), w in weights.items() if kind[0] == "r"
        ]
        whole = self._written(algebra.sum(*parts))
        for (kind, k), w in weights.items():
            whole += self._written(w) * pairs[k][1]() if kind == "pair" else ZERO
        zero = algebra.constant(0)
        return Primitive(
            whole, [algebra.tree(weights.get(("other", k), zero)) for k in range(len(others))]
        )

    def _written(self, q: Quotient) -> Expr:
        """With the denominator in factors, each of which is then seen not to vanish."""
        scale, parts = factors(q.bottom)
        below = (self.algebra.tree(p) ** -m for p, m in parts)
        return make("mul", self.algebra.tree(q.top / scale), *below)

    def _candidates(self) -> Iterator[Quotient]:
        algebra, below = self.algebra, self.f.bottom
        parts = [(p, m) for p, m in factors(below)[1] if self._moving(p)]
        least = most = algebra.one
        for p, m in parts:
            index = algebra.index(p)
            least *= p ** (m if index is not None and self._is(index, "exp") else m - 1)
            most *= p**m
        mixed = {i for p, _ in parts if len(p) > 1 for i in self._moving(p)}
        mixed.update(
            i for k, q in self.slopes.items() if len(q.bottom) > 1 for i in self._moving(*q)
        )
        seen = set()
        under = (q.bottom for q in self.slopes.values())  # such as exp(t^2), in the slope of erf(t)
        bells = [i for i in self._moving(*under) if self._is(i, "exp") and i not in self.own]
        bottoms = least, most, most * monomial(most, tuple((i, 1) for i in bells))
        for bottom in {str(p): p for p in bottoms}.values():
            for _, powers in (*terms(self.f.top), *terms(bottom)):
                for near in self._near(dict(powers), mixed):
                    if (near, str(bottom)) not in seen:
                        seen.add((near, str(bottom)))
                        yield algebra.quotient(monomial(bottom, near), bottom)

    def _near(self, powers: dict[int, int], mixed: set[int]) -> Iterator[Monomial]:
        """The monomials whose derivatives may hold this one."""
        algebra = self.algebra
        waves = [i for i in self.slopes if self._is(i, "sin", "cos")]
        degree = sum(powers.get(i, 0) for i in waves) + bool(self._moving(self.f.bottom))
        roots = [i for i in self.slopes if i in algebra.roots]
        choices: list[list[tuple[int, ...]]] = []
        for i in self.slopes:
            e = powers.get(i, 0)
            if i in self._families:
                choices += [[(j,) for j in self._families[i]] + [(i,), ()]] * e
                continue
            if i in roots:
                span = range(algebra.roots[i][1])
            elif self._is(i, "exp") and i not in mixed and i in self.own:
                span = range(e, e + 1)
            elif self._is(i, "exp") and i not in self.own:
                span = range(powers.get(i, 0) + 1)
            else:
                span = range(e + 2 + len(roots) * self._is(i, "symbol"))
            choices += [[(i,) * k for k in span]] * (i not in waves)
        sizes = range(degree + 1)
        choices.append([c for size in sizes for c in combinations_with_replacement(waves, size)])
        for chosen in islice(product(*choices), 4 * _MOST_MONOMIALS):
            spend(1)
            flat = list(chain(*chosen))
            if all(flat.count(i) < 2 for i in waves if self._is(i, "sin")):
                yield tuple((i, flat.count(i)) for i in sorted(set(flat)))

    def _powers(self) -> list[Expr]:
        """Those of a moving base with an exponent that is a letter."""
        found = (part for part in subtrees(self.tree, inside=False) if part.op == "pow")
        moves = self.t.name
        return [p for p in found if moves in p.args[0].free - p.args[1].free and p.args[1].free]

    def _pairs(self) -> Iterator[Pair]:
        algebra, t = self.algebra, self.t
        for power in self._powers():
            base, n = power.args
            yield algebra(power * derivative(base, t)), partial(_raised, base, n + 1)
        yield algebra.constant(1), lambda: t
        below = [p for q in (self.f, *self.slopes.values()) for p, _ in factors(q.bottom)[1]]
        for index in self._moving(self.f.bottom):
            if self._is(index, "sin", "cos"):
                angle = algebra.atoms[index].args[0]
                below += [algebra(1 + make(op, angle)).top for op in ("sin", "cos")]
        for p in {str(p): p for p in below if self._moving(p)}.values():
            if set(self._moving(p)) <= self.slopes.keys():
                yield from self._over(p)
        roots = [i for i in self.slopes if algebra.roots.get(i, (0, 0))[1] == 2]
        for group in (*combinations(roots, 1), *combinations(roots, 2)):
            root = algebra.product(*(algebra.quotient(algebra.ring.gen(i)) for i in group))
            for u, *abc in self._quadratic(algebra.power(root, 2)):
                slope = algebra.product(self.slopes[u], algebra.power(root, -1))
                yield slope, partial(self._arc, algebra.atoms[u], algebra.tree(root), *abc)
        yield from self._bells()

    def _over(self, p: Polynomial) -> Iterator[Pair]:
        algebra = self.algebra
        inverse, moving = algebra.quotient(algebra.one, p), self._moving(p)
        yield algebra.product(self.slope(p), inverse), lambda: self._logarithm(algebra.tree(p))
        for u, *abc in self._quadratic(algebra.quotient(p)):
            slope = algebra.product(self.slopes[u], inverse)
            yield slope, partial(self._tangent, algebra.atoms[u], *abc)
        if all(self._is(index, "sin", "cos") for index in moving):
            yield from self._wavy(p, algebra.atoms[moving[0]].args[0], inverse)
        for index in self.own if algebra.atoms[moving[0]] == self.t and len(p) == 1 else ():
            if self._is(index, "sin"):
                wave = algebra.atoms[index]
                slope = algebra(wave * derivative(wave.args[0], self.t) / wave.args[0])
                yield slope, partial(make, "si", wave.args[0])

    def _wavy(self, p: Polynomial, u: Expr, inverse: Quotient) -> Iterator[Pair]:
        algebra, whole = self.algebra, self.algebra.tree(p)
        at = [self._tidy(replace(whole, u, quarters * PI / 2)) for quarters in (0, 1, 2)]
        a = self._tidy((at[0] + at[2]) / 2)
        b, c = self._tidy(at[0] - a), self._tidy(at[1] - a)
        is_linear = self._tidy(a + b * make("cos", u) + c * make("sin", u) - whole) == ZERO
        if is_linear and not holds(self.goal, a**2 <= b**2 + c**2):
            slope = algebra.product(algebra(derivative(u, self.t)), inverse)
            yield slope, partial(self._turning, u, a, b, c)

    def _bells(self) -> Iterator[Pair]:
        """The error function, for each exponential of a quadratic."""
        algebra, exponents = self.algebra, []
        for _, powers in terms(self.f.top) if len(self._moving(self.f.bottom)) < 4 else ():
            signed = [*powers, *((i, -e) for i, e in terms(self.f.bottom)[0][1])]
            kept = [(i, e) for i, e in signed if i in self.slopes and self._is(i, "exp")]
            exponents.append(make("add", *(e * algebra.atoms[i].args[0] for i, e in kept)))
        for exponent in dict.fromkeys(exponents):
            for u, *abc in self._quadratic(algebra(exponent)):
                slope = algebra.product(self.slopes[u], algebra(exp(exponent)))
                yield slope, partial(self._bell, algebra.atoms[u], *abc)

    def _quadratic(self, q: Quotient) -> list[tuple[int, Expr, Expr, Expr]]:
        """The one moving atom in which it is quadratic, with the three coefficients."""
        moving, algebra = self._moving(q.top), self.algebra
        if len(moving) != 1 or self._moving(q.bottom) or moving[0] not in self.slopes:
            return []
        parts = coefficients(q.top, moving[0])
        a, b, c = (
            algebra.tree(algebra.quotient(parts.get(k, 0 * q.top), q.bottom)) for k in (2, 1, 0)
        )
        return [(moving[0], a, b, c)] * (max(parts) == 2)

    def _tidy(self, tree: Expr) -> Expr:
        return self.algebra.tree(self.algebra(tree))

    def _logarithm(self, u: Expr) -> Expr:
        sides = (side * u for side in (1, -1) if holds(self.inside, side * u > 0))
        return log(next(sides, make("abs", u)))

    def _tangent(self, u: Expr, a: Expr, b: Expr, c: Expr) -> Expr:
        """Of 1/(a*u^2 + b*u + c)."""
        square, line = self._tidy(4 * a * c - b**2), 2 * a * u + b
        if settled(self.goal, square > 0):
            return self._tidy(2 / sqrt(square)) * make("atan", self._tidy(line / sqrt(square)))
        if not settled(self.goal, square < 0):
            return -2 / line
        root = sqrt(-square)
        return (self._logarithm(line - root) - self._logarithm(line + root)) / root

    def _arc(self, u: Expr, root: Expr, a: Expr, b: Expr, c: Expr) -> Expr:
        """Of 1/root, whose square is a*u^2 + b*u + c."""
        if settled(self.goal, a > 0):
            return self._logarithm(self._tidy(u + b / (2 * a) + root / sqrt(a))) / sqrt(a)
        return make("asin", self._tidy(-(2 * a * u + b) / sqrt(b**2 - 4 * a * c))) / sqrt(-a)

    def _turning(self, u: Expr, a: Expr, b: Expr, c: Expr) -> Expr:
        """Of 1/(a + b*cos(u) + c*sin(u)). The usual one, with tan(u/2), jumps."""
        root = (1 if settled(self.goal, a > 0) else -1) * sqrt(self._tidy(a**2 - b**2 - c**2))
        cos, sin = make("cos", u), make("sin", u)
        return (u - 2 * make("atan", (b * sin - c * cos) / (a + root + b * cos + c * sin))) / root

    def _bell(self, u: Expr, a: Expr, b: Expr, c: Expr) -> Expr:
        """Of exp(a*u^2 + b*u + c)."""
        op, root = ("erf", sqrt(-a)) if settled(self.goal, a < 0) else ("erfi", sqrt(a))
        height = sqrt(PI) * exp(self._tidy(c - b**2 / (4 * a))) / (2 * root)
        return self._tidy(height) * make(op, self._tidy(root * (u + b / (2 * a))))


def _raised(base: Expr, exponent: Expr) -> Expr:
    return base**exponent / exponent


def _multiple(p: Polynomial, q: Polynomial) -> Polynomial:
    return times(p, q / p.gcd(q))


def _lower(call: Expr) -> Iterator[Expr]:
    """The unknown function's derivatives of lower order, at the same point."""
    function, point = call.args
    for order in range(len(function.args) - 1) if function.op == "derived" else ():
        base = function.args[0]
        yield make("apply", make("derived", base, *[1] * order) if order else base, point)
