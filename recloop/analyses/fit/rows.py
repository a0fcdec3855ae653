"""A log or a panel in memory, and its steps as slates like those of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.ties import Ties

_ROWS_TO_A_USER = 10  # what a user costs to fit, besides their rows


@dataclass(frozen=True)
class Step:
    """One step of the first few users of a block. Each array is (users, most rows that one of them has)."""

    filled: NDArray[np.bool_]
    columns: dict[str, NDArray]
    """0 where not filled."""


@dataclass(frozen=True)
class Rows:
    """Sorted by user, then step. A user's steps count from 0, and one without rows is an empty slate."""

    starts: NDArray[np.int64]
    """Each user's first row, and then the number of rows."""
    step: NDArray[np.int32]
    columns: dict[str, NDArray]
    """Of stance, clicked, slot (from 1), opinion, heard, item and randomised, those that the file has. A blank is NaN.
    A log also has period: its time on a calendar that all users share, from 0."""
    ties: Ties | None = None
    """With ties, steps count from the first of the whole panel."""
    anonymous: bool = False
    """Whether the file names no users, so that runs of its rows stand in for them."""

    def __len__(self) -> int:
        return len(self.step)

    @property
    def users(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def user(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(self.users, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def slot(self) -> NDArray[np.int16]:
        return self.columns["slot"] if "slot" in self.columns else np.ones(len(self), np.int16)

    @cached_property
    def last_slot(self) -> int:
        return int(self.slot.max())

    @cached_property
    def lengths(self) -> NDArray[np.int32]:
        """How many steps each user stays."""
        lengths = self.step[self.starts[1:] - 1] + 1
        return np.full_like(lengths, lengths.max()) if self.ties else lengths

    def of(self, users: NDArray[np.intp]) -> "Rows":
        counts = np.diff(self.starts)[users]
        starts = np.concatenate([[0], np.cumsum(counts)])
        rows = np.repeat(self.starts[users] - starts[:-1], counts) + np.arange(starts[-1])
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, starts=starts, step=self.step[rows], columns=columns)

    def between(self, first: int, end: int) -> "Rows":
        """The users from `first` up to `end`, without a copy."""
        rows = slice(self.starts[first], self.starts[end])
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, starts=self.starts[first : end + 1] - rows.start, step=self.step[rows], columns=columns)

    def sample(self, rows: int, fewest_users: int = 400) -> "Rows":
        """Users drawn at random until they take as long as this many rows. People with ties cannot be parted."""
        users = max(self.users * rows // (len(self) + _ROWS_TO_A_USER * self.users), fewest_users)
        if users >= self.users or self.ties:
            return self
        return self.of(np.sort(np.random.default_rng(0).permutation(self.users)[:users]))

    def blocks(self, size: int) -> Iterator[tuple[NDArray[np.intp], list[Step]]]:
        """Groups of users with their steps. Those who stay longest come first, so each step has the first few."""
        by_length = np.argsort(-self.lengths, kind="stable")
        for first in range(0, self.users, size):
            users = by_length[first : first + size]
            yield users, list(self.of(users)._steps())

    def _steps(self) -> Iterator[Step]:
        order = np.argsort(self.step, kind="stable")
        bounds = np.searchsorted(self.step[order], np.arange(self.lengths[0] + 1))
        for step in range(self.lengths[0]):
            rows = order[bounds[step] : bounds[step + 1]]
            user = self.user[rows]
            place = np.arange(len(rows)) - np.searchsorted(user, user)
            shape = np.count_nonzero(self.lengths > step), place.max(initial=0) + 1
            filled = np.zeros(shape, bool)
            filled[user, place] = True
            columns = {name: np.zeros(shape, column.dtype) for name, column in self.columns.items()}
            for name, column in columns.items():
                column[user, place] = self.columns[name][rows]
            yield Step(filled, columns)
