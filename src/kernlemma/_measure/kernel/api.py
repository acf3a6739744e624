"""The public check: a quick search, a proof, and then a thorough search."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import sympy as sp

from ..._base.errors import Inconclusive, InputError
from ..._base.result import Result, Step, Table, inconclusive
from ..._base.settings import checked_seconds
from ..._base.workers import call_with_deadline
from ..._rkhs.kernel import Kernel, checked_dimension
from ..._rkhs.smoothness import smoothness
from ..._rkhs.variables import DIST2, distances, point, with_distances
from . import fourier
from .rules import Prover
from .search import Search
from .shapes import R, S, profile_of, shown
from .signs import evidently_nonnegative, evidently_nonzero

# The proof and each description get this share of the time limit, so that the search has its turn.
_SHARE = 0.25
_QUICK, _THOROUGH = 1, 4  # seconds of processor time
_SMOOTHNESS = (
    "no tangents: enough for ridge regression, the exact estimators and the SVM, but not for the "
    "linearisations, the limit formulas or the theorems on small perturbations",
    "tangents of order 1: enough for the linearisations and the limit formulas, but not for the "
    "theorems on their rates, which need order 2",
)
_ENOUGH = "enough for every estimator, and for the theorems on small perturbations"


def kernel(formula: Any, *, dim: int = 1, time_limit: float | None = None) -> Result:
    """Whether a formula is symmetric and positive semidefinite on ℝ^dim.

    `formula` is text, a SymPy expression or a `Kernel`. Points where it is undefined are left out,
    and listed in the result's `conditions`. No stage runs for more than `time_limit` seconds.
    """
    seconds = checked_seconds(time_limit)
    posed = Kernel(formula), checked_dimension(dim)
    try:
        result = call_with_deadline(_first_look, *posed, seconds=seconds)
        if result.verdict != "refuted":
            proof: Result | None = None
            notes: tuple[str, ...] = ()
            try:
                proof = call_with_deadline(_proved, *posed, seconds=_SHARE * seconds)
            except Inconclusive:
                notes = ("The search for a proof ran out of time.",)
            found = proof or call_with_deadline(_searched, *posed, seconds=seconds)
            result = replace(found, conditions=result.conditions, evidence=found.evidence + notes)
    except Inconclusive as error:
        return inconclusive(str(error))
    return _described(result, *posed, _SHARE * seconds)


def _first_look(kernel: Kernel, dimension: int) -> Result:
    search = Search(kernel, dimension)
    found = search.refutation(search.designs.quick(), 0 if kernel._known_positive else _QUICK)
    if not search.tally.sets:
        found = search.refutation(search.designs.thorough(), 0)
    if not search.tally.sets:
        raise InputError("the kernel has no real value at any of the points that were tried")
    conditions = (f"x and z are points of ℝ^{dimension}", *_domain(kernel, dimension))
    return replace(inconclusive("") if found is None else found, conditions=conditions)


def _proved(kernel: Kernel, dimension: int) -> Result | None:
    steps = Prover(dimension).kernel(with_distances(kernel._formula, dimension))
    if steps is None and kernel._known_positive:
        steps = [f"{kernel} is built from known kernels by sums, products, limits and pull-backs."]
    if steps is None:
        return None
    where = "wherever it is defined" if any(_domain(kernel, dimension)) else f"on ℝ^{dimension}"
    return Result(
        verdict="proved",
        basis="exact",
        evidence=(f"It is a positive semidefinite kernel {where}.",),
        steps=tuple(map(Step, steps or ["A constant >= 0 is a kernel."])),
    )


def _searched(kernel: Kernel, dimension: int) -> Result:
    search = Search(kernel, dimension)
    designs = chain(search.designs.quick(), search.designs.thorough())
    if (found := search.refutation(designs, _THOROUGH)) is not None:
        return found
    tried = (
        f"No negative quadratic form was found on {search.tally.sets} sets of up to "
        f"{search.tally.largest} points: clusters at {search.designs.digits} digits or more, "
        "and lattices and scattered points in float64."
    )
    formula = with_distances(kernel._formula, dimension)
    radial = profile_of(formula, dimension)
    if radial and radial[1] and not kernel._radicands and _spans_space(formula, dimension):
        doubt = _by_transform(radial[0].subs(S, R**2), radial[1], search)
        if doubt is not None:
            return replace(doubt, evidence=(*doubt.evidence, tried))
    if search.tally.largest < 8:
        return inconclusive("The formula could be evaluated at too few points.")
    return Result(verdict="supported", basis="measured", evidence=(tried, "No proof was found."))


def _spans_space(formula: sp.Expr, dimension: int) -> bool:
    """Bochner's condition is necessary on a whole space, not on the image of a map such as sin."""
    gaps = {x - z for x, z in zip(point("x", dimension), point("z", dimension), strict=True)}
    return all(
        set(distance.args) <= gaps and len(set(distance.args)) == len(distance.args)
        for distance in set(distances(formula)) - {DIST2}
    )


def _by_transform(profile: sp.Expr, dimension: int, search: Search) -> Result | None:
    """For violations that would take more points than can be listed."""
    if witness := fourier.negative_value(profile, dimension, search.designs.digits):
        evidence = (
            "Its Fourier transform is negative somewhere, which Bochner's theorem forbids.",
        )
        return Result(verdict="refuted", basis="enclosure", evidence=evidence, witness=witness)
    if frequency := fourier.suspect_frequency(profile, dimension, search.length):
        return inconclusive(
            f"It is probably no kernel: by quadrature, its Fourier transform is negative near the "
            f"frequency {frequency:.2g}."
        )
    return None


def _domain(kernel: Kernel, dimension: int) -> Iterator[str]:
    """What must hold for the formula to have a value, unless it evidently does where x != z."""
    formula = with_distances(kernel._formula, dimension)
    apart = {distance: sp.Dummy(positive=True) for distance in distances(formula)}
    needs = {(with_distances(g, dimension), ">=") for g in kernel._radicands}
    needs |= {(power.base, "!=") for power in formula.atoms(sp.Pow) if power.exp.is_negative}
    needs |= {(log.args[0], "!=") for log in formula.atoms(sp.log)}
    needs |= {(1 - call.args[0] ** 2, "!=") for call in formula.atoms(sp.atanh)}
    needs |= {(sp.cos(call.args[0]), "!=") for call in formula.atoms(sp.tan)}
    for g, relation in sorted(needs, key=str):
        plain = g.xreplace(apart)
        if not (evidently_nonnegative if relation == ">=" else evidently_nonzero)(plain):
            yield f"{shown(g)} {relation} 0"
    for call in sp.ordered(formula.atoms(sp.gamma)):
        if not call.args[0].xreplace(apart).is_positive:
            yield f"{shown(call.args[0])} is not 0, -1, -2, ..."


def _described(result: Result, kernel: Kernel, dimension: int, seconds: float) -> Result:
    """With the smoothness and, on the line, the spectrum of Mercer's integral operator."""
    try:
        order, is_sharp = call_with_deadline(
            smoothness, kernel._formula, dimension, seconds=seconds
        )
        result = replace(result, smoothness=_in_words(order, is_sharp, bool(result)))
    except Inconclusive as error:
        result = replace(result, smoothness=f"unknown: {error}")
    with suppress(InputError, Inconclusive):
        if dimension == 1:
            result = replace(result, tables=call_with_deadline(_spectrum, kernel, seconds=seconds))
    return result


def _in_words(order: float, is_sharp: bool, holds: bool) -> str:
    if order == math.inf:
        text = f"infinite: {_ENOUGH}"
    elif order >= 2:
        text = f"tangents of order {order}{'' if is_sharp else ' at least'}: {_ENOUGH}"
    else:
        text = _SMOOTHNESS[int(order)]
        text += "" if is_sharp else "; away from its kinks there may be more"
    return text if holds else "at x = z, " + text.split(":")[0]


def _spectrum(kernel: Kernel) -> tuple[Table, ...]:
    if not (values := kernel.spectrum(-1, 1)):
        return ()
    ends = dict.fromkeys([*range(min(5, len(values))), len(values) - 1])
    rows = tuple((str(k + 1), repr(values[k])) for k in ends)
    return (Table("The integral operator on [-1, 1], as measured", ("k", "eigenvalue"), rows),)
