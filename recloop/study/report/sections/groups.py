"""The results of each group of users."""

import pandas as pd

from recloop.study.report.first_screen import glossary_block
from recloop.study.report.interval_plot import Estimate, interval_plot
from recloop.study.report.labels import metric_words
from recloop.study.report.page import Details, Grid
from recloop.study.report.panels import CaptionedFigure
from recloop.study.report.report_data import ReportData
from recloop.study.report.section import Content, Section
from recloop.study.statistics import over_replications

_TITLES = {"opinion_mean": "Mean opinion", "opinion_variance": "Opinion variance", "ctr": "Click-through rate, so far"}
_MOST_GROUPS = 10
_SIDES = {"minus": "below 0", "neutral": "0", "plus": "above 0"}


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
    titles = _titles(study)
    is_alone = len(study.conditions) == 1
    estimates = [
        Estimate(
            panel=title,
            label=str(row["group"]) if is_alone else study.drawn[row["condition"]].name,
            mean=row["mean"],
            low=row["low"],
            high=row["high"],
            colour=study.pens[row["condition"]]["color"],
            heading="" if is_alone else str(row["group"]),
        )
        for metric, title in titles.items()
        for row in levels[levels["metric"] == metric].sort_values(["group", "condition"]).to_dict("records")
    ]
    if not estimates:
        return None
    caption = f"Each group at the last step{', with 95% intervals' * study.replicated}."
    caption += " Opinions are of those who stayed." * study.anyone_left
    if (total := levels["groups"].iloc[0]) > _MOST_GROUPS:
        caption += f" These are the largest {_MOST_GROUPS} of {total:,}; groups.parquet has them all."
    figure = interval_plot(estimates, "", zero_line=False)
    return CaptionedFigure(figure, caption, "Dot plots of each metric by group.", "groups")


def _who_they_are(study: ReportData, levels: pd.DataFrame) -> dict[str, str]:
    names = sorted(map(str, levels["group"].unique()))
    match next(filter(None, (condition.settings["users"].get("group") for condition in study.conditions)), None):
        case "side":
            return {name: f"Users whose prejudice is {_SIDES[name]}." for name in names if name in _SIDES}
        case {"random": _}:
            line = "Users assigned at random, alike in every arm."
        case {"column": column} | {"attribute": column} if column:
            line = f"Users by their {column}." + " Q1 has the lowest values." * ("Q1" in names)
        case _:
            line = "Users by their label in the study's file."
    return {", ".join(names): line}


def group_table(study: ReportData, levels: pd.DataFrame) -> Grid:
    titles = _titles(study)
    rows = []
    for (number, group), level in levels.groupby(["condition", "group"]):
        cells = {row["metric"]: study.mean_of(row) for row in level.to_dict("records")}
        name = f"{study.drawn[number].name}: {group}" if len(study.conditions) > 1 else str(group)
        rows.append({"Group": name, "Users": cells["users"]} | {titles[metric]: cells.get(metric) for metric in titles})
    caption = "Each group at the last step." + " Its users are those who stayed." * study.anyone_left
    return Grid(pd.DataFrame(rows).dropna(axis="columns", how="all"), caption, "groups")


def _content(study: ReportData) -> Content:
    levels = group_levels(study)
    if levels.empty:
        return []
    table = Details("As a table", [group_table(study, levels)])
    return [glossary_block(_who_they_are(study, levels)), groups(study, levels), table]


SECTION = Section("By group", 50, _content)
