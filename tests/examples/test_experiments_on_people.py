"""The analyses of experiments on people: against closed forms, and against values found without them."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "people"


@pytest.fixture
def analysis(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return import_module


def test_becker(analysis, real_data):
    becker = analysis("becker")
    weights, errors = becker.first_revision(becker.read(real_data / "human"))
    assert weights.loc["neighbours"].tolist() == pytest.approx([0.49, 0.44, 0.53], abs=0.02)
    assert errors.rmse.tolist() == pytest.approx([0.67, 0.86], abs=0.005)


def test_liu_s_gamma_inverts_the_linear_rule(analysis):
    beta = 1 - 0.15 - 0.05
    assert analysis("liu").implied_gamma(0.05 * 0.5 * (1 - beta**4) / (1 - beta)) == pytest.approx(0.05, abs=2e-4)


def test_liu(analysis, real_data):
    liu = analysis("liu")
    groups = liu.effects(real_data / "human")
    assert (groups.effect / 2).tolist() == pytest.approx([-0.004, -0.002, 0.044, 0.031], abs=0.002)
    assert liu.common_effect(groups)[2] < 0.001


def test_bail(analysis, real_data):
    bail = analysis("bail")
    people = bail.read(real_data / "human")
    assert (3 * bail.effects(people).effect[["Dem", "Rep"]]).tolist() == pytest.approx([0.029, 0.092], abs=0.001)
    fits = bail.compare_rules(people, {"Dem": 1.0, "Rep": -1.0}, thresholds=[0.0], strengths=[1.0])
    assert fits.gamma["linear"] == 0 < fits.Rep["backfire, best"]


def test_musiclab_without_position_bias_follows_appeal(analysis):
    appeal = np.array([0.4, 0.3, 0.2, 0.1])
    downloads = analysis("musiclab").simulate(appeal, 0.0, 1000, seed=0)
    assert downloads / downloads.sum() == pytest.approx(appeal, abs=4 * np.sqrt(0.24 / 1000))


def test_musiclab(analysis, real_data):
    musiclab = analysis("musiclab")
    worlds, appeal = musiclab.read(real_data / "human", 2)
    assert (musiclab.describe(worlds, appeal).gini, musiclab.gini(appeal)) == pytest.approx((0.50, 0.19), abs=0.005)


def test_coat(analysis, real_data):
    coat = analysis("coat")
    errors = coat.compare(*coat.read(real_data / "coat"), penalty=0.3, seeds=1)["mae", ""]
    assert errors.between(0.8, 0.92).all()  # the paper has 0.86 with weights, and 0.92 without


def test_movielens_s_last_fifth_is_predicted(analysis, real_data):
    held_out = analysis("held_out")
    found = held_out.checked(held_out.model_of(real_data, "MovieLens 100K"))
    assert [found["user's mean"], found["popularity"]] == pytest.approx([1.14, 0.81], abs=0.01)
    assert found["holds"]


def test_a_random_sample_gives_coat_s_order_and_click_rate(analysis, real_data):
    order = analysis("coat_order")
    found = order.verdicts(order.trials(*order.read(real_data / "coat"), seeds=1))
    assert found.loc["with a sample, 10 replications", ["order holds", "rate holds"]].all()
    assert not found.loc["quintiles", "rate holds"]
