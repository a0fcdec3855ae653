"""The two steps of a Kalman filter, for many people at once.

`mean` is (states, people) and `covariance` is (states, states, people). Both are updated in place, for as many people
as the other arguments have. The states are the prejudice, the opinion, and any others, which stay constant.
"""

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import kernel, span, summing_kernel

PREJUDICE = 0
OPINION = 1
UNKNOWN_NOISE = -1.0
_LEAST_NOISE_SHARE = 0.01  # of the innovations' variance


@summing_kernel
def update(
    mean: NDArray,
    covariance: NDArray,
    loadings: NDArray,
    observed: NDArray,
    noise: float,
    shifted: int,
    training: NDArray,
) -> tuple[NDArray, NDArray]:
    """Take in `observed` = loadings · states + noise, where NaN is missing. Returns the innovations and variances.

    First the state `shifted`, whose loading is 1, moves by one amount for everyone: the mean innovation of the people
    whose `training` is 1. `noise` is a variance. If it is `UNKNOWN_NOISE`, it is what their innovations leave for it.
    """
    states = len(mean)
    people = len(observed)
    innovation = observed.copy()
    variance = np.zeros(people)
    with_observed = np.zeros((states, people))
    for state in range(states):
        loading = loadings[state]
        if loading != 0:
            for person in span(0, people):
                innovation[person] -= loading * mean[state, person]
            for other in range(states):
                for person in span(0, people):
                    with_observed[other, person] += loading * covariance[other, state, person]
    for state in range(states):
        for person in span(0, people):
            variance[person] += loadings[state] * with_observed[state, person]

    count = 1e-12
    total = squares = explained = 0.0
    for person in span(0, people):
        weight = 0.0 if np.isnan(observed[person]) else training[person]
        value = 0.0 if np.isnan(observed[person]) else innovation[person]
        count += weight
        total += weight * value
        squares += weight * value**2
        explained += weight * variance[person]
    shift = total / count
    if noise == UNKNOWN_NOISE:
        spread = squares / count - shift**2
        noise = max(spread - explained / count, _LEAST_NOISE_SHARE * spread) + 1e-6

    precision = np.empty(people)
    for person in span(0, people):
        is_missing = np.isnan(observed[person])
        mean[shifted, person] += shift
        variance[person] += noise
        innovation[person] = 0.0 if is_missing else innovation[person] - shift
        precision[person] = 0.0 if is_missing else 1 / variance[person]
    for state in range(states):
        gain = with_observed[state] * precision
        for person in span(0, people):
            mean[state, person] += gain[person] * innovation[person]
        for other in range(state + 1):  # and mirrored, since any asymmetry from rounding would grow
            for person in span(0, people):
                covariance[state, other, person] -= gain[person] * with_observed[other, person]
            for person in span(0, people if other < state else 0):
                covariance[other, state, person] = covariance[state, other, person]
    return innovation, variance


@kernel
def predict(mean: NDArray, covariance: NDArray, moved: NDArray, drift: float) -> None:
    """`moved` is (3, people): the next opinion, and its slopes along the prejudice and the present opinion."""
    opinion = moved[0]
    by_prejudice = moved[1]
    by_opinion = moved[2]
    people = len(opinion)
    for state in range(len(mean)):
        with_prejudice = covariance[PREJUDICE, state]
        with_opinion = covariance[OPINION, state]
        for person in span(0, people):
            with_opinion[person] *= by_opinion[person]
            with_opinion[person] += by_prejudice[person] * with_prejudice[person]
    for state in range(len(mean)):
        with_prejudice = covariance[state, PREJUDICE]
        with_opinion = covariance[state, OPINION]
        for person in span(0, people):
            with_opinion[person] *= by_opinion[person]
            with_opinion[person] += by_prejudice[person] * with_prejudice[person]
    for person in span(0, people):
        covariance[OPINION, OPINION, person] += drift
        mean[OPINION, person] = opinion[person]


@kernel
def add_log_density(
    total: NDArray, observed: NDArray, innovation: NDArray, log_variance: NDArray, variance: NDArray
) -> None:
    """Add the normal log-density of each innovation that was observed. NumPy takes logarithms faster than numba."""
    for person in span(0, len(observed)):
        density = -(innovation[person] ** 2 / variance[person] + log_variance[person] + np.log(2 * np.pi)) / 2
        total[person] += 0.0 if np.isnan(observed[person]) else density
