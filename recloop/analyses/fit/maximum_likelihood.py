"""The most likely values under a rule, and under the baselines that it is held against."""

from numpy.typing import NDArray

from recloop.analyses.fit.likelihood import Likelihood
from recloop.analyses.fit.nonsmooth import QUICK, THOROUGH, ImportanceSampler, has_jumps
from recloop.analyses.fit.panel import DRIFT, Panel
from recloop.analyses.fit.search import Point, Search
from recloop.analyses.fit.unknowns import ANCHORING, DISPERSION, GAMMA, POSITION_BIAS, TIES, Unknowns

NO_INFLUENCE = {GAMMA: 0.0, TIES: 0.0}
"""In a panel, opinions may still drift."""
NO_MOVEMENT = NO_INFLUENCE | {ANCHORING: 0.0, DRIFT: 0.0}

_OFF_WHEN_UNTOLD = (GAMMA, POSITION_BIAS, DISPERSION)
_FIRST_ROWS = 150_000
_FIRST_USERS = 200
_ROUNDS_IF_NONSMOOTH = 3


def without_influence(likelihood: Likelihood, unknowns: Unknowns, near: Search) -> Search:
    """The best fit in which nothing seen or heard moves anyone."""
    fixed = NO_INFLUENCE if isinstance(likelihood, Panel) else NO_MOVEMENT
    return maximum_likelihood(likelihood, unknowns.without_rule(), fixed, near=near)


def maximum_likelihood(
    likelihood: Likelihood,
    unknowns: Unknowns,
    fixed: Point | None = None,
    *,
    training: NDArray | None = None,
    near: Search | None = None,
    quick: bool = False,
) -> Search:
    """Maximise the likelihood of the `training` users, or of all.

    `near` is a search that ended close by. A `quick` search is good for forecasts, but not for intervals.
    """
    parameters = likelihood.parameters(unknowns)
    untold = likelihood.untold()
    fixed = fixed or {}
    free = [each for each in parameters if each.name not in (*fixed, *untold)]
    usual = {each.name: each.start for each in parameters}
    usual |= {name: 0.0 for name in _OFF_WHEN_UNTOLD if name in untold and name in usual}

    def log_by_user(point: Point) -> NDArray:
        everyone = likelihood.log_by_user(unknowns, point, training)
        return everyone if training is None else everyone[training]

    if near is None and 3 * len(sample := likelihood.rows.sample(_FIRST_ROWS, _FIRST_USERS)) < len(likelihood.rows):
        near = maximum_likelihood(type(likelihood)(sample), unknowns, fixed, quick=True)
    reached = {name: value for name, value in near.point.items() if name in usual} if near else {}
    search = Search(log_by_user, free, usual | reached | fixed)
    if near:
        shrinkage = (len(near.by_user) / len(search.by_user)) ** 0.5
        search.spacing |= {name: spacing * shrinkage for name, spacing in near.spacing.items()}
    else:
        search.scan()

    if any(each.first_spread for each in free) and has_jumps(unknowns.parts(usual)[0]):
        if not near:
            search.maximise(_ROUNDS_IF_NONSMOOTH).scan()
        return ImportanceSampler(search, QUICK if quick else THOROUGH, near).adapt()
    search.maximise()
    return search.maximise() if not near and search.scan() else search
