"""Rates by values: of a function, and beside the exact argument for a formula."""
