"""Ratings and counts, brought onto 1–5."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recloop.core.errors import InputError
from recloop.data.logs.impressions import NO, YES
from recloop.data.tables.cells import Cells
from recloop.data.tables.numbers_and_dates import parse_amounts, parse_numbers

CLICK = 5
"""The rating that a click stands for."""
USUAL_SCALE = (0.5, 5)
"""Ratings between these are used as they are."""


def truths_as_counts(cells: Cells) -> Cells:
    """A column such as "clicked" may have words for 1 and 0."""
    yes = cells.matches(YES)
    if not (yes | cells.matches(NO)).all():
        return cells
    return replace(cells, text=pa.chunked_array([yes]).cast(pa.int8()).cast(pa.string()))


def look_like_counts(values: NDArray[np.float64]) -> bool:
    """Whole numbers with a long tail, which no rating scale has. A few mistyped ratings are no tail."""
    if values.min() < 0 or (values % 1).any():
        return False
    has_tail = len(np.unique(values[values > 10])) >= 3 and (values > 5).mean() >= 0.1
    return bool(has_tail and np.median(values[values > 0]) < values.max() / 10)


def spread_by_rank(counts: NDArray) -> NDArray[np.float32]:
    """From 1 for the lowest count in the file to 5 for the highest. Equal counts share their mean rank."""
    _, level, sizes = np.unique(counts, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return np.full(len(counts), CLICK, np.float32)
    mean_rank = np.cumsum(sizes) - (sizes + 1) / 2
    return (1 + 4 * mean_rank[level] / (len(counts) - 1)).astype(np.float32)


def parse_values(cells: Cells) -> NDArray[np.float64]:
    if cells.name == "rating":
        return parse_numbers(cells, "is not a number; mend it, or list it in `catalogue.missing` if it means no rating")
    counts = parse_amounts(cells)
    cells.refuse(counts < 0, "is negative; if these are ratings, name their column as the rating")
    return counts


def on_scale(
    cells: Cells, values: NDArray[np.float64], scale: tuple[float, float] | None, otherwise: str
) -> NDArray[np.float32]:
    """Ratings on 1–5. `otherwise` ends the message about one that is off the scale."""
    low, high = scale or USUAL_SCALE
    if not -np.inf < low < high < np.inf:
        raise InputError(f"`catalogue.scale` is [{low:g}, {high:g}], but must be [low, high] with low < high")
    outside = (values < low) | (values > high)
    if outside.any():
        fixes = ["mend it", "give the ends of the rating scale as `catalogue.scale` = [low, high]"]
        if (strays := np.unique(values[outside])).size == 1 or strays[0] in (0, -1):
            fixes.append(f"set `catalogue.missing` = {strays[0]:g} if that means no rating")
        cells.refuse(
            outside,
            f"is outside {low:g}–{high:g} (the file runs from {values.min():g} to {values.max():g}); "
            + ", or ".join(fixes)
            + otherwise,
        )
    return (values if scale is None else 1 + 4 * (values - low) / (high - low)).astype(np.float32)


def check_zeros(source: str, values: NDArray[np.float64], scale: tuple[float, float] | None) -> None:
    """Ask what 0 means where it is on the scale, but far commoner than a rating would be."""
    zeros = np.count_nonzero(values == 0)
    if scale and scale[0] <= 0 and scale[1] >= 5 and 3 * zeros > len(values) and zeros > 1:
        lowest = 1 if scale[0] == 0 else scale[0]
        raise InputError(
            f"{source}: {zeros:,} of its {len(values):,} ratings are 0, which may mean no rating; if so, set "
            f"`catalogue.missing` = 0 and `catalogue.scale` = [{lowest:g}, {scale[1]:g}]; "
            "if 0 is a rating, set `catalogue.missing` = []"
        )
