"""What the report and the explorer show of posts and feeds."""

from collections.abc import Mapping

from recloop.core.parts.charts import Chart

_LITTLE_CHOICE = 0.1

FEEDS = Chart(
    "feed-curves", "lines", "Posts and feeds", metrics=("amplification", "reach_gini", "cascade_size", "left_out")
)


def little_to_decide(left_out: Mapping[str, float]) -> str:
    """A warning if, under every condition, nearly all of the candidates were shown."""
    most = max(left_out.values())
    if most >= _LITTLE_CHOICE:
        return ""
    return (
        f"The ranker had little to decide: people were shown at least {1 - most:.0%} of the posts in their "
        "feeds. To compare rankers, raise catalogue.rate or lower slate_size."
    )
