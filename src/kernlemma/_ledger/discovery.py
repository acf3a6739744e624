"""Finding claims: those that ship, and those in users' files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from .._base.errors import InputError, unknown
from .claim import CORRECTED, Claim, Entry, claims_in, is_paper
from .importing import PACKAGES, declares_claims, import_file


@dataclass(frozen=True)
class Selection:
    """The entries that a command's arguments name, and those arguments by kind."""

    entries: tuple[Entry, ...]
    paths: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    narrowed: bool = False  # whether the ids pick among the claims of the paths


def load(file: str | None) -> dict[str, Claim]:
    """The claims of a user's file by id, or for None those that ship."""
    if file is None:
        return _shipped_claims()
    if is_paper(file):
        from .papers import claims_of

        return {claim.entry.id: claim for claim in claims_of(file)}
    return _file_claims(import_file(file), file)


@cache
def _file_claims(module: ModuleType, file: str) -> dict[str, Claim]:
    return _by_id([replace(c, entry=replace(c.entry, file=file)) for c in claims_in(module)])


def select(arguments: Sequence[str], on_request: bool = False) -> Selection:
    """What ids, files and folders name; with no arguments, the claims that ship.

    An id selects itself and everything under its `/`. One that is in the files narrows them.
    """
    paths = [argument for argument in arguments if _is_path(argument)]
    ids = [argument for argument in arguments if argument not in paths]
    files = {Path(file).resolve(): file for path in paths for file in _claim_files(Path(path))}
    own = [claim.entry for file in files.values() for claim in load(file).values()]
    if paths and not own:
        papers = any(is_paper(file.name) for path in paths for file in Path(path).glob("*"))
        hint = "; a paper is checked when its main .tex file is named" * papers
        raise InputError(f"there are no claims in {', '.join(paths)}{hint}")
    pool = own if paths else _shipped()
    chosen: list[Entry] = []
    for id in ids:
        if not (matches := _under(id, pool) or _under(id, _shipped())):
            raise unknown("claim", id, [entry.id for entry in own or _shipped()])
        chosen += matches
    narrowed = bool(set(chosen) & set(pool))
    if not narrowed:
        chosen[:0] = [entry for entry in pool if on_request or not entry.on_request]
    if not chosen:
        raise InputError(f"every claim here runs only when it is named, such as {pool[0].id!r}")
    entries = _require_distinct(list(dict.fromkeys(chosen)))
    return Selection(tuple(entries), tuple(paths), tuple(ids), narrowed)


def is_under(id: str, argument: str) -> bool:
    return id == argument or f"{id}/".lower().startswith(f"{argument.rstrip('/')}/".lower())


def subject() -> str:
    """What the claims that ship are about, in their own words."""
    return import_module(PACKAGES[0]).SUBJECT


@cache
def _shipped_claims() -> dict[str, Claim]:
    names = [
        f"{package}.{module.name}"
        for package in PACKAGES
        for module in iter_modules(import_module(package).__path__)
    ]
    found = [claim for name in names for claim in claims_in(import_module(name))]
    return _by_id(_placed(sorted(found, key=lambda claim: _natural(claim.entry.id))))


def _placed(claims: list[Claim]) -> list[Claim]:
    """In the order of their sources, and each with its place there."""
    contents = import_module(PACKAGES[0]).CONTENTS
    places = {id: where for where, ids in contents.items() for id in ids.split()} | {"": None}
    under: dict[str, list[Claim]] = {id: [] for id in places}
    for claim in claims:
        id = max((id for id in places if is_under(claim.entry.id, id)), key=len, default="")
        under[id].append(replace(claim, entry=replace(claim.entry, where=places[id])))
    return [claim for group in under.values() for claim in group]


def _shipped() -> list[Entry]:
    return [claim.entry for claim in load(None).values()]


def _by_id(claims: list[Claim]) -> dict[str, Claim]:
    _require_distinct([claim.entry for claim in claims])
    return {claim.entry.id: claim for claim in claims}


def _under(id: str, entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if is_under(entry.id, id)]


def _is_path(argument: str) -> bool:
    path = Path(argument)
    is_source = path.suffix.lower() == ".py" or is_paper(argument)
    if is_source or path.is_absolute() or argument.startswith("."):
        return True
    if not argument or not os.path.exists(argument):
        return False
    # A folder with no claims, such as slides/, must not hide the id of the same name.
    return (path.is_dir() and bool(_claim_files(path))) or not _under(argument, _shipped())


def _claim_files(path: Path) -> list[str]:
    if path.is_dir():
        found = []
        for child in sorted(path.iterdir(), key=lambda child: _natural(child.name)):
            if child.name.startswith((".", "_")) or _is_environment(child):
                continue
            if child.is_dir() and not child.is_symlink():
                found += _claim_files(child)
            elif child.suffix.lower() == ".py" and child.is_file() and declares_claims(child):
                found.append(str(child))
        return found
    if not path.exists():
        raise InputError(f"cannot read {path}: No such file or directory")
    if path.suffix.lower() != ".py" and not is_paper(path.name):
        raise InputError(
            f"{path} is not a Python file of claims or a paper; a problem file needs --problem"
        )
    return [str(path)]


def _is_environment(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))


def _require_distinct(entries: list[Entry]) -> list[Entry]:
    for id, count in Counter(entry.id for entry in entries).items():
        if count > 1:
            files = sorted({entry.file or "kernlemma" for entry in entries if entry.id == id})
            raise InputError(f"{count} claims have the id {id!r}, in {' and '.join(files)}")
    return entries


def _natural(id: str) -> list[list[str]]:
    """Numbers by value, and a correction straight after the statement that it corrects."""
    return [
        [run.zfill(9) if run.isdigit() else run for run in re.split(r"(\d+)", part)]
        if part != CORRECTED
        else []
        for part in id.split("/")
    ]
