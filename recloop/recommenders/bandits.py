"""Three more ways to choose between the sides: softmax, UCB and Thompson sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from recloop.core.kernels.compiled import kernel, span
from recloop.core.kernels.keyed_draws import serial_at, uniform
from recloop.core.kernels.scalar_functions import gamma_draw, logistic
from recloop.recommenders.epsilon_greedy import SideBandit
from recloop.recommenders.side_counts import MINUS, PLUS, BySide

_NEVER = 1e-12  # stands for a count of 0, so that an untried side has a huge bound and not NaN


@kernel
def _weighted_sides(
    start: int,
    stop: int,
    shown: BySide,
    clicks: BySide,
    temperature: float,
    keys: NDArray,
    serials: Any,
    sides: NDArray,
) -> None:
    (shown_plus, shown_minus) = shown
    (clicks_plus, clicks_minus) = clicks
    for slot, key in enumerate(keys):
        for user in span(start, stop):
            # Laplace's rule: with plain ratios, one showing without a click could shut a side out for good.
            rate_plus = (clicks_plus[user] + np.float32(1)) / (shown_plus[user] + np.float32(2))
            rate_minus = (clicks_minus[user] + np.float32(1)) / (shown_minus[user] + np.float32(2))
            chance_of_plus = logistic((rate_plus - rate_minus) * (1 / temperature))
            sides[user, slot] = uniform(key, serial_at(serials, user)) >= chance_of_plus


class Softmax(SideBandit, kind="softmax"):
    """Each side with a chance that grows with its click rate, so that mild users see a mix."""

    temperature: float = Field(
        0.3, ge=1e-6, description="τ: a side's weight is exp(click rate / τ). Low is greedy, high is random."
    )

    def chooser(self) -> tuple[Callable[..., None], float]:
        return _weighted_sides, self.temperature


@kernel
def _highest_bounds(
    start: int,
    stop: int,
    shown: BySide,
    clicks: BySide,
    exploration: float,
    keys: NDArray,
    serials: Any,
    sides: NDArray,
) -> None:
    all_shown = doubt = 0.0
    for user in span(start, stop):
        plus = max(np.float64(shown[PLUS][user]), _NEVER)
        minus = max(np.float64(shown[MINUS][user]), _NEVER)
        rate_lead = clicks[PLUS][user] / plus - clicks[MINUS][user] / minus
        for slot, key in enumerate(keys):
            if plus + minus != all_shown:  # mostly, users have been shown equally much, and the logarithm is slow
                all_shown = plus + minus
                doubt = np.log(max(plus + minus, 1.0))
            lead = rate_lead + exploration * (np.sqrt(doubt / plus) - np.sqrt(doubt / minus))
            side = MINUS if lead < 0 or (lead == 0 and uniform(key, serial_at(serials, user)) >= 0.5) else PLUS
            sides[user, slot] = side
            # A slot counts as shown for those after it, or the whole slate would take one side.
            plus = plus + (side == PLUS)
            minus = minus + (side == MINUS)


class UpperConfidenceBound(SideBandit, kind="ucb"):
    """The side whose click rate could be the highest, given how seldom it has been shown."""

    exploration: float = Field(
        1.414, ge=0, description="c in: click rate + c·√(ln(all shown) / shown of this side). UCB1 has √2."
    )

    def chooser(self) -> tuple[Callable[..., None], float]:
        return _highest_bounds, self.exploration


@kernel
def _sampled_sides(
    start: int, stop: int, shown: BySide, clicks: BySide, prior: float, keys: NDArray, serials: Any, sides: NDArray
) -> None:
    """A beta draw is g / (g + h) for two gamma draws, so the side with the higher odds g / h has the higher rate."""
    for user in span(start, stop):
        serial = serial_at(serials, user)
        for slot, key in enumerate(keys):
            odds_ratio = 1.0
            log_ratio = 0.0  # of the + side to the − side
            for side in (PLUS, MINUS):
                clicked = np.float64(clicks[side][user])
                passed = max(shown[side][user] - clicked, 0.0)
                g, log_g, key = gamma_draw(prior + clicked, key, serial)
                h, log_h, key = gamma_draw(prior + passed, key, serial)
                odds_ratio *= g / h if side == PLUS else h / g
                log_ratio += log_g - log_h if side == PLUS else log_h - log_g
            sides[user, slot] = np.log(odds_ratio) + log_ratio < 0 if log_ratio else odds_ratio < 1


class Thompson(SideBandit, kind="thompson"):
    """Each side as often as it is likely, given the user's clicks, to be their favourite (Thompson sampling)."""

    prior: float = Field(1.0, gt=0, description="The clicks, and the passes, that each side is credited with at first.")

    def chooser(self) -> tuple[Callable[..., None], float]:
        return _sampled_sides, self.prior
