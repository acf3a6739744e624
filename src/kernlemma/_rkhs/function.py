"""Functions in the RKHS, whose every number comes out right to the caller's precision."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import mpmath
from mpmath import mpf

from .._base.accuracy import Difficulty, Reading, decades, magnitude, settle
from .._base.arithmetic import Arithmetic
from .._base.errors import InputError
from .._base.formulas import exact
from .expansion import Expansion
from .gram import Atom, as_point, partials
from .kernel import Kernel, checked_partial
from .span import Span, require_size, single


class Function:
    """An element of the RKHS, as `kl.fit` returns it. Functions add, subtract and scale.

    Nothing is computed until a number is asked for. Then the working precision rises until that
    number is right to `mpmath.mp.dps` digits, however much cancels in it.
    """

    def __init__(
        self,
        _kernel: Kernel,
        _dimension: int,
        _kind: type[Arithmetic],
        _difficulty: Difficulty,
        _expand: Callable[[Arithmetic], Expansion],
    ) -> None:
        self._kernel, self._dimension, self._kind = _kernel, _dimension, _kind
        self._difficulty, self._expand = _difficulty, cache(_expand)

    def __call__(self, x: Any, *, dx: Sequence[int] = ()) -> mpf:
        """f(x), or its derivative by the coordinates listed in `dx`, counted from 0."""
        atom = Atom(as_point(x, self._dimension), checked_partial(dx, self._dimension))
        return self._measure(lambda f: f.readings([atom])[0])

    def norm(self) -> mpf:
        """The RKHS norm. The distance between two functions is `(f - g).norm()`."""
        return self._measure(lambda f: (f.norm(), f.error))

    def inner(self, other: "Function") -> mpf:
        """The RKHS inner product."""

        def product(f: Expansion) -> Reading:
            g = other._expand(f.arithmetic)
            return f.inner(g), f.error * (g.norm() + g.error) + g.error * f.norm()

        return self._derived(self._expand, self._beside(other))._measure(product)

    def project(self, points: Sequence[Any], *, order: int = 0) -> "Function":
        """The orthogonal projection on Span(K_X), or with `order=1` on Span(K_X, T_X), and so on."""
        distinct = dict.fromkeys(as_point(point, self._dimension) for point in points)
        atoms = [Atom(x, partial) for partial in partials(self._dimension, order) for x in distinct]
        require_size(len(atoms), self._kind.name)
        family = list(map(single, atoms))
        return self._derived(
            lambda arithmetic: Span(self._kernel, arithmetic, family).project(
                self._expand(arithmetic)
            ),
            self._difficulty,
        )

    def __add__(self, other: "Function") -> "Function":
        if not isinstance(other, Function):
            return NotImplemented
        return self._derived(
            lambda arithmetic: self._expand(arithmetic) + other._expand(arithmetic),
            self._beside(other),
        )

    def __mul__(self, factor: Any) -> "Function":
        number = exact(factor)
        return self._derived(
            lambda arithmetic: self._expand(arithmetic).scaled(arithmetic.number(number)),
            Difficulty(
                self._difficulty.lost_digits + decades(number),
                self._difficulty.scale * magnitude(number),
            ),
        )

    __rmul__ = __mul__

    def __neg__(self) -> "Function":
        return self * -1

    def __sub__(self, other: "Function") -> "Function":
        return self + -other

    def _beside(self, other: "Function") -> Difficulty:
        if (self._kernel, self._dimension) != (other._kernel, other._dimension):
            raise InputError("the two functions lie in different spaces")
        return self._difficulty | other._difficulty

    def _derived(
        self, expand: Callable[[Arithmetic], Expansion], difficulty: Difficulty
    ) -> "Function":
        return Function(self._kernel, self._dimension, self._kind, difficulty, expand)

    def _measure(self, read: Callable[[Expansion], Reading]) -> mpf:
        digits = mpmath.mp.dps + 2
        (estimate,), _ = settle(
            lambda arithmetic: [read(self._expand(arithmetic))],
            self._kind,
            digits,
            self._difficulty,
        )
        return +estimate.rounded(digits)
