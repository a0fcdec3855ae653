"""Which assumptions decide a finding, learned from the one sample of worlds by scikit-learn's trees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.robustness import Robustness, Sample
from recloop.study.search_space import Choices

DUMMY = "dummy"

_FEWEST_WORLDS = 16
"""With fewer, no assumption is said to stand out."""
_LEAST_EXPLAINED = 0.2
_LEAST_IMPORTANCE = 0.1
_TIMES_THE_DUMMY = 2.5
_TREES = 100


@dataclass(frozen=True)
class Drivers:
    importance: pd.Series
    """By key, the dummy included, from the greatest down. They sum to 1, or to 0 where nothing varies."""
    explained: float
    """The share of the variance that the trees predict in worlds that they did not see."""

    @property
    def standing_out(self) -> list[str]:
        if not self.explained >= _LEAST_EXPLAINED:
            return []
        least = max(_LEAST_IMPORTANCE, _TIMES_THE_DUMMY * self.importance[DUMMY])
        return list(self.importance.index[self.importance >= least])


def _columns(problem: SensitivityProblem, sample: Sample) -> pd.DataFrame:
    """A column for each number, and a column of 0 and 1 for each choice, named by (key, choice)."""
    columns: dict[tuple[str, int], NDArray] = {}
    for place, (key, assumption) in enumerate(problem.assumptions.items()):
        if isinstance(assumption.axis, Choices):
            chosen = np.array([world[place][1] for world in sample.worlds])
            columns |= {(key, choice): chosen == choice for choice in range(assumption.axis.count)}
        else:
            columns[key, 0] = sample.points[:, place]
    return pd.DataFrame(columns | {(DUMMY, 0): sample.points[:, -1]}, dtype=float)


def find_drivers(problem: SensitivityProblem, sample: Sample, spread: Robustness) -> Drivers:
    """Feature scoring by extremely randomised trees, which see interactions and need no special design."""
    known = ~np.isnan(spread.difference)
    columns = _columns(problem, sample)[known]
    difference = spread.difference[known]
    if len(difference) < 2 or not np.ptp(difference):
        return Drivers(pd.Series(0.0, [*problem.assumptions, DUMMY]), float("nan"))
    enough = len(difference) >= _FEWEST_WORLDS
    trees = ExtraTreesRegressor(_TREES, bootstrap=True, oob_score=enough, random_state=0)
    trees.fit(columns.to_numpy(), difference / difference.std())
    importance = pd.Series(trees.feature_importances_, columns.columns).groupby(level=0, sort=False).sum()
    explained = max(0.0, trees.oob_score_) if enough else float("nan")
    return Drivers(importance.sort_values(ascending=False, kind="stable"), explained)


def drivers_table(found: list[tuple[Robustness, Drivers]]) -> pd.DataFrame:
    rows = [
        (spread.finding.arm, spread.finding.metric, key, importance, key in drivers.standing_out, drivers.explained)
        for spread, drivers in found
        for key, importance in drivers.importance.items()
    ]
    return pd.DataFrame(rows, columns=["arm", "metric", "assumption", "importance", "stands_out", "explained"])
