"""Runs arms in worlds with the study runner, and keeps every outcome, so that a stopped study resumes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recloop.config.overrides import merged
from recloop.config.scenario import Scenario
from recloop.robustness.question import Question
from recloop.robustness.worlds import World, labelled, settings_in
from recloop.settings.base import Table, validate
from recloop.settings.errors import InputError
from recloop.study.folder import ResultFolder
from recloop.study.outcomes import run_for_outcomes
from recloop.study.plan import Condition, Plan, Run
from recloop.study.terminal import progress_bar
from recloop.study.workers import Workers


@dataclass(frozen=True)
class Trial:
    """Some arms, and always the baseline, in one world."""

    world: World
    arms: Sequence[str]
    luck: Sequence[int]
    """The numbers of the replications. Arms with the same number are paired."""


class Bench:
    def __init__(self, question: Question, plan: Plan, folder: ResultFolder, workers: Workers, quiet: bool) -> None:
        self.question, self._plan, self._folder, self._workers, self._quiet = question, plan, folder, workers, quiet
        self._conditions: dict[tuple[World, str], Condition] = {}
        self._outcomes: dict[tuple[World, str, int], dict[str, float]] = {}
        self.failures: dict[World, str] = {}
        """The first cause in each world where a run failed."""
        self.metrics: dict[str, Table] = {}
        """What each measured number is."""
        self.used_up: dict[World, dict[str, float | None]] = {}
        """By world and arm, the share of what users would click that was gone by the end of one run."""

    def run(self, trials: Iterable[Trial], label: str) -> None:
        wanted = dict.fromkeys(
            (trial.world, arm, replication)
            for trial in trials
            for replication in trial.luck
            for arm in (self.question.baseline, *trial.arms)
        )
        runs = {}
        for name in (name for name in wanted if name not in self._outcomes):
            world, arm, replication = name
            self._outcomes[name] = {}
            try:
                runs[name] = Run(self._condition(world, arm), replication)
            except InputError as error:
                self.failures.setdefault(world, f"{arm}: {error}")
        with progress_bar(label, len(runs), self._quiet or not runs) as advance:
            records = run_for_outcomes(list(runs.values()), self._folder, self._workers, advance)
        for name, record in zip(runs, records, strict=True):
            world, arm, _ = name
            if isinstance(record, str):
                self.failures.setdefault(world, f"{arm}: {record}")
            else:
                self._outcomes[name] = record["outcomes"]
                self.metrics |= record["metrics"]
                self.used_up.setdefault(world, {}).setdefault(arm, record.get("used_up"))

    def _condition(self, world: World, arm: str) -> Condition:
        if (world, arm) not in self._conditions:
            table = merged(settings_in(self.question, world, arm), self.question.recording(arm))
            point = labelled(self.question, world)
            self._conditions[world, arm] = self._plan.condition(arm, point, validate(Scenario, table))
        return self._conditions[world, arm]

    def levels(self, world: World, arm: str, metric: str, luck: Sequence[int]) -> NDArray[np.float64]:
        """One number for each replication; NaN where the run failed or the metric has no value."""
        values = np.array([self._outcomes[world, arm, replication].get(metric, np.nan) for replication in luck], float)
        return np.where(np.isfinite(values), values, np.nan)

    def differences(self, world: World, arm: str, metric: str, luck: Sequence[int]) -> NDArray[np.float64]:
        return self.levels(world, arm, metric, luck) - self.levels(world, self.question.baseline, metric, luck)
