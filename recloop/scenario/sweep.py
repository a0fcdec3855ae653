"""A sweep's values, and the checks that it erases nothing that an arm or an override set."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from recloop.core.parts.settings import SettingError, Table
from recloop.scenario.dotted_keys import flatten
from recloop.scenario.overrides import UnknownKeyError, expand_override, value_at, with_settings

Sweep = dict[str, list[Any]]

_ABSENT = object()


def expand_sweep(written: Mapping[str, tuple[Any, Path]], arms: dict[str, Table]) -> Sweep:
    """Each swept key's values in full, from the values as written and the folder that their paths start from."""
    sweep = {key: _axis(key, values, folder, list(arms.values())) for key, (values, folder) in written.items()}
    # A key may belong to a kind that only the sweep brings in.
    parts = [(key, value) for key, values in sweep.items() for value in values if _names_a_part(key, value)]
    tables = [_with(table, key, value) for key, value in parts for table in arms.values()]
    return {key: _axis(key, values, written[key][1], tables) for key, values in sweep.items()}


def _axis(key: str, values: Any, folder: Path, tables: list[Table]) -> list[Any]:
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
        raise SettingError(f"sweep.{key}", "should be a list of values")
    for table in tables:
        values = [_expanded(key, value, folder, table) for value in values]
    if any(value is None for value in values):
        raise SettingError(f"sweep.{key}", "cannot hold None; give that case an arm of its own")
    if len({repr(float(value) if isinstance(value, int) else value) for value in values}) < len(values):
        raise SettingError(f"sweep.{key}", "lists a value twice")
    return list(values)


def _expanded(key: str, value: Any, folder: Path, table: Table) -> Any:
    found: Any = expand_override({key: value}, folder, table)
    for word in key.split("."):
        found = (found[0] if isinstance(found, list) else found)[word]
    return found


def keys_set_by(settings: Mapping[str, Any], folder: Path, table: Table) -> list[str]:
    """The dotted key of every single value that these overrides of `table` give, or imply."""
    return [leaf for key, value in settings.items() for leaf in flatten(expand_override({key: value}, folder, table))]


def without(sweep: Table, fixed: Iterable[str]) -> Table:
    """What is left of a sweep once overrides have fixed these keys."""
    ended = {name for key in fixed for name in (key, key.removesuffix(".kind"))}
    return {key: values for key, values in sweep.items() if key not in ended}


def at_point(table: Table, point: Table) -> tuple[Table, dict[str, UnknownKeyError]]:
    """An arm at one value of each swept key, as for `with_settings`. No swept key may undo another."""
    table, missed = with_settings(table, point, Path.cwd())
    for key, value in flatten({key: value for key, value in point.items() if key not in missed}).items():
        if (
            len(point) > 1
            and not isinstance(value, dict | list)
            and value_or_absent(table, key) not in (value, _ABSENT)
        ):
            raise SettingError(f"sweep.{key}", "is also set by another key of the sweep")
    return table, missed


def check_overrides_survive(table: Table, fixed: list[str], sweep: Sweep) -> None:
    """A sweep may bring in a kind that lacks an overridden key, but must not give that key another value."""
    for swept in sweep:
        variants = _variants(table, swept, sweep[swept])
        for key in fixed:
            given = value_or_absent(table, key)
            found = [value_or_absent(variant, key) for variant in variants]
            if given is not _ABSENT and (given not in found or any(value not in (given, _ABSENT) for value in found)):
                raise SettingError(key, f"would be replaced by the sweep of {swept}; sweep it too, with one value")


def check_arms_survive(arms: dict[str, Table], sweep: Sweep) -> None:
    """Refuse a swept key that, at all its values, removes a difference that was written between two arms."""
    for swept, values in sweep.items():
        variants = {arm: _variants(table, swept, values) for arm, table in arms.items()}
        for first, second in combinations(arms, 2):
            one = flatten(arms[first])
            other = flatten(arms[second])
            written = [key for key in one | other if one.get(key) != other.get(key)]
            # Under a wrapper, the same setting is written with another key.
            wrapped = any(key.rpartition(".")[2] == swept.rpartition(".")[2] for key in written)
            for key in [*written, *[swept] * wrapped]:
                pairs = zip(variants[first], variants[second], strict=True)
                if _differ(arms[first], arms[second], key) and not any(_differ(*pair, key) for pair in pairs):
                    raise SettingError(
                        f"sweep.{swept}",
                        f'would replace the different values that the arms "{first}" and "{second}" give '
                        + ("it" if key == swept else key),
                    )


def _variants(table: Table, key: str, values: list[Any]) -> list[Table]:
    """The arm at enough values of one key to show all that the key replaces: one number replaces what any would."""
    telling = [value for value in values if _names_a_part(key, value)] + values[:2]
    return [_with(table, key, value) for value in telling]


def _names_a_part(key: str, value: Any) -> bool:
    return isinstance(value, dict) or key.endswith(".kind")


def _with(table: Table, key: str, value: Any) -> Table:
    return with_settings(table, {key: value}, Path.cwd())[0]


def value_or_absent(table: Table, key: str) -> Any:
    try:
        return value_at(table, key)
    except UnknownKeyError:
        return _ABSENT


def _differ(first: Table, second: Table, key: str) -> bool:
    return bool(value_or_absent(first, key) != value_or_absent(second, key))
