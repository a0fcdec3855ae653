"""The arithmetic of a new opinion: o′ = α·o⁰ + β·[(1 − w)·o + w·n] + γ·p."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import each, helper, in_python, kernel, span
from recloop.core.world.step_state import EMPTY


@kernel
def mean_stances(
    start: int, stop: int, slots: Any, items: NDArray, stance: NDArray, opinion: NDArray, mean: NDArray
) -> None:
    for user in span(start, stop):
        total = np.float32(0)
        count = np.float32(0)
        own = opinion[user]
        for slot in slots:
            total += stance[user, slot]
            count += np.float32(items[user, slot] != EMPTY)
        mean[user] = total / count if count else own


@helper
def blend(
    alpha: float, beta: float, gamma: float, w: float, prejudice: float, opinion: float, social: float, media: float
) -> float:
    """One user's next opinion."""
    memory = (1 - w) * opinion + w * social
    blended = alpha * prejudice + beta * memory + gamma * media
    return -1.0 if blended < -1 else 1.0 if blended > 1 else blended


def terms_of_blend(
    alpha: float, beta: float, gamma: float, w: float, prejudice: float, opinion: float, social: float, media: float
) -> dict[str, tuple[float, float]]:
    """The weight and the value of each term that `blend` adds up, for display. It is linear, so it is asked."""
    values = {"prejudice": prejudice, "opinion": opinion, "social": social, "media": media}
    return {
        name: (in_python(blend)(alpha, beta, gamma, w, **{other: float(other == name) for other in values}), value)
        for name, value in values.items()
    }


@kernel
def blend_all(
    start: int,
    stop: int,
    alpha: Any,
    beta: Any,
    gamma: Any,
    w: Any,
    prejudice: NDArray,
    opinion: NDArray,
    social: NDArray,
    media: NDArray,
    out: NDArray,
) -> None:
    for u in span(start, stop):
        weights = each(alpha, u), each(beta, u), each(gamma, u), each(w, u)
        out[u] = blend(*weights, prejudice[u], opinion[u], social[u], media[u])
