"""Decide a rate for a formula exactly, by expanding it in every regime near the limit."""
