"""Intervals by the profile likelihood of α, which in a short panel is far from a parabola."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from recloop.analyses.fit.likelihood import Likelihood
from recloop.analyses.fit.maximum_likelihood import maximum_likelihood
from recloop.analyses.fit.search import Point, Search
from recloop.analyses.fit.unknowns import ALPHA, ANCHORING, GAMMA, Unknowns

Intervals = dict[str, tuple[float, float]]

_MOST_REFITS = 5  # on each side
_MOST_GROWTH = 3  # of the distance from the estimate, between two refits


def widened_by_profile(likelihood: Likelihood, unknowns: Unknowns, search: Search, intervals: Intervals) -> Intervals:
    """`intervals`, stretched to hold the best fit at each α that a likelihood-ratio test at 5% does not reject."""
    if ALPHA not in intervals or all(each.name != ANCHORING for each in search.free):
        return intervals
    room = max(1 - unknowns.settings(search.point)[GAMMA], 1e-6)
    accepted = [
        unknowns.settings(point)
        for end in intervals[ALPHA]
        for point in _accepted_points(likelihood, unknowns, search, end / room - search.point[ANCHORING])
    ]
    values = {key: [*ends, *(settings[key] for settings in accepted)] for key, ends in intervals.items()}
    return {key: (float(min(held)), float(max(held))) for key, held in values.items()}


def _accepted_points(likelihood: Likelihood, unknowns: Unknowns, best: Search, distance: float) -> Iterator[Point]:
    """Go outward from `distance`. The last point is interpolated, where the root of the deviance meets its limit."""
    limit = stats.norm.ppf(0.975)
    inner = best
    inner_root = 0.0
    for _ in range(_MOST_REFITS):
        anchoring = float(np.clip(best.point[ANCHORING] + distance, 0, 1))
        if anchoring == inner.point[ANCHORING]:
            return
        outer = maximum_likelihood(likelihood, unknowns, {ANCHORING: anchoring}, near=inner, quick=True)
        root = np.sqrt(max(2 * (best.log_likelihood - outer.log_likelihood), 1e-9))
        if root >= limit:
            share = (limit - inner_root) / (root - inner_root)
            yield {name: value + share * (outer.point[name] - value) for name, value in inner.point.items()}
            return
        yield outer.point
        inner = outer
        inner_root = root
        distance *= min(1.2 * limit / root, _MOST_GROWTH)
