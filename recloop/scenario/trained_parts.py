"""The table of a part that is handed in from Python as an instance, with whatever it has learned."""

from typing import Any

from recloop.core.errors import InputError
from recloop.core.parts.part import Part
from recloop.core.parts.settings import LEARNED, PACKED, Settings, Table, validate
from recloop.core.plugins.loading import UserFingerprint
from recloop.core.plugins.python_objects import PackedObject, holds_objects, pack_objects

_COLUMNS = "_stores"


def table_of(settings: Settings) -> Table:
    """Like `as_table`, but with a copy, as of now, of each object in a field and of each underscore attribute."""
    table = settings.as_table()
    table.pop(LEARNED, None)
    table = {key: _member(getattr(settings, key), plain) for key, plain in table.items()}
    if isinstance(settings, Part):
        # None is stated, so that an untrained instance does not inherit the learning of one that it overrides.
        table[LEARNED] = _learned(settings, validate(type(settings), table))
    return table


def _member(value: Any, plain: Any) -> Any:
    if isinstance(value, Settings):
        return table_of(value)
    if type(value) is dict:
        return {key: _member(member, plain.get(key)) for key, member in value.items()}
    if type(value) in (list, tuple):
        return [_member(*pair) for pair in zip(value, plain, strict=True)]
    return pack_objects(value) if holds_objects(value) else plain


def _learned(part: Part, untrained: Part) -> PackedObject | None:
    """The underscore attributes that a new part with the same settings would not make for itself."""
    held = _attributes(part)
    usual = _attributes(untrained)
    hash_of = UserFingerprint().of
    if held.get(_COLUMNS):
        raise InputError(
            f"this {type(part).__name__} holds columns for the members of another run; go on with model.fork()"
        )
    learned = {
        name: value for name, value in held.items() if name not in usual or hash_of(value) != hash_of(usual[name])
    }
    return PackedObject.of(learned, "learning") if learned else None


def _attributes(part: Part) -> dict[str, Any]:
    held = vars(part) | (part.__pydantic_private__ or {})
    return {name: value for name, value in sorted(held.items()) if name.startswith("_") and name != PACKED}
