"""Tables that a library reads: Parquet, JSON and spreadsheets."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from recloop.core.errors import InputError
from recloop.data.files import Reading, open_text, some, unreadable
from recloop.data.tables.table import CellTable

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits, so longer ids have been rounded


def read_parquet(path: Path, reading: Reading) -> CellTable:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            return _table(path, file.read(), reading)
    except (OSError, pa.ArrowException) as error:
        raise unreadable(path, error, "Parquet") from None


def read_json(path: Path, reading: Reading, is_array: bool) -> CellTable:
    """An object to a row: each on its own line, or all in one array."""
    from pyarrow import json as arrow_json

    with open_text(path, reading) as text:
        content = text.read()
    try:
        if is_array:
            return _table(path, pa.Table.from_struct_array(pa.array(json.loads(content))), reading)
        return _table(path, arrow_json.read_json(pa.BufferReader(content.encode())), reading)
    except (ValueError, TypeError, OverflowError, RecursionError, pa.ArrowException) as error:
        raise unreadable(path, error, "JSON with one object for each row") from None


def _table(path: Path, table: pa.Table, reading: Reading) -> CellTable:
    return CellTable(str(path), table.column_names, table.columns, np.arange(1, len(table) + 1), "row", reading)


def sheet_as_lines(path: Path, sheet: str | None, key: str) -> Iterator[str]:
    """A sheet as comma-separated lines, one for each row, so that titles and headers are found as in text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except (OSError, CalamineError) as error:
        raise unreadable(path, error, "a spreadsheet") from None
    filled = [name for name, cells in sheets.items() if cells.height]
    if not filled:
        raise InputError(f"{path}: is empty")
    if sheet is None and len(filled) == 1:
        sheet = filled[0]
    if sheet not in filled:
        raise InputError(f"{path}: has cells in the sheets {some(filled, 12)}; name one of them in `{key}`")
    text = io.StringIO()
    rows = sheets[sheet].to_python(skip_empty_area=False)
    csv.writer(text, lineterminator="\n").writerows(map(_written, row) for row in rows)
    text.seek(0)
    return text


def _written(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < _EXACT_BELOW else f"{value:.14e}"
    return " ".join(str(value).splitlines())
