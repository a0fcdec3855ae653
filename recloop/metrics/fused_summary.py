"""What the fused loop keeps of a step that it has already gone past."""

from dataclasses import dataclass
from typing import Any, Self

from recloop.core.world.users import Totals
from recloop.metrics.moments import Moments


@dataclass(slots=True)
class Summary:
    """Stands in for a `Snapshot`, and for its `users`, before the metrics in `SUMMARISED`."""

    count: int
    last_step: Totals
    all_steps: Totals
    moments: Moments | None

    @property
    def users(self) -> Self:
        return self

    def __len__(self) -> int:
        return self.count

    def once(self, compute: Any) -> Moments | None:
        """The moments are all that those metrics ask for."""
        return self.moments


OF_MOMENTS = frozenset({"opinion_mean", "opinion_variance", "bimodality", "more_extreme"})
SUMMARISED = OF_MOMENTS | {"ctr", "hit_rate", "cross_cutting", "active_users"}
"""The built-in metrics that need nothing but a summary."""
