"""The runs of arms in worlds, and their comparisons with the baseline."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.sensitivity.comparison import Comparison, compare
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.worlds import Positions, labelled, settings_in
from recloop.core.errors import InputError
from recloop.core.parts.settings import validate
from recloop.scenario.overrides import merged
from recloop.scenario.schema import Scenario
from recloop.study.evaluator import Evaluation, Evaluator
from recloop.study.plan import Condition, Run


@dataclass(frozen=True)
class Batch:
    """Some arms, and always the baseline, in one world."""

    world: Positions
    arms: Sequence[str]
    replications: Sequence[int]
    """The numbers of the replications. Arms with the same number share common random numbers."""


class WorldRuns:
    """Every run that the analysis has made so far, by world, arm and replication."""

    def __init__(self, problem: SensitivityProblem, evaluator: Evaluator[tuple[Positions, str]]) -> None:
        self.problem = problem
        self._evaluator = evaluator
        self.metrics = evaluator.metrics
        self._conditions: dict[tuple[Positions, str], Condition] = {}
        self._attempted: set[tuple[Positions, str, int]] = set()
        self._finished = defaultdict[tuple[Positions, str], dict[int, Evaluation]](dict)

    def run(self, batches: Iterable[Batch], label: str) -> None:
        """Make those of these runs that have not been attempted, under a progress bar with this label."""
        runs = []
        for batch in batches:
            for replication, arm in product(batch.replications, (self.problem.baseline, *batch.arms)):
                if (batch.world, arm, replication) in self._attempted:
                    continue
                self._attempted.add((batch.world, arm, replication))
                try:
                    runs.append(((batch.world, arm), Run(self._condition(batch.world, arm), replication)))
                except InputError as error:
                    self._evaluator.failures.setdefault((batch.world, arm), str(error))
        with self._evaluator.progress(label, len(runs)):
            for key, evaluations in self._evaluator.evaluate(runs).items():
                self._finished[key] |= evaluations

    def _condition(self, world: Positions, arm: str) -> Condition:
        if (world, arm) not in self._conditions:
            table = merged(settings_in(self.problem, world, arm), self.problem.recording(arm))
            point = labelled(self.problem, world)
            self._conditions[world, arm] = self.problem.plan.condition(arm, point, validate(Scenario, table))
        return self._conditions[world, arm]

    def levels(self, world: Positions, arm: str, metric: str, replications: Sequence[int]) -> NDArray[np.float64]:
        """One number for each replication; NaN where the run failed or the metric has no value."""
        finished = self._finished[world, arm]
        outcomes = [finished[number].outcomes if number in finished else {} for number in replications]
        values = np.array([own.get(metric, np.nan) for own in outcomes], float)
        return np.where(np.isfinite(values), values, np.nan)

    def compare(self, world: Positions, arm: str, metric: str, replications: Sequence[int]) -> Comparison:
        """An arm against the baseline, in runs that have been made."""
        own = self.levels(world, arm, metric, replications)
        baseline = self.levels(world, self.problem.baseline, metric, replications)
        return compare(own, baseline, self.problem.settings.matters.get(metric))

    def failures(self) -> dict[Positions, str]:
        """The first cause in each world where a run failed."""
        causes: dict[Positions, str] = {}
        for (world, arm), cause in self._evaluator.failures.items():
            causes.setdefault(world, f"{arm}: {cause}")
        return causes

    def used_up(self, world: Positions) -> dict[str, float | None]:
        """By arm, the share of what users would click that was gone by the end of its first run."""
        return {arm: runs[0].used_up for arm, runs in self._by_arm(world).items() if runs}

    def empty_since(self, world: Positions) -> dict[str, list[dict[str, int]]]:
        """By arm and run, each population that ended with no members, and the step from which it had none."""
        return {arm: [run.empty_since for run in runs] for arm, runs in self._by_arm(world).items()}

    def _by_arm(self, world: Positions) -> dict[str, list[Evaluation]]:
        return {arm: list(self._finished[world, arm].values()) for arm in self.problem.design.arms}
