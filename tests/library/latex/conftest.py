import textwrap

import pytest


@pytest.fixture
def paper(tmp_path, monkeypatch):
    """Write a file in a fresh working folder. Its first line is the one after the quotes."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="paper.tex"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).removeprefix("\n"), encoding="utf-8")
        return name

    return write
