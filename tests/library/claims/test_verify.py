import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import mpmath
import pytest

MIXED = """
kl.claim("exact", expect="proved")(lambda: got("proved", basis="exact"))
kl.claim("measured")(lambda: got("supported"))
kl.claim("wrong", expect="refuted", severity="gap")(lambda: got("refuted"))
"""


@pytest.mark.parametrize(
    ("expect", "verdict", "code"),
    [
        (None, "supported", 0),
        (None, "refuted", 1),
        (None, "inconclusive", 3),
        ("refuted", "refuted", 0),
        ("refuted", "proved", 1),
        ("proved", "supported", 1),
        ("supported", "proved", 0),
        ("proved", "inconclusive", 3),
        ("inconclusive", "inconclusive", 0),
    ],
)
def test_exit_code(write, here, expect, verdict, code):
    file = write(f"kl.claim('a', expect={expect!r})(lambda: got({verdict!r}))")
    assert here("verify", file).code == here("show", file, "a").code == code


def test_a_decided_surprise_outranks_an_open_one_and_shows_its_witness(write, here):
    file = write("for v in ['inconclusive', 'refuted']: kl.claim(v)(lambda v=v: got(v))")
    code, out, _ = here("verify", file)
    assert code == 1
    assert "x = 1" in out
    assert "Not as expected: inconclusive, refuted." in out


@pytest.mark.parametrize("body", ["1/0", "True", "__import__('sys').exit()"])
def test_a_fault_is_never_the_expected_verdict(write, here, body):
    finished = here("verify", write(f"kl.claim('a', expect='inconclusive')(lambda: {body})"))
    assert finished.code == 3
    assert "did not finish" in finished.out


def test_json_has_the_promised_keys(write, here):
    record = here("verify", write(MIXED), "--json").json
    assert record["format"] == 1
    for claim in record["claims"]:
        assert claim.keys() >= {"id", "statement", "verdict", "expected", "basis", "evidence"}
    assert [c.get("witness") for c in record["claims"]] == [None, None, {"x": "1"}]
    assert [c["expected"] for c in here("list", "mine.py", "--json").json["claims"]] == [
        "proved",
        None,
        "refuted",
    ]


def test_only_filters_the_report_and_not_the_exit_code(write, here):
    file = write(MIXED + "kl.claim('bad')(lambda: got('refuted'))")
    finished = here("verify", file, "--only", "proved", "--json")
    assert ([c["id"] for c in finished.json["claims"]], finished.code) == (["exact"], 1)
    assert "No claim has that verdict" in here("verify", file, "--only", "inconclusive").out
    assert here("verify", file, "--only", "wrong").code == 2


def test_require_proved(write, here):
    file = write(MIXED)
    assert here("verify", file, "--require", "proved").code == 3
    assert here("verify", file, "exact", "wrong", "--require", "proved").code == 0


def test_a_claim_is_handed_what_it_asks_for(write, here):
    file = write("kl.claim('a b')(lambda seed, thorough: got('proved', evidence=[seed, thorough]))")
    options = ["--seed", "7", "--thorough"]
    assert here("verify", file, *options, "--json").json["claims"][0]["evidence"] == ["7", "True"]
    assert "kernlemma show mine.py 'a b' --seed 7 --thorough" in here("show", file, *options).out


def test_on_a_problem_expectations_are_ignored(write, here):
    file = write(
        """
        kl.claim("other")(lambda: got("proved"))

        @kl.claim("theorem", expect="refuted")
        def theorem(problem=None):
            if problem.dimension > 1:
                raise kl.Inconclusive("it needs one dimension")
            return got("supported")
        """
    )
    for x, code in [("[[0]]", 0), ("[[0, 1]]", 3)]:
        Path("p.toml").write_text(f'kernel = "linear()"\nx = {x}\ny = [1]')
        finished = here("verify", file, "--problem", "p.toml", "--json")
        assert ([c["id"] for c in finished.json["claims"]], finished.code) == (["theorem"], code)
    assert finished.json["claims"][0]["evidence"] == ["it needs one dimension"]
    assert here("verify", file, "other", "--problem", "p.toml").code == 2
    assert here("verify", file, "--problem", "absent.toml").code == 2


def test_a_precision_stays_with_the_file_or_claim_that_sets_it(write, here):
    report = "kl.claim({!r})(lambda: got('proved', evidence=[mp.dps]))\n"
    write("from mpmath import mp\nmp.dps = 50\n" + report.format("a"), "a.py")
    spoil = "kl.claim('spoil')(lambda: setattr(mp, 'dps', 5) or got('proved'))\n"
    write("from mpmath import mp\n" + spoil + report.format("b"), "b.py")
    before = mpmath.mp.dps
    claims = here("verify", "a.py", "b.py", "--json").json["claims"]
    assert [claim["evidence"] for claim in claims] == [["50"], [], [str(before)]]
    assert mpmath.mp.dps == before


@pytest.mark.parametrize("id", ["short", "section-" * 5 + "1/corrected"])
def test_the_table_fits_80_columns_and_keeps_text_as_it_is(write, here, monkeypatch, id):
    monkeypatch.setenv("COLUMNS", "80")
    file = write(
        f'''
        @kl.claim("{id}", expect="proved")
        def long():
            """[bold]A[/bold] :smile: e.g. Gaussian {"word " * 30}end. Second sentence."""
            return got("proved")
        '''
    )
    for name in ("verify", "list", "show"):
        out = here(name, file).out
        assert all(len(line) <= 80 and line == line.rstrip() for line in out.splitlines())
        assert "[bold]A[/bold] :smile:" in out
        assert "end." in out
        assert id in out
        assert ("Second" in out) == (name == "show")


def test_a_crash_or_a_hang_costs_no_other_result(write, command):
    file = write(
        """
        import os, time
        kl.claim("dies")(lambda: os._exit(1))
        kl.claim("hangs")(lambda: time.sleep(600))
        kl.claim("talks")(lambda: print("chatter") or got("proved"))
        """
    )
    finished = command("verify", file, "--timeout", "2", "--jobs", "2", "--json")
    dies, hangs, talks = finished.json["claims"]
    assert (finished.code, talks["verdict"]) == (3, "proved")
    assert "died" in dies["evidence"][0]
    assert "time limit of 2 s" in hangs["evidence"][0]


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
def test_ctrl_c_leaves_no_process_and_no_report(write):
    file = write(
        """
        import pathlib, time
        for id in "abcd":
            kl.claim(id)(lambda id=id: pathlib.Path(id).touch() or time.sleep(600))
        """
    )
    arguments = ["verify", file, "--jobs", "2", "--html", "r.html"]
    with subprocess.Popen(
        [sys.executable, "-m", "kernlemma", *arguments],
        start_new_session=True,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not (Path("a").exists() and Path("b").exists()) and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        try:
            # The pipe closes only when every process that inherited it has ended.
            _, err = process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 130
    assert b"Traceback" not in err
    assert not Path("r.html").exists()


@pytest.mark.parametrize(
    "options",
    [
        ["--html", "absent/r.html"],
        ["--latex", "."],
        ["--html", "mine.py"],
        ["--html", "r", "--latex", "./r"],
        ["--html", "b.json", "--baseline", "b.json"],
    ],
)
def test_a_bad_output_path_is_refused_before_the_run(write, here, options):
    finished = here("verify", write("open('ran', 'w').close()" + MIXED), *options)
    assert finished.code == 2
    assert "cannot write" in finished.err
    assert os.listdir() == ["mine.py"]


@pytest.mark.parametrize(
    "words",
    [
        "verify mine.py --problem p.toml --html p.toml",
        "verify mine.py --problem p.toml --latex t.svg",
        "reproduce figure-1 --data t.svg --target y --plot ./t.svg",
    ],
)
def test_no_output_takes_the_place_of_an_input(write, here, words):
    write("kl.claim('a')(lambda problem: got('proved'))")
    inputs = {"t.svg": "x,y\n0,1\n", "p.toml": 'kernel = "linear()"\ndata = "t.svg"\ntarget = "y"'}
    for name, text in inputs.items():
        Path(name).write_text(text)
    code, _, err = here(*words.split())
    assert (code, "it is an input" in err) == (2, True)
    assert {name: Path(name).read_text() for name in inputs} == inputs


def test_a_change_of_folder_stays_with_the_file_or_claim_that_makes_it(write, here):
    where = "kl.claim({!r})(lambda: got('proved', evidence=os.path.basename(os.getcwd())))\n"
    write("import os\nos.chdir('sub')\n" + where.format("a"), "sub/a.py")
    moves = "import os\nkl.claim('moves')(lambda: os.chdir('sub') or got('proved'))\n"
    write(moves + where.format("b"), "b.py")
    claims = here("verify", "sub/a.py", "b.py", "--json").json["claims"]
    assert [claim["evidence"] for claim in claims] == [["sub"], [], [Path.cwd().name]]


@pytest.mark.parametrize(
    ("part", "code"),
    [
        ("tables=[kl.Table(1, [2], [[3, 4], []])]", 0),
        ("plots=[kl.Plot(1, 2, 3, [kl.Curve(4, [5], [6])])]", 0),
        ("steps=[kl.Step(1)], smoothness=2, reading=3, repair=4", 0),
        ("steps=[kl.Step('square it', 2)]", 3),
        ("plots=[kl.Plot('', '', '', [1])]", 3),
    ],
)
def test_a_malformed_part_is_mended_or_fails_its_own_claim(write, here, part, code):
    file = write(MIXED + f"kl.claim('odd')(lambda: got('proved', {part}))")
    finished = here("verify", file, "--html", "r.html", "--latex", "r.tex")
    assert (finished.code, "internal error" in finished.err) == (code, False)
    assert "measured" in Path("r.html").read_text(encoding="utf-8")
    assert here("show", file, "odd").code == code


@pytest.mark.skipif(os.name != "posix", reason="sends SIGTERM")
def test_sigterm_reports_what_is_finished_though_no_one_reads_the_progress(write):
    file = write(
        """
        import os, time
        kl.claim("quick")(lambda: print("chatter") or got("proved"))
        kl.claim("slow")(lambda: time.sleep(1) or os.kill(os.getppid(), 15) or time.sleep(600))
        """
    )
    reader, closed = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "kernlemma", "verify", file, "--jobs", "1", "--json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, stderr=closed, timeout=120)
    os.close(closed)
    verdicts = [claim["verdict"] for claim in json.loads(finished.stdout)["claims"]]
    assert (finished.returncode, verdicts) == (143, ["proved", "inconclusive"])


def test_h_is_help_except_in_a_formula(command):
    for words in [], ["verify"], ["solve", "p.toml"], ["rate"]:
        assert "Usage" in command(*words, "-h").out
    assert command("rate", "-sinh(h").code == 2


@pytest.mark.parametrize("words", ["verify mine.py", "solve p.toml"])
def test_json_takes_no_file(write, here, words):
    write(MIXED)
    code, _, err = here(*words.split(), "--json", "out.json")
    assert (code, "--json > out.json" in err) == (2, True)
