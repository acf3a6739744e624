"""Closed forms and bounds for sums whose terms are given by a formula."""

from .drafts import Draft
from .prover import Prover


def explicit_sums(draft: Draft, how: Prover) -> bool:
    return False
