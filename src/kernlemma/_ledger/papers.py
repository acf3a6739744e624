"""A paper's marked displays as claims, each expected to hold."""

from collections.abc import Iterable
from functools import partial

from .._base.result import Result
from .._base.settings import current_settings
from .._decide.verdict import decide
from .._latex.document import source_of
from .._latex.paper import Display, displays
from .._latex.verdicts import judged
from .claim import Claim, Entry

_DOUBLE = 53  # bits
_read: dict[str, tuple[dict[str, str], list[Claim]]] = {}


def claims_of(file: str) -> list[Claim]:
    """The paper is parsed again only if one of its files has changed."""
    if file not in _read or _texts(_read[file][0]) != _read[file][0]:
        found = displays(file)
        _read[file] = _texts(found[0].document.lines), [_claim(each, file) for each in found]
    return _read[file][1]


def _texts(files: Iterable[str]) -> dict[str, str]:
    return {file: source_of(file) for file in files}


def _claim(display: Display, file: str) -> Claim:
    entry = Entry(
        id=display.id,
        statement=display.reading or "It cannot be read.",
        expected=None,
        file=file,
        where=display.formula.start.place,
    )
    return Claim(entry, partial(_verdict, display), _DOUBLE)


def _verdict(display: Display) -> Result:
    return judged(display, partial(decide, seconds=current_settings().time_limit))
