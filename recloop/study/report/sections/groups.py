"""The results of each group of users."""

import numpy as np
import pandas as pd

from recloop.study.report.page import Details, Grid
from recloop.study.report.panels import View, key_to, labels, panels
from recloop.study.report.report_data import Subject
from recloop.study.report.section import Content, Section
from recloop.study.statistics import over_replications

_TITLES = {"opinion_mean": "Mean opinion", "opinion_variance": "Opinion variance", "ctr": "Click-through rate, so far"}
_MOST_GROUPS = 10
_LETTERS = 18


def group_levels(subject: Subject) -> pd.DataFrame:
    """The largest groups at the last step, with the number of each drawn condition in `case`."""
    if not subject.results.has("groups"):
        return pd.DataFrame()
    known = subject.results.table("groups", filters=[("step", "<", 0)]).columns
    metrics = [name for name in ("users", *_TITLES) if name in known]
    parts = [
        subject.rows("groups", case, ["replication", "group", *metrics], step=[case.settings["steps"]]).assign(case=n)
        for n, case in enumerate(subject.drawn)
    ]
    if not (parts := [part for part in parts if len(part)]):
        return pd.DataFrame()
    rows = pd.concat(parts)
    largest = rows.groupby("group")["users"].mean().nlargest(_MOST_GROUPS).index
    levels = over_replications(rows[rows["group"].isin(largest)], ["case", "group"], metrics)
    return levels.assign(groups=rows["group"].nunique())


def groups(subject: Subject, levels: pd.DataFrame) -> View | None:
    if levels.empty or not (metrics := [name for name in _TITLES if (levels["metric"] == name).any()]):
        return None
    order = pd.Index(sorted(levels["group"].unique()))
    names = [case.name for case in subject.drawn]
    group_names = list(map(str, order))
    height = max(1.2, len(order) * min(0.5, 0.2 + 0.1 * len(names)))
    ticks = labels(group_names, _LETTERS)
    titles = [_TITLES[name] for name in metrics]
    left = 0.4 + 0.075 * max(map(len, ticks))
    figure, all_axes = panels(titles, "", legend=names, pens=subject.pens, same_scale=True, left=left, height=height)
    for axes, metric in zip(all_axes, metrics, strict=True):
        level = levels[levels["metric"] == metric]
        y = order.get_indexer(level["group"]) + (level["case"] - (len(names) - 1) / 2) * 0.7 / len(names)
        colours = [subject.pens[number]["color"] for number in level["case"]]
        axes.hlines(y, level["low"], level["high"], colors=colours)
        axes.scatter(level["mean"], y, s=18, c=colours)
        axes.hlines(np.arange(1, len(order)) - 0.5, 0, 1, "0.8", linewidth=0.6, transform=axes.get_yaxis_transform())
        axes.set_yticks(range(len(order)), ticks)
        axes.set_ylim(len(order) - 0.5, -0.5)
        axes.grid(False, axis="y")
    caption = f"Each group at the last step{', with 95% intervals' * subject.replicated}."
    if (total := levels["groups"].iloc[0]) > len(order):
        caption += f" These are the largest {len(order)} of {total:,}; groups.parquet has them all."
    caption += key_to(group_names, _LETTERS)
    return View(figure, caption, "Dot plots of opinions and clicks by group.", "groups")


def group_table(subject: Subject, levels: pd.DataFrame) -> Grid:
    rows = []
    for (number, group), level in levels.groupby(["case", "group"]):
        cells = {row["metric"]: subject.mean_of(row) for row in level.to_dict("records")}
        name = f"{subject.drawn[number].name}: {group}" if len(subject.cases) > 1 else str(group)
        size = level.loc[level["metric"] == "users", "mean"].item()
        rows.append({"Group": name, "Users": round(size)} | {t: cells.get(m) for m, t in _TITLES.items()})
    return Grid(pd.DataFrame(rows).dropna(axis="columns", how="all"), "Each group at the last step.", "groups")


def _content(subject: Subject) -> Content:
    levels = group_levels(subject)
    return [groups(subject, levels), Details("As a table", [group_table(subject, levels)])] if len(levels) else []


SECTION = Section("By group", 50, _content)
