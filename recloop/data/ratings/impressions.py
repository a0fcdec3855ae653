"""What a log says was shown, and which of it was clicked."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Impressions:
    """An entry for each time that an item was shown to a user. `user` and `item` index the ids."""

    user: NDArray[np.int32]
    item: NDArray[np.int32]
    clicked: NDArray[np.bool_]
    slot: NDArray[np.int16] | None  # from 1
    time: NDArray[np.float64] | None
