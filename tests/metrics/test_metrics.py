"""Each metric on a case worked out on paper, or against SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

from recloop.agents.response_rules import encounter
from recloop.agents.running_totals import tally
from recloop.core.kernels.factors import Factors
from recloop.core.kernels.keyed_draws import Draws
from recloop.core.world.catalogue import Catalogue, Truth, relevance_of
from recloop.core.world.clock import Clock
from recloop.core.world.history import History
from recloop.core.world.items import Items
from recloop.core.world.step_state import Feedback, StepState
from recloop.core.world.ties import Ties
from recloop.core.world.users import Users
from recloop.core.world.world import World
from recloop.metrics.base import Metric, Snapshot
from recloop.metrics.exposure import gini

RATINGS = np.float32([[5, 4, 0, 0], [3, 0, 4, 0], [0, 0, 0, 0]])
GENRES = np.array([[1, 1, 0], [1, 0, 0], [0, 1, 1], [1, 0, 0]], bool)


def snapshot(genres):
    """User 0 is shown items 2 and 3, user 1 item 3, and user 2, who has rated nothing, item 0."""
    ratings, stance = csr_array(RATINGS), np.float32([1, -1, -1, 1])
    catalogue = Catalogue(range(4), stance, Truth(Factors(np.ones((3, 1)), np.ones((4, 1))), ratings), genres)
    users = Users(range(3), Clock())
    users.prejudice = users.opinion = [0.5, -0.5, 0.0]
    ties = Ties.between(3, np.array([0, 1]), np.array([1, 2]), np.array([3, 1]), directed=False)
    before = History.starting_with(ratings)
    world = World(Draws(0), users, Items(catalogue, users), ties, before)
    items, rating = np.int32([[2, 3], [3, -1], [0, -1]]), np.float32([[5, 4], [3, 1], [5, 1]])
    shown = replace(encounter(world, items), rating=rating, relevance=relevance_of(rating))
    clicked = np.array([[True, False], [False, False], [False, False]])
    feedback = Feedback(items, shown.stance, clicked, rating * clicked)
    users.opinion = np.array([0.8, -0.2, 0.0])
    tally(users, shown, feedback)
    world.step_state, world.history = (
        StepState(slates=items, shown=shown, feedback=feedback),
        before.after_step(feedback),
    )
    return Snapshot(world, history=before)


def measure(name, now):
    return Metric.kinds[name]().measure(now)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ctr", 1 / 4),
        ("hit_rate", 1 / 4),
        ("coverage", 3),
        ("cross_cutting", 2 / 4),
        ("opinion_mean", 0.2),
        ("opinion_variance", (0.36 + 0.16 + 0.04) / 3),
        ("more_extreme", 1 / 3),
        ("disagreement", (3 * 1.0**2 + 0.2**2) / 4),
        ("echo_chamber", stats.pearsonr([0.8, -0.2, 0], [-0.2, 0.6, -0.2])[0]),
        ("gini", 14 / (2 * 4 * 5)),  # counts 2, 1, 2, 0: their absolute differences add up to 14
        ("epc", ((2 / 3 + 0.85 * 0.5) / 1.85 + 0.25 + 1 / 3) / 3),
        ("epd", (((2 / 3 + 0.5) / 1.5 + 0.85 * 0.5 * 0.5 / 1.5) / 1.85 + 0.25 * (0.25 * 0.5 + 0.5) / 0.75) / 2),
    ],
)
def test_a_small_case(name, expected):
    assert measure(name, snapshot(GENRES)) == pytest.approx(expected)


def test_without_genres_distance_is_cosine_on_the_starting_ratings():
    from_2_to_0 = 1 - 3 * 4 / (np.sqrt(34) * 4)
    expected = (((from_2_to_0 + 0.5) / 1.5 + 0.85 * 0.5) / 1.85 + 0.25) / 2
    assert measure("epd", snapshot(None)) == pytest.approx(expected)


def test_bimodality_agrees_with_scipy_over_several_blocks(finished):
    model = finished(steps=5, users={"count": 300_000, "prejudice": {"kind": "beta", "a": 0.5}})
    opinion = model.users.opinion
    expected = (stats.skew(opinion) ** 2 + 1) / stats.kurtosis(opinion, fisher=False)
    assert model.recorder.row["bimodality"] == pytest.approx(expected, rel=1e-9)
    assert model.recorder.row["opinion_variance"] == pytest.approx(opinion.var(), rel=1e-9)


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30).filter(any))
def test_gini_is_half_the_relative_mean_difference(counts):
    counts = np.array(counts)
    assert gini(counts) == pytest.approx(np.abs(counts[:, None] - counts).mean() / (2 * counts.mean()))


def test_a_metric_with_no_meaning_is_absent(finished):
    opinion_loop = finished(steps=1, users={"prejudice": 0.3}).datacollector.get_model_vars_dataframe()
    assert not {"epc", "epd", "gini", "coverage", "echo_chamber", "distortion"} & set(opinion_loop)
    assert opinion_loop.loc[0, ["ctr", "hit_rate", "bimodality"]].isna().all()
    assert opinion_loop.opinion_variance[0] == 0
    no_stances = finished(steps=1, recommender="random", catalogue={"kind": "synthetic", "stance": 0})
    assert set(no_stances.recorder.metrics) == {"ctr", "hit_rate", "epc", "epd", "gini", "coverage"}
