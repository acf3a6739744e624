"""Verify theorems symbolically and numerically.

The public interface is the names in `__all__` and the modules `matrices` and `estimators`. Each
name is imported on first use, so that the command line and the pytest plugin start without SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._base.errors import Inconclusive as Inconclusive
    from ._base.errors import InputError as InputError
    from ._base.result import Curve as Curve
    from ._base.result import Plot as Plot
    from ._base.result import Result as Result
    from ._base.result import Step as Step
    from ._base.result import Table as Table
    from ._base.result import all_of as all_of
    from ._base.result import any_of as any_of
    from ._code.agrees import agrees as agrees
    from ._code.precision import precision as precision
    from ._decide.api import check as check
    from ._decide.api import derivation as derivation
    from ._decide.api import identity as identity
    from ._decide.rates import rate as rate
    from ._ledger.claim import claim as claim
    from ._measure.kernel import kernel as kernel
    from ._measure.properties import for_all as for_all
    from ._measure.sampling import expectation as expectation
    from ._measure.sampling import probability as probability
    from ._paper.reproduce import reproduce as reproduce
    from ._rkhs.function import Function as Function
    from ._rkhs.kernel import Kernel as Kernel
    from ._solvers.problem import Problem as Problem
    from ._solvers.solve import Solution as Solution
    from ._solvers.solve import fit as fit
    from ._solvers.solve import solve as solve

_HOMES = {
    "Inconclusive": "_base.errors",
    "InputError": "_base.errors",
    "Curve": "_base.result",
    "Plot": "_base.result",
    "Result": "_base.result",
    "Step": "_base.result",
    "Table": "_base.result",
    "all_of": "_base.result",
    "any_of": "_base.result",
    "claim": "_ledger.claim",
    "rate": "_decide.rates",
    "check": "_decide.api",
    "identity": "_decide.api",
    "derivation": "_decide.api",
    "for_all": "_measure.properties",
    "expectation": "_measure.sampling",
    "probability": "_measure.sampling",
    "Kernel": "_rkhs.kernel",
    "Function": "_rkhs.function",
    "Problem": "_solvers.problem",
    "Solution": "_solvers.solve",
    "fit": "_solvers.solve",
    "solve": "_solvers.solve",
    "reproduce": "_paper.reproduce",
    "kernel": "_measure.kernel",
    "agrees": "_code.agrees",
    "precision": "_code.precision",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernlemma' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
