"""The lengths and directions of the rows of a matrix."""

import numpy as np
from numpy.typing import NDArray


def lengths(vectors: NDArray) -> NDArray:
    """Of each row, as a column."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def directions(vectors: NDArray) -> NDArray:
    """Each row at length 1. A row of zeros stays as it is."""
    length = lengths(vectors)
    return vectors / np.where(length > 0, length, 1)
