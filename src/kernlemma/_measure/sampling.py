"""Statements about a probability or an expectation, judged by a confidence interval.

A statement is refuted only if the whole interval contradicts it, so a true one is refuted no more
often than the interval misses: at most with probability `risk`. By default the sample doubles until
the statement is decided and an error of 1% would show. The possible looks are fixed beforehand and
share the risk equally, so by the union bound it holds whichever look is the last.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import optimize, special

from .._base.errors import InputError
from .._base.result import Result, Verdict, inconclusive
from .._base.settings import current_settings
from .._rkhs.formulas import exact

Sampler: TypeAlias = Callable[[np.random.Generator, int], Any]

MIN_SAMPLES, FIRST_SAMPLES, MAX_SAMPLES = 1000, 10**5, 10**7
RESOLUTION = 0.01  # the relative error that the default sample grows to see
THOROUGH_FACTOR = 10
BATCH = 2000  # a sampler may need a long row of memory for each sample
_SUMMATION = 64 * 2.0**-52  # bounds the relative error of NumPy's pairwise sum
_ADVICE = "Give the range of the values (between=) or a bound on their variance (variance=)."


class _Sample(NamedTuple):
    values: np.ndarray
    risk: float  # this look's share
    round_off: float  # of the values' mean


class _Interval(NamedTuple):
    low: float
    high: float
    premise: str = ""


def probability(
    event: Sampler,
    *,
    at_least: Any = None,
    at_most: Any = None,
    equals: Any = None,
    within: Any = None,
    samples: int = FIRST_SAMPLES,
    risk: float = 1e-9,
) -> Result:
    """Judge a statement about the probability of an event, by Clopper and Pearson's interval.

    Args:
        event: `event(rng, size)` returns `size` independent truth values.
        at_least, at_most: the statement, as either bound or both.
        equals: the statement, in place of the bounds.
        within: how closely `equals` must be pinned down. By default the sample grows for 1% of
            it, and a tenth of its distance from 0 or 1 is enough at the cap.
        samples: the default is a start, which doubles up to 10^7. Any other number is kept to.
        risk: the greatest probability that a true statement is refuted.

    Example:
        >>> import kernlemma as kl
        >>> kl.probability(lambda rng, size: rng.random(size) < 0.5, equals=0.51).verdict
        'refuted'
    """
    statement = _Statement.of("probability", at_least, at_most, equals, within, risk)
    scale = min(statement.least, 1 - statement.least)
    for outcomes, share, _ in _looks(event, samples, risk):
        hits, misses = int((outcomes == 1).sum()), int((outcomes == 0).sum())
        if hits + misses < len(outcomes):
            raise InputError("an event must return truth values; for numbers, use expectation")
        low = special.betaincinv(hits, misses + 1, share / 2) if hits else 0.0
        high = special.betainccinv(hits + 1, misses, share / 2) if misses else 1.0
        interval = _Interval(low, high)
        result = statement.judged(interval, scale / 10, f"{hits} hits in {len(outcomes)} samples")
        if statement.is_settled(result, interval, scale):
            break
    return result


def expectation(
    quantity: Sampler,
    *,
    at_least: Any = None,
    at_most: Any = None,
    equals: Any = None,
    within: Any = None,
    between: tuple[Any, Any] | None = None,
    variance: Any = None,
    samples: int = FIRST_SAMPLES,
    risk: float = 1e-9,
) -> Result:
    """Judge a statement about the mean of a quantity.

    Rare, huge values can hide from any sample, so a refutation needs `between` or `variance`.

    Args:
        quantity: `quantity(rng, size)` returns `size` independent values.
        at_least, at_most: the statement, as either bound or both.
        equals: the statement, in place of the bounds.
        within: how closely `equals` must be pinned down. By default the sample grows for 1% of
            it, and a tenth of the values' standard deviation is enough at the cap.
        between: two numbers that the values are known to lie between.
        variance: a known upper bound on their variance.
        samples: the default is a start, which doubles up to 10^7. Any other number is kept to.
        risk: the greatest probability that a true statement is refuted.

    Example:
        >>> import kernlemma as kl
        >>> kl.expectation(lambda rng, size: rng.random(size), equals=0.5, between=(0, 1)).verdict
        'supported'
    """
    statement = _Statement.of("expectation", at_least, at_most, equals, within, risk)
    if between is not None and variance is not None:
        raise InputError("give one of between and variance, not both")
    if between is not None and np.shape(between) != (2,):
        raise InputError(f"between must be a pair of numbers, not {between!r}")
    if variance is not None and _number(variance) <= 0:
        raise InputError(f"the bound on the variance must be positive, not {variance}")
    least, most = (-math.inf, math.inf) if between is None else map(_number, between)
    result = inconclusive(f"The sample is too heavy-tailed, or too even, to judge by. {_ADVICE}")
    for sample in _looks(quantity, samples, risk):
        spread = _deviation(sample.values)
        if between is not None:
            found = _bernstein(sample, spread, least, most)
        elif variance is not None:
            if spread > math.sqrt(2 * _number(variance)) + sample.round_off:
                return inconclusive(
                    f"The sample's variance, {spread**2:.3g}, belies the bound given."
                )
            found = _catoni(sample, _number(variance))
        elif not (normal := _normal(sample, spread)):
            break  # What a smaller sample has shown stands, to the accuracy that it states.
        else:
            found = normal
        low, high = found.low - sample.round_off, found.high + sample.round_off
        interval = found._replace(low=low, high=high)
        if statement.least <= most and least <= statement.most:  # Or else the range refutes it.
            interval = found._replace(low=max(low, least), high=min(high, most))
        slack = max(spread / 10, 4 * sample.round_off)
        result = statement.judged(interval, slack, f"{len(sample.values)} samples")
        if result.verdict == "refuted" and between is None and variance is None:
            return inconclusive(
                f"The sample puts the expectation in {_interval(low, high)}, against the statement,"
                f" but values too rare to be drawn could make up the difference. {_ADVICE}"
            )
        if statement.is_settled(result, interval, spread):
            break
    return result


def _deviation(values: np.ndarray) -> float:
    """The standard deviation, scaled first so that the squares of tiny values do not vanish."""
    size = float(np.abs(values).max()) or 1.0
    return size * float((values / size).std(ddof=1))


def _bernstein(sample: _Sample, spread: float, least: float, most: float) -> _Interval:
    """Maurer and Pontil's empirical Bernstein interval."""
    values = sample.values
    for value in (values.min(), values.max()):
        if not least - sample.round_off <= value <= most + sample.round_off:
            raise InputError(f"the sample {value} is not between {least:g} and {most:g}")
    count, level = len(values), math.log(4 / sample.risk)
    radius = spread * math.sqrt(2 * level / count) + 7 * (most - least) * level / (3 * (count - 1))
    mean = min(max(values.mean(), least), most)
    return _Interval(mean - radius, mean + radius, f"the values lie between {least:g} and {most:g}")


def _catoni(sample: _Sample, variance: float) -> _Interval:
    """Catoni's estimate, which damps large values and needs no more than a finite variance."""
    values = sample.values
    count, level = len(values), math.log(2 / sample.risk)
    radius = math.sqrt(2 * variance * level / (count - 2 * level))
    damping = math.sqrt(2 * level / (count * (variance + radius**2)))
    mean = values.mean()
    scaled = damping * (values - mean)

    def pull(shift: float) -> float:
        size = np.abs(scaled - shift)
        return np.copysign(np.log1p(size + size**2 / 2), scaled - shift).sum()

    shift = optimize.brentq(pull, scaled.min() - 1, scaled.max() + 1)
    centre = mean + shift / damping
    return _Interval(centre - radius, centre + radius, f"the variance is at most {variance:g}")


def _normal(sample: _Sample, spread: float) -> _Interval | None:
    """The normal approximation, unless the values are all equal or one has 2% of the variance."""
    values, mean = sample.values, sample.values.mean()
    largest = max(values.max() - mean, mean - values.min())
    if values.min() == values.max() or largest >= spread * math.sqrt(len(values) / 50):
        return None
    radius = -special.ndtri(sample.risk / 2) * spread / math.sqrt(len(values))
    premise = "no values too rare to be drawn move the mean, so that it is normally distributed"
    return _Interval(mean - radius, mean + radius, premise)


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

    def excess(self, interval: _Interval) -> float:
        """The largest error in the statement that the interval leaves possible."""
        return max(self.least - interval.low, interval.high - self.most)

    def is_settled(self, result: Result, interval: _Interval, scale: float) -> bool:
        """Whether to stop drawing. An error in a value of 0 is relative to the `scale`."""
        if result.verdict == "supported" and self.least == self.most and not self.within:
            return self.excess(interval) <= RESOLUTION * (abs(self.least) or scale)
        return result.verdict != "inconclusive"

    def judged(self, found: _Interval, slack: float, sample: str) -> Result:
        """The verdict, given the interval and how closely an equality must be pinned down."""
        low, high, premise = found
        slack = (self.within or slack) if self.least == self.most else 0
        interval, excess = _interval(low, high), self.excess(found)
        verdict: Verdict
        if high < self.least or low > self.most:
            verdict, finding = "refuted", f"so it is not {self.words}"
        elif self.least - slack <= low and high <= self.most + slack:
            verdict, finding = "supported", f"so it is {self.words}"
            finding += f", to within {_upwards(excess)}" if excess > 0 else ""
        else:
            verdict, finding = "inconclusive", f"too wide to tell whether it is {self.words}"
        witness = {"seed": str(current_settings().seed), "sample": sample, "interval": interval}
        result = Result(
            verdict=verdict,
            basis="measured",
            evidence=(
                f"{sample} put the {self.subject} in {interval}, {finding}.",
                f"Such an interval misses with probability at most {self.risk:g}.",
            ),
            conditions=("the samples are independent", *filter(None, [premise])),
            witness=witness if verdict == "refuted" else None,
        )
        if verdict == "refuted" or excess <= 0:
            return result
        value = abs(self.least if self.least - low == excess else self.most)
        share = f" ({_upwards(100 * excess / value)}%)" if excess < value else ""
        seen = f"An error of more than {_upwards(excess)}{share} would have shown."
        return replace(result, evidence=(*result.evidence, seen))


def _upwards(value: float) -> str:
    return f"{float(Context(2, ROUND_CEILING).create_decimal(float(value))):g}"


def _interval(low: float, high: float) -> str:
    """Rounded outwards, to two digits of its width."""
    if low == high:
        return f"[{low:g}, {high:g}]"
    place = math.floor(math.log10(high - low)) - 1
    ends = math.floor(low / 10.0**place), math.ceil(high / 10.0**place)
    return "[{:.15g}, {:.15g}]".format(*(float(f"{end}e{place}") for end in ends))


def _number(value: Any) -> float:
    return float(exact(value))


def _looks(sampler: Sampler, samples: int, risk: float) -> Iterator[_Sample]:
    """Ever larger samples, each of which extends the last."""
    if not isinstance(samples, int) or not MIN_SAMPLES <= samples <= MAX_SAMPLES:
        raise InputError(f"samples must be a whole number from {MIN_SAMPLES} to {MAX_SAMPLES}")
    settings = current_settings()
    counts = [min(samples * (THOROUGH_FACTOR if settings.thorough else 1), MAX_SAMPLES)]
    while samples == FIRST_SAMPLES and counts[-1] < MAX_SAMPLES:
        counts.append(min(2 * counts[-1], MAX_SAMPLES))
    rng = np.random.default_rng(settings.seed % 2**64)
    values, precision = np.empty(counts[-1]), 0.0
    for drawn, count in zip([0, *counts], counts, strict=False):
        for start in range(drawn, count, BATCH):
            size = min(BATCH, count - start)
            batch = np.asarray(sampler(rng, size))
            if batch.shape != (size,) or batch.dtype.kind not in "biuf":
                found = f"{batch.dtype} of shape {batch.shape}"
                raise InputError(f"a sampler asked for {size} real values returned {found}")
            if start and _repeats(batch, values[:size]):
                raise InputError(
                    "the sampler repeats itself: draw from the generator that it is given"
                )
            values[start : start + size] = batch
            if batch.dtype.kind == "f":
                precision = max(precision, float(np.finfo(batch.dtype).eps))
        sizes = np.abs(values[:count])
        if not sizes.max() < 1e150:
            raise InputError("the sampler returned a value that is NaN, or too large to be squared")
        round_off = (_SUMMATION + precision) * float(sizes.mean())
        yield _Sample(values[:count], risk / len(counts), round_off)


def _repeats(batch: np.ndarray, first: np.ndarray) -> bool:
    # Batches of a rare event can agree by chance; those with a hundred changes of value cannot.
    return np.array_equal(batch, first) and int(np.count_nonzero(np.diff(first))) > 100
