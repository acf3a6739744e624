import json
from pathlib import Path

import pytest

import kernlemma as kl

ONE = "kl.claim({!r})(lambda: got('proved'))\n"
TO_ZERO = ["eps -> 0 through positive values", "lam -> 0 through positive values"]
TO_INFINITY = ["n -> oo through whole numbers"]


@pytest.fixture
def record(here):
    return lambda *arguments: Path("b.json").write_text(here("verify", *arguments, "--json").out)


@pytest.fixture
def compare(here):
    def compare(*arguments):
        finished = here("verify", *arguments, "--baseline", "b.json", "--json")
        found = finished.json["baseline"]["differences"]
        return finished.code, [(each["id"], each["field"]) for each in found]

    return compare


@pytest.mark.parametrize(
    ("field", "before", "after", "conditions", "same"),
    [
        ("closed_form", "(x + 1)^2", "x^2 + 2*x + 1", [], True),
        ("closed_form", "2/105", "8/105", [], False),
        ("closed_form", "1/3", "1/3 + 10^-40", [], False),
        ("closed_form", "max(a, b), 2*x", "max(b, a), x + x", [], True),
        ("closed_form", "x, y", "y, x", [], False),
        ("closed_form", "x, y", "x", [], False),
        ("closed_form", "abs(x)", "x", ["x > 0", "some words"], True),
        ("closed_form", "abs(x)", "x", [], False),
        ("closed_form", "x", "some words", [], False),
        ("closed_form", "x", None, [], False),
        ("law", "eps^4/lam + eps^2", "3*eps^2*(1 + eps^2/lam) + eps^3", TO_ZERO, True),
        ("law", "eps^4/lam + eps^2", "eps^3/lam + eps^2", TO_ZERO, False),
        ("law", "eps^2", "eps", [], False),
        ("law", "eps", "eps^2", [], False),
        ("law", "eps", "eps*log(1/eps)", TO_ZERO[:1], False),
        ("law", "eps + lam", "eps", [*TO_ZERO, "lam <= eps"], True),
        ("law", "eps + lam", "eps", TO_ZERO, False),
        ("law", "1/n + 1/n^2", "2/n", [*TO_INFINITY, "r = 1/2"], True),
        ("law", "1/n + 1/n^2", "1/n^2", TO_INFINITY, False),
        ("law", "1", "2", TO_ZERO[:1], True),
    ],
)
def test_a_rewriting_passes_only_if_equivalent(
    write, record, compare, field, before, after, conditions, same
):
    source = "kl.claim('a')(lambda: got('proved', conditions={!r}, {}={!r}))"
    record(write(source.format(conditions, field, before)))
    file = write(source.format(conditions, field, after))
    assert compare(file) == ((0, []) if same else (1, [("a", field)]))


def test_the_checks_own_results_are_compared(write, record, here):
    source = """
    kl.claim("form")(lambda: kl.identity("sqrt(x^2)*{0} = {1}", assume="x > 0"))
    kl.claim("rate")(lambda: kl.rate("{2}", bound="1/n", limit="n -> oo"))
    """
    record(write(source.format(2, "2*x", "1/n^2")))
    file = write(source.format(2, "x + abs(x)", "5/(n^2 + n)"))
    assert here("verify", file, "--baseline", "b.json").code == 0
    code, out, _ = here("verify", write(source.format(3, "3*x", "1/n^3")), "--baseline", "b.json")
    assert code == 1
    assert "form: closed form changed\n  baseline   2*x\n  now        3*x" in out
    assert "rate: law changed" in out


def test_an_undecided_rewriting_is_no_pass(write, record, compare, monkeypatch):
    source = "kl.claim('a')(lambda: got('proved', closed_form={!r}))"
    record(write(source.format("x + x")))
    undecided = kl.Result(verdict="inconclusive")
    monkeypatch.setattr("kernlemma._decide.api.identity", lambda *_, **__: undecided)
    assert compare(write(source.format("2*x"))) == (3, [("a", "closed_form")])


@pytest.mark.parametrize(("verdict", "code"), [("supported", 1), ("inconclusive", 3)])
def test_a_changed_verdict_fails_even_where_it_is_declared(write, record, compare, verdict, code):
    record(write(ONE.format("a")))
    file = write(f"kl.claim('a', expect={verdict!r})(lambda: got({verdict!r}))")
    assert compare(file) == (code, [("a", "verdict")])


def test_a_proof_meets_a_supported_baseline_with_a_notice(write, record, here):
    record(write("kl.claim('a')(lambda: got('supported'))"))
    code, out, _ = here("verify", write(ONE.format("a")), "--baseline", "b.json")
    assert (code, "now proved: a." in out) == (0, True)


def test_another_certificate_is_no_difference(write, record, compare):
    source = "kl.claim('a')(lambda: got('proved', certificate={{'proof': {}}}))"
    record(write(source.format(1)))
    assert compare(write(source.format(2))) == (0, [])


def test_witnesses_and_new_claims_are_no_difference(write, record, compare):
    source = "kl.claim('a', expect='refuted')(lambda seed: got('refuted', witness={'x': seed}))\n"
    record(write(source))
    assert compare(write(source + ONE.format("new")), "--seed", "5") == (0, [])


def test_a_selection_compares_only_what_it_selects(write, record, compare):
    write(ONE.format("a") + ONE.format("a/sharp") + ONE.format("b"), "paper/one.py")
    write(ONE.format("c"), "paper/two.py")
    record("paper")
    write(ONE.format("a") + ONE.format("b"), "paper/one.py")
    missing = (1, [("a/sharp", "claim")])
    assert compare("paper") == compare("paper/one.py") == compare("paper", "a") == missing
    assert compare("paper/two.py") == compare("paper", "b") == (0, [])
    assert compare("paper/one.py", "--only", "refuted") == missing
    Path("paper/two.py").unlink()
    assert compare("paper") == (1, [("a/sharp", "claim"), ("c", "claim")])
    Path("paper").rename("moved")
    assert compare("moved") == (1, [("a/sharp", "claim"), ("c", "claim")])
    assert compare("moved/one.py") == missing
    assert len(compare(write(ONE.format("unrelated")))[1]) == 4


def test_a_claim_that_was_not_requested_is_not_missing(write, record, compare):
    file = write(ONE.format("a") + "kl.claim('b', on_request=True)(lambda: got('proved'))")
    record(file, "a", "b")
    assert compare(file) == (0, [])


def test_a_baseline_saved_on_windows_reads_the_same(write, record, compare):
    record(write(ONE.format("λ")))
    text = json.dumps(json.loads(Path("b.json").read_text()), ensure_ascii=False, indent=1)
    Path("b.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert compare("mine.py") == (0, [])


def listing(*claims, **more):
    return json.dumps({"format": 1, "claims": claims, **more})


GOOD = {"id": "a", "verdict": "proved"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("[1/1] a: proved\n{}", "it is not JSON"),
        pytest.param("[" * 100_000, "it is not JSON", id="nested"),
        ('{"format": 1, "verdict": "proved"}', 'no list of "claims"'),
        (listing(GOOD, format=2), '"format" is 2'),
        (listing(), "no claims"),
        (listing("a"), 'claim 1 has no "id"'),
        (listing(GOOD, {"id": "b", "expected": "proved"}), 'claim 2 has no "verdict"'),
        (listing(GOOD | {"law": 2}), '"law" that is not text'),
        (listing(GOOD, GOOD), "twice"),
        (listing(GOOD, problem="p.toml"), "made with --problem p.toml"),
    ],
)
def test_a_bad_baseline_is_one_line_before_the_run(write, here, text, cause):
    Path("b.json").write_text(text)
    code, out, err = here("verify", write(ONE.format("a")), "--baseline", "b.json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
