"""Overriding a scenario's settings: arms, remedies and edits give a table, and all else gives dotted keys.

A dotted key names a setting of the part in use. If that part lacks it and wraps another, the key goes to the
outermost wrapped part that has it: `recommender.epsilon` reaches `recommender.inner.epsilon`.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recloop.core.parts.settings import SettingError, Table, nearest
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.expand import expand, implying_keys
from recloop.scenario.field_types import FieldType, field_types_of
from recloop.scenario.merging import merge
from recloop.scenario.schema import SCENARIO_TYPE, with_defaults


def expand_override(override: Mapping[str, Any], folder: Path, over: Table | None = None) -> Table:
    """`override` as plain data, with paths made absolute from `folder`. `over` is what it will override."""
    table = expand(SCENARIO_TYPE, override, with_defaults(over or {}), folder)
    if table.get("changes"):
        table["changes"] = _expanded_changes(merged(over or {}, table), folder)
    return table


def merged(base: Table, override: Table, *, wrap: bool = False) -> Table:
    """`base` with an expanded `override` applied, by the rules of `merge`."""
    # A part that is only the catalogue's default stays unnamed until a kind is compared with it.
    usual = with_defaults({"catalogue": base.get("catalogue", {})})
    stated = {key: usual[key] for key in override if _has_kind(override[key]) and _has_kind(usual.get(key))}
    unnamed = {key: part for key, part in stated.items() if not _has_kind(base.get(key))}
    return merge(SCENARIO_TYPE, merge(SCENARIO_TYPE, unnamed, base), override, wrap=wrap)


def overridden(base: Table, override: Mapping[str, Any], folder: Path) -> Table:
    """`base` with `override` applied as a user wrote it."""
    table = merged(base, expand_override(override, folder, base))
    return table | {"changes": _expanded_changes(table, folder)} if table.get("changes") else table


def as_arm(base: Table, own: Mapping[str, Any], folder: Path, *, wrap: bool = False) -> Table:
    """`overridden`, except that an arm's scheduled changes add to the base's."""
    own = expand_override(own, folder, base)
    if isinstance(base.get("changes"), list) and isinstance(own.get("changes"), list):
        own["changes"] = base["changes"] + own["changes"]
    return overridden(merged(base, own, wrap=wrap), {}, folder)


def _has_kind(value: Any) -> bool:
    return isinstance(value, dict) and "kind" in value


def _expanded_changes(table: Table, folder: Path) -> Any:
    """Each change is read against the parts that are in use at its step. Bad ones are left for the check."""
    changes = table["changes"]
    if not isinstance(changes, list) or not all(isinstance(change, Mapping) for change in changes):
        return changes
    state = with_defaults(table)
    found = list(changes)
    steps = [change["step"] if type(change.get("step")) is int else 0 for change in changes]
    for number in sorted(range(len(changes)), key=steps.__getitem__):
        found[number] = expand(SCENARIO_TYPE, changes[number], state, folder)
        state = merge(SCENARIO_TYPE, state, found[number])
    return found


class UnknownKeyError(SettingError):
    """The parts in use have no such key. `word` is the step of it that failed, and `choices` are what is there."""

    def __init__(self, key: str, word: str, choices: Iterable[str]) -> None:
        self.word = word
        self.choices = list(dict.fromkeys(choices))
        super().__init__(key, f"unknown key; {self.advice}", unknown=True)
        self.args = key, word, self.choices

    @property
    def advice(self) -> str:
        return nearest(self.word, self.choices) if self.choices else "there are no keys at that place"

    @classmethod
    def in_all(cls, errors: list["UnknownKeyError"]) -> "UnknownKeyError":
        """One error for arms that all lack a key, with advice from those in which it got furthest."""
        furthest = max(errors, key=lambda error: len(error.key))
        choices = [choice for error in errors if error.key == furthest.key for choice in error.choices]
        return cls(furthest.key, furthest.word, choices)


def value_at(table: Table, key: str) -> Any:
    """The setting that `key` reaches, as written or else by default. Raises `UnknownKeyError` if it reaches none."""
    field = SCENARIO_TYPE
    value = with_defaults(table)
    words = key.split(".")
    for number, word in enumerate(words):
        try:
            field, value = _step(field, value, word, words[number + 1 :])
        except UnknownKeyError as error:
            raise UnknownKeyError(".".join(words[: number + 1]), word, error.choices) from None
    return value


def _step(field: FieldType, value: Any, word: str, rest: list[str]) -> tuple[FieldType, Any]:
    if field.listed and field.listed.table and isinstance(value, list) and (value or word == "kind"):
        field = field.listed
        value = value[0] if value else {}
    table = {str(key): member for key, member in value.items()} if isinstance(value, dict) else {}
    if field.named:
        if field.named.table and word not in table and rest not in ([], ["kind"]):
            raise UnknownKeyError(word, word, table)
        return field.named, table.get(word)
    if not field.table:
        if isinstance(value, list) and field.listed:
            raise UnknownKeyError(word, word, ())
        return FieldType(), table.get(word)
    if word == "kind" and field.family:
        return FieldType(), field.kind_of(table) if isinstance(value, dict | None) else None
    layers = list(field.layers(table))
    for _, cls, own in layers:
        if word in cls.model_fields:
            inner = field_types_of(cls)[word]
            info = cls.model_fields[word]
            default = None if info.is_required() or info.default_factory else info.default
            return inner, own.get(word, inner.default or default)
    if not layers or layers[0][1].model_config.get("extra") == "allow" or word in implying_keys(field):
        return FieldType(), table.get(word)
    raise UnknownKeyError(word, word, (name for _, cls, _ in layers for name in cls.model_fields))


def with_settings(table: Table, settings: Mapping[str, Any], folder: Path) -> tuple[Table, dict[str, UnknownKeyError]]:
    """`table` with every dotted key set that reaches something, and the error of each key that does not.

    Kinds are set first, from the outside in, since they decide what the other keys reach.
    """
    waiting = dict(settings)
    missed = dict[str, UnknownKeyError]()

    def turn(key: str) -> tuple[bool, int, int]:
        keys = flatten(expand_override({key: waiting[key]}, folder, table))
        depths = [name.count(".") for name in keys if name.endswith(".kind")]
        return not depths, min(depths, default=0), key.count(".")

    while waiting:
        key = min(waiting, key=turn) if len(waiting) > 1 else next(iter(waiting))
        value = waiting.pop(key)
        try:
            value_at(table, key)
        except UnknownKeyError as error:
            missed[key] = error
        else:
            table = overridden(table, {key: value}, folder)
    return table, missed


def set_in_arms(arms: dict[str, Table], settings: Mapping[str, Any], folder: Path) -> dict[str, Table]:
    """Set each dotted key in every arm that has it. A key that no arm has raises `UnknownKeyError`."""
    results = {arm: with_settings(table, settings, folder) for arm, table in arms.items()}
    for key in settings:
        if all(key in missed for _, missed in results.values()):
            raise UnknownKeyError.in_all([missed[key] for _, missed in results.values()])
    return {arm: table for arm, (table, _) in results.items()}
