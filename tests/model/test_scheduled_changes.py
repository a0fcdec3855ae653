"""A scheduled change that could never work is refused before the first step."""

import pytest

import recloop
from recloop import InputError, LoopModel

WORLD = {"steps": 3, "users.count": 10, "recommender": "random", "catalogue": {"kind": "synthetic", "items": 30}}


@pytest.mark.parametrize(
    ("stance", "change", "cause"),
    [
        (0, {"recommender": "ucb"}, "both signs"),
        (1, {"recommender": {"kind": "quota", "inner": "random"}}, "both signs"),
        (0, {"recommender": {"kind": "mmr", "inner": "random", "similarity": "stance"}}, "no stance"),
        (0, {"recommender": {"kind": "mmr", "inner": "random", "similarity": "genres"}}, "no genres"),
    ],
)
def test_a_recommender_that_the_items_cannot_serve(stance, change, cause):
    with pytest.raises(InputError, match=f"changes.*{cause}"):
        LoopModel(WORLD | {"catalogue.stance": stance, "changes": [{"step": 2, **change}]})


def test_boredom_by_genre_with_a_file_that_has_none(tmp_path):
    (tmp_path / "ratings.csv").write_text("user,item,rating\n1,1,5\n1,2,1\n2,1,2\n2,3,4\n")
    changes = [{"step": 2, "boredom": {"kind": "genre", "strength": 0.2}}]
    with pytest.raises(InputError, match=r"changes.*genre"):
        LoopModel(steps=3, catalogue={"path": tmp_path / "ratings.csv"}, recommender="random", changes=changes)


class GivesStances(recloop.Process):
    def run(self, world):
        world.items.stance = [-1, 1] * 15


def test_a_process_may_yet_give_the_items_stances(finished):
    changes = [{"step": 2, "recommender": "ucb"}]
    model = finished(WORLD | {"catalogue.stance": 0, "processes.own": GivesStances, "changes": changes})
    assert model.platform.recommender.kind == "ucb"
