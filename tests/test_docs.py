"""The manual's examples, run as a reader would: in a folder that holds `examples/`."""

import doctest
import re
import runpy
import shlex
import shutil
import tomllib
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
        stated = re.search(r"# exit (\d)", line)
        assert finished.code == int(stated[1] if stated else 0), f"{line}\n{finished.err}"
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


def test_the_api_reference_is_whole_and_current():
    pytest.importorskip("sklearn")
    written = runpy.run_path(str(ROOT / "docs/api.py"))["page"]()
    assert written == PAGES["api.md"], "run python docs/api.py"
    for entry in written.split("\n### ")[1:]:
        name, call = re.match(r"(\w+)\s+```python\n(.*?)```", entry, re.DOTALL).groups()
        arguments = re.findall(r"[(,]\s*\**([A-Za-z]\w*)(?=[=,)])", re.sub("'.*?'", "", call))
        assert "```pycon" in entry, name
        assert [word for word in arguments if not re.search(rf"- `[^`]*\b{word}\b", entry)] == []


def test_the_wheel_would_hold_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = (path.parent.relative_to(ROOT / "src") for path in ROOT.glob("src/**/__init__.py"))
    assert {".".join(f.parts) for f in folders} <= set(listed["tool"]["setuptools"]["packages"])
