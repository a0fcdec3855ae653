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
from recloop.scenario.field_types import FieldType, field_types_of, is_marked
from recloop.scenario.trained_parts import table_of

_CLASS_NAME = re.compile(r".*\.py(:.*)?|[\w.]+:[\w.<>']+")


def expand(field: FieldType, value: Any, old: Any, folder: Path) -> Any:
    """`value` in full. `old` is what it will override, whose kind says what its keys are unless it names another."""
    if field.objects and isinstance(value, np.ndarray):
        return pack_objects(value)
    value = _as_data(value)
    if field.listed and field.listed.table and (_stands_for_kind(value) or isinstance(value, Mapping)):
        # One entry stands for the list. Without a kind, it holds keys for the entries that are there.
        entry = expand(field.listed, value, old[0] if isinstance(old, list) and old else None, folder)
        return entry if old and isinstance(entry, dict) and "kind" not in entry else [entry]
    if isinstance(value, list):
        return [expand(field.listed or FieldType(objects=field.objects), member, None, folder) for member in value]
    old = old if isinstance(old, dict) else {}
    if field.table and isinstance(table := _as_table(field, value), Mapping):
        return _table(field, _nested(table), old, folder)
    if field.named and isinstance(value, Mapping):
        entries = _nested(value) if field.named.table else value
        return {name: expand(field.named, entry, old.get(name), folder) for name, entry in entries.items()}
    if field.path and isinstance(value, str):
        return _anchored(value, field.path, folder)
    return value if field.table else pack_objects(value)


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


def _as_table(field: FieldType, value: Any) -> Any:
    """The table that a bare kind, class, path or graph is short for."""
    assert field.table
    if isinstance(value, nx.Graph):
        return {"graph": value}
    if not isinstance(value, str | type) or "kind" not in field.table.model_fields:
        return value
    if isinstance(value, type) or _CLASS_NAME.fullmatch(value) or (field.family and value in field.family.kinds):
        return {"kind": value}
    if field.plain:
        return value
    for key, cls in implying_keys(field).items():
        if (path := field_types_of(cls)[key].path) and (value in path.or_named or set(value) & set("./\\")):
            return {key: value}
    return {"kind": value}


def _table(field: FieldType, table: Table, old: Table, folder: Path) -> Table:
    assert field.table
    if "kind" not in table:
        table = _implied_kind(field, table, old) | table
    elif "kind" in field.table.model_fields:
        table = table | {"kind": _class_name(table["kind"], folder)}
    keeps_kind = table.get("kind", field.kind_of(old)) == field.kind_of(old)
    layers = list(field.layers(old if keeps_kind else {"kind": table["kind"]}))

    def member(key: str, value: Any) -> Any:
        if key == "kind" and _stands_for_kind(value):
            return value
        for _, cls, own in layers:
            if key in cls.model_fields:
                return expand(field_types_of(cls)[key], value, own.get(key), folder)
        return expand(FieldType(), value, None, folder)

    return {key: member(key, value) for key, value in table.items()}


def _implied_kind(field: FieldType, table: Table, old: Table) -> Table:
    present = field.class_of(old)
    for key, cls in implying_keys(field).items():
        if key in table:
            has_key = present and key in present.model_fields
            return {"kind": field.kind_of(old) if has_key else getattr(cls, "built_in_kind", None)}
    return {}


def implying_keys(field: FieldType) -> dict[str, type[Settings]]:
    """Each key that implies a kind of this field's family, with the first class that it implies."""
    return _implying_keys(*field.family.kinds.values()) if field.family else {}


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
