"""How people rated what they chose: a mean, a bias for each user and item, and factors, by alternating least squares.

It minimises Σ (rating − mean − b_u − b_i − P_u·Q_i)² + BIAS_PENALTY·‖b‖² + penalty·(‖P‖² + ‖Q‖²) over the rated pairs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.catalogues.held_out_rows import Responses, Split
from recloop.core.kernels.factors import Factors
from recloop.recommenders.als import ridge_by_row

RANK = 8
SWEEPS = 8
BIAS_PENALTY = 5.0
PENALTIES = (48.0, 24.0, 12.0, 6.0, 3.0)


@dataclass(frozen=True)
class RatingModel:
    mean: float
    user_bias: NDArray
    factors: Factors
    """The last factor is 1 for every user, and the bias for an item."""

    def error(self, rows: Responses) -> float:
        """The sum of squares."""
        predicted = self.mean + self.user_bias[rows.user] + self.factors.pairs(rows.user, rows.item)
        return float(np.square(predicted - rows.rating).sum())


def tuned_penalty(rows: Split, rng: np.random.Generator) -> float:
    """The penalty is lowered until the held-out ratings are clearly predicted worse. The best is kept."""
    errors: dict[float, float] = {}
    for penalty in PENALTIES:
        errors[penalty] = fit_ratings(rows.known, penalty, rng).error(rows.held_out)
        if errors[penalty] > 1.01 * min(errors.values()):
            break
    return min(errors, key=errors.__getitem__)


def fit_ratings(ratings: csr_array, penalty: float, rng: np.random.Generator) -> RatingModel:
    mean = float(ratings.data.mean(dtype=float))
    by_user = csr_array((ratings.data.astype(float) - mean, ratings.indices, ratings.indptr), ratings.shape)
    by_item = by_user.T.tocsr()
    items = np.column_stack([rng.normal(0, 0.3, (ratings.shape[1], RANK)), np.zeros(ratings.shape[1])])
    for _ in range(SWEEPS):
        users = _best_rows(by_user, items, penalty)
        items = _best_rows(by_item, users, penalty)
    return RatingModel(mean, users[:, -1], Factors(_with_one_for_bias(users), items))


def _best_rows(centred: csr_array, others: NDArray, penalty: float) -> NDArray:
    """The factors and, last, the bias of each row, given those of the columns."""
    weights = csr_array((np.ones(centred.nnz), centred.indices, centred.indptr), centred.shape)
    left_over = csr_array((centred.data - others[centred.indices, -1], centred.indices, centred.indptr), centred.shape)
    features = _with_one_for_bias(others)
    return ridge_by_row(weights, features, np.diag([penalty] * RANK + [BIAS_PENALTY]), left_over @ features)


def _with_one_for_bias(rows: NDArray) -> NDArray:
    return np.column_stack([rows[:, :-1], np.ones(len(rows))])
