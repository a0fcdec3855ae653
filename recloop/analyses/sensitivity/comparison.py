"""One arm against the baseline in one world, judged by that world's own size and noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recloop.study.statistics import interval

_SHARE_THAT_MATTERS = 0.02


@dataclass(frozen=True)
class Comparison:
    """Every number is NaN if the metric has no value in some run."""

    difference: float = np.nan
    """The mean over paired runs."""
    margin: float = np.nan
    """Half its 95% t-interval; NaN from one run."""
    p: float = np.nan
    """Of the paired t-test."""
    matters: float = np.nan
    """The least difference that counts."""

    @property
    def is_defined(self) -> bool:
        return not np.isnan(self.difference)

    @property
    def has_noise(self) -> bool:
        """Whether the runs differ by more than rounding."""
        return self.margin > 1e-9 * abs(self.difference)

    @property
    def apparent_sign(self) -> int:
        """+1 or −1 if the difference is large enough to matter, however noisy, and else 0."""
        return int(np.sign(self.difference)) if abs(self.difference) > self.matters else 0

    @property
    def sign(self) -> int:
        """+1 or −1 if the difference matters and its interval excludes 0, and else 0."""
        return self.apparent_sign if abs(self.difference) > self.margin else 0


def compare(arm: ArrayLike, baseline: ArrayLike, matters: float | None = None) -> Comparison:
    """From a metric's value in each of the paired runs. `matters` is by default 2% of the metric's size."""
    differences = np.subtract(arm, baseline)
    if np.isnan(differences).any():  # the runs that do have a value are no fair sample
        return Comparison()
    estimate = interval(differences)
    return Comparison(
        difference=float(estimate["mean"]),
        margin=float(estimate["high"] - estimate["mean"]),
        p=float(estimate["p"]),
        matters=least_that_matters(np.array([arm, baseline]).mean(axis=1), matters),
    )


def least_that_matters(means: ArrayLike, stated: float | None) -> float:
    """The stated value, or else a share of the metric's size: the greatest absolute mean of the arms compared."""
    return _SHARE_THAT_MATTERS * float(np.abs(means).max()) if stated is None else stated
