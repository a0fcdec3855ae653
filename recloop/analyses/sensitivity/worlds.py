"""A world: the scenario with other values for some of its assumptions."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from recloop.analyses.sensitivity.assumptions import with_value
from recloop.analyses.sensitivity.opinion_weights import weights_fit
from recloop.analyses.sensitivity.problem import SensitivityProblem
from recloop.core.errors import InputError
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.parts.settings import Table

Positions = tuple[tuple[str, float], ...]
"""What names a world: the key and position of each assumption that is set."""

OWN_WORLD: Positions = ()

_MOST_POINTS_PER_WORLD = 100


def labelled(problem: SensitivityProblem, world: Positions) -> Table:
    return {key: problem.assumptions[key].label(position) for key, position in world}


def distance(problem: SensitivityProblem, world: Positions) -> float:
    """From the scenario's own world, summed over the assumptions."""
    return sum(problem.assumptions[key].distance(position) for key, position in world)


def is_possible(problem: SensitivityProblem, world: Positions) -> bool:
    values = {key: problem.assumptions[key].value(position) for key, position in world}
    return all(weights_fit(scenario, values) for scenario in problem.scenarios.values())


def settings_in(problem: SensitivityProblem, world: Positions, arm: str) -> Table:
    """An assumption that this arm or this world has no key for, such as another rule's, is passed over."""
    table = problem.design.arms[arm]
    for key, position in world:  # a part comes before its fields, in the order of the survey
        if position != (assumption := problem.assumptions[key]).own:
            table = with_value(table, key, assumption.value(position), problem.design.folder) or table
    return table


def sample(problem: SensitivityProblem, count: int) -> tuple[list[Positions], NDArray[np.float64]]:
    """The first possible worlds of a scrambled Sobol sequence, and their points in the unit cube.

    A larger sample begins with the smaller one. The points have one more coordinate, for the dummy assumption.
    """
    worlds = []
    points = []
    for point in islice(_sobol_points(problem), _MOST_POINTS_PER_WORLD * count):
        fractions = zip(problem.assumptions.values(), point[:-1], strict=True)
        world = tuple((assumption.key, assumption.axis.at(float(fraction))) for assumption, fraction in fractions)
        if is_possible(problem, world):
            worlds.append(world)
            points.append(point)
        if len(worlds) == count:
            return worlds, np.array(points)
    raise InputError(f"{problem.design.origin}: sensitivity: within these ranges alpha, beta and gamma pass 1 in sum")


def _sobol_points(problem: SensitivityProblem) -> Iterator[NDArray[np.float64]]:
    rng = Draws(problem.scenarios[problem.baseline].seed).generator("worlds")
    sequence = qmc.Sobol(len(problem.assumptions) + 1, rng=rng)
    while True:
        yield from sequence.random(256)
