"""Exact arguments, from the cheapest to the dearest. A method that fails shows nothing."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial, reduce
from itertools import islice

import sympy as sp

from ..._base.errors import Inconclusive, Undefined
from ..._base.formulas import evaluated
from . import reductions
from .calculus import Box, Calculus, relations_of
from .cells import FULL, LIGHT, Effort, sample_points, survey
from .closed_forms import OPERATIONS, with_facts, written_out
from .generators import factored, reduced, rotated, turned
from .landmarks import landmarks
from .normal import Normaliser
from .points import DEEPEST, formula, sign_at, value_at
from .projection import is_algebraic
from .region import Region, is_one_sided
from .ring import is_zero
from .statement import SIGNS, Relation, Signs, Statement, switches
from .trees import minus, node, subtrees

Argument = str | None
_ANALYTIC = (sp.exp, sp.log, sp.sin, sp.cos, sp.atan, sp.asin, sp.erfc)


class Prover:
    """Looks for an argument that the goal holds on the whole domain, which may be empty."""

    def __init__(self, statement: Statement, parent: "Prover | None" = None) -> None:
        self._statement = statement
        self._goal = statement.goal
        self._depth: int = parent._depth + 1 if parent else 0
        self._calculus: Calculus = parent._calculus if parent else Calculus()
        self._region = Region(statement.domain)
        self._normal = Normaliser(self._signs)
        self._allows_zero = 0 in self._goal.signs
        self._analysing = False  # whether subgoals may use analysis too

    def quickly(self) -> Argument:
        """By the methods whose work is small and bounded."""
        return self._first(self._evidently, self._by_few_cells)

    def by_algebra(self) -> Argument:
        return self.quickly() or self._first(
            self._by_elimination, self._by_normal_form, self._by_logarithms, self._by_angles
        )

    def by_analysis(self) -> Argument:
        """By the methods that are left when algebra has failed."""
        if self._depth > 6:
            return None
        self._calculus.spend(40 * self._depth)
        self._analysing = True
        return self._first(
            self._by_elimination,
            self._by_logarithms,
            self._by_ideal,
            self._by_inverting,
            self._by_all_cells,
            self._by_relaxation,
            self._by_induction,
            self._by_cases,
            self._by_real_numbers,
            self._by_derivatives,
            self._by_monotonicity,
            self._by_simplifying,
        )

    def _first(self, *methods: Callable[[], Argument]) -> Argument:
        for method in methods:
            if not self._depth:
                self._calculus = Calculus()  # a fresh allowance, which all its subgoals share
            with suppress(Inconclusive, Undefined):
                if argument := method():
                    return argument
        return None

    def _follows(self, statements: Iterable[Statement]) -> Argument:
        """The argument for the first of these statements, if every one has a proof."""
        arguments = []
        for statement in statements:
            self._calculus.spend(10)
            prover = Prover(written_out(statement), self)
            if self._depth > 12:
                return None
            argument = prover.by_algebra() or (prover.by_analysis() if self._analysing else None)
            if not argument:
                return None
            arguments.append(argument)
        return arguments[0] if arguments else "the domain leaves no case"

    def _signs(self, tree: sp.Expr) -> Signs:
        signs = self._region.factored_signs(tree)
        if is_one_sided(signs) or not is_algebraic(tree):
            return signs
        domain = tuple(r for r in self._statement.domain if is_algebraic(r.gap))
        for operator in (">=", "<=") if domain or tree.is_Add else ():
            if survey(Statement(Relation(tree, operator), domain), LIGHT).complete:
                return signs & SIGNS[operator]
        return signs

    @cached_property
    def gap(self) -> sp.Expr:
        """The gap in normal form."""
        return self._normal(self._goal.gap)

    @property
    def factored_gap(self) -> sp.Expr:
        constant, factors = factored(self.gap)
        return node(sp.Mul, constant, *(node(sp.Pow, f, sp.Integer(k)) for f, k in factors))

    def _evidently(self) -> Argument:
        if self._depth and any(
            not self._region.signs(r.gap) & r.signs for r in self._statement.domain
        ):
            return "the domain is empty"
        if self._allows_zero and is_zero(self._goal.gap):
            return "the difference of the sides cancels to 0"
        if not self._goal.gap.free_symbols:
            with suppress(Inconclusive):
                if sign_at(self._goal.gap, {}) in self._goal.signs:
                    return "the sign of the difference of the sides is certified"
        if self._region.implies(self._goal):
            return "each factor of the difference of the sides has a known sign"
        return None

    def _by_few_cells(self, effort: Effort = LIGHT) -> Argument:
        domain = tuple(r for r in self._statement.domain if is_algebraic(r.gap))
        if survey(Statement(self._goal, domain), effort).complete:
            return "it holds on every cell of a cylindrical algebraic decomposition"
        return None

    def _by_all_cells(self) -> Argument:
        return self._by_few_cells(FULL)

    def _by_elimination(self) -> Argument:
        option = reductions.solvable(self._statement)
        argument = option and self._follows(reductions.by_elimination(self._statement, *option))
        return argument and f"with {option[1]} eliminated, {argument}" if option else None

    def _by_normal_form(self) -> Argument:
        if self._allows_zero and reduced(self.gap)[1][0].is_zero():
            return "the laws of powers, logarithms and angles cancel the difference of the sides"
        for gap in (self.gap, self.factored_gap):
            if Prover(self._statement.asking(Relation(gap, self._goal.operator))).quickly():
                return "the laws of powers, logarithms and angles make it a matter of algebra"
        return None

    def _by_logarithms(self) -> Argument:
        gap = reductions.without_logarithms(self.gap) or reductions.exponentiated(self.gap)
        if gap is None:
            return None
        argument = self._follows([self._statement.asking(Relation(gap, self._goal.operator))])
        return argument and f"with the logarithms combined, {argument}"

    def _by_angles(self) -> Argument:
        """A constant sum of arcs is 0 if it is small and its sine is 0, which is algebraic."""
        counts = not self.gap.free_symbols and self._allows_zero and reductions.angle_sum(self.gap)
        if not counts:
            return None
        total = sp.Add(*(count * arc for arc, count in counts.items()))
        turns = [turned(*_direction(arc), count) for arc, count in counts.items()]
        small = sign_at(minus(total**2, sp.S.One), {}) < 0
        if small and sign_at(reduce(rotated, turns)[1], {}, DEEPEST) == 0:
            return "the difference is a small angle whose sine is exactly 0"
        return None

    def _by_inverting(self) -> Argument:
        """Take exp or log of an assumed equation, so that a symbol can be eliminated."""
        equations = [r for r in self._statement.assumed if r.operator == "="]
        for equation in () if self._depth else equations:
            gap = self._normal(equation.gap)
            forms = [
                reductions.without_logarithms(gap),
                *reductions.by_logarithms(gap, Region(()).signs),
            ]
            for form in filter(None, forms):
                inverted = self._statement.asking(self._goal, Relation(form, "="))
                if reductions.solvable(inverted) and (argument := self._follows([inverted])):
                    return argument
        return None

    def _by_ideal(self) -> Argument:
        equations = [r.gap for r in self._statement.assumed if r.operator == "="]
        if not (equations and self._allows_zero):
            return None
        trees = reductions.relaxed(
            Relation(self.gap, "="),
            [Relation(self._normal(e), "=") for e in equations],
            self._region,
            True,
        )
        gap, *zeros = (
            sp.numer(sp.together(evaluated(r.gap)))
            for r in (trees.goal, *trees.assumed)
            if r.operator == "="
        )
        with suppress(sp.PolynomialError, sp.polys.polyerrors.BasePolynomialError):
            if zeros and sp.groebner(zeros, *trees.symbols, order="grevlex").contains(gap):
                return "the difference of the sides is a combination of the assumed equations"
        return None

    def _by_relaxation(self) -> Argument:
        if is_algebraic(*self._statement.gaps):
            return None
        domain = [Relation(self._normal(r.gap), r.operator) for r in self._statement.domain]
        for tangents in (False, True):
            goal = Relation(self.gap, self._goal.operator)
            relaxed = reductions.relaxed(goal, domain, self._region, tangents)
            if Prover(relaxed).quickly() or (
                len(relaxed.symbols) < 4 and not tangents and survey(relaxed, FULL).complete
            ):
                return "it follows by algebra from standard bounds on its functions"
        return None

    def _by_induction(self) -> Argument:
        if self._depth and not self._goal.gap.has(sp.Sum, sp.Product):
            return None  # or each step would start an induction of its own
        for counter, (start, _) in self._region.ends.items():
            if counter.is_integer and start.is_Integer and self._goal.gap.has(counter):
                cases = reductions.induction(self._statement, counter, start)
                if cases and self._follows(cases):
                    return f"it follows by induction on {counter}"
        return None

    def _by_cases(self) -> Argument:
        cases = reductions.by_cases(self._statement, self.gap, self._region)
        return "it holds in each case of sign" if cases and self._follows(cases) else None

    def _by_real_numbers(self) -> Argument:
        """Slopes say nothing of whole numbers alone, so claim it for the numbers between too."""
        whole = [symbol for symbol in self._statement.symbols if symbol.is_integer]
        if not whole or self._statement.has(*OPERATIONS) or is_algebraic(self.gap):
            return None
        ends = tuple(
            Relation(symbol, operator, end)
            for symbol in whole
            for operator, end in zip((">=", "<="), self._region.ends.get(symbol, ()), strict=False)
            if end.is_finite
        )
        wider = self._statement.asking(Relation(self.gap, self._goal.operator), *ends)
        return self._follows([wider.substituted({s: sp.Symbol(s.name, real=True) for s in whole})])

    @property
    def _has_slopes(self) -> bool:
        symbols = self.gap.free_symbols
        return bool(symbols) and not (
            any(symbol.is_integer for symbol in symbols) or self._statement.has(*OPERATIONS)
        )

    def _by_derivatives(self) -> Argument:
        """A smooth gap with no slope is constant on each cell, so one point of each settles it."""
        if self._depth > 1 or self._goal.operator != "=" or not self._has_slopes:
            return None
        parts = subtrees(self.gap)
        functions = [p for p in parts if p.is_Function or (p.is_Pow and not p.exp.is_Rational)]
        if not all(isinstance(part, _ANALYTIC) for part in functions):
            return None
        if not self.gap.has(sp.log, sp.atan, sp.asin, sp.erfc):
            return None  # Only these become simpler when differentiated.
        own = Statement(Relation(self.gap, "="))
        domain = tuple(r for r in self._statement.domain if is_algebraic(r.gap))
        implies = Region(domain).implies
        guards = [g for g in own.guards if not (implies(g) and implies(Relation(g.gap, "!=")))]
        inner = [Relation(guard.gap, "!=") for guard in guards if 0 in guard.signs]
        domain += tuple(guards)
        if len(Statement(own.goal, domain).symbols) > 1 and not all(
            map(self._region.implies, inner)
        ):
            return None
        if not is_algebraic(*(relation.gap for relation in domain)):
            return None
        slopes = (sp.diff(evaluated(self.gap), symbol) for symbol in own.symbols)
        if not self._follows(Statement(Relation(s, "="), (*domain, *inner)) for s in slopes):
            return None
        points = list(islice(sample_points(own.symbols, domain, False, LIGHT), 100))
        at_points = (own.substituted({s: formula(v) for s, v in p.items()}) for p in points)
        if len(points) < 100 and self._follows(at_points):
            return "the difference has no slope, and is 0 at a point of each connected piece"
        return None

    def _by_monotonicity(self) -> Argument:
        symbols = sorted(self.gap.free_symbols, key=str)
        if (
            self._goal.operator == "="
            or len(symbols) > 3
            or self._depth > 3
            or not self._has_slopes
        ):
            return None
        ends = {s: self._region.ends.get(s, (-sp.oo, sp.oo)) for s in symbols}
        box = tuple((symbol, *ends[symbol]) for symbol in symbols)

        def holds_on_face(rest: Box, symbol: sp.Symbol, value: sp.Expr) -> bool:
            face = self._statement.asking(self._goal, *relations_of(rest)).substituted(
                {symbol: value}
            )
            return bool(self._follows([face]))

        closed = [(s, end) for s in symbols for end in ends[s] if end.is_finite]
        marks = landmarks(self._statement, self.gap)
        count = self._calculus.cover(
            self.gap, self._goal.signs, box, self._statement.domain, marks, holds_on_face
        )
        if count and all(holds_on_face((), symbol, end) for symbol, end in closed):
            pieces = "the domain" if count == 1 else f"each of {count} pieces of the domain"
            return f"on {pieces}, enclosures and the signs of derivatives fix the sign"
        return None

    def _by_simplifying(self) -> Argument:
        if not self._allows_zero or is_algebraic(self._goal.gap) or self._goal.gap.has(sp.Limit):
            return None
        for part in subtrees(self._goal.gap):
            # SymPy would choose a branch by a rounded value; these raise unless Arb is certain.
            for switch in switches(part):
                if not switch.free_symbols:
                    sign_at(switch, {})
            if isinstance(part, sp.floor | sp.ceiling | sp.Mod) and not part.free_symbols:
                value_at(part, {})
        gap, _ = with_facts(self._goal.gap, self._region)
        simplify = partial(sp.simplify, doit=False)  # Closed forms are checked elsewhere.
        for method in (
            simplify,
            sp.gammasimp,
            lambda tree: simplify(sp.expand_func(tree.rewrite(sp.gamma))),
        ):
            with suppress(Exception):  # SymPy gives up with errors of many kinds.
                if method(gap) == 0:
                    return "SymPy simplifies the difference of the sides to 0"
        return None


def _direction(arc: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """A vector at this angle."""
    if arc is sp.pi:
        return sp.S.NegativeOne, sp.S.Zero
    (operand,) = arc.args
    if isinstance(arc, sp.atan):
        return sp.S.One, operand
    return sp.sqrt(1 - operand**2, evaluate=False), operand
