"""Logs in which a click is a row of its own, written after that of its impression."""

import numpy as np
from numpy.typing import NDArray

_ROWS_TO_INSPECT = 200_000
_LEAST_EXPECTED = 20
_RARER_BY = 4


def join_click_rows(
    user: NDArray, item: NDArray, time: NDArray, clicked: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which rows are impressions, and which of all rows were clicked. In other logs, every row is an impression."""
    is_impression = np.ones(len(user), bool)
    if not _clicks_repeat_impressions(user, item, time, clicked):
        return is_impression, clicked
    order, repeats = _by_user_and_item(user, item, time, clicked)
    is_click_row = repeats & clicked[order]
    is_impression[order[is_click_row]] = False
    impressions = np.flatnonzero(~is_click_row)
    joined = clicked.copy()
    joined[order[impressions]] = np.logical_or.reduceat(clicked[order], impressions)
    return is_impression, joined


def _by_user_and_item(
    user: NDArray, item: NDArray, time: NDArray, clicked: NDArray[np.bool_]
) -> tuple[NDArray, NDArray[np.bool_]]:
    """The rows in that order and then by time, and whether each has the user and item of the one before."""
    order = np.lexsort((clicked, time, item, user))
    repeats = (np.diff(user[order]) == 0) & (np.diff(item[order]) == 0)
    return order, np.append(False, repeats)


def _clicks_repeat_impressions(user: NDArray, item: NDArray, time: NDArray, clicked: NDArray[np.bool_]) -> bool:
    """Whether clicks closely follow an unclicked row of the same item, in a way that the other rows do not."""
    every = -(-len(user) // _ROWS_TO_INSPECT)
    inspected = np.flatnonzero(user % every == 0)
    order, repeats = _by_user_and_item(user[inspected], item[inspected], time[inspected], clicked[inspected])
    rows = inspected[order]
    clicked = clicked[rows]
    delay = np.where(repeats & ~np.roll(clicked, 1), np.diff(time[rows], prepend=0), np.inf)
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
