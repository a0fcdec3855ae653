"""From settings as users write them to plain tables: keys nested, implied kinds stated and paths absolute.

Each field's type says how its value is read, so a plug-in's text stays text whatever its key is called.
"""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import networkx as nx
import numpy as np

from recloop.core.parts.field_markers import ImpliesKind, IsPath
from recloop.core.parts.settings import Settings, Table
from recloop.core.plugins.loading import is_function, name_of
from recloop.core.plugins.python_objects import pack_objects
from recloop.scenario.dotted_keys import overlaid
from recloop.scenario.field_types import Slot, is_marked, slots_of
from recloop.scenario.trained_parts import table_of

_CLASS_NAME = re.compile(r".*\.py(:.*)?|[\w.]+:[\w.<>']+")


def spelled(slot: Slot, value: Any, old: Any, folder: Path) -> Any:
    """`value` in full. `old` is what it will override, whose kind says what its keys are unless it names another."""
    if slot.objects and isinstance(value, np.ndarray):
        return pack_objects(value)
    value = _as_data(value)
    if slot.listed and slot.listed.table and (_stands_for_kind(value) or isinstance(value, Mapping)):
        # One entry stands for the list. Without a kind, it holds keys for the entries that are there.
        entry = spelled(slot.listed, value, old[0] if isinstance(old, list) and old else None, folder)
        return entry if old and isinstance(entry, dict) and "kind" not in entry else [entry]
    if isinstance(value, list):
        return [spelled(slot.listed or Slot(objects=slot.objects), member, None, folder) for member in value]
    old = old if isinstance(old, dict) else {}
    if slot.table and isinstance(table := _as_table(slot, value), Mapping):
        return _table(slot, _nested(table), old, folder)
    if slot.named and isinstance(value, Mapping):
        entries = _nested(value) if slot.named.table else value
        return {name: spelled(slot.named, entry, old.get(name), folder) for name, entry in entries.items()}
    if slot.path and isinstance(value, str):
        return _anchored(value, slot.path, folder)
    return value if slot.table else pack_objects(value)


def _stands_for_kind(value: Any) -> bool:
    """A function is taken for one, so that the check of the settings can say what to give in its place."""
    return isinstance(value, str | type) or is_function(value)


def _as_data(value: Any) -> Any:
    if isinstance(value, Settings):
        return table_of(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple | range):
        return list(value)
    return str(value) if isinstance(value, PurePath) else value


def _as_table(slot: Slot, value: Any) -> Any:
    """The table that a bare kind, class, path or graph is short for."""
    assert slot.table
    if isinstance(value, nx.Graph):
        return {"graph": value}
    if not isinstance(value, str | type) or "kind" not in slot.table.model_fields:
        return value
    if isinstance(value, type) or _CLASS_NAME.fullmatch(value) or (slot.family and value in slot.family.kinds):
        return {"kind": value}
    if slot.plain:
        return value
    for key, cls in implying_keys(slot).items():
        if (path := slots_of(cls)[key].path) and (value in path.or_named or set(value) & set("./\\")):
            return {key: value}
    return {"kind": value}


def _table(slot: Slot, table: Table, old: Table, folder: Path) -> Table:
    assert slot.table
    if "kind" not in table:
        table = _implied_kind(slot, table, old) | table
    elif "kind" in slot.table.model_fields:
        table = table | {"kind": _class_name(table["kind"], folder)}
    keeps_kind = table.get("kind", slot.kind_of(old)) == slot.kind_of(old)
    layers = list(slot.layers(old if keeps_kind else {"kind": table["kind"]}))

    def member(key: str, value: Any) -> Any:
        if key == "kind" and _stands_for_kind(value):
            return value
        for _, cls, own in layers:
            if key in cls.model_fields:
                return spelled(slots_of(cls)[key], value, own.get(key), folder)
        return spelled(Slot(), value, None, folder)

    return {key: member(key, value) for key, value in table.items()}


def _implied_kind(slot: Slot, table: Table, old: Table) -> Table:
    present = slot.class_of(old)
    for key, cls in implying_keys(slot).items():
        if key in table:
            has_key = present and key in present.model_fields
            return {"kind": slot.kind_of(old) if has_key else getattr(cls, "built_in_kind", None)}
    return {}


def implying_keys(slot: Slot) -> dict[str, type[Settings]]:
    """Each key that implies a kind of this slot's family, with the first class that it implies."""
    return _implying_keys(*slot.family.kinds.values()) if slot.family else {}


@cache
def _implying_keys(*kinds: type[Settings]) -> dict[str, type[Settings]]:
    found: dict[str, type[Settings]] = {}
    for cls in kinds:
        found = {key: cls for key, info in cls.model_fields.items() if is_marked(info, ImpliesKind)} | found
    return found


def _nested(table: Mapping[Any, Any]) -> Table:
    """Dotted keys as tables. In {"recommender": "mf", "recommender.factors": 3}, the bare word is the kind."""
    nested: Table = {}
    for key in sorted(table, key=lambda key: str(key).count(".")):
        nested = _with_key(nested, str(key), table[key])
    return nested


def _with_key(whole: Any, key: str, value: Any) -> Table:
    whole = _as_data(whole)
    table = {"kind": whole} if _stands_for_kind(whole) else dict(whole) if isinstance(whole, Mapping) else {}
    first, dot, rest = key.partition(".")
    return table | {first: _with_key(table.get(first), rest, value) if dot else overlaid(table.get(first), value)}


def _class_name(kind: Any, folder: Path) -> Any:
    if not isinstance(kind, str):
        return name_of(kind) if isinstance(kind, type) else kind
    file, _, name = kind.rpartition(":")
    return f"{_anchored(file, IsPath(), folder)}:{name}" if file.endswith(".py") else kind


def _anchored(text: str, path: IsPath, folder: Path) -> str:
    if text in path.or_named and not (folder / text).exists():
        return text
    return str((folder / os.path.expanduser(text)).resolve())  # noqa: PTH111 (pathlib raises on an unknown user)
