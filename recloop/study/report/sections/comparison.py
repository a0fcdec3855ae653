"""The outcomes as tables."""

import pandas as pd

from recloop.study.report.formatting import with_margin
from recloop.study.report.headline import verdicts
from recloop.study.report.labels import capitalised
from recloop.study.report.page import Block, Details, Grid
from recloop.study.report.report_data import MOST_ROWS, NO_VALUE, Subject
from recloop.study.report.section import Section


def comparison(subject: Subject) -> list[Block]:
    if not (first := subject.results.headlines):
        return []
    blocks: list[Block] = [side_by_side(subject)]
    blocks += [Details(capitalised(subject.words[metric].name), [metric_table(subject, metric)]) for metric in first]
    with_outcomes = subject.results.summary["metric"].unique()
    if others := [metric_table(subject, metric) for metric in with_outcomes if metric not in first]:
        blocks.append(Details("The other metrics", others))
    return [*blocks, Details("What each metric means", [_definitions(subject)])]


def metric_table(subject: Subject, metric: str, most_rows: int | None = MOST_ROWS) -> Grid:
    """A row for each condition, with the paired difference where there is a baseline."""
    every = subject.results.summary[subject.results.summary["metric"] == metric]
    rows = every.iloc[:most_rows]
    records = rows.to_dict("records")
    planned = subject.manifest["replications"]
    columns = {
        _row_heading(subject): [subject.name_of(row["arm"], row) or row["arm"] for row in records],
        "Mean" if subject.replicated else "Value": [with_margin(row["mean"], row["high"]) for row in records],
        "Runs": [f"{n} of {planned}" for n in rows["replications"]] if rows["replications"].min() < planned else "",
        "Difference": [with_margin(row["difference"], row["difference_high"], True) for row in records],
        "Corrected p": ["" if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" for p in rows["p_adjusted"]],
        "Verdict": verdicts(rows).tolist(),
    }
    table = pd.DataFrame(columns)
    words = subject.words[metric]
    table = table.loc[:, (table != "").any()]
    caption = f"{capitalised(words.name)} ({subject.outcome_of(metric)}){f' is {words.scale}' * bool(words.scale)}."
    caption += f" Differences are from {subject.arms[0]}, paired by replication." * ("Difference" in table)
    return Grid(table, caption + _notes(subject, len(rows) < len(every)), f"metric-{metric}")


def side_by_side(subject: Subject, most_rows: int | None = MOST_ROWS) -> Grid:
    """A row for each condition, and a column for each headline metric."""
    metrics = subject.results.headlines
    summary = subject.results.summary
    cells = dict[str, dict[str, str]]()
    for row in summary[summary["metric"].isin(metrics)].to_dict("records"):
        name = subject.name_of(row["arm"], row) or row["arm"]
        cells.setdefault(name, {})[row["metric"]] = subject.mean_of(row)
    headings = [f"{capitalised(subject.words[metric].name)} ({subject.outcome_of(metric)})" for metric in metrics]
    rows = [[name, *(own.get(metric, NO_VALUE) for metric in metrics)] for name, own in cells.items()]
    table = pd.DataFrame(rows[:most_rows], columns=[_row_heading(subject), *headings])
    return Grid(table, "The headline metrics." + _notes(subject, len(rows) > len(table)), "summary")


def _row_heading(subject: Subject) -> str:
    return "Condition" if subject.sweep else "Arm"


def _notes(subject: Subject, cut: bool) -> str:
    notes = " ± gives a 95% interval over the replications." * subject.replicated
    return notes + f" These are the first {MOST_ROWS} conditions; summary.csv has them all." * cut


def _definitions(subject: Subject) -> Grid:
    known = subject.manifest["metrics"]
    rows = [
        (title, name, known[name]["description"], subject.outcome_of(name)) for name, title in subject.titles.items()
    ]
    return Grid(pd.DataFrame(rows, columns=["Metric", "Column", "Meaning", "A run's outcome"]))


SECTION = Section("The numbers", 70, comparison)
