"""Checks of users' NumPy code: against its formula, and for its lost digits."""
