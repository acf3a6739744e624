"""Draws the README's figure from two claims' own plots: `python docs/headline.py`."""

from dataclasses import replace
from pathlib import Path

from kernlemma._ledger.discovery import load
from kernlemma._reports.figures import save_plots

claims = load(None)
(fits,) = claims["theorem-3/overfitting"]().plots
orders = replace(
    claims["theorem-1a/corrected"]().plots[-1],
    title="Theorem 1(a), corrected, on the quadratic kernel",
    x_label="α, along λ = ε^α",
    y_label="order in ε (higher is a smaller error)",
)
save_plots([fits, orders], Path(__file__).parent / "images" / "headline.png")
