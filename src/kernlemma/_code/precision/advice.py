"""What the rows of a study mean for the user."""

from collections.abc import Iterator

from mpmath import log10, mpf

from .estimators import Estimator
from .findings import Row, double_precision
from .subjects import Subject

# A difference of fewer digits than this can be the luck of rounding.
_CLEAR = 3


def advice(subject: Subject, rows: tuple[Row, ...], digits: int, recommended: int) -> Iterator[str]:
    doubles = double_precision(rows)
    plain = doubles["plain"]
    worst = min(plain, key=lambda row: row.correct_digits)
    name = "float64" if worst.arithmetic == "float64" else "mpmath at 15 digits"
    where = _where(worst) if len(plain) > 1 else ""
    if worst.correct_digits >= digits:
        yield f"{name} is enough: it has at least {worst.correct_digits} digits right."
    elif worst.correct_digits:
        yield f"{name} has {worst.correct_digits} of the {digits} digits right{where}."
    else:
        yield f"{name} has no correct digit{where}."
    if not isinstance(subject, Estimator):
        yield from _blame(worst)
    elif "taylor" in doubles:
        yield from _compare(plain, doubles["taylor"], subject.degree)
    everywhere = " at every point" if len(plain) > 1 else ""
    yield f"For {digits} digits set mp.dps = {recommended}, which gave them{everywhere}."


def _blame(worst: Row) -> Iterator[str]:
    if worst.condition is None or worst.digits_lost < _CLEAR:
        return
    inherent = int(log10(max(1, mpf(worst.condition))))
    if worst.digits_lost - inherent >= _CLEAR:
        yield (
            f"The condition number accounts for {inherent} of the lost digits. The rest go to "
            "the way that it is computed: look for a cancellation or an overflow to rewrite."
        )
    else:
        yield (
            "The condition number accounts for the loss: rounding the inputs costs those digits, "
            "and no rewriting saves them."
        )


def _compare(plain: list[Row], taylor: list[Row], degree: int) -> Iterator[str]:
    pairs = list(zip(plain, taylor, strict=True))
    gains = [b for a, b in pairs if b.correct_digits - a.correct_digits >= _CLEAR]
    losses = [a for a, b in pairs if a.correct_digits - b.correct_digits >= _CLEAR]
    if gains:
        places = f" at {len(gains)} of the {len(pairs)} points" if len(pairs) > 1 else ""
        yield (
            f"In float64, replace the perturbed points by Taylor polynomials of degree {degree} at "
            f"the samples: that is clearly better{places}, with "
            f"{min(row.correct_digits for row in gains)} or more digits right."
        )
    if not gains:
        yield "Keep the plain Gram solve: Taylor polynomials gain little or nothing here."
    elif losses:
        yield (
            f"Keep the plain Gram solve where eps is large, as{_where(losses[0])}: "
            "there the polynomials' truncation costs more."
        )


def _where(row: Row) -> str:
    return " at " + ", ".join(f"{name} = {value}" for name, value in row.point.items())
