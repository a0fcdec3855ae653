"""Satisfaction by hand, and rates that rise from 0 during a run."""

import numpy as np
import pytest

import recloop
from recloop import LoopModel


def test_satisfaction_counts_only_filled_slots_and_halves_the_chance_of_leaving(tiny_world, show):
    leaving = {"kind": "dissatisfied", "rate": 1e-9, "fading": 0.4, "halving": 0.1}
    model = tiny_world([1.0, -1.0], users=3, slate_size=3, leaving=leaving)
    show(model, [0], [0, 1])
    # The shares clicked are 1, 1/2, and 0 for the empty slate.
    assert model.users.satisfaction == pytest.approx([0.7, 0.5, 0.3])
    assert model.recorder.row["mean_satisfaction"] == pytest.approx(0.5) and model.recorder.row["step_clicks"] == 2
    model.users.satisfaction = 0.5
    chance = model.rules.processes["leaving"].chance(model.world)
    assert chance / 1e-9 == pytest.approx([1 / 128, 1 / 32, 1 / 8])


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
