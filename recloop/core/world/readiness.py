"""How readily users click, beyond their ratings, and how a stated click rate scales that."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Readiness:
    click_scale: NDArray[np.float32]
    """Shape (users, 1): what each starting user's relevance is multiplied by."""
    rates: NDArray
    factors: NDArray
    """With every chance multiplied by one of these, and capped at 1, random items draw that one of `rates`."""
    attention: NDArray | None = None
    """From a log with slots: the share of a click's chance that is left in each slot."""

    @classmethod
    def of(cls, click_scale: NDArray, chances: NDArray, frequencies: NDArray) -> Self:
        """`chances` are those of a click on random items, each as common as its one of `frequencies`."""
        possible = chances > 0
        levels, level = np.unique(chances[possible], return_inverse=True)
        shares = np.bincount(level, frequencies[possible]) / frequencies.sum()
        # The rate is linear in the factor, but for a bend wherever one more level reaches 1.
        capped = shares.sum() - np.cumsum(shares)
        rates = capped + np.cumsum(shares * levels) / levels
        return cls(click_scale.astype(np.float32)[:, None], np.append(0, rates[::-1]), np.append(0, 1 / levels[::-1]))

    def factor_for(self, rate: Any) -> NDArray[np.float32]:
        """Shape (1, 1) for one click rate, and (users, 1) for one each."""
        return np.interp(np.reshape(rate, (-1, 1)), self.rates, self.factors).astype(np.float32)
