import numpy as np
import pytest
from scipy import optimize, special
from scipy.sparse import csr_array
from scipy.spatial.distance import jensenshannon

from recloop import LoopModel
from recloop.recommenders.exposure_models import divergence_from_uniform
from recloop.recommenders.poisson_factorisation import PoissonFit
from recloop.recommenders.sgd import random_factors, train


@pytest.mark.parametrize("rank", [3, 16, 21])
def test_a_step_follows_the_numerical_gradient_of_the_loss(rank):
    rng = np.random.default_rng(0)
    # No two ratings share a user or an item, so one epoch is one step down the whole gradient.
    ratings, weight, penalty = csr_array(np.float32([[0, 4], [2, 0]])), np.array([0.5, 3]), np.array([0.2, 1.5])
    start = random_factors((2, 2), rank, rng)

    def loss(flat):
        users, items = flat.reshape(2, 2, rank)
        items = items[[1, 0]]
        errors = np.array([4, 2]) - (users * items).sum(axis=1)
        return (weight * errors**2 + penalty * (users**2 + items**2).sum(axis=1)).sum()

    end = train(ratings, start, rng, epochs=1, learning_rate=0.01, penalty=penalty, weight=weight)
    before, after = (np.float64([factors.users, factors.items]).ravel() for factors in (start, end))
    np.testing.assert_allclose((before - after) / 0.01, optimize.approx_fprime(before, loss), atol=1e-3)


def test_more_factors_than_items_fit_an_identity():
    rng = np.random.default_rng(0)
    fit = train(
        csr_array(np.eye(10, dtype="f4")), random_factors((10, 10), 15, rng), rng, learning_rate=0.01, penalty=0
    )
    np.testing.assert_allclose(fit.rows(slice(None)).diagonal(), 1, atol=1e-3)


def test_poisson_factorisation_agrees_with_the_dense_updates():
    clicks = np.random.default_rng(0).random((12, 9)) < 0.3
    fit = PoissonFit(clicks.shape, 4, np.random.default_rng(1))
    (a, b), (c, d) = ((side.shape, side.rate) for side in (fit._users, fit._items))
    activity, popularity = np.ones((12, 1)), np.ones((9, 1))
    for _ in range(8):
        logs = (special.digamma(a) - np.log(b))[:, None] + special.digamma(c) - np.log(d)
        shares = special.softmax(logs, axis=2) * clicks[..., None]
        a, b = 0.3 + shares.sum(axis=1), activity + (c / d).sum(axis=0)
        c, d = 0.3 + shares.sum(axis=0), popularity + (a / b).sum(axis=0)
        activity, popularity = ((0.3 + 4 * 0.3) / (0.3 + mean.sum(axis=1, keepdims=True)) for mean in (a / b, c / d))
    rates = fit.improve(csr_array(clicks, dtype="f4"), 8, 0.3)
    np.testing.assert_allclose(rates.rows(slice(None)), (a / b) @ (c / d).T, rtol=1e-3)


@pytest.mark.parametrize("exposure", ["poisson", "popularity"])
def test_divergence_and_propensity_weights_follow_their_definitions(small_world, exposure):
    platform = LoopModel(small_world, exposure=exposure, recommender={"kind": "propensity_mf", "floor": 0.05}).platform
    view = platform.view()
    weights = platform.recommender.weight(view, resume=False)
    estimate = np.broadcast_to(view.exposure.estimate(view, slice(0, 60)), (60, 90)).astype(float)
    expected = jensenshannon(estimate, np.ones((60, 90)), base=2, axis=1) ** 2
    np.testing.assert_allclose(divergence_from_uniform(view), expected, atol=1e-6)
    inverse = 1 / np.maximum(estimate[view.ratings.nonzero()], 0.05)
    np.testing.assert_allclose(weights, inverse / inverse.mean(), rtol=1e-6)


def test_a_fit_is_kept_until_the_next_is_due_and_never_depends_on_the_steps(finished, small_world):
    schedule = {"recommender.refit_every": 3, "recommender.refit_epochs": 2}
    model, fits = LoopModel(small_world, steps=50, **schedule), []
    for _ in range(7):
        model.step()
        fits.append(model.platform.recommender._fit.users.tobytes())
    assert [fits.index(fit) for fit in fits] == [0, 0, 0, 3, 3, 3, 6]
    assert np.array_equal(finished(small_world, steps=7, **schedule).users.opinion, model.users.opinion)


@pytest.mark.parametrize("items", [12, 40, 300])
@pytest.mark.parametrize("change", [{}, {"slate_size": 7}, {"catalogue.arrivals": 3}])
def test_a_ranking_that_is_kept_between_fits_gives_the_best_eligible_items(items, change):
    scenario = {
        "slate_size": 3,
        "show_again": items == 300,
        "users": {"count": 30},
        "catalogue": {"kind": "synthetic", "items": items, "warm_up": 5, "arrivals": 0.01},
        "recommender": {"kind": "mf", "epochs": 3, "refit_every": 14},
        "record": {"metrics": ["ctr"]},
        "changes": [{"step": 2} | change],
    }
    model = LoopModel(scenario, seed=items)
    for _ in range(16):
        model.begin_step()
        view, recommender = model.platform.view(), model.rules.recommender
        slates = recommender.recommend(view)
        scores = np.where(view.history.ineligible.toarray(), -np.inf, recommender.scores(view, slice(0, 30)))
        best = np.argsort(-scores, axis=1, kind="stable")[:, : view.slate_size]
        assert np.array_equal(slates, np.where(np.take_along_axis(scores, best, 1) > -np.inf, best, -1))
        model.step()
