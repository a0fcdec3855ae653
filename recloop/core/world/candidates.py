"""The items that each user may be shown in one step. A recommender chooses among them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse

from recloop.core.errors import InputError
from recloop.core.kernels.compiled import in_blocks, kernel, span
from recloop.core.kernels.sparse import from_pairs, place_of
from recloop.core.world.read_only import protected
from recloop.core.world.turnover import GONE, Turnover


@kernel
def _places(
    start: int, stop: int, starts: NDArray, columns: NDArray, users: NDArray, items: NDArray, out: NDArray
) -> None:
    for pair in span(start, stop):
        out[pair] = place_of(starts, columns, users[pair], items[pair])


def _places_in(starts: NDArray, columns: NDArray, users: ArrayLike, items: ArrayLike) -> NDArray[np.int64]:
    users, items = np.broadcast_arrays(users, items)
    if users.size and not 0 <= users.min() <= users.max() < len(starts) - 1:
        raise InputError(f"users should be rows from 0 to {len(starts) - 2}")
    places = np.empty(users.size, np.int64)
    in_blocks(_places, users.size, starts, columns, *(rows.astype(np.int32).ravel() for rows in (users, items)), places)
    return places.reshape(users.shape)


@dataclass(frozen=True, eq=False)
class AllBut:
    """Every item, but for some pairs."""

    barred: csr_array
    listed = False

    def of(self, user: int) -> NDArray:
        """One user's candidates, in rising order."""
        return np.setdiff1d(np.arange(self.most), self.barred[[user]].indices)

    def allow(self, users: ArrayLike, items: ArrayLike) -> NDArray[np.bool_]:
        """Whether each item is a candidate for the user at the same position."""
        return _places_in(self.barred.indptr, self.barred.indices, users, items) == GONE

    @property
    def most(self) -> int:
        """No user has more candidates than this."""
        return self.barred.shape[1]


@dataclass(frozen=True, eq=False)
class Lists:
    """A list for each user, laid end to end. User u's *entries* are those from `starts[u]` up to `starts[u + 1]`."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]
    """Of each entry. They rise within a list."""
    sender: NDArray[np.int32] | None = None
    """In a feed: the user through whom each entry came, or −1 if they have left."""
    since: NDArray[np.int32] | None = None
    """In a feed: the step at which each entry came."""
    listed = True

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            object.__setattr__(self, name, protected(values))

    @classmethod
    def from_given(cls, given: Any, shape: tuple[int, int]) -> "Lists":
        """From a sparse matrix or a mask of this shape, or from a row of items for each user, padded with −1."""
        if isinstance(given, Lists):
            return given
        table = given if issparse(given) else np.asarray(given)
        if (issparse(table) or table.dtype == bool) and table.shape == shape:
            users, items = table.nonzero()
        elif not issparse(table) and table.dtype.kind in "iu" and table.ndim == 2 and len(table) == shape[0]:
            if table.min(initial=0) < GONE or table.max(initial=GONE) >= shape[1]:
                raise InputError(f"candidates should be items from 0 to {shape[1] - 1}, or −1 for none")
            users = np.nonzero(table != GONE)[0]
            items = table[table != GONE]
        else:
            raise InputError(
                f"candidates should be a sparse matrix or a mask of shape {shape}, or a row of items for each of "
                f"the {shape[0]} users, not {table.dtype} of shape {table.shape}"
            )
        pairs = from_pairs(users, items, 1, shape)
        return cls(pairs.indptr.astype(np.int64), pairs.indices.astype(np.int32, copy=False))

    @cached_property
    def users(self) -> NDArray[np.int32]:
        """Of each entry."""
        return protected(np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts)))

    def of(self, user: int) -> NDArray:
        return self.items[self.starts[user] : self.starts[user + 1]]

    def entries(self, users: ArrayLike, items: ArrayLike) -> NDArray[np.int64]:
        """The entry of each pair, or −1 where the item is not in the user's list."""
        return _places_in(self.starts, self.items, users, items)

    def allow(self, users: ArrayLike, items: ArrayLike) -> NDArray[np.bool_]:
        return self.entries(users, items) != GONE

    def senders_of(self, users: ArrayLike, items: ArrayLike) -> NDArray[np.int32]:
        """Through whom each item came to its user, or −1."""
        entries = self.entries(users, items)
        if self.sender is None or not len(self.sender):
            return np.full(entries.shape, GONE, np.int32)
        return np.where(entries == GONE, np.int32(GONE), self.sender[entries])

    @property
    def most(self) -> int:
        return int(np.diff(self.starts).max(initial=0))

    def where(self, kept: ArrayLike) -> "Lists":
        """Only the entries that this mask marks."""
        mask = np.asarray(kept)
        if mask.dtype != bool or mask.shape != self.items.shape:
            raise InputError(f"where() needs True or False for each of the {len(self.items)} entries")
        if mask.all():
            return self
        entries = np.flatnonzero(mask)
        sender, since = (None if values is None else values[entries] for values in (self.sender, self.since))
        return Lists(np.searchsorted(entries, self.starts), self.items[entries], sender, since)

    def without(self, barred: csr_array) -> "Lists":
        return self.where(AllBut(barred).allow(self.users, self.items)) if barred.nnz else self

    def after_turnover(self, turnover: Turnover) -> "Lists":
        """A newcomer has no candidates, and a new item is nobody's."""
        new_row = turnover.new_row
        if turnover.population == "items" and turnover.kept is not None:
            items = new_row[self.items]
            return replace(self, items=items).where(items != GONE)
        if turnover.population != "users":
            return self
        lists = self.where(new_row[self.users] != GONE)
        starts = np.concatenate([[0], np.cumsum(turnover.of_rows(np.diff(lists.starts)))])
        return replace(lists, starts=starts, sender=None if lists.sender is None else new_row[lists.sender])


Candidates = AllBut | Lists
"""Users and items are rows. Candidates never change: a narrower choice is a new object."""
