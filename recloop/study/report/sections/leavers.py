"""Who left. A fall in variance may mean that minds changed, or that people went."""

import numpy as np
import pandas as pd

from recloop.study.report.formatting import cell_text
from recloop.study.report.page import Grid
from recloop.study.report.panels import View, panels
from recloop.study.report.report_data import MOST_USERS, Samples, Subject
from recloop.study.report.section import Content, Section
from recloop.study.report.sections.curves import curves

_EDGES = np.linspace(-1, 1, 9)
_CURVES = ("active_users", "step_clicks", "opinion_variance", "opinion_variance_ever")


def _everyone(subject: Subject) -> Samples:
    """All who were ever there, in the first few replications; nothing if nobody left."""
    if "left" not in subject.columns_of("users"):
        return []
    samples = []
    for number, case in enumerate(subject.drawn):
        replications = case.replications[: max(1, MOST_USERS // case.users)]
        users = subject.rows("users", case, ["prejudice", "opinion", "left"], replication=replications)
        samples.append((number, case, users.assign(left=users["left"].notna())))
    return samples if any(users["left"].any() for _, _, users in samples) else []


def _leavers_and_stayers(samples: Samples) -> Grid:
    rows = []
    for _, case, users in samples:
        row = {"Condition": case.name or "All", "Share who left": f"{users['left'].mean():.0%}"}
        if users["opinion"].notna().any():
            extremity = users["opinion"].abs()
            row["Extremity of leavers"] = cell_text(extremity[users["left"]].mean())
            row["Extremity of stayers"] = cell_text(extremity[~users["left"]].mean())
        rows.append(row)
    caption = "Of all who were ever there, with replications pooled."
    caption += " Extremity is the distance of a user's last opinion from 0." * ("Extremity of leavers" in rows[0])
    return Grid(pd.DataFrame(rows), caption, "leavers")


def _by_prejudice(subject: Subject, samples: Samples) -> View | None:
    if not any(users["prejudice"].nunique() > 1 for _, _, users in samples):
        return None
    names = [case.name for case in subject.drawn]
    figure, (axes,) = panels(["Share who left"], "Prejudice", legend=names, pens=subject.pens)
    for number, _, users in samples:
        known = users.dropna(subset="prejudice")
        bands = known.groupby(pd.cut(known["prejudice"].astype(float), _EDGES, include_lowest=True), observed=True)
        axes.plot(bands["prejudice"].mean(), bands["left"].mean(), **subject.pens[number], marker="o")
    axes.set(xlim=(-1, 1), ylim=(-0.02, 1.02), xticks=[-1, -0.5, 0, 0.5, 1])
    caption = f"Users are put into {len(_EDGES) - 1} bands by their prejudice."
    return View(figure, caption, "Line chart of the share who left, by prejudice.", "leavers-prejudice")


def _content(subject: Subject) -> Content:
    if not (samples := _everyone(subject)):
        return []
    over_time = curves(subject, [name for name in _CURVES if name in subject.words], "leavers-curves")
    return [over_time, _leavers_and_stayers(samples), _by_prejudice(subject, samples)]


def _warnings(subject: Subject) -> list[str]:
    """The two variances, for the condition in which they are furthest apart."""
    summary = subject.results.summary
    index = ["arm", *subject.manifest["sweep"]]
    present, ever = (summary[summary["metric"] == name] for name in ("opinion_variance", "opinion_variance_ever"))
    both = present.merge(ever, on=index, suffixes=("", "_ever")).dropna(subset=["mean", "mean_ever"])
    both = both[~np.isclose(both["mean"].astype(float), both["mean_ever"].astype(float))]
    if both.empty:
        return []
    row = both.loc[(both["mean"] - both["mean_ever"]).abs().idxmax()]
    return [
        "People left, and polarisation counts only those who stayed. Among all who were ever there it is "
        f"{cell_text(row['mean_ever'])}{subject.under(subject.name_of(row['arm'], row))}, against "
        f"{cell_text(row['mean'])} among those present{', the widest such gap' * (len(subject.cases) > 1)}."
    ]


SECTION = Section("Who left", 36, _content, _warnings)
