"""The normal form of means: by linearity, independence and the table of laws.

What is left are means of monomials that do not factor, each of which is known to exist. A mean
that cannot be taken apart in this way stays whole.
"""

from collections.abc import Collection, Iterator
from itertools import combinations

from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import defined
from .._expr.logic import TRUE, is_comparison, negation
from .._expr.probability import MEANS, indicator, mean, outer
from .._expr.sequences import FOLDS, term_at
from .._expr.shapes import is_matrix
from .._expr.tree import Expr, make, replace, substitute, subtrees
from .context import Context, Factors, MayDiverge, multiplied
from .events import by_indicators, event_of, without_implied
from .named import by_a_law, is_fixed
from .variables import overlap, owner, variables
from .vectors import Vectors
from .wick import Term, multiplied_out, spreads


def has_means(*trees: Expr) -> bool:
    return any(part.op in (*MEANS, "has_mean") for part in subtrees(*trees))


class Means:
    """Call it on a tree. With `densities`, what the table lacks becomes a sum or an integral."""

    def __init__(self, densities: bool = False, centred: Collection[Expr] = ()) -> None:
        self.densities = densities
        self.centred = centred  # variables whose second moments are written with Var and Cov
        self._done: dict[tuple[Expr, tuple[Expr, ...]], Expr] = {}

    def __call__(self, expr: Expr, at: Context) -> Expr:
        if not has_means(expr):
            return expr
        if expr.op in ("and", "or"):  # Each part matters only if those before it left it open.
            parts = []
            for arg in expr.args:
                parts.append(part := self(arg, at))
                if is_comparison(part) and not part.type.random:
                    at = at.inside(part if expr.op == "and" else negation(part))
            return make(expr.op, *parts)
        if expr.operator.binds:
            k, rest = at.new(expr.args[1]), [self(arg, at) for arg in expr.args[2:]]
            ends = zip((">=", "<="), rest if expr.op in FOLDS else (), strict=False)
            inner = at.inside(*(make(op, k, end) for op, end in ends if is_fixed(end)), variable=k)
            return make(expr.op, self(term_at(expr, k), inner), k, *rest)
        whole = make(expr.op, *(self(arg, at) for arg in expr.args))
        pending = len(at.conditions)
        try:
            return self._average(whole, at) if expr.op in (*MEANS, "has_mean") else whole
        except MayDiverge:
            del at.conditions[pending:]
            return whole

    def _average(self, expr: Expr, at: Context) -> Expr:
        x, y = expr.args[0], expr.args[-1]
        if expr.op == "has_mean":
            # A named law is not bent to fit the domain of what is averaged.
            if not all(self._surely(c, at) for c in defined(x) if at.model.names_a_law(c)):
                raise MayDiverge
            if not at.is_tame(x):
                self.mean(x, at)
            return TRUE
        if expr.op in ("E", "P"):
            body = indicator(x) if expr.op == "P" else x
            self._note(body, value := at.tidied(self.mean(body, at)), at)
            return value
        if is_matrix(x) and [x] == [y] == variables(x):
            return Vectors(self, at).covariance(x, y) or expr
        value = at.tidied(self.mean(outer(x, y), at) - outer(self.mean(x, at), self.mean(y, at)))
        if x == y and not is_matrix(x) and has_means(value):
            at.note(value >= 0)
        return value

    def _surely(self, condition: Expr, at: Context) -> bool:
        if condition.op == "forall":
            return self._surely(term_at(condition, at.new(condition.args[1])), at)
        if not condition.type.random or at.holds(condition):
            return True
        if condition.op == "or" and not condition.args[0].type.random:
            rest = make("or", *condition.args[1:])
            return self._surely(rest, at.inside(negation(condition.args[0])))
        return at.holds(make("=", self.mean(indicator(condition), at), 1))

    def _note(self, body: Expr, value: Expr, at: Context) -> None:
        """The mean of a number has its sign."""
        if is_matrix(body) or not has_means(value):
            return
        if event_of(body):
            at.note(value >= 0, value <= 1)
        elif op := next((o for o in (">", ">=", "<", "<=") if at.holds(make(o, body, 0))), None):
            at.note(make(op, value, 0))

    def mean(self, body: Expr, at: Context) -> Expr:
        if not body.type.random:
            return body
        if spreads(body):
            return make("add", *(self._summed(term, at) for term in multiplied_out(body, at.new)))
        parts = at.monomials(by_indicators(body, at))
        return make("add", *(c * self._monomial(each, at) for c, each in parts))

    def _summed(self, term: Term, at: Context) -> Expr:
        """A sum as if its index met no other, with a correction at each place where it does."""
        if not term.ranges:
            if any(letter.type.random for letter in term.letters):
                return self._by_cases(term.summand, at) or Vectors(self, at).mean(term)
            return self.mean(make("mul", *term.numbers), at) * term._replace(numbers=()).summand
        (k, low, high), inner = term.ranges[0], term._replace(ranges=term.ranges[1:])
        places = list(dict.fromkeys(_meetings(term, at)))
        apart = at.inside(k >= low, k <= high, *(make("!=", k, p) for p in places), variable=k)
        usual = self._summed(inner, apart)
        is_multiple = k.name not in usual.free and at.holds(high - low + 1 >= 0)
        found = (high - low + 1) * usual if is_multiple else make("sum", usual, k, low, high)
        for i, p in enumerate(places):
            counts = [p >= low, p <= high, *(make("!=", p, other) for other in places[:i])]
            if not any(at.holds(negation(c)) for c in counts):
                counts = [c for c in counts if not at.holds(c)]
                there = self._summed(inner.at(k, p), at.inside(*counts))
                change = there - substitute(usual, {k.name: p})
                found += indicator(make("and", *counts)) * change if counts else change
        return found

    def _by_cases(self, body: Expr, at: Context) -> Expr | None:
        """Where it is open whether two terms of an independent sequence are the same."""
        for x, y in combinations(at.model.terms(body), 2):
            same, merged = make("=", x.args[1], y.args[1]), replace(body, y, x)
            if owner(x) == owner(y) and merged != body and not at.holds(negation(same)):
                if at.holds(same):
                    return self.mean(merged, at)
                there = self.mean(merged, at.inside(same))
                elsewhere = self.mean(body, at.inside(negation(same)))
                return indicator(same) * there + (1 - indicator(same)) * elsewhere
        return None

    def _monomial(self, factors: Factors, at: Context) -> Expr:
        """The product of the means of its independent groups of factors."""
        factors = without_implied(factors, at)
        if spreads(multiplied(factors)):
            return self.mean(multiplied(factors), at)
        if undecided := self._by_cases(multiplied(factors), at):
            return undecided
        groups: list[Factors] = []
        for factor in factors:
            near = [group for group in groups if _share(factor[0], multiplied(group))]
            joined = [f for f in factors if f == factor or any(f in group for group in near)]
            groups = [*(group for group in groups if group not in near), joined]

        def is_apart(group: Factors) -> bool:
            others = multiplied([factor for factor in factors if factor not in group])
            return at.independent(variables(multiplied(group)), variables(others))

        groups = list(filter(is_apart, groups))
        groups.append([f for f in factors if not any(f in group for group in groups)])
        return make("mul", *(self._block(group, at) for group in groups if group))

    def _block(self, factors: Factors, at: Context) -> Expr:
        """The mean of a monomial that does not factor."""
        exponent = make("add", *(n * base.args[0] for base, n in factors if base.op == "exp"))
        rest = multiplied([factor for factor in factors if factor[0].op != "exp"])
        body = rest * make("exp", exponent) if exponent != ZERO else rest
        if (body, at.facts) in self._done:
            return self._done[body, at.facts]
        pending = len(at.conditions)
        found = (
            Vectors(self, at).of_entries(factors)
            or by_a_law(body, at, self.mean, self.densities)
            or self._by_terms(body, at)
            or self.atom(body, at)
        )
        if len(at.conditions) == pending:
            self._done[body, at.facts] = found
        return found

    def _by_terms(self, body: Expr, at: Context) -> Expr | None:
        """The mean of a product over independent terms."""
        product = _as_a_product(body, at)
        if not product or not is_fixed(*product[0].args[2:]):
            return None
        (term, k, low, high), is_complement = product[0].args, product[1]
        own = variables(term)
        if at.model.terms(term) != own or any(x.args[1] != k for x in own):
            return None
        if not all(
            at.independent([owner(x)], list(map(owner, own[:i]))) for i, x in enumerate(own)
        ):
            return None
        factor = self.mean(term, at.inside(k >= low, k <= high, variable=k))
        is_power = k.name not in factor.free and at.holds(high - low + 1 >= 0)
        found = factor ** (high - low + 1) if is_power else make("prod", factor, k, low, high)
        return 1 - found if is_complement else found

    def atom(self, body: Expr, at: Context) -> Expr:
        if not at.is_tame(body):
            raise MayDiverge
        body = at.familiar(at.renumbered(body))
        at, factors = at.widest(body), body.args if body.op == "mul" else (body,)
        pair = body.args[:1] * 2 if body.op == "pow" and body.args[1].value == 2 else factors
        is_pair = len(pair) == 2 and {*pair} == {*variables(body)} and not is_matrix(body)
        if is_pair and all(owner(x) in self.centred for x in pair):
            spread = make("Var", pair[0]) if body.op == "pow" else make("Cov", *pair)
            at.note(*[spread >= 0] * (body.op == "pow"))
            return spread + self.atom(pair[0], at) * self.atom(pair[1], at)
        events = [event for factor in factors if (event := event_of(factor))]
        if len(events) == len(factors):
            body = indicator(make("and", *events))
        found = make("P", body.args[1]) if event_of(body) else mean(body)
        if at.is_tame(body):
            self._note(body, found, at)
        return found


def _share(a: Expr, b: Expr) -> bool:
    return any(overlap(x, y) for x in variables(a) for y in variables(b))


def _meetings(term: Term, at: Context) -> Iterator[Expr]:
    """The values of the first index at which it picks a term that stands there anyway."""
    k, later = term.ranges[0][0], {j.name for j, _, _ in term.ranges[1:]}
    entries = [x for x in at.model.terms(term.summand) if not x.free & later]
    for x in (x for x in entries if k.name in x.free):
        for y in (y for y in entries if owner(y) == owner(x) and k.name not in y.free):
            place = at.simplified(y.args[1] + k - x.args[1])
            if k.name not in place.free and place.type.kind == "integer":
                yield place


def _as_a_product(body: Expr, at: Context) -> tuple[Expr, bool] | None:
    """A `prod` with a new variable, and whether the body is 1 minus that rather than that."""
    base, times = body.args if body.op == "pow" else (body, ONE)
    if base.op == "prod" and times.value in range(1, 99):
        k = at.new(base.args[1])
        return make("prod", term_at(base, k) ** times, k, *base.args[2:]), False
    if body.op == "exp" and (parts := at.monomials(body.args[0])):
        sums = [(c, multiplied(factors)) for c, factors in parts]
        first = sums[0][1]
        if all(s.op == "sum" and s.args[2:] == first.args[2:] for _, s in sums):
            k = at.new(first.args[1])
            term = make("exp", make("add", *(c * term_at(s, k) for c, s in sums)))
            return make("prod", term, k, *first.args[2:]), False
    event = event_of(body)
    if event and event.op in (">", ">=") and event.args[0].op in ("maximum", "minimum"):
        fold, c = event.args
        if is_fixed(c, *fold.args[2:]) and at.holds(fold.args[2] <= fold.args[3]):
            k, some = at.new(fold.args[1]), fold.op == "maximum"
            each = make(event.op, term_at(fold, k), c)
            return make(
                "prod", indicator(negation(each) if some else each), k, *fold.args[2:]
            ), some
    return None
