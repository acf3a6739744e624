"""The value of an integral at a point, in a ball that is sure to hold it.

The range is cut where a linear part of the integrand vanishes. An end at which the integrand is
singular, or that is infinite, is approached on a logarithmic scale, and what is left is bounded.
So an integral that has a value here converges absolutely.
"""

from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise

import flint
from flint import acb, arb, fmpq

from .._base.errors import Inconclusive, InputError
from .._numbers import reals
from .._numbers.intervals import Interval
from .._numbers.reals import Number, Unevaluable, ball
from .arithmetic import infinite
from .continuation import continued, quadrature
from .derivative import derivative
from .evaluator import Evaluator, Value
from .logic import gap, is_comparison
from .tails import Tail
from .tree import Expr, make, subtrees

# The accuracy sought, by the working precision. Past the last, the effort would be wasted.
_BITS = (300, 40), (1000, 72), (3000, 170)
_LEAST_BITS = 28
_TAILS = 3, 4, 5, 6, 8, 12, 20, 40, 80, 170, 350, 700  # where one may start, as powers of 2
_MOST_WAVES, _WIDEST = 2**9, 2**2000


def integral_value(at: Evaluator, body: Expr, x: Expr, low: Expr, high: Expr) -> Value:
    if at.kind != "exact":
        return _approximately(at, make("integral", body, x, low, high))
    bits = next((bits for most, bits in _BITS if flint.ctx.prec < most), _BITS[0][1])
    ends = [None if infinite(end) else at(end) for end in (low, high)]
    order = infinite(high) - infinite(low)
    if None not in ends:
        order = 0 if low == high else reals.compare(ends[1], ends[0])
    if not order:
        return fmpq(0)
    first, last = ends if order > 0 else ends[::-1]
    trees = (low, high) if order > 0 else (high, low)
    with flint.ctx.workprec(bits + 40):
        value = _Integral(at, body, x, bits).over(first, last, trees)
    return reals.enclosed(value if order > 0 else -value)


def _approximately(at: Evaluator, integral: Expr) -> Value:
    point = {name: value for name, value in at.point.items() if name in integral.free}
    if not all(isinstance(value, float) for value in point.values()):
        raise Unevaluable("an integral has a value only at a point")
    exact = {name: fmpq(*value.as_integer_ratio()) for name, value in point.items()}
    value = ball(Evaluator(exact)(integral))
    return float(value) if at.kind == "float" else Interval.of(value)


class _Integral:
    """An end of None is infinite."""

    def __init__(self, at: Evaluator, body: Expr, x: Expr, bits: int) -> None:
        self.at, self.body, self.x, self.bits = at, body, x, bits
        self.function = continued(at, body, frozenset([x.name]), bits)
        self.cost = body.size / 8 + 0.4

    def value(self, z: acb, analytic: bool = False) -> acb:
        return self.function({self.x.name: z}, analytic)

    def over(self, low: Number | None, high: Number | None, trees: tuple[Expr, Expr]) -> arb:
        cuts = [low, *self._cuts(low, high), high]
        ends = [trees[0], *[None] * (len(cuts) - 2), trees[1]]
        total, size = arb(0), arb(0)
        for (a, b), (first, last) in zip(pairwise(cuts), pairwise(ends), strict=True):
            value, scale = self._piece(a, b, first, last)
            total, size = total + value, size + scale + abs(value)
        if not total.rad() * 2**_LEAST_BITS <= size.upper() or not total.is_finite():
            raise Unevaluable("an integrand is singular or not real, or it varies too fast")
        return total

    def _cuts(self, low: Number | None, high: Number | None) -> list[Number]:
        found: list[Number] = [fmpq(0)] * (low is None and high is None)
        for part in subtrees(self.body, inside=False):
            is_power = part.op == "pow" and part.args[1].value not in range(1000)
            if is_power or part.op in ("abs", "sign", "log", "sqrt"):
                line = part.args[0]
            elif is_comparison(part) or part.op in ("max", "min"):
                line = gap(part)
            else:
                continue
            while line.op == "pow":
                line = line.args[0]
            with suppress(Inconclusive, InputError):
                if self.x.name in line.free and self.x.name not in derivative(line, self.x).free:
                    zero = self.at.at(self.x, fmpq(0))(-line / derivative(line, self.x))
                    if (low is None or reals.compare(low, zero) < 0) and (
                        high is None or reals.compare(zero, high) < 0
                    ):
                        found += [zero] * all(reals.compare(zero, other) for other in found)
        return sorted(found, key=cmp_to_key(reals.compare))

    def _piece(
        self, a: Number | None, b: Number | None, first: Expr | None, last: Expr | None
    ) -> tuple[arb, arb]:
        """Its value, and a guess at its size."""
        if a is None:
            inner = [(ball(b) - 2).min(arb(-1)), ball(b)]
        else:
            inner = [ball(a), (ball(a) + 2).max(arb(1)) if b is None else ball(b)]
        step = (inner[1] - inner[0]) / 16
        if not (step * _WIDEST > 1 and abs(inner[0]) + abs(inner[1]) < _WIDEST):
            raise Unevaluable("a range is too short or too far out")
        samples = (abs(self.value(acb(inner[0] + k * step))).mid() for k in (1, 4, 7, 11, 15))
        scale = (max((s for s in samples if s.is_finite()), default=arb(0)) * step).mid()
        scale = arb(1) if scale.is_zero() else scale
        total = arb(0)
        for place, (end, tree, side) in enumerate([(a, first, 1), (b, last, -1)]):
            if end is None:
                inner[place] = inner[place].mid()
                total += self._far(None, None, -side, abs(inner[place]), scale)
            elif not self.value(acb(ball(end) + arb(0, step / 2**40))).is_finite():
                width = arb(2) ** int(
                    (4 * step).min(arb(1)).log_base(2).mid().floor().unique_fmpz()
                )
                inner[place] += side * width
                total += self._far(end, tree, side, 1 / width, scale)
        middle = quadrature(self.value, acb(inner[0]), acb(inner[1]), self.cost, self.bits, scale)
        return total + (middle.real if middle.is_finite() else arb.nan()), scale

    def _far(self, end: Number | None, tree: Expr | None, side: int, start: arb, scale: arb) -> arb:
        """The part in which the t of `Tail` is past the start."""
        rest, reason = None, "an integral may diverge"
        for power in _TAILS:
            far = reals.midpoint(start.max(arb(1)).upper()) * 2**power
            tail = Tail(self.at, self.x, end, side, far)
            try:
                rest = tail.area(self.body), far, power
            except Unevaluable as error:
                reason = str(error)
                if power > 20:
                    break
            if (rest and rest[0] * 2**self.bits < scale) or (tail.oscillates and far > _MOST_WAVES):
                break
        if rest is None or not rest[0] * 2**_LEAST_BITS < scale:
            raise Unevaluable(reason if rest is None else "an integral converges too slowly")
        area, far, power = rest
        # Near a finite end, digits are lost where the variable is taken from a number.
        with flint.ctx.workprec(flint.ctx.prec + (0 if end is None else 2 * power)):
            own = Evaluator(self.at.point)
            function = continued(own, self.body, frozenset([self.x.name]), self.bits)
            origin = acb(0 if end is None else ball(end if tree is None else own(tree)))

            def stretched(w: acb, analytic: bool) -> acb:
                step = (w if end is None else -w).exp()
                return function({self.x.name: origin + side * step}, analytic) * step

            ends = acb(start.log()), acb(arb(far).log())
            value = quadrature(stretched, *ends, self.cost + 0.5, self.bits, scale)
        return value.real + arb(0, area) if value.is_finite() else arb.nan()
