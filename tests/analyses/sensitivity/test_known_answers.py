import tomllib

import numpy as np
import pytest
from scipy.optimize import brentq

import recloop
from recloop import theory

ERROR = 0.01  # of a difference of two click rates, each over 10,000 items: at most √(2 · 0.25 / 10,000)
STOP = 1 / 32


def only_row(table):
    assert len(table) == 1
    return table.iloc[0]


def test_a_planted_assumption_tips_where_it_was_planted_and_an_idle_one_never(planted_study):
    tip, matters = only_row(planted_study.tipping), only_row(planted_study.robustness).matters
    assert (tip.arm, tip.metric, tip.assumption, tip.finding) == ("plus", "ctr", "response.lever", "higher")
    edge = 0.6 - 2 * matters
    assert edge - 2 * ERROR <= tip.value <= edge + 2 * ERROR + 2 * STOP
    assert tip.difference <= matters


def test_the_shares_are_those_of_the_planted_range(planted_study):
    row = only_row(planted_study.robustness)
    unclear = 2 * max(row.noise, row.matters)  # of the lever's range, on each side of 0.6
    assert unclear < 0.05
    assert row.share_higher == pytest.approx(0.6 - unclear, abs=2 / 64)
    assert row.share_lower == pytest.approx(0.4 - unclear, abs=2 / 64)
    assert row.share_higher_low < 0.6 - unclear < row.share_higher_high
    assert row.share_higher + row.share_lower + row.share_neither == 1
    assert row.verdict == "depends"
    ranks = planted_study.ranks.set_index("arm")
    assert ranks.share_highest.to_dict() == pytest.approx({"plus": 0.6, "random": 0.4}, abs=2 / 64)


def test_the_planted_assumption_is_the_driver_and_the_idle_one_is_like_the_dummy(planted_study):
    drivers = planted_study.drivers.set_index("assumption")
    assert drivers.importance["response.lever"] > 0.95
    assert max(drivers.importance[["response.idle", "dummy"]]) < 0.02
    assert drivers.index[drivers.stands_out].tolist() == ["response.lever"]


def test_the_written_world_does_reverse_the_finding(planted_study):
    (scenario,) = planted_study.folder.glob("reversals/*.toml")
    lever = tomllib.loads(scenario.read_text())["response"]["lever"]
    assert 0.6 < lever <= 0.75  # the nearest value beyond 0.6 that is always run
    summary = recloop.run(scenario, jobs=1, report=False).summary.set_index("arm")
    assert summary.difference["plus"] == pytest.approx((0.6 - lever) / 2, abs=2 * ERROR)
    assert summary.difference["plus"] < 0


def test_drivers_that_act_only_together_are_seen(planted, parts, tested):
    drivers = tested(planted, worlds=64, response=f"{parts}:Crossed").drivers.set_index("assumption")
    assert set(drivers.index[drivers.stands_out]) == {"response.first", "response.second"}


def test_identical_arms_differ_in_no_world(tested):
    scenario = {"steps": 4, "users": {"count": 50}, "record": {"metrics": ["ctr", "opinion_variance"]}}
    study = tested(scenario | {"arms": {"one": {}, "same": {}}}, worlds=8)
    assert study.robustness.verdict.tolist() == ["no difference"] * 2
    assert study.robustness.share_neither.tolist() == [1, 1]
    assert study.tipping.empty
    assert not study.drivers.importance.any()
    assert study.ranks.share_highest.tolist() == [0.5] * 4


def test_chance_alone_is_seldom_called_a_difference_and_has_no_driver(planted, tested):
    arms = {"one": {"recommender": "random"}, "reseeded": {"recommender": "random", "seed": 1}}
    study = tested(planted | {"arms": arms, "users": {"count": 100}}, worlds=64, **{"sensitivity.matters.ctr": 0})
    row = only_row(study.robustness)
    assert row.noise == pytest.approx(2 * np.sqrt(2 * 0.25 / 200 / 3), rel=3 / np.sqrt(2 * 128))
    assert row.share_higher + row.share_lower <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / 64)
    assert (row.finding, row.verdict) == ("neither", "no difference")
    assert not study.drivers.stands_out.any()


def test_a_gain_counts_however_small_the_world_s_rates(planted, parts, tested):
    """The gain is half the click rate in every world: 0.004 at the least, under 2% of the scenario's own rate."""
    ranges = {"others": "fixed", "response.rate": {"low": 0.008, "high": 0.5, "log": True}}
    scenario = planted | {"users": {"count": 100_000}, "response": f"{parts}:Scaled", "sensitivity": ranges}
    study = tested(scenario, worlds=8)
    assert only_row(study.robustness).share_higher == 1
    assert study.tipping.empty
    assert study.ranks.share_highest.tolist() == [0, 1]


def test_tipping_points_and_shares_follow_the_opinion_paper_s_closed_form(tested):
    """At prejudice 1 all are locked in to +, and the mean opinion is above random's by equation 22."""
    matters, ranges = 0.3, {"opinion.alpha": (0.1, 0.5), "opinion.gamma": (0.01, 0.3)}
    scenario = {
        "steps": 60,
        "users": {"count": 4000, "prejudice": 1.0},
        "record": {"metrics": ["opinion_mean"]},
        "arms": {"random": {"recommender": "random"}, "greedy": {"recommender": "epsilon_greedy"}},
        "sensitivity": {"others": "fixed", "matters": {"opinion_mean": matters}, **ranges},
    }

    def excess(alpha=0.15, gamma=0.15):
        return theory.opinion_distortion(alpha, gamma, epsilon=0.05, majority=1) - matters

    study = tested(scenario, worlds=32)
    tips = study.tipping.set_index("assumption").value
    assert len(tips) == 2
    for key, (low, high) in ranges.items():
        edge = brentq(lambda value, key=key: excess(**{key.removeprefix("opinion."): value}), low, high)
        assert tips[key] == pytest.approx(edge, abs=2 * STOP * (high - low))

    worlds = study.worlds.query("arm == 'greedy'")
    expected = excess(worlds["opinion.alpha"], worlds["opinion.gamma"])
    error = 3 * np.sqrt(2 * 0.1 / 4000)  # opinions have a variance below 0.1
    row = only_row(study.robustness)
    assert np.mean(expected > error) <= row.share_higher <= np.mean(expected > -error)
    assert row.share_lower == 0
