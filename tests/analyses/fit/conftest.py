"""Logs and panels made from the equations alone, by code that shares nothing with recloop."""

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits


def _pull(rule, opinion, stance, clicked):
    own = opinion[:, None]
    if rule == "backfire":
        return np.where(abs(stance - own) > 1.2, own - 0.5 * (stance - own), stance).mean(axis=1)
    if rule == "hardening":
        return opinion + (1 - opinion**2) * (stance.mean(axis=1) - opinion)
    counts = {"linear": stance == stance, "clicked_only": clicked, "bounded_confidence": abs(stance - own) <= 0.8}[rule]
    return np.where(counts.any(axis=1), (stance * counts).sum(axis=1) / np.maximum(counts.sum(axis=1), 1), opinion)


def simulate(
    seed=0,
    *,
    users=400,
    steps=30,
    slots=1,
    alpha=0.2,
    gamma=0.1,
    base_rate=0.4,
    position_bias=0.0,
    epsilon=0.1,
    rule="linear",
    prejudice=lambda rng, users: 2 * rng.beta(2, 2, users) - 1,
    graded=False,
    friends=None,
    social_weight=0.0,
    error=None,
    drift=0.0,
    leaving=True,
    eagerness=lambda rng, users: np.ones(users),
):
    """People under ε-greedy. With `error`, their opinions are measured. `friends` is (users, ties of each)."""
    rng = np.random.default_rng(seed)
    opinion = start = prejudice(rng, users)
    rate = base_rate * eagerness(rng, users)[:, None] / np.arange(1, slots + 1) ** position_bias
    stays = rng.integers(steps // 2, steps + 1, users) if leaving else np.full(users, steps)
    shown, clicks, tables = np.ones((2, users)), np.zeros((2, users)), []
    for step in range(steps):
        best = np.sign(clicks[0] / shown[0] - clicks[1] / shown[1] + rng.normal(0, 1e-9, users))
        stance = best[:, None] * np.where(rng.random((users, slots)) < epsilon, -1, 1)
        if graded:
            stance = stance * rng.uniform(0.1, 1, stance.shape).round(2)
        clicked = rng.random(stance.shape) < rate * (1 + opinion[:, None] * stance)
        for side, of_side in enumerate([stance > 0, stance < 0]):
            shown[side] += of_side.sum(axis=1)
            clicks[side] += (of_side & clicked).sum(axis=1)
        heard = opinion if friends is None else opinion[friends].mean(axis=1)
        each_user = {"user": np.arange(users), "step": np.full(users, step)}
        if error is not None:
            each_user |= {"opinion": opinion + rng.normal(0, error, users), "heard": heard}
        table = {name: np.repeat(values, slots) for name, values in each_user.items()}
        table |= {
            "slot": np.tile(np.arange(1, slots + 1), users),
            "stance": stance.ravel(),
            "clicked": 1 * clicked.ravel(),
        }
        tables.append({name: values[np.repeat(step < stays, slots)] for name, values in table.items()})
        memory = (1 - social_weight) * opinion + social_weight * heard
        opinion = alpha * start + (1 - alpha - gamma) * memory + gamma * _pull(rule, opinion, stance, clicked)
        opinion = np.clip(opinion + rng.normal(0, drift, users), -1, 1)
    rows = pd.DataFrame({name: np.concatenate([table[name] for table in tables]) for name in tables[0]})
    return rows.drop(columns="heard") if error is not None and friends is None else rows


@pytest.fixture(scope="session")
def people():
    return simulate


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    """As in `recloop.fit`, which many of these tests go round."""
    with threadpool_limits(1, "blas"):
        yield
