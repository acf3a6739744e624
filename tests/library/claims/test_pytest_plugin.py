import subprocess
import sys
from pathlib import Path


def run_pytest(*arguments):
    others = ["-p", "no:hypothesispytest", "-p", "no:cacheprovider"]
    finished = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "pytest", "-v", *others, *arguments],
        capture_output=True,
        encoding="utf-8",
    )
    return finished.stdout


def test_claims_are_tests_and_fail_with_their_evidence(write):
    write(
        """
        table = kl.Table("Orders", ("alpha", "order"), [("2", "1.75")])
        kl.claim("lemma/corrected", expect="proved")(lambda: got("proved"))
        kl.claim("lemma", expect="refuted")(lambda: got("refuted"))
        kl.claim("wrong")(lambda: got("refuted", tables=[table]))
        kl.claim("open")(lambda: got("inconclusive"))
        kl.claim("crashes", expect="inconclusive")(lambda: 1 / 0)
        kl.claim("costly", on_request=True)(lambda: got("proved"))
        """
    )
    write(
        """
        from mine import got

        @kl.claim("beside-tests")
        def test_named():
            return got("proved")

        def test_plain(): ...
        """,
        "test_more.py",
    )
    write("raise SystemExit('not a claim')", "script.py")
    write("def claim(job): raise SystemExit\nclaim('the next job')", "nightly.py")
    Path("old.py").write_text("# Make this a kernlemma claim(...).\nprint 'hello'")
    out = run_pytest()
    assert "3 failed, 4 passed, 1 deselected in" in out
    assert "mine.py::lemma/corrected PASSED" in out
    for shown in ["wrong is refuted, but should be", "x = 1", "1.75", "ZeroDivisionError"]:
        assert shown in out
    assert " 2 passed in" in run_pytest("mine.py::costly", "mine.py::lemma/corrected")


def test_an_unrelated_run_imports_nothing_of_the_library(write):
    Path("helper.py").write_text("raise SystemExit")
    Path("test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    heavy = ('kernlemma', 'sympy', 'mpmath', 'numpy', 'rich', 'flint', 'loky')\n"
        "    loaded = {name for name in sys.modules if name.startswith(heavy)}\n"
        "    assert loaded == {'kernlemma', 'kernlemma._pytest_plugin'}\n"
    )
    assert " 1 passed in" in run_pytest()
