"""Limits and orders, by asymptotic expansions whose remainders are certain.

This is trusted code: a certificate's `series` step runs it again. It raises `Inconclusive`
whenever it is unsure. Read `regimes.py` first, then `series.py` and `expansion.py`.
Importing the package adds its rules to the checker.
"""

from . import rules
from .limits import limit, tends_to

__all__ = ["limit", "rules", "tends_to"]
