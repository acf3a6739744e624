"""The colours of a plot's curves, the same in a page and in a figure file."""

from .._base.result import Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")


def colours(plot: Plot) -> list[str]:
    """One for each curve. Labels that agree after their first comma get the same."""
    groups = [curve.label.partition(", ")[2] or curve.label for curve in plot.curves]
    distinct = list(dict.fromkeys(groups))
    return [COLOURS[distinct.index(group) % len(COLOURS)] for group in groups]
