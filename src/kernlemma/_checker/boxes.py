"""Interval arithmetic on a tree of boxes that covers the domain."""

from collections.abc import Callable
from contextlib import suppress

from flint import arb

from .._base.errors import Inconclusive, InputError
from .._expr.conditions import defined, smooth
from .._expr.derivative import derivative
from .._expr.evaluator import Evaluator
from .._expr.logic import SIGNS, gap, is_comparison
from .._expr.tree import Expr, make, subtrees
from .._numbers.intervals import Interval
from .algebra import Algebra
from .goal import Goal, need, rule

Box = dict[str, Interval]


@rule("boxes")
def boxes(goal: Goal, tree: str) -> list[Goal]:
    """The tree is written root first: a digit halves that variable, and a dot is a leaf."""
    cover = Cover(goal)
    waiting = [cover.root]
    for mark in tree:
        box = waiting.pop()
        if mark == ".":
            need(cover.settles(box), "a box does not settle the claim")
        else:
            waiting += halves(box, list(box)[int(mark)])
    need(not waiting, "the boxes do not cover the domain")
    return [goal.asking(make("and", *defined(goal.claim)))]


def halves(box: Box, name: str) -> list[Box]:
    low, high = box[name].low, box[name].high
    if low < 0 < high and not (low.is_finite() and high.is_finite()):
        cut = arb(0)
    elif low >= 0 and high > 8 * low + 8:
        cut = 2 * low + 1
    elif high <= 0 and low < 8 * high - 8:
        cut = 2 * high - 1
    else:
        cut = (low + high) / 2
    return [box | {name: Interval(*ends)} for ends in ((cut.mid(), high), (low, cut.mid()))]


class Cover:
    def __init__(self, goal: Goal) -> None:
        need(is_comparison(goal.claim), "the claim is no comparison of numbers")
        self.gap, self.wanted = gap(goal.claim), SIGNS[goal.claim.op]
        self.variables = [part for part in subtrees(self.gap) if part.name in self.gap.free]
        need(all(x.type.is_scalar for x in self.variables), "a symbol is no number")
        algebra = Algebra(goal.facts, self.variables)
        self.root: Box = {x.name: algebra.range(algebra(x)) for x in self.variables}
        self.facts = [
            fact
            for fact in algebra.literals
            if is_comparison(fact) and fact.free <= self.gap.free and algebra.holds(*defined(fact))
        ]
        self._smooth = [
            *defined(self.gap),
            *(c for x in self.variables for c in smooth(self.gap, x)),
        ]
        self._slopes: dict[str, Expr] = {}
        with suppress(Inconclusive):
            self._slopes = {x.name: derivative(self.gap, x) for x in self.variables}

    def settles(self, box: Box) -> bool:
        at = Evaluator(box, "interval")
        return (
            _surely(lambda: at(self.gap).signs <= self.wanted)
            or any(_surely(lambda fact=fact: not at(fact)) for fact in self.facts)
            or (bool(self._slopes) and _surely(lambda: self._by_slopes(box, at)))
        )

    def _by_slopes(self, box: Box, at: Evaluator) -> bool:
        """The mean value form. A variable in which the claim only gets worse is put at its end."""
        if not all(map(at, self._smooth)):
            return False
        better = (1 in self.wanted) - (-1 in self.wanted)
        centre, change = {}, Interval.of(0)
        for name, span in box.items():
            slope = at(self._slopes[name]) * Interval.of(better or 1)
            point = (span.low + span.high) / 2
            if better and not (slope.low < 0 < slope.high):
                point = span.low if slope.low >= 0 else span.high
            if not point.is_finite():
                return False
            centre[name] = Interval.of(point.mid())
            change += at(self._slopes[name]) * (span + -centre[name])
        total = Evaluator(centre, "interval")(self.gap) + change
        return bool(total.signs) and total.signs <= self.wanted


def _surely(test: Callable[..., bool]) -> bool:
    try:
        return test()
    except (Inconclusive, InputError):
        return False
