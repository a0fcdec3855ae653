"""Measures points with the study runner, and keeps every run, so that a search can be replayed for free."""

import numpy as np
import pandas as pd

from recloop.analyses.frontier.question import Question
from recloop.analyses.frontier.space import Point
from recloop.core.errors import InputError
from recloop.core.parts.settings import Table
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.outcomes import run_for_outcomes
from recloop.study.plan import Plan
from recloop.study.runner import Advance
from recloop.study.workers import Workers


class Bench:
    def __init__(self, question: Question, folder: ResultFolder, workers: Workers) -> None:
        self._question = question
        self._folder = folder
        self._workers = workers
        self.advance: Advance = lambda runs: None
        self.metrics: dict[str, Table] = {}
        """What each measured number is."""
        self.failures: dict[str, str] = {}
        """The cause, by the label of each setting that could not be measured."""
        self.used_up: dict[Point, float | None] = {}
        """In the latest run of each point, the share of what users would click that is gone."""
        self.empty_since: dict[Point, list[Table]] = {}
        """For each of a point's latest runs, the populations that ended with no members."""

    def measure(self, points: list[Point], *, fresh: bool = False) -> dict[Point, pd.DataFrame]:
        """One row per replication and one column per metric, for each point whose runs all succeeded."""
        arms = {f"{point.label}{', fresh' * fresh}": point for point in points}
        runs = Plan(self._question.study_of(arms, fresh=fresh)).runs
        rows: dict[Point, list[Table]] = {point: [] for point in points}
        self.empty_since |= {point: [] for point in points}
        records = run_for_outcomes(runs, self._folder, self._workers, self.advance, self._fault)
        for run, record in zip(runs, records, strict=True):
            point = arms[run.condition.arm]
            if isinstance(record, str):
                self.failures.setdefault(point.label, record)
            else:
                rows[point].append(record["outcomes"])
                self.metrics |= record["metrics"]
                self.used_up[point] = record.get("used_up")
                self.empty_since[point].append(record.get("empty_since", {}))
        if cause := self.failures.get(self._question.baseline.label):
            raise InputError(f"{self._question.design.origin}: the baseline failed: {cause}")
        return {point: pd.DataFrame(own) for point, own in rows.items() if point.label not in self.failures}

    def _fault(self, outcomes: dict[str, float]) -> str | None:
        for goal in (self._question.benefit, self._question.harm):
            if goal.metric not in outcomes:
                return f"{goal.metric} has no meaning in this world; choose from {', '.join(outcomes)}"
            if not np.isfinite(outcomes[goal.metric]):
                return f"its {goal.metric} is {outcomes[goal.metric]}"
        return None
