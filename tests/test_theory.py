"""The closed forms, against the recurrences that they solve and the paper's printed forms."""

import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from recloop import theory

prejudices, epsilons, majorities = st.floats(-1, 1), st.floats(0, 0.5), st.sampled_from([1, -1])
weights = st.floats(0.05, 0.5)


def test_the_docstring_example():
    assert doctest.testmod(theory) == (0, 1)


@given(prejudices, weights, weights, epsilons, majorities)
def test_limits_are_where_the_expected_dynamics_settle(prejudice, alpha, gamma, epsilon, majority):
    chance = {majority: 1 - epsilon, -majority: epsilon}
    opinion = prejudice
    for _ in range(400):
        opinion = alpha * prejudice + (1 - alpha - gamma) * opinion + gamma * (chance[1] - chance[-1])
    clicked = {side: chance[side] * (0.5 + 0.5 * opinion * side) for side in chance}

    user = prejudice, alpha, gamma, epsilon, majority
    assert theory.limit_opinion(*user) == pytest.approx(opinion, abs=1e-9)
    assert theory.limit_ctr(*user) == pytest.approx(sum(clicked.values()))
    for side in chance:
        assert theory.limit_shown(epsilon, majority, side) == pytest.approx(chance[side])
        assert theory.limit_clicked(*user, side) == pytest.approx(clicked[side], abs=1e-9)


@given(prejudices, weights, weights, epsilons, majorities)
def test_the_trade_off_is_the_difference_from_random(prejudice, alpha, gamma, epsilon, majority):
    user, random = (prejudice, alpha, gamma, epsilon, majority), (prejudice, alpha, gamma, 0.5, majority)
    distortion = theory.limit_opinion(*user) - theory.limit_opinion(*random)
    printed = (majority * alpha * prejudice * (1 - 2 * epsilon) + gamma * (1 - 2 * epsilon) ** 2) / (alpha + gamma) / 2
    assert theory.opinion_distortion(*user[1:]) == pytest.approx(distortion, abs=1e-9)
    assert theory.click_gain(*user) == pytest.approx(printed, abs=1e-9)
    assert theory.click_gain_from_distortion(distortion, prejudice, alpha, gamma) == pytest.approx(printed, abs=1e-9)


@given(prejudices, weights, weights, epsilons)
def test_the_discrepancy_gives_the_mean_of_both_majorities(prejudice, alpha, gamma, epsilon):
    plus, minus = theory.limit_opinion(prejudice, alpha, gamma, epsilon, [1, -1])
    assert theory.discrepancy(alpha, gamma, epsilon) == pytest.approx(plus - minus, abs=1e-9)
    both = theory.limit_ctr(prejudice, alpha, gamma, epsilon, [1, -1])
    assert theory.ctr_from_discrepancy(plus - minus, epsilon) == pytest.approx(both.mean())


@given(weights, weights, epsilons)
def test_at_the_threshold_the_opposing_majority_leaves_no_opinion(alpha, gamma, epsilon):
    threshold = theory.prejudice_threshold(alpha, gamma, epsilon)
    assert theory.limit_opinion(threshold, alpha, gamma, epsilon, -1) == pytest.approx(0, abs=1e-9)


@pytest.mark.filterwarnings("error")
def test_the_corners_of_the_simplex():
    assert theory.limit_opinion(0.4, [0, 1, 0], [0, 0, 1], 0.05, 1) == pytest.approx([0.4, 0.4, 0.9])
    assert theory.prejudice_threshold(0, 0.3, 0.05) == np.inf
    assert np.isnan(theory.click_gain_from_distortion(0, 0.4, 0.3, 0))


@pytest.mark.parametrize("all_memory", [0, 20])
@pytest.mark.parametrize("social_weight", [0, 0.4, 1])
def test_networked_opinions_are_where_the_update_settles(social_weight, all_memory):
    rng, count = np.random.default_rng(0), 60
    ties = rng.uniform(1, 9, (count, count)) * (rng.random((count, count)) < 0.06)
    ties[::7] = 0
    prejudice, stance = rng.uniform(-1, 1, (2, count))
    alpha, beta, gamma = rng.dirichlet([2, 4, 2], count).T
    alpha[:all_memory], beta[:all_memory], gamma[:all_memory] = 0, 1, 0

    opinion = prejudice
    for _ in range(300):
        heard = np.array([np.average(opinion, weights=row) if row.any() else opinion[u] for u, row in enumerate(ties)])
        opinion = alpha * prejudice + beta * (opinion + social_weight * (heard - opinion)) + gamma * stance
    solved = theory.networked_opinions(sparse.csr_matrix(ties), prejudice, stance, alpha, beta, gamma, social_weight)
    assert solved == pytest.approx(opinion, abs=1e-7)


def test_a_ring_of_50_000_damps_a_wave_by_its_eigenvalue():
    count = 50_000
    node, turn = np.arange(count), 2 * np.pi / 10
    forward = sparse.csr_array((np.ones(count), (node, (node + 1) % count)))
    solved = theory.networked_opinions(forward + forward.T, np.cos(turn * node), 0, 0.1, 0.9, 0, 1)
    assert np.abs(solved - 0.1 * np.cos(turn * node) / (1 - 0.9 * np.cos(turn))).max() < 1e-7
