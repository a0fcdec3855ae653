"""The users' built-in columns, and the averages that follow from them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.core.parts.column import Column
from recloop.core.world.clock import Clock
from recloop.core.world.population import STILL_HERE, Origin, Population
from recloop.core.world.read_only import protected

Weight = float | NDArray[np.float64]
"""One number for everyone, or one each."""

WEIGHTS = ("alpha", "beta", "gamma")

RATES = {"social_weight": "opinion.social_weight", "base_rate": "response.base_rate", "posting_rate": "catalogue.rate"}
"""Columns that exist only where their setting, given here by its key, differs from user to user."""

Rows = int | slice | NDArray


class Totals(NamedTuple):
    """Counts of items over all users."""

    shown: int = 0
    clicks: int = 0
    opposed: int = 0
    """Shown with a stance of the other sign than the user's opinion."""


class Users(Population):
    prejudice = Column(within=(-1, 1))
    opinion = Column(within=(-1, 1))
    alpha = Column(within=(0, 1), recorded=False)
    beta = Column(within=(0, 1), recorded=False)
    gamma = Column(within=(0, 1), recorded=False)
    group = Column(str, start=None)
    """None in place of the array where users have no groups."""

    taste = Column(np.float32, shape=0, recorded=False)
    """Hidden factors. Their product with an item's `traits` is the user's true score for it."""
    cuts = Column(np.float32, shape=0, recorded=False)
    """The four scores that divide the user's true ratings 1–5."""
    noise_key = Column(np.int64, shape=0, recorded=False)
    """Under a fitted truth, with an item's, it fixes the noise of the pair."""
    click_scale = Column(np.float32, shape=0, recorded=False)
    """Under a fitted truth, what an item's relevance is multiplied by to give this user's chance of a click."""

    opinion_total = Column()
    stance_total = Column()
    shown = Column(np.int32, platform=True)
    clicks = Column(np.int32, platform=True)

    def __init__(self, ids: NDArray | range, clock: Clock, origin: Origin | None = None) -> None:
        super().__init__("users", ids, clock, origin)
        self.stores["group"].values = None
        self.last_step = Totals()
        self.all_steps = Totals()

    def compact(self, name: str) -> Weight:
        """A weight as kernels take it: one number while all share it and nobody has asked for its array."""
        return protected(self.stores[name].values)

    @property
    def compact_weights(self) -> tuple[Weight, Weight, Weight]:
        return self.compact("alpha"), self.compact("beta"), self.compact("gamma")

    def _read_column(self, name: str) -> Any:
        store = self._stores[name]
        if isinstance(store.values, float):
            store.assign(np.full(len(self), store.values))  # it is kept, since the reader may write to it
        return store.values

    def _write_column(self, name: str, values: Any) -> None:
        store = self.stores[name]
        if name in WEIGHTS and np.ndim(values) == 0:
            store.values = float(store.converted(values))  # kernels then need not read it for each user
        elif name == "group" and values is None:
            store.values = None
        else:
            store.assign(values)

    def count_step(self, totals: Totals) -> None:
        shown, clicks, opposed = self.all_steps
        self.last_step = totals
        self.all_steps = Totals(shown + totals.shown, clicks + totals.clicks, opposed + totals.opposed)

    @property
    def steps(self) -> int:
        """How many steps the totals cover, for those who were here from the start."""
        return self.clock.lived

    def average_opinion(self, rows: Rows = slice(None)) -> NDArray[np.float64]:
        """Of the opinions with which each of the user's steps began; the present one before their first."""
        if not self.may_change:
            return self.opinion_total[rows] / self.steps if self.steps else self.opinion[rows].copy()
        left = self.left[rows] if "left" in self.stores else STILL_HERE
        stayed = np.where(left == STILL_HERE, self.steps, left) - self.joined[rows]
        return np.where(stayed > 0, self.opinion_total[rows] / np.maximum(stayed, 1), self.opinion[rows])

    def average_stance(self, rows: Rows = slice(None)) -> NDArray[np.float64]:
        """Of all the items shown; NaN where there were none."""
        return self._per_item_shown(self.stance_total, rows)

    def ctr(self, rows: Rows = slice(None)) -> NDArray[np.float64]:
        return self._per_item_shown(self.clicks, rows)

    def _per_item_shown(self, totals: NDArray, rows: Rows) -> NDArray[np.float64]:
        with np.errstate(invalid="ignore"):
            return totals[rows] / self.shown[rows]
