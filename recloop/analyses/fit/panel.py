"""The likelihood of a panel of measured opinions, by a Kalman filter.

A measurement is the opinion plus an error. Real opinions also drift for reasons outside the model, each alone and all
together. The filter keeps a normal belief about each person, and moves it with the model's rule. That is exact for a
rule that is linear in the opinion, and for others it is an approximation.

Feeds and friends tend to agree with a person, so an exposure tells of the opinion that a measurement missed. A filter
that ignored this would take the agreement for influence. Each exposure is therefore also read as a measurement:
a multiple of the prejudice, plus one of the opinion, plus the person's own offset, plus noise. Only the measured
opinions are scored, so nothing is gained by explaining the exposures.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit import kalman
from recloop.analyses.fit.kalman import OPINION, PREJUDICE
from recloop.analyses.fit.likelihood import Forecasts, Likelihood
from recloop.analyses.fit.prejudices import candidates
from recloop.analyses.fit.rows import Rows
from recloop.analyses.fit.search import Parameter, Point, Search
from recloop.analyses.fit.transition import Transition
from recloop.analyses.fit.unknowns import ANCHORING, GAMMA, TIES, Unknowns
from recloop.analyses.fit.waves import Wave, waves_of
from recloop.core.errors import InputError
from recloop.core.parts.column import columns_of

NOISE = "log_noise"
DRIFT = "drift_share"
"""The logarithm of the variance of error and drift together, and the drift's share of it."""
NOTHING_SEEN = "the panel does not say what anybody saw"
NOTHING_HEARD = "the panel does not say what anybody heard from others"
_SPREAD = "log_prejudice_variance"
_EARLIER_DRIFT = "earlier_drift"
"""The variance of the first opinion about the prejudice."""
_LEAST_ERROR = 1e-6  # or answers that are repeated exactly would be infinitely likely
_WAVES_WITH_A_PAST = range(4, 41)
"""Fewer cannot tell the first opinion from the prejudice, and with more the difference is soon forgotten."""
_PILOT_WAVES = 20
_BLOCK = 16_384
_CANDIDATES = 81


def error_and_drift(point: Point) -> tuple[float, float]:
    """As variances."""
    return (1 - point[DRIFT]) * np.exp(point[NOISE]) + _LEAST_ERROR, point[DRIFT] * np.exp(point[NOISE])


class Panel(Likelihood):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        block_size = rows.users if rows.ties else _BLOCK
        self._blocks = [(users, waves_of(steps, rows.ties)) for users, steps in rows.blocks(block_size)]
        self.observations = np.zeros(rows.users, np.int64)
        self._first = np.empty(rows.users)
        for users, waves in self._blocks:
            self._first[users] = waves[0].measured
            for wave in waves:
                self.observations[users[: len(wave.measured)]] += ~np.isnan(wave.measured)
        waves = self._blocks[0][1]
        self._lasting = {name: _lag_one_covariance(waves, name) for name in waves[0].exposures}
        """For each kind of exposure, the variance that lasts from one wave to the next."""
        known = self._first[~np.isnan(self._first)]
        self._centre = float(known.mean() if len(known) else np.nanmean(rows.columns["opinion"]))

    def parameters(self, unknowns: Unknowns) -> list[Parameter]:
        if columns_of(type(unknowns.rule)):
            raise InputError(
                f"{unknowns.name} keeps columns of its own, so it can be fitted to a log but not to a panel"
            )
        pilot = self._pilot
        found = [
            *(replace(each, trials=[*each.trials, *_within(each, pilot)]) for each in unknowns.of_opinions()),
            *(replace(each, start=pilot[each.name]) for each in [*self._variances(), *self._loadings]),
        ]
        if self.rows.lengths.max() in _WAVES_WITH_A_PAST:
            found.append(Parameter(_EARLIER_DRIFT, 0, 1, 0.0))
            found += [Parameter(f"earlier_pull_of_{name}", -0.5, 0.7, 0.0) for name in self._lasting]
        return found

    def _variances(self) -> list[Parameter]:
        log_variance = float(np.log(np.nanvar(self.rows.columns["opinion"])))
        return [
            Parameter(NOISE, -20, 1, max(log_variance - 2, -20), (-20, -8, -6, -4, -2)),
            Parameter(DRIFT, 0, 1, 0.2),
            Parameter(_SPREAD, -14, 1, max(log_variance, -14)),
        ]

    @cached_property
    def _loadings(self) -> list[Parameter]:
        """Those of an exposure start with equal shares of its slope on the measured opinion."""
        waves = self._blocks[0][1]
        states = ["opinion", "prejudice"] if len(waves) > 2 else ["opinion"]
        measured = np.concatenate([wave.measured for wave in waves])
        variance = _covariance(measured, measured) + 1e-9
        found = []
        for name in self._lasting:
            exposure = np.concatenate([wave.exposures[name] for wave in waves])
            limit = 2 * np.sqrt(_covariance(exposure, exposure) / variance) + 1e-3
            start = np.clip(_covariance(exposure, measured) / variance / len(states), -limit, limit)
            found += [Parameter(f"{name}_by_{state}", -limit, limit, float(start)) for state in states]
        return found

    @cached_property
    def _pilot(self) -> Point:
        """A cheap start for every search: the linear rule, fitted to the first waves of the first block.

        The loadings are freed last, since from a poor start they lead to a local maximum.
        """
        users, waves = self._blocks[0]
        linear = Unknowns.of("linear", {})
        parameters = [*linear.of_opinions(), *self._variances()]
        free = [each for each in parameters if each.name not in self.untold()]
        point = {each.name: each.start for each in [*parameters, *self._loadings]}
        point |= {GAMMA: 0.0} if GAMMA in self.untold() else {}
        log_by_user = partial(self._log_by_user_of_block, users, waves[:_PILOT_WAVES], linear, None)
        search = Search(log_by_user, free, point)
        search.scan()
        return Search(log_by_user, [*free, *self._loadings], search.maximise().point).maximise().point

    def untold(self) -> dict[str, str]:
        reasons = {}
        if "stance" not in self.rows.columns:
            reasons[GAMMA] = NOTHING_SEEN
        if not self.rows.ties and "heard" not in self.rows.columns:
            reasons[TIES] = NOTHING_HEARD
        if self.rows.lengths.max() <= 2:
            reasons[ANCHORING] = "nobody has more than two time points, and at the first the opinion is the prejudice"
        return reasons

    def log_by_user(self, unknowns: Unknowns, point: Point, training: NDArray | None = None) -> NDArray[np.float64]:
        total = np.zeros(self.rows.users)
        for users, waves in self._blocks:
            total[users] = self._log_by_user_of_block(users, waves, unknowns, training, point)
        return total

    def _log_by_user_of_block(
        self, users: NDArray, waves: list[Wave], unknowns: Unknowns, training: NDArray | None, point: Point
    ) -> NDArray[np.float64]:
        total = np.zeros(len(users))
        for wave, innovation, variance in self._filter(users, waves, unknowns, point, training):
            kalman.add_log_density(total, wave.measured, innovation, np.log(variance), variance)
        return total

    def prejudice_likelihood(self, unknowns: Unknowns, point: Point) -> NDArray[np.float64]:
        """From the first measurement alone, blurred to at least what the candidates can resolve."""
        prejudices = candidates(_CANDIDATES)
        variance = max(error_and_drift(point)[0], (prejudices[1] - prejudices[0]) ** 2)
        distance = np.nan_to_num((self._first[:, None] - prejudices) ** 2 / variance)
        return np.exp(-np.minimum(distance - distance.min(axis=1, keepdims=True), 400) / 2)

    def forecasts(self, unknowns: Unknowns, point: Point, training: NDArray) -> Forecasts:
        """As changes since the person's last measurement."""
        pieces = []
        for users, waves in self._blocks:
            last = np.full(len(users), np.nan)
            for wave, innovation, _ in self._filter(users, waves, unknowns, point, training):
                last = last[: len(innovation)]
                change = wave.measured - last
                again = np.flatnonzero(~np.isnan(change))
                pieces.append((users[again], (change - innovation)[again], change[again]))
                last = np.where(np.isnan(wave.measured), last, wave.measured)
        return Forecasts(*map(np.concatenate, zip(*pieces, strict=True)))

    def _filter(
        self, users: NDArray, waves: list[Wave], unknowns: Unknowns, point: Point, training: NDArray | None
    ) -> Iterator[tuple[Wave, NDArray, NDArray]]:
        """For each wave: by how much its measurements miss their forecasts, and the forecasts' variances."""
        transition = Transition(unknowns.parts(point)[0])
        error, drift = error_and_drift(point)
        counted = np.ones(len(users)) if training is None else training[users].astype(float)
        loadings, prior = self._state_space(point)
        mean = np.zeros((len(prior), len(users)))
        mean[[PREJUDICE, OPINION]] = self._centre
        covariance = np.repeat(prior[:, :, None], len(users), axis=2)
        for wave in waves:
            for offset, exposure in enumerate(wave.exposures.values(), OPINION + 1):
                kalman.update(mean, covariance, loadings[offset], exposure, kalman.UNKNOWN_NOISE, offset, counted)
            innovation, variance = kalman.update(
                mean, covariance, loadings[OPINION], wave.measured, error, OPINION, counted
            )
            yield wave, innovation, variance
            if wave is not waves[-1]:
                kalman.predict(mean, covariance, transition(wave, mean), drift)

    def _state_space(self, point: Point) -> tuple[NDArray, NDArray]:
        """The loadings of what measures each state, in rows, and the states' covariance at the start.

        After the prejudice and the opinion, the states are the offset of each kind of exposure.
        """
        identity = np.eye(2 + len(self._lasting))
        loadings = identity.copy()
        variances = np.zeros(len(identity))  # of the independent sources that the states are made from
        variances[[PREJUDICE, OPINION]] = np.exp(point[_SPREAD]), point.get(_EARLIER_DRIFT, 0.0)
        by_source = identity.copy()
        by_source[OPINION, PREJUDICE] = 1
        for offset, (name, lasting) in enumerate(self._lasting.items(), OPINION + 1):
            by_prejudice = loadings[offset, PREJUDICE] = point.get(f"{name}_by_prejudice", 0.0)
            by_opinion = loadings[offset, OPINION] = point[f"{name}_by_opinion"]
            agreement = by_prejudice + by_opinion
            explained = agreement**2 * variances[PREJUDICE] + by_opinion**2 * variances[OPINION]
            variances[offset] = max(lasting - explained, 0)
            gap_to_exposure = (agreement - 1) * identity[PREJUDICE] + identity[offset]
            by_source[OPINION] += point.get(f"earlier_pull_of_{name}", 0.0) * gap_to_exposure
        return loadings, by_source * variances @ by_source.T


def _within(parameter: Parameter, point: Point) -> list[float]:
    """The point's value of this parameter, if it has one within the bounds."""
    return [point[parameter.name]] if parameter.low <= point.get(parameter.name, np.nan) <= parameter.high else []


def _covariance(first: NDArray, second: NDArray) -> float:
    """Over the places where neither is NaN."""
    both = ~np.isnan(first + second)
    return float(np.cov(first[both], second[both])[0, 1]) if both.sum() > 1 else 0.0


def _lag_one_covariance(waves: list[Wave], name: str) -> float:
    """Of an exposure across people, in the first two waves that have one."""
    exposures = (wave.exposures[name] for wave in waves)
    covariances = (_covariance(earlier[: len(later)], later) for earlier, later in pairwise(exposures))
    return next(filter(None, covariances), 0.0)
