"""The feed as a rule for candidates, and the slots that go to posts from anyone."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import kernel
from recloop.core.kernels.slate_counts import count_by_item
from recloop.core.kernels.sparse import from_pairs
from recloop.core.parts.column import Column
from recloop.core.world.candidates import AllBut
from recloop.core.world.step_state import EMPTY
from recloop.core.world.turnover import GONE
from recloop.core.world.world import World
from recloop.features.feeds.posting import FeedProcess, author_rows
from recloop.features.feeds.routing import feeds_in
from recloop.recommenders.slates import close_gaps, fill_at_random


@kernel
def _make_room(ranked: NDArray, outside: NDArray, slate: NDArray) -> None:
    for user in range(len(slate)):
        taken = 0
        for slot in range(slate.shape[1]):
            slate[user, slot] = EMPTY if outside[user, slot] else ranked[user, taken]
            taken += not outside[user, slot]


class Delivery(FeedProcess, kind="delivery"):
    """The ranker chooses among what came along the ties. It has no say in the slots for posts from anyone."""

    outside: float

    reach = Column(np.int64, platform=True)
    """How often the user's posts have been shown."""

    def work(self) -> dict[str, Callable[[World], None]]:
        outside = {"recommend": self._give_slots_to_anyone} if self.outside else {}
        return {"candidates": self._set_candidates, **outside, "respond": self._count_reach}

    def _set_candidates(self, world: World) -> None:
        world.step_state.candidates = feeds_in(world)

    def _give_slots_to_anyone(self, world: World) -> None:
        """The ranker's choices move down past such a slot, so it is the last of them that drop out."""
        view = world.platform.view()
        ranked = world.step_state.slates
        assert ranked is not None
        outside = view.uniform("outside") < self.outside
        slate = np.empty_like(ranked)
        _make_room(ranked, outside, slate)
        authors = author_rows(world)
        ineligible = world.history.ineligible
        posts = np.flatnonzero(authors != GONE)
        anyones = AllBut(ineligible + from_pairs(authors[posts], posts, 1, ineligible.shape))
        fill_at_random(replace(view, set_candidates=anyones), slate, "outside post", outside)
        world.step_state.slates = close_gaps(slate)

    def _count_reach(self, world: World) -> None:
        feedback = world.feedback
        assert feedback is not None
        showings = count_by_item(feedback.items, feedback.filled, len(world.items))
        of_nobody_and_users = np.bincount(author_rows(world) + 1, showings, len(world.users) + 1)
        self.reach += of_nobody_and_users[1:].astype(np.int64)
