"""Maximum likelihood within bounds, and the covariance of the result.

Slopes are measured over about half a standard error, never at a point, since chances are single-precision.
A pass over a large log takes seconds, so the search uses the users' separate scores (Berndt, Hall,
Hall and Hausman), which needs a few rounds where a general optimiser needs dozens.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear

Point = dict[str, float]
Scores = Callable[[Point], NDArray[np.float64]]
"""Each user's log-likelihood at a point."""

_SETTLED = 0.005  # of log-likelihood: a tenth of a standard error
_MOST_ROUNDS = 60
_MOST_HALVINGS = 6


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float
    high: float
    start: float
    trials: Sequence[float] = ()
    """Values to try first, in case there are several local maxima."""
    first_spread: float = 0
    """For the parameters of an opinion rule: how widely to look, if the rule has jumps."""

    @property
    def span(self) -> float:
        return self.high - self.low


class Search:
    """A point that moves toward the maximum. Those of its values that are not among `free` stay as they are."""

    def __init__(self, scores: Scores, free: Sequence[Parameter], point: Point, reach: Point | None = None) -> None:
        self.scores = scores
        self.free = list(free)
        self.point = dict(point)
        self.by_user = scores(self.point)
        self.reach = {each.name: each.span / 500 for each in free} | (reach or {})
        """For each parameter, the distance over which its slope is measured."""
        self._probed_at: Point | None = None

    @property
    def log_likelihood(self) -> float:
        return float(self.by_user.sum())

    def scan(self) -> bool:
        """Try each parameter's trial values in turn. Returns whether one was better."""
        return any([self._move_if_higher({each.name: value}) for each in self.free for value in each.trials])  # noqa: C419

    def maximise(self, rounds: int = _MOST_ROUNDS) -> "Search":
        for _ in range(rounds if self.free else 0):
            start = self.log_likelihood
            best_probe = self._probe()
            step, promised = self._newton_step()
            if promised > _SETTLED:
                any(self._move_if_higher(self._shifted(step / 2**halvings)) for halvings in range(_MOST_HALVINGS))
            if best_probe[0] > self.log_likelihood + _SETTLED:
                self._move_if_higher(best_probe[1])
            if self.log_likelihood - start < _SETTLED and self._reach_was_right:
                break
        return self

    def gradients(self) -> NDArray[np.float64]:
        """(users, free parameters)."""
        if self._probed_at != self.point:
            self._probe()
        return self._slopes

    def covariances(self) -> list[NDArray[np.float64]]:
        """Two of them: one that trusts the model, and one that trusts only that users are independent."""
        if not self.free:
            return [np.empty((0, 0))] * 2
        slopes = self.gradients()
        spans = np.array([each.span for each in self.free])
        # A direction that the data leave flat gets a standard error of ten spans.
        floor = np.diag((10 * spans) ** -2.0)
        information = self._curvature() + floor
        if np.linalg.eigvalsh(information * np.outer(spans, spans)).min() <= 0:  # on a bound, or not smooth
            information = self._quick_curvature() + floor
        inverse_hessian = np.linalg.inv(information)
        centred = slopes - slopes.mean(axis=0)
        return [inverse_hessian, inverse_hessian @ (centred.T @ centred) @ inverse_hessian]

    def _shifted(self, step: NDArray) -> Point:
        return self.point | {
            each.name: float(np.clip(self.point[each.name] + move, each.low, each.high))
            for each, move in zip(self.free, step, strict=True)
        }

    def _move_if_higher(self, change: Point) -> bool:
        point = self.point | change
        if point == self.point or not (there := self.scores(point)).sum() > self.log_likelihood:
            return False
        self.point = point
        self.by_user = there
        return True

    def offsets(self, parameter: Parameter) -> tuple[float, float]:
        """Two moves that stay within bounds: one to each side, if there is room."""
        value = self.point[parameter.name]
        reach = self.reach[parameter.name]
        if value - reach < parameter.low:
            return reach, 2 * reach
        return (-reach, -2 * reach) if value + reach > parameter.high else (reach, -reach)

    def _probe(self) -> tuple[float, Point]:
        """Fit a parabola along each parameter, for each user. Returns the best point met, with its log-likelihood."""
        count = len(self.free)
        best = (self.log_likelihood, self.point)
        self._slopes = np.empty((len(self.by_user), count))
        self._bends = np.empty(count)
        self._offsets = np.array([self.offsets(each) for each in self.free])
        self._rises = np.empty((count, 2))
        for at, (each, (near, far)) in enumerate(zip(self.free, self._offsets, strict=True)):
            points = [self.point | {each.name: self.point[each.name] + offset} for offset in (near, far)]
            to_near, to_far = (self.scores(point) - self.by_user for point in points)
            bend = 2 * (to_far / far - to_near / near) / (far - near)
            self._slopes[:, at], self._bends[at] = to_near / near - bend * near / 2, -bend.sum()
            self._rises[at] = to_near.sum(), to_far.sum()
            best = max(best, *zip(self.log_likelihood + self._rises[at], points, strict=True), key=lambda pair: pair[0])
        self._probed_at = dict(self.point)
        self._adjust_reach()
        return best

    def _adjust_reach(self) -> None:
        self._reach_was_right = True
        for each, information in zip(self.free, np.diag(self._quick_curvature()), strict=True):
            reach = np.clip(0.5 / np.sqrt(information + 1e-12), each.span * 1e-8, each.span / 10)
            self._reach_was_right &= 0.2 < reach / self.reach[each.name] < 5
            self.reach[each.name] = float(reach)

    def _quick_curvature(self) -> NDArray[np.float64]:
        """The products of the users' slopes, rescaled to the measured bends, which they match if the model is right."""
        products = self._slopes.T @ self._slopes
        own = np.diag(products) + 1e-12
        scale = np.sqrt(np.where(self._bends > 0, np.maximum(self._bends / own, 0.01), 1))
        return products * np.outer(scale, scale)

    def _curvature(self) -> NDArray[np.float64]:
        curvature = np.diag(self._bends)
        for pair in map(list, combinations(range(len(self.free)), 2)):
            for side in (0, 1):
                step = np.zeros(len(self.free))
                step[pair] = self._offsets[pair, side]
                together = self.scores(self._shifted(step)).sum() - self.log_likelihood - self._rises[pair, side].sum()
                curvature[pair, pair[::-1]] -= together / step[pair].prod() / 2
        return curvature

    def _newton_step(self) -> tuple[NDArray[np.float64], float]:
        """The step to the top of the quadratic within the bounds, and the rise that it promises."""
        unit = np.array([self.reach[each.name] for each in self.free])
        curvature = self._quick_curvature() * np.outer(unit, unit) + 1e-6 * np.eye(len(unit))
        slope = self._slopes.sum(axis=0) * unit
        root = cholesky(curvature)
        room = np.array([[each.low, each.high] for each in self.free]).T - [self.point[each.name] for each in self.free]
        step = lsq_linear(root, solve_triangular(root, slope, trans="T"), tuple(room / unit), method="bvls").x
        return step * unit, float(slope @ step - step @ curvature @ step / 2)
