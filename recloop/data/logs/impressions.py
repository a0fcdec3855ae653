"""What a log says was shown, and which of it was clicked."""

from dataclasses import dataclass

import numpy as np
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
