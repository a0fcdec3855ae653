"""Numbers, lists and paths as the report writes them."""

import re
from collections import Counter
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, SupportsFloat

import numpy as np
import pandas as pd

_FOLDERS = re.compile(r"""(?<![\w.)/])(?:[A-Za-z]:|~)?[\\/]+(?:[^\s\\/:"][^\\/\n:"]*[\\/]+)+""")


def without_folders(text: str) -> str:
    """A report gets forwarded, and a path would tell its reader about its author's disk."""
    return _FOLDERS.sub("", text)


def value_names(values: Sequence[Any]) -> list[str]:
    """A distinct name for each swept value. Files go by their names alone."""
    names = [f"{value:.6g}" if isinstance(value, float) else re.sub(r"[^=]*[\\/]", "", str(value)) for value in values]
    repeats = Counter(names)
    return [f"{name} ({number})" if repeats[name] > 1 else name for number, name in enumerate(names, 1)]


def listed(words: Sequence[str], most: int = 8) -> str:
    words = words if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def cell_text(cell: object) -> str:
    """Numbers get three significant digits, or all of their whole part. A missing value is blank."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return str(cell)
    value = float(cell) + 0.0
    whole = isinstance(cell, Integral) or 999.5 <= abs(value) < 1e12
    return (f"{value:,.0f}" if whole else f"{value:.3g}").replace("-", "−")


def rounded_like(value: float, largest: float) -> str:
    """To the decimal places that give `largest` three significant digits, so that numbers side by side match."""
    if not (1e-4 < largest < 1e12 and np.isfinite(value)):
        return cell_text(value)
    places = max(0, 2 - int(np.floor(np.log10(largest))))
    return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


def size_with_margin(mean: SupportsFloat, high: SupportsFloat) -> str:
    """For a difference whose sign is said in words."""
    size = abs(float(mean))
    return with_margin(size, size + float(high) - float(mean))


def with_margin(mean: SupportsFloat, high: SupportsFloat, signed: bool = False) -> str:
    """A mean ± half its interval, to the digits that the margin warrants."""
    mean = float(mean)
    margin = float(high) - mean
    sign = "+" * (signed and mean > 0)
    if not np.isfinite(margin):
        return sign + cell_text(mean)
    if margin <= 1e-9 * abs(mean):
        return f"{sign}{cell_text(mean)} ± 0"
    digits = max(0, -int(np.floor(np.log10(margin / 3))))
    if digits > 6 or abs(mean) > 1e12:
        return f"{sign}{cell_text(mean)} ± {margin:.2g}"
    return f"{sign}{mean:,.{digits}f} ± {margin:,.{digits}f}".replace("-", "−")
