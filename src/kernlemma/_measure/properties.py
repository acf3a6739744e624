"""Search for a case on which a property fails, and shrink it."""

import inspect
import math
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import hypothesis
import numpy as np
from hypothesis import configuration, errors
from hypothesis import strategies as st
from sympy.logic.boolalg import BooleanAtom

from .._base.errors import Inconclusive, InputError
from .._base.result import BASES, Basis, Result, Table, inconclusive
from .._base.settings import current_settings
from .climb import BACKEND, Climb, climbing, own_constants
from .comparisons import Comparison
from .witnesses import written

THOROUGH_FACTOR = 10
_CLIMB_FACTOR = 4  # cases for the climb, for each that Hypothesis draws


def for_all(
    property: Callable[..., Any],
    /,
    *joint: st.SearchStrategy[Mapping[str, Any]],
    examples: int = 200,
    **strategies: st.SearchStrategy[Any],
) -> Result:
    """Try a property on cases drawn by Hypothesis, and shrink one on which it fails.

    The verdict is `supported` at best.

    Args:
        property: A function that returns a comparison of `kernlemma.matrices`, a check's result or
            a truth value, or a dictionary of several.
        *joint: Strategies that each draw a dictionary, for arguments that depend on each other.
        examples: How many cases are drawn before the search climbs from the closest ones.
        **strategies: A strategy for each other argument, by name.

    Example:
        >>> import kernlemma as kl
        >>> from hypothesis import strategies as st
        >>> kl.for_all(lambda n: n * n < 2**n, n=st.integers(1, 50)).witness
        {'n': '2'}
    """
    if not joint and not strategies:
        raise InputError("for_all needs a strategy for each argument, as in A=rectangular(2, 2)")
    for name, strategy in [*(("a joint draw", each) for each in joint), *strategies.items()]:
        if not isinstance(strategy, st.SearchStrategy):
            raise InputError(f"{name} needs a Hypothesis strategy, not a {type(strategy).__name__}")
    if not isinstance(examples, int) or examples < 1:
        raise InputError(f"examples must be a positive whole number, not {examples!r}")
    settings = current_settings()
    search = _Search(property)
    options = hypothesis.settings(
        max_examples=examples * (THOROUGH_FACTOR if settings.thorough else 1),
        phases=(hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=hypothesis.Verbosity.quiet,
    )
    cases = st.tuples(*joint, st.fixed_dictionaries(strategies))
    try:
        with _scratch_storage(), own_constants(property):
            return search.run(cases, options, settings.seed)
    except errors.Unsatisfiable:
        return inconclusive("No case that was drawn met the assumptions.")
    except errors.Flaky:
        return inconclusive("The property gave different answers on the same case.")
    except errors.InvalidArgument as error:
        raise InputError(" ".join(str(error).split())) from None


class _Search:
    """What has been seen of a property so far."""

    _refutation: Result  # the latest; Hypothesis ends on the smallest

    def __init__(self, property: Callable[..., Any]) -> None:
        self._property = property
        self._climb: Climb | None = None
        self._signature = inspect.signature(property)
        self._held: set[str] = set()
        self._bases: set[Basis] = set()
        self._undecided: list[str] = []
        self._worst: dict[str, tuple[float, str]] = {}

    def run(self, cases: st.SearchStrategy[Any], options: hypothesis.settings, seed: int) -> Result:
        with suppress(errors.NoSuchExample):
            hypothesis.find(cases, self._fails, settings=options, random=Random(seed))
            return self._refutation
        has_slope = any(ratio for ratio, _ in self._worst.values())
        options = hypothesis.settings(
            options,
            backend=BACKEND,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            max_examples=options.max_examples * (_CLIMB_FACTOR if has_slope else 1),
        )
        self._climb = Climb(seed)
        with suppress(errors.NoSuchExample, errors.Unsatisfiable), climbing(self._climb):
            hypothesis.find(cases, self._fails, settings=options, random=Random(seed))
            return self._refutation
        return self._survived()

    def _fails(self, draws: tuple[Mapping[str, Any], ...]) -> bool:
        case = self._case(draws)
        witness = written(case)  # before the property can change its arguments
        shown = ", ".join(f"{name} = {text}" for name, text in witness.items())
        try:
            parts = _comparisons(self._property(**case))
        except Inconclusive as error:
            self._undecided.append(f"{shown} ({error})")
            return False
        for label, part in parts.items():
            if not part:
                where = f"{label.capitalize() or 'It'} fails at {shown}"
                evidence = (f"{where}: {part.detail}." if part.detail else f"{where}.",)
                self._refutation = Result(
                    verdict="refuted", basis=part.basis, evidence=evidence, witness=witness
                )
                return True
            self._bases.add(part.basis)
            if part.ratio is not None and math.isfinite(part.ratio):
                hypothesis.target(part.ratio, label=label)
                if self._climb:
                    self._climb.score(label, part.ratio)
                if label not in self._worst or part.ratio > self._worst[label][0]:
                    self._worst[label] = part.ratio, shown
        self._held.add(shown)
        return False

    def _case(self, draws: tuple[Any, ...]) -> dict[str, Any]:
        if not all(isinstance(draw, Mapping) for draw in draws):
            raise InputError("a strategy without a name must draw a dictionary of arguments")
        case = ChainMap(*draws)
        if len(case) < sum(map(len, draws)):
            raise InputError("two strategies draw the same argument")
        try:
            self._signature.bind(**case)
        except TypeError as error:
            raise InputError(f"the strategies do not fit the property: {error}") from None
        return {name: case[name] for name in [*self._signature.parameters, *case] if name in case}

    def _survived(self) -> Result:
        if self._undecided:
            count, example = len(self._undecided), min(self._undecided, key=len)
            return inconclusive(f"No case failed, but {count} were undecided, such as {example}.")
        rows = tuple(
            (label or "the property", f"{ratio:#.4g}", shown)
            for label, (ratio, shown) in self._worst.items()
        )
        headline = f"It held on {len(self._held)} distinct cases"
        if rows:
            headline += f"; the worst ratio to the bound was {max(self._worst.values())[0]:#.4g}"
        return Result(
            verdict="supported",
            basis=max(self._bases, key=BASES.index),
            evidence=(f"{headline}.",),
            tables=(Table("Closest cases", ("bound", "ratio", "case"), rows),) if rows else (),
        )


def _comparisons(answer: Any) -> dict[str, Comparison]:
    parts = answer if isinstance(answer, Mapping) and answer else {"": answer}
    return {str(label): _comparison(part) for label, part in parts.items()}


def _comparison(answer: Any) -> Comparison:
    if isinstance(answer, Comparison):
        return answer
    if isinstance(answer, bool | np.bool_ | BooleanAtom):
        return Comparison(bool(answer), "measured", "")
    if not isinstance(answer, Result):
        kind = "None" if answer is None else f"a {type(answer).__name__}"
        raise InputError(f"a property must return a comparison or a truth value, not {kind}")
    detail = "".join(answer.evidence[:1]).removesuffix(".")
    if answer.verdict == "inconclusive":
        raise Inconclusive(detail)
    return Comparison(bool(answer), answer.basis or "measured", detail)


@contextmanager
def _scratch_storage() -> Iterator[None]:
    # Even with no database, Hypothesis caches into the working directory.
    home: Any = configuration.storage_directory(intent_to_write=False)
    with TemporaryDirectory() as scratch:
        configuration.set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(getattr(home, "path", home))
