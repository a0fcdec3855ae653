"""Fits to panels whose truth is known."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recloop
from recloop.analyses.fit import kalman
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.estimates import estimate
from recloop.analyses.fit.panel import Panel, error_and_drift
from recloop.analyses.fit.read import read_rows
from recloop.analyses.fit.transition import Transition
from recloop.analyses.fit.unknowns import Unknowns
from recloop.analyses.fit.waves import waves_of

COLUMNS = ("opinion", "stance")
FRIENDS = (np.arange(600)[:, None] + [1, 17, 250]) % 600
SOCIAL = {"users": 600, "steps": 6, "friends": FRIENDS, "social_weight": 0.3, "leaving": False}
TRUTH = {"opinion.alpha": 0.2, "opinion.gamma": 0.1, "opinion.social_weight": 0.3}


def likelihood_of(panel, **options):
    return Panel(arrange(read_rows(panel, **options), None)[0])


def estimated(panel, **options):
    return estimate(likelihood_of(panel, **options), Unknowns.of("linear", {}))


def assert_recovers(found, truth, widest):
    for key, value in truth.items():
        low, high = found.intervals[key]
        assert abs(found.settings[key] - value) < high - low < widest, key


def test_the_filter_gives_the_normal_density_of_the_answers(people):
    """Of each answer given the earlier ones and the exposures so far, here from one joint covariance matrix."""
    panel = people(users=200, steps=3, error=0.1, graded=True, leaving=False)
    answers, stances = (panel.pivot(index="user", columns="step", values=name).to_numpy() for name in COLUMNS)
    point = {"opinion.gamma": 0.2, "anchoring": 0.25, "log_noise": np.log(0.05), "drift_share": 0.2}
    point |= {"log_prejudice_variance": np.log(0.3), "earlier_drift": 0.02, "earlier_pull_of_feed": 0.25}
    point |= {"feed_by_prejudice": 0.1, "feed_by_opinion": 0.2, "opinion.social_weight": 0}

    # Each quantity is a known part plus loadings on 3 lasting sources, and on each wave's noise, error and drift.
    source = np.eye(12)
    offset_variance = max(np.cov(stances[:, :2].T)[0, 1] - 0.3**2 * 0.3 - 0.2**2 * 0.02, 0)
    variances = np.array([0.3, 0.02, offset_variance, *[0, 0.04, 0.01] * 3])
    opinion = source[0] + source[1] + 0.25 * (0.3 * source[0] + source[2] - source[0])
    known = np.zeros(200)
    earlier = np.empty((0, 12))
    residuals = np.empty((200, 0))
    expected = np.zeros(200)

    def given_earlier(loadings, values):
        weights = np.linalg.solve(earlier * variances @ earlier.T, earlier * variances @ loadings)
        return values - residuals @ weights, (loadings - weights @ earlier) ** 2 @ variances

    for wave in range(3):
        feed = 0.1 * source[0] + 0.2 * opinion + source[2] + source[3 + 3 * wave]
        values = stances[:, wave] - 0.2 * known
        innovation, variance = given_earlier(feed, values - values.mean())
        variances[3 + 3 * wave] = max(innovation.var() - variance, 0.01 * innovation.var())
        earlier = np.vstack([earlier, feed])
        residuals = np.column_stack([residuals, values - values.mean()])
        answer = opinion + source[4 + 3 * wave]
        values = answers[:, wave] - known
        innovation, variance = given_earlier(answer, values - values.mean())
        expected += stats.norm.logpdf(innovation, scale=variance**0.5)
        earlier = np.vstack([earlier, answer])
        residuals = np.column_stack([residuals, values - values.mean()])
        opinion = 0.2 * source[0] + 0.6 * opinion + source[5 + 3 * wave]
        known = 0.6 * known + 0.2 * stances[:, wave]
    assert likelihood_of(panel).log_by_user(Unknowns.of("linear", {}), point) == pytest.approx(expected, abs=1e-3)


def test_a_missing_answer_tells_nothing_and_the_others_share_a_shift():
    mean = np.zeros((2, 3))
    covariance = np.ones((2, 2, 3))
    answers = np.array([0.1, 0.5, np.nan])
    innovation, variance = kalman.update(mean, covariance, np.array([0.0, 1.0]), answers, 1.0, 1, np.ones(3))
    assert np.array([innovation, variance]) == pytest.approx(np.array([[-0.2, 0.2, 0], [2, 2, 2]]))
    assert mean == pytest.approx(np.array([[-0.1, 0.1, 0], [0.2, 0.4, 0.3]]))
    assert covariance[1, 1].tolist() == [0.5, 0.5, 1]


@pytest.mark.parametrize("kind", ["linear", "backfire"])
def test_the_compiled_rule_is_the_model_s_own(kind, people):
    panel = people(error=0.1, slots=2, **SOCIAL | {"steps": 2})
    wave = waves_of(next(likelihood_of(panel).rows.blocks(600))[1], None)[0]
    rule = Unknowns.of(kind, {}).parts({"opinion.gamma": 0.2, "anchoring": 0.25})[0]
    own = type("Own", (type(rule),), {"__module__": __name__})(**rule.as_table() | {"kind": "own"})
    mean = np.random.default_rng(0).uniform(-1.1, 1.1, (2, 600))
    assert Transition(rule)(wave, mean) == pytest.approx(Transition(own)(wave, mean), abs=1e-5)


def test_a_feed_that_follows_drifting_opinions_is_not_taken_for_influence():
    rng = np.random.default_rng(0)
    opinion = rng.normal(0, 0.3, (1500, 1)) + rng.normal(0.04, 0.12, (1500, 5)).cumsum(axis=1)
    user, step = np.indices(opinion.shape)
    answer = opinion + rng.normal(0, 0.25, opinion.shape)
    stance = np.clip(0.8 * opinion + rng.normal(0, 0.2, opinion.shape), -1, 1)
    columns = {"user": user, "step": step, "opinion": answer, "stance": stance}
    panel = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    assert not estimated(panel.sample(frac=0.85, random_state=0)).influence


def test_a_panel_without_exposure_gives_its_error(people):
    result = recloop.fit(people(gamma=0, steps=4, error=0.2)[["user", "step", "opinion"]], compare=[])
    assert not result.influence and "opinion.gamma" in result.untold
    assert "cannot tell" in result.findings()[0]
    assert error_and_drift(result.found.point)[0] ** 0.5 == pytest.approx(0.2, abs=0.025)


@pytest.mark.parametrize("name", ["{}_{}", "{} T{}", "W{1}.{0}"])
def test_a_column_for_each_wave_is_read_like_a_row_for_each(name, people):
    long = people(users=12, steps=11, error=0.01, leaving=False)[["user", "step", *COLUMNS]]
    long.loc[long.step == 10, "stance"] = np.nan
    wide = long.pivot(index="user", columns="step").dropna(axis=1)
    wide.columns = [name.format(*column) for column in wide.columns]
    ours, theirs = (arrange(read_rows(table), None)[0] for table in (wide.reset_index(), long))
    np.testing.assert_equal([ours.step, ours.columns], [theirs.step, theirs.columns])


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        ("step opinion_1 opinion_2", "questions rather than waves"),
        ("opinion_1_1 opinion_1_2", "cannot tell the wave"),
        ("opinion_1 opinion_w1", "the same wave"),
        ("before after", "one row for each person and wave"),
    ],
)
def test_doubtful_waves_get_advice(names, advice):
    with pytest.raises(recloop.InputError, match=advice):
        read_rows(pd.DataFrame({"user": range(12)} | dict.fromkeys(names.split(), 0.5)))


@pytest.mark.parametrize("error", [0, 0.2])
def test_weights_and_the_error_of_measurement_are_recovered(error, people):
    found = estimated(people(error=error, drift=0.02, **SOCIAL))
    assert_recovers(found, TRUTH, 0.4)
    assert_recovers(found, {"opinion.gamma": 0.1}, 0.1)
    assert error_and_drift(found.point)[0] ** 0.5 == pytest.approx(error, abs=0.015)


def test_a_graph_stands_in_for_what_was_heard(people):
    graph = nx.DiGraph([(user, int(friend)) for user, friends in enumerate(FRIENDS) for friend in friends])
    result = recloop.fit(people(error=0.2, **SOCIAL).drop(columns="heard"), ties=graph, compare=[])
    assert_recovers(result.found, TRUTH, 0.4)
    assert result.validation.gain("linear", "opinions drift at random")[1] > 0


def test_noisy_measurements_of_a_targeted_feed_are_not_taken_for_influence(people):
    """A regression of the change on the gap to the feed finds a pull here, since the feed knows the true opinion."""
    panel = people(users=1500, steps=5, slots=4, gamma=0, error=0.3, leaving=False)
    waves = panel.groupby(["user", "step"]).mean()
    change, gap = -waves.opinion.groupby("user").diff(-1).dropna(), waves.stance - waves.opinion
    assert stats.linregress(gap[change.index], change).slope > 0.1
    found = estimated(panel)
    assert not found.influence and found.intervals["opinion.gamma"][1] < 0.05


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
