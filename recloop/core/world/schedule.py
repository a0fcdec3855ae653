"""The phases of a step, and what happens in each."""

import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from recloop.core.errors import InputError
from recloop.core.parts.outline import Outline
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Settings, nearest

PHASES = (
    "arrive",
    "publish",
    "candidates",
    "recommend",
    "consider",
    "respond",
    "influence",
    "agents",
    "rewire",
    "measure",
    "learn",
    "leave",
    "record",
)


class Stage(NamedTuple):
    phase: str
    name: str
    run: Callable[[Any], None]
    """Takes the world."""
    trusted: bool = True
    """If not, the world is checked after it."""


class Schedule(list[Stage]):
    """The stages of one step, in order. Print it to read it."""

    def __init__(self, stages: Iterable[Stage] = ()) -> None:
        """Within a phase, stages keep the order in which they are given."""
        super().__init__(sorted(stages, key=lambda stage: PHASES.index(stage.phase)))
        self.by_phase = {phase: [stage for stage in self if stage.phase == phase] for phase in PHASES}

    def __str__(self) -> str:
        return "\n".join(f"{stage.phase:11} {stage.name}" for stage in self)


class Flow(NamedTuple):
    """Roughly how a process changes a population, for the estimate of a world's size. `Process.flows` returns these."""

    population: str
    """Its name, such as "items"."""
    arrivals: float = 0
    """How many members the process adds in a step."""
    stay: float = math.inf
    """For how many steps a member stays."""


class Process(Part):
    """Any rule that runs once in each step. It is the one kind of part that is given the world, and may change it.

    Define `run`, set `phase` if "influence" is not the one, and name the class under `processes.NAME` in a scenario.
    Its fields are its settings, and its `Column`s its state.

    Example:
        ```python
        class Forgetting(recloop.Process):
            rate: float = 0.01

            def run(self, world):
                world.users.opinion = (1 - self.rate) * world.users.opinion
        ```
    """

    phase: ClassVar[str] = "influence"
    """When it runs: after that phase's built-in work."""
    opens: ClassVar[tuple[str, ...]] = ()
    """The populations to which it adds members, or from which it retires them. One that does not exist yet is made."""
    switches: ClassVar[tuple[str, ...]] = ()
    """Settings that turn it on. Until one of them is above 0 it does not run, and adds no column."""

    @property
    def is_on(self) -> bool:
        """Whether it runs: it has no `switches`, or one of them is above 0."""
        return not self.switches or any(getattr(self, name) for name in self.switches)

    def provided(self) -> set[str]:
        return super().provided() if self.is_on else set()

    def needed(self) -> dict[str, str]:
        return super().needed() if self.is_on else {}

    def flows(self, users: int, steps: int) -> list[Flow]:
        """How it changes the populations in a run of so many users and steps.

        Returns:
            Such as `[Flow("items", arrivals=5, stay=20)]`. All parts reckon their memory from these.
        """
        return []

    def as_process(self) -> "Process":
        return self

    def idle_keys(self, outline: Outline) -> dict[str, str]:
        if self.is_on:
            return {}
        others = type(self).model_fields.keys() - {*self.switches}
        return dict.fromkeys(others, f"while its {self.switches[0]} is 0")

    def start(self, world: Any) -> None:
        """Called once, before the process first runs.

        Args:
            world: As it is at the start, or at the change that switches this on. Its own columns exist already.
        """

    def run(self, world: Any) -> None:
        """Its work in one step. It may read and assign any column, and add or retire members.

        Args:
            world: The run's state. `world.shown` and `world.feedback` are None until their phases have come.
        """
        raise NotImplementedError(f"{type(self).__name__} must define run(self, world)")

    def work(self) -> dict[str, Callable[[Any], None]]:
        """What it does, by phase. Override this to act in several phases, or in none.

        Returns:
            A function of the world for each phase, such as `{"consider": self.tire, "leave": self.drop_out}`.
        """
        return {self.phase: self.run}


class ProcessSettings(Settings):
    """A table of a scenario that has no kinds to choose from, and stands for one process."""

    def as_process(self) -> Process:
        raise NotImplementedError


def stages_of(name: str, process: Process) -> list[Stage]:
    work = process.work()
    for phase in work.keys() - PHASES[:-1]:
        raise InputError(f'{type(process).__name__}: there is no phase "{phase}"; {nearest(phase, PHASES[:-1])}')
    return [Stage(phase, name, run, trusted=bool(process.built_in_kind)) for phase, run in work.items()]
