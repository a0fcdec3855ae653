"""What the platform has on record: one rating per pair and counts per item, never a log."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.slate_counts import count_by_item, with_slots
from recloop.core.world.read_only import protected
from recloop.core.world.step_state import Feedback
from recloop.core.world.turnover import Turnover


@dataclass(frozen=True, eq=False)
class History:
    """It never changes: learning makes a new one. The ratings of users and items that have gone are forgotten."""

    start: csr_array
    ratings: csr_array
    passed_or_rated: csr_array | None
    """All pairs that were ever shown, where an item is not shown twice."""
    times_rated: NDArray[np.int64]
    """By the users who are here."""
    times_shown: NDArray[np.int64]
    """To anyone, during the run."""
    times_clicked: NDArray[np.int64]
    """By anyone, during the run."""
    starting_ratings: NDArray[np.int64]

    @classmethod
    def starting_with(cls, ratings: csr_array, show_again: bool = True) -> "History":
        counts = _counts(ratings.indices, ratings)
        never = np.zeros_like(counts)
        return cls(ratings, ratings, None if show_again else ratings, counts, never, never, counts)

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, protected(getattr(self, field.name)))

    def __deepcopy__(self, memo: Any) -> "History":
        return self

    @property
    def ineligible(self) -> csr_array:
        """The pairs that cannot be shown again."""
        return self.ratings if self.passed_or_rated is None else self.passed_or_rated

    def lend_ratings(self) -> csr_array:
        """A copy for code from outside. Many libraries refuse an array that they could not write to."""
        return self._on_loan

    @cached_property
    def _on_loan(self) -> csr_array:
        return self.ratings.copy()

    def item_counts(self) -> dict[str, NDArray]:
        """As columns of the table of items."""
        ratings = self.starting_ratings + self.times_clicked
        return {"starting_ratings": self.starting_ratings, "ratings": ratings, "shown": self.times_shown}

    def after_step(self, feedback: Feedback) -> "History":
        if feedback.rating is None:
            return self
        items = feedback.items
        clicked = feedback.clicked
        filled = feedback.filled
        barred = self.passed_or_rated
        clicks, shown = (count_by_item(items, slots, len(self.times_rated)) for slots in (clicked, filled))
        return replace(
            self,
            ratings=with_slots(self.ratings, items, clicked, feedback.rating),
            passed_or_rated=None if barred is None else with_slots(barred, items, filled, filled.astype(np.float32)),
            times_rated=self.times_rated + clicks,
            times_shown=self.times_shown + shown,
            times_clicked=self.times_clicked + clicks,
        )

    def after_turnover(self, turnover: Turnover) -> "History":
        if turnover.population not in ("users", "items"):
            return self
        pairs = {name: getattr(self, name) for name in ("start", "ratings", "passed_or_rated")}
        changed = {name: turnover.of_pairs(matrix) for name, matrix in pairs.items() if matrix is not None}
        if turnover.population == "items":
            counts = "times_rated", "times_shown", "times_clicked", "starting_ratings"
            changed |= {name: turnover.of_rows(getattr(self, name)) for name in counts}
        elif turnover.kept is not None:
            changed["times_rated"] = _counts(changed["ratings"].indices, self.ratings)
        return replace(self, **changed)


def _counts(items: NDArray, ratings: csr_array) -> NDArray[np.int64]:
    return np.bincount(items, minlength=ratings.shape[1])
