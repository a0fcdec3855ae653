import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recloop import InputError, LoopModel
from recloop.theory import networked_opinions


def graph_of(model):
    return nx.from_scipy_sparse_array(model.ties.matrix)


def test_no_social_weight_is_exactly_no_network(finished, small_world):
    tied, alone = finished(small_world, opinion={"social_weight": 0}), finished(small_world, network="none")
    with_ties, without = (model.datacollector.get_model_vars_dataframe() for model in (tied, alone))
    assert with_ties.drop(columns=["disagreement", "echo_chamber", "feed_sorting", "tie_sorting"]).equals(without)
    assert np.array_equal(tied.users.opinion, alone.users.opinion)


@pytest.mark.parametrize(
    ("network", "weight", "variance"),
    [("random", *pair) for pair in zip([0, 0.1, 0.3, 0.6, 1], [0.47, 0.31, 0.17, 0.09, 0.05], strict=True)]
    + [("blocks", *pair) for pair in zip([0.1, 0.3, 0.6, 1], [0.42, 0.42, 0.39, 0.34], strict=True)],
)
def test_long_runs_meet_the_closed_form_and_the_reference(finished, network, weight, variance):
    model = finished(
        steps=1000,
        users={"count": 2000},
        network={"kind": network, "degree": 10, **({"homophily": 0.95} if network == "blocks" else {})},
        opinion={"social_weight": weight},
        record={"every": 1000},
    )
    users = model.users
    opinions, stances = users.opinion_total.copy(), users.stance_total.copy()
    for _ in range(2000):
        model.step()
    average, stance = (users.opinion_total - opinions) / 2000, (users.stance_total - stances) / 2000
    predicted = networked_opinions(model.ties.matrix, users.prejudice, stance, 0.15, 0.7, 0.15, weight)
    # The two differ by (first − last opinion) / (steps · (α + γ)) at most.
    assert np.abs(average - predicted).max() < 2 / (2000 * 0.3)
    # The reference is one run, rounded to 0.01; runs of 2,000 users differ with an SD of up to 0.007.
    assert average.var() == pytest.approx(variance, abs=0.005 + 3 * np.sqrt(2) * 0.007)


def test_without_news_opinions_reach_the_friedkin_johnsen_equilibrium(finished):
    rng, graph = np.random.default_rng(0), nx.gnp_random_graph(40, 0.06, seed=1, directed=True)
    nx.set_edge_attributes(graph, {edge: int(rng.integers(1, 9)) for edge in graph.edges}, "weight")
    alpha = rng.uniform(0.1, 0.9, 40)
    model = finished(steps=300, network=graph, opinion={"alpha": alpha, "gamma": 0, "social_weight": 1})
    listens = nx.to_numpy_array(graph)
    listens += np.diag(listens.sum(axis=1) == 0)
    listens /= listens.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(np.eye(40) - (1 - alpha)[:, None] * listens, alpha * model.users.prejudice)
    np.testing.assert_allclose(model.users.opinion, expected, atol=1e-10)


@pytest.mark.parametrize("kind", ["random", "small_world", "scale_free", "blocks"])
@pytest.mark.parametrize("directed", [False, True])
def test_generators_give_simple_graphs_of_the_mean_degree(kind, directed):
    matrix = LoopModel(
        seed=0, users={"count": 4000}, network={"kind": kind, "degree": 8, "directed": directed}
    ).ties.matrix
    assert matrix.nnz / 4000 == pytest.approx(8, rel=0.03)
    assert not matrix.diagonal().any()
    assert set(matrix.data) == {1}
    assert ((matrix != matrix.T).nnz > 0) == directed


def test_generators_have_their_textbook_shapes():
    def generated(**network):
        return LoopModel(seed=0, users={"count": 4000}, network={"degree": 10, **network})

    clustering = nx.average_clustering(graph_of(generated(kind="small_world", shortcuts=0.1)))
    assert clustering == pytest.approx(3 * 8 / (4 * 9) * 0.9**3, abs=0.02)
    tail = np.mean(generated(kind="scale_free").ties.degree >= 20)
    expected = 5 * 6 / (20 * 21)
    assert tail == pytest.approx(expected, abs=4 * np.sqrt(expected / 4000))
    blocks = generated(kind="blocks", homophily=0.8)
    side, (source, target) = blocks.users.prejudice > 0, blocks.ties.matrix.nonzero()
    assert np.mean(side[source] == side[target]) == pytest.approx(0.8, abs=4 * np.sqrt(0.16 / 20_000))


def test_a_shuffled_table_joins_a_graph_of_names_by_id(finished, tmp_path):
    graph = nx.Graph([("bo", "al"), ("bo", "cy")])
    graph.add_node("di")
    table = tmp_path / "people.csv"
    table.write_text("Id,leaning,pull\ndi,0.1,0.4\ncy,Liberal,0.3\nal,0.9,0.1\nbo,liberal,0.2\n")
    scenario = {
        "steps": 3,
        "network": graph,
        "users.prejudice": {"path": table, "column": "leaning", "words": {"liberal": -0.5}},
        "opinion.alpha": {"path": table, "column": "pull"},
    }
    agents = {a.user_id: (a.prejudice, a.alpha, len(a.neighbours)) for a in finished(scenario).user_agents}
    assert agents == {"al": (0.9, 0.1, 1), "bo": (-0.5, 0.2, 2), "cy": (-0.5, 0.3, 1), "di": (0.1, 0.4, 0)}
    graph.add_node("ed")
    with pytest.raises(InputError, match=r"people\.csv: lacks 1 .*ed"):
        LoopModel(scenario)


@given(
    st.sampled_from(["random", "friends_of_friends", "similar_clicks"]),
    st.booleans(),
    st.booleans(),
    st.integers(0, 99),
)
def test_rewiring_keeps_a_simple_graph_with_the_same_weights(recommender, directed, rated, seed):
    graph = nx.gnm_random_graph(15, 35, seed=seed, directed=directed)
    nx.set_edge_attributes(graph, {edge: 1 + n / 7 for n, edge in enumerate(graph.edges)}, "weight")
    rewiring = {"rate": 1.0, "tolerance": 0.1, "recommender": recommender}
    catalogue = "synthetic" if rated else "two_sides"
    model = LoopModel(steps=8, seed=seed, network=graph, rewiring=rewiring, catalogue=catalogue, recommender="random")
    start = model.ties.matrix
    model.run_model()
    end = model.ties.matrix
    assert (start != end).nnz
    assert sorted(start.data) == sorted(end.data)
    assert not end.diagonal().any()
    assert np.array_equal(start.indptr, end.indptr) if directed else (end != end.T).nnz == 0


def test_only_ties_beyond_the_tolerance_are_dropped_and_friends_of_friends_are_taken(finished):
    model = finished(
        steps=30,
        network=nx.DiGraph([(0, 1), (1, 2), (2, 1), (3, 2)]),
        users={"prejudice": [0.9, -0.1, 0.3, 0.3]},
        opinion={"alpha": 1, "gamma": 0},
        rewiring={"rate": 1.0, "tolerance": 0.7, "recommender": "friends_of_friends"},
    )
    assert set(zip(*model.ties.matrix.nonzero(), strict=True)) == {(0, 2), (1, 2), (2, 1), (3, 2)}


@pytest.mark.parametrize("catalogue", ["two_sides", "synthetic"])
def test_similar_clicks_suggests_the_greatest_cosine(finished, catalogue):
    model = finished(
        steps=20,
        users={"count": 8},
        catalogue=catalogue,
        recommender="random",
        network={"kind": "random", "degree": 2},
        rewiring={"recommender": {"kind": "similar_clicks", "candidates": 200}},
    )
    platform = model.platform
    links = model.rules.processes["rewiring"].recommender
    clicks = (
        platform.history.ratings.sign().toarray() if model.catalogue.rated else np.transpose(links.side_counts().clicks)
    )
    clicks = clicks / np.linalg.norm(clicks, axis=1, keepdims=True)
    suggested = links.suggest(platform.view(), model.ties, np.arange(8))
    assert (np.diff(np.take_along_axis(clicks @ clicks.T, suggested, axis=1)) < 1e-6).all()


def test_people_whom_the_graph_lacks_are_kept_only_on_request(tmp_path):
    (tmp_path / "people.csv").write_text("id,view\nal,0.1\nbo,0.2\ncy,0.3\n")
    scenario = {
        "network": nx.Graph([("cy", "al")]),
        "users.prejudice": {"path": tmp_path / "people.csv", "column": "view"},
    }
    with pytest.raises(InputError, match=r"'bo'.*network\.allow_untied"):
        LoopModel(scenario)
    agents = LoopModel(scenario, **{"network.allow_untied": True}).user_agents
    assert [(agent.prejudice, len(agent.neighbours)) for agent in agents] == [(0.1, 1), (0.2, 0), (0.3, 1)]
