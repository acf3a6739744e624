"""A claim: a statement, the verdict that it expects, and the function that computes one."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, Literal, get_args

from .._base.errors import InputError, unknown
from .._base.result import VERDICTS, CheckedStep, Result, Verdict

Severity = Literal["false", "gap", "misprint"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
# What an author did not assert, or we could not repeat: if it fails, that is no error of theirs.
Aside = Literal["conjecture", "remark", "experiment"]
ASIDES: tuple[Aside, ...] = get_args(Aside)
FORMAT = 1  # of all the JSON that the commands print
PARAMETERS = ("seed", "thorough", "problem")
CORRECTED = "corrected"  # ID/corrected is the correction of ID
# What a terminal would obey: control characters but the new line, and overrides of direction.
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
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
    cause: str | None = None  # the id of the error that it inherits
    error: str | None = None
    fix: str | None = None
    survives: str | None = None
    aside: Aside | None = None
    where: str | None = None  # its place in the source, such as a section

    @property
    def is_display(self) -> bool:
        return is_paper(self.file or "")


def is_paper(file: str) -> bool:
    return file.lower().endswith((".tex", ".ltx"))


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
        return (met or self.surpasses) and self.finished

    @property
    def checked_steps(self) -> list[CheckedStep]:
        """Those of a paper's display; any other claim has none."""
        return [step for step in self.result.steps if isinstance(step, CheckedStep)]

    @property
    def unreadable(self) -> bool:
        return any(step.verdict == "unreadable" for step in self.checked_steps)

    @property
    def surpasses(self) -> bool:
        """A proof meets the expectation of support."""
        return (self.entry.expected, self.result.verdict) == ("supported", "proved")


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
    cause: str | None = None,
    error: str | None = None,
    fix: str | None = None,
    survives: str | None = None,
    aside: Aside | None = None,
) -> Callable[[Callable[..., Result]], Claim]:
    """Declare a function that returns a check's result as a claim; its docstring states it.

    The function is handed `seed`, `thorough` and the user's `problem` if it has parameters of
    those names.

    Args:
        id: its name. `ID/corrected` is the correction of `ID`.
        expect: the verdict that it should get; by default, any that holds. `proved` also meets
            the expectation `supported`.
        severity: of a refuted statement: "false", "gap" or "misprint".
        latex: the statement as typeset mathematics.
        rests_on: the ids that its proof uses.
        on_request: run it only when it is named.
        cause: the id of the root error that a refuted statement inherits.
        error: of a root error, what is wrong, in a sentence.
        fix: of a root error, what mends it.
        survives: of a root error, whether the conclusion drawn from it still stands.
        aside: "conjecture", "remark" or "experiment". Reports list it apart from the errors.

    Example:
        >>> import kernlemma as kl
        >>> @kl.claim("square", expect="proved")
        ... def square():
        ...     "A square is never negative."
        ...     return kl.identity("x^2 >= 0")
        >>> square().verdict
        'proved'
    """
    import mpmath

    if not isinstance(id, str) or not re.fullmatch(r"\S(.*\S)?", id) or CONTROLS.search(id):
        raise InputError('a claim needs a one-line id, as in @kl.claim("my-lemma")')
    if expect is not None and expect not in VERDICTS:
        raise unknown("verdict", str(expect), VERDICTS)
    if severity is not None and severity not in SEVERITIES:
        raise unknown("severity", str(severity), SEVERITIES)
    if aside is not None and aside not in ASIDES:
        raise unknown("aside", str(aside), ASIDES)
    texts = {"latex": latex, "cause": cause, "error": error, "fix": fix, "survives": survives}
    for name, text in texts.items():
        if not isinstance(text, str | None):
            raise InputError(f"claim {id!r}: {name} must be text")
    used = (rests_on,) if isinstance(rests_on, str) else tuple(rests_on)
    if not all(isinstance(other, str) for other in used):
        raise InputError(f"claim {id!r}: rests_on must be a list of ids")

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
            cause=cause,
            error=error,
            fix=fix,
            survives=survives,
            aside=aside,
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
