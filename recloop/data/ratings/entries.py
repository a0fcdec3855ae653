"""The user–item pairs that a file lists, with their values still as written, and how a matrix gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from recloop.data.files import some
from recloop.data.ids import Ids
from recloop.data.logs.impressions import Impressions
from recloop.data.ratings.rating_scale import USUAL_SCALE
from recloop.data.tables.cells import GAP, NUMBER, Cells
from recloop.data.tables.column_names import ITEM_NAMES, plain
from recloop.data.tables.matrices import (
    ZERO,
    Matrix,
    ask_about_margins,
    has_row_labels,
    read_matrix,
)
from recloop.data.tables.numbers_and_dates import parse_numbers
from recloop.data.tables.table import CellTable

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
    impressions: Impressions | None = None
    remarks: tuple[str, ...] = ()  # counts that the user is told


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
