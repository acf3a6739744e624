"""Orders and limits as `check` and `derivation` decide them, and their certificates."""

import pytest

import kernlemma as kl
from kernlemma._decide.verdict import working
from kernlemma._expr.statement import Source, read
from kernlemma._prove.orders import Search
from kernlemma._prove.prover import searching


def context(text):
    """From `let | assume | limit | uniform`."""
    parts = zip(("let", "assume", "limit", "uniform"), text.split("|"), strict=False)
    return {key: value.strip() for key, value in parts if value.strip()}


def check(statement, text=""):
    return kl.check(statement, **context(text), time_limit=200)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


N, H = "|| n -> oo", "|| h -> 0+"
BOUNDED = "g: sequence | forall t: abs(g[t]) <= G | n -> oo"


@pytest.mark.parametrize(
    ("left", "true", "false", "text"),
    [
        ("sum(1/k, k, 1, n) = log(n) +", "1", "1/n", N),
        slow("sum(exp(k/n), k, 1, n)/n = exp(1) - 1 +", "1/n", "1/n^2", N),
        (
            "sum(f((k - 1/2)/n), k, 1, n)/n = integral(f(u), u, 0, 1) +",
            "n^-2",
            "n^-3",
            f"f: function{N}",
        ),
        ("sum(sqrt(k/n), k, 0, n)/n = 2/3 +", "1/n", "1/n^2", N),
        ("sum(r^(n - k)/k, k, 1, n) =", "1/n", "r^n", "| 0 < r < 1 | n -> oo"),
        ("sum((-1)^k/k, k, n, oo) =", "1/n", "1/n^2", N),
        slow("sum(1/(1 + h*k^2), k, 1, oo) =", "1/sqrt(h)", "log(h)", H),
        ("prod(1 - 1/(2*k), k, 1, n) =", "1/sqrt(n)", "1/n", N),
        ("integral(exp(-u)/u, u, h, 1) =", "log(h)", "1", H),
        slow("sum(g[t]/t, t, 1, n) =", "log(n)", "1", BOUNDED),
        ("x[n] =", "log(n)", "1", f"x[0] = 1; x[t] = x[t-1] + 1/t {N}"),
        ("Var(sum(X[i], i, 1, n)/n) =", "1/n", "1/n^2", f"X: iid(normal(0, 1)) {N}"),
        slow("sum(r^k, k, 0, n) =", "1/(1 - r)", "1", "| 0 < r < 1 | n -> oo | r"),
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


def test_a_fact_on_entries_gives_a_majorant():
    assert check("sum(g[t]/t, t, 1, n) = O(log(n))", BOUNDED).verdict == "proved"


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


def test_a_sequence_with_bounded_entries_is_squeezed():
    text = "a: sequence | forall t: abs(a[t]) <= 1"
    assert check("limit(a[n]/n, n, oo) = 0", text).verdict == "proved"


def test_orders_may_be_added_and_multiplied():
    assert check("sin(h) = h*(1 + O(h^2))", H).verdict == "proved"
    assert check("sin(h) = h*(1 - O(h^3))", H).verdict == "refuted"
    assert check("h + k = O(h) - O(k)", "|| h -> 0+, k -> 0+").verdict == "proved"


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
        ("n = O(n)", "n: integer || n -> 0", "whole number"),
        ("n = O(n)*O(n)", N, "as a term"),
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
