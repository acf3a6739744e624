"""The worst input in a box, the bound on its error, and the rewriting that is offered."""

import json
import math
import random
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import kernlemma as kl
from kernlemma._code.precision import bounds, worst
from kernlemma._code.precision.box import read_box
from kernlemma._code.precision.formats import FORMATS
from kernlemma._code.precision.program import Program


@pytest.fixture(autouse=True)
def smaller_searches(monkeypatch):
    monkeypatch.setattr(worst, "_POINTS", 600)
    monkeypatch.setattr(worst, "_RUNS", 160)
    monkeypatch.setattr(bounds, "_SPLITS", 25)


def ulps(computed, exact):
    return float(abs(Fraction(computed) - exact) / Fraction(math.ulp(float(exact))))


def test_the_error_is_that_of_rationals_and_the_bound_is_near():
    found = kl.precision("(x - 1)/(x*x - 1)", over={"x": (1.001, 3)}).worst
    x = found.point["x"]
    assert found.ulps == pytest.approx(ulps((x - 1) / (x * x - 1), 1 / (Fraction(x) + 1)))
    assert 250 < found.ulps <= found.bound < 1000


def test_the_order_is_the_one_typed():
    assert kl.precision("x + (1e16 - 1e16)", over="x = 1 .. 2").worst.ulps == 0
    assert kl.precision("x + 1e16 - 1e16", over="x = 1 .. 2").worst.ulps > 1e15


def test_a_cancellation_on_a_thin_surface_is_found_and_facts_exclude_it():
    box = {"a": (1, 2), "b": (1, 2), "c": (1, 4)}
    found = kl.precision("a*b - c", over=box)
    assert found.worst.ulps > 1e14
    assert found.worst.bound is None
    assert "cancel in a*b - c" in str(found)
    narrowed = kl.precision("a*b - c", over=box, assume="a*b >= c + 1").worst
    assert narrowed.point["a"] * narrowed.point["b"] >= narrowed.point["c"] + 1
    assert narrowed.ulps < 3


def test_an_overflow_is_the_worst_error(command):
    words = "precision", "sqrt(x*x + 1)", "--over", "x = 0 .. 1000", "--dtype", "float16", "--json"
    found = json.loads(command(*words).out)
    assert found["worst"]["ulps"] == sys.float_info.max
    assert found["worst"]["point"]["x"] >= 256
    assert "There, x*x overflows." in found["advice"]


def test_digits_give_a_verdict_and_an_exit_code(command):
    words = "precision", "1/(1 - x*x)", "--over", "x = 0 .. 0.999", "--digits"
    assert command(*words, "12").code == 0
    assert command(*words, "15").code == 1


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_rounding_is_numpys(dtype):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * 2.0 ** rng.integers(-160, 140, 2000)
    with np.errstate(over="ignore"):
        assert np.array_equal(FORMATS[dtype].rounded(values), values.astype(dtype))


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", "0.1", "3", "2", "pi"])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    forms = [
        "({}+{})",
        "({}-{})",
        "({}*{})",
        "({}/{})",
        "max({},{})",
        "({})^{}",
        "({})^2",
        "({})^3",
        "-({})",
    ]
    forms += [
        f"{f}({{}})"
        for f in ["sqrt", "exp", "log", "sin", "cos", "tanh", "log1p", "expm1", "atan", "abs"]
    ]
    return rng.choice([*forms, *forms[:4], "piecewise(({0}, {1} < 0.7), ({1}, true))"]).format(a, b)


@pytest.mark.parametrize("dtype", ["float64", "float16"])
def test_no_bound_lies_below_an_error(dtype):
    rng, format, bounded = random.Random(dtype), FORMATS[dtype], 0
    for _ in range(25):
        ends = [sorted(rng.sample([-2, 0, 1e-6, 0.3, 0.7, 1.1, 5], 2)) for _ in "xy"]
        box = read_box(zip("xy", ends, strict=True), format)
        try:
            program = Program(text := random_formula(rng, 3), (), "xy", format)
        except kl.InputError:
            continue
        if (bound := bounds.bound(program, box, 0)) is not None:
            errors = program.errors(box.sample(np.random.default_rng(0), 100))
            assert not any(error > bound for error in errors), (text, ends)
            bounded += 1
    assert bounded >= 8


@pytest.mark.parametrize(
    ("formula", "box", "sign"),
    [
        ("(exp(x) - 1)/x", "x = 1e-12 .. 1", "expm1"),
        ("log(1 + x^2)", "x = -1 .. 1", "log1p"),
        ("sqrt(x + 1) - sqrt(x)", "x = 1 .. 1e12", "1/("),
        ("log(exp(x) + exp(y))", "x = 1 .. 1000, y = 1 .. 1000", "max"),
        ("(1 - cos(x))/x^2", "x = 1e-9 .. 1", "sin"),
    ],
)
def test_a_rewriting_is_offered_with_its_gain(formula, box, sign):
    found = kl.precision(formula, over=box)
    assert sign in found.rewriting.formula
    assert found.rewriting.formula in str(found)
    assert found.worst.ulps > 1e6
    assert found.rewriting.worst.ulps < 8


def test_no_rewriting_is_offered_without_a_proof_or_a_gain(monkeypatch):
    assert kl.precision("log(1 + x)", over="x = 1 .. 2").rewriting is None
    # This guess is accurate to the last digit in the box, and is not equal.
    monkeypatch.setattr(
        worst, "rewritings", lambda _: [Program("x", (), "x", FORMATS["float64"]).goal]
    )
    assert kl.precision("log(1 + x)", over="x = 1e-30 .. 1e-20").rewriting is None


def test_numpy_code_in_a_box():
    def sag(x, radius):
        height = np.sqrt(radius * radius - x * x)
        return radius - height

    found = kl.precision(sag, over={"x": (0.1, 1)}, at={"radius": 3.0}, dtype="float32")
    x = np.float32(found.worst.point["x"])
    exact = 3 - mpmath.sqrt(9 - mpmath.mpf(float(x)) ** 2)
    error = abs(float(sag(x, np.float32(3))) - exact) / float(np.spacing(np.float32(exact)))
    assert found.worst.ulps == pytest.approx(float(error), rel=1e-3)
    assert error > 500
    assert found.culprit.source == "return radius - height"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("x + y", {"over": "x = 0 .. 1"}, "y needs a range"),
        ("x", {"over": {"x": (2, 1)}}, "holds no float64"),
        ("x", {"over": {"x": (0, 1, 2)}}, "two ends"),
        ("x", {"over": "x"}, "expected a range"),
        ("x", {"over": "x = 0 .. y"}, "is a number"),
        ("x", {"over": "x = 0 .. 1", "at": "x = 2"}, "twice"),
        ("x < 1", {"over": "x = 0 .. 1"}, "for a number"),
        ("sum(x, k, 1, 3)", {"over": "x = 0 .. 1"}, "no floating-point counterpart"),
        ("x", {"at": "x = 1", "assume": "x > 0"}, "need one"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.precision(formula, **options)


def test_an_empty_region_is_inconclusive():
    with pytest.raises(kl.Inconclusive, match="no input"):
        kl.precision("sqrt(x)", over="x = -2 .. -1")
