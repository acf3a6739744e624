"""A Hypothesis backend that varies the cases which came closest to failing.

A bound with a wrong power fails only where several scales are extreme together. Hypothesis's own
steering tries each drawn number in turn, so it spends its cases on the entries of a matrix. Here
numbers are grouped by their range: all the entries count for no more than one scale does.

Other bounds fail only where terms nearly cancel, which takes numbers of one size. So half of the
fresh cases are tame: their numbers stay near the simplest ones.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from random import Random
from types import CodeType
from typing import Any, NoReturn

from hypothesis.errors import BackendCannotProceed

# Hypothesis has no stable interface for these, so pyproject.toml bounds its version.
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

BACKEND = "kernlemma-climb"
_FIRST, _FRESH = 40, 0.25  # the first cases, and this share of the rest, are drawn afresh

Choices = dict[tuple[int, int], list[int]]  # the numbers drawn from each range, in order


class Climb:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self._best: dict[str, dict[float, Choices]] = {}
        self._visits: Counter[tuple[str, float]] = Counter()
        self._choices: Choices = {}
        self._cases, self._is_tame = 0, False
        self._drawn: Counter[tuple[int, int]] = Counter()

    def start_case(self) -> None:
        self._choices, self._drawn = {}, Counter()
        self._cases += 1
        self._is_tame = self._cases % 2 == 1
        if self._best and self._cases > _FIRST and self.random.random() > _FRESH:
            parent = self._parent()
            self._choices = {ends: list(numbers) for ends, numbers in parent.items()}
            # Scales that move by one step together keep their product or their quotient.
            step = self.random.choice((1, 1, 2, 3, 5, 8))
            for _ in range(self.random.randint(1, 3)):
                self._shift(self.random.choice((-step, step)))

    def _parent(self) -> Choices:
        """A case with a high ratio, and rather a rare one: a common ratio is a plateau."""
        label = self.random.choice(list(self._best))
        ratios = sorted(self._best[label], reverse=True)
        weights = [0.8**rank / self._visits[label, r] ** 0.5 for rank, r in enumerate(ratios)]
        (ratio,) = self.random.choices(ratios, weights)
        self._visits[label, ratio] += 1
        return self._best[label][ratio]

    def _shift(self, step: int) -> None:
        """Move a run of the numbers of one range. A narrow range, such as a size, seldom moves."""
        widths = [min(high - low, 12) for low, high in self._choices]
        if any(widths):
            (((low, high), numbers),) = self.random.choices(list(self._choices.items()), widths)
            start = self.random.randrange(len(numbers))
            for index in range(start, self.random.randint(start + 1, len(numbers))):
                numbers[index] = min(max(numbers[index] + step, low), high)

    def draw(self, low: int, high: int) -> int:
        numbers = self._choices.setdefault((low, high), [])
        if len(numbers) == self._drawn[low, high]:
            numbers.append(self._fresh(low, high))
        self._drawn[low, high] += 1
        return numbers[self._drawn[low, high] - 1]

    def _fresh(self, low: int, high: int) -> int:
        if not self._is_tame:
            return self.random.randint(low, high)
        if low < 0 < high:
            return min(max(round(self.random.gauss(0, 0.7)), low), high)
        return low + int(self.random.expovariate(1 / 2)) % (high - low + 1)

    def score(self, label: str, ratio: float) -> None:
        # Cases with one ratio lie on one plateau, so only the latest of them is kept.
        used = {ends: self._choices[ends][:count] for ends, count in self._drawn.items()}
        ratio = float(f"{ratio:.2g}")
        self._best.setdefault(label, {})[ratio] = used
        self._visits[label, ratio] += 1


_climb: ContextVar[Climb] = ContextVar("climb")


@contextmanager
def climbing(climb: Climb) -> Iterator[None]:
    token = _climb.set(climb)
    try:
        yield
    finally:
        _climb.reset(token)


class _Provider(providers.PrimitiveProvider):
    @contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        _climb.get().start_case()
        yield

    def draw_boolean(self, p: float = 0.5) -> bool:
        return _climb.get().random.random() < p

    def draw_integer(
        self, min_value: int | None = None, max_value: int | None = None, **_: Any
    ) -> int:
        if min_value is None or max_value is None:
            self._decline()
        return _climb.get().draw(min_value, max_value)

    def _decline(self, *_: Any, **__: Any) -> NoReturn:
        raise BackendCannotProceed("exhausted")  # Hypothesis goes on with its own draws.

    draw_float = draw_string = draw_bytes = _decline


providers.AVAILABLE_PROVIDERS[BACKEND] = f"{__name__}._Provider"


@contextmanager
def own_constants(property: Any) -> Iterator[None]:
    """Have Hypothesis try the literals of this property alone.

    It would take those of every local file that happens to be imported, and a verdict would then
    depend on which other claims share the process.
    """
    found = list(_literals(getattr(getattr(property, "func", property), "__code__", None)))
    kinds = {"integers": int, "floats": float, "bytes": bytes, "strings": str}
    # The keys of a dictionary are a set that keeps its order from run to run.
    sets: dict[str, Any] = {
        name: dict.fromkeys(value for value in found if type(value) is kind).keys()
        for name, kind in kinds.items()
    }
    constants, usual = Constants(**sets), providers._get_local_constants
    providers._get_local_constants = lambda: constants
    providers.CONSTANTS_CACHE.cache.clear()
    try:
        yield
    finally:
        providers._get_local_constants = usual
        providers.CONSTANTS_CACHE.cache.clear()


def _literals(value: Any) -> Iterator[Any]:
    """Those that Hypothesis would keep: it draws small integers anyway, and long text is prose."""
    match value:
        case CodeType() | tuple():
            for inner in value.co_consts if isinstance(value, CodeType) else value:
                yield from _literals(inner)
        case int() if abs(value) >= 100:
            yield value
        case float() if math.isfinite(value):
            yield value
        case str() | bytes() if 0 < len(value) <= 20:
            yield value
