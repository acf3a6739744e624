"""Trusted deciders. Where a step has no cheap certificate, the checker runs one again."""
