"""Parts lines of text into the columns of a table."""

import csv
from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import Reading, counted
from recloop.data.tables.header_detection import Layout, comment_pattern, find_layout
from recloop.data.tables.table import CellTable

_TOP_LINES = 500
_BLOCK_LINES = 100_000  # a block at a time, so that Python's strings never hold the whole file


def read_lines(
    source: str, text: Iterator[str], known: Collection[str], reading: Reading, separator: str | None = None
) -> CellTable:
    """A table of two or more columns. `known` holds the plain names by which to recognise its header."""
    top = list(islice(text, _TOP_LINES))
    try:
        layout = find_layout(source, top, known, reading, separator)
    except csv.Error as error:
        raise InputError(f"{source}: cannot be read as a table: {error}") from None
    skipped = list(layout.skipped)
    blocks = []
    numbers = [np.empty(0, np.int64)]
    for rows, lines in _split_blocks(source, chain(top[layout.start :], text), layout, skipped):
        columns, lines = _columns(source, rows, lines, layout, skipped)
        blocks.append(columns)
        numbers.append(lines)
    columns = [pa.chunked_array([block[at] for block in blocks], pa.string()) for at in range(layout.width)]
    return CellTable(source, layout.header, columns, np.concatenate(numbers), "line", reading, sorted(skipped))


def _split_blocks(
    source: str, text: Iterator[str], layout: Layout, skipped: list[int]
) -> Iterator[tuple[pa.Array, NDArray]]:
    """Blocks of rows as lists of cells, with the line on which each row starts. Adds to `skipped`."""
    done = layout.start
    separator = layout.separator
    while block := list(islice(text, _BLOCK_LINES)):
        lines = pa.array(block, pa.string())
        comments = np.flatnonzero(pc.match_substring_regex(lines, comment_pattern(layout.reading))).tolist()
        for at in comments:
            layout.check_comment(source, done + at + 1, block[at])
            skipped.append(done + at + 1)
            block[at] = ""
        if comments:
            lines = pa.array(block, pa.string())
        if separator != "::" and '"' in "".join(block):
            if not _quotes_are_idle(lines, separator):
                rows, numbers, done = _split_quoted(source, block, text, separator, done)
                yield rows, numbers
                continue
            lines = pc.replace_substring(lines, '"', "")
        if separator == "\t":  # hand-edited edge lists have the odd space for a tab
            lines = pc.replace_substring_regex(lines, r"^(\d+) +(\d+\s*)$", "\\1\t\\2")
        if separator == " ":
            rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(lines, separator)
        yield rows, np.arange(len(block)) + done + 1
        done += len(block)


def _quotes_are_idle(lines: pa.Array, separator: str) -> bool:
    """Whether quotation marks only wrap plain cells, as R's do, so that dropping them is safe and quick."""
    cell = f'("[^"{separator}]*"|[^"{separator}]*)'
    idle = pc.match_substring_regex(lines, rf"^{cell}([{separator}]{cell})*\n?$")
    return separator != " " and pc.all(idle).as_py()


def _split_quoted(
    source: str, block: list[str], rest: Iterator[str], separator: str, done: int
) -> tuple[pa.Array, NDArray, int]:
    """Quoted cells may span lines, even beyond the block, and only `csv` says which line a row is on."""
    lines = (" ".join(line.split()) if separator == " " else line.rstrip(" \n") for line in chain(block, rest))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    ends = [0]
    try:
        while ends[-1] < len(block):
            rows.append(tuple(next(reader)))
            ends.append(reader.line_num)
    except csv.Error:
        raise InputError(
            f"{source}, line {done + ends[-1] + 1}: a quotation mark opens a cell but none ends it"
        ) from None
    return pa.array(rows, pa.list_(pa.string())), np.array(ends[:-1]) + done + 1, done + ends[-1]


def _columns(
    source: str, rows: pa.Array, lines: NDArray, layout: Layout, skipped: list[int]
) -> tuple[list[pa.Array], NDArray]:
    """Trim the cells and turn rows into columns, less the blank rows and any repeats of the header."""
    cells = pc.utf8_trim_whitespace(rows.values)
    offsets = rows.offsets.to_numpy()
    starts = offsets[:-1]
    ends = offsets[1:]
    filled = np.concatenate([[0], np.cumsum(pc.binary_length(cells).to_numpy() > 0)])
    used = filled[ends] > filled[starts]
    starts = starts[used]
    ends = ends[used]
    lines = lines[used]
    misfit = (ends - starts < layout.width) | (filled[ends] > filled[np.minimum(starts + layout.width, ends)])
    if misfit.any():
        at = misfit.argmax()
        raise InputError(
            f"{source}, line {lines[at]}: has {counted(ends[at] - starts[at], 'cell')} where "
            f"{'the header has' if layout.header else 'other rows have'} {layout.width} "
            f"(parted by {layout.separator!r}); mend or remove the line"
        )
    columns = [cells.take(starts + at) for at in range(layout.width)]
    if layout.header:
        wanted = np.any([np.asarray(same) for same in map(pc.not_equal, columns, layout.header)], axis=0)
        skipped += lines[~wanted].tolist()
        return [column.filter(wanted) for column in columns], lines[wanted]
    return columns, lines
