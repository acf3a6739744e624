"""Precision studies."""

import csv
import math

import flint
import mpmath
import numpy as np
import pytest
from mpmath import mpf

import kernlemma as kl

PROBLEM = kl.Problem(
    kernel="gaussian()", x=[0, 1], y=[1, -2], estimator="augmented", eps=1, lam=0, at=["1/3"]
)


def doubles(study, formulation="plain"):
    rows = (row for row in study.rows if row.arithmetic == "float64")
    return [row.correct_digits for row in rows if row.formulation == formulation]


@pytest.mark.parametrize("x", ["1e-3", "1e-7", "1e-12"])
def test_the_count_is_that_of_plain_python(x):
    with mpmath.workdps(50):
        error = abs(((1 + float(x)) - 1) / float(x) - mpf(1))
    assert doubles(kl.precision("((1 + x) - 1)/x", at={"x": x})) == [int(-math.log10(error))]


@pytest.mark.parametrize("formula", ["1 + 1e-20 - 1", "1 - erf(30)", "exp(1000)/exp(999)"])
def test_constants_are_computed_as_typed(formula):
    assert doubles(kl.precision(formula)) == [0]


@pytest.mark.parametrize("x", ["1e-12", "1e-100", "2^-200"])
def test_the_recommendation_suffices_and_is_not_lavish(x):
    study = kl.precision("(1 - cos(x))/x^2", at=f"x = {x}", digits=40)
    base, power = (2, 200) if "^" in x else (10, int(x[3:]))
    with mpmath.workdps(study.recommended_digits):
        h = mpf(base) ** -power
        value = (1 - mpmath.cos(h)) / h**2
    with mpmath.workdps(400):
        assert abs(value / (2 * (mpmath.sin(h / 2) / h) ** 2) - 1) < 1e-40
    assert study.recommended_digits <= 45 + 2 * power * math.log10(base)
    assert study.basis == "enclosure"


def test_the_advice_tells_instability_from_ill_conditioning():
    unstable, inherent = (
        kl.precision("exp(x) - 1", at="x=1e-9"),
        kl.precision("x - 1", at="x=1+1e-9"),
    )
    assert (unstable.rows[0].condition, inherent.rows[0].condition) == ("1.0", "1.0e9")
    assert "to rewrite" in unstable.advice[1]
    assert "no rewriting" in inherent.advice[1]


def test_the_plain_solve_loses_two_digits_a_decade_and_taylor_none():
    study = kl.precision(PROBLEM, at="eps = 1e-4 .. 1e-12 by 100")
    for digits, decade in zip(doubles(study), range(4, 13, 2), strict=True):
        assert abs(digits - max(0, 15 - 2 * decade)) <= 1
    assert min(doubles(study, "taylor")) >= 12
    (breakdown,) = study.breakdowns
    assert (breakdown.formulation, breakdown.first, breakdown.last) == ("plain", "1e-8", "1e-12")


def test_the_condition_number_is_numpys():
    points = np.array([-0.01, 0.01, 0.99, 1.01])
    expected = np.linalg.cond(np.exp(-(np.subtract.outer(points, points) ** 2)))
    row = kl.precision(PROBLEM, at="eps = 1/100").rows[0]
    assert float(row.condition) == pytest.approx(expected, rel=0.05)


def test_a_rough_kernel_has_no_taylor_form_and_zero_labels_lose_nothing():
    study = kl.precision(PROBLEM.replace(kernel="matern(nu=1/2)", y=[0, 0], eps="1/8"))
    assert (doubles(study), doubles(study, "taylor")) == ([16], [])


def test_a_search_has_no_float64_row():
    study = kl.precision(PROBLEM, estimator="adversarial", at="eps=1/10, lam=1/10", digits=10)
    assert not doubles(study)
    assert "no float64 form" in study.notices[0]


def test_an_mpmath_function_is_judged_by_an_estimate():
    study = kl.precision(lambda h: 1 + (1 - mpmath.cos(h)) / h**2, at="h = 1e-80", digits=20)
    assert study.basis == "estimate"
    assert 180 <= study.recommended_digits <= 185
    assert [row.correct_digits for row in study.rows[:3]] == [0, 0, 0]


@pytest.mark.parametrize(
    ("reference", "basis"), [(mpmath.expm1, "estimate"), ("exp(x) - 1", "enclosure")]
)
def test_numpy_beside_a_reference(reference, basis):
    naive = kl.precision(lambda x: np.exp(x) - 1, reference=reference, at="x = 1e-12")
    careful = kl.precision(np.expm1, reference=reference, at="x = 1e-12")
    assert (doubles(naive), naive.basis) == ([4], basis)
    assert doubles(careful)[0] >= 15


def test_code_that_would_mislead_is_refused_and_precision_is_restored():
    def meddling(x):
        mpmath.mp.dps = 20
        return x

    before = mpmath.mp.prec, flint.ctx.prec
    with pytest.raises(kl.InputError, match="sets mpmath's precision"):
        kl.precision(meddling, at="x = 1")
    with pytest.raises(kl.InputError, match="returns a float"):
        kl.precision(math.exp, at="x = 1")
    with pytest.raises(kl.InputError, match="does not fit"):
        kl.precision(lambda x, y: x, at="x = 1")
    assert (mpmath.mp.prec, flint.ctx.prec) == before


def test_lists_ties_and_undefined_points():
    study = kl.precision("y/x", at=["x = -2, 0, 1/3", "y = max(x, 0)^2 + 1"])
    points = [row.point for row in study.rows if row.arithmetic == "float64"]
    assert points == [{"x": "-2", "y": "1"}, {"x": "1/3", "y": "10/9"}]
    assert "x = 0" in study.notices[0]


def test_the_command_writes_json_csv_and_a_heat_map(command, tmp_path):
    table, picture = tmp_path / "rows.csv", tmp_path / "map.svg"
    finished = command(
        *("precision", "-x + (x + y)", "--at", "x = 1..100", "--at", "y = 1e-15, 1e-20"),
        *("--csv", table, "--heat-map", picture, "--json"),
    )
    rows = finished.json["rows"]
    written = list(csv.DictReader(table.read_text().splitlines()))
    assert [int(row["correct_digits"]) for row in written] == [r["correct_digits"] for r in rows]
    assert rows[0]["point"] == {"x": "1", "y": "1e-15"}
    assert 52 <= finished.json["recommended_digits"] <= 55
    assert "<svg" in picture.read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["x + y", "--at", "x = 1"], 2, "y needs a value"),
        (["x", "--at", "1"], 2, "expected a value"),
        (["x", "--at", "x = 1, x = 2"], 2, "given twice"),
        (["x", "--at", "x = 0 .. 1"], 2, "one sign"),
        (["x", "--at", "x = 1 .. 1e-2000"], 2, "more than 1000"),
        (["x", "--at", "x = 1", "--digits", "0"], 2, "digits"),
        (["log(x)", "--at", "x = -1"], 2, "no real value"),
        (["x", "--at", "x = 1", "--heat-map", "map.txt"], 2, ".png"),
        (["missing.toml"], 2, "cannot read"),
        (["exp(exp(exp(x)))", "--at", "x = 100"], 3, "too large"),
        (["sin(pi)"], 3, "told from 0"),
    ],
)
def test_bad_input(command, arguments, code, message):
    finished = command("precision", *arguments)
    assert finished.code == code
    assert message in finished.err
