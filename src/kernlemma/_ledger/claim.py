"""A claim: a statement, the verdict that it expects, and the function that computes one."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, Literal, get_args

from .._base.errors import InputError, unknown
from .._base.result import VERDICTS, Result, Verdict

Severity = Literal["false", "gap", "misprint"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
PARAMETERS = ("seed", "thorough", "problem")
CORRECTED = "corrected"  # ID/corrected is the correction of ID
REGISTER = "__kernlemma_claims__"  # the name under which a module holds the claims it declared


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What a ledger says of a claim before it is run."""

    id: str
    statement: str  # the docstring's first paragraph; plain text
    commentary: tuple[str, ...] = ()  # its other paragraphs
    latex: str | None = None
    expected: Verdict | None
    severity: Severity | None = None
    rests_on: tuple[str, ...] = ()
    on_request: bool = False
    takes_problem: bool = False
    file: str | None = None  # a user's file, as given; None for the claims that ship


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    result: Result
    seconds: float = 0.0
    finished: bool = True  # False if it crashed or hung, which no claim expects

    @property
    def as_expected(self) -> bool:
        """With no stated expectation, a claim is expected to hold."""
        expected = self.entry.expected
        met = self.result.verdict == expected if expected else bool(self.result)
        return met and self.finished


@dataclass(frozen=True)
class Claim:
    entry: Entry
    function: Callable[..., Result]
    precision: int  # mpmath's bits where it was declared, at which it starts in any process

    def __call__(self, *args: Any, **kwargs: Any) -> Result:
        return self.function(*args, **kwargs)


def claim(
    id: str,
    *,
    expect: Verdict | None = None,
    severity: Severity | None = None,
    latex: str | None = None,
    rests_on: Sequence[str] = (),
    on_request: bool = False,
) -> Callable[[Callable[..., Result]], Claim]:
    """Declare a function that returns a check's result as a claim; its docstring states it.

    `latex` is the statement as typeset mathematics, and `rests_on` the ids that its proof uses.
    A claim `on_request` runs only when it is named. The function is handed `seed`, `thorough`
    and the user's `problem` if it has parameters of those names.
    """
    import mpmath

    if not isinstance(id, str) or not re.fullmatch(r"\S(.*\S)?", id):
        raise InputError('a claim needs a one-line id, as in @kl.claim("my-lemma")')
    if expect is not None and expect not in VERDICTS:
        raise unknown("verdict", str(expect), VERDICTS)
    if severity is not None and severity not in SEVERITIES:
        raise unknown("severity", str(severity), SEVERITIES)
    used = (rests_on,) if isinstance(rests_on, str) else tuple(rests_on)
    if not isinstance(latex, str | None) or not all(isinstance(other, str) for other in used):
        raise InputError(f"claim {id!r}: latex must be text, and rests_on a list of ids")

    def declare(function: Callable[..., Result]) -> Claim:
        parameters = inspect.signature(function).parameters
        for name, parameter in parameters.items():
            if name not in PARAMETERS and parameter.default is parameter.empty:
                raise unknown(f"parameter of claim {id!r}:", name, PARAMETERS)
        # A partial's docstring is that of its class, and states nothing.
        stated = function.func if isinstance(function, partial) else function
        paragraphs = re.split(r"\n\s*\n", inspect.getdoc(stated) or id)
        statement, *commentary = (" ".join(paragraph.split()) for paragraph in paragraphs)
        entry = Entry(
            id=id,
            statement=statement,
            commentary=tuple(commentary),
            latex=latex,
            expected=expect,
            severity=severity,
            rests_on=used,
            on_request=on_request,
            takes_problem="problem" in parameters,
        )
        declared = Claim(entry, function, mpmath.mp.prec)
        _running_module().setdefault(REGISTER, []).append(declared)
        return declared

    return declare


def claims_in(module: ModuleType) -> list[Claim]:
    """The claims that importing the module declared, also those made in a loop or left unnamed."""
    return vars(module).get(REGISTER, [])


def _running_module() -> dict[str, Any]:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals if frame else {}
