"""What the platform's parts are given, and what they must give back."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from recloop.core.kernels.keyed_draws import Draws
from recloop.core.parts.part import Part
from recloop.core.world.candidates import AllBut, Candidates
from recloop.core.world.history import History
from recloop.core.world.read_only import PlatformColumns, protected, read_only
from recloop.core.world.step_state import Feedback
from recloop.core.world.ties import Ties
from recloop.core.world.world import World
from recloop.recommenders.learner import Learner


@dataclass(frozen=True)
class PlatformView:
    """All that a platform can see. It holds no opinion and no hidden rating, and its arrays are read-only."""

    step: int
    slate_size: int
    users: int
    stance: NDArray[np.float32]
    """Of each item."""
    genres: NDArray[np.bool_] | None
    """Shape (items, genres), where an item file gives them."""
    rated: bool
    """Whether clicks reveal ratings. If not, these are the two sides: item 0 is +1, item 1 is −1."""
    history: History
    ties: Ties | None
    user_columns: Any
    """The platform's columns of the users, such as `serial`, `joined`, `shown` and `clicks`."""
    item_columns: Any
    exposure: "ExposureModel"
    draws: Draws
    serials: NDArray[np.int64] | None
    """For `serial_at` in a kernel."""
    set_candidates: Candidates | None = None
    """Those that a process has set for this step. Read `candidates`."""
    author_rows: NDArray[np.int32] | None = None
    """Where the items are posts: the user who wrote each, or −1."""
    stances_may_come: bool = False
    """Whether items with stances come and go, so that a side which is missing now may only be so for a while."""

    @classmethod
    def of(cls, world: World, slate_size: int, exposure: "ExposureModel") -> "PlatformView":
        users = world.users
        items = world.items
        return cls(
            step=world.step,
            slate_size=slate_size,
            users=len(users),
            stance=protected(items.stance),
            genres=protected(items.genres),
            rated=items.rated,
            history=read_only(world.history),
            ties=read_only(world.ties),
            user_columns=PlatformColumns(users),
            item_columns=PlatformColumns(items),
            exposure=exposure,
            draws=world.draws,
            serials=protected(users.serials_apart),
            set_candidates=world.step_state.candidates,
            author_rows=users.rows_of(items.author).astype(np.int32) if world.planned.has("authors") else None,
            stances_may_come=items.may_change and world.planned.has("stances"),
        )

    @property
    def items(self) -> int:
        return len(self.stance)

    @property
    def candidates(self) -> Candidates:
        """What each user may be shown in this step: `AllBut` the ineligible items, or `Lists`."""
        return self.set_candidates or AllBut(self.history.ineligible)

    @property
    def ratings(self) -> csr_array:
        """The ratings known so far, shape (users, items), as a copy that may be handed to any library.

        `history.ratings` is the same without the copying, and read-only.
        """
        return self.history.lend_ratings()

    def uniform(self, stream: str) -> NDArray[np.float32]:
        """This step's draws in [0, 1), shape (users, slate_size)."""
        return self.draws.uniform(stream, self.step, self.users, self.slate_size, self.serials)

    def generator(self, stream: str) -> np.random.Generator:
        """This step's NumPy generator of that name."""
        return self.draws.generator(stream, self.step)


class Recommender(Part, Learner):
    """Chooses every user's slate at once, and may learn from what happens."""

    of_platform: ClassVar[bool] = True

    def start(self, view: PlatformView) -> None:
        """Called once, before the first slate."""

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        """Distinct candidates, best first, shape (users, view.slate_size); −1 leaves a slot empty."""
        raise NotImplementedError(f"{type(self).__name__} must define recommend(self, view)")

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        """Called after each step, also where another part holds this one. The view already holds the new ratings."""

    def beliefs(self, view: PlatformView, user: int) -> dict[str, Any]:
        """What is believed about one user, as labelled numbers or words, for display."""
        return {}

    def uses_exposure(self) -> bool:
        """Whether it reads `view.exposure`. A user's own class may."""
        return not self.built_in_kind


class Wrapper(Recommender):
    """A recommender that alters the slates of another, which goes on learning from them."""

    inner: Recommender = Field(title="wrapped recommender", description="The recommender whose slates are altered.")

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        self.inner.learn(view, feedback)

    def beliefs(self, view: PlatformView, user: int) -> dict[str, Any]:
        return self.inner.beliefs(view, user)


class ExposureModel(Part):
    """The platform's estimate E(u, i) of the chance that user u has seen item i."""

    of_platform: ClassVar[bool] = True

    def fit(self, view: PlatformView, resume: bool) -> None:
        """Called before each fit of a recommender that uses E; `resume` if that fit continues the last."""

    def estimate(self, view: PlatformView, users: slice) -> NDArray[np.float32]:
        """E for these users, shape (len(users), items), or (items,) if it is the same for all."""
        raise NotImplementedError(f"{type(self).__name__} must define estimate(self, view, users)")
