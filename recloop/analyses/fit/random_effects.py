"""How much more than usual each item of a log, and each period, is clicked."""

import numpy as np
from numpy.typing import NDArray

from recloop.analyses.fit.rows import Rows
from recloop.core.kernels.compiled import kernel

_LEAST_Z = 2.0  # of the spread between groups, or it is taken to be none


def appeal_of_rows(rows: Rows, residuals: NDArray) -> NDArray[np.float32] | None:
    """A multiplier of each row's chance, with a mean of 1. None if the `residuals` show no need of one.

    It is an empirical Bayes estimate from other users' clicks: a user's own would explain away their opinion.
    """
    clicked = rows.columns["clicked"]
    expected = clicked - residuals
    appeal = None
    for group in (rows.columns[name] for name in ("item", "period") if name in rows.columns):
        if variance := _variance_between(group, clicked, expected):
            factor = _from_other_users(rows.starts, group, clicked, expected, 1 / variance)
            expected = expected * factor
            appeal = factor if appeal is None else appeal * factor
    return None if appeal is None else appeal / appeal.mean()


def _variance_between(group: NDArray, clicked: NDArray, expected: NDArray) -> float:
    """Of the groups' true ratios of clicks to expected clicks, by the method of moments."""
    residuals = clicked - expected
    noise = np.bincount(group, residuals**2)
    excess = (np.bincount(group, residuals) ** 2 - noise).sum()
    pairs = (np.bincount(group, expected) ** 2 - np.bincount(group, expected**2)).sum()
    standard_error = np.sqrt(2 * np.maximum(noise**2 - np.bincount(group, residuals**4), 0).sum())
    return float(excess / pairs) if excess > _LEAST_Z * standard_error + 1e-3 else 0.0


@kernel
def _from_other_users(starts: NDArray, group: NDArray, clicked: NDArray, expected: NDArray, prior: float) -> NDArray:
    """Clicks over expected clicks in each row's group, where each count starts at `prior`."""
    clicks = np.full(group.max() + 1, prior)
    expectation = clicks.copy()
    for row in range(len(group)):
        clicks[group[row]] += clicked[row]
        expectation[group[row]] += expected[row]
    ratio = np.empty(len(group), np.float32)
    for user in range(len(starts) - 1):
        own = range(starts[user], starts[user + 1])
        for row in own:
            clicks[group[row]] -= clicked[row]
            expectation[group[row]] -= expected[row]
        for row in own:
            ratio[row] = clicks[group[row]] / expectation[group[row]]
        for row in own:
            clicks[group[row]] += clicked[row]
            expectation[group[row]] += expected[row]
    return ratio
