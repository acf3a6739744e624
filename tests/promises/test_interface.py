"""What programs may rely on. interface.txt may gain names and options, and never loses one."""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import pytest
import typer

from kernlemma._cli.app import app
from kernlemma._ledger.discovery import load

PINNED = Path(__file__).with_name("interface.txt").read_text(encoding="utf-8").splitlines()


def call(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def described(name, value):
    if not inspect.isclass(value):
        yield f"{name}{call(value)}"
        return
    # A class whose arguments are private is only ever handed out.
    is_made = not issubclass(value, Exception) and "(_" not in call(value)
    yield f"{name}{call(value)}" if is_made else name
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    for member in sorted(set(dir(value)) - {field.name for field in fields}):
        owner = next(base for base in value.__mro__ if member in vars(base))
        is_public = not member.startswith(("_", "set_")) or member == "__call__"
        if is_public and owner.__module__.startswith("kernlemma"):
            found = getattr(value, member)
            yield f"{name}.{member}{call(found) if callable(found) else ''}"


@pytest.mark.parametrize("module", ["kernlemma", "kernlemma.matrices", "kernlemma.estimators"])
def test_names_and_signatures(module):
    if module.endswith("estimators"):
        pytest.importorskip("sklearn")
    loaded = import_module(module)
    found = [
        line
        for name in loaded.__all__
        for line in described(f"{module}:{name}", getattr(loaded, name))
    ]
    assert found == [line for line in PINNED if line.startswith(f"{module}:")]


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
        yield " ".join(["$ kernlemma", name, *flags])


def test_commands_and_flags():
    assert list(commands()) == [line for line in PINNED if line.startswith("$")]


def test_no_claim_has_lost_its_id():
    pinned = Path(__file__).with_name("claim-ids.txt").read_text(encoding="utf-8").split()
    assert set(pinned) - load(None).keys() == set()
