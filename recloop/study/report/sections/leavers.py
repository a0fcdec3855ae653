"""Those who left beside those who stayed. A fall in variance may mean that minds changed, or that people went."""

import pandas as pd

from recloop.study.report.formatting import cell_text
from recloop.study.report.page import Grid
from recloop.study.report.report_data import MOST_USERS, ReportData
from recloop.study.report.section import Section


def leavers_and_stayers(study: ReportData) -> Grid | None:
    """Of the first few replications; nothing if nobody left."""
    if "left" not in study.columns_of("users"):
        return None
    rows = []
    anyone_left = False
    for condition in study.drawn:
        replications = condition.replications[: max(1, MOST_USERS // condition.users)]
        users = study.rows("users", condition, ["opinion", "left"], replication=replications)
        left = users["left"].notna()
        anyone_left |= left.any()
        row = {"Condition": condition.name or "All", "Share who left": f"{left.mean():.0%}"}
        if users["opinion"].notna().any():
            extremity = users["opinion"].abs()
            row["Extremity of leavers"] = cell_text(extremity[left].mean())
            row["Extremity of stayers"] = cell_text(extremity[~left].mean())
        rows.append(row)
    caption = "Of all who were ever there, with replications pooled."
    caption += " Extremity is the distance of a user's last opinion from 0." * ("Extremity of leavers" in rows[0])
    return Grid(pd.DataFrame(rows), caption, "leavers") if anyone_left else None


SECTION = Section("Leavers and stayers", 36, lambda study: [leavers_and_stayers(study)])
