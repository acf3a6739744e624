"""The mean over one variable with a named law, from the table. All others are held fixed."""

from collections.abc import Iterator

from .._expr.arithmetic import ONE, ZERO, infinite
from .._expr.conditions import own_domain
from .._expr.derivative import derivative
from .._expr.functions import exp
from .._expr.laws import TILTED, Named, Transform
from .._expr.logic import SIGNS, TRUE, gap, is_comparison
from .._expr.tree import INTEGER, REAL, Expr, make, number, replace, substitute, subtrees, symbol
from .algebra import Algebra
from .context import Context, Factors
from .laws import law as algebraic_law
from .polynomials import Quotient

_MOST_POINTS, _MOST_ORDER = 40, 16


class NotInTable(ValueError):
    pass


def points(named: Named) -> list[tuple[Expr, Expr]] | None:
    """The probabilities and values of a law on a few points."""
    low, high = (end.value for end in named.ends)
    if not named.law.whole or low is None or high is None or high - low > _MOST_POINTS:
        return None
    values = map(number, range(int(low), int(high) + 1))
    found = [(named.formula(named.law.density, x=x), x) for x in values]
    return [(weight, x) for weight, x in found if weight != ZERO]


def _beside(kink: Expr, side: Expr) -> Expr:
    """An absolute value, a sign or a comparison, where what is inside has this sign."""
    if kink.op in ("abs", "sign"):
        return side * kink.args[0] if kink.op == "abs" else side
    return make("and" if side.value in SIGNS[kink.op] else "or")


@algebraic_law("gamma_cdf")
def _gamma_cdf(algebra: Algebra, expr: Expr) -> Quotient | None:
    """Integration by parts lowers a whole or half shape to 1 or 1/2."""
    a, x = algebra(expr.args[0]).constant, expr.args[1]
    if a is None or 2 * a not in range(1, 2 * _MOST_ORDER) or not algebra.holds(x >= 0):
        return None
    if a <= 1:
        return algebra(1 - exp(-x) if a == 1 else make("erf", make("sqrt", x)))
    return algebra(make(expr.op, a - 1, x) - x ** (a - 1) * exp(-x) / make("gamma", a))


@algebraic_law("beta_cdf")
def _beta_cdf(algebra: Algebra, expr: Expr) -> Quotient | None:
    """With a whole parameter it is a finite sum."""
    a, b, x = expr.args
    if not algebra.holds(*own_domain(expr)):
        return None
    for p, q, y, is_mirrored in (a, b, x, False), (b, a, 1 - x, True):
        if (count := algebra(q).constant) is not None and count in range(1, _MOST_ORDER):
            weights = (
                make("mul", *((p + i) / (i + 1) for i in range(j))) for j in range(int(count))
            )
            value = y**p * make("add", *(w * (1 - y) ** j for j, w in enumerate(weights)))
            return algebra(1 - value if is_mirrored else value)
    return None


class Integration:
    """Of functions of the symbol x, which is random and has this law."""

    def __init__(self, context: Context, x: Expr, named: Named, sums: bool) -> None:
        self.context, self.x, self.named, self.sums = context, x, named, sums
        self.low, self.high = named.ends
        self.conditions: list[Expr] = []

    def varies(self, expr: Expr) -> bool:
        return self.x.name in expr.free

    def written_out(self, body: Expr, high: Expr | None = None) -> Expr:
        """As a sum or an integral."""
        u = self.context.new(symbol("u"), INTEGER if self.named.law.whole else REAL)
        weighted = substitute(body, {self.x.name: u}) * self.named.formula(
            self.named.law.density, x=u
        )
        return make(
            "sum" if self.named.law.whole else "integral", weighted, u, self.low, high or self.high
        )

    def mean(self, body: Expr) -> Expr:
        return self._between(body, self.low, self.high)

    def _kinks(self, body: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
        """A part that turns at one point, the point, and the sign of its slope."""
        for part in subtrees(body, inside=False):
            if self.varies(part) and (part.op in ("abs", "sign") or is_comparison(part)):
                inner = gap(part) if is_comparison(part) else part.args[0]
                line = self.context.line(inner, self.x, self.varies)
                if line and (side := self.context.sign(line[0])):
                    yield part, -line[1] / line[0], number(side)

    def _between(self, body: Expr, low: Expr, high: Expr) -> Expr:
        """The part of the mean from low < x <= high, where low <= high."""
        kink = next(self._kinks(body), None)
        if kink is None:
            parts = self.context.monomials(body, self.varies)
            return make("add", *(c * self._monomial(each, low, high) for c, each in parts))
        part, cut, slope = kink
        below, above = (replace(body, part, _beside(part, side * slope)) for side in (-1, 1))
        if self.named.law.whole and part.op == "=":
            return self.mean(above) + self._at_a_point(replace(body, part, TRUE) - above, cut)
        if self.named.law.whole:
            if self.sums and cut.value is None and not infinite(self.high):
                raise NotInTable  # One sum is plainer than two.
            return self.mean(above) + self._first_terms(body - above, cut)
        cut = self._clipped(self._clipped(cut, "max", low), "min", high)
        pieces = (below, low, cut), (above, cut, high)
        return make("add", *(self._between(*piece) for piece in pieces if piece[1] != piece[2]))

    def _clipped(self, point: Expr, op: str, end: Expr) -> Expr:
        inward = ">=" if op == "max" else "<="
        if infinite(end) or self.context.holds(make(inward, point, end)):
            return point
        return end if self.context.holds(make(inward, end, point)) else make(op, point, end)

    def _at_a_point(self, body: Expr, point: Expr) -> Expr:
        """The part of the mean that comes from one whole number."""
        ends = [point >= self.low] + [point <= self.high] * (not infinite(self.high))
        if point.type != INTEGER:
            raise NotInTable
        term, u = self.written_out(body).args[:2]
        value = substitute(term, {u.name: point})
        return make("piecewise", value, make("and", *ends), 0, TRUE)

    def _first_terms(self, body: Expr, cut: Expr) -> Expr:
        """The mean of what is 0 above the cut."""
        if cut.value is not None and cut.value < _MOST_POINTS:
            count = int(cut.value.floor()) + 1
            if infinite(self.high) or self.context.holds(self.high >= count - 1):
                term, u = self.written_out(body).args[:2]
                return make("add", *(substitute(term, {u.name: number(i)}) for i in range(count)))
        if not self.sums or cut.type.random:
            raise NotInTable
        last = cut if cut.type == INTEGER else make("floor", cut)
        return self.written_out(body, self._clipped(last, "min", self.high))

    def _monomial(self, factors: Factors, low: Expr, high: Expr) -> Expr:
        """x^power * log(x)^logs * exp(rate*x)."""
        x, law = self.x, self.named.law
        if self.sums and law.whole and law.exponential and [n for _, n in factors] == [-1]:
            # 1/(x + c) is the integral of u^(x + c - 1) from 0 to 1.
            line = self.context.line(factors[0][0], x, self.varies)
            if line and line[0] == ONE and line[1].value in range(1, _MOST_ORDER):
                s, u = self.context.new(symbol("t")), self.context.new(symbol("u"))
                powers = replace(self.named.formula(law.exponential.value, t=s), exp(s), u)
                return make("integral", u ** (line[1] - 1) * powers, u, 0, 1)
        for base, times in factors if self.named.name == "normal" else ():
            if base.op == "exp" and (t := self._slope(base.args[0], x**2)):
                range_, scale, *parameters = (self.named.formula(s, t=times * t) for s in TILTED)
                tilted = Integration(self.context, x, Named("normal", tuple(parameters)), False)
                tilted.conditions = self.conditions
                self.conditions.append(range_)
                return scale * tilted._monomial([f for f in factors if f[0] != base], low, high)
        power, logs, rate = ZERO, 0, ZERO
        for base, times in factors:
            root = base.op in ("sqrt", "pow") and base.args[0] == x and self.context.holds(x > 0)
            if base == x or (root and not any(map(self.varies, base.args[1:]))):
                power += times * (ONE if base == x else [*base.args, ONE / 2][1])
            elif base == make("log", x) and times > 0 and self.context.holds(x > 0):
                logs += times
            elif base.op == "exp" and (slope := self._slope(base.args[0], x)):
                rate += times * slope
            elif base.op == "exp" and (slope := self._slope(base.args[0], make("log", x))):
                self.conditions.append(x > 0)
                power += times * slope
            else:
                raise NotInTable
        whole = (low, high) == (self.low, self.high)
        if whole and (power, logs, rate) == (ZERO, 0, ZERO):
            return ONE
        is_uniform, is_order = self.named.name == "uniform", power.value in range(_MOST_ORDER)
        # The parts of a generating function are elementary, which those of a power seldom are.
        is_plainer = not whole and is_order and law.exponential and law.exponential.below
        if rate == ZERO and law.power and (is_uniform or not is_plainer):
            if logs and not (whole and (not is_uniform or self.context.holds(self.low > 0))):
                raise NotInTable
            return self._transform(law.power, power, logs, low, high)
        if logs or not law.exponential or not is_order:
            raise NotInTable
        order = int(power.value or 0)
        value = self._transform(law.exponential, rate, order, low, high)
        if not is_uniform or self.context.sign(rate):
            return value
        self.conditions.pop()  # The formula has a hole at 0.
        at_0 = self._monomial([(x, order)], low, high)
        return make("piecewise", at_0, make("=", rate, 0), value, make("and"))

    def _slope(self, expr: Expr, x: Expr) -> Expr | None:
        line = self.context.line(expr, x, self.varies)
        return line[0] if line and line[1] == ZERO else None

    def _transform(self, table: Transform, at: Expr, order: int, low: Expr, high: Expr) -> Expr:
        """Its derivative of some order, between two points of the support."""
        t = self.context.new(symbol("t"))

        def up_to(end: Expr) -> Expr:
            if end not in (self.low, self.high) and not table.below:
                raise NotInTable
            text = table.value if end == self.high else table.below
            value = ZERO if end == self.low else self.named.formula(text, t=t, x=end)
            for _ in range(order):
                value = derivative(value, t)
            return substitute(value, {t.name: at})

        found = up_to(high) - up_to(low)
        self.conditions.append(self.named.formula(table.range, t=at))
        return found
