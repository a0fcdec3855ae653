"""What the page can change, and what it cannot."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recloop import Creators

SMALL = {"users.count": 40, "catalogue.items": 50}


def test_the_page_cannot_name_code_or_a_file(client, own_scenario, tmp_path):
    (tmp_path / "other.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code, file = f"{tmp_path / 'other.py'}:Other", str(tmp_path / "people.csv")
    page = client(own_scenario)
    before = page.ask("scenario")["result"]
    for key, value in [
        ("recommender", code),
        ("recommender", {"kind": code}),
        ("recommender.kind", code),
        ("recommender.gate", file),
        ("opinion.alpha", code),
        ("opinion.alpha", {"path": file, "column": "leaning"}),
        ("users.prejudice.path", file),
        ("users.agents", [{"kind": code}]),
        ("metrics.widest", code),
        ("changes", [{"step": 0, "recommender": code}]),
        ("network", "file"),
        ("network.path", file),
        ("catalogue", "ratings"),
    ]:
        assert page.ask("set", key=key, value=value)["error"]["key"] == key
    for name in (str(own_scenario), "../scenarios/bubble"):
        assert "there is no scenario" in page.ask("open", name=name)["error"]["cause"]
    assert page.ask("scenario")["result"] == before
    assert not (tmp_path / "ran").exists()


def test_the_page_offers_no_kind_that_imports_another_library(client):
    choices = set(client("joined", **SMALL).controls()["recommender"]["choices"])
    assert {"mf", "explore"} <= choices and not {"implicit", "cornac"} & choices


def test_the_page_cannot_start_a_download(client, monkeypatch):
    monkeypatch.setattr("recloop.data.ratings.locate.fetch_dataset", lambda name: pytest.fail("a download began"))
    assert "recloop serve exposure_loop" in client("bubble").ask("open", name="exposure_loop")["error"]["cause"]


def test_the_scenarios_own_part_can_be_left_and_chosen_again(client, own_scenario):
    page = client(own_scenario)
    page.do("set", key="recommender", value="random")
    assert "recommender.slant" not in page.controls()
    page.do("set", key="recommender", value="Slanted (parts.py)")
    slant = page.controls()["recommender.slant"]
    assert [slant[name] for name in ("value", "low", "high", "help")] == [0.7, 0, 1, "The chance of the + side."]
    assert page.controls()["recommender.mood"]["choices"] == ["calm", "broken"]


@pytest.mark.parametrize("scenario", ["bubble", "echo_chambers", "joined"])
def test_every_control_has_a_line_of_help(client, scenario):
    assert [
        key for key, control in client(scenario, **{"users.count": 30}).controls().items() if not control["help"]
    ] == []


def test_sizes_are_capped_alone_and_together(client):
    page = client("joined", **SMALL)
    page.run_to(1)
    for key in ("users.count", "catalogue.items", "slate_size", "steps", "network.degree", "catalogue.lifetime"):
        assert "at most" in page.ask("set", key=key, value=10**6)["error"]["cause"]
    assert "users × items" in page.ask("set", key="catalogue.arrivals", value=10**6)["error"]["cause"]
    page.do("set", key="users.count", value=200_000)
    assert "users × items" in page.ask("set", key="catalogue.items", value=20_000)["error"]["cause"]
    assert "GB" in page.ask("set", key="catalogue.items", value=500)["error"]["cause"]


def test_a_size_from_the_command_line_is_allowed_above_the_cap(client):
    page = client("bubble", **{"users.count": 250_000})
    page.do("set", key="recommender.epsilon", value=0.2)
    assert page.view["arms"][0]["users"] == 250_000


def test_weights_go_on_summing_to_one(client):
    page = client("bubble", **{"opinion.beta": 0.7, "users.count": 10})
    page.do("set", key="opinion.gamma", value=0.35)
    page.do("set", key="opinion.beta", value="one number")
    assert page.controls()["opinion.beta"]["value"] == 0.5
    assert "sum to 1" in page.ask("set", key="opinion.alpha", value=0.9)["error"]["cause"]
    page.do("set", key="opinion.alpha", value="uniform")
    assert page.controls()["opinion.alpha.high"]["value"] == 0.5


def test_a_reset_keeps_the_settings_and_the_scenarios_own_changes(client):
    page = client("undo", **{"users.count": 10})
    page.run_to(3)
    page.do("set", arm=1, key="recommender.epsilon", value=0.2)
    page.do("set", key="users.count", value=20)
    assert (
        "change that the scenario schedules"
        in page.ask("set", arm=1, key="recommender", value="random")["error"]["cause"]
    )
    page.do("reset")
    assert [[change["step"] for change in arm["changes"]] for arm in page.setup["arms"]] == [[], [500]]
    assert [page.controls(arm)["recommender.epsilon"]["value"] for arm in (0, 1)] == [0.05, 0.2]
    page.do("choose", arm=1, name="switch_to_random")
    assert [arm["users"] for arm in page.view["arms"]] == [20, 20]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_value_is_taken_or_refused_in_words(client, data):
    page = client("echo_chambers", **{"users.count": 30})
    page.run_to(data.draw(st.integers(0, 1)))
    for _ in range(4):
        control = data.draw(st.sampled_from(list(page.controls().values())))
        values = st.sampled_from([*control["choices"], None, True, "", [], -1, 0, 0.5, 2, 1e300])
        error = page.ask("set", key=control["key"], value=data.draw(values)).get("error")
        assert error is None or "Error" not in error["cause"]
    page.do("advance")


def test_unwrapping_keeps_the_inner_recommender_s_own_settings(client):
    page = client("opinion_loop")
    page.do("advance")
    page.do("set", arm=1, key="recommender.epsilon", value=0.2)
    page.do("set", arm=1, key="recommender", value="quota")
    page.do("set", arm=1, key="recommender", value="epsilon_greedy")
    assert page.tab.opened.run.arms[1].model.config.recommender.epsilon == 0.2


def test_an_edit_to_a_scheduled_part_outlives_a_reset(client, tmp_path):
    (tmp_path / "later.toml").write_text('changes = [{ step = 1, recommender = "softmax" }]')
    page = client(str(tmp_path / "later.toml"))
    page.do("advance"), page.do("advance")
    page.do("set", key="recommender.temperature", value=2)
    page.do("reset")
    for _ in range(3):
        page.do("advance")
    assert page.tab.opened.run.arms[0].model.config.recommender.temperature == 2


def test_leaving_a_rule_and_choosing_it_again_keeps_every_edit(client):
    page = client("creators", **SMALL)
    page.run_to(1)
    own = next(key for key in page.controls() if key.startswith("creators.") and key[9:] not in Creators.model_fields)
    edits = {"creators.count": 20, own: 0.37}
    for key, value in [*edits.items(), ("creators", "fixed"), ("creators", "follows_clicks")]:
        page.do("set", key=key, value=value)
    assert {key: page.controls()[key]["value"] for key in edits} == edits
    text = f"creators.count → 20, {own} → 0.37, creators started afresh"
    assert page.setup["arms"][0]["changes"] == [{"step": 1, "text": text}]


def test_a_change_that_can_have_no_effect_yet_says_so(client):
    page = client("creators", **SMALL)
    page.run_to(1)
    page.do("set", key="creators.stance.mean", value=0.5)
    assert "Reset to apply it to all" in page.controls()["creators.stance.mean"]["waiting"]
    page.run_to(2)
    page.do("set", key="leaving", value="dissatisfied")
    assert [change["text"] for change in page.setup["arms"][0]["changes"]] == [
        "creators.stance.mean → 0.5 (only for those who come later)",
        "leaving → dissatisfied (no effect while its rate is 0)",
    ]
    page.do("reset")
    assert not page.controls()["creators.stance.mean"]["waiting"]


def test_the_two_sides_can_be_left_for_items_and_mf_and_come_back(client, export_repeats):
    page = client("bubble", **{"users.count": 10})
    page.do("choose", arm=1, name="random feed")
    page.run_to(1)
    assert "synthetic" in page.controls()["recommender"]["help"]
    page.do("set", key="catalogue", value="synthetic")
    assert page.controls()["catalogue"]["waiting"] == "Needs a reset to apply."
    page.do("set", key="catalogue.items", value=150)
    page.do("reset")
    page.do("set", key="recommender", value="mf")
    page.run_to(2)
    assert [arm["has"]["tastes"] for arm in page.setup["arms"]] == [True, True]
    export_repeats(page)
    page.do("set", key="catalogue", value="two_sides")
    page.do("reset")
    page.run_to(1)
    assert [page.controls(arm)["recommender"]["choice"] for arm in (0, 1)] == ["epsilon_greedy", "random"]


def test_own_agents_are_shown_among_the_settings(client, tmp_path):
    (tmp_path / "mine.py").write_text("import recloop\nclass Quiet(recloop.UserAgent): pass")
    page = client("bubble", users={"count": 4, "agents": [{"kind": f"{tmp_path / 'mine.py'}:Quiet", "share": 0.5}]})
    assert page.controls()["users.agents"]["value"] == "Quiet (mine.py), share 0.5"
