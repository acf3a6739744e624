"""Look for a problem on which a statement fails: among known witnesses, then generated ones."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import kernlemma as kl

from ._hypotheses import Hypothesis, failed, require, stated
from ._problems import Recipe, recipe

THOROUGH_SIZE = 200
_DRAWS = 60  # for each problem wanted, since most break some hypothesis or repeat another
_UNSOLVED = (kl.Inconclusive, kl.InputError)  # a solver gives up, or refuses
_WITNESSES = Path(__file__).with_name("witnesses")


@cache
def witness(name: str) -> kl.Problem:
    return kl.Problem.read(_WITNESSES / f"{name}.toml")


def witnesses() -> list[str]:
    return sorted(path.stem for path in _WITNESSES.glob("*.toml"))


@dataclass(frozen=True)
class Hunt:
    """The statement that `check` holds on every problem that meets the hypotheses."""

    check: Callable[[kl.Problem], kl.Result]
    hypotheses: Sequence[Hypothesis] = ()
    size: int = 4  # generated problems in a default run
    setting: Callable[[kl.Problem], kl.Problem] = lambda problem: problem  # moves one into scope

    def run(self, seed: int = 0, thorough: bool = False, *, replay: bool = True) -> kl.Result:
        """A problem that the solvers cannot settle is no pass: it is listed, and replaced."""
        known = [name for name in witnesses() if replay and self._meets(witness(name))]
        for name in known:
            if not (result := self.on(name)):
                return result
        size = THOROUGH_SIZE if thorough else self.size
        held: list[Recipe] = []
        unsolved: list[str] = []
        for drawn in self._recipes(seed, size):
            try:
                result = self._tried(drawn)
            except _UNSOLVED as reason:
                unsolved.append(f"Set aside, since {reason}: {_inline(self._posed(drawn))}.")
                continue
            if result.verdict == "refuted":
                return self._shrunk(drawn, result, len(held))
            if not result:
                return result.noting(f"Undecided on {_inline(self._posed(drawn))}.")
            held.append(drawn)
            if len(held) == size:
                break
        enough = len(held) == size and len(unsolved) <= 1 + size // 10
        headline = f"It held on {len(held)} generated problems and {len(known)} known witnesses."
        return kl.Result(
            verdict="supported" if enough else "inconclusive",
            basis="measured" if enough else None,
            evidence=(headline if enough else f"Too few were settled. {headline}", *unsolved),
            conditions=stated(self.hypotheses),
            tables=(_census(held),),
        )

    def on(self, name: str) -> kl.Result:
        """The check on one known witness."""
        problem = self.setting(witness(name))
        require(self.hypotheses, problem, name)
        result = _naming(self.check(problem), problem)
        return result.noting(f"The problem is that of numerics/witnesses/{name}.toml.")

    def _meets(self, problem: kl.Problem) -> bool:
        return not failed(self.hypotheses, self.setting(problem))

    def _posed(self, drawn: Recipe) -> kl.Problem:
        return self.setting(_built(drawn))

    def _tried(self, drawn: Recipe) -> kl.Result:
        return self.check(self._posed(drawn))

    def _recipes(self, seed: int, size: int) -> Iterator[Recipe]:
        seen = set()
        for index in range(_DRAWS * size):
            drawn = recipe(seed, index)
            problem = self._posed(drawn)
            if problem not in seen and not _is_round(problem) and self._meets(_built(drawn)):
                seen.add(problem)
                yield drawn

    def _shrunk(self, drawn: Recipe, result: kl.Result, survived: int) -> kl.Result:
        while smaller := next(self._refutations(drawn), None):
            drawn, result = smaller
        problem = self._posed(drawn)
        with NamedTemporaryFile(
            "w", encoding="utf-8", prefix="kernlemma-witness-", suffix=".toml", delete=False
        ) as file:
            file.writelines(f"{key} = {value}\n" for key, value in _keys(problem).items())
        return _naming(result, problem, file=file.name).noting(
            f"Generated problem {survived + 1} fails. It was shrunk, and saved as a problem file."
        )

    def _refutations(self, drawn: Recipe) -> Iterator[tuple[Recipe, kl.Result]]:
        for simpler in drawn.simpler():
            try:
                result = self._tried(simpler) if self._meets(_built(simpler)) else None
            except _UNSOLVED:
                continue
            if result is not None and result.verdict == "refuted":
                yield simpler, result


_built = cache(Recipe.problem)


def _is_round(problem: kl.Problem) -> bool:
    """One point of the plane, about which the kernel is symmetric.

    The worst attacks then fill a circle, and the search for them can take hours to give up.
    """
    if problem.dimension != 2 or len(set(problem.x)) > 1:
        return False
    a, b = centre = problem.x[0]
    around = [(a + 1, b), (a - 1, b), (a, b + 1)]
    return len({problem.kernel(centre, point) for point in around}) == 1


def _naming(result: kl.Result, problem: kl.Problem, **more: str) -> kl.Result:
    return replace(result, witness=result.witness and {**_keys(problem), **result.witness, **more})


def _keys(problem: kl.Problem) -> dict[str, str]:
    """The lines of the problem's file."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(entry) for entry in value]
        text = str(value).replace("**", "^")
        return int(text) if text.lstrip("-").isdigit() else text

    keys = {key: json.dumps(plain(getattr(problem, key))) for key in ("kernel", "x", "y")}
    if noise := problem.noise:
        atoms, weights = json.dumps(plain(noise.atoms)), json.dumps(plain(noise.weights))
        table = f"{{ atoms = {atoms}, weights = {weights} }}"
        keys["noise"] = json.dumps(noise.shape) if noise.shape else table
    if problem.attack is not None:
        keys["attack"] = json.dumps(plain(problem.attack))
    return keys


def _inline(problem: kl.Problem) -> str:
    return ", ".join(f"{key} = {value}" for key, value in _keys(problem).items())


def _census(held: Sequence[Recipe]) -> kl.Table:
    kinds = {
        "kernel": Counter(each.kernel for each in held),
        "labels": Counter(each.labels for each in held),
        "dimension": Counter(str(len(each.x[0])) for each in held),
    }
    rows = [(name, kind, str(n)) for name, tally in kinds.items() for kind, n in tally.items()]
    return kl.Table("What was drawn", ("part", "kind", "problems"), tuple(rows))
