"""What is known of one headline metric: its outcomes, where it started, and whether it had settled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recloop.study.convergence import State, closing_state
from recloop.study.report.labels import MetricWords
from recloop.study.report.report_data import FinishedCondition, ReportData, thinned
from recloop.study.statistics import interval

LEVEL = 0.05
_MOST_CONDITIONS = 48


@dataclass(frozen=True)
class Course:
    """One condition's metric over time, as means over the replications."""

    condition: FinishedCondition
    first_step: int
    start: float
    end: float
    """At the last step; NaN if any run has no value there."""
    rose: bool
    """Whether it ended above its start by more than its sampling error."""
    state: State


@dataclass(frozen=True)
class Headline:
    metric: str
    words: MetricWords
    rows: pd.DataFrame
    """Its finite rows of the summary, with a `verdict`."""
    courses: list[Course]
    """Of every condition, or of an even spread of very many."""
    per_step: list[Course]
    """For a running total: the same of the metric that counts each step alone, if that was recorded."""

    @property
    def is_mean_of_steps(self) -> bool:
        return bool(self.rows["over"].iloc[0] == "mean of steps")


def verdicts(rows: pd.DataFrame) -> pd.Series:
    """For each row of a summary: "higher" or "lower" than the baseline, "unclear", or "" without a test."""
    direction = rows["difference"].gt(0).map({True: "higher", False: "lower"})
    return direction.where(rows["p_adjusted"] < LEVEL, "unclear").where(rows["p_adjusted"].notna(), "")


def headlines(study: ReportData) -> list[Headline]:
    summary = study.results.summary
    words = {metric: study.words[metric] for metric in study.results.headlines}
    per_step = [own.per_step for own in words.values() if own.per_step in study.words]
    courses = _courses(study, list(dict.fromkeys([*words, *per_step])))
    found = []
    for metric, own in words.items():
        rows = summary[(summary["metric"] == metric) & np.isfinite(summary["mean"])]
        rows = rows.assign(verdict=verdicts(rows))
        found.append(Headline(metric, own, rows, courses[metric], courses.get(own.per_step, [])))
    return found


def _courses(study: ReportData, metrics: list[str]) -> dict[str, list[Course]]:
    courses: dict[str, list[Course]] = {metric: [] for metric in metrics}
    for condition in (study.conditions[place] for place in thinned(len(study.conditions), _MOST_CONDITIONS)):
        if not (metrics and condition.settings["steps"]):
            continue
        rows = study.rows("metrics", condition, ["replication", "step", *metrics])
        by_step = rows.pivot(index="replication", columns="step").astype(float)
        for metric in metrics:
            runs = by_step[metric].replace([np.inf, -np.inf], np.nan)
            if not (measured := runs.dropna(axis="columns", how="all")).empty:
                first = measured.iloc[:, 0]
                last = runs.iloc[:, -1]
                end = last.mean(skipna=False)
                change = interval(last - first)
                rose = bool(change["mean"] > 0 and not change["low"] <= 0)  # one run has no interval
                state = closing_state(runs.columns.to_numpy(), runs.to_numpy(), max(condition.change_steps, default=0))
                state = State.CUT_SHORT if condition.stopped else state
                courses[metric].append(Course(condition, measured.columns[0], first.mean(), end, rose, state))
    return courses
