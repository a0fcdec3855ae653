"""What the report and the explorer show of creators."""

from recloop.core.parts.charts import Chart

CREATORS = Chart(
    "creators",
    "scatter",
    "Creators",
    "Those on the diagonal are where they began. The larger the dot, the more clicks its items have had lately.",
    of="creators",
    x="starting_stance",
    x_label="Starting stance",
    x_range=(-1, 1),
    y="stance",
    y_label="Stance",
    y_range=(-1, 1),
    size="audience",
    needs=("opinions",),
)
