"""Studies of NumPy code as it is written."""

import math
import random
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, wraps

import flint
import mpmath
import numpy as np
import pytest
from scipy import linalg, optimize

import kernlemma as kl

rng = np.random.default_rng(1)


def study(function, dtype="float64", **at):
    return kl.precision(function, at=at, dtype=dtype)


def digits(function, dtype="float64", **at):
    return study(function, dtype, **at).rows[0].correct_digits


def counted(computed, exact):
    """The oracle's count, from rationals or mpmath's numbers."""
    errors = [abs(type(x)(float(y)) / x - 1) for y, x in zip(computed, exact, strict=True)]
    return max(0, int(-math.log10(max(errors))))


def test_too_much_work_is_refused_before_any_of_it_is_done(monkeypatch):
    def posterior(x):
        gram = np.exp(-((x[:, None] - x) ** 2)) + np.eye(len(x))
        return np.linalg.solve(gram, x)

    monkeypatch.setattr("kernlemma._code.tracing.operations.measured", None)
    with pytest.raises(kl.InputError, match=r"np.linalg.solve.*limit of 5,000,000"):
        study(posterior, x=rng.normal(size=400))


def test_a_wrapper_is_not_taken_for_the_function_whose_name_it_bears():
    doubled = wraps(linalg.inv)(lambda a: 2 * linalg.inv(a))
    assert digits(doubled, a=np.diag([3.0, 7.0])) >= 15


def spread(x):
    square = (x * x).mean()
    harmless = (x[0] + 1e4) - 1e4 - x[0]
    variance = square - x.mean() ** 2
    return variance + 1e-12 * harmless


@pytest.mark.parametrize("dtype", ["float64", "float32", np.float32])
def test_the_count_is_that_of_rationals_and_the_line_is_the_one_that_matters(dtype):
    x = (30 + rng.normal(size=50)).astype(dtype)
    exact = [Fraction(float(value)) for value in x]
    truth = sum(value**2 for value in exact) / 50 - (sum(exact) / 50) ** 2
    found = study(spread, dtype, x=x)
    assert found.rows[0].correct_digits == counted([spread(x)], [truth])
    assert (found.culprit.file, found.culprit.cause) == (__file__, "cancellation")
    assert found.culprit.source == "variance = square - x.mean() ** 2"
    assert found.culprit.source in str(found)
    assert study(np.var, dtype, a=x).culprit is None


def test_digits_give_a_verdict_and_text_gives_a_sweep():
    def naive(x):
        return np.log(1 + x)

    assert kl.precision(naive, at="x = 1e-3", dtype="float64").verdict is None
    assert kl.precision(naive, at="x = 1e-3", dtype="float64", digits=11).verdict == "supported"
    swept = kl.precision(naive, at="x = 1e-3 .. 1e-9 by 1e3", dtype="float32", digits=3)
    assert [row.correct_digits for row in swept.rows] == [4, 1, 0]
    assert (swept.verdict, bool(swept), swept.breakdowns[0].first) == ("refuted", False, "1e-9")


def total(x):
    running = x[0]
    for term in x[1:]:
        running = running + term
    return running


@pytest.mark.parametrize(
    ("function", "dtype", "x", "cause"),
    [
        (lambda x: np.sqrt(x * x), "float16", 300.0, "overflow"),
        (lambda x: np.log(np.exp(-x)), "float32", 200.0, "underflow"),
        (lambda x: np.log(1 - np.tanh(x)), "float64", 500.0, "cancellation"),
        (lambda x: math.log(1 - math.tanh(x)), "float64", 50.0, "cancellation"),
        (lambda x: math.exp(x) / math.exp(x - 1), "float64", 800.0, "exception"),
        (total, "bfloat16", np.ones(600), "accumulation"),
    ],
)
def test_causes(function, dtype, x, cause):
    found = study(function, dtype, x=x)
    assert (found.rows[0].correct_digits, found.culprit.cause) == (0, cause)


def test_bfloat16_has_eight_bits_unless_the_code_widens():
    assert digits(lambda x: (x + 256) - 256, "bfloat16", x=1.0) == 0
    assert digits(lambda x: (x + 128) - 128, "bfloat16", x=1.0) == 2
    assert digits(lambda x: total(x.astype(np.float32)), "bfloat16", x=np.ones(600)) == 2
    assert digits(lambda x: total(np.ones(600, x.dtype)), "bfloat16", x=1.0) == 0


def test_a_flipped_branch_is_followed_both_ways():
    def step(x):
        if x + 1 > 1:
            return x * 2
        return x * 3

    found = study(step, x=1e-20)
    assert (found.rows[0].correct_digits, found.culprit.cause) == (0, "branch")
    assert [flip.source for flip in found.flips] == ["if x + 1 > 1:"]
    assert not study(step, x=1e-10).flips
    for decide in (np.argmax, lambda y: y[y > 1], lambda y: (y > 1).sum(), np.ceil):
        assert digits(lambda x, decide=decide: decide(1 + x), x=np.array([0, 1e-20])) == 0


def test_an_exception_that_round_off_causes_is_a_branch():
    def factor(x):
        gram = np.array([[1, 1], [1, 1 + x]])
        try:
            return np.linalg.cholesky(gram)[1, 1]
        except np.linalg.LinAlgError:
            return np.linalg.cholesky(gram + 1e-6 * np.eye(2))[1, 1]

    found = study(factor, x=1e-20)
    assert (found.rows[0].correct_digits, found.flips[0].cause) == (0, "exception")


def test_pythons_own_arithmetic_is_traced():
    def alternating(n):
        return sum((-1) ** k * math.comb(n, k) / (k + 1) for k in range(n + 1))

    def decay(x, rate=1e-9):
        return x * (1 - (1 - rate) ** 3)

    assert digits(alternating, n=44) == counted([alternating(44)], [Fraction(1, 45)]) < 12
    assert digits(decay, x=1.0) == counted([decay(1.0)], [1 - (1 - Fraction(1e-9)) ** 3]) < 9
    assert digits(lambda n: np.sum(np.arange(n) / 7) * 7 - 44.9999, n=10) < 13


def test_views_share_their_exact_values():
    def through_a_view(x):
        y = x.copy()
        row = y.reshape(2, 2).T[0]
        row += 1e8
        np.subtract(row, 1e8, out=row)
        np.add.at(y, [1, 1], x[:2])
        return y

    x = rng.uniform(1, 2, 4)
    kept, exact = x.copy(), [Fraction(value) for value in x]
    exact[1] += exact[0] + exact[1]
    assert digits(through_a_view, x=x) == counted(through_a_view(x), exact) < 10
    assert (x == kept).all()


def test_an_ill_conditioned_solve_against_mpmath():
    def solve(x, y):
        gram = np.exp(-(np.subtract.outer(x, x) ** 2))
        return linalg.cho_solve(linalg.cho_factor(gram), y)

    x, y = np.linspace(0, 1, 8), rng.normal(size=8)
    with mpmath.workdps(60):
        gram = [[mpmath.exp(-((mpmath.mpf(a) - b) ** 2)) for a in x.tolist()] for b in x.tolist()]
        expected = counted(solve(x, y), mpmath.lu_solve(gram, y.tolist()))
    found = study(solve, x=x, y=y)
    assert found.rows[0].correct_digits == expected < 9
    assert "cho_solve" in found.culprit.source


def test_infinities_and_zeros():
    def masked(x):
        weights = np.exp(np.where(x > 0, x, -np.inf) - x.max())
        return np.where(weights > 0, weights * np.log(weights), 0), np.log(x * (x > 0))

    found = study(masked, x=np.array([-1.0, 0.5, 2.0]))
    assert found.rows[0].correct_digits >= 15
    assert "not finite" in found.notices[0]
    zero = study(lambda x: np.sin(x) ** 2 + np.cos(x) ** 2 - [1, 1, 0], x=np.array([0.3, 3, 1]))
    assert (zero.rows[0].correct_digits >= 15, zero.basis) == (True, "estimate")


CALLS, CACHE = [], {}


@lru_cache
def shifted(x):
    return 1 + x


@dataclass
class Model:
    scale: float = 1e-10

    def __call__(self, x):
        import numpy

        CALLS.append(x)
        if "one" not in CACHE:
            CACHE["one"] = shifted(self.scale)
        assert isinstance(x, np.ndarray)
        return numpy.asarray(x, dtype=float) * (CACHE["one"] - 1)


def test_objects_and_caches_are_copied_and_left_as_one_plain_call_leaves_them():
    before = dict(globals()), np.zeros, flint.ctx.prec
    assert digits(Model(), x=np.ones(2)) == 7
    assert (dict(globals()), np.zeros, flint.ctx.prec) == before
    assert [type(x) for x in (*CALLS, CACHE["one"])] == [np.ndarray, float]
    assert shifted.cache_info().currsize == 1


def swallowing(x):
    try:
        return np.nextafter(x, 0)
    except:  # noqa: E722
        return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: optimize.brentq(lambda t: t - x[0], 0, 9), "line .*brentq has no exact"),
        (lambda x: x.view(np.int64) * 1.0, r"\.view has no exact"),
        (lambda x: float(str(x[0] / 3)), "from text"),
        (lambda x: x.dtype.type(x[0] / 3), "compiled code"),
        (lambda x: len({x[0] / 3, x[1] / 3}), "key of a set"),
        (lambda x: np.sum(x, 0, None, np.zeros(())), "for these arguments"),
        (lambda x: x * random.random(), "is it random"),
        (swallowing, "nextafter"),
        (lambda x: x.no_such_thing, "fails at line .* AttributeError"),
        (lambda x: np.log(-x), "no finite element"),
        (lambda x: None, "returns no numbers"),
        (lambda x: np.zeros((4000, 4000)) + x[0], "more than the limit"),
    ],
)
def test_what_cannot_be_followed_is_refused(function, message):
    with pytest.raises(kl.InputError, match=message):
        study(function, x=np.array([1.0, 2.0]))


def test_numbers_from_compiled_code_are_flagged():
    found = study(lambda x: x * np.random.default_rng(0).normal(size=2), x=1.0)
    assert "taken as exact" in found.notices[0]


def test_bad_input():
    with pytest.raises(kl.InputError, match="the limit is 250,000"):
        study(np.sum, a=np.zeros((1000, 1000)))
    with pytest.raises(kl.InputError, match="nearest known one is 'float32'"):
        study(np.sum, "float33", a=1.0)
    with pytest.raises(kl.InputError, match="does not fit"):
        study(spread, x=1.0, y=2.0)
