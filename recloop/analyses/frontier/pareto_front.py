"""Which points are measured again, and what their fresh measurements say."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recloop.analyses.frontier.problem import FrontierProblem
from recloop.analyses.frontier.remedies import Point, shown
from recloop.core.parts.settings import Table
from recloop.study.evaluator import Evaluation
from recloop.study.range_ends import OpenAssumption
from recloop.study.statistics import interval

BASELINE_ROW = 0
NEGLIGIBLE = 0.05
"""The share of an improvement that is too little to rank by: a search does not find its settings more finely."""
_SHARES_OF_BUDGET = (1.0, 0.92, 0.8)  # the best at the very edge may prove to be past it


def non_dominated(merits: NDArray) -> NDArray[np.bool_]:
    """The rows that no other matches in both columns and beats in one. Of equal rows, the first."""
    order = np.lexsort((-merits[:, 1], -merits[:, 0]))
    best_before = np.concatenate([[-np.inf], np.maximum.accumulate(merits[order, 1])[:-1]])
    kept = np.empty(len(merits), bool)
    kept[order] = merits[order, 1] > best_before
    return kept


def evenly_spaced(merits: NDArray, count: int) -> NDArray:
    """The row numbers of up to `count` points of a front: its ends, then always the furthest from those taken."""
    along = (merits / np.maximum(np.ptp(merits, axis=0), np.finfo(float).tiny)) @ [1, -1] if len(merits) > 1 else [0]
    taken = [np.argmax(along)]
    while len(taken) < min(count, len(merits)):
        taken.append(np.argmax(np.abs(np.subtract.outer(along, np.take(along, taken))).min(axis=1)))
    return np.sort(taken)


def outcome_tables(measured: dict[Point, list[Evaluation]]) -> dict[Point, pd.DataFrame]:
    """For each point, a row per replication and a column per metric."""
    return {point: pd.DataFrame([run.outcomes for run in runs]) for point, runs in measured.items()}


def shortlisted(problem: FrontierProblem, searched: dict[Point, pd.DataFrame]) -> list[Point]:
    """The baseline, points along the front, and each remedy's best within the budget or else its nearest."""
    points = list(searched)
    merits = np.array([problem.merits(outcomes) for outcomes in searched.values()])
    front = np.flatnonzero(non_dominated(merits))
    chosen = {0, *front[evenly_spaced(merits[front], problem.settings.points)]}
    for spent in _SHARES_OF_BUDGET:
        shortfall = np.maximum(problem.least_merit(merits[0, 0], spent) - merits[:, 0], 0)
        ranked = np.lexsort((-merits[:, 1], shortfall))
        chosen.update(next(n for n in ranked if points[n].remedy == remedy.name) for remedy in problem.remedies)
    # A beaten point would pass for part of the front if nothing that beats it were measured too.
    for number in sorted(chosen):
        rivals = [rival for rival in front if (merits[rival] >= merits[number]).all()]
        chosen.update([] if chosen & set(rivals) else rivals[:1])
    return [points[number] for number in sorted(chosen)]


def table_of(problem: FrontierProblem, measured: dict[Point, pd.DataFrame]) -> pd.DataFrame:
    """One row per point, the baseline first. A change is the paired difference from the baseline."""
    baseline = measured[problem.baseline]
    goals = {"benefit": problem.benefit, "harm": problem.harm}
    merits = np.array([problem.merits(outcomes) for outcomes in measured.values()])
    rows: list[Table] = [{"remedy": point.remedy} for point in measured]
    for row, outcomes in zip(rows, measured.values(), strict=True):
        for suffix, values in (("", outcomes), ("_change", outcomes - baseline)):
            for name, goal in goals.items():
                found = interval(values[goal.metric])
                column = name + suffix
                row |= {column: float(found["mean"])}
                row |= {f"{column}_{end}": float(found[end]) for end in ("low", "high")}
    table = pd.DataFrame(rows).assign(
        on_front=non_dominated(merits), within_budget=merits[:, 0] >= problem.least_merit(merits[0, 0])
    )
    settings = [{key: shown(value) for key, value in point.settings.items()} for point in measured]
    means = pd.DataFrame([outcomes.mean(skipna=False) for outcomes in measured.values()])
    table = table.join(pd.DataFrame(settings, dtype=object))
    return table.join(means.add_prefix("mean_"))


@dataclass(frozen=True)
class ParetoFront:
    """A finished search."""

    problem: FrontierProblem
    trials: pd.DataFrame
    """Every setting, on the seeds of the search."""
    remeasured: dict[Point, list[Evaluation]]
    """Each run of the shortlisted points on fresh seeds, the baseline first."""
    metrics: dict[str, Table]
    failures: dict[str, str]
    winners_at_ends: dict[OpenAssumption, dict[float, list[str]]] = field(default_factory=dict)
    """The `winners` at each end of each assumption that was checked. There are none where a run failed."""

    @property
    def points(self) -> list[Point]:
        return list(self.remeasured)

    @cached_property
    def fresh(self) -> pd.DataFrame:
        """Row by row, those points' means and intervals."""
        return table_of(self.problem, outcome_tables(self.remeasured))

    @property
    def table(self) -> pd.DataFrame:
        """The points that are still unbeaten on fresh seeds, from the most benefit to the least."""
        front = self.fresh[self.fresh["on_front"]]
        return front.sort_values("benefit", ascending=self.problem.benefit.sign < 0)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The baseline and each remedy at its least harm within the budget. The first row is the answer.

        Of the remedies that are `tied` with the least harmful, the answer is the one with the fewest drawbacks.
        """
        allowed = self.fresh[self.fresh["within_budget"]]
        rows = allowed.sort_values("harm", ascending=self.problem.harm.sign < 0, kind="stable")
        rows = rows.drop_duplicates("remedy")
        leader = rows.index[0]
        rivals = [row for row in rows.index[1:] if BASELINE_ROW not in (row, leader)]
        tied = [leader, *(row for row in rivals if self._ties(row, leader))]
        answer = min(tied, key=lambda row: (self.polarises(row), self.may_not_help(row), self.may_cost_too_much(row)))
        return rows.assign(tied=rows.index.isin(tied)).loc[[answer, *rows.index.drop(answer)]]

    @property
    def best(self) -> Point:
        """The answer. It is the baseline if no remedy within the budget does less harm."""
        return self.points[self.ranking.index[0]]

    @property
    def winners(self) -> list[str]:
        """The remedies that tie for the answer. There are none unless one of them clearly helps."""
        tied = self.ranking.query("tied")
        return [] if all(map(self.may_not_help, tied.index)) else list(tied["remedy"])

    def gap(self, metric: str, row: int, other: int) -> dict[str, NDArray]:
        """The paired difference between two rows of `fresh`, with its interval."""
        pairs = zip(self.remeasured[self.points[row]], self.remeasured[self.points[other]], strict=True)
        return interval([own.outcomes.get(metric, np.nan) - its.outcomes.get(metric, np.nan) for own, its in pairs])

    def _ties(self, row: int, leader: int) -> bool:
        """Whether the gap between them may be chance, or is a negligible part of what the leader achieves."""
        gap = self.gap(self.problem.harm.metric, row, leader)
        return _includes_zero(gap) or bool(abs(gap["mean"]) <= NEGLIGIBLE * abs(self.fresh["harm_change"][leader]))

    def polarises(self, row: int) -> bool:
        """Whether the harm is distortion, and opinions spread clearly further than under the baseline."""
        is_hidden = self.problem.harm.metric == "distortion"
        return is_hidden and bool(self.gap("opinion_variance", row, BASELINE_ROW)["low"] > 0)

    def may_not_help(self, row: int) -> bool:
        return _includes_zero(self.gap(self.problem.harm.metric, row, BASELINE_ROW))

    def may_cost_too_much(self, row: int) -> bool:
        """Whether the interval of its loss of benefit reaches past the budget."""
        changes = self.fresh.loc[row, ["benefit_change_low", "benefit_change_high"]]
        budget = self.problem.settings.max_loss * abs(self.fresh["benefit"][BASELINE_ROW])
        return bool((-self.problem.benefit.sign * changes).max() > budget)


def _includes_zero(gap: dict[str, NDArray]) -> bool:
    return bool(gap["low"] <= 0 <= gap["high"])
