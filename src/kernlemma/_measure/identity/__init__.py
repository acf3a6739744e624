"""Identities, inequalities and chains of them: an exact proof, or a certified counterexample."""

from .api import derivation, identity

__all__ = ["derivation", "identity"]
