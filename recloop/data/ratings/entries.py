"""The user–item pairs that a log or a matrix lists, with their values still as written."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.files import some
from recloop.data.ids import Ids, index_ids
from recloop.data.ratings.columns import KEY, NAMES, OR_MATRIX, find_roles
from recloop.data.ratings.rating_scale import USUAL_SCALE, truths_as_counts
from recloop.data.tables.cells import GAP, NUMBER, Cells
from recloop.data.tables.column_names import ITEM_NAMES, plain
from recloop.data.tables.matrices import (
    ZERO,
    Matrix,
    ask_about_margins,
    has_row_labels,
    holds_only_numbers,
    read_matrix,
)
from recloop.data.tables.numbers_and_dates import parse_numbers, parse_times
from recloop.data.tables.table import CellTable, Roles

Scale = tuple[float, float] | None
Missing = Sequence[float | str] | None


@dataclass(frozen=True)
class Entries:
    """Pairs as the file lists them, less those that it marks as missing."""

    user_ids: Ids
    item_ids: Ids
    user: NDArray[np.int32]
    item: NDArray[np.int32]
    values: Cells | None  # named "rating" or "count"
    time: NDArray[np.float64] | None
    left_out: int
    account: str
    may_be_counts: bool = False
    advice: str = ""  # what else the values may be, should they be off the scale


def log_entries(table: CellTable, given: Mapping[str, str], scale: Scale, missing: Missing) -> Entries:
    at, assumed = find_roles(table, given)
    cells = {role: table.cells(position, role) for role, position in at.items()}
    role = "rating" if "rating" in at else "count"
    if "count" in cells:
        cells["count"] = truths_as_counts(cells["count"])
    if role in cells:
        no_click = [0] if role == "count" else []
        kept = ~cells[role].mean_any_of([*(missing or ()), *no_click])
        if not kept.any():
            raise InputError(f"{table.source}: every {role} is 0 or missing")
        cells = {name: column.where(kept) for name, column in cells.items()}
    user_ids, (user,) = index_ids(cells["user"], otherwise=_other_user_column(table, at, given))
    item_ids, (item,) = index_ids(cells["item"])
    time = None
    if "time" in cells and not cells["time"].matches("").all():
        time = parse_times(cells["time"], f'set time = "" in `{KEY}` to go by row order')
    left_out = len(table.lines) - len(user)
    account = table.account(at, *assumed)
    entries = Entries(user_ids, item_ids, user, item, cells.get(role), time, left_out, account)
    if role == "count":
        return entries
    name = table.names[at["rating"]]
    advice = f'; if these are counts, set count = "{name}" in `{KEY}`{" in place of rating" * ("rating" in given)}'
    if table.is_unnamed and not given:
        advice += f', and if times, rating = "" and time = "{name}"'
        advice += OR_MATRIX if len(user) < 1000 and holds_only_numbers(table, labelled=False) else ""
    called_rating = plain(name) in " ".join(NAMES["rating"]).split()
    return replace(entries, advice=advice, may_be_counts="count" not in given and (bool(scale) or not called_rating))


def _other_user_column(table: CellTable, at: Roles, given: Mapping[str, str]) -> str:
    """Advice for a log with anonymous rows, in which a session may stand for a user."""
    unused = [table.names[position] for position in table.unused(at)]
    sessions = [name for name in unused if re.search("session|visit|cookie|device", plain(name))]
    if not sessions or table.reading.selection is None:
        return ""
    setting = table.reading.selection.setting("columns", {**given, "user": sessions[0]})
    return f"; to take each {sessions[0]} as a user, set {setting}"


def matrix_entries(table: CellTable, scale: Scale, missing: Missing) -> Entries:
    zero_is_gap = missing is None and (scale is None or scale[0] > 0)
    labelled = has_row_labels(table)
    matrix = read_matrix(table, labelled, f"{GAP}|{ZERO}" if zero_is_gap else GAP, "rating")
    kept = ~matrix.cells.mean_any_of(missing or ())
    _ask_about_lines_off_scale(table, matrix, labelled, kept, scale)
    users = (matrix.row_ids, matrix.row[kept])
    items = (matrix.column_ids, matrix.column[kept])
    layout = "each row is a user and each column an item"
    if plain(table.names[0]) in " ".join(ITEM_NAMES).split():
        users, items, layout = items, users, "each row is an item and each column a user"
    (user_ids, user) = users
    (item_ids, item) = items
    values = matrix.cells.where(kept)
    account = table.account({}, layout + ", and that 0 is no rating" * zero_is_gap)
    if len(user):
        at = values.places.argmin()
        pair = f"user {some([user_ids[user[at]]])}, item {some([item_ids[item[at]]])}"
        account += f"; the first rating is read as {pair}, rating {some([values.text[at]])}"
    return Entries(user_ids, item_ids, user, item, values, None, 0, account, may_be_counts=True)


def _ask_about_lines_off_scale(
    table: CellTable, matrix: Matrix, labelled: bool, kept: NDArray[np.bool_], scale: Scale
) -> None:
    """If all that is no rating lies in a few columns or rows, and fills most of them, these are the trouble."""
    low, high = scale or USUAL_SCALE
    numeric = matrix.cells.matches(NUMBER)
    numbers = parse_numbers(matrix.cells.where(numeric))
    misfit = kept & ~numeric
    misfit[numeric] = kept[numeric] & ((numbers < low) | (numbers > high))

    def mostly_misfit(line: NDArray[np.int32], count: int) -> NDArray[np.bool_]:
        misfits = np.bincount(line[misfit], minlength=count)
        return (misfits > 1) & (2 * misfits > np.bincount(line[kept], minlength=count))

    odd_column = mostly_misfit(matrix.column, len(matrix.column_ids))
    if odd_column.mean() >= 0.5:
        return
    misfit &= ~odd_column[matrix.column]
    odd_row = mostly_misfit(matrix.row, len(matrix.row_ids)) & labelled
    if odd_row.mean() >= 0.5 or (misfit & ~odd_row[matrix.row]).any():
        return
    rows = table.cells(0, "id").text.filter(odd_row[matrix.row_order]).to_pylist()
    columns = list(compress(table.names[labelled:], odd_column[matrix.column_order]))
    ask_about_margins(table, rows, columns, f"where most values are not ratings from {low:g} to {high:g}")
