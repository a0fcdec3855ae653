"""Which assumptions decide a finding, learned from the one sample of worlds by scikit-learn's trees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeClassifier

from recloop.analyses.sensitivity.assumptions import Assumption
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.robustness import Sample, Spread
from recloop.study.search_space import Choices

DUMMY = "dummy"

_FEWEST_WORLDS = 16
"""With fewer, no assumption is said to stand out."""
_LEAST_EXPLAINED = 0.2
_LEAST_IMPORTANCE = 0.1
_TIMES_THE_DUMMY = 2.5
_TREES = 100
_REGION_LEVEL = 0.001  # strict, since a region is the best of many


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


@dataclass(frozen=True)
class Bound:
    """A number above or not above `position`; or a choice that is, or is not, the one at `position`."""

    assumption: Assumption
    position: float
    above: bool

    def implies(self, outer: "Bound") -> bool:
        """Whether it leaves nothing to say for a bound within which it lies."""
        narrower = self.above if self.assumption.choices else self.above == outer.above
        return self.assumption is outer.assumption and narrower


@dataclass(frozen=True)
class Region:
    """The worlds within some bounds, in most of which something happens."""

    bounds: list[Bound]
    worlds: int
    hits: int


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


def find_drivers(problem: SensitivityProblem, sample: Sample, spread: Spread) -> Drivers:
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


def find_region(problem: SensitivityProblem, sample: Sample, spread: Spread, hits: NDArray[np.bool_]) -> Region | None:
    """One or two bounds that mark out most of the worlds with a hit, unless chance could do as well."""
    known = ~np.isnan(spread.difference)
    usable = [key for key, assumption in problem.assumptions.items() if assumption.own is not None]
    columns = _columns(problem, sample).loc[known, usable]
    hits = hits[known]
    if len(hits) < _FEWEST_WORLDS or hits.all() or not hits.any():
        return None
    tree = DecisionTreeClassifier(max_depth=2, min_samples_leaf=4, random_state=0).fit(columns.to_numpy(), hits)
    members = tree.decision_path(columns.to_numpy()).toarray().astype(bool).T

    def surprise(node: int) -> float:
        inside = members[node]
        return stats.hypergeom.sf(hits[inside].sum() - 1, len(hits), hits.sum(), inside.sum())

    bounds: dict[int, list[Bound]] = {0: []}
    for node in np.flatnonzero(tree.tree_.feature >= 0).tolist():
        key, choice = columns.columns[tree.tree_.feature[node]]
        assumption = problem.assumptions[key]
        position = choice if assumption.choices else assumption.axis.at(float(tree.tree_.threshold[node]))
        for child, above in ((tree.tree_.children_left[node], False), (tree.tree_.children_right[node], True)):
            bound = Bound(assumption, position, above)
            bounds[child] = [*(outer for outer in bounds[node] if not bound.implies(outer)), bound]
    mostly_hits = [node for node in bounds if node and hits[members[node]].mean() > 0.5]
    if not mostly_hits or surprise(best := min(mostly_hits, key=surprise)) > _REGION_LEVEL:
        return None
    return Region(bounds[best], int(members[best].sum()), int(hits[members[best]].sum()))


def drivers_table(found: list[tuple[Spread, Drivers]]) -> pd.DataFrame:
    rows = [
        (spread.finding.arm, spread.finding.metric, key, importance, key in drivers.standing_out, drivers.explained)
        for spread, drivers in found
        for key, importance in drivers.importance.items()
    ]
    return pd.DataFrame(rows, columns=["arm", "metric", "assumption", "importance", "stands_out", "explained"])
