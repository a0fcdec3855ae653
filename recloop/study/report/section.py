"""What a file in sections/ declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recloop.study.report.page import Block
from recloop.study.report.panels import CaptionedFigure
from recloop.study.report.report_data import ReportData

Content = Sequence[CaptionedFigure | Block | None]
"""Figures and blocks, in order. None stands for one that has no meaning in this study."""


@dataclass(frozen=True)
class Section:
    heading: str
    """Empty if the content has headings of its own."""
    place: int
    """Lower comes first."""
    content: Callable[[ReportData], Content]
    """Called inside `styled()`. A section with no content is left out."""
