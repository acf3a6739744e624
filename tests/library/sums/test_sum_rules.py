"""Each rule of sums and series takes a sound step, and none once a condition is taken away.

A case is "statement; fact; ...". The goals that the rule leaves go to a short search.
"""

import pytest

from kernlemma._checker.convergence import SERIES, known_series
from kernlemma._checker.goal import hypothetical
from kernlemma._decide.verdict import Effort, attempted, working
from kernlemma._expr.evaluator import Evaluator
from kernlemma._expr.statement import Source, read
from kernlemma._expr.tree import make, number
from kernlemma._prove.entries import by_numbers
from kernlemma._prove.prover import by, evident, opened, prove

LET = "a, b: sequence; X: iid; N: random(integer); v: sequence(vector(d)); m, n: integer"


def statement_of(case, let=LET):
    statement, *assume = case.split(";")
    return read(Source(statement, (let,), tuple(assume)))


def short(goal):
    if goal.claim.op == "and":
        return by(goal, "split", short)
    if "limit" in str(goal.claim) or "tends" in str(goal.claim) or goal.claim.op == "forall":
        return prove(goal)
    return evident(goal) or by_numbers(goal)


def follows(case, rule, **parameters):
    statement = statement_of(case)
    goal = hypothetical(statement, statement.goal)
    with working(100):
        return bool(attempted(Effort(25_000), lambda: by(goal, rule, short, **parameters)))


def refutes(case, let, rule, **parameters):
    statement = statement_of(case, let)
    with working(100):
        return bool(
            attempted(Effort(40_000), lambda: opened(statement, "refuted", rule, **parameters))
        )


A, B, AB = "sum(a[k], k, 1, n)", "sum(b[k], k, 1, n)", "sum(a[k]*b[k], k, 1, n)"
SMALLER = "forall k: a[k] < b[k]"
WHOLE, BOTH = "sum(a[k], k, 0, oo)", "summable(a[k], k, 0, oo); summable(b[k], k, 0, oo)"


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (f"{A} <= {B}; {SMALLER}", f"{A} >= {B}; {SMALLER}"),
        (f"{A} < {B}; {SMALLER}; n >= 1", f"{A} < {B}; {SMALLER}; n >= 0"),
        (f"{A} <= {B}; {SMALLER}", f"{A} <= sum(b[k], k, 0, n); {SMALLER}"),
        (f"{A} >= 0; forall k: a[k] > 0", f"{A} != 0; n >= 1; forall k: a[k] != 0"),
        (f"{A} <= 0; forall k: a[k] <= 0", "max(a[1], k, 1, n) <= 0; forall k: a[k] <= 0"),
        (f"{A} <= 0; forall k: a[k] <= 0", "prod(a[k], k, 1, n) <= 0; forall k: a[k] <= 0"),
        (
            f"prod(a[k], k, 1, n) <= prod(b[k], k, 1, n); {SMALLER}; forall k: a[k] >= 0",
            f"prod(a[k], k, 1, n) <= prod(b[k], k, 1, n); {SMALLER}",
        ),
        ("prod(a[k], k, 1, n) > 0; forall k: a[k] > 0", "prod(1/k, k, 1, oo) > 0"),
        (
            f"maximum(a[k], k, 1, n) <= maximum(b[k], k, 1, n); {SMALLER}",
            f"maximum(a[k], k, 1, n) <= minimum(b[k], k, 1, n); {SMALLER}",
        ),
        (
            f"{WHOLE} < sum(b[k], k, 0, oo); {SMALLER}; {BOTH}",
            f"{WHOLE} < sum(b[k], k, 0, oo); {SMALLER}",
        ),
        ("sum(X[k]^2, k, 1, n) >= 0", "sum(1, k, 1, N) > 0"),
        ("sum(1, k, 1, n) > 0; n > 0", "sum(1, k, oo, n) > 0; summable(1, k, oo, n)"),
    ],
)
def test_termwise(true, false):
    assert follows(true, "termwise")
    assert not follows(false, "termwise")


CUT = f"{A} = sum(a[k], k, 1, m) + sum(a[k], k, m + 1, n)"
ROWS = "sum(sum(abs(a[i] - b[j]), j, 1, i), i, 1, n)"
COLUMNS = "sum(sum(abs(a[i] - b[j]), i, {}, n), j, 1, n)"
SQUARES = "sum(a[k]^2, k, 1, n)", "sum(b[k]^2, k, 1, n)"
LARGEST = "maximum(a[k], k, 1, n)"
HALVES, INVERSES = "sum(1/2^k, k, 0, oo)", "sum(1/k^2, k, 1, oo)"


def swap(new, old=ROWS):
    return f"{old} = {new}", "swap", {"old": old, "new": new}


def schwarz(mixed, first, second, *facts):
    case = "; ".join([f"{mixed}^2 <= {first}*{second}", *facts])
    return case, "cauchy_schwarz", {"mixed": mixed, "first": first, "second": second}


def summable(series, rule, *facts, **parameters):
    case = "; ".join([series.replace("sum", "summable", 1), *facts])
    return case, rule, {"series": series, **parameters}


def telescope(case, sign, partial):
    return case, "telescope", {"fold": case.split(f" {sign} ")[0], "sign": sign, "partial": partial}


def limit_of(case, **parameters):
    return case, "partial sums", {"start": "1", "shifts": [0], **parameters}


SOUND = [
    telescope("sum(2^k, k, 1, n) = 2^(n + 1) - 2; n >= 0", "=", "2^(k + 1)"),
    (f"{CUT}; 0 <= m <= n", "cut", {"fold": A, "after": "m"}),
    swap(COLUMNS.format("j")),
    schwarz(AB, *SQUARES),
    (f"a[n] <= {LARGEST}", "extreme", {"fold": LARGEST}),
    (f"{LARGEST} <= 1; forall k: a[k] <= 1", "extreme", {"fold": LARGEST, "attained": True}),
    (
        "prod(2*k, k, 1, n) = exp(sum(log(2*k), k, 1, n))",
        "logarithms",
        {"fold": "prod(2*k, k, 1, n)"},
    ),
    (f"{A} + a[n + 1] = sum(a[k], k, 1, n + 1); n >= 0", "abstract", {}),
    (
        "sum(binomial(k, 0)*x^k, k, 0, oo) = 1/(1 - x); 0 < x < 1",
        "known series",
        {"name": "geometric", "terms": ["x", "0"]},
    ),
    (f"{WHOLE} = a[0] + sum(a[k], k, 1, oo); {BOTH}", "restart", {"series": WHOLE, "start": "1"}),
    summable("sum(2*a[k - 1], k, 1, oo)", "combination", BOTH, parts=[["2", WHOLE]]),
    summable(
        "sum(a[k]/2, k, 0, oo)",
        "series_dominated",
        BOTH,
        "forall k: a[k] >= 0",
        by=[WHOLE],
        start="0",
    ),
    summable(HALVES, "tail", bound="2/2^k"),
    (f"{HALVES} <= 2", "tail", {"series": HALVES, "bound": "2/2^k"}),
    summable("sum((-1)^k/k, k, 1, oo)", "alternating"),
    ("sum((-1)^k/k, k, 1, oo) >= -1", "alternating", {"series": "sum((-1)^k/k, k, 1, oo)"}),
    summable(INVERSES, "series_converges", power="2"),
    summable(INVERSES, "series_converges"),
    limit_of(f"{WHOLE} >= 0; {BOTH}; forall k: a[k] > 0"),
    limit_of(f"{WHOLE} + 1 >= 1; {BOTH}; forall k: a[k] > 0", error="1/n1"),
]
UNSOUND = [
    (f"{AB} >= 0", *schwarz(AB, *SQUARES)[1:]),
    limit_of(f"{WHOLE}^c >= 0; {BOTH}; forall k: a[k] > 0"),
    ("1 = 1", "logarithms", {"fold": "sum(2, k, 1, n)"}),
    (
        "1 = 1",
        "cauchy_schwarz",
        dict.fromkeys(["mixed", "first", "second"], "sum(0*eye(d), k, 1, n)"),
    ),
    ("prod(1/k, k, 1, oo) > 0; summable(1/k, k, 1, oo)", "termwise", {}),
    telescope("sum(2^k, k, 1, n) = 2^(n + 1) - 2; n >= -1", "=", "2^(k + 1)"),
    telescope("sum(2^k, k, 1, n) <= 2^n - 1; n >= 0", "<=", "2^k"),
    telescope("sum(0, k, 1, n) < n; n >= 0", "<", "k"),
    (f"{CUT}; 0 <= m", "cut", {"fold": A, "after": "m"}),
    (f"{CUT}; m <= n", "cut", {"fold": A, "after": "m"}),
    ("1 = 1", "cut", {"fold": "sum(a[k], k, 1, 3)", "after": "3/2"}),
    ("1 = 1; n >= 1", "cut", {"fold": LARGEST, "after": "1"}),
    swap(COLUMNS.format("1")),
    swap(COLUMNS.format("j + 1")),
    swap(COLUMNS.format("j").replace("b[j]", "b[i]")),
    swap("sum(sum(a[i]*b[j], i, 1, oo), j, 1, oo)", "sum(sum(a[i]*b[j], j, 1, oo), i, 1, oo)"),
    schwarz(AB, SQUARES[0], B),
    schwarz(AB, SQUARES[0], "sum(b[k]^2, k, 2, n)"),
    (
        "sum(-1, k, 1, n) >= 0",
        "cauchy_schwarz",
        dict.fromkeys(["mixed", "first", "second"], "sum(-1, k, 1, n)"),
    ),
    (f"a[n + 1] <= {LARGEST}", "extreme", {"fold": LARGEST}),
    (f"a[n] >= {LARGEST}", "extreme", {"fold": LARGEST, "attained": True}),
    ("1 = 1", "extreme", {"fold": "maximum(X[k], k, 1, 2)", "attained": True}),
    ("1 = 1", "extreme", {"fold": "maximum(-1/k, k, 1, oo)"}),
    ("1 = 2; n >= 0; a[n] = 0", "extreme", {"fold": "maximum(a[k], k, 1, n)", "attained": True}),
    ("prod(k - 2, k, 1, n) > 0", "logarithms", {"fold": "prod(k - 2, k, 1, n)"}),
    ("1 = 1", "logarithms", {"fold": "prod(2, k, 1, oo)"}),
    (f"{A} + a[n + 1] = sum(a[k], k, 1, n + 1); n >= -1", "abstract", {}),
    ("a[n] = a[m]", "abstract", {}),
    ("v[n] = v[m]", "abstract", {}),
    ("1 = 1; 0 < x <= 1", "known series", {"name": "geometric", "terms": ["x", "0"]}),
    ("1 = 1; 0 < x < 1", "known series", {"name": "geometric", "terms": ["x", "x"]}),
    (f"{WHOLE} = a[0] + sum(a[k], k, 1, oo)", "restart", {"series": WHOLE, "start": "1"}),
    (f"1 = 1; {BOTH}", "restart", {"series": WHOLE, "start": "1/2"}),
    summable("sum(2*a[k], k, 1, oo)", "combination", BOTH, parts=[["2", WHOLE]]),
    summable("sum(2*a[k], k, 0, oo)", "combination", parts=[["2", WHOLE]]),
    ("1 = 1", "combination", {"series": "sum(0, k, 1, 5)", "parts": []}),
    ("1 = 1", "combination", {"series": "sum(0, k, -oo, oo)", "parts": []}),
    summable(
        "sum(-1, k, 0, oo)", "series_dominated", BOTH, "forall k: a[k] >= 0", by=[WHOLE], start="0"
    ),
    summable(WHOLE, "series_dominated", "forall k: a[k] >= 0", by=[WHOLE], start="0"),
    summable("sum(1, k, 0, oo)", "tail", bound="-k"),
    (f"{HALVES} <= 1", "tail", {"series": HALVES, "bound": "1/2^k"}),
    summable("sum(1/k, k, 1, oo)", "alternating"),
    summable("sum((-1)^k*(1 + 1/k), k, 1, oo)", "alternating"),
    summable("sum(1/k, k, 1, oo)", "series_converges", power="1"),
    summable("sum(1/k, k, 1, oo)", "series_converges", power="2"),
    summable("sum(1/k, k, 1, oo)", "series_converges"),
    summable("sum(X[1]*0, k, 1, oo)", "series_converges", power="2"),
    limit_of(f"{WHOLE} >= 0; forall k: a[k] > 0"),
    limit_of(f"{WHOLE} > 0; {BOTH}; forall k: a[k] > 0"),
    limit_of(f"sign({WHOLE}) >= 1; {BOTH}; forall k: a[k] > 0"),
    limit_of(f"{WHOLE} >= 1; {BOTH}; forall k: a[k] > 0", error="1"),
    limit_of(f"{WHOLE} >= 0; {BOTH}; forall k: a[k] > 0", shifts=[True]),
]


@pytest.mark.parametrize(("case", "rule", "parameters"), SOUND)
def test_sound_steps(case, rule, parameters):
    assert follows(case, rule, **parameters)


@pytest.mark.parametrize(("case", "rule", "parameters"), UNSOUND)
def test_unsound_steps(case, rule, parameters):
    assert not follows(case, rule, **parameters)


@pytest.mark.parametrize("name", SERIES)
def test_the_table_agrees_with_partial_sums(name):
    term = SERIES[name][0]
    x = number(5) / 2 if "x > " in SERIES[name][1] else number(-2) / 5
    letters = {"x": x, "y": number(7) / 3, "m": number(5), "n": number(2)}
    used = read(Source(term), formula=False).symbols
    fold, conditions, value = known_series(name, [v for c, v in letters.items() if c in used])
    at = Evaluator({}, "float")
    assert Evaluator({})(conditions)
    assert at(fold) == pytest.approx(
        float(Evaluator({})(value + make("pi") - make("pi")).ball), rel=1e-6
    )


DOUBLING = "x[0] = 1; x[t] = 2*x[t - 1]"


def recursion(*rules, case="x[n] <= 5", let=DOUBLING, values=None):
    return refutes(
        case, let, "recursion", values={"n": "3"} if values is None else values, rules=rules
    )


def test_a_witness_by_recursion():
    assert recursion(["x", "1", "t -> 2*x[t - 1]"])
    assert not recursion(["x", "1", "t -> 2*x[t - 1]"], values={"n": "2"})
    assert not recursion(["x", "1", "t -> 3*x[t - 1]"])
    assert not recursion(["x", "9", "t -> 2*x[t - 1]"])
    assert not recursion()
    assert not recursion(case="1 = 2", let="x: sequence", values={})
    assert not recursion(["x", "1", "t -> 2*x[t - 1]"], ["n", "t -> 1"], values={})
    assert not recursion(
        ["x", "t -> 0"], ["x", "t -> 1"], case="1 = 1", let="x: sequence", values={}
    )
    assert not recursion(["X", "t -> 0"], case="1 = 2", let="X: sequence(random)", values={})


@pytest.mark.parametrize(
    "rules",
    [
        [["x", "1", "t -> x[t] + 1"], ["y", "t -> 0"]],
        [["x", "x[0] + 1", "t -> 0"], ["y", "t -> 0"]],
        [["x", "t -> y[t] + 1"], ["y", "t -> x[t]"]],
        [["x", "1", "t -> 1 + sum(x[s], s, t, t)"], ["y", "t -> 0"]],
        [["x", "1", "t -> 1 + sum(x[t - 1], t, t + 1, t + 1)"], ["y", "t -> 0"]],
        [["x", "1", "t -> 1 + x[t - 1 + 0*floor(x[t])]"], ["y", "t -> 0"]],
        [["x", "1", "t -> sum(1, s, 1, floor(x[t]) + 1)"], ["y", "t -> 0"]],
        [["x", "1", "t -> integral(x[t - 1], u, 0, 1)"], ["y", "t -> 0"]],
    ],
)
def test_a_recursion_must_define_its_sequences(rules):
    """The claim is false anyway, so only the rules can be what is refused."""
    case, let = "1 = 2", "x, y: sequence"
    assert refutes(case, let, "recursion", values={}, rules=[["y", "t -> 0"], ["x", "t -> y[t]"]])
    assert not refutes(case, let, "recursion", values={}, rules=rules)


@pytest.mark.parametrize(
    ("case", "parameters", "refuted"),
    [
        ("sum(x^k, k, 0, oo) = 5", {"floor": "1"}, True),
        ("5 >= sum(x/k, k, 1, oo)", {}, True),
        ("sum(x^k, k, 0, oo) = 5; x < 1", {"floor": "1"}, False),
        ("sum(x^k, k, 0, oo) >= 5", {"floor": "1"}, False),
        ("sum(x^k, k, 0, oo) != 5", {"floor": "1"}, False),
        ("sum(-x, k, 0, oo) <= 5", {"floor": "1"}, False),
        ("sum(x, k, 0, 4) = 5", {"floor": "1"}, False),
        ("sum(x, k, oo, oo) = 5", {"floor": "1"}, False),
        ("sum(x^k, k, 0, oo) = 5 + y", {"floor": "1"}, False),
        ("sum(x, k, 0, oo) = sum(1, k, 0, oo)", {"floor": "1"}, False),
        ("sum(x/2^k, k, 0, oo) = 2", {"floor": "0"}, False),
        ("sum(x/2^k, k, 0, oo) = 2", {"floor": "1"}, False),
        ("sum(x/2^k, k, 0, oo) = 2", {}, False),
    ],
)
def test_a_divergent_series(case, parameters, refuted):
    assert refutes(case, "", "divergent series", values={"x": "1"}, **parameters) == refuted


@pytest.mark.parametrize(
    ("case", "let", "endless", "refuted"),
    [
        ("sum(1/k, k, 1, n) <= 50", "", True, True),
        ("sum(1/k^2, k, 1, n) <= 1.6449", "", False, True),
        ("sum(1/k^2, k, 1, n) <= 1.645", "", False, False),
        ("1.6449 >= sum(1/k^2, k, 1, n)", "", False, True),
        ("1.645 > sum(1/k^2, k, 1, n)", "", False, False),
        ("1 - 1/n < 1", "n: integer", False, False),
        ("sum(1/k, k, 1, n) <= 50; n <= 100", "", True, False),
        ("1 != 2 + 0*n", "n: integer", False, False),
        ("x <= 50", "", True, False),
    ],
)
def test_large_lengths(case, let, endless, refuted):
    assert refutes(case, let, "large lengths", values={}, start="1", endless=endless) == refuted


def test_a_function_is_no_number():
    values = {"f": "u -> 1"}
    assert not refutes(
        "sum(f(k), k, 0, oo) = 5", "f: function", "divergent series", values=values, floor="1"
    )
