"""Exposure-aware re-ranking: as much exposure for little-rated items as a budget of clicks will buy."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr

from recloop.core.world.step_state import EMPTY, Feedback
from recloop.core.world.turnover import Turnover
from recloop.recommenders.base import PlatformView
from recloop.recommenders.click_model import ClickModel
from recloop.recommenders.reranking import Reranker, cheapest
from recloop.recommenders.slates import empty_slate

_GROUPS = 10
_HIGHEST_PRICE = 8.0
_HALVINGS = 12
_PRICED_USERS = 2_000  # a sample this large sets the price well enough


class ExposureAware(Reranker, kind="exposure_aware"):
    """A wrapper steers the list to little-rated items, as far as a forecast of clicks allows."""

    needs: ClassVar[tuple[str, ...]] = ("ratings",)

    candidates: int = Field(200, ge=1, le=1000, description="How many of the inner recommender's items to choose from.")
    keep_clicks: float = Field(
        1.0, ge=0, le=2, description="The forecast clicks to keep, as a share of those on the inner one's own slates."
    )

    _clicks: ClickModel = PrivateAttr()
    _slots: int = 0
    """How many items users are really shown: a wrapper around this one asks for more."""

    def start(self, view: PlatformView) -> None:
        self._clicks = ClickModel(view.users, view.items)
        self._slots = view.slate_size

    def follow_turnover(self, turnover: Turnover) -> None:
        self._clicks.follow(turnover)

    def recommend(self, view: PlatformView) -> NDArray[np.int32]:
        shortlist = self.shortlist(view)
        slots = min(self._slots, view.slate_size)
        slate = empty_slate(view)
        chance = self._clicks.forecast(view, shortlist)
        counts = view.history.times_rated.copy()
        ordered = np.sort(counts)

        def standing(users: slice) -> NDArray:
            """The share of items with fewer ratings. One more rating raises the Gini in proportion to it."""
            return (np.searchsorted(ordered, counts) / view.items)[shortlist[users]]

        sample = slice(None, None, -(-view.users // _PRICED_USERS))
        price = self._price(chance[sample], np.where(shortlist[sample] == EMPTY, np.nan, standing(sample)), slots)
        # Each group's slates count against the next, or everyone would be sent to the same few rare items.
        for first in range(_GROUPS):
            group = slice((first + view.step) % _GROUPS, None, _GROUPS)
            slate[group] = cheapest(shortlist[group], price * standing(group) - chance[group], view.slate_size)
            shown = slate[group, :slots]
            counts += np.bincount(shown[shown != EMPTY], minlength=view.items)
        return slate

    def _price(self, chance: NDArray, standing: NDArray, slots: int) -> float:
        """The highest price on standing at which the forecast clicks stay within the budget. NaN sorts last."""
        needed = self.keep_clicks * chance[:, :slots].sum()
        low = 0.0
        high = _HIGHEST_PRICE
        for _ in range(_HALVINGS):
            price = (low + high) / 2
            chosen = np.argpartition(price * standing - chance, slots - 1, axis=1)[:, :slots]
            low, high = (price, high) if np.take_along_axis(chance, chosen, axis=1).sum() >= needed else (low, price)
        return low

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        self._clicks.learn(feedback)
        self._slots = view.slate_size
        super().learn(view, feedback)
