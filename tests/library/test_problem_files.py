"""`kernlemma solve`: problem files as people write them, and bad ones."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

CLEAN = {
    "kernel": '"gaussian(gamma=1)"',
    "x": "[[0], [1], [2.5]]",
    "y": '[1, -1, "1/2"]',
    "estimator": '"augmented"',
    "eps": '"1/100"',
    "lam": "1e-4",
    "noise": '{ atoms = [[-1], [2]], weights = ["2/3", "1/3"] }',
    "at": "[[0.5]]",
}


def text(**changes):
    return "".join(f"{key} = {value}\n" for key, value in (CLEAN | changes).items() if value)


@pytest.fixture
def solve(command, tmp_path):
    def run(content, *options):
        path = tmp_path / "problem.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("solve", path, "--json", *options)

    return run


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + text().replace("\n", "\r\n"),
        "# My problem\n\n" + text(),
        text().replace("kernel", "Kernel").replace("gaussian", "Gaussian").replace("aug", "Aug"),
        text().replace("lam", "lambda").replace("eps", '"ε"'),
        text(x="[0, 1, 2.5]", at="[0.5]", y='["1", "−1", 0.5]', eps="0.01", lam='"10^-4"'),
        text(kernel='"exp(-(x - z)^2)"'),
        text(noise="") + '[noise]\nAtoms = [-1, 2, 7]\nweights = ["2/3", "1/3", 0]\n',
        text(format="1"),
    ],
)
def test_other_spellings_give_the_same_answer(solve, content):
    assert solve(content).json == solve(text()).json


def test_numbers_are_read_exactly(solve):
    label = "0.123456789012345678901234567891"
    found = solve(text(x="[0]", y=f"[{label}]", at="[0]", lam="0"), "--estimator", "ridge").json
    assert (found["format"], found["predictions"], found["digits"]) == (1, [label], 30)


def test_options_replace_keys(solve):
    options = ["--eps", "1/10", "--lam", "0", "--digits", "8", "--estimator", "augmented-limit"]
    changed = text(eps="0.1", lam="0", digits="8", estimator='"augmented-limit"')
    assert solve(text(eps="", mu="5"), *options).json == solve(changed).json


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(kernal="1"), "nearest known one is 'kernel'"),
        (text(kernel='"gausian(gamma=1)"'), "nearest known one is 'gaussian'"),
        (text(kernel='"gaussian(gamma=-1)"'), "gamma > 0"),
        (text(kernel='"__import__(\\"os\\")"'), "syntax error"),
        (text(kernel='"tanh(dot(x, z) + 1)"'), "not positive semidefinite"),
        (text(kernel='"exp(x1 - 2*z1)"'), "not symmetric"),
        (text(kernel='"1/dist2(x, z)"'), "x = z"),
        (text(kernel='"matern(nu=1/2)"', estimator='"augmented-limit"'), "not smooth enough"),
        (text(x="[[0], [1, 2], [3]]"), "x: point 2"),
        (text(x="[]"), "no points"),
        (text(y="[1, 2]"), "y has 2 values"),
        (text(y="[1, 2, nan]"), "not a finite number"),
        (text(y="[1, 2, true]"), "not a number"),
        (text(y='[1, 2, "sqrt(-1)"]'), "y: "),
        (text(lam="-1"), "lam: -1 is negative"),
        (text(lam=""), "'lam' is missing"),
        (text(eps=""), "'eps' is missing"),
        (text(mu="1"), "eps or mu"),
        (text(lam="1e-999999999"), "too large"),
        (text(estimator='"lasso"'), "unknown estimator"),
        (text(noise="{ atoms = [[-1], [2]], weights = [0.5, 0.4] }"), "sum to 9/10"),
        (text(noise="{ atoms = [[-1], [2]], weights = [2, -1] }"), "negative"),
        (text(noise="{ atoms = [[-1, 0]] }"), "dimension"),
        (text(at="[[1, 2]]"), "at: point 1"),
        (text(digits="100000"), "from 1 to 1000"),
        (text(format="2"), "format 1"),
        (text(x=str(list(range(4000))), y=str([1] * 4000)), "at most"),
        (text() + "x = [", "not valid TOML"),
        ("lam =\xa01", r"lam =\xa01"),
        (text().encode("utf-16"), "UTF-8"),
        ("", "'kernel' is missing"),
    ],
    ids=lambda value: value[:30] if len(value) < 40 else "",
)
def test_bad_input_gets_one_line_that_names_the_cause(solve, content, cause):
    finished = solve(content)
    assert (finished.code, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert cause in finished.err


def test_a_missing_file_is_bad_input(command, tmp_path):
    finished = command("solve", tmp_path / "absent.toml")
    assert finished.code == 2
    assert "absent.toml" in finished.err


scalars = st.sampled_from(
    [
        *("0", "1", "-1", "0.5", "1e-30", "1e30", "inf", "true", "1979-05-27", "07:32:00", "{}"),
        *('""', '"x"', '"1/0"', '"pi"', '"oo"', '"log(0)"', '"ball"', '"linear"', '"dist(x, z)"'),
    ]
)
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(lambda parts: f"[{', '.join(parts)}]"),
        st.tuples(st.sampled_from(["atoms", "weights"]), inner).map("{{ {0[0]} = {0[1]} }}".format),
    ),
    max_leaves=4,
)
keys = st.sampled_from([*CLEAN, "mu", "digits", "attack", "penalty", "data", "target", "format"])


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(keys, values, min_size=1, max_size=2))
def test_any_value_gives_a_result_or_one_clear_line(solve, changes):
    finished = solve(text(**changes))
    assert "internal error" not in finished.err
    assert finished.err.count("\n") == (finished.code != 0)
