"""The click rate, the posting rate and the weight of friends, where they differ from user to user."""

import networkx as nx
import numpy as np
import pytest

from recloop import InputError, LoopModel
from recloop.agents.response_rules import confirmation
from recloop.core.kernels.compiled import in_python

STILL = {"opinion": {"alpha": 0, "gamma": 0}, "recommender": "random"}


@pytest.mark.parametrize(
    ("rate", "agreement", "chance"), [(0.25, 0.5, 0.375), (0.5, -1, 0), (0.75, 0.5, 0.875), (0.75, -1, 0.5), (1, -1, 1)]
)
def test_the_chance_of_a_click(rate, agreement, chance):
    assert in_python(confirmation)(agreement, np.float32(1), np.float32(2 * rate)) == chance


@pytest.mark.parametrize("items", [{}, {"catalogue": {"kind": "synthetic", "items": 400}, "slate_size": 2}])
def test_each_user_clicks_at_their_own_rate_even_above_a_half(items, finished):
    rates = np.array([0.05, 0.7, 0.95])
    users = finished(STILL, items, steps=10, users={"count": 900}, response={"base_rate": rates}).users
    assert users.ctr().reshape(-1, 3).mean(axis=0) == pytest.approx(rates, abs=4 * np.sqrt(0.25 / 3000))


def test_a_beta_distribution_has_the_stated_mean_and_sd():
    rate = {"kind": "beta_by_mean", "mean": 0.1, "sd": 0.07}
    drawn = LoopModel({"users.count": 40_000, "response.base_rate": rate}).users.base_rate
    assert [drawn.mean(), drawn.std()] == pytest.approx([0.1, 0.07], abs=4 * 0.07 / 200)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"base_rate": {"kind": "beta_by_mean", "mean": 0.1, "sd": 0.4}}, "sd: should be below 0.3"),
        ({"base_rate": {"kind": "beta_by_mean", "mean": 1}}, "mean: should be above 0 and below 1"),
        ({"base_rate": [0.1, 1.2]}, "between 0 and 1"),
        ({"kind": "relevance", "base_rate": 0.7}, "at most 0.5"),
    ],
)
def test_impossible_rates_are_refused(response, cause):
    with pytest.raises(InputError, match=cause):
        LoopModel({"response": response})


def test_each_user_gives_friends_their_own_weight(finished):
    opinion = {"alpha": 0, "gamma": 0, "social_weight": [0.25, 1]}
    model = finished(steps=1, network=nx.path_graph(2), users={"prejudice": [-0.5, 0.5]}, opinion=opinion)
    assert model.users.opinion.tolist() == [-0.25, -0.5]


def test_posting_rates_come_from_a_file(finished, tmp_path):
    (path := tmp_path / "people.csv").write_text("user,posts\n3,1\n2,0\n1,1\n0,0\n")
    catalogue = {"kind": "posts", "rate": {"path": str(path), "column": "posts"}}
    model = finished(steps=2, network=nx.cycle_graph(4), catalogue=catalogue)
    assert sorted(model.users.ids_of(model.world.items.author).astype(int)) == [1, 1, 3, 3]


def test_newcomers_and_the_twin_follow_a_change_of_rates(finished):
    changes = [{"step": 2, "response.base_rate": [0.0, 1.0]}]
    model = finished(steps=6, users={"count": 20}, joining={"rate": 5}, record={"twin": True}, changes=changes)
    for world in (model.world, model.twin.world):
        assert set(world.users.base_rate[20:]) == {0, 1}
        assert (world.feedback.clicked[:, 0] == world.users.base_rate).all()
