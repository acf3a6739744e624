"""Orders and limits as `check` and `derivation` decide them, and their certificates."""

import copy

import pytest

import kernlemma as kl
from kernlemma._base.errors import Inconclusive
from kernlemma._checker.goal import RULES, Goal, Rejected
from kernlemma._checker.replay import replay
from kernlemma._decide.verdict import working
from kernlemma._expr.logic import FALSE
from kernlemma._expr.statement import Source, read
from kernlemma._prove.limits import follows
from kernlemma._prove.orders import Search
from kernlemma._prove.prover import searching


def context(text):
    """From `let | assume | limit | uniform`."""
    parts = zip(("let", "assume", "limit", "uniform"), text.split("|"), strict=False)
    return {key: value.strip() for key, value in parts if value.strip()}


def check(statement, text=""):
    return kl.check(statement, **context(text), time_limit=200)


N, H = "|| n -> oo", "|| h -> 0+"
BOUNDED = "g: sequence | forall t: abs(g[t]) <= G | n -> oo"


@pytest.mark.parametrize(
    ("left", "true", "false", "text"),
    [
        ("sum(1/k, k, 1, n) = log(n) +", "1", "1/n", N),
        ("sum(exp(k/n), k, 1, n)/n = exp(1) - 1 +", "1/n", "1/n^2", N),
        (
            "sum(f((k - 1/2)/n), k, 1, n)/n = integral(f(u), u, 0, 1) +",
            "n^-2",
            "n^-3",
            f"f: function{N}",
        ),
        ("sum(sqrt(k/n), k, 0, n)/n = 2/3 +", "1/n", "1/n^2", N),
        ("sum(r^(n - k)/k, k, 1, n) =", "1/n", "r^n", "| 0 < r < 1 | n -> oo"),
        ("sum((-1)^k/k, k, n, oo) =", "1/n", "1/n^2", N),
        ("sum(1/(1 + h*k^2), k, 1, oo) =", "1/sqrt(h)", "log(h)", H),
        ("prod(1 - 1/(2*k), k, 1, n) =", "1/sqrt(n)", "1/n", N),
        ("integral(exp(-u)/u, u, h, 1) =", "log(h)", "1", H),
        ("sum(g[t]/t, t, 1, n) =", "log(n)", "1", BOUNDED),
        ("x[n] =", "log(n)", "1", f"x[0] = 1; x[t] = x[t-1] + 1/t {N}"),
        ("Var(sum(X[i], i, 1, n)/n) =", "1/n", "1/n^2", f"X: iid(normal(0, 1)) {N}"),
        ("sum(r^k, k, 0, n) =", "1/(1 - r)", "1", "| 0 < r < 1 | n -> oo | r"),
        ("sqrt(x + h) = sqrt(x) +", "sqrt(h)", "h", "| x > 0 | h -> 0+ | x"),
        ("f(x + h) - f(x - h) = 2*h*diff(f(x), x) +", "h^3", "h^4", f"f: function {H}"),
        ("a*b*c =", "a^3 + b^3 + c^3", "a^3 + b^3 + c^4", "|| a -> 0+, b -> 0+, c -> 0+"),
        ("n^p =", "exp(n)", "n", "p: positive || n -> oo"),
        ("sqrt(n) - n <=", "1", None, N),
        ("sqrt(n) - n >=", "n", "1", N),
    ],
)
def test_a_bound_is_proved_and_a_smaller_one_refuted(left, true, false, text):
    assert check(f"{left} O({true})", text).verdict == "proved"
    assert false is None or check(f"{left} O({false})", text).verdict == "refuted"


def test_a_constant_may_depend_only_on_fixed_symbols():
    assert check("exp(x + h) = exp(x) + O(h)", "|| h -> 0").verdict == "proved"
    assert check("exp(x + h) = exp(x) + O(h)", "|| h -> 0 | x").witness["path"].startswith("x = ")


def test_a_limit_has_two_sides_unless_one_is_given():
    assert check("exp(-1/h) = O(h)", H).verdict == "proved"
    assert check("exp(-1/h) = O(h)", "|| h -> 0").verdict == "refuted"
    assert check("exp(1/h) = O(h)", "|| h -> 0-").verdict == "proved"


def test_a_sum_of_products_gets_a_constant_and_trusts_nothing():
    result = check("sqrt(d/n) = O(h + d/(n*h))", "d: positive || n -> oo; h -> 0+ | d")
    assert (result.verdict, result.trusts) == ("proved", ())


def test_the_repair_is_the_true_order():
    assert check("sin(h) = h + O(h^4)", H).repair == "change it to sin(h) = h + O(h^3)"


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        ("sum(1/k, k, n, oo) = O(1)", N),
        ("sum((-1)^k, k, n, oo) = O(1)", N),
        ("0*sum(k, k, 1, oo) = O(1)", N),
        ("integral(1/u^2, u, -h, h) = O(1/h)", H),
        ("integral(1/u, u, 0, h) = O(1/h)", H),
        ("integral(1/(u - 1)^2, u, h, 2) = O(1)", H),
        ("sum(1/(3*k - 2*n + 1/2)^2, k, 1, n) = O(1/n)", N),
        ("sum(n/k, k, 1, n) = O(n)", N),
        ("sum(1/(1 + h*k), k, 1, oo) = O(1/h^2)", H),
    ],
)
def test_a_pole_or_a_divergence_is_not_passed_over(statement, text):
    source = Source(statement, **{key: (value,) for key, value in context(text).items()})
    with working(200), searching():
        assert Search(read(source)).proof() is None


@pytest.mark.parametrize(
    ("statement", "text", "verdict"),
    [
        ("limit(sum(1/k, k, 1, n) - log(n), n, oo) = euler_gamma()", "", "proved"),
        ("limit(sin(pi*n), n, oo) = 0", "n: integer", "proved"),
        ("limit(sin(pi*x), x, oo) = 0", "", "refuted"),
        ("limit(x^n, n, oo) = 0", "| -1 < x < 1", "proved"),
        ("limit(x^n, n, oo) = 0", "| 0 < x <= 1", "refuted"),
        ("limit(exp(-1/t), t, 0) = 0", "t: positive", "proved"),
        ("limit(exp(-1/t), t, 0) = 0", "", "refuted"),
        ("limit(log(x), x, oo) = oo", "", "proved"),
        ("limit(1/x, x, 0) = oo", "", "refuted"),
        ("limit(log(x), x, oo) = 0", "", "refuted"),
        ("limit(x[n], n, oo) = 0", "x[0] = 1; x[t] = x[t-1]/2", "proved"),
    ],
)
def test_limits(statement, text, verdict):
    assert check(statement, text).verdict == verdict


def changed(certificate, change):
    found = copy.deepcopy(certificate)
    for key, value in change.items():
        (found if key in found else found["proof"])[key] = value
    return found


@pytest.mark.parametrize(
    ("statement", "text", "changes"),
    [
        (
            "h^2 + h^3 = O(h^2)",
            H,
            [{"constant": "1"}, {"constant": "2/h"}, {"within": 0}, {"limit": ["h -> oo"]}],
        ),
        ("c*h = O(h)", f"c: positive {H}", [{"uniform": ["c"]}]),
        (
            "sin(h) = O(h)",
            H,
            [{"statement": "sin(h) = O(h^2)"}, {"majorant": "h^2"}, {"verdict": "refuted"}],
        ),
        ("sin(h^2) = O(h)", H, [{"sharp": True}]),
        ("exp(-a*n) = O(1)", f"a: positive {N}", [{"let": []}, {"given": []}]),
        (
            "h = O(h^2)",
            H,
            [
                {"values": {"h": "-1/t"}},
                {"statement": "h = O(h)"},
                {"assume": ["h > 1"]},
                {"error": "1"},
            ],
        ),
        ("1/h = O(1)", H, [{"limit": ["h -> 1"]}, {"values": {}}]),
        (
            "c*n = O(1)",
            N,
            [
                {"statement": "c = O(1)", "values": {"n": "t", "c": "t"}},
                {"assume": ["c = 0"]},
                {"let": ["n: integer"]},
            ],
        ),
        ("E(n*X^2) = O(1)", f"X ~ normal(0, 1) {N}", [{"assume": ["X = 0"]}]),
        (
            "limit(abs(x)/x, x, 0) = 1",
            "",
            [
                {"statement": "limit(abs(x)/x, x, 0, right) = 1"},
                {"statement": "limit(abs(x)/x, x, 0) >= -1"},
            ],
        ),
    ],
)
def test_a_changed_certificate_is_rejected(statement, text, changes):
    certificate = check(statement, text).certificate
    replay(certificate)
    for change in changes:
        with pytest.raises(Rejected):
            replay(changed(certificate, change))


@pytest.mark.parametrize(
    ("limit", "along", "diverges"),
    [
        ("abs(x)/x, x, 0", ["1/t", "-1/t"], True),
        ("abs(x)/x, x, 0, right", ["1/t", "-1/t"], False),
        ("x, x, 0", ["1/t", "1 + 1/t"], False),
        ("sign(x)^2, x, 0", ["1/t", "0*t"], False),
    ],
)
def test_sequences_must_approach_the_point_from_its_side(limit, along, diverges):
    goal = Goal({}, (), FALSE)
    try:
        left = RULES["series"].apply(goal, f"limit({limit})", given=follows, along=along)
    except Inconclusive:
        left = [goal]
    assert (f"not has_limit({limit})" in map(str, left[-1].facts)) == diverges


def test_a_squeeze_needs_its_bound_and_the_limit_of_that():
    text = "a: sequence | forall t: abs(a[t]) <= 1"
    certificate = check("limit(a[n]/n, n, oo) = 0", text).certificate
    replay(certificate)
    with pytest.raises(Rejected):
        replay(changed(certificate, {"assume": ["forall t: abs(a[t]) <= t"]}))
    vanishes, *_ = RULES["squeeze"].apply(Goal({}, (), FALSE), "limit(floor(x), x, oo)", "0", "t")
    assert not follows(vanishes)
    with pytest.raises(Rejected, match="no sequence"):
        RULES["squeeze"].apply(Goal({}, (), FALSE), "limit(sin(pi*x), x, oo)", "0", "0")


def test_a_derivation_carries_its_remainders():
    steps = "(1 + h)*exp(h)", "= (1 + h)^2 + O(h^2)", "= 1 + 2*h + O(h^2)"
    assert kl.derivation(*steps, "= 1 + O(h)", limit="h -> 0").verdict == "proved"
    assert kl.derivation(*steps, "= 1 + 2*h + O(h^3)", limit="h -> 0").step == 3
    assert kl.derivation("x*h", "= x*h + O(h)", "= O(h)", limit="h -> 0", uniform="x").step == 2


def test_a_plain_step_is_claimed_near_the_limit():
    assert kl.derivation("1/(1 - h) <= 1 + 2*h = 1 + O(h)", limit="h -> 0+").verdict == "proved"
    assert kl.derivation("1/(1 - h) <= 1 + h = 1 + O(h)", limit="h -> 0+").step == 1


@pytest.mark.parametrize(
    ("statement", "text", "message"),
    [
        ("n = O(n)", "", "what moves"),
        ("n = O(n)", "|| n", "a limit reads"),
        ("n = O(n)", "| n < 3 | n -> oo", "no point near the limit"),
        ("n = O(n)", "|| n -> oo | m", "uniform"),
        ("n != O(n)", N, "an order is written"),
    ],
)
def test_bad_input(statement, text, message):
    for call in (kl.check, kl.derivation):
        with pytest.raises(kl.InputError, match=message):
            call(statement, **context(text))


def test_a_step_may_not_drop_its_remainder():
    with pytest.raises(kl.InputError, match="drops"):
        kl.derivation("exp(h) = 1 + O(h) = 1", limit="h -> 0")
