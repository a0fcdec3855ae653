"""A search for rules with jumps, such as a bound beyond which voices are ignored.

Their likelihood is not smooth: gradients lead to the nearest of many local maxima, whose Hessian gives intervals that
are far too narrow. So points are drawn, weighted by their likelihood, and drawn again where the weight lies (adaptive
importance sampling). Their mean and covariance are the estimate's (Chernozhukov and Hong's Laplace-type estimator).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import brentq
from scipy.special import softmax

from recloop.agents.opinion_rules import OpinionRule
from recloop.analyses.fit.replay import ReplayedUsers, slates_of
from recloop.analyses.fit.rows import Step
from recloop.analyses.fit.search import Point, Search

_JUMP = 0.05  # fifty times the change that caused it
_WIDER = 1.3  # the proposal is this much wider than the weighted points
_KEPT = 0.25  # the least effective sample size, as a share of a round's points; below it, weights are tempered
_VALLEY = 4  # of log-likelihood: a mean this far below the best point lies between two modes
QUICK = (40, 5)
THOROUGH = (150, 12)
"""Points in a round, and the most rounds: for a forecast, and for intervals."""


def has_jumps(rule: OpinionRule) -> bool:
    """Whether a slight change of the opinion, or of the stance shown, can make a large change in the next opinion."""
    fine, coarse = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 1, 2000), np.linspace(-1, 1, 8)))
    all_feed = rule.model_copy(update={"alpha": 0.0, "beta": 0.0, "gamma": 1.0})
    for opinion, stance in ((fine, coarse), (coarse, fine)):
        users = ReplayedUsers(opinion, opinion, all_feed, None)
        filled = np.ones((len(opinion), 1), bool)
        users.live_through(
            slates_of(Step(filled, {"stance": stance[:, None].astype(np.float32), "clicked": filled}), 1)
        )
        if np.abs(np.diff(users.opinion.reshape(8, -1))).max() > _JUMP:
            return True
    return False


class ImportanceSampler(Search):
    """Only the model's own keys are drawn. A panel's noise is smooth, and is maximised as usual."""

    def __init__(self, start: Search, effort: tuple[int, int], near: Search | None) -> None:
        drawn = [each for each in start.free if each.first_spread or "." in each.name]
        self._others = [each for each in start.free if each not in drawn]
        super().__init__(start.log_by_user, [*drawn, *self._others], start.point, start.spacing)
        self._names = [each.name for each in drawn]
        self._effort = effort
        self._low, self._high = np.array([[each.low, each.high] for each in drawn]).T
        self._spread = np.diag([(each.first_spread or 3 * self.spacing[each.name]) ** 2 for each in drawn])
        if isinstance(near, ImportanceSampler) and near._names == self._names:
            self._spread = near._spread

    def adapt(self) -> "ImportanceSampler":
        count, rounds = self._effort
        rng = np.random.default_rng(0)
        settled = 0
        best = (self.log_likelihood, self.point)
        centre = np.array([self.point[name] for name in self._names])
        for _ in range(rounds):
            points, log_density = self._draw(rng, centre, count)
            log_likelihoods = np.array([self.log_by_user(self._at(point)).sum() for point in points])
            best = max(
                best, (log_likelihoods.max(), self._at(points[log_likelihoods.argmax()])), key=lambda pair: pair[0]
            )
            weights, tempered = _weights(log_likelihoods - log_density)
            centre = weights @ points
            self._spread = 0.75 * np.cov(points.T, aweights=weights) + 0.25 * self._spread
            settled = 0 if tempered else settled + 1
            if settled == 3:
                break
        self.point = self._at(centre)
        if self.log_by_user(self.point).sum() < best[0] - _VALLEY:
            self.point = best[1]
            away = centre - [self.point[name] for name in self._names]
            self._spread = self._spread + np.outer(away, away)
        self._rest = Search(self.log_by_user, self._others, self.point, self.spacing).maximise()
        self.point = self._rest.point
        self.by_user = self._rest.by_user
        self.spacing |= {
            each.name: float(min(spread**0.5, each.span / 10))
            for each, spread in zip(self.free, np.diag(self._spread), strict=False)
        }
        return self

    def covariances(self) -> list[NDArray[np.float64]]:
        return [block_diag(self._spread, rest) for rest in self._rest.covariances()]

    def _at(self, values: Sequence[float] | NDArray) -> Point:
        return self.point | dict(zip(self._names, map(float, values), strict=True))

    def _draw(self, rng: np.random.Generator, centre: NDArray, count: int) -> tuple[NDArray, NDArray]:
        """Points within the bounds, and the logarithm of their density up to a constant."""
        standard = rng.standard_normal((200 * count, len(centre)))
        points = centre + _WIDER * standard @ np.linalg.cholesky(self._spread).T
        inside = np.flatnonzero(((self._low <= points) & (points <= self._high)).all(axis=1))[:count]
        return points[inside], -(standard[inside] ** 2).sum(axis=1) / 2


def _weights(log_weights: NDArray) -> tuple[NDArray, bool]:
    """And whether they had to be tempered, because a few points would have had them all."""

    def spare_points(power: float) -> float:
        return 1 / (softmax(power * log_weights) ** 2).sum() - _KEPT * len(log_weights)

    power = 1.0 if spare_points(1) >= 0 else brentq(spare_points, 0, 1)
    return softmax(power * log_weights), power < 1
