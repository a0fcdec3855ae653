"""Recommenders that other parts hold."""

from dataclasses import replace

import numpy as np
import pytest

import recloop
from recloop import LoopModel
from recloop.testing import ComingAndGoing, check_part

WORLD = {"steps": 6, "seed": 0, "users.count": 30, "network": "blocks", "catalogue": "posts"}


class Counts(recloop.Scorer):
    label: int = 0
    _lessons = recloop.Column(int)

    def start(self, view):
        self._starts = getattr(self, "_starts", 0) + 1
        self._clicks = 0

    def learn(self, view, feedback):
        self._lessons += 1
        self._clicks += feedback.clicked.sum()

    def scores(self, view, users):
        return np.zeros((users.stop - users.start, view.items))


class UseOther(recloop.Wrapper):
    other: recloop.Recommender

    def recommend(self, view):
        return self.other.recommend(view)


class Freezes(UseOther):
    def learn(self, view, feedback):
        pass


class HidesClicks(UseOther):
    def learn(self, view, feedback):
        super().learn(view, feedback)
        self.other.learn(view, replace(feedback, clicked=np.zeros_like(feedback.clicked)))


class Holds(recloop.Recommender):
    listed: list[recloop.Recommender]
    paired: tuple[recloop.Recommender, ...]
    nested: dict[str, list[recloop.Recommender]]

    def recommend(self, view):
        return self.listed[0].recommend(view)


class Watches(recloop.Process):
    held: recloop.Recommender

    def run(self, world):
        self.held.learn(world.platform.view(), world.feedback)


class Links(recloop.LinkRecommender):
    held: recloop.Recommender


def counters(model):
    return [part for part in model.world.parts if isinstance(part, Counts)]


def test_a_second_recommender_gives_what_it_would_alone(finished):
    held = {"kind": UseOther, "inner": "newest", "other": "engagement"}
    alone, second = (finished(WORLD | {"recommender": each}).users.opinion for each in ("engagement", held))
    assert np.array_equal(alone, second)


@pytest.mark.parametrize(
    ("holder", "count"),
    [
        ({"recommender": {"kind": Holds, "listed": [Counts] * 2, "paired": [Counts], "nested": {"a": [Counts]}}}, 4),
        ({"recommender": {"kind": UseOther, "inner": Counts, "other": {"kind": "explore", "inner": Counts}}}, 2),
        ({"recommender": {"kind": HidesClicks, "inner": Counts, "other": Counts}}, 2),
        ({"processes.own": {"kind": Watches, "held": {"kind": UseOther, "inner": Counts, "other": Counts}}}, 2),
        ({"rewiring.recommender": {"kind": Links, "held": Counts}}, 1),
    ],
)
def test_each_held_recommender_starts_once_learns_once_a_step_and_follows_turnover(holder, count):
    model = LoopModel(WORLD | holder | {"processes.turnover": ComingAndGoing})
    for step in range(6):
        model.step()
        if step == 2:
            model.change({"slate_size": 2})
    assert len(counters(model)) == count
    for part in counters(model):
        assert part._starts == 1
        assert np.array_equal(part._lessons, 6 - model.users.joined)


def test_a_holder_can_alter_or_withhold_feedback(finished):
    for holder, inner_learns in ((HidesClicks, True), (Freezes, False)):
        inner, other = counters(finished(WORLD | {"recommender": {"kind": holder, "inner": Counts, "other": Counts}}))
        assert (inner._clicks > 0, other._clicks) == (inner_learns, 0)


def test_of_two_of_one_class_each_keeps_its_own_learning_over_a_change():
    model = LoopModel(WORLD, recommender={"kind": UseOther, "inner": Counts, "other": Counts})
    model.platform.recommender.other._mark = "other"
    model.change({"recommender.inner": "newest", "recommender.other.label": 1})
    assert model.platform.recommender.other._mark == "other"

    listed = [{"kind": Counts, "label": label} for label in (1, 2)]
    model.change({"recommender": {"kind": Holds, "listed": listed, "paired": [], "nested": {}}})
    model.platform.recommender.listed[1]._mark = "second"
    model.change({"recommender.listed": listed[1:]})
    assert model.platform.recommender.listed[0]._mark == "second"


class Hides(recloop.Recommender):
    def start(self, view):
        self._own = [recloop.Recommender.model_validate("random")]

    def recommend(self, view):
        return self._own[0].recommend(view)


def test_the_contract_warns_of_a_recommender_that_never_learns(recwarn):
    check_part(UseOther, inner="random", other="random")
    assert not [warning for warning in recwarn if "never learns" in str(warning.message)]
    with pytest.warns(UserWarning, match=r"Hides\._own never learns"):
        check_part(Hides)
