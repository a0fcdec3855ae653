"""What is kept of one arm at one step: summaries of everyone, and the details of the drawn users."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.core.parts.charts import Chart
from recloop.core.world.items import Items
from recloop.core.world.world import World
from recloop.explorer.recording.chart_data import data_of
from recloop.explorer.recording.user_sample import UserSample, pairs_among
from recloop.explorer.recording.user_states import Floats, UserStates
from recloop.metrics.exposure import lorenz
from recloop.model.loop_model import LoopModel
from recloop.scenario.schema import Scenario

LORENZ_POINTS = 101


class Subgraph(NamedTuple):
    """The part of the network that is drawn."""

    nodes: NDArray[np.intp]
    """Places among the frame's users."""
    pairs: NDArray[np.uint16]
    """Places among the nodes."""
    has_all_ties: bool

    @classmethod
    def of(cls, world: World, sample: UserSample) -> "Subgraph | None":
        if world.ties is None:
            return None
        rows = world.users.rows_of(sample.serials)
        nodes = np.flatnonzero(sample.is_node & (rows >= 0))
        return cls(nodes, *pairs_among(rows[nodes], sample.serials[nodes], world.ties))


@dataclass(frozen=True)
class Frame:
    step: int
    config: Scenario
    has_processes: bool
    users: int
    charts: dict[str, dict[str, Any]]
    """By name, the data of each declared chart of columns."""
    lorenz: dict[str, Floats]
    user_states: UserStates
    """With those who left in this step."""
    averaged_from: int
    dots: NDArray[np.bool_] | slice
    """Which of those users are drawn as dots."""
    subgraph: Subgraph | None
    most_shared: int | None
    """Of the posts that are live."""

    @classmethod
    def of(
        cls,
        model: LoopModel,
        sample: UserSample,
        states: UserStates,
        averaged_from: int,
        subgraph: Subgraph | None,
        charts: list[Chart],
    ) -> "Frame":
        world = model.world
        history = model.world.history
        users = world.users
        items = world.items
        dots = sample.is_dot
        if (users.ever, len(users)) != sample.membership:
            dots = dots & (users.rows_of(sample.serials) >= 0)
        rated = model.outline.has("tastes")
        counts = {"rated": history.times_rated, "recommended": history.times_shown} if rated else {}
        return cls(
            step=world.step,
            config=model.config,
            has_processes=any(process.work() for process in model.rules.processes.values()),
            users=len(users),
            charts={chart.name: data_of(chart, world) for chart in charts if chart.kind != "lines"},
            lorenz={
                name: lorenz(each, LORENZ_POINTS).astype(np.float32) for name, each in counts.items() if each.any()
            },
            user_states=states,
            averaged_from=averaged_from,
            dots=slice(None) if dots.all() else dots,
            subgraph=subgraph,
            most_shared=_most_shared(items),
        )


def _most_shared(items: Items) -> int | None:
    if "times_shared" not in items.stores or not items.times_shared.any():
        return None
    return int(items.serial[items.times_shared.argmax()])
