"""Who listens to whom, as a sparse matrix: row u holds the weights of the people whom u hears."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recloop.core.compiled import in_blocks, kernel, span
from recloop.core.sparse import from_pairs

_BLOCK = 8_192


@kernel
def _neighbour_means(
    start: int, stop: int, starts: NDArray, heard: NDArray, weights: NDArray, opinion: NDArray, out: NDArray
) -> None:
    for user in span(start, stop):
        total = weight = 0.0
        for arc in span(starts[user], starts[user + np.uint64(1)]):
            total += weights[arc] * opinion[np.uint32(heard[arc])]
            weight += weights[arc]
        out[user] = total / weight if weight > 0 else opinion[user]


@dataclass(frozen=True)
class Ties:
    matrix: csr_array
    directed: bool

    @classmethod
    def between(cls, count: int, source: NDArray, target: NDArray, weight: NDArray | float, directed: bool) -> "Ties":
        """From a list in which each tie stands once."""
        arcs = from_pairs(source, target, weight, (count, count))
        arcs.eliminate_zeros()
        return cls(arcs if directed else arcs + arcs.T.tocsr(), directed)

    @property
    def degree(self) -> NDArray[np.int32]:
        """How many people each user listens to."""
        return np.diff(self.matrix.indptr)

    def neighbour_mean(self, opinion: NDArray[np.float64]) -> NDArray[np.float64]:
        """The weighted mean opinion of those whom each user hears; their own where there are none."""
        matrix, out = self.matrix, np.empty_like(opinion)
        in_blocks(_neighbour_means, len(out), matrix.indptr, matrix.indices, matrix.data, opinion, out, block=_BLOCK)
        return out
