"""A kernel as a formula, and the rules that make new kernels from old."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache
from numbers import Integral
from typing import Any

import sympy as sp

from .._base.arithmetic import sign
from .._base.errors import InputError
from .derivatives import Partial, coincidences, derivative
from .families import MAX_DEGREE, written_out
from .features import separated, squares
from .formulas import evaluated, exact, expression, symbol, to_text
from .kinks import on_a_kink, switches
from .mercer import spectrum
from .points import as_point, coordinates_of
from .reading import Formula, pullback, read, tangent_kernel
from .scikit_learn import is_foreign, translated
from .smoothness import smoothness
from .variables import DIST2, DOT, DOT_XX, at, point, with_distances

MAX_DIMENSION = 1000


class Kernel:
    """A kernel, from a name such as `gaussian(gamma=1)` or a formula in the points x and z.

    Kernels add and multiply, with each other and with numbers >= 0, and take whole powers.

    Args:
        formula: Text, a SymPy expression, another `Kernel` or a kernel object of scikit-learn.

    Example:
        >>> import kernlemma as kl
        >>> kernel = kl.Kernel("gaussian(gamma=1)") + kl.Kernel("dot(x, z)")
        >>> kernel(1, 2)
        exp(-1) + 2
    """

    _dimension: int | None = None  # where the points must have just so many coordinates

    def __init__(self, formula: Any) -> None:
        self._formula: sp.Expr
        self._known_positive: bool
        self._radicands: tuple[sp.Expr, ...]
        if is_foreign(formula):
            formula = translated(formula, Kernel)
        if isinstance(formula, Kernel):
            self.__dict__.update(formula.__dict__)
        elif isinstance(formula, str | sp.Expr):
            self._formula, self._known_positive, self._radicands = read(formula)
            self._text: str = formula.strip() if isinstance(formula, str) else to_text(formula)
        else:
            raise InputError(f"a kernel is a name or a formula, not {formula!r}")

    @classmethod
    def tangent(cls, model: Any, parameters: Mapping[Any, Any]) -> "Kernel":
        """The tangent kernel of a model in x1, x2, ..., at these values of its parameters."""
        if not isinstance(parameters, Mapping):
            raise InputError('the parameters are given with their values, as in {"w": 2}')
        tree = expression(model)
        by_name = {str(name): name for name in tree.free_symbols}
        values = {
            by_name.get(str(name)) or symbol(str(name)): value for name, value in parameters.items()
        }
        formula = tangent_kernel(tree, values)
        shown = ", ".join(f"{name}={_text(value)}" for name, value in values.items())
        return cls("1")._with(formula, f"tangent({_text(model)}, {shown})")

    def __call__(
        self, x: Any, z: Any, *, dx: Sequence[int] = (), dz: Sequence[int] = ()
    ) -> sp.Expr:
        """K(x, z) as an exact SymPy expression, at numeric or symbolic points.

        `dx` and `dz` list the coordinates to differentiate by, counted from 0. So the tangent
        T_x e_j is the function z ↦ K(x, z, dx=[j]).
        """
        x, z = ([evaluated(expression(c)) for c in coordinates_of(given)] for given in (x, z))
        if len(x) != len(z) or not x:
            raise InputError(f"the points have {len(x)} and {len(z)} coordinates")
        self._require_dimension(len(x))
        dx, dz = (checked_partial(indices, len(x)) for indices in (dx, dz))
        if dx + dz and switches(self._formula) and all(c.is_number for c in x + z):
            value = on_a_kink(self._formula, as_point(x), as_point(z), dx, dz)
        else:
            same = int(coincidences(self._formula, [tuple(x), tuple(z)])[0, 1])
            value = at(derivative(self._formula, len(x), dx, dz, same), x, z)
        radicands = (at(in_dimension(g, len(x)), x, z) for g in self._radicands)
        if value.has(sp.nan, sp.zoo, sp.I, sp.DiracDelta(0)) or any(
            g.is_negative for g in radicands
        ):
            raise InputError(f"the kernel is undefined, or not smooth enough, at x = {x}, z = {z}")
        return value

    def smoothness(self, dim: int = 1) -> float:
        """How many orders of tangents exist at every point: 0, 1, 2, ... or `math.inf`.

        Order m means that K has m derivatives in x and m in z together. It is read at x = z, which
        decides it for a positive semidefinite K. Where a kink leaves doubt, it is a lower bound.
        """
        return smoothness(self._formula, checked_dimension(dim))[0]

    def features(self, dim: int = 1) -> tuple[sp.Expr, ...]:
        """Φ, in x1, x2, ..., with K(x, z) = Φ(x)·Φ(z), for a polynomial or other finite rank."""
        x, z = point("x", checked_dimension(dim)), point("z", dim)
        products = separated(self(x, z))
        if products is None:
            raise InputError(f"{self} is not seen to be a finite sum of products f(x)·g(z)")
        if (weighted := squares(products)) is None:
            raise InputError(
                f"no feature map of {self} is found: its products are not all f(x)·f(z)"
            )
        return tuple(sp.sqrt(weight) * feature for weight, feature in weighted)

    def spectrum(self, a: Any, b: Any) -> tuple[float, ...]:
        """The eigenvalues of f ↦ ∫ K(·, z)f(z) dz on [a, b], from the largest down.

        They are measured: only those that several quadrature rules agree on are given, to the
        digits that they agree on.
        """
        if sign(exact(b) - exact(a)) <= 0:
            raise InputError("the interval needs a < b")
        return spectrum(self, exact(a), exact(b))

    def pullback(self, *maps: Any) -> "Kernel":
        """K(f(x), f(z)), given the coordinates of f as formulas in x1, x2, ..."""
        if not maps:
            raise InputError("pullback needs at least one formula")
        self._require_dimension(len(maps))
        found = pullback(Formula(self._formula, self._known_positive, self._radicands), maps)
        built = self._with(found.tree, f"pullback({self}, {', '.join(map(_text, maps))})")
        built._radicands, built._dimension = found.radicands, None
        return built

    def tensor(self, other: "Kernel", *, dims: tuple[int, int] = (1, 1)) -> "Kernel":
        """K(x, z)·other(x', z') at the points (x, x') and (z, z'), whose parts have `dims`."""
        first, second = self._side_by_side(other, dims)
        return first * second

    def direct_sum(self, other: "Kernel", *, dims: tuple[int, int] = (1, 1)) -> "Kernel":
        """K(x, z) + other(x', z') at the points (x, x') and (z, z'), whose parts have `dims`."""
        first, second = self._side_by_side(other, dims)
        return first + second

    def exp(self) -> "Kernel":
        """exp(K), the limit of its Taylor polynomials."""
        return self._with(sp.exp(self._formula), f"exp({self})")

    def __add__(self, other: Any) -> "Kernel":
        other = _operand(other)
        return self._with(self._formula + other._formula, f"{self} + {other}", other)

    def __mul__(self, other: Any) -> "Kernel":
        other = _operand(other)
        return self._with(self._formula * other._formula, f"({self})*({other})", other)

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, power: int) -> "Kernel":
        if power not in range(MAX_DEGREE + 1):
            raise InputError(f"a kernel's power is a whole number from 0 to {MAX_DEGREE}")
        return self._with(self._formula ** int(power), f"({self})^{int(power)}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._formula == other._formula

    def __hash__(self) -> int:
        return hash(self._formula)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Kernel({self._text!r})"

    def _with(self, formula: sp.Expr, text: str, other: "Kernel | None" = None) -> "Kernel":
        built = copy(self)
        built._formula, built._text = formula, text
        if other is not None:
            built._known_positive &= other._known_positive
            built._radicands += other._radicands
            if other._dimension:
                self._require_dimension(other._dimension)
                built._dimension = other._dimension
        return built

    def _require_dimension(self, dimension: int) -> None:
        if self._dimension not in (None, dimension):
            raise InputError(
                f"the kernel has {self._dimension} length scales, but the dimension is {dimension}"
            )

    def _side_by_side(self, other: "Kernel", dims: tuple[int, int]) -> tuple["Kernel", "Kernel"]:
        if len(coordinates_of(dims)) != 2:
            raise InputError("dims is the pair of the two kernels' dimensions")
        x = point("x", sum(map(checked_dimension, dims)))
        return self.pullback(*x[: dims[0]]), Kernel(other).pullback(*x[dims[0] :])


def _operand(value: Any) -> Kernel:
    if isinstance(value, Kernel) or is_foreign(value):
        return Kernel(value)
    if sign(exact(value)) < 0:
        raise InputError(f"kernels combine only with numbers >= 0, not {value}")
    return Kernel(sp.S(exact(value)))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else to_text(expression(value))


def checked_dimension(dim: Any) -> int:
    if isinstance(dim, bool) or not isinstance(dim, Integral) or not 0 < int(dim) <= MAX_DIMENSION:
        raise InputError(f"a dimension is a whole number from 1 to {MAX_DIMENSION}, not {dim!r}")
    return int(dim)


def checked_partial(indices: Sequence[int], dimension: int) -> Partial:
    if not all(index in range(dimension) for index in indices):
        raise InputError(f"a derivative lists coordinates from 0 to {dimension - 1}")
    return tuple(sorted(indices))


@cache
def in_dimension(formula: sp.Expr, dimension: int) -> sp.Expr:
    """The formula in SymPy's own functions, for points x != z with this many coordinates."""
    return written_out(with_distances(formula, dimension))


def polynomial_degree(kernel: Kernel, dimension: int) -> int | None:
    """A bound on the degree of the kernel's functions, if they are polynomials."""
    formula = in_dimension(kernel._formula, dimension)
    if not formula.is_polynomial(*formula.free_symbols):
        return None

    def degree(tree: sp.Expr) -> int:
        if tree.is_Symbol or tree.is_number:
            return 2 if tree in (DIST2, DOT_XX) else int(tree == DOT or str(tree)[0] == "x")
        if tree.is_Pow:
            return degree(tree.base) * int(tree.exp)
        return (sum if tree.is_Mul else max)(map(degree, tree.args))

    return degree(formula)
