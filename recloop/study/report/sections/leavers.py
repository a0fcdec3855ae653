"""Those who left beside those who stayed. A fall in variance may mean that minds changed, or that people went."""

import pandas as pd

from recloop.study.report.formatting import with_margin
from recloop.study.report.page import Grid
from recloop.study.report.report_data import FinishedCondition, ReportData
from recloop.study.report.section import Section
from recloop.study.statistics import interval


def leavers_and_stayers(study: ReportData) -> Grid | None:
    if not study.anyone_left:
        return None
    rows = []
    for condition in study.drawn:
        levels = {heading: interval(runs) for heading, runs in _by_replication(study, condition).items()}
        cells = {heading: with_margin(level["mean"], level["high"]) for heading, level in levels.items() if level["n"]}
        rows.append({"Condition": condition.name or "All"} | cells)
    table = pd.DataFrame(rows)
    caption = "Of all who were ever there." + " ± gives a 95% interval." * study.replicated
    caption += " Extremity is the distance of a user's last opinion from 0." * (table.shape[1] > 2)
    return Grid(table, caption, "leavers")


def _by_replication(study: ReportData, condition: FinishedCondition) -> pd.DataFrame:
    totals = []
    for users in study.batches("users", condition, ["replication", "opinion", "left"]):
        left = users["left"].notna()
        extremity = users["opinion"].astype(float).abs()
        columns = {
            "Share who left": left,
            "Extremity of leavers": extremity.where(left),
            "Extremity of stayers": extremity.where(~left),
        }
        totals.append(pd.DataFrame(columns).groupby(users["replication"]).agg(["sum", "count"]))
    total = pd.concat(totals).groupby(level=0).sum().swaplevel(axis="columns")
    return total["sum"] / total["count"]


SECTION = Section("Leavers and stayers", 36, lambda study: [leavers_and_stayers(study)])
