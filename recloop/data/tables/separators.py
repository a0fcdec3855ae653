"""What parts the cells of a text file, and the columns that this gives."""

import csv
import re
from collections import Counter

from recloop.data.tables.cells import is_number

# Rows parted by spaces, whose last cells may hold commas or tabs.
_SPACED = re.compile(r"\s*\d+ +\d+(\s+\S|\s*$)")
_SAMPLE = 20  # cells of each column


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, less any blank ones at its end."""
    cells = _cells(line, separator)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _cells(line: str, separator: str) -> list[str]:
    if separator == "::":
        return [cell.strip() for cell in line.split(separator)]
    line = " ".join(line.split()) if separator == " " else line.rstrip(" \r\n")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def numeric_columns(lines: list[str], separator: str) -> list[bool]:
    """For each column of the usual row, up to the last that holds anything, whether it mostly holds numbers."""
    rows = [_cells(line, separator) for line in lines]
    width = _commonest([len(cells) for cells in rows if len(cells) > 1] or [1])[0]
    columns = list(zip(*(cells for cells in rows if len(cells) == width), strict=True))
    while len(columns) > 1 and not any(columns[-1]):
        columns.pop()
    samples = [[cell for cell in column[1:] or column if cell][-_SAMPLE:] for column in columns]
    return [2 * sum(bool(is_number(cell)) for cell in sample) > len(sample) for sample in samples]


def find_separator(lines: list[str]) -> str:
    def rows_parted_alike(separator: str) -> int:
        widths = [len(split(line, separator)) for line in lines]
        return _commonest([width for width in widths if width > 1] or [0])[1] * (max(widths) > 1)

    if 2 * sum(bool(_SPACED.match(line)) for line in lines) > len(lines):
        return " "
    # Ties go to the earlier one: semicolons come with decimal commas, and commas with bars among genres.
    best = max(("::", "\t", ";", ",", "|"), key=rows_parted_alike)
    parted = sum(best in line for line in lines)
    return best if 2 * parted >= len(lines) or best in lines[-1] else " "


def _commonest(widths: list[int]) -> tuple[int, int]:
    """The commonest width and how often it occurs. Among equals the later wins, as titles come first."""
    return Counter(reversed(widths)).most_common(1)[0]
