"""What every command owes its user's files and terminal."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import kernlemma as kl

INPUTS = {
    "t.svg": "x,y\n0,1\n1,2\n",
    "p.toml": 'kernel = "linear()"\nestimator = "ridge"\nlam = 1\ndata = "t.svg"\ntarget = "y"',
    "runs.csv": "h,error\n0.1,0.1\n",
}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in INPUTS.items():
        Path(name).write_text(text)
    Path("link.svg").symlink_to("runs.csv")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("precision p.toml --csv p.toml", "it is an input"),
        ("precision p.toml --heat-map t.svg", "it is an input"),
        ("precision x --at x=1 --csv new.svg --heat-map new.svg", "another output"),
        ("rate runs.csv --plot link.svg", "it is an input"),
    ],
)
def test_no_output_takes_the_place_of_another_file(command, words, cause):
    finished = command(*words.split())
    assert (finished.code, cause in finished.err) == (2, True)
    assert {name: Path(name).read_text() for name in INPUTS} == INPUTS


def test_an_error_keeps_control_characters_from_the_terminal(command):
    finished = command("solve", "\x1b[2J.toml")
    assert (finished.code, "\x1b" in finished.err) == (2, False)


def test_a_result_prints_where_its_symbols_cannot():
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    with redirect_stdout(console):
        print(kl.Result(verdict="proved", evidence="λ ≥ 0"))
    assert b"proved" in console.buffer.getvalue()
