"""A world: the scenario with other values for some of its assumptions."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from recloop.analyses.sensitivity.assumptions import with_value
from recloop.analyses.sensitivity.question import Question
from recloop.analyses.sensitivity.weights import weights_fit
from recloop.core.errors import InputError
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.parts.settings import Table

Positions = tuple[tuple[str, float], ...]
"""What names a world: the key and position of each assumption that is set."""

OWN_WORLD: Positions = ()

_MOST_POINTS_PER_WORLD = 100


def labelled(question: Question, world: Positions) -> Table:
    return {key: question.assumptions[key].label(position) for key, position in world}


def distance(question: Question, world: Positions) -> float:
    """From the scenario's own world, summed over the assumptions."""
    return sum(question.assumptions[key].distance(position) for key, position in world)


def is_possible(question: Question, world: Positions) -> bool:
    values = {key: question.assumptions[key].value(position) for key, position in world}
    return all(weights_fit(scenario, values) for scenario in question.scenarios.values())


def settings_in(question: Question, world: Positions, arm: str) -> Table:
    """An assumption that this arm or this world has no key for, such as another rule's, is passed over."""
    table = question.design.arms[arm]
    for key, position in world:  # a part comes before its fields, in the order of the survey
        if position != (assumption := question.assumptions[key]).own:
            table = with_value(table, key, assumption.value(position), question.design.folder) or table
    return table


def sample(question: Question, count: int) -> tuple[list[Positions], NDArray[np.float64]]:
    """The first possible worlds of a scrambled Sobol sequence, and their points in the unit cube.

    A larger sample begins with the smaller one. The points have one more coordinate, for the dummy assumption.
    """
    worlds = []
    points = []
    for point in islice(_sobol_points(question), _MOST_POINTS_PER_WORLD * count):
        shares = zip(question.assumptions.values(), point[:-1], strict=True)
        world = tuple((assumption.key, assumption.axis.at(float(share))) for assumption, share in shares)
        if is_possible(question, world):
            worlds.append(world)
            points.append(point)
        if len(worlds) == count:
            return worlds, np.array(points)
    raise InputError(f"{question.design.origin}: sensitivity: within these ranges alpha, beta and gamma pass 1 in sum")


def _sobol_points(question: Question) -> Iterator[NDArray[np.float64]]:
    rng = Draws(question.scenarios[question.baseline].seed).generator("worlds")
    sequence = qmc.Sobol(len(question.assumptions) + 1, rng=rng)
    while True:
        yield from sequence.random(256)
