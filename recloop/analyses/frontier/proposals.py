"""Three ways to propose settings of one remedy. Merits are (benefit, harm), signed so that more is better.

None of them draws a random number, so no seed and no library's defaults can change what is proposed.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from recloop.analyses.frontier.pareto_front import non_dominated
from recloop.core.parts.settings import Table
from recloop.study.search_space import Space, coordinate_rows, drawn_at

_CANDIDATES = 1000
_APART = 0.1  # a proposal keeps this share of the widest untried gap between itself and every earlier trial

Tried = list[tuple[Table, NDArray | None]]
"""Values drawn for one remedy, with their merits unless they failed."""


def space_filling(space: Space, count: int) -> list[Table]:
    """Two opposite corners, and Halton's sequence between them."""
    if not space:
        return [{}]
    fractions = np.vstack([np.ones(len(space)), qmc.Halton(len(space), scramble=False).random(count - 1)])
    different = {tuple(drawn.values()): drawn for drawn in (drawn_at(space, row) for row in fractions)}
    return list(different.values())


def by_forecast(space: Space, tried: Tried, floor: float, count: int) -> list[Table]:
    """The untried settings of least harm and a benefit above `floor`, by a smooth surface through the trials."""
    if not space:
        return []
    settings, merits = _measured(tried)
    candidates = space_filling(space, _CANDIDATES)
    at = coordinate_rows(space, candidates)
    surface = RBFInterpolator(
        coordinate_rows(space, settings), merits, kernel="multiquadric", epsilon=2, smoothing=1e-3
    )
    benefit, harm = surface(at).round(12).T
    best_first = np.lexsort((-harm, np.maximum(floor - benefit, 0)))
    distance = cdist(at, coordinate_rows(space, [drawn for drawn, _ in tried])).min(axis=1)
    proposals: list[Table] = []
    while len(proposals) < count and distance.any():
        chosen = next(number for number in best_first if distance[number] > _APART * distance.max())
        proposals.append(candidates[chosen])
        distance = np.minimum(distance, np.linalg.norm(at - at[chosen], axis=1))
    return proposals


def by_interpolation(space: Space, tried: Tried, floor: float) -> list[Table]:
    """Where the benefit should meet `floor`, between the best setting above it and a less harmful one below."""
    settings, merits = _measured(tried)
    benefit, harm = merits.T
    inside = np.where(benefit >= floor, harm, -np.inf).argmax()
    beyond = (benefit < floor) & (harm > harm[inside])
    if benefit[inside] < floor or not beyond.any():
        return []
    outside = np.where(beyond, benefit, -np.inf).argmax()
    fraction = float((benefit[inside] - floor) / (benefit[inside] - benefit[outside]))
    first = settings[inside]
    second = settings[outside]
    guess = {key: axis.between(first[key], second[key], fraction) for key, axis in space.items()}
    return [] if any(guess == drawn for drawn, _ in tried) else [guess]


def widest_gap(tried: Tried) -> float:
    """The benefit in the middle of the longest stretch of a remedy's own front that has no setting yet."""
    _, merits = _measured(tried)
    benefits = np.sort(merits[non_dominated(merits), 0])
    if len(benefits) == 1:
        return float(benefits[0])
    below = np.diff(benefits).argmax()
    return float(benefits[below : below + 2].mean())


def _measured(tried: Tried) -> tuple[list[Table], NDArray]:
    known = [pair for pair in tried if pair[1] is not None]
    return [drawn for drawn, _ in known], np.array([merits for _, merits in known])
