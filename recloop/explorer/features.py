"""What a world has, and so which views mean something in it."""

from typing import NamedTuple

from recloop.explorer.settings.kind_choices import feed_matters
from recloop.model.loop_model import LoopModel


class Features(NamedTuple):
    opinions: bool
    feed: bool
    ratings: bool
    ties: bool
    turnover: bool
    """Whether users come or go."""
    supply: bool
    """Whether items do."""
    creators: bool
    posts: bool

    @classmethod
    def of(cls, model: LoopModel) -> "Features":
        world = model.world
        return cls(
            opinions=model.recorder.has_opinions,
            feed=feed_matters(model.config),
            ratings=model.outline.has("tastes"),
            ties=world.ties is not None,
            turnover=world.users.may_change,
            supply=world.items.may_change,
            creators="creators" in world.populations,
            posts=model.outline.has("authors"),
        )
