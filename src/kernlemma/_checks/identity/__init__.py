"""Identities, inequalities and chains of them."""
