"""Distances between items, worked out a few items at a time so that no items × items table is held."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import helper, in_blocks, kernel, span
from recloop.core.kernels.slate_counts import count_by_item
from recloop.core.kernels.sparse import Rows, rows_of
from recloop.core.world.catalogue import Truth, relevance_of
from recloop.core.world.step_state import EMPTY

_TABLE_SIZE = 131_072  # similarities held at once; they stay in a core's own cache


@helper
def _compare(item: int, features: Rows, holders: Rows, sizes: NDArray, jaccard: bool, similarity: NDArray) -> None:
    """Fill `similarity` with that of this item to every item."""
    similarity.fill(0)
    for own in span(features[0][item], features[0][item + 1]):
        feature = features[1][own]
        value = features[2][own]
        for entry in span(holders[0][feature], holders[0][feature + 1]):
            similarity[np.uint32(holders[1][entry])] += value * holders[2][entry]
    size = sizes[item]
    for other in span(0, len(sizes)):
        scale = size + sizes[other] - similarity[other] if jaccard else np.sqrt(size * sizes[other])
        similarity[other] = similarity[other] / scale if scale > 0 else np.float32(0)


@helper
def _weighted_sum(similarity: NDArray, row: int, rated: NDArray, relevance: NDArray, start: int, stop: int) -> float:
    """In two sums, so that each addition need not wait for the last."""
    even = odd = 0.0
    entry = np.uint64(start)
    end = np.uint64(stop)
    one = np.uint64(1)
    while entry + one < end:
        even += relevance[entry] * similarity[row, np.uint32(rated[entry])]
        odd += relevance[entry + one] * similarity[row, np.uint32(rated[entry + one])]
        entry += one + one
    if entry < end:
        even += relevance[entry] * similarity[row, np.uint32(rated[entry])]
    return even + odd


@kernel
def _profile_distances(
    group: NDArray,
    pairs: NDArray,
    features: Rows,
    holders: Rows,
    sizes: NDArray,
    jaccard: bool,
    profiles: Rows,
    distances: NDArray,
) -> None:
    """For the slots that show an item of this group. Each of `pairs` is a user, a slot and a place in the group."""
    starts, rated, relevance = profiles
    similarity = np.empty((len(group), len(sizes)), np.float32)
    for place in range(len(group)):
        _compare(group[place], features, holders, sizes, jaccard, similarity[place])
    weight = 0.0
    for pair in range(len(pairs)):
        user = pairs[pair, 0]
        slot = pairs[pair, 1]
        place = pairs[pair, 2]
        if pair == 0 or user != pairs[pair - 1, 0]:
            weight = 0.0
            for entry in span(starts[user], starts[user + 1]):
                weight += relevance[entry]
        total = _weighted_sum(similarity, place, rated, relevance, starts[user], starts[user + 1])
        distances[user, slot] = 1 - total / weight


@kernel
def _list_by_group(slate: NDArray, group_of: NDArray, place_of: NDArray, next_pair: NDArray, pairs: NDArray) -> None:
    for user in span(0, slate.shape[0]):
        for slot in span(0, slate.shape[1]):
            item = slate[user, slot]
            if item != EMPTY:
                pair = next_pair[group_of[item]]
                pairs[pair, 0], pairs[pair, 1], pairs[pair, 2] = user, slot, place_of[item]
                next_pair[group_of[item]] = pair + 1


def _in_groups(slate: NDArray, catalogue_size: int) -> list[tuple[NDArray, NDArray]]:
    """The items shown, in groups that fit the table. With each come its pairs, in the order of the users."""
    counts = count_by_item(slate, slate != EMPTY, catalogue_size)
    shown = np.flatnonzero(counts)
    group_size = max(1, _TABLE_SIZE // max(catalogue_size, 1))
    firsts = np.arange(0, len(shown), group_size)
    group_of, place_of = np.divmod(np.cumsum(counts > 0) - 1, group_size)
    first_pairs = (np.cumsum(counts) - counts)[shown[firsts]]
    pairs = np.empty((counts.sum(), 3), np.uint32)
    _list_by_group(slate, group_of, place_of, first_pairs.copy(), pairs)
    return list(zip(np.split(shown, firsts[1:]), np.split(pairs, first_pairs[1:]), strict=True))


class ItemDistance:
    """Jaccard on genres where there are any, else cosine on the starting ratings.

    An item with no genre, or no starting rating, is at distance 1 from every other.
    """

    def __init__(self, genres: NDArray | None, starting_ratings: csr_array) -> None:
        self._jaccard = genres is not None
        self._features = csr_array(genres, dtype=np.float32) if self._jaccard else starting_ratings.T.tocsr()
        self._holders = self._features.T.tocsr()
        self._sizes = self._features.power(2).sum(axis=1).astype(np.float32)

    def to_profiles(self, slate: NDArray, ratings: csr_array, truth: Truth) -> NDArray[np.float64]:
        """Each shown item's relevance-weighted mean distance to its user's rated items; NaN if none."""
        profiles = *rows_of(ratings)[:2], relevance_of(truth.of_stored(ratings))
        features = rows_of(self._features)
        holders = rows_of(self._holders)
        groups = _in_groups(slate, len(self._sizes))
        distances = np.zeros(slate.shape)

        def measure(first: int, stop: int) -> None:
            for group, pairs in groups[first:stop]:
                _profile_distances(group, pairs, features, holders, self._sizes, self._jaccard, profiles, distances)

        in_blocks(measure, len(groups), block=1)
        return distances
