"""Whether a formula is a positive semidefinite kernel."""

from .api import kernel as kernel
