"""Creators' formulas by hand, and creators who come during a run."""

import numpy as np
import pytest

from recloop import LoopModel


@pytest.fixture
def with_creator(tiny_world):
    def call(**creators):
        """One creator at stance 0 and place (2, 0), who publishes only what `publish` adds. Item 0 is nobody's."""
        model = tiny_world([0.0], creators={"count": 1, "rate": 0, "stance": 0, "speed": 0.5} | creators)
        model.rules.processes["creators"]._centre = np.zeros(2)
        creator = model.world.populations["creators"]
        creator.place = [[2, 0]]
        return model, creator

    return call


def publish(model, stance, place=(2, 0)):
    return int(model.world.add("items", stance=stance, creator=0, traits=[*place, 0])[0])


def test_success_is_clicks_divided_by_age(with_creator, show):
    model, creator = with_creator()
    old = publish(model, 0.2)
    show(model, [old], [old], [old])
    assert creator.stance == [0]  # a lone item is its creator's average
    new = publish(model, 0.8)
    show(model, [new], [new])
    # 3 clicks in two steps are less than 2 in one.
    assert creator.stance == pytest.approx([0.4])


def test_an_item_guides_by_how_far_it_beats_the_average(with_creator, show):
    model, creator = with_creator()
    best, good, *_ = (publish(model, stance) for stance in (0.9, 0.3, 0.1, 0.1))
    show(model, [best, good], [best, good], [best, 0], [best, 0])
    # Successes of 4, 2, 0 and 0 average 1.5.
    assert creator.stance == pytest.approx([0.5 * (2.5 * 0.9 + 0.5 * 0.3) / 3])


@pytest.mark.parametrize(("memory", "stance"), [(1, 0), (2, 0.1)])
def test_an_item_is_recent_for_memory_steps(with_creator, show, memory, stance):
    model, creator = with_creator(memory=memory)
    old = publish(model, 0.2)
    show(model, [old])
    publish(model, 0.8)
    show(model)
    assert creator.stance == pytest.approx([stance])


def test_an_imitator_takes_the_nearest_of_the_hits_and_its_place_keeps_its_distance(with_creator, show):
    model, creator = with_creator(kind="imitates", hits=2)
    far, near, nearest = publish(model, 0.9), publish(model, 0.6, place=(1, 4)), publish(model, 0.1)
    show(model, [far, near], [far, near], [far, nearest])
    assert creator.stance == pytest.approx([0.3])
    # Halfway is (1.5, 2), of length 2.5.
    assert creator.place[0] == pytest.approx([1.2, 1.6])


def test_an_items_factors_blend_its_creators_place_with_a_random_items(tiny_world):
    def published(variety):
        model = tiny_world([0.0, 0.0], creators={"kind": "fixed", "count": 1, "rate": 1, "variety": variety})
        centre = model.catalogue.traits[:, :2].mean(axis=0)
        model.step()
        place = model.world.populations["creators"].place[0]
        return model.catalogue.traits[2, :2] - centre, place - centre, model.catalogue.traits[2, 2]

    (drawn, place, quality), (blend, _, same_quality) = published(1), published(0.6)
    assert blend == pytest.approx(0.8 * place + 0.6 * drawn, abs=1e-6) and quality == same_quality


def test_an_audience_fades_and_a_creator_quits_after_patience_lean_steps_running(with_creator, show):
    model, creator = with_creator(floor=0.19, patience=2)
    item = publish(model, 0.5)
    audiences = []
    for clicks in (0, 2, 0):
        show(model, *[[item]] * clicks)
        audiences += creator.audience.tolist()
    assert audiences == pytest.approx([0, 0.2, 0.18])
    show(model)
    assert model.recorder.row["active_creators"] == 0 and model.recorder.row["live_items"] == 2


def test_the_gini_of_audiences_and_the_moments_of_supply(tiny_world, show):
    model = tiny_world([1.0, 0.0], creators={"kind": "fixed", "count": 2, "rate": 0})
    first, second = model.world.add("items", 2, stance=[0.5, 0.5], creator=[0, 1])
    show(model, [first, second], [first], [first])
    row = model.recorder.row
    assert row["audience_gini"] == pytest.approx((3 - 1) / (2 * (3 + 1)))
    assert (row["supply_mean"], row["supply_variance"]) == pytest.approx((0.5, 0.125))


def test_creators_come_change_their_kind_and_go(finished, small_world):
    in_turn = [{"count": 5}, {"kind": "fixed"}, {"count": 7}, {"count": 0}]
    changes = [{"step": step, "creators": change} for step, change in enumerate(in_turn, 1)]
    model = finished(small_world, changes=changes, **{"record.twin": True})
    assert model.datacollector.model_vars["active_creators"][2:] == [5, 5, 7, 0, 0]
    assert model.twin.world.populations["creators"].ever == 7


def test_creators_bring_opinions_to_a_neutral_catalogue_also_if_they_come_later():
    world = {"seed": 0, "users.count": 5, "catalogue": {"kind": "synthetic", "items": 9, "stance": 0}}
    assert "opinion_variance" not in LoopModel(world).recorder.row
    assert LoopModel(world, creators={"count": 2}).recorder.has_opinions
    later = LoopModel(world, changes=[{"step": 1, "creators.count": 2}], recommender="random")
    later.run_model()
    assert later.recorder.has_opinions and later.recorder.row["opinion_variance"] > 0
