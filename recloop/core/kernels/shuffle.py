"""`Generator.shuffle`, with the same draws and the same result, in a fraction of the time."""

import numpy as np
from numpy.typing import NDArray

from recloop.core.kernels.compiled import kernel, span

_FEW = 1_024  # places, which are left to NumPy
_WORDS_AT_ONCE = 16_384


@kernel
def _swap_down(values: NDArray, last: int, words: NDArray) -> int:
    """Fisher and Yates's shuffle from the place `last` down, until the words run out. Returns the place reached."""
    one = np.uint64(1)
    place = np.uint64(last)
    mask = np.uint64(2**32 - 1)
    used = np.uint64(0)
    found = np.uint64(0)
    partners = np.empty_like(words)
    while used < len(words):
        while mask >> one >= place:
            mask >>= one
        # A partner beyond its place is drawn again. Counting only the others leaves no branch to mispredict.
        stop = min(np.uint64(len(words)), used + place - (mask >> one))
        for word in span(used, stop):
            partners[found] = partner = words[word] & mask
            accepted = np.uint64(partner <= place)
            found = found + accepted
            place = place - accepted
        used = stop
    for number in span(0, found):
        here = np.uint64(last) - number
        partner = partners[number]
        values[here], values[partner] = values[partner], values[here]
    return int(place)


def shuffle(values: NDArray, rng: np.random.Generator) -> None:
    """Shuffle a flat array of numbers in place."""
    last = len(values) - 1
    while last >= _FEW:
        # Each place takes at least one word, so none is drawn in vain.
        words = rng.integers(2**32, size=min(last - _FEW // 2, _WORDS_AT_ONCE), dtype=np.uint32)
        last = _swap_down(values, last, words)
    rng.shuffle(values[: last + 1])
