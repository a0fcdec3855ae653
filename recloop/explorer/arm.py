"""One arm: the very model that `recloop run` steps, with what the page needs to remember of it."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from recloop.core.parts.settings import Table
from recloop.core.world.ties import Ties
from recloop.core.world.world import World
from recloop.explorer.features import Features
from recloop.explorer.inspector.cascade import Trail
from recloop.explorer.inspector.replay import Replay, Subject
from recloop.explorer.inspector.user_history import Biography
from recloop.explorer.recording.average_opinions import Averages
from recloop.explorer.recording.frame import Frame, Web
from recloop.explorer.recording.leavers import Census
from recloop.explorer.recording.metric_series import Series
from recloop.explorer.recording.user_sample import Sample
from recloop.explorer.recording.user_states import People
from recloop.explorer.recording.watched_model import WatchedModel
from recloop.explorer.settings.edits import with_edit
from recloop.model.assembly import Prepared
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.schema import Scenario

_SMALL_WORLD = 20_000  # users, up to which costly metrics are cheap enough for every step


class Arm:
    def __init__(self, name: str, settings: Scenario, prepared: Prepared) -> None:
        costly_every = settings.record.costly_every or (1 if len(prepared.inputs.ids) <= _SMALL_WORLD else 10)
        record = settings.record.model_copy(update={"every": 1, "costly_every": costly_every})
        self.name = name
        self.start = settings.model_copy(update={"record": record})
        self.changes: list[Table] = []
        """Those made from the page, each with its step."""
        # With no last step, which rows are measured does not depend on where the page stops.
        self.model = model = WatchedModel(self.start.model_copy(update={"steps": 0}), prepared=prepared)
        self.has = Features.of(model)
        self.series = Series(list(model.recorder.metrics))
        self.census = Census()
        self._rated_at_start = np.append(np.diff(model.world.history.start.indptr), 0).astype(np.int32)
        self.biography: Biography | None = None
        """Of the user who is being inspected."""
        self.trail: Trail | None = None
        """Of the post that is being followed."""
        self._averages = Averages(model.config)
        self._sample = Sample.of(model.world, settings.slate_size)
        self._web: tuple[Ties | None, Web | None] = None, None
        model.watch = self._watch
        self._watch(model.world)
        self._keep_step()

    def advance(self) -> None:
        self.model.step()
        self._keep_step()

    def change(self, edit: Table) -> None:
        change = {"step": self.model.world.step, **edit}
        earlier = self.changes[:-1] if self.changes and _supersedes(change, self.changes[-1]) else self.changes
        with_edit(self.start, {"changes": [*earlier, change, *self.start.changes]})  # raises on a conflict
        self.model.change(edit)
        self.changes = [*earlier, change]

    def all_changes(self) -> list[Table]:
        """In the order in which they apply: at any step, the page's came before the scenario's own."""
        return sorted([*self.changes, *self.start.changes], key=lambda change: change["step"])

    def inspect(self, serial: int | None) -> None:
        """Keep a biography of this user from now on, in place of any other."""
        world = self.model.world
        if serial is None:
            self.biography = None
        elif self.biography is None or self.biography.serial != serial:
            self.biography = Biography(serial)
            # Between steps a slate may have lost its retired items, so that only a frame or a replay has it whole.
            if world.phase is None and self._people.place_of(serial) is not None:
                self.biography.write(world, self._averages)

    def follow_post(self, serial: int | None) -> None:
        if serial is None or not self.has.posts:
            self.trail = None
        elif self.trail is None or self.trail.serial != serial:
            self.trail = Trail(serial)
            if self.model.world.phase is None:
                self.trail.write(self.model.world, self._averages)

    def recall(self, subject: Subject, kept: dict[int, Frame]) -> None:
        """Take the subject's replay one step further, or begin it."""
        if subject.replay:
            subject.replay.advance(self.changes, kept)
        else:
            subject.replay = Replay(self.start, self.model.prepared, subject, kept)

    def rated_at_start(self, serials: NDArray | int) -> NDArray[np.int32]:
        """How many ratings these users had. The last entry, a 0, stands for all who joined later."""
        return self._rated_at_start.take(serials, mode="clip")

    def serial_of(self, user_id: str) -> int | None:
        ids = self.model.world.users.ids_of(np.arange(self.census.ever))
        return next(map(int, np.flatnonzero(ids.astype(str) == user_id)), None)

    def _watch(self, world: World) -> None:
        self._averages.notice(self.model.config, world)
        sample = self._sample = Sample.of(world, self.start.slate_size, self._sample)
        self._people = People.of(world, sample.serials, sample.rows, self._averages)
        for subject in filter(None, (self.biography, self.trail)):
            subject.write(world, self._averages)

    def _keep_step(self) -> None:
        model = self.model
        world = self.model.world
        if (has := Features.of(model)) != self.has:  # an agent may leave unannounced
            self.has = has
        self._keep_metrics()
        self.census.take(world)
        if world.ties is not self._web[0] or self.has.turnover:
            self._web = world.ties, Web.of(world, self._sample)
        self.frame = Frame.of(model, self._sample, self._people, self._averages.since, self._web[1])

    def _keep_metrics(self) -> None:
        """Move the new row out of Mesa's lists, where it would take some twenty times the memory."""
        recorder = self.model.recorder
        if recorder.metrics.keys() - self.series.names:
            self.series = self.series.widened(list(recorder.metrics))
        self.series.add([recorder.row.get(name, np.nan) for name in self.series.names])
        tables = [recorder.collector.model_vars, *recorder.collector.tables.values()]
        for column in chain.from_iterable(table.values() for table in tables):
            column.clear()


def _supersedes(change: Table, last: Table) -> bool:
    """New values for the same keys at the same step. Not kinds: a change of kind forgets what was learned."""
    keys = flatten(change).keys()
    same = change["step"] == last["step"] and keys == flatten(last).keys()
    return same and not any(key.endswith(".kind") for key in keys)
