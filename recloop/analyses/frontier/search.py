"""The search: an even spread of settings, then along the front, then up to the edge of the budget.

Each proposal follows from the results of earlier rounds alone. So the search does not depend on the
number of workers, and a stopped one is resumed by starting again over the stored runs.
"""

import numpy as np
import pandas as pd

from recloop.analyses.frontier.pareto_front import outcome_tables
from recloop.analyses.frontier.problem import FrontierProblem
from recloop.analyses.frontier.proposals import Tried, by_forecast, by_interpolation, space_filling, widest_gap
from recloop.analyses.frontier.remedies import Point, Remedy
from recloop.core.errors import InputError
from recloop.core.parts.settings import SettingError, Table
from recloop.study.evaluator import Evaluation, Evaluator
from recloop.study.plan import Plan

_PER_ROUND = 2  # settings of each remedy that are run side by side


def measure(
    problem: FrontierProblem, evaluator: Evaluator[str], points: list[Point], *, fresh: bool = False
) -> dict[Point, list[Evaluation]]:
    """Each replication of each point whose runs all succeeded. The evaluator knows a point by its label."""
    arms = {f"{point.label}{', fresh' * fresh}": point for point in points}
    plan = Plan(problem.study_of(arms, fresh=fresh), problem.read)
    runs = [(arms[run.condition.arm].label, run) for run in plan.runs]
    evaluations = evaluator.evaluate(runs, problem.fault_in)
    if cause := evaluator.failures.get(problem.baseline.label):
        raise InputError(f"{problem.design.origin}: the baseline failed: {cause}")
    return {point: list(evaluations[point.label].values()) for point in points if point.label not in evaluator.failures}


def search(problem: FrontierProblem, evaluator: Evaluator[str]) -> dict[Point, pd.DataFrame]:
    """The outcomes of the baseline and of every setting that was tried."""
    outcomes = outcome_tables(measure(problem, evaluator, [problem.baseline]))
    trials = problem.settings.trials
    baseline, _ = problem.merits(outcomes[problem.baseline])
    tried: dict[Remedy, Tried] = {remedy: [] for remedy in problem.remedies}

    def run(proposals: list[tuple[Remedy, Table]]) -> None:
        points = [_point_or_none(remedy, drawn, evaluator) for remedy, drawn in proposals]
        outcomes.update(outcome_tables(measure(problem, evaluator, [point for point in points if point])))
        for (remedy, drawn), point in zip(proposals, points, strict=True):
            tried[remedy].append((drawn, problem.merits(outcomes[point]) if point in outcomes else None))

    def propose(remedy: Remedy, done: int, floor: float | None) -> list[Table]:
        floor = widest_gap(tried[remedy]) if floor is None else floor
        guesses = by_interpolation(remedy.space, tried[remedy], floor)
        count = min(_PER_ROUND, trials - done) - len(guesses)
        return guesses + by_forecast(remedy.space, tried[remedy] + [(guess, None) for guess in guesses], floor, count)

    opening = max(2, trials * 2 // 5)
    run([(remedy, drawn) for remedy in tried for drawn in space_filling(remedy.space, opening)])
    for remedy, own in tried.items():
        if all(merits is None for _, merits in own):
            place = f"frontier.remedies.{remedy.name}"
            cause = evaluator.failures[remedy.label(own[0][0])]
            raise InputError(f"{problem.design.origin}: {place}: every setting failed: {cause}")
    rounds = range(opening, trials, _PER_ROUND)
    # The later rounds close in on the budget from inside, which leaves settings to fall back on.
    spent = np.linspace(0.98, 0.75, (len(rounds) + 1) // 2)[::-1]
    floors = [None] * (len(rounds) // 2) + [problem.least_merit(baseline, share) for share in spent]
    for done, floor in zip(rounds, floors, strict=True):
        run([(remedy, drawn) for remedy in tried for drawn in propose(remedy, done, floor)])
    return outcomes


def _point_or_none(remedy: Remedy, drawn: Table, evaluator: Evaluator[str]) -> Point | None:
    try:
        return remedy.at(drawn)
    except SettingError as error:
        evaluator.failures[remedy.label(drawn)] = str(error)
        return None
