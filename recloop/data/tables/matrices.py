"""Tables that are matrices: users by items, or people by people."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import some
from recloop.data.ids import Ids, index_ids
from recloop.data.tables.cells import GAP, NUMBER, Cells, is_number
from recloop.data.tables.column_names import SUMMARY
from recloop.data.tables.table import CellTable

ZERO = r"[-+]?0*[.,]?0+([eE][-+]?\d+)?"


@dataclass(frozen=True)
class Matrix:
    """The cells that are no gaps. `row` and `column` index the ids."""

    row_ids: Ids
    column_ids: Ids
    row: NDArray[np.int32]
    column: NDArray[np.int32]
    cells: Cells
    row_order: NDArray[np.int32]  # for each row of the file, the position of its id
    column_order: NDArray[np.int32]


def has_row_labels(table: CellTable) -> bool:
    """Whether the first column names the rows: it holds words, or stands under a header and has no repeats."""
    first = table.cells(0, "id")
    if table.header is None:
        return not first.matches(f"{NUMBER}|{GAP}").any()
    return not table.header[0] or (len(first.text.unique()) == len(table.lines) and not first.matches(GAP).any())


def holds_only_numbers(table: CellTable, labelled: bool) -> bool:
    """Whether every cell, but for any labels of the rows, is a number or a gap."""
    columns = range(labelled, len(table.columns))
    return all(table.cells(at, "value").matches(f"{NUMBER}|{GAP}").all() for at in columns)


def with_labels_as_header(table: CellTable) -> CellTable:
    """If the first row lists the names in the first column, it is a header, though these names recur."""
    corner, *names = table.first_row()
    is_square = len(names) == len(table.lines) - 1 > 2
    if table.header or not is_square or is_number(corner) or set(names) != set(table.columns[0][1:].to_pylist()):
        return table
    columns = [column[1:] for column in table.columns]
    return replace(table, header=[corner, *names], columns=columns, lines=table.lines[1:])


def read_matrix(table: CellTable, labelled: bool, gap: str, name: str) -> Matrix:
    """Rows or columns without labels are numbered from 1. `gap` matches the cells to leave out."""
    positions = range(labelled, len(table.columns))
    labels = None
    if table.header:
        text = pa.array(table.header[labelled:])
        labels = Cells(table.source, "id", text, np.array(positions) + 1, "column")
    row_labels = table.cells(0, "id") if labelled else None
    ask_about_margins(table, _unlike_ids(row_labels), _unlike_ids(labels), "named unlike the others")
    row_ids, row_of = _ids(row_labels, len(table.lines))
    column_ids, column_of = _ids(labels, len(positions))

    rows = []
    texts = []
    for position in positions:
        cells = table.cells(position, name)
        rows.append(np.flatnonzero(~cells.matches(gap)))
        texts += cells.text.take(rows[-1]).chunks
    row = np.concatenate(rows)
    column = np.repeat(column_of, [len(filled) for filled in rows])
    cells = Cells(table.source, name, pa.chunked_array(texts, pa.string()), table.lines[row], table.unit)
    return Matrix(row_ids, column_ids, row_of[row], column, cells, row_of, column_of)


def _unlike_ids(labels: Cells | None) -> list[str]:
    """The labels that name a total or a mean, and those that have no digit where most labels are numbers."""
    if labels is None:
        return []
    unlike = labels.matches(SUMMARY)
    if labels.matches(NUMBER).mean() > 0.5:
        unlike |= labels.matches(r"\D+")
    return labels.text.filter(unlike).to_pylist()


def ask_about_margins(table: CellTable, rows: list[str], columns: list[str], reason: str) -> None:
    """Stop at the rows and columns with these labels, unless the user has already said which to leave out."""
    selection = table.reading.selection
    if selection is None:
        return
    found = []
    skip = []
    keep = []
    if columns and selection.skip_columns is None:
        found.append(f"the column{'s' * (len(columns) > 1)} {some(columns)}")
        skip.append(selection.skipping_columns(columns))
        keep.append(selection.setting("skip_columns", []))
    if rows and selection.skip_rows is None:
        found.append(f"the row{'s' * (len(rows) > 1)} {some(rows)}")
        skip.append(selection.skipping_rows(table.names[0], rows))
        keep.append(selection.setting("skip_rows", {}))
    if found:
        raise InputError(
            f"{table.source}: {' and '.join(found)}, {reason}, may hold totals or notes; "
            f"if so, set {' and '.join(skip)}; if not, set {' and '.join(keep)}"
        )


def _ids(labels: Cells | None, count: int) -> tuple[Ids, NDArray[np.int32]]:
    if labels is None:
        return np.arange(1, count + 1, dtype=np.int64), np.arange(count, dtype=np.int32)
    ids, (index,) = index_ids(labels)
    labels.refuse(np.bincount(index)[index] > 1, "is there twice, but a matrix has each id once")
    return ids, index
