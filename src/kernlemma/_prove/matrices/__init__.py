"""Tactics for matrices, gradients and classes of functions."""

from . import classes, determinants, gradients, gram, identities, norms, spectra

__all__ = ["classes", "determinants", "gradients", "gram", "identities", "norms", "spectra"]
