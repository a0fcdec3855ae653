"""One condition's metric over time: where it started, where it ended, and whether it had settled."""

from dataclasses import dataclass

import pandas as pd

from recloop.study.convergence import State, closing_state
from recloop.study.report.formatting import with_margin
from recloop.study.report.ranking import LEVEL
from recloop.study.statistics import interval


@dataclass(frozen=True)
class Course:
    runs: pd.DataFrame
    """Replications by recorded steps, from the first step at which the metric had a value."""
    last_change: int
    """The step of the last scheduled change."""
    stopped: bool
    """Whether some run ended with no users or no items."""

    @property
    def start(self) -> pd.Series:
        """Each run's value at step 0. Empty for a metric that has none until something has been shown."""
        return self.runs.get(0, pd.Series(dtype=float))

    @property
    def early(self) -> pd.Series:
        """Each run's mean over the first tenth of the recorded steps."""
        return self.runs.iloc[:, : self._window].mean(axis="columns")

    @property
    def late(self) -> pd.Series:
        """The same over the last tenth."""
        return self.runs.iloc[:, -self._window :].mean(axis="columns")

    @property
    def _window(self) -> int:
        return max(1, self.runs.shape[1] // 10)

    @property
    def direction(self) -> str:
        """Since step 0: "rose" or "fell", or "" if that is not clear."""
        change = interval(self.runs.iloc[:, -1] - self.start)
        if not change["n"] or not change["mean"] or change["p"] >= LEVEL:  # a single run has no p
            return ""
        return "rose" if change["mean"] > 0 else "fell"

    @property
    def state(self) -> State:
        if self.stopped:
            return State.CUT_SHORT
        return closing_state(self.runs.columns.to_numpy(), self.runs.to_numpy(), self.last_change)

    def start_with_margin(self) -> str:
        level = interval(self.start)
        return with_margin(level["mean"], level["high"])
