"""Settings that rise from 0 during a run."""

import numpy as np

import recloop
from recloop import LoopModel


def test_people_begin_to_join_and_then_to_leave():
    changes = [{"step": 2, "joining.rate": 30}, {"step": 4, "joining.rate": 0, "leaving.rate": 1}]
    study = {"seed": 5, "steps": 6, "users.count": 10, "changes": changes}
    scheduled = recloop.run(study, jobs=1, report=False).metrics.active_users.tolist()
    assert scheduled[:3] == [10] * 3 and 10 < scheduled[3] < scheduled[4] and scheduled[5:] == [0, 0]

    model = LoopModel(seed=5, users={"count": 10})
    model.step(), model.step()
    assert "active_users" not in model.datacollector.model_vars
    model.change({"joining.rate": 30})
    model.step()
    rows = model.datacollector.get_model_vars_dataframe()
    np.testing.assert_array_equal(rows.active_users, [np.nan] * 3 + [scheduled[3]])


def test_a_supply_begins_without_all_items_going_at_once(finished, small_world):
    changes = [{"step": 2, "catalogue.lifetime": 10}, {"step": 4, "catalogue.arrivals": 9}]
    model = finished(small_world, changes=changes)
    assert model.datacollector.model_vars["live_items"] == [90, 90, 90, 81, 72, 72, 72]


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
