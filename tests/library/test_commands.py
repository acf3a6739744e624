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


def test_a_problem_takes_a_libsvm_file_and_a_column_by_its_place():
    pytest.importorskip("sklearn")
    Path("t.libsvm").write_text("+1 1:0.5 2:1\n-1 2:2\n")
    Path("t.csv").write_text("0.5,1,1\n0,2,-1\n")
    typed = kl.Problem(kernel="linear()", x=[[0.5, 1], [0, 2]], y=[1, -1])
    for keys in 'data = "t.libsvm"', 'data = "t.csv"\ntarget = 3':
        Path("p.toml").write_text(f'kernel = "linear()"\n{keys}')
        read = kl.Problem.read("p.toml")
        assert (read.x, read.y) == (typed.x, typed.y)
