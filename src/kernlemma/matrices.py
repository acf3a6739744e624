"""Matrix lemmas for `kernlemma.for_all`: exact random matrices, and certain comparisons."""

from ._measure.spectra import least_singular_value, loewner, norm
from ._measure.strategies import (
    orthogonal,
    orthogonal_to,
    positive_definite,
    positive_semidefinite,
    rectangular,
    scales,
    sizes,
    symmetric,
)
from ._measure.witnesses import arguments

__all__ = [
    "arguments",
    "least_singular_value",
    "loewner",
    "norm",
    "orthogonal",
    "orthogonal_to",
    "positive_definite",
    "positive_semidefinite",
    "rectangular",
    "scales",
    "sizes",
    "symmetric",
]
