"""What a check returns: plain, frozen data that only the report layer formats."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from .display import Displayed
from .errors import InputError, unknown

Verdict = Literal["proved", "supported", "refuted", "inconclusive"]
Basis = Literal["exact", "enclosure", "measured"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
BASES: tuple[Basis, ...] = get_args(Basis)
Style = Literal["line", "dashed", "points"]


def _pair(ends: Any) -> tuple[float, float]:
    low, high = ends
    return float(low), float(high)


_PLAIN: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("closed_form", "law", "smoothness", "reading", "repair"), str),
    **{"order": float, "order_interval": _pair, "sharp": bool, "step": int, "line": int},
}


def _store(frozen: object, **values: Any) -> None:
    """Keep plain data only, whatever was given: it must cross between processes and into JSON."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)


def _texts(values: Any) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


@dataclass(frozen=True)
class Step:
    """One step of a derivation, in words, and optionally as LaTeX mathematics.

    Args:
        text: What the step does.
        latex: Its formula, without dollar signs.

    Example:
        >>> import kernlemma as kl
        >>> kl.Step("Expand the square.", latex="x^2 + 2x + 1").text
        'Expand the square.'
    """

    text: str
    latex: str | None = None

    def __post_init__(self) -> None:
        _store(self, text=str(self.text))
        if not isinstance(self.latex, str | None):
            raise InputError("a step's latex must be text, such as sympy.latex(expression) gives")


@dataclass(frozen=True, kw_only=True)
class CheckedStep(Step):
    """A step of a paper, with its own verdict. Its text is its reading, or why it has none."""

    number: int
    verdict: Verdict | Literal["unreadable"]
    file: str
    line: int
    source: str  # that line
    witness: Mapping[str, str] | None = None
    repair: str | None = None
    notes: tuple[str, ...] = ()
    add: str | None = None  # the mark that is probably missing

    @property
    def headline(self) -> str:
        said = {"refuted": "is false", "unreadable": "cannot be read"}.get(self.verdict)
        return f"{self.file}:{self.line}: step {self.number} {said or f'is {self.verdict}'}"


@dataclass(frozen=True)
class Table:
    """A table of evidence, which reports show under its claim.

    Args:
        title: Its caption.
        header: The columns' names.
        rows: The cells of each row, which are kept as text.

    Example:
        >>> import kernlemma as kl
        >>> kl.Table("Errors", ["n", "error"], [[10, 0.5], [20, 0.25]]).rows
        (('10', '0.5'), ('20', '0.25'))
    """

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]

    def __post_init__(self) -> None:
        _store(self, title=str(self.title), header=_texts(self.header))
        _store(self, rows=tuple(map(_texts, self.rows)))


@dataclass(frozen=True)
class Curve:
    """One series of a `Plot`.

    Args:
        label: Its name in the legend.
        x: The abscissae.
        y: As many ordinates.
        style: "line", "dashed" or "points".

    Example:
        >>> import kernlemma as kl
        >>> kl.Curve("error", x=[1, 2], y=[-2, -4], style="points").y
        (-2.0, -4.0)
    """

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Style = "line"

    def __post_init__(self) -> None:
        _store(self, label=str(self.label))
        _store(self, x=tuple(map(float, self.x)), y=tuple(map(float, self.y)))
        if self.style not in get_args(Style):
            raise unknown("style", str(self.style), get_args(Style))
        if len(self.x) != len(self.y):
            raise InputError(f"curve {self.label!r} has {len(self.x)} x and {len(self.y)} y values")


@dataclass(frozen=True)
class Plot:
    """Curves on linear axes. A log-log plot gives logarithms, which floats can always hold.

    Curves whose labels agree after the first comma, as in "error, n = 2" and "bound, n = 2",
    share a colour.

    Args:
        title: Its caption.
        x_label: The name of the horizontal axis.
        y_label: The name of the vertical axis.
        curves: Each a `Curve`.

    Example:
        >>> import kernlemma as kl
        >>> bound = kl.Curve("bound", x=[-1, -3], y=[-2, -6], style="dashed")
        >>> kl.Plot("Convergence", "log10 h", "log10 error", [bound]).curves[0].label
        'bound'
    """

    title: str
    x_label: str
    y_label: str
    curves: tuple[Curve, ...]

    def __post_init__(self) -> None:
        _store(self, title=str(self.title), x_label=str(self.x_label), y_label=str(self.y_label))
        _store(self, curves=tuple(self.curves))
        if not all(isinstance(curve, Curve) for curve in self.curves):
            raise InputError("each of a plot's curves must be a kl.Curve")


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Displayed):
    """A verdict and what it rests on. It is true when the statement is proved or supported.

    Every check returns one. One made by hand has no certificate, so `recheck` cannot vouch for it.

    Args:
        verdict: "proved", "supported", "refuted" or "inconclusive".
        basis: The arithmetic behind the verdict: "exact", "enclosure" or "measured".
        evidence: Sentences, of which the first is the headline.
        conditions: What was assumed or excluded.
        witness: The counterexample, as text for each name. A refutation needs one.
        closed_form: What the expression came to, in the input syntax.
        law: Of a rate, the tightest bound that was found, in the input syntax.
        sharp: Whether a rate's bound is attained.
        order: A rate's measured exponent.
        smoothness: A kernel's order of differentiability, in words.
        steps: The derivation, as `Step`s.
        tables: Evidence, as `Table`s.
        plots: Evidence, as `Plot`s.
        order_interval: The interval around `order`, for a table of runs.
        reading: The statement as it was understood, in the input syntax.
        repair: A change that makes a refuted statement provable.
        step: The first false step of a chain, from 1.
        line: Where that step stands in its file.
        trusts: The procedures that the certificate has the checker run again.
        certificate: What `kernlemma recheck` replays.

    Example:
        >>> import kernlemma as kl
        >>> result = kl.Result(verdict="refuted", witness={"n": 40}, evidence="41 divides it.")
        >>> bool(result), result.witness
        (False, {'n': '40'})
    """

    verdict: Verdict
    basis: Basis | None = None
    evidence: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    witness: Mapping[str, str] | None = None
    closed_form: str | None = None
    law: str | None = None
    sharp: bool | None = None
    order: float | None = None
    smoothness: str | None = None
    steps: tuple[Step, ...] = ()
    tables: tuple[Table, ...] = ()
    plots: tuple[Plot, ...] = ()
    order_interval: tuple[float, float] | None = None
    reading: str | None = None
    repair: str | None = None
    step: int | None = None
    line: int | None = None
    trusts: tuple[str, ...] = ()
    certificate: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS:
            raise unknown("verdict", str(self.verdict), VERDICTS)
        if self.verdict == "refuted" and not self.witness:
            raise InputError("a refuted result needs a witness")
        if self.basis is not None and self.basis not in BASES:
            raise unknown("basis", str(self.basis), BASES)
        _store(self, evidence=_texts(self.evidence), conditions=_texts(self.conditions))
        _store(self, trusts=_texts(self.trusts))
        certified = self.certificate if isinstance(self.certificate, Mapping) else {}
        if certified.get("verdict", self.verdict) != self.verdict:  # as after `replace`
            _store(self, certificate=None, trusts=())
        if self.witness is not None:
            if not isinstance(self.witness, Mapping):
                raise InputError('a witness names its values, as in {"x": "1/2"}')
            _store(self, witness={str(name): str(v) for name, v in self.witness.items()})
        for name, plain in _PLAIN.items():
            if getattr(self, name) is not None:
                _store(self, **{name: plain(getattr(self, name))})
        for name, kind in (("steps", Step), ("tables", Table), ("plots", Plot)):
            _store(self, **{name: tuple(getattr(self, name))})
            if not all(isinstance(item, kind) for item in getattr(self, name)):
                raise InputError(f"each of a result's {name} must be a kl.{kind.__name__}")

    def __bool__(self) -> bool:
        return self.verdict in ("proved", "supported")

    def noting(self, *sentences: str) -> "Result":
        """The same result, with these sentences at the head of its evidence."""
        return replace(self, evidence=sentences + self.evidence)


def inconclusive(reason: str) -> Result:
    return Result(verdict="inconclusive", evidence=(reason,))


def all_of(parts: Mapping[str, Result]) -> Result:
    """The result for "each of these named statements holds": as weak as its weakest part.

    Args:
        parts: A result for each name. A witness names the failing one as its `case`.

    Example:
        >>> import kernlemma as kl
        >>> kl.all_of({f"n = {n}": kl.check(f"x^{n} >= 0") for n in (2, 3)}).witness["case"]
        'n = 3'
    """
    ranked = _ranked(parts, ("refuted", "inconclusive", "supported", "proved"))
    name, weakest = next(iter(ranked.items()))
    holding = [part for part in parts.values() if weakest]
    laws = {part.law for part in parts.values()}
    closed_forms = [part.closed_form for part in parts.values() if part.closed_form]
    return replace(
        _gathered(ranked),
        verdict=weakest.verdict,
        basis=_weakest_basis(holding or [weakest]),
        witness={"case": name} | _within(name, weakest.witness) if weakest.witness else None,
        closed_form=", ".join(closed_forms) or None,
        law=laws.pop() if len(laws) == 1 else None,
        # A bound is sharp for a family as soon as one member attains it.
        sharp=max((part.sharp for part in holding if part.sharp is not None), default=None),
        repair=weakest.repair,
        **_certified(list(parts.values()) if weakest else [weakest], weakest.verdict),
    )


def any_of(parts: Mapping[str, Result]) -> Result:
    """The result for "one of these named statements holds": as strong as its strongest part.

    It is refuted only if every part is, and then its witness is made of all of theirs.

    Args:
        parts: A result for each name, such as each reading of an ambiguous statement.

    Example:
        >>> import kernlemma as kl
        >>> kl.any_of({"odd": kl.check("x^3 >= 0"), "even": kl.check("x^2 >= 0")}).verdict
        'proved'
    """
    ranked = _ranked(parts, ("proved", "supported", "inconclusive", "refuted"))
    strongest = next(iter(ranked.values()))
    whole = _gathered(ranked)
    if strongest.verdict != "refuted":
        return replace(strongest, evidence=whole.evidence, tables=whole.tables, plots=whole.plots)
    witness = {
        f"{label}: {name}": value
        for label, part in ranked.items()
        for name, value in (part.witness or {}).items()
    }
    return replace(
        whole,
        verdict="refuted",
        basis=_weakest_basis(parts.values()),
        witness=witness,
        **_certified(list(parts.values()), "refuted"),
    )


def _certified(parts: Sequence[Result], verdict: Verdict) -> dict[str, Any]:
    """The certificate of a verdict that needs all of these parts, if each has one."""
    certificates = [part.certificate for part in parts if part.certificate]
    if verdict not in ("proved", "refuted") or len(certificates) < len(parts):
        return {}
    whole = {"verdict": verdict, "parts": certificates}
    trusts = sorted({name for part in parts for name in part.trusts})
    return {"certificate": whole if certificates[1:] else certificates[0], "trusts": trusts}


def _ranked(parts: Mapping[str, Result], order: tuple[Verdict, ...]) -> dict[str, Result]:
    if not isinstance(parts, Mapping) or not parts:
        raise InputError('the parts must be named results, as in {"n = 1": kl.identity(...)}')
    for label, part in parts.items():
        if not isinstance(part, Result):
            raise InputError(f"part {label!r} is {type(part).__name__}, not a check's result")

    def rank(label: str) -> tuple[int, bool]:
        """Of the parts that decide the whole, a rigorous one comes first."""
        place = order.index(parts[label].verdict)
        return place, place == 0 and parts[label].basis == "measured"

    return {label: parts[label] for label in sorted(parts, key=rank)}


def _gathered(parts: Mapping[str, Result]) -> Result:
    """What the parts show, each item under its part's name, with the verdict still open."""
    named = parts.items()
    return Result(
        verdict="inconclusive",
        evidence=tuple(f"{label}: {line}" for label, part in named for line in part.evidence),
        conditions=tuple(dict.fromkeys(c for part in parts.values() for c in part.conditions)),
        steps=tuple(step for part in parts.values() for step in part.steps),
        tables=tuple(
            replace(table, title=f"{label}: {table.title}")
            for label, part in named
            for table in part.tables
        ),
        plots=tuple(
            replace(plot, title=f"{label}: {plot.title}")
            for label, part in named
            for plot in part.plots
        ),
    )


def _weakest_basis(parts: Iterable[Result]) -> Basis | None:
    return max((part.basis for part in parts if part.basis), key=BASES.index, default=None)


def _within(case: str, witness: Mapping[str, str]) -> dict[str, str]:
    """The witness of a part that has cases of its own names both."""
    return {name: f"{case}: {v}" if name == "case" else v for name, v in witness.items()}
