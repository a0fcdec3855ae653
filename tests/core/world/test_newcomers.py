"""Those who come during a run: in feeds, in the panel, and in the estimate of memory."""

from typing import ClassVar

import numpy as np
import pytest

import recloop
from recloop import InputError, LoopModel
from recloop.model.memory_limit import Limit
from recloop.model.result_tables import tables_of


class Announces(recloop.Process):
    phase: ClassVar[str] = "publish"
    opens: ClassVar[tuple[str, ...]] = ("items",)

    def run(self, world):
        if world.step == 1:
            world.add("items", 1, stance=1.0)


@pytest.mark.parametrize("recommender", ["newest", "engagement", "bridging"])
def test_a_post_without_an_author_is_in_every_feed(recommender):
    posts = {"kind": "posts", "reshare": 0.5}
    world = {"seed": 0, "users.count": 30, "network": "blocks", "catalogue": posts, "recommender": recommender}
    plain, model = LoopModel(world), LoopModel(world, processes={"news": Announces})
    for _ in range(2):
        plain.step()
        model.step()
    (news,) = np.flatnonzero(model.world.items.author == -1)
    for user in range(30):
        assert model.world.candidates.of(user).tolist() == [*plain.world.candidates.of(user), news]
    model.step()


def panel_and_users(model):
    tables = tables_of(model)
    return tables["panel"].to_pandas(), tables["users"].to_pandas().set_index("user")


def test_a_panel_with_room_for_all_holds_every_joiner(finished):
    world = {"steps": 10, "seed": 0, "users.count": 5, "joining.rate": 3, "record.panel": 100}
    panel, users = panel_and_users(finished(world))
    by_user = panel.groupby("user")
    assert len(users) > 20
    assert by_user.opinion.last().to_dict() == users.opinion.to_dict()
    assert by_user.step.min().tolist() == [0] * 5 + (users.joined[5:] + 1).tolist()


def test_the_panel_keeps_about_its_size_as_people_are_replaced(finished):
    world = {"steps": 40, "seed": 0, "users.count": 500, "joining.rate": 100, "leaving.rate": 0.2, "record.panel": 100}
    panel, users = panel_and_users(finished(world))
    # Joiners are drawn among 500, before a fifth of all leave. The count is binomial.
    assert abs((panel.step == 40).sum() - 80) < 4 * np.sqrt(80)
    assert users.left[panel.user[panel.step == 40]].isna().all()


RATED = {"catalogue": "synthetic", "recommender": "mf", "steps": 500, "users.count": 2000}


@pytest.mark.parametrize(
    ("world", "key", "value"),
    [
        ({}, "joining.rate", 10**6),
        (RATED, "joining.rate", 10**5),
        (RATED | {"creators.count": 10}, "creators.entry", 10**4),
        (RATED, "catalogue.arrivals", 10**6),
        (RATED | {"catalogue.rank": 20}, "catalogue.items", 10**7),
        (RATED | {"joining.rate": 2}, "users.count", 10**8),
        (RATED | {"joining.rate": 2}, "steps", 10**6),
    ],
)
def test_a_refusal_for_memory_names_the_key_that_is_too_large(monkeypatch, world, key, value):
    monkeypatch.setattr("recloop.model.memory_estimate.memory_limit", lambda: Limit(4 * 10**9, "the machine"))
    with pytest.raises(InputError, match=f"{key}: this world"):
        LoopModel(world | {key: value})
