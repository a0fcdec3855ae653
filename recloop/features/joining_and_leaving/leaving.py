"""People who leave. A leaver is shown nothing and heard by nobody, and does not come back."""

import math
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recloop.core.parts.charts import Chart
from recloop.core.parts.column import Column
from recloop.core.parts.outline import Outline
from recloop.core.parts.plausible import Plausible
from recloop.core.world.schedule import Flow, Process
from recloop.core.world.world import World
from recloop.features.joining_and_leaving import views

Rate = Annotated[float, Plausible(0.5, 2, relative=True, log=True, why="Platforms lose users at very different rates.")]


class Leaving(Process, family=True):
    """People who leave at the end of a step.

    Define `chance`, and name the class under `leaving` in a scenario. It runs once `rate` is above 0.

    Example:
        ```python
        class ModeratesLeave(recloop.Leaving):
            def chance(self, world):
                return self.rate * (1 - np.abs(world.users.opinion))
        ```
    """

    charts: ClassVar[tuple[Chart, ...]] = (views.TURNOVER, views.LEAVERS)
    phase: ClassVar[str] = "leave"
    opens: ClassVar[tuple[str, ...]] = ("users",)
    switches: ClassVar[tuple[str, ...]] = ("rate",)

    rate: Rate = Field(0.0, ge=0, le=1, title="rate of leaving", description="A user's chance of leaving in a step.")

    def chance(self, world: World) -> NDArray | float:
        """Each user's chance of leaving now.

        Args:
            world: At the end of the step. `world.feedback` has its clicks.

        Returns:
            Chances from 0 to 1, shape (users,), or one for all.
        """
        raise NotImplementedError(f"{type(self).__name__} must define chance(self, world)")

    def usual_stay(self) -> float:
        """In steps, for the estimate of memory."""
        return 1 / self.rate if self.rate else math.inf

    def flows(self, users: int, steps: int) -> list[Flow]:
        return [Flow("users", stay=self.usual_stay())]

    def run(self, world: World) -> None:
        world.retire("users", world.uniform("leaving") < self.chance(world))

    def bytes_needed(self, outline: Outline) -> dict[str, float]:
        return {"rate": 100 * outline.users} if self.is_on else {}


class ConstantLeaving(Leaving, kind="constant"):
    """Everyone has the same chance of leaving, whatever they are shown."""

    assumption_note: ClassVar[str] = "In each step a user leaves with a chance of {rate}, whatever they were shown."

    def chance(self, world: World) -> float:
        return self.rate


class Dissatisfied(Leaving, kind="dissatisfied"):
    """The less of their slates a user has clicked lately, the likelier they are to leave."""

    assumption_note: ClassVar[str] = (
        "Users who click little are likelier to leave. Their satisfaction is a fading mean of the share of the slate "
        "that they clicked. At 0 they leave with a chance of {rate} in a step, and each {halving} more halves that. "
        "The rule is recloop's own, and takes clicks for contentment."
    )

    rate: Rate = Field(
        0.02,
        ge=0,
        le=1,
        title="rate of leaving",
        description="The chance of leaving in a step, at a satisfaction of 0.",
    )
    halving: Annotated[float, Plausible(0.05, 0.3, log=True, why="From fickle users to those who hardly mind.")] = (
        Field(0.1, gt=0, title="satisfaction that halves leaving", description="The gain that halves that chance.")
    )
    fading: Annotated[float, Plausible(0.03, 0.3, log=True, why="A memory of about 3 to 30 steps.")] = Field(
        0.1, gt=0, le=1, title="fading of satisfaction", description="The weight of the latest step in satisfaction."
    )

    satisfaction = Column(float, start=0.5, within=(0, 1))
    """A fading mean of the share of the slate that the user clicked. An empty slate counts as 0."""

    def chance(self, world: World) -> NDArray:
        assert world.feedback is not None
        clicked = world.feedback.clicked.sum(axis=1) / np.maximum(world.feedback.filled.sum(axis=1), 1)
        self.satisfaction = self.satisfaction + self.fading * (clicked - self.satisfaction)
        return self.rate * 0.5 ** (self.satisfaction / self.halving)

    def usual_stay(self) -> float:
        """Of someone who clicks a fifth of what they see, as under a random feed."""
        return super().usual_stay() * 2 ** min(0.2 / self.halving, 30)
