"""That what the page is told is what the model does."""

import io

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.explorer.recording.metric_series import MOST_SPANS
from recloop.explorer.recording.timeline import BETWEEN, OPENING, RECENT

JOINED = {"users.count": 60, "catalogue.items": 120, "catalogue.warm_up": 20}


@pytest.mark.parametrize(
    ("scenario", "overrides", "edits"),
    [
        (
            "opinion_loop",
            {"users.count": 50, "arms.greedy.changes": [{"step": 4, "recommender.epsilon": 0.4}]},
            [(0, "seed", 7), (1, "recommender.epsilon", 0.1), (1, "opinion.alpha", 0.3)],
        ),
        (
            "joined",
            JOINED,
            [(0, "response.shift", 1), (1, "recommender", "mf"), (1, "recommender", "explore"), (0, "slate_size", 3)],
        ),
        (
            "echo_chambers",
            {"users.count": 25_000, "steps": 3},
            [(1, "rewiring.recommender", "similar_clicks"), (0, "opinion", "backfire"), (0, "users.count", 99)],
        ),
    ],
)
def test_the_export_repeats_a_run_exactly(client, export_repeats, scenario, overrides, edits):
    page = client(scenario, **{"record.costly_every": 2} | overrides)
    for arm, key, value in edits:
        page.do("set", arm=arm, key=key, value=value)
        page.run_to(page.view["latest"] + 4)
    export_repeats(page)


def test_the_export_repeats_a_run_of_own_parts(client, own_scenario, export_repeats):
    page = client(own_scenario)
    page.run_to(3)
    page.do("set", key="recommender.slant", value=0.1)
    page.run_to(6)
    export_repeats(page)
    assert '\n"\'=<em>mine</em>; then Slanted (parts.py), slant 0.1 from step 3",' in page.do("metrics")["result"]
    person = page.person(3)[0]
    assert person["state"]["sum"]["other"] != 0


def test_a_diverged_fit_can_be_put_right(client, export_repeats):
    page = client("joined", **JOINED)
    page.do("choose", arm=1, name="mf")
    page.run_to(2)
    page.do("set", arm=1, key="recommender.learning_rate", value=5)
    error = page.ask("advance")["error"]
    assert (error["arm"], error["key"], page.view["latest"]) == (1, "recommender.learning_rate", 2)
    page.do("set", arm=1, key="recommender.learning_rate", value=0.01)
    page.run_to(5)
    export_repeats(page)


def test_a_part_that_raises_is_named_and_the_past_is_kept(client, own_scenario):
    page = client(own_scenario)
    page.run_to(2)
    page.do("set", key="recommender.mood", value="broken")
    assert "out of order (parts.py, line" in page.ask("advance")["error"]["cause"]
    assert "reset" in page.ask("advance")["error"]["cause"]
    assert page.do("look", step=1)["view"]["step"] == 1


def test_like_arms_have_the_same_people_and_the_same_luck(client):
    page = client("bubble", **{"users.count": 5000})
    page.do("choose", arm=1, name="copy of A")
    page.run_to(20)
    a, b = page.view["arms"]
    np.testing.assert_array_equal(a["dots"]["opinion"], b["dots"]["opinion"])


def test_a_past_frame_shows_the_model_at_that_step(client):
    settings = {"users.count": 5000, "opinion.alpha": {"kind": "uniform", "high": 0.3}}
    page, model = (
        client("echo_chambers", **settings),
        recloop.LoopModel("echo_chambers", arm="random", seed=0, **settings),
    )
    page.run_to(12)
    for _ in range(8):
        ties = model.ties.matrix
        model.step()
    opinion, nodes = model.users.opinion, page.view["arms"][1]["subgraph"]["serials"]
    row = int(nodes[0])
    view = page.do("look", step=8, user=row)["view"]["arms"][1]

    assert len(view["dots"]["serials"]) < len(opinion)
    np.testing.assert_allclose(view["dots"]["opinion"], opinion[view["dots"]["serials"]], atol=1e-7)
    shares = np.histogram(opinion, 40, (-1, 1))[0] / len(opinion)
    np.testing.assert_allclose(
        view["charts"]["distribution"]["shares"].reshape(13, 40)[8] / 255, np.sqrt(shares), atol=1 / 255
    )
    drawn = {frozenset(pair) for pair in nodes[view["subgraph"]["pairs"].reshape(-1, 2)]}
    assert drawn == {frozenset(pair) for pair in zip(*model.ties.matrix.nonzero(), strict=True) if {*pair} <= {*nodes}}
    terms = view["person"]["state"]["sum"]["terms"]
    assert terms["prejudice"] == pytest.approx([model.users.alpha[row], model.users.prejudice[row]])
    assert terms["social"][1] == pytest.approx(model.world.shown.opinion[ties[[row]].indices].mean(), abs=1e-6)
    assert sum(weight * value for weight, value in terms.values()) == pytest.approx(opinion[row], abs=1e-6)


def test_the_lorenz_curve_encloses_the_gini_coefficient(client):
    page = client("joined", **JOINED | {"catalogue.items": 100})
    page.run_to(5)
    arm = page.view["arms"][0]
    assert 1 - 2 * np.trapezoid(arm["lorenz"]["rated"], dx=0.01) == pytest.approx(
        arm["readings"]["gini"]["value"], abs=1e-6
    )


def test_theory_lines_are_drawn_only_where_they_hold(client):
    page = client("opinion_loop", **{"users.count": 10})
    (random,), (plus, minus) = (arm["theory"] for arm in page.view["arms"])
    # With α = γ and ε = 0.05, the limit is (prejudice ± 0.9) / 2, and it crosses 0 at ∓0.9.
    assert random["x"] + random["y"] == pytest.approx([-1, 1, -0.5, 0.5])
    assert plus["x"] + plus["y"] == pytest.approx([-0.9, 1, 0, 0.95])
    assert minus["x"] + minus["y"] == pytest.approx([-1, 0.9, -0.95, 0])
    page.do("set", arm=0, key="opinion", value="clicked_only")
    page.do("set", arm=1, key="recommender.forgetting", value=0.1)
    assert [arm["theory"] for arm in page.view["arms"]] == [[], []]


def test_after_a_change_the_time_averages_meet_the_new_theory(client):
    page = client("undo", **{"users.count": 200, "record.metrics": ["ctr"]})
    page.do("choose", arm=1, name="switch_to_random")
    page.run_to(1000)
    unchanged, switched = page.view["arms"]
    assert (unchanged["averagedFrom"], switched["averagedFrom"]) == (0, 500)
    (line,) = switched["theory"]
    miss = switched["dots"]["average"] - np.interp(switched["dots"]["prejudice"], line["x"], line["y"])
    # Half of the mean of 500 fair coins has a deviation of 0.022. An average across the change misses by 0.23.
    assert np.sqrt(np.mean(miss**2)) < 0.03


def test_a_long_run_keeps_a_bounded_past_and_the_extremes_of_every_metric(client):
    page = client("bubble", **{"users.count": 5})
    for step in (100, 700, 3000):
        page.run_to(step)
        kept = page.view["kept"]
        assert len(kept) <= OPENING + BETWEEN + RECENT
        assert [*kept[:OPENING], *kept[-RECENT:]] == [*range(OPENING), *range(step - RECENT + 1, step + 1)]
        assert np.diff(kept).max() <= max(2 * step / BETWEEN, 1)

        table = pd.read_csv(io.StringIO(page.do("metrics")["result"]))
        for name, line in page.view["arms"][0]["series"].items():
            assert len(line["x"]) <= 2 * MOST_SPANS + 2 and line["x"][-1] == step
            assert line["y"] == pytest.approx(table[name][line["x"]].to_numpy(), abs=1e-6)
            assert [min(line["y"]), max(line["y"])] == pytest.approx([table[name].min(), table[name].max()], abs=1e-6)


@pytest.mark.parametrize("graph", ["polblogs.gml", "facebook_combined.txt"])
def test_real_networks(client, real_data, graph):
    page = client("bubble", **{"network.path": str(real_data / "graphs" / graph)})
    page.run_to(2)
    assert 1000 < len(page.view["arms"][0]["subgraph"]["pairs"]) / 2 < 7000
