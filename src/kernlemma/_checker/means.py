"""The normal form of means: by linearity, independence and the table of laws.

What is left are means of monomials that do not factor. Each is checked to exist, for the variables
with named laws; for those whose law is open, that is assumed. A mean that cannot be taken apart in
this way stays whole.
"""

from collections.abc import Collection, Iterator
from itertools import combinations, permutations

from .._expr.arithmetic import ONE, ZERO, infinite
from .._expr.conditions import defined, required
from .._expr.laws import Named
from .._expr.logic import SIGNS, TRUE, branches, gap, is_comparison, negation
from .._expr.probability import MEANS, indicator, mean, outer
from .._expr.shapes import is_matrix, shape
from .._expr.tree import INTEGER, REAL, Expr, make, replace, substitute, subtrees, symbol
from .context import Context, Factors, multiplied
from .moments import Integration, NotInTable, points
from .variables import Growth, overlap, owner, variables
from .wick import Term, contracted, multiplied_out, plain, spreads


class MayDiverge(ValueError):
    pass


def has_means(*trees: Expr) -> bool:
    return any(part.op in (*MEANS, "has_mean") for part in subtrees(*trees))


def _zero(like: Expr) -> Expr:
    return make("zeros", *shape(like)) if is_matrix(like) else ZERO


def _tidied(expr: Expr, at: Context) -> Expr:
    return min(at.simplified(expr), expr, key=lambda e: e.size) if expr.type.is_scalar else expr


def _event(expr: Expr) -> Expr | None:
    """The event of which it is the indicator."""
    return expr.args[1] if expr.op == "piecewise" and expr == indicator(expr.args[1]) else None


def _without_implied(factors: Factors, at: Context) -> Factors:
    """Each indicator once, and none of u >= c beside one of u with a higher bound."""
    kept = [(base, 1 if times > 0 and _event(base) else times) for base, times in factors]
    bounds = {
        (base, 1): e for base, n in kept if n == 1 and (e := _event(base)) and e.op in (">", ">=")
    }
    for (strong, e), (weak, f) in permutations(bounds.items(), 2):
        if e.args[0] == f.args[0] and strong in kept and weak in kept:
            if at.holds(make(">" if (e.op, f.op) == (">=", ">") else ">=", e.args[1], f.args[1])):
                kept.remove(weak)
    return kept


class Means:
    """Call it on a tree. With `densities`, what the table lacks becomes a sum or an integral."""

    def __init__(self, densities: bool = False, centred: Collection[Expr] = ()) -> None:
        self.densities = densities
        self.centred = centred  # variables whose second moments are written with Var and Cov
        self.signs: list[Expr] = []  # of the means that were met
        self._seen: list[Expr] = []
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
            body, old, *rest = expr.args
            k, rest = at.new(old), [self(arg, at) for arg in rest]
            ends = rest if expr.op in ("sum", "prod", "maximum", "minimum") else []
            bounds = [make(op, k, e) for op, e in zip((">=", "<="), ends, strict=False)]
            inner = at.inside(
                *(b for b in bounds if not (infinite(b.args[1]) or b.type.random)), variable=k
            )
            return make(expr.op, self(substitute(body, {old.name: k}), inner), k, *rest)
        args = [self(arg, at) for arg in expr.args]
        whole, pending = make(expr.op, *args), len(at.conditions)
        try:
            return self._average(whole, at) if expr.op in (*MEANS, "has_mean") else whole
        except MayDiverge:
            del at.conditions[pending:]
            return whole

    def _average(self, expr: Expr, at: Context) -> Expr:
        x, y = expr.args[0], expr.args[-1]
        if expr.op == "has_mean":
            self._refuse_undefined(x, at)
            if at.model.growth(x, at.holds) == Growth.UNKNOWN:
                self.mean(x, at)
            return TRUE
        if expr.op in ("E", "P"):
            body = indicator(x) if expr.op == "P" else x
            self._note(body, value := _tidied(self.mean(body, at), at), at)
            return value
        if is_matrix(x) and variables(x, y) == [x] == [y] and not at.model.law(x):
            return self._covariance(x, y, at) or expr
        value = self.mean(outer(x, y), at) - outer(self.mean(x, at), self.mean(y, at))
        value = _tidied(value, at)
        if x == y and not is_matrix(x) and has_means(value):
            self.signs.append(at.closure(value >= 0))
        return value

    def _refuse_undefined(self, body: Expr, at: Context) -> None:
        """A named law is not bent to fit the domain of what is averaged."""
        for condition in defined(body):
            if any(map(at.model.law, variables(condition))) and not self._surely(condition, at):
                raise MayDiverge

    def _surely(self, condition: Expr, at: Context) -> bool:
        if condition.op == "forall":
            k = at.new(condition.args[1])
            return self._surely(substitute(condition.args[0], {condition.args[1].name: k}), at)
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
        if _event(body):
            self.signs += [at.closure(value >= 0), at.closure(value <= 1)]
        elif op := next((o for o in (">", ">=", "<", "<=") if at.holds(make(o, body, 0))), None):
            if at.model.growth(body, at.holds) != Growth.UNKNOWN:
                self.signs.append(at.closure(make(op, value, 0)))

    def mean(self, body: Expr, at: Context) -> Expr:
        if not body.type.random:
            return body
        if spreads(body):
            return make("add", *(self._summed(term, at) for term in multiplied_out(body, at.new)))
        parts = at.monomials(self._by_indicators(body, at))
        return make("add", *(c * self._monomial(each, at) for c, each in parts))

    def _by_indicators(self, expr: Expr, at: Context) -> Expr:
        """With random branches as a polynomial in the indicators of u >= c and of u > c."""
        if expr.type.kind == "truth":
            return self._indicator(expr, at)
        if not expr.type.random:
            return expr
        if expr.op == "piecewise" and expr.args[-1] == TRUE:
            found, open_ = ZERO, ONE
            for value, condition in branches(*expr.args):
                taken = self._indicator(condition, at)
                found += open_ * taken * self._by_indicators(value, at)
                open_ *= 1 - taken
            return found
        if expr.op in ("add", "mul") or (expr.op == "pow" and expr.args[1].value in range(99)):
            return make(expr.op, *(self._by_indicators(arg, at) for arg in expr.args))
        return expr

    def _indicator(self, event: Expr, at: Context) -> Expr:
        if event.op in ("and", "or"):
            each = [self._indicator(part, at) for part in event.args]
            return (
                make("mul", *each) if event.op == "and" else 1 - make("mul", *(1 - i for i in each))
            )
        if not (is_comparison(event) and event.type.random):
            return indicator(event)
        for place, side in enumerate(event.args):
            if (
                side.op in ("max", "min", "abs")
                and side.type.random
                and event.op not in ("=", "!=")
            ):
                each = (*side.args, -side.args[0]) if side.op == "abs" else side.args
                cases = [
                    make(event.op, *[arg, event.args[1 - place]][:: 1 - 2 * place]) for arg in each
                ]
                some = (side.op != "min") == ((1 if place == 0 else -1) in SIGNS[event.op])
                return self._indicator(make("or" if some else "and", *cases), at)
        if at.holds(event) or at.holds(negation(event)):
            return ONE if at.holds(event) else ZERO
        parts = at.monomials(gap(event))
        side = at.sign(parts[0][0]) if parts else 0
        scale = parts[0][0] if side else ONE
        u = make(
            "add",
            *(
                (c / scale if i or not side else ONE) * multiplied(each)
                for i, (c, each) in enumerate(parts)
                if each
            ),
        )
        c = make("add", *(-c / scale for c, each in parts if not each))
        u, c = (self._familiar(at.simplified(e), at) for e in (u, c))
        weak, strict = indicator(u >= c), indicator(u > c)
        below, equal, above = (1 - weak, weak - strict, strict)[:: side or 1]
        chosen = {"<": [below], "<=": [below, equal], "=": [equal], "!=": [below, above]}
        return make("add", *(chosen | {">": [above], ">=": [above, equal]})[event.op])

    def _summed(self, term: Term, at: Context) -> Expr:
        """A sum as if its index met no other, with a correction where it does."""
        if not term.ranges:
            return self._words(term, at)
        (k, low, high), inner = term.ranges[0], term._replace(ranges=term.ranges[1:])
        meetings = list(dict.fromkeys(self._meetings(term, at)))
        apart = [make("!=", k, p) for p in meetings]
        usual = self._summed(inner, at.inside(k >= low, k <= high, *apart, variable=k))
        plain_sum = k.name not in usual.free and at.holds(high - low + 1 >= 0)
        found = [(high - low + 1) * usual if plain_sum else make("sum", usual, k, low, high)]
        for place, p in enumerate(meetings):
            counts = [p >= low, p <= high, *(make("!=", p, q) for q in meetings[:place])]
            if any(at.holds(negation(c)) for c in counts):
                continue
            counts = [c for c in counts if not at.holds(c)]
            there = self._summed(_at(inner, k, p), at.inside(*counts)) - substitute(
                usual, {k.name: p}
            )
            weight = indicator(make("and", *counts)) if counts else ONE
            found.append(weight * there)
        return make("add", *found)

    def _meetings(self, term: Term, at: Context) -> Iterator[Expr]:
        k, later = term.ranges[0][0], {j.name for j, _, _ in term.ranges[1:]}
        entries = [x for x in variables(term.summand) if x.op == "index" and not x.free & later]
        for x in (x for x in entries if k.name in x.free and owner(x) in at.model.termwise):
            for y in (y for y in entries if owner(y) == owner(x) and k.name not in y.free):
                p = y.args[1] + k - x.args[1]
                p = at.simplified(p)
                if k.name not in p.free and p.type.kind == "integer":
                    yield p

    def _words(self, term: Term, at: Context) -> Expr:
        scalar, words = make("mul", *term.numbers), term._replace(numbers=())
        letters = [plain(a) for word in (*term.traces, term.word) for a in word if a.type.random]
        if not letters:
            return self.mean(scalar, at) * words.summand
        if undecided := self._by_cases(term.summand, at):
            return undecided

        def tied(u: Expr, v: Expr) -> bool:
            return not at.model.independent(variables(u), variables(v), at.holds)

        if tied(scalar, words.summand):
            fixed = make("mul", *(c for c in term.numbers if not c.type.random))
            rest = term._replace(numbers=tuple(c for c in term.numbers if c.type.random))
            return fixed * self._atom(rest.summand, at)
        for place, letter in enumerate(letters):
            others = variables(*letters[:place], *letters[place + 1 :])
            if at.model.independent(variables(letter), others, at.holds):
                once = _put(words, letter, self._letter(letter, at))
                return self.mean(scalar, at) * self._words(once, at)
        for letter in letters:
            kin = [other for other in letters if tied(letter, other)]
            rest = variables(*(other for other in letters if other not in kin))
            gaussian = at.model.law(letter) and set(kin) == {letter}
            fits = shape(letter)[1] == ONE and (gaussian or len(kin) <= 2)
            if not (fits and at.model.independent(variables(*kin), rest, at.holds)):
                return self.mean(scalar, at) * self._atom(words.summand, at)
        parts = contracted(
            words, lambda u: self._letter(u, at), lambda u, v: self._covariance(u, v, at)
        )
        return self.mean(scalar, at) * make("add", *parts or [_zero(words.summand)])

    def _letter(self, letter: Expr, at: Context) -> Expr:
        named = at.model.law(letter) if variables(letter) == [letter] else None
        return named.parameters[0] if named else self._atom(letter, at)

    def _covariance(self, u: Expr, v: Expr, at: Context) -> Expr | None:
        if at.model.independent(variables(u), variables(v), at.holds):
            return None
        if u == v and variables(u) == [u] and (named := at.model.law(u)):
            return named.parameters[1]
        if at.model.growth(outer(u, v), at.holds) == Growth.UNKNOWN:
            raise MayDiverge
        if u == v:
            found = make("Cov", self._renumbered(u, at))
            if not at.bound & found.free:
                self.signs.append(make("is_psd", found))
            return found
        return make("Cov", u, v) if str(u) < str(v) else make("transpose", make("Cov", v, u))

    def _by_cases(self, body: Expr, at: Context) -> Expr | None:
        """Where it is open whether two terms of an independent sequence are the same."""
        entries = [x for x in variables(body) if x.op == "index" and owner(x) in at.model.termwise]
        for x, y in combinations(entries, 2):
            same = make("=", x.args[1], y.args[1])
            if owner(x) == owner(y) and not at.holds(negation(same)):
                if (merged := replace(body, y, x)) == body:
                    continue
                if at.holds(same):
                    return self.mean(merged, at)
                there, elsewhere = (
                    self.mean(merged, at.inside(same)),
                    self.mean(body, at.inside(negation(same))),
                )
                return indicator(same) * there + (1 - indicator(same)) * elsewhere
        return None

    def _monomial(self, factors: Factors, at: Context) -> Expr:
        factors = _without_implied(factors, at)
        if spreads(multiplied(factors)):
            return self.mean(multiplied(factors), at)
        if undecided := self._by_cases(multiplied(factors), at):
            return undecided
        groups: list[Factors] = []
        for factor in factors:
            own = variables(factor[0])
            near = [
                g
                for g in groups
                if any(overlap(x, y) for x in own for y in variables(multiplied(g)))
            ]
            groups = [g for g in groups if g not in near] + [
                [f for g in near for f in g] + [factor]
            ]
        found, tangled = [], []
        for group in groups:
            others = multiplied([f for f in factors if f not in group])
            if at.model.independent(variables(multiplied(group)), variables(others), at.holds):
                found.append([f for f in factors if f in group])
            else:
                tangled += group
        found += [[f for f in factors if f in tangled]] * bool(tangled)
        return make("mul", *(self._block(group, at) for group in found))

    def _block(self, factors: Factors, at: Context) -> Expr:
        """The mean of a monomial that does not factor."""
        exponent = make(
            "add", *(times * base.args[0] for base, times in factors if base.op == "exp")
        )
        rest = [factor for factor in factors if factor[0].op != "exp"]
        body = multiplied(rest) * (make("exp", exponent) if exponent != ZERO else ONE)
        key = body, at.facts
        if key not in self._done:
            start = len(at.conditions)
            found = self._by_a_law(body, at) or self._by_terms(body, at) or self._atom(body, at)
            if len(at.conditions) > start:
                return found
            self._done[key] = found
        return self._done[key]

    def _by_terms(self, body: Expr, at: Context) -> Expr | None:
        """A product over independent terms, as which exp of a sum and an extreme can be written."""
        event, complement = _event(body), False
        base, times = body.args if body.op == "pow" else (body, ONE)
        if body.op == "exp":
            parts = at.monomials(body.args[0])
            sums = (
                [each[0][0] for _, each in parts if each == [(each[0][0], 1)]]
                if all(e for _, e in parts)
                else []
            )
            if len(sums) != len(parts) or {(s.op, *s.args[2:]) for s in sums} != {
                ("sum", *sums[0].args[2:])
            }:
                return None
            binder, k = sums[0], at.new(sums[0].args[1])
            term = make(
                "exp",
                make("add", *(c * _term(s, k) for (c, _), s in zip(parts, sums, strict=True))),
            )
        elif base.op == "prod" and times.value in range(1, 99):
            binder, k = base, at.new(base.args[1])
            term = _term(base, k) ** times
        elif event and event.op in (">", ">=") and event.args[0].op in ("maximum", "minimum"):
            binder, k = event.args[0], at.new(event.args[0].args[1])
            if event.args[1].type.random or not at.holds(binder.args[2] <= binder.args[3]):
                return None
            each, complement = (
                make(event.op, _term(binder, k), event.args[1]),
                binder.op == "maximum",
            )
            term = indicator(negation(each) if complement else each)
        else:
            return None
        low, high = binder.args[2:]
        if any(infinite(end) or end.type.random for end in (low, high)):
            return None
        inner, own = at.inside(k >= low, k <= high, variable=k), variables(term)
        for x in own:
            others = [owner(y) for y in own if y != x]
            if not (x.op == "index" and x.args[1] == k and owner(x) in at.model.termwise):
                return None
            if not at.model.independent([owner(x)], others, at.holds):
                return None
        factor = self.mean(term, inner)
        is_power = k.name not in factor.free and at.holds(high - low + 1 >= 0)
        found = factor ** (high - low + 1) if is_power else make("prod", factor, k, low, high)
        return 1 - found if complement else found

    def _by_a_law(self, body: Expr, at: Context) -> Expr | None:
        """Average over a part whose law is named, if it is independent of all else in the body."""
        tame = at.model.growth(body, at.holds) != Growth.UNKNOWN
        fallback = None
        for part, named, value in self._laws(body, at):
            x = at.new(symbol("W"), (INTEGER if named.law.whole else REAL)._replace(random=True))
            own = replace(body, part, value(x))
            others = [y for y in variables(own) if y != x]
            if x.name not in own.free or not at.model.independent(
                variables(part), others, at.holds
            ):
                continue
            if few := points(named):
                return make(
                    "add", *(w * self.mean(substitute(own, {x.name: v}), at) for w, v in few)
                )
            if others and not (tame or at.holds(body >= 0)):  # Fubini's theorem, or Tonelli's
                continue
            at.model.laws[x] = named
            integration = Integration(at, x, named, self.densities)
            try:
                found = integration.mean(own)
            except NotInTable:
                fallback = fallback or (not others and (integration, own))
                continue
            open_ = [c for c in integration.conditions if not at.holds(c)]
            if any(c.type.random or at.holds(negation(c)) for c in open_):
                fallback = fallback or (not others and (integration, own))
                continue
            for condition in open_:
                at.require(condition)
            return self.mean(_tidied(found, at.inside(*open_)), at)
        if self.densities and fallback and (tame or at.holds(body >= 0)):
            found = fallback[0].written_out(fallback[1])
            for condition in [] if tame else required(found):
                at.require(condition)
            return found
        return None

    def _laws(self, body: Expr, at: Context) -> Iterator[tuple[Expr, Named, object]]:
        """Parts of the body, each a function of one variable with a named law."""
        own = variables(body)
        usable = [x for x in own if x.type.is_scalar]
        single = [(x, named) for x in usable if (named := at.model.law(x))]
        yield from ((x, named, lambda w: w) for x, named in single if points(named))
        for part in reversed(subtrees(body, inside=False)):
            if not part.type.is_scalar or not part.type.random or part in own:
                continue
            if part.op != "mul" or len(own) > 1 or own != usable:
                if self._is_gaussian(part, at) and (len(variables(part)) > 1 or own != usable):
                    m = self.mean(part, at)
                    v = self.mean(part**2, at) - m**2
                    v = at.simplified(v)
                    if at.holds(v > 0) or body == make("exp", part):
                        yield part, Named("normal", (m, v)), lambda w: w
            if part.op in ("sum", "maximum", "minimum"):
                term, k, low, high = part.args
                named = at.model.law(term) if term.op == "index" and term.args[1] == k else None
                fixed = not any(infinite(end) or end.type.random for end in (low, high))
                if named and fixed and owner(term) in at.model.iid and part.op in named.law.copies:
                    if at.holds(high >= low):
                        name, *texts, value = named.law.copies[part.op]
                        n = high - low + 1
                        n = at.simplified(n)
                        parameters = tuple(named.formula(text, n=n) for text in texts)
                        yield (
                            part,
                            Named(name, parameters),
                            lambda w, a=named, b=value, n=n: a.formula(b, n=n, x=w),
                        )
        yield from ((x, named, lambda w: w) for x, named in single)
        for x, named in single:
            if named.name == "uniform":
                a, b = named.parameters
                yield x, Named("beta", (ONE, ONE)), lambda w, a=a, b=b: a + (b - a) * w
            if named.name == "normal" and named.parameters[0] == ZERO:
                yield x**2, Named("gamma", (ONE / 2, 1 / (2 * named.parameters[1]))), lambda w: w

    def _is_gaussian(self, expr: Expr, at: Context) -> bool:
        """Whether it is affine in independent normal variables."""

        def affine(part: Expr) -> bool:
            random = [arg for arg in part.args if arg.type.random]
            if part.op in ("symbol", "index"):
                named = at.model.law(part)
                return bool(named and named.name == "normal" and not random[1:])
            if part.op == "sum":
                return spreads(part) and affine(part.args[0])
            linear = part.op in ("mul", "matmul", "dot", "transpose") and len(random) == 1
            return (linear or part.op == "add") and all(map(affine, random))

        owners = list(dict.fromkeys(map(owner, variables(expr))))
        return affine(expr) and all(
            at.model.independent([x], owners[:i], at.holds) for i, x in enumerate(owners)
        )

    def _renumbered(self, body: Expr, at: Context) -> Expr:
        """With distinct terms of an iid sequence as its first few."""
        own = variables(body)
        for sequence in dict.fromkeys(owner(x) for x in own if owner(x) in at.model.iid):
            entries = [x for x in own if owner(x) == sequence]
            others = [x for x in own if x not in entries]
            if sequence in entries or not at.model.independent([sequence], others, at.holds):
                continue
            indices = [x.args[1] for x in entries]
            distinct = [make("!=", i, j) for i, j in combinations(indices, 2)]
            if at.holds(make("and", *distinct)):
                marks = [at.new(symbol("W"), x.type) for x in entries]
                marked = body
                for x, mark in zip(entries, marks, strict=True):
                    marked = replace(marked, x, mark)
                if not any(owner(x) == sequence for x in variables(marked)):
                    first = {m.name: make("index", sequence, i) for i, m in enumerate(marks, 1)}
                    body = substitute(marked, first)
        return body

    def _familiar(self, expr: Expr, at: Context) -> Expr:
        """A tree of the same value that was met before, so that equal means are written alike."""
        if expr not in self._seen and expr.args and not is_matrix(expr):
            for known in self._seen:
                if known.free == expr.free and {*variables(known)} == {*variables(expr)}:
                    algebra = at.algebra(known, expr)
                    if algebra.equal(algebra(known), algebra(expr)):
                        return known
            self._seen.append(expr)
        return expr

    def _atom(self, body: Expr, at: Context) -> Expr:
        if at.model.growth(body, at.holds) == Growth.UNKNOWN:
            raise MayDiverge
        body = self._renumbered(body, at)
        body = self._familiar(body, at)
        events = list(map(_event, body.args if body.op == "mul" else [body]))
        event = make("and", *events) if all(events) else None
        found = make("P", event) if event else mean(body)
        while at.outer and not (at.variable and at.variable.name in body.free):
            at = at.outer
        pair = body.args[:1] * 2 if body.op == "pow" and body.args[1].value == 2 else body.args
        if body.op in ("pow", "mul") and len(pair) == 2 and not is_matrix(body):
            if set(pair) == set(variables(body)) and all(owner(x) in self.centred for x in pair):
                spread = make("Var", pair[0]) if body.op == "pow" else make("Cov", *pair)
                self.signs += [at.closure(spread >= 0)] * (body.op == "pow")
                return spread + self._atom(pair[0], at) * self._atom(pair[1], at)
        self._note(indicator(event) if event else body, found, at)
        return found


def _term(binder: Expr, k: Expr) -> Expr:
    return substitute(binder.args[0], {binder.args[1].name: k})


def _mapped(term: Term, change) -> Term:
    def word(letters):
        return tuple(map(change, letters))

    return Term(
        tuple(map(word, term.ranges)),
        word(term.numbers),
        tuple(map(word, term.traces)),
        word(term.word),
    )


def _at(term: Term, k: Expr, value: Expr) -> Term:
    return _mapped(term, lambda part: substitute(part, {k.name: value}))


def _put(term: Term, letter: Expr, value: Expr) -> Term:
    flipped = {letter: value, make("transpose", letter): make("transpose", value)}
    return _mapped(term, lambda part: flipped.get(part, part))
