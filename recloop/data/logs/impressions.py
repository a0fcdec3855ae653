"""What a log says was shown, and which of it was clicked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recloop.data.tables.cells import MISSING, Cells
from recloop.data.tables.numbers_and_dates import parse_numbers

CLICKED_NAMES = ("clicked", "click isclick isclicked wasclicked")
SLOT_NAMES = ("slot", "position pos rank")
YES = r"(?i)1([.,]0+)?|true|t|yes|y|click|clicked"
NO = r"(?i)0([.,]0+)?|false|f|no|n|impression"

LAST_SLOT = 1000


@dataclass(frozen=True)
class Impressions:
    """An entry for each time that an item was shown to a user. `user` and `item` index the ids."""

    user: NDArray[np.int32]
    item: NDArray[np.int32]
    clicked: NDArray[np.bool_]
    slot: NDArray[np.int16] | None  # from 1
    time: NDArray[np.float64] | None

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: NDArray | slice) -> "Impressions":
        slot = None if self.slot is None else self.slot[rows]
        time = None if self.time is None else self.time[rows]
        return Impressions(self.user[rows], self.item[rows], self.clicked[rows], slot, time)


def equal_rows(*columns: NDArray | None) -> NDArray[np.int64]:
    """A number for each row, from 0 in the order of the rows. Those that agree in all `columns` share it."""
    table = pd.DataFrame({at: column for at, column in enumerate(columns) if column is not None}, copy=False)
    return table.groupby(list(table), sort=False, dropna=False).ngroup().to_numpy()


def without_copies(shown: Impressions) -> Impressions:
    """The log once, if all of it is there twice or more often. Other equal rows may be items that were shown again."""
    if np.gcd.reduce(np.bincount(shown.item)) == 1:  # spares most logs the comparison of rows
        return shown
    group = equal_rows(shown.user, shown.item, shown.clicked, shown.slot, shown.time)
    copies = np.gcd.reduce(np.bincount(group))
    return shown.take(np.sort(np.argsort(group, kind="stable")[::copies]))


def clicks_in(cells: Cells, may_be_blank: bool = False) -> NDArray[np.bool_]:
    yes = cells.matches(YES)
    no = cells.matches(f"{NO}|{MISSING}" if may_be_blank else NO)
    cells.refuse(~yes & ~no, "is neither 0 nor 1, true nor false, yes nor no", skippable=True)
    return yes


def slots_in(cells: Cells, otherwise: str = "") -> NDArray[np.int16]:
    """Counted from 1, whether the file counts from 0 or from 1. `otherwise` ends the message about a bad one."""
    slots = parse_numbers(cells, f"is not a number{otherwise}")
    misfit = (slots != np.round(slots)) | (slots < 0) | (slots > LAST_SLOT)
    cells.refuse(misfit, f"is not a whole number from 0 to {LAST_SLOT}", True, otherwise)
    return (slots + (slots.min() == 0)).astype(np.int16)
