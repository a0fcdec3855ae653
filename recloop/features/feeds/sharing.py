"""Users pass on what they click. Shares are a population, so they have a table in the results."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from recloop.core.parts.column import Column
from recloop.core.world.turnover import GONE
from recloop.core.world.world import World
from recloop.features.feeds.posting import FeedProcess


class Sharing(FeedProcess, kind="sharing"):
    """A share is the same post, with the same author. It reaches the sharer's listeners in the next step."""

    opens: ClassVar[tuple[str, ...]] = ("shares",)

    chance: float
    keep_retired: bool

    times_shared = Column(np.int32, of="items", platform=True)
    post = Column(np.int64, of="shares", serial_of="items")
    sharer = Column(np.int64, of="shares", serial_of="users")
    source = Column(np.int64, of="shares", serial_of="users")
    """Through whom the post had come to the sharer; −1 if through nobody."""

    def start(self, world: World) -> None:
        world.population("shares").keeps_departed = self.keep_retired

    def work(self) -> dict[str, Callable[[World], None]]:
        return {"publish": self._retire_with_posts, "respond": self._share_clicks}

    def _retire_with_posts(self, world: World) -> None:
        world.retire("shares", world.items.rows_of(self.post) == GONE)

    def _share_clicks(self, world: World) -> None:
        feedback = world.feedback
        feeds = world.step_state.candidates
        serial = world.users.serial
        assert feedback is not None and feeds is not None
        would_share = world.uniform("sharing", feedback.items.shape[1]) < self.chance
        sharers, slots = np.nonzero(feedback.clicked & would_share)
        posts = feedback.items[sharers, slots]
        senders = feeds.senders_of(sharers, posts)
        source = np.where(senders == GONE, GONE, serial[senders])
        np.add.at(self.times_shared, posts, np.int32(1))
        world.add("shares", len(posts), post=world.items.serial[posts], sharer=serial[sharers], source=source)
