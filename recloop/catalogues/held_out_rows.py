"""The rows of a file that are kept from a fit, to tune it or to check it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.sparse import from_pairs, row_numbers

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Responses:
    """Pairs of a user and an item, by row and column of the ratings, each with the rating that was given."""

    user: NDArray
    item: NDArray
    rating: NDArray

    @classmethod
    def of(cls, ratings: csr_array) -> Self:
        return cls(row_numbers(ratings), ratings.indices, ratings.data)

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: NDArray) -> Self:
        return type(self)(self.user[rows], self.item[rows], self.rating[rows])

    def at_most(self, count: int, rng: np.random.Generator) -> Self:
        """All of them, or `count` at random."""
        return self if len(self) <= count else self.take(np.sort(rng.choice(len(self), count, replace=False)))


@dataclass(frozen=True)
class Split:
    known: csr_array
    known_times: NDArray | None
    """In the order of `known.data`."""
    held_out: Responses


def are_known(user: NDArray, times: NDArray | None, rng: np.random.Generator, users: int) -> NDArray[np.bool_]:
    """Hold out each user's last fifth, or without times a random fifth. Nobody loses their only row.

    A fifth that is no whole number is rounded up or down at random, so that users with few rows take part too.
    """
    counts = np.bincount(user, minlength=users)
    held_out_count = np.minimum(np.floor(HELD_OUT_SHARE * counts + rng.random(len(counts))), counts - 1)
    shuffled = rng.permutation(len(user))  # breaks ties in time
    keys = [user[shuffled]] if times is None else [times[shuffled], user[shuffled]]
    in_order = shuffled[np.lexsort(keys)]
    is_known = np.empty(len(user), bool)
    is_known[in_order] = np.arange(len(user)) < np.repeat(np.cumsum(counts) - held_out_count, counts)
    return is_known


def split(ratings: csr_array, times: NDArray | None, rng: np.random.Generator) -> Split:
    rows = Responses.of(ratings)
    is_known = are_known(rows.user, times, rng, users=ratings.shape[0])
    known = rows.take(is_known)
    return Split(
        known=from_pairs(known.user, known.item, known.rating, ratings.shape),
        known_times=None if times is None else times[is_known],
        held_out=rows.take(~is_known),
    )


def with_unchosen_items(
    chosen: Responses, ratings: csr_array, tries: int, rng: np.random.Generator
) -> tuple[Responses, NDArray]:
    """Each of `chosen` up to `tries` times, each time beside a random item that its user does not have in `ratings`."""
    repeated = chosen.take(np.repeat(np.arange(len(chosen)), tries))
    others = rng.integers(ratings.shape[1], size=len(repeated))
    unchosen = ~is_rated(ratings, repeated.user, others)
    return repeated.take(unchosen), others[unchosen]


def is_rated(ratings: csr_array, users: NDArray, items: NDArray) -> NDArray[np.bool_]:
    return ratings[users, items] > 0 if len(users) else np.zeros(0, bool)
