"""Who leads a comparison. No winner is named without a test against the runner-up."""

from dataclasses import dataclass

import pandas as pd

from recloop.study.report.formatting import listed
from recloop.study.statistics import interval

LEVEL = 0.05
_MOST_RIVALS = 50  # in a long sweep, testing every pair would take minutes


@dataclass(frozen=True)
class Ranking:
    leaders: list[str]
    """The contenders that no other clearly beats, with the best mean first."""

    @property
    def winner(self) -> str | None:
        """None in a tie."""
        return self.leaders[0] if len(self.leaders) == 1 else None

    def __str__(self) -> str:
        """Such as "mf", or "mf and greedy (a tie)"."""
        return self.winner or f"{listed(self.leaders, most=3)} (a tie)"


def ranking(runs: pd.DataFrame, highest: bool = True) -> Ranking:
    """`runs` has a row for each replication and a column for each contender, with NaN where a run gave no value.

    One contender clearly beats another at p < 0.05 in a two-sided paired t-test. Only the best can beat the runner-up,
    so a winner has passed that test. With one replication, all are tied.
    """
    scores = runs.dropna(axis="columns", how="all").astype(float) * (1 if highest else -1)
    best_first = scores.mean().sort_values(ascending=False, kind="stable").index
    values = scores[best_first].to_numpy()
    leaders = []
    for place, name in enumerate(best_first):
        lead_of_those_above = interval(values[:, : min(place, _MOST_RIVALS)] - values[:, [place]])
        if not ((lead_of_those_above["mean"] > 0) & (lead_of_those_above["p"] < LEVEL)).any():
            leaders.append(name)
    return Ranking(leaders)
