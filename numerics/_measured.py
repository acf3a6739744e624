"""Comparisons of solvers' outputs. They are evidence, so the best that they give is `supported`."""

from typing import Any

import mpmath

import kernlemma as kl

# Every measured value has more digits than these; a closer call than this is left open.
DIGITS = 8


def less(left: Any, right: Any, what: str) -> kl.Result:
    """The statement `what`, which says that left < right."""
    left, right = mpmath.mpmathify(left), mpmath.mpmathify(right)
    shown = {"left": mpmath.nstr(left, DIGITS), "right": mpmath.nstr(right, DIGITS)}
    evidence = (f"{what}: {shown['left']} against {shown['right']}",)
    margin = 10.0**-DIGITS * max(abs(left), abs(right))
    if right - left > margin:
        return kl.Result(verdict="supported", basis="measured", evidence=evidence)
    if left - right > margin:
        return kl.Result(verdict="refuted", basis="measured", evidence=evidence, witness=shown)
    return kl.Result(verdict="inconclusive", evidence=(*evidence, "too close to call"))


def close(value: Any, target: Any, tolerance: float, what: str) -> kl.Result:
    """The statement `what`, which says that value is within a relative tolerance of target."""
    value, target = mpmath.mpmathify(value), mpmath.mpmathify(target)
    shown = {"value": mpmath.nstr(value, DIGITS), "target": mpmath.nstr(target, DIGITS)}
    evidence = (f"{what}: {shown['value']} against {shown['target']}, to within {tolerance:g}",)
    if abs(value - target) <= tolerance * abs(target):
        return kl.Result(verdict="supported", basis="measured", evidence=evidence)
    return kl.Result(verdict="refuted", basis="measured", evidence=evidence, witness=shown)
