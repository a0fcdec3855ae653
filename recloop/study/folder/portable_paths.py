"""The values of a saved scenario that would mean something else when read again: mainly its paths."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from recloop.core.parts.settings import Table
from recloop.core.plugins.loading import load_class
from recloop.core.plugins.python_objects import NONE_LABEL
from recloop.scenario.field_types import FieldType, field_types_of
from recloop.scenario.original_paths import with_text_replaced
from recloop.scenario.schema import SCENARIO_TYPE, Scenario
from recloop.study.folder.stored_settings import leaves, map_values, storable


def meanings_of(text: str, kind: str) -> list[Path]:
    """What exists under this name in a plug-in's setting, from the working folder or from the plug-in's own."""
    home = getattr(sys.modules.get(load_class(kind).__module__), "__file__", None)
    found = []
    for folder in (Path.cwd(), *([Path(home).parent] if home else [])):
        with suppress(OSError, ValueError, RuntimeError):  # there is none, or it is no path at all
            found.append((folder / Path(text).expanduser()).resolve(strict=True))
    return list(dict.fromkeys(found))


def with_defaults_located(table: Table) -> Table:
    """A scenario's whole table, with the relative paths among its plug-ins' defaults made absolute.

    Read from a file, they would start from that file's folder. A key whose meaning is unclear is left to its default.
    """
    table = map_values(table, lambda leaf: leaf)  # a copy
    for own, key, field in list(_fields(SCENARIO_TYPE, table)):
        if _holds_paths(field) and ":" in (kind := own.get("kind", "")):
            value = storable(own[key])
            names = [leaf for leaf in leaves(value) if isinstance(leaf, str) and not Path(leaf).is_absolute()]
            meant = {name: meanings_of(name, kind) for name in names}
            clear = {name: str(paths[0]) for name, paths in meant.items() if len(paths) == 1}
            own[key] = with_text_replaced(value, clear) if len(clear) == len(meant) else None
    return table


def with_none_labelled(table: Table) -> Table:
    """TOML has no None, and without its key a default would silently take its place. The label is refused when read."""
    table = map_values(table, lambda leaf: leaf)  # a copy
    for own, key, _ in _fields(SCENARIO_TYPE, table):
        if key != "changes":
            own[key] = map_values(own[key], lambda leaf: NONE_LABEL if leaf is None else leaf)
    return table


def relative_names(scenarios: list[Scenario], scenario_folder: Path, folder: Path) -> dict[str, str]:
    """How each path and plug-in of the project is written in a file in `folder`, by its absolute name.

    The project is the working folder, or the one that holds both the scenario and `folder`.
    """
    folder = folder.resolve()
    shared = next((above for above in (folder, *folder.parents) if scenario_folder.is_relative_to(above)), folder)
    projects = [top for top in (Path.cwd(), shared) if folder.is_relative_to(top) and top != top.parent]
    paths = set[str]()
    other_text = set[str]()
    for stage in (stage for scenario in scenarios for stage in scenario.over_time()):
        for own, key, field in _fields(SCENARIO_TYPE, with_defaults_located(stage.as_table() | {"changes": []})):
            found = paths if key == "kind" or _holds_paths(field) else other_text
            found.update(leaf for leaf in leaves(own[key]) if isinstance(leaf, str))
    return {
        text: Path(os.path.relpath(text, folder)).as_posix()
        for text in paths - other_text
        if any(Path(text).is_relative_to(project) for project in projects)
    }


def _holds_paths(field: FieldType | None) -> bool:
    return field is not None and bool(field.path or _holds_paths(field.listed) or _holds_paths(field.named))


def _holds_tables(field: FieldType | None) -> bool:
    return field is not None and bool(field.table or _holds_tables(field.listed) or _holds_tables(field.named))


def _fields(field: FieldType, value: Any) -> Iterator[tuple[Table, str, FieldType]]:
    """Each key at any depth that holds no further settings, with its table and what it can hold."""
    if isinstance(value, list) and field.listed:
        for member in value:
            yield from _fields(field.listed, member)
    elif isinstance(value, dict) and field.named:
        for member in value.values():
            yield from _fields(field.named, member)
    elif isinstance(value, dict) and (cls := field.class_of(value)):
        for key, member in value.items():
            inner = field_types_of(cls).get(key, FieldType())
            if _holds_tables(inner):
                yield from _fields(inner, member)
            else:
                yield value, key, inner
