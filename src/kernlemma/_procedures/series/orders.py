"""Whether an error is O(bound), in any number of symbols."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ..._base.errors import Inconclusive, Undecided
from ..._expr.arithmetic import infinite
from ..._expr.tree import Expr, make
from .expansion import Expansion, explore
from .limits import approaching
from .monomials import Monomial
from .regimes import Holds, Regime, Split, variable
from .series import Series, Short

# "attained" and "slack" refine "bounded": error/bound stays away from 0, or it tends to 0.
Finding: TypeAlias = Literal["outside", "bounded", "attained", "slack", "unbounded"]


@dataclass(frozen=True)
class Order:
    """For fixed values of the other symbols, |error| <= C*|bound| near the limits where the facts
    hold. The facts must include the domain of both sides.
    """

    error: Expr
    bound: Expr
    facts: tuple[Expr, ...]
    moving: Mapping[str, Expr]  # the symbols that have a limit, and the uniform ones
    limits: Mapping[str, Expr]

    def of(self, error: Expr) -> "Order":
        return replace(self, error=error)

    def holds(self, holds: Holds, held: Sequence[str] = ()) -> bool:
        return all(found in ("bounded", "outside") for _, found in self.findings(holds, held))

    def diverges(self, holds: Holds) -> bool:
        """Whether on every way to the limit the facts hold, and |error/bound| tends to oo."""
        return all(found == "unbounded" for _, found in self.findings(holds))

    def is_sharp(self, holds: Holds, held: Sequence[str] = ()) -> bool:
        """Whether the two are of one size, except beside curves where the facts leave more room."""
        return {found for _, found in self.widest(holds, held)} == {"attained"}

    def widest(
        self, holds: Holds, held: Sequence[str] = ()
    ) -> list[tuple[Regime, Finding | Inconclusive]]:
        """Of the regimes that meet the facts, those that have closed in on the fewest curves."""
        inside: list[tuple[Regime, Finding | Inconclusive]] = []

        def is_narrower(regime: Regime) -> bool:
            return any(other.nearness < regime.nearness for other, _ in inside)

        def examine(at: Expansion) -> Finding:
            return "outside" if is_narrower(at.scale.regime) else self._examined(at, sharp=True)

        for regime, found in explore(self.regimes(held), holds, examine):
            inside += [(regime, found)] * (found != "outside")
        return [(regime, found) for regime, found in inside if not is_narrower(regime)]

    def regimes(self, held: Sequence[str] = ()) -> list[Regime]:
        """A held symbol is not expanded in: it stays inside the coefficients."""
        found = [Regime(self.moving)]
        for name, point in self.limits.items():
            if point.free & self.limits.keys():
                raise Inconclusive(f"{name} tends to {point}, which itself moves")
            x = self.moving[name]
            if name in held and not infinite(point):
                found = [regime.where(x, point + variable("tiny", name)) for regime in found]
            else:
                found = [part for regime in found for part in approaching(regime, x, point)]
        return found

    def findings(
        self, holds: Holds, held: Sequence[str] = ()
    ) -> Iterator[tuple[Regime, Finding | Inconclusive]]:
        """Where a fact is undecided, the finding is "bounded" or none."""
        return explore(self.regimes(held), holds, lambda at: self._examined(at, sharp=False))

    def _examined(self, at: Expansion, sharp: bool) -> Finding:
        doubt: Split | Undecided | None = None
        try:
            if not at.truth(make("and", *self.facts)):
                return "outside"
        except (Split, Undecided) as question:
            doubt = question  # A bound that holds without a fact holds with it.
        try:
            error, bound = at(self.error), at(self.bound)
            if not _is_within(at, error, bound):
                found: Finding = "unbounded"
            elif not sharp:
                return "bounded"
            else:
                found = "attained" if _is_within(at, bound, error) else "slack"
        except (Split, Undecided) as question:
            if isinstance(doubt, Split):
                raise doubt from None
            at.rough |= isinstance(doubt, Short)
            raise question from None
        if doubt and (found != "attained" or isinstance(doubt, Split)):
            raise doubt
        return found


def _is_within(at: Expansion, small: Series, large: Series) -> bool:
    """Whether small = O(large). If not, their quotient tends to infinity."""
    if not small:
        return True
    sizes = list(at.leaders(large)) if at.sign(large) else []

    def exceeds(monomial: Monomial) -> bool:
        return not any(at.scale.known_growth(monomial / size) in (-1, 0) for size in sizes)

    excess = Series(
        {m: c for m, c in small.terms.items() if exceeds(m)}, tuple(filter(exceeds, small.rest))
    )
    for monomial in at.largest(excess.terms):
        for size in sizes:
            at.scale.growth(monomial / size)  # which splits the regime, unless it is the larger
    if not at.sign(excess):
        return True
    if all(at.is_below(size, monomial) for monomial in at.leaders(excess) for size in sizes):
        return False
    raise Undecided("a term cannot be compared with the bound")
