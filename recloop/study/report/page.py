"""One self-contained HTML page, made of simple blocks. All text is escaped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from pathlib import Path

import jinja2
import pandas as pd

from recloop.study.files import write_text


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: str = "plain"
    """Or "lead", "note" or "warning"."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str
    alt: str

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def width(self) -> int:
        """Two thirds of the width in the PNG's header, so that text is the same size in every figure."""
        return int.from_bytes(self.png[16:20]) * 2 // 3


@dataclass(frozen=True)
class Grid:
    """A table. Its index is not shown."""

    frame: pd.DataFrame
    caption: str = ""

    @property
    def rows(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.frame.itertuples(index=False)]


@dataclass(frozen=True)
class Details:
    """Blocks that stay folded until the reader opens them."""

    summary: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Bullets | Picture | Grid | Details


def cell_text(cell: object) -> str:
    """Numbers get three significant digits, or all of their whole part. A missing value is blank."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return str(cell)
    value = float(cell) + 0.0
    whole = isinstance(cell, Integral) or 999.5 <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else f"{value:.3g}").replace("-", "−")


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def render_page(title: str, blocks: Sequence[Block]) -> str:
    return _templates().get_template("page.html").render(title=title, blocks=blocks)


def render_blocks(blocks: Sequence[Block]) -> str:
    """The blocks alone, without the page's style, for a notebook."""
    return _templates().get_template("blocks.html").render(blocks=blocks)


def write_page(path: Path, title: str, blocks: Sequence[Block]) -> None:
    write_text(path, render_page(title, blocks))
