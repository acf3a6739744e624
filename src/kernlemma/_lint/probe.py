"""One scalar relation, screened in floats at the values that an author is likely to mean.

That takes a millisecond. Only for a step that fails is the search asked for a certified witness.
"""

import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations, product

from .._base.errors import Inconclusive, InputError
from .._base.settings import current_settings
from .._checker.algebra import Algebra
from .._checker.polynomials import Polynomial, factors, monomial, terms
from .._decide.verdict import Inquiry, working
from .._decide.wording import shown
from .._expr.conditions import defined
from .._expr.evaluator import Evaluator
from .._expr.logic import SIGNS, gap, is_comparison
from .._expr.reader import Scope, wanted_whole
from .._expr.statement import Source, read
from .._expr.syntax import parse
from .._expr.tree import Expr, make, symbol
from .._numbers import reals

Point = dict[str, float]
Box = Mapping[str, tuple[float, float]]

_COUNTS = {*"jklmnNKMT"}  # letters that mostly stand for whole numbers
_SMALL, _LARGE, _TINY, _HUGE, _ANY = (0.03, 0.97), (1.03, 6), (0.004, 0.04), (60, 300), (0.03, 4)
_NEGATIVE = (-3, -0.03)
_ENOUGH, _TRIES = 4, 120  # points that say that it holds; draws for them
_NO_VALUE = (ArithmeticError, ValueError, TypeError, reals.Unevaluable)


def scalar_formula(text: str) -> Expr:
    return Scope({}, undeclared={}).formula(parse(text))


class Probe:
    def __init__(self, source: Source) -> None:
        self.source, self.goal = source, scalar_formula(source.statement)
        if not is_comparison(self.goal):
            raise InputError("it is no relation between numbers")
        whole = {fact.split()[0] for fact in source.assume if fact.endswith(" integer")}
        facts = [scalar_formula(fact) for fact in source.assume if not fact.endswith(" integer")]
        # What a sum needs of each term shows when the sum is evaluated.
        self._needs = [each for each in (*facts, *defined(self.goal)) if each.op != "forall"]
        self._names = sorted(self.goal.free.union(*(fact.free for fact in facts)))
        whole |= wanted_whole(self.goal)
        self._counts = [n for n in self._names if n in whole or n.partition("_")[0] in _COUNTS]
        # A decimal, or a large number, is often a rounded value.
        rounded = re.search(r"\d\.\d", source.statement)
        self._slack = 0.03 if rounded else 1e-8 if self._names else 3e-4
        self._random = random.Random(0)

    @property
    def rewrites(self) -> bool:
        """Whether one side may be the other, worked out: not so in `x = x + 1` or `t^2 = t + 1`."""
        text = self.source.statement
        if any(side.op == "symbol" for side in self.goal.args) or re.fullmatch(
            r"\d+ \S+ \d+", text
        ):
            return False
        if self.goal.op != "=" or not self._names:
            return True
        if not re.search(r" [-+] |\w\(|\)\^|\^\D", text):  # Two monomials are being balanced,
            return bool(
                re.search(r"\b([a-zA-Z]\w*)\b[^=]*\b\1\b", text)
            )  # unless one repeats a name.
        return bool(re.search(r"\(|/\D|\^\D", text))

    def holds_at_random(self) -> bool | None:
        """For positive values; None if it has a value at too few."""
        wanted = _ENOUGH if self.goal.op == "=" else 6 * _ENOUGH
        boxes = ({n: self._random.choice((_SMALL, _LARGE)) for n in self._names} for _ in range(40))
        return self._holds_at(map(self._drawn, boxes), wanted)

    def is_rescued(self, near: Sequence[Expr], earlier: Sequence[Expr]) -> bool:
        """Whether it holds throughout a usual range, or where some of these facts do."""
        stated = [fact for fact in (*near, *earlier) if fact != self.goal]
        definitions = {fact.args[0]: fact for fact in reversed(stated) if defines(fact)}
        groups = [[fact] for fact in stated]
        groups += [[f for f in near if f != self.goal], [*definitions.values()]]
        groups += [[fact for fact in near if fact.op != "=" and fact != self.goal]]
        regions = [*self._usual_ranges(), *map(self._meeting, filter(None, groups))]
        return any(self._holds_at(points, 10 * _ENOUGH) for points in regions)

    def _usual_ranges(self) -> Iterator[Iterator[Point]]:
        """Each value below or above 1; all tiny or huge; or one below another."""
        reals = [name for name in self._names if name not in self._counts]
        kinds = (_SMALL, _LARGE, _TINY, _HUGE)
        boxes = [
            dict.fromkeys(self._names, kind) for kind in kinds[: 2 if self.goal.op == "=" else 4]
        ]
        boxes += [
            dict(zip(reals, each, strict=True))
            for each in islice(product(kinds[:2], repeat=len(reals)), 16)
        ]
        boxes += [{name: _HUGE} for name in self._counts if self.goal.op != "="]
        for box in boxes:
            yield map(self._drawn, [box] * _TRIES)
        for low, high in islice(permutations(self._names, 2), 20):
            yield self._meeting([symbol(low) < symbol(high)])

    def _drawn(self, box: Box, more: Sequence[str] = ()) -> Point:
        point = {n: self._random.uniform(*box.get(n, _ANY)) for n in (*self._names, *more)}
        for name in self._counts:
            point[name] = float(self._random.randint(2, 9) + 60 * (box.get(name) == _HUGE))
        return point

    def _meeting(self, facts: Sequence[Expr]) -> Iterator[Point]:
        """Points that meet the facts: positive ones, unless these are too rare."""
        names = sorted({*self._names}.union(*(fact.free for fact in facts)))
        for kinds in ((_SMALL, _LARGE, _ANY), (_NEGATIVE, _TINY, _ANY, _HUGE)):
            count = 0
            for _ in range(_TRIES):
                point = self._drawn({name: self._random.choice(kinds) for name in names}, names)
                with suppress(*_NO_VALUE):
                    for fact in [fact for fact in facts if fact.op == "="] * min(len(facts), 3):
                        self._solve(fact, point)
                    if all(_nearly(fact, point, 1e-10) for fact in facts):
                        count += 1
                        yield point
            if count >= _ENOUGH:
                return

    def _solve(self, equation: Expr, point: Point) -> None:
        """Move one value so that the equation holds, by the secant method."""
        if defines(equation):
            point[equation.args[0].name] = Evaluator(point, "float")(equation.args[1])
            return
        name = self._random.choice(sorted(equation.free.difference(self._counts) or equation.free))
        difference, last = gap(equation), point[name] + 0.1
        before = Evaluator(point | {name: last}, "float")(difference)
        for _ in range(20):
            if (now := Evaluator(point, "float")(difference)) in (before, 0):
                break
            step = now * (point[name] - last) / (now - before)
            last, before, point[name] = point[name], now, point[name] - step

    def _holds_at(self, points: Iterator[Point], wanted: int) -> bool | None:
        count = 0
        for point in points:
            with suppress(*_NO_VALUE):
                if all(map(Evaluator(point, "float"), self._needs)):
                    if not _nearly(self.goal, point, self._slack):
                        return False
                    count += 1
            if count == wanted:
                break
        return count >= _ENOUGH or None

    def witness(self) -> dict[str, str] | None:
        """Positive values at which the checker agrees that it fails; the sides, if it has none."""
        let = tuple(f"{name}: integer" for name in self._counts)
        usual = (f"{n} {'>= 2' if n in self._counts else '> 0'}" for n in self._names)
        source = replace(self.source, let=let, assume=(*self.source.assume, *usual))
        with suppress(InputError, Inconclusive), working(current_settings().time_limit):
            inquiry = Inquiry(read(source))
            if any(map(inquiry.refutes, (0, 1))) and inquiry.counterexample:
                values = inquiry.counterexample.shown
                sides = zip(("left side", "right side"), self.goal.args, strict=True)
                point = {name: values[name] for name in self._names if name in values}
                return point or {name: shown(side) or str(side) for name, side in sides}
        return None


def _nearly(relation: Expr, point: Point, slack: float) -> bool:
    left, right = map(Evaluator(point, "float"), relation.args)
    if not math.isfinite(left - right):
        raise OverflowError
    close = abs(left - right) <= slack * (abs(left) + abs(right)) + 1e-11
    return close or (left > right) - (left < right) in SIGNS[relation.op]


def defines(fact: Expr) -> bool:
    """Whether it gives a name a formula in others."""
    left, right = fact.args
    is_formula = bool(right.args and right.free) and left.name not in right.free
    return fact.op == "=" and left.op == "symbol" and is_formula


def unless(goal: Expr, witness: Mapping[str, str]) -> str:
    """What would make it true: for an equation, a factor of the difference being 0."""
    names = sorted(goal.free)
    if goal.op == "=" and names:
        with suppress(ValueError, ArithmeticError):
            algebra = Algebra(defined(goal), [goal])
            parts = (factor for factor, _ in factors(algebra(gap(goal)).top)[1])
            zeros = [each for each in (_equation(algebra, part) for part in parts) if each.free]
            if 0 < sum(each.size for each in zeros) < 30:
                return " or ".join(sorted(map(str, zeros)))
    if not names:
        return "its signs have another meaning here"
    return "the text rules out " + ", ".join(f"{name} = {value}" for name, value in witness.items())


def _equation(algebra: Algebra, zero: Polynomial) -> Expr:
    """With no negative term, and a number on the right."""
    zero = zero / min(abs(c) for c, _ in terms(zero))
    negative = sum((-c * monomial(zero, powers) for c, powers in terms(zero) if c < 0), 0 * zero)
    sides = algebra.tree(zero + negative), algebra.tree(negative)
    return make("=", *sorted(sides, key=lambda side: not side.free))
