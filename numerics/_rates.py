"""A bound in ε and λ that is claimed for every problem, and the ways in which it is tried.

A sweep measures the order along a path, at seven points or so. A hunt cannot afford that, so it
probes each path at one very small ε, where a bound that fails by ε^(1/4) is out by a factor of 10⁷.
Only a ratio that is large there, and larger still further down, is swept. Only a sweep refutes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import mpmath
from mpmath import mpf

import kernlemma as kl

from ._hunt import Hunt
from ._hypotheses import Hypothesis, require, stated
from ._measured import close
from ._paths import Path, critical, evaluator, exponents

DECADES = (6, 14)
# On ill-conditioned data a bounded ratio can grow for dozens of decades before it levels off.
DEEPER = ((50, 90), (240, 400))
_PROBES = (mpf(2) ** -96, mpf(2) ** -192)
_MODEST = 100  # a ratio that needs no second probe, since generated data are of size 1

Error = Callable[..., mpf]  # of a problem, ε and λ


@dataclass(frozen=True)
class Rate:
    """error = O(bound) along λ = ε^α, for α in the range given, under the hypotheses."""

    error: Error
    bound: str
    alphas: tuple[Any, Any]
    hypotheses: Sequence[Hypothesis] = ()
    attacked: bool = False  # whether the error is that of an adversarial estimator

    def judge(
        self,
        problem: kl.Problem | None,
        seed: int = 0,
        thorough: bool = False,
        attained: Mapping[str, tuple[kl.Problem, Sequence[Any]]] | None = None,
    ) -> kl.Result:
        """On the user's problem; or else by a hunt, and by cases that attain it on given paths."""
        if problem is not None:
            return self.on(problem)
        parts = {"the hunt": self.hunt().run(seed, thorough)}
        for name, (case, alphas) in (attained or {}).items():
            require(self.hypotheses, case, name)
            parts[f"attained by {name}"] = self.sweep(case, alphas, sharp=True)
        return kl.all_of(parts) if attained else parts["the hunt"]

    def hunt(self) -> Hunt:
        return Hunt(self.probe, self.hypotheses, size=3 if self.attacked else 8)

    def sweep(
        self, problem: kl.Problem, alphas: Any = None, decades: Any = DECADES, sharp: bool = False
    ) -> kl.Result:
        return kl.rate(
            lambda eps, lam: self.error(problem, eps, lam),
            self.bound,
            alphas=alphas or self._exponents(),
            decades=decades,
            sharp=sharp,
        )

    def probe(self, problem: kl.Problem, modest: float = _MODEST) -> kl.Result:
        paths = [Path(alpha) for alpha in self._exponents()]
        if self.attacked:
            paths += [p for a in (1, 2) if a in self._exponents() for p in critical(problem, a)]
        for path in paths:
            ratio = partial(self._ratio, problem, path)
            if ratio(_PROBES[0]) > modest and ratio(_PROBES[1]) > 2 * ratio(_PROBES[0]):
                depths = DEEPER[:1] if modest else DEEPER
                if not (result := _lasting(partial(self._follow, problem, path), depths)):
                    return result
        evidence = f"The ratio to the bound stays bounded on {'; '.join(map(str, paths))}."
        return kl.Result(verdict="supported", basis="measured", evidence=(evidence,))

    def on(self, problem: kl.Problem) -> kl.Result:
        """A user's problem may reach its limit late, so it is also probed deep down."""
        problem = problem.replace(estimator=None, eps=None, mu=None, at=())
        require(self.hypotheses, problem, "your problem")
        result = self.probe(problem, modest=0)
        if result:
            swept = _lasting(partial(self.sweep, problem, None), (DECADES, *DEEPER))
            result = replace(swept, evidence=swept.evidence + result.evidence * bool(swept))
        if not self.attacked:
            result = replace(result, evidence=result.evidence + self._confirmed(problem))
        result = replace(result, conditions=(*stated(self.hypotheses), *result.conditions))
        return kl.all_of({"your problem": result})

    def _confirmed(self, problem: kl.Problem) -> tuple[str, ...]:
        """mpmath shares no arithmetic with Arb, and is too slow for more than a few points."""
        eps = mpf(10) ** -DECADES[0]
        evidence: list[str] = []
        for alpha in dict.fromkeys(map(Fraction, self.alphas)):
            at = (problem, eps, Path(alpha)(eps))
            what = f"mpmath against Arb at ε = 1e-{DECADES[0]}, α = {alpha}"
            agreement = close(self.error(*at, arithmetic="mpmath"), self.error(*at), 1e-10, what)
            if not agreement:
                raise kl.Inconclusive(f"the arithmetics disagree: {agreement.evidence[0]}")
            evidence += agreement.evidence
        return tuple(evidence)

    def _exponents(self) -> tuple[Fraction, ...]:
        return exponents(self.bound, *map(Fraction, self.alphas))

    def _ratio(self, problem: kl.Problem, path: Path, eps: mpf) -> mpf:
        return _rough(self.error, problem, path, eps) / evaluator(self.bound)(eps, path(eps))

    def _follow(self, problem: kl.Problem, path: Path, decades: Any) -> kl.Result:
        if not path.constant:
            return self.sweep(problem, [path.alpha], decades)
        bound = self.bound.replace("lam", f"(eps^{path.alpha})")
        result = kl.rate(lambda eps: self.error(problem, eps, path(eps)), bound, decades=decades)
        return replace(result, witness=result.witness and {**result.witness, "path": str(path)})


@lru_cache(maxsize=20_000)
def _rough(error: Error, problem: kl.Problem, path: Path, eps: mpf) -> mpf:
    """To three digits. Claims that bound the same error share it."""
    with mpmath.workdps(3):
        return abs(error(problem, eps, path(eps)))


def _lasting(check: Callable[[Any], kl.Result], depths: Sequence[Any]) -> kl.Result:
    """A failure counts only if it lasts to the deepest range of decades."""
    for decades in depths:
        if result := check(decades):
            break
    return result
