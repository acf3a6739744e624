from fractions import Fraction

import numpy as np
import pytest

import kernlemma as kl

H = 2.0 ** -np.arange(2, 12)


def rate(error, bound=None, h=H, **options):
    return kl.rate({"h": h, "error": error}, bound=bound, **options)


def holds(result, order):
    return result.order_interval[0] <= order <= result.order_interval[1]


def central_difference(h):
    return (np.exp(1 + h) - np.exp(1 - h)) / (2 * h) - np.e


@pytest.mark.parametrize(
    ("bound", "sharp", "verdict"),
    [
        ("h^2", True, "supported"),
        ("h", False, "supported"),
        ("h", True, "refuted"),
        ("h^2.2", False, "refuted"),
        ("h^2/log(1/h)^2", False, "refuted"),
        (None, False, "supported"),
    ],
)
def test_a_clean_table(bound, sharp, verdict):
    result = rate(central_difference(H), bound, sharp=sharp)
    assert (result.verdict, result.basis) == (verdict, "measured")
    assert holds(result, 2)
    assert np.ptp(result.order_interval) < 0.05


def test_a_round_off_floor_refutes_nothing_and_hides_no_wrong_order():
    h = np.geomspace(0.1, 1e-13, 25)
    result = rate(central_difference(h), "h^2", h)
    assert result.verdict == "supported"
    assert holds(result, 2)
    assert [curve.label for curve in result.plots[0].curves] == ["error", "C·(h^2)", "floor"]
    assert rate(central_difference(h), "h^3", h).verdict == "refuted"


def test_a_method_that_stalls_is_not_supported():
    assert not rate(H**2 + 1e-3, "h^2")


def test_a_steep_start_is_not_the_order():
    error = H + 30 * H**2
    assert holds(rate(error), 1)
    assert rate(error, "h^(3/2)").verdict == "refuted"


def test_a_missing_logarithm_is_not_supported():
    error = H**2 * np.log(1 / H)
    assert not rate(error, "h^2")
    assert rate(error, "h^2*log(1/h)").verdict == "supported"


def test_the_interval_holds_the_order_of_noisy_replicates():
    rng, h = np.random.default_rng(0), np.repeat(H, 10)
    results = [rate(h * rng.normal(size=h.size), "h", h) for _ in range(40)]
    assert sum(holds(result, 1) for result in results) >= 38
    assert "refuted" not in {result.verdict for result in results}
    assert rate(h * rng.normal(size=h.size), "h^2", h).verdict == "refuted"


def test_too_little_is_inconclusive():
    assert rate([0.1, 0.025], "h^2", [0.2, 0.1]).verdict == "inconclusive"
    assert rate([0.1, 0.002, 0.03, 0.001], "h^2", H[:4]).verdict == "inconclusive"


def test_two_parameters_are_judged_at_their_worst():
    h, k = (each.ravel() for each in np.meshgrid(H, H))
    runs = {"h": h, "k": k, "error": h**2 + k}
    assert kl.rate(runs, "h^2 + k").verdict == "supported"
    assert kl.rate(runs, "h^2 + k^2").verdict == "refuted"
    assert kl.rate(runs, "h^2", where="k <= h^2").verdict != "refuted"


def test_a_mapping_a_frame_and_a_file_agree(tmp_path):
    pandas = pytest.importorskip("pandas")
    runs = {"h": H[::-1], "seconds": 1 / H[::-1], "error": H[::-1] ** 2}
    frame = pandas.DataFrame(runs)
    frame.to_csv(tmp_path / "runs.csv")
    expected = kl.rate(runs, "h^2")
    assert expected
    assert "play no part: seconds" in expected.evidence[-1]
    for table in frame, frame.set_index("h"), tmp_path / "runs.csv":
        assert kl.rate(table, "h^2").evidence == expected.evidence


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ({"h": [0.1, 0.2], "loss": [1, 2]}, "column named 'error'"),
        ({"h": [0.1, 0.2], "error": [1]}, "differ in length"),
        ({"h": [0.1, 0.2], "error": [1, np.nan]}, "row 2"),
        ({"h": [0.1, -0.2], "error": [1, 2]}, "positive"),
        ({"h": ["a", "b"], "error": [1, 2]}, "real numbers"),
        ({"step": [0.1, 0.2], "error": [1, 2]}, "column 'h'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(runs, cause):
    with pytest.raises(kl.InputError, match=cause):
        kl.rate(runs, "h^2")


def test_the_command_gives_a_hint_that_works_and_a_plot(command, tmp_path):
    file, plot = tmp_path / "runs.csv", tmp_path / "runs.svg"
    file.write_text("n,error\n" + "".join(f"{2**k},{4.0**-k}\n" for k in range(8)))
    refused = command("rate", file, "--bound", "1/n^2")
    assert refused.code == 2
    assert 'limit "n -> oo"' in refused.err
    assert command("rate", file, "--bound", "1/n^2", "--limit", "n -> oo", "--plot", plot).code == 0
    assert "<svg" in plot.read_text()
    assert command("rate", file, "--bound", "1/n^3", "--limit", "n -> oo").code == 1


def test_a_column_of_text_is_left_out_unless_it_names_methods(tmp_path):
    file = tmp_path / "runs.csv"
    heun, euler = (
        "".join(f"{name},{h},{h**p}\n" for h in H) for name, p in [("Heun", 2), ("Euler", 1)]
    )
    file.write_text("method,h,error\n" + heun)
    assert holds(kl.rate(file, "h^2"), 2)
    file.write_text("method,h,error\n" + heun + euler)
    with pytest.raises(kl.InputError, match="a table for each method"):
        kl.rate(file, "h^2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("0.1,0.01\n0.2,0.04\n", "add a header with 'error'"),
        ("h,loss\n0.1,0.01\n", "column named 'error'"),
        ("h,error\n0.1,yes\n0.2,no\n", "row 2, column 'error'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause, tmp_path):
    (tmp_path / "runs.csv").write_text(text)
    with pytest.raises(kl.InputError, match=cause):
        kl.rate(tmp_path / "runs.csv", "h^2")


def test_a_wrong_geometric_rate_is_refuted():
    n = np.arange(1, 40)
    for base, verdict in (0.5, "supported"), (0.6, "refuted"):
        assert kl.rate({"n": n, "error": base**n}, "2^(-n)", limit="n -> oo").verdict == verdict


def test_the_rows_of_one_run_are_not_independent_evidence():
    rng, n = np.random.default_rng(0), np.unique(np.geomspace(10, 10_000, 60).astype(int))
    means = [np.cumsum(rng.normal(size=n[-1]))[n - 1] / n for _ in range(30)]
    results = [rate(mean, "sqrt(h)", 1 / n) for mean in means]
    held = [holds(result, 0.5) for result in results if result.order_interval]
    assert len(held) >= len(results) / 2
    assert held.count(False) <= 1


def test_an_error_that_underflows_is_not_taken_for_zero():
    with pytest.raises(kl.InputError, match="underflows"):
        rate([Fraction(h) / 10**400 for h in H], "h^2")
