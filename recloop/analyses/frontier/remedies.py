"""Remedies as spaces to search, and the scenario that each point in them stands for."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from recloop.analyses.frontier.settings import BASELINE, Range
from recloop.core.parts.settings import SettingError, Table, validate
from recloop.scenario.design import Design
from recloop.scenario.overrides import as_arm, overridden, value_at
from recloop.scenario.schema import Scenario
from recloop.scenario.sweep import keys_set_by, value_or_absent
from recloop.study.search_space import Choices, Numbers, Space


@dataclass(frozen=True)
class Point:
    """One remedy at one setting. Points with the same label are the same."""

    label: str
    remedy: str = field(compare=False)
    settings: Table = field(compare=False)
    """The value of each key that is searched."""
    table: Table = field(compare=False)


def baseline_point(table: Table) -> Point:
    return Point(BASELINE, BASELINE, {}, table)


def shown(value: Any) -> Any:
    """A setting as it goes in a cell."""
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, dict | list) else value


def in_words(settings: Table) -> str:
    return ", ".join(f"{key.removeprefix('recommender.')} = {shown(value)}" for key, value in settings.items())


class Remedy:
    """An override of the baseline. A wrapper that names no `inner` wraps the baseline's recommender."""

    def __init__(self, name: str, written: Table, baseline: Table, design: Design) -> None:
        self.name = name
        self._baseline = baseline
        self._folder = design.folder
        self._fixed = dict[str, Any]()
        self._ranges = dict[str, Range]()
        try:
            for key, value in _leaves(written):
                (self._ranges if isinstance(value, Range) else self._fixed)[key] = value
            if "seed" in self._fixed | self._ranges:
                raise SettingError("seed", "cannot differ: remedies are compared on the same luck")
            self.space = self._checked_space()
            self.ends = [self.at({key: (own.range or [0])[0] for key, own in self._ranges.items()})]
            with suppress(SettingError):  # the far ends of several ranges need not go together
                self.ends.append(
                    self.at({key: (own.range or [len(own.choices or ()) - 1])[-1] for key, own in self._ranges.items()})
                )
            for end in self.ends:
                self._check_not_undone(end)
        except SettingError as error:
            raise SettingError(f"remedies.{name}.{error.key}".rstrip("."), error.cause) from error

    def _check_not_undone(self, point: Point) -> None:
        keys = keys_set_by(self._fixed | point.settings, self._folder, point.table)
        table = point.table
        for change in sorted(self._baseline.get("changes", ()), key=lambda change: change["step"]):
            table = overridden(table, {key: change[key] for key in change if key != "step"}, self._folder)
            for key in keys:
                if key != "changes" and value_or_absent(table, key) != value_or_absent(point.table, key):
                    raise SettingError(key, f"would be replaced by the change at step {change['step']}")

    def at(self, drawn: Table) -> Point:
        """The point for values drawn from `space`. Raises `SettingError` if they do not go together."""
        settings = self._settings(drawn)
        return Point(self.label(drawn), self.name, settings, self._table(settings))

    def label(self, drawn: Table) -> str:
        return f"{self.name} ({in_words(self._settings(drawn))})" if drawn else self.name

    def _settings(self, drawn: Table) -> Table:
        return {key: own.choices[drawn[key]] if own.choices else drawn[key] for key, own in self._ranges.items()}

    def _table(self, settings: Table) -> Table:
        table = as_arm(self._baseline, self._fixed | settings, self._folder, wrap=True)
        validate(Scenario, table)
        return table

    def _checked_space(self) -> Space:
        """Tries the ends of each range and every choice, so that a mistake shows before any run."""
        extremes = {key: own.choices or own.range or [] for key, own in self._ranges.items()}
        first = {key: values[0] for key, values in extremes.items()}
        for key, values in extremes.items():
            for value in values[1:]:
                self._table(first | {key: value})
        # The setting's own type says whether [0, 1] means whole numbers.
        resolved = validate(Scenario, self._table(first)).as_table()
        return {key: _axis(own, value_at(resolved, key)) for key, own in self._ranges.items()}


def _axis(own: Range, resolved: Any) -> Numbers | Choices:
    if not own.range:
        return Choices(len(own.choices or ()))
    low, high = own.range
    return Numbers(low, high, own.log, whole=type(resolved) is int and low == int(low) and high == int(high))


def _leaves(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value or `Range`."""
    for name, value in table.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict) and value.keys() & {"range", "choices"}:
            try:
                yield key, validate(Range, value)
            except SettingError as error:
                raise SettingError(f"{key}.{error.key}", error.cause) from error
        elif isinstance(value, dict) and value:
            yield from _leaves(value, f"{key}.")
        else:
            yield key, value
