"""The public checks of statements. Importing the package fills the tables of rules and tactics."""

from .. import _checker, _prove  # noqa: F401
from .. import _procedures  # noqa: F401
from .._search import scalars  # noqa: F401
