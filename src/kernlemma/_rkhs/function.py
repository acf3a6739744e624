"""Functions in the RKHS, whose every number comes out right to the caller's precision."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import mpmath
from mpmath import mpf

from .._base.accuracy import Difficulty, Reading, length, magnitude, settle
from .._base.arithmetic import Arithmetic
from .._base.errors import InputError
from . import regions
from .expansion import Expansion
from .formulas import exact
from .gram import Atom, partials
from .kernel import Kernel, checked_partial
from .panels import Panels
from .points import as_point
from .span import Span, require_size, single

_SEARCH_DIGITS = 10


class Function:
    """An element of the RKHS, made by `kl.fit` alone. Functions add, subtract and scale.

    Nothing is computed until a number is asked for. Then the working precision rises until that
    number is right to `mpmath.mp.dps` digits, however much cancels in it.

    Example:
        >>> import kernlemma as kl
        >>> f = kl.fit({"kernel": "dot(x, z)", "x": [1], "y": [3], "lam": 1}, estimator="ridge")
        >>> print(f(2), f(2, dx=[0]), (2 * f).norm())
        3.0 1.5 3.0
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
        difficulty = self._difficulty | Difficulty(0, 0, max(map(length, atom.point)))
        return self._derived(self._expand, difficulty)._measure(lambda f: f.readings([atom])[0])

    def norm(self) -> mpf:
        """The RKHS norm. The distance between two functions is `(f - g).norm()`."""
        return self._measure(Expansion.norm_reading)

    def inner(self, other: "Function") -> mpf:
        """The RKHS inner product."""

        def product(f: Expansion) -> Reading:
            g = other._expand(f.arithmetic)
            return f.inner(g), f.error * (g.norm() + g.error) + g.error * f.norm()

        return self._derived(self._expand, self._beside(other))._measure(product)

    def project(self, points: Sequence[Any], *, order: int = 0) -> "Function":
        """The projection on Span(K_X), or with `order=1` on Span(K_X, T_X), and so on."""
        distinct = dict.fromkeys(as_point(point, self._dimension) for point in points)
        atoms = [Atom(x, dx) for dx in partials(self._dimension, order) for x in distinct]
        require_size(len(atoms), self._kind.name)
        family = list(map(single, atoms))
        return self._derived(
            lambda arithmetic: Span(self._kernel, arithmetic, family).project(
                self._expand(arithmetic)
            ),
            self._difficulty,
        )

    def lipschitz(self, *, segment: Any = None, ball: Any = None) -> float:
        """The largest ‖∇f‖ on `segment=(start, end)` or `ball=(centre, radius)`, to 10 digits.

        It comes from a search, so it is a lower bound that a very narrow peak could exceed.
        """
        region = regions.read_region(segment, ball, self._dimension)
        with mpmath.workdps(_SEARCH_DIGITS + 6):
            nodes = regions.grid(self._settled(Expansion.norm_reading)[1], region)
            _, accurate = self._settled(lambda f: regions.steepest(f, region, nodes))
            with accurate.arithmetic.active():
                summits = regions.climb(accurate, region, nodes)
            slope = self._measure(lambda f: regions.steepest(f, region, summits))
        return float(mpmath.nstr(slope, _SEARCH_DIGITS))

    def mse(self, target: Any = 0, *, segment: Any = None, ball: Any = None) -> mpf:
        """The mean of (f - target)² on a segment or a ball; `target` is a formula in x1, x2, ...

        Gauss rules are refined until two of them agree to the caller's precision.
        """
        region = regions.read_region(segment, ball, self._dimension)
        formula = regions.read_target(target, self._dimension)
        f = self._settled(Expansion.norm_reading)[1]
        order, coarse, plan = regions.resolution(f, region), None, Panels()
        mean = partial(regions.mean_square, target=formula, region=region)
        while True:
            regions.require_nodes(order ** len(region.axes) * (len(plan.cuts) + 1))
            fine = self._measure(partial(mean, order=order, cuts=plan.cuts))
            if coarse is None:
                plan = regions.panels_for(f, formula, region, mpmath.mp.dps + 10)
            elif abs(fine - coarse) <= 4 * mpmath.eps * fine:
                return fine
            coarse, order = fine, max(order + 1 + order // 2, plan.order)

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
                self._difficulty.lost_digits,
                self._difficulty.scale * magnitude(number),
                self._difficulty.input_digits + length(number),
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
        return self._settled(read)[0]

    def _settled(self, read: Callable[[Expansion], Reading]) -> tuple[mpf, Expansion]:
        """The number, and the function at the precision that it took."""
        digits = mpmath.mp.dps + 2
        (estimate,), used = settle(
            lambda arithmetic: [read(self._expand(arithmetic))],
            self._kind,
            digits,
            self._difficulty,
        )
        return +estimate.rounded(digits), self._expand(used)
