"""The rule for "settled", on series whose answer is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recloop.study.convergence import State, closing_state

STEPS = np.arange(91)
KNOWN = {
    "constant": (np.full(91, 0.4), State.SETTLED),
    "quick decay to 0": (0.4 * np.exp(-STEPS / 8), State.SETTLED),
    "quick growth": (0.4 * (1 - np.exp(-STEPS / 8)), State.SETTLED),
    "swings that died out": (0.4 + 0.2 * np.sin(STEPS) * np.exp(-STEPS / 10), State.SETTLED),
    "line": (0.2 + 0.003 * STEPS, State.RISING),
    "slow decay": (0.4 * np.exp(-STEPS / 60), State.FALLING),
    "late take-off": (0.2 + 0.3 / (1 + np.exp((85 - STEPS) / 6)), State.RISING),
    "sawtooth": (np.resize([0.477, 0.340, 0.376], 91), State.SWINGS),
    "wave": (0.4 + 0.1 * np.sin(STEPS / 2), State.SWINGS),
}


def runs_of(curve, replications, noise=0.002):
    return curve + np.random.default_rng(0).normal(0, noise, (replications, len(curve)))


@pytest.mark.parametrize("replications", [1, 2, 10])
@pytest.mark.parametrize("name", KNOWN)
def test_known_series(name, replications):
    curve, state = KNOWN[name]
    assert closing_state(STEPS, runs_of(curve, replications)) == state


@given(st.sampled_from(list(KNOWN)), st.floats(1e-3, 1e6))
def test_units_do_not_matter(name, unit):
    curve, state = KNOWN[name]
    assert closing_state(STEPS, unit * runs_of(curve, 3)) == state


def test_only_measured_rows_count():
    line = runs_of(KNOWN["line"][0], 3)
    assert closing_state(STEPS, np.where(STEPS % 5, np.nan, line)) == State.RISING
    assert closing_state(STEPS, np.where(STEPS % 10, np.nan, line)) == State.FEW_ROWS
    assert closing_state(STEPS, np.vstack([line, np.full(91, np.nan)])) == State.RISING
    assert closing_state(STEPS, np.full((2, 91), np.nan)) == State.FEW_ROWS


def test_rows_before_a_scheduled_change_do_not_count():
    jump = runs_of(np.where(STEPS < 75, 0.2, 0.4), 3)
    assert closing_state(STEPS, jump, last_change=75) == State.SETTLED
    assert closing_state(STEPS, jump, last_change=88) == State.FEW_ROWS


def test_runs_that_drift_apart_have_not_settled():
    assert closing_state(STEPS, 0.4 + np.outer([1, -1, 1, -1], 0.003 * STEPS)) == State.NOISY


@pytest.mark.parametrize("replications", [1, 5])
def test_noise_is_seldom_called_a_trend(replications):
    noise = np.random.default_rng(1).normal(0.4, 0.02, (400, replications, 13))
    trends = sum(closing_state(np.arange(13), runs) in (State.RISING, State.FALLING) for runs in noise)
    assert trends <= 400 * 0.05 + 3 * np.sqrt(400 * 0.05 * 0.95)
