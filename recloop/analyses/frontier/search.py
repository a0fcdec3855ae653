"""The search: an even spread of settings, then along the front, then up to the edge of the budget.

Each proposal follows from the results of earlier rounds alone. So the search does not depend on the
number of workers, and a stopped one is resumed by starting again over the stored runs.
"""

import numpy as np
import pandas as pd

from recloop.analyses.frontier.bench import Bench
from recloop.analyses.frontier.proposals import Tried, by_forecast, by_interpolation, spread, widest_gap
from recloop.analyses.frontier.question import Question
from recloop.analyses.frontier.space import Point, Remedy
from recloop.core.errors import InputError
from recloop.core.parts.settings import SettingError, Table

_PER_ROUND = 2  # settings of each remedy that are run side by side


def search(question: Question, bench: Bench) -> dict[Point, pd.DataFrame]:
    """The outcomes of the baseline and of every setting that was tried."""
    outcomes = bench.measure([question.baseline])
    trials = question.settings.trials
    baseline, _ = question.merits(outcomes[question.baseline])
    tried: dict[Remedy, Tried] = {remedy: [] for remedy in question.remedies}

    def run(proposals: list[tuple[Remedy, Table]]) -> None:
        points = [_point_or_none(remedy, drawn, bench) for remedy, drawn in proposals]
        outcomes.update(bench.measure([point for point in points if point]))
        for (remedy, drawn), point in zip(proposals, points, strict=True):
            tried[remedy].append((drawn, question.merits(outcomes[point]) if point in outcomes else None))

    def propose(remedy: Remedy, done: int, floor: float | None) -> list[Table]:
        floor = widest_gap(tried[remedy]) if floor is None else floor
        guesses = by_interpolation(remedy.space, tried[remedy], floor)
        count = min(_PER_ROUND, trials - done) - len(guesses)
        return guesses + by_forecast(remedy.space, tried[remedy] + [(guess, None) for guess in guesses], floor, count)

    opening = max(2, trials * 2 // 5)
    run([(remedy, drawn) for remedy in tried for drawn in spread(remedy.space, opening)])
    for remedy, own in tried.items():
        if all(merits is None for _, merits in own):
            place = f"frontier.remedies.{remedy.name}"
            cause = bench.failures[remedy.label(own[0][0])]
            raise InputError(f"{question.design.origin}: {place}: every setting failed: {cause}")
    rounds = range(opening, trials, _PER_ROUND)
    # The later rounds close in on the budget from inside, which leaves settings to fall back on.
    spent = np.linspace(0.98, 0.75, (len(rounds) + 1) // 2)[::-1]
    floors = [None] * (len(rounds) // 2) + [question.least_merit(baseline, share) for share in spent]
    for done, floor in zip(rounds, floors, strict=True):
        run([(remedy, drawn) for remedy in tried for drawn in propose(remedy, done, floor)])
    return outcomes


def _point_or_none(remedy: Remedy, drawn: Table, bench: Bench) -> Point | None:
    try:
        return remedy.at(drawn)
    except SettingError as error:
        bench.failures[remedy.label(drawn)] = str(error)
        return None
