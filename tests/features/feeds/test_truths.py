"""Posts against what is known exactly: the rule with ties, and a branching process."""

import networkx as nx
import numpy as np
import pytest

import recloop


@pytest.mark.parametrize("ranker", ["random", "newest", "engagement", "bridging"])
def test_a_feed_that_shows_every_friend_is_the_rule_with_ties(ranker):
    graph = nx.gnp_random_graph(40, 0.08, seed=1, directed=True)
    graph.add_edge(0, 39)
    graph.remove_edges_from(list(graph.out_edges(39)))
    alpha, beta, gamma = 0.1, 0.6, 0.3
    people = {"seed": 2, "network": graph, "users.prejudice": np.linspace(-1, 1, 40)}
    posts = recloop.LoopModel(
        catalogue={"kind": "posts", "rate": 1, "noise": 0, "lifetime": 1},
        opinion={"alpha": alpha, "beta": beta, "gamma": gamma},
        slate_size=12,
        recommender=ranker,
        **people,
    )
    with_ties = {"alpha": alpha, "beta": beta + gamma, "gamma": 0.0, "social_weight": gamma / (beta + gamma)}
    ties = recloop.LoopModel(opinion=with_ties, **people)
    heard = nx.to_numpy_array(graph, nodelist=posts.users.ids)
    assert (heard.sum(axis=1) == 0).any() and heard.sum(axis=1).max() <= 12
    heard += np.diag(heard.sum(axis=1) == 0)  # who hears nobody hears themselves
    mean_of_heard = heard / heard.sum(axis=1, keepdims=True)
    for _ in range(15):
        before = posts.users.opinion.copy()
        posts.step()
        ties.step()
        expected = alpha * posts.users.prejudice + beta * before + gamma * mean_of_heard @ before
        assert posts.users.opinion == pytest.approx(expected, abs=1e-7)  # stances are single precision
        assert posts.users.opinion == pytest.approx(ties.users.opinion, abs=1e-6)


@pytest.mark.parametrize("reshare", [0.1, 0.3])
def test_the_mean_cascade_is_that_of_a_branching_process(reshare):
    users, lifetime = 20_000, 25
    model = recloop.LoopModel(
        seed=3,
        steps=lifetime,
        slate_size=12,
        catalogue={"kind": "posts", "rate": 0.25, "lifetime": lifetime, "reshare": reshare},
        network={"kind": "random", "degree": 4, "directed": True},
        response={"kind": "relevance", "base_rate": 0.25},
        changes=[{"step": 1, "catalogue.rate": 0}],
        **{"users.count": users, "record.metrics": ["cascade_size"]},
    )
    model.run_model()
    offspring = model.ties.matrix.nnz / users * 0.5 * reshare
    # The total progeny of a Poisson branching process has variance R/(1 − R)³.
    error = np.sqrt(offspring / (1 - offspring) ** 3 / len(model.catalogue))
    assert model.recorder.outcomes()["cascade_size"] == pytest.approx(1 / (1 - offspring), abs=4 * error)
