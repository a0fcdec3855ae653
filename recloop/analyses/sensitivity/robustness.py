"""All assumptions at once: in what share of the sampled worlds each arm is higher or lower than the baseline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from recloop.analyses.sensitivity.comparison import Comparison, least_that_matters
from recloop.analyses.sensitivity.findings import DIRECTIONS, LEVEL, Finding
from recloop.analyses.sensitivity.moderated_t import moderated
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.replications import world_replications
from recloop.analyses.sensitivity.world_runs import Batch, WorldRuns
from recloop.analyses.sensitivity.worlds import Positions, labelled
from recloop.core.parts.settings import Table

_SOME = 0.1
_HOW_OFTEN = {0.9: "nearly always", 0.5: "mostly", _SOME: "sometimes", 0: "rarely"}
_TOO_MANY_UNKNOWN = 0.25
_CHANCE_EACH_WAY = 0.04  # nominally 0.025, but moderated intervals are a little narrow where worlds differ in noise


@dataclass(frozen=True)
class Robustness:
    """One finding across the sampled worlds."""

    finding: Finding
    comparisons: list[Comparison]
    """One for each world. That of a failed world is undefined."""

    @cached_property
    def difference(self) -> NDArray[np.float64]:
        return np.array([comparison.difference for comparison in self.comparisons])

    @cached_property
    def signs(self) -> NDArray[np.int64]:
        """In each world: +1 for higher, −1 for lower, and else 0."""
        return np.array([comparison.sign for comparison in self.comparisons])

    @cached_property
    def judged(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.is_defined]

    @property
    def noise(self) -> float:
        """The median margin of a world's difference."""
        return float(np.median([comparison.margin for comparison in self.judged])) if self.judged else np.nan

    def count(self, sign: int) -> int:
        """How many of the worlds that can be judged are higher (+1), lower (−1) or neither (0)."""
        return sum(comparison.sign == sign for comparison in self.judged)

    def beyond_chance(self, sign: int) -> bool:
        """Whether more worlds go this way than would with no true difference in any: a binomial test."""
        return bool(stats.binom.sf(self.count(sign) - 1, len(self.judged), _CHANCE_EACH_WAY) < LEVEL / 2)

    @property
    def lost_in_noise(self) -> list[int]:
        """The sign of each difference that would matter, if it were not within its margin."""
        return [each.apparent_sign for each in self.judged if each.apparent_sign and not each.sign]

    @property
    def directions(self) -> list[int]:
        """The signs that are beyond chance, the commoner first. The report's words and colours show no others."""
        return sorted(filter(self.beyond_chance, (1, -1)), key=self.count, reverse=True)

    @property
    def verdict(self) -> str:
        worlds = len(self.comparisons)
        share = {sign: self.count(sign) / worlds if self.beyond_chance(sign) else 0 for sign in (1, -1)}
        if min(share.values()) >= _SOME:
            return "depends"
        if (worlds - len(self.judged)) / worlds >= _TOO_MANY_UNKNOWN:
            return "unknown"
        sign = max(share, key=lambda sign: share[sign])
        for least, how_often in _HOW_OFTEN.items():
            if share[sign] and share[sign] >= least:
                return f"{how_often} {DIRECTIONS[sign]}"
        unclear = self.lost_in_noise
        if len(unclear) / worlds >= _SOME and stats.binomtest(unclear.count(1), len(unclear)).pvalue < LEVEL:
            return "too noisy to tell"
        return "no difference"


class Sample:
    """The sampled worlds, with every arm run in each."""

    def __init__(self, runs: WorldRuns, worlds: list[Positions], points: NDArray[np.float64]) -> None:
        self._runs = runs
        self.worlds = worlds
        self.points = points
        problem = runs.problem
        self._batches = [
            Batch(world, problem.rivals, world_replications(problem.settings, number))
            for number, world in enumerate(worlds)
        ]
        runs.run(self._batches, f"{len(worlds):,} worlds")
        causes = runs.failures()
        self.failures = {number: causes[world] for number, world in enumerate(worlds) if world in causes}
        """The cause, by the number of each world in which any run failed."""

    def levels(self, arm: str, metric: str) -> NDArray[np.float64]:
        """The mean in each world; NaN where any run failed, or has no value."""
        levels = [self._runs.levels(batch.world, arm, metric, batch.replications) for batch in self._batches]
        means = np.mean(levels, axis=1)
        means[list(self.failures)] = np.nan
        return means

    def spread(self, finding: Finding) -> Robustness:
        comparisons = [
            Comparison()
            if number in self.failures
            else self._runs.compare(batch.world, finding.arm, finding.metric, batch.replications)
            for number, batch in enumerate(self._batches)
        ]
        return Robustness(finding, moderated(comparisons, len(self._batches[0].replications)))

    def table(self, findings: list[Finding]) -> pd.DataFrame:
        """One row for each world and arm: the assumptions, and the mean of each metric."""
        problem = self._runs.problem
        settings = pd.DataFrame([labelled(problem, world) for world in self.worlds])
        settings["failure"] = [self.failures.get(number, "") for number in range(len(self.worlds))]
        metrics = dict.fromkeys(finding.metric for finding in findings)
        parts = [
            pd.DataFrame({"arm": arm, **settings, **{metric: self.levels(arm, metric) for metric in metrics}})
            for arm in problem.design.arms
        ]
        return pd.concat(parts).sort_index(kind="stable").rename_axis("world").reset_index()


def share_interval(count: int, worlds: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    return stats.binomtest(count, worlds).proportion_ci(method="wilson")


def robustness_table(spreads: list[Robustness], failed: int) -> pd.DataFrame:
    """Every share is of all the worlds, including the `failed` ones."""
    rows = []
    for spread in spreads:
        finding = spread.finding
        worlds = len(spread.comparisons)
        row: Table = {"arm": finding.arm, "metric": finding.metric, "verdict": spread.verdict}
        for sign in (1, -1):
            name = f"share_{DIRECTIONS[sign]}"
            low, high = share_interval(spread.count(sign), worlds)
            row |= {name: spread.count(sign) / worlds, f"{name}_low": low, f"{name}_high": high}
        row |= {
            "share_neither": spread.count(0) / worlds,
            "share_undefined": (worlds - len(spread.judged) - failed) / worlds,
            "share_failed": failed / worlds,
            "worlds": worlds,
            "failed": failed,
            "finding": finding.direction,
            "own_difference": finding.own.difference,
            "matters": finding.own.matters,
            "noise": spread.noise,
        }
        rows.append(row)
    return pd.DataFrame(rows)


def rank_shares(levels: pd.DataFrame, matters: float | None) -> pd.DataFrame:
    """From a row for each world and a column for each arm: how often each arm is highest, and lowest.

    Arms too close to the first to matter share that world equally. Where any arm has no value, none is first.
    """
    judged = levels.dropna()
    close = np.array([least_that_matters(means, matters) for means in judged.to_numpy()])
    shares = {}
    for name, signed in (("share_highest", judged), ("share_lowest", -judged)):
        first = signed.ge(signed.max(axis=1) - close, axis=0)
        shares[name] = first.div(first.sum(axis=1), axis=0).sum() / len(levels)
    return pd.DataFrame(shares, dtype=float)


def ranks_table(sample: Sample, problem: SensitivityProblem, findings: list[Finding]) -> pd.DataFrame:
    parts = []
    for metric in dict.fromkeys(finding.metric for finding in findings):
        compared = [problem.baseline, *(finding.arm for finding in findings if finding.metric == metric)]
        levels = pd.DataFrame({arm: sample.levels(arm, metric) for arm in compared})
        part = rank_shares(levels, problem.settings.matters.get(metric)).reset_index(names="arm")
        part.insert(1, "metric", metric)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)
