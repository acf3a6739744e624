"""Slips in a paper that has no marks."""
