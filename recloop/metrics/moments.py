"""The moments of the opinions, summed in an order that threads and the fused loop leave alone."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import helper, in_blocks, kernel, span

ROUNDING = 1e-9
"""Opinions that differ by less differ only by rounding."""

BLOCK = 32_768
"""Users whose sums one thread keeps together."""
BATCH = 4_096
"""Users of a block who are summed at a time. All their state fits in a core's own cache."""

ORIGIN, COUNT, FIRST, SECOND, THIRD, FOURTH, EXTREME = range(7)
SUMS = 7
"""The entries of one block's sums."""


class Moments(NamedTuple):
    mean: float
    variance: float
    third: float
    fourth: float
    more_extreme: float


@helper
def _powers(opinion: NDArray, prejudice: NDArray, user: int, origin: float) -> tuple[float, ...]:
    x = opinion[user] - origin
    square = x * x
    is_extreme = abs(opinion[user]) > abs(prejudice[user]) + ROUNDING
    return x, square, square * x, square * square, 1.0 if is_extreme else 0.0


@kernel
def add_powers(start: int, stop: int, opinion: NDArray, prejudice: NDArray, sums: NDArray) -> None:
    """Add one batch to its block's sums, which start as zeros.

    The order of the additions is spelled out, and vectorises as it stands. One that the compiler chose could differ
    between the two kernels that call this.
    """
    if sums[COUNT] == 0:
        # Powers are taken about one user's opinion, so that a near consensus loses no precision.
        sums[ORIGIN] = opinion[start]
    origin = sums[ORIGIN]
    quarter = np.uint64((stop - start) // 4)
    partial = np.empty((SUMS - FIRST, BATCH // 4))
    for place in span(0, quarter):
        user = np.uint64(start) + place
        a = _powers(opinion, prejudice, user, origin)
        b = _powers(opinion, prejudice, user + quarter, origin)
        user += quarter + quarter
        c = _powers(opinion, prejudice, user, origin)
        d = _powers(opinion, prejudice, user + quarter, origin)
        for power in range(SUMS - FIRST):
            partial[power, place] = (a[power] + b[power]) + (c[power] + d[power])
    for power in range(SUMS - FIRST):
        sums[FIRST + power] += _sum_by_halves(partial[power], np.int64(quarter))
    for left_over in span(start + 4 * np.int64(quarter), stop):
        for power, value in enumerate(_powers(opinion, prejudice, left_over, origin)):
            sums[FIRST + power] += value
    sums[COUNT] += stop - start


@helper
def _sum_by_halves(values: NDArray, count: Any) -> float:
    """Of the first `count`, which it overwrites."""
    while count > 1:
        half = count // 2
        upper = values[count - half : count]
        for place in span(0, half):
            values[place] += upper[place]
        count -= half
    return values[0] if count else 0.0


@kernel
def _sum_block(start: int, stop: int, opinion: NDArray, prejudice: NDArray, sums: NDArray) -> None:
    for first in range(start, stop, BATCH):
        add_powers(first, min(first + BATCH, stop), opinion, prejudice, sums[start // BLOCK])


@kernel
def _pool(sums: NDArray) -> tuple[float, float, float, float, float]:
    """Each block's powers are moved to the first block's origin, by the binomial theorem."""
    origin = sums[0, ORIGIN]
    count = m1 = m2 = m3 = m4 = extreme = 0.0
    for block in sums:
        gap = block[ORIGIN] - origin
        n = block[COUNT]
        s1 = block[FIRST]
        s2 = block[SECOND]
        s3 = block[THIRD]
        m1 += s1 + gap * n
        m2 += s2 + gap * (2 * s1 + gap * n)
        m3 += s3 + gap * (3 * s2 + gap * (3 * s1 + gap * n))
        m4 += block[FOURTH] + gap * (4 * s3 + gap * (6 * s2 + gap * (4 * s1 + gap * n)))
        count = count + n
        extreme = extreme + block[EXTREME]
    return m1 / count, m2 / count, m3 / count, m4 / count, extreme / count


def blocks_of(users: int) -> int:
    return -(-users // BLOCK)


def pooled(sums: NDArray) -> Moments:
    """From the sums of every block, shape (blocks, SUMS)."""
    m1, m2, m3, m4, extreme = _pool(sums)
    third = m3 - 3 * m1 * m2 + 2 * m1**3
    fourth = m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    return Moments(float(sums[0, ORIGIN]) + m1, max(m2 - m1**2, 0.0), third, fourth, extreme)


def moments_of(opinion: NDArray, prejudice: NDArray) -> Moments:
    sums = np.zeros((blocks_of(len(opinion)), SUMS))
    in_blocks(_sum_block, len(opinion), opinion, prejudice, sums, block=BLOCK)
    return pooled(sums)
