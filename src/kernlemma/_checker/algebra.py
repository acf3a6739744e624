"""The normal form of a number under some facts: a quotient of polynomials in atoms.

An atom is a symbol, or any tree that no law takes apart. A law is used only where its conditions
are evident from the facts, so a normal form has the value of its tree wherever the facts hold.
"""

import heapq
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from itertools import count

from flint import fmpq, fmpq_mpoly_ctx

from .._base.budget import spend
from .._base.errors import Inconclusive, InputError
from .._expr.arithmetic import infinite
from .._expr.conditions import defined, own_domain
from .._expr.evaluator import Evaluator
from .._expr.logic import ANY, SIGNS, Signs, gap, is_comparison, negation
from .._expr.tree import Expr, alike, exposed, make, number, substitute, subtrees, symbol
from .._numbers.intervals import LINE, Interval
from .._numbers.reals import midpoint
from .goal import Rejected
from .polynomials import Polynomial, Quotient, product, terms
from .signs import AT_LEAST_0, AT_MOST_0, NONZERO, ZERO, Evidence, plus, raised, sign_of, times

# How an operator is taken apart. A law gives None where it does not apply.
LAWS: dict[str, Callable[["Algebra", Expr], Quotient | None]] = {}
# For formulas that compare no numbers, by operator: who learns from one that is a fact, and says
# whether normal forms have changed by it; and who may see that one is true.
LISTENERS: dict[str, Callable[["Algebra", Expr], bool]] = {}
JUDGES: dict[str, Callable[["Algebra", Expr], bool]] = {}


class Full(Rejected):
    """The algebra has no room for another atom."""


class Algebra:
    """Call it on a number for its normal form. Name the trees that will be asked about."""

    def __init__(self, facts: Sequence[Expr], trees: Iterable[Expr] = (), room: int = 16) -> None:
        trees = list(trees)
        parts = subtrees(*facts, *trees, inside=False)
        size = room + sum(
            1 if part.op in ("symbol", "pow") else 3
            for part in parts
            if part.type.kind != "truth" and part.op not in ("number", "add", "mul")
        )
        self._agreed: dict[Hashable, fmpq] = {}
        for attempt in count():
            try:
                self._start(size, facts)
                for tree in trees:
                    self(tree) if tree.type.is_scalar else self.truth(tree)
            except Full:
                size *= 2
                continue
            if not self._revised or attempt > 3:
                break

    def _start(self, size: int, facts: Sequence[Expr]) -> None:
        spend(10 + size / 5)
        # The newest atom comes first in this order, so its equation can always be solved for it.
        self.ring = fmpq_mpoly_ctx.get(("z", size), "lex")
        self.one = self.ring.constant(1)
        self.evidence = Evidence()
        self.atoms: dict[int, Expr] = {}
        self.aliases: dict[int, Expr] = {}  # equal trees for some atoms, that are better to read
        self.roots: dict[int, tuple[Polynomial, int]] = {}  # the radicand and degree of some atoms
        self.equations: list[Polynomial] = []  # each gives a power of one atom
        self.literals: list[Expr] = []  # the facts, once connectives are resolved
        self.clauses: list[Expr] = []  # and those in which several alternatives remain
        self.extensions: dict[type, object] = {}  # what the laws of other kinds of value keep
        self._given: set[Expr] = set()
        self._forms: dict[Expr, Quotient] = {}
        self._families: dict[Hashable, list[tuple[Sequence[Quotient], int]]] = {}
        self._revised = False
        self._outer: Algebra | None = None
        self._inner: Algebra | None = None
        self.assume(*facts)

    def inner(self) -> "Algebra":
        """For the bodies of binders: it has the short facts so far, and atoms of its own."""
        if self._inner is None:
            short = [fact for fact in self.literals if is_comparison(fact) and fact.size < 8]
            short = [f for f in short if not any(part.operator.binds for part in subtrees(f))]
            self._inner = copy(self)
            self._inner._start(max(self.ring.nvars(), 32), short)
            self._inner._outer = self
        return self._inner

    def assume(self, *facts: Expr) -> None:
        """Small facts come first, since they tend to be the conditions of larger ones."""
        order = count()
        waiting: list[tuple[float, int, Expr]] = []
        undecided: list[list[Expr]] = []

        def add(fact: Expr) -> None:
            if not is_comparison(fact):
                self._given.add(alike(fact))
                if fact.op not in ("and", "or", "forall"):
                    self.evidence.absurd |= alike(negation(fact)) in self._given
            for part in fact.args if fact.op == "and" else ():
                add(part)
            sizes = sorted(map(_weight, fact.args)) if fact.op == "or" else [_weight(fact)] * 2
            if fact.op != "and":
                heapq.heappush(waiting, ([0, 0, *sizes][-2] + (fact.op == "or"), next(order), fact))

        def resolve(parts: list[Expr], kept: int) -> None:
            """The last `kept` alternatives are not looked at."""
            seen = parts[: len(parts) - kept]
            known = list(map(self.truth, seen))
            left = [p for p, t in zip(seen, known, strict=True) if t is None] + parts[len(seen) :]
            if True not in known:
                self.evidence.absurd |= not left
                add(left[0]) if len(left) == 1 else undecided.append(left)

        for fact in facts:
            add(fact)
        while waiting:
            while waiting:
                fact = heapq.heappop(waiting)[2]
                if fact.op == "or":
                    resolve(sorted(fact.args, key=_weight), bool(fact.args))
                    continue
                self.literals.append(fact)
                if is_comparison(fact):
                    self.note(self(gap(fact)), SIGNS[fact.op])
                elif fact.op in LISTENERS and LISTENERS[fact.op](self, fact):
                    self._forms.clear()
                    for earlier in filter(is_comparison, self.literals):
                        self.note(self(gap(earlier)), SIGNS[earlier.op])
            pending, undecided = undecided, []
            for parts in pending:
                resolve(parts, 0)
        self.clauses += [make("or", *parts) for parts in undecided]

    def truth(self, formula: Expr) -> bool | None:
        """Whether it holds, if that is evident."""
        if is_comparison(formula):
            signs, wanted = self.signs(gap(formula)), SIGNS[formula.op]
            return True if signs <= wanted else None if signs & wanted else False
        if alike(formula) in self._given:
            return True
        if formula.op in ("and", "or"):
            decisive, found = formula.op == "or", set()
            for part in formula.args:
                found.add(self.truth(part))
                if decisive in found:
                    return decisive
            return None if None in found else not decisive
        if formula.op in ("=", "<=", ">=") and alike(formula.args[0]) == alike(formula.args[1]):
            return True
        if formula.op == "not" and self.truth(formula.args[0]):
            return False
        if formula.op in JUDGES and JUDGES[formula.op](self, formula):
            return True
        return False if alike(negation(formula)) in self._given else None

    def holds(self, *formulas: Expr) -> bool:
        return self.evidence.absurd or all(map(self.truth, formulas))

    def signs(self, expr: Expr) -> Signs:
        """From the shape of the tree, and from its normal form."""
        if expr.value is not None:
            return sign_of(expr.value)
        shape, exponent = ANY, expr.args[1].value if expr.op == "pow" else None
        if expr.op == "mul":
            shape = times(*map(self.signs, expr.args))
        elif expr.op == "add":
            shape = ZERO
            for term in expr.args:
                if (shape := plus(shape, self.signs(term))) == ANY:
                    break
        elif exponent is not None and exponent.q == 1:
            base = self.signs(expr.args[0])
            shape = raised(base, int(exponent.p)) if exponent >= 0 or 0 not in base else ANY
        return shape if len(shape) == 1 else shape & self.sign(self(expr))

    def sign(self, q: Quotient) -> Signs:
        return times(self.evidence.of(q.top), self.evidence.of(q.bottom) - ZERO)

    def note(self, q: Quotient, signs: Signs, derived: bool = False) -> None:
        below = self.evidence.of(q.bottom) - ZERO
        if len(below) == 1 or signs in (ZERO, NONZERO):
            self.evidence.note(q.top, times(signs, below), derived)
        else:
            self.evidence.note(product(q.top, q.bottom), signs, derived)

    def learn(self, expr: Expr) -> Signs:
        """The signs of a tree, noted so that its normal form has them too."""
        signs = self.signs(expr)
        self.note(self(expr), signs, True)
        return signs

    def range(self, q: Quotient) -> Interval:
        return self.evidence.range(q.top) * self.evidence.range(q.bottom).inverse()

    def __call__(self, expr: Expr) -> Quotient:
        if expr not in self._forms:
            spend(4)
            self._forms[expr] = self._form(expr)
            if expr.op not in ("number", "symbol", "add", "mul", "pow"):
                self._describe(expr)
        return self._forms[expr]

    def _form(self, expr: Expr) -> Quotient:
        if expr.value is not None:
            return self.constant(expr.value)
        if expr.op in ("add", "mul"):
            return (self.sum if expr.op == "add" else self.product)(*map(self, expr.args))
        operator = expr.operator
        if expr.op in LAWS:
            return LAWS[expr.op](self, expr) or self.atom(expr)
        if operator.means:
            meaning = operator.means(*expr.args)
            if operator.domain and self.holds(*defined(expr)):
                self.assume(*defined(meaning))
            return self(meaning)
        if operator.parity and self.holds(*own_domain(expr)):
            top = self(expr.args[0]).top
            if top.is_zero() and operator.parity < 0:
                return self.constant(0)
            if not top.is_zero() and top.leading_coefficient() < 0:
                mirrored = self.atom(make(expr.op, self.tree(self.scaled(self(expr.args[0]), -1))))
                return self.scaled(mirrored, operator.parity)
        return self.atom(expr)

    def _describe(self, expr: Expr) -> None:
        """Note what an operator's record says of its value."""
        operator, value = expr.operator, self._forms[expr]
        if (operator.sign_of or operator.range is not LINE) and self.holds(*own_domain(expr)):
            if operator.sign_of:
                self.note(value, self.signs(operator.sign_of(*expr.args)), True)
            for end, signs in (operator.range.low, AT_LEAST_0), (operator.range.high, AT_MOST_0):
                if end.is_finite():
                    self.note(self.sum(value, self.constant(-midpoint(end))), signs, True)

    def atom(self, expr: Expr) -> Quotient:
        """The generator for a tree. Trees whose arguments are equal share one."""
        outer = exposed(expr)
        inner = expr.args[: len(expr.args) - len(outer)]
        if expr.operator.binds:
            inner = (substitute(inner[0], {inner[1].name: symbol("`", inner[1].type)}),)
        numbers = [self(arg) for arg in outer if arg.type.is_scalar and not infinite(arg)]
        others = (None if a.type.is_scalar and not infinite(a) else alike(a) for a in outer)
        family = self._families.setdefault((expr.op, expr.name, *map(alike, inner), *others), [])
        for args, index in family:
            if all(map(self.equal, args, numbers)):
                return Quotient(self.ring.gen(index), self.one)
        span, same_sign = self._enclosure(expr, numbers), None
        if expr.operator.sign_of and self.holds(*own_domain(expr)):
            same_sign = product(*self(expr.operator.sign_of(*expr.args)))
        index = self.ring.nvars() - 1 - len(self.atoms)
        if index < 0:
            raise Full("there are too many atoms")
        family.append((numbers, index))
        self.atoms[index], self.evidence.ranges[index] = expr, span
        if same_sign is not None:
            self.evidence.same_sign[index] = same_sign
        if expr.type.kind == "integer":
            self.evidence.whole.add(index)
        return Quotient(self.ring.gen(index), self.one)

    def _enclosure(self, expr: Expr, args: Sequence[Quotient]) -> Interval:
        operator = expr.operator
        if ("interval" in operator.values or expr.op == "root") and self.holds(*own_domain(expr)):
            with suppress(Inconclusive, InputError):
                if expr.op == "root":
                    return Evaluator({}, "interval")(expr)
                if len(args) == len(expr.args):
                    return operator.values["interval"](*map(self.range, args)) & operator.range
        return LINE

    def index(self, p: Polynomial) -> int | None:
        """The generator that a polynomial is, if it is one."""
        if len(p) == 1 and p.total_degree() == 1 and p.leading_coefficient() == 1:
            return terms(p)[0][1][0][0]
        return None

    def relate(self, equation: Polynomial) -> None:
        """A polynomial that is 0, whose leading term is a power of one atom."""
        if equation not in self.equations:
            self.equations.append(equation)

    def agree(self, key: Hashable, value: fmpq, join: Callable[[fmpq, fmpq], fmpq]) -> fmpq:
        """The choice that serves every tree, such as x^(1/6) for both x^(1/2) and x^(1/3)."""
        before = self._agreed.get(key)
        after = self._agreed[key] = value if before is None else join(before, value)
        algebra = self if before is not None and after != before else None
        while algebra:
            algebra._revised, algebra = True, algebra._outer
        return after

    def reduced(self, p: Polynomial) -> Polynomial:
        for equation in reversed(self.equations):
            spend(0.2 + len(p) * len(equation) / 100)
            p %= equation
        return p

    def equal(self, p: Quotient, q: Quotient) -> bool:
        return self.reduced(product(p.top, q.bottom) - product(q.top, p.bottom)).is_zero()

    def quotient(self, top: Polynomial, bottom: Polynomial | None = None) -> Quotient:
        """The bottom must not be 0 where the facts hold."""
        if bottom is None or bottom.is_one():
            return Quotient(self.reduced(top), self.one)
        for reducing in (True, False):
            spend(1 + (len(top) + len(bottom)) * (1 + int(bottom.total_degree())) / 50)
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
            if not (reducing and self.equations):
                break
            top = self.reduced(top)
        return Quotient(top, bottom)

    def constant(self, value: fmpq | int) -> Quotient:
        return Quotient(self.ring.constant(value), self.one)

    def scaled(self, q: Quotient, scale: fmpq | int) -> Quotient:
        return Quotient(q.top * scale, q.bottom) if scale else self.constant(0)

    def sum(self, *parts: Quotient) -> Quotient:
        top, bottom = self.ring.constant(0), self.one
        for part in parts:
            if part.bottom == bottom:
                top += part.top
            else:
                common = bottom.gcd(part.bottom)
                more = part.bottom / common
                top = product(top, more) + product(part.top, bottom / common)
                bottom = product(bottom, more)
        return self.quotient(top, bottom)

    def product(self, *parts: Quotient) -> Quotient:
        found = self.constant(1)
        for part in parts:
            found = self.quotient(product(found.top, part.top), product(found.bottom, part.bottom))
        return found

    def power(self, q: Quotient, exponent: int) -> Quotient:
        """For a negative exponent, the base must not be 0 where the facts hold."""
        if exponent < 0:
            if q.top.is_zero():  # Then the facts hold nowhere.
                self.evidence.absurd = True
                return q
            self.evidence.note(q.top, NONZERO, True)
            return self.power(self.quotient(q.bottom, q.top), -exponent)
        if exponent < 2:
            return q if exponent else self.constant(1)
        half = self.power(q, exponent // 2)
        return self.product(half, half, *[q] * (exponent % 2))

    def tree(self, q: Quotient | Polynomial) -> Expr:
        """A tree that has this normal form."""
        if isinstance(q, Quotient):
            return self.tree(q.top) / self.tree(q.bottom)
        parts = [
            make(
                "mul",
                number(c),
                *(self.aliases.get(i, self.atoms[i]) ** e for i, e in reversed(powers)),
            )
            for c, powers in terms(q)
        ]
        return make("add", *parts)


def _weight(fact: Expr) -> int:
    """Its size; but the sign of a sine may need a larger fact, on its angle."""
    parts = subtrees(*fact.args, inside=False)
    return fact.size + 50 * any(part.op in ("sin", "cos", "tan", "cot") for part in parts)
