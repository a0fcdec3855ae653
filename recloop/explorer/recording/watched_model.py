"""A model that lets the explorer look at each step before anyone leaves it."""

from collections.abc import Callable

from recloop.core.world.schedule import Schedule, Stage
from recloop.core.world.world import World
from recloop.model.loop_model import LoopModel


class WatchedModel(LoopModel):
    """Between steps is too late: a leaver's last slate is gone, and so are the items that retired."""

    watch: Callable[[World], None] | None = None
    """Called last in the `leave` phase. It must change nothing."""

    def reschedule(self) -> None:
        super().reschedule()
        self.fused = None  # that path skips the schedule, and keeps no slates
        self.world.schedule = Schedule([*self.world.schedule, Stage("leave", "the explorer", self._show)])

    def _show(self, world: World) -> None:
        if self.watch:
            self.watch(world)
