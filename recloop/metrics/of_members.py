"""Bases for metrics of a column of the users, and of the members who have gone."""

from collections.abc import Iterator
from typing import Any, ClassVar

from numpy.typing import NDArray

from recloop.metrics.base import Metric, Snapshot, share


class OfDeparted(Metric):
    """It keeps running totals of those who have gone, and so takes no longer as they grow in number."""

    needs_users: ClassVar[bool] = False

    _tables_read: int = 0

    def newly_departed(self, members: Any) -> Iterator[dict[str, NDArray]]:
        """The last values of those who have gone since the last call."""
        unread = members.departed[self._tables_read :]
        self._tables_read = len(members.departed)
        return iter(unread)


class MeanOfUsers(Metric):
    """The mean of a column of the users, where there is such a column."""

    column: ClassVar[str]

    def applies(self, start: Snapshot) -> bool:
        return self.column in start.users.declared and getattr(start.users, self.column).dtype.kind == "f"

    def measure(self, now: Snapshot) -> float:
        return share(getattr(now.users, self.column).sum(), len(now.users))
