"""5-fold cross-validation of λ. The paper does not name its criterion, so we use one of error and one of ranking."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recloop.analyses.reproduce.exposure.data import matrix_of
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.world.catalogue import Catalogue
from recloop.core.world.world import World
from recloop.data.ratings.read import Ratings
from recloop.recommenders.exposure_models import PoissonExposure
from recloop.recommenders.mf import PearMF
from recloop.recommenders.offline import start_offline, world_of_ratings
from recloop.study.terminal import console, progress_bar

FOLDS = 5
WEIGHTS = (0.0, 0.03, 0.1, 0.3, 1.0, 3.0)
QUICK_WEIGHTS = (0.0, 0.3, 1.0)
_TOP = 10


def cross_validate(ratings: Ratings, weights: tuple[float, ...]) -> pd.DataFrame:
    """One row per λ and fold, from the same PEAR-MF that the loop uses."""
    fold_of = Draws(0).generator("folds").permutation(len(ratings.user)) % FOLDS
    catalogue = Catalogue(ratings.item_ids, np.zeros(len(ratings.item_ids), np.float32))
    rows = []
    console.print("Cross-validation of λ")
    with progress_bar(f"{FOLDS} folds", FOLDS * len(weights)) as advance:
        for fold in range(FOLDS):
            held_out = fold_of == fold
            users = ratings.user[held_out]
            items = ratings.item[held_out]
            actual = ratings.rating[held_out]
            world = world_of_ratings(matrix_of(ratings, ~held_out), catalogue, Draws(0, fold))
            for weight in weights:
                predicted = _predict(PearMF(exposure_weight=weight), world, users, items)
                rmse = float(np.sqrt(np.mean((predicted - actual) ** 2)))
                rows.append({"weight": weight, "fold": fold, "rmse": rmse, "ndcg": ndcg(users, actual, predicted)})
                advance(1)
    return pd.DataFrame(rows)


def ndcg(users: NDArray, actual: NDArray, predicted: NDArray) -> float:
    """nDCG@10 of each user's held-out items in predicted order, with the rating as gain, averaged over users."""

    def gain(scores: NDArray) -> pd.Series:
        rank = pd.Series(scores).groupby(users).rank(method="first", ascending=False)
        return (actual * (rank <= _TOP) / np.log2(1 + rank)).groupby(users).sum()

    return float((gain(predicted) / gain(actual)).mean())


def _predict(model: PearMF, world: World, users: NDArray, items: NDArray) -> NDArray:
    view = start_offline(model, world, _TOP, PoissonExposure())
    model.prepare(view)
    by_user = pd.Series(items).groupby(users)
    return by_user.transform(lambda own: model.scores(view, slice(own.name, own.name + 1))[0, own]).to_numpy()
