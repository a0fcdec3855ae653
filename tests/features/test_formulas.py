"""The formulas of docs/reference/living.md, each against a calculation by hand."""

import numpy as np
import pytest

import recloop
from recloop import LoopModel


class Obliging(recloop.Response):
    """Clicks on every item whose stance is not negative."""

    def click_chance(self, shown):
        return 1.0 * (shown.stance >= 0)


def world(stances, users=4, slate_size=2, **settings):
    catalogue = {"kind": "synthetic", "items": len(stances), "stance": stances, "warm_up": 0, "rank": 2}
    plain = {"seed": 0, "users.count": users, "recommender": "random", "show_again": True, "response": Obliging}
    return LoopModel(plain | {"catalogue": catalogue, "slate_size": slate_size}, **settings)


def show(model, *slates):
    """One step, in which the first users are shown these slates, and the others nothing."""
    model.begin_step()
    given = np.full((len(model.users), model.config.slate_size), -1)
    for user, slate in enumerate(slates):
        given[user, : len(slate)] = slate
    model.platform.show(given)
    model.step()


def with_creator(**creators):
    """One creator at stance 0 and place (2, 0), who publishes only what `publish` adds. Item 0 is nobody's."""
    model = world([0.0], creators={"count": 1, "rate": 0, "stance": 0, "speed": 0.5} | creators)
    model.rules.processes["creators"]._centre = np.zeros(2)
    creator = model.world.populations["creators"]
    creator.place = [[2, 0]]
    return model, creator


def publish(model, stance, place=(2, 0)):
    return int(model.world.add("items", stance=stance, creator=0, traits=[*place, 0])[0])


def test_success_is_clicks_divided_by_age():
    model, creator = with_creator()
    old = publish(model, 0.2)
    show(model, [old], [old], [old])
    assert creator.stance == [0]  # a lone item is its creator's average
    new = publish(model, 0.8)
    show(model, [new], [new])
    # 3 clicks in two steps are less than 2 in one.
    assert creator.stance == pytest.approx([0.4])


def test_an_item_guides_by_how_far_it_beats_the_average():
    model, creator = with_creator()
    best, good, *_ = (publish(model, stance) for stance in (0.9, 0.3, 0.1, 0.1))
    show(model, [best, good], [best, good], [best, 0], [best, 0])
    # Successes of 4, 2, 0 and 0 average 1.5.
    assert creator.stance == pytest.approx([0.5 * (2.5 * 0.9 + 0.5 * 0.3) / 3])


@pytest.mark.parametrize(("memory", "stance"), [(1, 0), (2, 0.1)])
def test_an_item_is_recent_for_memory_steps(memory, stance):
    model, creator = with_creator(memory=memory)
    old = publish(model, 0.2)
    show(model, [old])
    publish(model, 0.8)
    show(model)
    assert creator.stance == pytest.approx([stance])


def test_an_imitator_takes_the_nearest_of_the_hits_and_its_place_keeps_its_distance():
    model, creator = with_creator(kind="imitates", hits=2)
    far, near, nearest = publish(model, 0.9), publish(model, 0.6, place=(1, 4)), publish(model, 0.1)
    show(model, [far, near], [far, near], [far, nearest])
    assert creator.stance == pytest.approx([0.3])
    # Halfway is (1.5, 2), of length 2.5.
    assert creator.place[0] == pytest.approx([1.2, 1.6])


def test_an_items_factors_blend_its_creators_place_with_a_random_items():
    def published(variety):
        model = world([0.0, 0.0], creators={"kind": "fixed", "count": 1, "rate": 1, "variety": variety})
        centre = model.catalogue.traits[:, :2].mean(axis=0)
        model.step()
        place = model.world.populations["creators"].place[0]
        return model.catalogue.traits[2, :2] - centre, place - centre, model.catalogue.traits[2, 2]

    (drawn, place, quality), (blend, _, same_quality) = published(1), published(0.6)
    assert blend == pytest.approx(0.8 * place + 0.6 * drawn, abs=1e-6) and quality == same_quality


def test_an_audience_fades_and_a_creator_quits_after_patience_lean_steps_running():
    model, creator = with_creator(floor=0.19, patience=2)
    item = publish(model, 0.5)
    audiences = []
    for clicks in (0, 2, 0):
        show(model, *[[item]] * clicks)
        audiences += creator.audience.tolist()
    assert audiences == pytest.approx([0, 0.2, 0.18])
    show(model)
    assert model.recorder.row["active_creators"] == 0 and model.recorder.row["live_items"] == 2


def test_the_gini_of_audiences_and_the_moments_of_supply():
    model = world([1.0, 0.0], creators={"kind": "fixed", "count": 2, "rate": 0})
    first, second = model.world.add("items", 2, stance=[0.5, 0.5], creator=[0, 1])
    show(model, [first, second], [first], [first])
    row = model.recorder.row
    assert row["audience_gini"] == pytest.approx((3 - 1) / (2 * (3 + 1)))
    assert (row["supply_mean"], row["supply_variance"]) == pytest.approx((0.5, 0.125))


def test_satisfaction_counts_only_filled_slots_and_halves_the_chance_of_leaving():
    leaving = {"kind": "dissatisfied", "rate": 1e-9, "fading": 0.4, "halving": 0.1}
    model = world([1.0, -1.0], users=3, slate_size=3, leaving=leaving)
    show(model, [0], [0, 1])
    # The shares clicked are 1, 1/2, and 0 for the empty slate.
    assert model.users.satisfaction == pytest.approx([0.7, 0.5, 0.3])
    assert model.recorder.row["mean_satisfaction"] == pytest.approx(0.5) and model.recorder.row["step_clicks"] == 2
    model.users.satisfaction = 0.5
    chance = model.rules.processes["leaving"].chance(model.world)
    assert chance / 1e-9 == pytest.approx([1 / 128, 1 / 32, 1 / 8])


def test_boredom_fades_and_is_averaged_over_filled_slots():
    model = world([1.0, 1.0, 0.0, 1.0], users=1, slate_size=3, boredom={"strength": 0.36, "fading": 0.75})
    show(model, [0, 1])
    show(model)
    show(model, [3, 2])
    # Two clicks have faded to half a click, and √0.64 is 0.8. The neutral item bores nobody.
    assert model.world.chance[0, :2] == pytest.approx([0.8, 1])
    assert model.recorder.row["mean_boredom"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("kind", "stance", "direction"),
    [
        ("toward_clicks", 1, (1 + 0.5 * 0.6, 0.5 * 0.8)),
        ("toward_clicks", -1, (1, 0)),
        ("biased_assimilation", -1, (1 + 0.5 * 0.6 * 0.6, 0.5 * 0.6 * 0.8)),
    ],
)
def test_one_item_turns_a_taste_and_an_empty_slot_does_not(kind, stance, direction):
    model = world([stance], users=1, drift={"kind": kind, "rate": 0.5})
    model.users.taste = [[2, 0, 0.7]]
    model.catalogue.traits = [[3, 4, 1]]
    show(model, [0])
    assert model.users.taste[0] == pytest.approx([*(2 * np.array(direction) / np.hypot(*direction)), 0.7])
