"""What a study shows on the terminal: notes, a progress bar, and a short table at the end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from recloop.study.results import Results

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


def print_results(results: Results) -> None:
    """The headline metrics of the first few conditions, and where the report is."""
    summary, index = results.summary, ["arm", *results.manifest["sweep"]]
    metrics = results.headlines
    conditions = list(summary.groupby(index, sort=False, dropna=False))
    replications = results.manifest["replications"]
    table = Table(*index, *metrics, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for names, rows in conditions[:_MOST_ROWS]:
        cells = {row.metric: _with_margin(row.mean, row.high - row.mean) for row in rows.itertuples()}
        labels = ("" if name is None or name != name else repr(str(name))[1:-1] for name in names)
        table.add_row(*labels, *(cells.get(metric, "") for metric in metrics))
    out = results_console()
    out.print(table)
    if len(conditions) > _MOST_ROWS:
        out.print(f"{len(conditions) - _MOST_ROWS} more rows are in summary.csv.")
    out.print(
        f"Means of {replications} replications, with 95% intervals."
        if replications > 1
        else "One replication: no intervals."
    )
    out.print(f"Report: {results.folder / 'report.html'}", soft_wrap=True)


def _with_margin(mean: float, margin: float) -> str:
    digits = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 10 else 3
    return f"{mean:.{digits}f}" + ("" if np.isnan(margin) else f" ± {margin:.{digits}f}")
