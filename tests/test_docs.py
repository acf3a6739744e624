"""The manual's examples, run as a reader would: in a folder that holds `examples/`."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import mpmath
import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def has_examples(text):
    return any(language in ("pycon", "console") for language, _, _ in BLOCK.findall(text))


def check_session(session, command):
    for call in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = call.partition("\n")
        program, *words = shlex.split(line, comments=True)
        assert program == "kernlemma", "a command that is not run belongs in an sh block"
        redirected = words[-2:-1] == [">"]
        finished = command(*(words[:-2] if redirected else words))
        if redirected:
            Path(words[-1]).write_text(finished.out, encoding="utf-8")
        assert "internal error" not in finished.err
        assert finished.code != 2 or "error" in shown, finished.err
        printed = " ".join((finished.out + finished.err).split())
        for expected in shown.splitlines():
            for piece in expected.split("..."):
                assert " ".join(piece.split()) in printed, f"{line}\n{finished.out}{finished.err}"


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if has_examples(text)])
def test_examples(page, command, tmp_path, monkeypatch):
    if "sklearn" in PAGES[page] or "kernlemma.estimators" in PAGES[page]:
        pytest.importorskip("sklearn")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names, flags = {}, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    with mpmath.workdps(15):
        for language, title, body in BLOCK.findall(PAGES[page]):
            if title:
                Path(title).write_text(body, encoding="utf-8")
            elif language == "console":
                check_session(body, command)
            elif language == "pycon":
                test = doctest.DocTestParser().get_doctest(body, names, page, page, 0)
                report = []
                runner = doctest.DocTestRunner(optionflags=flags)
                runner.run(test, out=report.append, clear_globs=False)
                assert not runner.failures, "".join(report)
                names = test.globs


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)[#)]", BLOCK.sub("", PAGES[page]))
    assert [target for target in targets if not (folder / target).exists()] == []
