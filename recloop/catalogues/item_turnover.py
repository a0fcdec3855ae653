"""Items that arrive and retire."""

import math
from typing import ClassVar

import numpy as np

from recloop.core.parts.column import Column
from recloop.core.world.schedule import Flow, Process
from recloop.core.world.world import World

_ROUNDING = 1e-9  # so that ten steps at 0.1 make one whole item


class ItemProcess(Process, family=True):
    """A catalogue makes these from its own settings."""

    phase: ClassVar[str] = "arrive"
    opens: ClassVar[tuple[str, ...]] = ("items",)


class Arrivals(ItemProcess, kind="arrivals"):
    """New items like the starting ones come at a steady rate. They are the same in every arm."""

    rate: float

    _owed: float = 0.0

    def flows(self, users: int, steps: int) -> list[Flow]:
        return [Flow("items", arrivals=self.rate)]

    def run(self, world: World) -> None:
        self._owed += self.rate
        count = math.floor(self._owed + _ROUNDING)
        self._owed -= count
        world.add("items", count, paired_as="arrivals")


class Ageing(ItemProcess, kind="ageing"):
    """Each item can be shown for `lifetime` steps, and is then retired."""

    lifetime: int

    _age = Column(np.int32, of="items")
    """The steps that have begun since the item came."""

    def flows(self, users: int, steps: int) -> list[Flow]:
        return [Flow("items", stay=self.lifetime)]

    def start(self, world: World) -> None:
        """The items that are there get evenly spread ages, as if they had come one by one."""
        count = len(world.items)
        self._age = world.generator("ages").permutation(count) * self.lifetime // max(count, 1)

    def run(self, world: World) -> None:
        self._age += 1
        world.retire("items", self._age >= self.lifetime)
