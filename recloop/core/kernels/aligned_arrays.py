"""Arrays that start on a cache line, so that no vector load or store straddles two."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LINE = 64


def aligned(shape: tuple[int, ...], dtype: Any, allocate: Any = np.empty) -> NDArray:
    """`allocate` is `np.empty` or `np.zeros`."""
    memory = allocate(math.prod(shape) * np.dtype(dtype).itemsize + _LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _LINE)
