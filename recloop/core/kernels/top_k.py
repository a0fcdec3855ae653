"""Keeping the best few of many scores, inside a kernel."""

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import helper
from recloop.core.kernels.keyed_draws import uniform


@helper
def offer(best: NDArray, chosen: NDArray, score: float, item: int) -> None:
    """Insert into a list sorted from best to worst, if better than its last."""
    slot = len(best) - 1
    if score > best[slot]:
        while slot > 0 and score > best[slot - 1]:
            best[slot], chosen[slot] = best[slot - 1], chosen[slot - 1]
            slot -= 1
        best[slot], chosen[slot] = score, item


@helper
def untied(score: np.float32, keys: NDArray, item: int, user: int) -> np.float64:
    """With a key for each item, the score is moved at random by less than the gap to any other float32."""
    jitter = np.float64(uniform(keys[item], user)) if len(keys) else 0.0
    return np.float64(score) * (1 + jitter * 2.0**-26) + jitter * 1e-60
