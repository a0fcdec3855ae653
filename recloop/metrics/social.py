"""How opinions lie on the ties."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from recloop.core.compiled import in_blocks, kernel, span
from recloop.metrics.base import Metric, Snapshot, share


class TieMetric(Metric):
    costly: ClassVar[bool] = True

    def applies(self, start: Snapshot) -> bool:
        return start.ties is not None


@kernel
def _squared_gaps(start: int, stop: int, starts: NDArray, heard: NDArray, weights: NDArray, opinion: NDArray) -> float:
    total = 0.0
    for user in range(start, stop):
        for arc in span(starts[user], starts[user + 1]):
            total += weights[arc] * (opinion[user] - opinion[np.uint32(heard[arc])]) ** 2
    return total


class Disagreement(TieMetric, kind="disagreement"):
    """The weighted mean, over ties, of the squared difference in opinion."""

    title: ClassVar[str] = "Disagreement over ties"

    def measure(self, now: Snapshot) -> float:
        assert now.ties is not None
        matrix, opinion = now.ties.matrix, now.users.opinion
        gaps = in_blocks(_squared_gaps, len(opinion), matrix.indptr, matrix.indices, matrix.data, opinion)
        return share(sum(gaps), matrix.data.sum(dtype=np.float64))


class EchoChamber(TieMetric, kind="echo_chamber"):
    """The correlation of opinion with the neighbours' mean, among users who listen to someone."""

    title: ClassVar[str] = "Echo chamber"

    def measure(self, now: Snapshot) -> float:
        assert now.ties is not None
        opinion, listens = now.users.opinion, now.ties.degree > 0
        own, heard = opinion[listens], now.ties.neighbour_mean(opinion)[listens]
        if not len(own) or min(np.ptp(own), np.ptp(heard)) < 1e-9:
            return float("nan")
        own, heard = own - own.mean(), heard - heard.mean()
        return float((own * heard).sum() / np.sqrt((own * own).sum() * (heard * heard).sum()))
