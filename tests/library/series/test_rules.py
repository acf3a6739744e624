"""The rules for orders and limits accept a sound step, and reject a false statement near it.

A case is "statement | declarations | facts | limits | uniform symbols".
"""

import pytest

from kernlemma import _procedures  # noqa: F401
from kernlemma._checker.goal import OPENINGS, RULES, Rejected, hypothetical
from kernlemma._expr.statement import Source, read

from .._proofs import is_accepted, step

RING = step("ring")


def accepts(case, proof):
    statement, *parts = (part.strip() for part in case.split("|"))
    keys = ("let", "assume", "limit", "uniform")
    context = {key: [part] for key, part in zip(keys, parts, strict=False) if part}
    verdict = "refuted" if proof["rule"] in ("path", "limit") else "proved"
    return is_accepted({"verdict": verdict, "statement": statement, **context, "proof": proof})


def constant(c, **more):
    return step("constant", RING, constant=c, **more)


def path(*then, **values):
    more = {key: values.pop(key) for key in ("whole", "error") if key in values}
    return step("path", *then, RING, parameter="t", values=values, **more)


def series(limit, *then, **more):
    return step("statement", step("series", *then, RING, limit=limit, **more))


def squeeze(limit, value, bound, start=1):
    size = f"limit({bound.replace('t', 'floor(x)')}, x, oo)"
    vanishes = step("series", RING, limit=size, value="0")
    parameters = {"limit": limit, "value": value, "bound": bound, "start": start}
    return step("statement", step("squeeze", vanishes, RING, RING, **parameters))


def no_limit(limit, **more):
    return step(
        "limit",
        step("series", *[RING] * (1 + len(more.get("given", []))), limit=limit, **more),
        values={},
    )


H, N = "||| h -> 0+", "||| n -> oo"
JUMP, APART = "limit(abs(x)/x, x, 0)", {"given": ["1 != -1"]}
RIGHT = "limit(abs(x)/x, x, 0, right)"
TWO = "||| h -> 0+, k -> 0+"
ORDERS = [
    # The true case and its proof; then a false case, and its proof if that is another.
    (f"h^2 = O(h) {H}", constant("1"), "h^2 = O(h) ||| h -> oo", None),
    (f"n = O(n^2) {N}", constant("1"), f"n^2 = O(n) {N}", constant("n")),
    (
        "c*h = O(h) | c: positive || h -> 0+",
        constant("c"),
        "c*h = O(h) | c: positive || h -> 0+ | c",
        None,
    ),
    ("1 = O(h) ||| h -> 2", constant("1"), "1 = O(h) ||| h -> 0", None),
    (f"0*n = O(1) {N}", constant("1"), f"0*sum(k, k, 1, oo) = O(1) {N}", None),
    (f"sin(h) = O(h) {H}", step("order"), f"sin(h) = O(h^2) {H}", None),
    (f"sin(h) = O(h) {H}", step("order", sharp=True), f"sin(h^2) = O(h) {H}", None),
    (f"h^2 = O(h) {H}", step("order", RING, majorant="h"), f"1 = O(h) {H}", None),
    (
        f"h^2 = O(h) {H}",
        step("order", RING, majorant="h"),
        f"h^2 = O(h) {H}",
        step("order", RING, majorant="h", sharp=True),
    ),
    (
        "exp(-a*n) = O(1) | a: positive || n -> oo",
        step("order", RING, given=["a > 0"]),
        f"exp(-a*n) = O(1) {N}",
        None,
    ),
    (f"h*exp(k) = O(h) {TWO}", step("order", held=["k"], sharp=True), f"h*k = O(h) {TWO}", None),
    (f"h*k = O(h) {TWO}", step("order", held=["k"]), f"h/k = O(h) {TWO}", None),
    (f"h = O(h^2) {H}", path(h="1/t"), f"h = O(h) {H}", None),
    (f"1/h = O(1) {H}", path(h="1/t"), "1/h = O(1) ||| h -> 1", None),
    ("exp(-1/h) = O(1) ||| h -> 0", path(h="-1/t"), f"exp(-1/h) = O(1) {H}", None),
    ("1 = O(h) ||| h -> 0", path(h="1/t"), "1 = O(sign(h)) ||| h -> 0", path(h="0")),
    (f"c = O(1) {N} | c", path(n="t", c="t"), f"c = O(1) {N}", None),
    (f"c*n = O(1) {N}", path(n="t", c="1"), "c*n = O(1) || c = 0 | n -> oo", None),
    (f"n = O(1) {N}", path(n="t"), "n = O(1) || c > 1; c < 1 | n -> oo", None),
    (f"c*n = O(1) {N}", path(n="t", c="1"), f"t*n = O(1) {N}", path(n="t")),
    (
        "n = O(1) | n: integer || n -> oo",
        path(n="t", whole=True),
        "n*sin(pi*n) = O(1) | n: integer || n -> oo",
        path(n="floor(t) + 1/2"),
    ),
    (f"n + n = O(1) {N}", path(RING, n="t", error="2*n"), f"n - n = O(1) {N}", None),
    (
        "n = O(1) | X ~ normal(0, 1) || n -> oo",
        path(n="t"),
        "n = O(1) | X ~ normal(0, 1) | X = 0 | n -> oo",
        None,
    ),
]
LIMITS = [
    (f"{RIGHT} = 1", series(RIGHT, value="1"), f"{JUMP} = 1", series(JUMP, value="1")),
    (
        "limit(x, x, oo) = oo",
        series("limit(x, x, oo)", value="oo"),
        "limit(-x, x, oo) = oo",
        series("limit(-x, x, oo)", value="oo"),
    ),
    (
        f"{RIGHT} = 1",
        series(RIGHT, value="1"),
        "sum(k, k, 1, 2) = 1",
        series("sum(k, k, 1, 2)", value="1"),
    ),
    (f"{JUMP} = 1", no_limit(JUMP, **APART), f"{RIGHT} = 1", no_limit(RIGHT, **APART)),
    (f"{JUMP} = 1", no_limit(JUMP, **APART), f"{JUMP} >= -1", None),
    (
        "limit(x, x, oo) = 1",
        no_limit("limit(x, x, oo)"),
        "limit(x, x, oo) = sum(k, k, 1, oo)",
        None,
    ),
    (
        f"{JUMP} = 1",
        no_limit(JUMP, along=["1/t", "-1/t"], **APART),
        f"{RIGHT} = 1",
        no_limit(RIGHT, along=["1/t", "-1/t"], **APART),
    ),
    (
        f"{JUMP} = 1",
        no_limit(JUMP, along=["1/t", "-1/t"], **APART),
        "limit(sign(x), x, 1) = 1",
        no_limit("limit(sign(x), x, 1)", along=["1/t", "-1/t"], **APART),
    ),
]


@pytest.mark.parametrize(("sound", "proof", "unsound", "attempt"), ORDERS + LIMITS)
def test_a_step_needs_each_of_its_conditions(sound, proof, unsound, attempt):
    assert accepts(sound, proof)
    assert not accepts(unsound, attempt or proof)


@pytest.mark.parametrize(
    ("limit", "value", "bound", "accepted"),
    [
        ("limit(1/floor(x), x, oo)", "0", "1/t", True),
        ("limit(1/floor(x), x, oo)", "1", "1/t", False),
        ("limit(floor(x), x, oo)", "0", "t", False),
        ("limit(x - floor(x), x, oo)", "0", "1/t", False),
        ("limit(0*sqrt(-floor(x)), x, oo)", "0", "1/t", False),
    ],
)
def test_a_squeeze(limit, value, bound, accepted):
    assert accepts(f"{limit} = {value}", squeeze(limit, value, bound)) == accepted


@pytest.mark.parametrize(
    ("limit", "let", "message"),
    [
        ("limit(floor(x), x, 3/2)", (), "at infinity"),
        ("limit(X/x, x, oo)", ("X: random",), "random"),
    ],
)
def test_what_is_not_squeezed(limit, let, message):
    statement = read(Source(f"{limit} = 0", let))
    with pytest.raises(Rejected, match=message):
        RULES["squeeze"].apply(hypothetical(statement, statement.goal), limit, "0", "0")


def test_the_rules_of_orders_take_nothing_else():
    statement = read(Source("x <= 0"))
    for key, parameters in [
        (("proved", "constant"), ["1"]),
        (("proved", "order"), []),
        (("refuted", "path"), ["t", {"x": "t"}]),
    ]:
        with pytest.raises(Rejected, match="no order"):
            OPENINGS[key].apply(statement, *parameters)
