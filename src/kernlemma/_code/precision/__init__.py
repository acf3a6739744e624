"""Precision studies: how many digits a computation needs, and where float64 has none."""

from collections.abc import Mapping, Sequence
from os import PathLike
from os.path import isfile
from typing import Any

import sympy as sp

from ..._base.errors import InputError
from ..._expr.statement import pieces
from ..._rkhs.formulas import to_text
from ..._solvers.problem import MAX_DIGITS, Problem
from ..._solvers.solve import as_problem
from .box import ranges_in, read_box
from .code import read_inputs, study_code
from .estimators import Estimator
from .findings import Study
from .formats import Format, format_named
from .grid import Grid, read_grid, shown
from .study import study
from .subjects import Code, FloatCode, Formula, Subject
from .worst import study_formula, study_function

_DEFAULT_DIGITS = 30


def precision(
    subject: Any,
    /,
    *,
    at: Any = None,
    digits: int | None = None,
    estimator: str | None = None,
    reference: Any = None,
    dtype: Any = None,
    over: Any = None,
    assume: str | Sequence[str] = (),
) -> Study:
    """Count the correct digits of a computation, and find the precision that gives `digits`.

    The study that it returns has `rows`, and where they apply a `culprit`, a `worst` input, a
    `rewriting` and a `verdict`.

    Args:
        subject: NumPy code, a formula, a function of mpmath's numbers, or a problem or its file.
        at: The variables, as in `{"x": array, "y": 3}`, `"x = 1e-12"` or
            `["eps = 1e-1 .. 1e-12", "lam = eps^2"]`.
        digits: How many must be right. With `dtype` or `over`, it gives the study a verdict.
        estimator: For a problem, the estimator in place of its own.
        reference: For code that cannot be followed, a formula or an mpmath function to judge it by.
        dtype: "float64", "float32", "float16" or "bfloat16", in which NumPy code is run as written.
        over: A box in which to search for the worst input, as in `{"x": (1e-9, 1)}`.
        assume: Relations that narrow the box.

    Example:
        >>> import kernlemma as kl
        >>> study = kl.precision(lambda x: (1 + x) - 1, at={"x": 1e-5}, dtype="float32")
        >>> study.rows[0].correct_digits, study.culprit.cause
        (2, 'cancellation')
    """
    if over is None and assume:
        raise InputError("facts narrow a box, so they need one: give --over, or over=")
    if dtype is not None or over is not None:
        if reference is not None or estimator is not None or _is_problem(subject):
            raise InputError("a dtype or a box goes with a formula or a NumPy function alone")
        format = format_named("float64" if dtype is None else dtype)
        facts = pieces([assume] if isinstance(assume, str) else list(map(str, assume or ())))
        return _in_format(subject, at, over, facts, format, _checked(digits))
    return study(*prepare(subject, at, digits, estimator, reference))


def _in_format(
    subject: Any, at: Any, over: Any, facts: list[str], format: Format, digits: int | None
) -> Study:
    if isinstance(subject, str | sp.Expr):
        text = subject if isinstance(subject, str) else to_text(subject)
        point, *more = read_grid(at).points
        if more:
            raise InputError("with a dtype or a box, a formula takes ranges from --over, or over=")
        ranges = [*ranges_in(over or {}), *((name, shown(x)) for name, x in point.items())]
        return study_formula(text, read_box(ranges, format), facts, digits)
    if not callable(subject):
        raise InputError(f"expected a formula or a function, not {subject!r}")
    if over is None:
        return study_code(subject, at, format, digits)
    box, (((_, fixed), *others), _) = read_box(ranges_in(over), format), read_inputs(at)
    if others or fixed.keys() & box.names:
        raise InputError("beside a box, at= gives one value to each of the other variables")
    return study_function(subject, box, facts, fixed, digits)


def _checked(digits: int | None) -> int | None:
    if digits is not None and digits not in range(1, MAX_DIGITS + 1):
        raise InputError(f"digits: expected a whole number from 1 to {MAX_DIGITS}, not {digits!r}")
    return digits and int(digits)


def prepare(
    source: Any, at: Any, digits: int | None, estimator: str | None, reference: Any = None
) -> tuple[Subject, Grid, int]:
    wanted, grid = _checked(digits), read_grid(at)
    names = list(grid.points[0])
    if reference is not None and not callable(source):
        raise InputError("a reference goes with a NumPy function only")
    if _is_problem(source):
        problem = as_problem(source, **({"estimator": estimator} if estimator else {}))
        subject = Estimator(problem, names)
        posed = [problem.replace(**point) for point in grid.points]
        points = [
            {name: value for name in subject.variables if (value := getattr(p, name)) is not None}
            for p in posed
        ]
        return subject, Grid(points, grid.swept), wanted or problem.digits
    if estimator is not None:
        raise InputError("an estimator goes with a problem only")
    computed = _computation(source if reference is None else reference, names)
    if reference is not None:
        computed = FloatCode(source, computed, names)
    return computed, grid, wanted or _DEFAULT_DIGITS


def _is_problem(source: Any) -> bool:
    if isinstance(source, str):
        return source.lower().endswith(".toml") or (isfile(source) and not source.isidentifier())
    return isinstance(source, Problem | Mapping | PathLike)


def _computation(source: Any, names: Sequence[str]) -> Subject:
    if isinstance(source, str | sp.Expr):
        return Formula(source, names)
    if callable(source):
        return Code(source, names)
    raise InputError(f"expected a problem, a formula or a function, not {source!r}")
