"""Scores that are products of user and item factors, never held for all pairs at once."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.aligned_arrays import aligned
from recloop.core.kernels.compiled import helper, in_blocks, kernel, span
from recloop.core.kernels.simd import LANES, load, spread, store

T = TypeVar("T")

_SCORES_PER_BLOCK = 100_000  # stays in a core's own cache


def users_in_block(items: int) -> int:
    return max(1, _SCORES_PER_BLOCK // max(items, 1))


def for_user_blocks(work: Callable[[slice], T], users: int, items: int) -> list[T]:
    """Call `work` on slices of users that are small enough to score against every item."""
    return in_blocks(lambda start, stop: work(slice(start, stop)), users, block=users_in_block(items))


@helper
def score_of(user_factors: NDArray, item_factors: NDArray, user: int, item: int) -> np.float32:
    score = np.float32(0)
    for factor in span(0, user_factors.shape[1]):
        score += user_factors[np.uint32(user), factor] * item_factors[np.uint32(item), factor]
    return score


@kernel
def _score_rows(user_factors: NDArray, tiles: NDArray, scores: NDArray) -> None:
    """Four users at a time share each load of a tile. The last four may repeat a user."""
    (users, items) = scores.shape
    rank = user_factors.shape[1]
    for a in range(0, users, 4):
        b = min(a + 1, users - 1)
        c = min(a + 2, users - 1)
        d = min(a + 3, users - 1)
        for tile in range(len(tiles)):
            of_a = of_b = of_c = of_d = spread(0)
            for factor in span(0, rank):
                traits = load(tiles, (tile * rank + np.int64(factor)) * LANES)
                of_a = of_a + spread(user_factors[a, factor]) * traits
                of_b = of_b + spread(user_factors[b, factor]) * traits
                of_c = of_c + spread(user_factors[c, factor]) * traits
                of_d = of_d + spread(user_factors[d, factor]) * traits
            first = min(tile * LANES, items - LANES)
            store(scores, a * items + first, of_a)
            store(scores, b * items + first, of_b)
            store(scores, c * items + first, of_c)
            store(scores, d * items + first, of_d)


@kernel
def _score_pairs(
    start: int, stop: int, user_factors: NDArray, item_factors: NDArray, users: NDArray, items: NDArray, out: NDArray
) -> None:
    for pair in span(start, stop):
        out[pair] = score_of(user_factors, item_factors, users[pair], items[pair])


class Factors:
    """`users` (users, rank) and `items` (items, rank). Both ways to score agree to the last bit."""

    def __init__(self, users: NDArray, items: NDArray) -> None:
        self.users = np.ascontiguousarray(users, np.float32)
        self.items = np.ascontiguousarray(items, np.float32)

    @cached_property
    def _tiles(self) -> NDArray[np.float32]:
        """Shape (tiles, rank, LANES): the factors of LANES items at a time. The last tile overlaps the one before."""
        count, rank = self.items.shape
        firsts = np.minimum(np.arange(0, count, LANES), count - LANES)
        tiles = aligned((len(firsts), rank, LANES), np.float32)
        tiles[:] = self.items.take(firsts[:, None] + np.arange(LANES), axis=0).transpose(0, 2, 1)
        return tiles

    def rows(self, users: slice) -> NDArray[np.float32]:
        """These users' scores for every item."""
        if len(self.items) < LANES:
            return self.pairs(np.arange(*users.indices(len(self.users)))[:, None], np.arange(len(self.items)))
        user_factors = self.users[users]
        scores = np.empty((len(user_factors), len(self.items)), np.float32)
        _score_rows(user_factors, self._tiles, scores)
        return scores

    def pairs(self, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        """The score of each user for the item at the same position."""
        shape = np.broadcast_shapes(users.shape, items.shape)
        users, items = (np.broadcast_to(ids, shape).astype(np.int32).ravel() for ids in (users, items))
        scores = np.empty(len(users), np.float32)
        in_blocks(_score_pairs, len(users), self.users, self.items, users, items, scores)
        return scores.reshape(shape)
