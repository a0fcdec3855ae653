"""α and γ from a log's randomised impressions alone, by the generalised method of moments.

A random draw is independent of the user, whatever else the platform knew. So at the true weights, no residual is
correlated with an earlier draw. Each pair of weights on a grid is tested for that, and those that pass give the
intervals. These stay honest where the draws say little (Stock and Wright, *GMM with weak identification*).
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from recloop.analyses.fit.clicks import Clicks
from recloop.analyses.fit.estimates import NO_EFFECT, TOO_WIDE, WIDEST, Estimates
from recloop.analyses.fit.instruments import MEMORY, random_draws, score_test, sums_by_user, within_user
from recloop.analyses.fit.search import Search
from recloop.analyses.fit.unknowns import ALPHA, ANCHORING, BETA, GAMMA, Unknowns

_MEMORIES = MEMORY, 0.0, 0.6
_BETAS = np.array([0, 0.3, 0.5, 0.65, 0.77, 0.86, 0.93, 0.98])
_TRIAL_GAMMA = 0.1
_FEWEST_USERS = 30


def estimate_from_draws(
    log: Clicks, unknowns: Unknowns, search: Search, null: Search, found: Estimates
) -> Estimates | None:
    """`found`, with the weights and the verdict replaced. None if hardly anybody has a random draw."""
    rows = log.rows
    draws = random_draws(rows)
    if np.count_nonzero(np.bincount(rows.user, np.abs(draws))) < _FEWEST_USERS:
        return None
    multiplier = log.multipliers(unknowns, search.point, rows)
    weights = [within_user(rows, draws, multiplier, memory) for memory in _MEMORIES]
    free_of_alpha = replace(unknowns, given={key: value for key, value in unknowns.given.items() if key != ALPHA})

    def moments(gamma: float, beta: float) -> NDArray:
        point = search.point | {GAMMA: gamma, ANCHORING: 1 - beta / (1 - gamma)}
        residuals = log.residuals(free_of_alpha, point)
        return np.column_stack([sums_by_user(rows, each, residuals) for each in weights])

    # At a given β, the moments fall in proportion to γ.
    if_still = moments(0.0, 0.0)
    trials = np.minimum(_TRIAL_GAMMA, 1 - _BETAS)
    slopes = np.array(
        [(if_still - moments(*trial)).sum(axis=0) / trial[0] for trial in zip(trials, _BETAS, strict=True)]
    )
    alphas = [unknowns.given[ALPHA]] if ALPHA in unknowns.given else np.linspace(0, 1, 201)
    alpha, gamma = np.meshgrid(alphas, np.linspace(0, 1, 1001) ** 2)
    possible = alpha + gamma <= 1
    grid = {ALPHA: alpha[possible], BETA: (1 - alpha - gamma)[possible], GAMMA: gamma[possible]}
    slope = np.column_stack([np.interp(grid[BETA], _BETAS, each) for each in slopes.T])
    misses = if_still.sum(axis=0) - grid[GAMMA][:, None] * slope
    precision = np.linalg.pinv(rows.users * np.cov(if_still.T), rcond=1e-6)
    distance = ((misses @ precision) * misses).sum(axis=1)
    accepted = distance <= distance.min() + stats.chi2.isf(0.05, 1)

    z = np.sign(slopes[:, 0].sum()) * score_test(if_still[:, 0], null.gradients())
    influence = bool(z > stats.norm.isf(0.025) and grid[GAMMA][accepted].min() > 0)
    settings = found.settings | {key: float(values[distance.argmin()]) for key, values in grid.items()}
    intervals = {key: ends for key, ends in found.intervals.items() if not key.startswith("opinion.")}
    untold = {key: reason for key, reason in found.untold.items() if not key.startswith("opinion.")}
    for key in (key for key in settings if key.startswith("opinion.") and key not in unknowns.given):
        if key not in grid:
            untold[key] = "randomised impressions are used to estimate α and γ alone"
        elif key != GAMMA and not influence:
            untold[key] = NO_EFFECT
        elif np.ptp(grid[key][accepted]) > WIDEST:
            untold[key] = TOO_WIDE
        else:
            intervals[key] = float(grid[key][accepted].min()) * influence, float(grid[key][accepted].max())
    if GAMMA in untold and not influence:
        return None
    return replace(
        found, settings=settings, intervals=intervals, untold=untold, influence=influence, doubt=None, from_draws=True
    )
