"""Sound procedures with no cheap certificate. Importing the package registers their rules."""

from . import cad, series

__all__ = ["cad", "series"]
