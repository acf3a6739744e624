"""Check a function against the formula that it is meant to compute."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from types import CodeType
from typing import Any

import numpy as np

from ..._base.budget import deadline, spend, within
from ..._base.errors import Inconclusive, InputError, Undefined
from ..._base.result import Result
from ..._base.settings import checked_seconds, current_settings
from ..._decide.api import texts
from ..._expr.statement import read
from ..._latex import plain
from ..tracing import function_name, passing
from .comparison import Comparison, Subject, is_moderate
from .draws import Draws
from .shrinking import fingerprint, shrink
from .specification import Inputs, Specification

_DRAWS, _THOROUGH_FACTOR = 300, 10
_ENOUGH = 20  # draws that were judged
_WORK_TAME, _WORK_WILD, _WORK_MEAN = 30_000, 3000, 800  # for one draw


def agrees(
    function: Callable[..., Any],
    formula: str,
    /,
    *,
    let: str | Sequence[str] = (),
    assume: str | Sequence[str] = (),
    rtol: float = 0,
    time_limit: float | None = None,
) -> Result:
    """Compare a function with a formula, on inputs drawn from the declarations.

    It is `refuted`, with a shrunk witness, by a difference that the function's own round-off does
    not explain, and otherwise `supported` at best.

    Args:
        function: Its parameters are the formula's names, and arrive as floats, ints and arrays.
        formula: A number, a vector or a matrix, as plain text or LaTeX.
        let: Declarations and definitions, such as `"X: matrix(n, d)"`.
        assume: Facts that narrow the inputs.
        rtol: The relative error allowed to code that approximates on purpose.
        time_limit: Seconds, after which the verdict is `inconclusive`.

    Example:
        >>> import kernlemma as kl
        >>> kl.agrees(lambda x: x.var(), "norm(x)^2/n", let="x: vector(n)").witness
        {'n': '1', 'x': '[1.0]', 'got': '0.0', 'expected': '1.0'}
    """
    if not callable(function) or not isinstance(formula, str):
        raise InputError('expected a function and then a formula, as in agrees(f, "x^2")')
    if not isinstance(rtol, Real) or not 0 <= float(rtol) < 1:
        raise InputError(f"rtol must be a number from 0 to below 1, not {rtol!r}")
    source = plain(formula, texts(let), texts(assume))
    search = _Search(function, Specification(read(source, formula=False)), float(rtol))
    try:
        with deadline(checked_seconds(time_limit)):
            search.run()
    except Inconclusive as error:
        if not search.failure:
            return search.result("inconclusive", f"There is {error}.")
    return search.verdict()


def _thresholds(code: Any) -> Iterator[float]:
    for constant in getattr(code, "co_consts", ()):
        if isinstance(constant, CodeType):
            yield from _thresholds(constant)
        elif type(constant) in (int, float) and 1e-100 < abs(constant) < 1e100:
            yield float(constant)


class _Search:
    def __init__(self, function: Callable[..., Any], specification: Specification, rtol: float):
        self._spec, self._name = specification, function_name(function)
        self._parameters = specification.parameters(function)
        self._subject = Subject(function, passing(function, list(self._parameters)), rtol)
        thresholds = list(_thresholds(getattr(function, "__code__", None)))
        self._draws = Draws(specification, thresholds, current_settings().seed)
        self._seen: dict[str, Comparison | None] = {}
        self._judged = 0
        self._obstacle = ""  # why the last input could not be used
        self.failure: tuple[Inputs, Comparison] | None = None

    def run(self) -> None:
        count = _DRAWS * (_THOROUGH_FACTOR if current_settings().thorough else 1)
        within(count * _WORK_MEAN, lambda: any(map(self._try, range(count))))
        if not self.failure and 0 < self._judged < _ENOUGH:  # A costly formula gets more.
            more = (self._try(0) or self._judged >= _ENOUGH for _ in range(count))
            within(_ENOUGH * _WORK_TAME, lambda: any(more))
        if failure := self.failure:
            within(_DRAWS * _WORK_MEAN, lambda: shrink(self._spec, failure[0], self._still))

    def _try(self, number: int) -> bool:
        """Whether the search is over."""
        spend(1)
        wild = number > _ENOUGH and number % 3 > 0
        work = _WORK_WILD if wild else _WORK_TAME
        try:
            inputs = within(work, lambda: self._draws.draw(wild))
        except Inconclusive as error:
            raise Inconclusive(f"a fact that cannot be tested: {error}") from None
        if inputs is None:
            self._obstacle = self._obstacle or f"no draw met {self._draws.unmet or 'the facts'}"
            return number >= 2 * _ENOUGH and not self._seen
        if (key := fingerprint(inputs)) not in self._seen:
            self._seen[key] = self._compared(inputs, work)
        found = self._seen[key]
        self._judged += found is not None and found.kind != "unsettled"
        if found and found.kind == "differs":
            self.failure = inputs, found
        return bool(self.failure)

    def _still(self, inputs: Inputs) -> bool:
        """Whether it fails as the last one did, and not much less visibly."""
        assert self.failure
        before = self.failure[1]
        found = None if self._spec.unmet(inputs) else self._compared(inputs)
        if not found or found.kind != "differs" or type(found.got) is not type(before.got):
            return False
        if found.error < min(before.error / 10, 1e-3):
            return False
        self.failure = inputs, found
        return True

    def _compared(self, inputs: Inputs, work: float = _WORK_TAME) -> Comparison | None:
        try:
            found = within(work, lambda: self._spec.expected(inputs))
        except (Undefined, Inconclusive) as error:
            self._obstacle = str(error)
            return None
        if found is None:
            self._obstacle = "the formula takes too long to evaluate"
            return None
        expected, values = found
        arguments = {parameter: values[name] for parameter, name in self._parameters.items()}
        return self._subject.compare(arguments, expected)

    def result(self, verdict: Any, *evidence: str, **more: Any) -> Result:
        return Result(
            verdict=verdict,
            basis=None if verdict == "inconclusive" else "measured",
            evidence=evidence,
            conditions=tuple(map(str, self._spec.assumed)),
            reading=str(self._spec.goal),
            **more,
        )

    def verdict(self) -> Result:
        if self.failure:
            return self._refutation(*self.failure)
        made = [found for found in self._seen.values() if found]
        counts = Counter(found.kind for found in made)
        notes = list(self._notes(made))
        doubts = [found.kind == "unsettled" for found in made if is_moderate(found.arguments)]
        if 10 * sum(doubts) > len(doubts):
            return self.result("inconclusive", "It differs at many ordinary inputs.", *notes)
        if self._judged < _ENOUGH or 2 * counts["unsettled"] > len(made):
            reason = "" if counts["unsettled"] else f": {self._obstacle}"
            headline = (
                f"Too few inputs could be judged ({len(made) - counts['unsettled']}){reason}."
            )
            return self.result("inconclusive", headline, *notes)
        judged = counts["agrees"] + counts["round-off"]
        allowance = f" and rtol = {self._subject.rtol:g}" * bool(self._subject.rtol)
        headline = f"{self._name} agrees with the formula at {judged} inputs, up to round-off"
        return self.result("supported", f"{headline}{allowance}.", *notes)

    def _notes(self, made: Sequence[Comparison]) -> Iterator[str]:
        if lossy := [c for c in made if c.kind == "round-off" and c.error > 1e-10]:
            worst = max(lossy, key=lambda found: found.error)
            digits = int(-math.log10(min(worst.error, 1)))
            yield (
                f"Round-off shows at {len(lossy)} of them, and leaves {digits} digits right at "
                "worst. `precision` names the line that loses them."
            )
        if unsettled := sum(found.kind == "unsettled" for found in made):
            yield f"At {unsettled} inputs, a difference could not be told from round-off."
        if obstacle := next((found.obstacle for found in made if found.obstacle), None):
            yield f"Where the code was not traced, only moderate inputs were judged: {obstacle}."

    def _refutation(self, inputs: Inputs, found: Comparison) -> Result:
        got, expected = found.got, found.expected
        if isinstance(got, Exception):
            what = f"raises {type(got).__name__} where the formula has a value"
        elif got.squeeze().shape != expected.squeeze().shape:
            what = f"returns the shape {got.shape}, where the formula has {expected.shape}"
        else:
            size = f" by {found.error:.2g} of its size" if found.error < 1e6 else ""
            how = "far more than its results scatter" if found.obstacle else "on exact numbers too"
            what = f"differs from the formula{size}, {how}"
        sizes = {name: value for name, value in inputs.items() if isinstance(value, int)}
        shown = {**sizes, **found.arguments, "got": got, "expected": expected}
        witness = {name: _written(value) for name, value in shown.items()}
        return self.result("refuted", f"{self._name} {what}.", witness=witness)


def _written(value: Any) -> str:
    if isinstance(value, Exception):
        return f"{type(value).__name__}: {' '.join(str(value).split())}"
    return repr(np.asarray(value).tolist())
