"""That the inspector tells the truth about any user at any kept step."""

import numpy as np
import pytest

import recloop

UNSEEDED = """
import numpy as np
import recloop

class Unseeded(recloop.Recommender):
    def recommend(self, view):
        return np.random.default_rng().integers(2, size=(view.users, 1), dtype=np.int32)
"""


def test_beliefs_are_those_of_the_step_shown(client):
    page, model = client("bubble", **{"users.count": 30}), recloop.LoopModel("bubble", seed=0, **{"users.count": 30})
    page.run_to(6)
    page.do("set", key="recommender.epsilon", value=0.9)
    page.run_to(20)
    believed = {}
    for step in range(21):
        believed[step] = model.platform.recommender.beliefs(model.platform.view(), 4)
        if step == 6:
            model.change({"recommender.epsilon": 0.9})
        model.step()
    assert set(believed[0].values()) == {"unknown"}
    for step in (20, 12, 0, 17, 6):
        assert dict(page.person(4, step)[0]["notes"]["beliefs"]) == believed[step]


def test_a_user_who_is_not_drawn_can_be_found_by_id_and_followed(client):
    page, model = (
        client("bubble", **{"users.count": 5000}),
        recloop.LoopModel("bubble", seed=0, **{"users.count": 5000}),
    )
    page.run_to(5)
    undrawn = int(np.setdiff1d(np.arange(5000), page.view["arms"][0]["dots"]["serials"])[0])
    user = page.do("find", name=str(undrawn))["result"]
    page.person(user)
    person = page.do("advance", user=user)["view"]["arms"][0]["person"]
    path = [model.users.opinion[undrawn]]
    for _ in range(6):
        model.step()
        path.append(model.users.opinion[undrawn])
    assert person["path"]["opinion"] == pytest.approx(path, abs=1e-6) and not person["recalling"]
    assert page.ask("find", name="5000")["error"]["cause"] == 'there is no user "5000"'


def test_a_run_that_cannot_be_repeated_gives_no_false_past(client, tmp_path):
    (tmp_path / "unseeded.py").write_text(UNSEEDED)
    page = client("bubble", **{"users.count": 100, "recommender": f"{tmp_path / 'unseeded.py'}:Unseeded"})
    page.run_to(4)
    (person,) = page.person(0, 2)
    assert person["state"] and person["notes"] is None


def test_a_users_chart_has_the_steps_that_were_not_kept(client):
    page = client("bubble", **{"users.count": 3})
    model = recloop.LoopModel("bubble", seed=0, **{"users.count": 3})
    page.run_to(260)
    assert len(page.view["kept"]) < 200
    opinions = [model.users.opinion[1]]
    for _ in range(260):
        model.step()
        opinions.append(model.users.opinion[1])
    assert page.person(1)[0]["path"]["opinion"] == pytest.approx(opinions, abs=1e-6)
