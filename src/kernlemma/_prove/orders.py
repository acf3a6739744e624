"""The search for the certificate of an order: a proof, or a path on which it fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._checker.goal import OPENINGS, Proof
from .._checker.replay import FAILURES
from .._expr.logic import FALSE
from .._expr.statement import Statement
from .._expr.tree import make, subtrees
from .._procedures.series.expansion import explore
from .._procedures.series.orders import Finding
from .._procedures.series.regimes import Holds, Regime
from .._procedures.series.rules import order_of
from .._search.candidates import written_value
from .._search.paths import Path, along_edges, simpler, through
from .limits import follows, given
from .posynomials import by_means
from .prover import opened, searching

_MOST_SUSPECTS = 12  # regimes in which the order may fail
_MOST_PATHS, _MOST_SIMPLER = 200, 24
_WORK_FOR_MEANS = 60_000
_WORK_FOR_REGIMES, _WORK_FOR_A_PATH, _WORK_FOR_A_MAJORANT = 1_500_000, 60_000, 300_000


@dataclass(frozen=True)
class Outcome:
    proof: Proof | None = None  # the first step of the certificate
    path: Path | None = None  # if that is a refutation
    regimes: int = 0
    reason: str = ""  # why there is no certificate


class Search:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.order, self.fixed = order_of(statement)
        self.holds: Holds = cache(lambda formula: follows(self.fixed.asking(formula)))

    def outcome(self) -> Outcome:
        self.require_points()
        found: list[tuple[Regime, Finding | Inconclusive]] = []
        ended = within(_WORK_FOR_REGIMES, lambda: self._survey(found))
        suspects = [pair for pair in found if pair[1] not in ("bounded", "outside")]
        regimes = sum(finding != "outside" for _, finding in found)
        if ended and not suspects and (proof := self.explicitly() or self.proof()):
            return Outcome(proof, regimes=regimes)
        suspects.sort(key=lambda pair: pair[1] != "unbounded")
        if refuted := self.refutation([regime for regime, _ in suspects] or self.order.regimes()):
            return refuted
        if not suspects or suspects[0][1] != "unbounded":
            for attempt in self._other_ways():
                if proof := within(_WORK_FOR_A_MAJORANT, lambda: self.proof(**attempt)):  # noqa: B023
                    return Outcome(proof)
        reason = str(suspects[0][1]) if suspects else "the expansions take too much work"
        if reason == "unbounded":
            reason = "the bound seems to fail, but no path was found that shows it"
        return Outcome(reason=reason)

    def require_points(self) -> None:
        facts = make("and", *self.order.facts)
        regimes = explore(self.order.regimes(), self.holds, lambda at: at.truth(facts))
        empty = within(_WORK_FOR_A_PATH, lambda: all(found is False for _, found in regimes))
        if empty or (self.fixed.facts and follows(self.fixed.asking(FALSE))):
            raise InputError(
                "no point near the limit meets the facts and gives each side a real value"
            )

    def _survey(self, found: list[tuple[Regime, Finding | Inconclusive]]) -> bool:
        suspects, patience = 0, None
        for regime, finding in self.order.findings(self.holds):
            found.append((regime, finding))
            suspects += finding not in ("bounded", "outside")
            if finding == "unbounded" and patience is None:
                patience = len(found) + 10  # A later regime may have a simpler path.
            if suspects >= _MOST_SUSPECTS or len(found) == patience:
                break
        return True

    def _other_ways(self) -> Iterator[dict[str, object]]:
        """Keep one symbol inside the coefficients; or guess a constant, and prove an inequality."""
        if len(self.order.moving) > 1:
            yield from ({"held": [name]} for name in self.order.limits)
        parts = subtrees(self.order.error, *self.fixed.facts, *self.order.facts)
        free = self.fixed.symbols.keys() - self.order.moving.keys()
        numbers = [x for x in parts if x.name in free and x.type.is_scalar and not x.type.random]
        generous = make("mul", 100, *(1 + x**2 for x in numbers))
        for constant in (1, generous):
            yield {"majorant": str(constant * self.order.bound), "within": 3}

    def explicitly(self) -> Proof | None:
        with searching(procedures=False), suppress(*FAILURES):
            return within(_WORK_FOR_MEANS, lambda: by_means(self.statement))
        return None

    def proof(self, **parameters: object) -> Proof | None:
        return self._opened("proved", "order", parameters)

    def _opened(self, verdict: str, name: str, parameters: dict[str, object]) -> Proof | None:
        granted = given(OPENINGS[verdict, name], self.statement, **parameters)
        if granted is None:
            return None
        return opened(
            self.statement, verdict, name, **parameters, **{"given": granted} if granted else {}
        )

    def refutation(self, regimes: Sequence[Regime]) -> Outcome | None:
        """Each regime's first paths are tried before any regime's later ones."""
        streams = [through(regime, self.order, self.fixed) for regime in regimes]
        streams.append(along_edges(self.order, self.fixed))
        tried: list[Path] = []
        while len(tried) < _MOST_PATHS:
            batch = [path for stream in streams for path in islice(stream, 3)]
            if not batch:
                break
            for path in sorted(batch, key=lambda path: path.complexity):
                if path not in tried:
                    tried.append(path)
                    if proof := self._along(path):
                        return self._simplest(proof, path, tried)
        return None

    def _simplest(self, proof: Proof, path: Path, tried: list[Path]) -> Outcome:
        others = simpler(path, self.order)
        for _ in range(_MOST_SIMPLER):
            if (other := next((each for each in others if each not in tried), None)) is None:
                break
            tried.append(other)
            if found := self._along(other):
                proof, path, others = found, other, simpler(other, self.order)
        return Outcome(proof, path)

    def _along(self, path: Path) -> Proof | None:
        parameters: dict[str, object] = {
            "parameter": path.parameter.name,
            "whole": path.parameter.type.kind == "integer",
            "values": {name: written_value(value) for name, value in path.values.items()},
        }
        return within(_WORK_FOR_A_PATH, lambda: self._opened("refuted", "path", parameters))
