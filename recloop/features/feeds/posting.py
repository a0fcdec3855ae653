"""Users write posts, and old posts are retired."""

from typing import ClassVar

import numpy as np

from recloop.core.parts.column import Column
from recloop.core.parts.per_user_values import Proportion, of_each_user
from recloop.core.world.random_streams import Luck
from recloop.core.world.schedule import Process
from recloop.core.world.turnover import GONE
from recloop.core.world.world import World


class FeedProcess(Process, family=True):
    """A catalogue of posts makes these from its own settings."""


class Posting(FeedProcess, kind="posting"):
    """Who writes in which step, and with what noise, is the same in every arm."""

    phase: ClassVar[str] = "publish"
    opens: ClassVar[tuple[str, ...]] = ("items",)

    rate: Proportion
    noise: float
    lifetime: int
    keep_retired: bool

    author = Column(np.int64, GONE, of="items", platform=True, serial_of="users")
    last_step = Column(np.int32, lambda self, new: new.joined + self.lifetime - 1, of="items", recorded=False)
    """The last in which the post can be shown."""

    def start(self, world: World) -> None:
        world.items.keeps_departed = self.keep_retired

    def run(self, world: World) -> None:
        users = world.users
        author_has_left = (self.author != GONE) & (world.items.author_rows() == GONE)
        world.retire("items", (self.last_step < world.step) | author_has_left)
        world.settle()
        writers = np.flatnonzero(world.uniform("posting") < of_each_user(self.rate, users, "posting_rate"))
        luck_of_writers = Luck(world.draws, world.step, len(writers), users.serial[writers])
        stance = users.opinion[writers] + self.noise * luck_of_writers.normal("noise of posts")
        world.add("items", len(writers), stance=np.clip(stance, -1, 1), author=users.serial[writers])
