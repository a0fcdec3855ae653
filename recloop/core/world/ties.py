"""Who listens to whom, as a sparse matrix: row u holds the weights of the people whom u hears."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.kernels.compiled import each, in_blocks, kernel, span
from recloop.core.kernels.sparse import from_pairs
from recloop.core.world.read_only import protected

_BLOCK = 8_192


@kernel
def _neighbour_means(
    start: int, stop: int, order: NDArray, starts: NDArray, heard: NDArray, weights: Any, opinion: NDArray, out: NDArray
) -> None:
    """Two sums take turns, so that no addition waits for the last. Vectors are slower: they gather the opinions."""
    one = np.uint64(1)
    two = np.uint64(2)
    for position in span(start, stop):
        user = order[position]
        arc = np.uint64(starts[user])
        end = np.uint64(starts[user + one])
        even = odd = weight = 0.0
        while arc + one < end:
            even += each(weights, arc) * opinion[heard[arc]]
            odd += each(weights, arc + one) * opinion[heard[arc + one]]
            weight += np.float64(each(weights, arc)) + each(weights, arc + one)
            arc += two
        if arc < end:
            even += each(weights, arc) * opinion[heard[arc]]
            weight += each(weights, arc)
        out[user] = (even + odd) / weight if weight > 0 else opinion[user]


@dataclass(frozen=True)
class Ties:
    """They never change: a new tie makes new `Ties`."""

    matrix: csr_array
    directed: bool

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", protected(self.matrix))

    def __deepcopy__(self, memo: Any) -> "Ties":
        return self

    @classmethod
    def between(cls, count: int, source: NDArray, target: NDArray, weight: NDArray | float, directed: bool) -> "Ties":
        """From a list in which each tie stands once."""
        arcs = from_pairs(source, target, weight, (count, count))
        arcs.eliminate_zeros()
        return cls(arcs if directed else arcs + arcs.T.tocsr(), directed)

    def unweighted(self) -> "Ties":
        arcs = self.matrix
        return Ties(csr_array((np.ones_like(arcs.data), arcs.indices, arcs.indptr), arcs.shape), self.directed)

    @property
    def degree(self) -> NDArray[np.int32]:
        """How many people each user listens to."""
        return np.diff(self.matrix.indptr)

    @cached_property
    def listeners(self) -> csr_array:
        """Row u holds the people who hear u."""
        return protected(self.matrix.T.tocsr()) if self.directed else self.matrix

    def neighbour_mean(self, opinion: NDArray[np.float64]) -> NDArray[np.float64]:
        """The weighted mean opinion of those whom each user hears; their own where there are none."""
        out = np.empty(len(opinion))
        self.walk(_neighbour_means, opinion, out)
        return out

    def walk(self, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Run a kernel `work(start, stop, order, starts, heard, weights, *arguments)` over the users."""
        return in_blocks(work, self.matrix.shape[0], *self._layout, *arguments, block=_BLOCK)

    @cached_property
    def _layout(self) -> tuple[NDArray, NDArray, NDArray, NDArray | float]:
        # Among users of equal degree, the processor can foresee where each row ends.
        degree = np.minimum(self.degree, 255).astype(np.uint8)
        blocks = [
            first + np.argsort(degree[first : first + _BLOCK], kind="stable") for first in range(0, len(degree), _BLOCK)
        ]
        matrix = self.matrix
        heard = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return (
            np.concatenate(blocks or [np.arange(0)]).astype(np.uint32),
            matrix.indptr,
            heard,
            1.0 if (matrix.data == 1).all() else matrix.data,
        )
