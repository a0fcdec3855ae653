"""The opinion paper's loop against exact values, closed forms and an independent per-agent model."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.per_agent import PerAgentLoop

# Exact expectations, summed over every possible history:
# α, β, γ, ε, prejudice, steps; opinion, its square, average opinion, ctr, P(average stance > 0).
EXACT = [
    (0.15, 0.7, 0.15, 0.05, 0.3, 3, 0.23891250, 0.07853012, 0.25950000, 0.48379694, 0.62487500),
    (0.15, 0.7, 0.15, 0.05, 0.3, 11, 0.32569211, 0.25559631, 0.27909377, 0.60535388, 0.70164447),
    (0.15, 0.7, 0.15, 0.5, 0.3, 11, 0.15296599, 0.06744770, 0.19455576, 0.49318182, 0.50000000),
    (0.2, 0.7, 0.1, 0.05, 0.0, 11, 0.00000000, 0.07757232, 0.00000000, 0.55207681, 0.50000000),
    (0.2, 0.7, 0.1, 0.0, 0.33, 11, 0.36860988, 0.20903025, 0.32451442, 0.61014308, 0.73325836),
    (0.0, 0.5, 0.5, 0.1, -0.6, 11, -0.38457363, 0.74701588, -0.35363591, 0.66446930, 0.25971550),
    (0.5, 0.5, 0.0, 0.05, 0.8, 11, 0.80000000, 0.64000000, 0.80000000, 0.77273034, 0.98076204),
    (0.0, 0.0, 1.0, 0.2, 1.0, 9, 0.34330110, 1.00000000, 0.35414744, 0.53516673, 0.77758325),
]


def assert_mean(samples, expected, slack=1e-8):
    assert abs(samples.mean() - expected) <= 4 * stats.sem(samples) + slack


@pytest.mark.parametrize("row", EXACT)
def test_short_runs_meet_the_exact_moments(finished, row):
    alpha, beta, gamma, epsilon, prejudice, steps, *expected = row
    users = finished(
        steps=steps,
        users={"count": 1_000_000, "prejudice": prejudice},
        opinion={"alpha": alpha, "beta": beta, "gamma": gamma},
        recommender={"epsilon": epsilon},
    ).users
    measured = users.opinion, users.opinion**2, users.average_opinion(), users.ctr(), users.average_stance() > 0
    for samples, value in zip(measured, expected, strict=True):
        assert_mean(samples, value)


@pytest.mark.parametrize(("alpha", "gamma", "prejudice"), [(0.15, 0.15, 0.0), (0.15, 0.15, 0.3), (0.2, 0.1, 0.8)])
def test_long_runs_meet_equations_10_and_17(finished, alpha, gamma, prejudice):
    model = finished(
        steps=4999, users={"count": 4000, "prejudice": prejudice}, opinion={"alpha": alpha, "gamma": gamma}
    )
    locked_in = model.users.average_stance() > 0.8
    model.step()
    limit = (alpha * prejudice + gamma * 0.9) / (alpha + gamma)
    assert_mean(model.users.opinion[locked_in], limit)
    assert_mean(model.feedback.clicked[locked_in, 0], (1 + 0.9 * limit) / 2)


def test_the_chance_of_a_plus_majority_meets_the_reference(finished):
    reference = np.array([0.50, 0.58, 0.66, 0.73, 0.78, 0.86, 0.91, 0.95, 0.98, 0.995, 0.999])
    model = finished(steps=1000, users={"count": 11 * 8000, "prejudice": {"kind": "grid", "low": 0, "points": 11}})
    measured = (model.users.average_stance() > 0).reshape(-1, 11).mean(axis=0)
    error = np.sqrt(reference * (1 - reference) * (1 / 2000 + 1 / 8000))
    assert (np.abs(measured - reference) < 3 * error + 0.005).all()


def test_random_news_leaves_only_the_prejudice_s_share(finished):
    users = finished(steps=100, recommender="random", users={"count": 50_000, "prejudice": 0.6}).users
    assert_mean(users.opinion, 0.3)
    assert_mean(users.ctr(), 0.5)


def test_an_independent_per_agent_model_has_the_same_distributions(finished):
    model = finished(steps=40, users={"count": 6000, "prejudice": 0.2})
    other = PerAgentLoop(model.users.prejudice)
    for _ in range(40):
        other.step()
    assert stats.ks_2samp(model.users.opinion, other.agents.get("opinion")).pvalue > 1e-3
    assert stats.ks_2samp(model.users.clicks, [sum(c.values()) for c in other.agents.get("clicks")]).pvalue > 1e-3


def test_a_scheduled_change_moves_the_limit_and_leaves_the_past_alone(finished):
    scenario = {"steps": 1000, "users": {"count": 3000, "prejudice": 1.0}}
    plain, changed = finished(scenario), finished(scenario, changes=[{"step": 500, "recommender.epsilon": 0.3}])
    before, after = (model.datacollector.get_model_vars_dataframe() for model in (plain, changed))
    assert before[:501].equals(after[:501])
    assert before.hit_rate[501] > after.hit_rate[501]
    assert_mean(changed.users.opinion[changed.users.average_stance() > 0.5], (0.15 + 0.15 * 0.4) / 0.3)


def test_distortion_and_click_gain_meet_equations_22_and_23(finished):
    model = finished(steps=5000, users={"count": 1000, "prejudice": 0.0}, record={"twin": True, "every": 5000})
    # The first steps, before a side has won, pull both below their limits by O(1 / steps).
    assert model.recorder.row["distortion"] == pytest.approx(0.45, abs=0.005)
    assert model.recorder.row["click_gain"] == pytest.approx(0.25 * 0.81, abs=0.005)
