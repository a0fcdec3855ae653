"""The whole study, step by step: the scenario's own world, one assumption at a time, then all at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recloop.analyses.sensitivity.bench import Evaluator
from recloop.analyses.sensitivity.drivers import Drivers, drivers_table, find_drivers
from recloop.analyses.sensitivity.findings import Finding, own_findings
from recloop.analyses.sensitivity.luck import search_replications
from recloop.analyses.sensitivity.question import Question
from recloop.analyses.sensitivity.reversals import Reversal, find_reversals
from recloop.analyses.sensitivity.shares import Sample, Spread, ranks_table, robustness_table
from recloop.analyses.sensitivity.tipping import Tip, find_tips, rung_worlds, tipping_table
from recloop.analyses.sensitivity.worlds import OWN_WORLD, Positions
from recloop.core.parts.settings import Table
from recloop.study.search_space import Numbers


@dataclass(frozen=True)
class Outcome:
    """All that was learned about one finding."""

    finding: Finding
    spread: Spread
    drivers: Drivers
    tips: list[Tip]
    reversal: Reversal | None


class Analysis:
    def __init__(self, evaluator: Evaluator, worlds: list[Positions], points: NDArray[np.float64]) -> None:
        self._evaluator = evaluator
        self.question = evaluator.question
        findings = own_findings(evaluator)
        tips = find_tips(evaluator, findings)
        self.sample = Sample(evaluator, worlds, points)
        spreads = [self.sample.spread(finding) for finding in findings]
        reversals = find_reversals(evaluator, self.sample, spreads, tips)
        self.outcomes = [
            Outcome(
                finding,
                spread,
                find_drivers(self.question, self.sample, spread),
                [tip for tip in tips if tip.finding == finding],
                reversals.get(finding),
            )
            for finding, spread in zip(findings, spreads, strict=True)
        ]
        self.metrics: dict[str, Table] = evaluator.metrics
        self.used_up = evaluator.used_up
        self.failed_changes = {world: cause for world, cause in evaluator.failures.items() if world not in set(worlds)}
        """The failures among the worlds with one assumption changed."""
        self.tables = {
            "robustness": self._with_budget(robustness_table(spreads, len(self.sample.failures))),
            "tipping": tipping_table(tips),
            "drivers": drivers_table([(outcome.spread, outcome.drivers) for outcome in self.outcomes]),
            "ranks": ranks_table(self.sample, self.question, findings),
            "worlds": self.sample.table(findings),
            "ranges": ranges_table(self.question),
        }
        """By the name of each one's file."""

    @property
    def traced(self) -> dict[str, list[Outcome]]:
        """By metric."""
        by_metric: dict[str, list[Outcome]] = {}
        for outcome in self.outcomes:
            if outcome.finding.traced:
                by_metric.setdefault(outcome.finding.metric, []).append(outcome)
        return by_metric

    def alone(self, finding: Finding, key: str) -> pd.Series:
        """The difference, by position, when only this assumption is changed."""
        own = self.question.assumptions[key].own
        replications = search_replications(self.question.options)
        worlds = {world[0][1]: world for world in rung_worlds(self.question) if world[0][0] == key}
        worlds |= {} if own is None else {own: OWN_WORLD}
        differences = {
            position: self._evaluator.compare(world, finding.arm, finding.metric, replications).difference
            for position, world in worlds.items()
        }
        return pd.Series(differences, dtype=float).sort_index()

    def within_budget(self, finding: Finding) -> int | None:
        """In how many worlds the change from the baseline keeps to the budget, if this metric has one."""
        if (limit := self.question.options.budget.get(finding.metric)) is None:
            return None
        own, baseline = (self.sample.levels(arm, finding.metric) for arm in (finding.arm, self.question.baseline))
        return int(keeps_to_budget(own, baseline, limit).sum())

    def _with_budget(self, robustness: pd.DataFrame) -> pd.DataFrame:
        if not self.question.options.budget:
            return robustness
        counts = pd.Series([self.within_budget(outcome.finding) for outcome in self.outcomes], dtype=float)
        return robustness.assign(share_within_budget=counts / len(self.sample.worlds))


def keeps_to_budget(own: NDArray, baseline: NDArray, limit: float) -> NDArray[np.bool_]:
    """A positive `limit` is the greatest relative rise, and any other the greatest fall."""
    beyond = own - baseline - limit * np.abs(baseline)
    return beyond <= 0 if limit > 0 else beyond >= 0


def ranges_table(question: Question) -> pd.DataFrame:
    rows = []
    for key, assumption in question.assumptions.items():
        axis = assumption.axis
        row = {"assumption": key, "own_value": None if assumption.own is None else assumption.label(assumption.own)}
        if isinstance(axis, Numbers):
            row |= {"low": axis.at(0), "high": axis.at(1), "log": axis.log}
        else:
            row["choices"] = "; ".join(str(assumption.label(choice)) for choice in range(axis.count))
        rows.append(row | {"why": assumption.why})
    return pd.DataFrame(rows, columns=["assumption", "own_value", "low", "high", "log", "choices", "why"], dtype=object)
