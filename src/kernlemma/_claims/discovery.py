"""Finding claims: those that ship, and those in users' files."""

import re
import sys
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from .._base.errors import InputError, unknown
from .claim import Claim, Entry, claims_in

PACKAGES = ("kernlemma.proofs", "kernlemma.numerics")


@cache
def load(file: str | None) -> dict[str, Claim]:
    """The claims of a user's file by id, or for None those that ship."""
    if file is None:
        names = [
            f"{package}.{module.name}"
            for package in PACKAGES
            for module in iter_modules(import_module(package).__path__)
        ]
        found = [claim for name in names for claim in claims_in(import_module(name))]
        found.sort(key=lambda claim: _natural(claim.entry.id))
    else:
        found = [replace(c, entry=replace(c.entry, file=file)) for c in claims_in(_import(file))]
    _require_distinct([claim.entry for claim in found])
    return {claim.entry.id: claim for claim in found}


def select(arguments: Sequence[str], on_request: bool = False) -> list[Entry]:
    """The entries that ids, files and folders name; with no arguments, the claims that ship.

    An id selects itself and everything under its `/`. One that is in the files narrows them.
    """
    paths = [argument for argument in arguments if _is_path(argument)]
    ids = [argument.rstrip("/") for argument in arguments if argument not in paths]
    files = {Path(file).resolve(): file for path in paths for file in _claim_files(Path(path))}
    own = [claim.entry for file in files.values() for claim in load(file).values()]
    if paths and not own:
        raise InputError(f"there are no claims in {', '.join(paths)}")
    pool = own if paths else _shipped()
    chosen: list[Entry] = []
    for id in ids:
        if not (matches := _under(id, pool) or _under(id, _shipped())):
            raise unknown("claim", id, [entry.id for entry in [*own, *_shipped()]])
        chosen += matches
    if not set(chosen) & set(pool):
        chosen[:0] = [entry for entry in pool if on_request or not entry.on_request]
    return _require_distinct(list(dict.fromkeys(chosen)))


def declares_claims(path: Path) -> bool:
    """Whether a file is worth importing: a folder's other scripts must not be run."""
    source = path.read_bytes()
    return b"kernlemma" in source and re.search(rb"\bclaim\s*\(", source) is not None


def describe_error(error: BaseException, file: str | None) -> str:
    """One line: what was raised, and where in the user's file."""
    text = " ".join(str(error).split())
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f.lineno for f in frames if file and Path(f.filename) == Path(file).resolve()]
    return f"{text} ({file}, line {lines[-1]})" if lines else text


def _shipped() -> list[Entry]:
    return [claim.entry for claim in load(None).values()]


def _under(id: str, entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if f"{entry.id}/".lower().startswith(f"{id}/".lower())]


def _is_path(argument: str) -> bool:
    path = Path(argument)
    if path.suffix.lower() == ".py" or path.is_absolute() or argument.startswith("."):
        return True
    # A folder with no claims, such as slides/, must not hide the id of the same name.
    return path.exists() and (bool(_claim_files(path)) or not _under(argument, _shipped()))


def _claim_files(path: Path) -> list[str]:
    if path.is_dir():
        found = []
        for child in sorted(path.iterdir()):
            if child.name.startswith((".", "_")) or (child / "pyvenv.cfg").exists():
                continue
            if child.is_dir() and not child.is_symlink():
                found += _claim_files(child)
            elif child.suffix == ".py" and child.is_file() and declares_claims(child):
                found.append(str(child))
        return found
    if not path.exists():
        raise InputError(f"cannot read {path}: No such file or directory")
    if path.suffix.lower() != ".py":
        raise InputError(f"{path} is not a Python file of claims; a problem file needs --problem")
    return [str(path)]


def _import(file: str) -> ModuleType:
    path = Path(file).resolve()
    for package in PACKAGES:
        if any(path.parent.samefile(folder) for folder in import_module(package).__path__):
            return import_module(f"{package}.{path.stem}")
    # The folder is a package of its own, so that siblings import both plainly and relatively.
    folder = "_kernlemma_" + re.sub(r"\W", "_", str(path.parent))
    sys.modules.setdefault(folder, ModuleType(folder)).__path__ = [str(path.parent)]
    sys.path.append(str(path.parent))
    spec = spec_from_file_location(f"{folder}.{path.stem.replace('.', '_')}", path)
    if spec is None or spec.loader is None:
        raise InputError(f"cannot load {file}: its name must end in .py")
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {file}: {describe_error(error, file)}") from None
    return module


def _require_distinct(entries: list[Entry]) -> list[Entry]:
    for id, count in Counter(entry.id for entry in entries).items():
        if count > 1:
            files = sorted({entry.file or "kernlemma" for entry in entries if entry.id == id})
            raise InputError(f"{count} claims have the id {id!r}, in {' and '.join(files)}")
    return entries


def _natural(id: str) -> list[list[str]]:
    return [
        [run.zfill(9) if run.isdigit() else run for run in re.split(r"(\d+)", part)]
        for part in id.split("/")
    ]
