"""Statements about a probability or an expectation, judged by a confidence interval.

A statement is refuted only if the whole interval contradicts it, so a true one is refuted no more
often than the interval misses: at most with probability `risk`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import optimize, special

from .._base.errors import InputError
from .._base.formulas import exact
from .._base.result import Result, Verdict, inconclusive
from .._base.settings import current_settings

Sampler: TypeAlias = Callable[[np.random.Generator, int], Any]

MIN_SAMPLES, MAX_SAMPLES = 1000, 10**7
THOROUGH_FACTOR = 10
BATCH = 2000  # a sampler may need a long row of memory for each sample


def probability(
    event: Sampler,
    *,
    at_least: Any = None,
    at_most: Any = None,
    equals: Any = None,
    within: Any = None,
    samples: int = 100_000,
    risk: float = 1e-9,
) -> Result:
    """Judge a statement about the probability of an event, by Clopper and Pearson's interval.

    `event(rng, size)` returns `size` independent truth values. `equals` is supported once the
    interval lies `within` that distance of it: by default a tenth of the way to 0 or 1.
    """
    statement = _Statement.of("probability", at_least, at_most, equals, within, risk)
    outcomes = _draw(event, samples)
    if not np.isin(outcomes, (0, 1)).all():
        raise InputError("an event must return truth values; for numbers, use expectation")
    hits, misses = int(outcomes.sum()), int((outcomes == 0).sum())
    low = special.betaincinv(hits, misses + 1, risk / 2) if hits else 0.0
    high = special.betainccinv(hits + 1, misses, risk / 2) if misses else 1.0
    scale = min(statement.least, 1 - statement.least)
    return statement.judged(low, high, scale, len(outcomes), f"{hits} hits in")


def expectation(
    quantity: Sampler,
    *,
    at_least: Any = None,
    at_most: Any = None,
    equals: Any = None,
    within: Any = None,
    between: tuple[Any, Any] | None = None,
    variance: Any = None,
    samples: int = 100_000,
    risk: float = 1e-9,
) -> Result:
    """Judge a statement about the mean of a quantity.

    `quantity(rng, size)` returns `size` independent values. Rare, huge values can hide from any
    sample, so a refutation needs the range that the values lie `between`, or an upper bound on
    their `variance`. `within` is by default a tenth of their standard deviation.
    """
    statement = _Statement.of("expectation", at_least, at_most, equals, within, risk)
    if between is not None and variance is not None:
        raise InputError("give one of between and variance, not both")
    values = _draw(quantity, samples)
    count, spread = len(values), float(values.std(ddof=1))
    if between is not None:
        centre, radius, premise = _bernstein(values, between, risk)
    elif variance is not None:
        bound = _number(variance)
        if bound <= 0:
            raise InputError(f"the bound on the variance must be positive, not {variance}")
        if spread**2 > 2 * bound:
            return inconclusive(f"The sample's variance, {spread**2:.3g}, belies the bound given.")
        centre, radius, premise = _catoni(values, bound, risk)
    else:
        return _by_normal_approximation(statement, values)
    return statement.judged(centre - radius, centre + radius, spread, count, premise=premise)


def _bernstein(values: np.ndarray, between: Any, risk: float) -> tuple[float, float, str]:
    """Maurer and Pontil's empirical Bernstein interval."""
    if np.shape(between) != (2,):
        raise InputError(f"between must be a pair of numbers, not {between!r}")
    least, most = map(_number, between)
    for value in (values.min(), values.max()):
        if not least <= value <= most:
            raise InputError(f"the sample {value:g} is not between {least:g} and {most:g}")
    count, level = len(values), math.log(4 / risk)
    radius = math.sqrt(2 * values.var(ddof=1) * level / count)
    radius += 7 * (most - least) * level / (3 * (count - 1))
    return values.mean(), radius, f"the values lie between {least:g} and {most:g}"


def _catoni(values: np.ndarray, variance: float, risk: float) -> tuple[float, float, str]:
    """Catoni's estimate, which damps large values and needs no more than a finite variance."""
    count, level = len(values), math.log(2 / risk)
    radius = math.sqrt(2 * variance * level / (count - 2 * level))
    damping = math.sqrt(2 * level / (count * (variance + radius**2)))
    mean = values.mean()
    scaled = damping * (values - mean)

    def pull(shift: float) -> float:
        size = np.abs(scaled - shift)
        return np.copysign(np.log1p(size + size**2 / 2), scaled - shift).sum()

    shift = optimize.brentq(pull, scaled.min() - 1, scaled.max() + 1)
    return mean + shift / damping, radius, f"the variance is at most {variance:g}"


def _by_normal_approximation(statement: "_Statement", values: np.ndarray) -> Result:
    advice = "Give the range of the values (between=) or a bound on their variance (variance=)."
    squares = (values - values.mean()) ** 2
    if squares.max() >= squares.sum() / 50 or values.min() == values.max():
        return inconclusive(f"The sample is too heavy-tailed, or too even, to judge by. {advice}")
    spread = math.sqrt(squares.mean())
    radius = -special.ndtri(statement.risk / 2) * spread / math.sqrt(len(values))
    low, high = values.mean() - radius, values.mean() + radius
    premise = "no values too rare to be drawn move the mean, so that it is normally distributed"
    result = statement.judged(low, high, spread, len(values), premise=premise)
    if result.verdict != "refuted":
        return result
    return inconclusive(
        f"The sample puts the expectation in {_interval(low, high)}, against the statement, but"
        f" values too rare to be drawn could make up the difference. {advice}"
    )


@dataclass(frozen=True)
class _Statement:
    """That the subject lies between `least` and `most`."""

    subject: str
    words: str
    least: float
    most: float
    within: float | None
    risk: float

    @classmethod
    def of(
        cls, subject: str, at_least: Any, at_most: Any, equals: Any, within: Any, risk: float
    ) -> "_Statement":
        if (equals is None) == (at_least is None and at_most is None):
            raise InputError(f"state the {subject} with equals, or with at_least and/or at_most")
        if within is not None and (equals is None or _number(within) <= 0):
            raise InputError("within is a positive distance, and goes with equals")
        if not isinstance(risk, float) or not 1e-100 <= risk <= 0.01:
            raise InputError(f"risk must be a float from 1e-100 to 0.01, not {risk!r}")
        given = {"at least": at_least, "at most": at_most, "equal to": equals}
        ends = {name: _number(end) for name, end in given.items() if end is not None}
        least = ends.get("equal to", ends.get("at least", -math.inf))
        most = ends.get("equal to", ends.get("at most", math.inf))
        if least > most:
            raise InputError(f"no {subject} is at least {least:g} and at most {most:g}")
        words = " and ".join(f"{name} {end:.8g}" for name, end in ends.items())
        return cls(subject, words, least, most, None if within is None else _number(within), risk)

    def judged(
        self, low: float, high: float, scale: float, count: int, seen: str = "", premise: str = ""
    ) -> Result:
        """The verdict, given the interval and the scale on which an equality is resolved."""
        slack = (self.within or scale / 10) if self.least == self.most else 0
        sample, interval = f"{seen} {count} samples".strip(), _interval(low, high)
        verdict: Verdict
        if high < self.least or low > self.most:
            verdict, finding = "refuted", f"so it is not {self.words}"
        elif self.least - slack <= low and high <= self.most + slack:
            verdict, finding = "supported", f"so it is {self.words}"
            finding += f", to within {slack:.2g}" if slack else ""
        else:
            verdict, finding = "inconclusive", f"too wide to tell whether it is {self.words}"
        witness = {"seed": str(current_settings().seed), "sample": sample, "interval": interval}
        return Result(
            verdict=verdict,
            basis="measured",
            evidence=(
                f"{sample} put the {self.subject} in {interval}, {finding}.",
                f"Such an interval misses with probability at most {self.risk:g}.",
            ),
            conditions=("the samples are independent", *filter(None, [premise])),
            witness=witness if verdict == "refuted" else None,
        )


def _interval(low: float, high: float) -> str:
    """Rounded outwards, to two digits of its width."""
    if low == high:
        return f"[{low:g}, {high:g}]"
    place = math.floor(math.log10(high - low)) - 1
    ends = math.floor(low / 10.0**place), math.ceil(high / 10.0**place)
    return "[{:.15g}, {:.15g}]".format(*(float(f"{end}e{place}") for end in ends))


def _number(value: Any) -> float:
    return float(exact(value))


def _draw(sampler: Sampler, samples: int) -> np.ndarray:
    if not isinstance(samples, int) or not MIN_SAMPLES <= samples <= MAX_SAMPLES:
        raise InputError(f"samples must be a whole number from {MIN_SAMPLES} to {MAX_SAMPLES}")
    settings = current_settings()
    if settings.thorough:
        samples = min(samples * THOROUGH_FACTOR, MAX_SAMPLES)
    rng = np.random.default_rng(settings.seed % 2**64)
    values = np.empty(samples)
    for start in range(0, samples, BATCH):
        size = min(BATCH, samples - start)
        batch = np.asarray(sampler(rng, size))
        if batch.shape != (size,) or batch.dtype.kind not in "biuf":
            found = f"{batch.dtype} of shape {batch.shape}"
            raise InputError(f"a sampler asked for {size} real values returned {found}")
        if start and _repeats(batch, values[:size]):
            raise InputError("the sampler repeats itself: draw from the generator that it is given")
        values[start : start + size] = batch
    if not (np.abs(values) < 1e150).all():
        raise InputError("the sampler returned a value that is NaN, or too large to be squared")
    return values


def _repeats(batch: np.ndarray, first: np.ndarray) -> bool:
    # Batches of a rare event can agree by chance; those with a hundred changes of value cannot.
    return np.array_equal(batch, first) and int(np.count_nonzero(np.diff(first))) > 100
