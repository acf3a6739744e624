"""Measure what the checks catch, on errors seeded in true claims: `python -m trust`."""
