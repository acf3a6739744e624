"""Proofs that a formula is a kernel, by the rules that build kernels from known ones.

Two classes are built together: kernels, and functions of negative type, ψ, for which exp(-t·ψ) is
a kernel for every t > 0. Each rule is sufficient, so finding no proof shows nothing.
"""

from collections.abc import Callable, Iterable, Iterator

import sympy as sp

from ..._base.arithmetic import sign
from ..._base.errors import Inconclusive, InputError
from ..._base.formulas import to_text
from ..._rkhs.families import Matern, written_out
from ..._rkhs.features import separated, squares
from ..._rkhs.variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    Norm2,
    at,
    depends_on,
    distances,
    on_diagonal,
    point,
    sum_of_squares,
    swapped,
)
from . import fourier
from .radial import (
    R,
    S,
    bounded_mixture,
    completely_monotone,
    has_monotone_slope,
    is_finite_at_zero,
    unmixed,
)
from .signs import evidently_nonnegative

Proof = list[str]
# A reason, and the goals that it rests on.
Goal = tuple[Callable[[sp.Expr], Proof | None], sp.Expr]
Attempt = tuple[str, Iterable[Goal]]

_POWER_SERIES = (sp.sinh, sp.cosh, sp.asin, sp.atanh)
_KINKS = (sp.Abs, sp.Max, sp.Min, sp.sign, sp.Heaviside)
_MAX_DEPTH = 14
# What SymPy raises at the edge of its powers; the rule at hand then proves nothing.
_GIVING_UP = (
    Inconclusive,
    InputError,
    NotImplementedError,
    sp.polys.polyerrors.BasePolynomialError,
)


class Prover:
    """For points with `dimension` coordinates; with None, in every dimension at once."""

    def __init__(self, dimension: int | None) -> None:
        self._dimension, self._depth = dimension, 0
        self._known: dict[tuple[str, sp.Expr], Proof | None] = {}

    def kernel(self, tree: sp.Expr) -> Proof | None:
        if tree.is_number:
            return [] if sign(tree) >= 0 else None
        return self._prove(tree, "is a kernel", self._building, self._regrouping, self._analysing)

    def negative_type(self, tree: sp.Expr) -> Proof | None:
        if tree.is_number:
            return []
        return self._prove(tree, "is of negative type", self._negative_type)

    def _prove(
        self, tree: sp.Expr, claim: str, *rules: Callable[[sp.Expr], Iterator[Attempt]]
    ) -> Proof | None:
        if (claim, tree) in self._known or self._depth > _MAX_DEPTH:
            return self._known.get((claim, tree))
        self._known[claim, tree] = None  # so that no proof rests on itself
        self._depth += 1
        for rule in rules:
            try:
                for reason, goals in rule(tree):
                    if (proof := _all(goals)) is not None:
                        self._known[claim, tree] = [*proof, f"{shown(tree)} {claim}: {reason}."]
                        break
            except _GIVING_UP:
                continue
            if self._known[claim, tree]:
                break
        self._depth -= 1
        return self._known[claim, tree]

    def _kernels(self, parts: Iterable[sp.Expr]) -> list[Goal]:
        return [(self.kernel, part) for part in parts]

    def _building(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The rule that the outermost operation suggests."""
        if tree == DOT:
            yield "it is an inner product", ()
        if _is_rank_one(tree):
            yield "it is f(x)·f(z)", ()
        if tree.is_Add:
            yield "it is a sum of kernels", self._kernels(tree.args)
        if tree.is_Mul:
            yield "it is a product of kernels", self._kernels(_factors(tree))
        base, power = tree.as_base_exp()
        if base.is_number and sign(base) > 0:
            goal = self.negative_type, -sp.log(base) * power
            yield "it is exp(-ψ) for ψ of negative type (Schoenberg)", [goal]
        elif tree.is_Pow and power.is_number:
            if power.is_Integer and power > 0:
                yield "it is a product of kernels", self._kernels([base])
            if sign(power) < 0 and _is_positive(base, by_domain=not power.is_integer):
                yield "ψ^-a is a mixture of the kernels exp(-t·ψ)", [(self.negative_type, base)]
        if isinstance(tree, sp.Abs | sp.Pow) and not depends_on(power):
            if _is_rank_one(sp.factor(tree.args[0])):
                yield "it is f(x)·f(z)", ()
        small = isinstance(tree, sp.tan) and _is_positive(sp.pi / 2 - tree.args[0])
        if small or isinstance(tree, _POWER_SERIES):
            yield (
                "it is a power series in a kernel, with coefficients >= 0",
                self._kernels(tree.args),
            )
        if isinstance(tree, sp.Min) and _is_pair(tree) and evidently_nonnegative(tree.args[0]):
            yield "it is the overlap of the intervals [0, f(x)] and [0, f(z)]", ()
        if isinstance(tree, Matern) and on_diagonal(tree.args[2]) == 0 and tree.args[1] == 0:
            goal = self.negative_type, tree.args[2]
            yield "a Matérn kernel is a mixture of the kernels exp(-t·ψ)", [goal]

    def _regrouping(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The same formula, with its parts taken together in another way."""
        if (rank := self._rank(tree)) is not None:
            yield f"it is a sum of {rank} products f(x)·f(z)", ()
        if tree.is_Add or tree.is_Mul:
            parts = _factors(tree) if tree.is_Mul else tree.args
            for together in (self._is_separable, lambda part: self._profile(part) is not None):
                group, others = sp.sift(parts, together, binary=True)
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
        if tree.is_Mul and any(part.is_Add for part in tree.args):
            yield "multiply it out", self._kernels([sp.expand_mul(tree, deep=False)])
        origin = {name: 0 for name in tree.free_symbols if depends_on(name) == "z"}
        edge = sp.expand(tree.xreplace({DIST2: DOT_XX, DOT: 0} | origin))
        if edge.is_number and edge.is_finite and edge.is_real and sign(edge) >= 0:
            reason = "it is minus a function of negative type, and a constant >= 0 at z = 0"
            yield reason, [(self.negative_type, -tree)]

    def _analysing(self, tree: sp.Expr) -> Iterator[Attempt]:
        """The theorems on functions of one inner product, or of one distance."""
        if tree.free_symbols == {DOT} and not tree.has(*_KINKS):
            start = tree.subs(DOT, 0)
            if start.is_finite and start.is_real and sign(start) >= 0 and self._depth < 7:
                reason = "f(t) = f(0) + t·∫ f'(u·t) du over 0 < u < 1, and f(0) >= 0"
                yield reason, self._kernels([tree.diff(DOT)])
        value = sp.Dummy(real=True)
        for inner in sp.ordered({call.args[-1] for call in tree.atoms(sp.Function)} - set(ATOMS)):
            if (outer := tree.xreplace({inner: value})).free_symbols == {value}:
                goals = [(self.kernel, inner), (Prover(None).kernel, outer.subs(value, DOT))]
                yield "every kernel is an inner product of features", goals
        if (found := self._profile(tree)) is None or not is_finite_at_zero(found[0]):
            return
        profile, dimension = found
        if why := completely_monotone(profile):
            yield (
                (
                    f"as a function of the squared distance s, {shown(profile)} is continuous at 0 "
                    f"and completely monotone, since {why}"
                ),
                (),
            )
        if dimension is None:
            return
        lower = max(1, dimension - 2)
        for a, p, reason in (
            (sp.Rational(lower, 2), lower, f"that in dimension {lower}, turned (Matheron's bands)"),
            (sp.S.One, dimension, "rescaled copies of that"),
        ):
            if (inner := unmixed(profile, a)) is not None:
                yield f"it is an average of {reason}", [(Prover(p).kernel, inner.subs(S, DIST2))]
        profile = profile.subs(S, R**2)
        if why := bounded_mixture(profile, dimension):
            yield why, ()
        # A kernel in one dimension more is one here, and odd dimensions have simpler transforms.
        for p in dict.fromkeys((dimension, dimension | 1)):
            if (parts := fourier.transform(profile, p)) and fourier.is_nonnegative(*parts):
                yield f"its Fourier transform in dimension {p}, {shown(parts[1])}, is >= 0", ()

    def _negative_type(self, tree: sp.Expr) -> Iterator[Attempt]:
        if tree == DIST2 or isinstance(tree, Norm2):
            yield "it is a squared distance", ()
        if isinstance(tree, sp.Max) and _is_pair(tree):
            yield "2·max(a, b) = a + b + |a - b|", ()
        weight, rest = tree.as_independent(*tree.free_symbols, as_Add=False)
        if weight != 1 and sign(weight) > 0:
            yield "it is a positive multiple", [(self.negative_type, rest)]
        if isinstance(rest, sp.Min) and _is_pair(rest) and sign(weight) < 0:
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
        if isinstance(tree, sp.log) and _is_positive(tree.args[0], by_domain=True):
            yield "so is log ψ for ψ > 0", [(self.negative_type, tree.args[0])]
        if self._rank(-tree, centred=True) is not None:
            yield "it is g(x) + g(z) less a sum of products f(x)·f(z)", ()
        yield "it is minus a kernel", self._kernels([-tree])
        found = self._profile(tree)
        if found and is_finite_at_zero(found[0]) and has_monotone_slope(found[0]):
            yield "its derivative by the squared distance is completely monotone", ()

    def _in_coordinates(self, tree: sp.Expr) -> sp.Expr | None:
        if self._dimension is None or tree.has(Matern):
            return None
        tree = written_out(at(tree, point("x", self._dimension), point("z", self._dimension)))
        for size in tree.atoms(sp.Abs):
            if (plain := tree.xreplace({size: size.args[0]})) == tree.xreplace(
                {size: -size.args[0]}
            ):
                tree = plain
        return tree

    def _is_separable(self, tree: sp.Expr) -> bool:
        plain = self._in_coordinates(tree)
        return plain is not None and separated(plain) is not None

    def _rank(self, tree: sp.Expr, centred: bool = False) -> int | None:
        """The number of squares that the tree is a sum of; if `centred`, apart from g(x) + g(z)."""
        try:
            products = (plain := self._in_coordinates(tree)) is not None and separated(plain)
        except Inconclusive:
            return None
        if not products or any(sign(c - products.get(fg[::-1], 0)) for fg, c in products.items()):
            return None
        found = squares({fg: c for fg, c in products.items() if not (centred and 1 in fg)})
        return None if found is None else len(found)

    def _profile(self, tree: sp.Expr) -> tuple[sp.Expr, int | None] | None:
        return profile_of(tree, self._dimension)


def profile_of(tree: sp.Expr, dimension: int | None) -> tuple[sp.Expr, int | None] | None:
    """The tree as a function of one squared distance s, and the dimension that this is taken in."""
    for distance in distances(tree):
        if (profile := tree.xreplace({distance: S})).free_symbols <= {S}:
            return profile, len(distance.args) or dimension
    if dimension != 1:
        return None
    z = point("z", 1)
    ahead, behind = (
        at(tree, [z[0] + move], z)
        .replace(Norm2, sum_of_squares)
        .replace(lambda part: part.is_Add, sp.expand_mul)
        for move in (R, -R)
    )
    return (ahead.subs(R, sp.sqrt(S)), 1) if ahead == behind and not ahead.has(*z) else None


def shown(tree: sp.Expr) -> str:
    return to_text(written_out(tree).xreplace({sp.sqrt(DIST2): sp.Symbol("dist(x, z)")}))


def _all(goals: Iterable[Goal]) -> Proof | None:
    steps: Proof = []
    for prove, tree in goals:
        if (proof := prove(tree)) is None:
            return None
        steps += proof
    return list(dict.fromkeys(steps))


def _factors(product: sp.Expr) -> list[sp.Expr]:
    """The factors in both points, after the product of all the others."""
    sides = sp.sift(product.args, lambda factor: depends_on(factor) == "xz")
    return [sp.Mul(*sides[False]), *sides[True]]


def _is_rank_one(tree: sp.Expr) -> bool:
    sides = sp.sift(sp.Mul.make_args(tree), depends_on)
    if sides["xz"] or not sides["x"]:
        return False
    left, right = sp.Mul(*sides["x"]), swapped(sp.Mul(*sides["z"]))
    weight = sp.Mul(*sides[""]) * (1 if left == right else sp.cancel(left / right))
    return bool(weight.is_number) and sign(weight) >= 0


def _is_pair(tree: sp.Expr) -> bool:
    """Whether the arguments are f(x) and f(z)."""
    first, *rest = tree.args
    return depends_on(first) in ("x", "z") and rest == [swapped(first)]


def _is_positive(psi: sp.Expr, by_domain: bool = False) -> bool:
    """For ψ of negative type, 2ψ(x, z) >= ψ(x, x) + ψ(z, z), so the diagonal decides.

    Under a root or a logarithm, ψ >= 0 wherever the formula is defined.
    """
    diagonal = on_diagonal(psi)
    if diagonal.has(sp.nan, sp.zoo) or sp.expand(diagonal) == 0:
        return False
    return by_domain or evidently_nonnegative(diagonal)


def _arccosine(value: sp.Expr) -> sp.Expr:
    return sp.pi / 2 - sp.asin(value)
