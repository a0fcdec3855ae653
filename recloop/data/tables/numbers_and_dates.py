"""Numbers and dates, however they are spelled, unless the spelling could mean two things."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recloop.data.tables.cells import NUMBER, Cells

_GROUPED = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"
_YEAR_LAST = r"^(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}),?"
# Spellings that settle the order of day and month: the year comes first, or the month is a word.
_SETTLED = r"\d{4}[./-]\d\d?[./-]\d.*|(.*[^a-z])?(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec).*\d.*"


def parse_numbers(cells: Cells, not_number: str = "is not a number") -> NDArray[np.float64]:
    """Finite numbers, with decimal points or decimal commas."""
    try:
        numbers = np.asarray(cells.text.cast(pa.float64()))
    except pa.ArrowInvalid:
        cells.refuse(~cells.matches(NUMBER), not_number, skippable=True)
        comma = cells.matches(".*,.*")
        grouped = cells.matches(_GROUPED)
        # 1,234 is a fraction only beside the likes of 0,5, and then 1.234 is in doubt.
        doubtful = grouped & ~comma if (comma & ~grouped).any() else grouped & comma
        cells.refuse(doubtful, "may be a fraction or thousands; write decimal points and no other marks")
        text = pc.replace_substring(pc.replace_substring(cells.text, ",", "."), "−", "-")
        numbers = np.asarray(text.cast(pa.float64()))
    cells.refuse(~np.isfinite(numbers), "is not a finite number", skippable=True)
    return numbers


def parse_amounts(cells: Cells) -> NDArray[np.float64]:
    """Weights or counts. Among whole numbers, 1.200 may be how some countries write 1200."""
    numbers = parse_numbers(cells)
    if cells.unit == "line":
        whole = cells.matches(r"\d{1,3}")
        grouped = cells.matches(r"[1-9]\d{0,2}\.\d{3}")
        if whole.any() and (whole | grouped).all():
            cells.refuse(grouped, "may be a fraction or thousands; add a 0 to a fraction, or drop the point")
    return numbers


def are_times(cells: Cells) -> bool:
    """Whether these can only be dates or Unix times."""
    return bool(cells.matches(r"[1-9]\d{8,}(\.\d*)?|\d{1,4}[./-]\d\d?[./-]\d{1,4}\b.*|\d{4}-\d\d-\d\dT.*").all())


def parse_times(cells: Cells, fix: str) -> NDArray[np.float64]:
    """Numbers as they are, or dates as seconds."""
    numeric = cells.matches(NUMBER)
    if 2 * numeric.sum() >= len(numeric):
        return parse_numbers(cells, f"is not a number like the other times; {fix}")
    year_last = cells.matches(_YEAR_LAST + ".*")
    distinct = cells.text.unique()  # the impressions of a slate share one
    which = np.asarray(pc.index_in(cells.text, distinct))
    readings = [
        _seconds(replace(cells, text=pc.replace_substring_regex(distinct, _YEAR_LAST, order)))[which]
        for order in ((r"\3-\2-\1", r"\3-\1-\2") if year_last.any() else ("",))
    ]
    best = min(readings, key=lambda seconds: int(np.isnan(seconds).sum()))
    cells.refuse(np.isnan(best), f"is not a date that fits the others; write dates as 2024-01-31, or {fix}")
    if year_last.any() and not np.isnan(readings).any():
        day_first, month_first = (np.unique(seconds, return_inverse=True)[1] for seconds in readings)
        if (day_first != month_first).any():
            cells.refuse(
                readings[0] != readings[1],
                f"may have the day or the month first; write dates as 2024-01-31, or {fix}",
            )
    return best


def _seconds(cells: Cells) -> NDArray[np.float64]:
    """Seconds since 1970, or NaN. A time with no zone is taken as UTC."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # Arrow is far quicker, but takes strict ISO 8601 only
            return np.asarray(cells.text.cast(pa.timestamp("us", zone)).cast(pa.int64())) / 1e6
    import pandas as pd

    def parse(text: pd.Series, spelling: str) -> pd.Series:
        dates = pd.to_datetime(text, format=spelling, utc=True, errors="coerce")
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

    # A month above 12 is ruled out here because pandas would swap it with the day.
    settled = cells.matches(f"(?i){_SETTLED}") & ~cells.matches(r"\d{4}[./-](1[3-9]|[2-9]\d).*")
    settled &= cells.matches(r".*\d{4}.*")
    text = cells.text.to_pandas().where(settled)
    seconds = np.full(len(text), np.nan)
    for spelling in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "mixed"):  # the last takes any, but slowly
        rest = settled & np.isnan(seconds)
        if rest.any():
            seconds[rest] = parse(text[rest], spelling)
    return seconds
