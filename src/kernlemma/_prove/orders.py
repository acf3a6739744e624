"""The search for the certificate of an order: a proof, or a path on which it fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice, repeat

from .._base.budget import within
from .._base.errors import Inconclusive, InputError
from .._checker.goal import OPENINGS, Goal, Proof
from .._checker.orders import near
from .._checker.replay import FAILURES
from .._expr.arithmetic import ONE, infinite
from .._expr.logic import FALSE, TRUE
from .._expr.statement import Statement
from .._expr.tree import INTEGER, Expr, make, subtrees
from .._procedures.series.expansion import explore
from .._procedures.series.orders import Finding, Order
from .._procedures.series.regimes import Holds, Regime
from .._procedures.series.rules import order_of
from .._search.candidates import written_value
from .._search.paths import Path, along_edges, simpler, solutions, through
from .limits import follows, given
from .majorants import bounded, equals, majorant
from .posynomials import by_means
from .prover import Prover, by, opened, prove, searching

_MOST_SUSPECTS = 12  # regimes in which the order may fail
_MOST_PATHS, _MOST_SIMPLER = 200, 24
_WORK_FOR_MEANS = 40_000
_WORK_FOR_REGIMES, _WORK_FOR_A_PATH, _WORK_FOR_ANOTHER_WAY = 500_000, 60_000, 150_000
_WITHIN = 3  # where a logarithm has passed 1


@dataclass(frozen=True)
class Outcome:
    proof: Proof | None = None  # the first step of the certificate
    path: Path | None = None  # if that is a refutation
    regimes: int = 0
    reason: str = ""  # why there is no certificate


Attempt = Callable[[], Outcome | None]


def _proving(attempt: Callable[..., Proof | None], *args: object) -> Attempt:
    return lambda: Outcome(attempt(*args))


class Search:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.order, self.fixed = order_of(statement)
        self.holds: Holds = cache(lambda formula: follows(self.fixed.asking(formula)))

    def outcome(self) -> Outcome:
        self.require_points()
        return self._by_expansion(None, self._other_forms(), self._guesses())

    def _by_expansion(
        self, form: Expr | None, sooner: Iterable[Attempt] = (), later: Iterable[Attempt] = ()
    ) -> Outcome:
        """Of the error, or of a formula that equals it. Other attempts go around that on paths."""
        order = self.order if form is None else self.order.of(form)
        found: list[tuple[Regime, Finding | Inconclusive]] = []
        ended = within(_WORK_FOR_REGIMES, lambda: self._survey(order, found))
        suspects = [pair for pair in found if pair[1] not in ("bounded", "outside")]
        if ended and not suspects:
            proof = (self.explicitly() or self.proof()) if form is None else self._below(form)
            if proof:
                return Outcome(proof, regimes=sum(finding != "outside" for _, finding in found))
        suspects.sort(key=lambda pair: pair[1] != "unbounded")
        where = [regime for regime, _ in suspects]
        reason = str(suspects[0][1]) if suspects else "the expansions take too much work"
        on_paths: Attempt = partial(self.refutation, where + order.regimes(), form)
        attempts = chain(sooner, [on_paths], later)
        if reason == "unbounded":
            if refuted := within(_WORK_FOR_REGIMES, lambda: self.refutation(where, form)):
                return refuted
            reason = "the bound seems to fail, but no path was found"
            # A regime may hold no whole numbers, and then an inequality may still be proved.
            whole = sum(x.type == INTEGER for x in order.moving.values()) > 1
            attempts = chain(later if whole else ())
        for attempt in attempts:
            if (outcome := within(_WORK_FOR_ANOTHER_WAY, attempt)) and outcome.proof:
                return outcome
        return Outcome(reason="a part has no expansion here" if "`" in reason else reason)

    def require_points(self) -> None:
        for name, end in self.order.limits.items():
            if self.order.moving[name].type == INTEGER and not infinite(end):
                raise InputError(f"{name} is a whole number, so it cannot tend to {end}")
        facts = make("and", *self.order.facts)
        regimes = explore(self.order.regimes(), self.holds, lambda at: at.truth(facts))
        empty = within(_WORK_FOR_A_PATH, lambda: all(found is False for _, found in regimes))
        if empty or (self.fixed.facts and follows(self.fixed.asking(FALSE))):
            problem = "no point near the limit meets the facts and gives each side a real value"
            named = make("and", *(f for f in self.statement.assumed if f in self.order.facts)).free
            for name in sorted(named - self.order.moving.keys())[:1]:
                problem += f": {name} is fixed, unless it has a --limit or is --uniform"
            raise InputError(problem)

    def _survey(self, order: Order, found: list[tuple[Regime, Finding | Inconclusive]]) -> bool:
        suspects, patience = 0, None
        for regime, finding in order.findings(self.holds):
            found.append((regime, finding))
            suspects += finding not in ("bounded", "outside")
            if finding == "unbounded" and patience is None:
                patience = len(found) + 10  # A later regime may have a simpler path.
            if suspects >= _MOST_SUSPECTS or len(found) == patience:
                break
        return True

    def _other_forms(self) -> Iterator[Attempt]:
        error, goal = self.order.error, near(self.statement, _WITHIN, TRUE)
        yield _proving(self.explicitly)
        forms = within(_WORK_FOR_A_PATH, lambda: [*equals(error, self.statement, goal)]) or []
        yield from (partial(self._by_expansion, form) for form in forms)
        if any(part.op in ("sum", "integral", "index") for part in subtrees(error)):
            yield _proving(self._below, majorant(error, goal.facts), False)

    def _guesses(self) -> Iterator[Attempt]:
        """Keep a symbol inside the coefficients; or guess the constant, and prove an inequality."""
        error, goal = self.order.error, near(self.statement, _WITHIN, TRUE)
        for name in self.order.limits if len(self.order.moving) > 1 else ():
            yield _proving(partial(self.proof, held=[name]))
        free = self.fixed.symbols.keys() - self.order.moving.keys()
        parts = subtrees(error, *goal.facts)
        numbers = [x for x in parts if x.name in free and x.type.is_scalar and not x.type.random]
        quantified = frozenset().union(*(f.free for f in goal.facts if f.op == "forall"))
        steps = make("and", *self.statement.declared).free
        bounds = [x for x in numbers if x.name in quantified and x.name not in steps]
        for c in (ONE, *bounds[-2:], make("mul", 100, *(1 + x**2 for x in numbers))):
            yield _proving(self._with_constant, c)

    def _with_constant(self, c: Expr) -> Proof | None:
        return opened(
            self.statement, "proved", "constant", self._from_the_start, constant=c, within=_WITHIN
        )

    def _from_the_start(self, goal: Goal) -> Proof | None:
        """An induction along a recurrence must not begin only near the limit."""
        late = {self.order.moving[name] >= _WITHIN for name in self.order.limits}
        if not (self.statement.recurrences and late & set(goal.facts)):
            return prove(goal)
        return by(goal, "only", facts=[i for i, f in enumerate(goal.facts) if f not in late])

    def _below(self, larger: Expr, equal: bool = True) -> Proof | None:
        error, how = self.order.error, self._from_the_start
        start = partial(bounded, error=error, larger=larger, equal=equal, how=how)
        return self._opened("proved", "order", {"majorant": str(larger), "within": _WITHIN}, start)

    def explicitly(self) -> Proof | None:
        with searching(procedures=False), suppress(*FAILURES):
            return within(_WORK_FOR_MEANS, lambda: by_means(self.statement))
        return None

    def proof(self, **parameters: object) -> Proof | None:
        return self._opened("proved", "order", parameters)

    def _opened(
        self, verdict: str, name: str, parameters: dict[str, object], start: Prover = prove
    ) -> Proof | None:
        """The first goal that is left may have a prover of its own."""
        granted = given(OPENINGS[verdict, name], self.statement, **parameters)
        if granted is None:
            return None
        provers = chain([start], repeat(prove))
        parameters = parameters | ({"given": granted} if granted else {})
        return opened(self.statement, verdict, name, lambda g: next(provers)(g), **parameters)

    def refutation(self, regimes: Sequence[Regime], form: Expr | None = None) -> Outcome | None:
        """Each regime's first paths are tried before any regime's later ones."""
        known = solutions(self.statement.recurrences.values(), self.statement.symbols)
        streams = [through(regime, self.order, self.fixed, known) for regime in regimes]
        streams.append(along_edges(self.order, self.fixed))
        tried: list[Path] = []
        while len(tried) < _MOST_PATHS:
            batch = [path for stream in streams for path in islice(stream, 3)]
            if not batch:
                break
            for path in sorted(batch, key=lambda path: path.complexity):
                if path not in tried:
                    tried.append(path)
                    if proof := self._along(path, form):
                        return self._simplest(proof, path, form, tried)
        return None

    def _simplest(self, proof: Proof, path: Path, form: Expr | None, tried: list[Path]) -> Outcome:
        others = simpler(path, self.order)
        for _ in range(_MOST_SIMPLER):
            if (other := next((each for each in others if each not in tried), None)) is None:
                break
            tried.append(other)
            if found := self._along(other, form):
                proof, path, others = found, other, simpler(other, self.order)
        return Outcome(proof, path)

    def _along(self, path: Path, form: Expr | None) -> Proof | None:
        parameters: dict[str, object] = {
            "parameter": path.parameter.name,
            "whole": path.parameter.type.kind == "integer",
            "values": {name: written_value(value) for name, value in path.values.items()},
        }
        parameters |= {} if form is None else {"error": str(form), "within": _WITHIN}
        start = prove if form is None else self._from_the_start
        return within(_WORK_FOR_A_PATH, lambda: self._opened("refuted", "path", parameters, start))
