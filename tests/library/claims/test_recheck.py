"""`kernlemma recheck` replays what was saved, and nothing else."""

import json
from dataclasses import replace

import pytest

import kernlemma as kl

CLAIMS = """
import kernlemma as kl

kl.claim("square", expect="proved")(lambda: kl.check("x^2 + 1 >= 2*x"))
kl.claim("root", expect="refuted")(lambda: kl.check("sqrt(x^2) = x"))
kl.claim("chain", expect="proved")(lambda: kl.derivation("2*a*b", "<= a^2 + b^2", "= b^2 + a^2"))
kl.claim("limit", expect="proved")(lambda: kl.check("limit(sin(x)/x, x, 0) = 1"))
kl.claim("said", expect="proved")(lambda: kl.Result(verdict="proved", evidence="By hand."))
"""


@pytest.fixture(scope="module")
def report():
    return {}


@pytest.fixture
def rechecked(command, report, tmp_path):
    """Recheck a run after an edit to one of its claims. The claim file is gone by then."""
    if not report:
        (tmp_path / "claims.py").write_text(CLAIMS)
        report.update(command("verify", tmp_path / "claims.py", "--json", "--jobs", 1).json)
        (tmp_path / "claims.py").unlink()

    def run(id=None, edit=None):
        edited = json.loads(json.dumps(report))
        for claim in (claim for claim in edited["claims"] if claim["id"] == id):
            edit(claim)
        (tmp_path / "result.json").write_text(json.dumps(edited))
        return command("recheck", tmp_path / "result.json", "--json")

    return run


def test_a_run_is_replayed(rechecked):
    run = rechecked()
    assert (run.code, run.json["checked"], run.json["failed"]) == (0, 4, [])
    assert (run.json["uncertified"], run.json["trusts"]) == (["said"], ["series"])


@pytest.mark.parametrize(
    ("id", "edit"),
    [
        ("square", lambda claim: claim["certificate"].update(statement="x^2 >= 2*x")),
        ("square", lambda claim: claim["certificate"].pop("proof")),
        ("square", lambda claim: claim.update(certificate="trust me")),
        ("root", lambda claim: claim["certificate"].update(assume=["x > 0"])),
        ("root", lambda claim: claim.update(verdict="proved")),
        ("chain", lambda claim: claim["certificate"]["parts"][1].update(statement="a < b")),
        ("chain", lambda claim: claim["certificate"].update(parts=[])),
        ("limit", lambda claim: claim.update(trusts=[])),
    ],
)
def test_an_edited_result_fails_alone(rechecked, id, edit):
    run = rechecked(id, edit)
    assert (run.code, run.json["failed"]) == (1, [id])


def test_one_result_is_replayed_and_shown(command, tmp_path):
    (tmp_path / "one.json").write_text(
        command("check", "x^3 > 0", "--assume", "x > 0", "--json").out
    )
    run = command("recheck", tmp_path / "one.json")
    assert (run.code, "x^3 > 0; assume x > 0" in run.out) == (0, True)


@pytest.mark.parametrize(
    "text", ["", "[1]", "{", '{"claims": [1]}', '{"verdict": "proved", "format": 9}']
)
def test_what_is_no_result_is_bad_input(command, tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    run = command("recheck", tmp_path / "bad.json")
    assert (run.code, len(run.err.splitlines())) == (2, 1)


def test_a_certificate_does_not_follow_a_changed_verdict():
    proved = kl.check("x^2 >= 0")
    assert proved.noting("So it is.").certificate == proved.certificate is not None
    assert replace(proved, verdict="refuted", witness={"x": 1}).certificate is None
