"""How many creators there are, and how unequal their audiences."""

from typing import ClassVar

from recloop.core.parts.charts import Chart
from recloop.features.creators import views
from recloop.metrics.base import Metric, Snapshot
from recloop.metrics.exposure import gini


class CreatorMetric(Metric):
    needs_users: ClassVar[bool] = False
    by_group: ClassVar[bool] = False

    def applies(self, start: Snapshot) -> bool:
        creators = start.population("creators")
        return creators is not None and "audience" in creators.declared


class ActiveCreators(CreatorMetric, kind="active_creators"):
    """How many creators have not quit."""

    charts: ClassVar[tuple[Chart, ...]] = (views.CREATORS,)
    title: ClassVar[str] = "Active creators"
    plain_name: ClassVar[str] = "number of active creators"

    def measure(self, now: Snapshot) -> float:
        return len(now.population("creators"))


class AudienceGini(CreatorMetric, kind="audience_gini"):
    """The Gini coefficient of the active creators' audiences, which are fading means of their clicks in a step."""

    title: ClassVar[str] = "Gini of creators' audiences"
    plain_name: ClassVar[str] = "inequality of creators' audiences"
    scale_note: ClassVar[str] = "0 when all creators draw equally many clicks, and near 1 when one draws them all"

    def measure(self, now: Snapshot) -> float:
        return gini(now.population("creators").audience)
