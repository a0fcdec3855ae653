"""A sample of the users, whose opinions and other columns are followed over time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.turnover import GONE
from recloop.core.world.world import World
from recloop.model.user_columns import column_of
from recloop.scenario.users_and_record import Record


class PanelRecorder:
    def __init__(self, world: World, record: Record, has_opinions: bool) -> None:
        self._world = world
        self.columns = [name for name in dict.fromkeys(record.panel_columns) if name != "opinion"]
        """Those that are followed beside the opinion."""
        self._size = record.panel if has_opinions or self.columns else 0
        count = len(world.users)
        rows = world.draws.generator("panel").choice(count, min(self._size, count), replace=False)
        self.serials = world.users.serial[np.sort(rows)]
        """Of the members who are here."""

    def renew(self, joiners: int) -> None:
        """Follow a joiner with a chance of `record.panel` in the number here, so the panel keeps about its size."""
        if not self._size:
            return
        users = self._world.users
        staying = self.serials[users.rows_of(self.serials) != GONE]
        serials = np.arange(users.ever - joiners, users.ever)
        draws = self._world.draws.uniform("panel of joiners", 0, joiners, 1, serials)[:, 0]
        self.serials = np.concatenate([staying, serials[draws * len(users) < self._size]])

    def row(self, step: int, opinions: NDArray | None = None) -> dict[str, Any]:
        """The members' values. The fused loop gives the `opinions` of a step that it has gone past."""
        users = self._world.users
        columns = {}
        if opinions is None:
            rows = users.rows_of(self.serials)
            opinions = users.opinion[rows]
            columns = {name: column_of(users, name, "record.panel_columns")[rows] for name in self.columns}
        return {"step": step, "serials": self.serials, "opinions": opinions, "columns": columns}
