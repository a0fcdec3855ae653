"""Panels on a figure. Margins are fixed in inches, since an automatic layout would triple the time to draw."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from recloop.study.report.colours import pen
from recloop.study.report.font import WHOLE_FONT
from recloop.study.report.style import styled

_WIDTH = 9.6
_WIDEST_CUT = 4.3  # inches of a panel with its labels: shrunk to a phone, its text is still 10 px high
_OVERHANG = 0.12  # inches by which the last tick's label may pass the end of its axis
_TICK_LABELS = 0.52
_AXIS_LABEL = 0.26  # inches
_LEGEND_LETTER = 0.072
_TITLE_LETTER = 0.078
_LINE = 0.2  # inches


class PanelFigure(Figure):
    """A figure that Jupyter shows without pyplot, and that saves as the report's do."""

    key = ""
    """For the caption: the names that did not fit, in full."""
    cuts: dict[Axes, list[Bbox]]
    """For each panel, the boxes, in inches, that side by side make it readable on its own."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        with io.BytesIO() as buffer:
            self.savefig(buffer, format="png")
            return buffer.getvalue()


@dataclass(frozen=True)
class CaptionedFigure:
    """A figure of the report, before it is saved."""

    figure: PanelFigure
    caption: str
    alt: str
    name: str = ""
    """Of its files."""
    fold: str = ""
    """If given, the figure is folded away under these words."""


@cache
def _glyphs() -> set[str]:
    return set(map(chr, font_manager.get_font(font_manager.findfont(WHOLE_FONT)).get_charmap()))


def shortened(text: str, letters: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= letters else f"{text[: letters // 2]}…{text[letters // 2 + 1 - letters :]}"


def labels(names: Sequence[str], letters: int = 48) -> list[str]:
    """Names that fit. Where that, or the font, would make them hard to tell apart, they are numbered."""
    short = [shortened(name, letters) for name in names]
    if len(set(short)) == len(short) and set("".join(short)) <= _glyphs():
        return short
    drawable = ["".join(letter for letter in name if letter in _glyphs()) for name in names]
    return [shortened(f"[{number}] {name}", letters) for number, name in enumerate(drawable, 1)]


def key_to(names: Sequence[str], letters: int = 48) -> str:
    """A caption's sentence that gives in full the names that `labels` changed."""
    both = zip(labels(names, letters), names, strict=True)
    pairs = [
        f"“{label.split()[0] if label.startswith('[') else label}” is {name}"
        for label, name in both
        if name not in label
    ]
    return f" In full: {'; '.join(pairs)}." if pairs else ""


def panels(
    titles: Sequence[str],
    xlabel: str,
    *,
    legend: Sequence[str] = (),
    pens: Sequence[dict[str, Any]] = (),
    columns: int = 3,
    ylabel: str = "",
    same_scale: bool = False,
    left: float = 0.75,
    right: float = 0.25,
    beside: float = 0,
    height: float = 0,
) -> tuple[PanelFigure, list[Axes]]:
    """A panel for each title, under a legend whose entries take `pens`, or else the arms' pens in turn.

    `beside` is room for text to the right of each panel.
    """
    rows = math.ceil(len(titles) / columns)
    columns = math.ceil(len(titles) / rows)
    height = height or {1: 2.6, 2: 2.2}.get(columns, 1.65)
    gap = (0.25 if same_scale else 0.65) + beside
    right += beside
    overhang = _OVERHANG + beside
    margins_across = left + right + (columns - 1) * gap
    each = min((_WIDTH - margins_across) / columns, max(2.2 - beside, _WIDEST_CUT - left - overhang))
    width = margins_across + columns * each
    entries = labels(legend) if any(legend) else []
    across = max(1, int((width - 0.3) / (max(map(len, entries), default=0) * _LEGEND_LETTER + 0.75)))
    letters = int((each + overhang) / _TITLE_LETTER)
    headings = [textwrap.wrap(title, letters) for title in labels(titles, 2 * letters - 6)]
    extra = _LINE * max(0, max(map(len, headings)) - 1)
    top = 0.35 + extra + (math.ceil(len(entries) / across) * _LINE + 0.1) * bool(entries)
    bottom = 0.52
    title_room = 0.28 + extra
    row_gap = bottom + title_room
    total = top + bottom + rows * height + (rows - 1) * row_gap

    figure = PanelFigure((width, total))
    all_axes = list[Axes]()
    figure.key = key_to(legend) + key_to(titles, 2 * letters - 6)
    figure.cuts = {}
    margins = {"left": left / width, "right": 1 - right / width, "top": 1 - top / total, "bottom": bottom / total}
    grid = figure.add_gridspec(rows, columns, wspace=gap / each, hspace=row_gap / height, **margins)
    for number, heading in enumerate(headings):
        axes = figure.add_subplot(grid[number], sharey=all_axes[0] if same_scale and all_axes else None)
        axes.set_title("\n".join(heading), y=1)  # with y given, matplotlib does not measure the axes to place it
        axes.yaxis.get_offset_text().set_horizontalalignment("right")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=xlabel == "Step"))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_label_coords(0.5, -0.28 / height)
        axes.yaxis.set_label_coords((0.23 - left) / each, 0.5)
        axes.set_xlabel(xlabel)
        axes.set_ylabel("" if number % columns else ylabel)
        axes.tick_params(labelleft=not (same_scale and number % columns))
        all_axes.append(axes)
        box = axes.get_position().transformed(figure.transFigure - figure.dpi_scale_trans)
        if number % columns == 0:
            spans = [(0.0, box.x1 + overhang)]
        elif same_scale:  # it borrows the labels of the first in its row
            spans = [(0.0, left - 0.04), (box.x0 - 0.1, box.x1 + overhang)]
        else:
            spans = [(0.0, _AXIS_LABEL), (box.x0 - _TICK_LABELS, box.x1 + overhang)]
        figure.cuts[axes] = [Bbox.from_extents(x0, box.y0 - bottom, x1, box.y1 + title_room) for x0, x1 in spans]
    if entries:
        handles = [
            Line2D([], [], linewidth=2, **(pens[number] if pens else pen(number))) for number in range(len(entries))
        ]
        # Older matplotlib leaves out of a legend any label that starts with an underscore.
        texts = figure.legend(handles, ["-"] * len(entries), loc="upper center", ncols=across).get_texts()
        for text, entry in zip(texts, entries, strict=True):
            text.set_text(entry)
    return figure, all_axes


def draw_band(axes: Axes, x: Any, level: pd.DataFrame, **line: Any) -> None:
    """A line through the means, and a band where they have intervals."""
    if len(level) == 1:
        line["marker"] = "o"
    axes.plot(x, level["mean"], **line)
    if level["low"].notna().any():
        axes.fill_between(x, level["low"], level["high"], color=line["color"], alpha=0.18, linewidth=0)
