"""The feed without an algorithm."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.candidates import Lists
from recloop.recommenders.base import PlatformView, Recommender
from recloop.recommenders.candidate_lists import best_of_lists


class Newest(Recommender, kind="newest"):
    """The posts that came into the feed last, whether written or shared. Those of one step are in random order."""

    needs: ClassVar[tuple[str, ...]] = ("authors",)

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        feeds = view.candidates
        assert isinstance(feeds, Lists)
        since = view.item_columns.joined[feeds.items] if feeds.since is None else feeds.since
        return best_of_lists(view, feeds, since - view.step)
