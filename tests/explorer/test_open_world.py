"""The explorer in a world whose users and items come and go, with columns and processes of the user's own."""

import numpy as np
import pytest

import recloop

CHURN = '''
import numpy as np
from pydantic import Field

import recloop


class Churn(recloop.Process):
    """Users and items come and go."""

    phase, opens = "leave", ("users", "items")

    rate: float = Field(0.1, ge=0, le=1, description="The chance of leaving.")
    visits = recloop.Column(int)
    hunch = recloop.Column(float, shape=2, start=0.5)

    def run(self, world):
        world.users.visits += 1
        world.retire("users", world.uniform("go") < self.rate)
        world.retire("items", np.arange(20))

    def arrive(self, world):
        world.add("users", 4)
        world.add("items", 20)

    def work(self):
        return {"arrive": self.arrive, "leave": self.run}


class Drift(recloop.Process):
    """Everyone drifts toward +1."""

    speed: float = Field(0.1, ge=0, le=1, description="The share of the way.")

    def run(self, world):
        world.users.opinion += self.speed * (1 - world.users.opinion)
'''


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "churn.py").write_text(CHURN)
    return {
        "users.count": 40,
        "catalogue": {"kind": "synthetic", "items": 60, "warm_up": 5},
        "recommender": "random",
        "network": {"kind": "small_world", "degree": 4},
        "processes.churn": f"{tmp_path / 'churn.py'}:Churn",
    }


def test_users_are_followed_by_serial_number_as_rows_shift(client, settings):
    page, model = client("bubble", **settings), recloop.LoopModel("bubble", seed=0, **settings)
    page.run_to(12)
    for step in range(1, 13):
        model.step()
        view, users = page.do("look", step=step)["view"]["arms"][0], model.users
        for drawn in (view["dots"], view["subgraph"]):
            assert list(drawn["serials"]) == list(users.serial)
            assert drawn["opinion"] == pytest.approx(users.opinion, abs=1e-6)
        assert {*map(tuple, view["subgraph"]["pairs"].reshape(-1, 2))} == {
            (one, other) for one, other in zip(*model.ties.matrix.nonzero(), strict=True) if one < other
        }
    everyone = model.world.everyone("users")
    gone = everyone.left >= 0
    assert view["attendance"] == {"joined": 48, "left": gone.sum()}
    order = np.argsort(view["leavers"]["serials"])
    assert list(view["leavers"]["step"][order]) == list(everyone.left[gone])
    assert view["leavers"]["opinion"][order] == pytest.approx(everyone.opinion[gone], abs=1e-6)


def test_one_who_joined_and_left_has_a_whole_story(client, settings):
    page, model = client("bubble", **settings), recloop.LoopModel("bubble", seed=0, **settings)
    page.run_to(12)
    for _ in range(12):
        model.step()
    everyone = model.world.everyone("users")
    user = int(np.flatnonzero((everyone.joined > 0) & (everyone.left > everyone.joined + 2) & (everyone.left < 12))[0])
    first, last = int(everyone.joined[user]) + 1, int(everyone.left[user])

    assert page.do("find", name=str(user))["result"] == user
    for step in (first - 1, last + 1):
        (person,) = page.person(user, step)
        assert (person["joined"], person["left"], person["state"]) == (first, last, None)
    (person,) = page.person(user, last)
    assert list(person["path"]["step"]) == list(range(first, last + 1))
    assert person["state"]["opinion"] == pytest.approx(everyone.opinion[user], abs=1e-6)
    assert dict(person["notes"]["columns"]) == {"visits": str(last - first + 1), "hunch": "[0.5, 0.5]"}
    stances, slate = model.world.everyone("items").stance, person["state"]["slate"]
    assert len(slate) == model.config.slate_size
    assert [item["stance"] for item in slate] == [stances[int(item["id"])] for item in slate]


def test_a_large_changing_world_keeps_a_steady_sample_with_its_share_of_joiners(client, settings):
    page = client("bubble", **settings | {"users.count": 4000, "processes.churn.rate": 0.01})
    start = page.view["arms"][0]["dots"]["serials"]
    page.run_to(10)
    view = page.view["arms"][0]
    stayed = np.setdiff1d(start, view["leavers"]["serials"])
    assert np.isin(stayed, view["dots"]["serials"]).mean() > 0.99
    assert 8 <= (view["dots"]["serials"] >= 4000).sum() <= 34  # of 40 joiners, about 0.57 are drawn: 22 ± 3.2
    assert len(view["subgraph"]["serials"]) > 580


def test_a_process_has_controls_and_its_pull_has_a_row_of_its_own(client, settings):
    drift = settings["processes.churn"].replace(":Churn", ":Drift")
    page = client("bubble", **{"users.count": 5, "opinion.alpha": 0, "opinion.gamma": 0, "processes.drift": drift})
    assert page.controls()["processes.drift"]["help"] == "Everyone drifts toward +1."
    assert page.view["arms"][0]["theory"] == []
    page.run_to(1)
    page.do("set", key="processes.drift.speed", value=0.5)
    assert [period["name"] for period in page.setup["arms"][0]["periods"]] == ["default", "drift.speed 0.5"]
    page.run_to(2)
    arithmetic = page.person(0)[0]["state"]["sum"]
    assert arithmetic["terms"] == {"opinion": [1, arithmetic["before"]]}
    assert arithmetic["other"] == pytest.approx(0.5 * (1 - arithmetic["before"]), abs=1e-6)


def test_a_platform_can_be_brought_to_life_in_mid_run(client, export_repeats):
    page = client("joined", **{"users.count": 30, "catalogue.items": 60, "catalogue.warm_up": 5})
    assert "creators.rate" not in page.controls() and not page.setup["arms"][0]["has"]["turnover"]
    assert page.controls()["boredom"]["choices"] == ["side"]  # these items have no genres
    edits = {"creators.count": 5, "creators.rate": 0.9, "catalogue.lifetime": 4, "leaving.rate": 0.1, "joining.rate": 2}
    for key, value in edits.items():
        page.run_to(page.view["latest"] + 1)
        page.do("set", key=key, value=value)
    page.run_to(10)
    living, closed = page.view["arms"]
    assert len(living["charts"]["creators"]["y"]) == 5 and min(living["attendance"].values()) > 0
    assert "creators" not in closed["charts"] and "attendance" not in closed and closed["users"] == 30
    assert page.person(int(living["leavers"]["serials"][0]), 1)[0]["notes"]
    assert living["readings"]["active_users"] == {"step": 10, "value": living["users"]}
    export_repeats(page, with_gaps=True)  # the page measures a metric only from the change that brings it in


def test_an_export_keeps_a_metric_until_the_change_that_ends_it(client, export_repeats):
    page = client("joined", **{"users.count": 30, "catalogue.items": 60, "record.costly_every": 1})
    page.run_to(2)
    page.do("set", key="catalogue.lifetime", value=9)
    page.run_to(4)
    assert list(page.view["arms"][0]["series"]["epd"]["x"]) == [1, 2]
    results = export_repeats(page, with_gaps=True)
    assert results.outcomes.epd.isna().tolist() == [True, False]  # a mean over fewer steps would not compare


def test_arms_are_sampled_at_one_rate_and_few_leavers_are_all_drawn(client):
    arms = {"slow": {"leaving.rate": 0.06}, "fast": {"leaving.rate": 0.1}}
    page = client("bubble", **{"users.count": 5000}, arms=arms)
    page.run_to(6)
    slow, fast = page.view["arms"]
    assert len(fast["leavers"]["serials"]) == 1000
    assert len(slow["leavers"]["serials"]) == round(1000 * slow["attendance"]["left"] / fast["attendance"]["left"])
    assert len(fast["dots"]["serials"]) / fast["users"] == pytest.approx(
        len(slow["dots"]["serials"]) / slow["users"], abs=1e-3
    )
    for arm in page.do("look", step=1)["view"]["arms"]:
        assert len(arm["leavers"]["serials"]) == arm["attendance"]["left"] > 0
