import re
from fractions import Fraction

import mpmath
import pytest
import sympy as sp

import kernlemma as kl
from kernlemma._measure.kernel import api, fourier
from kernlemma._measure.kernel.domain import Domain
from kernlemma._measure.kernel.replay import replay
from kernlemma._measure.kernel.rules import prove
from kernlemma._measure.kernel.signs import nonnegative

R, S = "dist(x, z)", "dist2(x, z)"
SPHERICAL = f"1 - 3/2*min({R}, 1) + min({R}, 1)^3/2"
UNPROVED = "exp(-abs(tanh(x) - tanh(z))) - 1/3"


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


KERNELS = [
    (3, "matern(nu=1.5) + 2*gaussian*linear"),
    (2, "tangent(a*tanh(w*x1 + v*x2), a=1, w=2, v=-1)"),
    (1, f"exp(-sin({R})^2)"),
    (1, "exp(-abs(sin(x - z)))"),
    (1, "asin(x*z/sqrt((1 + x^2)*(1 + z^2)))"),
    (2, "cos(x1 - z1 + 2*x2 - 2*z2)"),
    (2, "dot(x, z)^2 - dot(x, x)*dot(z, z)/2"),
    (3, "exp(dot(x, z)) - 1 - dot(x, z)"),
    (2, "exp(gaussian()) - 1"),
    (1, "1/(2 - cos(x - z))"),
    (1, "min(abs(x), abs(z))"),
    (2, f"dot(x, x)^0.3 + dot(z, z)^0.3 - {R}^0.6"),
    (2, "exp(-abs(x1 - z1) - abs(x2 - z2))"),
    (2, "exp(-sqrt((x1 - z1)^2 + 4*(x2 - z2)^2))"),
    (500, f"1/(1 + {R}^1.5)^2"),
    (3, f"log(1 + {S})/{S}"),
    (2, f"1/cosh({R})"),
    (4, f"(1 + {R} + {S}/3)*exp(-{R})"),
    (10, f"(1 - {S}/5)*exp(-{S})"),
    (1, f"exp(-{S}) - 0.7071*exp(-{S}/2)"),
    (1, f"exp(-{R})*(cos({R}) + sin({R}))"),
    (1, f"1/(1 + {S}) - 1/(4 + {S})"),
    (3, f"sin({R})/{R}"),
    (2, "sin(x1 - z1)/(x1 - z1)*sin(x2 - z2)/(x2 - z2)"),
    (2, f"max(0, 1 - {R})^1.5"),
    (3, f"max(0, 1 - {R})^4*(4*{R} + 1)"),
    (3, SPHERICAL),
    (3, f"(sin({R}) - {R}*cos({R}))/{R}^3"),
    (1, "(abs(x) + abs(z) - abs(x - z))/2"),
    (1, "abs(dot(x, z))"),
    (2, "(1 + exp(-(x1 - z1)^2))*(1 + x2*z2) - 1"),
    (2, "-log(1 - gaussian/2)"),
    (2, "sqrt(1 - dot(x, z)^2) + (pi - acos(dot(x, z)))*dot(x, z)"),
]
WITH_POINTS = [
    (1, "tanh(dot(x, z) + 1)"),
    (1, f"exp(-{R}^3)"),
    (1, f"exp(-{R}^(2 + 1e-25))"),
    (1, f"exp(-1e12*{R}^3)"),
    (1, "(dot(x, z) + 1)^-1"),
    (1, "min(x + 1000, z + 1000)"),
    (2, f"max(0, 1 - {R})"),
    (2, f"cos({R})"),
    (2, f"exp(-sin({R})^2)"),
    (3, f"(1 - {S})*exp(-{S})"),
    (3, "dot(x, z)^2 - dot(x, x)*dot(z, z)/2"),
    (4, f"sin({R})/{R}"),
    (1, f"(1 + {R} + {S}/2)*exp(-{R})"),
    (1, f"1/(1 + {R}^4)"),
    (1, f"min(1, 1/{R})"),
    (1, "abs(x)^2.2 + abs(z)^2.2 - abs(x - z)^2.2"),
    (1, "exp(dot(x, z)) - dot(x, z)^20/10^18"),
    (1, "exp(abs(cos(x - z))) - 1"),
    (1, f"exp(-{S}) + max(0, {R} - 50)*exp(-{R})"),
    (2, "exp(-(x1 - z1)^2 - 2.001*(x1 - z1)*(x2 - z2) - (x2 - z2)^2)"),
    slow(5, "exp(-2*acos(dot(x, z)/(norm(x)*norm(z)))^2)"),
]
WITH_A_FREQUENCY = [
    (11, f"(1 - {S}/5)*exp(-{S})"),
    (1, f"exp(-{S}) - 1e-40"),
    (2, f"max(0, 1 - {R})^1.4"),
    (4, SPHERICAL),
    (9, f"max(0, 1 - {R})^4"),
    (15, f"max(0, 1 - {R})^7.99"),
    slow(4, f"max(0, 1 - {R})^8*(1 + 8*{R} + 25*{S} + 32*{R}^3)"),
    (6, f"max(0, 2 - {R})^3*exp(-{R})"),
]
# No search reaches these, so the rules' side conditions are all that stands in the way of a proof.
OUT_OF_REACH = [
    (1, f"exp(-{S}) - 0.7072*exp(-{S}/2)"),
    (1, f"max(0, 1 - {R}) + 1e-30*max(0, 1 - {R})/(1 - {R})"),
    (3, f"max(0, 1 - {R})^2 + 1e-30*max(0, 1 - {R})/(1 - {R})"),
    (1, "1 - 1e-40*(atan(dot(x, z) - 50) + atan(1/(dot(x, z) - 50)) + pi/2)"),
]
# Each is a kernel only because its points, or their images, are confined.
CONFINED = [
    UNPROVED,
    "min(1 + sin(asin(x)), 1 + sin(asin(z)))",
    "pullback(min(x, z), sqrt(x)^2)",
    "pullback(pullback(min(x, z), sqrt(x)^2), x - 5)",
]


@pytest.fixture(autouse=True)
def verdicts_alone(request, monkeypatch):
    """Smoothness and spectrum cost more than most verdicts, and `test_calculus.py` has them."""
    if "command" not in request.fixturenames and not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(api, "_described", lambda result, *_: result)


@pytest.mark.parametrize(("dim", "formula"), KERNELS)
def test_kernels_are_proved(dim, formula):
    result = kl.kernel(formula, dim=dim, time_limit=120)
    assert (result.verdict, result.basis) == ("proved", "exact")
    assert result.steps
    assert replay(result.certificate) == result.trusts == ("kernel-rules",)


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "formula"), KERNELS)
def test_kernels_are_described(dim, formula):
    assert not kl.kernel(formula, dim=dim, time_limit=120).smoothness.startswith("unknown")


@pytest.mark.parametrize(("dim", "formula"), WITH_POINTS)
def test_witnesses_hold_in_another_arithmetic(dim, formula):
    witness = kl.kernel(formula, dim=dim, time_limit=120).witness
    points = [row.split(", ") for row in re.findall(r"\[([^][]*)\]", witness["points"])]
    coefficients = list(map(int, witness["coefficients"][1:-1].split(", ")))
    x, z = (sp.symbols(f"{letter}1:{dim + 1}", real=True) for letter in "xz")
    kernel = kl.Kernel(formula)
    apart, together = (sp.lambdify([*x, *z], kernel(x, p), "mpmath") for p in (z, x))
    with mpmath.workdps(400):
        points = [[mpmath.mpmathify(Fraction(c)) for c in point] for point in points]
        terms = list(zip(coefficients, points, strict=True))
        form = sum(
            a * b * (together if p is q else apart)(*p, *q) for a, p in terms for b, q in terms
        )
    assert form < 0


@pytest.mark.parametrize(("dim", "formula"), WITH_A_FREQUENCY)
def test_the_transform_is_negative_only_where_it_should_be(dim, formula):
    assert "frequency" in by_transform(formula, dim)[1]
    assert by_transform(f"(1 - {S}/8)*exp(-{S})", dim) is None


@pytest.mark.parametrize(
    ("dim", "formula"),
    [
        (9, f"max(0, 1 - {R})^5"),
        (3, f"max(0, 1 - {R})^8*(1 + 8*{R} + 25*{S} + 32*{R}^3)"),
        (5, f"max(0, 2 - {R})^3*exp(-{R})"),
        (3, SPHERICAL),
    ],
)
def test_a_kernel_on_the_boundary_has_no_negative_transform(dim, formula):
    assert by_transform(formula, dim) is None


def by_transform(text, dim):
    return fourier.refutation(*fourier.whole_space_profile(kl.Kernel(text), Domain((), dim)), 60)


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "formula"), WITH_A_FREQUENCY)
def test_violations_that_need_too_many_points(dim, formula):
    result = kl.kernel(formula, dim=dim, time_limit=120)
    assert result.verdict == "refuted"
    assert "frequency" in result.witness
    assert replay(result.certificate) == ("kernel-rules",)


@pytest.mark.parametrize(
    ("dim", "formula"),
    [*WITH_POINTS, *WITH_A_FREQUENCY, *OUT_OF_REACH, (1, "exp(x - z)")],
)
def test_no_rule_proves_a_false_one_even_without_the_search(dim, formula):
    assert prove(kl.Kernel(formula), Domain((), dim)) is None


@pytest.mark.parametrize("formula", CONFINED)
def test_nothing_outside_the_domain_refutes(formula):
    assert kl.kernel(formula, time_limit=120)


@pytest.mark.parametrize(
    ("dim", "formula", "enough", "too_wide"),
    [
        (1, "min(x, z)", "x >= 0", "x >= -1/1000"),
        (1, "min(x, z) - x*z", "0 <= z <= 1", "0 <= x <= 1.01"),
        (3, "1/(1 - dot(x, z))", "dot(x, x) < 1", "norm(x) < 1.1"),
        (3, "2 - dist2(x, z)", "norm(x) = 1", "dot(x, x) = 2"),
        (2, "min(x2, z2)", ["5 < x1 < 5.1", "x2 > 0"], ["5 < x1 < 5.1", "-3 < x2 < -2.9"]),
    ],
)
def test_assumptions_give_a_domain(dim, formula, enough, too_wide):
    proved, refuted = (kl.kernel(formula, dim=dim, assume=a) for a in (enough, too_wide))
    assert (proved.verdict, refuted.verdict) == ("proved", "refuted")
    for result, other in ((proved, refuted), (refuted, proved)):
        assert replay(result.certificate) == result.trusts
        with pytest.raises(ValueError, match=r"does not go through|does not meet"):
            replay(result.certificate | {"assume": other.certificate["assume"]})


def test_a_witness_lies_in_a_small_or_curved_domain():
    far = kl.kernel("exp(-abs(x - z)^3)", assume="1e6 < x < 1e6 + 1e-3").certificate["proof"]
    assert all(0 < Fraction(x) - 10**6 < 1e-3 for (x,) in far["points"])
    bent = kl.kernel(f"cos({R})", dim=2, assume="x2 = x1^2").certificate["proof"]
    assert all(Fraction(a) ** 2 == Fraction(b) for a, b in bent["points"])


def test_the_slightest_asymmetry_refutes():
    result = kl.kernel("exp(-(x - z)^2) + 1e-50*(x - z)")
    assert result.verdict == "refuted"
    assert "not symmetric" in result.evidence[0]


def test_without_a_proof_it_is_only_supported():
    result = kl.kernel(UNPROVED)
    assert (result.verdict, result.basis) == ("supported", "measured")


def test_undefined_points_are_left_out_and_listed():
    result = kl.kernel("min(sqrt(x)^2, sqrt(z)^2)")
    assert result
    assert "x1 >= 0" in result.conditions
    assert "cos(x1) != 0" in kl.kernel("tan(x)*tan(z)").conditions


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["gaussian()", "--dim", 3, "--require", "proved"], 0),
        (["-dist(x, z)"], 1),
        (["exp(-(x - z)^2)", "--dim", 2], 2),
        (["1/dist2(x, z)"], 2),
        (["sqrt(-1 - x^2*z^2)"], 2),
        (["gaussian()", "--dim", 0], 2),
        (["min(x, z)", "--assume", "x >= 0", "--require", "proved"], 0),
        (["min(x, z)", "--assume", "x < z"], 2),
        (["min(x, z)", "--assume", "x^2 < 0"], 3),
        ([UNPROVED, "--require", "proved"], 3),
    ],
)
def test_exit_codes(command, arguments, code):
    assert command("kernel", *arguments).code == code


def test_json(command):
    record = command("kernel", "matern(nu=3/2)", "--json").json
    assert (record["verdict"], record["basis"], record["witness"]) == ("proved", "exact", None)
    assert record["smoothness"].startswith("tangents of order 1")


def test_running_out_of_time_is_inconclusive():
    assert kl.kernel(f"exp(-{R}^3)", time_limit=1e-6).verdict == "inconclusive"


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_sign_of_an_exponential_polynomial(degree):
    t = sp.Symbol("t", positive=True)
    remainder = sp.exp(t) - sum(t**k / sp.factorial(k) for k in range(degree + 1))
    assert nonnegative(remainder, t)
    assert not nonnegative(remainder - t**degree / 10**6, t)
