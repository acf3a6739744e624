"""The ways in which a computation ends without an answer."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input is at fault. The message is one line that names the cause.

    Args:
        *args: The message.

    Example:
        >>> import kernlemma as kl
        >>> try:
        ...     kl.Kernel("gausian")
        ... except kl.InputError as error:
        ...     print(error)
        in the kernel: unknown kernel 'gausian'; the nearest known one is 'gaussian'
    """


class Undefined(InputError):
    """A formula has no real value at the point asked for."""


class Inconclusive(ArithmeticError):
    """The input is sound, but a limit on precision or time was reached first.

    A check gives the verdict `inconclusive` instead. What returns a number raises this.

    Args:
        *args: The message.

    Example:
        >>> import kernlemma as kl
        >>> close = {"kernel": "gaussian()", "x": [0, "1e-12"], "y": [1, 2], "lam": 0}
        >>> try:
        ...     kl.solve(close, estimator="ridge", arithmetic="float64")
        ... except kl.Inconclusive as error:
        ...     print(error)
        a linear system is singular in float64
    """


class Undecided(Inconclusive):
    """The working precision does not settle the question; a higher one may."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    by_lower_case = {option.lower(): option for option in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0)
    hint = f"; the nearest known one is {by_lower_case[nearest[0]]!r}" if nearest else ""
    return InputError(f"unknown {kind} {name!r}{hint}")
