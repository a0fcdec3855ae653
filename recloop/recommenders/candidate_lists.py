"""Choosing among candidates that are listed for each user. The time goes by the entries of the lists."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import in_blocks, kernel, span
from recloop.core.kernels.keyed_draws import below, serial_at
from recloop.core.kernels.sparse import place_of
from recloop.core.kernels.top_k import untied
from recloop.core.world.candidates import Lists
from recloop.core.world.step_state import EMPTY
from recloop.recommenders.base import PlatformView

_BLOCK = 8_192


@kernel
def _draw(
    start: int,
    stop: int,
    starts: NDArray,
    items: NDArray,
    longest: int,
    in_pool: NDArray,
    wanted: NDArray,
    keys: NDArray,
    serials: Any,
    slate: NDArray,
) -> None:
    remaining = np.empty(longest, np.int32)
    for user in range(start, stop):
        first = starts[user]
        size = starts[user + 1] - starts[user]
        for place in range(size):
            remaining[place] = items[first + place]
        for slot in range(len(keys)):
            entry = place_of(starts, items, user, slate[user, slot]) if slate[user, slot] != EMPTY else -1
            if entry >= 0:
                remaining[entry - first] = EMPTY
        count = 0
        for place in range(size):
            if remaining[place] != EMPTY and in_pool[remaining[place]]:
                remaining[count] = remaining[place]
                count += 1
        for slot, key in enumerate(keys):
            if count and slate[user, slot] == EMPTY and wanted[user, slot]:
                place = below(key, serial_at(serials, user), count)
                count -= 1
                slate[user, slot], remaining[place] = remaining[place], remaining[count]


def draw_from_lists(
    view: PlatformView, lists: Lists, slate: NDArray, keys: NDArray, wanted: NDArray, in_pool: NDArray
) -> None:
    """Fill the wanted empty slots in place, each with an equally likely entry whose item is in the pool."""
    if len(lists.items):
        arguments = lists.starts, lists.items, lists.most, in_pool, wanted, keys, view.serials, slate
        in_blocks(_draw, view.users, *arguments, block=_BLOCK)


@kernel
def _select(
    start: int,
    stop: int,
    starts: NDArray,
    items: NDArray,
    longest: int,
    scores: NDArray,
    keys: NDArray,
    serials: Any,
    slate: NDArray,
) -> None:
    """Lists are short, so a pass for each slot, with no branch to mispredict, beats keeping the best in order."""
    worth = np.empty(longest)
    for user in span(start, stop):
        first = np.uint64(starts[user])
        size = np.uint64(starts[user + np.uint64(1)] - starts[user])
        for place in span(0, size):
            worth[place] = untied(
                scores[first + place], keys, np.uint32(items[first + place]), serial_at(serials, user)
            )
        for slot in span(0, min(np.uint64(slate.shape[1]), size)):
            best = -np.inf
            chosen = np.uint64(0)
            for place in span(0, size):
                chosen = place if worth[place] > best else chosen
                best = max(best, worth[place])
            if best == -np.inf:
                break
            slate[user, slot], worth[chosen] = items[first + chosen], -np.inf


def best_of_lists(view: PlatformView, lists: Lists, scores: NDArray) -> NDArray[np.int32]:
    """Each user's best entries by these scores, one for each entry. Ties are broken at random; −inf is never shown."""
    slate = np.full((view.users, view.slate_size), EMPTY, np.int32)
    keys = view.generator("ties").integers(2**64, size=view.items, dtype=np.uint64)
    arguments = (
        lists.starts,
        lists.items,
        lists.most,
        np.ascontiguousarray(scores, np.float32),
        keys,
        view.serials,
        slate,
    )
    in_blocks(_select, view.users, *arguments, block=_BLOCK)
    return slate
