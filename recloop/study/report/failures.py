"""The runs that failed."""

import pandas as pd

from recloop.data.files import counted
from recloop.study.report.formatting import without_folders
from recloop.study.report.page import Block, Details, Grid, Paragraph
from recloop.study.report.report_data import MOST_ROWS, ReportData


def failures(study: ReportData) -> list[Block]:
    if not (failed := study.manifest["failures"]):
        return []
    runs = len(study.manifest["conditions"]) * study.manifest["replications"]
    warning = (
        f"{len(failed):,} of {counted(runs, 'run')} failed. Everything here comes from the others, "
        "which may not be typical."
    )
    rows = [
        (study.name_of(run["arm"], run["point"]) or run["arm"], run["replication"], without_folders(run["cause"]))
        for run in failed[:MOST_ROWS]
    ]
    caption = f"The first {MOST_ROWS}; manifest.json has them all." * (len(failed) > MOST_ROWS)
    table = Grid(pd.DataFrame(rows, columns=["Condition", "Replication", "Cause"]), caption)
    return [Paragraph(warning, "warning"), Details("The failed runs", [table])]
