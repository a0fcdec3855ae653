"""Fits to logs whose truth is known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import recloop
from recloop.analyses.fit.arrange import arrange
from recloop.analyses.fit.chances import click_chances, replayed_chances
from recloop.analyses.fit.clicks import Clicks
from recloop.analyses.fit.estimates import estimate
from recloop.analyses.fit.mixture import base_rates
from recloop.analyses.fit.prejudices import best_shares
from recloop.analyses.fit.read import read_rows
from recloop.analyses.fit.unknowns import Unknowns

POINT = {"opinion.gamma": 0.2, "anchoring": 0.25, "response.base_rate": 0.3, "response.position_bias": 0.6}


class Hardening(recloop.OpinionRule):
    power: float = 1.0

    def media(self, influence):
        openness = 1 - np.abs(influence.opinion) ** self.power
        return openness * super().media(influence) + (1 - openness) * influence.opinion


def likelihood_of(log):
    return Clicks(arrange(read_rows(log), None)[0])


def estimated(log):
    """Without the held-out trial, which would treble the time."""
    return estimate(likelihood_of(log), Unknowns.of("linear", {}))


def test_the_likelihood_is_the_product_of_the_paper_s_click_chances(people):
    log = people(users=10, steps=6, slots=3, graded=True).query("not (user == 2 and step == 1)")
    likelihood = likelihood_of(log)
    relative, log_scale = likelihood.by_prejudice(Unknowns.of("linear", {}), POINT)
    found = np.log(relative) + log_scale[:, None]
    for user, candidate in product((0, 2, 9), (0, 7, 23)):
        opinion = prejudice = likelihood.candidates[candidate]
        rows, expected = log[log.user == user], 0.0
        for step in range(rows.step.max() + 1):
            slate = rows[rows.step == step]
            chance = 0.3 * (1 + opinion * slate.stance) / slate.slot**0.6
            expected += np.log(np.maximum(np.where(slate.clicked, chance, 1 - chance), 1e-6)).sum()
            opinion = 0.2 * prejudice + 0.6 * opinion + 0.2 * (slate.stance.mean() if len(slate) else opinion)
        assert found[user, candidate] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rule", recloop.OpinionRule.kinds)
def test_the_compiled_pass_equals_a_replay_through_the_model(rule, people):
    log = people(users=12, steps=120, slots=4, graded=True).sample(frac=0.6, random_state=0)
    likelihood, unknowns = likelihood_of(log), Unknowns.of(rule, {})
    arguments = likelihood.rows, *unknowns.parts(POINT), likelihood.candidates
    np.testing.assert_allclose(click_chances(*arguments), replayed_chances(*arguments), atol=1e-6)


@pytest.mark.parametrize("people_differ", [{}, {"dispersion": 0.2}, {"dispersion": 0.2, "unmoved_share": 0.4}])
def test_the_forecasts_of_each_click_multiply_to_the_likelihood(people_differ, people):
    likelihood = likelihood_of(people(users=30, steps=50))
    arguments = Unknowns.of("linear", {}), POINT | people_differ, np.arange(30) < 20
    user, chance, clicked = likelihood.forecasts(*arguments)
    by_forecasts = np.bincount(user, np.log(np.where(clicked, chance, 1 - chance)))
    np.testing.assert_allclose(by_forecasts, likelihood.log_by_user(*arguments), atol=0.01)


@pytest.mark.parametrize(("mean", "dispersion", "tail"), [(0.02, 0.01, 1), (0.2, 0.12, 1), (0.7, 0.05, 0.3)])
def test_the_levels_of_eagerness_have_the_stated_mean_and_variance(mean, dispersion, tail):
    rates, shares = base_rates(mean, dispersion, tail)
    assert shares @ rates == pytest.approx(mean)
    assert shares @ (rates - mean) ** 2 == pytest.approx(dispersion * mean * (1 - mean), rel=0.03)


@given(st.integers(0, 10**6), st.integers(10, 200), st.floats(0.1, 30))
def test_no_shift_of_the_shares_makes_the_data_more_likely(seed, users, sharpness):
    likelihood = np.random.default_rng(seed).random((users, 12)) ** sharpness + 1e-80
    shares = best_shares(likelihood)
    slopes = (likelihood / (likelihood @ shares)[:, None]).mean(axis=0)
    assert shares.min() >= 0
    assert slopes.max() < 1.01  # at the maximum, it is 1 for shares above 0 and less for the rest


def test_intervals_cover_the_truth_in_about_95_percent_of_logs(people):
    truth = pd.Series({"opinion.alpha": 0.2, "opinion.gamma": 0.1, "response.base_rate": 0.4, "users.prejudice.a": 2})
    fits = pd.concat(estimated(people(seed, users=400, steps=30)).table() for seed in range(30))
    fits = fits[fits.parameter.isin(truth.index)].assign(truth=lambda fits: fits.parameter.map(truth))
    covered = ((fits.low <= fits.truth) & (fits.truth <= fits.high)).groupby(fits.parameter).sum()
    assert (covered >= stats.binom.ppf(0.001, 30, 0.95)).all(), covered


def test_a_rare_click_and_position_bias_are_recovered(people):
    log = people(users=1500, steps=30, slots=5, base_rate=0.02, position_bias=0.7, leaving=False)
    found = estimated(log).table().set_index("parameter")
    for key, truth, widest in [("response.base_rate", 0.02, 0.004), ("response.position_bias", 0.7, 0.2)]:
        width = found.high[key] - found.low[key]
        assert abs(found.estimate[key] - truth) < width < widest


@pytest.mark.parametrize(
    "prejudice",
    [lambda rng, users: rng.uniform(-1, 1, users), lambda rng, users: rng.choice([-0.5, 0.7], users)],
    ids=["uniform", "two camps"],
)
def test_targeting_alone_is_not_taken_for_influence(prejudice, people):
    fits = [estimated(people(seed, gamma=0, prejudice=prejudice)) for seed in range(5)]
    unmoved = [found for found in fits if not found.influence]
    assert len(fits) - len(unmoved) <= stats.binom.ppf(0.995, len(fits), 0.05)
    for found in unmoved:
        assert found.intervals["opinion.gamma"][0] == 0 < found.intervals["opinion.gamma"][1] < 0.1
        assert {"opinion.alpha", "opinion.beta"} <= found.untold.keys()


def test_a_wrong_rule_forecasts_worse(people):
    log = people(users=800, steps=40, slots=2, gamma=0.2, epsilon=0.4, rule="clicked_only")
    result = recloop.fit(log, compare=["clicked_only"])
    assert result.validation.gain("clicked_only", "linear")[1] > 0
    assert "The clicked_only rule forecasts held-out users better" in result.warnings()[0]
    assert result.findings()[0].startswith("The clicked_only rule forecasts these people better")
    assert "clicked_only" in result.scenario["caveats"][0]


def test_the_right_rule_beats_no_movement_and_draws_no_warning(people):
    result = recloop.fit(people(users=1000, steps=40, gamma=0.2, epsilon=0.3), compare=["clicked_only"])
    assert result.held_out.set_index("model").low["linear"] > 0
    assert result.warnings() == []


def test_a_rule_of_the_user_s_own_is_fitted_with_its_field(people):
    log = people(users=500, steps=16, gamma=0.4, epsilon=0.4, rule="hardening", leaving=False)
    found = estimate(likelihood_of(log), Unknowns.of(Hardening, {"opinion.alpha": 0.2})).table().set_index("parameter")
    assert "opinion.alpha" not in found.index
    for key, truth in {"opinion.gamma": 0.4, "opinion.power": 2}.items():
        assert abs(found.estimate[key] - truth) < found.high[key] - found.low[key]


def test_two_steps_cannot_tell_alpha_from_beta(people):
    found = estimated(people(users=2000, steps=2, slots=4, gamma=0.3, epsilon=0.2, leaving=False))
    assert "two steps" in found.untold["opinion.alpha"]
    low, high = found.intervals["opinion.gamma"]
    assert abs(found.settings["opinion.gamma"] - 0.3) < high - low < 0.2


def test_a_rule_with_jumps_gets_intervals_as_wide_as_its_errors(people):
    log = people(users=300, steps=24, gamma=0.2, epsilon=0.3, rule="backfire")
    found = estimate(likelihood_of(log), Unknowns.of("backfire", {"opinion.alpha": 0.2, "response.base_rate": 0.4}))
    assert found.has_jumps
    for key, truth in {"opinion.gamma": 0.2, "opinion.threshold": 1.2, "opinion.strength": 0.5}.items():
        low, high = found.intervals[key]
        assert abs(found.settings[key] - truth) < high - low < 1


class Tiring(recloop.OpinionRule):
    seen = recloop.Column(float)

    def media(self, influence):
        self.seen = self.seen + 1
        return super().media(influence) / self.seen


class TiringByTheClock(recloop.OpinionRule):
    def media(self, influence):
        return super().media(influence) / (influence.step + 1)


class Noisy(recloop.OpinionRule):
    def media(self, influence):
        return influence.uniform("noise")


def test_a_rule_s_own_columns_follow_the_users_and_its_luck_is_refused(people):
    likelihood = likelihood_of(people(users=20, steps=8))
    by_column, by_clock = (likelihood.log_by_user(Unknowns.of(rule, {}), POINT) for rule in (Tiring, TiringByTheClock))
    np.testing.assert_allclose(by_column, by_clock, atol=0.01)
    with pytest.raises(recloop.InputError, match="draws random numbers"):
        likelihood.log_by_user(Unknowns.of(Noisy, {}), POINT)
