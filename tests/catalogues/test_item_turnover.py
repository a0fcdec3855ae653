"""Items that arrive and retire."""

import numpy as np
import pytest
from scipy import stats

from recloop import LoopModel
from recloop.model.result_tables import tables_of

WORLD = {"seed": 1, "steps": 24, "users.count": 30, "recommender": "random", "catalogue.kind": "synthetic"}


def world(items=40, **settings):
    return LoopModel(WORLD | {"catalogue.items": items, "catalogue.warm_up": 10}, **settings)


def test_a_steady_supply_keeps_the_number_of_items_and_each_lives_its_lifetime():
    model = world(catalogue={"arrivals": 4, "lifetime": 10})
    while model.running:
        model.step()
        assert len(model.catalogue) == 40
    items = tables_of(model)["items"].to_pandas()
    starting, new = items[:40], items[40:]
    assert starting.left.value_counts().to_dict() == dict.fromkeys(range(10), 4)
    assert new.joined.tolist() == np.repeat(range(24), 4).tolist()
    assert (new.left - new.joined).dropna().tolist() == [10] * 56
    assert not new.starting_ratings.any()
    assert items.shown.sum() == 24 * 30 * 5


@pytest.mark.parametrize(("rate", "total"), [(0.1, 2), (0.5, 12), (1.25, 30)])
def test_part_of_an_item_is_carried_to_the_next_step(rate, total):
    model = world(catalogue={"arrivals": rate})
    model.run_model()
    assert len(model.catalogue) == 40 + total


def test_the_share_that_retires_unseen_is_that_of_a_random_feed():
    model = world(600, steps=30, slate_size=4, catalogue={"arrivals": 200, "lifetime": 3, "warm_up": 0})
    model.run_model()
    new = tables_of(model)["items"].to_pandas()[600:].dropna(subset="left")
    assert model.recorder.row["retired_unseen"] == (new.shown == 0).mean()
    # An item that nobody has been shown is open to all. Others may be barred to those who clicked, but few are.
    assert stats.binomtest(int((new.shown == 0).sum()), len(new), (1 - 4 / 600) ** (30 * 3)).pvalue > 1e-3


def test_first_showings_reach_the_items_that_popularity_never_shows():
    supply = {"catalogue": {"arrivals": 2, "lifetime": 150, "warm_up": 100}, "steps": 8, "users.count": 100}
    alone = world(300, recommender="popularity", **supply)
    helped = world(300, recommender={"kind": "first_showings", "inner": "popularity", "showings": 5}, **supply)
    for model in (alone, helped):
        model.run_model()
    new = (alone.catalogue.serial >= 300) & (alone.catalogue.joined < 4)
    assert not alone.world.history.times_shown[new].any()
    assert (helped.world.history.times_shown[new] >= 5).all()
    assert helped.feedback.filled.all()
