"""The loop between people and a recommender, as one Mesa model."""

from typing import Any

from recloop.core.errors import InputError
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.world.items import Items
from recloop.core.world.schedule import Schedule
from recloop.core.world.step_state import Feedback
from recloop.core.world.ties import Ties
from recloop.core.world.users import Users
from recloop.model.assembly import AssembledModel, Prepared
from recloop.model.interrupts import interrupts_held
from recloop.model.own_collector import OwnCollector
from recloop.model.seeds import seeded_settings
from recloop.scenario.design import Source
from recloop.scenario.schema import Scenario

# A leap is long enough to pay for fetching each user from memory, and short enough for progress and Ctrl-C.
_USER_STEPS_IN_A_LEAP = 200_000_000
_FEWEST_IN_A_LEAP = 64
_MOST_IN_A_LEAP = 1_000


class LoopModel(AssembledModel):
    """One run of a scenario, as a Mesa model that can be stepped, inspected and changed.

    Args:
        scenario: The path of a TOML file, the name of a preset, or a dict. None is the default scenario.
        arm: The arm to run. With None, the settings above the arms are used.
        replication: Which replication of a study to repeat, from 0.
        rng: Mesa's name for the seed. It may be a NumPy Generator. Given no seed and no `replication`, the model
            draws a seed, which `config.seed` shows.
        prepared: Another model's `prepared`, to share the files that it has read and its catalogue.
        **overrides: Keys of the scenario, dotted where nested.

    Attributes:
        config: The settings now in force.
        world: All that changes in the run, as a process is given it.
        platform: The `PlatformAgent`.
        running: False once the scenario's `steps` are done.

    Raises:
        InputError: If a setting or a file is not valid.

    Example:
        ```python
        model = recloop.LoopModel("opinion_loop", seed=1, steps=50, **{"recommender.epsilon": 0.2})
        model.run_model()
        model.datacollector.get_model_vars_dataframe()
        ```
    """

    def __init__(
        self,
        scenario: Source | Scenario = None,
        *,
        arm: str | None = None,
        replication: int | None = None,
        rng: Any = None,
        prepared: Prepared | None = None,
        **overrides: Any,
    ) -> None:
        of_subclass = set(vars(self))
        self.config = config = seeded_settings(scenario, arm, replication, rng, overrides)
        draws = Draws(config.seed, int(replication or 0))
        super().__init__(rng=int(draws.keys("mesa", 0, 1)[0]))
        self._stride = 1
        self._changes = config.schedule()
        self.own_collector: OwnCollector | None = None
        self._build(draws, prepared)
        self.running = config.steps > 0
        self.built_in_attributes = vars(self).keys() - of_subclass | {"built_in_attributes"}
        if self.twin:
            self.twin.note()

    def step(self) -> None:
        """Take one step, and record it if a row is due. A subclass that overrides it must call `super().step()`."""
        try:
            if not (self.fused and self.fused.is_ahead):
                self._open_step()
                self._run_ahead()
            if self.fused and self.fused.is_ahead:
                self.fused.hand_over()
            else:
                self.world.advance()
        except BaseException:
            self.shift_clock(-1)
            raise
        if self.twin and self.world.phase is None:
            self.twin.note()
        self.running = self.running and self.world.step < self.config.steps

    def run_model(self) -> None:
        """Step until the scenario's `steps` are done."""
        while self.running:
            self.leap()

    def leap(self) -> int:
        """Take one step or, where the fused loop can, many at once. Returns how many."""
        before = self.world.step
        if not (self.fused and self.fused.can_run and type(self).step is LoopModel.step and self.only_steps):
            self.step()
            if self.running and self.world.step == before:
                raise InputError(f"{type(self).__name__}.step must call super().step(), or the run never ends")
            return 1
        with interrupts_held():
            self._stride = max(_FEWEST_IN_A_LEAP, min(_USER_STEPS_IN_A_LEAP // len(self.users), _MOST_IN_A_LEAP))
            try:
                self.step()
            finally:
                self._stride = 1
            while self.fused and self.fused.is_ahead:
                self.step()
        return self.world.step - before

    def _run_ahead(self) -> None:
        """As far as the stride, the run's end, the next change of settings and the recorder allow."""
        if not (self.fused and self.fused.can_run):
            return
        step = self.world.step
        count = 1
        if self._stride > 1:
            stops = [stop for stop in (*self._changes, self.config.steps) if stop > step]
            count = self.recorder.steps_by_summary(step, min(self._stride, min(stops, default=step + 1) - step))
        self.fused.run_ahead(count)
        if self.twin:
            self.twin.take_steps(count)

    def begin_step(self) -> None:
        """Run the next step up to `recommend`. Give slates to `platform.show`, and finish it with `step()`."""
        self.shift_clock(1)
        try:
            self._open_step()
            self.world.advance(until="recommend")
        finally:
            self.shift_clock(-1)

    def _open_step(self) -> None:
        world = self.world
        world.require_sound()
        if world.phase is not None:
            return
        world.settle()
        if self.twin:
            self.twin.catch_up()
            self.twin.note()
        if self.own_collector and self.recorder.steps.is_due(world.step):
            # The row of a collector that was assigned after the last step, or at the start.
            self.shift_clock(-1)
            try:
                self.own_collector.collect(self)
            finally:
                self.shift_clock(1)
        while changes := self._changes.get(world.step):
            self.change(changes[0])
            del changes[0]

    @property
    def schedule(self) -> Schedule:
        """What happens in one step. Print it."""
        return self.world.schedule

    @property
    def users(self) -> Users:
        """The users' columns, such as `users.opinion`: arrays of shape (users,) that can be read and assigned."""
        if self.world.phase is None:
            self.world.settle()
        return self.world.users

    @property
    def catalogue(self) -> Items:
        """The items' columns, such as `catalogue.stance`: arrays of shape (items,)."""
        return self.world.items

    @property
    def ties(self) -> Ties | None:
        """Who listens to whom: `ties.matrix` is sparse, of shape (users, users). None without a network."""
        _ = self.users  # those who were removed leave the ties first
        return self.world.ties

    @property
    def feedback(self) -> Feedback | None:
        """The last step's `items`, `stance`, `clicked` and `rating`, each (users, slate_size). None at the start."""
        return self.world.feedback

    @property
    def datacollector(self) -> Any:
        """The built-in metrics. Assign a DataCollector of your own, and it is collected at each recorded step."""
        return self.own_collector.collector if self.own_collector else self.recorder.collector

    @datacollector.setter
    def datacollector(self, collector: Any) -> None:
        if collector is not self.datacollector:
            self.own_collector = None if collector is self.recorder.collector else OwnCollector(collector)
