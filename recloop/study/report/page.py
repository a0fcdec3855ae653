"""One self-contained HTML page, made of simple blocks. All text is escaped."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
import pandas as pd

from recloop.study.folder.files import write_text
from recloop.study.report.formatting import cell_text
from recloop.study.report.latex import latex_table, write_tables


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Link:
    """To the picture or table of this name on the same page."""

    text: str
    name: str


@dataclass(frozen=True)
class Code:
    text: str


Text = str | list[str | Strong | Link | Code]


def plain(text: Text) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in text)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: Text
    kind: str = "plain"
    """Or "question", "lead", "note" or "warning"."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]
    kind: str = ""
    """Or "answer" or "glossary"."""


@dataclass(frozen=True)
class Picture:
    """Made by `pictures.picture`."""

    png: bytes
    caption: str
    alt: str
    name: str = ""
    narrow: Sequence[bytes] = ()
    """The same figure as one or more PNGs that each fit a phone."""


@dataclass(frozen=True)
class Grid:
    """A table whose first column names the row. Its index is not shown."""

    frame: pd.DataFrame
    caption: str = ""
    name: str = ""
    """If given, the table is also written as LaTeX, to tables/NAME.tex."""

    @property
    def rows(self) -> list[list[Text]]:
        rows = self.frame.itertuples(index=False)
        return [[cell if isinstance(cell, list) else cell_text(cell) for cell in row] for row in rows]

    def as_latex(self) -> str:
        """Without any column of links, which lead nowhere on paper."""
        is_links = self.frame.map(lambda cell: isinstance(cell, list) and Link in map(type, cell)).any().to_numpy()
        printed = Grid(self.frame.loc[:, ~is_links.astype(bool)])
        rows = [[plain(cell) for cell in row] for row in printed.rows]
        return latex_table(list(map(str, printed.frame.columns)), rows, self.caption, self.name)


@dataclass(frozen=True)
class Details:
    """Blocks that stay folded until the reader opens them."""

    summary: str
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Bullets | Picture | Grid | Details


def named_grids(blocks: Sequence[Block]) -> Iterator[Grid]:
    for block in blocks:
        if isinstance(block, Details):
            yield from named_grids(block.blocks)
        elif isinstance(block, Grid) and block.name:
            yield block


def _data_address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _shown_width(png: bytes) -> int:
    """Two thirds of the width in the PNG's header, so that text is the same size in every figure."""
    return int.from_bytes(png[16:20]) * 2 // 3


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"data_address": _data_address, "shown_width": _shown_width, "plain": plain}
    return templates


def render_page(title: str, blocks: Sequence[Block]) -> str:
    return _templates().get_template("page.html").render(title=title, blocks=blocks)


def render_blocks(blocks: Sequence[Block]) -> str:
    """The blocks alone, without the page's style, for a notebook."""
    return _templates().get_template("blocks.html").render(blocks=blocks)


def write_page(path: Path, title: str, blocks: Sequence[Block]) -> None:
    """Write the page, and beside it the LaTeX of its named tables."""
    write_tables(path.parent, {grid.name: grid.as_latex() for grid in named_grids(blocks)})
    write_text(path, render_page(title, blocks))
