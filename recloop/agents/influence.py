"""What an opinion rule is given."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.random_streams import RandomStreams
from recloop.core.world.read_only import read_only
from recloop.core.world.step_state import Feedback
from recloop.core.world.ties import Ties
from recloop.core.world.users import Weight
from recloop.core.world.world import World


@dataclass(frozen=True)
class Influence:
    """All that bears on opinions in one step. Arrays are (users,), and the slate's (users, slots)."""

    opinion: NDArray[np.float64]
    prejudice: NDArray[np.float64]
    alpha: Weight
    beta: Weight
    gamma: Weight
    slate: Feedback
    ties: Ties | None
    streams: RandomStreams
    users: Any
    """Every column of the users."""
    pulls: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """`update` notes p and n here, as "media" and "social", for display."""

    @classmethod
    def in_world(cls, world: World) -> "Influence":
        users = read_only(world.users)
        turn = world.step_state
        assert turn.feedback is not None
        weights = users.compact_weights
        ties = read_only(world.ties)
        return cls(users.opinion, users.prejudice, *weights, turn.feedback, ties, world.luck(), users, turn.pulls)

    @property
    def step(self) -> int:
        return self.streams.step

    def uniform(self, stream: str) -> NDArray[np.float32]:
        """This step's draw in [0, 1) for each user."""
        return self.streams.uniform(stream)

    def normal(self, stream: str) -> NDArray[np.float64]:
        """This step's standard normal draw for each user."""
        return self.streams.normal(stream)

    def generator(self, stream: str) -> np.random.Generator:
        return self.streams.generator(stream)
