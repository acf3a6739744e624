"""Random statements, with mpmath as an independent judge of every verdict."""

import random
import re

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernlemma as kl

DIGITS = 150
GRID = [mpmath.mpf(k) / 8 for k in (-59, -21, -8, -3, 0, 1, 8, 13, 30, 83)]
NAMES = ("sqrt", "exp", "log", "sin", "cos", "tanh", "asin", "atan")
BINARY = {
    "({} + {})": mpmath.fadd,
    "({} - {})": mpmath.fsub,
    "({} * {})": mpmath.fmul,
    "({} / {})": mpmath.fdiv,
    "max({}, {})": max,
}
UNARY = {f"{name}({{}})": getattr(mpmath, name) for name in NAMES} | {
    "abs({})": abs,
    "({})^2": lambda u: u * u,
    "({})^(1/3)": mpmath.cbrt,
}
OPERATIONS = UNARY | BINARY
SIGNS = {"=": {0}, "<=": {-1, 0}, "<": {-1}, ">=": {0, 1}, "!=": {-1, 1}}

trees = st.recursive(
    st.sampled_from(["x", "x", "y", "1", "2", "3"]),
    lambda inner: (
        st.tuples(st.sampled_from(list(UNARY)), inner)
        | st.tuples(st.sampled_from(list(BINARY)), inner, inner)
    ),
    max_leaves=4,
)
statements = st.tuples(trees, st.sampled_from(list(SIGNS)), trees)


def text(tree):
    return tree if isinstance(tree, str) else tree[0].format(*map(text, tree[1:]))


def value(tree, point):
    """Raises ArithmeticError where there is no real value, or rounding could hide that."""
    if isinstance(tree, str):
        return point[tree] if tree.isalpha() else mpmath.mpf(tree)
    found = OPERATIONS[tree[0]](*(value(part, point) for part in tree[1:]))
    if isinstance(found, mpmath.mpc) or (found and not 1e-15 < abs(found) < 1e15):
        raise ArithmeticError
    return found


def plain(tree, x):
    if isinstance(tree, str):
        return x if tree == "x" else mpmath.mpf(tree)
    return OPERATIONS[tree[0]](*(plain(part, x) for part in tree[1:]))


def gap(left, right, point):
    try:
        return value(left, point) - value(right, point)
    except ArithmeticError:
        return None


def judge(statement):
    left, operator, right = statement
    try:
        result = kl.identity(f"{text(left)} {operator} {text(right)}")
    except kl.InputError as error:
        result = error
    with mpmath.workdps(DIGITS):
        gaps = [gap(left, right, {"x": x, "y": y}) for x in GRID for y in GRID]
        clear = [int(mpmath.sign(g)) for g in gaps if g is not None and abs(g) > 1e-100]
        if isinstance(result, kl.InputError):
            assert not clear or "too large" in str(result)
        elif result.verdict == "refuted":
            check_witness(left, operator, right, result.witness)
        elif result:
            assert set(clear) <= SIGNS[operator]
    return getattr(result, "verdict", "refused")


def check_witness(left, operator, right, witness):
    coordinates = {name: witness.get(name, "1") for name in "xy"}
    if not all(set(shown) <= set("-0123456789/") for shown in coordinates.values()):
        return  # mpmath cannot stand exactly on an irrational point
    found = gap(left, right, {name: mpmath.mpmathify(v) for name, v in coordinates.items()})
    if found is not None and abs(found) > 1e-100:
        assert int(mpmath.sign(found)) not in SIGNS[operator]
        assert mpmath.almosteq(found, mpmath.mpmathify(witness["difference"]), 1e-13, 0)
    elif found is not None:
        assert abs(mpmath.mpmathify(witness["difference"].strip("[]").split()[0])) < 1e-99


@pytest.mark.parametrize("count", [40, pytest.param(2000, marks=pytest.mark.slow)])
def test_verdicts_agree_with_mpmath(count):
    verdicts = []

    @settings(max_examples=count)
    @given(statements)
    def each(statement):
        verdicts.append(judge(statement))

    each()
    assert sum(v in ("proved", "refuted", "refused") for v in verdicts) > 0.85 * len(verdicts)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 20))]
)
def test_sums_and_integrals_agree_with_mpmath(seed):
    """Each is bounded on both sides by mpmath's value, under a name that changes."""
    draw = random.Random(seed)
    for name in draw.sample(["k", "j", "t", "x", "lam"], 4):
        inner = ("({} - {})", ("({} * {})", "x", draw.choice("123")), draw.choice("123"))
        outer = draw.choice(["abs({})", "({})^2", "exp({})", "sin({})", "atan({})"])
        tree, high = (
            (draw.choice(["({} * {})", "({} + {})"]), (outer, inner), "x"),
            draw.randint(2, 5),
        )
        term = re.sub(r"\bx\b", name, text(tree))
        kink = mpmath.mpf(inner[2]) / int(inner[1][2])
        values = {
            "sum": mpmath.fsum(plain(tree, mpmath.mpf(k)) for k in range(high + 1)),
            "integral": mpmath.quad(
                lambda x, tree=tree: plain(tree, x), sorted({0, min(kink, high), high})
            ),
        }
        for binder, number in values.items():
            formula, near = f"{binder}({term}, {name}, 0, {high})", mpmath.nstr(number, 12)
            assert kl.check(f"abs({formula} - ({near})) < 1e-5").verdict == "proved"
            assert kl.check(f"{formula} < {near} - 1e-5").verdict == "refuted"
