"""What the report and the explorer show of the items on offer."""

from recloop.core.parts.charts import Chart

VARIANCES = Chart("supply-curves", "lines", "Supply beside opinions", metrics=("supply_variance", "opinion_variance"))
STANCES = Chart(
    "supply-distribution",
    "histogram",
    "What is on offer",
    "The stances of the items that could be shown. Does supply follow opinion, or lead it?",
    of="items",
    x="stance",
    x_label="Stance",
    x_range=(-1, 1),
    beside="users.opinion",
)
