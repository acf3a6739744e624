import sys
import textwrap

import pytest

from kernlemma._ledger import importing

PRELUDE = """\
import kernlemma as kl

def got(verdict, **more):
    witness = {"x": "1"} if verdict == "refuted" else None
    return kl.Result(**{"verdict": verdict, "witness": witness, **more})
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file of claims in a fresh working folder. `got` makes a result at no cost."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(importing, "_folders", set())

    def forget():
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(tmp_path)):
                del sys.modules[name]

    def write(source, name="mine.py"):
        forget()
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PRELUDE + textwrap.dedent(source), encoding="utf-8")
        return name

    yield write
    forget()
