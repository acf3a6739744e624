"""Proofs that a formula is a kernel, by the rules that build kernels from known ones.

Two classes are built together: kernels, and functions of negative type, ψ, for which exp(-t·ψ) is
a kernel for every t > 0. Each rule is sufficient, so finding no proof shows nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import copy

import sympy as sp

from ..._base.arithmetic import sign
from ..._base.errors import Inconclusive
from ..._rkhs.families import Matern
from ..._rkhs.variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    Norm2,
    depends_on,
    on_diagonal,
    swapped,
)
from . import fourier
from .compact import bounded_mixture
from .monotone import (
    completely_monotone,
    has_monotone_slope,
    is_finite_at_zero,
    peaks_at_zero,
    unmixed,
)
from .shapes import (
    R,
    S,
    as_products,
    factors,
    is_nonnegative_constant_at_origin,
    is_pair,
    is_positive,
    is_rank_one,
    is_smooth_from_zero,
    profile_of,
    rank,
    shown,
)
from .signs import evidently_nonnegative

Proof = list[str]
# A reason, and the goals that it rests on.
Goal = tuple[Callable[[sp.Expr], Proof | None], sp.Expr]
Attempt = tuple[str, Iterable[Goal]]

_POWER_SERIES = (sp.sinh, sp.cosh, sp.asin, sp.atanh)
_MAX_DEPTH = 14
_HIGHER = 3
# What SymPy raises at the edge of its powers; the rule at hand then proves nothing.
_GIVING_UP = (
    Inconclusive,
    ValueError,
    TypeError,
    sp.PoleError,
    NotImplementedError,
    sp.polys.polyerrors.BasePolynomialError,
)


class Prover:
    """For points with `dimension` coordinates; with None, in every dimension at once."""

    def __init__(self, dimension: int | None) -> None:
        self._dimension, self._depth = dimension, 0
        self._known: dict[tuple[str, sp.Expr, int | None], Proof | None] = {}

    def kernel(self, tree: sp.Expr) -> Proof | None:
        if tree.is_number:
            return [] if sign(tree) >= 0 else None
        rules = self._building, self._radial, self._regrouping, self._of_inner_product
        return self._prove(tree, "is a kernel", *rules)

    def negative_type(self, tree: sp.Expr) -> Proof | None:
        if tree.is_number:
            return []
        return self._prove(tree, "is of negative type", self._negative_type)

    def _prove(
        self, tree: sp.Expr, claim: str, *rules: Callable[[sp.Expr], Iterator[Attempt]]
    ) -> Proof | None:
        key = claim, tree, self._dimension
        if key in self._known or self._depth > _MAX_DEPTH:
            return self._known.get(key)
        self._known[key] = None  # so that no proof rests on itself
        self._depth += 1
        for rule in rules:
            try:
                for reason, goals in rule(tree):
                    if (proof := _all(goals)) is not None:
                        self._known[key] = [*proof, f"{shown(tree)} {claim}: {reason}."]
                        break
            except _GIVING_UP:
                continue
            if self._known[key]:
                break
        self._depth -= 1
        return self._known[key]

    def _in(self, dimension: int | None) -> "Prover":
        """The same search, at the same depth, in another dimension."""
        other = copy(self)
        other._dimension = dimension
        return other

    def _kernels(self, parts: Iterable[sp.Expr]) -> list[Goal]:
        return [(self.kernel, part) for part in parts]

    def _building(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The rule that the outermost operation suggests."""
        if tree == DOT:
            yield "it is an inner product", ()
        if is_rank_one(tree):
            yield "it is f(x)·f(z)", ()
        if tree.is_Add:
            yield "it is a sum of kernels", self._kernels(tree.args)
        if tree.is_Mul:
            yield "it is a product of kernels", self._kernels(factors(tree))
        base, power = tree.as_base_exp()
        if base.is_number and sign(base) > 0:
            goal = self.negative_type, -sp.log(base) * power
            yield "it is exp(-ψ) for ψ of negative type (Schoenberg)", [goal]
        elif tree.is_Pow and power.is_number:
            if power.is_Integer and power > 0:
                yield "it is a product of kernels", self._kernels([base])
            if sign(power) < 0 and is_positive(base, by_domain=not power.is_integer):
                yield "ψ^-a is a mixture of the kernels exp(-t·ψ)", [(self.negative_type, base)]
        multiplicative = isinstance(tree, sp.Abs | sp.Pow) and not depends_on(power)
        if multiplicative and is_rank_one(sp.factor(tree.args[0])):
            yield "it is f(x)·f(z)", ()
        small = isinstance(tree, sp.tan) and is_positive(sp.pi / 2 - tree.args[0])
        if small or isinstance(tree, _POWER_SERIES):
            yield (
                "it is a power series in a kernel, with coefficients >= 0",
                self._kernels(tree.args),
            )
        if isinstance(tree, sp.Min) and is_pair(tree) and evidently_nonnegative(tree.args[0]):
            yield "it is the overlap of the intervals [0, f(x)] and [0, f(z)]", ()
        if isinstance(tree, Matern) and on_diagonal(tree.args[2]) == 0 and tree.args[1] == 0:
            goal = self.negative_type, tree.args[2]
            yield "a Matérn kernel is a mixture of the kernels exp(-t·ψ)", [goal]

    def _regrouping(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The same formula, with its parts taken together in another way."""
        if (count := rank(tree, self._dimension)) is not None:
            yield f"it is a sum of {count} products f(x)·f(z)", ()
        if tree.is_Add or tree.is_Mul:
            parts = factors(tree) if tree.is_Mul else tree.args
            for shape in (as_products, profile_of):
                group = [part for part in parts if shape(part, self._dimension) is not None]
                others = [part for part in parts if part not in group]
                if len(group) > 1 and others:
                    kind = "sum" if tree.is_Add else "product"
                    yield f"it is a {kind} of kernels", self._kernels([tree.func(*group), *others])
            by_variables = sp.sift(parts, lambda part: frozenset(part.free_symbols)).values()
            groups = [tree.func(*group) for group in by_variables]
            yield "so is its part in each set of variables", self._kernels(groups)
        if tree.has(sp.acos):
            yield "acos = π/2 - asin", self._kernels([tree.replace(sp.acos, _arccosine)])
        if tree.is_polynomial(*ATOMS) and tree.free_symbols <= set(ATOMS):
            plain = sp.expand(tree.subs(DIST2, DOT_XX + DOT_ZZ - 2 * DOT))
            yield "multiply it out", self._kernels([plain])
        if tree.is_Add and (common := sp.factor_terms(tree)).is_Mul:
            yield "take out a common factor", self._kernels([common])
        terms = (sp.expand_mul(term, deep=False) for term in sp.Add.make_args(tree))
        yield "multiply it out", self._kernels([sp.Add(*terms)])
        if is_nonnegative_constant_at_origin(tree, self._dimension):
            reason = "it is minus a function of negative type, and a constant >= 0 at z = 0"
            yield reason, [(self.negative_type, -tree)]

    def _of_inner_product(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The theorems on functions of one inner product."""
        if tree.free_symbols == {DOT} and is_smooth_from_zero(tree):
            start = tree.subs(DOT, 0)
            if start.is_finite and start.is_real and sign(start) >= 0 and self._depth < 7:
                reason = "f(t) = f(0) + t·∫ f'(u·t) du over 0 < u < 1, and f(0) >= 0"
                yield reason, self._kernels([tree.diff(DOT)])
        value = sp.Dummy(real=True)
        calls = tree.atoms(sp.Function)
        for inner in sp.ordered(({call.args[-1] for call in calls} | calls) - {tree, *ATOMS}):
            if (outer := tree.xreplace({inner: value})).free_symbols == {value}:
                goals = [(self.kernel, inner), (self._in(None).kernel, outer.subs(value, DOT))]
                yield "every kernel is an inner product of features", goals

    def _radial(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The theorems on functions of one distance."""
        found = profile_of(tree, self._dimension)
        if found is None or not (is_finite_at_zero(found[0]) and peaks_at_zero(found[0])):
            return
        profile, dimension = found
        if why := completely_monotone(profile):
            reason = f"as a function of the squared distance s, {shown(profile)} is continuous at 0"
            yield f"{reason} and completely monotone, since {why}", ()
        if dimension is None:
            return
        # A kernel in a higher dimension is one here too.
        for p in range(max(1, dimension - 2), dimension + _HIGHER):
            if (inner := unmixed(profile, sp.Rational(p, 2))) is not None:
                reason = f"in dimension {p + 2} it is an average of that, turned (Matheron's bands)"
                yield reason, [(self._in(p).kernel, inner.subs(S, DIST2))]
        if (inner := unmixed(profile, sp.S.One)) is not None:
            goal = self._in(dimension).kernel, inner.subs(S, DIST2)
            yield "it is an average of rescaled copies of that", [goal]
        profile = profile.subs(S, R**2)
        if why := bounded_mixture(profile, dimension):
            yield why, ()
        # Odd dimensions have simpler transforms.
        for p in dict.fromkeys((dimension, dimension | 1)):
            if (parts := fourier.transform(profile, p)) and fourier.is_nonnegative(*parts):
                yield f"its Fourier transform in dimension {p}, {shown(parts[1])}, is >= 0", ()

    def _negative_type(self, tree: sp.Expr) -> Iterator[Attempt]:
        if tree == DIST2 or isinstance(tree, Norm2):
            yield "it is a squared distance", ()
        if isinstance(tree, sp.Max) and is_pair(tree):
            yield "2·max(a, b) = a + b + |a - b|", ()
        weight, rest = tree.as_independent(*tree.free_symbols, as_Add=False)
        if weight != 1 and sign(weight) > 0:
            yield "it is a positive multiple", [(self.negative_type, rest)]
        if isinstance(rest, sp.Min) and is_pair(rest) and sign(weight) < 0:
            yield "-2·min(a, b) = |a - b| - a - b", ()
        if isinstance(rest, sp.Add) and sign(weight) < 0:
            yield (
                "multiply it out",
                [(self.negative_type, sp.Add(*(weight * t for t in rest.args)))],
            )
        if tree.is_Add:
            sides = sp.sift(tree.args, depends_on)
            if sp.expand(sp.Add(*sides["x"]) - swapped(sp.Add(*sides["z"]))) == 0:
                reason = "it is a sum of such terms, and of any g(x) + g(z)"
                yield reason, [(self.negative_type, term) for term in sides["xz"]]
                yield reason, [(self.negative_type, sp.Add(*sides["xz"]))]
        base, power = tree.as_base_exp()
        if isinstance(base, sp.Abs):
            base, power = base.args[0] ** 2, power / 2
        if base != tree and power.is_number and sign(power) > 0 and sign(1 - power) > 0:
            yield "so is ψ^a for ψ >= 0 and 0 < a < 1", [(self.negative_type, base)]
        if isinstance(tree, sp.log) and is_positive(tree.args[0], by_domain=True):
            yield "so is log ψ for ψ > 0", [(self.negative_type, tree.args[0])]
        if rank(-tree, self._dimension, centred=True) is not None:
            yield "it is g(x) + g(z) less a sum of products f(x)·f(z)", ()
        yield "it is minus a kernel", self._kernels([-tree])
        found = profile_of(tree, self._dimension)
        if found and is_finite_at_zero(found[0]) and has_monotone_slope(found[0]):
            yield "its derivative by the squared distance is completely monotone", ()


def _all(goals: Iterable[Goal]) -> Proof | None:
    steps: Proof = []
    for prove, tree in goals:
        if (proof := prove(tree)) is None:
            return None
        steps += proof
    return list(dict.fromkeys(steps))


def _arccosine(value: sp.Expr) -> sp.Expr:
    return sp.pi / 2 - sp.asin(value)
