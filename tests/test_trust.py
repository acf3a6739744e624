"""The count of `python -m trust` tells a wrong verdict from a right one."""

import json

import pytest

from trust.__main__ import FOLDER, main, replays


@pytest.mark.parametrize(
    ("truths", "row", "code"),
    [
        (("true", "false"), "| own | 1 | 1 | 0 | 1 | 1 | 0 | 0 | 0 |", 0),
        (("false", "true"), "| own | 1 | 0 | 0 | 1 | 0 | 0 | 0 | 2 |", 1),
    ],
)
def test_the_table(truths, row, code, tmp_path, capsys):
    cases = [
        {"id": text, "truth": truth, "args": ["check", text]}
        for text, truth in zip(("x^2 >= 0", "x^2 > 0"), truths, strict=True)
    ]
    (tmp_path / "own.json").write_text(json.dumps(cases))
    assert main([str(tmp_path / "own.json")]) == code
    assert row in capsys.readouterr().out


def test_a_proof_without_a_certificate_does_not_count():
    assert not replays('{"verdict": "proved"}')


def test_every_statement_is_labelled():
    cases = [case for file in FOLDER.glob("*.json") for case in json.loads(file.read_bytes())]
    assert {case["truth"] for case in cases} == {"true", "false"}
