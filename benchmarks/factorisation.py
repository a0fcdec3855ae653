"""The platform's heavy work on MovieLens 100K, against other libraries."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import recloop
from benchmarks.measure import Row, agree, seconds, side_by_side, speed_up
from recloop.core.kernels.factors import Factors
from recloop.core.kernels.sparse import row_numbers
from recloop.recommenders import sgd
from recloop.recommenders.poisson_factorisation import PoissonFit
from recloop.recommenders.top_items import top_items

RANK, EPOCHS, ITERATIONS = 10, 100, 50
RATE, PENALTY = sgd.LEARNING_RATE, sgd.REGULARIZATION
Fit = Callable[[], Factors]


def rows(data: Path) -> Iterator[Row]:
    scenario = {"catalogue": {"path": data / "ml-100k", "truth": "quintiles"}, "recommender": "pear_mf", "steps": 10}
    model = recloop.LoopModel(scenario)
    ratings = model.platform.history.ratings
    start = sgd.random_factors(ratings.shape, RANK, np.random.default_rng(0))

    def rmse(fit: Factors) -> float:
        return float(np.sqrt(np.mean((fit.pairs(row_numbers(ratings), ratings.indices) - ratings.data) ** 2)))

    def log_likelihood(fit: Factors) -> float:
        rates = fit.rows(slice(None)).astype(float)
        return (np.log(rates[ratings.nonzero()]).sum() - rates.sum()) / ratings.nnz

    def ours() -> Factors:
        return sgd.train(ratings, start, np.random.default_rng(0), epochs=EPOCHS)

    def our_poisson() -> Factors:
        return PoissonFit(ratings.shape, RANK, np.random.default_rng(0)).improve(ratings, ITERATIONS, 0.3)

    mf, poisson = f"MF fit, {EPOCHS} epochs", f"Poisson factorisation, {ITERATIONS} iterations"
    for work, peer, own, theirs, target, quality, name, within in (
        (mf, "cornac", ours, _cornac(ratings, start), 1.5, rmse, "RMSE", 0.02),
        (mf, "Surprise", ours, _surprise(ratings, EPOCHS), 20, rmse, "RMSE", 0.02),
        (poisson, "hpfrec", our_poisson, _hpfrec(ratings), 20, log_likelihood, "log-likelihood a rating", 0.05),
    ):
        agreement = agree(name, quality(own()), quality(theirs()), within)
        yield speed_up(
            work, peer, *side_by_side(partial(seconds, own), partial(seconds, theirs), repeats=3), target, agreement
        )

    yield _top_ten(model.catalogue.truth.factors, ratings)

    rounds, fit = side_by_side(
        partial(seconds, lambda: recloop.LoopModel(scenario).run_model()),
        partial(seconds, _surprise(ratings, sgd.EPOCHS)),
        repeats=1,
    )
    yield speed_up(
        "Ten whole PEAR-MF rounds", "Two fits by Surprise, 300 epochs", rounds, 2 * fit, 1, "reading and truth included"
    )


def _frame(ratings: csr_array) -> pd.DataFrame:
    frame = pd.DataFrame({"user": row_numbers(ratings), "item": ratings.indices, "rating": ratings.data})
    return frame.sample(frac=1, random_state=0)


def _cornac(ratings: csr_array, start: Factors) -> Fit:
    import cornac

    numbers = [{number: number for number in range(count)} for count in ratings.shape]
    users, items, values = (column.to_numpy() for _, column in _frame(ratings).items())
    known = cornac.data.Dataset(*ratings.shape, *numbers, (users.astype(np.int64), items.astype(np.int64), values))

    def fit() -> Factors:
        # The peers leave the 2 of the gradient out of their step.
        first = {"U": start.users.copy(), "V": start.items.copy()}
        settings = {"learning_rate": 2 * RATE, "lambda_reg": PENALTY, "use_bias": False, "num_threads": 1}
        model = cornac.models.MF(k=RANK, max_iter=EPOCHS, init_params=first, **settings).fit(known)
        return Factors(model.u_factors, model.i_factors)

    return fit


def _surprise(ratings: csr_array, epochs: int) -> Fit:
    import surprise

    known = surprise.Dataset.load_from_df(_frame(ratings), surprise.Reader()).build_full_trainset()
    users = [known.to_inner_uid(user) for user in range(ratings.shape[0])]
    items = [known.to_inner_iid(item) for item in range(ratings.shape[1])]

    def fit() -> Factors:
        like_uniform = {"init_mean": 0.5, "init_std_dev": 12**-0.5, "random_state": 0}
        model = surprise.SVD(RANK, epochs, biased=False, lr_all=2 * RATE, reg_all=PENALTY, **like_uniform).fit(known)
        return Factors(model.pu[users], model.qi[items])

    return fit


def _hpfrec(ratings: csr_array) -> Fit:
    from hpfrec import HPF

    counts = pd.DataFrame({"UserId": row_numbers(ratings), "ItemId": ratings.indices, "Count": 1})

    def fit() -> Factors:
        lean = {"reindex": False, "verbose": False, "keep_data": False, "check_every": None, "produce_dicts": False}
        model = HPF(k=RANK, maxiter=ITERATIONS, ncores=1, random_seed=1, **lean).fit(counts.copy())
        return Factors(model.Theta, model.Beta)

    return fit


def _top_ten(factors: Factors, ratings: csr_array) -> Row:
    rated = ratings.nonzero()

    def with_numpy() -> np.ndarray:
        losses = -factors.users @ factors.items.T
        losses[rated] = np.inf
        best = np.argpartition(losses, 10, axis=1)[:, :10]
        return np.take_along_axis(best, np.argsort(np.take_along_axis(losses, best, axis=1), axis=1), axis=1)

    ours = partial(top_items, factors.rows, ratings, 10)
    agreement = agree("share of equal slots", np.mean(ours() == with_numpy()), 1, 1e-3).removesuffix(" and 1")
    times = side_by_side(partial(seconds, ours, 20), partial(seconds, with_numpy, 20))
    return speed_up("Top 10 for all users", "NumPy `argpartition`", *times, 2.5, agreement)
