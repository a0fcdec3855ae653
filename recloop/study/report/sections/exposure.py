"""How attention is shared among the items."""

import numpy as np
from numpy.typing import NDArray

from recloop.metrics.exposure import lorenz
from recloop.study.report.panels import CaptionedFigure, panels
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Section
from recloop.study.report.style import MUTED

_SHARES = np.linspace(0, 1, 401)
_COUNTS = {"shown": "Share of all showings", "ratings": "Share of all ratings"}


def exposure(study: ReportData) -> CaptionedFigure | None:
    if "shown" not in study.columns_of("items"):  # the two sides have a table only for a plug-in's columns
        return None
    lines: dict[str, dict[int, NDArray]] = {}
    for number, condition in enumerate(study.drawn):
        items = study.rows("items", condition, list(_COUNTS), replication=condition.replications[:1])
        for column, title in _COUNTS.items():
            if items[column].any():
                lines.setdefault(title, {})[number] = lorenz(items[column].to_numpy(), len(_SHARES))
    if not lines:
        return None
    names = [condition.name for condition in study.drawn]
    figure, all_axes = panels(
        list(lines), "Share of items, from the least to the most popular", legend=names, pens=study.pens
    )
    for axes, own in zip(all_axes, lines.values(), strict=True):
        axes.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=1)
        for number, shares in own.items():
            axes.plot(_SHARES, shares, **study.pens[number])
    caption = (
        "Lorenz curves at the end of one replication. On the dashed line all items get the same; the further a curve "
        "sags, the more goes to a few. Ratings include those of the starting history."
    )
    return CaptionedFigure(figure, caption, "Lorenz curves of how often items were shown and rated.", "exposure")


SECTION = Section("Exposure", 40, lambda study: [exposure(study)])
