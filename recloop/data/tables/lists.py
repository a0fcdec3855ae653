"""Cells that hold lists, and the table that has a row for each of their members."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.data.tables.cells import Cells
from recloop.data.tables.column_names import shape
from recloop.data.tables.selection import Selection
from recloop.data.tables.table import CellTable, holds_lists

_BRACKETED = r"(?s)\[.*\]"  # as JSON, Python and NumPy write a list
_WITH_DIGIT = r"[^\s\d]*\d\S*"
_PARTED_IDS = rf"{_WITH_DIGIT}(\s+{_WITH_DIGIT})*|[^\s|,;]+(\s*[|,;]\s*[^\s|,;]+)*"
_THOUSANDS = r"\d{1,3}([, ]\d{3})*"
_SAMPLE = 2_000  # lists whose members are compared


@dataclass(frozen=True)
class ListCells:
    """The members of one column's lists, row after row."""

    members: Cells
    lengths: NDArray[np.int64]  # for each row

    def rows(self) -> NDArray[np.int32]:
        """The row of each member."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def positions(self) -> NDArray[np.int64]:
        """Each member's position in its list, from 0."""
        starts = np.cumsum(self.lengths) - self.lengths
        return np.arange(self.lengths.sum()) - np.repeat(starts, self.lengths)

    def are_in(self, other: "ListCells") -> NDArray[np.bool_]:
        """Which members are also in the other column's list on the same row."""
        distinct = other.members.text.unique()

        def keys(lists: ListCells) -> NDArray[np.int64]:
            code = np.asarray(pc.index_in(lists.members.text, distinct).fill_null(len(distinct)))
            return lists.rows().astype(np.int64) * (len(distinct) + 1) + code

        return np.asarray(pc.is_in(pa.array(keys(self)), pa.array(keys(other))))


def looks_like_lists(table: CellTable, position: int) -> bool:
    """Whether the cells are lists: by their type, by their brackets, or as ids of one kind with marks between them."""
    column = table.columns[position]
    if column.type not in (pa.string(), pa.large_string()):
        return holds_lists(column.type)
    marked = pc.match_substring_regex(column, r"[\s|,;\[]")
    if not pc.any(marked).as_py():
        return False
    cells = table.cells(position, "list")
    if cells.matches(f"{_BRACKETED}|").all():
        return True
    is_long_number = cells.matches(_THOUSANDS).all() and cells.matches(r"\d\d?[, ].*").any()
    if is_long_number or not cells.matches(f"{_PARTED_IDS}|").all():
        return False
    sample = _split(cells.text.filter(marked)[:_SAMPLE]).to_pylist()
    first_shapes = {shape(member) for members in sample for member in members[:1]}
    return any(shape(member) in first_shapes for members in sample for member in members[1:])


def lists_in(table: CellTable, position: int, name: str) -> ListCells:
    """A column as lists. A blank cell is an empty list, and a plain value is a list of one."""
    column = table.columns[position]
    if not holds_lists(column.type):
        column = _split(table.cells(position, name).text)
    lengths = np.asarray(pc.list_value_length(column).fill_null(0)).astype(np.int64)
    members = replace(table, columns=[pc.list_flatten(column)] * len(table.columns))
    members = replace(members, lines=np.repeat(table.lines, lengths))
    return ListCells(members.cells(position, name), lengths)


def _split(text: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim(text, "[] ")
    text = pc.if_else(pc.equal(text, ""), None, text)
    if pc.any(pc.match_substring_regex(text, r"^'.*'$|^\".*\"$")).as_py():  # quoted members may hold blanks
        return pc.split_pattern_regex(pc.utf8_trim(text, "'\""), r"['\"],?\s*['\"]")
    if pc.any(pc.match_substring_regex(text, "[|,;]")).as_py():
        return pc.split_pattern_regex(text, "[|,;]")
    return pc.utf8_split_whitespace(text)


def with_a_list_for_each_field(table: CellTable) -> CellTable:
    """A column of lists of records, such as [{"item": 7, "clicked": true}], gives way to a column for each field."""
    header = []
    columns = []
    for name, column in zip(table.names, table.columns, strict=True):
        if holds_lists(column.type) and pa.types.is_struct(column.type.value_type):
            offsets = np.append(0, np.cumsum(pc.list_value_length(column).fill_null(0)))
            records = pc.list_flatten(column).combine_chunks()
            header += [field.name for field in records.type]
            columns += [pa.chunked_array([pa.LargeListArray.from_arrays(offsets, each)]) for each in records.flatten()]
        else:
            header.append(name)
            columns.append(column)
    return table if header == table.names else replace(table, header=header, columns=columns, file_numbers=())


def unpacked(table: CellTable, rows: NDArray[np.int32], members: Mapping[str, pa.ChunkedArray | None]) -> CellTable:
    """The table with a row for each member of its lists. `rows` says which row each member comes from.

    `members` has the columns that have a value for each member, by an old name or a new one, and None for those to
    leave out. The other cells are repeated.
    """
    header = []
    columns = []
    numbers = []
    added = [name for name in members if name not in table.names]
    spare_numbers = range(max(table.numbers) + 1, max(table.numbers) + 1 + len(added))
    for at, (name, number) in enumerate(zip([*table.names, *added], [*table.numbers, *spare_numbers], strict=True)):
        column = members[name] if name in members else _repeated(table.columns[at], rows)
        if column is not None:
            header.append(name)
            columns.append(column)
            numbers.append(number)
    table = replace(table, header=header, columns=columns, lines=table.lines[rows], file_numbers=numbers)
    selection = table.reading.selection or Selection()
    of_members = {name: marks for name, marks in (selection.skip_rows or {}).items() if members.get(name) is not None}
    return table.selected(Selection(selection.prefix, of_members))


def _repeated(column: pa.ChunkedArray, rows: NDArray[np.int32]) -> pa.ChunkedArray:
    """Text is stored once, however many members share it."""
    if column.type in (pa.string(), pa.large_string()):
        column = pa.chunked_array([column.combine_chunks().dictionary_encode()])
    return column.take(rows)
