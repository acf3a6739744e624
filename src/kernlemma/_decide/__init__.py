"""The public checks of statements. Importing the package fills the tables of rules and tactics."""

from .. import _checker, _procedures, _prove  # noqa: F401
from .._search import laws, limits, scalars  # noqa: F401
from . import calculus, matrices, orders, probability, sums  # noqa: F401
