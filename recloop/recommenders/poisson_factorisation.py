"""Hierarchical Poisson factorisation of a binary matrix, by coordinate-ascent variational inference.

The model is that of Gopalan, Hofman and Blei, "Scalable Recommendation with Poisson Factorization".
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import helper, kernel, span
from recloop.core.kernels.exp_and_log import exp_minus
from recloop.core.kernels.factors import Factors
from recloop.core.kernels.simd import LANES, dot, load, padded, spread, store
from recloop.core.world.turnover import Turnover


@helper
def _exp_digamma(x: np.float32) -> np.float32:
    """exp ψ(x) in single precision: the asymptotic series at x + 4, brought back by recurrence."""
    one = np.float32(1)
    two = np.float32(2)
    three = np.float32(3)
    y = x + np.float32(3.5)
    per_y = one / y
    series = y + per_y * (np.float32(1 / 24) - np.float32(37 / 5760) * per_y * per_y)
    return series * exp_minus((two * x + three) * (one / (x * (x + three)) + one / ((x + one) * (x + two))))


@kernel
def _geometric_means(shape: NDArray, rate: NDArray, out: NDArray) -> None:
    """exp E[log x] under each gamma distribution."""
    rows, rank = shape.shape
    # One long loop vectorises; a loop over a row's factors would not.
    shapes = shape.reshape(-1)
    rates = rate.reshape(-1)
    means = np.empty(rows * rank, np.float32)
    for place in span(0, len(means)):
        means[place] = _exp_digamma(np.float32(shapes[place])) / np.float32(rates[place])
    for row in span(0, rows):
        for factor in span(0, rank):
            out[row, factor] = means[row * np.uint64(rank) + factor]


@kernel
def _update(
    shares: NDArray, other_totals: NDArray, prior: float, posteriors: tuple[NDArray, NDArray, NDArray, NDArray]
) -> None:
    shape, rate, mean, activity = posteriors
    rows, rank = shape.shape
    for row in span(0, rows):
        of_row = 0.0
        active = activity[row, 0]
        for factor in span(0, rank):
            shape[row, factor] = new_shape = shares[row, factor] + prior
            rate[row, factor] = new_rate = active + other_totals[factor]
            mean[row, factor] = new_mean = new_shape / new_rate
            of_row += new_mean
        activity[row, 0] = prior * (1 + rank) / (prior + of_row)


@cache
def _sharing_kernel(width: int) -> Callable[..., None]:
    """The width of a row is known to the compiler, as in the trainer."""

    @kernel
    def share_out(
        starts: NDArray, rated: NDArray, users: NDArray, items: NDArray, user_shares: NDArray, item_shares: NDArray
    ) -> None:
        """Split each rating among the factors in proportion to users × items, and add up both sides."""
        scales = np.empty(len(items), np.float32)
        for row in range(len(users)):
            user = row * width
            first = np.uint64(starts[row])
            stop = starts[row + 1]
            for entry in span(first, stop):
                scales[entry - first] = np.float32(1) / dot(users, user, items, rated[entry] * width, width)
            for lane in range(0, width, LANES):
                own = load(users, user + lane)
                of_user = spread(0)
                for entry in span(first, stop):
                    item = rated[entry] * width + lane
                    share = own * load(items, item) * spread(scales[entry - first])
                    of_user = of_user + share
                    store(item_shares, item, load(item_shares, item) + share)
                store(user_shares, user + lane, of_user)

    return share_out


class _Side:
    """Gamma posteriors for the users' factors, or the items', and each one's expected activity."""

    def __init__(self, count: int, rank: int, rng: np.random.Generator) -> None:
        self.shape = rng.uniform(0.5, 1.5, (count, rank))
        self.rate = rng.uniform(0.5, 1.5, (count, rank))
        self.mean = self.shape / self.rate
        self.activity = np.ones((count, 1))

    def follow(self, turnover: Turnover) -> None:
        """Newcomers start in the middle of the range that the others started in."""
        self.shape = turnover.of_rows(self.shape, 1)
        self.rate = turnover.of_rows(self.rate, 1)
        self.mean = turnover.of_rows(self.mean, 1)
        self.activity = turnover.of_rows(self.activity, 1)

    def update(self, shares: NDArray, other: "_Side", prior: float) -> None:
        other_totals = np.einsum("ij->j", other.mean)  # several times as fast as `sum` down short rows
        _update(shares, other_totals, float(prior), (self.shape, self.rate, self.mean, self.activity))


class PoissonFit:
    def __init__(self, shape: tuple[int, int], rank: int, rng: np.random.Generator) -> None:
        self.rank = rank
        self._users, self._items = (_Side(count, rank, rng) for count in shape)

    def follow(self, turnover: Turnover) -> None:
        if side := {"users": self._users, "items": self._items}.get(turnover.population):
            side.follow(turnover)

    def improve(self, ratings: csr_array, iterations: int, prior: float) -> Factors:
        """Go on from the present posteriors. The product of the result is each pair's expected rate."""
        sides = self._users, self._items
        means = [padded(side.shape) for side in sides]
        shares = [padded(side.shape) for side in sides]
        share_out = _sharing_kernel(means[0].shape[1])
        for _ in range(iterations):
            for side, side_means, side_shares in zip(sides, means, shares, strict=True):
                _geometric_means(side.shape, side.rate, side_means)
                side_shares.fill(0)
            share_out(ratings.indptr, ratings.indices, *means, *shares)
            self._users.update(shares[0], self._items, prior)
            self._items.update(shares[1], self._users, prior)
        return Factors(self._users.mean, self._items.mean)
