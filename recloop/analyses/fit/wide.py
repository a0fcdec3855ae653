"""A panel with one row for each person, and a column for each wave."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recloop.core.errors import InputError
from recloop.data.files import some
from recloop.data.tables.column_names import Names, plain
from recloop.data.tables.table import CellTable

ADVICE = "a panel needs one row for each person and wave, or columns such as opinion_1, opinion_2"

_BY_WAVE = ("opinion", "heard", "stance", "item", "clicked")
_WAVE = "(?:w|wave|t|time|round|step)"


def in_long_form(table: CellTable, usual: Names, given: Mapping[str, str]) -> CellTable:
    """With a row for each person and wave, if its opinions are in columns such as opinion_1 or W1_opinion."""
    names = [plain(name) for name in table.names]
    stems = {role: " ".join(tiers).split() for role, tiers in usual.items()}
    stems |= {role: [plain(name)] for role, name in given.items()}

    def has(role: str) -> bool:
        return not set(stems[role]).isdisjoint(names)

    if has("opinion") or has("clicked"):
        return table
    waves = {role: found for role in _BY_WAVE if (found := _numbered(table, stems[role]))}
    if len(waves.get("opinion", ())) < 2:
        return table
    if has("step") or has("time"):
        named = some(table.names[at] for at in waves["opinion"].values())
        raise InputError(
            f"{table.source}: has a step or time column, so {named} may be questions rather than waves; "
            "name one of them as `--column opinion=NAME`, or delete that column"
        )

    numbers = sorted(set().union(*waves.values()))
    people = len(table.lines)
    blank = pa.chunked_array([pa.repeat("", people)])
    header = ["step"]
    pieces = [[pa.chunked_array([pa.repeat(str(number), people)]) for number in numbers]]
    for role, positions in waves.items():
        header.append(given.get(role, role))
        pieces.append([table.cells(positions[wave], role).text if wave in positions else blank for wave in numbers])
    used = {at for positions in waves.values() for at in positions.values()}
    for at in sorted(set(range(len(names))) - used):
        header.append(table.names[at])
        pieces.append([table.columns[at]] * len(numbers))
    columns = [pa.chunked_array([chunk for piece in column for chunk in piece.chunks]) for column in pieces]
    reading = replace(table.reading, selection=None)  # so that no message names these columns in `skip_rows`
    return replace(table, header=header, columns=columns, lines=np.tile(table.lines, len(numbers)), reading=reading)


def _numbered(table: CellTable, stems: list[str]) -> dict[int, int]:
    """By the number of the wave, the position of each column that is named by one of `stems` and a number."""
    stem = "|".join(map(re.escape, filter(None, stems)))
    found: dict[int, int] = {}
    for at, name in enumerate(table.names if stem else ()):
        if match := re.fullmatch(rf"(?:{stem}){_WAVE}?(\d{{1,9}})|{_WAVE}(\d{{1,9}})(?:{stem})", plain(name)):
            if re.search(r"\d[\W_]+\d", name):  # such as opinion_1_2, whose plain name says wave 12
                raise InputError(f"{table.source}: cannot tell the wave of the column {name!r}; {ADVICE}")
            number = int(match[1] or match[2])
            if found.setdefault(number, at) != at:
                raise InputError(f"{table.source}: {some([table.names[found[number]], name])} name the same wave")
    return found
