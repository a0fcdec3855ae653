"""Working out from the top of a text file where its header and rows start.

One rule governs it: a line is skipped only if it cannot be a row. If it could be either, the user is asked.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from recloop.core.errors import InputError
from recloop.data.files import Reading, some
from recloop.data.tables.cells import GAP, is_number
from recloop.data.tables.column_names import SUMMARY, plain, shape
from recloop.data.tables.separators import find_separator, numeric_columns, split
from recloop.data.tables.table import header_question, numbers_its_columns

_MARKED = r"^\s*[#%]"
_REMARK = r"^\s*[#%]+(\s|$|\w+: )"  # no id looks like this
_HAS_CONTENT = re.compile(r"\w|[^\x00-\x7f\s]")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_HEADER_WITHIN = 20  # rows

Rows = dict[int, list[str]]
"""The cells of each line, by its position in the file."""


@dataclass(frozen=True)
class Layout:
    separator: str  # " " stands for any run of blanks
    numeric: list[bool]  # for each column, whether it mostly holds numbers
    reading: Reading
    header: list[str] | None = None
    start: int = 0  # how many lines lie above the first row
    skipped: tuple[int, ...] = ()  # the numbers of those that are titles or comments

    @property
    def width(self) -> int:
        return len(self.header or self.numeric)

    def could_be_row(self, cells: list[str]) -> bool:
        """Whether there is a cell for each column, with numbers where the rows have numbers."""
        if len(cells) != len(self.numeric):
            return False
        return all(is_number(cell) for cell, numeric in zip(cells, self.numeric, strict=True) if numeric)

    def check_comment(self, source: str, number: int, line: str) -> None:
        """A line such as "#python,java" may be a row with a hashtag as well as a comment."""
        if self.reading.comments is not None or re.match(_REMARK, line):
            return
        first, *others = split(line, self.separator)
        if _SPREADSHEET_ERROR.fullmatch(first) or self.could_be_row([first[1:], *others]):
            key = self.reading.key("comments")
            raise InputError(
                f"{source}, line {number}: {some([first])} may start a comment or a row; "
                f"set `{key}` = false if such lines are rows, or `{key}` = true to skip them"
            )


def comment_pattern(reading: Reading) -> str:
    return _REMARK if reading.comments is False else _MARKED


def find_layout(source: str, top: list[str], known: Collection[str], reading: Reading, separator: str | None) -> Layout:
    """The layout of a file that starts with these lines. `known` holds the plain names that mark a header."""
    filled = {at: line for at, line in enumerate(top) if _HAS_CONTENT.search(line)}
    content = {at: line for at, line in filled.items() if not re.match(comment_pattern(reading), line)}
    if not content:
        advice = f"; if its rows start with # or %, set `{reading.key('comments')}` = false" if filled else ""
        raise InputError(f"{source}: is empty, or holds only comments{advice}")
    separator = separator or find_separator(list(content.values()))
    rows = {at: split(line, separator) for at, line in content.items()}
    layout = Layout(separator, numeric_columns(list(content.values()), separator), reading)
    opening = min(rows)
    if len(rows[opening]) == layout.width - 1 > 1 and all(line.startswith('"') for line in content.values()):
        rows[opening].insert(0, "")  # R's write.table puts no heading above the quoted names of the rows

    first = next((at for at, cells in rows.items() if not _is_title(cells, layout)), min(rows))
    header_at = None if reading.header is False else _find_header(source, rows, first, known, layout)
    if header_at is not None:
        layout = replace(layout, header=rows[header_at], start=header_at + 1)
    else:
        layout = replace(layout, start=first)
        for at in reversed(range(first if reading.header is not False else 0)):
            cells = split(top[at].lstrip("#% \t"), separator)  # NumPy and SNAP write the header as a comment
            if len(cells) == layout.width and _hits(cells, known) >= 2:
                layout = replace(layout, header=cells)
                header_at = at
                break
    if layout.width < 2:
        raise InputError(
            f"{source}, line {first + 1}: reads as a single column; "
            "part the columns with commas, tabs, semicolons or spaces"
        )
    skipped = [at for at in filled if at < layout.start and at != header_at]
    if layout.header is None:
        for at in (at for at in skipped if at not in content):
            layout.check_comment(source, at + 1, top[at])
    return replace(layout, skipped=tuple(at + 1 for at in skipped))


def _find_header(source: str, rows: Rows, first: int, known: Collection[str], layout: Layout) -> int | None:
    """The position of the header, given that of the first line that is no title."""
    named = []
    for at, cells in list(rows.items())[:_HEADER_WITHIN]:
        if _hits(cells, known) >= 2 and not _numbered_alike(cells, rows.get(at + 1, [])):
            named.append(at)
        elif is_number(cells[0]):  # the rows have begun
            break
    if named:
        at = max(named, key=lambda at: (len(rows[at]) == layout.width, _hits(rows[at], known)))
        if layout.reading.header is None and layout.could_be_row(rows.get(at - 1, [])):
            raise header_question(f"{source}, line {at + 1}", rows[at], layout.reading, "below a title")
        return at
    cells = rows[first]
    below = [row for at, row in rows.items() if at > first and row != cells]
    if layout.reading.header or _names_columns(cells, below, known, layout):
        return first
    if numbers_its_columns(cells) and not _opens_an_edge_list(cells, below, first, layout):
        raise header_question(f"{source}, line {first + 1}", cells, layout.reading)
    return None


def _opens_an_edge_list(cells: list[str], below: list[list[str]], at: int, layout: Layout) -> bool:
    """Whether "0 1" is the first tie of a list as SNAP and NetworkX write it, rather than pandas's header.

    Such a list is parted by blanks, and has comments above it or is in the order of its first column.
    """
    if len(cells) > {" ": 3, "\t": 2}.get(layout.separator, 0):
        return False
    sources = [int(row[0]) for row in below if row[0].isdecimal()]
    return at > 0 or sources == sorted(sources)


def _names_columns(cells: list[str], below: list[list[str]], known: Collection[str], layout: Layout) -> bool:
    """Whether a first line with fewer than two usual names is a header all the same."""
    if not cells[0] and below and all(row[0] for row in below):
        return True  # the blank corner above the names of rows
    words = {cell for cell in cells if cell and not is_number(cell) and not re.fullmatch(SUMMARY, cell)}
    recurs = any(words.intersection(row) for row in below) or (below and _numbered_alike(cells, below[0]))
    if recurs or is_number(cells[0]):
        return False
    words_over_numbers = any(layout.numeric) and not any(map(is_number, cells))
    corner_of_matrix = layout.width > 4 and layout.numeric[0] and not re.fullmatch(GAP, cells[0])
    return _hits(cells, known) > 0 or words_over_numbers or corner_of_matrix


def _is_title(cells: list[str], layout: Layout) -> bool:
    """A single cell, or words that fit neither the number of columns nor the numbers in them."""
    if sum(map(bool, cells)) == 1:
        return layout.width > 1 and not "".join(cells)[0].isdigit()
    if len(cells) == layout.width or not cells[0] or is_number(cells[0]):
        return False
    lacks_the_numbers = any(layout.numeric) and len(cells) > layout.width and not any(map(is_number, cells))
    return layout.numeric[0] or lacks_the_numbers


def _hits(cells: list[str], known: Collection[str]) -> int:
    return sum(plain(cell) in known for cell in cells)


def _numbered_alike(cells: list[str], following: list[str]) -> bool:
    """Whether "user1,user2" is a row like the "user1,user3" after it, rather than a header."""
    ours, theirs = ([shape(cell) for cell in row[:2]] for row in (cells, following))
    return ours == theirs and "0" in "".join(ours)
