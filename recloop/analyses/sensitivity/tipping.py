"""One assumption at a time: the nearest value at which each finding stops holding.

Every arm is run at a few rungs of each range. Where a finding fails, bisection closes in on the place, and fresh
seeds must confirm it. All the searches advance together, so that the workers are kept busy.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recloop.analyses.sensitivity.assumptions import Assumption
from recloop.analyses.sensitivity.comparison import Comparison
from recloop.analyses.sensitivity.findings import DIRECTIONS, Finding
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.analyses.sensitivity.replications import fresh_replications, search_replications
from recloop.analyses.sensitivity.world_runs import Batch, WorldRuns
from recloop.analyses.sensitivity.worlds import OWN_WORLD, Positions, distance, is_possible
from recloop.study.search_space import Choices

STOPS = 33
RUNGS = 5
"""A range is cut into so many evenly spaced values, of which so many are always run."""

_TRIES_BEYOND_THE_EDGE = (0, 1, 3)  # in stops: at the very edge, chance decides whether a finding holds
_FIRST_LOOK = 2  # fresh runs: if the finding holds in both, the rest are saved

COLUMNS = [
    *("arm", "metric", "assumption", "value", "own_value", "finding", "becomes"),
    *("difference", "difference_low", "difference_high", "own_difference"),
]


@dataclass(frozen=True)
class SearchPath:
    """Worlds that lead away from the scenario's own, by one assumption in one direction."""

    assumption: Assumption
    worlds: list[Positions]
    rungs: list[int]
    """The places among those worlds that are always run."""


@dataclass(frozen=True)
class TippingPoint:
    finding: Finding
    assumption: Assumption
    world: Positions
    fresh: Comparison
    """With the baseline there, on fresh seeds."""

    @property
    def position(self) -> float:
        return self.world[0][1]

    @property
    def reversed(self) -> bool:
        return self.fresh.sign == -self.finding.sign

    @property
    def becomes(self) -> str:
        """The opposite direction, "neither", or "unclear" if noise could hide an effect as strong as the finding."""
        if self.reversed:
            return DIRECTIONS[self.fresh.sign]
        own = self.finding.own
        scale = self.fresh.matters / own.matters if own.matters else 1
        greatest = self.finding.sign * self.fresh.difference + self.fresh.margin
        return "unclear" if greatest > scale * abs(own.difference) else "neither"


Search = Generator[Batch, None, TippingPoint | None]
"""Yields each batch that it needs, and goes on once that has been run."""


def paths_from_own_world(problem: SensitivityProblem) -> Iterator[SearchPath]:
    for assumption in problem.assumptions.values():
        key = assumption.key
        axis = assumption.axis
        own = assumption.own
        if own is None:
            continue
        if isinstance(axis, Choices):
            yield from (
                SearchPath(assumption, [((key, choice),)], [0]) for choice in range(axis.count) if choice != own
            )
            continue
        stops, rungs = ({axis.at(float(share)) for share in np.linspace(0, 1, count)} for count in (STOPS, RUNGS))
        stops = {stop for stop in stops if is_possible(problem, ((key, stop),))}
        for side in (sorted((s for s in stops if s < own), reverse=True), sorted(s for s in stops if s > own)):
            if side:
                places = [place for place, stop in enumerate(side) if stop in rungs or stop == side[-1]]
                yield SearchPath(assumption, [((key, stop),) for stop in side], places)


def rung_worlds(problem: SensitivityProblem) -> list[Positions]:
    return [path.worlds[rung] for path in paths_from_own_world(problem) for rung in path.rungs]


def find_tipping_points(runs: WorldRuns, findings: list[Finding]) -> list[TippingPoint]:
    """For each finding, the nearest first."""
    problem = runs.problem
    rungs = [Batch(world, problem.rivals, search_replications(problem.settings)) for world in rung_worlds(problem)]
    runs.run(rungs, "One assumption at a time")
    clear = [finding for finding in findings if finding.traced and finding.sign]
    paths = list(paths_from_own_world(problem))
    searches = [_search(runs, finding, path) for finding in clear for path in paths]
    tips = []
    while searches:
        needs = {}
        for search in searches:
            try:
                needs[search] = next(search)
            except StopIteration as end:
                tips += [end.value] if end.value else []
        runs.run(needs.values(), "Closing in on tipping points")
        searches = list(needs)
    return sorted(tips, key=lambda tip: (clear.index(tip.finding), distance(problem, tip.world), tip.assumption.key))


def _search(runs: WorldRuns, finding: Finding, path: SearchPath) -> Search:
    searching = search_replications(runs.problem.settings)
    fresh = fresh_replications(runs.problem.settings)

    def compare(world: Positions, replications: Sequence[int]) -> Comparison:
        return runs.compare(world, finding.arm, finding.metric, replications)

    def seems_to_fail(place: int) -> bool:
        return finding.fails_in(compare(path.worlds[place], searching))

    if not finding.holds_in(compare(OWN_WORLD, fresh)):
        return None  # these seeds would confirm any value at all
    holding = -1
    for rung in path.rungs:
        if seems_to_fail(rung):
            failing = rung
            while failing - holding > 1:
                middle = (holding + failing) // 2
                yield Batch(path.worlds[middle], [finding.arm], searching)
                if seems_to_fail(middle):
                    failing = middle
                else:
                    holding = middle
            for place in sorted({min(failing + beyond, rung) for beyond in _TRIES_BEYOND_THE_EDGE} | {rung}):
                world = path.worlds[place]
                yield Batch(world, [finding.arm], fresh[:_FIRST_LOOK])
                if all(finding.holds_in(compare(world, [one])) for one in fresh[:_FIRST_LOOK]):
                    continue
                yield Batch(world, [finding.arm], fresh)
                if finding.fails_in(there := compare(world, fresh)):
                    return TippingPoint(finding, path.assumption, world, there)
        holding = rung
    return None


def tipping_table(tips: list[TippingPoint]) -> pd.DataFrame:
    rows = [
        (
            *(tip.finding.arm, tip.finding.metric, tip.assumption.key),
            *(tip.assumption.label(position) for position in (tip.position, tip.assumption.own or 0)),
            tip.finding.direction,
            tip.becomes,
            tip.fresh.difference,
            tip.fresh.difference - tip.fresh.margin,
            tip.fresh.difference + tip.fresh.margin,
            tip.finding.own.difference,
        )
        for tip in tips
    ]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype(dict.fromkeys(COLUMNS[-4:], float))
