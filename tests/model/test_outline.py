"""What a world has, as its parts declare it."""

import pytest

import recloop
from recloop import InputError, LoopModel

WORDS = {"stances", "ties", "opinions", "ratings", "tastes", "sides", "genres", "authors", "creators", "newcomers"}
FEW = {"seed": 0, "users.count": 20, "recommender": "random"}
NEUTRAL = {"catalogue": {"kind": "synthetic", "items": 9, "stance": 0, "warm_up": 0}}


def words_of(model):
    return {word for word in WORDS if model.outline.has(word)}


class Gossip(recloop.Process):
    provides = ("rumours",)

    def run(self, world):
        pass


class Debunking(Gossip):
    provides = ()
    needs = ("rumours",)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, {"sides", "stances", "opinions"}),
        (NEUTRAL, {"ratings", "tastes"}),
        (NEUTRAL | {"network": "random", "joining.rate": 1}, {"ratings", "tastes", "ties", "opinions", "newcomers"}),
        ({"catalogue": "posts", "network": "random"}, {"ratings", "authors", "stances", "ties", "opinions"}),
    ],
)
def test_each_kind_of_world_has_its_own_words(settings, words):
    assert words_of(LoopModel(FEW | settings)) == words


def test_the_outline_follows_a_change_and_keeps_what_a_part_left_behind():
    model = LoopModel(FEW | NEUTRAL)
    for count in (2, 0):
        model.change({"creators.count": count})
        assert words_of(model) == {"ratings", "tastes", "creators", "stances", "opinions"}


def test_stances_that_nobody_declared_count_too():
    model = LoopModel(FEW | NEUTRAL)
    model.catalogue.stance = 0.5
    assert model.outline.has("opinions")


def test_plug_ins_can_provide_and_need_words_of_their_own():
    assert not LoopModel(FEW).outline.allows(Debunking)
    assert LoopModel(FEW, processes={"gossip": Gossip, "debunking": Debunking}).outline.allows(Debunking)
    with pytest.raises(InputError, match=r"processes.debunking.kind: .* needs rumours, which no part provides"):
        LoopModel(FEW, processes={"debunking": Debunking})


def test_a_need_that_only_the_files_can_decide_is_refused_once_they_are_read(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("user,item,rating\n1,a,5\n1,b,2\n2,a,1\n2,c,4\n")
    with pytest.raises(InputError, match=r"boredom.kind: genre needs genres, which \[catalogue\] does not give"):
        LoopModel(seed=0, catalogue={"path": str(path)}, boredom={"kind": "genre", "strength": 0.1})
