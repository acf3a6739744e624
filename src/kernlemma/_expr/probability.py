"""Random variables: means, probabilities, independence, and the declarations of laws.

A tree is random if a random symbol stands in it outside every mean. A random fact holds almost
surely, and the checker's scalar rules neither read such facts nor make new ones.
"""

from collections.abc import Callable, Sequence

from .._numbers.intervals import Interval
from .logic import truths
from .shapes import is_matrix, matrix, shape
from .tree import (
    DECLARATIONS,
    REAL,
    TRUTH,
    Declaration,
    Expr,
    Operator,
    Type,
    define,
    make,
    scalars,
)

RANDOM = REAL._replace(random=True)


def _mean_type(x: Expr) -> Type:
    return matrix(*shape(x))


def _covariance_type(x: Expr, y: Expr | None = None) -> Type:
    return matrix(shape(x)[0], shape(y or x)[0])


define(
    Operator(name="E", averages=True, result=_mean_type),
    Operator(name="Var", averages=True, result=scalars),
    Operator(name="Cov", arity=(1, 2), averages=True, result=_covariance_type),
    Operator(
        name="P",
        synonyms=("Pr",),
        averages=True,
        result=lambda event: truths(event) and REAL,
        range=Interval.of(0, 1),
    ),
    Operator(name="independent", arity=(2, 20), averages=True, result=lambda *_: TRUTH),
    Operator(name="is_iid", averages=True, result=lambda *_: TRUTH),
    Operator(name="is_independent", averages=True, result=lambda *_: TRUTH),
)


def _law(name: str, parameters: Sequence[Expr], *ranges: Expr) -> Declaration:
    shapes = [shape(p)[0] for p in parameters if is_matrix(p)]
    type = matrix(shapes[0])._replace(random=True) if shapes else RANDOM
    return type, lambda x: [*ranges, make(f"has_{name}_law", x, *parameters)]


_LAWS: dict[str, Callable[..., Declaration]] = {
    "normal": lambda m, v: _law("normal", [m, v], v >= 0 if is_matrix(v) else v > 0),
    "uniform": lambda a, b: _law("uniform", [a, b], a < b),
    "bernoulli": lambda p: _law("bernoulli", [p], p >= 0, p <= 1),
    "rademacher": lambda: _law("rademacher", []),
    "binomial": lambda n, p: _law("binomial", [n, p], n >= 0, p >= 0, p <= 1),
    "poisson": lambda r: _law("poisson", [r], r > 0),
    "exponential": lambda r: _law("exponential", [r], r > 0),
    "laplace": lambda m, b: _law("laplace", [m, b], b > 0),
    "chi2": lambda k: _law("chi2", [k], k > 0),
    "gamma": lambda shape, rate: _law("gamma", [shape, rate], shape > 0, rate > 0),
    "beta": lambda a, b: _law("beta", [a, b], a > 0, b > 0),
}
define(
    *(
        Operator(
            name=f"has_{name}_law",
            arity=(1, 3),
            averages=True,
            whole=(1,) * (name == "binomial"),
            result=lambda *_: TRUTH,
        )
        for name in _LAWS
    )
)


def _random(of: Declaration = (REAL, lambda _: [])) -> Declaration:
    return of[0]._replace(random=True), of[1]


def _random_sequence(predicate: str, law: Declaration) -> Declaration:
    type, each = DECLARATIONS["sequence"](_random(law))
    return type, lambda x: [make(predicate, x), *each(x)]


DECLARATIONS.update(
    _LAWS,
    random=_random,
    iid=lambda law=(REAL, lambda _: []): _random_sequence("is_iid", law),
    independent=lambda law=(REAL, lambda _: []): _random_sequence("is_independent", law),
)
