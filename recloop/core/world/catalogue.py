"""The items at the start of a run, and the ratings that users would give them. The platform never sees the latter."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import in_blocks, kernel, span
from recloop.core.kernels.factors import Factors, for_user_blocks, score_of
from recloop.core.kernels.sparse import flat, row_numbers

_BLOCK = 4_096  # users


def relevance_of(rating: NDArray) -> NDArray[np.float32]:
    stars_short = np.asarray(rating - 5, np.float32)
    return np.exp2(stars_short, out=stars_short)


def quintile_cuts(factors: Factors) -> NDArray[np.float32]:
    """For each user, the four scores that cut all items into five equal groups."""
    users = len(factors.users)
    items = len(factors.items)
    last_of_quintile = (np.arange(1, 5) * items - 1) // 5

    def cut(block: slice) -> NDArray:
        return np.sort(factors.rows(block), axis=1)[:, last_of_quintile]

    return np.concatenate(for_user_blocks(cut, users, items))


@kernel
def _rate(
    start: int, stop: int, users: NDArray, starts: NDArray, items: NDArray, hidden: tuple[NDArray, ...], out: NDArray
) -> None:
    """A rating is 1 + the number of its user's cuts that the score passes."""
    tastes, traits, cuts = hidden
    for row in span(start, stop):
        user = users[row]
        first = cuts[user, 0]
        second = cuts[user, 1]
        third = cuts[user, 2]
        fourth = cuts[user, 3]
        for entry in span(starts[row], starts[row + 1]):
            score = score_of(tastes, traits, user, max(items[entry], 0))
            out[entry] = 1 + (score > first) + (score > second) + (score > third) + (score > fourth)


class Truth:
    """Each user's scores cut into ratings 1–5, kept as factors and four cut points a user."""

    def __init__(self, factors: Factors, observed: csr_array | None = None, cuts: NDArray | None = None) -> None:
        self.factors = factors
        self.observed = observed
        self.cuts = quintile_cuts(factors) if cuts is None else cuts

    def unrated(self, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        """True ratings of pairs that are not in the ratings file."""
        users, items = np.broadcast_arrays(users, items)
        return self._of_lists(users.ravel(), np.arange(users.size + 1), items).reshape(users.shape)

    def of_slates(self, slates: NDArray) -> NDArray[np.float32]:
        """The same for every user's slate. An empty slot gets the rating of the first item."""
        users, size = slates.shape
        return self._of_lists(np.arange(users), np.arange(users + 1) * size, slates).reshape(slates.shape)

    def rated(self, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        """True ratings of any pairs: the file's own where it has them."""
        return self._with_observed(self.unrated(users, items), users, items)

    def of_stored(self, pairs: csr_array) -> NDArray[np.float32]:
        """The same for the pairs that a (users, items) matrix stores, in its order."""
        ratings = self._of_lists(np.arange(pairs.shape[0]), pairs.indptr, pairs.indices)
        return ratings if self.observed is None else self._with_observed(ratings, row_numbers(pairs), pairs.indices)

    def _of_lists(self, users: NDArray, starts: NDArray, items: NDArray) -> NDArray[np.float32]:
        """Each of `users` has the `items` from their start to the next."""
        users, starts = (rows.astype(np.int64) for rows in (users, starts))
        items, ratings = flat(items.astype(np.int32, copy=False)), np.empty(items.size, np.float32)
        hidden = self.factors.users, self.factors.items, self.cuts
        in_blocks(_rate, len(users), users, starts, items, hidden, ratings, block=_BLOCK)
        return ratings

    def _with_observed(self, ratings: NDArray, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        if self.observed is None or not len(users):
            return ratings
        kept = self.observed[users, items]
        return np.where(kept > 0, kept, ratings)


@dataclass(frozen=True)
class Catalogue:
    """It never changes, so the arms of a replication share it."""

    ids: NDArray | range
    stance: NDArray[np.float32]
    truth: Truth | None = None
    """None where there are no hidden tastes."""
    genres: NDArray[np.bool_] | None = None
    matters_of_taste: slice = field(default_factory=lambda: slice(None))
    """The hidden factors on which users differ."""
    common_rating: float | None = None
    """In place of a `truth`: the rating that every user would give every item."""

    def __len__(self) -> int:
        return len(self.stance)
