"""`recloop fit` on survey panels: how often its verdict and intervals are right, and its time with ties.

The panels come from the equations alone, by code that shares nothing with recloop.
`python -m benchmarks.panels 40` prints the manual's table, from 40 panels of each kind.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import recloop
from benchmarks.measure import Row, agree, duration

_MESSY = {"follows": "opinion", "drift": 0.1, "trend": 0.04, "missing": 0.2, "unlogged": 20, "offset": 0.2}
KINDS: dict[str, dict[str, Any]] = {
    "A random feed": {},
    "The feed follows the prejudice": {"follows": "prejudice", "drift": 0.1, "offset": 0.2},
    "The feed follows a drifting opinion": {"follows": "opinion", "drift": 0.1},
    "It follows the last opinion, and changes slowly": {"follows": "last", "drift": 0.1, "inertia": 0.6},
    "Everyone drifts one way": {"follows": "opinion", "trend": 0.04},
    "The panel starts in mid-history": {"follows": "prejudice", "drift": 0.1, "unlogged": 20},
    "Several at once, with a fifth of the rows missing": _MESSY,
    "The same, in three waves": _MESSY | {"waves": 3},
    "The same, in two waves": _MESSY | {"waves": 2},
}


def panel(
    seed: int,
    *,
    people: int = 500,
    waves: int = 6,
    alpha: float = 0.2,
    gamma: float = 0.0,
    error: float = 0.2,
    drift: float = 0.0,
    trend: float = 0.0,
    follows: str = "nothing",
    offset: float = 0.0,
    inertia: float = 0.0,
    missing: float = 0.0,
    unlogged: int = 0,
    friends: int = 0,
    social_weight: float = 0.0,
) -> tuple[pd.DataFrame, nx.DiGraph]:
    """The rows, and the graph in which each person listens to `friends` people of similar prejudice.

    `error`, `drift` and `offset`, a person's lasting slant of the feed, are standard deviations.
    """
    rng = np.random.default_rng(seed)
    prejudice = np.sort(1.6 * rng.beta(2, 2, people) - 0.8)
    place = np.argsort(prejudice + rng.normal(0, 0.2, people))
    neighbours = np.empty((people, friends), int)
    for friend in range(friends):
        neighbours[place, friend] = np.roll(place, (friend // 2 + 1) * (-1) ** friend)
    slant = rng.normal(0, offset, people)
    opinion = last = prejudice
    noise = rng.normal(0, 0.3, people)
    tables = []
    for wave in range(-unlogged, waves):
        leaning = {"nothing": 0, "prejudice": prejudice, "opinion": opinion, "last": last}[follows]
        noise = inertia * noise + np.sqrt(1 - inertia**2) * rng.normal(0, 0.3, people)
        stance = np.clip(0.8 * leaning + slant + noise, -1, 1)
        if wave >= 0:
            answer = opinion + rng.normal(0, error, people)
            tables.append(pd.DataFrame({"user": range(people), "step": wave, "opinion": answer, "stance": stance}))
        memory = opinion + social_weight * (opinion[neighbours].mean(axis=1) - opinion) if friends else opinion
        last = opinion
        opinion = alpha * prejudice + (1 - alpha - gamma) * memory + gamma * stance
        opinion = opinion + rng.normal(trend * (wave >= 0), drift, people)
    table = pd.concat(tables, ignore_index=True)
    graph = nx.DiGraph([(person, int(friend)) for person, own in enumerate(neighbours) for friend in own])
    return table[rng.random(len(table)) >= missing], graph


def rows(data: Path | None) -> Iterator[Row]:
    settings: dict[str, Any] = {"gamma": 0.1, "drift": 0.05, "follows": "opinion", "friends": 10, "social_weight": 0.3}
    table, graph = panel(0, people=550, waves=180, **settings)
    start = time.process_time()
    found = recloop.fit(table, ties=graph).estimates.set_index("parameter").estimate
    seconds = time.process_time() - start
    work = "Fitting a panel of 550 people, 180 waves and 10 ties each, with three rules compared"
    details = agree("γ", found["opinion.gamma"], 0.1, 0.01) + f"; w is {found['opinion.social_weight']:.3f} for 0.3"
    yield Row(work, "", f"{duration(seconds)} of CPU", "≤ 60 s", seconds <= 60, details)


def tally(count: int, **settings: Any) -> tuple[int, int, int]:
    """In how many panels influence is declared, and the intervals of γ and α do not miss the truth."""
    declared = gamma_held = alpha_held = 0
    for seed in range(count):
        fit = recloop.fit(panel(seed, **settings)[0], compare=[])
        found = fit.estimates.set_index("parameter")
        declared += fit.influence
        gamma_held += not _misses(found.loc["opinion.gamma"], settings["gamma"])
        alpha_held += not _misses(found.loc["opinion.alpha"], 0.2)
    return declared, gamma_held, alpha_held


def _misses(estimate: pd.Series, truth: float) -> bool:
    return bool(truth < estimate.low or truth > estimate.high)


if __name__ == "__main__":
    print("| Panel | γ = 0: declared | γ = 0.1: declared | Interval holds γ | Does not miss α |")
    print("|---|---|---|---|---|")
    for kind, settings in KINDS.items():
        false_findings = tally(int(sys.argv[1]), gamma=0.0, **settings)[0]
        counts = false_findings, *tally(int(sys.argv[1]), gamma=0.1, **settings)
        print(f"| {kind} | {' | '.join(map(str, counts))} |", flush=True)
