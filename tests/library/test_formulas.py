from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import pytest
import sympy as sp
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kernlemma._base.arithmetic import Balls, Float64, Mpmath
from kernlemma._base.errors import InputError, Undefined
from kernlemma._base.evaluator import evaluate
from kernlemma._rkhs import formulas
from kernlemma._rkhs.formulas import exact, parse, parse_relations, symbol, to_text

x, y = symbol("x"), symbol("y")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1 - 1/10", 0),
        ("2^3^2", 512),
        ("2**3**2", 512),
        ("-2^2", -4),
        ("2^-1", Fraction(1, 2)),
        ("8/4/2", 1),
        ("1 - 2 - 3", -4),
        ("1.5e-3", Fraction(3, 2000)),
        ("sqrt(9/4)", Fraction(3, 2)),
        (0.1, Fraction(1, 10)),
        (Decimal("2.50"), Fraction(5, 2)),
        (mpmath.mpf(3) / 8, Fraction(3, 8)),
    ],
)
def test_numbers_are_exact(text, value):
    assert exact(text) == value


@pytest.mark.parametrize(
    "value",
    ["sqrt(-1)", "log(0)", "1/0", "(-8)^(1/3)", "asin(2)", "oo", "x", True, None, float("nan")],
)
def test_what_is_no_real_number_is_refused(value):
    with pytest.raises(InputError):
        exact(value)


@pytest.mark.parametrize("name", ["lambda", "gamma", "E", "N", "S", "I", "e", "sin"])
def test_names_are_plain_real_symbols(name):
    assert parse(name).is_Symbol
    assert parse(name).is_real


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("a − b × c · d ÷ e", "a - b*c*d/e"),
        ("x² + y⁻¹", "x^2 + y^-1"),
        ("ε + ϵ + epsilon", "eps + eps + eps"),
        ("λ*lambda", "lam*lam"),
        ("√x + |y| + π", "sqrt(x) + abs(y) + pi"),
        ("α₁\u00a0+\u200bx₂", "alpha1 + x2"),
        ("1e−3", "0.001"),
        ("LN(x)", "log(x)"),
    ],
)
def test_pasted_text(pasted, typed):
    assert parse(pasted) == parse(typed)


def test_a_chain_is_several_relations():
    found = parse_relations("0 < x ≤ 1 and y ≠ 2, x == y")
    assert list(map(to_text, found)) == ["0 < x", "x <= 1", "y != 2", "x = y"]


def test_nothing_is_cancelled_or_decided_in_reading():
    with pytest.raises(Undefined):
        evaluate(parse("x/x"), Mpmath(20), {x: mpmath.mpf(0)})
    assert parse_relations("1 < 2")[0].rel_op == "<"


def test_text_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    with pytest.raises(InputError, match="syntax error"):
        parse(f'__import__("os").mkdir("{marker}")')
    assert not marker.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(1 + x", r"column 7, a '\)' is missing: \(1 \+ x▸"),
        ("2x", r"column 2.*needs a '\*'"),
        ("x + * y", "column 5"),
        ("x = 1", "'=' has no place"),
        ("1 + x[2]", "an index has no place"),
        ("x!", "'!' has no place"),
        ("  ", "empty"),
        ("sqr(x)", "nearest known one is 'sqrt'"),
        ("sqrt(4, 3)", "takes one argument"),
        ("max(x)", "two or more"),
        ("x + " * 500 + "x", "limit is 2000"),
        ("sin(" * 41 + "x" + ")" * 41, "limit of 40"),
        ("-" * 1500 + "x", "limit of 40"),
        ("9^9^9", "too large"),
        ("1e4001", "too large"),
        ("1e99999999999", "too large"),
        ("(x + 2)^(10^6)", "too large"),
        ("2^exp(100)", "too large"),
        ("exp(exp(exp(10)))", "too large"),
        ("gamma(1e9)", "too large"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_say_what_is_wrong(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_input_just_within_the_limits_is_read():
    assert exact("1e3990") == 10**3990
    assert exact("1+" * 999 + "1") == 1000
    assert parse("sin(" * 39 + "x" + ")" * 39).has(x)


@pytest.mark.parametrize("name", formulas.FUNCTIONS)
def test_each_function_agrees_in_the_three_arithmetics(name):
    operand = "4/3" if name == "acosh" else "1/3"
    tree = parse(f"{name}({operand}, 1/2)" if name in ("min", "max") else f"{name}({operand})")
    expected = sp.N(formulas.evaluated(tree), 60)
    assert evaluate(tree, Float64()) == pytest.approx(float(expected), rel=1e-14)
    assert abs(evaluate(tree, Mpmath(40)) - expected) < 1e-38
    with flint.ctx.workdps(70):
        assert evaluate(tree, Balls(40)).overlaps(flint.arb(str(expected), "1e-55"))


def test_a_ball_around_zero_has_a_square():
    assert evaluate(parse("(1/3 - x)^2"), Balls(30), {x: flint.arb(1) / 3}) < 1e-20


@pytest.mark.parametrize("text", ["sqrt(2)", "log(0)"])
def test_the_callers_precision_is_kept(text):
    with mpmath.workdps(7), flint.ctx.workprec(31):
        try:
            assert exact(text) == sp.sqrt(2)
        except Undefined:
            assert text == "log(0)"
        assert (mpmath.mp.dps, flint.ctx.prec) == (7, 31)


PIECES = [
    *"xy0129.e+-*/^()|,=<√²⁻− ε∞",
    "**",
    "pi",
    "99",
    "1e999",
    "exp(",
    "max(",
    "gamma(",
    "log(",
]
texts = st.text(max_size=12) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
FORMS = ["{}+{}", "{}-{}", "{}*{}", "{}/{}", "({})*({})", "({})/({})", "({})-({})", "({})^({})"]
FORMS += ["-{}", "-({})", "{}^2", "({})^-1", "sqrt({})", "abs({})", "exp({})", "min({}, {})"]
well_formed = st.recursive(
    st.sampled_from(["x", "y", "0", "1", "2", "0.5", "2/3", "pi"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)


def value_of(tree):
    point = {x: flint.arb(7) / 5, y: flint.arb(-3) / 7}
    return evaluate(tree, Balls(30), point)


def check_reading(text):
    for read, kind in ((parse, sp.Expr), (parse_relations, list), (exact, Fraction | sp.Expr)):
        try:
            found = read(text)
        except InputError as error:
            found = error
        assert isinstance(found, kind) or len(str(found).splitlines()) == 1


def check_printing(text):
    try:
        tree = parse(text)
    except InputError:
        return
    before = value_of(tree)
    if before.is_finite():
        after = value_of(parse(to_text(tree)))
        assert after.is_finite()
        assert after.overlaps(before)


@settings(max_examples=100)
@given(texts | well_formed)
def test_any_text_gives_a_tree_or_one_clear_error(text):
    check_reading(text)


@settings(max_examples=150)
@given(well_formed)
@example("1/x^-1")
@example("1/x^(-1/2)")
def test_printing_then_reading_keeps_the_value(text):
    check_printing(text)


@pytest.mark.slow
@settings(max_examples=20_000)
@given(texts, well_formed)
def test_a_long_fuzz_of_the_grammar(text, formula):
    check_reading(text)
    check_reading(formula)
    check_printing(formula)
