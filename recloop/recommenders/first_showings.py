"""A start for new items, which a recommender that learns from ratings would never find."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recloop.core.world.step_state import EMPTY
from recloop.recommenders.base import PlatformView, Wrapper
from recloop.recommenders.slates import close_gaps, empty_slate, fill_at_random, slates_of


class FirstShowings(Wrapper, kind="first_showings"):
    """A wrapper gives some slots to new items, until each has had its chance."""

    needs: ClassVar[tuple[str, ...]] = ("ratings",)

    showings: int = Field(
        20, ge=0, title="first showings of an item", description="How often an item is shown before it is on its own."
    )
    most_slots: float = Field(
        0.2,
        ge=0,
        le=1,
        title="share of slots for new items",
        description="The greatest share of the slots that such items get, on average.",
    )

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        slate = slates_of(self.inner, view)
        history = view.history
        owed = np.maximum(self.showings - history.times_shown, 0) * (history.starting_ratings == 0)
        given = view.uniform("first showings") < min(owed.sum() / slate.size, self.most_slots)
        # They are drawn beside the slate, so that a slot keeps its item where no new one is left for the user.
        both = np.hstack([slate, empty_slate(view)])
        wanted = np.hstack([np.zeros_like(given), given])
        new = fill_at_random(view, both, "first showings item", wanted, owed > 0)[:, view.slate_size :]
        return close_gaps(np.where(new == EMPTY, slate, new))
