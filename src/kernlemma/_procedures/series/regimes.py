"""The ways in which a limit can be approached, and what can be compared in each.

Follow any sequence of points towards the limit. A *regime* writes each moving symbol in terms of
variables of a few kinds, and assumes nothing of how they are related:

- `large` tends to infinity, `ratio` to a positive number, `tiny` to 0, `bounded` to any number;
- `wave` tends to a number in a known closed interval, as an oscillating factor does.

Where a sign or a comparison is open, the regime is *split* by a change of variables, so that each
sequence has a subsequence in one of the parts. If u^a/w^b is in question, then u = w^(b/a)*u',
or w = u^(a/b)*w', or u = z*w^(b/a), with u' and w' large and z a ratio. These are the blow-ups
of Newton's polygon method. A statement that holds in every regime thus fails on no sequence.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn, TypeAlias, TypeVar, get_args

from flint import fmpq, fmpq_poly

from ..._base.budget import spend
from ..._base.errors import Inconclusive, Undecided, Undefined
from ..._expr.evaluator import Evaluator
from ..._expr.logic import RELATIONS, implies
from ..._expr.tree import REAL, Expr, Type, make, number, substitute, subtrees, symbol
from ..._numbers import reals
from ..._numbers.intervals import LINE, NONNEGATIVE, Interval
from ..._numbers.refine import DEEP_DIGITS, FIRST_DIGITS, refine
from . import constants
from .constants import ONE, Constant, alone, normal, product
from .monomials import Generator, Log, Monomial, iterated, logarithm, written

# Whether a formula in the fixed symbols follows from the facts. False only means "not known".
Holds: TypeAlias = Callable[[Expr], bool]
Kind: TypeAlias = Literal["large", "ratio", "tiny", "bounded", "wave"]
Value = TypeVar("Value")


def variable(kind: Kind, label: object, type: Type = REAL) -> Expr:
    return symbol(f"`{kind} {label}", type)  # No name that can be typed has a backtick.


def variables(expr: Expr, *kinds: Kind) -> list[Expr]:
    """Those of these kinds, or of any kind."""
    marks = tuple(f"`{kind} " for kind in kinds or get_args(Kind))
    if not any(name.startswith(marks) for name in expr.free):
        return []
    return sorted((part for part in subtrees(expr) if part.name.startswith(marks)), key=str)


@dataclass(frozen=True)
class Regime:
    moving: Mapping[str, Expr]  # the statement's symbols that are not fixed
    values: Mapping[str, Expr] = field(default_factory=dict)  # of symbols, in later variables
    cases: tuple[tuple[Constant, int], ...] = ()  # signs that are assumed of fixed quantities
    nearness: int = 0  # how many times it has closed in on a curve

    def new(self, kind: Kind, type: Type = REAL) -> Expr:
        return variable(kind, f"{len(self.values):03}", type)

    def where(self, old: Expr, value: Expr, near: bool = False) -> Regime:
        values = {**self.values, old.name: value}
        return replace(self, values=values, nearness=self.nearness + near)

    def divides(self, z: Expr) -> bool:
        """Whether the variable comes from a symbol with a finite limit."""
        name = z.name
        for old, value in reversed(list(self.values.items())):
            name = old if name in value.free else name
        return name in self.moving and any(p.op == "pow" for p in subtrees(self.values[name]))

    @property
    def conditions(self) -> list[Expr]:
        return [make(RELATIONS[frozenset({s})], value.tree, 0) for value, s in self.cases]


class Split(Exception):
    """The question has an answer only in each of these parts, which cover the regime."""

    def __init__(self, parts: Iterable[Regime]) -> None:
        self.parts = list(parts)


def quietly(ask: Callable[[Value], int], about: Value) -> int | None:
    try:
        return ask(about)
    except (Split, Undecided):
        return None


class Scale:
    """Signs of constants and sizes of monomials in one regime.

    A constant may hold variables that are not large. Its sign is 0 only if it is exactly 0, and
    otherwise that of its limit, so a constant that has a sign can be divided by.
    """

    def __init__(self, regime: Regime, holds: Holds) -> None:
        self.regime, self._holds = regime, holds
        self._answers: dict[Hashable, int | Split | Undecided] = dict(regime.cases)
        self._waves: dict[Hashable, tuple[Expr, Interval]] = {}

    def holds(self, formula: Expr) -> bool:
        return self._holds(implies(self.regime.conditions, formula))

    def moves(self, expr: Expr) -> bool:
        return bool(expr.free & self.regime.moving.keys() or variables(expr))

    def wave(self, key: Hashable, range: Interval = LINE) -> Constant:
        """A bounded quantity, of which only its range is known. The key says which."""
        new = variable("wave", len(self._waves)), range
        return alone(self._waves.setdefault(key, new)[0])

    def _remembered(self, find: Callable[[Value], int], about: Value) -> int:
        if about not in self._answers:
            spend(3)
            self._answers[about] = Undecided("a sign depends on itself")
            try:
                self._answers[about] = find(about)
            except (Split, Undecided) as open_question:
                self._answers[about] = open_question
        answer = self._answers[about]
        if isinstance(answer, int):
            return answer
        raise answer.with_traceback(None)

    def known_sign(self, value: Constant) -> int | None:
        return quietly(self.sign, value)

    def sign(self, value: Constant) -> int:
        if value.rational is not None:
            return reals.sign(value.rational)
        return self._remembered(self._sign, value)

    def _sign(self, value: Constant) -> int:
        q, factors = value.factors
        if q != 1 or [(alone(a), e) for a, e in factors.items()] != [(value, 1)]:
            if any(e > 0 and self.known_sign(alone(a)) == 0 for a, e in factors.items()):
                return 0
            signs = [(self.sign(alone(atom)), e) for atom, e in factors.items()]
            if any((s == 0 and e < 0) or (s < 0 and e.q > 1) for s, e in signs):
                raise Undecided(f"{value} has no real value")
            return reals.sign(q) * math.prod(s if e.p % 2 else abs(s) for s, e in signs)
        tree = value.tree
        if variables(tree, "large"):
            raise Undecided(f"{value} is not a constant")
        if variables(tree, "ratio") == [tree] or tree.op == "exp":
            return 1
        if not tree.free:
            with suppress(Inconclusive, Undefined):
                digits = FIRST_DIGITS if _is_opaque(tree) else DEEP_DIGITS
                return refine(lambda: reals.sign(Evaluator({})(tree)), digits)
        if tree.operator.sign_of:
            return self.sign(normal(tree.operator.sign_of(*tree.args), self.known_sign))
        if len(value.terms) > 1 and (variables(tree) or not _is_opaque(tree)):
            if all(product(fmpq(1), powers).tree.op == "log" for _, powers in value.parts):
                return self.sign(constants.exp(value, self.known_sign) - ONE)
            terms = [product(q, powers) for q, powers in value.parts]
            sides = [self.known_sign(term) for term in terms]
            if set(sides) in ({1}, {-1}):
                return sides[0] or 0
            if sides in ([1, -1], [-1, 1]) and (gap := self._monotone_image(terms, sides)):
                return self.sign(gap)
        return self._varying_sign(value) if variables(tree) else self._fixed_sign(value)

    def _monotone_image(self, terms: list[Constant], sides: list[int | None]) -> Constant | None:
        """For a - b with a, b > 0, a simpler difference of logarithms or of powers."""
        a, b = terms if sides[0] == 1 else terms[::-1]
        powers = [pair for term in terms for pair in term.factors[1].items()]
        if any(isinstance(atom, Expr) and atom.op == "exp" for atom, _ in powers):
            return constants.log(a / -b, self.known_sign)
        root = fmpq(math.lcm(*(int(e.q) for atom, e in powers if isinstance(atom, Constant))))
        return constants.power(a, root) - constants.power(-b, root) if root > 1 else None

    def _fixed_sign(self, value: Constant) -> int:
        tree, possible = value.tree, {-1, 0, 1}
        for signs in [{0}] * _is_opaque(tree) + [{1}, {-1}, {0, 1}, {-1, 0}, {-1, 1}]:
            if possible - signs and self.holds(make(RELATIONS[frozenset(signs)], tree, 0)):
                possible &= signs
            if len(possible) == 1:
                return possible.pop()
        if not tree.free:
            raise Undecided(f"the sign of {tree} is not known")
        regime = self.regime
        parts = {s: replace(regime, cases=(*regime.cases, (value, s))) for s in sorted(possible)}
        solvable = 0 in parts and tree.free.isdisjoint(regime.values)
        for name in (part for part in subtrees(tree) if solvable and part.name in tree.free):
            groups = _by_powers(value, name)
            if groups.keys() - {0} == {1} and (slope := groups[fmpq(1)]).rational:
                parts[0] = parts[0].where(name, (alone(name) - value / slope).tree)
                break
        raise Split(parts.values())

    def _varying_sign(self, value: Constant) -> int:
        tree, regime = value.tree, self.regime
        if tiny := {t.name: number(0) for t in variables(tree, "tiny")}:
            if side := self.sign(normal(substitute(tree, tiny), self.known_sign)):
                return side
            raise Undecided("a leading coefficient tends to 0")
        box = dict.fromkeys(tree.free, LINE) | {w.name: range for w, range in self._waves.values()}
        box |= {z.name: NONNEGATIVE for z in variables(tree, "ratio")}
        if all(part.type.is_scalar for part in subtrees(tree)):
            with suppress(Inconclusive, Undefined):
                if (signs := refine(lambda: Evaluator(box, "interval")(tree)).signs) in ({1}, {-1}):
                    return min(signs)
        for b in variables(tree, "bounded"):
            sizes = [regime.new("ratio"), 1 / regime.new("large")][: 1 + (b.type == REAL)]
            raise Split(regime.where(b, v) for v in (*sizes, *(-v for v in sizes), number(0)))
        for z in [] if variables(tree, "wave") else variables(tree, "ratio")[::-1]:
            if groups := _by_powers(value, z):
                return self._polynomial_sign(z, groups)
        raise Undecided("a leading coefficient may come near 0")

    def _polynomial_sign(self, z: Expr, groups: dict[fmpq, Constant]) -> int:
        groups = {e: c for e, c in sorted(groups.items()) if self.sign(c)}
        signs = [self.sign(c) for c in groups.values()]
        if len(set(signs)) < 2:
            return signs[0] if signs else 0
        low, *higher = groups
        step, (c, b, *a) = higher[0] - low, groups.values()
        if not a:
            self._split_at(z, -c / b, step)
        if higher[1:] == [low + 2 * step]:
            middle = -b / (a[0] + a[0])
            square = middle * middle - c / a[0]
            if self.sign(square) < 0:
                return signs[0]
            radical = constants.power(square, fmpq(1, 2), self.known_sign)
            self._split_at(z, middle + radical, step)
        unit = fmpq(1, math.lcm(*(int(e.q) for e in groups)))
        degree = int((higher[-1] - low) / unit)
        if degree < 100 and all(c.rational for c in groups.values()):
            each = (groups.get(low + i * unit, constants.ZERO) for i in range(degree + 1))
            spend(degree**2)
            roots = fmpq_poly([c.rational for c in each]).numer().complex_roots()
            if all(root.real < 0 or not root.imag.contains(0) for root, _ in roots):
                return signs[0]
        raise Undecided("the roots of a leading coefficient have no closed form")

    def _split_at(self, z: Expr, root: Constant, degree: fmpq) -> NoReturn:
        """z^degree tends to more than the positive root, or to less, or to it from some side."""
        regime, centre = self.regime, root.tree ** (1 / degree)
        apart, gap = (1 + regime.new("ratio")) ** (1 / degree), 1 / regime.new("large")
        side = -1 if regime.divides(z) else 1  # Either would do, but this keeps the series finite.
        factors = number(1), (1 + gap) ** side, (1 - gap) ** side
        near = (regime.where(z, centre * factor, True) for factor in factors)
        raise Split([regime.where(z, centre * apart), regime.where(z, centre / apart), *near])

    def known_growth(self, monomial: Monomial) -> int | None:
        return quietly(self.growth, monomial)

    def growth(self, monomial: Monomial) -> int:
        """1 if it tends to infinity, -1 if it tends to 0, and 0 if it is 1."""
        return self._remembered(self._growth, monomial) if monomial.powers else 0

    def _outgrows(self, g: Generator, h: Generator) -> bool:
        """Whether g outgrows every power of h."""
        if isinstance(g, Log) and isinstance(h, Log):
            return g.variable == h.variable and g.depth < h.depth
        return self.known_growth(logarithm(g) / logarithm(h)) == 1

    def _growth(self, monomial: Monomial) -> int:
        powers = monomial.powers
        tops = [g for g in powers if not any(self._outgrows(h, g) for h in powers)]
        tops = [g for g, _ in monomial.factors if g in tops] if tops[1:] else tops
        signs = {g: self.sign(powers[g]) for g in tops}
        if 0 in signs.values():
            return self.growth(Monomial({g: e for g, e in powers.items() if signs.get(g) != 0}))
        if len(set(signs.values())) == 1:
            return signs[tops[0]]
        g, h = (next(top for top in tops if signs[top] == side) for side in (1, -1))
        if isinstance(g, Log) and isinstance(h, Log):
            self._blow_up(g, h, -powers[h] / powers[g])
        self.growth(logarithm(g) / logarithm(h))
        raise Undecided("two exponentials cannot be compared")

    def _blow_up(self, g: Log, h: Log, p: Constant) -> NoReturn:
        """g outgrows h^p, or is outgrown by it, or keeps pace with it."""
        if variables(p.tree, "wave", "tiny"):
            raise Undecided("an exponent oscillates")

        def solved(old: Log, other: Log, power: Constant, kind: Kind) -> Regime:
            value = written(other) ** power.tree * self.regime.new(kind)
            return self.regime.where(old.variable, iterated("exp", old.depth, value))

        ways = [(g, h, p), (h, g, ONE / p)]
        ways.sort(key=lambda way: (-way[0].depth, way[0].variable.type == REAL, str(way[0])))
        raise Split([*(solved(*way, "large") for way in ways[::-1]), solved(*ways[1], "ratio")])


def _is_opaque(tree: Expr) -> bool:
    """Such a constant is dear to evaluate, and is often a hidden 0."""
    return any(part.operator.binds or part.op == "derived" for part in subtrees(tree))


def _by_powers(value: Constant, x: Expr) -> dict[fmpq, Constant]:
    """The coefficient of each power of a symbol; nothing if the symbol is inside an atom too."""
    groups: dict[fmpq, Constant] = {}
    for q, powers in value.parts:
        rest = product(q, [pair for pair in powers if pair[0] != x])
        if x.name in rest.tree.free:
            return {}
        e = dict(powers).get(x, fmpq(0))
        groups[e] = groups.get(e, constants.ZERO) + rest
    return groups
