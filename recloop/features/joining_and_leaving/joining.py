"""People who join during a run."""

from typing import Annotated, ClassVar

from pydantic import Field

from recloop.core.parts.outline import Outline
from recloop.core.parts.plausible import Plausible
from recloop.core.world.schedule import Flow, Process
from recloop.core.world.turnover import Turnover
from recloop.core.world.world import World
from recloop.features.joining_and_leaving.newcomer_ties import Introductions


class Joining(Process, family=True):
    """People who join. They are drawn like the starting users, and are the same in every arm.

    Define `count`, and name the class under `joining` in a scenario. It runs once `rate` is above 0.

    Example:
        ```python
        class Launch(recloop.Joining):
            def count(self, world):
                return round(self.rate * 0.9**world.step)
        ```
    """

    phase: ClassVar[str] = "arrive"
    provides: ClassVar[tuple[str, ...]] = ("newcomers",)
    opens: ClassVar[tuple[str, ...]] = ("users",)
    switches: ClassVar[tuple[str, ...]] = ("rate",)

    rate: Annotated[
        float, Plausible(0.5, 2, relative=True, log=True, why="A platform's growth is seldom known in advance.")
    ] = Field(0.0, ge=0, le=10**7, title="rate of joining", description="How many people join in a step, on average.")

    _introductions: Introductions | None = None

    def count(self, world: World) -> int:
        """How many join in this step.

        Args:
            world: At the start of the step. Draw from `world.generator(name)`, so that all arms draw alike.

        Returns:
            A whole number, 0 or more.
        """
        raise NotImplementedError(f"{type(self).__name__} must define count(self, world)")

    def flows(self, users: int, steps: int) -> list[Flow]:
        return [Flow("users", arrivals=self.rate)]

    def start(self, world: World) -> None:
        if world.ties is None:
            return
        if not world.ties.matrix.nnz and world.starting_ties is not None:  # nobody who is here has a tie to copy
            self._introductions = Introductions(world.starting_ties, world.everyone("users"), world.users)
        elif len(world.users):
            self._introductions = Introductions(world.ties, world.users, world.users)

    def run(self, world: World) -> None:
        joiners = world.add("users", self.count(world))
        if len(joiners) and self._introductions and world.ties is not None:
            rng = world.generator("ties of joiners")
            world.ties = self._introductions.with_ties_of(joiners, world.ties, world.users, rng)

    def follow_turnover(self, turnover: Turnover) -> None:
        if self._introductions and turnover.population == "users":
            self._introductions.follow(turnover)
        super().follow_turnover(turnover)

    def bytes_needed(self, outline: Outline) -> dict[str, float]:
        """A row of the table of users for each who ever comes. `outline.users` counts those who are there at once."""
        return {"rate": 200 * self.rate * outline.steps}


class SteadyJoining(Joining, kind="steady"):
    """People join independently of each other, and of how the platform is doing."""

    assumption_note: ClassVar[str] = (
        "People join at a steady rate ({rate} a step, on average), whatever the platform does. They are drawn like "
        "the starting users, and the platform knows nothing of them when they come."
    )

    def count(self, world: World) -> int:
        return int(world.generator("joining").poisson(self.rate))
