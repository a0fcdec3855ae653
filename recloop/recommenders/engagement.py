"""Ranking by the predicted chance of a click:

    overall rate + the user's eagerness + the user's lean × the item's stance + the item's appeal

Eagerness and lean are a ridge regression on each user's own clicks. Appeal is how many more clicks the item has
drawn than the other terms predicted.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recloop.core.kernels.factors import Factors
from recloop.core.parts.column import Column
from recloop.core.parts.outline import Outline
from recloop.core.world.step_state import Feedback
from recloop.recommenders.base import PlatformView
from recloop.recommenders.scorer import FactorScorer

# Each term starts at 0 with the weight of this many showings; for the lean, showings of stance ±1.
_DOUBT_OF_EAGERNESS = 10.0
_DOUBT_OF_LEAN = 2.5
_DOUBT_OF_APPEAL = 20.0


class Engagement(FactorScorer, kind="engagement"):
    """The items that the user is most likely to click, as learned from clicks and the items' stances."""

    assumption_note: ClassVar[str] = (
        "The engagement ranker knows each item's stance exactly, and predicts clicks as a straight line in it."
    )

    forgetting: float = Field(0.02, ge=0, lt=1, description="The share of past counts forgotten at each step.")

    # Fading sums over what each user was shown.
    _shown = Column()
    _stances = Column()
    _squared_stances = Column()
    _clicks = Column()
    _clicked_stances = Column()

    _showings = Column(np.float32, of="items")
    _extra_clicks = Column(np.float32, of="items")

    def lines(self) -> tuple[NDArray, NDArray]:
        """Each user's chance of clicking a neutral item, and its rise with the stance."""
        overall = (self._clicks.sum() + 1) / (self._shown.sum() + 2)
        shown = self._shown + _DOUBT_OF_EAGERNESS
        squares = self._squared_stances + _DOUBT_OF_LEAN
        extra = self._clicks - overall * self._shown
        extra_by_stance = self._clicked_stances - overall * self._stances
        lean = (shown * extra_by_stance - self._stances * extra) / (shown * squares - self._stances**2)
        return overall + (extra - lean * self._stances) / shown, lean

    def prepare(self, view: PlatformView) -> None:
        appeal = self._extra_clicks / (self._showings + _DOUBT_OF_APPEAL)
        self._fit = Factors(
            np.column_stack([*self.lines(), np.ones(view.users)]),
            np.column_stack([np.ones(view.items), view.stance, appeal]),
        )

    def tie_keys(self, view: PlatformView) -> NDArray[np.uint64]:
        """At first every item ties."""
        return view.draws.keys("ties", view.step, view.items)

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        filled = feedback.filled
        stance = feedback.stance
        clicked = feedback.clicked
        neutral, lean = self.lines()
        surprise = (clicked - neutral[:, None] - lean[:, None] * stance)[filled]
        items = feedback.items[filled]
        self._showings += np.bincount(items, minlength=view.items)
        self._extra_clicks += np.bincount(items, surprise, view.items)
        sums = self._shown, self._stances, self._squared_stances, self._clicks, self._clicked_stances
        for total, by_slot in zip(sums, (filled, stance, stance**2, clicked, clicked * stance), strict=True):
            total *= 1 - self.forgetting
            for of_slot in by_slot.T:
                total += of_slot

    def beliefs(self, view: PlatformView, user: int) -> dict[str, Any]:
        neutral, lean = (values[user] for values in self.lines())
        chances = {"+1": neutral + lean, "−1": neutral - lean}
        return {f"Predicted chance of a click at {end}": float(np.clip(p, 0, 1)) for end, p in chances.items()}

    def bytes_needed(self, outline: Outline) -> dict[str, float]:
        return {"kind": 100 * outline.members}
