"""The results of each group of users."""

import numpy as np
import pandas as pd

from recloop.study.report.labels import metric_words
from recloop.study.report.page import Details, Grid
from recloop.study.report.panels import CaptionedFigure, key_to, labels, panels
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Content, Section
from recloop.study.statistics import over_replications

_TITLES = {"opinion_mean": "Mean opinion", "opinion_variance": "Opinion variance", "ctr": "Click-through rate, so far"}
_MOST_GROUPS = 10
_LETTERS = 18


def _titles(study: ReportData) -> dict[str, str]:
    """Of the metrics in the table of groups: those that every group has, then the user's own."""
    described = study.manifest["metrics"]
    own = {name: metric_words(name, described[name]).title for name in described if name not in ("users", "group")}
    return _TITLES | {name: title for name, title in own.items() if name not in _TITLES}


def group_levels(study: ReportData) -> pd.DataFrame:
    """The largest groups at the last step, with the number of each drawn condition in `condition`."""
    if not study.results.has("groups"):
        return pd.DataFrame()
    known = study.results.table("groups", filters=[("step", "<", 0)]).columns
    metrics = [name for name in ("users", *_titles(study)) if name in known]
    parts = [
        study.rows("groups", condition, ["replication", "group", *metrics], step=[condition.settings["steps"]]).assign(
            condition=n
        )
        for n, condition in enumerate(study.drawn)
    ]
    if not (parts := [part for part in parts if len(part)]):
        return pd.DataFrame()
    rows = pd.concat(parts)
    largest = rows.groupby("group")["users"].mean().nlargest(_MOST_GROUPS).index
    levels = over_replications(rows[rows["group"].isin(largest)], ["condition", "group"], metrics)
    return levels.assign(groups=rows["group"].nunique())


def groups(study: ReportData, levels: pd.DataFrame) -> CaptionedFigure | None:
    title_of = _titles(study)
    if levels.empty or not (metrics := [name for name in title_of if (levels["metric"] == name).any()]):
        return None
    order = pd.Index(sorted(levels["group"].unique()))
    names = [condition.name for condition in study.drawn]
    group_names = list(map(str, order))
    height = max(1.2, len(order) * min(0.5, 0.2 + 0.1 * len(names)))
    ticks = labels(group_names, _LETTERS)
    titles = [title_of[name] for name in metrics]
    left = 0.4 + 0.075 * max(map(len, ticks))
    figure, all_axes = panels(titles, "", legend=names, pens=study.pens, same_scale=True, left=left, height=height)
    for axes, metric in zip(all_axes, metrics, strict=True):
        level = levels[levels["metric"] == metric]
        y = order.get_indexer(level["group"]) + (level["condition"] - (len(names) - 1) / 2) * 0.7 / len(names)
        colours = [study.pens[number]["color"] for number in level["condition"]]
        axes.hlines(y, level["low"], level["high"], colors=colours)
        axes.scatter(level["mean"], y, s=18, c=colours)
        axes.hlines(np.arange(1, len(order)) - 0.5, 0, 1, "0.8", linewidth=0.6, transform=axes.get_yaxis_transform())
        axes.set_yticks(range(len(order)), ticks)
        axes.set_ylim(len(order) - 0.5, -0.5)
        axes.grid(False, axis="y")
    caption = f"Each group at the last step{', with 95% intervals' * study.replicated}."
    if (total := levels["groups"].iloc[0]) > len(order):
        caption += f" These are the largest {len(order)} of {total:,}; groups.parquet has them all."
    caption += key_to(group_names, _LETTERS)
    return CaptionedFigure(figure, caption, "Dot plots of each metric by group.", "groups")


def group_table(study: ReportData, levels: pd.DataFrame) -> Grid:
    titles = _titles(study)
    rows = []
    for (number, group), level in levels.groupby(["condition", "group"]):
        cells = {row["metric"]: study.mean_of(row) for row in level.to_dict("records")}
        name = f"{study.drawn[number].name}: {group}" if len(study.conditions) > 1 else str(group)
        size = level.loc[level["metric"] == "users", "mean"].item()
        rows.append({"Group": name, "Users": round(size)} | {titles[metric]: cells.get(metric) for metric in titles})
    return Grid(pd.DataFrame(rows).dropna(axis="columns", how="all"), "Each group at the last step.", "groups")


def _content(study: ReportData) -> Content:
    levels = group_levels(study)
    return [groups(study, levels), Details("As a table", [group_table(study, levels)])] if len(levels) else []


SECTION = Section("By group", 50, _content)
