"""The layout that the papers' figures share. Call these inside `styled()`."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure

WIDTH = 9.0


def panels(rows: int, columns: int, height: float, width: float = WIDTH, **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def legend_below(figure: Figure, columns: int) -> None:
    """One legend for all the panels, with each label once."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    legend = figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)
    for handle in filter(None, legend.legend_handles):
        handle.set_alpha(1)
