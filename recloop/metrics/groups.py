"""Opinions and clicks in each group of users."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recloop.core.world.users import Users
from recloop.metrics.base import share

GROUP_COLUMNS = ("step", "group", "users", "opinion_mean", "opinion_variance", "ctr")


class GroupMetrics:
    """Opinions are of those present. Clicks are a running total, in which those who have left still count."""

    def __init__(self) -> None:
        self._sorted: tuple[NDArray, NDArray, NDArray] | None = None
        self._tables_read = 0
        self._leavers_clicks = Counter[str]()
        self._leavers_shown = Counter[str]()

    def rows(self, users: Users) -> Iterator[dict[str, Any]]:
        """A row of `GROUP_COLUMNS` for each group that has ever had a member."""
        self._count_leavers(users)
        labels, member_of = self._membership(users.group)

        def total(values: NDArray | None) -> NDArray:
            return np.bincount(member_of, values, len(labels))

        size = total(None)
        with np.errstate(invalid="ignore"):
            mean = total(users.opinion) / size
            variance = total((users.opinion - mean[member_of]) ** 2) / size
        clicks = total(users.clicks)
        shown = total(users.shown)
        for n, label in enumerate(labels):
            ctr = share(clicks[n] + self._leavers_clicks[label], shown[n] + self._leavers_shown[label])
            yield dict(zip(GROUP_COLUMNS, (users.steps, label, size[n], mean[n], variance[n], ctr), strict=True))

    def _count_leavers(self, users: Users) -> None:
        for leavers in users.departed[self._tables_read :]:
            # Those who left before there were groups belong to none.
            for label, clicks, shown in zip(
                leavers.get("group", ()), leavers["clicks"], leavers["shown"], strict=False
            ):
                self._leavers_clicks[label] += int(clicks)
                self._leavers_shown[label] += int(shown)
            self._sorted = None
        self._tables_read = len(users.departed)

    def _membership(self, group: NDArray) -> tuple[NDArray, NDArray]:
        """The labels, and each user's place among them. Sorting text is slow, so the answer is kept."""
        if self._sorted is None or not np.array_equal(self._sorted[0], group):
            of_leavers = np.array(list(self._leavers_shown), object)
            labels, places = np.unique(np.concatenate([group, of_leavers]), return_inverse=True)
            self._sorted = group.copy(), labels, places[: len(group)]
        return self._sorted[1:]
