"""Verify theorems symbolically and numerically.

The public interface is the names in `__all__` and the modules `matrices` and `estimators`. Each
name is imported on first use, so that the command line and the pytest plugin start without SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._base.errors import Inconclusive as Inconclusive
    from ._base.errors import InputError as InputError
    from ._checks.identity import derivation as derivation
    from ._checks.identity import identity as identity
    from ._checks.kernel import kernel as kernel
    from ._checks.precision import precision as precision
    from ._checks.properties import for_all as for_all
    from ._checks.rate import rate as rate
    from ._checks.result import Curve as Curve
    from ._checks.result import Plot as Plot
    from ._checks.result import Result as Result
    from ._checks.result import Step as Step
    from ._checks.result import Table as Table
    from ._checks.result import all_of as all_of
    from ._checks.result import any_of as any_of
    from ._checks.sampling import expectation as expectation
    from ._checks.sampling import probability as probability
    from ._claims.claim import claim as claim
    from ._experiments.reproduce import reproduce as reproduce
    from ._rkhs.function import Function as Function
    from ._rkhs.kernel import Kernel as Kernel
    from ._solvers.problem import Problem as Problem
    from ._solvers.solve import Solution as Solution
    from ._solvers.solve import fit as fit
    from ._solvers.solve import solve as solve

_HOMES = {
    "Inconclusive": "_base.errors",
    "InputError": "_base.errors",
    "Curve": "_checks.result",
    "Plot": "_checks.result",
    "Result": "_checks.result",
    "Step": "_checks.result",
    "Table": "_checks.result",
    "all_of": "_checks.result",
    "any_of": "_checks.result",
    "claim": "_claims.claim",
    "rate": "_checks.rate",
    "identity": "_checks.identity",
    "derivation": "_checks.identity",
    "for_all": "_checks.properties",
    "expectation": "_checks.sampling",
    "probability": "_checks.sampling",
    "Kernel": "_rkhs.kernel",
    "Function": "_rkhs.function",
    "Problem": "_solvers.problem",
    "Solution": "_solvers.solve",
    "fit": "_solvers.solve",
    "solve": "_solvers.solve",
    "reproduce": "_experiments.reproduce",
    "kernel": "_checks.kernel",
    "precision": "_checks.precision",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernlemma' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
