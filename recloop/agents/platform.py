"""The platform as a Mesa agent. It hands its parts a view, and never the model."""

from typing import Any

import mesa
from numpy.typing import ArrayLike

from recloop.agents.user import UserAgent
from recloop.core.errors import InputError
from recloop.core.world.history import History
from recloop.core.world.world import World
from recloop.recommenders.base import ExposureModel, PlatformView, Recommender
from recloop.recommenders.feedback_routing import teach
from recloop.recommenders.slates import checked_slates, empty_slate, slates_of


class PlatformAgent(mesa.Agent):
    """The platform, at `model.platform`. It holds the recommender, and gives NaN for whatever only users have.

    The model makes it. Use it to see what the recommender sees, or to choose a step's slates yourself.

    Example:
        ```python
        model.begin_step()
        view = model.platform.view()
        model.platform.show(np.zeros((view.users, 1), int))  # the first item for everyone
        model.step()
        ```
    """

    slate_size: int
    recommender: Recommender
    exposure: ExposureModel

    def __init__(self, model: mesa.Model, world: World) -> None:
        self._world = world
        super().__init__(model)

    @property
    def history(self) -> History:
        """What it has on record: the revealed ratings, and how often each item was shown and clicked."""
        return self._world.history

    def view(self) -> PlatformView:
        """All that a recommender may see now."""
        return PlatformView.of(self._world, self.slate_size, self.exposure)

    def show(self, slates: ArrayLike) -> None:
        """Show these slates in place of the recommender's, in a step that is paused before `recommend`.

        Args:
            slates: Distinct candidates for each user, as rows of items, shape (users, slate_size). −1 is an empty slot.

        Raises:
            InputError: If no step is paused there, or the slates are not valid.
        """
        if self._world.phase != "recommend":
            raise InputError("slates can be given only after model.begin_step()")
        self._world.step_state.slates = checked_slates(self.view(), slates, "the platform")

    def recommend(self, world: World) -> None:
        """The phase `recommend`: the model calls it to fill `world`'s slates, unless `show` has given them."""
        if world.step_state.slates is None:
            view = self.view()
            world.step_state.slates = (
                slates_of(self.recommender, view) if view.users and view.items else empty_slate(view)
            )

    def learn(self, world: World) -> None:
        """The phase `learn`: the model calls it to add the clicks to `world`'s history, and teach the recommenders."""
        assert world.feedback is not None
        world.history = world.history.after_step(world.feedback)
        if len(world.users) and len(world.items):
            teach(world.parts, self.view(), world.feedback)

    def __getattr__(self, name: str) -> Any:
        """Mesa asks every agent for each agent reporter, so what only users have is NaN here."""
        if not name.startswith("_") and "model" in vars(self):
            agents_by_class = self.model._agents_by_type.items()
            samples = (next(iter(agents), None) for cls, agents in agents_by_class if issubclass(cls, UserAgent))
            if any(hasattr(sample, name) for sample in samples if sample is not None):
                return float("nan")
        raise AttributeError(f"'PlatformAgent' object has no attribute '{name}'")
