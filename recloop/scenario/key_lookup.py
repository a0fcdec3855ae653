"""The one rule by which a dotted key reaches a setting.

A key names a setting of the part in use. If that part lacks it and wraps another, the key goes to the outermost
wrapped part that has it: `recommender.epsilon` reaches `recommender.inner.epsilon`.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recloop.core.parts.settings import SettingError, Table, nearest
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.expand import implying_keys
from recloop.scenario.field_types import Slot, slots_of
from recloop.scenario.overrides import overridden, spelled_out
from recloop.scenario.schema import WHOLE, with_defaults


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
    slot = WHOLE
    value = with_defaults(table)
    words = key.split(".")
    for number, word in enumerate(words):
        try:
            slot, value = _step(slot, value, word, words[number + 1 :])
        except UnknownKeyError as error:
            raise UnknownKeyError(".".join(words[: number + 1]), word, error.choices) from None
    return value


def _step(slot: Slot, value: Any, word: str, rest: list[str]) -> tuple[Slot, Any]:
    if slot.listed and slot.listed.table and isinstance(value, list) and (value or word == "kind"):
        slot = slot.listed
        value = value[0] if value else {}
    table = {str(key): member for key, member in value.items()} if isinstance(value, dict) else {}
    if slot.named:
        if slot.named.table and word not in table and rest not in ([], ["kind"]):
            raise UnknownKeyError(word, word, table)
        return slot.named, table.get(word)
    if not slot.table:
        if isinstance(value, list) and slot.listed:
            raise UnknownKeyError(word, word, ())
        return Slot(), table.get(word)
    if word == "kind" and slot.family:
        return Slot(), slot.kind_of(table) if isinstance(value, dict | None) else None
    layers = list(slot.layers(table))
    for _, cls, own in layers:
        if word in cls.model_fields:
            inner = slots_of(cls)[word]
            info = cls.model_fields[word]
            default = None if info.is_required() or info.default_factory else info.default
            return inner, own.get(word, inner.default or default)
    if not layers or layers[0][1].model_config.get("extra") == "allow" or word in implying_keys(slot):
        return Slot(), table.get(word)
    raise UnknownKeyError(word, word, (name for _, cls, _ in layers for name in cls.model_fields))


def with_settings(table: Table, settings: Mapping[str, Any], folder: Path) -> tuple[Table, dict[str, UnknownKeyError]]:
    """`table` with every dotted key set that reaches something, and the error of each key that does not.

    Kinds are set first, from the outside in, since they decide what the other keys reach.
    """
    waiting = dict(settings)
    missed = dict[str, UnknownKeyError]()

    def turn(key: str) -> tuple[bool, int, int]:
        keys = flatten(spelled_out({key: waiting[key]}, folder, table))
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
