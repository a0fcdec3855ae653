"""The built-in exposure models, and what recommenders work out from any of them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr

from recloop.core.errors import InputError
from recloop.core.kernels.compiled import HEAVY_BLOCK, in_blocks, kernel, span, summing_kernel, thread_count, threads
from recloop.core.kernels.exp_and_log import log, one_less_exp_minus
from recloop.core.kernels.factors import Factors, for_user_blocks
from recloop.core.kernels.sparse import row_numbers
from recloop.core.parts.outline import Outline
from recloop.core.world.turnover import Turnover
from recloop.recommenders.base import ExposureModel, PlatformView
from recloop.recommenders.poisson_factorisation import PoissonFit

_MOST_COMPARED = 256  # items over which a user's exposure is compared with an even one, where candidates are listed


class PairwiseExposure(ExposureModel):
    """It can also estimate chosen pairs, so that a feed needs no time for users × posts."""

    def estimate_pairs(self, view: PlatformView, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        """E for arrays of users and items that broadcast together. By default it is the same for all users."""
        return self.estimate(view, slice(0, 1))[items]


class FairExposure(PairwiseExposure, kind="fair"):
    """Everyone is equally likely to have seen every item."""

    def estimate(self, view: PlatformView, users: slice) -> NDArray[np.float32]:
        return np.full(view.items, 1 / view.items, np.float32)


class PopularityExposure(PairwiseExposure, kind="popularity"):
    """The share of users who rated the item."""

    def estimate(self, view: PlatformView, users: slice) -> NDArray[np.float32]:
        return (view.history.times_rated / view.users).astype(np.float32)


@kernel
def _to_chances(rates: NDArray) -> None:
    """Replace each Poisson rate by the chance of a count above 0."""
    for pair in span(0, len(rates)):
        rates[pair] = one_less_exp_minus(rates[pair])


class PoissonExposure(PairwiseExposure, kind="poisson"):
    """Hierarchical Poisson factorisation of who rated what."""

    factors: int = Field(10, ge=1, le=1024, description="The rank of the factorisation.")
    prior: float = Field(0.3, ge=0.05, le=100, description="Every shape and rate of the gamma priors.")
    iterations: int = Field(50, ge=1, description="Rounds of variational inference in a fresh fit.")
    refit_iterations: int = Field(5, ge=1, description="Rounds when the recommender's fit continues its last one.")

    _fit: PoissonFit | None = None
    _rates: Factors = PrivateAttr()

    def follow_turnover(self, turnover: Turnover) -> None:
        if self._fit:
            self._fit.follow(turnover)

    def fit(self, view: PlatformView, resume: bool) -> None:
        iterations = self.refit_iterations
        if not resume or self._fit is None or self._fit.rank != self.factors:
            self._fit = PoissonFit(view.history.ratings.shape, self.factors, view.generator("poisson"))
            iterations = self.iterations
        self._rates = self._fit.improve(view.history.ratings, iterations, self.prior)

    def estimate(self, view: PlatformView, users: slice) -> NDArray[np.float32]:
        rates = self._rates.rows(users)
        _to_chances(rates.ravel())
        return rates

    def estimate_pairs(self, view: PlatformView, users: NDArray, items: NDArray) -> NDArray[np.float32]:
        rates = self._rates.pairs(users, items)
        _to_chances(rates.ravel())
        return rates

    def bytes_needed(self, outline: Outline) -> dict[str, float]:
        # Shapes, rates and means in double precision, their updates, and the fit that these replace.
        return {"factors": 64 * outline.members * self.factors}


@summing_kernel
def _mean(values: NDArray) -> float:
    total = 0.0
    for place in span(0, len(values)):
        total += values[place]
    return total / len(values)


@kernel
def _divergences(exposure: NDArray, nats: NDArray) -> None:
    half = np.float32(0.5)
    tiny = np.float32(1e-30)
    terms = np.empty(exposure.shape[1], np.float32)
    for user in range(len(exposure)):
        row = exposure[user]
        mean = np.float32(_mean(row)) + tiny
        for item in span(0, len(row)):
            # In ratios to the uniform distribution, an even row gives exactly 0.
            ratio = (row[item] + tiny) / mean
            middle = (ratio + np.float32(1)) * half
            terms[item] = half * ratio * log(ratio) - middle * log(middle)
        nats[user] = _mean(terms)


def divergence_from_uniform(view: PlatformView) -> NDArray[np.float64]:
    """J(u): the base-2 Jensen–Shannon divergence of each user's normalised exposure from uniform."""

    def divergence(users: slice, exposure: NDArray) -> NDArray:
        rows = np.ascontiguousarray(np.atleast_2d(exposure))
        nats = np.empty(len(rows))
        _divergences(rows, nats)
        return np.full(users.stop - users.start, nats / np.log(2))

    if not (model := _by_pairs(view)):
        return _from_estimates(view, divergence)
    sample = view.generator("exposure sample").choice(view.items, min(view.items, _MOST_COMPARED), replace=False)

    def over_sample(start: int, stop: int) -> NDArray:
        return divergence(slice(start, stop), model.estimate_pairs(view, np.arange(start, stop)[:, None], sample))

    return np.concatenate(in_blocks(over_sample, view.users, block=8 * HEAVY_BLOCK))


def exposure_of_ratings(view: PlatformView) -> NDArray[np.float32]:
    """E(u, i) for each known rating, in stored order."""
    starts = view.history.ratings.indptr
    items = view.history.ratings.indices
    if model := _by_pairs(view):
        return model.estimate_pairs(view, row_numbers(view.history.ratings), items)

    def pick(users: slice, exposure: NDArray) -> NDArray:
        counts = np.diff(starts[users.start : users.stop + 1])
        rows = np.repeat(np.arange(len(counts)), counts)
        columns = items[starts[users.start] : starts[users.stop]]
        return np.broadcast_to(exposure, (len(counts), view.items))[rows, columns]

    return _from_estimates(view, pick)


def _by_pairs(view: PlatformView) -> PairwiseExposure | None:
    """The exposure model, if candidates are listed and it can be asked for pairs."""
    model = view.exposure
    return model if view.candidates.listed and model.built_in_kind and isinstance(model, PairwiseExposure) else None


def _from_estimates(view: PlatformView, reduce: Callable[[slice, NDArray], NDArray]) -> NDArray:
    model = view.exposure

    def work(users: slice) -> NDArray:
        exposure = np.asarray(model.estimate(view, users), np.float32)
        shapes = (view.items,), (users.stop - users.start, view.items)
        if not model.built_in_kind and not (exposure.shape in shapes and 0 <= exposure.min() <= exposure.max() <= 1):
            raise InputError(f"{type(model).__name__} must return chances from 0 to 1 of shape {shapes[1]}")
        return reduce(users, exposure)

    with threads(thread_count() if model.built_in_kind else 1):
        return np.concatenate(for_user_blocks(work, view.users, view.items))
