"""Files that users stored with format 1 still open, and mean what they meant."""

import json
from pathlib import Path

import pytest
from flint import arb, ctx

FOLDER = Path(__file__).with_name("format-1")


def stored(name):
    return json.loads((FOLDER / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["problem", "table"])
def test_a_problem_file_gives_its_stored_result(command, name):
    before, now = stored(f"{name}.json"), command("solve", FOLDER / f"{name}.toml", "--json").json
    assert before.keys() <= now.keys()
    for key in ("format", "estimator", "predictions", "norm", "digits", "certified"):
        assert now[key] == before[key]
    with ctx.workdps(60):
        balls = zip(before["enclosures"], now["enclosures"], strict=True)
        assert [arb(old).overlaps(arb(new)) for old, new in balls] == [True] * len(
            now["predictions"]
        )


def test_a_baseline_is_read_whole(command, monkeypatch):
    monkeypatch.chdir(FOLDER)
    run = command("verify", "claims.py", "--baseline", "baseline.json", "--json", "--jobs", 1)
    assert (run.code, run.json["baseline"]) == (0, {"compared": 3, "differences": [], "new": []})
    for before, now in zip(stored("baseline.json")["claims"], run.json["claims"], strict=True):
        assert before.keys() <= now.keys()


def test_stored_certificates_still_replay(command):
    run = command("recheck", FOLDER.with_name("certificates.json"), "--json")
    assert (run.code, run.json["failed"], run.json["checked"] > 30) == (0, [], True)
