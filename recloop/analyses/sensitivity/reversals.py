"""The nearest world in which a finding is the other way round, as a scenario that anyone can run."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from recloop.analyses.sensitivity.comparison import Comparison
from recloop.analyses.sensitivity.findings import Finding
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.replications import fresh_replications, search_replications
from recloop.analyses.sensitivity.robustness import Robustness, Sample
from recloop.analyses.sensitivity.tipping import TippingPoint, rung_worlds
from recloop.analyses.sensitivity.world_runs import Batch, WorldRuns
from recloop.analyses.sensitivity.worlds import Positions, distance, settings_in
from recloop.study.folder.saved_scenario import write_scenario
from recloop.study.plan import Plan

FOLDER = "reversals"
_MOST_TRIES = 3


@dataclass(frozen=True)
class Reversal:
    world: Positions
    fresh: Comparison
    """With the baseline there, on fresh seeds."""
    file: str
    """Within the result folder."""


def find_reversals(
    runs: WorldRuns, sample: Sample, spreads: list[Robustness], tips: list[TippingPoint]
) -> dict[Finding, Reversal]:
    """The worlds that seem to reverse a finding are run on fresh seeds, the nearest first, until one does."""
    problem = runs.problem
    fresh = fresh_replications(problem.settings)
    clear = [spread for spread in spreads if spread.finding.traced and spread.finding.sign]
    waiting = {spread.finding: _candidates(runs, sample, spread, tips) for spread in clear}
    found = {}
    while waiting := {finding: worlds for finding, worlds in waiting.items() if worlds and finding not in found}:
        trying = {finding: worlds.pop(0) for finding, worlds in waiting.items()}
        runs.run((Batch(world, [finding.arm], fresh) for finding, world in trying.items()), "Confirming reversals")
        for finding, world in trying.items():
            there = runs.compare(world, finding.arm, finding.metric, fresh)
            if there.sign == -finding.sign:
                found[finding] = Reversal(world, there, _file_name(problem, finding))
    return found


def _candidates(runs: WorldRuns, sample: Sample, spread: Robustness, tips: list[TippingPoint]) -> list[Positions]:
    problem = runs.problem
    finding = spread.finding
    replications = search_replications(problem.settings)

    def nearest(worlds: list[Positions]) -> list[Positions]:
        return sorted(dict.fromkeys(worlds), key=lambda world: distance(problem, world))[:_MOST_TRIES]

    one_change = [tip.world for tip in tips if tip.finding == finding and tip.reversed] + [
        world
        for world in rung_worlds(problem)
        if runs.compare(world, finding.arm, finding.metric, replications).apparent_sign == -finding.sign
    ]
    sampled = [world for world, sign in zip(sample.worlds, spread.signs, strict=True) if sign == -finding.sign]
    return sorted(nearest(one_change) + nearest(sampled), key=lambda world: distance(problem, world))


def _file_name(problem: SensitivityProblem, finding: Finding) -> str:
    """The arm's number keeps apart names that are alike once they are safe for a file."""
    safe = re.sub(r"[^A-Za-z0-9_]+", "-", f"{finding.arm[:40]}-{finding.metric[:40]}")
    return f"{FOLDER}/{problem.rivals.index(finding.arm) + 1}-{safe}.toml"


def write_reversal(problem: SensitivityProblem, finding: Finding, reversal: Reversal, out: Path) -> None:
    arms = {arm: settings_in(problem, reversal.world, arm) for arm in problem.design.arms}
    design = replace(
        problem.design,
        title=f"Where {finding.arm} is the other way round in {finding.metric}",
        arms=arms,
        replications=max(problem.design.replications, problem.settings.fresh_replications),
        sensitivity={},
        frontier={},
    )
    heading = "# The nearest world that `recloop sensitivity` found to reverse a finding. Run it with `recloop run`.\n"
    write_scenario(Plan(design), out / reversal.file, heading)
