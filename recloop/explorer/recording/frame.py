"""What is kept of one arm at one step: summaries of everyone, and the details of the drawn users."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.items import Items
from recloop.core.world.world import World
from recloop.explorer.recording.user_sample import Sample, luckiest, pairs_among
from recloop.explorer.recording.user_states import Floats, People
from recloop.metrics.exposure import lorenz
from recloop.model.loop_model import LoopModel
from recloop.scenario.schema import Scenario

BINS = 40
LORENZ_POINTS = 101
_MOST_CREATORS = 500  # that are drawn


class Web(NamedTuple):
    """The part of the network that is drawn."""

    nodes: NDArray[np.intp]
    """Places among the frame's people."""
    pairs: NDArray[np.uint16]
    """Places among the nodes."""
    has_all_ties: bool

    @classmethod
    def of(cls, world: World, sample: Sample) -> "Web | None":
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
    histograms: dict[str, bytes]
    """Of everyone's opinions, and of the stances on offer: the square root of each bin's share, out of 255."""
    lorenz: dict[str, Floats]
    people: People
    """With those who left in this step."""
    averaged_from: int
    dots: NDArray[np.bool_] | slice
    """Which of the people are drawn as dots."""
    web: Web | None
    creators: dict[str, Floats] | None
    most_shared: int | None
    """Of the posts that are live."""

    @classmethod
    def of(cls, model: LoopModel, sample: Sample, people: People, averaged_from: int, web: Web | None) -> "Frame":
        world = model.world
        history = model.world.history
        users = world.users
        items = world.items
        dots = sample.is_dot
        if (users.ever, len(users)) != sample.membership:
            dots = dots & (users.rows_of(sample.serials) >= 0)
        rated = model.outline.has("tastes")
        counts = {"rated": history.times_rated, "recommended": history.times_shown} if rated else {}
        supply = _histogram(items.stance) if items.may_change else bytes(BINS)
        return cls(
            step=world.step,
            config=model.config,
            has_processes=any(process.work() for process in model.rules.processes.values()),
            users=len(users),
            histograms={"opinion": _histogram(users.opinion), "supply": supply},
            lorenz={
                name: lorenz(each, LORENZ_POINTS).astype(np.float32) for name, each in counts.items() if each.any()
            },
            people=people,
            averaged_from=averaged_from,
            dots=slice(None) if dots.all() else dots,
            web=web,
            creators=_creators(world),
            most_shared=_most_shared(items),
        )


def _creators(world: World) -> dict[str, Floats] | None:
    creators = world.populations.get("creators")
    names = ("starting_stance", "stance", "audience")
    if creators is None or not set(names) <= creators.stores.keys():
        return None
    rows = luckiest(world, creators.serial, _MOST_CREATORS)
    return {name: getattr(creators, name)[rows].astype(np.float32) for name in names}


def _most_shared(items: Items) -> int | None:
    if "times_shared" not in items.stores or not items.times_shared.any():
        return None
    return int(items.serial[items.times_shared.argmax()])


def _histogram(positions: NDArray) -> bytes:
    # The nudge puts a prejudice such as 0.1, which lies on an edge, in the same bin whatever its rounding.
    counts = np.bincount((positions * (BINS / 2) + (BINS / 2 + 1e-9)).astype(np.intp), minlength=BINS + 1)
    counts[BINS - 1] += counts[BINS]
    return np.ceil(255 * np.sqrt(counts[:BINS] / max(len(positions), 1))).astype(np.uint8).tobytes()
