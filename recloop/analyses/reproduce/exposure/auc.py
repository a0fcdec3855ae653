"""Table 1: how well each exposure model tells the next batch of ratings from items that a user never rated."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.sparse import csr_array

from recloop.analyses.reproduce.exposure.data import matrix_of
from recloop.core.kernels.keyed_draws import Draws
from recloop.data.ratings.read import Ratings
from recloop.recommenders.exposure_models import PoissonExposure
from recloop.recommenders.poisson_factorisation import PoissonFit
from recloop.study.terminal import console, progress_bar

BATCHES = 4
CUTS = ("one global cut", "a cut per user")
TRAINING = ("previous batch", "all earlier batches")
_MODEL = PoissonExposure(iterations=100)


def compare_exposure_models(ratings: Ratings, repeats: int) -> pd.DataFrame:
    """One row per cut, training set and repeat, averaged over the three test batches."""
    rows = []
    cases = list(product(CUTS, range(repeats)))
    console.print("Table 1")
    with progress_bar(f"{len(cases)} splits", len(cases)) as advance:
        for cut, repeat in cases:
            draws = Draws(0, repeat)
            batch = batches(ratings, cut == CUTS[1], draws.generator("equal times"))
            for training, test in product(TRAINING, range(1, BATCHES)):
                known = batch == test - 1 if training == TRAINING[0] else batch < test
                scores = _test(ratings, known, batch, test, draws)
                rows.append({"cut": cut, "training": training, "repeat": repeat, **scores})
            advance(1)
    return pd.DataFrame(rows).groupby(["cut", "training", "repeat"], sort=False, as_index=False).mean()


def batches(ratings: Ratings, per_user: bool, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each rating's quarter by time. Equal times are shuffled, since the file's order would sort them by item."""
    group = ratings.user if per_user else np.zeros_like(ratings.user)
    times = pd.Series(ratings.time).sample(frac=1, random_state=rng)
    rank = times.groupby(group[times.index]).rank(method="first").sort_index().to_numpy(np.int64) - 1
    return rank * BATCHES // np.bincount(group)[group]


def negatives(users: NDArray, seen: csr_array, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """As many pairs as `users`: a random one of them, with a random item that they have not `seen`."""
    catalogue = seen.shape[1]
    users = rng.choice(users[np.diff(seen.indptr)[users] < catalogue], len(users))
    items = np.empty_like(users)
    pending = np.arange(len(users))
    while len(pending):
        items[pending] = rng.integers(catalogue, size=len(pending))
        pending = pending[seen[users[pending], items[pending]] > 0]
    return users, items


def auc(positive: NDArray, negative: NDArray) -> float:
    """The chance that a positive outscores a negative; a tie counts half."""
    wins = stats.mannwhitneyu(positive.astype(np.float64), negative.astype(np.float64), method="asymptotic").statistic
    return float(wins / len(positive) / len(negative))


def _test(ratings: Ratings, known: NDArray, batch: NDArray, test: int, draws: Draws) -> dict[str, float]:
    history = matrix_of(ratings, known)
    users, items = positive = ratings.user[batch == test], ratings.item[batch == test]
    negative = negatives(users, matrix_of(ratings, batch <= test), draws.generator("negatives", test))
    fit = PoissonFit(history.shape, _MODEL.factors, draws.generator("poisson", test))
    rates = fit.improve(history, _MODEL.iterations, _MODEL.prior)
    popularity = np.bincount(history.indices, minlength=history.shape[1])
    return {
        "poisson": auc(rates.pairs(*positive), rates.pairs(*negative)),
        "popularity": auc(popularity[items], popularity[negative[1]]),
        "new": float(np.mean((np.diff(history.indptr)[users] == 0) | (popularity[items] == 0))),
    }
