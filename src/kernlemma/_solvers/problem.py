"""A regression problem, checked and held exactly."""

import dataclasses
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from .._base.arithmetic import Exact, sign
from .._base.errors import InputError, unknown
from .._base.files import read_text
from .._rkhs.formulas import exact
from .._rkhs.kernel import Kernel, in_dimension
from .adversarial.attack import read_attack
from .noise import Noise, axes, read_noise
from .reading import listed, points, table

ESTIMATORS = (
    *("ridge", "augmented", "augmented-linearised", "augmented-limit"),
    *("adversarial", "adversarial-linearised", "adversarial-limit"),
    "svm",
)
MAX_DIGITS = 1000
MAX_ROWS = 20_000  # of a table: more than any solver takes, since repeated points merge


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A regression problem, with the keys of a problem file. Numbers may be text, and stay exact.

    Args:
        kernel: Whatever `Kernel` takes.
        x: The samples, each a list of coordinates or a lone number.
        y: Their labels.
        estimator: "ridge", "svm", or "augmented" or "adversarial", each of which may end in
            "-linearised" or "-limit".
        eps: The size of the noise or the attack.
        lam: The weight of ‖f‖² beside the mean loss.
        mu: For the two limits, lam/eps² in place of `eps`.
        noise: `{"atoms": ..., "weights": ...}`, "sphere", "ball" or "gaussian", or a list with
            atoms for each sample. By default it is ± each unit vector.
        attack: The p of an l_p ball, 2 by default; or `{"atoms": ...}`, or a list of those.
        penalty: The SVM's soft margin.
        at: The points to predict at.
        digits: How many significant digits must be right.

    Example:
        >>> import kernlemma as kl
        >>> problem = kl.Problem(kernel="gaussian()", x=[0, 1], y=[1, -1], lam="1/100")
        >>> problem.replace(lam=0.5).lam
        Fraction(1, 2)
    """

    kernel: Any
    x: Any
    y: Any
    estimator: Any = None
    eps: Any = None
    lam: Any = None
    mu: Any = None
    noise: Any = None
    attack: Any = None
    penalty: Any = None
    at: Any = ()
    digits: Any = 30

    def __post_init__(self) -> None:
        self._read("x", points)
        if not self.x:
            raise InputError("x: there are no points")
        self._read("y", lambda values: tuple(map(exact, listed(values))))
        if len(self.y) != len(self.x):
            raise InputError(f"x has {len(self.x)} points, but y has {len(self.y)} values")
        object.__setattr__(self, "kernel", Kernel(self.kernel))
        self.kernel._require_dimension(self.dimension)
        in_dimension(self.kernel._formula, self.dimension)
        self._read("estimator", _estimator)
        for key in ("eps", "lam", "mu"):
            self._read(key, _not_negative)
        if self.eps is not None and self.mu is not None:
            raise InputError("give eps or mu, not both: mu is lam/eps^2")
        self._read("penalty", _not_negative)
        if self.penalty == 0:
            raise InputError("penalty: it must be positive; leave it out for a hard margin")
        self._read("noise", self._noise)
        self._read("attack", lambda value: read_attack(value, len(self.x), self.dimension))
        self._read("at", lambda values: points(values, self.dimension))
        self._read("digits", _digits)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Problem":
        """Read a problem file."""
        text = read_text(path)
        try:
            given = tomllib.loads(text, parse_float=Decimal)
        except (ValueError, RecursionError, ArithmeticError) as error:
            # The line's repr shows what an editor hides, such as a no-break space.
            at = re.search(r"at line (\d+)", str(error))
            line = f": {text.split(chr(10))[int(at[1]) - 1][:80]!r}" if at else ""
            raise InputError(f"{path} is not valid TOML: {error}{line}") from None
        try:
            return from_table(given, Path(path).parent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def replace(self, **changes: Any) -> "Problem":
        """A copy with these keys changed. Giving `eps` drops `mu`, and the reverse."""
        changes = table(changes, _KEYS)
        if changes.get("eps") is not None or changes.get("mu") is not None:
            changes = {"eps": None, "mu": None} | changes
        return dataclasses.replace(self, **changes)

    @property
    def dimension(self) -> int:
        return len(self.x[0])

    @cached_property
    def noises(self) -> tuple[Noise, ...]:
        """Each sample's noise."""
        if isinstance(self.noise, tuple):
            return self.noise
        return (self.noise or axes(self.dimension),) * len(self.x)

    def _noise(self, value: Any) -> Noise | tuple[Noise, ...]:
        if isinstance(value, list | tuple) and all(isinstance(v, Mapping | Noise) for v in value):
            if len(value) != len(self.x):
                raise InputError(f"there are {len(value)} noises for {len(self.x)} samples")
            return tuple(read_noise(entry, self.dimension) for entry in value)
        return read_noise(value, self.dimension)

    def _read(self, key: str, reader: Callable[[Any], Any]) -> None:
        value = getattr(self, key)
        if value is None and self.__dataclass_fields__[key].default is None:
            return
        try:
            object.__setattr__(self, key, reader(value))
        except InputError as error:
            raise InputError(f"{key}: {error}") from None


_KEYS = tuple(field.name for field in dataclasses.fields(Problem))


def from_table(given: Mapping[str, Any], folder: Path) -> Problem:
    keys = table(given, (*_KEYS, "format", "data", "target"))
    if keys.keys() & {"data", "target"}:
        from .._base.tables import read_data

        data, target = keys.pop("data", None), keys.pop("target", None)
        is_named = isinstance(data, str) and type(target) in (str, int, type(None))
        if not is_named or keys.keys() & {"x", "y"}:
            raise InputError('give either x and y, or data = "FILE.csv" and target = "COLUMN"')
        _, keys["x"], keys["y"] = read_data(folder / data, target, MAX_ROWS)
    if keys.pop("format", 1) != 1:
        raise InputError("this release reads problem files of format 1 only")
    for key in ("kernel", "x", "y"):
        if key not in keys:
            raise InputError(f"the key {key!r} is missing")
    return Problem(**keys)


def required(problem: Problem, key: str) -> Any:
    if (value := getattr(problem, key)) is None:
        raise InputError(f"the key {key!r} is missing: {problem.estimator or 'solving'} needs it")
    return value


def _estimator(value: Any) -> str:
    name = "-".join(str(value).lower().replace("_", " ").split()).replace(
        "linearized", "linearised"
    )
    if name not in ESTIMATORS:
        raise unknown("estimator", str(value), ESTIMATORS)
    return name


def _not_negative(value: Any) -> Exact:
    number = exact(value)
    if sign(number) < 0:
        raise InputError(f"{value} is negative")
    return number if sign(number) else exact(0)


def _digits(value: Any) -> int:
    if exact(value) not in range(1, MAX_DIGITS + 1):
        raise InputError(f"expected a whole number from 1 to {MAX_DIGITS}, not {value}")
    return int(exact(value))
