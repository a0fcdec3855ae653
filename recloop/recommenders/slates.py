"""Filling slots with random candidates, and checking that a slate is allowed."""

import numpy as np
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.core.kernels.compiled import in_blocks, kernel
from recloop.core.kernels.keyed_draws import below, next_key, serial_at
from recloop.core.kernels.sparse import holds
from recloop.core.parts.settings import SettingError
from recloop.core.world.candidates import Lists
from recloop.core.world.step_state import EMPTY
from recloop.recommenders.base import PlatformView, Recommender, Wrapper
from recloop.recommenders.candidate_lists import draw_from_lists

_TRIES = 12
_BLOCK = 8_192


@kernel
def _fill(
    start: int,
    stop: int,
    slate: NDArray,
    wanted: NDArray,
    pool: NDArray,
    items: int,
    starts: NDArray,
    ineligible: NDArray,
    keys: NDArray,
    serials: NDArray | None,
) -> None:
    last_shown_to = np.full(items, -1, np.int32)
    remaining = np.empty_like(pool)
    for user in range(start, stop):
        for slot in range(len(keys)):
            if slate[user, slot] != EMPTY:
                last_shown_to[slate[user, slot]] = user
        for slot, key in enumerate(keys):
            if slate[user, slot] != EMPTY or not wanted[user, slot]:
                continue
            for _ in range(_TRIES):
                item = pool[below(key, serial_at(serials, user), len(pool))]
                key = next_key(key)
                if last_shown_to[item] != user and not holds(starts, ineligible, user, item):
                    break
            else:
                # Guessing keeps failing, so few items are left: list them.
                count = 0
                for item in pool:
                    if last_shown_to[item] != user and not holds(starts, ineligible, user, item):
                        remaining[count] = item
                        count += 1
                if count == 0:
                    break
                item = remaining[below(key, serial_at(serials, user), count)]
            slate[user, slot] = item
            last_shown_to[item] = user


def empty_slate(view: PlatformView) -> NDArray[np.int32]:
    return np.full((view.users, view.slate_size), EMPTY, np.int32)


def fill_at_random(
    view: PlatformView,
    slate: NDArray[np.int32],
    stream: str,
    wanted: NDArray | None = None,
    pool: NDArray | None = None,
) -> NDArray[np.int32]:
    """Fill the empty slots of `slate` in place, each with an equally likely candidate.

    `wanted` marks the slots to fill, and `pool` the items to use; by default all of them.
    A slot stays empty where the user has no item of the pool left.
    """
    wanted = slate == EMPTY if wanted is None else np.ascontiguousarray(wanted)
    in_pool = np.ones(view.items, bool) if pool is None else np.asarray(pool, bool)
    candidates = view.candidates
    keys = view.draws.keys(stream, view.step, slate.shape[1])
    if isinstance(candidates, Lists):
        draw_from_lists(view, candidates, slate, keys, wanted, in_pool)
    elif in_pool.any():
        choices = np.flatnonzero(in_pool).astype(np.int32)
        barred = candidates.barred
        arguments = slate, wanted, choices, view.items, barred.indptr, barred.indices, keys, view.serials
        # Each block sets up an array over the items, so there must be few blocks where there are many items.
        in_blocks(_fill, view.users, *arguments, block=max(_BLOCK, view.items // 8))
    return slate


def close_gaps(slate: NDArray[np.int32]) -> NDArray[np.int32]:
    """The same slates with their empty slots last."""
    empty = slate == EMPTY
    if not (empty[:, :-1] > empty[:, 1:]).any():
        return slate
    return np.take_along_axis(slate, np.argsort(empty, axis=1, kind="stable"), axis=1)


def checked_slates(view: PlatformView, returned: object, source: str) -> NDArray[np.int32]:
    """A user-written recommender's slates, made safe for kernels, which check no bounds."""
    slate = np.asarray(returned)
    shape = (view.users, view.slate_size)
    if slate.shape != shape or slate.dtype.kind not in "iu":
        raise InputError(f"{source} must return integers of shape {shape}, not {slate.dtype} of shape {slate.shape}")
    if slate.min(initial=0) < EMPTY or slate.max(initial=EMPTY) >= view.items:
        raise InputError(f"{source} returned an item outside −1 … {view.items - 1}")
    slate = np.array(slate, np.int32, order="C")
    ordered = np.sort(slate, axis=1)
    if ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != EMPTY)).any():
        raise InputError(f"{source} put the same item twice in one slate")
    users, slots = np.nonzero(slate != EMPTY)
    if not view.candidates.allow(users, slate[users, slots]).all():
        fault = "not among view.candidates" if view.candidates.listed else "no longer eligible"
        raise InputError(f"{source} recommended an item that is {fault} for its user")
    return close_gaps(slate)


def slates_of(recommender: Recommender, view: PlatformView) -> NDArray[np.int32]:
    """Ask a recommender for its slates. Those of a user-written one are checked."""
    try:
        slate = recommender.recommend(view)
    except SettingError as error:
        section, _, key = error.key.partition(".")
        if (
            section == "recommender"
            and isinstance(recommender, Wrapper)
            and (key.startswith("inner.") or key not in type(recommender).model_fields)
        ):
            raise SettingError(f"recommender.inner.{key}", error.cause) from error
        raise
    return slate if recommender.built_in_kind else checked_slates(view, slate, type(recommender).__name__)
