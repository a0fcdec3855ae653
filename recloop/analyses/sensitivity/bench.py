"""Runs arms in worlds with the study runner, and keeps every outcome, so that a stopped study resumes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.sensitivity.comparison import Comparison, compare
from recloop.analyses.sensitivity.question import Question
from recloop.analyses.sensitivity.worlds import Positions, labelled, settings_in
from recloop.core.errors import InputError
from recloop.core.parts.settings import Table, validate
from recloop.scenario.overrides import merged
from recloop.scenario.schema import Scenario
from recloop.study.folder.stored_runs import ResultFolder
from recloop.study.outcomes import run_for_outcomes
from recloop.study.plan import Condition, Run
from recloop.study.terminal import progress_bar
from recloop.study.workers import Workers


@dataclass(frozen=True)
class Trial:
    """Some arms, and always the baseline, in one world."""

    world: Positions
    arms: Sequence[str]
    replications: Sequence[int]
    """The numbers of the replications. Arms with the same number share common random numbers."""


class Evaluator:
    def __init__(self, question: Question, folder: ResultFolder, workers: Workers, quiet: bool) -> None:
        self.question = question
        self._folder = folder
        self._workers = workers
        self._quiet = quiet
        self._conditions: dict[tuple[Positions, str], Condition] = {}
        self._outcomes: dict[tuple[Positions, str, int], dict[str, float]] = {}
        self.failures: dict[Positions, str] = {}
        """The first cause in each world where a run failed."""
        self.metrics: dict[str, Table] = {}
        """What each measured number is."""
        self.used_up: dict[Positions, dict[str, float | None]] = {}
        """By world and arm, the share of what users would click that was gone by the end of one run."""

    def run(self, trials: Iterable[Trial], label: str) -> None:
        wanted = dict.fromkeys(
            (trial.world, arm, replication)
            for trial in trials
            for replication in trial.replications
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

    def _condition(self, world: Positions, arm: str) -> Condition:
        if (world, arm) not in self._conditions:
            table = merged(settings_in(self.question, world, arm), self.question.recording(arm))
            point = labelled(self.question, world)
            self._conditions[world, arm] = self.question.plan.condition(arm, point, validate(Scenario, table))
        return self._conditions[world, arm]

    def levels(self, world: Positions, arm: str, metric: str, replications: Sequence[int]) -> NDArray[np.float64]:
        """One number for each replication; NaN where the run failed or the metric has no value."""
        values = np.array(
            [self._outcomes[world, arm, replication].get(metric, np.nan) for replication in replications], float
        )
        return np.where(np.isfinite(values), values, np.nan)

    def compare(self, world: Positions, arm: str, metric: str, replications: Sequence[int]) -> Comparison:
        """An arm against the baseline, in runs that have been made."""
        own = self.levels(world, arm, metric, replications)
        baseline = self.levels(world, self.question.baseline, metric, replications)
        return compare(own, baseline, self.question.options.matters.get(metric))
