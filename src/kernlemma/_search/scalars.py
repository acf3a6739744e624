"""Counterexamples among real and whole numbers."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from flint import fmpq

from .._base.budget import within
from .._base.errors import Inconclusive
from .._checker.goal import Goal
from .._expr.arithmetic import PI
from .._expr.conditions import smooth
from .._expr.derivative import derivative
from .._expr.evaluator import Evaluator
from .._expr.logic import SIGNS, conjuncts, gap, is_comparison
from .._expr.ordering import canonical
from .._expr.statement import Statement
from .._expr.tree import Expr, number, substitute, subtrees
from .._numbers import reals
from .._numbers.reals import Unevaluable
from .._numbers.refine import DEEP_DIGITS, refine
from .._procedures.cad import counterexample
from .candidates import Candidate, Findings, at_values, search
from .descent import descend
from .equations import exactly
from .points import Domain, Outcome, Rationals, domains, free_symbols, shortened
from .unrolling import lengths_of

_OFFSETS = [side * fmpq(1, 10**digits) for digits in (2, 6, 15, 70) for side in (1, -1)]


@search
def scalars(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    types = [s.type for s in statement.symbols.values()]
    if lengths_of(statement):  # Sums of unknown length have a search of their own.
        return
    if statement.goal.op != "big_o" and all(t.is_scalar and not t.random for t in types):
        for values, zero, sure in Hunt(statement.goal, statement.hypotheses, findings).run(level):
            found = _candidate({name: number(1) for name in statement.symbols} | values, zero)
            yield replace(found, sure=sure)


Zero = tuple[Expr, Expr, fmpq, fmpq]  # a symbol, a tree in it, and where that changes sign


class Found(NamedTuple):
    values: dict[str, Expr]
    zero: Zero | None = None
    sure: bool = False


def _candidate(values: dict[str, Expr], zero: Zero | None) -> Candidate:
    if not zero:
        return at_values(values)
    x, tree, low, high = zero
    rest = {name: value for name, value in values.items() if name != x.name}
    place = f"the zero of {tree} near {float((low + high) / 2):.10g}"
    return Candidate(
        "witness",
        {"values": rest, "zero": [x.name, tree, low, high]},
        {name: str(value) for name, value in values.items()} | {x.name: place},
    )


class Hunt:
    """Values of scalar symbols that meet the facts and fail the claim, or may do so."""

    def __init__(self, claim: Expr, facts: Sequence[Expr], findings: Findings) -> None:
        self.claim, ordered = canonical(claim, [c for fact in facts for c in conjuncts(fact)])
        self.facts, self.findings = list(ordered), findings
        self.symbols = free_symbols(self.claim, *self.facts)
        self.relations = [
            part for part in subtrees(self.claim, inside=False) if is_comparison(part)
        ]
        self.is_strict = any(0 not in SIGNS[each.op] for each in self.relations)
        self.seen: list[tuple[Domain, Rationals]] = []  # points of the domain
        self._close = 0
        self._unevaluated: list[tuple[Domain, Rationals]] = []

    def run(self, level: int) -> Iterator[Found]:
        whole = domains(self.symbols, self.facts)
        tries, enough = [(60, 1), (150, 30), (1200, 250)][level]
        for domain in whole:
            yield from self._scatter(domain, tries // len(whole), enough, level)
        self.findings.exhausted = bool(whole) and not self.symbols
        if level == 0 and self.findings.inside:
            return
        yield from within([2000, 8000, 100_000][level], lambda: list(self._cells())) or ()
        for domain in whole:
            yield from self._zeros(domain)
        for domain, point in self._unevaluated[: [0, 1, 8][level]]:
            with suppress(ValueError):
                yield Found(self._values(domain, point), None, False)
        if level == 0 or (not self.seen and self.findings.skipped):
            return
        yield from self._special(level)
        for domain, point in self._worst(2 if level == 1 else 10):
            yield from self._descended(domain, point, 60 if level == 1 else 250)
        for domain, point in self.seen[-2:] if level == 2 else ():
            yield from self._tried(domain, point, DEEP_DIGITS)

    def _scatter(self, domain: Domain, tries: int, enough: int, level: int) -> Iterator[Found]:
        start = len(self.seen)
        for point in islice(domain.points(level > 0, level), tries):
            yield from self._tried(domain, point, 30 if point else 12_000 if level == 2 else 120)
            if len(self.seen) - start >= enough:
                return

    def _tried(
        self, domain: Domain, point: Rationals, digits: int = 30, special: bool = False
    ) -> Iterator[Found]:
        size = max((value.height_bits() for value in point.values()), default=0)
        digits = max(digits, min(size, 3000)) if size > 40 else digits
        try:
            found = within(20_000 + 10 * digits, lambda: domain.outcome(self.claim, point, digits))
        except Unevaluable as error:
            self.findings.skipped = str(error)
            self._unevaluated.append((domain, point))
            return
        if found in (Outcome.HOLDS, Outcome.CLOSE, Outcome.FAILS):
            self.seen.append((domain, point))
            self.findings.inside += 1
            self.findings.held += found != Outcome.FAILS
        if found == Outcome.CLOSE and (self.is_strict or (not point and self.claim.op != "=")):
            self.findings.doubt = f"{digits} digits do not tell the sides apart at some point"
        # Algebra may see what the digits do not.
        doubtful = found == Outcome.CLOSE or (found == Outcome.UNKNOWN and special)
        self._close += doubtful
        if found == Outcome.FAILS or (doubtful and self._close <= (20 if self.is_strict else 2)):
            with suppress(ValueError):
                yield Found(self._values(domain, point), None, found == Outcome.FAILS)
        elif found == Outcome.CLOSE and digits < 120 and self._close % 8 == 3:
            yield from self._tried(domain, point, 120)

    def _values(self, domain: Domain, point: Rationals) -> dict[str, Expr]:
        free = {name: number(value) for name, value in point.items()}
        found = {**free, **{name: substitute(v, free) for name, v in domain.chart.solved.items()}}
        for name, value in found.items():
            with suppress(Inconclusive):
                exact = refine(lambda value=value: Evaluator({})(value), 30)
                found[name] = number(exact) if isinstance(exact, fmpq) else value
        return found

    def _cells(self) -> Iterator[Found]:
        """For an algebraic statement, this search is complete."""
        for relation in conjuncts(self.claim):
            with suppress(ValueError, ArithmeticError):
                found = counterexample(Goal({}, tuple(self.facts), relation))
                if found and all(atom.op == "symbol" for atom in found):
                    values = {atom.name: exactly(value) for atom, value in found.items()}
                    whole = all(
                        values[x.name].type == x.type for x in found if x.type.kind == "integer"
                    )
                    yield from [Found(values, None, whole and not self._is_opaque())] * whole

    def _is_opaque(self) -> bool:
        """Whether a fact or the claim says more than the cells can know."""
        return not all(map(is_comparison, (self.claim, *self.facts)))

    def _special_values(self) -> list[Expr]:
        """Trees at whose zeros something turns: edges, kinks, poles, squares and slopes."""
        found = [gap(fact) for fact in self.facts if is_comparison(fact) and fact.op != "="]
        for part in subtrees(self.claim, *self.facts, inside=False):
            if part.op == "pow" or part.op in ("abs", "sqrt", "sign", "exp", "floor", "ceil"):
                found.append(part.args[0])
            elif part.op in ("sin", "cos", "tan"):
                found += [part.args[0] - k * PI / 2 for k in (0, 1, 2, -1, 3, 4)]
            elif is_comparison(part) and part not in self.facts:
                found.append(gap(part))
        for relation in self.relations[:2]:
            for x in self.symbols[:3]:
                with suppress(Inconclusive):
                    found.append(derivative(gap(relation), x))
                found += [gap(c) for c in smooth(gap(relation), x) if is_comparison(c)]
        found += [x - y for x, y in combinations(self.symbols[:4], 2)]
        return [tree for tree in dict.fromkeys(found) if tree.free and tree.size < 300]

    def _together(self) -> Iterator[list[Expr]]:
        """Trees to be 0 at once: for the bottom of a sum of squares, or an odd power of -1."""
        for part in subtrees(self.claim, inside=False):
            if part.op == "pow" and part.args[1].free and part.args[1].type.kind == "real":
                yield [tree for tree in (part.args[1] - 1, part.args[0] + 1) if tree.free]
            if part.op == "add":
                powers = (p for p in subtrees(part, inside=False) if p.op == "pow" and p.free)
                bases = [p.args[0] for p in powers if p.args[1].value == 2 and p.args[0].args]
                yield from [bases] * (1 < len(bases) <= len(self.symbols))

    def _special(self, level: int) -> Iterator[Found]:
        marks = sorted(self._special_values(), key=lambda tree: tree.size)[
            : 12 if level == 1 else 40
        ]
        groups = [*self._together(), *([mark] for mark in marks)]
        if level == 2:
            groups += [[mark - offset] for offset in _OFFSETS for mark in marks[:12]]
            for size in range(2, min(len(self.symbols), 3) + 1):
                groups += map(list, islice(combinations(marks[:12], size), 70))
        for group in groups:
            for domain in within(3000, lambda g=group: domains(self.symbols, self.facts, g)) or ():
                if set(group) & set(domain.chart.unsolved):
                    yield from (
                        self._zeros(domain)
                        if self.is_strict and not group[1:] and group[0] in marks
                        else ()
                    )
                    continue
                for point in islice(domain.points(False), 3 if level == 1 else 6):
                    yield from self._tried(domain, point, 120, True)

    def _zeros(self, domain: Domain) -> Iterator[Found]:
        """Where an equation has no formula for its solutions, look for a change of sign."""
        if len(domain.chart.unsolved) != 1:
            return
        tree = substitute(domain.chart.unsolved[0], domain.chart.solved)
        grid = sorted(side * fmpq(k, 7) ** 3 + fmpq(1, 101) for k in range(25) for side in (1, -1))
        for x in [x for x in domain.free if x.name in tree.free and x.type.kind == "real"][:2]:
            for point in islice(domain.points(False), 3 if domain.free[1:] else 1):
                others = {name: number(v) for name, v in point.items() if name != x.name}

                def side(value: fmpq, x: Expr = x, point: Rationals = point) -> int:
                    with suppress(ValueError, ArithmeticError):
                        return reals.sign(domain.evaluator(point | {x.name: value})(tree))
                    return 0

                signs = list(zip(grid, map(side, grid), strict=True))
                for (low, a), (high, _) in [p for p in pairwise(signs) if p[0][1] * p[1][1] < 0][
                    :4
                ]:
                    for _ in range(45):
                        middle = reals.simplest_between((2 * low + high) / 3, (low + 2 * high) / 3)
                        low, high = (middle, high) if side(middle) == a else (low, middle)
                    values = {
                        name: substitute(v, others) for name, v in domain.chart.solved.items()
                    }
                    yield Found(
                        {**others, **values, x.name: x}, (x, substitute(tree, others), low, high)
                    )

    def _margin(self, domain: Domain) -> Callable[[Sequence[float]], float]:
        """How well the claim holds at a point, in floats, on a scale from -1 to 1."""
        names = [x.name for x in domain.free]
        whole = [x.type.kind == "integer" for x in domain.free]
        signed = [(r, (1 in SIGNS[r.op]) - (-1 in SIGNS[r.op])) for r in self.relations]

        def margin(values: Sequence[float]) -> float:
            try:
                point = {
                    n: float(round(v)) if w else v
                    for n, v, w in zip(names, values, whole, strict=True)
                }
                at = domain.evaluator(point, "float")
                if not all(map(at, domain.facts)):
                    return math.inf
                sides = [(at(r.args[0]), at(r.args[1]), side) for r, side in signed]
                found = min(
                    (side * (a - b) if side else -abs(a - b)) / (abs(a) + abs(b) + 1e-3)
                    for a, b, side in sides
                )
                return found if math.isfinite(found) else math.inf
            except (ValueError, ArithmeticError):
                return math.inf

        return margin

    def _worst(self, count: int) -> list[tuple[Domain, Rationals]]:
        usable = [
            (d, p) for d, p in self.seen if p and all(v.height_bits() < 60 for v in p.values())
        ]
        if self.claim.op in ("=", "!=") or not self.relations:
            return []
        ranked = sorted(
            usable, key=lambda each: self._margin(each[0])(list(map(float, each[1].values())))
        )
        # Where the sides meet there is often nothing to find, so some start from elsewhere.
        return (
            ranked[: count // 2]
            + ranked[count // 2 :: max(1, len(ranked) // count)][: count - count // 2]
        )

    def _descended(self, domain: Domain, start: Rationals, steps: int) -> Iterator[Found]:
        best, margin = descend(
            self._margin(domain), list(map(float, start.values())), steps * len(start)
        )
        for digits in (1, 2, 3, 5, 8, 13) if margin < 1e-9 else ():
            point = {
                x.name: fmpq(round(v))
                if x.type.kind == "integer"
                else shortened(fmpq(*v.as_integer_ratio()), digits)
                for x, v in zip(domain.free, best, strict=True)
            }
            yield from self._tried(domain, point, 60)
