"""Logs in which a click is a row of its own, written after that of its impression."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit.read import Unsorted
from recloop.data.files import counted

_ROWS_TO_INSPECT = 200_000
_LEAST_EXPECTED = 20
_RARER_BY = 4


def merge_click_rows(table: Unsorted) -> tuple[Unsorted, list[str]]:
    """The table with each such click moved to its impression's row, and a note if there were any."""
    key = table.columns.get("item", table.columns.get("stance"))
    if key is None or table.anonymous or not _clicks_repeat_impressions(table, key):
        return table, []
    order, repeats = _by_user_and_item(table, key, np.arange(len(key)))
    is_click_row = repeats & table.columns["clicked"][order]
    impressions = np.flatnonzero(~is_click_row)
    clicked = np.empty(len(key), bool)
    clicked[order[impressions]] = np.logical_or.reduceat(table.columns["clicked"][order], impressions)
    kept = np.ones(len(key), bool)
    kept[order[is_click_row]] = False
    columns = {role: column[kept] for role, column in (table.columns | {"clicked": clicked}).items()}
    merged = replace(
        table, user=table.user[kept], when=table.when[kept], columns=columns, user_cells=table.user_cells.where(kept)
    )
    note = (
        f"{counted(int(is_click_row.sum()), 'click')} had a row of their own, and were merged with their impressions."
    )
    return merged, [note]


def _by_user_and_item(table: Unsorted, key: NDArray, rows: NDArray) -> tuple[NDArray, NDArray[np.bool_]]:
    """These rows in that order and then by time, and whether each has the user and item of the one before."""
    order = rows[np.lexsort((table.columns["clicked"][rows], table.when[rows], key[rows], table.user[rows]))]
    repeats = (np.diff(table.user[order]) == 0) & (np.diff(key[order]) == 0)
    return order, np.append(False, repeats)


def _clicks_repeat_impressions(table: Unsorted, key: NDArray) -> bool:
    """Whether clicks closely follow an unclicked row of the same item, in a way that the other rows do not."""
    every = -(-len(key) // _ROWS_TO_INSPECT)
    order, repeats = _by_user_and_item(table, key, np.flatnonzero(table.user % every == 0))
    clicked = table.columns["clicked"][order]
    delay = np.where(repeats & ~np.roll(clicked, 1), np.diff(table.when[order], prepend=0), np.inf)
    # Clicks sort last among rows of the same time, so an unclicked row is also compared with the one after it.
    has_twin = ~clicked & np.roll((delay == 0) & ~clicked, -1)
    delay[has_twin] = 0
    delays_of_clicks = delay[clicked & np.isfinite(delay)]
    if clicked.all() or not len(delays_of_clicks):
        return False
    for shortest, longest in np.quantile(delays_of_clicks, [[0.05, 0.95], [0, 1]]):
        alone = (delay < shortest) | (delay > longest)
        expected = alone[~clicked].mean() * clicked.sum()
        if expected >= _LEAST_EXPECTED and _RARER_BY * alone[clicked].sum() < expected:
            return True
    return False
