import subprocess
import sys
from pathlib import Path

import pytest

import kernlemma as kl
from kernlemma._ledger.claim import Entry
from kernlemma._ledger.discovery import select
from kernlemma._ledger.runner import schedule

FAMILY = """
for id in ["lemma-1", "lemma-1/corrected", "lemma-10"]:
    kl.claim(id)(lambda: got("proved"))

@kl.claim("costly", on_request=True)
def costly():
    '''It takes long. Very long.

    So it waits.
    '''
    return got("supported")
"""
ONE = "kl.claim({!r})(lambda: got('proved'))"


def ids(*arguments):
    return [entry.id for entry in select(arguments).entries]


def test_an_id_selects_itself_and_what_is_under_it(write):
    file = write(FAMILY)
    assert ids(file) == ["lemma-1", "lemma-1/corrected", "lemma-10"]
    assert ids(file, "lemma-1") == ids("Lemma-1/", file) == ["lemma-1", "lemma-1/corrected"]
    assert ids(file, f"./{file}", "lemma-10", "lemma-10") == ["lemma-10"]
    assert ids(file, "costly") == ["costly"]


def test_the_docstring_states_the_claim(write):
    (entry,) = select([write(FAMILY), "costly"]).entries
    assert (entry.statement, entry.commentary) == ("It takes long. Very long.", ("So it waits.",))


def test_a_folder_is_searched_and_its_other_scripts_are_not_run(write):
    write(ONE.format("b"), "paper/sub/part10.py")
    write(ONE.format("a"), "paper/sub/part2.py")
    write("from kernlemma import claim as c\nc('z')(lambda: got('proved'))", "paper/z.PY")
    write("raise SystemExit  # see kl.claim('x')\n'kl.claim(1)'", "paper/plot.py")
    for hidden in ["_draft.py", ".git/x.py", "env/lib/x.py"]:
        write(ONE.format(hidden), f"paper/{hidden}")
    Path("paper/env/pyvenv.cfg").touch()
    assert ids("paper") == ["a", "b", "z"]


def test_each_folder_imports_its_own_siblings(write, here):
    source = """
    import helpers
    from . import helpers as relative

    @kl.claim(helpers.NAME)
    def check():
        import helpers as late
        return got("proved" if late.NAME == relative.NAME == helpers.NAME else "refuted")
    """
    for folder in ("one", "two"):
        write(f"NAME = {folder!r}", f"{folder}/helpers.py")
        write(source, f"{folder}/claims.py")
    found = here("verify", "one", "two", "--json").json["claims"]
    assert [(c["id"], c["verdict"]) for c in found] == [("one", "proved"), ("two", "proved")]


def test_a_file_in_a_package_imports_from_it(write):
    write("", "paper/__init__.py")
    write("", "paper/checks/__init__.py")
    write("NAME = 'deep'", "paper/solver.py")
    source = "from ..solver import NAME\nimport paper.solver\nkl.claim(NAME)(lambda: 0)"
    assert ids(write(source, "paper/checks/v1.2 final.py")) == ["deep"]


def test_a_folder_does_not_hide_an_id_that_ships(write):
    Path("theorem-1a").mkdir()
    assert ids("theorem-1a")[:2] == ["theorem-1a", "theorem-1a/corrected"]


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("def broken(:", [], "cannot load mine.py: SyntaxError"),
        ("1/0", [], "ZeroDivisionError: division by zero (mine.py, line 6)"),
        ("raise SystemExit(0)", [], "cannot load mine.py: SystemExit"),
        ("", [], "there are no claims in mine.py"),
        (FAMILY, ["lema-10"], "the nearest known one is 'lemma-10'"),
        (FAMILY, ["absent.py"], "cannot read absent.py"),
        (FAMILY, [""], "unknown claim"),
        (FAMILY + FAMILY, [], "2 claims have the id 'lemma-1'"),
        ("@kl.claim\ndef bare(): ...", [], "a claim needs a one-line id"),
        ("kl.claim('a', expect='prooved')", [], "the nearest known one is 'proved'"),
        ("kl.claim('a', rests_on=[got])", [], "rests_on must be a list of ids"),
        ("kl.claim('a')(lambda sead: 0)", [], "the nearest known one is 'seed'"),
        ("kl.claim('a', on_request=True)(lambda: 0)", [], "runs only when it is named"),
    ],
)
def test_bad_input_is_one_line(write, here, source, arguments, message):
    code, out, err = here("verify", write(source), *arguments, "--json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_problem_file_is_not_taken_for_claims(write):
    Path("mine.toml").touch()
    with pytest.raises(kl.InputError, match="needs --problem"):
        select(["mine.toml"])


def test_long_claims_start_early_but_not_first():
    quick = [Entry(id=f"q{n}", statement="", expected="proved") for n in range(4)]
    search = Entry(id="search", statement="", expected="supported")
    sweep = Entry(id="sweep", statement="", expected="supported", takes_problem=True)
    order = [entry.id for entry in schedule([*quick, search, sweep])]
    assert order == ["q0", "q1", "sweep", "search", "q2", "q3"]


def test_the_parent_process_needs_no_heavy_library():
    code = (
        "import sys, kernlemma._cli.app\n"
        "from kernlemma._reports import html, latex, notebook, records, terminal\n"
        "assert not {'sympy', 'matplotlib', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
