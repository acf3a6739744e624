"""Reading and writing users' files."""

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from .errors import InputError

MAX_BYTES = 50_000_000

_outputs: ContextVar[tuple[Path, ...]] = ContextVar("outputs", default=())


def read_text(path: str | PathLike[str], errors: str = "strict") -> str:
    _require_no_output(Path(path), "it is an input")
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return Path(path).read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_json(path: str | PathLike[str], bad: Callable[[str], InputError]) -> Any:
    """`bad` makes the error, from its cause."""
    if not (text := read_text(path)).strip():
        raise bad("it is empty")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise bad(f"it is not JSON ({error})") from None


@contextmanager
def reserving(*outputs: Path | None) -> Iterator[None]:
    """Set a command's output paths aside while it reads its input.

    Each must be writable, and a file of its own. Within the block `read_text` refuses them, so an
    input is safe even where only another input names it, or a link leads to it.
    """
    token = _outputs.set(_outputs.get())
    try:
        for path in filter(None, outputs):
            require_writable(path)
            _require_no_output(path, "another output goes there")
            # `verify --html mine.py` has left out the report's name, and must not cost the claims.
            if ".py" in (path.suffix.lower(), path.resolve().suffix.lower()):
                raise InputError(f"cannot write {path}: it names a Python file")
            _outputs.set((*_outputs.get(), path))
        yield
    finally:
        _outputs.reset(token)


def _require_no_output(path: Path, cause: str) -> None:
    for output in _outputs.get():
        both = os.path.exists(path) and output.exists()
        if output.samefile(path) if both else os.path.realpath(path) == os.path.realpath(output):
            raise InputError(f"cannot write {output}: {cause}; give it a file of its own")


def require_writable(path: Path) -> None:
    """Refuse an output path before the work that would fill it."""
    folder = path.resolve().parent
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not a plain file"
        raise InputError(f"cannot write {path}: it is {kind}")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: Permission denied")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is written whole."""
    require_writable(path)
    target = path.resolve()
    scratch = target.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlive_readers(stream: TextIO) -> TextIO:
    """A standard stream that drops its text once the reader has gone, as `head` goes.

    The command then still writes its files, and its exit code is still the verdict's.
    """
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream
    stream.flush()
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
