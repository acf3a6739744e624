"""The reading of a trend, on sequences whose course is known."""

from math import exp, log10, sin

import pytest

from kernlemma._measure.rate.trend import trend

DEPTHS = [2, 3, 5, 8, 12, 18, 27, 40]


def of(logarithm, depths=DEPTHS):
    return trend(depths, [logarithm(t) for t in depths], 1e-12)


@pytest.mark.parametrize("slope", [-2, -0.01, 0, 0.01, 1.5])
@pytest.mark.parametrize("logs", [-2, 0, 0.5, 1])
def test_a_power_times_a_logarithm_is_read_with_little_doubt(slope, logs):
    found = of(lambda t: slope * t + logs * log10(t) + 7)
    leading = slope or logs
    assert found.course == ("grows" if leading > 0 else "falls" if leading else "level")
    assert abs(found.slope - slope) <= found.doubt < 1e-6
    assert found.logs == pytest.approx(logs)


@pytest.mark.parametrize(
    ("logarithm", "course"),
    [
        (lambda t: -exp(t / 4), "falls"),
        (lambda t: exp(t / 4), "grows"),
        (lambda t: -t + sin(t), "falls"),
        (lambda t: t + sin(t), "grows"),
    ],
)
def test_a_course_without_an_order(logarithm, course):
    assert of(logarithm).course == course


@pytest.mark.parametrize(
    ("logs", "course"),
    [
        ([0, -1, -3, -7], "falls"),
        ([0, -1, -2.5, -2.6, -3.2, -3.8], "falls"),
        ([0, 0.9, 1, 1.8, 2.6, 3.2], "unsettled"),
        ([0, -3, -3.5, -4.5], "unsettled"),
    ],
)
def test_only_a_steady_descent_falls(logs, course):
    logs = list(logs)
    assert trend(range(1, len(logs) + 1), logs, 1e-12).course == course


def test_a_bounded_factor_leaves_the_chords_alone():
    assert trend(range(1, 7), [0, 1.6, 2.6, 4.4, 5.3, 7.2], 1e-12).course == "grows"
