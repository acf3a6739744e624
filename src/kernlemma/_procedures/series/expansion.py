"""The series of a tree in one regime. It is right at those points where the tree is defined."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain
from typing import TypeVar

from flint import fmpq

from ..._base.budget import spend
from ..._base.errors import Inconclusive, Undecided
from ..._expr.arithmetic import PI
from ..._expr.calculus import carried_out, regularity
from ..._expr.conditions import defined, required, smooth
from ..._expr.derivative import derivative
from ..._expr.logic import SIGNS, branches, gap, implies, is_comparison
from ..._expr.tree import INTEGER, Expr, make, substitute, symbol
from ..._numbers.intervals import Interval
from .asymptotics import AT_INFINITY, Approximation, at_singularity
from .constants import ONE, Constant, alone, normal, rational
from .monomials import Log, Monomial, forget_products, generated
from .reduction import reduced
from .regimes import Holds, Regime, Scale, Split, quietly, variables
from .series import Arithmetic, Series, Short, single

Value = TypeVar("Value")

_LENGTHS = (2, 4, 8, 16, 32)
_MOST_REGIMES = 2000
_MOST_SPLITS = 16  # on the way to one regime
_MOST_NEARNESS = 3
_MOST_RESIDUES = 12


class Expansion(Arithmetic):
    def __init__(self, scale: Scale, length: int) -> None:
        super().__init__(scale, length)
        self._known: dict[Expr, Series] = {}
        self._derivatives: dict[tuple[Expr, Expr], list[Expr]] = {}

    def __call__(self, expr: Expr) -> Series:
        if expr not in self._known:
            spend(5)
            self._known[expr] = self._expanded(expr)
        return self._known[expr]

    def normal(self, expr: Expr) -> Constant:
        return normal(expr, self.scale.known_sign)

    def truth(self, formula: Expr) -> bool:
        """Whether the formula holds from some point on. If not, it fails from some point on."""
        if is_comparison(formula):
            return self.sign(self(gap(formula))) in SIGNS[formula.op]
        if formula.op in ("and", "or"):
            decisive, open_questions = formula.op == "or", []
            for part in formula.args:
                try:
                    if self.truth(part) == decisive:
                        return decisive
                except (Split, Undecided) as question:
                    open_questions.append(question)
            if open_questions:
                raise open_questions[0]
            return not decisive
        moving = [x for name, x in self.scale.regime.moving.items() if name in formula.free]
        ranges = (r for x in moving for r in (x >= 2, x > 0, x < 0, 2 * x <= 1, 2 * x >= -1))
        far = [each for each in ranges if quietly(self.truth, each)]
        closed = reduce(lambda f, x: make("forall", f, x), moving, implies(far, formula))
        if variables(formula) or not self.scale.holds(closed):
            raise Undecided(f"it is not known that {formula}")
        return True

    def _expanded(self, expr: Expr) -> Series:
        op, args, operator, regime = expr.op, expr.args, expr.operator, self.scale.regime
        if expr.type.random or not expr.type.is_scalar or op == "oo":
            raise Undecided(f"{expr} is not a real number")
        if expr.name in regime.values:
            return self(regime.values[expr.name])
        if not args:
            if expr.name in regime.moving:  # It has no limit, and nothing is assumed of it yet.
                large, bounded = regime.new("large", expr.type), regime.new("bounded", expr.type)
                raise Split(regime.where(expr, value) for value in (bounded, large, -large))
            is_large = variables(expr, "large")
            return single(1, generated(Log(expr))) if is_large else single(self.normal(expr))
        if op in _RULES:
            return _RULES[op](self, *args)
        if op == "lgamma" and self.direction(args[0]) > 0:
            return self.approximated(AT_INFINITY[op](self.length, *args))
        if operator.means:
            return self(operator.means(*args))
        if op == "diff" and self._is_regular(*args):
            return self(carried_out(*args))
        if not self.scale.moves(expr):
            if not all(map(self.scale.holds, required(expr))):
                raise Undecided(f"{expr} is not known to exist")
            return single(self.normal(expr))
        if op in ("sum", "prod", "integral"):
            return reduced(self, op, *args)
        if operator.binds or operator.averages or not (operator.slopes or op == "zeta"):
            return self._binomial(*args) if op == "binomial" else self._refuse(expr)
        return self._function(expr)

    def _refuse(self, expr: Expr) -> Series:
        raise Undecided(f"{expr} has no expansion here")

    def _is_regular(self, body: Expr, x: Expr, order: Expr, point: Expr) -> bool:
        if order.value is None or required(body):
            return False
        return all(map(self.truth, regularity(body, x, point)))

    def direction(self, expr: Expr) -> int:
        """1 or -1 if it tends to that infinity, and 0 if it is bounded."""
        series = self(expr)
        if all(self.scale.growth(m) <= 0 for m in series.terms):
            self.parts(series)  # which asks that the remainder be small
            return 0
        if not any(self.scale.growth(m) > 0 for m in self.leaders(series)):
            raise Undecided("the terms that grow are 0")
        return self.sign(series)

    def approximated(self, approximation: Approximation) -> Series:
        return self.add(self(approximation[0]), self.bound(self(approximation[1])))

    def _add(self, *terms: Expr) -> Series:
        # With two variables, what is cut from the series of a divisor may hide a cancellation.
        factored = [list(term.args if term.op == "mul" else [term]) for term in terms]
        for factor in chain(*factored) if len(self.scale.regime.moving) > 1 else ():
            if factor.op == "pow" and factor.args[1].value in range(-9, 0) and self(factor).rest:
                divisor = factor.args[0] ** -factor.args[1]
                for each in factored:
                    each.remove(factor) if factor in each else each.append(divisor)
                return self(factor * make("add", *(make("mul", *each) for each in factored)))
        series = self.add(*map(self, terms))
        # Equal parts cancel as trees, which the remainders of their series never do.
        if series.rest and not series.terms and self.length == _LENGTHS[1]:
            try:
                return series if normal(make("add", *terms), lambda _: None) else Series()
            except Undecided:
                pass
        return series

    def _power(self, base: Expr, exponent: Expr) -> Series:
        base = self.scale.regime.values.get(base.name, base)
        if exponent.value is not None and exponent.value.q == 1 and exponent.value < 0:
            # The inverse of an inverse is exact as a tree, but not as a series.
            if base.name in self.scale.regime.values:
                return self._power(base, exponent)
            if base.op == "mul":
                return reduce(self.multiply, (self(factor**exponent) for factor in base.args))
            if base.op == "pow" and base.args[1].value is not None:
                return self(base.args[0] ** (base.args[1] * exponent))
        series, power = self(base), self(exponent)
        if power.value is not None and power.value.rational is not None:
            return self.power(series, power.value.rational)
        side = self.sign(series)
        if side == 0:
            return single(int(self.sign(power) == 0))
        size = self.exp(self.multiply(power, self.log(self.multiply(series, single(side)))))
        # A negative number has whole powers only.
        return size if side > 0 else self.multiply(size, self(make("cos", PI * exponent)))

    def _extreme(self, first: Expr, *others: Expr, side: int) -> Series:
        best = self(first)
        for other in map(self, others):
            lead = self.subtract(other, best)
            try:
                best = other if side * self.sign(lead) > 0 else best
            except Undecided:
                excess = self.add(lead, self.multiply(self.absolute(lead), single(side)))
                best = self.add(best, self.multiply(excess, single(fmpq(1, 2))))
        return best

    def _piecewise(self, *args: Expr) -> Series:
        for value, condition in branches(*args):
            if self.truth(condition):
                return self(value)
        raise Undecided("no branch of a piecewise applies")

    def _sign(self, x: Expr) -> Series:
        series = self(x)
        try:
            return single(self.sign(series))
        except Undecided as reason:
            self.rough |= isinstance(reason, Short)
            return single(self.scale.wave(("sign", x), Interval.of(-1, 1)))

    def _without_multiples(self, large: dict[Monomial, Constant], unit: Constant) -> Series:
        """The terms that are not whole multiples of the unit, once residues are told apart."""
        regime, left = self.scale.regime, {}
        for monomial, coefficient in large.items():
            q = (coefficient / unit).rational
            if q is None or q.q > _MOST_RESIDUES or monomial.tree.type != INTEGER:
                left[monomial] = coefficient
            elif q.q > 1:
                n, new = variables(monomial.tree)[0], regime.new("large", INTEGER)
                raise Split(regime.where(n, q.q * new + r) for r in range(int(q.q)))
        return Series(left)

    def _circular(self, x: Expr, op: str) -> Series:
        series = self(x)
        try:
            large, constant, small = self.parts(series)
        except Short:
            self.rough = True
            return single(alone(make(op, self.scale.wave(("angle", x)).tree)))
        if turning := self._without_multiples(large, rational(2) * alone(PI)):
            constant += self.scale.wave(("angle", frozenset(turning.terms.items())))
        u = _place(0)
        return self._smooth(make(op, u), [(u, constant, small)])

    def _floor(self, x: Expr) -> Series:
        series = self(x)
        if x.type == INTEGER:
            return series
        try:
            large, constant, small = self.parts(series)
            if not self._without_multiples(large, ONE) and not variables(constant.tree):
                whole = constant if constant.tree.type == INTEGER else None
                whole = whole or self.normal(make("floor", constant.tree))
                if small and self.scale.sign(constant - whole) == 0 and self.sign(small) < 0:
                    whole -= ONE
                return self.add(Series(large), single(whole))
        except Undecided as reason:
            self.rough |= isinstance(reason, Short)
        return self.subtract(series, single(self.scale.wave(("floor", x), Interval.of(0, 1))))

    def _binomial(self, n: Expr, k: Expr) -> Series:
        for count in (k, n - k)[: 1 + (k.type == n.type == INTEGER and self.truth(n >= 0))]:
            value = self(count).value
            if value is not None and value.rational in range(50):
                whole = int(value.rational or 0)
                return self(make("mul", *((n - i) / (i + 1) for i in range(whole))))
        if not self.truth(make("and", n > -1, k > -1, n - k > -1)):
            raise Undecided("a binomial coefficient is outside Pascal's triangle")
        top, *below = (make("lgamma", x + 1) for x in (n, k, n - k))
        return self(make("exp", top - make("add", *below)))

    def _function(self, expr: Expr) -> Series:
        op, args = expr.op, expr.args
        places = [i for i, arg in enumerate(args) if self.scale.moves(arg)]
        alone_moves = places == [len(args) - 1]
        if not all(args[i].type.is_scalar for i in places):
            return self._refuse(expr)
        if any(sides := [self.direction(args[i]) for i in places]):
            if sides == [-1] and expr.operator.parity:
                return self(expr.operator.parity * make(op, -args[0]))
            if sides == [1] and alone_moves and op in AT_INFINITY:
                return self.approximated(AT_INFINITY[op](min(self.length, 10), *args))
            return self._refuse(expr)
        moving = [(_place(i), *self.parts(self(args[i]))[1:]) for i in places]
        template = make(op, *(_place(i) if i in places else arg for i, arg in enumerate(args)))
        if self.is_smooth(template, {u: constant for u, constant, _ in moving}):
            return self._smooth(template, moving)
        _, point, small = moving[-1]
        if not alone_moves or point.rational is None:
            return self._refuse(expr)
        if not small:
            return self(make(op, *args[:-1], point.rational))
        return self.approximated(at_singularity(op, point.rational, self.length, *args))

    def is_smooth(self, template: Expr, place: Mapping[Expr, Constant]) -> bool:
        point = {u.name: constant.tree for u, constant in place.items()}
        conditions = [*defined(template), *(c for u in place for c in smooth(template, u))]
        return not required(template) and all(self.truth(substitute(c, point)) for c in conditions)

    def _smooth(self, template: Expr, moving: Sequence[tuple[Expr, Constant, Series]]) -> Series:
        """Taylor's theorem, in one argument after another. Each is a constant and a small part."""
        point = {u.name: constant.tree for u, constant, _ in moving}

        def expanded(tree: Expr, depth: int) -> Series:
            if depth == len(moving):
                return single(self.normal(substitute(tree, point)))
            u, _, small = moving[depth]
            return self.taylor(lambda k: expanded(self.coefficient(tree, u, k), depth + 1), small)

        return expanded(template, 0)

    def coefficient(self, template: Expr, u: Expr, k: int) -> Expr:
        """The derivative of order k, over k!."""
        found = self._derivatives.setdefault((template, u), [template])
        while len(found) <= k:
            found.append(normal(derivative(found[-1], u) / len(found), lambda _: None).tree)
        return found[k]


def _place(index: int) -> Expr:
    return symbol(f"`argument {index}")


def _of_a_series(function: Callable[[Expansion, Series], Series]) -> Callable[..., Series]:
    return lambda at, x: function(at, at(x))


_RULES: dict[str, Callable[..., Series]] = {
    "add": Expansion._add,
    "mul": lambda at, *factors: reduce(at.multiply, map(at, factors)),
    "pow": Expansion._power,
    "exp": _of_a_series(Expansion.exp),
    "log": _of_a_series(Expansion.log),
    "abs": _of_a_series(Expansion.absolute),
    "max": partial(Expansion._extreme, side=1),
    "min": partial(Expansion._extreme, side=-1),
    "sin": partial(Expansion._circular, op="sin"),
    "cos": partial(Expansion._circular, op="cos"),
    "sign": Expansion._sign,
    "floor": Expansion._floor,
    "piecewise": Expansion._piecewise,
}


def explore(
    start: Sequence[Regime], holds: Holds, examine: Callable[[Expansion], Value]
) -> Iterator[tuple[Regime, Value | Inconclusive]]:
    """Regimes that cover these, the simplest first, each with its answer or why it has none."""
    forget_products()
    queue = [(regime, 0) for regime in start]
    for regime, splits in queue:
        try:
            yield regime, _examined(Scale(regime, holds), examine)
        except Split as split:
            deep = splits >= _MOST_SPLITS or regime.nearness > _MOST_NEARNESS
            if deep or len(queue) > _MOST_REGIMES:
                yield regime, Undecided("there are too many regimes")
            else:
                queue += [(part, splits + 1) for part in split.parts]
        except Inconclusive as reason:
            yield regime, reason


def _examined(scale: Scale, examine: Callable[[Expansion], Value]) -> Value:
    """The answer from the shortest series that gives one."""
    for length in _LENGTHS[:-1]:
        expansion = Expansion(scale, length)
        try:
            return examine(expansion)
        except Undecided as reason:
            if not (expansion.rough or isinstance(reason, Short)) or expansion.is_long:
                raise
    return examine(Expansion(scale, _LENGTHS[-1]))
