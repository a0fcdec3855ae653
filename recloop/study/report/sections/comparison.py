"""The outcomes as tables."""

import pandas as pd

from recloop.study.report.formatting import with_margin
from recloop.study.report.labels import capitalised
from recloop.study.report.page import Block, Details, Grid
from recloop.study.report.report_data import MOST_ROWS, NO_VALUE, ReportData
from recloop.study.report.section import Section


def comparison(study: ReportData) -> list[Block]:
    if not (first := study.results.headlines):
        return []
    blocks: list[Block] = [side_by_side(study)]
    blocks += [Details(capitalised(study.words[metric].name), [metric_table(study, metric)]) for metric in first]
    with_outcomes = study.summary["metric"].unique()
    if others := [metric_table(study, metric) for metric in with_outcomes if metric not in first]:
        blocks.append(Details("The other metrics", others))
    return [*blocks, Details("What each metric means", [_definitions(study)])]


def metric_table(study: ReportData, metric: str, most_rows: int | None = MOST_ROWS) -> Grid:
    """A row for each condition, with the paired difference where there is a baseline."""
    every = study.summary[study.summary["metric"] == metric]
    rows = every.iloc[:most_rows]
    records = rows.to_dict("records")
    planned = study.manifest["replications"]
    conditions = [study.condition_of(row) for row in records] if metric in study.results.headlines else []
    courses = [study.course(condition, metric) for condition in conditions]
    columns = {
        _row_heading(study): [study.name_of(row["arm"], row) or row["arm"] for row in records],
        "Start": [course.start_with_margin() if course else "" for course in courses] or "",
        "Mean" if study.replicated else "Value": [with_margin(row["mean"], row["high"]) for row in records],
        "Runs": [f"{n} of {planned}" for n in rows["replications"]] if rows["replications"].min() < planned else "",
        "Difference": [with_margin(row["difference"], row["difference_high"], True) for row in records],
        "Corrected p": ["" if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" for p in rows["p_adjusted"]],
        "Verdict": rows["verdict"].tolist(),
        "At the end": [str(study.state(condition, metric) or "") for condition in conditions] or "",
    }
    table = pd.DataFrame(columns)
    words = study.words[metric]
    table = table.loc[:, (table != "").any()]
    caption = f"{study.heading_of(metric)}{f' is {words.scale}' * bool(words.scale)}."
    caption += f" Differences are from {study.arms[0]}, paired by replication." * ("Difference" in table)
    return Grid(table, caption + _notes(study, len(rows) < len(every)), f"metric-{metric}")


def side_by_side(study: ReportData, most_rows: int | None = MOST_ROWS) -> Grid:
    """A row for each condition, and a column for each headline metric."""
    metrics = study.results.headlines
    summary = study.results.summary
    cells = dict[str, dict[str, str]]()
    for row in summary[summary["metric"].isin(metrics)].to_dict("records"):
        name = study.name_of(row["arm"], row) or row["arm"]
        cells.setdefault(name, {})[row["metric"]] = study.mean_of(row)
    headings = [study.heading_of(metric) for metric in metrics]
    rows = [[name, *(own.get(metric, NO_VALUE) for metric in metrics)] for name, own in cells.items()]
    table = pd.DataFrame(rows[:most_rows], columns=[_row_heading(study), *headings])
    return Grid(table, "The headline metrics." + _notes(study, len(rows) > len(table)), "summary")


def _row_heading(study: ReportData) -> str:
    return "Condition" if study.sweep else "Arm"


def _notes(study: ReportData, cut: bool) -> str:
    notes = " ± gives a 95% interval over the replications." * study.replicated
    return notes + f" These are the first {MOST_ROWS} conditions; summary.csv has them all." * cut


def _definitions(study: ReportData) -> Grid:
    known = study.manifest["metrics"]
    rows = [(title, name, known[name]["description"], study.outcome_of(name)) for name, title in study.titles.items()]
    return Grid(pd.DataFrame(rows, columns=["Metric", "Column", "Meaning", "A run's outcome"]))


SECTION = Section("The numbers", 70, comparison)
