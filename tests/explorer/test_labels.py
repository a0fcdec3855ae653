"""That an arm's name is true of it, on the page and in both exports."""

import io
import tomllib

import pandas as pd

FEW = {"users.count": 20}


def periods(page):
    return [[(period["step"], period["name"]) for period in arm["periods"]] for arm in page.setup["arms"]]


def exported(page):
    """Each name in the scenario file with its recommender. The table of metrics must have the same names."""
    table = tomllib.loads(page.do("scenario")["result"])
    assert list(pd.read_csv(io.StringIO(page.do("metrics")["result"])).arm.unique()) == list(table["arms"])
    return {
        name: (table.get("recommender", {}) | arm.get("recommender", {}))["kind"] for name, arm in table["arms"].items()
    }


def test_swapped_recommenders_swap_names(client):
    page = client("opinion_loop", **FEW)
    assert "edited" not in page.do("scenario")["result"]
    page.do("set", arm=0, key="recommender", value="epsilon_greedy")
    assert exported(page) == {"greedy (A)": "epsilon_greedy", "greedy (B)": "epsilon_greedy"}
    page.do("set", arm=1, key="recommender", value="random")
    assert periods(page) == [[(0, "greedy")], [(0, "random")]]
    assert exported(page) == {"greedy": "epsilon_greedy", "random": "random"}
    assert "(edited in the explorer)" in page.do("scenario")["result"]


def test_a_change_during_a_run_renames_the_arm_from_that_step(client):
    page = client("joined", **FEW, **{"catalogue.items": 60})
    page.do("choose", arm=1, name="pear_mf")
    page.run_to(2)
    page.do("set", arm=1, key="recommender", value="mf")
    assert periods(page) == [[(0, "random")], [(0, "pear_mf"), (2, "mf")]]
    assert list(exported(page)) == ["random", "pear_mf"]  # the change has had no step yet
    page.run_to(3)
    assert exported(page) == {"random": "random", "pear_mf; then mf from step 2": "pear_mf"}
    page.do("reset")
    assert exported(page) == {"random": "random", "mf": "mf"}


def test_a_copy_and_its_original_each_say_how_they_differ(client):
    page = client("bubble", **FEW)
    page.do("choose", arm=1, name="copy of A")
    page.do("set", arm=1, key="recommender.epsilon", value=0.3)
    page.do("set", arm=0, key="opinion", value="backfire")
    page.do("set", key="users.count", value=30)
    assert list(exported(page)) == ["epsilon_greedy, opinion backfire", "epsilon_greedy, epsilon 0.3"]


def test_a_scheduled_change_keeps_the_scenarios_name_until_the_arm_is_edited(client):
    page = client("undo", **FEW)
    assert periods(page)[1] == [(0, "more_exploring")]
    page.do("set", arm=1, key="opinion.alpha", value=0.2)
    assert periods(page)[1] == [
        (0, "epsilon_greedy, opinion.alpha 0.2"),
        (500, "epsilon_greedy, opinion.alpha 0.2, epsilon 0.3"),
    ]


def test_an_edit_to_the_world_renames_arms_that_were_named_for_it(client):
    page = client("bubble", **{"arms.few": {"users.count": 5}, "arms.many": {"users.count": 50}})
    page.do("choose", arm=0, name="few"), page.do("choose", arm=1, name="many")
    page.do("set", key="users.count", value=50)
    assert periods(page) == [[(0, "many")], [(0, "many")]]


def test_an_export_is_not_named_for_a_step_that_never_ran(client):
    page = client("undo", **FEW)
    page.do("set", arm=1, key="opinion.alpha", value=0.2)
    page.run_to(2)
    assert list(exported(page)) == ["unchanged", "epsilon_greedy, opinion.alpha 0.2"]


def test_an_edited_arm_that_differs_in_much_is_named_for_the_edit(client, own_scenario, tmp_path):
    (tmp_path / "mine.py").write_text("import recloop\nclass Quiet(recloop.UserAgent): pass")
    own = {
        "users.agents": [{"kind": f"{tmp_path / 'mine.py'}:Quiet"}],
        "opinion": {"kind": f"{tmp_path / 'parts.py'}:Tiring", "alpha": 0.3, "gamma": 0.3},
    }
    page = client("bubble", **FEW, arms={"plain": {}, "own": own})
    page.do("set", arm=1, key="recommender.epsilon", value=0.2)
    assert periods(page)[1] == [(0, "own with epsilon 0.2")]
