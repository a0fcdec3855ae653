"""Tastes fitted to clicks: Hu, Koren and Volinsky's matrix factorisation for implicit feedback. It minimises

    Σ confidence(u, i)·(clicked(u, i) − P_u·Q_i)² + PENALTY·(‖P‖² + ‖Q‖²)

over every pair, so the absent pairs teach it too. Confidence is 1 for those, and 1 + the rating for the rest.
Under `catalogue.truth = "quintiles"`, the same fit gives a click log its hidden truth.
"""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.factors import Factors
from recloop.recommenders.base import PlatformView
from recloop.recommenders.scorer import FactorScorer

RANK = 10
PENALTY = 3.0
SWEEPS = 15

_BLOCK = 20_000  # rows solved at once


class ALS(FactorScorer, kind="als"):
    """Matrix factorisation for clicks, which also learns from what was not clicked. It is blind to stance."""

    needs: ClassVar[tuple[str, ...]] = ("ratings",)
    reads_rating_values: ClassVar[bool] = True

    def prepare(self, view: PlatformView) -> None:
        self._fit = fit_clicks(view.history.ratings, view.generator("als"))


def fit_clicks(clicks: csr_array, rng: np.random.Generator) -> Factors:
    """Alternating least squares. `clicks` holds, for each clicked pair, the rating that it stands for."""
    by_user = clicks.astype(np.float64)
    by_item = by_user.T.tocsr()
    items = rng.normal(0, 0.1, (clicks.shape[1], RANK))
    for _ in range(SWEEPS):
        users = best_factors(by_user, items)
        items = best_factors(by_item, users)
    # Someone who clicked nothing would score every item 0, so they get the average taste.
    silent = np.diff(by_user.indptr) == 0
    if not silent.all():
        users[silent] = users[~silent].mean(axis=0)
    return Factors(users, items)


def best_factors(clicks: csr_array, others: NDArray[np.float64]) -> NDArray[np.float64]:
    """The exact minimum for each row of `clicks`, given the factors of its columns."""
    confidence = csr_array((1 + clicks.data, clicks.indices, clicks.indptr), clicks.shape)
    upper = np.triu_indices(others.shape[1])
    of_every_pair = PENALTY * np.eye(others.shape[1])
    of_every_pair[upper] += (others[:, upper[0]] * others[:, upper[1]]).sum(axis=0)
    return ridge_by_row(clicks, others, of_every_pair, confidence @ others)


def ridge_by_row(weights: csr_array, features: NDArray, shared: NDArray, targets: NDArray) -> NDArray[np.float64]:
    """For each row r, the x with (shared + Σ weights[r, c]·f_c f_cᵀ)·x = targets[r], where f_c is `features[c]`.

    Only the upper triangle of `shared` is read.
    """
    rank = features.shape[1]
    upper = np.triu_indices(rank)
    products = features[:, upper[0]] * features[:, upper[1]]  # each column's outer product; it is symmetric
    solutions = np.empty(targets.shape)
    for first in range(0, len(solutions), _BLOCK):
        block = slice(first, first + _BLOCK)
        normal = np.empty((len(targets[block]), rank, rank))
        normal[:, upper[0], upper[1]] = normal[:, upper[1], upper[0]] = shared[upper] + weights[block] @ products
        solutions[block] = np.linalg.solve(normal, targets[block, :, None])[..., 0]
    return solutions
