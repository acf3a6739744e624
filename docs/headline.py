"""Draws the README's figure from the claims' own measurements: `python docs/headline.py`."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from kernlemma.numerics import theorem_2a, two_points
from kernlemma.numerics._hunt import witness

from kernlemma._reports.figures import save_plots

(fits,) = two_points.overfitting().plots
alphas = [1 + Fraction(k, 8) for k in range(7)]
orders = replace(
    theorem_2a.SIGN_MENDED.sweep(witness("flat-sample"), alphas, decades=(50, 90)).plots[-1],
    title="Theorem 2(a), sign mended, at a flat sample",
    x_label="α, along λ = ε^α",
    y_label="order in ε (higher is a smaller error)",
)
save_plots([fits, orders], Path(__file__).parent / "images" / "headline.png")
