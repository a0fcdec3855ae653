"""Recommenders that learn nothing about any one user."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recloop.core.kernels.compiled import HEAVY_BLOCK, in_blocks, kernel, span
from recloop.core.kernels.keyed_draws import below, next_key, serial_at
from recloop.core.world.candidates import Lists
from recloop.core.world.step_state import EMPTY
from recloop.recommenders.base import PlatformView, Recommender, Wrapper
from recloop.recommenders.candidate_lists import best_of_lists
from recloop.recommenders.epsilon_greedy import ChoosesSides, SideRule
from recloop.recommenders.slates import close_gaps, empty_slate, fill_at_random, slates_of


@kernel
def _either_side(
    start: int, stop: int, shown: Any, clicks: Any, setting: float, keys: NDArray, serials: Any, sides: NDArray
) -> None:
    """What `fill_at_random` comes to where both of two items are always eligible."""
    key = keys[0]
    for user in span(start, stop):
        sides[user, 0] = below(key, serial_at(serials, user), 2)


class Random(Recommender, ChoosesSides, kind="random"):
    """Items at random, with no personalisation."""

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        return fill_at_random(view, empty_slate(view), "random")

    def side_rule(self) -> SideRule:
        return SideRule(_either_side, 0.0, "random")


@kernel
def _first_eligible(
    start: int,
    stop: int,
    order: NDArray,
    levels: NDArray,
    starts: NDArray,
    barred: NDArray,
    keys: NDArray,
    serials: NDArray | None,
    slate: NDArray,
) -> None:
    """Walk down the items, entering each level of equally popular ones at a random place."""
    size = slate.shape[1]
    barred_to = np.full(len(order), -1, np.int32)
    found = np.empty(size, np.int32)
    for user in range(start, stop):
        for entry in span(starts[user], starts[user + 1]):
            barred_to[np.uint32(barred[entry])] = user
        count = 0
        key = keys[0]
        for level in range(len(levels) - 1):
            first = levels[level]
            end = levels[level + 1]
            place = first + below(key, serial_at(serials, user), end - first)
            key = next_key(key)
            for _ in range(first, end):
                # Writing every item and counting only the eligible ones leaves no branch to mispredict.
                found[count] = item = order[np.uint64(place)]
                count += barred_to[np.uint32(item)] != user
                place = place + 1 if place + 1 < end else first
                if count == size:
                    break
            if count == size:
                break
        for slot in range(count):
            slate[user, slot] = found[slot]


class Popularity(Recommender, kind="popularity"):
    """The most rated items so far, with ties broken at random."""

    needs: ClassVar[tuple[str, ...]] = ("ratings",)

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        counts = view.history.times_rated
        candidates = view.candidates
        if isinstance(candidates, Lists):
            return best_of_lists(view, candidates, counts[candidates.items])
        barred = candidates.barred
        slate = empty_slate(view)
        order = np.lexsort((view.generator("popularity order").random(view.items), -counts))
        levels = np.flatnonzero(np.diff(counts[order], prepend=-1, append=-1))
        keys = view.draws.keys("popularity ties", view.step, 1)
        arguments = order, levels, barred.indptr, barred.indices, keys, view.serials, slate
        # Each block sets up an array over the items, so there must be few blocks where there are many items.
        in_blocks(_first_eligible, view.users, *arguments, block=max(HEAVY_BLOCK, view.items // 8))
        return slate


class Explore(Wrapper, kind="explore"):
    """A wrapper gives some slots to random items."""

    assumption_note: ClassVar[str] = "How often explore gives a slot to a random item is a setting, not the paper's."

    probability: float = Field(
        0.1,
        ge=0,
        le=1,
        title="chance of a random item",
        description="The chance that a slot is given to a random item.",
    )

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        stream = "explore" + " again" * len(list(self.inner.find(Explore)))
        replaced = view.uniform(stream) < self.probability
        slate = np.where(replaced, EMPTY, slates_of(self.inner, view))
        return close_gaps(fill_at_random(view, slate, f"{stream} item", replaced))
