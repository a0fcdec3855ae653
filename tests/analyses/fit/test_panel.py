"""Fits to panels whose truth is known."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recloop
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.estimates import estimate
from recloop.analyses.fit.panel import Panel, error_and_drift
from recloop.analyses.fit.read import read_rows
from recloop.analyses.fit.unknowns import Unknowns

FRIENDS = (np.arange(600)[:, None] + [1, 17, 250]) % 600
SOCIAL = {"users": 600, "steps": 6, "friends": FRIENDS, "social_weight": 0.3, "leaving": False}
TRUTH = {"opinion.alpha": 0.2, "opinion.gamma": 0.1, "opinion.social_weight": 0.3}


def evidence_of(panel, **options):
    return Panel(arrange(read_rows(panel, **options), None)[0])


def estimated(panel, **options):
    return estimate(evidence_of(panel, **options), Unknowns.of("linear", {}))


def assert_recovers(found, truth, widest):
    for key, value in truth.items():
        low, high = found.intervals[key]
        assert abs(found.settings[key] - value) < high - low < widest, key


def test_the_filter_gives_the_joint_normal_density(people):
    panel = people(users=10, steps=4, error=0.1, leaving=False)
    panel.loc[(panel.user == 3) & (panel.step == 1), "opinion"] = np.nan
    point = {"opinion.gamma": 0.2, "anchoring": 0.25, "log_noise": np.log(0.05), "drift_share": 0.2}
    point |= {"prejudice_mean": 0.1, "log_prejudice_variance": np.log(0.3), "opinion.social_weight": 0}
    scores = evidence_of(panel).scores(Unknowns.of("linear", {}), point)
    for user in (0, 3):
        rows = panel[panel.user == user]
        means, loadings = [0.1], [np.eye(4)[0]]  # on the prejudice and three drifts
        for step, stance in enumerate(rows.stance[:-1], 1):
            means.append(0.2 * means[0] + 0.6 * means[-1] + 0.2 * stance)
            loadings.append(0.2 * loadings[0] + 0.6 * loadings[-1] + np.eye(4)[step])
        covariance = loadings @ np.diag([0.3, 0.01, 0.01, 0.01]) @ np.transpose(loadings) + 0.04 * np.eye(4)
        seen = rows.opinion.notna().to_numpy()
        density = stats.multivariate_normal(np.array(means)[seen], covariance[np.ix_(seen, seen)])
        assert scores[user] == pytest.approx(density.logpdf(rows.opinion[seen]), abs=1e-3)


@pytest.mark.parametrize("error", [0, 0.2])
def test_weights_and_the_error_of_measurement_are_recovered(error, people):
    found = estimated(people(error=error, drift=0.02, **SOCIAL))
    assert_recovers(found, TRUTH, 0.15)
    assert error_and_drift(found.point)[0] ** 0.5 == pytest.approx(error, abs=0.015)


def test_a_graph_stands_in_for_what_was_heard(people):
    graph = nx.DiGraph([(user, int(friend)) for user, friends in enumerate(FRIENDS) for friend in friends])
    result = recloop.fit(people(error=0.2, **SOCIAL).drop(columns="heard"), ties=graph, compare=[])
    assert_recovers(result.found, TRUTH, 0.2)
    assert result.trial.gain("linear", "opinions drift at random")[1] > 0


def test_noisy_measurements_of_a_targeted_feed_are_not_taken_for_influence(people):
    """A regression of the change on the gap to the feed finds a pull here, since the feed knows the true opinion."""
    panel = people(users=1500, steps=5, slots=4, gamma=0, error=0.3, leaving=False)
    waves = panel.groupby(["user", "step"]).mean()
    change, gap = -waves.opinion.groupby("user").diff(-1).dropna(), waves.stance - waves.opinion
    assert stats.linregress(gap[change.index], change).slope > 0.1
    assert estimated(panel).intervals["opinion.gamma"][1] < 0.03


def test_two_time_points_give_gamma_and_only_a_product_for_the_ties(people):
    found = estimated(people(error=0.1, **SOCIAL | {"steps": 2}))
    assert_recovers(found, {"opinion.gamma": 0.1}, 0.05)
    assert found.untold.keys() == {"opinion.alpha", "opinion.beta", "opinion.social_weight"}
    assert found.settings["opinion.beta"] * found.settings["opinion.social_weight"] == pytest.approx(0.21, abs=0.05)


def test_a_scale_and_opinions_written_after_the_exposure_change_nothing(people):
    panel = people(users=80, steps=4, error=0.02, leaving=False)[["user", "step", "opinion", "stance"]]
    panel = panel.assign(opinion=panel.opinion.clip(-1, 1), stance=panel.stance.where(panel.step < 3))
    other = panel.assign(opinion=4 + 3 * panel.opinion, stance=panel.groupby("user").stance.shift())
    pd.testing.assert_frame_equal(estimated(other, scale=(1, 7)).table(), estimated(panel).table(), atol=1e-4)
