"""The past that frames cannot hold. A run repeats exactly, so it is found by running the arm again."""

from collections.abc import Mapping

import numpy as np

from recloop.core.parts.settings import Table
from recloop.core.world.world import World
from recloop.explorer.recording.average_opinions import AverageOpinions
from recloop.explorer.recording.frame import Frame
from recloop.explorer.recording.user_states import UserStates
from recloop.explorer.recording.watched_model import WatchedModel
from recloop.model.assembly import Prepared
from recloop.scenario.schema import Scenario
from recloop.scenario.users_and_record import Record

_UNRECORDED = {"steps": 0, "record": Record(every=2**31, metrics=[], panel=0), "metrics": {}}


class Followed:
    """One user or one post that the page is following. The running arm and a replay both write to it."""

    def __init__(self, serial: int) -> None:
        self.serial = serial
        self.replay: Replay | None = None
        self.repeats = True
        """False once the replay has gone another way than the run, as it does if a part ignores the seed."""

    def write(self, world: World, averages: AverageOpinions) -> None:
        raise NotImplementedError

    def needs(self, step: int) -> bool:
        """Whether a replay should write this step even if it has no frame."""
        return True

    def can_reach(self, step: int) -> bool:
        """Whether a replay has yet to pass this step, and can be trusted."""
        return self.repeats and (self.replay is None or self.replay.step < step)


class Replay:
    """An arm run again from step 0, with nothing measured."""

    def __init__(self, start: Scenario, prepared: Prepared, followed: Followed, kept: Mapping[int, Frame]) -> None:
        self._model = WatchedModel(start.model_copy(update=_UNRECORDED), prepared=prepared)
        self._averages = AverageOpinions(self._model.config)
        self._followed = followed
        self._kept = kept
        self._model.watch = self._watch
        self._watch(self._model.world)

    @property
    def step(self) -> int:
        return self._model.world.step

    def advance(self, changes: list[Table], kept: Mapping[int, Frame]) -> None:
        """`changes` are all that were made from the page. The model makes the scenario's own."""
        for change in changes:
            if change["step"] == self.step:
                self._model.change({key: value for key, value in change.items() if key != "step"})
        self._kept = kept
        self._model.step()

    def _watch(self, world: World) -> None:
        self._averages.notice(self._model.config, world)
        followed = self._followed
        frame = self._kept.get(world.clock.lived)
        if frame:
            followed.repeats &= _agrees(world, frame.user_states)
        if followed.repeats and (frame or followed.needs(world.clock.lived)):
            followed.write(world, self._averages)


def _agrees(world: World, states: UserStates) -> bool:
    users = world.users
    rows = users.rows_of(states.serials)
    return (
        bool((rows >= 0).all())
        and np.array_equal(users.opinion[rows].astype(np.float32), states.opinion)
        and np.array_equal(users.clicks[rows], states.clicks)
    )
