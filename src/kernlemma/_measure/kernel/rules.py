"""Proofs that a formula is a kernel, by the rules that build kernels from known ones.

Two classes are built together: kernels, and functions of negative type, ψ, for which exp(-t·ψ) is
a kernel for every t > 0. Each rule is sufficient, so finding no proof shows nothing.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import sympy as sp

from ..._base.arithmetic import sign
from ..._base.budget import spend, within
from ..._base.errors import Inconclusive
from ..._rkhs.families import Matern, written_out
from ..._rkhs.kernel import Kernel
from ..._rkhs.reading import Fact
from ..._rkhs.variables import (
    ATOMS,
    DIST2,
    DOT,
    DOT_XX,
    DOT_ZZ,
    Norm2,
    at,
    depends_on,
    on_diagonal,
    point,
    swapped,
    with_distances,
)
from . import fourier
from .compact import bounded_mixture
from .domain import Domain, radius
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
from .signs import follows_from

_POWER_SERIES = (sp.sinh, sp.cosh, sp.asin, sp.atanh)
_MAX_DEPTH = 14
_WORK, _WORK_PER_NODE = 300_000, 50
_HIGHER, _MAX_COORDINATES = 3, 3
# What SymPy raises at the edge of its powers; the rule at hand then proves nothing.
_GIVING_UP = (
    Inconclusive,
    ValueError,
    TypeError,
    sp.PoleError,
    NotImplementedError,
    sp.polys.polyerrors.BasePolynomialError,
)


class Goal(NamedTuple):
    """The tree is a kernel, or of negative type, on the points that meet the facts."""

    tree: sp.Expr
    dimension: int | None  # None stands for every dimension at once
    facts: tuple[Fact, ...] = ()
    is_negative_type: bool = False

    def kernels(self, *trees: sp.Expr) -> list["Goal"]:
        return [Goal(tree, self.dimension, self.facts) for tree in trees]

    def negative_types(self, *trees: sp.Expr) -> list["Goal"]:
        return [Goal(tree, self.dimension, self.facts, True) for tree in trees]


# A rule's name, which certificates keep; its reason in words; and the goals that it leaves.
Attempt = tuple[str, str, Sequence[Goal]]
Rules = Callable[[Goal], Iterator[Attempt]]


class Proof(NamedTuple):
    rule: str
    sentence: str
    parts: tuple["Proof", ...] = ()

    def sentences(self) -> list[str]:
        earlier = (sentence for part in self.parts for sentence in part.sentences())
        return list(dict.fromkeys(filter(None, [*earlier, self.sentence])))

    def record(self) -> dict[str, Any]:
        return {"rule": self.rule, "from": [part.record() for part in self.parts]}


def prove(kernel: Kernel, domain: Domain) -> Proof | None:
    found = within(_WORK, lambda: _search(_goal(kernel, domain), {}, 0))
    if found is None and kernel._known_positive:
        how = "is built from known kernels by sums, products, limits and pull-backs"
        return Proof("construction", f"{kernel} {how}.")
    return found


def follow(kernel: Kernel, domain: Domain, record: Mapping[str, Any]) -> bool:
    """Whether the rules that a proof's record names do prove it."""
    if record["rule"] == "construction":
        return kernel._known_positive
    return _follow(_goal(kernel, domain), record)


def _goal(kernel: Kernel, domain: Domain) -> Goal:
    """What the formula needs of each point, in order to have a value, is a fact too."""
    tree, *roots = (
        with_distances(g, domain.dimension) for g in (kernel._formula, *kernel._radicands)
    )
    needs = (Fact(written_out(on_diagonal(g)), ">=") for g in roots if depends_on(g) in ("x", "z"))
    return Goal(tree, domain.dimension, tuple(dict.fromkeys([*domain.facts, *needs])))


def _follow(goal: Goal, record: Mapping[str, Any]) -> bool:
    family, _, rule = record["rule"].partition("/")
    rules = _families(goal).get(family)
    return rules is not None and any(
        name == rule
        and len(goals) == len(record["from"])
        and all(map(_follow, goals, record["from"]))
        for name, _, goals in _attempts(rules, goal)
    )


def _search(goal: Goal, known: dict[Goal, Proof | None], depth: int) -> Proof | None:
    if goal in known or depth > _MAX_DEPTH:
        return known.get(goal)
    spend(0 if goal.tree.is_number else _WORK_PER_NODE * (_size(goal.tree) + 10))
    known[goal] = None  # so that no proof rests on itself
    for family, rules in _families(goal).items():
        for name, reason, goals in _attempts(rules, goal):
            deeper = depth + (2 if name == "derivative" else 1)  # which can go on for ever
            parts = list(takewhile(bool, (_search(part, known, deeper) for part in goals)))
            if len(parts) == len(goals):
                claim = "is of negative type" if goal.is_negative_type else "is a kernel"
                sentence = "" if goal.tree.is_number else f"{shown(goal.tree)} {claim}: {reason}."
                known[goal] = Proof(f"{family}/{name}", sentence, tuple(filter(None, parts)))
                return known[goal]
    return None


def _size(tree: sp.Expr) -> int:
    return 1 + sum(map(_size, tree.args))


def _families(goal: Goal) -> dict[str, Rules]:
    if goal.tree.is_number:
        return {"constant": _constant}
    if goal.is_negative_type:
        return {"negative-type": _negative_type}
    return {
        "closure": _closure,
        "domain": _on_the_domain,
        "radial": _radial,
        "algebra": _regrouping,
        "inner-product": _of_inner_product,
    }


def _attempts(rules: Rules, goal: Goal) -> Iterator[Attempt]:
    with suppress(*_GIVING_UP):
        yield from rules(goal)


def _constant(goal: Goal) -> Iterator[Attempt]:
    if goal.is_negative_type or sign(goal.tree) >= 0:
        yield "sign", "it is a constant", ()


def _closure(goal: Goal) -> Iterator[Attempt]:
    """The rule that the outermost operation suggests."""
    tree, facts = goal.tree, goal.facts
    if tree == DOT:
        yield "inner-product", "it is an inner product", ()
    if is_rank_one(tree):
        yield "rank-one", "it is f(x)·f(z)", ()
    if tree.is_Add:
        yield "sum", "it is a sum of kernels", goal.kernels(*tree.args)
    if tree.is_Mul:
        yield "product", "it is a product of kernels", goal.kernels(*factors(tree))
    base, power = tree.as_base_exp()
    if base.is_number and sign(base) > 0:
        reason = "it is exp(-ψ) for ψ of negative type (Schoenberg)"
        yield "schoenberg", reason, goal.negative_types(-sp.log(base) * power)
    elif tree.is_Pow and power.is_number:
        if power.is_Integer and power > 0:
            yield "product", "it is a product of kernels", goal.kernels(base)
        if sign(power) < 0 and is_positive(base, facts, by_domain=not power.is_integer):
            reason = "ψ^-a is a mixture of the kernels exp(-t·ψ)"
            yield "negative-power", reason, goal.negative_types(base)
    multiplicative = isinstance(tree, sp.Abs | sp.Pow) and not depends_on(power)
    if multiplicative and is_rank_one(sp.factor(tree.args[0])):
        yield "rank-one", "it is f(x)·f(z)", ()
    small = isinstance(tree, sp.tan) and is_positive(sp.pi / 2 - tree.args[0], facts)
    if small or isinstance(tree, _POWER_SERIES):
        reason = "it is a power series in a kernel, with coefficients >= 0"
        yield "power-series", reason, goal.kernels(*tree.args)
    if isinstance(tree, sp.Min) and is_pair(tree) and follows_from(facts, on_diagonal(tree)):
        yield "overlap", "it is the overlap of the intervals [0, f(x)] and [0, f(z)]", ()
    for least in sp.ordered(tree.atoms(sp.Min)) if tree.is_Add else ():
        if is_pair(least) and (c := sp.cancel((least - tree) / sp.Mul(*least.args))).is_number:
            f = on_diagonal(least)
            if sign(c) > 0 and follows_from(facts, f) and follows_from(facts, 1 - c * f):
                yield "bridge", "it is the covariance of a Brownian bridge at f(x) and f(z)", ()
    if isinstance(tree, Matern) and on_diagonal(tree.args[2]) == 0 and tree.args[1] == 0:
        reason = "a Matérn kernel is a mixture of the kernels exp(-t·ψ)"
        yield "matern", reason, goal.negative_types(tree.args[2])


def _on_the_domain(goal: Goal) -> Iterator[Attempt]:
    """Another formula that has the same values at the points that meet the facts."""
    tree, facts = goal.tree, goal.facts
    reason = "on this domain it equals that"
    for g, relation in facts:
        if relation == "=" and (length := radius(g)) is not None:
            plain = tree.xreplace(dict.fromkeys((DOT_XX, DOT_ZZ), length**2))
            yield "sphere", reason, goal.kernels(plain)
    if not facts:
        return
    both = (*facts, *(Fact(swapped(g), relation) for g, relation in facts))
    for base in sp.ordered({part.as_base_exp()[0] for part in sp.Mul.make_args(tree)}):
        is_radial = base.is_Add and not base.has(sp.Max) and profile_of(base, goal.dimension)
        if is_radial and goal.dimension and goal.dimension <= _MAX_COORDINATES:
            x, z = point("x", goal.dimension), point("z", goal.dimension)
            known = [Fact(at(g, x, z), relation) for g, relation in both]
            if follows_from(known, written_out(at(base, x, z))):
                yield "cut-off", reason, goal.kernels(tree.xreplace({base: sp.Max(0, base)}))


def _regrouping(goal: Goal) -> Iterator[Attempt]:
    """The same formula, with its parts taken together in another way."""
    tree, dimension = goal.tree, goal.dimension
    if (count := rank(tree, dimension)) is not None:
        yield "squares", f"it is a sum of {count} products f(x)·f(z)", ()
    if tree.is_Add or tree.is_Mul:
        parts = factors(tree) if tree.is_Mul else tree.args
        for name, shape in (("finite-part", as_products), ("radial-part", profile_of)):
            group = [part for part in parts if shape(part, dimension) is not None]
            others = [part for part in parts if part not in group]
            if len(group) > 1 and others:
                reason = f"it is a {'sum' if tree.is_Add else 'product'} of kernels"
                yield name, reason, goal.kernels(tree.func(*group), *others)
        by_variables = sp.sift(parts, lambda part: frozenset(part.free_symbols)).values()
        groups = [tree.func(*group) for group in by_variables]
        yield "by-variables", "so is its part in each set of variables", goal.kernels(*groups)
    if tree.has(sp.acos):
        yield "arccosine", "acos = π/2 - asin", goal.kernels(tree.replace(sp.acos, _arccosine))
    if tree.is_polynomial(*ATOMS) and tree.free_symbols <= set(ATOMS):
        plain = sp.expand(tree.subs(DIST2, DOT_XX + DOT_ZZ - 2 * DOT))
        yield "inner-products", "multiply it out", goal.kernels(plain)
    if tree.is_Add and (common := sp.factor_terms(tree)).is_Mul:
        yield "common-factor", "take out a common factor", goal.kernels(common)
    terms = (sp.expand_mul(term, deep=False) for term in sp.Add.make_args(tree))
    yield "distribute", "multiply it out", goal.kernels(sp.Add(*terms))
    if is_nonnegative_constant_at_origin(tree, dimension):
        reason = "it is minus a function of negative type, and a constant >= 0 at z = 0"
        yield "pinned", reason, [Goal(-tree, dimension, (), True)]  # 0 need not meet the facts


def _of_inner_product(goal: Goal) -> Iterator[Attempt]:
    """The theorems on functions of one inner product. They move points, so facts are dropped."""
    tree = goal.tree
    if tree.free_symbols == {DOT} and is_smooth_from_zero(tree):
        start = tree.subs(DOT, 0)
        if start.is_finite and start.is_real and sign(start) >= 0:
            reason = "f(t) = f(0) + t·∫ f'(u·t) du over 0 < u < 1, and f(0) >= 0"
            yield "derivative", reason, [Goal(tree.diff(DOT), goal.dimension)]
    value = sp.Dummy(real=True)
    calls = tree.atoms(sp.Function)
    for inner in sp.ordered(({call.args[-1] for call in calls} | calls) - {tree, *ATOMS}):
        if (outer := tree.xreplace({inner: value})).free_symbols == {value}:
            goals = [*goal.kernels(inner), Goal(outer.subs(value, DOT), None)]
            yield "features", "every kernel is an inner product of features", goals


def _radial(goal: Goal) -> Iterator[Attempt]:
    """The theorems on functions of one distance, on a whole space."""
    found = profile_of(goal.tree, goal.dimension)
    if found is None or not (is_finite_at_zero(found[0]) and peaks_at_zero(found[0])):
        return
    profile, dimension = found
    if why := completely_monotone(profile):
        reason = f"as a function of the squared distance s, {shown(profile)} is continuous at 0"
        yield "completely-monotone", f"{reason} and completely monotone, since {why}", ()
    if dimension is None:
        return
    # A kernel in a higher dimension is one here too.
    for p in range(max(1, dimension - 2), dimension + _HIGHER):
        if (inner := unmixed(profile, sp.Rational(p, 2))) is not None:
            reason = f"in dimension {p + 2} it is an average of that, turned (Matheron's bands)"
            yield f"turning-bands-{p}", reason, [Goal(inner.subs(S, DIST2), p)]
    if (inner := unmixed(profile, sp.S.One)) is not None:
        reason = "it is an average of rescaled copies of that"
        yield "scale-mixture", reason, [Goal(inner.subs(S, DIST2), dimension)]
    profile = profile.subs(S, R**2)
    if why := bounded_mixture(profile, dimension):
        yield "compact-support", why, ()
    # Odd dimensions have simpler transforms.
    for p in dict.fromkeys((dimension, dimension | 1)):
        if (parts := fourier.transform(profile, p)) and fourier.is_nonnegative(*parts):
            reason = f"its Fourier transform in dimension {p}, {shown(parts[1])}, is >= 0"
            yield "bochner", reason, ()


def _negative_type(goal: Goal) -> Iterator[Attempt]:
    tree, types = goal.tree, goal.negative_types
    if tree == DIST2 or isinstance(tree, Norm2):
        yield "distance", "it is a squared distance", ()
    if isinstance(tree, sp.Max) and is_pair(tree):
        yield "max", "2·max(a, b) = a + b + |a - b|", ()
    weight, rest = tree.as_independent(*tree.free_symbols, as_Add=False)
    if weight != 1 and sign(weight) > 0:
        yield "multiple", "it is a positive multiple", types(rest)
    if isinstance(rest, sp.Min) and is_pair(rest) and sign(weight) < 0:
        yield "min", "-2·min(a, b) = |a - b| - a - b", ()
    if isinstance(rest, sp.Add) and sign(weight) < 0:
        yield "distribute", "multiply it out", types(sp.Add(*(weight * t for t in rest.args)))
    if tree.is_Add:
        sides = sp.sift(tree.args, depends_on)
        if sp.expand(sp.Add(*sides["x"]) - swapped(sp.Add(*sides["z"]))) == 0:
            reason = "it is a sum of such terms, and of any g(x) + g(z)"
            yield "sum", reason, types(*sides["xz"])
            yield "mixed-part", reason, types(sp.Add(*sides["xz"]))
    base, power = tree.as_base_exp()
    if isinstance(base, sp.Abs):
        base, power = base.args[0] ** 2, power / 2
    if base != tree and power.is_number and sign(power) > 0 and sign(1 - power) > 0:
        yield "root", "so is ψ^a for ψ >= 0 and 0 < a < 1", types(base)
    if isinstance(tree, sp.log) and is_positive(tree.args[0], goal.facts, by_domain=True):
        yield "log", "so is log ψ for ψ > 0", types(tree.args[0])
    if rank(-tree, goal.dimension, centred=True) is not None:
        yield "squares", "it is g(x) + g(z) less a sum of products f(x)·f(z)", ()
    yield "minus-a-kernel", "it is minus a kernel", goal.kernels(-tree)
    found = profile_of(tree, goal.dimension)
    if found and is_finite_at_zero(found[0]) and has_monotone_slope(found[0]):
        yield "bernstein", "its derivative by the squared distance is completely monotone", ()


def _arccosine(value: sp.Expr) -> sp.Expr:
    return sp.pi / 2 - sp.asin(value)
