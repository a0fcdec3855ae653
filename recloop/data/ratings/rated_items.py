"""What a catalogue is built from: the ratings file and its item file, joined by id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True)
class RatedItems:
    """A ratings file and its item file, joined."""

    ids: NDArray
    ratings: csr_array
    genres: NDArray[np.bool_] | None
    stance: NDArray | None
    are_clicks: bool = False
    """Whether the ratings only stand in for clicks or counts."""
