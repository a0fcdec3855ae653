"""The one way to read a table, whatever its format."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recloop.core.errors import InputError
from recloop.data.files import Reading, open_text, opening_of
from recloop.data.tables.cells import Cells
from recloop.data.tables.column_names import Names, known_names, plain
from recloop.data.tables.delimited_text import read_lines
from recloop.data.tables.library_formats import PARQUET, WORKBOOKS, read_json, read_parquet, sheet_as_lines
from recloop.data.tables.table import CellTable

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def read_columns(
    path: Path,
    usual: Names,
    *,
    needed: Sequence[str] = (),
    given: Mapping[str, str] | None = None,
    key: str = "columns",
    **options: Any,
) -> dict[str, Cells]:
    """The cells of each role that has a column: the one that the user has `given` in `key`, or a usual one.

    `options` are the fields of `Reading`, such as `encoding`.
    """
    reading = Reading(key.removesuffix("columns"), **options)
    table = read_table(path, known_names(usual, given or {}), reading)
    return {role: table.cells(at, role) for role, at in table.roles(usual, given or {}, key, needed).items()}


def read_table(path: Path, known: Collection[str], reading: Reading, sheet_key: str = "sheet") -> CellTable:
    """`known` holds the plain names by which to recognise a header."""
    if selection := reading.selection:
        named = [*(selection.skip_rows or ()), *(selection.skip_columns or ())]
        known = {*known, *(plain(name) for name in named if name and not name.isdecimal())}
    if path.suffix.lower() in PARQUET:
        table = read_parquet(path, reading)
    elif path.suffix.lower() in WORKBOOKS:
        lines = sheet_as_lines(path, reading.sheet, reading.key(sheet_key))
        table = replace(read_lines(str(path), lines, known, reading, ","), unit="row")
    elif _JSON.match(opening := opening_of(path, reading)):
        table = read_json(path, reading, is_array=opening.lstrip().startswith("["))
    else:
        with open_text(path, reading) as text:
            table = read_lines(str(path), text, known, reading)
    if not len(table.lines):
        raise InputError(f"{path}: has a header but no rows")
    return table.selected(reading.selection)
