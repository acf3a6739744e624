"""What the claims on Marca's slides share."""

from dataclasses import replace

import sympy as sp

import kernlemma as kl


def vector(name: str, size: int) -> sp.Matrix:
    return sp.Matrix(sp.symbols(f"{name}1:{size + 1}", real=True))


def within(scope: str, parts: dict[str, kl.Result]) -> kl.Result:
    """Every part holds, in the scope stated."""
    result = kl.all_of(parts)
    return replace(result, conditions=(scope, *result.conditions), closed_form=None)
