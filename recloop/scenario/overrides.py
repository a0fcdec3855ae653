"""Overriding a scenario's settings: arms, remedies and edits give a table, and all else gives dotted keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recloop.core.parts.settings import Table
from recloop.scenario.expand import spelled
from recloop.scenario.merging import merge
from recloop.scenario.schema import WHOLE, with_defaults


def spelled_out(override: Mapping[str, Any], folder: Path, over: Table | None = None) -> Table:
    """`override` as plain data, with paths made absolute from `folder`. `over` is what it will override."""
    table = spelled(WHOLE, override, with_defaults(over or {}), folder)
    if table.get("changes"):
        table["changes"] = _spelled_changes(merged(over or {}, table), folder)
    return table


def merged(base: Table, override: Table, *, wrap: bool = False) -> Table:
    """`base` with a spelled-out `override` applied, by the rules of `merge`."""
    # A part that is only the catalogue's default stays unnamed until a kind is compared with it.
    usual = with_defaults({"catalogue": base.get("catalogue", {})})
    stated = {key: usual[key] for key in override if _has_kind(override[key]) and _has_kind(usual.get(key))}
    unnamed = {key: part for key, part in stated.items() if not _has_kind(base.get(key))}
    return merge(WHOLE, merge(WHOLE, unnamed, base), override, wrap=wrap)


def overridden(base: Table, override: Mapping[str, Any], folder: Path) -> Table:
    """`base` with `override` applied as a user wrote it."""
    table = merged(base, spelled_out(override, folder, base))
    return table | {"changes": _spelled_changes(table, folder)} if table.get("changes") else table


def as_arm(base: Table, own: Mapping[str, Any], folder: Path, *, wrap: bool = False) -> Table:
    """`overridden`, except that an arm's scheduled changes add to the base's."""
    own = spelled_out(own, folder, base)
    if isinstance(base.get("changes"), list) and isinstance(own.get("changes"), list):
        own["changes"] = base["changes"] + own["changes"]
    return overridden(merged(base, own, wrap=wrap), {}, folder)


def _has_kind(value: Any) -> bool:
    return isinstance(value, dict) and "kind" in value


def _spelled_changes(table: Table, folder: Path) -> Any:
    """Each change is read against the parts that are in use at its step. Bad ones are left for the check."""
    changes = table["changes"]
    if not isinstance(changes, list) or not all(isinstance(change, Mapping) for change in changes):
        return changes
    state = with_defaults(table)
    found = list(changes)
    steps = [change["step"] if type(change.get("step")) is int else 0 for change in changes]
    for number in sorted(range(len(changes)), key=steps.__getitem__):
        found[number] = spelled(WHOLE, changes[number], state, folder)
        state = merge(WHOLE, state, found[number])
    return found
