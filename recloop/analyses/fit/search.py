"""Maximum likelihood within bounds, and the covariance of the result.

Derivatives are finite differences over a share of a standard error, since chances are single-precision. A pass over a
large log takes a second, so SciPy's optimiser works in coordinates in which the likelihood is about round. They come
from the outer product of the users' gradients (Berndt, Hall, Hall and Hausman).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.optimize import LinearConstraint, minimize

Point = dict[str, float]
LogLikelihood = Callable[[Point], NDArray[np.float64]]
"""Each user's log-likelihood at a point."""

_TOLERANCE = 0.005  # of log-likelihood: a tenth of a standard error
_MOST_ROUNDS = 12
_MOST_USERS_FOR_A_HESSIAN = 10_000  # with more, it is slow, and the outer product is accurate
_ITERATIONS_TO_A_ROUND = 6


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


class _Derivatives(NamedTuple):
    point: Point
    gradients: NDArray[np.float64]
    """(users, free parameters)."""
    curvatures: NDArray[np.float64]
    """The diagonal of the negative Hessian."""
    offsets: NDArray[np.float64]
    """(free parameters, 2): the moves by which these were measured."""
    gains: NDArray[np.float64]
    """The log-likelihood that each of those moves gained."""

    def approximate_information(self) -> NDArray[np.float64]:
        """The outer product of the gradients, rescaled to the curvatures, which it matches if the model is right."""
        products = self.gradients.T @ self.gradients
        ratios = np.maximum(self.curvatures / (np.diag(products) + 1e-12), 0.01)
        scale = np.sqrt(np.where(self.curvatures > 0, ratios, 1))
        return products * np.outer(scale, scale)


class Search:
    """A point that moves toward the maximum. Those of its values that are not among `free` stay as they are."""

    def __init__(
        self, log_by_user: LogLikelihood, free: Sequence[Parameter], point: Point, spacing: Point | None = None
    ) -> None:
        self.log_by_user = log_by_user
        self.free = list(free)
        self.point = dict(point)
        self.by_user = log_by_user(self.point)
        self.spacing = {each.name: each.span / 500 for each in free} | (spacing or {})
        """For each parameter, the step of its finite differences."""
        self._hessian: tuple[_Derivatives, NDArray[np.float64]] | None = None
        self._measured: _Derivatives | None = None

    @property
    def log_likelihood(self) -> float:
        return float(self.by_user.sum())

    def scan(self) -> bool:
        """Try each parameter's trial values in turn. Returns whether one was better."""
        before = self.log_likelihood
        for each in self.free:
            for value in each.trials:
                self._visit(self.point | {each.name: value})
        return self.log_likelihood > before

    def maximise(self, rounds: int = _MOST_ROUNDS) -> "Search":
        for _ in range(rounds if self.free else 0):
            before = self.log_likelihood
            derivatives = self._derivatives()
            spacing_was_right = self._adjust_spacing(derivatives)
            self._optimise(derivatives)
            if not spacing_was_right:
                self._measured = None
            elif self.log_likelihood - before < 10 * _TOLERANCE:
                break
        return self

    def gradients(self) -> NDArray[np.float64]:
        """(users, free parameters)."""
        return self._derivatives().gradients

    def covariances(self) -> list[NDArray[np.float64]]:
        """The inverse Hessian, which trusts the model, and the sandwich, which needs only independent users."""
        if not self.free:
            return [np.empty((0, 0))] * 2
        derivatives = self._derivatives()
        spans = np.array([each.span for each in self.free])
        # A direction that the data leave flat gets a standard error of ten spans.
        floor = np.diag((10 * spans) ** -2.0)
        information = derivatives.approximate_information() + floor
        if len(self.by_user) <= _MOST_USERS_FOR_A_HESSIAN:
            exact = self._negative_hessian(derivatives) + floor
            if np.linalg.eigvalsh(exact * np.outer(spans, spans)).min() > 0:  # not so on a bound, or if not smooth
                information = exact
        inverse_hessian = np.linalg.inv(information)
        centred = derivatives.gradients - derivatives.gradients.mean(axis=0)
        return [inverse_hessian, inverse_hessian @ (centred.T @ centred) @ inverse_hessian]

    def offsets(self, parameter: Parameter) -> tuple[float, float]:
        """Two moves that stay within bounds: one to each side, if there is room."""
        value = self.point[parameter.name]
        spacing = self.spacing[parameter.name]
        if value - spacing < parameter.low:
            return spacing, 2 * spacing
        return (-spacing, -2 * spacing) if value + spacing > parameter.high else (spacing, -spacing)

    def _shifted(self, point: Point, step: NDArray) -> Point:
        return point | {
            each.name: float(np.clip(point[each.name] + move, each.low, each.high))
            for each, move in zip(self.free, step, strict=True)
        }

    def _visit(self, point: Point) -> float:
        """The log-likelihood there. The search moves to it if it is the best so far."""
        by_user = self.by_user if point == self.point else self.log_by_user(point)
        if by_user.sum() > self.log_likelihood:
            self.point = point
            self.by_user = by_user
        return float(by_user.sum())

    def _derivatives(self) -> _Derivatives:
        """From a parabola along each parameter, for each user."""
        if self._measured and self._measured.point == self.point:
            return self._measured
        count = len(self.free)
        offsets = np.array([self.offsets(each) for each in self.free])
        found = _Derivatives(self.point, np.empty((len(self.by_user), count)), np.empty(count), offsets, 0 * offsets)
        for at, (each, (near, far)) in enumerate(zip(self.free, offsets, strict=True)):
            points = [self.point | {each.name: self.point[each.name] + offset} for offset in (near, far)]
            to_near, to_far = (self.log_by_user(point) - self.by_user for point in points)
            second = 2 * (to_far / far - to_near / near) / (far - near)
            found.gradients[:, at] = to_near / near - second * near / 2
            found.curvatures[at] = -second.sum()
            found.gains[at] = to_near.sum(), to_far.sum()
        self._measured = found
        return found

    def _adjust_spacing(self, derivatives: _Derivatives) -> bool:
        """To half a standard error. Returns whether it was about that already."""
        was_right = True
        for each, information in zip(self.free, np.diag(derivatives.approximate_information()), strict=True):
            spacing = np.clip(0.5 / np.sqrt(information + 1e-12), each.span * 1e-8, each.span / 10)
            was_right &= 0.2 < spacing / self.spacing[each.name] < 5
            self.spacing[each.name] = float(spacing)
        return was_right

    def _negative_hessian(self, derivatives: _Derivatives) -> NDArray[np.float64]:
        if self._hessian and self._hessian[0] is derivatives:
            return self._hessian[1]
        found = np.diag(derivatives.curvatures)
        self._hessian = derivatives, found
        for pair in map(list, combinations(range(len(self.free)), 2)):
            for side in (0, 1):
                step = np.zeros(len(self.free))
                step[pair] = derivatives.offsets[pair, side]
                together = self.log_by_user(self._shifted(self.point, step)).sum() - self.log_likelihood
                interaction = together - derivatives.gains[pair, side].sum()
                found[pair, pair[::-1]] -= interaction / step[pair].prod() / 2
        return found

    def _optimise(self, derivatives: _Derivatives) -> None:
        """A few iterations of SLSQP, in coordinates whose unit is about a standard error."""
        origin = self.point
        start = self.log_likelihood
        spacing = np.array([self.spacing[each.name] for each in self.free])
        information = derivatives.approximate_information() * np.outer(spacing, spacing) + 1e-3 * np.eye(len(spacing))
        in_spacings = np.linalg.inv(cholesky(information))
        to_step = spacing[:, None] * in_spacings

        def loss(coordinates: NDArray) -> float:
            return start - self._visit(self._shifted(origin, to_step @ coordinates))

        def gradient(coordinates: NDArray) -> NDArray:
            if not coordinates.any():
                return -derivatives.gradients.sum(axis=0) @ to_step
            point = self._shifted(origin, to_step @ coordinates)
            here = self._visit(point)
            slopes = []
            for each, move in zip(self.free, spacing / 20, strict=True):
                move = -move if point[each.name] + move > each.high else move
                slopes.append((self.log_by_user(point | {each.name: point[each.name] + move}).sum() - here) / move)
            return -np.array(slopes) @ to_step

        room = np.array([[each.low, each.high] for each in self.free]).T - [origin[each.name] for each in self.free]
        within_bounds = LinearConstraint(in_spacings, *(room / spacing))
        options = {"ftol": _TOLERANCE, "maxiter": _ITERATIONS_TO_A_ROUND}
        minimize(loss, np.zeros(len(spacing)), jac=gradient, method="SLSQP", constraints=within_bounds, options=options)
