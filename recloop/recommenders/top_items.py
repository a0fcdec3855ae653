"""The best of all items but the barred ones, by score, found one block of users at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import HEAVY_BLOCK, helper, in_blocks, kernel, span, trailing_zeros
from recloop.core.kernels.factors import for_user_blocks
from recloop.core.kernels.simd import LANES, at_least, bits_set, larger, load, spread, store
from recloop.core.kernels.sparse import Rows, rows_of
from recloop.core.kernels.top_k import offer, untied
from recloop.core.world.step_state import EMPTY

NO_KEYS = np.frombuffer(b"", np.uint64)


@helper
def _floor(scores: NDArray, row: int, whole: int, size: int, peaks: NDArray) -> np.float32:
    """A score that `size` items reach, and few others: the `size`-th highest of the lanes' peaks."""
    for lane in range(0, len(peaks), LANES):
        peak = spread(-np.inf)
        for first in range(row + lane, row + whole, len(peaks)):
            peak = larger(load(scores, first), peak)
        store(peaks, lane, peak)
    floor = np.float32(-np.inf)
    for place in range(len(peaks)):
        reached_by = 0
        for lane in range(0, len(peaks), LANES):
            reached_by += bits_set(at_least(load(peaks, lane), spread(peaks[place])))
        floor = max(floor, peaks[place] if reached_by >= size else np.float32(-np.inf))
    return floor


@kernel
def _select(
    scores: NDArray, starts: NDArray, ineligible: NDArray, first_user: int, keys: NDArray, slate: NDArray
) -> None:
    items = scores.shape[1]
    size = slate.shape[1]
    whole = items - items % LANES
    peaks = np.empty(-(-2 * size // LANES) * LANES, np.float32)
    promising = np.empty(whole // LANES + 1, np.int64)
    best = np.empty(size)
    chosen = np.empty(size, np.int32)
    for user in range(len(scores)):
        row = user * items
        for entry in span(starts[user], starts[user + 1]):
            scores[user, np.uint32(ineligible[entry])] = -np.inf
        floor = spread(_floor(scores, row, whole, size, peaks))

        # Listing the vectors that reach the floor, before looking into any, leaves no branch to mispredict.
        count = np.uint64(0)
        for first in range(0, whole, LANES):
            promising[count] = first
            count += np.uint64(at_least(load(scores, row + first), floor) != 0)

        best.fill(-np.inf)
        chosen.fill(EMPTY)
        for place in span(0, count):
            first = promising[place]
            reached = np.int64(at_least(load(scores, row + first), floor))
            while reached:
                item = first + trailing_zeros(reached)
                offer(best, chosen, untied(scores[user, item], keys, item, first_user + user), item)
                reached &= reached - 1
        for item in range(whole, items):
            offer(best, chosen, untied(scores[user, item], keys, item, first_user + user), item)
        for slot in range(size):
            slate[user, slot] = chosen[slot]


def top_items(
    scores_of: Callable[[slice], NDArray], ineligible: csr_array, size: int, tie_keys: NDArray = NO_KEYS
) -> NDArray[np.int32]:
    """Each user's `size` best eligible items; without `tie_keys`, one for each item, the earlier wins a tie.

    `scores_of(users: slice)` returns a new C-ordered float32 array, which is written to.
    """
    users, items = ineligible.shape
    slate = np.empty((users, size), np.int32)

    def select(block: slice) -> None:
        _select(
            scores_of(block),
            ineligible.indptr[block.start : block.stop + 1],
            ineligible.indices,
            block.start,
            tie_keys,
            slate[block],
        )

    for_user_blocks(select, users, items)
    return slate


@kernel
def _still_eligible(start: int, stop: int, ranked: NDArray, barred: Rows, items: int, slate: NDArray) -> bool:
    starts, ineligible, _ = barred
    size = slate.shape[1]
    barred_to = np.full(items, -1, np.int32)
    found = np.empty(ranked.shape[1], np.int32)
    for user in range(start, stop):
        for entry in span(starts[user], starts[user + 1]):
            barred_to[np.uint32(ineligible[entry])] = user
        count = 0
        for place in span(0, ranked.shape[1]):
            found[count] = item = ranked[user, place]
            count += (item == EMPTY) | (barred_to[item] != user)
        if count < size:
            return False
        for slot in range(size):
            slate[user, slot] = found[slot]
    return True


def best_still_eligible(ranked: NDArray[np.int32], ineligible: csr_array, size: int) -> NDArray[np.int32] | None:
    """What `top_items` would give, read off a longer list that it gave earlier; None if that has run out for anyone.

    The scores must be the same as then, and no pair may have become eligible since.
    """
    users, items = ineligible.shape
    slate = np.empty((users, size), np.int32)
    block = max(HEAVY_BLOCK, items // 8)
    enough = in_blocks(_still_eligible, users, ranked, rows_of(ineligible), items, slate, block=block)
    return slate if all(enough) else None
