"""Bridging: posts that are liked by people who otherwise click differently. It reads no stance and no rating.

First the users are put in two camps, by whose posts they click more, or less, than people usually do.
Then a post is scored by its click rate in the camp that likes it less.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr
from scipy.sparse import csr_array

from recloop.core.kernels.sparse import from_pairs
from recloop.core.parts.column import Column
from recloop.core.parts.outline import Outline
from recloop.core.world.step_state import Feedback
from recloop.core.world.turnover import GONE, Turnover
from recloop.recommenders.base import PlatformView
from recloop.recommenders.scorer import Scorer

_DOUBT = 2.0  # a camp that has not seen a post is taken to have seen it this often, and clicked half as much as usual
_FORGOTTEN = 0.05  # a smaller sum of surprises is dropped, so that memory levels off
_ROUNDS = 2  # of sorting users into camps, in each step


class Bridging(Scorer, kind="bridging"):
    """The posts that both of two camps click on, where the camps are learned from clicks alone."""

    needs: ClassVar[tuple[str, ...]] = ("authors",)
    assumption_note: ClassVar[str] = (
        "The bridging ranker is recloop's own, and no platform's: it finds two camps from clicks, and scores a post "
        "by its click rate in the camp that likes it less."
    )

    forgetting: float = Field(0.02, ge=0, lt=1, description="The share of past counts forgotten at each step.")
    author_weight: float = Field(
        0.5,
        ge=0,
        le=1,
        title="weight of the author's record",
        description="How much a showing of the author's posts counts, beside one of the post itself.",
    )

    _camp = Column(float, lambda self, new: 0.1 * (new.uniform("camp") - 0.5))
    """From −1 to +1. Which camp gets which sign is a matter of chance."""
    # Showings and clicks, in each camp.
    _post_record = Column(np.float32, shape=(2, 2), of="items")
    _author_record = Column(np.float32, shape=(2, 2))
    _surprises: csr_array = PrivateAttr()
    """Users by authors: the fading sum of clicks less the usual click rate."""
    _usual_rate: float = 0.5
    _score: NDArray = PrivateAttr()

    def start(self, view: PlatformView) -> None:
        self._surprises = csr_array((view.users, view.users), dtype=np.float32)

    def follow_turnover(self, turnover: Turnover) -> None:
        self._surprises = turnover.of_pairs(self._surprises, "users", "users")

    def prepare(self, view: PlatformView) -> None:
        authors = view.author_rows
        assert authors is not None
        of_authors = self._author_record[authors] * (authors != GONE)[:, None, None]
        shown, clicks = (self._post_record + self.author_weight * of_authors).transpose(1, 0, 2)
        self._score = ((clicks + _DOUBT * self._usual_rate / 2) / (shown + _DOUBT)).min(axis=1)

    def score_pairs(self, view: PlatformView, users: NDArray, items: NDArray) -> NDArray:
        return self._score[items]

    def learn(self, view: PlatformView, feedback: Feedback) -> None:
        users, slots = np.nonzero(feedback.filled)
        if not len(users):
            return
        posts = feedback.items[users, slots]
        clicked = feedback.clicked[users, slots]
        authors = view.author_rows
        self._usual_rate = float(clicked.mean())
        assert authors is not None
        self._add_to_records(posts, authors, self._camp[users], clicked)
        known = authors[posts] != GONE
        surprise = clicked - self._usual_rate
        surprises = from_pairs(users[known], authors[posts[known]], surprise[known], self._surprises.shape)
        self._surprises = self._surprises * np.float32(1 - self.forgetting) + surprises
        self._surprises.data[np.abs(self._surprises.data) < _FORGOTTEN] = 0
        self._surprises.eliminate_zeros()
        self._sort_into_camps()

    def _add_to_records(self, posts: NDArray, authors: NDArray, camp: NDArray, clicked: NDArray) -> None:
        """A showing counts for the viewer's camp, as far as the viewer is firmly in it."""
        self._author_record *= 1 - self.forgetting
        for side, firmness in enumerate((np.maximum(camp, 0), np.maximum(-camp, 0))):
            for kind, weight in enumerate((firmness, firmness * clicked)):
                of_post = np.bincount(posts, weight, len(authors))
                self._post_record[:, kind, side] += of_post
                self._author_record[:, kind, side] += np.bincount(authors + 1, of_post, len(self._camp) + 1)[1:]

    def _sort_into_camps(self) -> None:
        """Move each user toward the camp of those whom they like, or who like them, and away from the others'."""
        for _ in range(_ROUNDS):
            pull = self._surprises @ self._camp + self._camp @ self._surprises
            if typical := np.abs(pull).mean():
                self._camp = (self._camp + pull / (np.abs(pull) + typical)) / 2

    def beliefs(self, view: PlatformView, user: int) -> dict[str, Any]:
        camp = float(self._camp[user])
        return {"Camp, by clicks": f"{'A' if camp > 0 else 'B'} ({abs(camp):.0%} firmly)"}

    def bytes_needed(self, outline: Outline) -> dict[str, float]:
        remembered_steps = min(outline.steps, 2 / max(self.forgetting, 1e-9))
        pairs = outline.users * min(outline.users, outline.slate_size * remembered_steps)
        return {"forgetting": 24 * min(pairs, 10 * outline.arcs) + 60 * outline.members}
