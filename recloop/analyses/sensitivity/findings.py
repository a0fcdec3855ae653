"""The findings of the scenario's own world: each arm against the baseline, in each metric."""

from dataclasses import dataclass

import numpy as np

from recloop.analyses.sensitivity.comparison import Comparison
from recloop.analyses.sensitivity.replications import own_replications
from recloop.analyses.sensitivity.world_runs import Batch, WorldRuns
from recloop.analyses.sensitivity.worlds import OWN_WORLD
from recloop.core.errors import InputError
from recloop.study.statistics import holm
from recloop.study.stored_study import headlines_among

LEVEL = 0.05
DIRECTIONS = {1: "higher", -1: "lower", 0: "neither"}


@dataclass(frozen=True, eq=False)
class Finding:
    arm: str
    metric: str
    own: Comparison
    """With the baseline, in the scenario's own world."""
    sign: int
    """+1 if the arm is clearly higher there, −1 if lower, and else 0."""
    traced: bool
    """Whether its tipping points are sought and the report tells of it."""

    @property
    def direction(self) -> str:
        return DIRECTIONS[self.sign] if self.own.is_defined else "undefined"

    def holds_in(self, other: Comparison) -> bool:
        return other.apparent_sign == self.sign

    def fails_in(self, other: Comparison) -> bool:
        """A difference that could not be measured neither holds nor fails."""
        return other.is_defined and not self.holds_in(other)


def own_findings(runs: WorldRuns) -> list[Finding]:
    """Those of the traced metrics come first."""
    problem = runs.problem
    replications = own_replications(problem.settings)
    runs.run([Batch(OWN_WORLD, problem.rivals, replications)], "The scenario's own world")
    if cause := runs.failures().get(OWN_WORLD):
        raise InputError(f"{problem.design.origin}: arm {cause}")

    def has_a_value(arm: str, metric: str) -> bool:
        return not np.isnan(runs.levels(OWN_WORLD, arm, metric, replications)).all()

    comparisons = {
        (arm, metric): runs.compare(OWN_WORLD, arm, metric, replications)
        for metric in runs.metrics
        for arm in problem.rivals
        if has_a_value(arm, metric) and has_a_value(problem.baseline, metric)
    }
    if not comparisons:
        raise InputError(f"{problem.design.origin}: no metric has a value under both the baseline and another arm")
    traced = _traced_metrics(runs, list(dict.fromkeys(metric for _, metric in comparisons)))
    signs = corrected_signs(list(comparisons.values()))
    findings = [
        Finding(arm, metric, own, sign, metric in traced)
        for ((arm, metric), own), sign in zip(comparisons.items(), signs, strict=True)
    ]
    return sorted(findings, key=lambda finding: traced.index(finding.metric) if finding.traced else len(traced))


def corrected_signs(comparisons: list[Comparison]) -> list[int]:
    """The sign of each, or 0 where Holm's correction for their number leaves it in doubt."""
    signs = []
    for comparison, p in zip(comparisons, holm([comparison.p for comparison in comparisons]), strict=True):
        signs.append(comparison.sign if p < LEVEL or not comparison.has_noise else 0)
    return signs


def _traced_metrics(runs: WorldRuns, measured: list[str]) -> list[str]:
    problem = runs.problem
    for key, names in problem.named_metrics.items():
        for name in set(names) - set(measured):
            cause = f"{name} has no value in this world; choose from {', '.join(measured)}"
            raise InputError(f"{problem.design.origin}: sensitivity.{key}: {cause}")
    headlines = headlines_among(measured, chosen=problem.design.headlines)
    if not problem.design.headlines:
        headlines.sort(key=lambda metric: metric != "opinion_variance")
    chosen_to_record = measured if problem.scenarios[problem.baseline].record.metrics else []
    traced = problem.settings.metrics or headlines + chosen_to_record
    return list(dict.fromkeys([*traced, *problem.settings.budget]))
