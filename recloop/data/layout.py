"""Working out from the top of a text file what parts its cells, and where its header and rows start."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

COMMENT = r"^\s*[#%]"
_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")
# Rows parted by spaces, whose last cells may hold commas or tabs.
_SPACED = re.compile(r"\s*\d+ +\d+(\s+\S|\s*$)")


@dataclass(frozen=True)
class Layout:
    separator: str  # " " stands for any run of blanks
    header: list[str] | None
    start: int  # how many lines lie above the first row
    width: int


def plain(name: str) -> str:
    """A column name without its case, spaces and punctuation: "User ID" is "user_id"."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def find_layout(top: list[str], known: Collection[str]) -> Layout | None:
    """The layout of a file that starts with these lines, if they hold any cells.

    `known` holds the plain names that mark a row as the header.
    """
    content = {at: line for at, line in enumerate(top) if re.search(r"\w", line) and not re.match(COMMENT, line)}
    if not content:
        return None
    separator = _find_separator(list(content.values()))
    rows = {at: split(line, separator) for at, line in content.items()}
    width = _commonest([len(cells) for cells in rows.values()])[0]

    def hits(cells: list[str]) -> int:
        return sum(plain(cell) in known for cell in cells)

    # A title, or notes, may stand above the header; a row that starts with a number is neither.
    first = next((at for at, cells in rows.items() if not _is_title(cells, width)), min(rows))
    above = []
    for at, cells in list(rows.items())[:20]:
        if cells and _NUMBER.fullmatch(cells[0]) and hits(cells) < 2:
            break
        if not _numbered_alike(cells, rows.get(at + 1, [])) and hits(cells) >= (1 if at == first else 2):
            above.append(at)
    if above:
        at = max(above, key=lambda at: hits(rows[at]))
        return Layout(separator, rows[at], at + 1, len(rows[at]))

    below = [cells for at, cells in rows.items() if at > first]
    if _words_over_numbers(rows[first], below):
        return Layout(separator, rows[first], first + 1, len(rows[first]))
    # NumPy and SNAP write the header as a comment.
    for at in reversed(range(first)):
        cells = split(top[at].lstrip("#% \t"), separator)
        if len(cells) == width and hits(cells) >= 2:
            return Layout(separator, cells, first, width)
    return Layout(separator, None, first, max(width, len(rows[first])))


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, less any blank ones at its end."""
    if separator == "::":
        cells = line.split(separator)
    else:
        line = " ".join(line.split()) if separator == " " else line.rstrip()
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_separator(lines: list[str]) -> str:
    def rows_parted_alike(separator: str) -> int:
        widths = [len(split(line, separator)) for line in lines]
        return _commonest([width for width in widths if width > 1] or [0])[1] * (max(widths) > 1)

    # Ties go to the earlier one: semicolons come with decimal commas, and commas with bars among genres.
    best = max(("::", "\t", ";", ",", "|"), key=rows_parted_alike)
    if 2 * sum(bool(_SPACED.match(line)) for line in lines) > len(lines):
        return " "
    parted = sum(best in line for line in lines)
    return best if 2 * parted >= len(lines) or best in lines[-1] else " "


def _commonest(widths: list[int]) -> tuple[int, int]:
    return max(Counter(widths).items(), key=lambda pair: (pair[1], pair[0]))


def _is_title(cells: list[str], width: int) -> bool:
    """One cell where rows have more, or words alone that do not fit the columns."""
    if len(cells) == 1:
        return width > 1 and not cells[0][:1].isdigit()
    return len(cells) > width and not any(re.search(r"\d", cell) for cell in cells[:2])


def _numbered_alike(cells: list[str], following: list[str]) -> bool:
    """Whether "user1,user2" is a row like the "user1,user3" after it, rather than a header."""
    ours, theirs = ([re.sub(r"\d+", "0", cell) for cell in row[:2]] for row in (cells, following))
    return ours == theirs and "0" in "".join(ours)


def _words_over_numbers(cells: list[str], below: list[list[str]]) -> bool:
    if not below or any(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    return any(
        2 * sum(len(row) > at and bool(_NUMBER.fullmatch(row[at])) for row in below) > len(below)
        for at in range(len(cells))
    )
