"""A table as it was read, and the choice of which column is which."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import Reading, counted, some
from recloop.data.tables.cells import GAP, NUMBER, Cells, is_number
from recloop.data.tables.column_names import Names, plain, shape
from recloop.data.tables.selection import Selection

Roles = dict[str, int]
"""The position of the column that has each role."""


@dataclass(frozen=True)
class CellTable:
    source: str
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    lines: NDArray[np.int64]
    unit: str  # what `lines` counts: line or row
    reading: Reading
    skipped: Sequence[int] = ()  # the lines that held titles, comments or the header again
    file_numbers: Sequence[int] = ()  # each column's number in the file, once some have been left out
    left_out: Sequence[str] = ()  # what the user's selection removed, in words

    @property
    def numbers(self) -> Sequence[int]:
        return self.file_numbers or range(1, len(self.columns) + 1)

    @property
    def names(self) -> list[str]:
        """What the user calls each column in `columns`."""
        return self.header or [str(number) for number in self.numbers]

    @property
    def is_unnamed(self) -> bool:
        """Whether the columns are only numbered: there is no header, or one such as V1, V2, V3."""
        return len({shape(name) for name in self.names}) == 1

    def cells(self, position: int, name: str) -> Cells:
        try:
            text = _as_text(self.columns[position])
        except pa.ArrowException:
            raise InputError(f"{self.source}: the {name} column holds neither text nor numbers") from None
        column = self.header[position] if self.header else str(self.numbers[position])
        return Cells(self.source, name, text, self.lines, self.unit, column, self.reading.selection)

    def selected(self, selection: Selection | None) -> "CellTable":
        """Without the rows and columns that it leaves out. Lines and columns keep their numbers."""
        if selection is None or not (selection.skip_rows or selection.skip_columns):
            return self
        skipped = np.zeros(len(self.lines), bool)
        left_out = list(self.left_out)
        for name, marks in (selection.skip_rows or {}).items():
            cells = self.cells(self.position(name, selection.key("skip_rows")), name)
            marked = cells.are_among([mark.strip() for mark in marks if isinstance(mark, str)])
            marked |= cells.mean_any_of([mark for mark in marks if not isinstance(mark, str)])
            skipped |= marked
            left_out.append(f"{counted(marked.sum(), 'row')} with {some(marks)} in column {name!r}")
        dropped = {self.position(name, selection.key("skip_columns")) for name in selection.skip_columns or ()}
        if dropped:
            left_out.append(f"{counted(len(dropped), 'column')} ({some(self.names[at] for at in sorted(dropped))})")
        kept = [at for at in range(len(self.columns)) if at not in dropped]
        if skipped.all() or len(kept) < 2:
            raise InputError(f"{self.source}: no table remains after leaving out {' and '.join(left_out)}")
        return replace(
            self,
            header=self.header and [self.header[at] for at in kept],
            columns=[self.columns[at].filter(~skipped) for at in kept],
            lines=self.lines[~skipped],
            file_numbers=[self.numbers[at] for at in kept],
            left_out=left_out,
        )

    def first_row(self) -> list[str]:
        return [str(column[0]).strip() if column[0].is_valid else "" for column in self.columns]

    def numeric_cells(self, positions: Sequence[int]) -> list[Cells]:
        """Those of these columns that hold numbers, and gaps at most, each under its own name."""
        first = self.first_row()
        likely = [self.cells(at, self.names[at]) for at in positions if re.fullmatch(f"{GAP}|{NUMBER}", first[at])]
        filled = [cells.where(~cells.matches(GAP)) for cells in likely]
        return [cells for cells in filled if len(cells.text) and cells.matches(NUMBER).all()]

    def position(self, name: str, key: str) -> int:
        """The column that the user named, or numbered from 1."""
        header = self.header or []
        found = [at for at, cell in enumerate(header) if cell == name]
        found = found or [at for at, cell in enumerate(header) if plain(cell) == plain(name)]
        if len(found) > 1:
            raise InputError(f"{self.source}: {len(found)} columns are called {name!r}; rename all but one")
        if found:
            return found[0]
        if name.isdecimal() and int(name) in self.numbers:
            return self.numbers.index(int(name))
        raise InputError(f"{self.source}: has no column {name!r}, which `{key}` names; {self._choices()}")

    def roles(self, usual: Names, given: Mapping[str, str], key: str, needed: Sequence[str] = ()) -> Roles:
        """Each role's column: the one given ("" for none), else the one with a usual name."""
        if unknown := sorted(set(given) - set(usual)):
            raise InputError(f"`{key}` has no key {unknown[0]!r}; its keys are {', '.join(usual)}")
        found = {role: self.position(name, key) for role, name in given.items() if name}
        if len(set(found.values())) < len(found):
            raise InputError(f"{self.source}: `{key}` gives one column two roles")
        names = [plain(name) for name in self.header or []]
        for role in (role for role in usual if role not in given):
            for tier in usual[role]:
                fits = [at for at, name in enumerate(names) if name in tier.split() and at not in found.values()]
                if len(fits) > 1:
                    raise self.unsettled(role, key)
                if fits:
                    found[role] = fits[0]
                    break
        for role in needed:
            if role not in found:
                raise self.unsettled(role, key)
        return found

    def unused(self, roles: Roles) -> list[int]:
        """The columns that have no role, but for the nameless one in which pandas and R number the rows."""
        return [at for at, name in enumerate(self.names) if name and at not in roles.values()]

    def unsettled(self, role: str, key: str, otherwise: str = "") -> InputError:
        return InputError(
            f"{self.source}: cannot tell which column is the {role}; name it in `{key}`: {self._choices()}{otherwise}"
        )

    def _choices(self) -> str:
        if self.header:
            return f"the columns are {some(self.header, 12)}"
        return (
            f"no header was recognised, so the columns are {some(self.names, 12)}, "
            f"and the first row is {some(self.first_row())}"
        )

    def check_first_row(self, id_columns: Sequence[int]) -> None:
        """Ask whether the first row is a header, if its ids are unlike any below it."""
        if self.header or self.reading.header is not None or len(self.lines) == 1:
            return
        row = self.first_row()
        ids = [row[at] for at in id_columns]
        below = [pc.unique(self.columns[at][1:]).to_pylist() for at in id_columns]
        seen = set().union(*below)
        if numbers_its_columns(row):
            doubtful = seen.isdisjoint(ids)
        elif any(is_number(cell) for at, cell in enumerate(row) if at not in id_columns) or all(map(is_number, ids)):
            doubtful = False
        else:
            doubtful = set(map(shape, seen)).isdisjoint(map(shape, ids)) or all(map(is_number, seen))
        if doubtful:
            raise header_question(f"{self.source}, {self.unit} {self.lines[0]}", row, self.reading)

    def account(self, roles: Roles, *assumed: str) -> str:
        """One line for the user on how the file was understood."""
        row = self.first_row()
        first = ", ".join(f"{role} {some([row[at]])}" for role, at in roles.items())
        parts = [f"{self.unit} {self.lines[0]} is read as {first}"] if roles else []
        if self.header is None and self.reading.header is None and numbers_its_columns(row):
            assumed += (f"this {self.unit} is no header (`{self.reading.key('header')}` = true says that it is)",)
        if assumed:
            parts.append(f"assumed that {', and that '.join(assumed)}")
        if roles and (unused := self.unused(roles)):
            parts.append(f"columns not used: {some(self.names[at] for at in unused)}")
        if self.left_out:
            parts.append(f"left out: {' and '.join(self.left_out)}")
        if self.skipped:
            listed = ", ".join(map(str, self.skipped[:5]))
            more = f" and {len(self.skipped) - 5:,} more" if len(self.skipped) > 5 else ""
            parts.append(f"skipped as title or comment: {self.unit} {listed}{more}")
        return f"{Path(self.source).name}: {'; '.join(parts)}"


def numbers_its_columns(row: list[str]) -> bool:
    """Whether it is 0, 1, 2, …, which is how pandas heads columns that have no names."""
    return row == [str(at) for at in range(len(row))]


def header_question(place: str, cells: list[str], reading: Reading, where: str = "") -> InputError:
    key = reading.key("header")
    return InputError(
        f"{place}: {some(cells)} may be a header {where}".rstrip()
        + f" or a row; set `{key}` = true if it names the columns, or `{key}` = false if it is a row"
    )


def holds_lists(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typed columns as they would be written, so that one set of rules serves every file."""
    if column.type == pa.string() and not column.null_count:
        return pc.utf8_trim_whitespace(column)
    if holds_lists(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
    elif pa.types.is_floating(column.type) or pa.types.is_timestamp(column.type):
        with suppress(pa.ArrowInvalid):  # some are not whole
            column = column.cast(pa.int64())
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
