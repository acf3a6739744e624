"""What some facts say of the random variables in a tree: laws, independence and growth.

A random sequence is taken to go on below index 0 in the same way, where no statement can look.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum

from .._expr.arithmetic import infinite
from .._expr.laws import Named
from .._expr.probability import LAW_FACTS
from .._expr.tree import Expr, make, subtrees

Holds = Callable[[Expr], bool]


def variables(*trees: Expr) -> list[Expr]:
    """Random symbols and terms of random sequences. A bound index stands for all terms."""

    def visit(part: Expr, bound: frozenset[str]) -> Iterator[Expr]:
        if not part.type.random:
            return
        fixed = part.op == "index" and not (part.args[1].type.random or part.args[1].free & bound)
        if part.op == "symbol" or (fixed and part.args[0].op == "symbol"):
            yield part
            return
        inner = bound | {part.args[1].name} if part.operator.binds else bound
        for arg in part.args:
            yield from visit(arg, inner)

    return list(dict.fromkeys(x for tree in trees for x in visit(tree, frozenset())))


def owner(variable: Expr) -> Expr:
    return variable.args[0] if variable.op == "index" else variable


def overlap(x: Expr, y: Expr) -> bool:
    return x == y or owner(x) == y or x == owner(y)


class Growth(IntEnum):
    """In the size of the variables with named laws. All but the last have a mean."""

    BOUNDED, LINEAR, POLYNOMIAL, EXPONENTIAL, UNKNOWN = range(5)


# These grow no faster than their arguments, and those no faster than a product of them.
_LIKE_A_SUM = {"add", "abs", "max", "min", "sum", "maximum", "minimum", "floor", "ceil", "sqrt"}
_LIKE_A_SUM |= {"piecewise", "transpose", "tr", "norm", "fro", "entry", "entries", "diag"}
_LIKE_A_PRODUCT = {"mul", "matmul", "dot", "hadamard"}


class Model:
    def __init__(self, facts: Iterable[Expr]) -> None:
        self.laws: dict[Expr, Named] = {}
        self.iid: set[Expr] = set()
        self.termwise: set[Expr] = set()  # sequences of independent terms
        self.open: set[Expr] = set()  # whose means are assumed to exist
        self._reach: dict[tuple[Expr, Expr], Expr] = {}
        self._apart: dict[Expr, set[Expr]] = {}
        self._groups: list[tuple[Expr, ...]] = []
        for fact in facts:
            if not fact.operator.averages or fact.args[0].op not in ("symbol", "index"):
                continue
            x, *rest = fact.args
            if fact.op in LAW_FACTS and not any(p.type.random for p in rest):
                self.laws[x] = Named(LAW_FACTS[fact.op], tuple(rest))
            elif fact.op in ("is_iid", "is_independent"):
                self.termwise.add(x)
                self.iid.update([x] * (fact.op == "is_iid"))
            elif fact.op == "is_open":
                self.open.add(x)
            elif fact.op == "is_driven":
                self._reach[x, rest[0]] = rest[1]
            elif fact.op == "is_apart":
                self._apart[x] = set(rest)
            elif fact.op == "independent":
                self._groups.append(fact.args)

    def law(self, variable: Expr) -> Named | None:
        return self.laws.get(owner(variable))

    def names_a_law(self, expr: Expr) -> bool:
        return any(map(self.law, variables(expr)))

    def terms(self, expr: Expr) -> list[Expr]:
        """Those of independent sequences."""
        return [x for x in variables(expr) if x.op == "index" and owner(x) in self.termwise]

    def support(self, x: Expr) -> list[Expr]:
        """What holds almost surely of a number with a named law."""
        named = self.law(x)
        if not named or not x.type.is_scalar:
            return []
        (low, high), weak = named.ends, "=" * named.law.whole
        found = [
            make(f"{op}{weak}", x, e) for op, e in ((">", low), ("<", high)) if not infinite(e)
        ]
        return found + [make("=", x**2, 1)] * (named.name == "rademacher")

    def independent(self, some: Sequence[Expr], others: Sequence[Expr], holds: Holds) -> bool:
        """Whether two families of variables are. One that is apart from the rest drops out."""
        if any(overlap(x, y) for x in some for y in others):
            return False
        if not (some and others):
            return True
        every = [*some, *others]
        for x in every:
            if self._alone(x, [y for y in every if y != x], holds):
                left = ([y for y in family if y != x] for family in (some, others))
                return self.independent(*left, holds)  # type: ignore[call-arg, arg-type]
        for group in self._groups:
            places = [[x if x in group else owner(x) for x in family] for family in (some, others)]
            if {*places[0], *places[1]} <= set(group) and not set(places[0]) & set(places[1]):
                return True
        return False

    def _alone(self, x: Expr, rest: Sequence[Expr], holds: Holds) -> bool:
        own = owner(x)

        def is_apart(y: Expr) -> bool:
            if own in self.termwise and x.op == y.op == "index":
                if owner(y) == own:
                    return holds(make("!=", x.args[1], y.args[1]))
                if reach := self._reach.get((owner(y), own)):
                    return holds(x.args[1] > y.args[1] + reach)
            return owner(y) in self._apart.get(own, ())

        return all(map(is_apart, rest))

    def growth(self, expr: Expr, holds: Holds) -> Growth:
        """A variable whose law is open counts as bounded: its means are assumed to exist."""
        named = [law for x in variables(expr) if (law := self.law(x))]
        unbounded = [law for law in named if any(map(infinite, law.ends))]
        known = all(self.law(x) or owner(x) in self.open for x in variables(expr))
        if known and not unbounded and all(law.law.whole for law in named):
            return Growth.BOUNDED
        if expr.op in ("symbol", "index"):
            is_fixed = not any(index.type.random for index in expr.args[1:])
            return Growth(bool(unbounded)) if known and is_fixed else Growth.UNKNOWN
        span = expr.operator.range
        if span.low.is_finite() and span.high.is_finite():
            return Growth.BOUNDED
        parts = [arg for arg in expr.args if arg.type.kind != "truth"]
        if expr.operator.binds and any(infinite(end) or end.type.random for end in parts[2:]):
            return Growth.UNKNOWN
        each = [self.growth(arg, holds) for arg in parts]
        most, first = max(each), expr.args[0]
        raised = most and max(most, Growth.POLYNOMIAL)
        if expr.op in _LIKE_A_SUM:
            return most
        if expr.op in _LIKE_A_PRODUCT:
            return Growth(raised if sum(map(bool, each)) > 1 else most)
        fixed = expr.op in ("pow", "matpow") and not expr.args[1].type.random
        if expr.op == "prod" or (fixed and holds(expr.args[1] >= 0)):
            return Growth(raised)
        if expr.op == "exp" and (not most or holds(first <= 0)):
            return Growth.BOUNDED
        if expr.op == "exp" and most == Growth.LINEAR and all(law.law.light for law in named):
            return Growth.EXPONENTIAL
        if expr.op in ("log", "pow") and (fixed or expr.op == "log") and self._away(first, holds):
            if expr.op == "pow":
                return Growth.BOUNDED if holds(expr.args[1] <= 0) else Growth(raised)
            return most if most == Growth.UNKNOWN else min(most, Growth.LINEAR)
        if expr.op == "pow" and not first.type.random and holds(first > 0):
            return self.growth(make("exp", expr.args[1] * make("log", first)), holds)
        if expr.operator.means:
            return self.growth(expr.operator.means(*expr.args), holds)
        return Growth.UNKNOWN

    def _away(self, expr: Expr, holds: Holds) -> bool:
        """Whether it is at least some positive constant."""
        ends = [law.ends[0] for x in variables(expr) if (law := self.law(x))]
        fixed = [p for p in subtrees(expr, *ends) if p.type.is_scalar and not p.type.random]
        candidates = [c for c in fixed if c.op in ("number", "symbol", "add") and not infinite(c)]
        return any(holds(make("and", c > 0, expr >= c)) for c in [make("mul"), *candidates[:8]])
