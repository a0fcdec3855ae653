"""The one matrix-factorisation trainer: stochastic gradient descent on

    Σ weight(u, i)·(r − P_u·Q_i)² + penalty(u)·(‖P_u‖² + ‖Q_i‖²)

over the known ratings. It runs on one thread, since each update depends on those before it.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import kernel, span
from recloop.core.kernels.factors import Factors
from recloop.core.kernels.shuffle import shuffle
from recloop.core.kernels.simd import LANES, dot, load, padded, spread, store
from recloop.core.kernels.sparse import rows_of
from recloop.core.parts.settings import SettingError

FACTORS = 10
LEARNING_RATE = 0.001
REGULARIZATION = 0.01
EPOCHS = 300

_DIVERGED = 1e3  # no factor of a rating on 1–5 comes near this
_EXAMPLE = np.dtype([("user", "u4"), ("item", "u4"), ("rating", "f4"), ("gain", "f4")], align=True)
"""A rating's gain is its weight times the step size."""


@kernel
def _list_examples(starts: NDArray, items: NDArray, ratings: NDArray, gains: NDArray, examples: NDArray) -> None:
    for user in range(len(starts) - 1):
        for entry in span(starts[user], starts[user + 1]):
            example = examples[entry]
            example["user"], example["item"] = user, items[entry]
            example["rating"], example["gain"] = ratings[entry], gains[entry]


@cache
def _epoch_kernel(width: int) -> Callable[..., None]:
    """With the width of a row known to the compiler, an epoch takes far less time."""

    @kernel
    def epoch(examples: NDArray, shrinks: NDArray, users: NDArray, items: NDArray) -> None:
        for number in span(0, len(examples)):
            example = examples[number]
            user = example["user"] * width
            item = example["item"] * width
            pull = spread(example["gain"] * (example["rating"] - dot(users, user, items, item, width)))
            shrink = spread(shrinks[example["user"]])
            for lane in range(0, width, LANES):
                p = load(users, user + lane)
                q = load(items, item + lane)
                store(users, user + lane, (p - shrink * p) + pull * q)
                store(items, item + lane, (q - shrink * q) + pull * p)

    return epoch


def random_factors(shape: tuple[int, int], rank: int, rng: np.random.Generator) -> Factors:
    return Factors(*(rng.random((count, rank), np.float32) for count in shape))


def train(
    ratings: csr_array,
    start: Factors,
    rng: np.random.Generator,
    *,
    epochs: int = EPOCHS,
    learning_rate: float = LEARNING_RATE,
    penalty: float | NDArray = REGULARIZATION,
    weight: float | NDArray = 1.0,
) -> Factors:
    """Shuffle once and descend from `start`. `penalty` is per user; `weight` per stored rating."""
    step = np.float32(2 * learning_rate)
    examples = np.empty(ratings.nnz, _EXAMPLE)
    gains = np.broadcast_to(step * np.asarray(weight, np.float32), len(examples))
    _list_examples(*rows_of(ratings), gains, examples)
    shuffle(examples.view(np.complex128), rng)  # a number as wide as an example
    shrinks = step * np.full(ratings.shape[0], penalty, np.float32)
    users = padded(start.users)
    items = padded(start.items)
    epoch = _epoch_kernel(users.shape[1])
    for _ in range(epochs):
        epoch(examples, shrinks, users, items)
    if not (np.abs(users).max() < _DIVERGED and np.abs(items).max() < _DIVERGED):
        raise SettingError("recommender.learning_rate", f"the fit diverged at {learning_rate:g}; try a lower rate")
    rank = start.users.shape[1]
    return Factors(users[:, :rank], items[:, :rank])
