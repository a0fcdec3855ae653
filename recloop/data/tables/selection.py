"""Which rows and columns of a table are left out, and how its repeats are combined. Every reader uses these rules."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Repeats = Literal["mean", "first", "last", "sum"]


@dataclass(frozen=True)
class Selection:
    """What the user has said. None is unsaid, and an empty table or list says that nothing is to be left out."""

    prefix: str = ""  # of the keys that messages name, such as "network."
    skip_rows: Mapping[str, Sequence[float | str]] | None = None  # by column, the values that mark such a row
    skip_columns: Sequence[str] | None = None
    repeats: Repeats | None = None

    def has_decided_rows_of(self, column: str) -> bool:
        """Whether `skip_rows` speaks of this column, or says that no row at all is to be left out."""
        return self.skip_rows is not None and (not self.skip_rows or column in self.skip_rows)

    def key(self, name: str) -> str:
        return self.prefix + name.replace("_", "-") if self.prefix == "--" else self.prefix + name

    def setting(self, key: str, value: object) -> str:
        """A key with its value, to be pasted into a scenario, or after the prefix "--" into a command."""
        assignment = f" {shlex.quote(_toml(value))}" if self.prefix == "--" else f" = {_toml(value)}"
        return f"`{self.key(key)}{assignment}`"

    def skipping_rows(self, column: str, values: Sequence[str]) -> str:
        """The setting that leaves out these rows, as well as those that are already left out."""
        marks = dict(self.skip_rows or {})
        marks[column] = [*marks.get(column, ()), *values]
        return self.setting("skip_rows", marks)

    def skipping_columns(self, columns: Sequence[str]) -> str:
        return self.setting("skip_columns", [*(self.skip_columns or ()), *columns])

    def combining(self, *ways: Repeats) -> str:
        """The setting for the first of these ways, followed by the others."""
        return f"{self.setting('repeats', ways[0])} (or {', '.join(map(_toml, ways[1:]))})"


def _toml(value: object) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    keys = [key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _toml(key) for key in value]
    pairs = ", ".join(f"{key} = {_toml(member)}" for key, member in zip(keys, value.values(), strict=True))
    return f"{{ {pairs} }}" if pairs else "{}"


def combine_repeats(
    key: NDArray[np.integer], values: NDArray, how: Repeats, time: NDArray | None = None
) -> tuple[NDArray[np.intp], NDArray]:
    """For each distinct key, in rising order: the row that stands for it, and its value.

    `values` has an entry or a row for each entry of `key`. First and last go by `time`, and then by row order.
    The last row stands for a mean or a sum.
    """
    order = np.argsort(key, kind="stable")
    is_last = np.append(np.diff(key[order]) != 0, True)
    is_first = np.roll(is_last, 1)
    if time is not None:
        repeated = ~(is_first & is_last)
        rows = order[repeated]
        order[repeated] = rows[np.lexsort((time[rows], key[rows]))]
    rows = order[is_first if how == "first" else is_last]
    if how in ("first", "last"):
        return rows, values[rows]
    starts = np.flatnonzero(is_first)
    sums = np.add.reduceat(values[order], starts, dtype=np.float64)
    return rows, sums if how == "sum" else (sums.T / np.diff(starts, append=len(key))).T


def describe_repeats(how: Repeats, time: NDArray | None = None) -> str:
    """What `combine_repeats` does, in words that follow "3 repeats"."""
    if how in ("mean", "sum"):
        return "averaged" if how == "mean" else "added up"
    kept = "earliest" if how == "first" else "latest"
    return f"dropped, keeping the {kept} by {'row order' if time is None else 'time'}"


def disagreeing(key: NDArray[np.integer], values: NDArray) -> NDArray[np.bool_]:
    """The rows whose value differs from that of the first row with their key."""
    _, first, same = np.unique(key, return_index=True, return_inverse=True)
    return (values != values[first[same]]).reshape(len(key), -1).any(axis=1)
