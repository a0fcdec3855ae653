"""Who left. A fall in variance may mean that minds changed, or that people went."""

import numpy as np
import pandas as pd

from recloop.study.report.formatting import cell_text
from recloop.study.report.page import Grid
from recloop.study.report.panels import CaptionedFigure, panels
from recloop.study.report.report_data import MOST_USERS, ReportData, Samples
from recloop.study.report.section import Content, Section
from recloop.study.report.sections.curves import curves

_EDGES = np.linspace(-1, 1, 9)
_CURVES = ("active_users", "step_clicks", "opinion_variance", "opinion_variance_ever")


def _everyone(study: ReportData) -> Samples:
    """All who were ever there, in the first few replications; nothing if nobody left."""
    if "left" not in study.columns_of("users"):
        return []
    samples = []
    for number, condition in enumerate(study.drawn):
        replications = condition.replications[: max(1, MOST_USERS // condition.users)]
        users = study.rows("users", condition, ["prejudice", "opinion", "left"], replication=replications)
        samples.append((number, condition, users.assign(left=users["left"].notna())))
    return samples if any(users["left"].any() for _, _, users in samples) else []


def _leavers_and_stayers(samples: Samples) -> Grid:
    rows = []
    for _, condition, users in samples:
        row = {"Condition": condition.name or "All", "Share who left": f"{users['left'].mean():.0%}"}
        if users["opinion"].notna().any():
            extremity = users["opinion"].abs()
            row["Extremity of leavers"] = cell_text(extremity[users["left"]].mean())
            row["Extremity of stayers"] = cell_text(extremity[~users["left"]].mean())
        rows.append(row)
    caption = "Of all who were ever there, with replications pooled."
    caption += " Extremity is the distance of a user's last opinion from 0." * ("Extremity of leavers" in rows[0])
    return Grid(pd.DataFrame(rows), caption, "leavers")


def _by_prejudice(study: ReportData, samples: Samples) -> CaptionedFigure | None:
    if not any(users["prejudice"].nunique() > 1 for _, _, users in samples):
        return None
    names = [condition.name for condition in study.drawn]
    figure, (axes,) = panels(["Share who left"], "Prejudice", legend=names, pens=study.pens)
    for number, _, users in samples:
        known = users.dropna(subset="prejudice")
        bands = known.groupby(pd.cut(known["prejudice"].astype(float), _EDGES, include_lowest=True), observed=True)
        axes.plot(bands["prejudice"].mean(), bands["left"].mean(), **study.pens[number], marker="o")
    axes.set(xlim=(-1, 1), ylim=(-0.02, 1.02), xticks=[-1, -0.5, 0, 0.5, 1])
    caption = f"Users are put into {len(_EDGES) - 1} bands by their prejudice."
    return CaptionedFigure(figure, caption, "Line chart of the share who left, by prejudice.", "leavers-prejudice")


def _content(study: ReportData) -> Content:
    if not (samples := _everyone(study)):
        return []
    over_time = curves(study, [name for name in _CURVES if name in study.words], "leavers-curves")
    return [over_time, _leavers_and_stayers(samples), _by_prejudice(study, samples)]


def _warnings(study: ReportData) -> list[str]:
    """The two variances, for the condition in which they are furthest apart."""
    summary = study.results.summary
    index = ["arm", *study.manifest["sweep"]]
    present, ever = (summary[summary["metric"] == name] for name in ("opinion_variance", "opinion_variance_ever"))
    both = present.merge(ever, on=index, suffixes=("", "_ever")).dropna(subset=["mean", "mean_ever"])
    both = both[~np.isclose(both["mean"].astype(float), both["mean_ever"].astype(float))]
    if both.empty:
        return []
    row = both.loc[(both["mean"] - both["mean_ever"]).abs().idxmax()]
    return [
        "People left, and polarisation counts only those who stayed. Among all who were ever there it is "
        f"{cell_text(row['mean_ever'])}{study.under(study.name_of(row['arm'], row))}, against "
        f"{cell_text(row['mean'])} among those present{', the widest such gap' * (len(study.conditions) > 1)}."
    ]


SECTION = Section("Who left", 36, _content, _warnings)
