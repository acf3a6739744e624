"""What programs may rely on. interface.txt may gain names and options, and never loses one."""

import dataclasses
import inspect
import re
from importlib import import_module
from itertools import takewhile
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
    now = dict(map(parameters, found))
    for name, promised in map(parameters, (p for p in PINNED if p.startswith(f"{module}:"))):
        by_place = list(takewhile(lambda parameter: parameter != "*", promised))
        assert now[name][: len(by_place)] == by_place, name
        assert set(promised) <= set(now[name]), name
        added = set(now[name]) - set(promised)
        assert all("=" in parameter or parameter[0] == "*" for parameter in added), name


def parameters(line):
    name, _, listed = line.partition("(")
    return name, re.split(r", (?![^()]*\))", listed[:-1]) if listed[:-1] else []


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
        yield " ".join(["$ kernlemma", name, *flags])


def test_commands_and_flags():
    now = {line.split()[2]: set(line.split()) for line in commands()}
    for words in (line.split() for line in PINNED if line.startswith("$")):
        assert set(words) <= now[words[2]]


def test_no_claim_has_lost_its_id():
    pinned = Path(__file__).with_name("claim-ids.txt").read_text(encoding="utf-8").split()
    assert set(pinned) - load(None).keys() == set()


def returned():
    """The fields of what functions hand out, which programs read but do not make."""
    homes = {
        "_code.precision.findings": ("Study", "Row", "Breakdown", "Culprit", "Worst"),
        "_paper.results": ("Reproduction",),
        "_solvers.noise": ("Noise",),
    }
    for home, names in homes.items():
        for name in names:
            fields = dataclasses.fields(getattr(import_module(f"kernlemma.{home}"), name))
            yield " ".join([name, *(field.name for field in fields if field.name[0] != "_")])


def test_fields_of_returned_values():
    now = {line.split()[0]: set(line.split()) for line in returned()}
    pinned = Path(__file__).with_name("fields.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in pinned if not set(line.split()) <= now[line.split()[0]]] == []


def surface():
    yield from commands()
    for name in ("kernlemma", "kernlemma.matrices", "kernlemma.estimators"):
        module = import_module(name)
        for each in module.__all__:
            yield from described(f"{name}:{each}", getattr(module, each))


def test_all_that_is_public_is_pinned():
    pytest.importorskip("sklearn")
    assert [line for line in surface() if line not in PINNED] == []
