"""What passes between the platform and the users in one step. Arrays are (users, slots), and read-only."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.candidates import Lists
from recloop.core.world.random_streams import RandomStreams
from recloop.core.world.read_only import protected
from recloop.core.world.turnover import GONE, Turnover

EMPTY = GONE
"""The item in a slot that could not be filled."""


@dataclass(frozen=True)
class Slate:
    items: NDArray[np.int32]
    stance: NDArray[np.float32]
    """0 in empty slots."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and value.flags.writeable:
                object.__setattr__(self, name, protected(value))

    @property
    def slots(self) -> tuple[int] | NDArray[np.int64]:
        """Slot numbers for a kernel. A loop over a tuple of one is compiled away, so users vectorise."""
        size = self.items.shape[1]
        return (0,) if size == 1 else np.arange(size)

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self.items != EMPTY


@dataclass(frozen=True)
class Feedback(Slate):
    """All that the platform gets back."""

    clicked: NDArray[np.bool_]
    rating: NDArray[np.float32] | None
    """Revealed by a click, and 0 elsewhere; None where items have no ratings."""


@dataclass(frozen=True)
class Encounter(Slate):
    """A slate as the users meet it."""

    opinion: NDArray[np.float64]
    """Shape (users,): from before this step."""
    rating: NDArray[np.float32] | None
    """The hidden true rating; None where items have no ratings."""
    relevance: NDArray[np.float32] | np.float32
    """2^(rating − 5), or 1."""
    streams: RandomStreams
    users: Any
    """Every column of the users."""
    catalogue: Any
    """Every column of the items. Index one with `items`."""

    @property
    def step(self) -> int:
        """The number of the step under way, from 0."""
        return self.streams.step

    def uniform(self, stream: str) -> NDArray[np.float32]:
        """This step's draws in [0, 1) from the `stream` of this name, shape (users, slots)."""
        return self.streams.uniform(stream, self.items.shape[1])

    def normal(self, stream: str) -> NDArray[np.float64]:
        """This step's standard normal draws from the `stream` of this name, shape (users, slots)."""
        return self.streams.normal(stream, self.items.shape[1])

    def generator(self, stream: str) -> np.random.Generator:
        """This step's NumPy generator for the `stream` of this name."""
        return self.streams.generator(stream)


@dataclass
class StepState:
    """The step in progress, or between steps the last one. Each phase fills in its part."""

    candidates: Lists | None = None
    """None where every eligible item is one."""
    slates: NDArray[np.int32] | None = None
    shown: Encounter | None = None
    chance: NDArray[np.float32] | None = None
    feedback: Feedback | None = None
    next_opinion: NDArray[np.float64] | None = None
    """What the opinion rule proposes, until the users take it on."""
    pulls: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    """The "media" and "social" terms of the opinion rule, p and n, where the rule has them."""

    def follow(self, turnover: Turnover, streams: RandomStreams) -> None:
        """A newcomer was shown nothing, and the slot of an item that has gone is empty."""

        def followed(name: str, held: Any) -> Any:
            if isinstance(held, Slate):
                return replace(held, **{name: followed(name, member) for name, member in vars(held).items()})
            if isinstance(held, RandomStreams):
                return streams
            if isinstance(held, np.ndarray) and turnover.population == "users":
                return turnover.of_rows(held, EMPTY if name == "items" else 0)
            if turnover.population == "items" and turnover.kept is not None and held is not None:
                if name == "items":
                    return turnover.new_row[held]
                if name in ("clicked", "stance"):
                    return held * (turnover.new_row[old_slates] != EMPTY)
            return held

        old_slates = self.slates
        self.candidates = self.candidates and self.candidates.after_turnover(turnover)
        self.slates = followed("items", self.slates)
        self.chance = followed("chance", self.chance)
        self.shown = followed("shown", self.shown)
        self.feedback = followed("feedback", self.feedback)
        self.next_opinion = followed("next_opinion", self.next_opinion)
        self.pulls = {name: followed(name, pull) for name, pull in self.pulls.items()}
