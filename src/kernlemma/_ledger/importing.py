"""Importing a user's file of claims, wherever it lies."""

import ast
import os
import re
import sys
import traceback
from codecs import BOM_UTF8
from contextlib import chdir
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

from .._base.errors import InputError

PACKAGES = ("kernlemma.proofs", "kernlemma.numerics")

_CLAIM, _PACKAGE = ("claim", "*"), ("kernlemma", "kl")
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)\b[^#\n]*\bkernlemma\b", re.MULTILINE)

_folders: set[Path] = set()
_working_folders: dict[str, str] = {}  # of the files that change theirs as they are imported


def declares_claims(path: Path) -> bool:
    """Whether a file calls our `claim`, found without running it: a folder holds other scripts."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if b"kernlemma" not in source or b"claim" not in source:
        return False
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        # Importing it will name the fault.
        return bool(_IMPORT.search(source.removeprefix(BOM_UTF8))) and b"claim(" in source
    ours = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name.partition(".")[0] == "kernlemma":
                    ours |= {f"{alias.asname or 'kernlemma'}.claim"}
        elif isinstance(node, ast.ImportFrom) and node.module == "kernlemma":
            ours |= {alias.asname or "claim" for alias in node.names if alias.name in _CLAIM}
        elif isinstance(node, ast.ImportFrom):  # A helper may hand the package on.
            ours |= {f"{a.asname or a.name}.claim" for a in node.names if a.name in _PACKAGE}
    return any(
        ast.unparse(node) in ours
        for node in nodes
        if isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and node.attr == "claim")
    )


def working_folder(file: str | None) -> str:
    """Where a file's claims run: here, unless importing it moved elsewhere."""
    return _working_folders.get(file or "", os.curdir)


def import_file(file: str) -> ModuleType:
    """The file as a module, imported once. It can import its siblings, plainly or relatively."""
    import mpmath

    path = Path(file).resolve()
    for package in PACKAGES:
        if any(path.parent.samefile(folder) for folder in import_module(package).__path__):
            return import_module(f"{package}.{path.stem}")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    _prefer(root)
    _prefer(path.parent)
    # The root stands in for a package, under a name that no other folder has.
    top = f"_kernlemma_{bytes(root).hex()}"
    sys.modules.setdefault(top, ModuleType(top)).__path__ = [str(root)]
    package = ".".join([top, *path.parent.relative_to(root).parts])
    name = package + "." + path.stem.replace(".", "·")
    if name not in sys.modules:
        loader = SourceFileLoader(name, str(path))
        spec = ModuleSpec(name, loader, origin=str(path))
        spec.has_location = True
        module = sys.modules[name] = module_from_spec(spec)
        try:
            # A precision or a working folder that the file sets is for its own claims.
            start = os.getcwd()
            with mpmath.workprec(mpmath.mp.prec), chdir(start):
                loader.exec_module(module)
                _working_folders[file] = os.curdir if os.getcwd() == start else os.getcwd()
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise InputError(f"cannot load {file}: {describe_error(error, file)}") from None
    return sys.modules[name]


def describe_error(error: BaseException, file: str | None) -> str:
    """One line: what was raised, and where in the user's file."""
    text = " ".join(str(error).split())
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f.lineno for f in frames if file and Path(f.filename) == Path(file).resolve()]
    return f"{text} ({file}, line {lines[-1]})" if lines else text


def _prefer(folder: Path) -> None:
    """Make `import helpers` find this folder's, though another folder of claims has one too."""
    others = _folders - {folder}
    _folders.add(folder)
    # After the installed packages, so that a user's numbers.py or random.py breaks none of them.
    ours = [str(folder), *map(str, sorted(others))]
    sys.path[:] = [entry for entry in sys.path if entry not in ours] + ours
    siblings = {child.stem for child in folder.iterdir()} if others else set()
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in siblings and (origin := getattr(module, "__file__", None)):
            homes = {
                Path(origin).parent,
                *(p.parent for p in Path(origin).parents if p.name == top),
            }
            if homes & others and folder not in homes:
                del sys.modules[name]
