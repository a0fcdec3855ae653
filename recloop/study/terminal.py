"""What a command shows on the terminal: notes, a progress bar, and a short table at the end."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from recloop.study.report import over_time
from recloop.study.report.caveats import caveat_lines
from recloop.study.report.headline import Headline, headlines
from recloop.study.report.labels import capitalised
from recloop.study.report.report_data import NO_VALUE, ReportData
from recloop.study.stored_study import StoredStudy

_MOST_ROWS = 20

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(label: str, total: float, quiet: bool = False) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. It shows only on a terminal, and leaves no trace."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=quiet or not console.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))


def results_console() -> Console:
    """Standard output, where users' text stays text and a redirected table is not folded."""
    out = Console(markup=False, highlight=False, emoji=False)
    out.width = out.width if out.is_terminal else 200
    return out


def text_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    table = Table(*map(_printable, header), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*map(_printable, row))
    return table


def print_summary(lines: Iterable[str | Table], report_folder: Path | None) -> None:
    """How every command ends: its findings on standard output, and where its report is, if it wrote one."""
    out = results_console()
    report = [f"Report: {report_folder.resolve() / 'report.html'}"] if report_folder else []
    for line in (*lines, *report):
        if isinstance(line, str):
            # A path that is folded cannot be copied.
            out.print(_printable(line), soft_wrap=os.sep in line or not out.is_terminal)
        else:
            out.print(line)


def print_results(results: StoredStudy) -> None:
    """The headline metrics of the first few conditions, what those numbers hide, and where the report is."""
    from recloop.study.report.sections import all_sections  # a study without a report needs no matplotlib

    study = ReportData(results)
    found = headlines(study)
    index = ["arm", *results.manifest["sweep"]]
    names = [capitalised(headline.words.name) for headline in found]
    conditions = list(results.summary.groupby(index, sort=False, dropna=False))
    table_rows = []
    for condition, rows in conditions[:_MOST_ROWS]:
        cells = {row["metric"]: study.mean_of(row) for row in rows.to_dict("records")}
        labels = ["" if pd.isna(label) else str(label) for label in condition]
        table_rows.append(labels + [cells.get(headline.metric, NO_VALUE) for headline in found])
    lines: list[str | Table] = []
    for warning in study.first_warnings:
        lines += [warning, ""]
    lines += [*caveat_lines(results.manifest.get("caveats", [])), text_table(index + names, table_rows)]
    if len(conditions) > _MOST_ROWS:
        lines.append(f"{len(conditions) - _MOST_ROWS} more rows are in summary.csv.")
    lines.append("")
    for name, headline in zip(names, found, strict=True):
        course = filter(None, (say(study, headline) for say in (over_time.start, over_time.settling)))
        lines.append(" ".join([f"{name} is given {over_time.how_taken(study, headline)}.", *course]))
    for section in all_sections():
        lines += section.warnings(study)
    lines += ["", f"{_what_the_numbers_are(study, found)} To test the assumptions about people:"]
    lines.append(f"  recloop sensitivity {shlex.quote(str(results.folder))}")
    print_summary(lines, results.folder)


def _what_the_numbers_are(study: ReportData, found: list[Headline]) -> str:
    if (planned := study.manifest["replications"]) == 1:
        return "One replication: no intervals."
    some_missing = any(headline.rows["replications"].min() < planned for headline in found)
    runs = "the runs that gave a value" if some_missing else f"{planned} replications"
    return f"Means of {runs}, with 95% intervals that cover luck only."


def _printable(text: str) -> str:
    """Control characters in a user's name must not reach the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
