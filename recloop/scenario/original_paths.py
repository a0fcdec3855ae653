"""How a saved scenario finds its files when its result folder has moved without the rest of the project."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from recloop.core.parts.settings import SettingError, Table

ORIGINAL_PATHS = "original_paths"
"""The table in which a saved scenario gives, for each of its relative paths, the absolute one that it stood for."""


def with_paths_restored(table: Table, folder: Path) -> Table:
    """`table` without `ORIGINAL_PATHS`. They replace the paths from `folder` if more of them exist."""
    table = dict(table)
    originals = table.pop(ORIGINAL_PATHS, {})
    if not isinstance(originals, dict) or not all(isinstance(path, str) for path in originals.values()):
        raise SettingError(ORIGINAL_PATHS, "should be a table of paths")
    if _count_existing(originals.values(), folder) > _count_existing(originals, folder):
        return with_text_replaced(table, originals)
    return table


def with_text_replaced(value: Any, replacements: dict[str, str]) -> Any:
    """A copy of nested tables and lists, in which each text that is a key of `replacements` has its value."""
    if isinstance(value, dict):
        return {key: with_text_replaced(member, replacements) for key, member in value.items()}
    if isinstance(value, list):
        return [with_text_replaced(member, replacements) for member in value]
    return replacements.get(value, value) if isinstance(value, str) else value


def _count_existing(names: Iterable[str], folder: Path) -> int:
    files = (re.sub(r"\.py:[\w.]+$", ".py", name) for name in names)  # a plug-in's name ends with its class
    return sum(os.path.exists(folder / file) for file in files)  # noqa: PTH110 (pathlib raises where access is denied)
