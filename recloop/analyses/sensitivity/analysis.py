"""The whole study, step by step: the scenario's own world, one assumption at a time, then all at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recloop.analyses.sensitivity.drivers import Drivers, drivers_table, find_drivers
from recloop.analyses.sensitivity.findings import Finding, own_findings
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.reversals import Reversal, find_reversals
from recloop.analyses.sensitivity.robustness import Robustness, Sample, ranks_table, robustness_table
from recloop.analyses.sensitivity.tipping import TippingPoint, find_tipping_points, tipping_table
from recloop.analyses.sensitivity.world_runs import WorldRuns
from recloop.analyses.sensitivity.worlds import Positions
from recloop.core.parts.settings import Table
from recloop.study.search_space import Numbers


@dataclass(frozen=True)
class TestedFinding:
    """All that was learned about one finding."""

    finding: Finding
    spread: Robustness
    drivers: Drivers
    tips: list[TippingPoint]
    reversal: Reversal | None
    within_budget: int | None
    """In how many worlds the change from the baseline keeps to the budget, if this metric has one."""


class Analysis:
    def __init__(self, runs: WorldRuns, worlds: list[Positions], points: NDArray[np.float64]) -> None:
        self.runs = runs
        self.problem = runs.problem
        findings = own_findings(runs)
        tips = find_tipping_points(runs, findings)
        self.sample = Sample(runs, worlds, points)
        spreads = [self.sample.spread(finding) for finding in findings]
        reversals = find_reversals(runs, self.sample, spreads, tips)
        self.findings = [
            TestedFinding(
                finding,
                spread,
                find_drivers(self.problem, self.sample, spread),
                [tip for tip in tips if tip.finding == finding],
                reversals.get(finding),
                self._within_budget(finding),
            )
            for finding, spread in zip(findings, spreads, strict=True)
        ]
        self.metrics: dict[str, Table] = runs.metrics
        self.failed_changes = {world: cause for world, cause in runs.failures().items() if world not in set(worlds)}
        """The failures among the worlds with one assumption changed."""
        self.tables = {
            "robustness": self._with_budget(robustness_table(spreads, len(self.sample.failures))),
            "tipping": tipping_table(tips),
            "drivers": drivers_table([(tested.spread, tested.drivers) for tested in self.findings]),
            "ranks": ranks_table(self.sample, self.problem, findings),
            "worlds": self.sample.table(findings),
            "ranges": ranges_table(self.problem),
        }
        """By the name of each one's file."""

    @property
    def traced_findings(self) -> list[TestedFinding]:
        return [tested for tested in self.findings if tested.finding.traced]

    @property
    def traced(self) -> dict[str, list[TestedFinding]]:
        """By metric."""
        by_metric: dict[str, list[TestedFinding]] = {}
        for tested in self.traced_findings:
            by_metric.setdefault(tested.finding.metric, []).append(tested)
        return by_metric

    def _within_budget(self, finding: Finding) -> int | None:
        if (limit := self.problem.settings.budget.get(finding.metric)) is None:
            return None
        own, baseline = (self.sample.levels(arm, finding.metric) for arm in (finding.arm, self.problem.baseline))
        return int(keeps_to_budget(own, baseline, limit).sum())

    def _with_budget(self, robustness: pd.DataFrame) -> pd.DataFrame:
        if not self.problem.settings.budget:
            return robustness
        counts = pd.Series([tested.within_budget for tested in self.findings], dtype=float)
        return robustness.assign(share_within_budget=counts / len(self.sample.worlds))


def keeps_to_budget(own: NDArray, baseline: NDArray, limit: float) -> NDArray[np.bool_]:
    """A positive `limit` is the greatest relative rise, and any other the greatest fall."""
    beyond = own - baseline - limit * np.abs(baseline)
    return beyond <= 0 if limit > 0 else beyond >= 0


def ranges_table(problem: SensitivityProblem) -> pd.DataFrame:
    rows = []
    for key, assumption in problem.assumptions.items():
        axis = assumption.axis
        row = {"assumption": key, "own_value": None if assumption.own is None else assumption.label(assumption.own)}
        if isinstance(axis, Numbers):
            row |= {"low": axis.at(0), "high": axis.at(1), "log": axis.log}
        else:
            row["choices"] = "; ".join(str(assumption.label(choice)) for choice in range(axis.count))
        rows.append(row | {"why": assumption.why})
    return pd.DataFrame(rows, columns=["assumption", "own_value", "low", "high", "log", "choices", "why"], dtype=object)
