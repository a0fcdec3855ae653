"""What the report and the explorer show of users who come and go."""

from recloop.core.parts.charts import Chart

TURNOVER = Chart(
    "leavers-curves",
    "lines",
    "Users who come and go",
    "A fall in polarisation may mean that minds changed, or that people went.",
    metrics=("active_users", "step_clicks", "opinion_variance", "opinion_variance_ever"),
)
LEAVERS = Chart(
    "leavers-prejudice",
    "bands",
    "Leaving by prejudice",
    x="prejudice",
    x_label="Prejudice",
    x_range=(-1, 1),
    y="left",
    y_label="Share who left",
    y_range=(0, 1),
    needs=("opinions",),
)
