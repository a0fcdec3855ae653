"""Settings by their dotted keys, and in words that are short enough for a label."""

from pathlib import Path
from typing import Any

from recloop.core.parts.settings import Settings, Table
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.schema import Scenario


def label_of(kind: str) -> str:
    place, _, name = Path(kind).name.rpartition(":")
    return f"{name} ({place})" if place else name


def in_words(key: str, value: Any) -> str:
    """A file goes by its name alone."""
    if isinstance(value, Settings):
        return in_words(key, value.as_table())
    if isinstance(value, dict):
        named = {name: in_words(f".{name}", member) for name, member in flatten(value).items() if member is not None}
        return ", ".join(words if name == "kind" else f"{name} {words}" for name, words in named.items())
    if isinstance(value, list):
        return "; ".join(in_words(key, member) for member in value) or "none"
    if key.endswith(".kind"):
        return label_of(value)
    if isinstance(value, float):
        return f"{value:.10g}"
    text = str(value)
    return Path(text).name if Path(text).is_absolute() else text


def setting_at(key: str, settings: Any) -> Any:
    """The value of a dotted key, or None where the parts have no such key."""
    for name in key.split("."):
        settings = settings.get(name) if isinstance(settings, dict) else getattr(settings, name, None)
    return settings


def flat_settings(settings: Scenario) -> Table:
    return flatten({key: value for key, value in settings.as_table().items() if key not in ("changes", "record")})


def is_default(key: str, value: Any, settings: Scenario) -> bool:
    place, _, name = key.rpartition(".")
    owner = setting_at(place, settings)
    return isinstance(owner, Settings) and name != "kind" and value == type(owner).model_fields[name].default


def what_differs(before: Scenario, after: Scenario) -> Table:
    """The settings of `after` that `before` does not have. The defaults that a new kind brings go without saying."""
    old = flat_settings(before)
    return {
        key: value
        for key, value in flat_settings(after).items()
        if (value != old[key] if key in old else not is_default(key, value, after))
    }
