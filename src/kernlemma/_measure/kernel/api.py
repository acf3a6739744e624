"""The public check: a quick search, a proof, and then a thorough search."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import sympy as sp

from ..._base.errors import Inconclusive, InputError, Undecided
from ..._base.result import Result, Step, Table, inconclusive
from ..._base.settings import checked_seconds
from ..._base.workers import call_with_deadline
from ..._rkhs.kernel import Kernel, checked_dimension
from ..._rkhs.smoothness import smoothness
from ..._rkhs.variables import distances, with_distances
from . import fourier
from .domain import Domain
from .replay import follows
from .rules import prove
from .search import Search
from .shapes import shown
from .signs import evidently_nonnegative, evidently_nonzero

_SHARE = 0.25  # of the time limit, for each description; no verdict rests on those
_QUICK, _THOROUGH = 100_000, 500_000  # units of work
_SMOOTHNESS = (
    "no tangents: enough for ridge regression, the exact estimators and the SVM, but not for the "
    "linearisations, the limit formulas or the theorems on small perturbations",
    "tangents of order 1: enough for the linearisations and the limit formulas, but not for the "
    "theorems on their rates, which need order 2",
)
_ENOUGH = "enough for every estimator, and for the theorems on small perturbations"


def kernel(
    formula: Any, *, dim: int = 1, assume: str | Sequence[str] = (), time_limit: float | None = None
) -> Result:
    """Whether a formula is symmetric and positive semidefinite on ℝ^dim.

    Points where the formula is undefined are left out, and listed in the result's `conditions`.

    Args:
        formula: Text in the points x and z, a SymPy expression, a `Kernel` or one of scikit-learn.
        dim: The number of coordinates of a point.
        assume: Conditions that both points meet, such as `"0 <= x <= 1"` or `"norm(x) = 1"`.
        time_limit: Seconds for each stage, after which the verdict is `inconclusive`.

    Example:
        >>> import kernlemma as kl
        >>> kl.kernel("min(x, z)").verdict, kl.kernel("min(x, z)", assume="x >= 0").verdict
        ('refuted', 'proved')
    """
    seconds, texts = checked_seconds(time_limit), [assume] if isinstance(assume, str) else assume
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise InputError('assume is text, such as "x >= 0", or a list of such texts')
    posed = Kernel(formula), Domain(texts, checked_dimension(dim))
    posed[0]._require_dimension(dim)
    try:
        result = call_with_deadline(_first_look, *posed, seconds=seconds)
        if result.verdict != "refuted":
            result = _decided(*posed, seconds)
    except Inconclusive as error:
        return inconclusive(str(error))
    conditions = (f"x and z are points of ℝ^{dim}", *texts, *_domain(posed[0], dim))
    result = replace(result, conditions=conditions)
    return _described(result, posed[0], posed[1], _SHARE * seconds)


def _decided(kernel: Kernel, domain: Domain, seconds: float) -> Result:
    try:
        proved = call_with_deadline(_proved, kernel, domain, seconds=seconds)
    except Inconclusive:
        # More time could have led to a proof, but never have stopped a refutation.
        found = call_with_deadline(_searched, kernel, domain, seconds=seconds)
        if found.verdict != "refuted":
            raise
        return found
    return proved or call_with_deadline(_searched, kernel, domain, seconds=seconds)


def _first_look(kernel: Kernel, domain: Domain) -> Result:
    search = Search(kernel, domain)
    if search.find_example() is None:
        if domain.facts:
            raise Inconclusive("no point was found that meets the assumptions and has a value")
        raise InputError("the kernel has no real value at any of the points that were tried")
    found = None if kernel._known_positive else search.refutation(search.point_sets.quick(), _QUICK)
    return inconclusive("") if found is None else _certified(found, kernel, domain)


def _proved(kernel: Kernel, domain: Domain) -> Result | None:
    if (proof := prove(kernel, domain)) is None:
        return None
    where = "on this domain" if domain.facts else f"on ℝ^{domain.dimension}"
    where += ", wherever it is defined" * any(_domain(kernel, domain.dimension))
    result = Result(
        verdict="proved",
        basis="exact",
        evidence=(f"It is a positive semidefinite kernel {where}.",),
        steps=tuple(map(Step, proof.sentences() or ["A constant >= 0 is a kernel."])),
        certificate=proof.record() | {"example": Search(kernel, domain).find_example()},
    )
    return _certified(result, kernel, domain)


def _searched(kernel: Kernel, domain: Domain) -> Result:
    search = Search(kernel, domain)
    sets, digits = search.point_sets, search.point_sets.digits
    if (found := search.refutation(chain(sets.quick(), sets.thorough()), _THOROUGH)) is not None:
        return _certified(found, kernel, domain)
    tried = (
        f"No negative quadratic form was found on {search.sets} sets of up to {search.largest} "
        f"points: clusters at {digits} digits or more; lattices and scattered points in float64."
    )
    # For violations that would take more points than can be listed.
    if radial := fourier.whole_space_profile(kernel, domain):
        if refutation := fourier.refutation(*radial, digits):
            reason = "Its Fourier transform is negative somewhere, which Bochner's theorem forbids."
            result = Result(
                verdict="refuted",
                basis="enclosure",
                evidence=(reason, tried),
                certificate=refutation[0],
                witness=refutation[1],
            )
            return _certified(result, kernel, domain)
        if frequency := fourier.suspect_frequency(*radial, search.length):
            return inconclusive(tried).noting(
                "It is probably no kernel: by quadrature, its Fourier transform is negative near "
                f"the frequency {frequency:.2g}."
            )
    if search.largest < 8:
        return inconclusive("The formula could be evaluated at too few points.")
    return Result(verdict="supported", basis="measured", evidence=(tried, "No proof was found."))


def _certified(proposed: Result, kernel: Kernel, domain: Domain) -> Result:
    """The verdict once its proof, which stands in for the certificate so far, is replayed."""
    proof: Mapping[str, Any] = proposed.certificate or {}
    try:
        trusts = follows(kernel, domain, proposed.verdict, proof)
    except (ValueError, Undecided) as error:
        return inconclusive(f"It seems to be {proposed.verdict}, but {error}.")
    with suppress(InputError):
        reread = Kernel(str(kernel))
        if reread == kernel and {*reread._radicands} == {*kernel._radicands}:
            statement = f"is_kernel({kernel}, {domain.dimension})"
            text = {"statement": statement, "let": [], "assume": list(domain.assume)}
            certificate = {"verdict": proposed.verdict, **text, "proof": proof}
            return replace(proposed, certificate=certificate, trusts=trusts)
    note = "It was checked, but has no certificate: the formula cannot be read back from text."
    return replace(proposed, evidence=(*proposed.evidence, note), certificate=None, trusts=trusts)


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


def _described(result: Result, kernel: Kernel, domain: Domain, seconds: float) -> Result:
    """With the smoothness and, on the line, the spectrum of Mercer's integral operator."""
    try:
        order, is_sharp = call_with_deadline(
            smoothness, kernel._formula, domain.dimension, seconds=seconds
        )
        result = replace(result, smoothness=_in_words(order, is_sharp, bool(result)))
    except Inconclusive as error:
        result = replace(result, smoothness=f"unknown: {error}")
    with suppress(InputError, Inconclusive):
        if domain.dimension == 1 and not domain.facts:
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
