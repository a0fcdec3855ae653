"""The likelihood of a panel of measured opinions, by a Kalman filter.

A measurement is the opinion plus an error. Real opinions also drift for reasons outside the model. The filter keeps
a normal belief about each person's prejudice and opinion, and moves it with the model's rule. That is exact for a
rule that is linear in the opinion, and for others it is an approximation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit.evidence import Evidence, Forecasts
from recloop.analyses.fit.prejudices import candidates
from recloop.analyses.fit.rows import Rows
from recloop.analyses.fit.search import Parameter, Point
from recloop.analyses.fit.unknowns import ANCHORING, GAMMA, TIES, Unknowns
from recloop.analyses.fit.waves import Wave, waves_of
from recloop.core.errors import InputError
from recloop.core.parts.column import columns_of

NOISE = "log_noise"
DRIFT = "drift_share"
"""The logarithm of the variance of error and drift together, and the drift's share of it."""
_CENTRE = "prejudice_mean"
_SPREAD = "log_prejudice_variance"
_LEAST_ERROR = 1e-6  # or answers that are repeated exactly would be infinitely likely
_BLOCK = 16_384
_CANDIDATES = 81


def error_and_drift(point: Point) -> tuple[float, float]:
    """As variances."""
    return (1 - point[DRIFT]) * np.exp(point[NOISE]) + _LEAST_ERROR, point[DRIFT] * np.exp(point[NOISE])


@dataclass
class _Belief:
    prejudice: NDArray
    opinion: NDArray
    prejudice_variance: NDArray
    opinion_variance: NDArray
    covariance: NDArray

    def keep_first(self, users: int) -> None:
        vars(self).update({name: values[:users] for name, values in vars(self).items()})

    def correct(self, surprise: NDArray, precision: NDArray) -> None:
        """`precision` is that of the forecast, and 0 for someone who was not measured."""
        to_prejudice = self.covariance * precision
        to_opinion = self.opinion_variance * precision
        self.prejudice = self.prejudice + to_prejudice * surprise
        self.opinion = self.opinion + to_opinion * surprise
        self.prejudice_variance = self.prejudice_variance - to_prejudice * self.covariance
        self.covariance = self.covariance * (1 - to_opinion)
        self.opinion_variance = self.opinion_variance * (1 - to_opinion)

    def advance(self, opinion: NDArray, by_prejudice: NDArray, by_opinion: NDArray, drift: float) -> None:
        """To the next opinion, which depends on the prejudice and the last opinion with these slopes."""
        with_prejudice = by_prejudice * self.prejudice_variance + by_opinion * self.covariance
        with_last = by_prejudice * self.covariance + by_opinion * self.opinion_variance
        self.opinion = opinion
        self.covariance = with_prejudice
        self.opinion_variance = by_prejudice * with_prejudice + by_opinion * with_last + drift


class Panel(Evidence):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._blocks = [(users, waves_of(steps, rows.ties)) for users, steps in rows.blocks(self._block_size)]
        self.observations = np.zeros(rows.users, np.int64)
        self._first = np.empty(rows.users)
        for users, waves in self._blocks:
            self._first[users] = waves[0].measured
            for wave in waves:
                self.observations[users[: len(wave.measured)]] += ~np.isnan(wave.measured)

    @property
    def _block_size(self) -> int:
        return self.rows.users if self.rows.ties else _BLOCK

    @cached_property
    def _company(self) -> dict[str, NDArray]:
        """Each person's mean stance, and what they first heard.

        People choose feeds and friends that agree with them, so these hint at the prejudice. A filter that ignored
        the hint would take the agreement, wherever a measurement had missed it, for influence.
        """
        rows = self.rows
        found = {}
        if "stance" in rows.columns:
            shown = ~np.isnan(stance := rows.columns["stance"])
            counts = np.bincount(rows.user[shown], minlength=rows.users)
            found["leaning_to_feed"] = np.bincount(rows.user[shown], stance[shown], rows.users) / np.maximum(counts, 1)
        if rows.ties or "heard" in rows.columns:
            found["leaning_to_friends"] = heard = np.empty(rows.users)
            for users, waves in self._blocks:
                heard[users] = waves[0].mean_heard()
        return {name: values for name, values in found.items() if values.std() > 1e-6}

    def parameters(self, unknowns: Unknowns) -> list[Parameter]:
        if columns_of(type(unknowns.rule)):
            raise InputError(
                f"{unknowns.name} keeps columns of its own, so it can be fitted to a log but not to a panel"
            )
        measured = self.rows.columns["opinion"]
        mean = float(np.nanmean(measured))
        log_variance = float(np.log(np.nanvar(measured)))
        return [
            *unknowns.of_opinions(),
            Parameter(NOISE, -20, 1, max(log_variance - 2, -20), (-20, -8, -6, -4, -2)),
            Parameter(DRIFT, 0, 1, 0.2),
            Parameter(_CENTRE, -2, 2, mean),
            Parameter(_SPREAD, -14, 1, max(log_variance, -14)),
            *(Parameter(name, -10, 10, 0.0) for name in self._company),
        ]

    def untold(self) -> dict[str, str]:
        reasons = {}
        if "stance" not in self.rows.columns:
            reasons[GAMMA] = "the panel does not say what anybody saw"
        if not self.rows.ties and "heard" not in self.rows.columns:
            reasons[TIES] = "the panel does not say what anybody heard from others"
        if self.rows.lengths.max() <= 2:
            reasons[ANCHORING] = "nobody has more than two time points, and at the first the opinion is the prejudice"
        return reasons

    def scores(self, unknowns: Unknowns, point: Point, training: NDArray | None = None) -> NDArray[np.float64]:
        total = np.zeros(self.rows.users)
        for users, measured, forecast, variance in self._filter(unknowns, point):
            total[users] -= np.nan_to_num((measured - forecast) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
        return total

    def prejudice_likelihood(self, unknowns: Unknowns, point: Point) -> NDArray[np.float64]:
        """From the first measurement alone, blurred to at least what the candidates can resolve."""
        prejudices = candidates(_CANDIDATES)
        variance = max(error_and_drift(point)[0], (prejudices[1] - prejudices[0]) ** 2)
        distance = np.nan_to_num((self._first[:, None] - prejudices) ** 2 / variance)
        return np.exp(-np.minimum(distance - distance.min(axis=1, keepdims=True), 400) / 2)

    def forecasts(self, unknowns: Unknowns, point: Point, training: NDArray) -> Forecasts:
        """As changes since the person's last measurement."""
        last = np.full(self.rows.users, np.nan)
        pieces = []
        for users, measured, forecast, _ in self._filter(unknowns, point):
            again = ~np.isnan(measured - last[users])
            pieces.append((users[again], (forecast - last[users])[again], (measured - last[users])[again]))
            last[users] = np.where(np.isnan(measured), last[users], measured)
        return Forecasts(*map(np.concatenate, zip(*pieces, strict=True)))

    def _filter(self, unknowns: Unknowns, point: Point) -> Iterator[tuple[NDArray, NDArray, NDArray, NDArray]]:
        """For each wave: the users, their measurements, and the forecasts of those with their variances."""
        rule = unknowns.parts(point)[0]
        (error, drift) = error_and_drift(point)
        expected = np.full(self.rows.users, point[_CENTRE])
        for name, values in self._company.items():
            expected += point.get(name, 0.0) * values
        waves: list[Wave]
        for users, waves in self._blocks:
            spread = np.full(len(users), np.exp(point[_SPREAD]))
            belief = _Belief(expected[users], expected[users], spread, spread, spread)
            for wave in waves:
                belief.keep_first(len(wave.measured))
                variance = belief.opinion_variance + error
                yield users[: len(variance)], wave.measured, belief.opinion, variance
                belief.correct(np.nan_to_num(wave.measured - belief.opinion), ~np.isnan(wave.measured) / variance)
                if wave is not waves[-1]:
                    belief.advance(*wave.move(rule, belief.prejudice, belief.opinion), drift)
