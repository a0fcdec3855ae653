"""The exposure paper's loop, on MovieLens 100K where it is at hand."""

import numpy as np
import pandas as pd
import pytest

import recloop

METRICS = ["epc", "hit_rate", "epd", "gini", "coverage"]
REFERENCE = {  # means of 10 seeds, from an independent implementation
    "mf": [0.731, 0.877, 0.688, 0.588, 731],
    "pear_mf": [0.642, 0.775, 0.611, 0.717, 91],
    "control": [0.631, 0.777, 0.613, 0.718, 93],
    "propensity_mf": [0.610, 0.687, 0.528, 0.501, 633],
    "explore_mf": [0.702, 0.825, 0.647, 0.566, 1145],
    "explore_pear_mf": [0.588, 0.729, 0.575, 0.693, 769],
}


def test_the_six_arms_come_near_the_reference(real_data):
    results = recloop.run("exposure_loop", report=False, replications=1, **{"catalogue.path": real_data / "ml-100k"})
    assert results.metrics.gini[0] == pytest.approx(0.629, abs=5e-4)
    for arm, measured in results.outcomes.set_index("arm")[METRICS].iterrows():
        between_seeds = 0.015 if "pear" in arm or arm == "control" else 0.006
        np.testing.assert_allclose(measured[:4], REFERENCE[arm][:4], atol=3 * between_seeds, err_msg=arm)
        assert measured.coverage == pytest.approx(REFERENCE[arm][4], rel=0.1)


@pytest.mark.parametrize("world", ["synthetic", "ml-100k"])
@pytest.mark.parametrize(
    ("exposure", "equal"), [("fair", {"kind": "mf"}), ("popularity", {"kind": "pear_mf", "uniform": True})]
)
def test_pear_mf_reduces_exactly(request, world, exposure, equal):
    catalogue = world if world == "synthetic" else {"path": request.getfixturevalue("real_data") / world}
    arms = {
        "pear": {"recommender": "pear_mf"},
        "equal": {"recommender": equal},
        "poisson": {"recommender": "pear_mf", "exposure": "poisson"},
    }
    scenario = {"steps": 2, "catalogue": catalogue, "exposure": exposure, "arms": arms}
    outcomes = recloop.run(scenario, report=False, jobs=1, **{"recommender.epochs": 20}).outcomes.set_index("arm")
    assert outcomes.loc["pear"].equals(outcomes.loc["equal"])
    assert not outcomes.loc["pear"].equals(outcomes.loc["poisson"])


def test_gaps_in_the_ids_new_names_and_the_order_of_rows_change_nothing(tmp_path):
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((30, 40)) < 0.3)
    plain = pd.DataFrame({"user": user, "item": item, "rating": rng.integers(1, 6, len(user))})
    renamed = plain.assign(user=[f"u{number}" for number in user], item=item**2 + 7).sample(frac=1, random_state=0)
    results = []
    for name, ratings in (("plain.csv", plain), ("renamed.csv", renamed)):
        ratings.to_csv(tmp_path / name, index=False)
        results.append(recloop.run({"steps": 2, "catalogue.path": tmp_path / name}, report=False))
    assert results[0].metrics.equals(results[1].metrics)
    assert results[1].users.user.tolist() == [f"u{number}" for number in range(30)]
    assert results[1].users.opinion.isna().all()
