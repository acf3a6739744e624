"""The facts at one place inside a formula, and polynomials in what is random there."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from .._expr.arithmetic import ONE, ZERO
from .._expr.logic import SIGNS, gap, implies, is_comparison
from .._expr.tree import Expr, Type, fresh, make, number, substitute, symbol
from .._expr.tree import replace as replaced
from .algebra import Algebra
from .goal import Rejected
from .polynomials import Monomial, Polynomial, Quotient, factors, generators, monomial, terms
from .signs import sign_of
from .variables import Growth, Model, owner, variables

Factors = list[tuple[Expr, int]]  # with their exponents
Varies = Callable[[Expr], bool]


class MayDiverge(ValueError):
    """A mean is not known to exist."""


def is_random(expr: Expr) -> bool:
    return expr.type.random


def multiplied(parts: Factors) -> Expr:
    return make("mul", *(base**exponent for base, exponent in parts))


@dataclass(frozen=True)
class Context:
    model: Model
    facts: tuple[Expr, ...]
    taken: set[str]  # the names in use
    conditions: list[Expr] = field(default_factory=list)  # which are still to be proved
    signs: list[Expr] = field(default_factory=list)  # that are known of the means that were met
    outer: "Context | None" = None
    variable: Expr | None = None  # that is bound here
    _seen: list[Expr] = field(default_factory=list)
    _algebras: dict[tuple[Expr, ...], Algebra] = field(default_factory=dict)

    def inside(self, *facts: Expr, variable: Expr | None = None) -> "Context":
        return replace(self, facts=self.facts + facts, outer=self, variable=variable)

    def widest(self, expr: Expr) -> "Context":
        """The outermost place at which its symbols mean what they do here."""
        is_bound = self.variable and self.variable.name in expr.free
        return self.outer.widest(expr) if self.outer and not is_bound else self

    def new(self, like: Expr, type: Type | None = None) -> Expr:
        name = fresh(like.name if like.name.isalnum() else "k", self.taken)
        self.taken.add(name)
        return symbol(name, type or like.type)

    def closure(self, formula: Expr) -> Expr:
        """What it says from outside, that a formula holds here."""
        if not self.outer:
            return formula
        formula = implies(self.facts[len(self.outer.facts) :], formula)
        return self.outer.closure(
            make("forall", formula, self.variable) if self.variable else formula
        )

    def require(self, *conditions: Expr) -> None:
        self.conditions.extend(map(self.closure, conditions))

    def note(self, *facts: Expr) -> None:
        self.signs.extend(map(self.closure, facts))

    def independent(self, some: Sequence[Expr], others: Sequence[Expr]) -> bool:
        return self.model.independent(some, others, self.holds)

    def is_tame(self, expr: Expr) -> bool:
        """Whether its growth shows that it has a mean."""
        return self.model.growth(expr, self.holds) != Growth.UNKNOWN

    def _near(self, *trees: Expr) -> tuple[Expr, ...]:
        """The facts that bear on these trees."""
        support = [fact for x in variables(*trees) for fact in self.model.support(x)]
        free = frozenset().union(*(tree.free for tree in (*trees, *support)))
        for _ in range(2):
            near = [fact for fact in self.facts if fact.free & free]
            free = free.union(*(fact.free for fact in near))
        return *near, *support

    def algebra(self, *trees: Expr) -> Algebra:
        """One that has served before, if the trees fit into it."""
        facts = self._near(*trees)
        with suppress(KeyError, Rejected):
            algebra = self._algebras[facts]
            for tree in trees:
                algebra(tree) if tree.type.is_scalar else algebra.truth(tree)
            if not algebra._revised:
                return algebra
        self._algebras[facts] = Algebra(facts, trees, room=10)
        return self._algebras[facts]

    def holds(self, formula: Expr) -> bool:
        if is_comparison(formula) and (value := gap(formula).value) is not None:
            return sign_of(value) <= SIGNS[formula.op]
        return self.algebra(formula).holds(formula)

    def simplified(self, expr: Expr) -> Expr:
        algebra = self.algebra(expr)
        return algebra.tree(algebra(expr))

    def tidied(self, expr: Expr) -> Expr:
        return (
            min(self.simplified(expr), expr, key=lambda e: e.size) if expr.type.is_scalar else expr
        )

    def familiar(self, expr: Expr) -> Expr:
        """A tree of the same value that was met before, so that equal means are written alike."""
        if expr.args and expr.type.is_scalar and expr not in self._seen:
            for known in self._seen:
                if known.free == expr.free and {*variables(known)} == {*variables(expr)}:
                    algebra = self.algebra(known, expr)
                    if algebra.equal(algebra(known), algebra(expr)):
                        return known
            self._seen.append(expr)
        return expr

    def renumbered(self, expr: Expr) -> Expr:
        """A tree of the same law, with distinct terms of an iid sequence as its first few."""
        for sequence in dict.fromkeys(
            owner(x) for x in variables(expr) if owner(x) in self.model.iid
        ):
            entries = [x for x in variables(expr) if owner(x) == sequence]
            others = [x for x in variables(expr) if x not in entries]
            if sequence in entries or not self.independent([sequence], others):
                continue
            if all(self.independent([x], entries[:i]) for i, x in enumerate(entries)):
                marks, marked = [self.new(symbol("W"), x.type) for x in entries], expr
                for x, mark in zip(entries, marks, strict=True):
                    marked = replaced(marked, x, mark)
                if sequence not in map(owner, variables(marked)):
                    first = {x.name: make("index", sequence, i) for i, x in enumerate(marks, 1)}
                    expr = substitute(marked, first)
        return expr

    def sign(self, expr: Expr) -> int:
        """1 or -1 if that is evident, and otherwise 0."""
        return 1 if self.holds(expr > 0) else -1 if self.holds(expr < 0) else 0

    def monomials(self, expr: Expr, varies: Varies = is_random) -> list[tuple[Expr, Factors]]:
        """Coefficients that do not vary, times factors that do. They add up to the number."""
        algebra = self.algebra(expr)
        top, bottom = algebra(expr)
        moving = {index for index, atom in algebra.atoms.items() if varies(atom)}
        scale, parts = factors(bottom)
        fixed, divisor = algebra.one * scale, algebra.one
        for factor, times in parts:
            if moving & set(generators(factor)):
                divisor *= factor**times
            else:
                fixed *= factor**times
        groups: dict[tuple[Monomial, bool], Polynomial] = {}
        for is_rest, part in enumerate(divmod(top, divisor)):
            for c, powers in terms(part):
                own = tuple(p for p in powers if p[0] in moving)
                rest = c * monomial(top, tuple(p for p in powers if p[0] not in moving))
                groups[own, bool(is_rest)] = groups.get((own, bool(is_rest)), 0 * top) + rest
        found = []
        for (own, is_rest), coefficient in groups.items():
            ratio = algebra.quotient(monomial(top, own), divisor if is_rest else None)
            (above, up), (below, down) = map(factors, ratio)
            each = [(algebra.tree(f), m) for f, m in up] + [(algebra.tree(f), -m) for f, m in down]
            size = algebra.tree(Quotient(*algebra.quotient(coefficient, fixed)))
            size *= number(above / below) * multiplied([f for f in each if not varies(f[0])])
            each = sorted((f for f in each if varies(f[0])), key=lambda f: str(f[0]))
            found.append((size, each))
        return sorted(found, key=lambda term: (not term[1], str(term[1])))

    def line(self, expr: Expr, x: Expr, varies: Varies) -> tuple[Expr, Expr] | None:
        """The slope and intercept of what is affine in x."""
        parts = {multiplied(each): c for c, each in self.monomials(expr, varies)}
        return (parts.get(x, ZERO), parts.get(ONE, ZERO)) if parts.keys() <= {x, ONE} else None
