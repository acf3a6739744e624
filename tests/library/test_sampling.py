import json
import math
import re

import numpy as np
import pytest
from scipy.stats import binomtest

import kernlemma as kl
from kernlemma._base.settings import Settings, using
from kernlemma._measure import sampling


@pytest.fixture
def low_cap(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SAMPLES", 200_000)


def chance(p):
    return lambda rng, size: rng.random(size) < p


def uniform(rng, size):
    return rng.random(size)


def squared_normal(rng, size):
    return rng.normal(size=size) ** 2


def lottery(rng, size):
    """Its mean is 1.5, though nearly every sample has the mean 0.5."""
    return rng.random(size) + 1e12 * (rng.random(size) < 1e-12)


@pytest.mark.parametrize(
    ("p", "statement", "verdict"),
    [
        (0.3, {"at_most": 0.35}, "supported"),
        (0.3, {"at_most": 0.25}, "refuted"),
        (0.3, {"at_least": "1/3"}, "refuted"),
        (0.3, {"at_least": 0.25, "at_most": 0.35}, "supported"),
        (0.3, {"at_most": 0.3}, "inconclusive"),
        (0.3, {"equals": 0.3}, "supported"),
        (0.3, {"equals": 0.33}, "refuted"),
        (0.3, {"equals": 0.3, "within": 1e-4}, "inconclusive"),
        (1e-9, {"at_most": 1e-12}, "inconclusive"),
        (1e-12, {"at_most": 1e-9}, "inconclusive"),
        (1e-9, {"equals": 1e-12}, "inconclusive"),
        (1e-9, {"equals": 0}, "inconclusive"),
        (1e-3, {"equals": 0}, "refuted"),
        (1 - 1e-9, {"at_least": 1}, "inconclusive"),
    ],
)
def test_probabilities(low_cap, p, statement, verdict):
    for seed in range(2):
        with using(Settings(seed=seed)):
            assert kl.probability(chance(p), **statement).verdict == verdict


def test_hoeffding_with_too_good_an_exponent_is_refuted():
    def excess(rng, size):
        return rng.binomial(100, 0.5, size) >= 60

    assert kl.probability(excess, at_most=math.exp(-2)).verdict == "supported"
    assert kl.probability(excess, at_most=math.exp(-4)).verdict == "refuted"


def test_the_interval_is_clopper_and_pearsons_rounded_outwards():
    witness = kl.probability(chance(0.3), equals=0.9, samples=1000, risk=1e-6).witness
    exact = binomtest(int(witness["sample"].split()[0]), 1000).proportion_ci(1 - 1e-6)
    low, high = json.loads(witness["interval"])
    assert low <= exact.low < low + 0.01
    assert high - 0.01 < exact.high <= high


@pytest.mark.parametrize(
    ("quantity", "statement", "verdict"),
    [
        (uniform, {"equals": 0.5, "between": (0, 1)}, "supported"),
        (uniform, {"equals": 0.52, "between": (0, 1)}, "refuted"),
        (uniform, {"at_least": 0.5, "between": (0, 1)}, "inconclusive"),
        (squared_normal, {"equals": 1, "variance": 2}, "supported"),
        (squared_normal, {"at_most": 0.9, "variance": 2}, "refuted"),
        (squared_normal, {"at_most": 0.9, "variance": 0.1}, "inconclusive"),
        (squared_normal, {"equals": 1}, "supported"),
        (squared_normal, {"equals": 2}, "inconclusive"),
        (lottery, {"equals": 1.5}, "inconclusive"),
        (lottery, {"equals": 1.5, "between": (0, 2e12)}, "inconclusive"),
        (lottery, {"at_most": 1, "variance": 2e12}, "inconclusive"),
        (lambda rng, size: rng.standard_cauchy(size), {"equals": 0}, "inconclusive"),
        (lambda rng, size: np.zeros(size), {"at_most": 1}, "inconclusive"),
        (lambda rng, size: np.full(size, 0.1), {"equals": 0.1, "variance": 1}, "inconclusive"),
    ],
)
def test_expectations(low_cap, quantity, statement, verdict):
    for seed in range(2):
        with using(Settings(seed=seed)):
            assert kl.expectation(quantity, **statement).verdict == verdict


@pytest.mark.parametrize(
    "check",
    [
        lambda **options: kl.probability(chance(0.01), equals=0.01, **options),
        lambda **options: kl.expectation(chance(0.01), equals=0.01, between=(0, 1), **options),
        lambda **options: kl.expectation(squared_normal, equals=1, variance=2, **options),
    ],
)
def test_false_refutations_are_as_rare_as_stated(check):
    refuted = 0
    for seed in range(500):
        with using(Settings(seed=seed)):
            refuted += check(samples=1000, risk=0.01).verdict == "refuted"
    assert refuted <= 12  # at a rate of 0.01, more has a probability of 0.002


def test_the_risk_holds_over_all_the_looks(monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_SAMPLES", 1000)
    monkeypatch.setattr(sampling, "MAX_SAMPLES", 10_000)
    looks = list(sampling._looks(uniform, 1000, 0.01))
    assert [len(look.values) for look in looks] == [1000, 2000, 4000, 8000, 10_000]
    assert sum(look.risk for look in looks) == pytest.approx(0.01)
    assert np.array_equal(looks[-1].values, np.random.default_rng(0).random(10_000))


def test_by_default_an_error_of_one_percent_shows():
    assert kl.probability(chance(0.3), equals=0.3045).verdict == "refuted"
    assert kl.expectation(uniform, equals=0.5055, between=(0, 1)).verdict == "refuted"
    for result in kl.probability(chance(0.3), equals=0.3), kl.expectation(uniform, equals=0.5):
        assert result.verdict == "supported"
        assert 0.1 < float(re.search(r"\((.*)%\) would have shown", result.evidence[-1])[1]) <= 1


def test_a_given_number_of_samples_is_kept_to():
    result = kl.probability(chance(0.3), equals=0.303, samples=50_000)
    assert (result.verdict, "in 50000 samples" in result.evidence[0]) == ("supported", True)


@pytest.mark.parametrize("value", [0.3, 0.1, 1 / 3, -7e-200, 1e15 / 7])
@pytest.mark.parametrize("dtype", [np.float64, np.longdouble])
def test_round_off_refutes_nothing(value, dtype):
    def verdict(**statement):
        def constant(rng, size):
            return np.full(size, value, dtype)

        return kl.expectation(constant, between=(value, value), **statement).verdict

    assert verdict(equals=value) == verdict(at_least=value) == "supported"
    assert verdict(equals=math.nextafter(value, 0), samples=1000) != "refuted"
    assert verdict(equals=value * (1 + 1e-9)) == "refuted"


def test_tiny_or_coarse_values_refute_no_true_mean():
    options = {"equals": 0.5e-200, "between": (0, 1e-200), "samples": 50_000}
    assert kl.expectation(lambda rng, size: 1e-200 * rng.random(size), **options)
    coarse = np.float32(0.3)
    assert kl.expectation(lambda _, size: np.full(size, coarse), equals=0.3, between=(0.3, 0.3))


def test_the_seed_and_thoroughness_come_from_the_settings():
    def sample(**settings):
        with using(Settings(**settings)):
            return kl.probability(chance(0.5), at_most=0.1, samples=5000).witness["sample"]

    assert sample(seed=1) == sample(seed=1) != sample(seed=-2)
    assert sample(thorough=True).endswith("in 50000 samples")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: kl.probability(chance(0.5)), "state the probability"),
        (lambda: kl.probability(chance(0.5), equals=0.5, at_most=1), "state the probability"),
        (lambda: kl.probability(chance(0.5), at_least=0.6, at_most=0.4), "no probability"),
        (lambda: kl.probability(chance(0.5), at_most=1, within=0.1), "goes with equals"),
        (lambda: kl.probability(chance(0.5), at_most=math.nan), "finite"),
        (lambda: kl.probability(chance(0.5), at_most=1, samples=10**9), "samples"),
        (lambda: kl.probability(chance(0.5), at_most=1, risk=0.5), "risk"),
        (lambda: kl.probability(uniform, at_most=1), "truth values"),
        (lambda: kl.probability(lambda rng, size: rng.random() < 1, at_most=1), "shape"),
        (lambda: kl.expectation(uniform, at_most=1, between=(0, 0.5)), "not between"),
        (lambda: kl.expectation(uniform, at_most=1, between=1), "pair"),
        (lambda: kl.expectation(uniform, at_most=1, variance=0), "positive"),
        (lambda: kl.expectation(lambda _, size: np.full(size, np.nan), at_most=1), "NaN"),
        (
            lambda: kl.expectation(lambda _, n: np.random.default_rng(0).random(n), at_most=1),
            "repeats itself",
        ),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(kl.InputError, match=cause):
        call()
