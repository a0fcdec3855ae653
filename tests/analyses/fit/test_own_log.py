"""A run's own log, and the base rate that lets a scenario click as rarely as real people do."""

import numpy as np
import pandas as pd
import pytest

import recloop


@pytest.mark.parametrize("catalogue", [{"kind": "two_sides"}, {"kind": "synthetic", "items": 400, "warm_up": 0}])
def test_a_neutral_user_clicks_at_the_base_rate(catalogue, finished):
    still = {"users": {"count": 4000, "prejudice": 0.0}, "opinion": {"gamma": 0}, "recommender": "random"}
    model = finished(still, steps=20, slate_size=1, seed=0, catalogue=catalogue, response={"base_rate": 0.02})
    assert model.users.ctr().mean() == pytest.approx(0.02, abs=4 * np.sqrt(0.02 / 80_000))


def test_the_log_adds_up_to_the_run_and_changes_nothing(small_world):
    logged, plain = (recloop.run(small_world, jobs=1, report=False, **{"record.log": log}) for log in (True, False))
    log = logged.log
    assert list(log.columns) == ["arm", "replication", "user", "step", "slot", "item", "stance", "clicked"]
    assert (set(log.step), set(log.slot)) == (set(range(6)), {1, 2, 3})
    np.testing.assert_allclose(log.groupby("user").clicked.mean(), logged.users.ctr, rtol=1e-6)
    np.testing.assert_array_equal(log.stance, logged.items.stance[log.item])
    np.testing.assert_array_equal(np.bincount(log.item, minlength=90), logged.items.shown)
    pd.testing.assert_frame_equal(logged.users, plain.users)
    assert not plain.has("log")
